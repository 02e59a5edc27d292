//! Drags one element onto another, whether the page follows the pointer itself or uses the
//! browser's drag and drop.

use super::aim::{Aim, AimOptions, Gesture};
use super::mouse::Mouse;
use super::pointer::Button;
use super::verdict::{Attempts, Verdict};
use crate::error::{Code, Error, Result};
use crate::page::geometry::Point;
use crate::page::target::element::Element;
use crate::page::target::parse::Target;

/// How many moves lead to the destination. A library needs one to pass its threshold for a drag,
/// and more to notice what is under the pointer.
const MOVES: u8 = 6;

/// How far the pointer moves along each axis to begin a drag, in pixels.
const START_DISTANCE: f64 = 6.0;

/// Asks our hooks whether the page listens for the moves of the pointer.
const FOLLOWS_DRAGS: &str = "window['browse:hooks']?.followsDrags(getEventListeners)";

impl<'a> Mouse<'a> {
    pub fn drag(&self, source: &Target, destination: &Target) -> Result<()> {
        // Nothing is picked up until there is somewhere to drop it.
        self.tab.retry(|| self.targets.only(destination))?;
        self.pointer.release_on_failure(|| {
            let dragged = self.pick_up(source)?;
            let aim = self.carry_to(destination)?;
            if self.pointer.is_dragging() {
                self.finish_native_drag(&dragged, &aim, destination)
            } else {
                self.finish_pointer_drag(&dragged)
            }
        })
    }

    /// Presses the left button on the source, and returns its element.
    fn pick_up(&self, source: &Target) -> Result<Element<'a>> {
        let mut attempts = Attempts::default();
        self.targets.act(source, |element| {
            let options = AimOptions {
                require_enabled: true,
                wait_until_stable: attempts.any_failed(),
                ..AimOptions::default()
            };
            let aim = Aim::at(element, options)?;
            let verdict = aim.send_guarded(Gesture::Press, || {
                self.tab.await_input([self.pointer.send_move(aim.point)?])?;
                self.pointer.press(Button::Left)
            })?;
            if verdict != Verdict::Landed {
                self.pointer.release(Button::Left)?;
            }
            attempts.judge(verdict)?;
            Ok(element.clone())
        })
    }

    /// Moves the pointer to the destination in steps, and returns the aim at it.
    fn carry_to(&self, destination: &Target) -> Result<Aim<'a>> {
        let from = self.pointer.position();
        // What is dragged may come to cover the destination, so one that is in view is aimed at
        // before anything moves. Aiming at any other scrolls, so the drag has to begin first.
        let is_in_view = self
            .targets
            .only(destination)
            .and_then(|element| element.call("isInView", &[]));
        if !is_in_view.unwrap_or(false) {
            self.pointer.move_to(Point {
                x: from.x + START_DISTANCE,
                y: from.y + START_DISTANCE,
            })?;
        }
        let options = AimOptions {
            force: true,
            ..AimOptions::default()
        };
        let aim = self
            .tab
            .retry(|| Aim::at(&self.targets.only(destination)?, options))?;
        for step in 1..=MOVES {
            let fraction = f64::from(step) / f64::from(MOVES);
            self.pointer.move_to(Point {
                x: from.x + (aim.point.x - from.x) * fraction,
                y: from.y + (aim.point.y - from.y) * fraction,
            })?;
        }
        self.pointer.move_to(aim.point)?;
        Ok(aim)
    }

    /// Drops what the browser's drag and drop carries, and checks that the page took it.
    fn finish_native_drag(
        &self,
        dragged: &Element<'a>,
        aim: &Aim<'a>,
        destination: &Target,
    ) -> Result<()> {
        let verdict = aim.send_guarded(Gesture::Drop, || self.pointer.release(Button::Left))?;
        // A sortable list moves the item as it passes over, so the drop lands on the item itself.
        if verdict == Verdict::Landed || dragged.call("dragMoved", &[]).unwrap_or(true) {
            return Ok(());
        }
        Err(Error::new(
            Code::ActionFailed,
            format!("{destination} did not accept the drop"),
        ))
    }

    /// Ends a drag that the page has to implement itself, and checks that the page reacted.
    fn finish_pointer_drag(&self, dragged: &Element<'a>) -> Result<()> {
        let document = &dragged.document;
        // The page may remove its listeners at the release, so they are looked for before it.
        let answer = document
            .send_console(FOLLOWS_DRAGS)?
            .wait(self.tab.deadline)?;
        let follows_pointer = answer.result["value"] == true;
        self.pointer.release(Button::Left)?;
        if document.is_leaving()
            || document
                .call("dragChanged", (follows_pointer,))
                .unwrap_or(true)
        {
            return Ok(());
        }
        if !follows_pointer {
            let message = "it is not draggable: nothing in the page followed the pointer";
            return Err(Error::new(Code::ActionFailed, message).hint("Drag it by its handle."));
        }
        self.tab
            .warn("The page got the drag, but nothing in it changed");
        Ok(())
    }
}
