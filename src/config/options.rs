//! The flags that every operation takes. The environment, config files and the JSON request take the same names.

use std::path::PathBuf;
use std::str::FromStr;
use std::sync::{LazyLock, Mutex};
use std::time::Duration;

use clap::{Args, FromArgMatches};
use percent_encoding::percent_decode_str;
use url::Url;

use super::guardrails::Policy;
use crate::browser::{Brand, Endpoint, Launch};
use crate::commands::clap_error;
use crate::deadline::{limit, lock};
use crate::error::{Error, Result};
use crate::files::Output;
use crate::model::Choice;
use crate::page;
use crate::page::{
    ColorScheme, Credentials, Device, Emulation, Header, Level, LoadState, Resource, Size, Target,
};
use crate::profile::Name;
use crate::security::{Mask, PathAllowlist};

/// A short step timeout is no reason to give up on a browser that is starting on a busy machine.
const LEAST_LAUNCH_TIME: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, Args)]
pub struct Settings {
    /// Where files are saved
    #[arg(
        long,
        value_name = "DIR",
        default_value = "output",
        help_heading = "Results"
    )]
    pub output_dir: PathBuf,
    /// Do not save the result as a file. Pictures and downloads are still saved
    #[arg(long, help_heading = "Results")]
    pub no_save: bool,
    /// The most page text in a result; the saved file has all of it. 0 is no cap
    #[arg(
        long,
        value_name = "N",
        default_value_t = 20_000,
        help_heading = "Results"
    )]
    pub max_chars: usize,
    /// Indent the JSON, as happens on a terminal
    #[arg(long, help_heading = "Results")]
    pub pretty: bool,
    /// Where snapshots go: into the result, or only into files that it names
    #[arg(
        long,
        value_name = "PLACE",
        default_value = "stdout",
        help_heading = "Results"
    )]
    pub snapshots: SnapshotPlace,
    /// The least grave messages that `console` gives
    #[arg(
        long,
        value_name = "LEVEL",
        default_value = "info",
        help_heading = "Results"
    )]
    pub console_level: Level,

    /// The limit on each step. 0 is none
    #[arg(
        long,
        value_name = "MS",
        default_value_t = 30_000,
        help_heading = "Waiting"
    )]
    pub timeout: u64,
    /// The limit on each step that loads a page [default: --timeout]
    #[arg(long, value_name = "MS", help_heading = "Waiting")]
    pub navigation_timeout: Option<u64>,
    /// How long to wait for a busy page to settle, before going on with a warning
    #[arg(
        long,
        value_name = "MS",
        default_value_t = 10_000,
        help_heading = "Waiting"
    )]
    pub settle_timeout: u64,
    /// The limit on the whole call
    #[arg(long, value_name = "MS", help_heading = "Waiting")]
    pub deadline: Option<u64>,
    /// How far a page has to load
    #[arg(
        long,
        value_name = "STATE",
        default_value = "settled",
        help_heading = "Waiting"
    )]
    pub wait_until: LoadState,
    /// After opening the URL, also wait until this is visible
    #[arg(long, value_name = "TARGET", help_heading = "Waiting")]
    pub wait_for: Option<Target>,

    /// The viewport in CSS pixels [default: 1280x720]
    #[arg(long, value_name = "WxH", help_heading = "Emulation")]
    pub viewport: Option<Size>,
    /// Device pixels for each CSS pixel [default: 1]
    #[arg(long, value_name = "N", value_parser = scale, help_heading = "Emulation")]
    pub scale: Option<f64>,
    /// A device's screen, touch and user agent, as "iPhone 15" or "Pixel 8"
    #[arg(long, value_name = "NAME", help_heading = "Emulation")]
    pub device: Option<Device>,
    /// The User-Agent header and navigator.userAgent
    #[arg(long, value_name = "TEXT", value_parser = |text: &str| Header::new("User-Agent", text).map(|header| header.value), help_heading = "Emulation")]
    pub user_agent: Option<String>,
    /// The language and its formats, as de-DE
    #[arg(long, value_name = "TAG", value_parser = locale, help_heading = "Emulation")]
    pub locale: Option<String>,
    /// The time zone, as Asia/Tokyo
    #[arg(long, value_name = "ZONE", value_parser = timezone, help_heading = "Emulation")]
    pub timezone: Option<String>,
    /// The preferred colour scheme
    #[arg(long, value_name = "SCHEME", help_heading = "Emulation")]
    pub color_scheme: Option<ColorScheme>,
    /// The answer to confirm and prompt dialogs
    #[arg(
        long,
        value_name = "ANSWER",
        default_value = "dismiss",
        help_heading = "Emulation"
    )]
    pub dialog: DialogPolicy,

    /// A header for every request, to every site. May be repeated
    #[arg(long, value_name = "'NAME: VALUE'", help_heading = "Network")]
    pub header: Vec<Header>,
    /// Send everything, loopback too, through http://[USER:PASS@]HOST:PORT or socks5://HOST:PORT
    #[arg(long, value_name = "URL", help_heading = "Network")]
    pub proxy: Option<Proxy>,
    /// Accept certificates that are not trusted
    #[arg(long, help_heading = "Network")]
    pub insecure: bool,
    /// Treat a page with an HTTP status of 400 or above as an error
    #[arg(long, help_heading = "Network")]
    pub fail: bool,
    /// Do not load these kinds of resource, as image,font,media
    #[arg(
        long,
        value_name = "KINDS",
        value_delimiter = ',',
        help_heading = "Network"
    )]
    pub block: Vec<Resource>,

    /// Show the browser's window
    #[arg(long, help_heading = "Browser")]
    pub headed: bool,
    /// Which browser to look for [default: the headless shell, else any]
    #[arg(long, value_name = "NAME", help_heading = "Browser")]
    pub browser: Option<Brand>,
    /// The browser's executable
    #[arg(long, value_name = "FILE", help_heading = "Browser")]
    pub browser_path: Option<PathBuf>,
    /// A switch for the browser. May be repeated
    #[arg(
        long,
        value_name = "SWITCH",
        allow_hyphen_values = true,
        help_heading = "Browser"
    )]
    pub browser_arg: Vec<String>,
    /// Turn off the browser's sandbox, which is implied only for root
    #[arg(long, help_heading = "Browser")]
    pub no_sandbox: bool,

    /// Start logged in as this profile is, and save to it
    #[arg(long, value_name = "NAME", help_heading = "Logins and configuration")]
    pub profile: Option<Name>,
    /// Run on a private copy of the profile: in parallel with other runs, and saving nothing
    #[arg(long, help_heading = "Logins and configuration")]
    pub read_only: bool,
    /// Start with the cookies and localStorage of a state file, which is only read
    #[arg(long, value_name = "FILE", help_heading = "Logins and configuration")]
    pub state: Option<PathBuf>,
    /// Read settings from this file, and not from ./browse.json
    #[arg(long, value_name = "FILE", help_heading = "Logins and configuration")]
    pub config: Option<PathBuf>,

    /// Use the browser of this name, which stays between calls. `browse -s NAME STEP` runs one step in it
    #[arg(short, long, value_name = "NAME", help_heading = "Browsers that stay")]
    pub session: Option<Name>,
    /// Keep the session's cookies and storage on disk, as the profile session-NAME
    #[arg(long, help_heading = "Browsers that stay")]
    pub persistent: bool,
    /// End the session after this long without a call. 0 is never
    #[arg(
        long,
        value_name = "MS",
        default_value_t = 1_800_000,
        help_heading = "Browsers that stay"
    )]
    pub idle_timeout: u64,
    /// Use a browser that was started with --remote-debugging-port, and leave it running
    #[arg(long, value_name = "PORT|URL", help_heading = "Browsers that stay")]
    pub cdp: Option<Endpoint>,
    /// Use the page of a paused Playwright test, which goes on when the session closes
    #[arg(long, value_name = "ID", value_parser = Endpoint::of_paused_test, help_heading = "Browsers that stay")]
    pub attach: Option<Endpoint>,

    #[command(flatten)]
    pub model: Choice,

    #[command(flatten)]
    pub policy: Policy,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum SnapshotPlace {
    Stdout,
    File,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum DialogPolicy {
    Accept,
    Dismiss,
}

#[derive(Clone, Debug)]
pub struct Proxy {
    server: String,
    pub credentials: Option<Credentials>,
}

impl FromStr for Proxy {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let url = Url::parse(&if text.contains("://") {
            text.into()
        } else {
            format!("http://{text}")
        })
        .map_err(|cause| cause.to_string())?;
        let (scheme, host) = (
            url.scheme().replace("socks5h", "socks5"),
            url.host_str().ok_or("it has no host")?,
        );
        let decoded = |part: &str| percent_decode_str(part).decode_utf8_lossy().into_owned();
        let credentials = Some(url.username()).filter(|user| !user.is_empty());
        let credentials = credentials.map(|user| Credentials {
            user: decoded(user),
            password: decoded(url.password().unwrap_or_default()),
        });
        match scheme.as_str() {
            "socks4" | "socks5" if credentials.is_some() => {
                Err("the browser cannot give a password to a SOCKS proxy".into())
            }
            "http" | "https" | "socks4" | "socks5" => Ok(Self {
                server: format!(
                    "{scheme}://{host}:{}",
                    url.port_or_known_default().unwrap_or(1080)
                ),
                credentials,
            }),
            _ => Err("its scheme is not http, https, socks4 or socks5".into()),
        }
    }
}

