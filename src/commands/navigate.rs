//! Going to pages.

use clap::Args;
use serde_json::json;

use super::{Handler, Kind, Outcome, family};
use crate::error::Result;
use crate::page::{Address, LoadState, Page, Visit};

family!(Open, Back, Forward, Reload, Close);

impl From<Visit> for Outcome {
    fn from(visit: Visit) -> Self {
        Self {
            file: visit.file.clone(),
            ..Self::value(json!(visit))
        }
    }
}

/// Go to a URL or a local file, and wait until the page has settled. Gives `url`, `title` and `status`
#[derive(Debug, Args)]
pub struct Open {
    url: Address,
    /// How far the page has to load
    #[arg(long, value_name = "STATE")]
    wait_until: Option<LoadState>,
}

impl Handler for Open {
    fn kind(&self) -> Kind {
        Kind::Navigate
    }

    fn address(&self) -> Option<&Address> {
        Some(&self.url)
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        page.navigation()
            .open(&self.url, self.wait_until)
            .map(Into::into)
    }
}

/// Go to the previous page
#[derive(Debug, Args)]
pub struct Back;

impl Handler for Back {
    fn kind(&self) -> Kind {
        Kind::Navigate
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        page.navigation().go(-1).map(Into::into)
    }
}

/// Go to the next page
#[derive(Debug, Args)]
pub struct Forward;

impl Handler for Forward {
    fn kind(&self) -> Kind {
        Kind::Navigate
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        page.navigation().go(1).map(Into::into)
    }
}

/// Load the page again
#[derive(Debug, Args)]
pub struct Reload;

impl Handler for Reload {
    fn kind(&self) -> Kind {
        Kind::Navigate
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        page.navigation().reload().map(Into::into)
    }
}

/// End the browser. A later `open` starts a fresh one; the end of the call needs no `close`
#[derive(Debug, Args)]
pub struct Close;

impl Handler for Close {
    fn kind(&self) -> Kind {
        Kind::Close
    }

    /// The browser is the engine's to end.
    fn run(&self, _: Page<'_>) -> Result<Outcome> {
        Ok(Outcome::default())
    }
}
