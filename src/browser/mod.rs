//! Finds, starts and ends a browser process, or connects to one that is already running.

mod context;
mod diagnose;
mod find;
mod handle;
mod launch;
mod process;
mod remote;
pub mod spare;
mod switches;

pub use context::BrowserContext;
pub use find::{INSTALLED_SHELL, browsers_folder, other_browsers};
pub use handle::{Browser, announce_tabs};
pub use launch::{Brand, Launch};
pub use remote::{Endpoint, Remote};
