//! Replaces the content of a field or an editor.
//!
//! A script focuses the field and selects its content (`js/isolated/forms/fill.js`). The text is
//! then inserted at once, and read back after the page has had time to undo it. A field that lost
//! the text gets a second attempt with keystrokes.

use std::time::Duration;

use serde::Deserialize;

use super::field::FieldContent;
use super::forms::Forms;
use super::keys::{Chord, Key};
use super::text_entry::{Entry, FieldKind};
use super::verify::Kept;
use crate::error::{Error, Result};
use crate::page::runtime::document::{Document, ElementId};
use crate::page::target::element::Element;
use crate::page::target::parse::Target;
use crate::security::EnteredText;

/// The longest text that is tried again with keystrokes, in bytes. No input mask takes more.
const MAX_RETYPED_LENGTH: usize = 64;

/// How often the page's timers are checked. A check lasts up to 100 ms, so together they cover the
/// timers that count as short.
const TIMER_CHECKS: usize = 6;

/// How a field takes its text.
#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum FillMethod {
    /// The script has set the value already, as it must for a date or a colour.
    Script,
    /// The text is inserted over the selection.
    Text,
    /// The field is an editor with a model of its own, which has to select its content itself.
    Editor,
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

    /// Returns true if the field may have an input mask that takes only keystrokes.
    fn may_need_keys(&self, content: &FieldContent) -> bool {
        let text = self.entry.text();
        content.native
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
        let (element, segments, whole) = self.targets.act(target, |element| {
            let start = || element.document.send("beginFill", (element.id, text));
            let (segments, whole): (Vec<Segment>, Option<PreparedField>) =
                self.keyboard.pass_text_to_script(element, start)?;
            Ok((element.clone(), segments, whole))
        })?;
        let Some(prepared) = whole else {
            return self.fill_segments(&element, &segments);
        };
        let fill = self.fill_for(&element, prepared, text);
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
            FillMethod::Text => {}
            // An editor may draw only a part of its text, and our script can select only that part.
            FillMethod::Editor => {
                let select_all: Chord = "ControlOrMeta+a".parse().map_err(Error::invalid)?;
                self.keyboard.press_keys(&select_all.0)?;
            }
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

    /// Fails unless the field keeps the text. Warns if the page changed it in a way that may be meant.
    fn verify_fill(&self, fill: &Fill<'a>, target: &Target) -> Result<()> {
        let document = &fill.field.document;
        let activity_before = self.tab.state().requests.activity();
        // The first read nearly always finds the text, so it shares a round trip with the timers.
        let first_read = document.send::<FieldContent>("readField", (fill.field.id,));
        self.await_short_timers(document)?;
        if !matches!(first_read.poll(), Some(Ok(content)) if fill.kept(&content) != Kept::Lost) {
            self.recover_lost_text(fill, target)?;
        }

        let Some(content) = self.read_field(&fill.field, target)? else {
            return Ok(());
        };
        let has_sent_requests = self.tab.state().requests.activity() != activity_before;
        let change = match fill.kept(&content) {
            Kept::Exactly => return Ok(()),
            Kept::Reformatted => "reformatted",
            // A page that has sent the text to its server may empty the field.
            Kept::Lost if has_sent_requests => "took the text and then changed",
            Kept::Lost => return Err(content.mismatch_error(fill.entry.text())),
        };
        let held = content.describe(&content.text);
        self.tab
            .warn(format!("The page {change} {target}: it holds {held}"));
        Ok(())
    }

    /// Gives a field that does not hold the text more time, and then the text as keystrokes.
    fn recover_lost_text(&self, fill: &Fill<'a>, target: &Target) -> Result<()> {
        let has_text = |content: &FieldContent| fill.kept(content) != Kept::Lost;
        let Some(mut content) = self.await_content(&fill.field, target, has_text)? else {
            return Ok(());
        };
        if !has_text(&content) && fill.may_need_keys(&content) {
            // The page may have drawn a new field in this one's place.
            self.fill_unverified(&fill.field, "")
                .or_else(|_| self.fill_unverified(&self.targets.require(target)?, ""))
                .map_err(Error::permanent)?;
            fill.entry.type_keys(Duration::ZERO)?;
            content = self
                .await_content(&fill.field, target, has_text)?
                .unwrap_or(content);
        }
        if !has_text(&content) {
            return Err(content.mismatch_error(fill.entry.text()));
        }
        self.await_short_timers(&fill.field.document)
    }

    /// Waits for the short timers and redraws that input set off, since they may undo it. It does
    /// not wait for requests.
    fn await_short_timers(&self, document: &Document<'a>) -> Result<()> {
        for _ in 0..TIMER_CHECKS {
            let Ok(reply) = document.send_hook("quiet") else {
                break;
            };
            let is_busy = self.tab.deadline.wait(|| match reply.poll() {
                Some(answer) => {
                    Some(answer.is_ok_and(|answer| answer.result["value"]["busy"] == true))
                }
                None => document.is_leaving().then_some(false),
            })?;
            if !is_busy {
                break;
            }
        }
        Ok(())
    }

    /// Fills the boxes of a code or the sections of a date, which take only keystrokes.
    fn fill_segments(&self, whole: &Element<'a>, segments: &[Segment]) -> Result<()> {
        for Segment(id, text) in segments {
            let fill = self
                .tab
                .retry(|| self.prepare_fill(&whole.sibling(*id), text))?;
            if !text.is_empty() {
                fill.entry.type_keys(Duration::ZERO)?;
            } else if !fill.prepared.before.text.is_empty() {
                self.replace_selection(&fill)?;
            }
        }
        whole.document.flush()?;
        for Segment(id, text) in segments {
            // The last digit of a code may take the boxes away.
            if whole.document.is_leaving() {
                break;
            }
            let Ok(content) = whole.sibling(*id).call::<FieldContent>("readField", &[]) else {
                break;
            };
            // An empty section of a date shows a placeholder.
            let has_digits = content
                .text
                .contains(|character: char| character.is_ascii_digit());
            let was_emptied = text.is_empty() && !content.native && !has_digits;
            if !was_emptied && content.kept(text, "") == Kept::Lost {
                return Err(content.mismatch_error(text));
            }
        }
        self.tab.deadline.check()
    }
}
