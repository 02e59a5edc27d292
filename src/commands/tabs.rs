//! Tabs and dialogs.

use clap::{Args, Subcommand};

use super::{Handler, Kind, Outcome, family};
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
    /// Make a tab the current one, counting from 0. A tab that a page opens is not current until then
    Select { n: usize },
    /// Close a tab, or the current one, whose opener then becomes current
    Close { n: Option<usize> },
}

impl Handler for Tab {
    fn kind(&self) -> Kind {
        Kind::Inspect
    }

    fn address(&self) -> Option<&Address> {
        if let TabAction::New { url } = &self.action {
            url.as_ref()
        } else {
            None
        }
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        match &self.action {
            TabAction::List => return page.tabs().list_tabs().map(Outcome::value),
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
}

/// Set the answer to the next confirm or prompt
#[derive(Debug, Args)]
pub struct Dialog {
    #[command(subcommand)]
    answer: Answer,
}

#[derive(Debug, Subcommand)]
enum Answer {
    /// Accept the next confirm or prompt. It goes before the step that opens the dialog
    Accept { text: Option<String> },
    /// Dismiss the next one, as happens by default
    Dismiss,
}

impl Handler for Dialog {
    /// A dialog that an earlier step is still to open must not use up the answer.
    fn kind(&self) -> Kind {
        Kind::Inspect
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        page.tabs().answer_next_dialog(match &self.answer {
            Answer::Accept { text } => DialogAnswer {
                accept: true,
                text: text.clone(),
            },
            Answer::Dismiss => DialogAnswer {
                accept: false,
                text: None,
            },
        });
        Ok(Outcome::default())
    }
}
