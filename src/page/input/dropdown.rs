//! Chooses options in a list that the page draws itself, as a person would.
//!
//! The list is opened by a click, or else by keys. An option that it does not show is typed into
//! its search field, and then looked for by scrolling. Each click on an option is judged once the
//! page has settled. In the end the list is confirmed or closed, and the choices are checked again.
//! `js/isolated/lists/` finds the widget's parts and reads its state.

use std::time::{Duration, Instant};

use serde::Deserialize;

use super::forms::Forms;
use super::keys::{Chord, Key, Modifiers};
use super::mouse::Click;
use super::text_entry::FieldKind;
use super::verdict::Attempts;
use crate::error::{Cause, Code, Error, Result};
use crate::page::runtime::document::{Document, ElementId};
use crate::page::target::element::Element;

/// How long a list may take to open or close after the page has settled, in milliseconds.
const TOGGLE_TIMEOUT_MS: u64 = 400;

/// How long a list that has other options is given to show the wanted one. Settling does not wait
/// for a long debounce timer or for a WebSocket's reply.
const LATE_OPTION_TIMEOUT: Duration = Duration::from_secs(2);

/// How long a widget is given to show a choice after the page has settled.
const LATE_CHOICE_TIMEOUT: Duration = Duration::from_secs(1);

/// The most time that a search leaves for putting the widget back as it was.
const MAX_CLEANUP_TIME: Duration = Duration::from_millis(1500);

/// What `beginOption` returns.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Wanted {
    /// The caller's text, or the label that a hidden `<select>` has for that value.
    label: String,
    is_displayed: bool,
}

/// What `prepareOpening` returns.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Opening {
    /// The button that opens the list, if it has one of its own.
    toggle: Option<ElementId>,
    takes_text: bool,
    is_input: bool,
    is_button: bool,
}

impl Opening {
    /// Returns the keys that may open the list, the most harmless first. An arrow may change the
    /// value of a closed list, and Enter in an input submits its form.
    fn keys(&self) -> &'static [&'static str] {
        if self.takes_text || self.is_button {
            &["Alt+ArrowDown", "ArrowDown"]
        } else if self.is_input {
            &["Alt+ArrowDown", "Space", "ArrowDown"]
        } else {
            &["Alt+ArrowDown", "Enter", "Space", "ArrowDown"]
        }
    }
}

/// What `findOption` returns.
#[derive(Deserialize)]
struct Found {
    label: String,
    /// The element to click, or `None` if the option is chosen already.
    click: Option<ElementId>,
    /// The click has to add to the other choices, and not replace them.
    extend: bool,
}

/// What `choiceOutcome` returns. `js/isolated/lists/outcome.js` explains each.
#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Outcome {
    Chosen,
    Refused,
    Undone,
    Unseen,
    Unknown,
}

/// What `remainingPopup` returns.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RemainingPopup {
    confirm: Option<ElementId>,
    /// The names of the buttons of a dialog that may be waiting for one of them.
    buttons: Vec<String>,
    /// The widget is in a dialog, which Escape might close too.
    is_in_dialog: bool,
}

/// One `select` step on a widget.
pub(super) struct Dropdown<'a> {
    forms: Forms<'a>,
    document: Document<'a>,
    was_open: bool,
    /// The time that searches leave of the step's.
    cleanup_time: Duration,
    /// What the search field held, for as long as it holds our text instead.
    replaced_text: Option<String>,
}

impl<'a> Dropdown<'a> {
    /// Chooses each wanted option, and returns their labels. Other choices of a list that takes
    /// several are kept.
    pub fn choose(
        forms: Forms<'a>,
        control: &Element<'a>,
        wanted: &[String],
    ) -> Result<Vec<String>> {
        let mut dropdown = Self {
            forms,
            document: control.document.clone(),
            was_open: control.call("beginChoosing", &[])?,
            cleanup_time: MAX_CLEANUP_TIME.min(forms.tab.deadline.remaining() / 4),
            replaced_text: None,
        };
        let mut labels = Vec::new();
        for name in wanted {
            match dropdown.choose_one(name) {
                Ok(label) => labels.push(label),
                Err(error) => {
                    // The first error says what went wrong, so one from tidying up is dropped.
                    drop(dropdown.abandon());
                    return Err(error.permanent());
                }
            }
        }
        match dropdown.finish(wanted.len()) {
            Err(error) if !(error.transient && dropdown.document.is_leaving()) => Err(error),
            _ => Ok(labels),
        }
    }

