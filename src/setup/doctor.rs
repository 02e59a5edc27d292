//! `browse doctor`: tries everything that a call needs, and says how to fix what fails.

use std::fs;
use std::path::Path;

use anyhow::Context;
use schemars::JsonSchema;
use serde::Serialize;

use crate::browser::{Browser, Launch, SNAP_HINT, is_snap, version};
use crate::cdp::commands::GetVersion;
use crate::cdp::replies::Version;
use crate::config::Settings;
use crate::deadline::Deadline;
use crate::error::{Code, Error, Result};
use crate::files::{TempFolder, data_folder};
use crate::platform::{confinement, unix};
use crate::profile::Profile;

/// One of the `checks` in the result.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Check {
    name: &'static str,
    #[serde(flatten)]
    status: Status,
}

/// What a check found and, unless all is well, what to do about it.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(tag = "status", rename_all = "lowercase")]
enum Status {
    Ok {
        detail: String,
    },
    Warning {
        detail: String,
        hint: String,
    },
    Failed {
        detail: String,
        hint: Option<String>,
    },
}

impl Status {
    fn ok(detail: impl ToString) -> Self {
        Self::Ok {
            detail: detail.to_string(),
        }
    }

    fn warning(detail: impl ToString, hint: &str) -> Self {
        Self::Warning {
            detail: detail.to_string(),
            hint: hint.into(),
        }
    }
}

/// Runs every check. Returns them all, and the error of the first one that failed.
pub fn examine(settings: &Settings, deadline: &Deadline) -> (Vec<Check>, Option<Error>) {
    let launch = settings.launch();
    let started = try_browser(&launch, settings, deadline);
    let version = started
        .as_ref()
        .ok()
        .map(|(_, version)| check_version(version));
    let browser = started.map(|(browser, version)| check_browser(&browser, &version, &launch));
    let mut outcomes = vec![
        ("browser", browser),
        ("sandbox", Ok(check_sandbox(settings))),
        ("temporary folder", check_temporary_folder()),
        ("output folder", check_writable(&settings.output_dir)),
        (
            "data folder",
            data_folder().and_then(|folder| check_writable(&folder)),
        ),
        ("profile", check_profile(settings)),
        ("command", Ok(check_command_on_path())),
    ];
    outcomes.extend(version.map(|status| ("version", Ok(status))));
    let mut checks = Vec::new();
    let mut first_failure = None;
    for (name, outcome) in outcomes {
        let status = match outcome {
            Ok(status) => status,
            Err(error) => {
                let status = Status::Failed {
                    detail: error.message.clone(),
                    hint: error.hint.clone(),
                };
                first_failure.get_or_insert(error);
                status
            }
        };
        checks.push(Check { name, status });
    }
    (checks, first_failure)
}

/// Starts a browser, and returns it once it has answered.
pub(super) fn try_browser(
    launch: &Launch,
    settings: &Settings,
    deadline: &Deadline,
) -> Result<(Browser, Version)> {
    let deadline = deadline.step(settings.launch_timeout());
    let browser = Browser::spawn(launch, None, &deadline)?;
    let reply = browser.connection().root().send(GetVersion {});
    let version = browser.await_first_reply(reply, &deadline)?;
    browser.check_command_line(&deadline)?;
    Ok((browser, version))
}

fn check_browser(browser: &Browser, version: &Version, launch: &Launch) -> Status {
    let detail = format!("{} at {}", version.product, browser.program().display());
    if let Some(failure) = browser.passed_over() {
        let detail = format!("{detail}, because {}", failure.message);
        return Status::warning(detail, failure.hint.as_deref().unwrap_or_default());
    }
    if is_snap(browser.program()) {
        return Status::warning(detail, SNAP_HINT);
    }
    if launch.headed || browser.is_shell() {
        return Status::ok(detail);
    }
    let hint = if confinement::apparmor_restricts_namespaces() {
        "The headless shell starts several times faster. To use it, run `browse install`, and then \
         the command for AppArmor that it prints, which needs sudo."
    } else {
        "The headless shell starts several times faster: run `browse install`."
    };
    Status::warning(detail, hint)
}

fn check_version(reply: &Version) -> Status {
    let Some(major) = version::major(reply) else {
        let hint = format!(
            "Check that it is Chromium {} or later.",
            version::OLDEST_SUPPORTED
        );
        return Status::warning(format!("unknown: {}", reply.product), &hint);
    };
    match version::limits(major) {
        Some(limits) => Status::warning(limits, version::UPDATE_HINT),
        None => Status::ok(format!("Chromium {major} has all that browse uses")),
    }
}

/// Says whether the sandbox is on. If the system refuses it, the browser's check is the one that
/// fails.
fn check_sandbox(settings: &Settings) -> Status {
    let launch = settings.launch();
    if unix::is_root() {
        Status::warning(
            "off, since the browser has none for root",
            "Open pages that you do not trust as another user.",
        )
    } else if launch.no_sandbox || launch.args.iter().any(|switch| switch == "--no-sandbox") {
        Status::warning(
            "off, as the settings ask",
            "Leave it on for pages that you do not trust.",
        )
    } else {
        Status::ok("on")
    }
}

fn check_temporary_folder() -> Result<Status> {
    TempFolder::on_disk()?;
    Ok(Status::ok(std::env::temp_dir().display()))
}

fn check_writable(folder: &Path) -> Result<Status> {
    try_writing(folder).map_err(|error| {
        Error::from_anyhow(Code::IoError, error)
            .hint("Choose another folder, or change its permissions.")
    })
}

/// Writes a temporary file in the folder. If the folder does not exist, its nearest ancestor that
/// does is tried, so that the check leaves nothing behind.
fn try_writing(folder: &Path) -> anyhow::Result<Status> {
    let folder =
        std::path::absolute(folder).with_context(|| format!("cannot find {}", folder.display()))?;
    let nearest = folder
        .ancestors()
        .find(|path| path.exists())
        .unwrap_or(&folder);
    tempfile::tempfile_in(nearest)
        .with_context(|| format!("cannot write in {}", nearest.display()))?;
    Ok(Status::ok(folder.display()))
}

/// Checks that the profile that the settings name exists and can be read.
fn check_profile(settings: &Settings) -> Result<Status> {
    let Some(name) = &settings.profile else {
        return Ok(Status::ok("none is set"));
    };
    Profile::find(name)?.summary()?;
    Ok(Status::ok(name))
}

/// Checks that the command `browse` runs this executable.
fn check_command_on_path() -> Status {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let first = std::env::split_paths(&path)
        .map(|folder| folder.join("browse"))
        .find(|program| unix::is_executable(program));
    let Some(first) = first else {
        return Status::warning(
            "`browse` is not on PATH",
            "Add its folder to PATH, so that agents can call it.",
        );
    };
    let this_executable = std::env::current_exe().and_then(fs::canonicalize);
    if let (Ok(command), Ok(executable)) = (fs::canonicalize(&first), this_executable)
        && (command == executable || is_npm_launcher(&command, &executable))
    {
        return Status::ok(first.display());
    }
    Status::warning(
        format!("another `browse` comes first on PATH: {}", first.display()),
        "Put this one's folder earlier on PATH.",
    )
}

/// Returns true if the command is the npm package's `bin/launcher.sh`, and the executable is its `bin/PLATFORM/browse`.
fn is_npm_launcher(command: &Path, executable: &Path) -> bool {
    executable
        .parent()
        .is_some_and(|platform| command == platform.with_file_name("launcher.sh"))
}
