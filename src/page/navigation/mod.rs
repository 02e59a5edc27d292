//! Opens URLs, moves through the history, and waits for a page to load and settle.

pub mod address;
mod busy;
mod errors;
pub mod first_tab;
pub mod load;
pub mod navigate;
mod reuse;
mod settle;
mod unfinished;
pub mod visit;
