//! What the caller chose for every tab of a browser.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::bundle::FirstUse;
use super::emulation::settings::Emulation;
use super::emulation::values::Credentials;
use super::input::approval::Confirm;
use super::navigation::address::Address;
use super::navigation::first_tab;
use super::navigation::load::LoadState;
use super::navigation::navigate::LoadOptions;
use super::state::StateOptions;
use super::state::network::interception::{InterceptionOptions, Resource, WriteHook};
use super::state::network::log::RequestLog;
use super::state::tab_owners::TabOwners;
use crate::cdp::ContextId;
use crate::files::Output;
use crate::formats::console::Level;
use crate::security::{OriginPattern, OriginRules};

#[derive(Clone, Debug)]
pub struct Config {
    pub emulation: Emulation,
    /// The source of each `--init-script`.
    pub init_scripts: Vec<String>,
    pub accept_dialogs: bool,
    pub wait_until: LoadState,
    pub settle_timeout: Duration,
    /// An HTTP status of 400 or above is an error.
    pub fail_on_status: bool,
    pub proxy_credentials: Option<Credentials>,
    pub origins: OriginRules,
    /// The only origins that get the caller's headers and password. If it is empty, all do.
    pub credentials_origins: Vec<OriginPattern>,
    pub confirm: Confirm,
    pub console_level: Level,
    pub block: Vec<Resource>,
    /// A step may ask about requests, so they are logged with their headers and bodies.
    pub keep_traffic: bool,
    /// The browser serves many calls.
    pub long_lived: bool,
    pub before_write: Option<WriteHook>,
    /// The browser context that the tabs are in, unless it is the default one.
    pub context: Option<ContextId>,
    /// Set if other tabs of that context are used for other pages of a list.
    pub tab_owners: Option<Arc<TabOwners>>,
    /// Someone else started the browser.
    pub attached: bool,
    /// The first thing done will be to open a URL.
    pub opens_page: bool,
    /// No step follows the snapshot, so its refs need not be remembered.
    pub skip_ref_tracking: bool,
    pub first_use: FirstUse,
    pub output: Output,
}

impl Config {
    /// Returns true if the first tab can be opened directly at this address.
    pub fn can_start_at(&self, address: &Address) -> bool {
        first_tab::can_start_at(address, &self.emulation) && self.origins.allows(address.0.as_str())
    }

    /// Takes from a later call's choices those that may change while the browser runs.
    pub(super) fn update(&mut self, call: Self) {
        self.accept_dialogs = call.accept_dialogs;
        self.wait_until = call.wait_until;
        self.settle_timeout = call.settle_timeout;
        self.fail_on_status = call.fail_on_status;
        self.confirm = call.confirm;
        self.console_level = call.console_level;
        self.output = call.output;
    }

    pub(super) fn load_options(&self) -> LoadOptions {
        LoadOptions {
            wait_until: self.wait_until,
            settle_timeout: self.settle_timeout,
            fail_on_status: self.fail_on_status,
        }
    }

    pub(super) fn state_options(&self, download_folder: PathBuf) -> StateOptions {
        StateOptions {
            context: self.context.clone(),
            tab_owners: self.tab_owners.clone(),
            attached: self.attached,
            defer_scripts: self.opens_page && !self.attached,
            first_use: self.first_use,
            accept_dialogs: self.accept_dialogs,
            emulation: self.emulation.clone(),
            init_scripts: self.init_scripts.clone(),
            interception: InterceptionOptions {
                may_add_routes: self.keep_traffic,
                owns_browser: self.context.is_none() && !self.attached,
                rules: self.origins.clone(),
                allowlist: self.output.allowlist().clone(),
                block: self.block.clone(),
                before_write: self.before_write.clone(),
                proxy_credentials: self.proxy_credentials.clone(),
                credentials_origins: self.credentials_origins.clone(),
                mask: self.output.mask().clone(),
            },
            request_log: self.keep_traffic.then(|| RequestLog::new(self.long_lived)),
            download_folder,
        }
    }
}
