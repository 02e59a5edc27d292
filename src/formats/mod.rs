//! File formats and patterns. Nothing here talks to a browser.

pub mod bitmap;
pub mod body;
pub mod charset;
pub mod console;
pub mod exchange;
pub mod glob;
pub mod har;
pub mod markdown;
pub mod mp4;
pub mod pixel_diff;
pub mod replay;
mod request_filter;
mod request_report;
pub mod socket_messages;
pub mod table;
pub mod trace;

pub use glob::Glob;
pub use request_filter::RequestFilter;
pub use table::Table;
