//! What a failure tells the caller about the page, so that the next call can succeed.

use crate::error::{Cause, Code, Error};
use crate::page::outline::line::{Line, render};
use crate::page::target::suggestions::{nearest_lines, target_for};

/// The most lines in the snapshot of a failure that is about the page.
const MAX_LINES: usize = 20;

/// The most lines when the page is not at issue. They only show which page it is.
const MAX_UNRELATED_LINES: usize = 5;

/// How many lines on each side of the problem are shown with it.
const NEIGHBOURS: usize = 3;

/// Returns true if looking at the page could explain a failure with this code.
pub fn is_about_page(code: Code) -> bool {
    matches!(
        code,
        Code::TargetNotFound
            | Code::TargetAmbiguous
            | Code::UnknownRef
            | Code::StaleRef
            | Code::NotActionable
            | Code::ActionFailed
            | Code::ExpectationFailed
            | Code::Timeout
    )
}

/// Adds to an error the controls near its problem and, if its target matched nothing, the most
/// similar lines. `lines` has the target's matches marked.
pub fn explain(error: &mut Error, lines: &[Line]) {
    let mut problem: Vec<_> = (0..lines.len())
        .filter(|index| lines[*index].marked.is_some())
        .collect();
    if let (Code::TargetNotFound | Code::Timeout, Some(Cause::NoMatch(target))) =
        (error.code, &error.cause)
    {
        problem = nearest_lines(lines, target);
        add_guesses(error, lines, &problem);
    }
    let shown = if is_about_page(error.code) {
        choose_lines(lines, &problem, MAX_LINES)
    } else {
        choose_lines(lines, &[], MAX_UNRELATED_LINES)
    };
    let is_control = |line: &&Line| line.has_ref();
    let omitted = lines.iter().filter(is_control).count() - shown.iter().filter(is_control).count();
    error.details.snapshot = Some(render(&shown));
    error.details.omitted_controls = (omitted > 0).then_some(omitted);
}

fn add_guesses(error: &mut Error, lines: &[Line], nearest: &[usize]) {
    if let Some(index) = nearest.first() {
        error.details.observed = Some(lines[*index].to_string().into());
    }
    let candidates = nearest.iter().map(|index| target_for(lines, *index));
    error.details.candidates = Some(candidates.collect());
    if let Some(dialog) = top_dialog(lines) {
        error.hint = Some(format!(
            "A dialog is open: {}. If the target is behind it, answer or close the dialog first. \
             Otherwise use one of the candidates.",
            lines[dialog].target()
        ));
    }
}

fn top_dialog(lines: &[Line]) -> Option<usize> {
    lines.iter().rposition(Line::is_dialog)
}

/// Returns at most `limit` lines, in reading order. A small page is shown whole. Otherwise the
/// problem comes first, then an open dialog, then the problem's neighbours.
fn choose_lines(lines: &[Line], problem: &[usize], limit: usize) -> Vec<Line> {
    let dialog = top_dialog(lines);
    let listed: Vec<_> = (0..lines.len())
        .filter(|index| lines[*index].has_ref() || Some(*index) == dialog)
        .collect();
    let position_of = |index: usize| listed.partition_point(|listed| *listed < index);

    let mut wanted: Vec<usize> = Vec::new();
    if listed.len() <= limit {
        wanted.extend(&listed);
    }
    for index in problem.iter().take(limit / 2) {
        wanted.extend(listed.get(position_of(*index)));
    }
    if let Some(dialog) = dialog {
        let inside = lines[dialog + 1..]
            .iter()
            .take_while(|line| line.depth > lines[dialog].depth);
        let end = position_of(dialog + 1 + inside.count());
        wanted.extend(&listed[position_of(dialog)..end]);
    }
    for index in problem.iter().take(2) {
        let middle = position_of(*index);
        let end = listed.len().min(middle + NEIGHBOURS + 1);
        wanted.extend(&listed[middle.saturating_sub(NEIGHBOURS)..end]);
    }
    if wanted.is_empty() {
        let is_covered = |index: &usize| lines[*index].is_covered();
        wanted.extend(listed.iter().filter(|index| !is_covered(index)));
        wanted.extend(listed.iter().filter(|index| is_covered(index)));
    }

    let mut chosen = Vec::new();
    for index in wanted {
        if chosen.len() < limit && !chosen.contains(&index) {
            chosen.push(index);
        }
    }
    chosen.sort_unstable();
    chosen.iter().map(|index| lines[*index].clone()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn buttons(count: usize) -> Vec<Line> {
        let button = |number| Line {
            number: Some(number),
            role: "button".into(),
            name: format!("B{number}"),
            ..Line::default()
        };
        (0..count).map(button).collect()
    }

    fn numbers(lines: &[Line]) -> Vec<usize> {
        lines.iter().filter_map(|line| line.number).collect()
    }

    #[test]
    fn a_large_page_shows_the_problem_and_its_neighbours() {
        let lines = buttons(100);
        assert_eq!(numbers(&choose_lines(&lines, &[1], 20)), [0, 1, 2, 3, 4]);
        assert_eq!(numbers(&choose_lines(&lines, &[99], 20)), [96, 97, 98, 99]);
        assert_eq!(numbers(&choose_lines(&lines, &[], 3)), [0, 1, 2]);
        assert_eq!(choose_lines(&buttons(20), &[1], 20).len(), 20);
    }
}
