//! Describes clap arguments in JSON Schema.

use std::any::TypeId;

use clap::{Arg, ArgAction};
use serde_json::{Value, json};

/// Returns the schema of the values that a flag or an argument takes, with its help and default.
pub fn value_schema(flag: &Arg) -> Value {
    let value_type = flag.get_value_parser().type_id();
    let choices: Vec<_> = flag
        .get_possible_values()
        .iter()
        .map(|choice| choice.get_name().to_owned())
        .collect();
    let is_integer = [
        TypeId::of::<u64>(),
        TypeId::of::<u32>(),
        TypeId::of::<u16>(),
        TypeId::of::<usize>(),
    ]
    .iter()
    .any(|number| value_type == *number);
    let mut schema = match (flag.get_action(), flag.get_id().as_str()) {
        (ArgAction::SetTrue, _) => json!({"type": "boolean"}),
        (_, "commands") => json!({"type": ["array", "string"]}),
        (_, "viewport" | "schema") => json!({"type": ["string", "object"]}),
        (ArgAction::Append, "header") => {
            json!({"type": ["array", "string", "object"], "items": {"type": "string"}})
        }
        (ArgAction::Append, _) => json!({"type": ["array", "string"], "items": {"type": "string"}}),
        _ if !choices.is_empty() => json!({"enum": choices}),
        _ if is_integer => json!({"type": "integer", "minimum": 0}),
        _ if value_type == TypeId::of::<f64>() => json!({"type": "number"}),
        _ => json!({"type": "string"}),
    };
    if let Some(help) = flag.get_help() {
        schema["description"] = help.to_string().into();
    }
    if let Some(default) = flag
        .get_default_values()
        .first()
        .map(|value| value.to_string_lossy())
    {
        schema["default"] = default
            .parse::<u64>()
            .map_or_else(|_| json!(default), Into::into);
    }
    schema
}