    fn choose_one(&mut self, name: &str) -> Result<String> {
        let wanted: Wanted = self.document.call("beginOption", (name,))?;
        if wanted.is_displayed {
            return Ok(wanted.label);
        }
        self.open()?;
        let found = self.locate(&wanted.label)?;
        let label = found.label.clone();
        if found.click.is_none() {
            self.restore_search()?;
            return Ok(label);
        }
        let mut outcome = self.click_option(&wanted.label, Some(found))?;
        if outcome == Outcome::Undone {
            outcome = self.click_option(&wanted.label, None)?;
        }
        if outcome == Outcome::Unseen {
            self.open()?;
            self.forms.navigation.settle()?;
            outcome = self.document.call("choiceOutcome", (true,))?;
        }
        match outcome {
            Outcome::Chosen => {}
            Outcome::Unknown => self.forms.tab.warn(format!(
                "{label:?} was clicked, but the list shows no choice, so it could not be read back"
            )),
            _ => {
                let message =
                    format!("{label:?} was clicked, but the list does not show it as chosen");
                return Err(Error::new(Code::ActionFailed, message));
            }
        }
        self.replaced_text = None;
        Ok(label)
    }

    /// Opens the list unless it is open. One that opens only for typed text is left closed.
    fn open(&self) -> Result<()> {
        if self.document.call("awaitList", (true, 0))? {
            return Ok(());
        }
        let opening: Opening = self.document.call("prepareOpening", ())?;
        let timeout_ms = if opening.takes_text {
            0
        } else {
            TOGGLE_TIMEOUT_MS
        };
        self.click(|| self.document.call("listOpener", ()))?;
        if self.becomes(true, timeout_ms)? {
            return Ok(());
        }
        if let Some(toggle) = opening.toggle {
            self.click(|| Ok(toggle))?;
            if self.becomes(true, TOGGLE_TIMEOUT_MS)? {
                return Ok(());
            }
        }
        for keys in opening.keys() {
            if !self.document.call::<bool>("focusList", ())? {
                break;
            }
            self.press(keys)?;
            if self.becomes(true, timeout_ms / 4)? {
                break;
            }
        }
        Ok(())
    }

    /// Returns true if the list becomes open, or closed, at once or when the page has settled.
    fn becomes(&self, open: bool, timeout_ms: u64) -> Result<bool> {
        if self.document.call::<bool>("awaitList", (open, 30))? == open {
            return Ok(true);
        }
        self.forms.navigation.settle()?;
        let is_open: bool = self.document.call("awaitList", (open, timeout_ms))?;
        Ok(is_open == open)
    }

    fn find(&self, name: &str) -> Result<Found> {
        self.document.call("findOption", (name,))
    }

    /// Makes the open list show an option: by waiting, searching and scrolling, in that order.
    fn locate(&mut self, name: &str) -> Result<Found> {
        if let Ok(found) = self.find(name) {
            return Ok(found);
        }
        self.forms.navigation.settle()?;
        match self.find(name) {
            Err(error) if error.code == Code::TargetNotFound => {}
            Err(error) if error.transient => return self.scan(name),
            outcome => return outcome,
        }
        let may_have_more: bool = self.document.call("rewindList", ())?;
        let Some(text) = self.enter_search(name)? else {
            return self.scan(name);
        };
        self.replaced_text = Some(text);
        match self.scan(name) {
            // The search may go by something other than the labels.
            Err(error) if error.code == Code::TargetNotFound && may_have_more => {
                self.restore_search()?;
                self.open()?;
                self.scan(name)
            }
            outcome => outcome,
        }
    }

