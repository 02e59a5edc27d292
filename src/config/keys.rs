//! Converts between a flag's two spellings: `--max-chars 5` on a command line, and
//! `"max_chars": 5` in a JSON request or a config file.

use std::any::TypeId;
use std::collections::HashMap;

use clap::{Arg, ArgAction};
use serde_json::Value;

use crate::error::{Error, Result, unknown};
use crate::files::whole_number;
use crate::page::Size;

/// Each key's values, spelt as on a command line. A switch has the one value "true" when it is
/// on, and no value when it is off.
pub type ValuesByKey = HashMap<String, Vec<String>>;

/// Returns the flag's JSON key. Positional arguments, `--help` and `--version` have none.
pub fn key_of(flag: &Arg) -> Option<String> {
    flag.get_long()
        .filter(|long| !["help", "version"].contains(long))
        .map(|long| long.replace('-', "_"))
}

/// Returns a key's spelling on a command line.
pub fn flag_of(key: &str) -> String {
    format!("--{}", key.replace('_', "-"))
}

/// Returns the flag with this key, or an error that suggests a similar key.
pub fn find_flag<'a>(flags: &[&'a Arg], key: &str) -> Result<&'a Arg> {
    let keys: Vec<_> = flags
        .iter()
        .map(|flag| key_of(flag).unwrap_or_default())
        .collect();
    match keys.iter().position(|known| known == key) {
        Some(index) => Ok(flags[index]),
        None => Err(unknown("key", key, keys.iter().map(String::as_str))),
    }
}

/// Converts a JSON value to the flag's values, in the form of `ValuesByKey`.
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
        (_, Value::Object(size)) if takes_size(flag) && size.contains_key("width") => {
            vec![format!("{}x{}", value["width"], value["height"])]
        }
        (_, Value::Number(number)) => {
            vec![whole_number(value).map_or_else(|| number.to_string(), |whole| whole.to_string())]
        }
        (_, other) => vec![text(other)],
    })
}

fn takes_size(flag: &Arg) -> bool {
    flag.get_value_parser().type_id() == TypeId::of::<Size>()
}

/// Returns the command-line words that give the flag these values.
pub fn flag_words(flag: &Arg, values: &[String]) -> Vec<String> {
    let long = flag.get_long().unwrap_or_default();
    let word = |value| {
        if flag.get_action().takes_values() {
            format!("--{long}={value}")
        } else {
            format!("--{long}")
        }
    };
    values.iter().map(word).collect()
}
