//! Reads a workflow file, and puts its steps in order. Keys that other engines use and we do not are passed over.

use std::collections::HashSet;
use std::path::Path;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::action::Action;
use super::template;
use super::template::Name;
use crate::error::{Error, Result, unknown};
use crate::files::{parse_json, read_text};

const MOST_STEPS: usize = 10_000;

#[derive(Deserialize)]
struct Tool {
    name: String,
    r#type: Option<String>,
    #[serde(default)]
    params: Map<String, Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Written {
    id: String,
    action: String,
    #[serde(default)]
    params: Map<String, Value>,
    #[serde(default)]
    depends_on: Vec<String>,
    #[serde(default)]
    optional: bool,
    default_value: Option<Value>,
}

/// A step of a workflow.
#[derive(Clone)]
pub(super) struct Task {
    pub id: String,
    pub action: Action,
    /// The tool's, which the step's own override.
    pub defaults: Map<String, Value>,
    /// The placeholders in it.
    pub names: Vec<String>,
    pub optional: bool,
    pub default: Option<Value>,
}

#[derive(Clone)]
pub struct Workflow {
    pub id: String,
    json: Value,
    /// Each of the file's `workflows`, by name, with its steps in the order that they run in.
    flows: Vec<(String, Vec<Task>)>,
}

impl Workflow {
    pub fn read(path: &Path) -> Result<Self> {
        let source = path.display().to_string();
        Self::from_json(&parse_json(&read_text(path)?, &source)?, &source)
    }

    pub fn from_json(json: &Value, source: &str) -> Result<Self> {
        let read = || {
            let tools: Option<Vec<Tool>> =
                decode(&json["tools"]).map_err(|error| error.context("tools"))?;
            let listed = json["workflows"]
                .as_array()
                .filter(|flows| !flows.is_empty());
            let listed = listed.ok_or_else(|| {
                Error::invalid("it has no \"workflows\"")
                    .hint("A plain list of steps is run by `browse execute --commands-file`.")
            })?;
            let flow = |flow: &Value| {
                let name = flow["name"].as_str().unwrap_or_default().to_owned();
                tasks(&flow["steps"], tools.as_deref().unwrap_or_default())
                    .map(|tasks| (name, tasks))
            };
            listed.iter().map(flow).collect::<Result<_>>()
        };
        let stem = Path::new(source)
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy();
        let id = json["id"].as_str().unwrap_or(&stem).into();
        Ok(Self {
            id,
            json: json.clone(),
            flows: read().map_err(|error| error.context(source))?,
        })
    }

    #[cfg_attr(not(feature = "serve"), expect(dead_code))]
    pub fn json(&self) -> &Value {
        &self.json
    }

    /// The first, unless one is named.
    pub(super) fn flow(&self, name: Option<&str>) -> Result<&(String, Vec<Task>)> {
        let found = self
            .flows
            .iter()
            .find(|(own, _)| name.is_none_or(|name| name == own));
        found.ok_or_else(|| {
            unknown(
                "workflow",
                name.unwrap_or_default(),
                self.flows.iter().map(|(own, _)| own.as_str()),
            )
        })
    }

    /// Refuses inputs without which a step that is not optional cannot run.
    pub fn check_inputs(&self, name: Option<&str>, inputs: &Map<String, Value>) -> Result<()> {
        let needed = self
            .flow(name)?
            .1
            .iter()
            .filter(|task| !task.optional)
            .flat_map(|task| &task.names);
        let mut missing: Vec<_> = needed
            .filter(|name| {
                matches!(Name::of(name), Name::Input) && template::input(inputs, name).is_none()
            })
            .collect();
        missing.sort();
        missing.dedup();
        let Some(first) = missing.first() else {
            return Ok(());
        };
        let names = missing
            .iter()
            .map(|name| format!("{name:?}"))
            .collect::<Vec<_>>()
            .join(", ");
        let error = Error::invalid(format!(
            "the workflow needs the input{} {names}",
            if missing.len() == 1 { "" } else { "s" }
        ));
        Err(error.hint(format!("On the command line: --input {first}=VALUE")))
    }
}

fn decode<T: for<'a> Deserialize<'a>>(json: &Value) -> Result<T> {
    T::deserialize(json).map_err(|cause| Error::invalid(cause.to_string()))
}

fn tasks(steps: &Value, tools: &[Tool]) -> Result<Vec<Task>> {
    let steps = steps
        .as_array()
        .filter(|steps| (1..=MOST_STEPS).contains(&steps.len()));
    let steps = steps.ok_or_else(|| {
        Error::invalid(format!("a workflow has from 1 to {MOST_STEPS} \"steps\""))
    })?;
    let read = |(index, step)| {
        decode::<Written>(step).map_err(|error| error.context(format_args!("step {index}")))
    };
    let mut tasks = Vec::<Task>::new();
    for step in in_order(steps.iter().enumerate().map(read).collect::<Result<_>>()?)? {
        let place = format!("step {:?}", step.id);
        tasks.push(task(step, tools, &tasks).map_err(|error| error.context(place))?);
    }
    Ok(tasks)
}

/// Each time, the first step in the file whose `dependsOn` have all run.
fn in_order(mut waiting: Vec<Written>) -> Result<Vec<Written>> {
    let mut ids = HashSet::new();
    if let Some(twice) = waiting.iter().find(|step| !ids.insert(step.id.as_str())) {
        return Err(Error::invalid(format!(
            "two steps have the id {:?}",
            twice.id
        )));
    }
    for step in &waiting {
        if let Some(stray) = step.depends_on.iter().find(|id| !ids.contains(id.as_str())) {
            return Err(
                unknown("id", stray, waiting.iter().map(|step| step.id.as_str()))
                    .context(format_args!("step {:?}: dependsOn", step.id)),
            );
        }
    }
    let (mut ordered, mut done) = (Vec::new(), HashSet::new());
    while let Some(next) = waiting
        .iter()
        .position(|step| step.depends_on.iter().all(|id| done.contains(id)))
    {
        done.insert(waiting[next].id.clone());
        ordered.push(waiting.remove(next));
    }
    let stuck: Vec<_> = waiting
        .iter()
        .take(10)
        .map(|step| format!("{:?}", step.id))
        .collect();
    if stuck.is_empty() {
        Ok(ordered)
    } else {
        Err(Error::invalid(format!(
            "dependsOn has a cycle, which holds up {}",
            stuck.join(", ")
        )))
    }
}

fn task(step: Written, tools: &[Tool], earlier: &[Task]) -> Result<Task> {
    let defaults = match tools.iter().find(|tool| tool.name == step.action) {
        Some(Tool {
            r#type: Some(kind), ..
        }) if kind != "browser" => {
            return Err(Error::invalid(format!(
                "its tool is of the type {kind:?}, and only \"browser\" is known here"
            )));
        }
        Some(tool) => tool.params.clone(),
        None if step.action == "browser" => Map::new(),
        None => {
            return Err(unknown(
                "tool",
                &step.action,
                tools.iter().map(|tool| tool.name.as_str()),
            ));
        }
    };
    let names = template::names(&Value::from(vec![step.params.clone(), defaults.clone()]));
    for name in &names {
        if let Name::Output { id, .. } = Name::of(name)
            && earlier.iter().all(|task| task.id != id)
        {
            return Err(Error::invalid(format!(
                "{{{{{name}}}}} is not the output of an earlier step"
            ))
            .hint("Check the id, and name it in dependsOn."));
        }
    }
    Ok(Task {
        id: step.id,
        action: Action::new(step.params)?,
        defaults,
        names,
        optional: step.optional,
        default: step.default_value,
    })
}
