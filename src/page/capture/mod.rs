//! Screenshots and their comparison, PDFs, recordings, and the live view's screencast.

mod annotate;
pub mod compare;
mod frame_view;
pub mod image;
mod layout;
mod mask;
pub mod paper;
pub mod pdf;
mod prepare;
pub mod recordings;
pub mod screencast;
pub mod screenshot;
mod strips;
mod trace;
mod video;
