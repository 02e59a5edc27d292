//! Screenshots, PDFs, recordings, and the live view's screencast.

mod annotate;
pub mod image;
pub mod recordings;
pub mod screencast;
pub mod screenshot;
mod trace;
mod video;
