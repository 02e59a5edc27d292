//! Commands that edit at the focus: typing with no target, selecting text, and the clipboard.

use std::time::Duration;

use clap::{Args, Subcommand};

use super::arguments::{Choice, EnteredText};
use super::command::{Command, family};
use super::outcome::Outcome;
use super::playwright::{Code, Codegen};
use super::traits::{Effect, Input, OutputKind, Traits, WaitFor};
use crate::error::{Error, Result};
use crate::page::{Page, Target};

family!(Keyboard, Selecttext, Clipboard);

/// Enter text wherever the focus is
#[derive(Debug, Args)]
pub struct Keyboard {
    #[command(subcommand)]
    action: KeyboardAction,
}

#[derive(Debug, Subcommand)]
enum KeyboardAction {
    /// Type at the focus, one keystroke at a time
    Type {
        text: EnteredText,
        /// Pause between keys
        #[arg(long, value_name = "MS", default_value_t = 0)]
        delay: u32,
    },
    /// Insert text at the focus at once, with no key events
    Inserttext { text: EnteredText },
}

impl Command for Keyboard {
    fn traits(&self) -> Traits<'_> {
        let input = match &self.action {
            KeyboardAction::Type { text, delay } => Input::Keystrokes {
                text,
                delay: Duration::from_millis((*delay).into()),
            },
            KeyboardAction::Inserttext { text } => Input::Text(text),
        };
        Traits {
            wait: WaitFor::Target,
            effect: Effect::Page,
            input,
            output: OutputKind::Value,
            needs_request_log: false,
        }
    }

    fn check(&self) -> Result<()> {
        Ok(())
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        match &self.action {
            KeyboardAction::Type { text, delay } => page
                .forms()
                .type_at_focus(text, Duration::from_millis((*delay).into())),
            KeyboardAction::Inserttext { text } => page.forms().insert_at_focus(text),
        }
        .map(Into::into)
    }

    fn playwright(&self, cx: &Codegen<'_>) -> Code {
        let (method, text) = match &self.action {
            KeyboardAction::Type { text, .. } => ("type", text),
            KeyboardAction::Inserttext { text } => ("insertText", text),
        };
        Ok(format!("await page.keyboard.{method}({});", cx.text(text)))
    }
}

/// Select the text of an element or a field, or the first occurrence of some words in it
#[derive(Debug, Args)]
pub struct Selecttext {
    target: Target,
    words: Option<Choice>,
}

/// A function for Playwright's `evaluate` that selects words in a field or in the page.
const SELECT_WORDS: &str = "(element, words) => { element.focus(); \
    const start = element.value?.indexOf(words) ?? -1; \
    if (start >= 0) return element.setSelectionRange(start, start + words.length); \
    getSelection().collapse(element, 0); window.find(words); }";

impl Command for Selecttext {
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
        if self
            .words
            .as_ref()
            .is_some_and(|words| words.trim().is_empty())
        {
            return Err(Error::invalid(
                "the words to select are empty; leave them out to select all the text",
            ));
        }
        Ok(())
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        let words = self.words.as_ref().map(|words| words.as_str());
        page.forms()
            .select_text(&self.target, words)
            .map(Into::into)
    }

    fn playwright(&self, cx: &Codegen<'_>) -> Code {
        let call = match &self.words {
            Some(words) => format!("evaluate({SELECT_WORDS}, {})", cx.text(words)),
            None => "selectText()".into(),
        };
        cx.call(&self.target, &call)
    }
}

/// Use the browser's clipboard. Without a window, that is not the user's
#[derive(Debug, Args)]
pub struct Clipboard {
    #[command(subcommand)]
    action: ClipboardAction,
}

#[derive(Debug, Subcommand)]
enum ClipboardAction {
    /// The text on the clipboard, such as what a Copy button put there
    Read,
    /// Put text on the clipboard
    Write { text: EnteredText },
    /// Copy the selection. Gives the copied text
    Copy,
    /// Paste at the focus
    Paste,
}

impl Command for Clipboard {
    fn traits(&self) -> Traits<'_> {
        let effect = match self.action {
            ClipboardAction::Read => Effect::None,
            ClipboardAction::Write { .. } => Effect::OutsidePage,
            ClipboardAction::Copy | ClipboardAction::Paste => Effect::Page,
        };
        Traits {
            // A Copy button that the last step clicked may not have written yet.
            wait: WaitFor::SettledPage,
            effect,
            // The clipboard is no field, so the agent may not put a secret on it.
            input: Input::None,
            output: OutputKind::Value,
            needs_request_log: false,
        }
    }

    fn check(&self) -> Result<()> {
        Ok(())
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        let forms = page.forms();
        match &self.action {
            ClipboardAction::Read => forms.read_clipboard().map(Outcome::text),
            ClipboardAction::Write { text } => forms.write_clipboard(text).map(Into::into),
            ClipboardAction::Copy => forms.copy().map(Outcome::text),
            ClipboardAction::Paste => forms.paste().map(Into::into),
        }
    }

    fn playwright(&self, cx: &Codegen<'_>) -> Code {
        let permitted = |statement: String| {
            format!(
                "await context.grantPermissions([\"clipboard-read\", \"clipboard-write\"]);\n{statement}"
            )
        };
        Ok(match &self.action {
            ClipboardAction::Read => permitted(
                "console.log(await page.evaluate(() => navigator.clipboard.readText()));".into(),
            ),
            ClipboardAction::Write { text } => permitted(format!(
                "await page.evaluate((text) => navigator.clipboard.writeText(text), {});",
                cx.text(text)
            )),
            ClipboardAction::Copy => "await page.keyboard.press(\"ControlOrMeta+c\");".into(),
            ClipboardAction::Paste => "await page.keyboard.press(\"ControlOrMeta+v\");".into(),
        })
    }
}
