//! Finding, starting and ending a browser process.

mod context;
mod diagnose;
mod find;
mod process;
mod remote;
mod switches;

use crate::security::OriginRules;
use std::path::PathBuf;

pub use context::BrowserContext;
pub use find::{Brand, INSTALLED_SHELL, browsers_folder, find, is_shell};
pub use process::{Browser, announce_tabs};
pub use remote::{Endpoint, Remote};

/// How to start a browser.
#[derive(Clone, Debug, Default)]
pub struct Launch {
    pub brand: Option<Brand>,
    pub path: Option<PathBuf>,
    pub headed: bool,
    pub no_sandbox: bool,
    pub insecure: bool,
    /// A proxy's URL, without credentials.
    pub proxy: Option<String>,
    pub locale: Option<String>,
    pub user_agent: Option<String>,
    pub window: (u32, u32),
    pub args: Vec<String>,
    pub origins: OriginRules,
    /// Where a `EgressProxy` listens, which then enforces `origins` too.
    pub egress_proxy: Option<std::net::SocketAddr>,
    /// A profile's folder. Without one the browser gets a throwaway folder.
    pub user_data: Option<PathBuf>,
    /// The headless shell then starts without its blank tab. Any other browser needs one.
    pub no_tab: bool,
    /// An ordinary browser for a person to use, which opens no window until it is asked to.
    pub for_person: bool,
}