    /// Scrolls through the list for an option, and waits at its end for more to load. A list that
    /// has shown no options at all is waited for as long as the step has time.
    fn scan(&self, name: &str) -> Result<Found> {
        let tab = self.forms.tab;
        self.document.call::<bool>("rewindList", ())?;
        let mut last_progress = Instant::now();
        loop {
            let error = match self.find(name) {
                Err(error) if error.transient && !self.document.is_leaving() => error,
                outcome => return outcome,
            };
            if tab.deadline.remaining() <= self.cleanup_time {
                return Err(if self.document.call("scrollList", (name,))? {
                    error.hint("The time ran out before the end of the list. Raise --timeout.")
                } else {
                    error
                });
            }
            let is_empty = error.cause == Some(Cause::EmptyList);
            if !is_empty && last_progress.elapsed() > LATE_OPTION_TIMEOUT {
                return Err(error);
            }
            tab.deadline.note(error);
            tab.mark_cause();
            if self.document.call("scrollList", (name,))? {
                // Otherwise the requests for the list's next pages would look like polling.
                drop(self.document.send_hook("beginAction"));
                last_progress = Instant::now();
            } else {
                let started = Instant::now();
                self.forms.navigation.settle()?;
                last_progress += started.elapsed().saturating_sub(LATE_CHOICE_TIMEOUT);
                self.document.call::<()>("nextChange", ())?;
            }
        }
    }

    /// Replaces the text of the list's search field, and returns what it held. Returns `None` if
    /// the list has no such field.
    fn enter_search(&self, text: &str) -> Result<Option<String>> {
        let Some(before) = self.document.call::<Option<String>>("focusSearch", ())? else {
            return Ok(None);
        };
        // A line break would be the Enter key, which chooses the highlighted option.
        let text = text.replace(char::is_control, " ");
        self.forms.tab.mark_cause();
        if let Some((last, _)) = text.char_indices().next_back() {
            // The last character is a keystroke, because some lists search only when a key comes up.
            let entry = self.forms.keyboard.begin_entry(&text, FieldKind::Other);
            let (start, end) = entry.split_at(last);
            if last > 0 {
                start.insert()?;
            }
            end.type_keys(Duration::ZERO)?;
        } else if !before.is_empty() {
            self.forms
                .keyboard
                .press_keys(&[Key::named("Backspace", 8)])?;
        }
        self.forms.navigation.settle()?;
        Ok(Some(before))
    }

    /// Takes our text out of the search field.
    fn restore_search(&mut self) -> Result<()> {
        if let Some(text) = self.replaced_text.take() {
            self.enter_search(&text)?;
        }
        Ok(())
    }

    /// Clicks an option and judges the result. `found` is the option, if it has just been found.
    fn click_option(&self, name: &str, mut found: Option<Found>) -> Result<Outcome> {
        let mut attempts = Attempts::default();
        let has_clicked = self.forms.tab.retry(|| {
            let option = match found.take() {
                Some(option) => option,
                None => self.open().and_then(|()| self.find(name))?,
            };
            let Some(id) = option.click else {
                return Ok(false);
            };
            let modifier = match option.extend {
                true if cfg!(target_os = "macos") => Modifiers::META,
                true => Modifiers::CONTROL,
                false => 0,
            };
            let click = Click {
                modifiers: Modifiers(modifier),
                ..Click::default()
            };
            let row = Element::new(&self.document, id);
            match self.forms.mouse.click_element(&row, click, &mut attempts) {
                // Many lists choose on the press, and then move the row. The outcome will tell.
                Err(error) if error.code == Code::ActionFailed && !error.transient => Ok(true),
                outcome => outcome.map(|()| true),
            }
        })?;
        if has_clicked {
            self.await_outcome()
        } else {
            Ok(Outcome::Chosen)
        }
    }

