//! Data out of the page.

use clap::Args;

use super::{Handler, Kind, Outcome, family};
use crate::error::Result;
use crate::page::Page;
use crate::page::extract::Schema;

family!(Extract);

/// Data in the shape of a schema, as {"title":"h1","items":{"each":".card","fields":{"url":"a@href"}}}. What is missing is null
#[derive(Debug, Args)]
pub struct Extract {
    /// JSON, or a file that holds it
    schema: Schema,
}

impl Handler for Extract {
    fn kind(&self) -> Kind {
        Kind::Read
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        page.retry(|| page.content().region(None)?.data(&self.schema))
            .map(Outcome::value)
    }
}
