//! Targets, which are how a step names an element: parsing them, finding their elements, and
//! describing those elements again for a caller or a generated test.

pub mod element;
pub mod locator;
pub mod notes;
pub mod parse;
mod playwright;
pub mod read;
pub mod resolve;
mod search;
pub mod suggestions;
