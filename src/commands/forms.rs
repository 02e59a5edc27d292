//! Commands for forms and the keyboard.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use serde_json::json;

use super::arguments::{ArgumentKind, Choice, EnteredText};
use super::command::{Command, family};
use super::outcome::{Outcome, StepValue};
use super::playwright::{Code, Codegen};
use super::traits::{Effect, Input, OutputKind, Traits, WaitFor};
use crate::error::Result;
use crate::page::{Chord, Key, Page, Target};

family!(
    Fill, Type, Select, Check, Uncheck, Upload, Focus, Press, Keydown, Keyup
);

/// Replace the content of a field or an editor, or set a slider. Write a date as 2031-04-09, a time
/// as 17:45
#[derive(Debug, Args)]
pub struct Fill {
    target: Target,
    text: EnteredText,
}

impl Command for Fill {
    fn traits(&self) -> Traits<'_> {
        Traits {
            wait: WaitFor::Target,
            effect: Effect::Page,
            input: Input::Text(&self.text),
            output: OutputKind::Value,
            needs_request_log: false,
        }
    }

    fn check(&self) -> Result<()> {
        Ok(())
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        page.forms().fill(&self.target, &self.text).map(Into::into)
    }

    fn playwright(&self, cx: &Codegen<'_>) -> Code {
        cx.call(&self.target, &format!("fill({})", cx.text(&self.text)))
    }
}

/// Add text one keystroke at a time
#[derive(Debug, Args)]
pub struct Type {
    target: Target,
    text: EnteredText,
    /// Pause between keys
    #[arg(long, value_name = "MS", default_value_t = 0)]
    delay: u32,
}

impl Command for Type {
    fn traits(&self) -> Traits<'_> {
        Traits {
            wait: WaitFor::Target,
            effect: Effect::Page,
            input: Input::Keystrokes {
                text: &self.text,
                delay: Duration::from_millis(self.delay.into()),
            },
            output: OutputKind::Value,
            needs_request_log: false,
        }
    }

    fn check(&self) -> Result<()> {
        Ok(())
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        let delay = Duration::from_millis(self.delay.into());
        page.forms()
            .type_text(&self.target, &self.text, delay)
            .map(Into::into)
    }

    fn playwright(&self, cx: &Codegen<'_>) -> Code {
        // Playwright types at the start of a field that did not have the focus.
        let go_to_end = cx.call(&self.target, "press(\"End\")")?;
        let keys = format!("pressSequentially({})", cx.text(&self.text));
        Ok(format!("{go_to_end}\n{}", cx.call(&self.target, &keys)?))
    }
}

/// Choose options by value or label, in a select or any list that opens. Gives what was chosen
#[derive(Debug, Args)]
pub struct Select {
    target: Target,
    #[arg(value_name = "VALUE", required = true)]
    values: Vec<Choice>,
}

impl Select {
    /// Returns an expression for each option: as the page spells it, unless one is a secret.
    fn option_expressions(&self, cx: &Codegen<'_>) -> Vec<String> {
        let chosen = &cx.facts.chosen;
        if chosen.is_empty() || cx.has_secret_in(ArgumentKind::Choice) {
            self.values.iter().map(|value| cx.text(value)).collect()
        } else {
            chosen
                .iter()
                .map(|value| json!(value).to_string())
                .collect()
        }
    }
}

impl Command for Select {
    fn traits(&self) -> Traits<'_> {
        Traits {
            wait: WaitFor::Target,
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
        let wanted: Vec<_> = self.values.iter().map(|value| value.to_string()).collect();
        let chosen = page.forms().select(&self.target, &wanted)?;
        Ok(StepValue::Chosen(chosen).into())
    }

    fn playwright(&self, cx: &Codegen<'_>) -> Code {
        let options = self.option_expressions(cx);
        if cx.element_type(&self.target) == "select" {
            return cx.call(
                &self.target,
                &format!("selectOption([{}])", options.join(", ")),
            );
        }
        let open_list = cx.call(&self.target, "click()")?;
        let mut lines = Vec::new();
        for name in options {
            let option = format!("page.getByRole(\"option\", {{ name: {name}, exact: true }})");
            // A click on a list that is already open would choose something, or close it.
            lines.push(format!("if (await {option}.isHidden()) {open_list}"));
            lines.push(format!("await {option}.click();"));
        }
        Ok(lines.join("\n"))
    }
}

