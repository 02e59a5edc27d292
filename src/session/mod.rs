//! Browsers that stay between calls. Each has a daemon of its own, which a call reaches through a private socket.

mod client;
mod daemon;
mod manage;
mod registry;
mod viewer;
mod wire;

pub use client::call;
pub use daemon::{DAEMON_FLAG, serve};
pub use manage::Manage;
pub use viewer::{Line, running};
pub use wire::{Call, Work};
