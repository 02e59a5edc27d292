//! The targets that an error offers in place of one that matched nothing, or too much.

use super::element::Element;
use super::parse::Target;
use super::search::Search;
use crate::page::outline::collect::OutlineOptions;
use crate::page::outline::line::Line;
use crate::page::outline::line_target::LineTarget;

/// How many of an ambiguous target's matches are offered.
const MAX_CANDIDATES: usize = 10;

/// How many lines are offered for a target that matched nothing.
const MAX_GUESSES: usize = 5;

/// A line that scores no more than this is not offered.
const MIN_SIMILARITY: f64 = 0.25;

/// A line with a name this long is a passage of text, which nobody means as a target.
const MAX_NAME_BYTES: usize = 300;

/// Returns a target for each of the `best` matches, out of `all`, that tells it from the others.
pub(super) fn distinguish(
    search: Search<'_>,
    target: &Target,
    all: &[Element<'_>],
    best: &[Element<'_>],
) -> Vec<String> {
    let best = &best[..best.len().min(MAX_CANDIDATES)];
    let marked = best.iter().map(Element::key).collect();
    let options = OutlineOptions {
        marked,
        ..OutlineOptions::default()
    };
    let lines = search
        .tab
        .main_document()
        .and_then(|main| search.outline.lines(&main, None, &options));
    let lines = lines.unwrap_or_default();
    let mut candidates = Vec::new();
    for element in best {
        let is_its_line = |line: &Line| {
            line.marked == Some(element.id)
                && line.own_frame.as_ref() == Some(&element.document.frame)
        };
        if let Some(index) = lines.iter().position(is_its_line) {
            candidates.push(target_for(&lines, index));
        } else {
            let index = all.iter().position(|other| other.key() == element.key());
            candidates.push(format!(
                "{} >> nth={}",
                target.as_str(),
                index.unwrap_or_default()
            ));
        }
    }
    candidates
}

/// Returns the indexes of the lines that are most like a target which matched nothing, best first.
pub fn nearest_lines(lines: &[Line], target: &str) -> Vec<usize> {
    let last_part = target
        .rsplit(" >> ")
        .find(|part| !part.starts_with("nth="))
        .unwrap_or(target);
    let (role, words) = match LineTarget::read(last_part) {
        Some(Ok((line, _))) => (Some(line.role), line.name),
        _ => {
            let value = last_part.rsplit('=').next().unwrap_or(last_part);
            (
                None,
                value.replace(|sign: char| !sign.is_alphanumeric(), " "),
            )
        }
    };
    let words = words.trim().to_lowercase();
    let mut scored = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        if line.name.len() >= MAX_NAME_BYTES || (line.name.is_empty() && !line.has_ref()) {
            continue;
        }
        let score = similarity(line, &words, role.as_deref());
        if score > MIN_SIMILARITY {
            scored.push((score, index));
        }
    }
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored
        .into_iter()
        .take(MAX_GUESSES)
        .map(|(_, index)| index)
        .collect()
}

/// Returns a target for a line that also works in a new browser, where refs are unknown or differ.
pub fn target_for(lines: &[Line], index: usize) -> String {
    let line = &lines[index];
    let is_alike = |other: &&Line| {
        other.role == line.role
            && other.name.to_lowercase() == line.name.to_lowercase()
            && (line.row.is_none() || other.row == line.row)
            && (line.hint.is_none() || other.hint == line.hint)
    };
    if line.nth.is_none() && lines.iter().filter(is_alike).count() > 1 {
        let earlier = lines[..index].iter().filter(is_alike).count();
        return format!("{} >> nth={earlier}", line.target());
    }
    match line.number {
        Some(number) => format!("[@e{number}] {}", line.target()),
        None => line.target(),
    }
}

/// Scores how likely the caller meant a line, from about 0 to about 1.
fn similarity(line: &Line, words: &str, role: Option<&str>) -> f64 {
    let name = line.name.to_lowercase();
    let mut score = strsim::normalized_damerau_levenshtein(words, &name);
    if words.len() > 2 && name.len() > 2 && (name.contains(words) || words.contains(&name)) {
        score = score.max(0.6);
    }
    if role == Some(line.role.as_str()) {
        score += 0.2;
    }
    score + if line.has_ref() { 0.1 } else { -0.3 }
}
