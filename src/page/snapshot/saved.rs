//! Compares a snapshot with one that was saved in a file, for `--baseline`.

use std::path::Path;

use serde_json::Value;

use super::diff::{ComparedLine, missing};
use crate::error::{Code, Error, Result, shorten};
use crate::files::{Output, read_text};
use crate::page::outline::line::Line;
use crate::page::outline::read_line::read_line;
use crate::security::Mask;

/// Reads a snapshot that was saved as text, or as part of a call's JSON result.
pub fn read(output: &Output, name: &Path) -> Result<Vec<Line>> {
    let read = || {
        let path = output.locate(name)?;
        let unusable = |reason: String| Error::io("compare with", &path, reason);
        let mut text =
            read_text(&path).map_err(|error| Error::new(Code::IoError, error.message))?;
        if text.trim_start().starts_with('{') {
            text = snapshot_in_result(&text).map_err(unusable)?;
        }
        let mut lines = Vec::new();
        for (index, text) in text.lines().enumerate() {
            if text.trim().is_empty() {
                continue;
            }
            lines.push(read_line(text).ok_or_else(|| {
                let start = shorten(&output.mask().text(text), 60);
                unusable(format!(
                    "line {} is not from a snapshot: {start:?}",
                    index + 1
                ))
            })?);
        }
        Ok(lines)
    };
    read().map_err(|error: Error| {
        let name = name.display();
        error.hint(format!(
            "Make the baseline with the step `snapshot --filename {name}`."
        ))
    })
}

/// Returns the snapshot of a `snapshot` or `scrape` call, or the last that a list of steps took.
fn snapshot_in_result(json: &str) -> Result<String, String> {
    let result: Value =
        serde_json::from_str(json).map_err(|cause| format!("it is not valid JSON: {cause}"))?;
    if result["success"] == false {
        return Err("it is the result of a call that failed".into());
    }
    let steps = result["results"].as_array().into_iter().flatten();
    let step = steps.rev().find(|step| step["cmd"] == "snapshot");
    let holder = step.unwrap_or(&result);
    if !result["truncated"].is_null() || !holder["truncated"].is_null() {
        return Err("--max-chars has cut its snapshot".into());
    }
    let snapshot = holder["snapshot"].as_str().or(holder["value"].as_str());
    Ok(snapshot.ok_or("it holds no snapshot")?.into())
}

/// Returns the lines that went, then those that came. Refs, `nth` and `covered` are no change, and
/// URLs count only if both snapshots have them.
pub fn changes(mut saved: Vec<Line>, current: &[Line], mask: &Mask) -> String {
    let has_urls = |lines: &[Line]| lines.iter().any(|line| line.url.is_some());
    let with_urls = has_urls(&saved) && has_urls(current);
    let compared = |line: &Line| {
        let mut plain = line.clone();
        plain.states.retain(|state| state != "covered");
        plain.url.take_if(|_| !with_urls);
        let text = plain.to_string();
        (plain.number, plain.nth) = (None, None);
        // The saved text had its secrets masked after its names were quoted.
        let masked = mask.text(&plain.to_string()).into_owned();
        ComparedLine {
            text,
            key: read_line(&masked).map_or(masked, |line| line.to_string()),
            has_ref: line.has_ref(),
            is_dialog: line.is_dialog(),
        }
    };
    // A saved ref may stand for another element now, so it is not shown.
    for line in &mut saved {
        line.number = None;
    }
    let before: Vec<_> = saved.iter().map(compared).collect();
    let after: Vec<_> = current.iter().map(compared).collect();
    let mut changes = Vec::new();
    for (sign, lines) in [
        ('-', missing(&before, &after)),
        ('+', missing(&after, &before)),
    ] {
        changes.extend(lines.iter().map(|line| format!("{sign} {}", line.text)));
    }
    changes.join("\n")
}
