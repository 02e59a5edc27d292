//! Calls into the page.

pub mod document;
