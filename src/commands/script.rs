//! Commands that run the caller's own code.

use clap::Args;

use super::arguments::Script;
use super::command::{Command, family};
use super::outcome::Outcome;
use super::playwright::{Code, Codegen, NoCode};
use super::traits::{Effect, Input, OutputKind, Traits, WaitFor};
use crate::error::Result;
use crate::page::{Page, Target};

family!(Eval, RunCode);

/// Run an expression, statements, or a function that is called with the target. Gives the awaited result as JSON
#[derive(Debug, Args)]
pub struct Eval {
    #[arg(value_name = "JS")]
    script: Script,
    target: Option<Target>,
}

impl Command for Eval {
    fn traits(&self) -> Traits<'_> {
        Traits {
            wait: WaitFor::SettledPage,
            effect: Effect::Page,
            input: Input::Script,
            output: OutputKind::Value,
            needs_request_log: false,
        }
    }

    fn check(&self) -> Result<()> {
        Ok(())
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        page.scripts()
            .eval(&self.script, self.target.as_ref())
            .map(Outcome::data)
    }

    fn playwright(&self, cx: &Codegen<'_>) -> Code {
        let evaluate = format!("evaluate({})", cx.script(&self.script));
        match &self.target {
            Some(target) => cx.call(target, &evaluate),
            None => Ok(format!("await page.{evaluate};")),
        }
    }
}

/// Run Playwright code in Node.js: a function of `page`, or statements that have `page`, `context` and `browser`. Gives what it returns
#[derive(Debug, Args)]
pub struct RunCode {
    #[arg(value_name = "JS")]
    code: Script,
}

impl Command for RunCode {
    fn traits(&self) -> Traits<'_> {
        Traits {
            wait: WaitFor::SettledIfAnyTab,
            effect: Effect::Page,
            input: Input::Program,
            output: OutputKind::Value,
            needs_request_log: false,
        }
    }

    fn check(&self) -> Result<()> {
        Ok(())
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        page.scripts().run_playwright(&self.code).map(Outcome::data)
    }

    fn playwright(&self, cx: &Codegen<'_>) -> Code {
        // The code is not repeated, because it may hold a password that was never declared.
        if cx.is_standalone() {
            Ok("// The code as it was given.".into())
        } else {
            Err(NoCode::Unsupported)
        }
    }
}
