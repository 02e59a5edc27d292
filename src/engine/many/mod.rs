//! Calls that read many pages: `--urls`, `--next` and `--follow`.
//!
//! `batch` runs a few workers, which take pages from the `queue`. `crawl` adds the links that
//! `--follow` allows, and `pager` clicks through the pages of `--next`.

pub mod batch;
mod crawl;
pub mod options;
mod pager;
mod queue;
mod robots;
mod url_column;
mod url_list;
