//! Reads what a text field holds, and compares it with the text that was entered.

use serde::Deserialize;

use super::forms::Forms;
use super::text_entry::FieldKind;
use super::verify::{Kept, compare, compare_code, compare_lines, first_difference, lines_of};
use crate::error::{Code, Error, Result, shorten};
use crate::page::target::element::Element;
use crate::page::target::parse::Target;

/// How a field holds its text.
#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Holder {
    Input,
    Textarea,
    /// An editable region, whose spacing is a matter of layout.
    Rich,
    /// An editor with a model of its own, in which every character counts.
    Code,
    Terminal,
}

/// What `readField` in `js/isolated/forms/read-field.js` returns.
#[derive(Deserialize)]
pub struct FieldContent {
    pub text: String,
    #[serde(rename = "kind")]
    pub holder: Holder,
    /// The text is what an editor has drawn, which may not be all.
    pub partial: bool,
    pub focused: bool,
    pub password: bool,
    /// If the field holds one character, what it and the boxes after it hold together.
    code: Option<String>,
    /// What the field takes, such as "at most 3 characters".
    limits: Option<String>,
    /// The limit that the value is beyond, such as "above its maximum of 10".
    pub broken: Option<String>,
}

impl FieldContent {
    /// Returns true for a plain `<input>` or `<textarea>`.
    pub fn is_native(&self) -> bool {
        matches!(self.holder, Holder::Input | Holder::Textarea)
    }

    /// Returns what kind of field text goes into that is added to this content.
    pub fn kind_for_adding(&self) -> FieldKind<'_> {
        if self.password {
            FieldKind::Password { prefix: &self.text }
        } else {
            FieldKind::Other
        }
    }

    /// Returns how much of the `entered` text the field has. It was to replace the text `before`.
    pub fn kept(&self, entered: &str, before: &str) -> Kept {
        if self.code.as_deref() == Some(entered) {
            return Kept::Exactly;
        }
        let entered = &entered.replace("\r\n", "\n");
        match self.holder {
            Holder::Input => return compare(entered, &self.text, before),
            Holder::Textarea => return compare_lines(entered, &self.text, before),
            Holder::Code if !self.partial => return compare_code(entered, &self.text),
            Holder::Code | Holder::Rich | Holder::Terminal => {}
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
        let mut message = format!("the field holds {held} after {entered} was entered");
        if let Some(limits) = &self.limits {
            message += &format!("; it takes {limits}");
        }
        let error = Error::new(Code::ActionFailed, message)
            .hint("The page limits or rewrites what this field takes.");
        if self.password {
            error
        } else {
            error.with_observed(shorten(&self.text, 1000))
        }
    }

    /// Like [`Self::mismatch_error`], for a text that was to replace the content. Of several lines it
    /// names the first that differs.
    pub fn replacement_error(&self, entered: &str) -> Error {
        let mut error = self.mismatch_error(entered);
        let keeps_lines = matches!(self.holder, Holder::Code | Holder::Textarea) && !self.partial;
        if keeps_lines && entered.contains('\n') {
            let (line, wanted, held) = first_difference(entered, &self.text);
            let quote =
                |text: Option<&str>| text.map_or("missing".into(), |text| self.describe(text));
            let wanted = wanted.map_or("absent".into(), |text| self.describe(text));
            error.message = format!(
                "line {line} of the field is {}, and should be {wanted}",
                quote(held)
            );
        }
        error
    }
}

impl<'a> Forms<'a> {
    /// Like [`Self::read_field`], but unless the content `is_expected`, lets the page settle and
    /// reads it again.
    pub(super) fn await_content(
        &self,
        field: &Element<'a>,
        target: Option<&Target>,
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
        target: Option<&Target>,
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
                let redrawn = target.and_then(|target| self.targets.first(target).ok().flatten());
                redrawn.and_then(|field| field.call("readField", &[]).ok())
            }
            _ => None,
        };
        self.tab.check_crash()?;
        Ok(content)
    }

    /// Warns if a field holds a value that it says it does not take.
    pub(super) fn warn_of_limit(&self, content: &FieldContent, name: &str) {
        if let Some(limit) = &content.broken {
            let held = content.describe(&content.text);
            self.tab.warn(format!(
                "{name} holds {held}, which is {limit}: the page may change or refuse it"
            ));
        }
    }
}
