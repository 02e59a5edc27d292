//! Drags one element onto another, whether the page follows the pointer itself or uses the
//! browser's drag and drop.
//!
//! The pointer does what a hand would: it presses, holds if the page asks for that, starts slowly,
//! travels in steps, and rests on the destination before it lets go. Meanwhile the documents of the
//! source and the destination record what changes (`js/isolated/input/drag-record.js`), and
//! `drag_outcome.rs` decides from that whether the page took the drag. A drag that the page ignored
//! altogether is made once more, with a long hold.

use serde_json::json;

use super::aim::{Aim, AimOptions, Gesture};
use super::drag_outcome::{DragFacts, DragOutcome, DragWatch};
use super::mouse::Mouse;
use super::pointer::Button;
use super::verdict::{Attempts, Verdict};
use crate::error::{Code, Error, Result};
use crate::page::geometry::Point;
use crate::page::runtime::document::Document;
use crate::page::target::element::Element;
use crate::page::target::parse::Target;

/// How often the pointer may follow a destination that moves, or wait for a list to sort itself.
const MAX_CORRECTIONS: u8 = 6;

/// How far a drag starts out when it is not yet known where its destination is, in pixels.
const BLIND_START: f64 = 12.0;

/// Asks our hooks whether the page listens for the moves of the pointer.
const FOLLOWS_DRAGS: &str = "window['browse:hooks']?.followsDrags(getEventListeners)";

/// What is dragged where.
#[derive(Clone, Copy)]
pub struct Drag<'t> {
    pub source: &'t Target,
    pub destination: &'t Target,
    /// Where the source is pressed, as an offset from its top left corner.
    pub from: Option<Point>,
    /// Where it is dropped, as an offset from the destination's. It may lie outside the destination.
    pub to: Option<Point>,
}

/// How long the button is held before the pointer moves. `js/main/hooks/press-timers.js` decides.
#[derive(Clone, Copy)]
enum Hold {
    Short,
    Long,
}

impl<'a> Mouse<'a> {
    pub fn drag(&self, drag: Drag<'_>) -> Result<()> {
        if self.pointer.held_button().is_some() {
            return Err(
                Error::new(Code::NotActionable, "a mouse button is already down")
                    .hint("Release it with `mouse up` first."),
            );
        }
        let mut outcome = self.attempt_drag(drag, Hold::Short)?;
        if outcome == DragOutcome::Ignored {
            outcome = self.attempt_drag(drag, Hold::Long)?;
        }
        outcome.report(self.tab, drag.destination)
    }

    fn attempt_drag(&self, drag: Drag<'_>, hold: Hold) -> Result<DragOutcome> {
        // Nothing is picked up until there is somewhere to drop it.
        self.tab.retry(|| self.targets.only(drag.destination))?;
        self.pointer.release_on_failure(|| {
            let (source, destination, mut watch) = self.pick_up(drag)?;
            self.hold(&source.document, hold)?;
            watch.begin_moves()?;
            let has_scrolled = self.carry(drag, &source, &destination, &watch)?;

            let is_native = self.pointer.is_dragging();
            let facts = DragFacts {
                may_select_text: drag.from.is_some() && source.key() == destination.key(),
                has_scrolled,
                is_native,
                // The page may remove its listeners at the release, so they are looked for first.
                has_listeners: is_native || self.follows_pointer(&source.document)?,
            };
            watch.begin_release()?;
            self.pointer.release(Button::Left)?;
            if !source.document.is_leaving() {
                self.navigation.settle()?;
            }
            watch.outcome(facts)
        })
    }

