//! The guardrails: limits that the user sets on what steps may do. No step can loosen them.

use std::path::PathBuf;

use regex::{Regex, RegexBuilder};

use super::rules::settings;
use crate::commands::{CommandPath, Step};
use crate::error::{Code, Error, Result};
use crate::page::{Address, Confirm, Target};
use crate::security::{OriginPattern, OriginRules};

settings! {
    /// The guardrail flags.
    #[derive(Clone, Debug, clap::Args)]
    #[group(skip)]
    #[command(next_help_heading = "Guardrails")]
    pub struct Policy {
        /// Reach only this origin, host or *.host. May be repeated
        #[arg(long, value_name = "ORIGIN", value_delimiter = ',')]
        pub allow_origin: Vec<OriginPattern>
            => { scope: Launch, found_file: Narrows, guardrail: Sets, sensitivity: Public },

        /// Never reach this origin, host or *.host. May be repeated
        #[arg(long, value_name = "ORIGIN", value_delimiter = ',')]
        pub block_origin: Vec<OriginPattern>
            => { scope: Launch, found_file: Adds, guardrail: Sets, sensitivity: Public },

        /// Send --header, `set headers` and `set credentials` only to this origin, host or
        /// *.host. May be repeated
        #[arg(long, value_name = "ORIGIN", value_delimiter = ',')]
        pub credentials_origin: Vec<OriginPattern>
            => { scope: Fixed, found_file: Narrows, guardrail: Sets, sensitivity: Public },

        /// With mcp, agent or serve, let steps read and write this file or folder as well as the
        /// output folder. May be repeated
        #[arg(long, value_name = "PATH")]
        pub allow_path: Vec<PathBuf>
            => { scope: Fixed, found_file: Never, guardrail: Sets, sensitivity: Public },

        /// Allow at most this many steps
        #[arg(long, value_name = "N")]
        pub max_steps: Option<u64>
            => { scope: Ceiling, found_file: Lowers, guardrail: Sets, sensitivity: Public },

        /// Refuse a command, such as eval or "cookies list". May be repeated
        #[arg(long, value_name = "NAME", value_delimiter = ',')]
        pub deny_command: Vec<CommandPath>
            => { scope: Accumulates, found_file: Adds, guardrail: Sets, sensitivity: Public },

        /// Refuse to activate a control whose name matches, ignoring case. May be repeated
        #[arg(long, value_name = "REGEX", value_parser = case_insensitive)]
        pub confirm: Vec<Regex>
            => { scope: Accumulates, found_file: Adds, guardrail: Sets, sensitivity: Public },

        /// Refuse to activate this control, or one inside it. May be repeated
        #[arg(long, value_name = "TARGET")]
        pub confirm_target: Vec<Target>
            => { scope: Accumulates, found_file: Adds, guardrail: Sets, sensitivity: Public },

        /// Allow the control with this name, although --confirm or --confirm-target guards it. May
        /// be repeated
        #[arg(long, value_name = "NAME")]
        pub approve: Vec<String> => {
            scope: PerCall,
            found_file: Never,
            guardrail: SetsOrBypasses,
            sensitivity: Public,
        },

        /// Let {{secret.NAME}} stand for this environment variable, and mask its value. May be
        /// repeated
        #[arg(long, value_name = "NAME")]
        pub secret: Vec<String> => {
            scope: PerCall,
            found_file: Never,
            guardrail: SetsOrBypasses,
            sensitivity: Public,
        },

        /// True if the caller has no shell of its own (MCP, the agent, a job), so it may use only
        /// the output folder and `allow_path`.
        #[arg(skip)]
        pub confined: bool => not_a_flag,
    }
}

fn case_insensitive(pattern: &str) -> Result<Regex, regex::Error> {
    RegexBuilder::new(pattern).case_insensitive(true).build()
}

fn denied(message: String) -> Error {
    Error::new(Code::PolicyDenied, message)
}

impl Policy {
    /// Returns the rules of `--allow-origin` and `--block-origin`.
    pub fn origins(&self) -> OriginRules {
        OriginRules {
            allowed: self.allow_origin.clone(),
            blocked: self.block_origin.clone(),
        }
    }

    /// Returns which controls need approval, and which have it.
    pub fn confirmations(&self) -> Confirm {
        Confirm {
            names: self.confirm.clone(),
            targets: self.confirm_target.clone(),
            approved: self.approve.clone(),
            typing: None,
        }
    }

    /// Refuses an operation, or the one-word command of that name, if `--deny-command` names it.
    pub fn check_operation(&self, name: &str) -> Result<()> {
        self.check_command(&CommandPath::top_level(name))
    }

    /// Refuses a command that `--deny-command` names.
    pub fn check_command(&self, command: &CommandPath) -> Result<()> {
        match self.deny_command.iter().find(|name| name.covers(command)) {
            Some(name) => Err(denied(format!("--deny-command forbids `{name}`"))),
            None => Ok(()),
        }
    }

    /// Refuses to run the caller's script if `eval` is denied, or if any control needs approval,
    /// since a script could activate that control.
    pub fn check_script(&self) -> Result<()> {
        if !self.confirm.is_empty() || !self.confirm_target.is_empty() {
            return Err(denied(
                "a script cannot run under --confirm or --confirm-target, because it could \
                 activate a guarded control"
                    .into(),
            ));
        }
        self.check_command(&CommandPath::eval())
            .map_err(|error| error.context("this step runs a script"))
    }

    /// Applies the rules for scripts to an address that is a script.
    pub fn check_address(&self, address: &Address) -> Result<()> {
        if address.is_script() {
            self.check_script()
        } else {
            Ok(())
        }
    }

    /// Refuses another step if `taken`, the number of steps so far, has reached `--max-steps`.
    pub fn check_budget(&self, taken: u64) -> Result<()> {
        match self.max_steps {
            Some(max) if taken >= max => Err(Error::new(
                Code::BudgetExhausted,
                format!("the {max} steps of --max-steps are used up"),
            )),
            _ => Ok(()),
        }
    }

    /// Refuses a step that a guardrail forbids.
    pub fn check_step(&self, step: &Step) -> Result<()> {
        let traits = step.traits();
        self.check_command(step.path())?;
        if let Some(address) = traits.address() {
            self.check_command(&CommandPath::open())
                .and_then(|()| self.check_address(address))?;
        }
        if traits.runs_program() && self.confined {
            return Err(denied(
                "its code runs outside the browser, where it could use any file".into(),
            ));
        }
        if traits.runs_program() && !self.origins().is_empty() {
            return Err(denied(
                "its code runs outside the browser, \
                 where --allow-origin and --block-origin do not hold"
                    .into(),
            ));
        }
        if traits.runs_script() {
            self.check_script()
        } else {
            Ok(())
        }
    }
}
