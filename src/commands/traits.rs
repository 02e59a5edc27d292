//! What a command declares about itself, so that no other code has to know it by name.

use std::time::Duration;

use super::arguments::EnteredText;
use super::question::Question;
use crate::page::Address;

/// The facts about a command that shared code acts on.
///
/// There is deliberately no `Default`: a command has to state every field.
#[derive(Clone, Copy, Debug)]
pub struct Traits<'a> {
    pub wait: WaitFor,
    pub effect: Effect,
    pub input: Input<'a>,
    pub output: OutputKind,
    /// Whether the command needs the log of requests. Keeping that log is costly, so a call keeps
    /// it only if one of its steps says so.
    pub needs_request_log: bool,
}

/// What a command waits for, and with that which timeout it runs under.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WaitFor {
    /// The command loads a page, under the navigation timeout.
    Navigation,
    /// The command starts at once, and waits for its own target if it has one.
    Target,
    /// The engine lets the page settle first, and fails if the page did not load.
    SettledPage,
    /// The engine lets the page settle first, if there is one. The command is about the browser,
    /// so it also works on an error page.
    SettledIfAnyTab,
    /// The command waits for a condition. Later steps run even if it fails.
    Condition,
    /// The command waits for a fixed time, and needs no page.
    Pause(Duration),
    /// The engine ends the browser and does not call `run`. Later steps run even if that fails.
    BrowserExit,
}

/// What a command changes, apart from a file that one of its arguments names.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect {
    /// It only reads or waits, so an MCP client may run it without asking.
    None,
    /// It changes nothing, and fails unless the page has reached some outcome.
    Verifies,
    /// It changes something that the page does not show, such as a cookie, a route or a recording.
    OutsidePage,
    /// It may change what the viewport shows.
    Page,
    /// It loads a URL in the current tab, so it can be the first step of a browser.
    OpensPage,
    /// It makes the browser accept the next dialog, which the agent may do only with approval.
    AcceptsDialog,
}

/// What a command passes on from the caller, where a guardrail has to check it.
#[derive(Clone, Copy, Debug)]
pub enum Input<'a> {
    None,
    /// A URL that the command opens.
    Url(&'a Address),
    /// Text that goes into a field in one piece. The agent may put a secret in it.
    Text(&'a EnteredText),
    /// Text that is typed key by key, so that a line break in it presses Enter. The agent may put a
    /// secret in it.
    Keystrokes {
        text: &'a EnteredText,
        delay: Duration,
    },
    /// A user name and password for HTTP authentication.
    Login,
    /// Code that runs in the page.
    Script,
    /// Code that runs outside the browser, where it can reach any host and any file.
    Program,
    /// A question that the engine asks a model about the outcome of `run`.
    Question(Question<'a>),
}

/// What a command's result is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OutputKind {
    /// Text, JSON, a file or nothing.
    Value,
    /// An outline of the page, which hands out refs.
    Snapshot,
    /// A picture of the page, which may hand out refs too. The command takes `--max-size`.
    Image,
}

impl<'a> Traits<'a> {
    pub fn opens_page(&self) -> bool {
        self.effect == Effect::OpensPage
    }

    pub fn is_read_only(&self) -> bool {
        matches!(self.effect, Effect::None | Effect::Verifies)
    }

    /// Returns true if the viewport may show something else after the command.
    pub fn changes_page(&self) -> bool {
        matches!(self.effect, Effect::Page | Effect::OpensPage)
    }

    /// Returns true if the steps after this one run even when it fails.
    pub fn continues_after_failure(&self) -> bool {
        matches!(
            self.wait,
            WaitFor::Condition | WaitFor::Pause(_) | WaitFor::BrowserExit
        )
    }

    /// Returns the URL that the command opens, in the current tab or a new one.
    pub fn address(&self) -> Option<&'a Address> {
        match self.input {
            Input::Url(address) => Some(address),
            _ => None,
        }
    }

    /// Returns the text that the command puts into a field.
    pub fn typed_text(&self) -> Option<&'a str> {
        match self.input {
            Input::Text(text) | Input::Keystrokes { text, .. } => Some(text.as_str()),
            _ => None,
        }
    }

    /// Returns true if the command runs the caller's own code, in the page or outside it.
    pub fn runs_script(&self) -> bool {
        matches!(self.input, Input::Script | Input::Program)
    }

    /// Returns true if the command runs the caller's own code outside the browser.
    pub fn runs_program(&self) -> bool {
        matches!(self.input, Input::Program)
    }

    pub fn question(&self) -> Option<Question<'a>> {
        match self.input {
            Input::Question(question) => Some(question),
            _ => None,
        }
    }

    /// Returns the time that the caller asked the command to spend. It is added to the timeout.
    pub fn duration(&self) -> Duration {
        match (self.wait, self.input) {
            (WaitFor::Pause(length), _) => length,
            (_, Input::Keystrokes { text, delay }) => {
                delay.saturating_mul(text.chars().count() as u32)
            }
            _ => Duration::ZERO,
        }
    }
}
