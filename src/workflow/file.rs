//! Reads and checks a workflow file. Other programs read the same format, so unknown keys are
//! ignored.

use std::collections::BTreeSet;
use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::action::Action;
use super::order::{self, StepDefinition};
use super::template::{self, Source};
use crate::error::{Error, Result, unknown};
use crate::files::{parse_json, read_text};

const MAX_STEPS: usize = 10_000;

/// The only type of tool that we run. A step may also name it without the file declaring it.
const BROWSER_TOOL: &str = "browser";

/// A workflow file that has been checked.
#[derive(Clone)]
pub struct Workflow {
    /// The file's `id`, or else its name without the extension.
    pub id: String,
    json: Value,
    flows: Vec<Flow>,
}

/// An entry of the file's `workflows`.
#[derive(Clone)]
pub(super) struct Flow {
    pub name: String,
    /// The steps, in the order in which they run.
    pub tasks: Vec<Task>,
}

/// A step of a workflow. It becomes a [`crate::commands::Step`] once its placeholders have values.
#[derive(Clone)]
pub(super) struct Task {
    pub id: String,
    pub action: Action,
    /// The names of the placeholders in its params and in its tool's.
    pub placeholders: Vec<String>,
    pub optional: bool,
    /// The output of an optional step that fails.
    pub default: Option<Value>,
}

/// An entry of the file's `tools`.
#[derive(Deserialize)]
#[serde(expecting = "an object with a \"name\"")]
struct ToolDefinition {
    name: String,
    #[serde(rename = "type")]
    kind: Option<String>,
    /// Defaults for the params of the steps that use this tool.
    #[serde(default)]
    params: Map<String, Value>,
}

impl Workflow {
    pub fn read(path: &Path) -> Result<Self> {
        let source = path.display().to_string();
        Self::from_json(&parse_json(&read_text(path)?, &source)?, &source)
    }

    /// Checks the content of a workflow file. `source` names it in errors.
    pub fn from_json(json: &Value, source: &str) -> Result<Self> {
        let file_stem = Path::new(source)
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy();
        Ok(Self {
            id: json["id"].as_str().unwrap_or(&file_stem).into(),
            json: json.clone(),
            flows: read_flows(json).map_err(|error| error.context(source))?,
        })
    }

    /// Returns the file's content, which a job stores so that any worker can run it.
    #[cfg_attr(not(feature = "serve"), expect(dead_code))]
    pub fn json(&self) -> &Value {
        &self.json
    }

    /// Returns the flow with this name, or the first one if no name is given.
    pub(super) fn flow(&self, name: Option<&str>) -> Result<&Flow> {
        self.flows
            .iter()
            .find(|flow| name.is_none_or(|name| name == flow.name))
            .ok_or_else(|| {
                let known = self.flows.iter().map(|flow| flow.name.as_str());
                unknown("workflow", name.unwrap_or_default(), known)
            })
    }

    /// Fails if an input is missing. One that only optional steps use may be.
    pub fn check_inputs(&self, name: Option<&str>, inputs: &Map<String, Value>) -> Result<()> {
        let missing: BTreeSet<_> = self
            .flow(name)?
            .tasks
            .iter()
            .filter(|task| !task.optional)
            .flat_map(|task| &task.placeholders)
            .filter(|name| Source::of(name) == Source::Input)
            .filter(|name| template::input(inputs, name).is_none())
            .collect();
        let Some(first) = missing.first() else {
            return Ok(());
        };
        let names: Vec<_> = missing.iter().map(|name| format!("{name:?}")).collect();
        let plural = if names.len() == 1 { "" } else { "s" };
        let message = format!("the workflow needs the input{plural} {}", names.join(", "));
        Err(Error::invalid(message).hint(format!("On the command line: --input {first}=VALUE")))
    }
}

fn decode<T: DeserializeOwned>(json: &Value) -> Result<T> {
    T::deserialize(json).map_err(|cause| Error::invalid(cause.to_string()))
}

fn read_flows(file: &Value) -> Result<Vec<Flow>> {
    let tools: Option<Vec<ToolDefinition>> =
        decode(&file["tools"]).map_err(|error| error.context("tools"))?;
    let tools = tools.unwrap_or_default();
    let Some(listed) = file["workflows"]
        .as_array()
        .filter(|flows| !flows.is_empty())
    else {
        return Err(Error::invalid("it has no \"workflows\"")
            .hint("A plain list of steps is run by `browse execute --commands-file`."));
    };
    let mut flows = Vec::new();
    for flow in listed {
        flows.push(Flow {
            name: flow["name"].as_str().unwrap_or_default().into(),
            tasks: read_tasks(&flow["steps"], &tools)?,
        });
    }
    Ok(flows)
}

fn read_tasks(steps: &Value, tools: &[ToolDefinition]) -> Result<Vec<Task>> {
    let steps = steps.as_array().map(Vec::as_slice).unwrap_or_default();
    if steps.is_empty() || steps.len() > MAX_STEPS {
        return Err(Error::invalid(format!(
            "a workflow has from 1 to {MAX_STEPS} \"steps\""
        )));
    }
    let mut definitions = Vec::new();
    for (index, step) in steps.iter().enumerate() {
        definitions
            .push(decode(step).map_err(|error| error.context(format_args!("step {index}")))?);
    }
    let mut tasks = Vec::new();
    for step in order::sort(definitions)? {
        let place = format!("step {:?}", step.id);
        let task = read_task(step, tools, &tasks).map_err(|error| error.context(place))?;
        tasks.push(task);
    }
    Ok(tasks)
}

/// Checks one step. It may use the outputs of the `earlier` ones only.
fn read_task(step: StepDefinition, tools: &[ToolDefinition], earlier: &[Task]) -> Result<Task> {
    let defaults = tool_params(&step.tool, tools)?;
    let placeholders: Vec<_> = step
        .params
        .values()
        .chain(defaults.values())
        .flat_map(template::names)
        .collect();
    for name in &placeholders {
        if let Source::Output { id, .. } = Source::of(name)
            && earlier.iter().all(|task| task.id != id)
        {
            let placeholder = template::placeholder(name);
            return Err(Error::invalid(format!(
                "{placeholder} is not the output of an earlier step"
            ))
            .hint("Check the id, and name it in dependsOn."));
        }
    }
    Ok(Task {
        id: step.id,
        action: Action::new(step.params, defaults)?,
        placeholders,
        optional: step.optional,
        default: step.default_value,
    })
}

/// Returns the params of the named tool, which must be a browser.
fn tool_params(name: &str, tools: &[ToolDefinition]) -> Result<Map<String, Value>> {
    let Some(tool) = tools.iter().find(|tool| tool.name == name) else {
        if name == BROWSER_TOOL {
            return Ok(Map::new());
        }
        return Err(unknown(
            "tool",
            name,
            tools.iter().map(|tool| tool.name.as_str()),
        ));
    };
    match &tool.kind {
        Some(kind) if kind != BROWSER_TOOL => Err(Error::invalid(format!(
            "its tool is of the type {kind:?}, and only {BROWSER_TOOL:?} is known here"
        ))),
        _ => Ok(tool.params.clone()),
    }
}