    /// Presses the left button on the source. Returns the source, the destination and their watch.
    fn pick_up(&self, drag: Drag<'_>) -> Result<(Element<'a>, Element<'a>, DragWatch<'a>)> {
        let mut attempts = Attempts::default();
        self.targets.act(drag.source, |source| {
            let options = AimOptions {
                require_enabled: true,
                wait_until_stable: attempts.any_failed(),
                position: drag.from,
                ..AimOptions::default()
            };
            let aim = self.aim_revealing(source, options, &mut attempts)?;
            let destination = self.targets.only(drag.destination)?;
            let (grip, grip_in_tab) = if drag.from.is_some() {
                (aim.point_in_document, aim.point)
            } else {
                let grip = source.call("gripPoint", &[json!(aim.point_in_document)])?;
                (grip, source.document.point_in_tab(grip)?)
            };
            self.tab.mark_cause();
            self.pointer.move_to(grip_in_tab)?;
            let watch = DragWatch::start(source, &destination, grip)?;
            let verdict = aim.send_guarded(Gesture::Press, || {
                drop(source.document.send_hook("watchPress"));
                source.document.flush()?;
                self.pointer.press(Button::Left)
            })?;
            if verdict != Verdict::Landed {
                self.pointer.release(Button::Left)?;
            }
            attempts.judge(verdict)?;
            Ok((source.clone(), destination, watch))
        })
    }

    fn hold(&self, document: &Document<'a>, hold: Hold) -> Result<()> {
        let reply = match hold {
            Hold::Short => document.send_hook("holdShort")?,
            Hold::Long => document.send_hook("holdLong")?,
        };
        reply.wait(self.tab.deadline).map(drop)
    }

    /// Takes the pointer to the destination. Returns true if that needed scrolling.
    fn carry(
        &self,
        drag: Drag<'_>,
        source: &Element<'a>,
        first_match: &Element<'a>,
        watch: &DragWatch<'a>,
    ) -> Result<bool> {
        // The start of a drag may show the destination or move it, so it is aimed at only then.
        self.pointer
            .start_toward(self.heading(first_match, drag.to))?;
        watch.await_rest()?;
        let options = AimOptions {
            force: true,
            position: drag.to,
            is_drop: true,
            ..AimOptions::default()
        };
        let (destination, aim) = self.tab.retry(|| {
            // The page's copy of the dragged item may match too, so the first match is kept.
            let destination = match first_match.call::<Point>("roughPoint", &[json!(drag.to)]) {
                Ok(_) => first_match.clone(),
                Err(_) => self.targets.only(drag.destination)?,
            };
            let aim = Aim::at(&destination, options)?;
            Ok((destination, aim))
        })?;
        let document = &destination.document;
        let planned = destination.call(
            "planDrop",
            &[json!(aim.point_in_document), json!(drag.to.is_some())],
        )?;
        let mut point = document.point_in_tab(planned)?;
        self.pointer.travel_to(point)?;
        if document.frame != source.document.frame {
            self.pointer.enter_frame()?;
        }

        // A list ignores the pointer while it makes room, so the last move comes when it is done.
        for correction in 0..MAX_CORRECTIONS {
            let has_rearranged = watch.await_rest()?;
            let before = point;
            if let Some(moved) = document.call("dropPoint", ())? {
                point = document.point_in_tab(moved)?;
            }
            if correction > 0 && !has_rearranged && point.distance_to(before) < 1.0 {
                break;
            }
            self.pointer.move_to(point)?;
        }
        Ok(aim.has_scrolled)
    }

    /// Returns roughly where a drag is going.
    fn heading(&self, destination: &Element<'a>, offset: Option<Point>) -> Point {
        let from = self.pointer.position();
        destination
            .call("roughPoint", &[json!(offset)])
            .and_then(|point| destination.document.point_in_tab(point))
            .unwrap_or(Point {
                x: from.x + BLIND_START,
                y: from.y + BLIND_START,
            })
    }

    fn follows_pointer(&self, document: &Document<'a>) -> Result<bool> {
        let answer = document.send_console(FOLLOWS_DRAGS)?;
        Ok(answer.wait(self.tab.deadline)?.result["value"] == true)
    }
}
