//! Input.

pub mod approval;
pub mod drag;
pub mod fill;
pub mod keyboard;
pub mod keys;
pub mod manual;
pub mod mouse;
pub mod scroll;
pub mod secret_policy;
pub mod select;
pub mod upload;
pub mod verify;
