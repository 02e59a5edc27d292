//! File formats and patterns. Nothing here talks to a browser.

pub mod charset;
pub mod exchange;
pub mod glob;
pub mod markdown;
pub mod table;

pub use glob::Glob;
pub use table::Table;
