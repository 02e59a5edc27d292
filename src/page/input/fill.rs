//! Entering text and setting checkboxes, with the result read back.

use std::time::Duration;

use serde::Deserialize;

use super::keys::Key;
use super::mouse::Tries;
use super::verify::{Kept, compare, gained, lines_of};
use crate::error::{Code, Error, Result, shorten};
use crate::page::runtime::document::Document;
use crate::page::target::read::Checkable;
use crate::page::{Chord, Click, Element, Page, Target};

/// Longer text is not tried again key by key.
const LONGEST_MASK: usize = 64;

/// A look at the page's timers lasts up to 100 ms, so these cover the ones that count as short.
const TIMER_LOOKS: usize = 6;

/// A field that has the focus, and how it takes text: from "script", as "text", or as an "editor" with a model of its own.
#[derive(Deserialize)]
struct Prepared {
    id: u32,
    by: String,
    before: Content,
    /// The value that a script gave it, as the browser spells it.
    set: Option<String>,
    /// The end of the text, where the field has been given the rest already.
    rest: Option<String>,
}

#[derive(Deserialize)]
struct Content {
    text: String,
    /// An input or a textarea, whose text is exact.
    native: bool,
    /// Only some of an editor's lines are drawn.
    partial: bool,
    focused: bool,
    password: bool,
    /// What it and the boxes after it hold together, if it holds one character.
    code: Option<String>,
}

impl Content {
    fn kept(&self, entered: &str, before: &str) -> Kept {
        if self.code.as_deref() == Some(entered) {
            return Kept::Exactly;
        }
        if self.native {
            return compare(&entered.replace("\r\n", "\n"), &self.text, before);
        }
        let (wanted, held) = (lines_of(entered), lines_of(&self.text));
        if wanted == held
            || (self.partial
                && !held.is_empty()
                && held
                    .iter()
                    .all(|line| wanted.iter().any(|whole| whole.contains(line))))
        {
            return Kept::Exactly;
        }
        compare(&wanted.join("\n"), &held.join("\n"), before)
    }

    fn shown(&self) -> String {
        if self.password {
            format!("{} characters", self.text.chars().count())
        } else {
            format!("{:?}", shorten(&self.text, 200))
        }
    }

    fn differs(&self, entered: &str) -> Error {
        let wanted = Self {
            text: entered.into(),
            code: None,
            ..*self
        }
        .shown();
        let error = Error::new(
            Code::ActionFailed,
            format!("the field holds {} after {wanted} went in", self.shown()),
        )
        .hint("The page limits or rewrites what this field takes. `type` sends one key at a time.");
        if self.password {
            error
        } else {
            error.with_observed(shorten(&self.text, 1000))
        }
    }
}

impl<'a> Page<'a> {
    /// Replaces the whole content of a field or an editor.
    pub fn fill(&self, target: &Target, text: &str) -> Result<()> {
        let (element, parts, whole) = self.act(target, |element| {
            self.approve_field(element)?;
            self.mark_cause();
            let (parts, whole): (Vec<(u32, String)>, Option<Prepared>) =
                element.call("beginFill", &[text.into()])?;
            Ok((
                element.clone(),
                parts,
                whole.map(|prepared| self.field_of(element, prepared, text)),
            ))
        })?;
        match whole {
            Some((field, prepared)) => self.enter(&field, &prepared, text, target),
            None => self.fill_parts(&element, &parts),
        }
    }

    /// Fills the boxes of a code or the sections of a date, which take keystrokes.
    fn fill_parts(&self, whole: &Element<'a>, parts: &[(u32, String)]) -> Result<()> {
        for (id, text) in parts {
            let (_, prepared) = self.retry(|| self.prepare_fill(&whole.sibling(*id), text))?;
            match text.as_str() {
                "" if prepared.before.text.is_empty() => {}
                "" => self.replace_selection(&prepared, "")?,
                _ => self.type_keys(text, Duration::ZERO)?,
            }
        }
        self.flush(&whole.document)?;
        for (id, text) in parts {
            // A code's last digit may take the boxes away.
            let read = (!self.is_leaving(&whole.document))
                .then(|| whole.sibling(*id).call::<Content>("readField", &[]).ok());
            let Some(now) = read.flatten() else { break };
            // An empty section shows a placeholder.
            let emptied = text.is_empty()
                && !now.native
                && !now
                    .text
                    .contains(|character: char| character.is_ascii_digit());
            if !emptied && now.kept(text, "") == Kept::Lost {
                return Err(now.differs(text));
            }
        }
        self.deadline.check()
    }

