//! Checks the settings against each other, and converts them to what the lower layers take.

use std::time::Duration;

use super::emulation::WindowKind;
use super::keys::flag_of;
use super::options::{DialogPolicy, Settings};
use crate::browser::{Endpoint, Launch, RemoteOptions, VariableProxies};
use crate::codegen;
use crate::deadline::limit;
use crate::error::{Error, Result};
use crate::files::Output;
use crate::http;
use crate::page::{self, Credentials, Emulation, Size};
use crate::security::{Mask, PathAllowlist};

/// The shortest wait for a browser to start. A short step timeout is no reason to give up on a
/// browser that is starting on a busy machine.
const MIN_LAUNCH_TIMEOUT: Duration = Duration::from_secs(10);

const MAX_SPARE_LIFETIME: Duration = Duration::from_secs(300);

impl Settings {
    /// Refuses combinations of settings that cannot work.
    pub fn check(&self) -> Result<()> {
        if self.endpoint().is_some()
            && let Some(key) = self.first_launch_key()
        {
            let flag = flag_of(key);
            return Err(Error::invalid(format!(
                "{flag} needs a browser that browse starts, so it takes no --cdp or --attach"
            )));
        }
        if self.persistent && self.session.is_none() {
            return Err(Error::invalid("--persistent needs --session")
                .hint("To keep a login without a session, use --profile."));
        }
        if self.proxy.is_some() && !self.policy.allow_origin.is_empty() {
            return Err(
                Error::invalid("--allow-origin cannot be enforced through --proxy")
                    .hint("Have the proxy enforce the list, or use --block-origin."),
            );
        }
        Ok(())
    }

    /// Returns the browser's address, if someone else started it.
    pub fn endpoint(&self) -> Option<&Endpoint> {
        self.attach.as_ref().or(self.cdp.as_ref())
    }

    /// Returns the options for connecting to a browser that someone else started.
    pub fn remote_options(&self) -> RemoteOptions {
        let headers = self.cdp_header.iter().cloned();
        RemoteOptions {
            headers: headers.map(|it| (it.name, it.value)).collect(),
            brand: self.browser,
            wants_new_tab: false,
        }
    }

    /// Returns the login for the browser's proxy, from `--proxy` or else from the proxy variables.
    fn proxy_credentials(&self) -> Option<Credentials> {
        if let Some(proxy) = &self.proxy {
            return proxy.credentials.clone();
        }
        if self.endpoint().is_some() {
            return None;
        }
        let (user, password) = VariableProxies::for_launch(&self.launch()).login()?.clone();
        Some(Credentials { user, password })
    }

    /// Adds the secrets among the settings to a mask.
    pub fn hide_secrets_in(&self, mask: &Mask) {
        if let Some(credentials) = self.proxy.as_ref().and_then(|it| it.credentials.as_ref()) {
            mask.add_password(&credentials.password);
        }
        for header in &self.cdp_header {
            mask.add_password(&header.value);
            // A server may quote the token of `Bearer TOKEN` by itself.
            if let Some((_, token)) = header.value.split_once(' ') {
                mask.add_password(token.trim());
            }
        }
    }

    /// Returns the time limit of one step.
    pub fn timeout(&self) -> Duration {
        limit(self.timeout)
    }

    /// Returns the time limit of a step that loads a page.
    pub fn navigation_timeout(&self) -> Duration {
        limit(self.navigation_timeout.unwrap_or(self.timeout))
    }

    /// Returns how long an action waits for its target on a settled page, if that is limited.
    pub fn action_timeout(&self) -> Option<Duration> {
        self.action_timeout.map(limit)
    }

    /// Returns the time limit for starting the browser.
    pub fn launch_timeout(&self) -> Duration {
        self.timeout().max(MIN_LAUNCH_TIMEOUT)
    }

    /// Returns how long the spare of `--prewarm` waits for a call, if there is to be one.
    pub fn spare_lifetime(&self) -> Option<Duration> {
        self.prewarm
            .then(|| limit(self.idle_timeout).min(MAX_SPARE_LIFETIME))
    }

