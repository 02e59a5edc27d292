//! The person who watches a run: its turns on stderr, and their approval from stdin.

use std::io::{self, IsTerminal, Write};

use crate::deadline::Deadline;
use crate::error::{Code, Error, Result, shorten};
use crate::security::Mask;

/// One line, in which the words of a page or a model cannot steer the terminal.
fn plain(text: &str, mask: &Mask) -> String {
    let steers = |sign: char| {
        sign.is_control() || matches!(sign, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    shorten(&mask.text(text).replace(steers, " "), 300)
}

pub fn show(text: &str, mask: &Mask) {
    let _ = writeln!(io::stderr(), "{}", plain(text, mask));
}

/// Whether a person is there and agrees. `doing` is the step that would activate the control.
pub fn approves(control: &str, doing: &str, mask: &Mask, deadline: &Deadline) -> Result<bool> {
    if !io::stdin().is_terminal() || !io::stderr().is_terminal() {
        return Ok(false);
    }
    let _ = write!(
        io::stderr(),
        "Allow \"{}\" this once ({})? [y/N] ",
        plain(control, mask),
        plain(doing, mask)
    );
    let unanswered = || {
        Error::new(Code::ApprovalRequired, "nobody answered")
            .with_control(control)
            .caused_by(crate::error::Cause::NeedsApproval(control.into()))
    };
    let answer = deadline.wait_on(unanswered, || {
        io::stdin()
            .lines()
            .next()
            .and_then(io::Result::ok)
            .unwrap_or_default()
    })?;
    Ok(["y", "yes"].contains(&answer.trim().to_lowercase().as_str()))
}