    /// Fills a field that has been found already.
    pub(in crate::page) fn fill_element(&self, element: &Element<'a>, text: &str) -> Result<()> {
        let (_, prepared) = self.prepare_fill(element, text)?;
        self.replace_selection(&prepared, text)
    }

    fn prepare_fill(&self, element: &Element<'a>, text: &str) -> Result<(Element<'a>, Prepared)> {
        self.mark_cause();
        Ok(self.field_of(element, element.call("prepareFill", &[text.into()])?, text))
    }

    fn field_of(
        &self,
        element: &Element<'a>,
        prepared: Prepared,
        text: &str,
    ) -> (Element<'a>, Prepared) {
        if prepared.before.password {
            self.conceal(text);
        }
        (element.sibling(prepared.id), prepared)
    }

    fn replace_selection(&self, prepared: &Prepared, text: &str) -> Result<()> {
        // An editor that draws only part of its text cannot see all of it selected from outside.
        if prepared.by == "editor" {
            self.press_chord(
                &"ControlOrMeta+a"
                    .parse::<Chord>()
                    .map_err(Error::invalid)?
                    .0,
            )?;
        }
        match (prepared.by.as_str(), text) {
            ("script", _) => Ok(()),
            (_, "") => self.press_chord(&[Key::named("Delete", 46)]),
            _ => self.insert_text(prepared.rest.as_deref().unwrap_or(text)),
        }
    }

    fn enter(
        &self,
        field: &Element<'a>,
        prepared: &Prepared,
        text: &str,
        target: &Target,
    ) -> Result<()> {
        self.replace_selection(prepared, text)?;
        let before = &prepared.before.text;
        let judge = |now: &Content| match &prepared.set {
            Some(set) if *set == now.text => Kept::Exactly,
            Some(_) => Kept::Lost,
            None => now.kept(text, before),
        };
        let requests = self.state().network.activity;
        // The first look travels with the wait for timers. Nearly always it finds the text, and only the last one is left.
        let first = field.document.send::<Content>("readField", (field.id,));
        self.await_timers(&field.document)?;
        if !first
            .poll()
            .is_some_and(|now| now.is_ok_and(|now| judge(&now) != Kept::Lost))
        {
            self.retry_with_keys(field, prepared, text, target, judge)?;
        }
        let Some(now) = self.read_back(field, target, |_| true)? else {
            return Ok(());
        };
        match judge(&now) {
            Kept::Exactly => {}
            Kept::Reformatted => self.warn(format!(
                "The page reformatted {target}: it holds {}",
                now.shown()
            )),
            Kept::Lost if self.state().network.activity == requests => {
                return Err(now.differs(text));
            }
            // A page that sent the text on may empty the field.
            Kept::Lost => self.warn(format!(
                "The page took the text and then changed {target}: it holds {}",
                now.shown()
            )),
        }
        Ok(())
    }

    /// Gives a field that does not hold the text more time, and then keystrokes.
    fn retry_with_keys(
        &self,
        field: &Element<'a>,
        prepared: &Prepared,
        text: &str,
        target: &Target,
        judge: impl Fn(&Content) -> Kept,
    ) -> Result<()> {
        let Some(mut now) = self.read_back(field, target, |now| judge(now) != Kept::Lost)? else {
            return Ok(());
        };
        // Some masks take keystrokes only.
        if judge(&now) == Kept::Lost
            && now.native
            && now.focused
            && prepared.by == "text"
            && text.len() <= LONGEST_MASK
            && !text.contains('\n')
        {
            // The field that has the focus may be one that the page drew in this one's place.
            self.fill_element(field, "")
                .or_else(|_| self.fill_element(&self.require(target)?, ""))
                .map_err(Error::permanent)?;
            self.type_keys(text, Duration::ZERO)?;
            now = self
                .read_back(field, target, |now| judge(now) != Kept::Lost)?
                .unwrap_or(now);
        }
        if judge(&now) == Kept::Lost {
            return Err(now.differs(text));
        }
        self.await_timers(&field.document)
    }

    /// Lets the short timers and redraws that input set off run, since they may undo it. Requests are not waited for.
    fn await_timers(&self, document: &Document<'a>) -> Result<()> {
        for _ in 0..TIMER_LOOKS {
            let Ok(reply) = document.send_hook("quiet") else {
                break;
            };
            let busy = || {
                reply
                    .poll()
                    .map(|answer| answer.is_ok_and(|answer| answer.result["value"]["busy"] == true))
            };
            if !self
                .deadline
                .wait(|| busy().or_else(|| self.is_leaving(document).then_some(false)))?
            {
                break;
            }
        }
        Ok(())
    }

