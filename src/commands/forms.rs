//! Working forms and the keyboard.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use super::{Handler, Kind, Outcome, family};
use crate::error::Result;
use crate::page::{Chord, Key, Page, Target};

family!(
    Fill, Type, Select, Check, Uncheck, Upload, Focus, Press, Keydown, Keyup
);

/// Replace the content of a field or an editor. Dates are 2031-04-09, times 17:45
#[derive(Debug, Args)]
pub struct Fill {
    target: Target,
    text: String,
}

impl Handler for Fill {
    fn kind(&self) -> Kind {
        Kind::Act
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        page.forms().fill(&self.target, &self.text).map(Into::into)
    }
}

/// Add text one keystroke at a time
#[derive(Debug, Args)]
pub struct Type {
    target: Target,
    text: String,
    /// Pause between keys
    #[arg(long, value_name = "MS", default_value_t = 0)]
    delay: u32,
}

impl Handler for Type {
    fn kind(&self) -> Kind {
        Kind::Act
    }

    fn duration(&self) -> Duration {
        Duration::from_millis(self.delay.into()).saturating_mul(self.text.chars().count() as u32)
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        page.forms()
            .type_text(
                &self.target,
                &self.text,
                Duration::from_millis(self.delay.into()),
            )
            .map(Into::into)
    }
}

/// Choose options by value or label, in a select or an ARIA combobox or listbox. Gives what was chosen
#[derive(Debug, Args)]
pub struct Select {
    target: Target,
    #[arg(value_name = "VALUE", required = true)]
    values: Vec<String>,
}

impl Handler for Select {
    fn kind(&self) -> Kind {
        Kind::Act
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        page.forms()
            .select(&self.target, &self.values)
            .map(Outcome::value)
    }
}

/// Turn on a checkbox, radio or switch
#[derive(Debug, Args)]
pub struct Check {
    target: Target,
}

impl Handler for Check {
    fn kind(&self) -> Kind {
        Kind::Act
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        page.forms().set_checked(&self.target, true).map(Into::into)
    }
}

/// Turn off a checkbox or switch
#[derive(Debug, Args)]
pub struct Uncheck {
    target: Target,
}

impl Handler for Uncheck {
    fn kind(&self) -> Kind {
        Kind::Act
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        page.forms()
            .set_checked(&self.target, false)
            .map(Into::into)
    }
}

/// Attach files to a file input, hidden or not, or through a control that opens a picker
#[derive(Debug, Args)]
pub struct Upload {
    target: Target,
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
}

impl Handler for Upload {
    fn kind(&self) -> Kind {
        Kind::Act
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        let files = self
            .files
            .iter()
            .map(|file| page.output().locate(file))
            .collect::<Result<Vec<_>>>()?;
        page.forms()
            .upload(&self.target, &files)
            .map(Outcome::value)
    }
}

/// Give the target the keyboard's focus
#[derive(Debug, Args)]
pub struct Focus {
    target: Target,
}

impl Handler for Focus {
    fn kind(&self) -> Kind {
        Kind::Act
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        page.keyboard().focus(&self.target).map(Into::into)
    }
}

/// Press a key or a chord, as Enter or Control+a, on the target or wherever the focus is
#[derive(Debug, Args)]
pub struct Press {
    key: Chord,
    target: Option<Target>,
}

impl Handler for Press {
    fn kind(&self) -> Kind {
        Kind::Act
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        page.keyboard()
            .press(&self.key, self.target.as_ref())
            .map(Into::into)
    }
}

/// Press a key and keep it down
#[derive(Debug, Args)]
pub struct Keydown {
    key: Key,
}

impl Handler for Keydown {
    fn kind(&self) -> Kind {
        Kind::Act
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        page.keyboard().set_key(&self.key, true).map(Into::into)
    }
}

/// Let a key go
#[derive(Debug, Args)]
pub struct Keyup {
    key: Key,
}

impl Handler for Keyup {
    fn kind(&self) -> Kind {
        Kind::Act
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        page.keyboard().set_key(&self.key, false).map(Into::into)
    }
}
