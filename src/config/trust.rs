//! What a `browse.json` in the working folder may set. It may have come with someone else's repository.

use std::path::{Component, Path};

use super::layers::Values;
use crate::commands::PLACEHOLDER;
use crate::error::{Error, Result};
use crate::security::OriginPattern;

/// Any value of these is harmless. A key that is not listed in this file is refused, so a new setting starts out distrusted.
const HARMLESS: [&str; 24] = [
    "idle_timeout",
    "no_save",
    "max_chars",
    "pretty",
    "snapshots",
    "console_level",
    "timeout",
    "navigation_timeout",
    "settle_timeout",
    "deadline",
    "wait_until",
    "wait_for",
    "viewport",
    "scale",
    "device",
    "user_agent",
    "locale",
    "timezone",
    "color_scheme",
    "header",
    "fail",
    "block",
    "headed",
    "browser",
];

/// These add to the user's own.
const RESTRICTIONS: [&str; 4] = ["block_origin", "deny_command", "confirm", "confirm_target"];

/// Refuses what the file may not set, and joins its restrictions to the user's.
pub fn restrain(project: &mut Values, user: &Values) -> Result<()> {
    for (key, values) in project {
        let theirs = user.get(key).map_or(&[][..], Vec::as_slice);
        let number = |values: &[String]| values.first().and_then(|value| value.parse::<u64>().ok());
        let refusal = match key.as_str() {
            _ if values.iter().any(|value| value.contains(PLACEHOLDER)) => Some("use a secret"),
            key if HARMLESS.contains(&key) => None,
            key if RESTRICTIONS.contains(&key) => {
                values.extend_from_slice(theirs);
                None
            }
            "allow_origin" => (!narrows(values, theirs)).then_some("widen the user's list"),
            "max_steps" => number(theirs)
                .filter(|most| number(values).is_none_or(|own| own > *most))
                .map(|_| "raise the user's limit"),
            "output_dir" => values
                .iter()
                .any(|folder| !stays_inside(Path::new(folder)))
                .then_some("point outside that folder"),
            "dialog" => values
                .iter()
                .any(|answer| answer == "accept")
                .then_some("turn a protection off"),
            "read_only" => {
                (values.is_empty() && !theirs.is_empty()).then_some("turn a protection off")
            }
            "insecure" | "no_sandbox" if values.is_empty() => None,
            _ => Some("be set"),
        };
        if let Some(what) = refusal {
            return Err(Error::invalid(format!("\"{key}\" cannot {what} in a file that was only found in the working folder"))
                .hint("If you trust the file, name it: --config browse.json. Or move the key to your own config file."));
        }
    }
    Ok(())
}

/// No list at all allows everything.
fn narrows(own: &[String], theirs: &[String]) -> bool {
    let patterns = |texts: &[String]| {
        texts
            .iter()
            .filter_map(|text| text.parse().ok())
            .collect::<Vec<OriginPattern>>()
    };
    theirs.is_empty()
        || (!own.is_empty()
            && patterns(own)
                .iter()
                .all(|one| patterns(theirs).iter().any(|wider| wider.covers(one))))
}

/// A repository can bring links as well as files.
fn stays_inside(folder: &Path) -> bool {
    folder
        .components()
        .all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
        && !folder.ancestors().any(Path::is_symlink)
}
