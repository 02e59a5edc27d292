//! An engine for a caller that has no shell, and so no claim to this machine's files or its network.

use std::path::{self, Path};
use std::sync::Arc;

use super::Engine;
use crate::commands::{Kind, Step};
use crate::deadline::Deadline;
use crate::error::{Code, Error, Result};
use crate::page::WriteHook;
use crate::security::PathAllowlist;
use crate::security::{EgressProxy, PrivateAddressRule};

impl Engine {
    /// Holds every step to the output folder and `--allow-path`, and refuses settings that cannot work. Call it before the
    /// first step. Results then name files by their whole path, and carry the pictures that were taken.
    pub fn confined(mut self) -> Result<Self> {
        let unusable = |flag: &str, path: &Path, cause| {
            Error::invalid(format!("{flag} {}: {cause}", path.display()))
        };
        for path in &self.settings.policy.allow_path {
            path.metadata()
                .map_err(|cause| unusable("--allow-path", path, cause))?;
        }
        let folder = &self.settings.output_dir;
        self.settings.output_dir =
            path::absolute(folder).map_err(|cause| unusable("--output-dir", folder, cause))?;
        self.settings.policy.confined = true;
        self.output = self.settings.output(self.output.mask().clone());
        self.awaits_page = self.settings.endpoint().is_none();
        self.check_settings().map(|()| self)
    }

    /// Keeps the browser from loopback, private and link-local addresses, but for those that are `allowed`.
    #[cfg_attr(not(feature = "serve"), expect(dead_code))]
    pub fn public_only(mut self, allowed: Vec<PrivateAddressRule>) -> Result<Self> {
        if allowed.contains(&PrivateAddressRule::All) {
            return Ok(self);
        }
        if self.settings.proxy.is_some() || self.settings.endpoint().is_some() {
            return Err(Error::invalid(
                "private addresses cannot be kept out through --proxy or --cdp",
            )
            .hint("Have the proxy do that, and allow \"all\" here."));
        }
        self.egress_proxy = Some(EgressProxy::open(allowed, self.settings.policy.origins())?);
        Ok(self)
    }

    /// `hook` is called once, on the browser's thread, before the first request that is not a read. False stops all such.
    #[cfg_attr(not(feature = "serve"), expect(dead_code))]
    pub fn before_write(self, hook: Arc<dyn Fn() -> bool + Send + Sync>) -> Self {
        Self {
            before_write: Some(WriteHook::new(hook)),
            ..self
        }
    }

    /// To the browser, whatever the gate could not or would not reach is one and the same failure.
    pub(super) fn explain_egress_failure(&self, error: Error, call: &Deadline) -> Error {
        let egress_proxy = self
            .egress_proxy
            .as_ref()
            .filter(|_| error.code == Code::NavigationFailed);
        egress_proxy
            .zip(self.running.as_ref())
            .and_then(|(egress_proxy, running)| {
                egress_proxy.failure_of(&running.tabs.page(call).navigation().last_url())
            })
            .unwrap_or(error)
    }

    /// Parse the caller's steps in its `while_parsing`, or an error could tell of a file outside it.
    pub fn allowlist(&self) -> &PathAllowlist {
        self.output.allowlist()
    }

    /// The blank page that a browser starts with would answer as if it were the one that the caller means.
    pub(super) fn check_opened(&self, step: &Step, call: &Deadline) -> Result<()> {
        let needs_page = matches!(step.handler.kind(), Kind::Act | Kind::Read | Kind::Wait)
            && step.handler.duration().is_zero();
        let is_blank = |url: String| url.is_empty() || url == "about:blank";
        if self.awaits_page
            && needs_page
            && self
                .running
                .as_ref()
                .is_none_or(|running| is_blank(running.tabs.page(call).navigation().last_url()))
        {
            return Err(Error::new(Code::ActionFailed, "no page is open").hint("Use `open` first."));
        }
        Ok(())
    }
}
