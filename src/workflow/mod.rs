//! Workflow files: named steps with inputs, which run in one browser.
//!
//! `docs/workflows.md` describes the format. A file is checked and sorted when it is read. Each of
//! its steps becomes an ordinary step only when its turn comes, because its placeholders may name
//! the outputs of earlier ones.

mod action;
mod file;
mod javascript;
mod order;
mod run;
mod template;

use std::path::PathBuf;

pub use file::Workflow;
#[cfg(feature = "serve")]
pub use run::FinishedStep;
pub use run::RunOptions;
use serde_json::{Map, Value};
#[cfg(feature = "serve")]
pub use template::fill;

use crate::commands::Secrets;
use crate::deadline::Cancel;
use crate::engine::{Engine, Response};
use crate::error::{Error, Result};
use crate::files::{parse_json, read_text};

/// The arguments of `browse run`.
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
    /// Runs the workflow. Fails if the file or the inputs cannot be read.
    pub fn run(&self, engine: Engine, secrets: &Secrets) -> Result<Response> {
        let workflow = Workflow::read(&self.file)?;
        let options = RunOptions {
            name: self.workflow.as_deref(),
            inputs: &self.read_inputs()?,
            secrets,
            cancel: &Cancel::default(),
            on_step: &mut |_| {},
        };
        Ok(workflow.run(engine, options))
    }

    /// Merges `--inputs` and `--input`. The latter wins.
    fn read_inputs(&self) -> Result<Map<String, Value>> {
        let json = match &self.inputs {
            Some(text) if text.trim_start().starts_with('{') => parse_json(text, "--inputs")?,
            Some(path) => parse_json(&read_text(path.as_ref())?, path)?,
            None => Map::new().into(),
        };
        let Value::Object(mut inputs) = json else {
            return Err(Error::invalid("--inputs is not a JSON object"));
        };
        for pair in &self.input {
            let Some((name, value)) = pair.split_once('=') else {
                return Err(Error::invalid("--input takes NAME=VALUE"));
            };
            inputs.insert(name.trim().into(), value.into());
        }
        Ok(inputs)
    }
}
