//! `browse schema`: JSON descriptions of the request, the config file, the steps and the result,
//! generated from their definitions.

use clap::{Arg, Command};
use serde_json::{Map, Value, json};

use super::args::{self, SchemaPart};
use crate::commands::{grammar, leaves, usage, value_schema};
use crate::config::Settings;
use crate::config::json_request::SUBCOMMAND_KEYS;
use crate::config::keys::key_of;
use crate::config::layers::CONFIG_KEY;
use crate::engine::result_schema;

/// The version of JSON Schema that the schemas are written in.
const DRAFT: &str = "https://json-schema.org/draft/2020-12/schema";

/// Returns the fields of the result of `browse schema`, which has every part.
pub fn all_parts() -> Value {
    json!({
        "summary": "The request, the config file, the steps and the result",
        "request": request(),
        "config": config(),
        "steps": steps(),
        "result": result_schema(),
    })
}

pub fn part(part: SchemaPart) -> Value {
    match part {
        SchemaPart::Request => request(),
        SchemaPart::Config => config(),
        SchemaPart::Steps => steps(),
        SchemaPart::Result => result_schema(),
    }
}

/// Returns the JSON Schema of a config file.
fn config() -> Value {
    let mut properties = properties(&Settings::definition());
    properties.shift_remove(CONFIG_KEY);
    properties.insert("$schema".into(), json!({"type": "string"}));
    json!({
        "$schema": DRAFT,
        "title": "browse configuration",
        "type": "object",
        "properties": properties,
        "additionalProperties": false,
    })
}

/// Returns the JSON Schema of a request on stdin.
fn request() -> Value {
    let operations: Vec<_> = leaves(&args::operations())
        .iter()
        .map(|(path, command)| operation(path, command))
        .collect();
    json!({
        "$schema": DRAFT,
        "title": "browse request",
        "type": "object",
        "properties": properties(&Settings::definition()),
        "oneOf": operations,
        "unevaluatedProperties": false,
    })
}

/// Returns the schema of the keys that name one operation, and of that operation's own flags.
fn operation(path: &[String], command: &Command) -> Value {
    let mut keys = Map::new();
    for (key, name) in SUBCOMMAND_KEYS.into_iter().zip(path) {
        keys.insert(key.into(), json!({"const": name}));
    }
    let required: Vec<_> = keys.keys().cloned().collect();
    keys.extend(properties(command));
    json!({
        "description": command.get_about().map(ToString::to_string),
        "properties": keys,
        "required": required,
    })
}

/// Returns a list that describes every step.
fn steps() -> Value {
    leaves(&grammar())
        .iter()
        .map(|(path, command)| step(path, command))
        .collect()
}

fn step(path: &[String], command: &Command) -> Value {
    json!({
        "name": path.join(" "),
        "usage": usage(path, command),
        "description": command.get_about().map(ToString::to_string),
        "arguments": command.get_positionals().map(positional).collect::<Value>(),
        "options": properties(command),
    })
}

fn positional(argument: &Arg) -> Value {
    json!({
        "name": argument.get_id().as_str(),
        "required": argument.is_required_set(),
        "schema": value_schema(argument),
    })
}

/// Returns the schema of each of the command's flags, by key.
fn properties(command: &Command) -> Map<String, Value> {
    command
        .get_arguments()
        .filter_map(|flag| Some((key_of(flag)?, value_schema(flag))))
        .collect()
}
