//! Answers requests from a HAR file, for `route --har`.
//!
//! `read` loads the file, `entry` turns each of its entries into an answer that a browser accepts,
//! and `matching` chooses the answer for a request.

mod entry;
mod matching;
mod read;

pub use entry::Answer;
pub use matching::{LiveRequest, Miss, Recording};
