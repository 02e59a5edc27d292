//! The limits that a caller sets. No step can loosen them.

use std::path::PathBuf;
use std::str::FromStr;

use regex::{Regex, RegexBuilder};

use crate::commands::{Step, command_path};
use crate::error::{Code, Error, Result};
use crate::page::{Address, Confirm, SecretEntryPolicy, Target};
use crate::security::{OriginPattern, OriginRules};

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Guardrails")]
pub struct Policy {
    /// Reach only this origin, host or *.host. May be repeated
    #[arg(long, value_name = "ORIGIN", value_delimiter = ',')]
    pub allow_origin: Vec<OriginPattern>,
    /// Never reach this origin, host or *.host. May be repeated
    #[arg(long, value_name = "ORIGIN", value_delimiter = ',')]
    pub block_origin: Vec<OriginPattern>,
    /// Let the caller of mcp, agent or serve use this file or folder, besides the output folder. May be repeated
    #[arg(long, value_name = "PATH")]
    pub allow_path: Vec<PathBuf>,
    /// Refuse the step after this many
    #[arg(long, value_name = "N")]
    pub max_steps: Option<u64>,
    /// Refuse a command, as eval or "cookies list". May be repeated
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub deny_command: Vec<CommandName>,
    /// Refuse to activate a control whose name matches, in any case. May be repeated
    #[arg(long, value_name = "REGEX", value_parser = case_blind)]
    pub confirm: Vec<Regex>,
    /// Refuse to activate this control, or one inside it. May be repeated
    #[arg(long, value_name = "TARGET")]
    pub confirm_target: Vec<Target>,
    /// Allow the control of this name after all. May be repeated
    #[arg(long, value_name = "NAME")]
    pub approve: Vec<String>,
    /// Let {{secret.NAME}} stand for this environment variable, and mask its value. May be repeated
    #[arg(long, value_name = "NAME")]
    pub secret: Vec<String>,
    /// The caller has no shell, so `allow_path` holds.
    #[arg(skip)]
    pub confined: bool,
    /// Set while a step of a model runs.
    #[arg(skip)]
    pub typing: Option<SecretEntryPolicy>,
}

/// A command's own words, whichever alias named it.
#[derive(Clone, Debug)]
pub struct CommandName(Vec<String>);

impl FromStr for CommandName {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        command_path(name).map(Self)
    }
}

fn case_blind(pattern: &str) -> Result<Regex, regex::Error> {
    RegexBuilder::new(pattern).case_insensitive(true).build()
}

fn denied(message: String) -> Error {
    Error::new(Code::PolicyDenied, message)
}

impl Policy {
    pub fn origins(&self) -> OriginRules {
        OriginRules {
            allowed: self.allow_origin.clone(),
            blocked: self.block_origin.clone(),
        }
    }

    pub fn confirmations(&self) -> Confirm {
        Confirm {
            names: self.confirm.clone(),
            targets: self.confirm_target.clone(),
            approved: self.approve.clone(),
            typing: self.typing.clone(),
        }
    }

    /// `words` are a step's, or an operation's name.
    pub fn check_command(&self, words: &[String]) -> Result<()> {
        match self
            .deny_command
            .iter()
            .find(|name| words.starts_with(&name.0))
        {
            Some(name) => Err(denied(format!(
                "--deny-command forbids `{}`",
                name.0.join(" ")
            ))),
            None => Ok(()),
        }
    }

    /// The caller's own script could do whatever a guarded control or a denied `eval` does.
    fn check_script(&self) -> Result<()> {
        if !self.confirm.is_empty() || !self.confirm_target.is_empty() {
            return Err(denied(
                "the caller's own script cannot run under --confirm or --confirm-target".into(),
            ));
        }
        self.check_command(&["eval".into()])
            .map_err(|error| error.context("it runs the caller's script"))
    }

    pub fn check_address(&self, address: &Address) -> Result<()> {
        if address.is_script() {
            self.check_script()
        } else {
            Ok(())
        }
    }

    /// `taken` steps have run before this one.
    pub fn check_step(&self, step: &Step, taken: u64) -> Result<()> {
        if let Some(most) = self.max_steps.filter(|most| taken >= *most) {
            return Err(Error::new(
                Code::BudgetExhausted,
                format!("the {most} steps of --max-steps are used up"),
            ));
        }
        self.check_command(&step.words)?;
        if let Some(address) = step.handler.address() {
            self.check_command(&["open".into()])
                .and_then(|()| self.check_address(address))?;
        }
        if step.handler.runs_program() && self.confined {
            return Err(denied(
                "its code runs outside the browser, where it could use any file".into(),
            ));
        }
        if step.handler.runs_program() && !self.origins().is_empty() {
            return Err(denied("its code runs outside the browser, where --allow-origin and --block-origin do not hold".into()));
        }
        if step.handler.runs_script() {
            self.check_script()
        } else {
            Ok(())
        }
    }
}