    /// What the field holds, given time if it is not yet `as_wanted`. `None`: the input took the field away, as a code's last digit does.
    fn read_back(
        &self,
        field: &Element<'a>,
        target: &Target,
        as_wanted: impl Fn(&Content) -> bool,
    ) -> Result<Option<Content>> {
        let read = || {
            let answer = field.document.send::<Content>("readField", (field.id,));
            match self.deadline.wait(|| {
                answer
                    .poll()
                    .map(Some)
                    .or_else(|| self.is_leaving(&field.document).then_some(None))
            })? {
                // The page may have drawn a new field in its place.
                Some(Err(error)) if error.transient && !self.is_leaving(&field.document) => {
                    Ok(self
                        .first(target)
                        .ok()
                        .flatten()
                        .and_then(|again| again.call("readField", &[]).ok()))
                }
                Some(Err(error)) if error.transient => Ok(None),
                outcome => outcome.transpose(),
            }
        };
        let now = read()?;
        if now.as_ref().is_none_or(&as_wanted) {
            return self.check_crash().map(|()| now);
        }
        self.settle()?;
        read()
    }

    /// Adds keystrokes at the caret, or at the end of a field that did not have the focus.
    pub fn type_text(&self, target: &Target, text: &str, delay: Duration) -> Result<()> {
        let (element, prepared) = self.act(target, |element| {
            Ok((
                element.clone(),
                element.call::<Option<Prepared>>("prepareTyping", &[])?,
            ))
        })?;
        self.mark_cause();
        if let Some(Prepared { before, .. }) = prepared
            .as_ref()
            .filter(|prepared| prepared.before.password)
        {
            self.conceal(text);
            self.conceal(&format!("{}{}", before.text, text.trim_end()));
        }
        // Enter may send the text on and empty the field, so what is checked is the first line, before its Enter.
        let (line, rest) = text.split_at(text.find(['\r', '\n']).unwrap_or(text.len()));
        self.type_keys(line, delay)?;
        if let Some(Prepared { id, before, .. }) = prepared.filter(|_| !line.trim().is_empty()) {
            // Keys that moved the focus went on into the next field, as the boxes of a code expect.
            let arrived = |now: &Content| {
                !now.focused && now.text != before.text || gained(&before.text, &now.text, line)
            };
            if let Some(now) = self
                .read_back(&element.sibling(id), target, arrived)?
                .filter(|now| !arrived(now))
            {
                return Err(now
                    .differs(line)
                    .hint("The page limits or rewrites what this field takes."));
            }
        }
        self.type_keys(rest, delay)?;
        self.flush(&element.document)
    }

    /// Clicks a checkbox, radio or switch unless it is as wanted already.
    pub fn set_checked(&self, target: &Target, wanted: bool) -> Result<()> {
        let mut tries = Tries::default();
        // A box that is half checked may need two clicks.
        for _ in 0..2 {
            let clicked = self.act(target, |element| {
                let found: Checkable = element.call("checkable", &[])?;
                if found.checked == wanted {
                    return Ok(None);
                }
                if found.radio && !wanted {
                    return Err(
                        Error::new(Code::NotActionable, "a radio cannot be unchecked")
                            .hint("Check another one of its group."),
                    );
                }
                let control = element.sibling(found.id);
                // A styled wrapper is what a person clicks when the input in it is hidden.
                if found.visible { &control } else { element }
                    .click(Click::default(), &mut tries)?;
                Ok(Some((control, found)))
            })?;
            let Some((control, was)) = clicked else {
                return Ok(());
            };
            match self.checked_after(&control, target, &was.about)? {
                Some(now) if now != wanted && was.checked == "mixed" => {}
                Some(now) if now != wanted => break,
                _ => return Ok(()),
            }
        }
        let state = if wanted { "unchecked" } else { "checked" };
        Err(Error::new(
            Code::ActionFailed,
            format!("it was clicked and is still {state}"),
        )
        .with_observed(state)
        .with_expected(target.to_string()))
    }

    /// The state once the page has had its say. `None`: the click took the control away, as ticking off a to-do may.
    fn checked_after(
        &self,
        control: &Element<'a>,
        target: &Target,
        about: &str,
    ) -> Result<Option<bool>> {
        self.settle_before_read()?;
        let read = |element: &Element<'a>| element.call::<Checkable>("checkable", &[]).ok();
        let now = (!self.is_leaving(&control.document))
            .then(|| read(control).or_else(|| read(&self.first(target).ok()??)));
        self.deadline.check().map(|()| {
            now.flatten()
                .filter(|now| now.about == about)
                .map(|now| now.checked == true)
        })
    }
}
