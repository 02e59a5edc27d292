//! The tool for one command. Its schema comes from the command's definition, and a call of it
//! becomes one step.

use clap::Arg;
use serde_json::{Map, Value, json};

use super::argument;
use super::tool::{Tool, object_schema};
use crate::commands::{ArgumentKind, CommandInfo, CommandPath, Secrets, Step};
use crate::error::{Error, Result};

/// The longest side of a picture, in pixels, unless the call asks for a size. Model APIs refuse
/// more once a conversation has many pictures.
const DEFAULT_IMAGE_SIDE: u32 = 2000;

/// Options that put a picture in the result's text. A tool returns its pictures separately.
const INLINE_IMAGE_OPTIONS: [&str; 2] = ["inline", "compact"];

/// The id of `screenshot --mask`. Few calls need it and every request pays for a tool's schema, so
/// only the list tool takes it.
const RARE_OPTION: &str = "masks";

/// The argument that every tool has besides those of its command.
const TIMEOUT: &str = "timeout";

pub struct CommandTool {
    pub tool: Tool,
    pub path: CommandPath,
    /// The command's arguments that the tool offers.
    pub arguments: Vec<Arg>,
}

impl CommandTool {
    pub fn new(command: CommandInfo) -> Self {
        let arguments: Vec<_> = command
            .definition
            .get_arguments()
            .filter(|argument| is_offered(argument, &command))
            .cloned()
            .collect();
        let mut properties = Map::new();
        let mut required = Vec::new();
        for argument in &arguments {
            properties.insert(argument::name(argument), argument::schema(argument));
            if argument.is_required_set() {
                required.push(argument::name(argument));
            }
        }
        properties.insert(
            TIMEOUT.into(),
            json!({"type": "integer", "description": "ms"}),
        );
        let about = command.definition.get_about();
        let tool = Tool {
            name: command.path.to_string().replace([' ', '-'], "_"),
            description: about.map(ToString::to_string).unwrap_or_default(),
            schema: object_schema(properties, required),
            read_only: command.read_only,
            asks_model: command.asks_model,
        };
        Self {
            tool,
            path: command.path,
            arguments,
        }
    }

    /// Returns the step that a call stands for. An argument that is null counts as absent.
    pub fn parse(&self, call: &Map<String, Value>, secrets: &Secrets) -> Result<Step> {
        self.tool.check_argument_names(call)?;
        let mut call = call.clone();
        call.retain(|_, value| !value.is_null());
        let mut step =
            Step::from_words(self.words(&call)?, secrets).map_err(|error| self.with_hint(error))?;
        if let Some(timeout) = call.get(TIMEOUT) {
            let wrong = || self.wrong_argument(TIMEOUT, "must be a whole number");
            step.timeout = Some(timeout.as_u64().ok_or_else(wrong)?);
        }
        if !call.contains_key("max_size") {
            step = step.with_image_limit(DEFAULT_IMAGE_SIDE)?;
        }
        Ok(step)
    }

    /// Spells a call as a step's words. Required arguments come before the options, and other
    /// positional ones after `--`, so that no value is taken for an option.
    fn words(&self, call: &Map<String, Value>) -> Result<Vec<String>> {
        let mut words = self.path.words().to_vec();
        let mut options = Vec::new();
        let mut trailing = Vec::new();
        for argument in &self.arguments {
            let name = argument::name(argument);
            let mut values = match call.get(&name) {
                Some(value) => argument::words(argument, value)
                    .map_err(|kind| self.wrong_argument(&name, &format!("must be {kind}")))?,
                None => Vec::new(),
            };
            if !argument.is_positional() {
                options.extend(values);
                continue;
            }
            if argument.is_required_set() {
                if values.is_empty() {
                    return Err(self.wrong_argument(&name, "is needed"));
                }
                words.push(values.remove(0));
            }
            trailing.extend(values);
        }
        words.extend(options);
        if !trailing.is_empty() {
            words.push("--".into());
            words.extend(trailing);
        }
        Ok(words)
    }

    fn wrong_argument(&self, name: &str, fault: &str) -> Error {
        self.with_hint(Error::invalid(format!("{name:?} {fault}")))
    }

    fn with_hint(&self, error: Error) -> Error {
        error.hint(format!("See the schema of {}.", self.tool.name))
    }
}

fn is_offered(argument: &Arg, command: &CommandInfo) -> bool {
    if argument
        .get_long()
        .is_some_and(|long| INLINE_IMAGE_OPTIONS.contains(&long))
        || argument.get_id() == RARE_OPTION
    {
        return false;
    }
    // A client may call a read-only tool without asking its user, so such a tool must not be able
    // to overwrite a file or run a script. A file that it cannot do without is one that it reads.
    let can_change = match ArgumentKind::of(argument) {
        ArgumentKind::Path => !argument.is_required_set(),
        kind => kind == ArgumentKind::Script,
    };
    !(command.read_only && can_change)
}