/// Turn on a checkbox, radio or switch
#[derive(Debug, Args)]
pub struct Check {
    target: Target,
}

impl Command for Check {
    fn traits(&self) -> Traits<'_> {
        Traits {
            wait: WaitFor::Target,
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
        page.forms().set_checked(&self.target, true).map(Into::into)
    }

    fn playwright(&self, cx: &Codegen<'_>) -> Code {
        cx.call(&self.target, "check()")
    }
}

/// Turn off a checkbox or switch
#[derive(Debug, Args)]
pub struct Uncheck {
    target: Target,
}

impl Command for Uncheck {
    fn traits(&self) -> Traits<'_> {
        Traits {
            wait: WaitFor::Target,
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
        page.forms()
            .set_checked(&self.target, false)
            .map(Into::into)
    }

    fn playwright(&self, cx: &Codegen<'_>) -> Code {
        cx.call(&self.target, "uncheck()")
    }
}

/// Attach files to a file input, hidden or not, or through a control that opens a picker
#[derive(Debug, Args)]
pub struct Upload {
    target: Target,
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
}

impl Command for Upload {
    fn traits(&self) -> Traits<'_> {
        Traits {
            wait: WaitFor::Target,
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
        let files = self
            .files
            .iter()
            .map(|file| page.output().locate(file))
            .collect::<Result<Vec<_>>>()?;
        page.forms().upload(&self.target, &files).map(Outcome::data)
    }

    fn playwright(&self, cx: &Codegen<'_>) -> Code {
        let files: Vec<_> = self
            .files
            .iter()
            .map(|file| cx.text(&file.to_string_lossy()))
            .collect();
        let files = files.join(", ");
        if cx.element_type(&self.target) == "file" {
            return cx.call(&self.target, &format!("setInputFiles([{files}])"));
        }
        Ok(format!(
            "await Promise.all([page.waitForEvent(\"filechooser\").then((picker) => picker.setFiles([{files}])), {}.click()]);",
            cx.element(&self.target)?
        ))
    }
}

/// Give the target the keyboard's focus
#[derive(Debug, Args)]
pub struct Focus {
    target: Target,
}

impl Command for Focus {
    fn traits(&self) -> Traits<'_> {
        Traits {
            wait: WaitFor::Target,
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
        page.keyboard().focus(&self.target).map(Into::into)
    }

    fn playwright(&self, cx: &Codegen<'_>) -> Code {
        cx.call(&self.target, "focus()")
    }
}

/// Press a key or combination, such as Enter or Control+a, on the target or at the focus
#[derive(Debug, Args)]
pub struct Press {
    key: Chord,
    target: Option<Target>,
}

impl Command for Press {
    fn traits(&self) -> Traits<'_> {
        Traits {
            wait: WaitFor::Target,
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
        page.keyboard()
            .press(&self.key, self.target.as_ref())
            .map(Into::into)
    }

    fn playwright(&self, cx: &Codegen<'_>) -> Code {
        let press = format!("press({})", json!(self.key.to_string()));
        match &self.target {
            Some(target) => cx.call(target, &press),
            None => Ok(format!("await page.keyboard.{press};")),
        }
    }
}

/// Press a key and keep it down
#[derive(Debug, Args)]
pub struct Keydown {
    key: Key,
}

impl Command for Keydown {
    fn traits(&self) -> Traits<'_> {
        Traits {
            wait: WaitFor::Target,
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
        page.keyboard().set_key(&self.key, true).map(Into::into)
    }

    fn playwright(&self, _: &Codegen<'_>) -> Code {
        Ok(format!(
            "await page.keyboard.down({});",
            json!(self.key.name)
        ))
    }
}

/// Release a key
#[derive(Debug, Args)]
pub struct Keyup {
    key: Key,
}

impl Command for Keyup {
    fn traits(&self) -> Traits<'_> {
        Traits {
            wait: WaitFor::Target,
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
        page.keyboard().set_key(&self.key, false).map(Into::into)
    }

    fn playwright(&self, _: &Codegen<'_>) -> Code {
        Ok(format!("await page.keyboard.up({});", json!(self.key.name)))
    }
}
