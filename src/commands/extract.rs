//! The command that extracts structured data.

use clap::Args;

use super::command::{Command, family};
use super::outcome::Outcome;
use super::playwright::{Code, Codegen, NoCode};
use super::traits::{Effect, Input, OutputKind, Traits, WaitFor};
use crate::error::Result;
use crate::page::Page;
use crate::page::Schema;

family!(Extract);

/// Data in the shape of a schema, such as
/// {"title":"h1","items":{"each":".card","fields":{"url":"a@href"}}}. A field with no match is
/// null. SCHEMA is JSON, or a file that holds it
#[derive(Debug, Args)]
pub struct Extract {
    schema: Schema,
}

impl Command for Extract {
    fn traits(&self) -> Traits<'_> {
        Traits {
            wait: WaitFor::SettledPage,
            effect: Effect::None,
            input: Input::None,
            output: OutputKind::Value,
            needs_request_log: false,
        }
    }

    fn check(&self) -> Result<()> {
        Ok(())
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        page.retry(|| page.content().region(None)?.data(&self.schema))
            .map(Outcome::data)
    }

    fn playwright(&self, _: &Codegen<'_>) -> Code {
        Err(NoCode::Unsupported)
    }
}
