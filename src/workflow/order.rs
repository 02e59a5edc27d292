//! A workflow step as it is written in the file, and the order in which such steps run.

use std::collections::HashSet;

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::error::{Error, Result, unknown};

/// How many of the steps that a cycle blocks are named in the error.
const MAX_NAMED_STEPS: usize = 10;

/// An entry of a workflow's `steps`.
#[derive(Deserialize)]
#[serde(
    rename_all = "camelCase",
    expecting = "an object with an \"id\" and an \"action\""
)]
pub struct StepDefinition {
    pub id: String,
    /// The name of one of the file's `tools`. What the step does is in `params`.
    #[serde(rename = "action")]
    pub tool: String,
    #[serde(default)]
    pub params: Map<String, Value>,
    #[serde(default)]
    depends_on: Vec<String>,
    #[serde(default)]
    pub optional: bool,
    pub default_value: Option<Value>,
}

/// Returns the steps in the order in which they run. The next is always the first step in the file
/// whose `dependsOn` have all run.
pub fn sort(mut waiting: Vec<StepDefinition>) -> Result<Vec<StepDefinition>> {
    check_ids(&waiting)?;
    let mut sorted = Vec::new();
    let mut done = HashSet::new();
    while let Some(index) = waiting
        .iter()
        .position(|step| step.depends_on.iter().all(|id| done.contains(id)))
    {
        let step = waiting.remove(index);
        done.insert(step.id.clone());
        sorted.push(step);
    }
    if waiting.is_empty() {
        return Ok(sorted);
    }
    let blocked: Vec<_> = waiting
        .iter()
        .take(MAX_NAMED_STEPS)
        .map(|step| format!("{:?}", step.id))
        .collect();
    let blocked = blocked.join(", ");
    Err(Error::invalid(format!(
        "dependsOn has a cycle, so these steps can never run: {blocked}"
    )))
}

/// Checks that the ids are unique, and that `dependsOn` names no others.
fn check_ids(steps: &[StepDefinition]) -> Result<()> {
    let mut ids = HashSet::new();
    for step in steps {
        if !ids.insert(step.id.as_str()) {
            return Err(Error::invalid(format!(
                "two steps have the id {:?}",
                step.id
            )));
        }
    }
    for step in steps {
        if let Some(id) = step.depends_on.iter().find(|id| !ids.contains(id.as_str())) {
            let error = unknown("id", id, steps.iter().map(|step| step.id.as_str()));
            return Err(error.context(format_args!("step {:?}: dependsOn", step.id)));
        }
    }
    Ok(())
}