    pub(super) fn window_kind(&self) -> WindowKind {
        if self.endpoint().is_some() {
            WindowKind::Attached
        } else if self.headed {
            WindowKind::Headed
        } else {
            WindowKind::Headless
        }
    }

    /// Returns the emulation that every page starts with.
    pub fn emulation(&self) -> Emulation {
        Emulation {
            headers: self.header.clone(),
            ..self.emulation.resolve(self.window_kind())
        }
    }

    /// Returns the options for starting the browser.
    pub fn launch(&self) -> Launch {
        let Size { width, height } = self.emulation().viewport;
        Launch {
            brand: self.browser,
            path: self.browser_path.clone(),
            headed: self.headed,
            no_sandbox: self.no_sandbox,
            insecure: self.insecure,
            roots: http::named_roots(),
            proxy: self.proxy.as_ref().map(|proxy| proxy.server.clone()),
            locale: self.emulation.locale.clone(),
            user_agent: self.emulation.user_agent.clone(),
            window: (width, height),
            args: self.browser_arg.clone(),
            origins: self.policy.origins(),
            ..Launch::default()
        }
    }

    /// Returns the settings that a recording or a generated test has to reproduce.
    pub fn codegen_setup(&self) -> codegen::Setup {
        codegen::Setup {
            emulation: self.emulation(),
            init_scripts: self.init_script.clone(),
            accepts_dialogs: self.dialog == DialogPolicy::Accept,
            wait_for: Vec::from_iter(self.wait_for.clone()),
        }
    }

    /// Returns the writer of output files. A confined caller may use only the output folder and
    /// the paths of `--allow-path`.
    pub fn output(&self, mask: Mask) -> Output {
        let allowlist = self.policy.confined.then(|| {
            PathAllowlist::around(self.policy.allow_path.iter().chain([&self.output_dir]))
        });
        Output::new(self.output_dir.clone(), mask).restricted_to(allowlist.unwrap_or_default())
    }

    /// Returns the page layer's configuration. The engine fills in the fields that depend on the
    /// call rather than on a setting.
    pub fn page_config(&self, output: Output) -> page::Config {
        page::Config {
            emulation: self.emulation(),
            init_scripts: Vec::new(),
            accept_dialogs: self.dialog == DialogPolicy::Accept,
            wait_until: self.wait_until,
            settle_timeout: Duration::from_millis(self.settle_timeout),
            fail_on_status: self.fail,
            origins: self.policy.origins(),
            credentials_origins: self.policy.credentials_origin.clone(),
            confirm: self.policy.confirmations(),
            console_level: self.console_level,
            block: self.block.clone(),
            keep_traffic: false,
            long_lived: false,
            opens_page: false,
            skip_ref_tracking: false,
            first_use: page::FirstUse::default(),
            before_write: None,
            context: None,
            tab_owners: None,
            attached: self.endpoint().is_some(),
            proxy_credentials: self.proxy_credentials(),
            output,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(line: &str) -> Result<()> {
        let words: Vec<_> = line.split(' ').map(String::from).collect();
        Settings::from_words(&words)?.check()
    }

    #[test]
    fn a_launch_flag_is_refused_for_a_running_browser() {
        for flag in [
            "--allow-origin=a.test",
            "--block-origin=a.test",
            "--proxy=proxy.test:8080",
            "--insecure",
            "--profile=a",
            "--state=a.json",
            "--persistent",
        ] {
            check(&format!("--session=s {flag}")).unwrap();
            let error = check(&format!("--session=s --cdp=9222 {flag}")).unwrap_err();
            let name = flag.split('=').next().unwrap();
            let expected = format!("{name} needs a browser that browse starts");
            assert!(error.message.starts_with(&expected), "{}", error.message);
        }
        check("--cdp=9222 --viewport=800x600 --max-steps=3").unwrap();
    }
}
