//! Reads text, Markdown, HTML, links, tables and structured data from the rendered page.

pub mod content;
mod data;
mod listing;
pub mod metadata;
pub mod onward;
pub mod region;
pub mod schema;
pub mod scroll;
mod table;
mod text;
