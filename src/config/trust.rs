//! Limits what a `browse.json` in the working folder may set, since it may have come with someone
//! else's repository. Each setting declares its limit as a `FoundFile` rule.

use std::path::{Component, Path};

use super::keys::ValuesByKey;
use super::options::Settings;
use super::rules::FoundFile;
use crate::commands::PLACEHOLDER;
use crate::error::{Error, Result};
use crate::security::OriginPattern;

/// Refuses what the found file may not set, and adds the user's restrictions to the file's.
pub fn restrict(found: &mut ValuesByKey, user: &ValuesByKey) -> Result<()> {
    for (key, values) in found {
        let rule = Settings::rules(key).map_or(FoundFile::Never, |rules| rules.found_file);
        let user_values = user.get(key).map_or(&[][..], Vec::as_slice);
        if let Some(violation) = violation(rule, values, user_values) {
            let message = format!(
                "\"{key}\" cannot {violation} in a file from the working folder, unless --config \
                 names it"
            );
            return Err(Error::invalid(message).hint(
                "If you trust the file, name it: --config browse.json. \
                 Or move the key to your own config file.",
            ));
        }
        if rule == FoundFile::Adds {
            values.extend_from_slice(user_values);
        }
    }
    Ok(())
}

/// Returns how the file's `values` break `rule`, as the words that follow "cannot" in the error.
fn violation(rule: FoundFile, values: &[String], user: &[String]) -> Option<&'static str> {
    const UNPROTECTS: &str = "turn a protection off";
    if values.iter().any(|value| value.contains(PLACEHOLDER)) {
        return Some("use a secret");
    }
    match rule {
        FoundFile::Any | FoundFile::Adds => None,
        FoundFile::Never => Some("be set"),
        FoundFile::AnyBut(refused) => values
            .iter()
            .any(|value| value == refused)
            .then_some(UNPROTECTS),
        FoundFile::OnlyFalse => (!values.is_empty()).then_some("be set"),
        FoundFile::KeepsTrue => (values.is_empty() && !user.is_empty()).then_some(UNPROTECTS),
        FoundFile::Narrows => (!narrows(values, user)).then_some("allow more than your own config"),
        FoundFile::Lowers => raises(values, user).then_some("raise your own config's limit"),
        FoundFile::LocalPath => values
            .iter()
            .any(|path| !stays_inside(Path::new(path)))
            .then_some("point outside the working folder"),
    }
}

/// Returns true if `found` allows no origin that `user` does not. An empty list allows all.
fn narrows(found: &[String], user: &[String]) -> bool {
    if user.is_empty() {
        return true;
    }
    let parse = |texts: &[String]| -> Vec<OriginPattern> {
        texts.iter().filter_map(|text| text.parse().ok()).collect()
    };
    let allowed = parse(user);
    let is_covered = |pattern: &OriginPattern| allowed.iter().any(|wider| wider.covers(pattern));
    !found.is_empty() && parse(found).iter().all(is_covered)
}

/// Returns true if the user has a limit, and `found` is higher or is no number.
fn raises(found: &[String], user: &[String]) -> bool {
    let number = |values: &[String]| values.first()?.parse::<u64>().ok();
    number(user).is_some_and(|max| number(found).is_none_or(|limit| limit > max))
}

/// Returns true if `path` is relative, has no `..`, and goes through no symbolic link, which a
/// repository can contain as well as files.
fn stays_inside(path: &Path) -> bool {
    let is_plain = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    path.components().all(is_plain) && !path.ancestors().any(Path::is_symlink)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Applies the rules to one key, whose values are separated by spaces. Returns the values
    /// that result, or the error's message.
    fn apply(key: &str, found: &str, user: &str) -> Result<String, String> {
        let file = |values: &str| {
            let values = values.split_whitespace().map(Into::into).collect();
            ValuesByKey::from([(key.to_owned(), values)])
        };
        let mut found = file(found);
        restrict(&mut found, &file(user)).map_err(|error| error.message.clone())?;
        Ok(found[key].join(" "))
    }

    #[test]
    fn harmless_and_stricter_values_are_accepted() {
        for (key, found, user) in [
            ("viewport", "800x600", "400x400"),
            ("dialog", "dismiss", "accept"),
            ("insecure", "", "true"),
            ("read_only", "true", ""),
            ("read_only", "", ""),
            ("allow_origin", "a.example.test", "*.example.test"),
            ("allow_origin", "other.test", ""),
            ("max_steps", "5", "5"),
            ("max_steps", "500", ""),
            ("output_dir", "./results/today", ""),
        ] {
            assert_eq!(apply(key, found, user), Ok(found.into()), "{key}");
        }
    }

    #[test]
    fn looser_values_are_refused() {
        for (key, found, user, reason) in [
            ("browser_path", "./chrome", "", "be set"),
            ("not_a_setting", "1", "", "be set"),
            ("no_sandbox", "true", "", "be set"),
            ("header", "X:{{secret.A}}", "", "use a secret"),
            ("dialog", "accept", "", "turn a protection off"),
            ("read_only", "", "true", "turn a protection off"),
            ("allow_origin", "a.test b.test", "a.test", "allow more"),
            ("allow_origin", "", "a.test", "allow more"),
            ("max_steps", "6", "5", "raise"),
            ("max_steps", "many", "5", "raise"),
            ("output_dir", "a/../..", "", "point outside"),
            ("output_dir", "/results", "", "point outside"),
        ] {
            let message = apply(key, found, user).unwrap_err();
            assert!(message.contains(reason), "{message}");
        }
    }

    #[test]
    fn restrictions_add_to_the_users() {
        for key in ["block_origin", "deny_command", "confirm", "confirm_target"] {
            assert_eq!(apply(key, "a", "b"), Ok("a b".into()));
            assert_eq!(apply(key, "", "b"), Ok("b".into()));
        }
    }
}
