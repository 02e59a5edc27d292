//! Explains a failed launch in the browser's own words, with the remedy.

use std::path::Path;

use crate::error::{Code, Error, shorten};

/// What a browser may print as it fails, and what to do about it.
const REMEDIES: [(&[&str], &str); 5] = [
    (
        &["error while loading shared libraries", "library not loaded"],
        "Install the missing library. On Debian, `apt install chromium-headless-shell` brings all that a browser needs.",
    ),
    (
        &["requires the chromium snap", "snap-confine", "snap cgroup"],
        SNAP,
    ),
    (
        &["missing x server", "$display", "cannot open display"],
        "There is no display for a window. Leave out --headed, or run under xvfb-run.",
    ),
    (
        &["sandbox", "namespace"],
        "The system refused the browser's sandbox. Allow unprivileged user namespaces or install chromium-sandbox. \
         Only for pages that you trust, pass --no-sandbox.",
    ),
    (
        &["socket path too long"],
        "Point TMPDIR at a folder with a shorter path.",
    ),
];

const SNAP: &str = "A snap cannot use this program's pipes and folders. Run `browse install`, or name a browser that is \
                    not a snap with --browser-path.";

pub(super) fn exited(program: &Path, stderr: &[String]) -> Error {
    let error = Error::new(
        Code::LaunchFailed,
        format!("{} exited at start{}", program.display(), quote(stderr)),
    );
    // A healthy browser warns about its sandbox too.
    let said = stderr
        .iter()
        .filter(|line| !line.contains(":WARNING:"))
        .map(|line| line.to_lowercase())
        .collect::<String>();
    let known = REMEDIES
        .iter()
        .find(|(signs, _)| signs.iter().any(|sign| said.contains(sign)));
    error.hint(match known {
        Some((_, remedy)) => remedy,
        None if program.starts_with("/snap") => SNAP,
        None => "Check that it is a Chromium-family browser that starts on this machine, or name another with --browser-path.",
    })
}

pub(super) fn silent(program: &Path, stderr: &[String]) -> Error {
    Error::new(Code::LaunchFailed, format!("{} started but never answered{}", program.display(), quote(stderr))).hint(
        "Check that it is a Chromium-family browser, and that a wrapper script passes on its arguments and descriptors 3 and 4. \
         On a slow machine, raise --timeout.",
    )
}

/// The lines that give a reason, or else the last ones. A stack trace often follows the reason.
fn quote(stderr: &[String]) -> String {
    let fatal: Vec<_> = stderr
        .iter()
        .filter(|line| line.contains("FATAL"))
        .collect();
    let lines = if fatal.is_empty() {
        stderr[stderr.len().saturating_sub(6)..].iter().collect()
    } else {
        fatal
    };
    let said: Vec<_> = lines
        .iter()
        .take(6)
        .map(|line| shorten(line, 500))
        .collect();
    if said.is_empty() {
        ", and printed nothing".into()
    } else {
        format!(": {}", said.join("\n"))
    }
}
