//! Reads what a text field holds, and compares it with the text that was entered.

use serde::Deserialize;

use super::forms::Forms;
use super::verify::{Kept, compare, lines_of};
use crate::error::{Code, Error, Result, shorten};
use crate::page::target::element::Element;
use crate::page::target::parse::Target;

/// What `readField` in `js/isolated/forms/read-field.js` returns.
#[derive(Deserialize)]
pub struct FieldContent {
    pub text: String,
    /// The field is an `<input>` or a `<textarea>`, so its text is exact.
    pub native: bool,
    /// The field is an editor that may draw only some of its lines.
    partial: bool,
    pub focused: bool,
    pub password: bool,
    /// If the field holds one character, what it and the boxes after it hold together.
    code: Option<String>,
}

impl FieldContent {
    /// Returns how much of the `entered` text the field has. It was to replace the text `before`.
    pub fn kept(&self, entered: &str, before: &str) -> Kept {
        if self.code.as_deref() == Some(entered) {
            return Kept::Exactly;
        }
        if self.native {
            return compare(&entered.replace("\r\n", "\n"), &self.text, before);
        }
        let (wanted, held) = (lines_of(entered), lines_of(&self.text));
        let was_entered = |line: &String| wanted.iter().any(|whole| whole.contains(line));
        let shows_a_part = self.partial && !held.is_empty() && held.iter().all(was_entered);
        if wanted == held || shows_a_part {
            return Kept::Exactly;
        }
        compare(&wanted.join("\n"), &held.join("\n"), before)
    }

    /// Describes text for this field in a message. Of a password it gives only the length.
    pub fn describe(&self, text: &str) -> String {
        if self.password {
            format!("{} characters", text.chars().count())
        } else {
            format!("{:?}", shorten(text, 200))
        }
    }

    /// Returns the error for a field that lost the `entered` text.
    pub fn mismatch_error(&self, entered: &str) -> Error {
        let (held, entered) = (self.describe(&self.text), self.describe(entered));
        let message = format!("the field holds {held} after {entered} went in");
        let error = Error::new(Code::ActionFailed, message).hint(
            "The page limits or rewrites what this field takes. `type` sends one key at a time.",
        );
        if self.password {
            error
        } else {
            error.with_observed(shorten(&self.text, 1000))
        }
    }
}

impl<'a> Forms<'a> {
    /// Like [`Self::read_field`], but unless the content `is_expected`, lets the page settle and
    /// reads it again.
    pub(super) fn await_content(
        &self,
        field: &Element<'a>,
        target: &Target,
        is_expected: impl Fn(&FieldContent) -> bool,
    ) -> Result<Option<FieldContent>> {
        let content = self.read_field(field, target)?;
        if content.as_ref().is_none_or(is_expected) {
            return Ok(content);
        }
        self.navigation.settle()?;
        self.read_field(field, target)
    }

    /// Returns what a field holds, or `None` if the input made it go away, as the last digit of a
    /// one-time code does. `target` finds a new field that the page drew in its place.
    pub(super) fn read_field(
        &self,
        field: &Element<'a>,
        target: &Target,
    ) -> Result<Option<FieldContent>> {
        let document = &field.document;
        let reply = document.send::<FieldContent>("readField", (field.id,));
        let answer = self.tab.deadline.wait(|| match reply.poll() {
            None if !document.is_leaving() => None,
            answer => Some(answer),
        })?;
        let content = match answer {
            Some(Ok(content)) => Some(content),
            Some(Err(error)) if !error.transient => return Err(error),
            Some(Err(_)) if !document.is_leaving() => {
                let redrawn = self.targets.first(target).ok().flatten();
                redrawn.and_then(|field| field.call("readField", &[]).ok())
            }
            _ => None,
        };
        self.tab.check_crash()?;
        Ok(content)
    }
}
