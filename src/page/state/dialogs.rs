//! JavaScript dialogs. A dialog blocks its page, so it is answered as soon as it opens, unless a
//! person or Playwright is there to answer it. A person is also asked for the passwords of HTTP
//! authentication.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::network::events::PausedRequest;
use crate::cdp::commands::ContinueWithAuth;
use crate::cdp::protocol::Page::HandleJavaScriptDialog;
use crate::cdp::{RequestId, Session};
use crate::deadline::Cancel;
use crate::error::shorten;
use crate::page::effects::AnsweredDialog;

/// The type of the dialog that asks for a user name and a password.
const LOGIN: &str = "login";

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
    /// The request that waits for a password, if the dialog is a login.
    #[serde(skip)]
    challenge: Option<RequestId>,
}

impl WaitingDialog {
    /// Sends the answer. For a login, its text is the password.
    fn answer(&self, answer: DialogAnswer, user: &str) {
        let Some(request_id) = self.challenge.clone() else {
            return answer.send(&self.session);
        };
        let auth_challenge_response = if answer.accept {
            let password = answer.text.unwrap_or_default();
            json!({"response": "ProvideCredentials", "username": user, "password": password})
        } else {
            json!({"response": "CancelAuth"})
        };
        self.session.post(ContinueWithAuth {
            request_id,
            auth_challenge_response,
        });
    }
}

/// One input of a person, while it is carried out.
#[derive(Clone, Default)]
pub struct RunningInput {
    /// The viewer's number for it.
    pub number: u64,
    /// It is meant for the current document, so it ends when the tab sets out for another.
    pub is_for_document: bool,
    /// Ends the wait for it. A page with a dialog never confirms an input.
    pub interrupt: Cancel,
}

/// The dialogs' state while a person has control.
#[derive(Default)]
struct ManualDialogs {
    /// The dialogs that wait for an answer, oldest first.
    waiting: VecDeque<WaitingDialog>,
    count: u64,
    input: RunningInput,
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
                challenge: None,
            });
            manual.input.interrupt.cancel();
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

    /// Asks the person who has control for the password that a request needs.
    pub fn on_challenge(&mut self, paused: PausedRequest, session: &Session) {
        let (Some(manual), Some(challenge)) = (&mut self.manual, paused.auth_challenge) else {
            return;
        };
        let mut message = challenge.origin;
        if challenge.source.as_deref() == Some("Proxy") {
            message = format!("The proxy {message}");
        }
        if !challenge.realm.is_empty() {
            message = format!("{message} ({})", shorten(&challenge.realm, 200));
        }
        manual.count += 1;
        manual.waiting.push_back(WaitingDialog {
            number: manual.count,
            kind: LOGIN.into(),
            message,
            text: None,
            session: session.clone(),
            challenge: Some(paused.request_id),
        });
        manual.input.interrupt.cancel();
    }

    /// Leaves dialogs to a person from now on. The next one interrupts this input.
    pub fn begin_manual_input(&mut self, input: RunningInput) {
        self.manual.get_or_insert_default().input = input;
    }

    /// Stops waiting for a person's input, if the one with this number is still running.
    pub fn interrupt_input(&self, number: u64) {
        if let Some(manual) = &self.manual
            && manual.input.number == number
        {
            manual.input.interrupt.cancel();
        }
    }

    /// Notes that the current tab has set out for another document. The browser holds our calls
    /// back until that has come, so an input that went on would end up there.
    pub fn on_navigation(&self) {
        if let Some(manual) = &self.manual
            && manual.input.is_for_document
        {
            manual.input.interrupt.cancel();
        }
    }

    /// Ends a person's control, and dismisses the dialogs that wait. Returns true if there was one.
    pub fn end_manual_control(&mut self) -> bool {
        let waiting = self.manual.take().unwrap_or_default().waiting;
        for dialog in &waiting {
            dialog.answer(DialogAnswer::DISMISS, "");
        }
        !waiting.is_empty()
    }

    /// Returns true if the oldest dialog that waits for the person asks for a password.
    pub fn is_login_waiting(&self) -> bool {
        self.waiting().is_some_and(|dialog| dialog.kind == LOGIN)
    }

    /// Returns the oldest dialog that waits for the person.
    pub fn waiting(&self) -> Option<&WaitingDialog> {
        self.manual.as_ref()?.waiting.front()
    }

    /// Answers the oldest dialog that waits for the person, and returns its type. `user` is for a
    /// login, whose answer serves every request that waits for the same one.
    pub fn answer_waiting(&mut self, answer: &DialogAnswer, user: &str) -> Option<String> {
        let waiting = &mut self.manual.as_mut()?.waiting;
        let dialog = waiting.pop_front()?;
        dialog.answer(answer.clone(), user);
        if dialog.kind == LOGIN {
            waiting.retain(|other| {
                let is_same = other.kind == LOGIN && other.message == dialog.message;
                if is_same {
                    other.answer(answer.clone(), user);
                }
                !is_same
            });
        }
        Some(dialog.kind)
    }

    /// Forgets the dialogs of a session that has ended.
    pub fn forget_session(&mut self, session: &Session) {
        if let Some(manual) = &mut self.manual {
            manual.waiting.retain(|dialog| dialog.session != *session);
        }
    }
}