fn scale(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|scale| (0.1..=10.0).contains(scale))
        .ok_or("expected a number from 0.1 to 10")
}

fn locale(text: &str) -> Result<String, &'static str> {
    let tag = text.replace('_', "-");
    let mut parts = tag.split('-');
    let language = parts.next().is_some_and(|part| {
        (2..=3).contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_alphabetic())
    });
    let rest = parts.all(|part| {
        (1..=8).contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_alphanumeric())
    });
    if language && rest {
        Ok(tag)
    } else {
        Err("expected a language tag such as de or de-DE")
    }
}

/// Only the browser knows which cities have a zone.
fn timezone(text: &str) -> Result<String, &'static str> {
    const AREAS: &str = "africa america antarctica arctic asia atlantic australia brazil canada chile etc europe indian mexico pacific us";
    let plain = text
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"/_+-:".contains(&byte));
    let placed = text.split_once('/').is_none_or(|(area, _)| {
        AREAS
            .split(' ')
            .any(|known| known.eq_ignore_ascii_case(area))
    });
    if plain && placed && !text.is_empty() {
        Ok(text.into())
    } else {
        Err("expected a zone such as Asia/Tokyo or UTC")
    }
}

impl Settings {
    pub fn definition() -> clap::Command {
        Self::augment_args(clap::Command::new("browse").no_binary_name(true))
    }

