//! Reads and writes the browser's clipboard, and copies and pastes as a person does.
//!
//! A browser without a window has a clipboard of its own. No page is given the permission to read it:
//! `js/isolated/input/clipboard.js` says how we do without.

use serde::Deserialize;

use super::field::{FieldContent, Holder};
use super::forms::Forms;
use super::keys::Chord;
use super::type_text::FocusedField;
use super::verify::gained;
use crate::error::{Code, Error, Result};
use crate::page::runtime::document::Document;

/// What the page did with a copy or a paste.
#[derive(Default, Deserialize)]
struct PageResponse {
    /// Its own handler took the shortcut's keys.
    took_key: bool,
    /// Its own handler took the clipboard event.
    took_event: bool,
    changed_page: bool,
}

impl<'a> Forms<'a> {
    /// Returns the text on the clipboard. The page sees nothing of that.
    pub fn read_clipboard(&self) -> Result<String> {
        self.exchange(None)
    }

    pub fn write_clipboard(&self, text: &str) -> Result<()> {
        self.exchange(Some(text)).map(drop)
    }

    /// Copies the selection, and returns the text that is then on the clipboard.
    pub fn copy(&self) -> Result<String> {
        let (document, field) = self.begin_at_focus()?;
        let before = self.read_clipboard()?;
        let has_selection: bool = document.call("watchClipboard", ())?;
        let response = self.press_shortcut(&document, field.as_ref(), "copy", 'c')?;
        let copied = self.read_clipboard()?;
        if copied != before || (has_selection && !response.took_event && !response.took_key) {
            return Ok(copied);
        }
        if (response.took_event || response.took_key) && !copied.is_empty() {
            self.tab
                .warn("The page handled the copy itself, and the clipboard has not changed");
            return Ok(copied);
        }
        Err(Error::new(Code::ActionFailed, "nothing was copied").hint(
            "Select something first, as with `selecttext`. A password cannot be copied, and a page may \
             forbid copying.",
        ))
    }

    /// Pastes at the focus.
    pub fn paste(&self) -> Result<()> {
        if let Some(policy) = self.keyboard.secret_policy {
            policy.check_paste(self.tab)?;
        }
        let (document, field) = self.begin_at_focus()?;
        let text = self.read_clipboard()?;
        if let Some(field) = &field {
            // This masks a password.
            self.keyboard
                .begin_entry(&text, field.before.kind_for_adding());
        }
        let has_selection: bool = document.call("watchClipboard", ())?;
        let response = self.press_shortcut(&document, field.as_ref(), "paste", 'v')?;
        let is_handled = response.took_event || response.took_key;
        if text.is_empty() {
            self.tab.warn("The clipboard holds no text");
            return Ok(());
        }
        let Some(field) = field else {
            if is_handled || response.changed_page {
                return Ok(());
            }
            let message = "no text field has the focus, and the page did nothing with the paste";
            return Err(
                Error::new(Code::ActionFailed, message).hint("Click or focus a field first.")
            );
        };
        let before = &field.before.text;
        let has_arrived = |now: &FieldContent| {
            // A page that handles a paste may turn it into something else, or spread it over boxes.
            let is_transformed =
                now.text != *before && (is_handled || !now.is_native() || !now.focused);
            let replaced_itself = has_selection && now.text.contains(&text);
            !field.is_readable
                || is_transformed
                || replaced_itself
                || gained(before, &now.text, &text)
        };
        match self.await_content(&field.element, None, has_arrived)? {
            Some(content) if !has_arrived(&content) => {
                if !(is_handled && response.changed_page) {
                    return Err(content.mismatch_error(&text));
                }
                self.tab
                    .warn("The page handled the paste itself, and the field has not changed");
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// Presses the shortcut for an editing command, and returns what the page did with it.
    fn press_shortcut(
        &self,
        document: &Document<'a>,
        field: Option<&FocusedField<'a>>,
        command: &'static str,
        letter: char,
    ) -> Result<PageResponse> {
        // In a terminal the keys have other meanings: Control+C would end the running program.
        if field.is_some_and(|field| field.before.holder == Holder::Terminal) {
            self.keyboard.run_command(command)?;
        } else {
            let chord: Chord = format!("ControlOrMeta+{letter}")
                .parse()
                .map_err(Error::invalid)?;
            self.keyboard.press_keys(&chord.0)?;
        }
        self.keyboard.await_short_timers(document)?;
        let left = PageResponse {
            changed_page: true,
            ..PageResponse::default()
        };
        if document.is_leaving() {
            return Ok(left);
        }
        Ok(document.call("clipboardOutcome", ()).unwrap_or(left))
    }

    /// Writes a text to the clipboard, or with `None` reads it.
    fn exchange(&self, text: Option<&str>) -> Result<String> {
        let document = self.tab.retry(|| {
            let document = self.keyboard.current_focus()?.document;
            document.call::<()>("startExchange", (text,))?;
            Ok(document)
        })?;
        let sent = self
            .keyboard
            .run_command(if text.is_some() { "copy" } else { "paste" });
        let exchanged = document.send::<Option<String>>("endExchange", ());
        sent?;
        document.wait(&exchanged)?.ok_or_else(|| {
            Error::new(
                Code::ActionFailed,
                "the browser did not allow access to its clipboard",
            )
            .hint("Click in the page first.")
        })
    }
}
