//! Builds the error for a failed launch, which quotes the browser's stderr and suggests a fix.

use std::path::Path;

use super::apparmor;
use super::find::is_snap;
use crate::error::{Code, Error, shorten};
use crate::platform::confinement;

/// The most lines of stderr that an error quotes.
const MAX_QUOTED_LINES: usize = 6;

/// The length at which a quoted line is cut.
const MAX_LINE_CHARS: usize = 500;

pub const SNAP_HINT: &str = "A snap cannot use this program's pipes and folders. Install a browser \
    that is not a snap, such as Google Chrome's .deb, or run `browse install`.";

const GENERAL_HINT: &str = "Check that it is a Chromium-family browser that starts on this \
    machine, or name another with --browser-path.";

/// Why a browser did not start.
#[derive(Clone, Copy)]
enum Failure {
    MissingLibrary,
    Snap,
    NoDisplay,
    /// The system did not let the browser make its own sandbox.
    SandboxRefused,
    /// A sandbox around this program refused something that any browser needs.
    OuterSandbox,
    LongSocketPath,
    Unknown,
}

/// Phrases that a failing browser prints, in lower case. The first entry that matches is used.
const KNOWN_FAILURES: [(&[&str], Failure); 7] = [
    (
        &["error while loading shared libraries", "library not loaded"],
        Failure::MissingLibrary,
    ),
    (
        &["requires the chromium snap", "snap-confine", "snap cgroup"],
        Failure::Snap,
    ),
    (
        &["missing x server", "$display", "cannot open display"],
        Failure::NoDisplay,
    ),
    (
        &[
            "no usable sandbox",
            "namespace",
            "suid sandbox",
            "credentials.cc",
        ],
        Failure::SandboxRefused,
    ),
    (
        &[
            "operation not permitted",
            "bootstrap_check_in",
            "sandbox_host_linux",
        ],
        Failure::OuterSandbox,
    ),
    (&["socket path too long"], Failure::LongSocketPath),
    (&["sandbox"], Failure::SandboxRefused),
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

fn hint_for(program: &Path, stderr: &[String]) -> String {
    let hint = match classify(program, stderr) {
        Failure::MissingLibrary => {
            "Install the missing library. On Debian, `apt install chromium-headless-shell` brings \
             all that a browser needs, and on Ubuntu, Google Chrome's .deb does."
        }
        Failure::Snap => SNAP_HINT,
        Failure::NoDisplay => {
            "There is no display for a window. Leave out --headed, or run under xvfb-run."
        }
        Failure::SandboxRefused => return sandbox_hint(program),
        Failure::OuterSandbox => confinement::OUTER_SANDBOX_HINT,
        Failure::LongSocketPath => "Point TMPDIR at a folder with a shorter path.",
        Failure::Unknown => GENERAL_HINT,
    };
    hint.into()
}

fn classify(program: &Path, stderr: &[String]) -> Failure {
    // Fatal errors are read first, because a healthy browser also prints errors. Warnings are
    // ignored, because it warns about its sandbox.
    for only_fatal in [true, false] {
        let output: String = stderr
            .iter()
            .filter(|line| !line.contains(":WARNING:") && (!only_fatal || line.contains("FATAL")))
            .map(|line| line.to_lowercase())
            .collect();
        for (phrases, failure) in KNOWN_FAILURES {
            if phrases.iter().any(|phrase| output.contains(phrase)) {
                return failure;
            }
        }
    }
    if is_snap(program) {
        Failure::Snap
    } else if confinement::is_in_agent_sandbox() {
        // In a sandbox on macOS, a full browser aborts without a word.
        Failure::OuterSandbox
    } else {
        Failure::Unknown
    }
}

/// Returns the hint for a browser that could not make its own sandbox.
fn sandbox_hint(program: &Path) -> String {
    let mut sentences = Vec::new();
    if confinement::is_in_agent_sandbox() || confinement::is_confined() {
        sentences.push(
            "This command runs in a container or an agent's sandbox, which may forbid the \
             browser's own. Ask your user to let `browse` run outside it, or to allow user \
             namespaces in it."
                .into(),
        );
    }
    if confinement::apparmor_restricts_namespaces() {
        sentences.push(format!(
            "AppArmor denies this browser its sandbox. To allow it, run `{}`.",
            apparmor::remedy(program)
        ));
    }
    if sentences.is_empty() {
        sentences.push(
            "The system refused the browser's sandbox. Allow unprivileged user namespaces, or on \
             Debian run `sudo apt install chromium-sandbox`."
                .into(),
        );
    }
    sentences.push("Only for pages that you trust, pass --no-sandbox.".into());
    sentences.join(" ")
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
