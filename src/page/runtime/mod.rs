//! What every subsystem of a page builds on: the current tab, and calls into its documents.

pub mod action;
pub mod current_tab;
mod declared_roots;
pub mod document;
pub mod frames;
pub mod page_cache;
pub mod retry;
pub mod script_reply;
