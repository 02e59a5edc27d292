//! The command that asks a model about the page.

use clap::Args;

use super::command::{Command, family};
use super::outcome::{Outcome, Picture, StepValue};
use super::playwright::{Code, Codegen, NoCode};
use super::question::Question;
use super::traits::{Effect, Input, OutputKind, Traits, WaitFor};
use crate::error::{Error, Result};
use crate::page::{Format, Page, ScreenshotOptions};

family!(Analyze);

/// Ask a vision model about a picture of the viewport. Gives `analysis` and `usage`
#[derive(Debug, Args)]
pub struct Analyze {
    prompt: String,
    /// Also give the picture that the model saw as a data: URL, in `screenshot`
    #[arg(long)]
    inline: bool,
}

impl Command for Analyze {
    fn traits(&self) -> Traits<'_> {
        Traits {
            wait: WaitFor::SettledPage,
            effect: Effect::OutsidePage,
            input: Input::Question(Question {
                prompt: &self.prompt,
                inline: self.inline,
            }),
            output: OutputKind::Value,
            needs_request_log: false,
        }
    }

    fn check(&self) -> Result<()> {
        if self.prompt.trim().is_empty() {
            Err(Error::invalid("the prompt is empty"))
        } else {
            Ok(())
        }
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        let image = page
            .capture()
            .compact_screenshot(&ScreenshotOptions::default())?;
        let url = image.data_url(Format::Jpeg);
        page.output().mask().keep_picture(&url);
        let picture = Picture {
            width: image.width,
            height: image.height,
            snapshot: None,
            image: Some(url),
            coordinates: None,
            bytes: None,
        };
        Ok(StepValue::Screenshot(picture).into())
    }

    fn playwright(&self, _: &Codegen<'_>) -> Code {
        Err(NoCode::Unsupported)
    }
}
