//! Carries out the input of a person who controls the page from the dashboard.
//!
//! Unlike a step, nothing here waits for the page to settle or checks a result, since the person
//! can see the page. The dialogs that wait for their answer are kept in `state/dialogs.rs`.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::keyboard::{KeyMotion, Keyboard, literal_key_event};
use super::keys::{Key, Modifiers};
use super::mouse::Mouse;
use super::pointer::{Button, Pointer};
use super::text_entry::FieldKind;
use crate::cdp::{FrameId, TabId, WorldId};
use crate::error::Result;
use crate::page::geometry::Point;
use crate::page::runtime::current_tab::CurrentTab;
use crate::page::runtime::document::{Document, ElementId, between_documents};
use crate::page::state::dialogs::{DialogAnswer, RunningInput};
use crate::page::state::frames::Frame;
use crate::page::tabs::control::TabControl;
use crate::page::target::element::Element;
use crate::page::target::notes::{Detail, Locator};
use crate::page::target::resolve::Targets;
use crate::security::OriginRules;

/// The documents that the picture showed when a person made an input.
#[derive(Deserialize)]
pub struct Seen {
    tab: TabId,
    /// The picture shows the documents up to this commit number.
    commits: u64,
}

impl Seen {
    fn shows(&self, frame: &Frame) -> bool {
        frame.tab == self.tab && frame.commit_number <= self.commits
    }
}

/// A key event as the person's own browser reported it, whatever their keyboard layout.
#[derive(Deserialize)]
pub struct KeyEvent {
    pub down: bool,
    pub key: String,
    code: String,
    /// The event's `keyCode`.
    number: u32,
    pub modifiers: u32,
}

impl KeyEvent {
    /// Returns true if Control or Meta is held.
    pub fn is_shortcut(&self) -> bool {
        self.modifiers & (Modifiers::CONTROL | Modifiers::META) != 0
    }

    /// Returns true if the key copies or cuts.
    pub fn copies(&self) -> bool {
        let is_letter = |letter| self.key.eq_ignore_ascii_case(letter);
        (self.is_shortcut() && (is_letter("c") || is_letter("x") || self.key == "Insert"))
            || (self.modifiers == Modifiers::SHIFT && self.key == "Delete")
    }

    /// Returns true if the key opens the list of a `<select>` that has the focus.
    pub fn opens_list(&self) -> bool {
        match self.key.as_str() {
            " " | "Enter" | "F4" => self.modifiers == 0,
            "ArrowDown" | "ArrowUp" => self.modifiers == Modifiers::ALT,
            _ => false,
        }
    }

    fn to_key(&self) -> Key {
        Key {
            name: self.key.clone(),
            code: self.code.clone(),
            number: self.number,
            text: if self.key == "Enter" {
                Some('\r')
            } else {
                self.key.parse().ok()
            },
            shifted: false,
        }
    }
}

/// An element's state, as `controlOf` in `js/isolated/input/manual.js` describes it.
#[derive(Clone, Deserialize, PartialEq)]
pub struct Control {
    id: ElementId,
    /// The words of the step that would put the element in this state, without the target.
    pub setting: Vec<String>,
    pub takes_text: bool,
    password: bool,
    /// Some text is selected in the element's document.
    pub has_selection: bool,
    /// The options of a drop-down `<select>`. Its list is in no picture of the page, so the
    /// dashboard draws its own.
    pub options: Option<Vec<SelectOption>>,
}

/// An option of a drop-down `<select>`.
#[derive(Clone, Deserialize, Serialize, PartialEq)]
pub struct SelectOption {
    /// Its place among all the options, the hidden ones included.
    pub index: usize,
    label: String,
    /// The label of its `<optgroup>`.
    group: Option<String>,
    pub value: String,
    selected: bool,
    disabled: bool,
}

/// What is at a point, or has the focus, in one document.
#[derive(Deserialize)]
#[serde(untagged)]
enum Hit {
    /// A child frame, and the point in its viewport.
    Frame {
        inner: (FrameId, Point),
    },
    Control(Control),
}

/// The element that a person's input goes to.
#[derive(Clone)]
pub struct InputTarget {
    frame: FrameId,
    world: WorldId,
    pub control: Control,
}

impl InputTarget {
    pub(super) fn new(document: &Document<'_>, control: Control) -> Self {
        Self {
            frame: document.frame.clone(),
            world: document.world.id.clone(),
            control,
        }
    }

