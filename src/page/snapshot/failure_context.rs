//! What a failure tells the caller about the page, so that the next call can succeed.

use crate::error::{Cause, Code, Error};
use crate::page::outline::line::{Line, render};
use crate::page::target::suggestions::{nearest_lines, target_for};

/// With more covered controls than this, they are all left out. Only the start of the snapshot
/// fits in a result, and the page behind a modal must not push out the modal.
const MAX_COVERED_LINES: usize = 30;

const MAX_LINES: usize = 1000;

/// Adds the most similar lines to an error whose target matched nothing.
pub fn add_guesses(error: &mut Error, lines: &[Line]) {
    let (Code::TargetNotFound | Code::Timeout, Some(Cause::NoMatch(target))) =
        (error.code, &error.cause)
    else {
        return;
    };
    let nearest = nearest_lines(lines, target);
    if let Some(index) = nearest.first() {
        error.details.observed = Some(lines[*index].to_string().into());
    }
    let candidates: Vec<_> = nearest
        .iter()
        .map(|index| target_for(lines, *index))
        .collect();
    error.details.candidates = Some(candidates.into());
}

/// Returns the snapshot that goes with a failure, which lists only the controls.
pub fn controls(mut lines: Vec<Line>) -> String {
    lines.retain(Line::has_ref);
    let is_covered = |line: &Line| line.states.iter().any(|state| state == "covered");
    if lines.iter().filter(|line| is_covered(line)).count() > MAX_COVERED_LINES {
        lines.retain(|line| !is_covered(line));
    }
    lines.truncate(MAX_LINES);
    render(&lines)
}
