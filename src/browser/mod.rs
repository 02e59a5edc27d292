//! Finds, starts and ends a browser process, or connects to one that is already running.

mod certificates;
mod context;
mod diagnose;
mod discover;
mod endpoint;
mod find;
mod handle;
mod launch;
mod preferences;
mod process;
mod proxy_variables;
mod remote;
pub mod spare;
mod switches;

pub use context::BrowserContext;
pub use endpoint::Endpoint;
pub use find::{INSTALLED_SHELL, browsers_folder, other_browsers};
pub use handle::{Browser, announce_tabs};
pub use launch::{Brand, Launch};
pub use preferences::set_preferences;
pub use proxy_variables::VariableProxies;
pub use remote::{Remote, RemoteOptions};
