//! Maps a command's argument to a tool's: its JSON name, its schema, and its value as words.

use clap::{Arg, ArgAction};
use serde_json::Value;

use crate::commands::{ArgumentKind, takes_json, value_schema};

/// Returns the argument's name in a tool call.
pub fn name(argument: &Arg) -> String {
    let name = argument.get_long().unwrap_or(argument.get_id().as_str());
    name.replace('-', "_")
}

/// Returns the argument's JSON Schema. It has a single `type`, because some model APIs take no
/// other kind.
pub fn schema(argument: &Arg) -> Value {
    let mut schema = value_schema(argument);
    if matches!(argument.get_action(), ArgAction::Append) {
        schema["type"] = "array".into();
    } else if !schema["type"].is_string() {
        schema["type"] = "string".into();
    }
    if schema.get("description").is_none() && ArgumentKind::of(argument) == ArgumentKind::Target {
        let description = if value_name(argument).starts_with("MS|") {
            "Milliseconds, or a target"
        } else {
            "@e3, [role] Name, text=... or CSS"
        };
        schema["description"] = description.into();
    }
    schema
}

/// Returns the words that give the argument this value, or else what the value should have been.
pub fn words(argument: &Arg, value: &Value) -> Result<Vec<String>, &'static str> {
    let texts = match (argument.get_action(), value) {
        (ArgAction::SetTrue, Value::Bool(is_on)) => {
            let switch = argument.get_long().filter(|_| *is_on);
            return Ok(Vec::from_iter(switch.map(|long| format!("--{long}"))));
        }
        (ArgAction::SetTrue, _) => return Err("true or false"),
        (ArgAction::Append, Value::Array(items)) => {
            let texts: Option<_> = items.iter().map(|item| text(argument, item)).collect();
            texts.ok_or("a list of strings")?
        }
        _ => vec![text(argument, value).ok_or("a string or a number")?],
    };
    Ok(match argument.get_long() {
        Some(long) => texts
            .iter()
            .map(|text| format!("--{long}={text}"))
            .collect(),
        None => texts,
    })
}

/// Returns one value as text. A number is accepted for text, as it is in any step.
fn text(argument: &Arg, value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) => Some(value.to_string()),
        Value::Object(_) | Value::Array(_) if takes_json(argument) => Some(value.to_string()),
        _ => None,
    }
}

/// Returns the name that stands for the argument's value in the help, if it has a special one.
fn value_name(argument: &Arg) -> &str {
    let names = argument.get_value_names().unwrap_or_default();
    names.first().map_or("", |name| name.as_str())
}
