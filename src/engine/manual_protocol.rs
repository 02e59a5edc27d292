//! The messages between the dashboard and a session that a person controls.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::cdp::TabId;
use crate::page::{KeyEvent, Point, Seen, SelectOption};

/// An input, with what the dashboard knows about it.
#[derive(Deserialize)]
pub struct Request {
    /// The number by which the dashboard can interrupt it.
    #[serde(default)]
    pub serial: u64,
    pub seen: Option<Seen>,
    #[serde(flatten)]
    pub input: Input,
}

/// One input from the dashboard. `modifiers` is the protocol's bit mask.
#[derive(Deserialize)]
#[serde(tag = "do", rename_all = "kebab-case")]
pub enum Input {
    Move {
        at: Point,
        modifiers: u32,
    },
    Button {
        at: Point,
        modifiers: u32,
        button: String,
        down: bool,
        count: u8,
    },
    Wheel {
        at: Point,
        modifiers: u32,
        by: Point,
    },
    Key(KeyEvent),
    Paste {
        text: String,
        /// The text is from the person's clipboard, and was not composed at their keyboard.
        #[serde(default)]
        clipboard: bool,
    },
    /// The person's clipboard may now be newer than the browser's.
    OwnClipboard,
    /// Asks again for the options of the open list, which the page may still be loading.
    List,
    /// Chooses one of the options that a press on a `<select>` returned.
    Pick {
        index: usize,
        /// The option's value as the dashboard had it. The list may have changed since.
        value: Option<String>,
    },
    Open {
        url: String,
    },
    Back,
    Forward,
    Reload,
    Stop,
    NewTab,
    SelectTab {
        id: TabId,
    },
    CloseTab {
        id: TabId,
    },
    Answer {
        accept: bool,
        /// The answer to a prompt, or the password of a login.
        text: Option<String>,
        #[serde(default)]
        user: String,
    },
    Record,
    StopRecording,
}

impl Input {
    /// Returns true if the input goes to the document that the person was looking at.
    pub fn is_for_document(&self) -> bool {
        matches!(
            self,
            Self::Move { .. }
                | Self::Button { .. }
                | Self::Wheel { .. }
                | Self::Key(_)
                | Self::Paste { .. }
                | Self::List
                | Self::Pick { .. }
        )
    }

    /// Returns true if the person means something by the input, and so has to learn of its loss.
    pub fn is_deliberate(&self) -> bool {
        match self {
            Self::Button { down, .. } | Self::Key(KeyEvent { down, .. }) => *down,
            Self::Move { .. } | Self::List | Self::OwnClipboard => false,
            _ => true,
        }
    }
}

/// The answer to an input.
#[derive(Default, Serialize)]
pub struct Reply {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// The options of the `<select>` whose list is open, unless it has gone. Its popup is not in
    /// the screencast, so the dashboard draws the list itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub options: Option<Vec<SelectOption>>,
    /// The text that the input has copied or cut, for the person's own clipboard.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub copied: Option<String>,
    /// The answer to `StopRecording`: the saved files, or null if nothing was being recorded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub saved: Option<Value>,
    /// The steps recorded so far, if this input changed them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recording: Option<Vec<String>>,
}
