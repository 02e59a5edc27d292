//! Types text into a target key by key, and checks that it arrived.

use std::time::Duration;

use serde::Deserialize;

use super::field::FieldContent;
use super::forms::Forms;
use super::text_entry::FieldKind;
use super::verify::gained;
use crate::error::Result;
use crate::page::runtime::document::ElementId;
use crate::page::target::parse::Target;
use crate::security::EnteredText;

/// What `prepareTyping` returns for a target whose text can be read back.
#[derive(Deserialize)]
struct FocusedField {
    id: ElementId,
    before: FieldContent,
}

impl Forms<'_> {
    /// Types at the caret, or at the end of a field that did not have the focus.
    pub fn type_text(&self, target: &Target, text: &EnteredText, delay: Duration) -> Result<()> {
        let (element, field) = self.targets.act(target, |element| {
            let field: Option<FocusedField> = element.call("prepareTyping", &[])?;
            Ok((element.clone(), field))
        })?;
        self.tab.mark_cause();
        let kind = match &field {
            Some(field) if field.before.password => FieldKind::Password {
                prefix: &field.before.text,
            },
            _ => FieldKind::Other,
        };
        let entry = self.keyboard.begin_entry(text, kind);

        // Enter may submit the text and empty the field, so the check comes before the first one.
        let (first_line, rest) = entry.split_at(text.find(['\r', '\n']).unwrap_or(text.len()));
        first_line.type_keys(delay)?;
        let typed = first_line.text();
        if let Some(FocusedField { id, before }) = field
            && !typed.trim().is_empty()
        {
            let has_arrived = |now: &FieldContent| {
                // A box of a code takes one key and passes the focus on, so the next box gets the rest.
                let passed_focus_on = !now.focused && now.text != before.text;
                passed_focus_on || gained(&before.text, &now.text, typed)
            };
            if let Some(content) = self.await_content(&element.sibling(id), target, has_arrived)?
                && !has_arrived(&content)
            {
                let hint = "The page limits or rewrites what this field takes.";
                return Err(content.mismatch_error(typed).hint(hint));
            }
        }
        rest.type_keys(delay)?;
        element.document.flush()
    }
}
