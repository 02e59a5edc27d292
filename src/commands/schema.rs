//! The JSON Schema of an argument's value, from its definition.

use std::any::TypeId;

use clap::{Arg, ArgAction};
use serde_json::{Value, json};

pub fn value_schema(flag: &Arg) -> Value {
    let kind = flag.get_value_parser().type_id();
    let choices: Vec<_> = flag
        .get_possible_values()
        .iter()
        .map(|choice| choice.get_name().to_owned())
        .collect();
    let whole = [
        TypeId::of::<u64>(),
        TypeId::of::<u32>(),
        TypeId::of::<u16>(),
        TypeId::of::<usize>(),
    ]
    .iter()
    .any(|number| kind == *number);
    let mut schema = match (flag.get_action(), flag.get_id().as_str()) {
        (ArgAction::SetTrue, _) => json!({"type": "boolean"}),
        (_, "commands") => json!({"type": ["array", "string"]}),
        (_, "viewport" | "schema") => json!({"type": ["string", "object"]}),
        (ArgAction::Append, "header") => {
            json!({"type": ["array", "string", "object"], "items": {"type": "string"}})
        }
        (ArgAction::Append, _) => json!({"type": ["array", "string"], "items": {"type": "string"}}),
        _ if !choices.is_empty() => json!({"enum": choices}),
        _ if whole => json!({"type": "integer", "minimum": 0}),
        _ if kind == TypeId::of::<f64>() => json!({"type": "number"}),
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
