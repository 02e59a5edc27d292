//! Entry points for callers that do not ask a step for its traits.
#![allow(dead_code)]

use std::time::Duration;

pub use super::command::Command as Handler;
use super::question::Question;
use super::{CommandPath, Step, WaitFor};
use crate::error::Result;
use crate::page::Address;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Navigate,
    Act,
    Read,
    Inspect,
    Wait,
    Close,
}

impl dyn Handler {
    pub fn kind(&self) -> Kind {
        match self.traits().wait {
            WaitFor::Navigation => Kind::Navigate,
            WaitFor::Target => Kind::Act,
            WaitFor::SettledPage => Kind::Read,
            WaitFor::SettledIfAnyTab => Kind::Inspect,
            WaitFor::Condition | WaitFor::Pause(_) => Kind::Wait,
            WaitFor::BrowserExit => Kind::Close,
        }
    }

    pub fn duration(&self) -> Duration {
        self.traits().duration()
    }

    pub fn address(&self) -> Option<&Address> {
        self.traits().address()
    }

    pub fn runs_script(&self) -> bool {
        self.traits().runs_script()
    }

    pub fn runs_program(&self) -> bool {
        self.traits().runs_program()
    }

    pub fn reads_traffic(&self) -> bool {
        self.traits().needs_request_log
    }

    pub fn question(&self) -> Option<Question<'_>> {
        self.traits().question()
    }
}

impl Step {
    pub fn command(&self) -> String {
        self.path().to_string()
    }

    pub fn to_json(&self, _: &[String]) -> serde_json::Value {
        self.as_json()
    }

    pub fn from_template(words: Vec<String>, fill: impl Fn(&str) -> Result<String>) -> Result<Self> {
        Self::interpolated(words, |text, kind| match kind {
            super::ArgumentKind::Script => {
                fill(&format!("--fn={text}")).map(|filled| filled["--fn=".len()..].to_owned())
            }
            _ => fill(text),
        })
    }
}

pub fn command_path(name: &str) -> Result<Vec<String>> {
    Ok(name.parse::<CommandPath>()?.words().to_vec())
}
