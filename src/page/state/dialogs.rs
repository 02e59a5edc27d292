//! JavaScript dialogs. A dialog blocks its page, so it is answered as soon as it opens, unless a
//! person or Playwright is there to answer it.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use crate::cdp::Session;
use crate::cdp::protocol::Page::HandleJavaScriptDialog;
use crate::deadline::Cancel;
use crate::error::shorten;
use crate::page::effects::AnsweredDialog;

/// The parameters of `Page.javascriptDialogOpening`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DialogOpening {
    #[serde(rename = "type")]
    kind: String,
    message: String,
    default_prompt: Option<String>,
}

#[derive(Clone, Debug)]
pub struct DialogAnswer {
    pub accept: bool,
    /// The text for a prompt.
    pub text: Option<String>,
}

impl DialogAnswer {
    pub const DISMISS: Self = Self {
        accept: false,
        text: None,
    };

    /// Answers the dialog that is open in a session.
    pub(in crate::page) fn send(self, session: &Session) {
        session.post(HandleJavaScriptDialog {
            accept: self.accept,
            prompt_text: self.text,
        });
    }
}

/// A dialog that waits for the person who has control, as the dashboard shows it.
#[derive(Serialize)]
pub struct WaitingDialog {
    /// Counts the dialogs, so that a viewer can tell one from the next with the same words.
    number: u64,
    #[serde(rename = "type")]
    kind: String,
    message: String,
    text: Option<String>,
    #[serde(skip)]
    session: Session,
}

/// The dialogs' state while a person has control.
#[derive(Default)]
struct ManualDialogs {
    /// The dialogs that wait for an answer, oldest first.
    waiting: VecDeque<WaitingDialog>,
    count: u64,
    /// Ends the wait for the input that is under way, which a page with a dialog never confirms.
    interrupt: Cancel,
}

pub struct Dialogs {
    /// Whether confirms and prompts are accepted when no step has said otherwise.
    accept_by_default: bool,
    /// The answer that a `dialog` step left for the next confirm or prompt.
    next_answer: Option<DialogAnswer>,
    /// Playwright is running the caller's code, and answers dialogs itself.
    answered_by_guest: bool,
    manual: Option<ManualDialogs>,
}

impl Dialogs {
    pub fn new(accept_by_default: bool) -> Self {
        Self {
            accept_by_default,
            next_answer: None,
            answered_by_guest: false,
            manual: None,
        }
    }

    pub fn set_accept_by_default(&mut self, accept: bool) {
        self.accept_by_default = accept;
    }

    pub fn set_next_answer(&mut self, answer: DialogAnswer) {
        self.next_answer = Some(answer);
    }

    pub fn set_answered_by_guest(&mut self, by_guest: bool) {
        self.answered_by_guest = by_guest;
    }

    /// Handles a dialog that has opened. Returns it if it was answered here.
    pub fn on_opening(
        &mut self,
        dialog: DialogOpening,
        session: &Session,
    ) -> Option<AnsweredDialog> {
        if let Some(manual) = &mut self.manual {
            manual.count += 1;
            manual.waiting.push_back(WaitingDialog {
                number: manual.count,
                kind: dialog.kind,
                message: dialog.message,
                text: dialog.default_prompt,
                session: session.clone(),
            });
            manual.interrupt.cancel();
            return None;
        }
        if self.answered_by_guest {
            return None;
        }
        let mut answer = DialogAnswer {
            accept: true,
            text: None,
        };
        if matches!(dialog.kind.as_str(), "confirm" | "prompt") {
            answer.accept = self.accept_by_default;
            answer = self.next_answer.take().unwrap_or(answer);
        }
        answer.text = answer.text.or(dialog.default_prompt);
        let accepted = answer.accept;
        answer.send(session);
        Some(AnsweredDialog {
            kind: dialog.kind,
            message: shorten(&dialog.message, 500),
            accepted,
        })
    }

    /// Returns true while a person has control.
    pub fn is_manual(&self) -> bool {
        self.manual.is_some()
    }

    /// Leaves dialogs to a person from now on. Returns a token that the next dialog cancels.
    pub fn begin_manual_input(&mut self) -> Cancel {
        let interrupt = Cancel::default();
        self.manual.get_or_insert_default().interrupt = interrupt.clone();
        interrupt
    }

    /// Ends a person's control, and dismisses the dialogs that wait. Returns true if there was one.
    pub fn end_manual_control(&mut self) -> bool {
        let waiting = self.manual.take().unwrap_or_default().waiting;
        for dialog in &waiting {
            DialogAnswer::DISMISS.send(&dialog.session);
        }
        !waiting.is_empty()
    }

    /// Returns the oldest dialog that waits for the person.
    pub fn waiting(&self) -> Option<&WaitingDialog> {
        self.manual.as_ref()?.waiting.front()
    }

    /// Answers the oldest dialog that waits for the person, and returns its type.
    pub fn answer_waiting(&mut self, answer: DialogAnswer) -> Option<String> {
        let dialog = self.manual.as_mut()?.waiting.pop_front()?;
        answer.send(&dialog.session);
        Some(dialog.kind)
    }

    /// Forgets the dialogs of a session that has ended.
    pub fn forget_session(&mut self, session: &Session) {
        if let Some(manual) = &mut self.manual {
            manual.waiting.retain(|dialog| dialog.session != *session);
        }
    }
}
