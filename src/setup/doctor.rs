//! `browse doctor`: tries what a call needs, and says what to mend.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::browser;
use crate::browser::Browser;
use crate::cdp::method;
use crate::config::Settings;
use crate::deadline::Deadline;
use crate::error::{Error, Result};
use crate::files::{TempFolder, data_folder};
use crate::platform::unix;
use crate::profile::Profile;

method!(Version = "Browser.getVersion" {} -> Value);

/// What a check found, and if all is not well, what to do.
struct Finding(String, Option<&'static str>);

/// The `checks` of the result, and the first failure among them.
pub fn examine(settings: &Settings, deadline: &Deadline) -> (Vec<Value>, Option<Error>) {
    let checks = [
        ("browser", start_browser(settings, deadline)),
        ("sandbox", Ok(sandbox(settings))),
        (
            "temporary folder",
            TempFolder::on_disk()
                .map(|_| Finding(std::env::temp_dir().display().to_string(), None)),
        ),
        ("output folder", writable(&settings.output_dir)),
        (
            "data folder",
            data_folder().and_then(|folder| writable(&folder)),
        ),
        (
            "profile",
            settings
                .profile
                .as_ref()
                .map_or(Ok(Finding("none is set".into(), None)), |name| {
                    Profile::find(name)?
                        .describe(false)
                        .map(|_| Finding(name.to_string(), None))
                }),
        ),
        ("command", Ok(command_on_path())),
    ];
    let report = checks.iter().map(|(name, outcome)| match outcome {
        Ok(Finding(detail, None)) => json!({"name": name, "status": "ok", "detail": detail}),
        Ok(Finding(detail, hint)) => {
            json!({"name": name, "status": "warning", "detail": detail, "hint": hint})
        }
        Err(error) => {
            json!({"name": name, "status": "failed", "detail": error.message, "hint": error.hint})
        }
    });
    (
        report.collect(),
        checks.into_iter().find_map(|(_, outcome)| outcome.err()),
    )
}

fn start_browser(settings: &Settings, deadline: &Deadline) -> Result<Finding> {
    let launch = settings.launch();
    let (program, browser) = (browser::find(&launch)?, Browser::spawn(&launch, None)?);
    let version = browser.greet(
        browser.connection().root().send(Version {}),
        &deadline.step(settings.launch_timeout()),
    )?;
    let slow = !launch.headed && !browser::is_shell(&program);
    let detail = format!(
        "{} at {}",
        version["product"].as_str().unwrap_or("a browser"),
        program.display()
    );
    Ok(Finding(
        detail,
        slow.then_some("The headless shell starts several times faster: run `browse install`."),
    ))
}

/// A sandbox that the system refuses fails the browser's check, in the browser's words.
fn sandbox(settings: &Settings) -> Finding {
    match (
        unix::is_root(),
        settings.no_sandbox
            || settings
                .browser_arg
                .iter()
                .any(|switch| switch == "--no-sandbox"),
    ) {
        (true, _) => Finding(
            "off, since the browser has none for root".into(),
            Some("Open pages that you do not trust as another user."),
        ),
        (_, true) => Finding(
            "off, as the settings ask".into(),
            Some("Leave it on for pages that you do not trust."),
        ),
        _ => Finding("on".into(), None),
    }
}

/// Tries the nearest folder that exists, so that the check creates nothing.
fn writable(folder: &Path) -> Result<Finding> {
    let folder = std::path::absolute(folder).map_err(|cause| Error::io("find", folder, cause))?;
    let nearest = folder
        .ancestors()
        .find(|path| path.exists())
        .unwrap_or(&folder);
    tempfile::tempfile_in(nearest).map_err(|cause| {
        Error::io("write in", nearest, cause)
            .hint("Choose another folder, or change its permissions.")
    })?;
    Ok(Finding(folder.display().to_string(), None))
}

fn command_on_path() -> Finding {
    let real = |path: &PathBuf| fs::canonicalize(path).ok();
    let ours = std::env::current_exe().ok().and_then(|path| real(&path));
    let path = std::env::var_os("PATH").unwrap_or_default();
    match std::env::split_paths(&path)
        .map(|folder| folder.join("browse"))
        .find(|path| unix::is_executable(path))
    {
        Some(first) if real(&first) == ours => Finding(first.display().to_string(), None),
        Some(first) => Finding(
            format!("another `browse` comes first on PATH: {}", first.display()),
            Some("Put this one's folder earlier on PATH."),
        ),
        None => Finding(
            "`browse` is not on PATH".into(),
            Some("Add its folder to PATH, so that agents can call it."),
        ),
    }
}