    /// Returns true if both are the same element, whatever its state.
    pub fn is(&self, other: &Self) -> bool {
        self.world == other.world && self.control.id == other.control.id
    }
}

/// A person's mouse, keyboard and toolbar for the current tab.
#[derive(Clone, Copy)]
pub struct Manual<'a> {
    pub(super) tab: CurrentTab<'a>,
    pub(super) tabs: TabControl<'a>,
    targets: Targets<'a>,
    keyboard: Keyboard<'a>,
    pointer: Pointer<'a>,
    pub(super) origins: &'a OriginRules,
}

impl<'a> Manual<'a> {
    pub(in crate::page) fn new(
        mouse: Mouse<'a>,
        tabs: TabControl<'a>,
        origins: &'a OriginRules,
    ) -> Self {
        let Mouse {
            tab,
            targets,
            keyboard,
            pointer,
            ..
        } = mouse;
        Self {
            tab,
            tabs,
            targets,
            keyboard,
            pointer,
            origins,
        }
    }

    /// Leaves dialogs and the passwords of HTTP authentication to a person from now on.
    pub fn begin_manual_control(&self) {
        let mut state = self.tab.state();
        state.dialogs.begin_manual_input(RunningInput::default());
        state.set_asks_person(true);
    }

    /// Ends the person's control, and releases what they still held down. Returns true if a dialog
    /// was open, which has been dismissed.
    pub fn end_manual_control(&self) -> bool {
        let had_dialog = self.tab.state().dialogs.end_manual_control();
        self.abandon_press();
        self.keyboard.set_modifiers(Modifiers::default());
        let mut state = self.tab.state();
        state.set_asks_person(false);
        state.input.take_file_chooser();
        state.tabs.set_current_settled(false);
        had_dialog
    }

    /// Answers the oldest dialog that waits for the person, and returns its type. For a login, the
    /// answer's text is the password of `user`.
    pub fn answer_dialog(&self, answer: &DialogAnswer, user: &str) -> Option<String> {
        let mut state = self.tab.state();
        if state.dialogs.is_login_waiting()
            && let Some(password) = &answer.text
        {
            self.tab.conceal(password);
        }
        let kind = state.dialogs.answer_waiting(answer, user)?;
        if kind == "beforeunload"
            && !answer.accept
            && let Some(frame) = state.main_frame().map(|frame| frame.id.clone())
        {
            state.frames.cancel_navigation(&frame);
        }
        Some(kind)
    }

    /// Releases the button that is down, outside the page so that nothing is clicked.
    pub fn abandon_press(&self) {
        if let Some(button) = self.pointer.held_button() {
            self.tab.state().input.set_drag_data(None);
            drop(self.pointer.send_move(Point { x: -1.0, y: -1.0 }));
            drop(self.pointer.send_release(button, 1));
        }
    }

    /// Moves the pointer, and takes over the modifier keys that the person holds.
    pub fn point_at(&self, point: Point, modifiers: u32) -> Result<()> {
        self.keyboard.set_modifiers(Modifiers(modifiers));
        // An input that has been interrupted must send nothing more.
        self.tab.deadline.check()?;
        if self.pointer.position() == point {
            return Ok(());
        }
        self.pointer.move_to(point)
    }

    /// Presses or releases a button. `count` is 2 for the second click of a double click, which
    /// begins no drag.
    pub fn dispatch_button(&self, button: Button, down: bool, count: u8) -> Result<()> {
        self.tab.deadline.check()?;
        match (down, count) {
            (true, ..=1) => self.pointer.press(button),
            (false, ..=1) => self.pointer.release(button),
            (true, _) => self
                .tab
                .await_input([self.pointer.send_press(button, count)?]),
            (false, _) => self
                .tab
                .await_input([self.pointer.send_release(button, count)?]),
        }
    }

    pub fn roll_wheel(&self, delta_x: f64, delta_y: f64) -> Result<()> {
        self.pointer.turn_wheel(
            self.pointer.position(),
            Point {
                x: delta_x,
                y: delta_y,
            },
        )
    }

