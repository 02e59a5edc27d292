//! What a failure tells the caller about the page, so that the next call can succeed.

use super::render;
use crate::error::{Code, Error, Result};
use crate::page::outline::line::{Description, Line};
use crate::page::{Element, Page, SnapshotOptions, Target};

const MOST_CANDIDATES: usize = 10;
const MOST_GUESSES: usize = 5;

/// A target for the line that also works in a new browser, where refs are unknown or differ.
fn candidate(lines: &[Line], index: usize) -> String {
    let line = &lines[index];
    let same = |other: &&Line| {
        other.role == line.role
            && other.name.to_lowercase() == line.name.to_lowercase()
            && (line.row.is_none() || other.row == line.row)
    };
    match (lines.iter().filter(same).count(), line.number) {
        (1, Some(number)) => format!("[@e{number}] {}", line.target()),
        (1, None) => line.target(),
        _ => format!(
            "{} >> nth={}",
            line.target(),
            lines[..index].iter().filter(same).count()
        ),
    }
}

/// From 0 to about 1: how likely the caller meant this line.
fn likeness(line: &Line, words: &str, meant: Option<&Description>) -> f64 {
    let name = line.name.to_lowercase();
    let contained =
        words.len() > 2 && name.len() > 2 && (name.contains(words) || words.contains(&name));
    let text =
        strsim::normalized_damerau_levenshtein(words, &name).max(if contained { 0.6 } else { 0.0 });
    let role = meant.is_some_and(|meant| meant.role == line.role);
    text + if role { 0.2 } else { 0.0 } + if line.number.is_some() { 0.1 } else { -0.3 }
}

impl Page<'_> {
    /// A target for each of the `best` matches out of `all` that tells it from the others.
    pub(in crate::page) fn distinguish(
        &self,
        target: &Target,
        all: &[Element<'_>],
        best: &[Element<'_>],
    ) -> Vec<String> {
        let best = &best[..best.len().min(MOST_CANDIDATES)];
        let lines = self
            .lines(&SnapshotOptions::default(), best)
            .unwrap_or_default();
        let name = |element: &Element<'_>| {
            let frame = &element.document.frame;
            match lines
                .iter()
                .position(|line| line.marked == Some(element.id) && *line.within == **frame)
            {
                Some(index) => candidate(&lines, index),
                None => {
                    let index = all
                        .iter()
                        .position(|other| other.id == element.id && other.document.frame == *frame);
                    format!("{} >> nth={}", target.as_str(), index.unwrap_or_default())
                }
            }
        };
        best.iter().map(name).collect()
    }

    /// Whether the page can be asked what it holds. While it navigates, it cannot.
    pub fn can_answer(&self) -> bool {
        let mut state = self.state();
        state.tab().is_ok()
            && state
                .main_frame()
                .is_some_and(|frame| frame.heading_for().is_none())
    }

    /// Adds the page's interactive snapshot to an error, and where a target was not found, the nearest things to it.
    pub fn explain(&self, error: &mut Error) -> Result<String> {
        let mut lines = self.lines(&SnapshotOptions::default(), &[])?;
        let lost = matches!(
            error.code,
            Code::TargetNotFound | Code::StaleRef | Code::UnknownRef | Code::Timeout
        );
        let expected = error
            .details
            .expected
            .as_ref()
            .and_then(|expected| expected.as_str());
        if let Some(expected) = expected.filter(|_| lost && error.details.matches == Some(0)) {
            let last = expected
                .rsplit(" >> ")
                .find(|part| !part.starts_with("nth="))
                .unwrap_or(expected);
            let meant = Description::read(last)
                .and_then(Result::ok)
                .map(|(line, _)| line);
            let bare = || {
                last.rsplit('=')
                    .next()
                    .unwrap_or(last)
                    .replace(|sign: char| !sign.is_alphanumeric(), " ")
            };
            let words = meant
                .as_ref()
                .map_or_else(bare, |meant| meant.name.clone())
                .trim()
                .to_lowercase();
            let short = lines.iter().enumerate().filter(|(_, line)| {
                line.name.len() < 300 && (line.number.is_some() || !line.name.is_empty())
            });
            let mut scored: Vec<_> = short
                .map(|(index, line)| (likeness(line, &words, meant.as_ref()), index))
                .filter(|(score, _)| *score > 0.25)
                .collect();
            scored.sort_by(|a, b| b.0.total_cmp(&a.0));
            if let Some((_, nearest)) = scored.first() {
                error.details.observed = Some(lines[*nearest].to_string().into());
            }
            let candidates: Vec<_> = scored
                .iter()
                .take(MOST_GUESSES)
                .map(|(_, index)| candidate(&lines, *index))
                .collect();
            error.details.candidates = Some(candidates.into());
        }
        lines.retain(|line| line.number.is_some());
        // Only the start fits in a receipt, so what is behind a modal must not push out what is in it.
        let covered = |line: &Line| line.states.iter().any(|state| state == "covered");
        if lines.iter().filter(|line| covered(line)).count() > 30 {
            lines.retain(|line| !covered(line));
        }
        lines.truncate(1000);
        Ok(render(&lines))
    }
}
