//! The flags that every operation takes. The environment, config files and the JSON request use
//! the same names. The doc comment of each flag is its help text.

use std::error::Error as _;
use std::path::PathBuf;
use std::sync::{LazyLock, Mutex};

use clap::error::ContextKind;
use clap::{Args, Command, FromArgMatches, ValueEnum};

use super::emulation::{EMULATION, EmulationOptions};
use super::guardrails::Policy;
use super::model::ModelOptions;
use super::proxy::Proxy;
use super::rules::{Sensitivity, settings};
use crate::browser::{Brand, Endpoint};
use crate::commands::clap_error;
use crate::deadline::lock;
use crate::error::{Error, Result};
use crate::formats::console::Level;
use crate::page::{Header, LoadState, Resource, Target};
use crate::profile::Name;

// The headings of `--help`. They have no effect on behaviour.
const RESULTS: &str = "Results";
const WAITING: &str = "Waiting";
const NETWORK: &str = "Network";
const BROWSER: &str = "Browser";
const LOGINS: &str = "Logins and configuration";
const SESSIONS: &str = "Sessions and attaching";

settings! {
    /// The value of every setting for one call.
    #[derive(Clone, Debug, Args)]
    #[group(skip)]
    pub struct Settings {
        /// Where files are saved
        #[arg(long, value_name = "DIR", default_value = "output", help_heading = RESULTS)]
        pub output_dir: PathBuf
            => { scope: PerCall, found_file: LocalPath, guardrail: Unrelated, sensitivity: Public },

        /// Do not save the result as a file. Pictures and downloads are still saved
        #[arg(long, help_heading = RESULTS)]
        pub no_save: bool
            => { scope: PerCall, found_file: Any, guardrail: Unrelated, sensitivity: Public },

        /// The most characters of page text in a result; the saved file has all of it. 0 is no
        /// limit
        #[arg(long, value_name = "N", default_value_t = 20_000, help_heading = RESULTS)]
        pub max_chars: usize
            => { scope: PerCall, found_file: Any, guardrail: Unrelated, sensitivity: Public },

        /// Indent the JSON, which is the default on a terminal
        #[arg(long, help_heading = RESULTS)]
        pub pretty: bool
            => { scope: PerCall, found_file: Any, guardrail: Unrelated, sensitivity: Public },

        /// Print only the text or the values. Effects and warnings go to stderr, and a failure is the usual JSON
        #[arg(long, help_heading = RESULTS)]
        pub raw: bool
            => { scope: PerCall, found_file: Any, guardrail: Unrelated, sensitivity: Public },

        /// Where snapshots go: into the result, or into files whose paths the result gives
        #[arg(long, value_name = "PLACE", default_value = "stdout", help_heading = RESULTS)]
        pub snapshots: SnapshotPlace
            => { scope: PerCall, found_file: Any, guardrail: Unrelated, sensitivity: Public },

        /// The lowest level of message that `console` returns
        #[arg(long, value_name = "LEVEL", default_value = "info", help_heading = RESULTS)]
        pub console_level: Level
            => { scope: PerCall, found_file: Any, guardrail: Unrelated, sensitivity: Public },

        /// The time limit for each step. 0 is no limit
        #[arg(long, value_name = "MS", default_value_t = 30_000, help_heading = WAITING)]
        pub timeout: u64
            => { scope: PerCall, found_file: Any, guardrail: Unrelated, sensitivity: Public },

        /// How long an action waits for its target once the page has settled [default: --timeout]
        #[arg(long, value_name = "MS", help_heading = WAITING)]
        pub action_timeout: Option<u64>
            => { scope: PerCall, found_file: Any, guardrail: Unrelated, sensitivity: Public },

        /// The time limit for each step that loads a page [default: --timeout]
        #[arg(long, value_name = "MS", help_heading = WAITING)]
        pub navigation_timeout: Option<u64>
            => { scope: PerCall, found_file: Any, guardrail: Unrelated, sensitivity: Public },

        /// How long to wait for a busy page to settle, before going on with a warning
        #[arg(long, value_name = "MS", default_value_t = 10_000, help_heading = WAITING)]
        pub settle_timeout: u64
            => { scope: PerCall, found_file: Any, guardrail: Unrelated, sensitivity: Public },

        /// The time limit for the whole call
        #[arg(long, value_name = "MS", help_heading = WAITING)]
        pub deadline: Option<u64>
            => { scope: PerCall, found_file: Any, guardrail: Unrelated, sensitivity: Public },

        /// How far a page has to load
        #[arg(long, value_name = "STATE", default_value = "settled", help_heading = WAITING)]
        pub wait_until: LoadState
            => { scope: PerCall, found_file: Any, guardrail: Unrelated, sensitivity: Public },

        /// After opening the URL, also wait until this is visible
        #[arg(long, value_name = "TARGET", help_heading = WAITING)]
        pub wait_for: Option<Target>
            => { scope: PerCall, found_file: Any, guardrail: Unrelated, sensitivity: Public },

        #[command(flatten)]
        pub emulation: EmulationOptions => group,

        /// The answer to confirm and prompt dialogs
        #[arg(long, value_name = "ANSWER", default_value = "dismiss", help_heading = EMULATION)]
        pub dialog: DialogPolicy => {
            scope: SessionDefault,
            found_file: AnyBut("accept"),
            guardrail: Unrelated,
            sensitivity: Public,
        },

        /// Add this header to every request. It goes to every site unless --credentials-origin
        /// limits it. May be repeated
        #[arg(long, value_name = "'NAME: VALUE'", help_heading = NETWORK)]
        pub header: Vec<Header>
            => { scope: Fixed, found_file: Any, guardrail: Unrelated, sensitivity: HeaderValue },

        /// Send everything, loopback too, through http://[USER:PASS@]HOST:PORT or
        /// socks5://HOST:PORT
        #[arg(long, value_name = "URL", help_heading = NETWORK)]
        pub proxy: Option<Proxy>
            => { scope: Launch, found_file: Never, guardrail: Unrelated, sensitivity: UrlUserInfo },

        /// Also trust the certificate authorities in this file, for pages and for browse's own
        /// requests. May be repeated
        #[arg(long, value_name = "FILE", help_heading = NETWORK)]
        pub ca_cert: Vec<PathBuf>
            => { scope: Fixed, found_file: Never, guardrail: Unrelated, sensitivity: Public },

        /// Accept certificates that are not trusted
        #[arg(long, help_heading = NETWORK)]
        pub insecure: bool
            => { scope: Launch, found_file: OnlyFalse, guardrail: Unrelated, sensitivity: Public },

        /// Treat a page with an HTTP status of 400 or above as an error
        #[arg(long, help_heading = NETWORK)]
        pub fail: bool => {
            scope: SessionDefault,
            found_file: Any,
            guardrail: Unrelated,
            sensitivity: Public,
        },

        /// Do not load these kinds of resource, such as image,font,media
        #[arg(long, value_name = "KINDS", value_delimiter = ',', help_heading = NETWORK)]
        pub block: Vec<Resource>
            => { scope: Fixed, found_file: Any, guardrail: Unrelated, sensitivity: Public },

        /// Show the browser's window
        #[arg(long, help_heading = BROWSER)]
        pub headed: bool
            => { scope: Fixed, found_file: Any, guardrail: Unrelated, sensitivity: Public },

        /// Which browser to look for [default: the headless shell, else any]
        #[arg(long, value_name = "NAME", help_heading = BROWSER)]
        pub browser: Option<Brand>
            => { scope: Fixed, found_file: Any, guardrail: Unrelated, sensitivity: Public },

        /// The browser's executable
        #[arg(long, value_name = "FILE", help_heading = BROWSER)]
        pub browser_path: Option<PathBuf>
            => { scope: Fixed, found_file: Never, guardrail: Bypasses, sensitivity: Public },

        /// Run this JavaScript file in every page and frame, before their own scripts. May be
        /// repeated
        #[arg(long, value_name = "FILE", help_heading = BROWSER)]
        pub init_script: Vec<PathBuf>
            => { scope: Fixed, found_file: Never, guardrail: Unrelated, sensitivity: Public },

        /// A command-line switch to pass to the browser. May be repeated
        #[arg(long, value_name = "SWITCH", allow_hyphen_values = true, help_heading = BROWSER)]
        pub browser_arg: Vec<String>
            => { scope: Fixed, found_file: Never, guardrail: Bypasses, sensitivity: Public },

        /// Leave a fresh browser waiting for five minutes, so that the next call with this flag
        /// need not start one
        #[arg(long, help_heading = BROWSER)]
        pub prewarm: bool
            => { scope: PerCall, found_file: OnlyFalse, guardrail: Unrelated, sensitivity: Public },

        /// Turn off the browser's sandbox. Without this flag, it is off only for root
        #[arg(long, help_heading = BROWSER)]
        pub no_sandbox: bool
            => { scope: Fixed, found_file: OnlyFalse, guardrail: Unrelated, sensitivity: Public },

        /// Start with this profile's logins, and save any changes to it
        #[arg(long, value_name = "NAME", help_heading = LOGINS)]
        pub profile: Option<Name>
            => { scope: Launch, found_file: Never, guardrail: Unrelated, sensitivity: Public },

        /// Run on a private copy of the profile. Nothing is saved, and other runs can use the
        /// profile meanwhile
        #[arg(long, help_heading = LOGINS)]
        pub read_only: bool
            => { scope: Fixed, found_file: KeepsTrue, guardrail: Unrelated, sensitivity: Public },

        /// Start with the cookies and localStorage of a state file. The file is not changed
        #[arg(long, value_name = "FILE", help_heading = LOGINS)]
        pub state: Option<PathBuf>
            => { scope: Launch, found_file: Never, guardrail: Unrelated, sensitivity: Public },

        /// Read settings from this file, and not from ./browse.json
        #[arg(long, value_name = "FILE", help_heading = LOGINS)]
        pub config: Option<PathBuf>
            => { scope: PerCall, found_file: Never, guardrail: Bypasses, sensitivity: Public },

        /// Use the browser of this name, which keeps running between calls. `browse -s NAME STEP`
        /// runs one step in it
        #[arg(short, long, value_name = "NAME", help_heading = SESSIONS)]
        pub session: Option<Name>
            => { scope: Fixed, found_file: Never, guardrail: Unrelated, sensitivity: Public },

        /// Keep the session's cookies and storage on disk, as the profile session-NAME
        #[arg(long, help_heading = SESSIONS)]
        pub persistent: bool
            => { scope: Launch, found_file: Never, guardrail: Unrelated, sensitivity: Public },

        /// End the session after this long without a call. 0 is never
        #[arg(long, value_name = "MS", default_value_t = 1_800_000, help_heading = SESSIONS)]
        pub idle_timeout: u64 => {
            scope: SessionDefault,
            found_file: Any,
            guardrail: Unrelated,
            sensitivity: Public,
        },

        /// Use a browser that was started with --remote-debugging-port, and leave it running. `auto`
        /// finds your own, once chrome://inspect/#remote-debugging is turned on
        #[arg(long, value_name = "PORT|URL|auto", help_heading = SESSIONS)]
        pub cdp: Option<Endpoint>
            => { scope: Fixed, found_file: Never, guardrail: Unrelated, sensitivity: UrlQuery },

        /// A header for the connection to --cdp, such as a hosted browser's key. No page gets it.
        /// May be repeated
        #[arg(long, value_name = "'NAME: VALUE'", help_heading = SESSIONS)]
        pub cdp_header: Vec<Header>
            => { scope: Fixed, found_file: Never, guardrail: Unrelated, sensitivity: HeaderValue },

        /// Use the page of a paused Playwright test. The test resumes when the session closes
        #[arg(long, value_name = "ID", value_parser = Endpoint::of_paused_test)]
        #[arg(help_heading = SESSIONS)]
        pub attach: Option<Endpoint>
            => { scope: Fixed, found_file: Never, guardrail: Unrelated, sensitivity: Public },

        #[command(flatten)]
        pub model: ModelOptions => group,

        #[command(flatten)]
        pub policy: Policy => group,
    }
}

