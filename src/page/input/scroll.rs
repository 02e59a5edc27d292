//! Scrolling the page or a pane in it, with a real wheel where one reaches.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::error::{Code, Error, Result};
use crate::page::runtime::document::Document;
use crate::page::{Page, Point, Target};

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Direction {
    Up,
    Down,
    Left,
    Right,
    Top,
    Bottom,
}

/// What `choosePane` in `scroll.js` gives.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Pane {
    /// The pane is in this child frame.
    frame: Option<String>,
    /// `None`: nothing scrolls.
    id: Option<u32>,
    wheel: Option<Point>,
}

#[derive(Clone, Copy, Deserialize)]
struct Position {
    x: i64,
    y: i64,
    least: i64,
    most: i64,
    /// The pane's own length.
    page: i64,
}

impl<'a> Page<'a> {
    /// Scrolls by `pixels`, or by most of a screen, and gives the new position.
    pub fn scroll(
        &self,
        direction: Direction,
        pixels: Option<u32>,
        within: Option<&Target>,
    ) -> Result<Value> {
        let sideways = matches!(direction, Direction::Left | Direction::Right);
        let (axis, sign) = (
            if sideways { "x" } else { "y" },
            if matches!(direction, Direction::Up | Direction::Left | Direction::Top) {
                -1
            } else {
                1
            },
        );
        let along = |by: i64| {
            if sideways {
                Point {
                    x: by as f64,
                    y: 0.0,
                }
            } else {
                Point {
                    x: 0.0,
                    y: by as f64,
                }
            }
        };
        let (document, pane) = self.retry(|| self.find_pane(within, axis))?;
        self.mark_cause();
        let wheel = pane
            .wheel
            .map(|point| document.point_in_viewport(point))
            .transpose()?;
        let Some(id) = pane.id else {
            if let Some(target) = within {
                return Err(Error::new(
                    Code::NotActionable,
                    format!("neither {target} nor anything in or around it scrolls that way"),
                ));
            }
            // A map or a slide show listens to the wheel and has no scroll position.
            self.turn_wheel(
                wheel.unwrap_or_default(),
                along(sign * i64::from(pixels.unwrap_or(600))),
            )?;
            self.warn("Nothing on the page scrolls that way; the wheel was turned all the same");
            return Ok(json!({"x": 0, "y": 0, "at_end": true}));
        };
        let read = || document.call::<Position>("scrollPosition", (id, axis));
        let offset = |position: Position| if sideways { position.x } else { position.y };
        let start = read()?;
        let jump = matches!(direction, Direction::Top | Direction::Bottom);
        let distance = if jump {
            start.most - start.least
        } else {
            pixels.map_or(start.page * 7 / 8, i64::from)
        };
        let goal = (offset(start) + sign * distance).clamp(start.least, start.most);
        if goal == offset(start) && distance > 0 && !jump {
            self.warn("Nothing moved: the pane was already scrolled to its end");
        } else if goal != offset(start) {
            if let Some(over) = wheel.filter(|_| !jump && !self.state().emulation.mobile) {
                self.turn_wheel(over, along(goal - offset(start)))?;
                document.call::<()>("awaitScroll", (id, axis, goal))?;
            }
            if offset(read()?) == offset(start) {
                document.call::<()>("scrollPane", (id, axis, goal))?;
            }
        }
        let end = read()?;
        if goal != offset(start) && offset(end) == offset(start) {
            return Err(Error::new(
                Code::ActionFailed,
                "the page put the pane back where it was",
            ));
        }
        Ok(
            json!({"x": end.x, "y": end.y, "at_end": (offset(end) - if sign < 0 { end.least } else { end.most }).abs() <= 1}),
        )
    }

    fn find_pane(&self, within: Option<&Target>, axis: &str) -> Result<(Document<'a>, Pane)> {
        self.begin_action(None)?;
        let element = within.map(|target| self.only(target)).transpose()?;
        let (mut document, mut id) = element.map_or_else(
            || Ok((self.main_document()?, None)),
            |element| element.inside(),
        )?;
        let mut pointer = Some(&self.state().mouse)
            .filter(|mouse| mouse.placed && within.is_none())
            .map(|mouse| mouse.at);
        let mut outer = None;
        loop {
            document.adopt_frames()?;
            let pane: Pane = document.call("choosePane", (id, axis, pointer))?;
            let Some(frame) = &pane.frame else {
                // The wheel passes through a frame that has nothing to scroll.
                return Ok(outer
                    .filter(|_| pane.id.is_none())
                    .unwrap_or((document, pane)));
            };
            let inner = self.document(frame)?;
            outer = if pane.id.is_some() {
                Some((
                    document,
                    Pane {
                        wheel: None,
                        ..pane
                    },
                ))
            } else {
                outer
            };
            (document, id, pointer) = (inner, None, None);
        }
    }

    pub fn scroll_into_view(&self, target: &Target) -> Result<()> {
        self.act(target, |element| {
            self.mark_cause();
            element.call("reveal", &[])
        })
    }
}
