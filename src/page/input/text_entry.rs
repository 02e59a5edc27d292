//! The only way to insert or type text into a page.
//!
//! Text needs two precautions. A password has to be masked in all output before the page gets it,
//! and a model's text has to pass the secret-entry policy. [`Keyboard::begin_entry`] takes the
//! first, and every method of the [`Entry`] that it returns takes the second.

use std::time::Duration;

use serde::de::DeserializeOwned;

use super::keyboard::Keyboard;
use super::keys::Key;
use crate::cdp::protocol::Input::InsertText;
use crate::error::{Code, Error, Result};
use crate::page::runtime::document::Document;
use crate::page::runtime::script_reply::ScriptReply;
use crate::page::target::element::Element;

/// The kind of field that has the focus.
#[derive(Clone, Copy)]
pub enum FieldKind<'t> {
    /// A password field. `prefix` is the content that stays in front of the new text.
    Password {
        prefix: &'t str,
    },
    Other,
}

/// Text that is ready to be sent to the focused element.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    keyboard: Keyboard<'a>,
    text: &'a str,
}

impl<'a> Keyboard<'a> {
    /// Readies text for the focused field, and masks it from here on if it is a password.
    pub(super) fn begin_entry(&self, text: &'a str, field: FieldKind<'_>) -> Entry<'a> {
        if let FieldKind::Password { prefix } = field {
            self.tab.conceal(text);
            // The field may end up with more than the text, and without its final Enter.
            self.tab.conceal(&format!("{prefix}{}", text.trim_end()));
        }
        Entry {
            keyboard: *self,
            text,
        }
    }

    /// Runs a script that is given text for a field, and waits for its value. Such a script may set
    /// the field without any input event, so the policy is asked before `start` is called.
    pub(super) fn pass_text_to_script<T: DeserializeOwned>(
        &self,
        field: &Element<'_>,
        start: impl FnOnce() -> ScriptReply<T>,
    ) -> Result<T> {
        if let Some(policy) = self.secret_policy {
            policy.check_field(field)?;
        }
        self.tab.mark_cause();
        field.document.wait(&start())
    }
}

impl<'a> Entry<'a> {
    pub fn text(&self) -> &'a str {
        self.text
    }

    /// Divides the text at a byte offset, so that its parts can be sent separately.
    pub fn split_at(self, offset: usize) -> (Self, Self) {
        let (head, tail) = self.text.split_at(offset);
        (Self { text: head, ..self }, Self { text: tail, ..self })
    }

    /// Inserts the text at once, as an input method does. The page gets no key events.
    pub fn insert(&self) -> Result<()> {
        let tab = self.keyboard.tab;
        if let Some(policy) = self.keyboard.secret_policy {
            policy.check_focus(tab)?;
        }
        let reply = tab.session()?.send(InsertText {
            text: self.text.into(),
        });
        tab.await_input([reply.done()])
    }

    /// Offers the text to a focused field as a paste, without touching the clipboard. Returns false if
    /// the page leaves pasting to the browser, in which case nothing has gone in.
    pub fn paste(&self, field: &Element<'_>) -> Result<bool> {
        let start = || field.document.send("pasteText", (field.id, self.text));
        self.keyboard
            .pass_text_to_script(field, start)
            .map_err(Error::permanent)
    }

    /// Types the text with `delay` between its keys, wherever the focus is. Each key is approved and
    /// handled before the next is sent, since it may move the focus.
    pub fn type_keys(&self, delay: Duration) -> Result<()> {
        self.type_while(delay, |_| Ok(true))
    }

    /// Like [`Self::type_keys`], but stops once no text field has the focus, or the tab has left
    /// the main document `page`. The other keys would run shortcuts, or go into another page.
    pub fn type_into_field(&self, page: &Document<'_>, delay: Duration) -> Result<()> {
        let tab = self.keyboard.tab;
        self.type_while(delay, |rest| {
            let has_field = tab.is_usable()
                && self.keyboard.await_focus()?.field.is_some()
                && tab.main_document()?.world.id == page.world.id;
            if has_field {
                return Ok(true);
            }
            if rest.trim().is_empty() {
                tab.warn("The field gave up the focus, so the final Enter or space was not typed");
                return Ok(false);
            }
            let message = format!(
                "the field lost the focus, so the last {} characters were not typed",
                rest.chars().count()
            );
            Err(Error::new(Code::ActionFailed, message)
                .hint("The keys before them were typed. Take a snapshot to see what they did."))
        })
    }

    /// Types for as long as `may_go_on` returns true. It is given the text that is left.
    fn type_while(&self, delay: Duration, may_go_on: impl Fn(&str) -> Result<bool>) -> Result<()> {
        let text = self.text.replace("\r\n", "\n");
        for (offset, character) in text.char_indices() {
            if offset > 0 && !delay.is_zero() {
                self.keyboard.tab.deadline.pause(delay)?;
            }
            if !may_go_on(&text[offset..])? {
                break;
            }
            if character == '\t' {
                // The Tab key would leave the field.
                Self {
                    text: "\t",
                    ..*self
                }
                .insert()?;
            } else {
                self.keyboard.press_keys(&[Key::typing(character)])?;
            }
        }
        Ok(())
    }
}
