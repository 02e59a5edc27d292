//! Scrolls the page or a pane in it, with a real wheel wherever one reaches the pane.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::mouse::Mouse;
use crate::cdp::FrameId;
use crate::error::{Code, Error, Result};
use crate::page::geometry::Point;
use crate::page::runtime::document::{Document, ElementId};
use crate::page::target::parse::Target;

/// How far the wheel turns by default on a page where nothing scrolls, in pixels.
const DEFAULT_WHEEL_DISTANCE: u32 = 600;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Direction {
    Up,
    Down,
    Left,
    Right,
    Top,
    Bottom,
}

impl Direction {
    fn axis(self) -> Axis {
        match self {
            Self::Left | Self::Right => Axis::X,
            Self::Up | Self::Down | Self::Top | Self::Bottom => Axis::Y,
        }
    }

    /// Returns 1 if scrolling this way raises the offset, and otherwise -1.
    fn sign(self) -> i64 {
        match self {
            Self::Up | Self::Left | Self::Top => -1,
            Self::Down | Self::Right | Self::Bottom => 1,
        }
    }

    /// Returns true if this goes all the way to an end.
    fn is_jump(self) -> bool {
        matches!(self, Self::Top | Self::Bottom)
    }
}

/// Where a pane is after scrolling.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ScrollPosition {
    /// The horizontal offset, in CSS pixels.
    pub x: i64,
    /// The vertical offset, in CSS pixels.
    pub y: i64,
    /// Whether the pane can go no further in the direction that it was scrolled.
    pub at_end: bool,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
enum Axis {
    X,
    Y,
}

impl Axis {
    fn wheel_delta(self, pixels: i64) -> Point {
        match self {
            Self::X => Point {
                x: pixels as f64,
                y: 0.0,
            },
            Self::Y => Point {
                x: 0.0,
                y: pixels as f64,
            },
        }
    }
}

/// The pane that one document would scroll.
#[derive(Deserialize)]
struct Pane {
    /// It is `None` if nothing in the document scrolls.
    id: Option<ElementId>,
    /// A point at which the wheel scrolls this pane and no other.
    wheel: Option<Point>,
    /// A child frame whose content should be scrolled instead, if it can be.
    frame: Option<FrameId>,
}

/// A pane's offsets, and its extent along the axis that was asked about.
#[derive(Clone, Copy, Deserialize)]
struct PaneMetrics {
    x: i64,
    y: i64,
    /// The lowest offset, which is negative in a right-to-left or bottom-up pane.
    least: i64,
    most: i64,
    /// The length of the part that is visible.
    page: i64,
}

impl PaneMetrics {
    fn offset(self, axis: Axis) -> i64 {
        match axis {
            Axis::X => self.x,
            Axis::Y => self.y,
        }
    }

    fn position(self, direction: Direction) -> ScrollPosition {
        let end = if direction.sign() < 0 {
            self.least
        } else {
            self.most
        };
        // Offsets are rounded, so the last one may be a pixel short.
        let at_end = (self.offset(direction.axis()) - end).abs() <= 1;
        ScrollPosition {
            x: self.x,
            y: self.y,
            at_end,
        }
    }
}

impl<'a> Mouse<'a> {
    /// Scrolls by `pixels`, or by most of the pane's visible length.
    pub fn scroll(
        &self,
        direction: Direction,
        pixels: Option<u32>,
        within: Option<&Target>,
    ) -> Result<ScrollPosition> {
        let axis = direction.axis();
        let (document, pane) = self.tab.retry(|| self.find_pane(within, axis))?;
        self.tab.mark_cause();
        let wheel = pane
            .wheel
            .map(|point| document.point_in_tab(point))
            .transpose()?;
        if let Some(id) = pane.id {
            return self.scroll_pane(&document, id, wheel, direction, pixels);
        }
        if let Some(target) = within {
            let message = format!("neither {target} nor anything in or around it scrolls that way");
            return Err(Error::new(Code::NotActionable, message));
        }
        // A map or a slide show listens to the wheel, but has no scroll position.
        let distance = i64::from(pixels.unwrap_or(DEFAULT_WHEEL_DISTANCE));
        let delta = axis.wheel_delta(direction.sign() * distance);
        self.pointer.turn_wheel(wheel.unwrap_or_default(), delta)?;
        self.tab
            .warn("Nothing on the page scrolls that way; the wheel event was sent anyway");
        Ok(ScrollPosition {
            x: 0,
            y: 0,
            at_end: true,
        })
    }

    pub fn scroll_into_view(&self, target: &Target) -> Result<()> {
        self.targets.act(target, |element| {
            self.tab.mark_cause();
            element.call("reveal", &[])
        })
    }

    /// Scrolls a pane with the wheel at `wheel`, or by script if the wheel does not move it.
    fn scroll_pane(
        &self,
        document: &Document<'a>,
        pane: ElementId,
        wheel: Option<Point>,
        direction: Direction,
        pixels: Option<u32>,
    ) -> Result<ScrollPosition> {
        let axis = direction.axis();
        let measure = || document.call::<PaneMetrics>("scrollPosition", (pane, axis));
        let before = measure()?;
        let distance = if direction.is_jump() {
            before.most - before.least
        } else {
            pixels.map_or(before.page * 7 / 8, i64::from)
        };
        let start = before.offset(axis);
        let goal = (start + direction.sign() * distance).clamp(before.least, before.most);
        if goal == start {
            if distance > 0 && !direction.is_jump() {
                self.tab
                    .warn("Nothing moved: the pane was already scrolled to its end");
            }
            return Ok(measure()?.position(direction));
        }

        let is_mobile = self.tab.state().emulation().mobile;
        if let Some(over) = wheel
            && !direction.is_jump()
            && !is_mobile
        {
            self.pointer
                .turn_wheel(over, axis.wheel_delta(goal - start))?;
            document.call::<()>("awaitScroll", (pane, axis, goal))?;
        }
        if measure()?.offset(axis) == start {
            document.call::<()>("scrollPane", (pane, axis, goal))?;
        }
        let after = measure()?;
        if after.offset(axis) == start {
            return Err(Error::new(
                Code::ActionFailed,
                "the page scrolled the pane back to where it was",
            ));
        }
        Ok(after.position(direction))
    }

    /// Begins the action, and finds the pane to scroll in whichever frame it is.
    fn find_pane(&self, within: Option<&Target>, axis: Axis) -> Result<(Document<'a>, Pane)> {
        self.tab.begin_action(None)?;
        let (mut document, mut scope) = match within {
            Some(target) => self.targets.only(target)?.inside()?,
            None => (self.tab.main_document()?, None),
        };
        let mut pointer = self.pointer.parked_position().filter(|_| within.is_none());
        let mut outer_pane = None;
        loop {
            document.adopt_frames()?;
            let pane: Pane = document.call("choosePane", (scope, axis, pointer))?;
            let Some(frame) = &pane.frame else {
                return Ok(match outer_pane {
                    // A wheel passes through a frame that has nothing to scroll.
                    Some(outer) if pane.id.is_none() => outer,
                    _ => (document, pane),
                });
            };
            let inner = self.tab.document(frame)?;
            if pane.id.is_some() {
                outer_pane = Some((
                    document,
                    Pane {
                        wheel: None,
                        ..pane
                    },
                ));
            }
            (document, scope, pointer) = (inner, None, None);
        }
    }
}
