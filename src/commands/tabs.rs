//! Commands for tabs and dialogs.

use clap::{Args, Subcommand};

use super::arguments::EnteredText;
use super::command::{Command, family};
use super::outcome::Outcome;
use super::playwright::{Code, Codegen, NoCode};
use super::traits::{Effect, Input, OutputKind, Traits, WaitFor};
use crate::error::Result;
use crate::page::{Address, DialogAnswer, Page};

family!(Tab, Dialog);

/// Work with tabs, counted from 0
#[derive(Debug, Args)]
pub struct Tab {
    #[command(subcommand)]
    action: TabAction,
}

#[derive(Debug, Subcommand)]
enum TabAction {
    /// Each tab's `index`, `url`, `title` and `current`
    List,
    /// Open a tab and make it the current one
    New { url: Option<Address> },
    /// Make a tab the current one, counting from 0. A tab that a page opens does not become current
    /// by itself
    Select { n: usize },
    /// Close tab N, or else the current tab. If the current tab closes, the one that opened it
    /// becomes current
    Close { n: Option<usize> },
}

impl Command for Tab {
    fn traits(&self) -> Traits<'_> {
        let (effect, input) = match &self.action {
            TabAction::List => (Effect::None, Input::None),
            TabAction::New { url } => (Effect::Page, url.as_ref().map_or(Input::None, Input::Url)),
            TabAction::Select { .. } | TabAction::Close { .. } => (Effect::Page, Input::None),
        };
        Traits {
            wait: WaitFor::SettledIfAnyTab,
            effect,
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
            TabAction::List => return page.tabs().list_tabs().map(Outcome::data),
            TabAction::New { url } => {
                page.tabs().new_tab()?;
                if let Some(url) = url {
                    return page.navigation().open(url, None).map(Into::into);
                }
            }
            TabAction::Select { n } => page.tabs().select_tab(*n)?,
            TabAction::Close { n } => page.close_tab(*n)?,
        }
        page.navigation().settle()?;
        page.navigation().visit().map(Into::into)
    }

    fn playwright(&self, cx: &Codegen<'_>) -> Code {
        let wait_for_tab = |n: usize| {
            format!("await expect.poll(() => context.pages().length).toBeGreaterThan({n});")
        };
        Ok(match &self.action {
            TabAction::List => return Err(NoCode::NotNeeded),
            TabAction::New { url: None } => "page = await context.newPage();".into(),
            TabAction::New { url: Some(url) } => format!(
                "page = await context.newPage();\nawait page.goto({});",
                cx.address(url)
            ),
            TabAction::Select { n } => {
                format!("{}\npage = context.pages()[{n}];", wait_for_tab(*n))
            }
            TabAction::Close { n: Some(n) } => format!(
                "{}\nawait context.pages()[{n}].close();\n\
                 if (page.isClosed()) page = context.pages().at(-1);",
                wait_for_tab(*n)
            ),
            TabAction::Close { n: None } => "page = await page.opener().then((opener) => \
                 page.close().then(() => opener ?? context.pages().at(-1)));"
                .into(),
        })
    }
}

/// Set the answer to the next confirm or prompt
#[derive(Debug, Args)]
pub struct Dialog {
    #[command(subcommand)]
    answer: Answer,
}

#[derive(Debug, Subcommand)]
enum Answer {
    /// Accept the next confirm or prompt. Put this before the step that opens the dialog
    Accept { text: Option<EnteredText> },
    /// Dismiss the next confirm or prompt, which is the default
    Dismiss,
}

impl Command for Dialog {
    fn traits(&self) -> Traits<'_> {
        let effect = match self.answer {
            Answer::Accept { .. } => Effect::AcceptsDialog,
            Answer::Dismiss => Effect::OutsidePage,
        };
        Traits {
            // A dialog that an earlier step is still to open must not use up the answer.
            wait: WaitFor::SettledIfAnyTab,
            effect,
            input: Input::None,
            output: OutputKind::Value,
            needs_request_log: false,
        }
    }

    fn check(&self) -> Result<()> {
        Ok(())
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        page.tabs().answer_next_dialog(match &self.answer {
            Answer::Accept { text } => DialogAnswer {
                accept: true,
                text: text.as_deref().cloned(),
            },
            Answer::Dismiss => DialogAnswer {
                accept: false,
                text: None,
            },
        });
        Ok(Outcome::default())
    }

    fn playwright(&self, cx: &Codegen<'_>) -> Code {
        let (accept, method, text) = match &self.answer {
            Answer::Accept { text } => (true, "accept", text.as_ref().map(|text| cx.text(text))),
            Answer::Dismiss => (false, "dismiss", None),
        };
        if cx.is_standalone() {
            let text = text.unwrap_or_default();
            Ok(format!(
                "page.once(\"dialog\", (dialog) => dialog.{method}({text}));"
            ))
        } else {
            let text = text.as_deref().unwrap_or("undefined");
            Ok(format!("answer = {{ accept: {accept}, text: {text} }};"))
        }
    }
}
