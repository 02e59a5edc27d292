//! Parses a list of steps: a JSON array, JSON Lines, or one plain step a line.

use serde_json::Value;

use crate::commands::{Secrets, Step};
use crate::error::{Error, Result};
use crate::files::parse_json;

const MAX_STEPS: usize = 10_000;

/// `source` names where the text came from, for errors.
pub fn parse_list(text: &str, source: &str, secrets: &Secrets) -> Result<Vec<Step>> {
    let numbered = text.lines().map(str::trim).zip(1..);
    let lines: Vec<(&str, usize)> = numbered
        .filter(|(line, _)| !line.is_empty() && !line.starts_with('#'))
        .collect();
    let is_json = |line: &str| line.starts_with(['[', '{', '"']);
    let starts_json = lines.first().is_some_and(|(line, _)| is_json(line));
    let whole_line =
        |(line, _): &(&str, usize)| serde_json::from_str::<serde::de::IgnoredAny>(line).is_ok();
    if starts_json && (lines.len() == 1 || !whole_line(&lines[0])) {
        // Comments become blank lines, so that an error's line number stays true.
        let json: Vec<_> = text
            .lines()
            .map(|line| {
                if line.trim_start().starts_with('#') {
                    ""
                } else {
                    line
                }
            })
            .collect();
        return steps_from_json(&parse_json(&json.join("\n"), source)?, secrets);
    }
    check_count(lines.len())?;
    let parse = |line: &str| {
        if is_json(line) {
            Step::from_json(&parse_json(line, "it")?, secrets)
        } else {
            Step::from_line(line, secrets)
        }
    };
    let located = |index: usize, number: usize, error: Error| {
        error
            .context(format_args!("{source}, line {number}"))
            .with_step(index)
    };
    lines
        .iter()
        .enumerate()
        .map(|(index, (line, number))| parse(line).map_err(|error| located(index, *number, error)))
        .collect()
}

fn steps_from_json(list: &Value, secrets: &Secrets) -> Result<Vec<Step>> {
    let Value::Array(steps) = list else {
        return Step::from_json(list, secrets).map(|step| vec![step]);
    };
    check_count(steps.len())?;
    let located =
        |index: usize, error: Error| error.context(format_args!("step {index}")).with_step(index);
    let parsed: Result<_> = steps
        .iter()
        .enumerate()
        .map(|(index, step)| Step::from_json(step, secrets).map_err(|error| located(index, error)))
        .collect();
    // JSON Lines with one line, such as ["click", "#go"], is an array too. Its first item is a bare command.
    let bare = steps
        .first()
        .and_then(Value::as_str)
        .is_some_and(|first| !first.contains(' ') && Step::from_line(first, secrets).is_err());
    let options = steps
        .get(1)
        .and_then(Value::as_str)
        .is_some_and(|second| second.starts_with('-') || !second.contains(' '));
    parsed.or_else(|error| {
        Step::from_json(list, secrets)
            .ok()
            .filter(|_| bare || options)
            .map(|step| vec![step])
            .ok_or(error)
    })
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
