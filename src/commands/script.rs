//! Running the caller's code.

use clap::Args;

use super::{Handler, Kind, Outcome, family};
use crate::error::Result;
use crate::page::{Page, Target};

family!(Eval, RunCode);

/// Run an expression, statements, or a function that is called with the target. Gives the awaited result as JSON
#[derive(Debug, Args)]
pub struct Eval {
    #[arg(value_name = "JS")]
    script: String,
    target: Option<Target>,
}

impl Handler for Eval {
    fn kind(&self) -> Kind {
        Kind::Read
    }

    fn runs_script(&self) -> bool {
        true
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        page.scripts()
            .eval(&self.script, self.target.as_ref())
            .map(Outcome::value)
    }
}

/// Run Playwright code in Node.js: a function of `page`, or statements that have `page`, `context` and `browser`. Gives what it returns
#[derive(Debug, Args)]
pub struct RunCode {
    #[arg(value_name = "JS")]
    code: String,
}

impl Handler for RunCode {
    fn kind(&self) -> Kind {
        Kind::Inspect
    }

    fn runs_script(&self) -> bool {
        true
    }

    fn runs_program(&self) -> bool {
        true
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        page.scripts()
            .run_playwright(&self.code)
            .map(Outcome::value)
    }
}
