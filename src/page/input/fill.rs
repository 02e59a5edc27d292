//! Replaces the content of a field or an editor.
//!
//! A script focuses the field and selects its content (`js/isolated/forms/fill.js`). The text is
//! then inserted at once, and read back after the page has had time to undo it. A field that did not
//! keep the text gets a second attempt: an input with keystrokes, for its mask, and anything larger
//! with a paste. A code editor gets the paste first, since it indents and closes brackets in other
//! input.

use std::time::Duration;

use serde::Deserialize;

use super::field::{FieldContent, Holder};
use super::forms::Forms;
use super::keys::Key;
use super::slider::SliderPlan;
use super::text_entry::{Entry, FieldKind};
use super::verify::Kept;
use crate::error::{Error, Result};
use crate::page::runtime::document::ElementId;
use crate::page::target::element::Element;
use crate::page::target::parse::Target;
use crate::security::EnteredText;

/// The longest text that is tried again with keystrokes, in bytes. No input mask takes more.
const MAX_RETYPED_LENGTH: usize = 64;

/// The kind of control that `beginFill` found.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Control {
    Field(PreparedField),
    Segments(Vec<Segment>),
    Slider(SliderPlan),
}

/// How a field takes its text.
#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum FillMethod {
    /// The script has set the value already, as it must for a date or a colour.
    Script,
    /// The text is inserted over the selection.
    Text,
    /// The field is a native slider, which is yet to be moved.
    Range,
}

/// What `prepareFill` returns for a field that it has focused.
#[derive(Deserialize)]
struct PreparedField {
    id: ElementId,
    #[serde(rename = "by")]
    method: FillMethod,
    before: FieldContent,
    /// The value that the script set, as the browser spells it.
    set: Option<String>,
    /// The end of the text, if the script has put in all that comes before it.
    rest: Option<String>,
}

/// One box of a code or one section of a date, with its share of the text.
#[derive(Deserialize)]
struct Segment(ElementId, String);

/// A focused field, and the text that it is about to get.
struct Fill<'a> {
    field: Element<'a>,
    prepared: PreparedField,
    entry: Entry<'a>,
}

impl Fill<'_> {
    /// Returns how much of the text the field has, given its content.
    fn kept(&self, content: &FieldContent) -> Kept {
        match &self.prepared.set {
            Some(value) if *value == content.text => Kept::Exactly,
            Some(_) => Kept::Lost,
            None => content.kept(self.entry.text(), &self.prepared.before.text),
        }
    }

    /// Returns true if the field may be an editor that changes or ignores inserted text.
    fn may_need_paste(&self, content: &FieldContent) -> bool {
        matches!(content.holder, Holder::Textarea | Holder::Rich)
            && content.focused
            && !self.entry.text().is_empty()
    }

    /// Returns true if the field may have an input mask that takes only keystrokes.
    fn may_need_keys(&self, content: &FieldContent) -> bool {
        let text = self.entry.text();
        content.is_native()
            && content.focused
            && self.prepared.method == FillMethod::Text
            && text.len() <= MAX_RETYPED_LENGTH
            && !text.contains('\n')
    }
}

impl<'a> Forms<'a> {
    /// Replaces the whole content of a field or an editor.
    pub fn fill(&self, target: &Target, text: &EnteredText) -> Result<()> {
        let text = text.as_str();
        let (element, control) = self.reach_field(target, |element, clicked| {
            let start = || {
                element
                    .document
                    .send("beginFill", (element.id, text, clicked))
            };
            self.keyboard.pass_text_to_script(element, start)
        })?;
        let prepared = match control {
            Control::Field(prepared) => prepared,
            Control::Segments(segments) => return self.fill_segments(&element, &segments, text),
            Control::Slider(plan) => return self.move_slider(&element, &plan),
        };
        let fill = self.fill_for(&element, prepared, text);
        if fill.prepared.before.holder == Holder::Code {
            return self.fill_code(&fill, target);
        }
        self.replace_selection(&fill)?;
        self.verify_fill(&fill, target)
    }

    /// Replaces the content of a field that has been found already, without reading it back.
    pub(super) fn fill_unverified(&self, element: &Element<'a>, text: &str) -> Result<()> {
        self.replace_selection(&self.prepare_fill(element, text)?)
    }

