//! Adds text to a target or at the focus, and checks that it arrived.

use std::time::Duration;

use serde::Deserialize;

use super::field::{FieldContent, Holder};
use super::forms::Forms;
use super::text_entry::FieldKind;
use super::verify::gained;
use crate::error::{Code, Error, Result};
use crate::page::runtime::document::{Document, ElementId};
use crate::page::target::element::Element;
use crate::page::target::notes::FOCUSED_PASSWORD;
use crate::page::target::parse::Target;
use crate::security::EnteredText;

/// What `watchTyping` returns.
#[derive(Deserialize)]
struct WatchedField {
    id: ElementId,
    before: FieldContent,
    readable: bool,
}

/// A field that has the focus, and is about to get text.
pub(super) struct FocusedField<'a> {
    pub element: Element<'a>,
    pub before: FieldContent,
    /// The text will show in the field's content. In a terminal or a date input it will not.
    pub is_readable: bool,
}

impl WatchedField {
    fn in_document<'a>(self, document: &Document<'a>) -> FocusedField<'a> {
        FocusedField {
            element: Element::new(document, self.id),
            before: self.before,
            is_readable: self.readable,
        }
    }
}

impl<'a> Forms<'a> {
    /// Types at the caret, or at the end of a field that did not have the focus.
    pub fn type_text(&self, target: &Target, text: &EnteredText, delay: Duration) -> Result<()> {
        let (element, watched): (_, Option<WatchedField>) = self
            .reach_field(target, |element, clicked| {
                element.call("prepareTyping", &[clicked.into()])
            })?;
        self.tab.mark_cause();
        match watched {
            Some(watched) => {
                let field = watched.in_document(&element.document);
                self.type_into(&field, Some(target), text, delay)?;
            }
            None => self
                .keyboard
                .begin_entry(text, FieldKind::Other)
                .type_keys(delay)?,
        }
        element.document.flush()
    }

    /// Types wherever the focus is.
    pub fn type_at_focus(&self, text: &EnteredText, delay: Duration) -> Result<()> {
        let (document, field) = self.begin_at_focus()?;
        match field {
            Some(field) => self.type_into(&field, None, text, delay)?,
            None => {
                self.tab
                    .warn("No text field has the focus, so the keys went to the page");
                self.keyboard
                    .begin_entry(text, FieldKind::Other)
                    .type_keys(delay)?;
            }
        }
        document.flush()
    }

    /// Inserts text at once into the field that has the focus.
    pub fn insert_at_focus(&self, text: &EnteredText) -> Result<()> {
        let (document, field) = self.begin_at_focus()?;
        let Some(field) = field else {
            return Err(
                Error::new(Code::NotActionable, "no text field has the focus")
                    .hint("Click or focus the field first, or use `fill`."),
            );
        };
        self.keyboard
            .begin_entry(text, field.before.kind_for_adding())
            .insert()?;
        self.verify_addition(&field, None, text)?;
        self.warn_of_additions(&field, None, text)?;
        document.flush()
    }

    /// Starts an action that has no target. Returns the document that has the focus, and the text field
    /// if one has it.
    pub(super) fn begin_at_focus(&self) -> Result<(Document<'a>, Option<FocusedField<'a>>)> {
        // The last action may still be opening the field.
        if self.keyboard.current_focus()?.field.is_none() {
            self.navigation.settle()?;
        }
        self.keyboard.begin_action(None)?;
        self.tab.retry(|| {
            let focus = self.keyboard.current_focus()?;
            let Some(element) = focus.field else {
                return Ok((focus.document, None));
            };
            let watched: WatchedField = element.call("watchTyping", &[])?;
            if watched.before.password {
                self.targets.note(&FOCUSED_PASSWORD.into(), &element);
            }
            let field = watched.in_document(&focus.document);
            Ok((focus.document, Some(field)))
        })
    }

    fn type_into(
        &self,
        field: &FocusedField<'a>,
        target: Option<&Target>,
        text: &'a str,
        delay: Duration,
    ) -> Result<()> {
        let entry = self
            .keyboard
            .begin_entry(text, field.before.kind_for_adding());
        // Enter may submit the text and empty the field, so the check comes before the first one.
        let (first_line, rest) = entry.split_at(text.find(['\r', '\n']).unwrap_or(text.len()));
        let page = self.tab.main_document()?;
        first_line.type_into_field(&page, delay)?;
        self.verify_addition(field, target, first_line.text())?;
        rest.type_into_field(&page, delay)?;
        self.warn_of_additions(field, target, text)
    }

    /// Fails unless the text shows in the field, or has gone where it cannot be read back.
    fn verify_addition(
        &self,
        field: &FocusedField<'a>,
        target: Option<&Target>,
        text: &str,
    ) -> Result<()> {
        if !field.is_readable || text.trim().is_empty() {
            return Ok(());
        }
        let before = &field.before;
        let has_arrived = |now: &FieldContent| {
            let has_changed = now.text != before.text;
            // A box of a code takes one key and passes the focus on, so the next box gets the rest.
            let passed_focus_on = !now.focused && has_changed;
            // An editor may have scrolled the start of a long text out of what it draws.
            let shows_the_end = now.partial && has_changed && text.len() > now.text.len() / 2;
            passed_focus_on || shows_the_end || gained(&before.text, &now.text, text)
        };
        let Some(content) = self.await_content(&field.element, target, has_arrived)? else {
            return Ok(());
        };
        if has_arrived(&content) {
            self.warn_of_limit(&content, target.map_or("The field", Target::as_str));
            return Ok(());
        }
        // A terminal takes the keys itself, and keeps its textarea empty.
        let may_be_terminal = content.partial
            || (content.holder == Holder::Textarea && before.text.trim().is_empty());
        if may_be_terminal && field.element.document.call("pageTookKeys", ())? {
            self.tab.warn(
                "The page handled the keys itself, as a terminal does, so they could not be read back",
            );
            return Ok(());
        }
        Err(content.mismatch_error(text))
    }

    /// Warns if a code editor holds more than the text, because it indented or closed a bracket.
    fn warn_of_additions(
        &self,
        field: &FocusedField<'a>,
        target: Option<&Target>,
        text: &str,
    ) -> Result<()> {
        let may_get_more = text.contains(['\n', '(', '[', '{', '<', '"', '\'', '`']);
        if field.before.holder != Holder::Code || !may_get_more {
            return Ok(());
        }
        self.keyboard.await_short_timers(&field.element.document)?;
        let Some(content) = self.read_field(&field.element, target)? else {
            return Ok(());
        };
        let size = |text: &str| text.chars().filter(|c| !c.is_whitespace()).count();
        let has_more = size(&content.text) > size(&field.before.text) + size(text);
        let mut lines = content.text.lines();
        let mut typed = text.lines().filter(|line| !line.trim().is_empty());
        let first = typed.next().unwrap_or_default();
        let is_as_typed = lines.any(|line| line.contains(first))
            && typed.all(|wanted| lines.any(|line| line.starts_with(wanted)));
        if has_more || !is_as_typed {
            self.tab.warn(
                "The editor may have indented the text or closed its brackets: check with `get value`, \
                 or use `fill`, which enters exact text",
            );
        }
        Ok(())
    }
}