    /// From flags alone, with no environment and no config file.
    pub fn from_words<'a>(words: impl IntoIterator<Item = &'a String>) -> Result<Self> {
        // A session's daemon does this for every call.
        static DEFINITION: LazyLock<Mutex<clap::Command>> =
            LazyLock::new(|| Settings::definition().into());
        let matches = lock(&DEFINITION).try_get_matches_from_mut(words);
        matches
            .and_then(|matches| Self::from_arg_matches(&matches))
            .map_err(|error| clap_error(&error))
    }

    /// Where the browser is, if someone else started it.
    pub fn endpoint(&self) -> Option<&Endpoint> {
        self.attach.as_ref().or(self.cdp.as_ref())
    }

    /// Refuses settings that cannot hold together.
    pub fn check(&self) -> Result<()> {
        let Policy {
            allow_origin,
            block_origin,
            ..
        } = &self.policy;
        let at_launch = [
            ("--allow-origin", !allow_origin.is_empty()),
            ("--block-origin", !block_origin.is_empty()),
            ("--proxy", self.proxy.is_some()),
            ("--insecure", self.insecure),
            ("--profile", self.profile.is_some()),
            ("--state", self.state.is_some()),
            ("--persistent", self.persistent),
        ];
        if let Some((flag, _)) = at_launch
            .iter()
            .find(|(_, given)| *given && self.endpoint().is_some())
        {
            return Err(Error::invalid(format!(
                "{flag} needs a browser that browse starts, so it takes no --cdp or --attach"
            )));
        }
        if self.persistent && self.session.is_none() {
            return Err(Error::invalid("--persistent needs --session")
                .hint("Without a session, --profile keeps a login."));
        }
        if self.proxy.is_some() && !self.policy.allow_origin.is_empty() {
            return Err(
                Error::invalid("--allow-origin cannot be enforced through --proxy")
                    .hint("Have the proxy enforce the list, or use --block-origin."),
            );
        }
        Ok(())
    }

    pub fn timeout(&self) -> Duration {
        limit(self.timeout)
    }

    pub fn navigation_timeout(&self) -> Duration {
        limit(self.navigation_timeout.unwrap_or(self.timeout))
    }

    pub fn launch_timeout(&self) -> Duration {
        self.timeout().max(LEAST_LAUNCH_TIME)
    }

    pub fn emulation(&self) -> Emulation {
        let mut emulation = Emulation::default();
        if let Some(device) = &self.device {
            emulation.become_device(device);
        }
        Emulation {
            viewport: self.viewport.unwrap_or(emulation.viewport),
            own_size: self.endpoint().is_some()
                && self.viewport.is_none()
                && self.scale.is_none()
                && self.device.is_none(),
            scale: self.scale.unwrap_or(emulation.scale),
            user_agent: self.user_agent.clone().or(emulation.user_agent),
            locale: self.locale.clone(),
            timezone: self.timezone.clone(),
            color_scheme: self.color_scheme,
            headers: self.header.clone(),
            ..emulation
        }
    }

    pub fn launch(&self) -> Launch {
        let Size { width, height } = self.emulation().viewport;
        Launch {
            brand: self.browser,
            path: self.browser_path.clone(),
            headed: self.headed,
            no_sandbox: self.no_sandbox,
            insecure: self.insecure,
            proxy: self.proxy.as_ref().map(|proxy| proxy.server.clone()),
            locale: self.locale.clone(),
            user_agent: self.user_agent.clone(),
            window: (width, height),
            args: self.browser_arg.clone(),
            origins: self.policy.origins(),
            ..Launch::default()
        }
    }

    pub fn output(&self, mask: Mask) -> Output {
        let allowlist = self.policy.confined.then(|| {
            PathAllowlist::around(self.policy.allow_path.iter().chain([&self.output_dir]))
        });
        Output::new(self.output_dir.clone(), mask).restricted_to(allowlist.unwrap_or_default())
    }

    pub fn page_config(&self, output: Output) -> page::Config {
        page::Config {
            emulation: self.emulation(),
            accept_dialogs: self.dialog == DialogPolicy::Accept,
            wait_until: self.wait_until,
            settle_timeout: Duration::from_millis(self.settle_timeout),
            fail_on_status: self.fail,
            origins: self.policy.origins(),
            confirm: self.policy.confirmations(),
            console_level: self.console_level,
            block: self.block.clone(),
            keep_traffic: false,
            long_lived: false,
            opens_page: false,
            skip_ref_tracking: false,
            before_write: None,
            context: None,
            attached: self.endpoint().is_some(),
            proxy_credentials: self
                .proxy
                .as_ref()
                .and_then(|proxy| proxy.credentials.clone()),
            output,
        }
    }
}
