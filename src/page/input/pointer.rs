//! Sends real mouse events, and remembers where the pointer is and which button is down.
//!
//! The browser's own drag and drop would wait for a physical mouse. So before a press that may
//! begin one, the browser is told to hand it over. Until the release, moves are then sent as drag
//! events that carry the data which the browser reported.

use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use serde_json::json;

use super::approval::Activation;
use super::keyboard::Keyboard;
use crate::cdp::commands::{DispatchDragEvent, DispatchMouseEvent, DispatchTouchEvent};
use crate::cdp::protocol::Input::SetInterceptDrags;
use crate::cdp::{Done, Reply};
use crate::deadline::lock;
use crate::error::Result;
use crate::page::geometry::Point;
use crate::page::runtime::current_tab::CurrentTab;

/// How long the browser may take to report a drag that the page has seen begin.
const DRAG_DATA_TIMEOUT: Duration = Duration::from_secs(1);

/// The `pressure` of a mouse with a button down. Pages take a press with none for a screen reader's.
const BUTTON_PRESSURE: f64 = 0.5;

/// How far from the press the first moves of a drag end, in pixels. A library begins the drag
/// somewhere among them, and many leave out the distance that the pointer has gone by then.
const START_DISTANCES: [f64; 5] = [2.0, 4.0, 6.0, 11.0, 16.0];

/// The usual length of one move with a button down, in pixels.
const STEP_LENGTH: f64 = 20.0;

/// The most moves that one stretch of a drag is split into. Each takes a frame.
const MAX_STEPS: u8 = 8;

/// A mouse button. Its value is its bit in a `MouseEvent`'s `buttons`.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Button {
    #[default]
    Left = 1,
    Right = 2,
    Middle = 4,
}

impl Button {
    fn protocol_name(self) -> &'static str {
        match self {
            Self::Left => "left",
            Self::Right => "right",
            Self::Middle => "middle",
        }
    }
}

/// What the pointer remembers from one step to the next.
#[derive(Default)]
pub struct PointerMemory(Mutex<PointerState>);

#[derive(Default)]
struct PointerState {
    position: Point,
    held: Option<Button>,
    /// Where the last press was.
    pressed_at: Point,
    /// Counts the presses, which tells whether an action made the last one.
    presses: u64,
    /// A step moved the pointer here on purpose, as opposed to leaving it here after a click.
    is_parked: bool,
}

/// The pointer of the current tab. A `send_` method does not wait for its event to be handled.
#[derive(Clone, Copy)]
pub struct Pointer<'a> {
    tab: CurrentTab<'a>,
    keyboard: Keyboard<'a>,
    memory: &'a PointerMemory,
}

impl<'a> Pointer<'a> {
    pub fn new(keyboard: Keyboard<'a>, memory: &'a PointerMemory) -> Self {
        Self {
            tab: keyboard.tab,
            keyboard,
            memory,
        }
    }

    pub fn position(&self) -> Point {
        self.memory().position
    }

    pub fn held_button(&self) -> Option<Button> {
        self.memory().held
    }

    /// Returns the position if a step chose it. A `scroll` with no target turns the wheel there.
    pub fn parked_position(&self) -> Option<Point> {
        let memory = self.memory();
        memory.is_parked.then_some(memory.position)
    }

    pub fn set_parked(&self, is_parked: bool) {
        self.memory().is_parked = is_parked;
    }

    /// Returns true while the browser's own drag and drop is under way.
    pub fn is_dragging(&self) -> bool {
        self.tab.state().input.drag_data().is_some()
    }

    pub fn send_move(&self, to: Point) -> Result<Reply<Done>> {
        self.memory().position = to;
        let button = self.held_button().map(Button::protocol_name);
        self.send(DispatchMouseEvent {
            button,
            ..self.event("mouseMoved")
        })
    }

    /// Presses a button, if that is approved. `click_count` is 2 for a double click's second press.
    pub fn send_press(&self, button: Button, click_count: u8) -> Result<Reply<Done>> {
        // A person who has control needs nobody's approval.
        if !self.tab.state().dialogs.is_manual() {
            self.keyboard
                .approval
                .check(Activation::Press(self.position()))?;
        }
        self.memory().held = Some(button);
        self.memory().presses += 1;
        let position = self.position();
        self.memory().pressed_at = position;
        let button = Some(button.protocol_name());
        self.send(DispatchMouseEvent {
            button,
            click_count,
            ..self.event("mousePressed")
        })
    }

    pub fn send_release(&self, button: Button, click_count: u8) -> Result<Reply<Done>> {
        self.memory().held = None;
        let button = Some(button.protocol_name());
        self.send(DispatchMouseEvent {
            button,
            click_count,
            ..self.event("mouseReleased")
        })
    }

    /// Turns the wheel over a point. The pointer's position stays as it is.
    pub fn turn_wheel(&self, over: Point, delta: Point) -> Result<()> {
        let reply = self.send(DispatchMouseEvent {
            x: over.x,
            y: over.y,
            delta_x: Some(delta.x),
            delta_y: Some(delta.y),
            ..self.event("mouseWheel")
        })?;
        self.tab.await_input([reply])
    }

    /// Presses a button and leaves it down, ready for a drag.
    pub fn press(&self, button: Button) -> Result<()> {
        self.tab
            .session()?
            .call(SetInterceptDrags { enabled: true }, self.tab.deadline)?;
        for document in self.tab.documents() {
            document.post("watchDragStart", ());
        }
        self.tab.main_document()?.flush()?;
        self.tab.await_input([self.send_press(button, 1)?])
    }

