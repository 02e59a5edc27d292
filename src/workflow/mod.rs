//! Workflow files: named steps with inputs, run in one browser. `docs/workflows.md` describes them.

mod action;
mod file;
mod run;
mod template;

use std::path::PathBuf;

pub use file::Workflow;
pub use run::Run;
use serde_json::{Map, Value};
#[cfg(feature = "serve")]
pub use template::fill;

use crate::commands::Secrets;
use crate::deadline::Cancel;
use crate::engine::{Engine, Response};
use crate::error::{Error, Result};
use crate::files::{parse_json, read_text};

/// `browse run`.
#[derive(Debug, clap::Args)]
pub struct RunFile {
    /// The workflow file
    file: PathBuf,
    /// The text for {{NAME}}. May be repeated
    #[arg(long, value_name = "NAME=VALUE")]
    input: Vec<String>,
    /// Inputs of any JSON type, as an object or a file that holds one
    #[arg(long, value_name = "JSON|FILE")]
    inputs: Option<String>,
    /// Which of the file's workflows to run [default: the first]
    #[arg(long, value_name = "NAME")]
    workflow: Option<String>,
}

impl RunFile {
    pub fn run(&self, engine: Engine, secrets: &Secrets) -> Result<Response> {
        let (workflow, inputs) = (Workflow::read(&self.file)?, self.read_inputs()?);
        let run = Run {
            name: self.workflow.as_deref(),
            inputs: &inputs,
            secrets,
            cancel: &Cancel::default(),
            on_step: &mut |_, _| {},
        };
        Ok(workflow.run(engine, run))
    }

    fn read_inputs(&self) -> Result<Map<String, Value>> {
        let typed = self
            .inputs
            .as_deref()
            .map(|given| match given.trim_start().starts_with('{') {
                true => parse_json(given, "--inputs"),
                false => parse_json(&read_text(given.as_ref())?, given),
            });
        let Value::Object(mut inputs) = typed.unwrap_or(Ok(Map::new().into()))? else {
            return Err(Error::invalid("--inputs is not a JSON object"));
        };
        for pair in &self.input {
            let (name, value) = pair
                .split_once('=')
                .ok_or_else(|| Error::invalid("--input takes NAME=VALUE"))?;
            inputs.insert(name.trim().into(), value.into());
        }
        Ok(inputs)
    }
}
