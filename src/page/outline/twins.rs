//! Numbers the controls whose lines would otherwise match each other.
//!
//! The page script tells controls of one name apart by their rows. What is left over, and what
//! repeats across frames, gets `nth=`: its index among the lines that its own line matches.

use std::collections::HashMap;

use super::line::Line;
use crate::cdp::FrameId;

/// A line's role, name, hint and row. A target that leaves out the hint or the row matches any.
type Key<'a> = (&'a str, &'a str, Option<&'a str>, Option<&'a str>);

/// Sets [`Line::nth`] where it is needed. The lines must be those of the whole page.
pub fn number_twins(lines: &mut [Line]) {
    let mut matches: HashMap<Key<'_>, Vec<usize>> = HashMap::new();
    for (index, line) in lines.iter().enumerate() {
        if !line.has_ref() && matches!(line.role.as_str(), "text" | "row") {
            continue;
        }
        let (role, name, hint, row) = key(line);
        // The line is matched with and without each of the two.
        for hint in hint.into_iter().map(Some).chain([None]) {
            for row in row.into_iter().map(Some).chain([None]) {
                let indexes = matches.entry((role, name, hint, row)).or_default();
                indexes.push(index);
            }
        }
    }
    let mut numbers = Vec::new();
    for (shared, indexes) in &matches {
        let first = destination(&lines[indexes[0]]);
        let are_interchangeable =
            first.is_some() && indexes.iter().all(|at| destination(&lines[*at]) == first);
        if indexes.len() == 1 || are_interchangeable {
            continue;
        }
        for (nth, index) in indexes.iter().enumerate() {
            if lines[*index].has_ref() && key(&lines[*index]) == *shared {
                numbers.push((*index, nth));
            }
        }
    }
    for (index, nth) in numbers {
        lines[index].nth = Some(nth);
    }
}

fn key(line: &Line) -> Key<'_> {
    (
        &line.role,
        &line.name,
        line.hint.as_deref(),
        line.row.as_deref(),
    )
}

/// Returns where a link leads. One address in two frames counts as two destinations.
fn destination(line: &Line) -> Option<(&str, Option<&FrameId>)> {
    Some((line.destination.as_deref()?, line.own_frame.as_ref()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_counts_the_lines_that_the_line_matches() {
        let line = |name: &str, row: Option<&str>, destination: Option<&str>| Line {
            number: Some(1),
            role: "link".into(),
            name: name.into(),
            row: row.map(Into::into),
            destination: destination.map(Into::into),
            ..Line::default()
        };
        let mut lines = [
            line("Edit", Some("Ann"), None),
            line("Edit", Some("Bob"), None),
            line("Edit", None, None),
            line("Edit", Some("Ann"), None),
            line("Help", None, Some("/help")),
            line("Help", None, Some("/help")),
        ];
        number_twins(&mut lines);
        assert_eq!(
            lines.map(|line| line.nth),
            [Some(0), None, Some(2), Some(1), None, None]
        );
    }
}
