//! A request as JSON on stdin, where every flag is a snake_case key.

use std::io::IsTerminal;

use clap::{Arg, ArgAction};
use serde_json::Value;

use super::Settings;
use crate::cli::arguments;
use crate::error::{Error, Result, unknown};
use crate::files::{parse_json, read_limited, whole_number};

/// What was piped in. A terminal is not waited for.
pub fn read() -> Result<Option<String>> {
    let stdin = std::io::stdin();
    (!stdin.is_terminal())
        .then(|| read_limited(stdin.lock(), "stdin"))
        .transpose()
}

/// The command line that means the same, so that one parser checks both. `given` are the flags on the real one.
pub fn to_words(
    request: &str,
    given: Vec<String>,
    named: &mut Option<String>,
) -> Result<Vec<String>> {
    let Value::Object(mut fields) = parse_json(request, "stdin")? else {
        return Err(Error::invalid("the request on stdin is not a JSON object")
            .hint("To pipe in a list of steps, use `browse execute`."));
    };
    let (operations, settings) = (arguments::operations(), Settings::definition());
    let (mut operation, mut words) = (&operations, Vec::new());
    for key in ["operation", "action"] {
        let names = || operation.get_subcommands().map(clap::Command::get_name);
        if operation.has_subcommands() {
            let name = fields
                .shift_remove(key)
                .and_then(|name| name.as_str().map(str::to_owned));
            let name = name.ok_or_else(|| {
                Error::invalid(format!(
                    "the request has no {key:?}: use {}",
                    names().collect::<Vec<_>>().join(", ")
                ))
            })?;
            operation = operation
                .find_subcommand(&name)
                .ok_or_else(|| unknown(key, &name, names()))?;
            named.get_or_insert(name.clone());
            words.push(name);
        }
    }
    let flags: Vec<_> = operation
        .get_arguments()
        .chain(settings.get_arguments())
        .filter(|flag| key_of(flag).is_some())
        .collect();
    // A wrapper may pipe in someone else's request under its own guardrails, which the request must not add to.
    let guarded = given.iter().any(|word| {
        flags
            .iter()
            .any(|flag| flag.get_help_heading() == Some("Guardrails") && is_flag(word, flag))
    });
    for (key, value) in &fields {
        let flag = find_flag(
            &flags,
            if key == "urls" && value.is_boolean() {
                "link_urls"
            } else {
                key
            },
        )?;
        if guarded
            && [
                "approve",
                "secret",
                "browser_path",
                "browser_arg",
                "config",
                "model_url",
            ]
            .contains(&key.as_str())
        {
            return Err(Error::invalid(format!(
                "{key:?} cannot come from stdin when the command line sets a guardrail"
            )));
        }
        if !given.iter().any(|word| is_flag(word, flag)) {
            words.extend(flag_words(
                flag,
                &values_of(flag, value).map_err(|error| error.context(format_args!("{key:?}")))?,
            ));
        }
    }
    Ok([words, given].concat())
}

fn is_flag(word: &str, flag: &Arg) -> bool {
    word.strip_prefix("--")
        .and_then(|name| name.split('=').next())
        == flag.get_long()
}

/// The flag's name as a JSON key.
pub fn key_of(flag: &Arg) -> Option<String> {
    flag.get_long()
        .filter(|long| !["help", "version"].contains(long))
        .map(|long| long.replace('-', "_"))
}

pub fn find_flag<'a>(flags: &[&'a Arg], key: &str) -> Result<&'a Arg> {
    let keys: Vec<_> = flags
        .iter()
        .map(|flag| key_of(flag).unwrap_or_default())
        .collect();
    keys.iter()
        .position(|known| known == key)
        .map(|at| flags[at])
        .ok_or_else(|| unknown("key", key, keys.iter().map(String::as_str)))
}

/// A JSON value as the flag's values. A switch that is on has the one value "true".
pub fn values_of(flag: &Arg, value: &Value) -> Result<Vec<String>> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), Into::into);
    Ok(match (flag.get_action(), value) {
        (_, Value::Null) | (ArgAction::SetTrue, Value::Bool(false)) => Vec::new(),
        (ArgAction::SetTrue, Value::Bool(true)) => vec!["true".into()],
        (ArgAction::SetTrue, _) => return Err(Error::invalid("expected true or false")),
        (_, Value::Bool(_)) => return Err(Error::invalid("expected a value, not true or false")),
        (ArgAction::Append, Value::Array(items)) => items.iter().map(text).collect(),
        (ArgAction::Append, Value::Object(pairs)) => pairs
            .iter()
            .map(|(name, value)| format!("{name}: {}", text(value)))
            .collect(),
        (_, Value::Object(size)) if flag.get_id() == "viewport" && size.contains_key("width") => {
            vec![format!("{}x{}", value["width"], value["height"])]
        }
        (_, Value::Number(number)) => {
            vec![whole_number(value).map_or_else(|| number.to_string(), |whole| whole.to_string())]
        }
        (_, other) => vec![text(other)],
    })
}

pub fn flag_words(flag: &Arg, values: &[String]) -> Vec<String> {
    let long = flag.get_long().unwrap_or_default();
    values
        .iter()
        .map(|value| {
            if flag.get_action().takes_values() {
                format!("--{long}={value}")
            } else {
                format!("--{long}")
            }
        })
        .collect()
}
