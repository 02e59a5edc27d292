//! Parses a list of steps: a JSON array, JSON Lines, or one plain step a line.

use serde::de::IgnoredAny;
use serde_json::Value;

use super::step::Step;
use crate::commands::secrets::Secrets;
use crate::error::{Error, Result};
use crate::files::parse_json;

const MAX_STEPS: usize = 10_000;

/// Parses a list in any of its layouts. `source` names where the text came from, for errors.
pub fn parse_list(text: &str, source: &str, secrets: &Secrets) -> Result<Vec<Step>> {
    let lines: Vec<(&str, usize)> = text
        .lines()
        .map(str::trim)
        .zip(1..)
        .filter(|(line, _)| !line.is_empty() && !is_comment(line))
        .collect();
    let is_one_json_value = lines.first().is_some_and(|(first, _)| {
        starts_json(first)
            && (lines.len() == 1 || serde_json::from_str::<IgnoredAny>(first).is_err())
    });
    if is_one_json_value {
        // Comments become blank lines, so that an error's line number stays true.
        let json: Vec<_> = text
            .lines()
            .map(|line| if is_comment(line) { "" } else { line })
            .collect();
        return steps_from_json(&parse_json(&json.join("\n"), source)?, secrets);
    }
    check_count(lines.len())?;
    let mut steps = Vec::new();
    for (index, (line, number)) in lines.into_iter().enumerate() {
        let step = step_from_line(line, secrets).map_err(|error| {
            error
                .context(format_args!("{source}, line {number}"))
                .with_step(index)
        })?;
        steps.push(step);
    }
    Ok(steps)
}

fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with('#')
}

fn starts_json(line: &str) -> bool {
    line.starts_with(['[', '{', '"'])
}

fn step_from_line(line: &str, secrets: &Secrets) -> Result<Step> {
    if starts_json(line) {
        Step::from_json(&parse_json(line, "it")?, secrets)
    } else {
        Step::from_line(line, secrets)
    }
}

fn steps_from_json(list: &Value, secrets: &Secrets) -> Result<Vec<Step>> {
    let Value::Array(items) = list else {
        return Ok(vec![Step::from_json(list, secrets)?]);
    };
    check_count(items.len())?;
    let mut steps = Vec::new();
    for (index, item) in items.iter().enumerate() {
        match Step::from_json(item, secrets) {
            Ok(step) => steps.push(step),
            Err(error) => {
                return match Step::from_json(list, secrets) {
                    Ok(step) if looks_like_one_step(items, secrets) => Ok(vec![step]),
                    _ => Err(error.context(format_args!("step {index}")).with_step(index)),
                };
            }
        }
    }
    Ok(steps)
}

/// Returns true if an array seems to hold the words of one step, and not a list of steps. JSON
/// Lines with a single line, such as `["click", "#go"]`, is an array too.
fn looks_like_one_step(items: &[Value], secrets: &Secrets) -> bool {
    let text = |index: usize| items.get(index).and_then(Value::as_str);
    let first_lacks_arguments = text(0)
        .is_some_and(|first| !first.contains(' ') && Step::from_line(first, secrets).is_err());
    let second_is_argument =
        text(1).is_some_and(|second| second.starts_with('-') || !second.contains(' '));
    first_lacks_arguments || second_is_argument
}

fn check_count(count: usize) -> Result<()> {
    if count > MAX_STEPS {
        Err(Error::invalid(format!(
            "{count} steps are over the limit of {MAX_STEPS}"
        )))
    } else {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(text: &str) -> Vec<String> {
        parse_list(text, "list", &Secrets::default())
            .unwrap()
            .iter()
            .map(|step| step.words.join("|"))
            .collect()
    }

    #[test]
    fn every_layout_gives_the_same_steps() {
        let layouts = [
            "# a form\n\nfill #a 1\n  click #b  \n",
            "[\"fill #a 1\", \"click #b\"]",
            "# a form\n[\n  [\"fill\", \"#a\", 1],\n  \"click #b\"\n]\n",
            "[\"fill\", \"#a\", 1]\n\n{\"cmd\": \"click\", \"args\": [\"#b\"]}",
        ];
        for layout in layouts {
            assert_eq!(words(layout), ["fill|#a|1", "click|#b"], "{layout}");
        }
    }

    #[test]
    fn one_line_of_json_lines_is_one_step() {
        assert_eq!(words(r##"["click", "#b"]"##), ["click|#b"]);
        assert_eq!(words(r#"["snapshot", "-i"]"#), ["snapshot|-i"]);
        assert_eq!(words(r#"["back", "reload"]"#), ["back", "reload"]);
        assert!(parse_list(r#"["screenshot", "clcik #b"]"#, "list", &Secrets::default()).is_err());
    }

    #[test]
    fn an_error_gives_the_line() {
        let error =
            parse_list("back\n\n# then\nclcik #b", "steps.txt", &Secrets::default()).unwrap_err();
        assert!(
            error
                .message
                .starts_with("steps.txt, line 4: unknown command"),
            "{error}"
        );
    }
}
