//! `browse schema`: the request, the config file and the steps as JSON, from their definitions.

use clap::{Arg, Command};
use serde_json::{Map, Value, json};

use crate::commands::{leaves, usage, value_schema};
use crate::config::Settings;
use crate::config::json_request::key_of;

const DRAFT: &str = "https://json-schema.org/draft/2020-12/schema";

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Part {
    Request,
    Config,
    Steps,
}

pub fn part(part: Part) -> Value {
    match part {
        Part::Request => request(),
        Part::Config => config(),
        Part::Steps => steps(),
    }
}

fn config() -> Value {
    let mut properties = properties(&Settings::definition());
    properties.shift_remove("config");
    properties.insert("$schema".into(), json!({"type": "string"}));
    json!({"$schema": DRAFT, "title": "browse configuration", "type": "object", "properties": properties, "additionalProperties": false})
}

fn request() -> Value {
    let operation = |(path, command): &(Vec<String>, Command)| {
        let mut own = Map::from_iter(
            ["operation", "action"]
                .into_iter()
                .zip(path)
                .map(|(key, word)| (key.into(), json!({"const": word}))),
        );
        let required: Vec<_> = own.keys().cloned().collect();
        own.extend(properties(command));
        json!({"description": command.get_about().map(ToString::to_string), "properties": own, "required": required})
    };
    let operations: Vec<_> = leaves(&super::arguments::operations())
        .iter()
        .map(operation)
        .collect();
    json!({
        "$schema": DRAFT, "title": "browse request", "type": "object", "properties": properties(&Settings::definition()),
        "oneOf": operations, "unevaluatedProperties": false,
    })
}

fn steps() -> Value {
    let step = |(path, command): &(Vec<String>, Command)| {
        let argument = |argument: &Arg| json!({"name": argument.get_id().as_str(), "required": argument.is_required_set(), "schema": value_schema(argument)});
        json!({
            "name": path.join(" "), "usage": usage(path, command), "description": command.get_about().map(ToString::to_string),
            "arguments": command.get_positionals().map(argument).collect::<Value>(), "options": properties(command),
        })
    };
    leaves(&crate::commands::grammar())
        .iter()
        .map(step)
        .collect()
}

fn properties(command: &Command) -> Map<String, Value> {
    command
        .get_arguments()
        .filter_map(|flag| Some((key_of(flag)?, value_schema(flag))))
        .collect()
}
