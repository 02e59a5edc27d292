//! Asks the page what a recording needs besides a person's input: the state that it starts from,
//! the menus that hovering opened, and the fields that listen for keys.

use std::time::Duration;

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::manual::{Control, InputTarget, Manual};
use crate::page::runtime::document::Document;

/// Asks our hooks whether the page listens for the keys that are typed at the focus.
const FOLLOWS_KEYS: &str = "window['browse:hooks']?.followsKeys(getEventListeners)";

/// How long a document may take to answer. One that has hung must not hold up the person.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(2);

/// How a page differs from one that has just been opened.
#[derive(Default)]
pub struct StartingState {
    /// The controls that have been filled in.
    pub filled: Vec<InputTarget>,
    /// The page has had clicks or keys.
    pub was_used: bool,
    /// The site has stored something in the page's storage.
    pub has_storage: bool,
}

/// What `startingState` in `js/isolated/input/starting-state.js` returns.
#[derive(Deserialize)]
struct DocumentState {
    filled: Vec<Control>,
    was_used: bool,
    has_storage: bool,
}

impl<'a> Manual<'a> {
    pub fn starting_state(&self) -> StartingState {
        let mut start = StartingState::default();
        for (document, state) in self.ask_documents::<DocumentState>("startingState") {
            start.was_used |= state.was_used;
            start.has_storage |= state.has_storage;
            for control in state.filled {
                start.filled.push(InputTarget::new(&document, control));
            }
        }
        start
    }

    /// Notes what has appeared while the pointer was where it is. Call it before the pointer moves.
    pub fn note_hover(&self) {
        self.ask_documents::<IgnoredAny>("noteHover");
    }

    /// Returns the elements that had to be hovered over to show this one, in that order.
    pub fn hover_path(&self, target: &InputTarget) -> Vec<InputTarget> {
        let Ok(element) = self.element_of(target) else {
            return Vec::new();
        };
        let path: Vec<Control> = element.call("takeHoverPath", &[]).unwrap_or_default();
        path.into_iter()
            .map(|control| InputTarget::new(&element.document, control))
            .collect()
    }

    /// Returns true if the page listens for the keys of a field that has the focus.
    pub fn follows_keys(&self, field: &InputTarget) -> bool {
        self.element_of(field)
            .and_then(|element| element.document.send_console(FOLLOWS_KEYS))
            .and_then(|answer| answer.wait(self.tab.deadline))
            .is_ok_and(|answer| answer.result["value"] == true)
    }

    /// Calls a function in each document of the tab, and returns the answers that came in time.
    fn ask_documents<T: DeserializeOwned>(&self, function: &str) -> Vec<(Document<'a>, T)> {
        let mut replies = Vec::new();
        for document in self.tab.documents() {
            if !document.is_leaving() {
                replies.push((document.send::<T>(function, ()), document));
            }
        }
        let deadline = self.tab.deadline.step(ANSWER_TIMEOUT);
        let mut answers = Vec::new();
        for (reply, document) in replies {
            if let Ok(Ok(answer)) = deadline.wait(|| reply.poll()) {
                answers.push((document, answer));
            }
        }
        answers
    }
}
