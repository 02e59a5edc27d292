//! Compares a snapshot with the one before, for `--diff`.
//!
//! A caller asks for the difference to save tokens, so it must never be longer than need be. When a
//! page is left or a dialog hides it, its lines have not gone in any sense that matters, and only
//! what is new is listed.

use std::collections::HashMap;

use crate::cdp::LoaderId;
use crate::page::outline::line::Line;

/// With a new view or a dialog, more lines than this that have gone are only counted.
const MAX_LISTED_AS_GONE: usize = 10;

/// A snapshot, in the form in which the next one is compared with it.
#[derive(Default)]
pub struct Baseline {
    lines: Vec<ComparedLine>,
    /// The lines that the open dialog has hidden. They are not new when it closes.
    behind_dialog: Vec<ComparedLine>,
    document: Option<LoaderId>,
    /// The URL without its query, which tells one view of a single-page app from another.
    view: String,
}

#[derive(Clone)]
pub(super) struct ComparedLine {
    pub text: String,
    /// The text without `nth=`, which changes on every later twin when one is removed.
    pub key: String,
    pub has_ref: bool,
    pub is_dialog: bool,
}

impl Baseline {
    /// URLs are left out, so that `--link-urls` on one of two snapshots makes no difference. So is
    /// `covered`, which a dialog's backdrop would change on every line.
    pub fn new(lines: &[Line], document: Option<LoaderId>, url: &str) -> Self {
        let mut compared = Vec::new();
        for line in lines {
            let (text, key) = if line.url.is_some() || line.is_covered() || line.nth.is_some() {
                let mut plain = line.clone();
                plain.url = None;
                plain.states.retain(|state| state != "covered");
                let text = plain.to_string();
                plain.nth = None;
                (text, plain.to_string())
            } else {
                let text = line.to_string();
                (text.clone(), text)
            };
            compared.push(ComparedLine {
                text,
                key,
                has_ref: line.has_ref(),
                is_dialog: line.is_dialog(),
            });
        }
        Self {
            lines: compared,
            behind_dialog: Vec::new(),
            document,
            view: url.split('?').next().unwrap_or(url).into(),
        }
    }

    /// Returns the lines that went, then those that came. A line that only moved is no change.
    pub fn changes_since(&self, before: &Self, only_refs: bool) -> String {
        let is_listed = |line: &&ComparedLine| line.has_ref || line.is_dialog || !only_refs;
        let (mut went, mut came) = (Vec::new(), Vec::from_iter(&self.lines));
        if self.document == before.document {
            went = missing(&before.lines, &self.lines);
            came = missing(
                &self.lines,
                before.lines.iter().chain(&before.behind_dialog),
            );
            if !self.has_dialog() {
                went.extend(missing(&before.behind_dialog, &self.lines));
            }
        }
        went.retain(is_listed);
        came.retain(is_listed);

        let mut changes = Vec::new();
        let opened_dialog = came.iter().any(|line| line.is_dialog);
        if went.len() > MAX_LISTED_AS_GONE && opened_dialog {
            changes.push(format!("- {} lines, which the dialog hides", went.len()));
        } else if went.len() > MAX_LISTED_AS_GONE && self.view != before.view {
            changes.push(format!("- {} lines of the previous view", went.len()));
        } else {
            changes.extend(went.iter().map(|line| format!("- {}", line.text)));
        }
        changes.extend(came.iter().map(|line| format!("+ {}", line.text)));
        changes.join("\n")
    }

    /// Remembers which lines of the snapshot before this one are behind a dialog.
    pub fn follow(&mut self, before: Self) {
        if self.document != before.document || !self.has_dialog() {
            return;
        }
        if before.has_dialog() {
            self.behind_dialog = before.behind_dialog;
        } else {
            self.behind_dialog = missing(&before.lines, &self.lines)
                .into_iter()
                .cloned()
                .collect();
        }
    }

    fn has_dialog(&self) -> bool {
        self.lines.iter().any(|line| line.is_dialog)
    }
}

/// Returns the lines that `others` lacks. A line that repeats counts as often as it occurs.
pub(super) fn missing<'a, 'b>(
    lines: &'a [ComparedLine],
    others: impl IntoIterator<Item = &'b ComparedLine>,
) -> Vec<&'a ComparedLine> {
    let mut counts = HashMap::<&str, usize>::new();
    for line in others {
        *counts.entry(&line.key).or_default() += 1;
    }
    let mut missing = Vec::new();
    for line in lines {
        match counts.get_mut(line.key.as_str()) {
            Some(count) if *count > 0 => *count -= 1,
            _ => missing.push(line),
        }
    }
    missing
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(names: &[&str]) -> Baseline {
        let line = |name: &&str| Line {
            role: "text".into(),
            name: (*name).into(),
            ..Line::default()
        };
        Baseline::new(&names.iter().map(line).collect::<Vec<_>>(), None, "")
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
