//! Narrows a snapshot to the lines that its options ask for.

use super::options::SnapshotOptions;
use crate::page::outline::fold::fold_text;
use crate::page::outline::line::Line;

pub fn filter(mut lines: Vec<Line>, options: &SnapshotOptions) -> Vec<Line> {
    if let Some(text) = &options.find {
        lines = around_matches(lines, &fold_text(text));
    }
    lines.retain(|line| {
        (line.has_ref() || line.is_dialog() || !options.interactive)
            && !line.offscreen
            && options.depth.is_none_or(|depth| line.depth < depth.max(1))
    });
    lines
}

/// Keeps the lines that contain folded `text`, their ancestors and their descendants.
fn around_matches(lines: Vec<Line>, text: &str) -> Vec<Line> {
    let mut keep = vec![false; lines.len()];
    let mut ancestors = Vec::new();
    // The depth of the matching line whose descendants are being passed.
    let mut match_depth: Option<usize> = None;
    for (index, line) in lines.iter().enumerate() {
        ancestors.truncate(line.depth);
        ancestors.push(index);
        match_depth = match_depth.filter(|depth| line.depth > *depth);
        if match_depth.is_none() && contains(line, text) {
            match_depth = Some(line.depth);
            for ancestor in &ancestors {
                keep[*ancestor] = true;
            }
        }
        keep[index] |= match_depth.is_some();
    }
    lines
        .into_iter()
        .zip(keep)
        .filter_map(|(line, keep)| keep.then_some(line))
        .collect()
}

fn contains(line: &Line, text: &str) -> bool {
    let parts = [
        Some(&line.name),
        line.value.as_ref(),
        line.row.as_ref(),
        line.hint.as_ref(),
        line.url.as_ref(),
    ];
    parts
        .into_iter()
        .flatten()
        .chain(&line.options)
        .any(|part| fold_text(part).contains(text))
}
