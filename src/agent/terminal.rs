//! Shows a run's progress on stderr, and asks the person at the terminal for approval.

use std::io::{self, IsTerminal, Write};

use crate::deadline::Deadline;
use crate::error::{Cause, Code, Error, Result, shorten};
use crate::security::Mask;

const MAX_LINE_CHARS: usize = 300;

/// Returns text as one short, masked line. Control characters and those that change the direction
/// of text are removed, so that a page or a model cannot redraw the terminal or fake a question.
fn sanitize(text: &str, mask: &Mask) -> String {
    let is_unsafe =
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    shorten(&mask.text(text).replace(is_unsafe, " "), MAX_LINE_CHARS)
}

/// Prints one line of progress.
pub fn show(text: &str, mask: &Mask) {
    let _ = writeln!(io::stderr(), "{}", sanitize(text, mask));
}

/// Asks whether `action` may activate `control`. Returns false if there is no terminal to ask at.
pub fn ask_approval(control: &str, action: &str, mask: &Mask, deadline: &Deadline) -> Result<bool> {
    if !io::stdin().is_terminal() || !io::stderr().is_terminal() {
        return Ok(false);
    }
    let _ = write!(
        io::stderr(),
        "Allow \"{}\" this once ({})? [y/N] ",
        sanitize(control, mask),
        sanitize(action, mask)
    );
    let unanswered = || {
        Error::new(Code::ApprovalRequired, "nobody answered")
            .with_control(control)
            .caused_by(Cause::NeedsApproval(control.into()))
    };
    let answer = deadline.wait_on(unanswered, || io::stdin().lines().next()?.ok())?;
    let answer = answer.unwrap_or_default().trim().to_lowercase();
    Ok(answer == "y" || answer == "yes")
}
