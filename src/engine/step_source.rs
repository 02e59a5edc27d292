//! The flags that give an operation its steps.

use std::path::PathBuf;

use clap::Args;

use crate::codegen::RecordOptions;
use crate::commands::Step;

#[derive(Debug, Args)]
pub struct StepSource {
    /// The steps: a JSON array, JSON Lines, or one plain step a line. `execute` also reads them
    /// from stdin
    #[arg(long, value_name = "STEPS", conflicts_with = "commands_file")]
    pub commands: Option<String>,
    /// A file of steps, in any form that --commands takes; - is stdin
    #[arg(long, value_name = "FILE")]
    pub commands_file: Option<PathBuf>,
    #[command(flatten)]
    pub record: RecordOptions,
    /// The steps, once the front end has read them.
    #[arg(skip)]
    pub steps: Vec<Step>,
}

impl StepSource {
    pub fn is_given(&self) -> bool {
        self.commands.is_some() || self.commands_file.is_some()
    }
}
