//! The options that are fixed when a browser starts.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use crate::http::Certificate;
use crate::security::{Enforcement, OriginRules};

/// A browser of the Chromium family.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Brand {
    Chromium,
    Chrome,
    Edge,
    Brave,
}

/// How to start a browser.
#[derive(Clone, Debug, Default)]
pub struct Launch {
    /// The browser to search for. Without one, any will do.
    pub brand: Option<Brand>,
    /// The executable to run, in place of a search.
    pub path: Option<PathBuf>,
    pub headed: bool,
    pub no_sandbox: bool,
    /// Whether to ignore certificate errors.
    pub insecure: bool,
    /// The certificate authorities to trust, besides the browser's own.
    pub roots: &'static [Certificate],
    /// A proxy's URL, without credentials.
    pub proxy: Option<String>,
    pub locale: Option<String>,
    pub user_agent: Option<String>,
    /// The window's width and height.
    pub window: (u32, u32),
    /// The caller's own switches.
    pub args: Vec<String>,
    pub origins: OriginRules,
    /// The address of an egress proxy. If there is one, it enforces `origins`.
    pub egress_proxy: Option<SocketAddr>,
    /// A profile's user-data folder. Without one, the browser gets a temporary folder.
    pub user_data: Option<PathBuf>,
    /// Whether to start without a blank tab. Only the headless shell can, so others ignore it.
    pub no_tab: bool,
    /// Set if a spare may be used, and one is to be left waiting for at most this long.
    pub prewarm: Option<Duration>,
    /// Whether a person will use the browser. It then behaves as an ordinary one does, and opens no
    /// window until it is asked to.
    pub for_person: bool,
}

impl Launch {
    /// Returns what the browser's command line must have, if its traffic is restricted.
    pub(super) fn enforcement(&self) -> Option<Enforcement> {
        Enforcement::of(&self.origins, self.proxy.as_deref(), self.egress_proxy)
    }
}
