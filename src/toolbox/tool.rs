//! One command as a tool: its schema, and the step that a call's arguments stand for.

use std::any::TypeId;
use std::path::PathBuf;

use clap::{Arg, ArgAction, Command};
use serde_json::{Map, Value, json};

use crate::commands::{Secrets, Step, value_schema};
use crate::error::{Error, Result, unknown};
use crate::page::Target;

/// Commands that change nothing, by their first word and by their last.
const READERS: [&str; 10] = [
    "snapshot",
    "screenshot",
    "get",
    "is",
    "extract",
    "expect",
    "wait",
    "console",
    "requests",
    "request",
];
const READING_VERBS: [&str; 2] = ["list", "get"];

/// Model APIs refuse a longer side once a conversation has many pictures.
const LONGEST_SIDE: u32 = 2000;

pub struct Tool {
    pub name: String,
    pub description: String,
    /// The JSON Schema of its arguments.
    pub schema: Map<String, Value>,
    #[cfg_attr(not(feature = "mcp"), expect(dead_code))]
    pub read_only: bool,
    /// The words that name its command. The list tool has none.
    pub(super) path: Vec<String>,
    pub(super) arguments: Vec<Arg>,
}

impl Tool {
    pub(super) fn of_command(path: Vec<String>, command: Command) -> Self {
        let read_only = READERS.contains(&path[0].as_str())
            || path
                .last()
                .is_some_and(|verb| READING_VERBS.contains(&verb.as_str()));
        // A client may run a read-only tool unasked, so it can neither replace a file nor run a script.
        let changes =
            |argument: &Arg| takes::<PathBuf>(argument) || argument.get_long() == Some("fn");
        let offered = |argument: &&Arg| {
            !(matches!(argument.get_long(), Some("inline" | "compact"))
                || (read_only && changes(argument)))
        };
        let arguments: Vec<_> = command.get_arguments().filter(offered).cloned().collect();
        let mut properties: Map<_, _> = arguments
            .iter()
            .map(|argument| (key(argument), property(argument)))
            .collect();
        properties.insert(
            "timeout".into(),
            json!({"type": "integer", "description": "ms"}),
        );
        let required = arguments
            .iter()
            .filter(|argument| argument.is_required_set())
            .map(key)
            .collect();
        Self {
            name: path.join("_").replace('-', "_"),
            description: command
                .get_about()
                .map(ToString::to_string)
                .unwrap_or_default(),
            schema: object_schema(properties, required),
            read_only,
            path,
            arguments,
        }
    }

    pub(super) fn check_names(&self, given: &Map<String, Value>) -> Result<()> {
        let known = || {
            self.schema["properties"]
                .as_object()
                .into_iter()
                .flat_map(Map::keys)
                .map(String::as_str)
        };
        let stray = given
            .keys()
            .find(|name| !known().any(|known| known == *name));
        stray.map_or(Ok(()), |name| {
            Err(unknown("argument", name, known()).hint(format!(
                "{} takes: {}.",
                self.name,
                known().collect::<Vec<_>>().join(", ")
            )))
        })
    }

    /// Required arguments come before the options and the others after `--`, so that none is taken for an option.
    pub(super) fn step(&self, given: &Map<String, Value>, secrets: &Secrets) -> Result<Step> {
        let given = |key: &str| given.get(key).filter(|value| !value.is_null());
        let wrong = |key: &str, fault: &str| {
            Error::invalid(format!("{key:?} {fault}"))
                .hint(format!("See the schema of {}.", self.name))
        };
        let (mut words, mut options, mut rest) = (self.path.clone(), Vec::new(), Vec::new());
        for argument in &self.arguments {
            let key = key(argument);
            let values = given(&key).map_or(Ok(Vec::new()), |value| texts(argument, value));
            let mut values = values
                .map_err(|kind| wrong(&key, &format!("must be {kind}")))?
                .into_iter();
            match argument.get_long() {
                Some(long) if argument.get_action().takes_values() => {
                    options.extend(values.map(|value| format!("--{long}={value}")))
                }
                Some(long) => options.extend(values.map(|_| format!("--{long}"))),
                None => {
                    if argument.is_required_set() {
                        words.push(values.next().ok_or_else(|| wrong(&key, "is needed"))?);
                    }
                    rest.extend(values);
                }
            }
        }
        if self.name == "screenshot" && given("max_size").is_none() {
            options.push(format!("--max-size={LONGEST_SIDE}"));
        }
        words.extend(
            options
                .into_iter()
                .chain((!rest.is_empty()).then(|| "--".into()))
                .chain(rest),
        );
        let timeout = given("timeout").map(|millis| {
            millis
                .as_u64()
                .ok_or_else(|| wrong("timeout", "must be a whole number"))
        });
        let mut step = Step::from_words(words, secrets)
            .map_err(|error| error.hint(format!("See the schema of {}.", self.name)))?;
        step.timeout = timeout.transpose()?;
        Ok(step)
    }
}

pub(super) fn object_schema(
    properties: Map<String, Value>,
    required: Vec<String>,
) -> Map<String, Value> {
    let mut schema = Map::from_iter([
        ("type".into(), "object".into()),
        ("properties".into(), properties.into()),
    ]);
    schema.extend((!required.is_empty()).then(|| ("required".into(), required.into())));
    schema
}

fn takes<T: 'static>(argument: &Arg) -> bool {
    argument.get_value_parser().type_id() == TypeId::of::<T>()
}

fn key(argument: &Arg) -> String {
    argument
        .get_long()
        .unwrap_or(argument.get_id().as_str())
        .replace('-', "_")
}

/// Each property has one plain type: some model APIs take nothing else.
fn property(argument: &Arg) -> Value {
    let mut schema = value_schema(argument);
    match argument.get_action() {
        ArgAction::Append => schema["type"] = "array".into(),
        _ if !schema["type"].is_string() => schema["type"] = "string".into(),
        _ => {}
    }
    if schema.get("description").is_none() && takes::<Target>(argument) {
        let or_time = argument
            .get_value_names()
            .is_some_and(|names| names[0].starts_with("MS|"));
        schema["description"] = if or_time {
            "Milliseconds, or a target"
        } else {
            "@e3, [role] Name, text=... or CSS"
        }
        .into();
    }
    schema
}

/// A value as a step's words, or what it should have been. A number will do for text, as in any step.
fn texts(argument: &Arg, value: &Value) -> Result<Vec<String>, &'static str> {
    let is_json = argument.get_id() == "schema"
        || argument
            .get_value_names()
            .is_some_and(|names| names[0] == "JSON");
    let text = |value: &Value| match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) => Some(value.to_string()),
        Value::Object(_) | Value::Array(_) if is_json => Some(value.to_string()),
        _ => None,
    };
    match (argument.get_action(), value) {
        (ArgAction::SetTrue, Value::Bool(on)) => Ok(Vec::from_iter(on.then(String::new))),
        (ArgAction::SetTrue, _) => Err("true or false"),
        (ArgAction::Append, Value::Array(items)) => items
            .iter()
            .map(text)
            .collect::<Option<_>>()
            .ok_or("a list of strings"),
        _ => text(value)
            .map(|text| vec![text])
            .ok_or("a string or a number"),
    }
}
