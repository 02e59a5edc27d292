//! Dragging, whether the page follows the pointer itself or uses the browser's drag and drop.

use std::time::Duration;

use serde_json::Value;

use super::mouse::Tries;
use crate::cdp::protocol::Input::SetInterceptDrags;
use crate::cdp::{Done, method};
use crate::error::{Code, Error, Result};
use crate::page::{Button, Element, Page, Point, Target};

method!(DragEvent = "Input.dispatchDragEvent" { r#type: &'static str, x: f64, y: f64, data: Value, modifiers: u32 } -> Done);

/// Libraries want several moves: one to pass their threshold, and more to see what is under the pointer.
const MOVES: u8 = 6;

impl Page<'_> {
    /// The browser's own drag would wait for a real mouse, so it is handed to us.
    pub(in crate::page) fn grab(&self, button: Button) -> Result<()> {
        self.session()?
            .call(SetInterceptDrags { enabled: true }, self.deadline)?;
        for document in self.documents() {
            drop(document.send::<()>("watchDrag", ()));
        }
        self.flush(&self.main_document()?)?;
        self.delivered([self.send_button(button, true, 1)?])
    }

    /// Moves the pointer, and with it whatever is being dragged.
    pub(in crate::page) fn move_mouse(&self, to: Point) -> Result<()> {
        if self.state().mouse.dragging.is_some() {
            self.state().mouse.at = to;
            return self.send_drag("dragOver");
        }
        self.delivered([self.send_move(to)?])?;
        if self.state().mouse.held.is_none() {
            return Ok(());
        }
        // The page knows of a drag before the browser tells us.
        let began = self
            .documents()
            .iter()
            .any(|document| document.call("dragBegan", ()).unwrap_or(false));
        if began
            && self
                .deadline
                .wait_at_most(Duration::from_secs(1), || {
                    self.state().mouse.dragging.is_some().then_some(())
                })?
                .is_some()
        {
            self.send_drag("dragEnter")?;
        }
        Ok(())
    }

    pub(in crate::page) fn release(&self, button: Button) -> Result<()> {
        if self.state().mouse.dragging.is_none() {
            return self.delivered([self.send_button(button, false, 1)?]);
        }
        let dropped = self
            .send_drag("dragOver")
            .and_then(|()| self.send_drag("drop"));
        let mouse = &mut self.state().mouse;
        (mouse.dragging, mouse.held) = (None, None);
        dropped
    }

    fn send_drag(&self, kind: &'static str) -> Result<()> {
        let session = self.session()?;
        let state = self.state();
        let (Point { x, y }, data) = (
            state.mouse.at,
            state.mouse.dragging.clone().unwrap_or_default(),
        );
        let reply = session.send(DragEvent {
            r#type: kind,
            x,
            y,
            data,
            modifiers: state.modifiers.0,
        });
        drop(state);
        self.delivered([reply])
    }

    pub fn drag(&self, source: &Target, destination: &Target) -> Result<()> {
        self.retry(|| self.only(destination))?;
        let mut tries = Tries::default();
        let dragged = self.act(source, |element| {
            let aim = element.aim(true, false, &tries)?;
            let verdict = element.guarded(&aim, "press", || {
                self.delivered([self.send_move(aim.point)?])
                    .and_then(|()| self.grab(Button::Left))
            })?;
            if verdict.state != "landed" {
                self.release(Button::Left)?;
            }
            tries.judge(verdict).map(|()| element.clone())
        })?;
        let outcome = self.carry(&dragged, destination);
        if self.state().mouse.held.is_some() {
            // Letting go here would drop it in the wrong place.
            if self.state().mouse.dragging.is_some() {
                let _ = self.send_drag("dragCancel");
                self.state().mouse.dragging = None;
            }
            let _ = self.release(Button::Left);
        }
        outcome
    }

    fn carry(&self, dragged: &Element<'_>, destination: &Target) -> Result<()> {
        // What is dragged may cover the destination, so its place is taken before anything moves, if it is in view.
        let locate = || {
            self.retry(|| {
                self.only(destination)
                    .and_then(|element| Ok((element.aim(false, true, &Tries::default())?, element)))
            })
        };
        let from = self.state().mouse.at;
        let in_view = self
            .only(destination)
            .and_then(|element| element.call::<bool>("isInView", &[]))
            .unwrap_or(false);
        if !in_view {
            self.move_mouse(Point {
                x: from.x + 6.0,
                y: from.y + 6.0,
            })?;
        }
        let (aim, landing) = locate()?;
        for step in 1..=MOVES {
            let part = f64::from(step) / f64::from(MOVES);
            self.move_mouse(Point {
                x: from.x + (aim.point.x - from.x) * part,
                y: from.y + (aim.point.y - from.y) * part,
            })?;
        }
        self.move_mouse(aim.point)?;
        if self.state().mouse.dragging.is_some() {
            let verdict = landing.guarded(&aim, "drop", || self.release(Button::Left))?;
            // A sortable list moves the item as it passes over, and the drop then lands on the item itself.
            return match verdict.state.as_str() {
                "landed" => Ok(()),
                _ if dragged.call::<bool>("dragMoved", &[]).unwrap_or(true) => Ok(()),
                _ => Err(Error::new(
                    Code::ActionFailed,
                    format!("{destination} did not accept the drop"),
                )),
            };
        }
        let followed = dragged
            .document
            .send_console("window[Symbol.for('browse')]?.followsDrags(getEventListeners)")?
            .wait(self.deadline)?;
        let followed = followed.result["value"] == true;
        self.release(Button::Left)?;
        if self.is_leaving(&dragged.document)
            || dragged
                .document
                .call("dragChanged", (followed,))
                .unwrap_or(true)
        {
            return Ok(());
        }
        if !followed {
            return Err(Error::new(
                Code::ActionFailed,
                "it is not draggable: nothing in the page followed the pointer",
            )
            .hint("Drag it by its handle."));
        }
        self.warn("The page got the drag, but nothing in it changed");
        Ok(())
    }
}
