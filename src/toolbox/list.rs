//! The tool that takes a list of steps.

use serde_json::{Map, Value, json};

use super::tool::{Tool, object_schema};
use crate::commands::{Secrets, Step, parse_list};
use crate::error::{Code, Error, Result};

pub const NAME: &str = "steps";

/// `others` are the commands that it may run and that have no tool of their own.
pub(super) fn tool(has_siblings: bool, others: &[Tool]) -> Tool {
    let mut description = String::from(
        r#"Run several steps in one call; any failure but a wait's stops it. A step is a line, "fill @e1 'Ann Lee'", or its words, ["click","[button] Save","--force"]."#,
    );
    if has_siblings {
        description += " Each other tool is a step (get_text is `get text`).";
    }
    if !others.is_empty() {
        description += &format!(
            " {}: {}",
            if has_siblings { "Also" } else { "Steps" },
            summary(others)
        );
    }
    let step =
        json!({"anyOf": [{"type": "string"}, {"type": "array", "items": {"type": "string"}}]});
    let schema = object_schema(
        Map::from_iter([(NAME.into(), json!({"type": "array", "items": step}))]),
        vec![NAME.into()],
    );
    Tool {
        name: NAME.into(),
        description,
        schema,
        read_only: false,
        path: Vec::new(),
        arguments: Vec::new(),
    }
}

/// Each command with its positional arguments, as `tab list|new [URL]`. A wrong step's error gives its whole usage.
fn summary(tools: &[Tool]) -> String {
    let group = |tool: &Tool| tool.path[..tool.path.len() - 1].to_vec();
    let own = |tool: &Tool| {
        let slots = tool
            .arguments
            .iter()
            .filter(|argument| argument.is_positional())
            .cloned();
        crate::commands::usage(
            &tool.path[tool.path.len() - 1..],
            &clap::Command::new("").args(slots),
        )
        .replace("TARGET", "T")
    };
    let family = |members: &[Tool]| {
        let verbs = members.iter().map(own).collect::<Vec<_>>().join(", ");
        if members[0].path.len() == 1 {
            verbs
        } else {
            format!("{} ({verbs})", group(&members[0]).join(" "))
        }
    };
    tools
        .chunk_by(|one, next| group(one) == group(next))
        .map(family)
        .collect::<Vec<_>>()
        .join(", ")
        + ". T is a target."
}

/// The whole list is checked before any of it runs.
pub(super) fn steps(
    arguments: &Map<String, Value>,
    listable: Option<&[String]>,
    secrets: &Secrets,
) -> Result<Vec<Step>> {
    let steps = match arguments.get(NAME) {
        Some(Value::String(lines)) => parse_list(lines, NAME, secrets)?,
        Some(list @ Value::Array(_)) => parse_list(&list.to_string(), NAME, secrets)?,
        _ => return Err(Error::invalid("\"steps\" must be a list of steps")),
    };
    match steps
        .iter()
        .position(|step| listable.is_some_and(|commands| !commands.contains(&step.command())))
    {
        Some(index) => Err(Error::new(
            Code::PolicyDenied,
            format!("--tools leaves out `{}`", steps[index].command()),
        )
        .with_step(index)),
        None if steps.is_empty() => Err(Error::invalid("there are no steps")),
        None => Ok(steps),
    }
}
