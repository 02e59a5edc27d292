//! Builds the error for a failed launch, which quotes the browser's stderr and suggests a fix.

use std::path::Path;

use crate::error::{Code, Error, shorten};

/// The most lines of stderr that an error quotes.
const MAX_QUOTED_LINES: usize = 6;

/// The length at which a quoted line is cut.
const MAX_LINE_CHARS: usize = 500;

const SNAP_HINT: &str = "A snap cannot use this program's pipes and folders. Run `browse install`, \
    or name a browser that is not a snap with --browser-path.";

const GENERAL_HINT: &str = "Check that it is a Chromium-family browser that starts on this \
    machine, or name another with --browser-path.";

/// Phrases that a failing browser prints, in lower case, with the hint for each. The first entry
/// that matches is used.
const KNOWN_FAILURES: [(&[&str], &str); 5] = [
    (
        &["error while loading shared libraries", "library not loaded"],
        "Install the missing library. On Debian, `apt install chromium-headless-shell` brings all \
         that a browser needs.",
    ),
    (
        &["requires the chromium snap", "snap-confine", "snap cgroup"],
        SNAP_HINT,
    ),
    (
        &["missing x server", "$display", "cannot open display"],
        "There is no display for a window. Leave out --headed, or run under xvfb-run.",
    ),
    (
        &["sandbox", "namespace"],
        "The system refused the browser's sandbox. Allow unprivileged user namespaces or install \
         chromium-sandbox. Only for pages that you trust, pass --no-sandbox.",
    ),
    (
        &["socket path too long"],
        "Point TMPDIR at a folder with a shorter path.",
    ),
];

/// Returns the error for a browser that exited while it was starting.
pub(super) fn exited(program: &Path, stderr: &[String]) -> Error {
    let message = format!("{} exited at start{}", program.display(), quote(stderr));
    Error::new(Code::LaunchFailed, message).hint(hint_for(program, stderr))
}

/// Returns the error for a browser that is running but has not answered.
pub(super) fn unresponsive(program: &Path, stderr: &[String]) -> Error {
    let message = format!(
        "{} started but never answered{}",
        program.display(),
        quote(stderr)
    );
    Error::new(Code::LaunchFailed, message).hint(
        "Check that it is a Chromium-family browser, and that a wrapper script passes on its \
         arguments and descriptors 3 and 4. On a slow machine, raise --timeout.",
    )
}

fn hint_for(program: &Path, stderr: &[String]) -> &'static str {
    // Warnings are ignored, because a healthy browser also warns about its sandbox.
    let output: String = stderr
        .iter()
        .filter(|line| !line.contains(":WARNING:"))
        .map(|line| line.to_lowercase())
        .collect();
    for (phrases, hint) in KNOWN_FAILURES {
        if phrases.iter().any(|phrase| output.contains(phrase)) {
            return hint;
        }
    }
    if program.starts_with("/snap") {
        SNAP_HINT
    } else {
        GENERAL_HINT
    }
}

/// Returns the end of an error message, which quotes stderr. Fatal errors are preferred to the
/// last lines, because a stack trace often follows them.
fn quote(stderr: &[String]) -> String {
    if stderr.is_empty() {
        return ", and printed nothing".into();
    }
    let mut lines: Vec<_> = stderr
        .iter()
        .filter(|line| line.contains("FATAL"))
        .collect();
    if lines.is_empty() {
        lines.extend(&stderr[stderr.len().saturating_sub(MAX_QUOTED_LINES)..]);
    }
    lines.truncate(MAX_QUOTED_LINES);
    let quoted: Vec<_> = lines
        .iter()
        .map(|line| shorten(line, MAX_LINE_CHARS))
        .collect();
    format!(": {}", quoted.join("\n"))
}
