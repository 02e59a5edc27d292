//! Compares a snapshot with the one before, for `--diff`.

use std::collections::HashMap;

use crate::page::outline::line::Line;

/// The lines of a snapshot, in the form in which they are compared.
#[derive(Default)]
pub struct ComparedLines(Vec<ComparedLine>);

struct ComparedLine {
    text: String,
    has_ref: bool,
}

impl ComparedLines {
    /// URLs are left out, so that `--link-urls` on one of two snapshots makes no difference.
    pub fn new(lines: &[Line]) -> Self {
        let mut compared = Vec::new();
        for line in lines {
            let text = match line.url {
                Some(_) => Line {
                    url: None,
                    ..line.clone()
                }
                .to_string(),
                None => line.to_string(),
            };
            compared.push(ComparedLine {
                text,
                has_ref: line.has_ref(),
            });
        }
        Self(compared)
    }

    /// Returns the lines that went, then those that came. A line that only moved is no change.
    pub fn changes_since(&self, before: &Self, only_refs: bool) -> String {
        let went = before
            .missing_from(self, only_refs)
            .into_iter()
            .map(|line| format!("- {line}"));
        let came = self
            .missing_from(before, only_refs)
            .into_iter()
            .map(|line| format!("+ {line}"));
        went.chain(came).collect::<Vec<_>>().join("\n")
    }

    /// Returns the lines that `other` lacks. A line that repeats counts as often as it occurs.
    fn missing_from(&self, other: &Self, only_refs: bool) -> Vec<&str> {
        let mut counts = HashMap::<&str, usize>::new();
        for line in &other.0 {
            *counts.entry(&line.text).or_default() += 1;
        }
        let mut missing = Vec::new();
        for line in &self.0 {
            if only_refs && !line.has_ref {
                continue;
            }
            match counts.get_mut(line.text.as_str()) {
                Some(count) if *count > 0 => *count -= 1,
                _ => missing.push(line.text.as_str()),
            }
        }
        missing
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(names: &[&str]) -> ComparedLines {
        let line = |name: &&str| Line {
            role: "text".into(),
            name: (*name).into(),
            ..Line::default()
        };
        ComparedLines::new(&names.iter().map(line).collect::<Vec<_>>())
    }

    #[test]
    fn a_moved_line_is_no_change_and_a_repeated_one_is() {
        let (before, after) = (texts(&["a", "b", "c"]), texts(&["b", "a", "a"]));
        assert_eq!(
            after.changes_since(&before, false),
            "- [text] c\n+ [text] a"
        );
        assert_eq!(after.changes_since(&before, true), "");
    }
}
