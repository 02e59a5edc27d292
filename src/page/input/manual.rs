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
use crate::cdp::commands::{GetNavigationHistory, Navigate, Reload};
use crate::cdp::protocol::Page::NavigateToHistoryEntry;
use crate::cdp::replies::{HistoryEntry, NavigationHistory};
use crate::cdp::{FrameId, WorldId};
use crate::error::{Code, Error, Result};
use crate::page::geometry::Point;
use crate::page::navigation::address::Address;
use crate::page::runtime::current_tab::CurrentTab;
use crate::page::runtime::document::{ElementId, between_documents};
use crate::page::tabs::control::TabControl;
use crate::page::target::element::Element;
use crate::page::target::notes::{Detail, Locator};
use crate::page::target::resolve::Targets;
use crate::security::OriginRules;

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
    /// The options of a drop-down `<select>`. Its list is in no picture of the page, so the
    /// dashboard draws its own.
    pub options: Option<Vec<SelectOption>>,
}

/// An option of a drop-down `<select>`.
#[derive(Clone, Deserialize, Serialize, PartialEq)]
pub struct SelectOption {
    label: String,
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
    /// Returns true if both are the same element, whatever its state.
    pub fn is(&self, other: &Self) -> bool {
        self.world == other.world && self.control.id == other.control.id
    }
}

/// A person's mouse, keyboard and toolbar for the current tab.
#[derive(Clone, Copy)]
pub struct Manual<'a> {
    tab: CurrentTab<'a>,
    tabs: TabControl<'a>,
    targets: Targets<'a>,
    keyboard: Keyboard<'a>,
    pointer: Pointer<'a>,
    origins: &'a OriginRules,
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

    /// Ends the person's control, and releases what they still held down. Returns true if a dialog
    /// was open, which has been dismissed.
    pub fn end_manual_control(&self) -> bool {
        let had_dialog = self.tab.state().dialogs.end_manual_control();
        if let Some(button) = self.pointer.held_button() {
            let _ = self.pointer.release(button);
        }
        self.keyboard.set_modifiers(Modifiers::default());
        let mut state = self.tab.state();
        state.input.take_file_chooser();
        state.tabs.set_current_settled(false);
        had_dialog
    }

    /// Moves the pointer, and takes over the modifier keys that the person holds.
    pub fn point_at(&self, point: Point, modifiers: u32) -> Result<()> {
        self.keyboard.set_modifiers(Modifiers(modifiers));
        if self.pointer.position() == point {
            return Ok(());
        }
        self.pointer.move_to(point)
    }

    /// Presses or releases a button. `count` is 2 for the second click of a double click, which
    /// begins no drag.
    pub fn dispatch_button(&self, button: Button, down: bool, count: u8) -> Result<()> {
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
        let motion = if event.down {
            KeyMotion::Down
        } else {
            KeyMotion::Up
        };
        let command = literal_key_event(&event.to_key(), Modifiers(event.modifiers), motion);
        let reply = self.tab.session()?.send(command);
        self.tab.await_input([reply])
    }

    pub fn paste(&self, text: &str) -> Result<()> {
        // As with the person's keystrokes, it is the recorder that looks out for a password field.
        self.keyboard.begin_entry(text, FieldKind::Other).insert()
    }

    /// Starts to open an address, without waiting for it.
    pub fn start_navigation(&self, Address(url): &Address) -> Result<()> {
        self.origins.check(url.as_str())?;
        self.tabs.ensure_tab()?;
        self.tab.session()?.post(Navigate {
            url: url.to_string(),
        });
        Ok(())
    }

    /// Starts to move `offset` entries through the history. An offset of 0 reloads.
    pub fn go_history(&self, offset: i64) -> Result<()> {
        let session = self.tab.session()?;
        if offset == 0 {
            session.post(Reload {});
            return Ok(());
        }
        let history = self
            .tab
            .retry(|| session.call(GetNavigationHistory {}, self.tab.deadline))?;
        let Some(entry) = history_entry(&history, offset) else {
            let side = if offset < 0 { "earlier" } else { "later" };
            return Err(Error::new(
                Code::NavigationFailed,
                format!("there is no {side} page"),
            ));
        };
        session.post(NavigateToHistoryEntry { entry_id: entry.id });
        Ok(())
    }

    /// Returns the element at a point, or without a point the one that has the focus. With
    /// `whole_control`, returns the control that this element is a part of.
    pub fn target_at(&self, mut point: Option<Point>, whole_control: bool) -> Option<InputTarget> {
        let mut frame = self.tab.state().tabs.current_id()?.main_frame();
        loop {
            let document = self.tab.document(&frame).ok()?;
            document.adopt_frames().ok()?;
            if whole_control {
                document.find_listeners();
            }
            match document
                .call("inputTargetAt", (point, whole_control))
                .ok()?
            {
                Hit::Control(control) => {
                    return Some(InputTarget {
                        frame,
                        world: document.world.id,
                        control,
                    });
                }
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

    /// Chooses the option that the person picked from the dashboard's copy of a `<select>`'s list.
    pub fn pick_option(&self, select: &InputTarget, index: usize) -> Result<()> {
        self.element_of(select)?
            .call("selectByIndex", &[json!(index)])
    }

    fn element_of(&self, target: &InputTarget) -> Result<Element<'a>> {
        let document = self.tab.document(&target.frame)?;
        if document.world.id != target.world {
            return Err(between_documents());
        }
        Ok(Element::new(&document, target.control.id))
    }
}

/// Returns the entry `offset` away from the current one. The blank page that a tab starts with does
/// not count as an entry.
fn history_entry(history: &NavigationHistory, offset: i64) -> Option<&HistoryEntry> {
    let index = history
        .current_index
        .checked_add_signed(offset.try_into().ok()?)?;
    history
        .entries
        .get(index)
        .filter(|entry| index > 0 || entry.url != "about:blank")
}
