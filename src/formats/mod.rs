//! File formats and patterns. Nothing here talks to a browser.

pub mod bitmap;
pub mod charset;
pub mod console;
pub mod exchange;
pub mod glob;
pub mod har;
pub mod markdown;
pub mod mp4;
pub mod pixel_diff;
mod request_report;
pub mod table;
pub mod trace;

pub use glob::Glob;
pub use table::Table;
