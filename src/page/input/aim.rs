//! Aims the pointer at an element, and checks that the input reached it.
//!
//! The element's document chooses a point at which nothing covers the element, scrolling if it has
//! to (`js/isolated/input/aim.js`). Each document around it then converts the point to its own
//! viewport, and checks that nothing covers the frame there. The page can still change before the
//! input arrives. So a click guard is armed in each of these documents (`guard.js`). It sees every
//! event before the page does, and cancels a press that hits something else. Afterwards its
//! [`Verdict`] says whether the action succeeded, can be tried again or has failed.

use std::time::Duration;

use serde::Serialize;
use serde_json::json;

use super::verdict::Verdict;
use crate::error::{Cause, Code, Error, Result};
use crate::page::geometry::Point;
use crate::page::runtime::document::Document;
use crate::page::runtime::script_reply::ScriptReply;
use crate::page::target::element::Element;

/// How long the guard's own report may take to come from a document that has gone.
const LATE_REPORT_TIMEOUT: Duration = Duration::from_millis(500);

/// The input that the guard should expect.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Gesture {
    Click,
    #[serde(rename = "dblclick")]
    DoubleClick,
    /// A press and release of the right or middle button, which fires no `click`.
    #[serde(rename = "other")]
    OtherButton,
    /// A button goes down and stays down.
    Press,
    Hover,
}

/// What a caller asks of an aim.
#[derive(Clone, Copy, Default, Serialize)]
pub struct AimOptions {
    /// Refuses a disabled element.
    #[serde(rename = "enabled")]
    pub require_enabled: bool,
    /// Takes the element's centre even if it is covered or disabled.
    pub force: bool,
    /// Waits for the element to stop moving, even if no animation is known to run.
    #[serde(rename = "careful")]
    pub wait_until_stable: bool,
    /// Arms the guard in the same call, which saves a round trip. [`Aim::send_guarded`] must follow.
    pub gesture: Option<Gesture>,
    /// Aims at this offset from the element's top left corner, and at no other point.
    pub position: Option<Point>,
    /// Something is being dragged there, so `position` may lie outside the element.
    #[serde(rename = "drop")]
    pub is_drop: bool,
}

/// Where in the viewport an element is scrolled to.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
enum Alignment {
    Center,
    End,
    Start,
}

/// The options as the scripts take them.
#[derive(Clone, Copy, Serialize)]
struct AimRequest {
    #[serde(flatten)]
    options: AimOptions,
    align: Option<Alignment>,
}

/// A point at which the pointer hits an element.
pub struct Aim<'a> {
    /// The point, in the tab's viewport.
    pub point: Point,
    /// The point, in the viewport of the element's document.
    pub point_in_document: Point,
    /// The element had to be scrolled to.
    pub has_scrolled: bool,
    element: Element<'a>,
    /// The documents around the element's own, from the inside out.
    outer_documents: Vec<Document<'a>>,
    is_guard_armed: bool,
}

impl<'a> Aim<'a> {
    /// Aims at an element where it is. If it is obstructed, scrolls it to the centre and then to
    /// each edge, since a sticky header or footer covers only some of those places.
    pub fn at(element: &Element<'a>, mut options: AimOptions) -> Result<Self> {
        // In a child frame the aim may yet fail further out, and a guard that was left armed would
        // swallow a later press.
        if !element
            .document
            .tab
            .state()
            .is_main_frame(&element.document.frame)
        {
            options.gesture = None;
        }
        let attempt = |align| Self::with_alignment(element, AimRequest { options, align });
        let is_obstructed = |outcome: &Result<Self>| {
            outcome
                .as_ref()
                .is_err_and(|error| error.cause == Some(Cause::Obstructed))
        };
        let in_place = attempt(None);
        if !is_obstructed(&in_place) {
            return in_place;
        }
        let centered = attempt(Some(Alignment::Center));
        if !is_obstructed(&centered) {
            return centered;
        }
        for edge in [Alignment::End, Alignment::Start] {
            let at_edge = attempt(Some(edge));
            if !is_obstructed(&at_edge) {
                return at_edge;
            }
        }
        // The error from the centre names what really covers the element.
        centered.map_err(|error| Error {
            cause: None,
            ..error
        })
    }

    fn with_alignment(element: &Element<'a>, request: AimRequest) -> Result<Self> {
        let point_in_document = element.call("aim", &[json!(request)])?;
        let mut point = point_in_document;
        // Scrolling to the element may have set its frames in motion too.
        let mut frame_options = request;
        frame_options.options.wait_until_stable |= request.align.is_some();
        let mut outer_documents = Vec::new();
        let mut child = element.document.clone();
        while let Some(parent) = child.parent()? {
            point = parent.call("aimThrough", (&child.frame, point, frame_options))?;
            outer_documents.push(parent.clone());
            child = parent;
        }
        Ok(Self {
            point,
            point_in_document,
            has_scrolled: request.align.is_some(),
            element: element.clone(),
            outer_documents,
            is_guard_armed: request.options.gesture.is_some(),
        })
    }

    /// Sends input while the guard watches, and returns what the guard saw.
    pub fn send_guarded(
        &self,
        gesture: Gesture,
        send: impl FnOnce() -> Result<()>,
    ) -> Result<Verdict> {
        let document = &self.element.document;
        let sent = self.arm_guards(gesture).and_then(|()| {
            document.tab.state().input.set_landed(false);
            document.tab.mark_cause();
            send().map_err(Error::permanent)
        });
        // Asking for a verdict also disarms the guard, so it is done after a failure too.
        let own_verdict = document.send("verdict", ());
        let outer_verdicts: Vec<ScriptReply<Verdict>> = self
            .outer_documents
            .iter()
            .map(|outer| outer.send("verdict", ()))
            .collect();
        sent?;

        let verdict = self.await_verdict(&own_verdict)?;
        if verdict == Verdict::Unseen {
            // Something in a document further out may have taken the press.
            for reply in &outer_verdicts {
                if let Ok(missed @ Verdict::Missed { .. }) = document.wait(reply) {
                    return Ok(missed);
                }
            }
        }
        Ok(verdict)
    }

    fn arm_guards(&self, gesture: Gesture) -> Result<()> {
        let document = &self.element.document;
        let mut replies = Vec::new();
        if !self.is_guard_armed {
            replies.push(document.send::<()>("guardElement", (self.element.id, gesture)));
        }
        let mut child = document;
        for parent in &self.outer_documents {
            replies.push(parent.send("guardFrame", (&child.frame,)));
            child = parent;
        }
        replies.iter().try_for_each(|reply| document.wait(reply))
    }

    /// Waits for the verdict of the element's document. If the gesture made that document leave,
    /// it cannot answer, and the report that the guard sent by itself stands in for the verdict.
    fn await_verdict(&self, reply: &ScriptReply<Verdict>) -> Result<Verdict> {
        let document = &self.element.document;
        let tab = document.tab;
        let reported = || {
            let has_landed = tab.state().input.has_landed();
            (has_landed && document.is_leaving()).then_some(Verdict::Landed)
        };
        let answer = tab
            .deadline
            .wait(|| reported().map(Ok).or_else(|| reply.poll()))?;
        tab.check_crash()?;
        match answer {
            Err(error) if error.transient => {
                let message =
                    "the page went away before it could confirm that it got the mouse event";
                let verdict = tab.deadline.wait_at_most(LATE_REPORT_TIMEOUT, reported)?;
                verdict.ok_or_else(|| Error::new(Code::ActionFailed, message))
            }
            answer => answer,
        }
    }
}
