//! Finds, starts and ends a browser process, or connects to one that is already running.

mod apparmor;
mod certificates;
mod context;
mod diagnose;
mod discover;
mod endpoint;
mod environment;
mod find;
mod handle;
mod launch;
mod preferences;
mod process;
mod proxy_variables;
mod remote;
pub mod spare;
mod switches;
pub mod version;

pub use context::BrowserContext;
pub use diagnose::SNAP_HINT;
pub use endpoint::Endpoint;
pub use find::{INSTALLED_SHELL, browsers_folder, is_snap, other_browsers};
pub use handle::{Browser, announce_tabs};
pub use launch::{Brand, Launch};
pub use preferences::set_preferences;
pub use proxy_variables::VariableProxies;
pub use remote::{Remote, RemoteOptions};
