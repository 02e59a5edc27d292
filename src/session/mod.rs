//! Named sessions: browsers that keep running between calls of `browse`.
//!
//! Each session has a daemon process that owns its browser. A call finds the daemon through the
//! files of [`registry`], starts it if need be, and talks to it over a private Unix socket.
//! [`wire`] describes the protocol.

mod client;
mod connections;
mod daemon;
mod manage;
mod registry;
mod viewer;
mod wire;

pub use client::call;
pub use daemon::serve;
pub use manage::Manage;
pub use registry::DAEMON_FLAG;
pub use viewer::{ViewerConnection, ViewerMode, running};
pub use wire::{CallRequest, Work};
