//! File formats and patterns. Nothing here talks to a browser.

pub mod charset;
pub mod console;
pub mod exchange;
pub mod glob;
pub mod har;
pub mod markdown;
pub mod mp4;
mod request_report;
pub mod table;
pub mod trace;

pub use glob::Glob;
pub use table::Table;