    /// Focuses the field that an element stands for, and selects its content.
    fn prepare_fill(&self, element: &Element<'a>, text: &'a str) -> Result<Fill<'a>> {
        let start = || element.document.send("prepareFill", (element.id, text));
        let prepared = self.keyboard.pass_text_to_script(element, start)?;
        Ok(self.fill_for(element, prepared, text))
    }

    fn fill_for(&self, element: &Element<'a>, prepared: PreparedField, text: &'a str) -> Fill<'a> {
        let kind = if prepared.before.password {
            FieldKind::Password { prefix: "" }
        } else {
            FieldKind::Other
        };
        Fill {
            field: element.sibling(prepared.id),
            entry: self.keyboard.begin_entry(text, kind),
            prepared,
        }
    }

    fn replace_selection(&self, fill: &Fill<'_>) -> Result<()> {
        match fill.prepared.method {
            FillMethod::Script => return Ok(()),
            FillMethod::Range => {
                let value = fill.prepared.set.as_deref().unwrap_or_default();
                return self.set_range(&fill.field, value).map_err(Error::permanent);
            }
            FillMethod::Text => {}
        }
        let text = fill.entry.text();
        if text.is_empty() {
            return self.keyboard.press_keys(&[Key::named("Delete", 46)]);
        }
        let set_by_script = fill
            .prepared
            .rest
            .as_ref()
            .and_then(|rest| text.strip_suffix(rest));
        let (_, rest) = fill.entry.split_at(set_by_script.map_or(0, str::len));
        rest.insert()
    }

    /// Pastes the text into a code editor, and compares its whole content.
    fn fill_code(&self, fill: &Fill<'a>, target: &Target) -> Result<()> {
        let text = fill.entry.text();
        let is_pasted = !text.is_empty() && fill.entry.paste(&fill.field)?;
        if !is_pasted {
            self.replace_selection(fill)?;
        }
        self.keyboard.await_short_timers(&fill.field.document)?;
        let mut content = self.read_code(fill, target)?;
        if fill.kept(&content) == Kept::Lost {
            self.navigation.settle()?;
            content = self.read_code(fill, target)?;
        }
        // The page may forbid pasting, or tidy what is pasted.
        if is_pasted && fill.kept(&content) == Kept::Lost {
            self.fill_unverified(&fill.field, text)
                .map_err(Error::permanent)?;
            self.keyboard.await_short_timers(&fill.field.document)?;
            let inserted = self.read_code(fill, target)?;
            if fill.kept(&inserted) == Kept::Lost && inserted.text != content.text {
                // Of the two wrong results, the paste's is the closer one to leave behind.
                self.paste_over(fill, target)?;
                content = self.read_code(fill, target)?;
            } else {
                content = inserted;
            }
        }
        match fill.kept(&content) {
            Kept::Lost => return Err(content.replacement_error(text)),
            Kept::Reformatted if !content.partial => self.tab.warn(format!(
                "{target} changed the line breaks at the end of the text"
            )),
            _ if content.partial => self.tab.warn(format!(
                "{target} does not expose its whole text, so only the lines that it draws were \
                 checked"
            )),
            _ => {}
        }
        Ok(())
    }

    /// Reads all of a code editor, or of the one that the page has drawn in its place.
    fn read_code(&self, fill: &Fill<'a>, target: &Target) -> Result<FieldContent> {
        fill.field
            .call("readWholeField", &[])
            .or_else(|_| self.targets.require(target)?.call("readWholeField", &[]))
            .map_err(Error::permanent)
    }

    /// Selects the field's content again and pastes the text, if the page handles a paste. If not, the
    /// text is inserted as before.
    fn paste_over(&self, fill: &Fill<'a>, target: &Target) -> Result<()> {
        let text = fill.entry.text();
        let again = self
            .prepare_fill(&fill.field, text)
            .or_else(|_| self.prepare_fill(&self.targets.require(target)?, text))
            .map_err(Error::permanent)?;
        if again.prepared.rest.is_some() {
            again.field.call::<u32>("selectText", &[().into()])?;
        }
        if !again.entry.paste(&again.field)? {
            again.entry.insert()?;
        }
        self.keyboard.await_short_timers(&again.field.document)
    }

    /// Fails unless the field keeps the text. Warns if the page changed it in a way that may be meant.
    fn verify_fill(&self, fill: &Fill<'a>, target: &Target) -> Result<()> {
        let document = &fill.field.document;
        let activity_before = self.tab.state().requests.activity();
        // The first read nearly always finds the text, so it shares a round trip with the timers.
        let first_read = document.send::<FieldContent>("readField", (fill.field.id,));
        self.keyboard.await_short_timers(document)?;
        if !matches!(first_read.poll(), Some(Ok(content)) if fill.kept(&content) != Kept::Lost) {
            self.recover_lost_text(fill, target)?;
        }

        let Some(content) = self.read_field(&fill.field, Some(target))? else {
            return Ok(());
        };
        self.warn_of_limit(&content, target.as_str());
        let has_sent_requests = self.tab.state().requests.activity() != activity_before;
        let change = match fill.kept(&content) {
            Kept::Exactly => return Ok(()),
            Kept::Reformatted => "reformatted",
            // A page that has sent the text to its server may empty the field.
            Kept::Lost if has_sent_requests => "took the text and then changed",
            Kept::Lost => return Err(content.replacement_error(fill.entry.text())),
        };
        let held = content.describe(&content.text);
        self.tab
            .warn(format!("The page {change} {target}: it holds {held}"));
        Ok(())
    }

    /// Gives a field that does not hold the text more time, and then the text in another way.
    fn recover_lost_text(&self, fill: &Fill<'a>, target: &Target) -> Result<()> {
        let has_text = |content: &FieldContent| fill.kept(content) != Kept::Lost;
        let read = || self.await_content(&fill.field, Some(target), has_text);
        let Some(mut content) = read()? else {
            return Ok(());
        };
        if !has_text(&content) && fill.may_need_paste(&content) {
            self.paste_over(fill, target)?;
            content = read()?.unwrap_or(content);
        }
        if !has_text(&content) && fill.may_need_keys(&content) {
            // The page may have drawn a new field in this one's place.
            self.fill_unverified(&fill.field, "")
                .or_else(|_| self.fill_unverified(&self.targets.require(target)?, ""))
                .map_err(Error::permanent)?;
            fill.entry
                .type_into_field(&self.tab.main_document()?, Duration::ZERO)?;
            content = read()?.unwrap_or(content);
        }
        if !has_text(&content) {
            return Err(content.replacement_error(fill.entry.text()));
        }
        self.keyboard.await_short_timers(&fill.field.document)
    }

    /// Fills the boxes of a code or the sections of a date, which take only keystrokes.
    fn fill_segments(&self, whole: &Element<'a>, segments: &[Segment], text: &str) -> Result<()> {
        let prepare = |id: &ElementId, part| {
            // A page may move the focus on a moment after each key, which must not undo our move.
            self.keyboard.await_short_timers(&whole.document)?;
            self.tab
                .retry(|| self.prepare_fill(&whole.sibling(*id), part))
        };
        // Some codes close the gap that a deleted character leaves, so they are emptied from the end.
        for Segment(id, _) in segments
            .iter()
            .rev()
            .take_while(|segment| segment.1.is_empty())
        {
            let content: FieldContent = whole.sibling(*id).call("readField", &[])?;
            if !content.text.is_empty() {
                self.replace_selection(&prepare(id, "")?)?;
            }
        }
        for Segment(id, part) in segments.iter().filter(|segment| !segment.1.is_empty()) {
            let fill = prepare(id, part)?;
            if fill.prepared.before.password {
                self.tab.conceal(text);
            }
            fill.entry
                .type_into_field(&self.tab.main_document()?, Duration::ZERO)?;
        }
        whole.document.flush()?;
        for Segment(id, part) in segments {
            // The last digit of a code may take the boxes away.
            if whole.document.is_leaving() {
                break;
            }
            let has_part = |content: &FieldContent| {
                // An empty section of a date shows a placeholder, and a full one may drop a zero.
                let digits = content.text.trim().parse::<u32>().ok();
                let is_section = !content.is_native();
                (is_section && part.is_empty() && digits.is_none())
                    || (is_section && digits.is_some() && digits == part.parse().ok())
                    || content.kept(part, "") != Kept::Lost
            };
            match self.await_content(&whole.sibling(*id), None, has_part)? {
                Some(content) if !has_part(&content) => return Err(content.mismatch_error(part)),
                Some(_) => {}
                None => break,
            }
        }
        self.tab.deadline.check()
    }
}
