//! Commands that load pages, and the one that ends the browser.

use clap::Args;

use super::command::{Command, family};
use super::outcome::Outcome;
use super::playwright::{Code, Codegen, goto};
use super::traits::{Effect, Input, OutputKind, Traits, WaitFor};
use crate::error::Result;
use crate::page::{Address, LoadState, Page};

family!(Open, Back, Forward, Reload, Close);

/// Go to a URL or a local file, and wait until the page has settled. Gives `url`, `title` and `status`
#[derive(Debug, Args)]
pub struct Open {
    url: Address,
    /// How far the page has to load
    #[arg(long, value_name = "STATE")]
    wait_until: Option<LoadState>,
}

impl Command for Open {
    fn traits(&self) -> Traits<'_> {
        Traits {
            wait: WaitFor::Navigation,
            effect: Effect::OpensPage,
            input: Input::Url(&self.url),
            output: OutputKind::Value,
            needs_request_log: false,
        }
    }

    fn check(&self) -> Result<()> {
        Ok(())
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        page.navigation()
            .open(&self.url, self.wait_until)
            .map(Into::into)
    }

    fn playwright(&self, cx: &Codegen<'_>) -> Code {
        Ok(goto(&cx.address(&self.url), cx.facts))
    }
}

/// Go to the previous page
#[derive(Debug, Args)]
pub struct Back;

impl Command for Back {
    fn traits(&self) -> Traits<'_> {
        Traits {
            wait: WaitFor::Navigation,
            effect: Effect::Page,
            input: Input::None,
            output: OutputKind::Value,
            needs_request_log: false,
        }
    }

    fn check(&self) -> Result<()> {
        Ok(())
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        page.navigation().go(-1).map(Into::into)
    }

    fn playwright(&self, _: &Codegen<'_>) -> Code {
        Ok("await page.goBack();".into())
    }
}

/// Go to the next page
#[derive(Debug, Args)]
pub struct Forward;

impl Command for Forward {
    fn traits(&self) -> Traits<'_> {
        Traits {
            wait: WaitFor::Navigation,
            effect: Effect::Page,
            input: Input::None,
            output: OutputKind::Value,
            needs_request_log: false,
        }
    }

    fn check(&self) -> Result<()> {
        Ok(())
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        page.navigation().go(1).map(Into::into)
    }

    fn playwright(&self, _: &Codegen<'_>) -> Code {
        Ok("await page.goForward();".into())
    }
}

/// Load the page again
#[derive(Debug, Args)]
pub struct Reload;

impl Command for Reload {
    fn traits(&self) -> Traits<'_> {
        Traits {
            wait: WaitFor::Navigation,
            effect: Effect::Page,
            input: Input::None,
            output: OutputKind::Value,
            needs_request_log: false,
        }
    }

    fn check(&self) -> Result<()> {
        Ok(())
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        page.navigation().reload().map(Into::into)
    }

    fn playwright(&self, _: &Codegen<'_>) -> Code {
        Ok("await page.reload();".into())
    }
}

/// End the browser. A later `open` starts a fresh one. You do not need it at the end of a call
#[derive(Debug, Args)]
pub struct Close;

impl Command for Close {
    fn traits(&self) -> Traits<'_> {
        Traits {
            wait: WaitFor::BrowserExit,
            effect: Effect::OutsidePage,
            input: Input::None,
            output: OutputKind::Value,
            needs_request_log: false,
        }
    }

    fn check(&self) -> Result<()> {
        Ok(())
    }

    fn run(&self, _: Page<'_>) -> Result<Outcome> {
        // The engine owns the browser, and ends it for a command that waits for its exit.
        Ok(Outcome::default())
    }

    fn playwright(&self, cx: &Codegen<'_>) -> Code {
        cx.only_standalone("await context.close();")
    }
}