    pub fn dispatch_key(&self, event: &KeyEvent) -> Result<()> {
        self.tab.deadline.check()?;
        let motion = if event.down {
            KeyMotion::Down
        } else {
            KeyMotion::Up
        };
        let mut modifiers = event.modifiers;
        // The person may be at a Mac while the browser is not.
        let is_edit = matches!(event.code.as_str(), "KeyA" | "KeyC" | "KeyX" | "KeyZ");
        if !cfg!(target_os = "macos") && is_edit && modifiers & Modifiers::META != 0 {
            modifiers = (modifiers & !Modifiers::META) | Modifiers::CONTROL;
        }
        let (key, held) = (event.to_key(), Modifiers(modifiers));
        let mut command = literal_key_event(&key, held, motion);
        if event.down {
            let edit = self.keyboard.editing_command(&key, held)?;
            command.commands.extend(edit);
        }
        let reply = self.tab.session()?.send(command);
        self.tab.await_input([reply])
    }

    pub fn paste(&self, text: &str) -> Result<()> {
        self.tab.deadline.check()?;
        // As with the person's keystrokes, it is the recorder that looks out for a password field.
        self.keyboard.begin_entry(text, FieldKind::Other).insert()
    }

    /// Pastes what is on the browser's own clipboard.
    pub fn paste_from_browser(&self) -> Result<()> {
        self.tab.deadline.check()?;
        self.keyboard.run_command("paste")
    }

    /// Returns true if the current tab has set out for another document.
    pub fn is_leaving(&self) -> bool {
        self.tab
            .state()
            .main_frame()
            .is_some_and(Frame::is_navigating)
    }

    /// Returns true if a picture shows the document of the current tab.
    pub fn shows_page(&self, seen: &Seen) -> bool {
        let state = self.tab.state();
        state.main_frame().is_none_or(|frame| seen.shows(frame))
    }

    /// Returns true if a picture shows the document at a point, or without a point the one that has
    /// the focus. That may be a child frame's.
    pub fn shows_target(&self, seen: &Seen, point: Option<Point>) -> bool {
        let shows_all = self.tab.state().current_frames().all(|it| seen.shows(it));
        shows_all
            || self.target_at(point, false).is_none_or(|target| {
                let state = self.tab.state();
                let frame = state.frames.get(&target.frame);
                frame.is_some_and(|frame| seen.shows(frame))
            })
    }

    /// Returns the element at a point, or without a point the one that has the focus. With
    /// `whole_control`, returns the control that this element is a part of.
    pub fn target_at(&self, mut point: Option<Point>, whole_control: bool) -> Option<InputTarget> {
        let mut frame = self.tab.state().tabs.current_id()?.main_frame();
        loop {
            let document = self.tab.document(&frame).ok()?;
            if document.is_leaving() {
                return None;
            }
            document.adopt_frames().ok()?;
            if whole_control {
                document.find_listeners();
            }
            match document
                .call("inputTargetAt", (point, whole_control))
                .ok()?
            {
                Hit::Control(control) => return Some(InputTarget::new(&document, control)),
                Hit::Frame {
                    inner: (child, point_in_child),
                } => {
                    frame = child;
                    point = point.map(|_| point_in_child);
                }
            }
        }
    }

    /// Returns the element's present state, unless its page has gone or is blocked by a dialog.
    pub fn inspect_again(&self, target: &InputTarget) -> Option<Control> {
        self.element_of(target).ok()?.call("controlOf", &[]).ok()
    }

    /// Returns the locator by which a recording finds the element again.
    pub fn locator_of(&self, target: &InputTarget) -> Option<Locator> {
        let element = self.element_of(target).ok()?;
        // No step named the element. A ref stands in, since a ref is always replaced by a locator.
        let mut locator = self
            .targets
            .locator(&"@e0".into(), &element, Detail::Whole)
            .ok()?;
        if target.control.password {
            locator.field = "password".into();
        }
        Some(locator)
    }

    /// Does to a `<select>` what opening its list does. Returns false if the page prevented that.
    pub fn open_list(&self, select: &InputTarget, by_mouse: bool) -> Result<bool> {
        self.element_of(select)?
            .call("openSelect", &[json!(by_mouse)])
    }

    /// Chooses the option that the person picked from the dashboard's copy of a `<select>`'s list.
    pub fn pick_option(&self, select: &InputTarget, option: &SelectOption) -> Result<()> {
        self.element_of(select)?
            .call("selectByIndex", &[json!(option.index), json!(option.value)])
    }

    pub(super) fn element_of(&self, target: &InputTarget) -> Result<Element<'a>> {
        let document = self.tab.document(&target.frame)?;
        if document.world.id != target.world || document.is_leaving() {
            return Err(between_documents());
        }
        Ok(Element::new(&document, target.control.id))
    }
}
