//! A person's mouse, keys and toolbar. Unlike a step, none of them waits for the page to settle: the person sees it.

use std::collections::VecDeque;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::cdp::protocol::Page::HandleJavaScriptDialog;
use crate::cdp::{Done, Session, method};
use crate::deadline::{Cancel, lock};
use crate::error::{Code, Error, Result};
use crate::page::state::State;
use crate::page::target::locator::Locator;
use crate::page::{Address, Button, DialogAnswer, Element, Modifiers, Page, Point, Tabs};

method!(Navigate = "Page.navigate" { url: String } -> Done);
method!(Reload = "Page.reload" {} -> Done);
method!(History = "Page.getNavigationHistory" {} -> Value);
method!(Revisit = "Page.navigateToHistoryEntry" { entry_id: Value } -> Done);
method!(Wheel = "Input.dispatchMouseEvent" { r#type: &'static str, x: f64, y: f64, delta_x: f64, delta_y: f64, modifiers: u32 } -> Done);
method!(DispatchKey = "Input.dispatchKeyEvent" {
    r#type: &'static str, modifiers: u32, key: String, code: String, windows_virtual_key_code: u32, text: Option<String>,
    commands: Vec<&'static str>,
} -> Done);

/// What the state holds while a person has control.
#[derive(Default)]
pub(in crate::page) struct ManualControl {
    /// Those that wait for an answer, oldest first.
    pub dialogs: VecDeque<(Session, Value)>,
    /// Counts them, so that a viewer can tell one from the next with the same words.
    asked: u64,
    /// Ends the wait for the input that is under way, which a page with a dialog does not confirm.
    pub interrupt: Cancel,
}

/// A key as the person's own browser reported it, whatever their layout.
#[derive(Deserialize)]
pub struct KeyEvent {
    pub down: bool,
    pub key: String,
    code: String,
    number: u32,
    pub modifiers: u32,
}

impl KeyEvent {
    pub fn is_chord(&self) -> bool {
        self.modifiers & !Modifiers::SHIFT != 0
    }
}

/// What `person.js` says of an element.
#[derive(Clone, Default, Deserialize, PartialEq)]
#[serde(default)]
pub struct Control {
    id: u32,
    /// The frame that it holds, and where the point is in that.
    inner: Option<(String, Point)>,
    /// The words of the step that would give it the state that it has, without the target.
    pub setting: Vec<String>,
    pub takes_text: bool,
    password: bool,
    /// Those of a `<select>` that opens a list, which no picture of the page would show.
    pub options: Option<Value>,
}

/// The element that a person's input goes to.
#[derive(Clone)]
pub struct InputTarget {
    frame: String,
    world: String,
    pub control: Control,
}

impl InputTarget {
    pub fn is(&self, other: &Self) -> bool {
        self.world == other.world && self.control.id == other.control.id
    }
}

impl State {
    /// Leaves a dialog to the person who has control. False if there is none.
    pub(in crate::page) fn hold_dialog(
        &mut self,
        dialog: Option<Value>,
        session: &Session,
    ) -> bool {
        let (Some(person), Some(dialog)) = (&mut self.person, dialog) else {
            return false;
        };
        person.asked += 1;
        let shown = json!({"number": person.asked, "type": dialog["type"], "message": dialog["message"], "text": dialog["defaultPrompt"]});
        person.dialogs.push_back((session.clone(), shown));
        person.interrupt.cancel();
        true
    }

    pub(in crate::page) fn forget_dialog(&mut self, session: &Session) {
        self.person
            .iter_mut()
            .for_each(|person| person.dialogs.retain(|(its, _)| its.id() != session.id()));
    }
}

impl Tabs {
    /// Readies for a person's next input, and gives what a dialog will interrupt it with.
    pub fn begin_manual_input(&self) -> Cancel {
        let (mut state, interrupt) = (lock(&self.state), Cancel::default());
        state.person.get_or_insert_default().interrupt = interrupt.clone();
        interrupt
    }

    pub fn has_dialog(&self) -> bool {
        lock(&self.state)
            .person
            .as_ref()
            .is_some_and(|person| !person.dialogs.is_empty())
    }

    /// Answers the oldest dialog, and gives its type.
    pub fn answer_held_dialog(&self, answer: DialogAnswer) -> Option<Value> {
        let (session, mut dialog) = lock(&self.state).person.as_mut()?.dialogs.pop_front()?;
        session.post(HandleJavaScriptDialog {
            accept: answer.accept,
            prompt_text: answer.text,
        });
        Some(dialog["type"].take())
    }

    /// Whether the page has asked for a file since the last time.
    pub fn take_file_request(&self) -> bool {
        lock(&self.state).chooser.take().is_some()
    }

    /// The id of each tab, and that of the current one.
    pub fn ids(&self) -> (Vec<String>, String) {
        let state = lock(&self.state);
        (
            state.tabs.iter().map(|tab| tab.id.clone()).collect(),
            state.current.clone(),
        )
    }

    pub fn index_of_tab(&self, id: &str) -> Result<usize> {
        let index = lock(&self.state).tabs.iter().position(|tab| tab.id == id);
        index.ok_or_else(|| Error::new(Code::TargetNotFound, "that tab has closed"))
    }
}

impl Page<'_> {
    /// Lets go of what the person still held. True if a dialog was open, and so was dismissed.
    pub fn end_manual_control(&self) -> bool {
        let dialogs = self.state().person.take().unwrap_or_default().dialogs;
        dialogs.iter().for_each(|(session, _)| {
            session.post(HandleJavaScriptDialog {
                accept: false,
                prompt_text: None,
            })
        });
        let held = self.state().mouse.held;
        let _ = held.map(|button| self.release(button));
        let mut state = self.state();
        (state.modifiers, state.chooser) = (Modifiers::default(), None);
        let current = state.current.clone();
        state.unsettle(&current);
        !dialogs.is_empty()
    }

    pub fn point_at(&self, point: Point, modifiers: u32) -> Result<()> {
        self.state().modifiers = Modifiers(modifiers);
        if self.state().mouse.at == point {
            Ok(())
        } else {
            self.move_mouse(point)
        }
    }

    /// `count` is 2 for the second click of a double one.
    pub fn dispatch_button(&self, button: Button, down: bool, count: u8) -> Result<()> {
        match (down, count) {
            (true, ..=1) => self.grab(button),
            (false, ..=1) => self.release(button),
            _ => self.delivered([self.send_button(button, down, count)?]),
        }
    }

    pub fn roll_wheel(&self, delta_x: f64, delta_y: f64) -> Result<()> {
        let session = self.session()?;
        let (Point { x, y }, modifiers) = {
            let state = self.state();
            (state.mouse.at, state.modifiers.0)
        };
        self.delivered([session.send(Wheel {
            r#type: "mouseWheel",
            x,
            y,
            delta_x,
            delta_y,
            modifiers,
        })])
    }

    pub fn dispatch_key(&self, stroke: &KeyEvent) -> Result<()> {
        let KeyEvent {
            down,
            key,
            code,
            number,
            modifiers,
        } = stroke;
        let text = if key == "Enter" {
            Some("\r")
        } else {
            Some(key.as_str()).filter(|key| key.chars().count() == 1)
        };
        let text = text
            .filter(|_| *down && !stroke.is_chord())
            .map(String::from);
        let kind = if text.is_some() {
            "keyDown"
        } else {
            "rawKeyDown"
        };
        self.delivered([self.session()?.send(DispatchKey {
            r#type: if *down { kind } else { "keyUp" },
            modifiers: *modifiers,
            key: key.clone(),
            code: code.clone(),
            windows_virtual_key_code: *number,
            text,
            commands: crate::page::input::keyboard::editing_command(code, *modifiers)
                .filter(|_| *down)
                .into_iter()
                .collect(),
        })])
    }

    pub fn paste(&self, text: &str) -> Result<()> {
        self.insert_text(text)
    }

    pub fn start_navigation(&self, address: &Address) -> Result<()> {
        self.tabs.config.origins.check(address.0.as_str())?;
        self.ensure_tab()?;
        self.session().map(|session| {
            session.post(Navigate {
                url: address.0.to_string(),
            })
        })
    }

    /// Moves `by` entries through the history. 0 reloads.
    pub fn go_history(&self, by: i64) -> Result<()> {
        let session = self.session()?;
        if by == 0 {
            session.post(Reload {});
            return Ok(());
        }
        let history = self.retry(|| session.call(History {}, self.deadline))?;
        let index = history["currentIndex"]
            .as_i64()
            .and_then(|index| usize::try_from(index.checked_add(by)?).ok());
        let entry = index.and_then(|index| {
            history["entries"]
                .get(index)
                .filter(|it| index > 0 || it["url"] != "about:blank")
        });
        let none = || {
            Error::new(
                Code::NavigationFailed,
                format!(
                    "there is no {} page",
                    if by < 0 { "earlier" } else { "later" }
                ),
            )
        };
        session.post(Revisit {
            entry_id: entry.ok_or_else(none)?["id"].clone(),
        });
        Ok(())
    }

    /// What is at a point, or without one has the focus. With `whole`, the control that it is a part of.
    pub fn target_at(&self, mut point: Option<Point>, whole: bool) -> Option<InputTarget> {
        let current = self.state().current.clone();
        let mut document = self.document(&current).ok()?;
        loop {
            document.adopt_frames().ok()?;
            if whole {
                document.find_listeners();
            }
            let control: Control = document.call("inputTargetAt", (point, whole)).ok()?;
            let Some((frame, inside)) = &control.inner else {
                return Some(InputTarget {
                    frame: document.frame,
                    world: document.world.unique_id,
                    control,
                });
            };
            (document, point) = (self.document(frame).ok()?, point.and(Some(*inside)));
        }
    }

    fn element_of(&self, subject: &InputTarget) -> Result<Element<'_>> {
        let document = self
            .document(&subject.frame)
            .ok()
            .filter(|document| document.world.unique_id == subject.world);
        Ok(Element::held(
            &document.ok_or_else(crate::page::runtime::document::replaced)?,
            subject.control.id,
        ))
    }

    /// The subject as it is now, unless its page has gone or is busy with a dialog.
    pub fn inspect_again(&self, subject: &InputTarget) -> Option<Control> {
        self.element_of(subject).ok()?.call("controlOf", &[]).ok()
    }

    pub fn locator_of(&self, subject: &InputTarget) -> Option<Locator> {
        let locator = self
            .locator(
                &"@e0".into(),
                &self.element_of(subject).ok()?,
                crate::page::Detail::Whole,
            )
            .ok()?;
        Some(if subject.control.password {
            Locator {
                field: "password".into(),
                ..locator
            }
        } else {
            locator
        })
    }

    pub fn pick_option(&self, select: &InputTarget, index: usize) -> Result<()> {
        self.element_of(select)?
            .call("selectByIndex", &[index.into()])
    }
}
