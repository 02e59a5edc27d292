//! The tool that runs a list of steps. It also gives a model the commands that have no tool of
//! their own, for far fewer tokens than their schemas would take.

use serde_json::{Map, Value, json};

use super::command_tool::CommandTool;
use super::tool::{Tool, object_schema};
use crate::commands::{CommandPath, Secrets, Step, parse_list, usage};
use crate::error::{Code, Error, Result};

/// The name of the tool, and of its only argument.
pub const NAME: &str = "steps";

const DESCRIPTION: &str = "Run several steps in one call; a failure stops it, except in a wait. A \
    step is a line, \"fill @e1 'Ann Lee'\", or its words, \
    [\"click\",\"[button] Save\",\"--force\"].";

pub struct ListTool {
    pub tool: Tool,
    /// The commands that it may run. `None` allows all.
    allowed: Option<Vec<CommandPath>>,
}

impl ListTool {
    /// Returns a list tool that runs any command. Its description summarises the `others`, which
    /// are the commands that are not `offered` as tools.
    pub fn for_any_command(offered: &[CommandTool], others: &[CommandTool]) -> Self {
        Self {
            tool: describe(offered, others),
            allowed: None,
        }
    }

    /// Returns a list tool that runs only the commands that are `offered` as tools.
    pub fn limited_to(offered: &[CommandTool]) -> Self {
        Self {
            tool: describe(offered, &[]),
            allowed: Some(offered.iter().map(|command| command.path.clone()).collect()),
        }
    }

    /// Returns a call's steps. One wrong step fails the whole call, so that none of it runs.
    pub fn parse(&self, call: &Map<String, Value>, secrets: &Secrets) -> Result<Vec<Step>> {
        self.tool.check_argument_names(call)?;
        let steps = match call.get(NAME) {
            Some(Value::String(lines)) => parse_list(lines, NAME, secrets)?,
            Some(list @ Value::Array(_)) => parse_list(&list.to_string(), NAME, secrets)?,
            _ => return Err(Error::invalid("\"steps\" must be a list of steps")),
        };
        if steps.is_empty() {
            return Err(Error::invalid("there are no steps"));
        }
        if let Some(allowed) = &self.allowed
            && let Some(index) = steps.iter().position(|step| !allowed.contains(step.path()))
        {
            let message = format!("--tools leaves out `{}`", steps[index].path());
            return Err(Error::new(Code::PolicyDenied, message).with_step(index));
        }
        Ok(steps)
    }
}

fn describe(offered: &[CommandTool], others: &[CommandTool]) -> Tool {
    let mut description = String::from(DESCRIPTION);
    if !offered.is_empty() {
        description += " Each other tool is a step (get_text is `get text`).";
    }
    if !others.is_empty() {
        let heading = if offered.is_empty() { "Steps" } else { "Also" };
        description += &format!(" {heading}: {}. T is a target.", summarize(others));
    }
    let step =
        json!({"anyOf": [{"type": "string"}, {"type": "array", "items": {"type": "string"}}]});
    let properties = Map::from_iter([(NAME.into(), json!({"type": "array", "items": step}))]);
    Tool {
        name: NAME.into(),
        description,
        schema: object_schema(properties, vec![NAME.into()]),
        read_only: false,
        asks_model: false,
    }
}

/// Lists commands with their positional arguments, as in `hover <T>, tab (list, new [URL])`.
/// Options are left out, because the error for a wrong step has its whole usage.
fn summarize(commands: &[CommandTool]) -> String {
    let mut entries = Vec::new();
    for siblings in commands.chunk_by(|one, next| split_path(one).0 == split_path(next).0) {
        let usages: Vec<_> = siblings.iter().map(short_usage).collect();
        let usages = usages.join(", ");
        match split_path(&siblings[0]).0 {
            [] => entries.push(usages),
            parent => entries.push(format!("{} ({usages})", parent.join(" "))),
        }
    }
    entries.join(", ")
}

/// Splits a command's path before its last word.
fn split_path(command: &CommandTool) -> (&[String], &[String]) {
    let words = command.path.words();
    words.split_at(words.len() - 1)
}

fn short_usage(command: &CommandTool) -> String {
    let positionals = command
        .arguments
        .iter()
        .filter(|argument| argument.is_positional());
    let definition = clap::Command::new("").args(positionals.cloned());
    usage(split_path(command).1, &definition).replace("TARGET", "T")
}