    /// Moves the pointer, and with it whatever is being dragged.
    pub fn move_to(&self, to: Point) -> Result<()> {
        if self.is_dragging() {
            self.memory().position = to;
            return self.dispatch_drag("dragOver");
        }
        self.tab.await_input([self.send_move(to)?])?;
        if self.held_button().is_some() && self.has_drag_begun()? {
            self.dispatch_drag("dragEnter")?;
        }
        Ok(())
    }

    /// Makes the first, short moves of a drag in the direction of a point, without passing it.
    pub fn start_toward(&self, to: Point) -> Result<()> {
        let from = self.position();
        let length = from.distance_to(to);
        for distance in START_DISTANCES {
            if distance < length {
                self.move_to(from.toward(to, distance / length))?;
            }
        }
        Ok(())
    }

    /// Moves the pointer to a point. With a button down it goes in steps, as a hand does: a page
    /// needs one move to begin a drag, and more to follow it.
    pub fn travel_to(&self, to: Point) -> Result<()> {
        if self.held_button().is_none() {
            return self.move_to(to);
        }
        let pressed_at = self.memory().pressed_at;
        if self.position() == pressed_at {
            self.start_toward(to)?;
        }
        let from = self.position();
        let steps = ((from.distance_to(to) / STEP_LENGTH) as u8).clamp(2, MAX_STEPS);
        for step in 1..steps {
            self.move_to(from.toward(to, f64::from(step) / f64::from(steps)))?;
        }
        self.move_to(to)
    }

    /// Tells the frame under the pointer of the browser's own drag, which began in another frame.
    pub fn enter_frame(&self) -> Result<()> {
        if self.is_dragging() {
            self.dispatch_drag("dragEnter")?;
        }
        Ok(())
    }

    /// Touches a point with a finger, if that is approved, and lifts the finger at once.
    pub fn touch(&self, at: Point) -> Result<()> {
        self.keyboard.approval.check(Activation::Press(at))?;
        let session = self.tab.session()?;
        let events = [("touchStart", json!([at])), ("touchEnd", json!([]))];
        self.tab.await_input(events.map(|(kind, touch_points)| {
            session.send(DispatchTouchEvent {
                r#type: kind,
                touch_points,
                modifiers: self.keyboard.modifiers().0,
            })
        }))
    }

    /// Releases a button, and drops whatever is being dragged.
    pub fn release(&self, button: Button) -> Result<()> {
        if !self.is_dragging() {
            return self.tab.await_input([self.send_release(button, 1)?]);
        }
        let dropped = self
            .dispatch_drag("dragOver")
            .and_then(|()| self.dispatch_drag("drop"));
        self.tab.state().input.set_drag_data(None);
        self.memory().held = None;
        dropped
    }

    /// Runs an action, and if it fails, releases a button that it pressed and left down.
    pub fn release_on_failure<T>(&self, action: impl FnOnce() -> Result<T>) -> Result<T> {
        let presses_before = self.memory().presses;
        let outcome = action();
        if outcome.is_err() && self.memory().presses != presses_before {
            self.abort_press();
        }
        outcome
    }

    /// Releases the button that is down, without dropping what is being dragged in the wrong place.
    /// Each event is sent before it is waited for, so this also works once the step's time is up.
    pub fn abort_press(&self) {
        let Some(button) = self.held_button() else {
            return;
        };
        if self.is_dragging() {
            let _ = self.dispatch_drag("dragCancel");
            self.tab.state().input.set_drag_data(None);
        }
        let _ = self.release(button);
    }

    /// Returns true if the last move began the browser's own drag and drop. The page knows that
    /// before the browser reports it, so the page is asked whether a report is worth waiting for.
    fn has_drag_begun(&self) -> Result<bool> {
        let documents = self.tab.documents();
        if !documents
            .iter()
            .any(|document| document.call("dragBegan", ()).unwrap_or(false))
        {
            return Ok(false);
        }
        let is_reported = || self.is_dragging().then_some(());
        Ok(self
            .tab
            .deadline
            .wait_at_most(DRAG_DATA_TIMEOUT, is_reported)?
            .is_some())
    }

    fn dispatch_drag(&self, kind: &'static str) -> Result<()> {
        let Point { x, y } = self.position();
        let data = self
            .tab
            .state()
            .input
            .drag_data()
            .cloned()
            .unwrap_or_default();
        let modifiers = self.keyboard.modifiers().0;
        let reply = self.tab.session()?.send(DispatchDragEvent {
            r#type: kind,
            x,
            y,
            data,
            modifiers,
        });
        self.tab.await_input([reply])
    }

    /// Returns an event at the pointer's position, with the button and the keys that are down.
    fn event(&self, kind: &'static str) -> DispatchMouseEvent {
        let Point { x, y } = self.position();
        DispatchMouseEvent {
            r#type: kind,
            x,
            y,
            button: None,
            buttons: self.held_button().map_or(0, |button| button as u8),
            force: self.held_button().map_or(0.0, |_| BUTTON_PRESSURE),
            click_count: 0,
            modifiers: self.keyboard.modifiers().0,
            delta_x: None,
            delta_y: None,
        }
    }

    fn send(&self, event: DispatchMouseEvent) -> Result<Reply<Done>> {
        Ok(self.tab.session()?.send(event))
    }

    fn memory(&self) -> MutexGuard<'a, PointerState> {
        lock(&self.memory.0)
    }
}
