//! Pictures and recordings.

pub mod har;
pub mod recordings;
pub mod screencast;
pub mod screenshot;
pub mod trace;
pub mod video;