    /// Judges a click once the page has settled, since its server may yet refuse the choice.
    fn await_outcome(&self) -> Result<Outcome> {
        self.forms.navigation.settle()?;
        let give_up = Instant::now() + LATE_CHOICE_TIMEOUT.min(self.cleanup_time);
        loop {
            // A list that leads to another page has taken the choice.
            if self.document.is_leaving() {
                return Ok(Outcome::Chosen);
            }
            match self.document.call("choiceOutcome", (false,)) {
                Ok(Outcome::Refused | Outcome::Unseen) if Instant::now() < give_up => {
                    drop(self.document.call::<()>("nextChange", ()));
                }
                Err(error) if error.transient => return Ok(Outcome::Chosen),
                outcome => return outcome,
            }
        }
    }

    /// Confirms or closes a list that has stayed open, and fails if a choice has been lost.
    fn finish(&self, count: usize) -> Result<()> {
        if self.document.is_leaving() {
            return Ok(());
        }
        if let Some(popup) = self.remaining_popup()? {
            if let Some(confirm) = popup.confirm {
                self.click(|| Ok(confirm))?;
                self.becomes(false, TOGGLE_TIMEOUT_MS)?;
            } else if !popup.buttons.is_empty() {
                self.forms.tab.warn(format!(
                    "The list is still open, and the choice may not count until you click one of \
                     its buttons: {:?}",
                    popup.buttons
                ));
            } else if !self.was_open {
                self.close(&popup)?;
            }
            self.forms.navigation.settle()?;
        }
        let Some(label) = self.document.call::<Option<String>>("lostChoice", ())? else {
            return Ok(());
        };
        let message = format!("{label:?} was chosen, but the list did not keep it");
        let error = Error::new(Code::ActionFailed, message);
        Err(if count > 1 {
            error.hint("The list may take only one option.")
        } else {
            error
        })
    }

    /// Leaves the widget as it was, after a failure.
    fn abandon(&mut self) -> Result<()> {
        self.restore_search()?;
        match self.remaining_popup()? {
            Some(popup) if !self.was_open => self.close(&popup),
            _ => Ok(()),
        }
    }

    fn remaining_popup(&self) -> Result<Option<RemainingPopup>> {
        self.document.call("remainingPopup", ())
    }

    /// Closes the list with Escape or by taking its focus away, or else by a click on its box. In a
    /// dialog Escape comes last, because some lists pass it on.
    fn close(&self, popup: &RemainingPopup) -> Result<()> {
        if !popup.is_in_dialog {
            self.press("Escape")?;
            if self.becomes(false, TOGGLE_TIMEOUT_MS / 4)? {
                return Ok(());
            }
        }
        // A popup with a backdrop covers the box, and needs the focus to get the key.
        let opener = Element::new(&self.document, self.document.call("listOpener", ())?);
        let attempts = &mut Attempts::default();
        let mouse = self.forms.mouse;
        let has_clicked = mouse.click_element(&opener, Click::default(), attempts);
        if has_clicked.is_ok() {
            if self.becomes(false, TOGGLE_TIMEOUT_MS / 4)? {
                return Ok(());
            }
            self.document.call::<()>("blurList", ())?;
            if self.becomes(false, TOGGLE_TIMEOUT_MS / 4)? {
                return Ok(());
            }
        }
        if popup.is_in_dialog && (has_clicked.is_err() || self.document.call("focusList", ())?) {
            self.press("Escape")?;
            self.becomes(false, TOGGLE_TIMEOUT_MS / 4)?;
        }
        Ok(())
    }

    /// Clicks the element that `choose` returns, and asks it again for each attempt.
    fn click(&self, choose: impl Fn() -> Result<ElementId>) -> Result<()> {
        let mut attempts = Attempts::default();
        self.forms.tab.retry(|| {
            let element = Element::new(&self.document, choose()?);
            let mouse = self.forms.mouse;
            match mouse.click_element(&element, Click::default(), &mut attempts) {
                // A press that opens the list may also move what was pressed.
                Err(error) if error.code == Code::ActionFailed && !error.transient => Ok(()),
                outcome => outcome,
            }
        })
    }

    fn press(&self, keys: &str) -> Result<()> {
        let chord: Chord = keys.parse().map_err(Error::invalid)?;
        self.forms.tab.mark_cause();
        self.forms.keyboard.press_keys(&chord.0)
    }
}