/// Where snapshots go: into the result, or only into files.
#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum SnapshotPlace {
    Stdout,
    File,
}

/// How confirm and prompt dialogs are answered.
#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum DialogPolicy {
    Accept,
    Dismiss,
}

impl Settings {
    /// Returns a clap command that has the settings and nothing else.
    pub fn definition() -> Command {
        Self::augment_args(Command::new("browse").no_binary_name(true))
    }

    /// Parses flags alone, without reading the environment or any config file.
    pub fn from_words<'a>(words: impl IntoIterator<Item = &'a String>) -> Result<Self> {
        // Built once, because a session's daemon parses settings for every call.
        static DEFINITION: LazyLock<Mutex<Command>> =
            LazyLock::new(|| Settings::definition().into());
        let matches = lock(&DEFINITION).try_get_matches_from_mut(words);
        matches
            .and_then(|matches| Self::from_arg_matches(&matches))
            .map_err(|error| clap_error(&error))
    }
}

/// Converts a clap error. clap quotes the value that it refuses, so the value is left out if its
/// flag may hold a credential.
pub fn usage_error(error: &clap::Error) -> Error {
    // The flag with its value's name, as `--model-url <URL>`.
    let usage = error
        .get(ContextKind::InvalidArg)
        .map(ToString::to_string)
        .unwrap_or_default();
    let flag = usage.split(' ').next().unwrap_or_default();
    let key = flag.trim_start_matches('-').replace('-', "_");
    let is_sensitive =
        Settings::rules(&key).is_some_and(|rules| rules.sensitivity != Sensitivity::Public);
    match error.source() {
        Some(cause) if is_sensitive => {
            Error::invalid(format!("invalid value for '{usage}': {cause}"))
        }
        _ => clap_error(error),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::keys::key_of;

    #[test]
    fn every_flag_has_rules_under_its_key() {
        for flag in Settings::definition().get_arguments() {
            let key = key_of(flag).unwrap();
            assert_eq!(flag.get_id().as_str(), key);
            assert!(Settings::rules(&key).is_some(), "{key} has no rules");
        }
    }
}
