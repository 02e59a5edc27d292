//! Converts boxes in a frame's viewport to the main document's coordinates.

use crate::error::Result;
use crate::page::geometry::{Point, Rect};
use crate::page::runtime::document::Document;

/// A box that holds any page.
const EVERYWHERE: Rect = Rect {
    x: -1e9,
    y: -1e9,
    width: 2e9,
    height: 2e9,
};

/// Where a document's viewport lies in the main document, and how much of it is shown.
pub struct FrameView {
    origin: Point,
    scale: f64,
    /// The part that the frames and panes around it leave visible, if they leave any.
    shown: Option<Rect>,
}

impl FrameView {
    pub fn of(document: &Document<'_>) -> Result<Self> {
        let Some(parent) = document.parent()? else {
            return Ok(Self {
                origin: document.call("scrollOffset", ())?,
                scale: 1.0,
                shown: Some(EVERYWHERE),
            });
        };
        let outer = Self::of(&parent)?;
        let place = document.place_in(&parent)?;
        let shown: Option<Rect> = parent.call("shownPartOfFrame", (&document.frame,))?;
        Ok(Self {
            origin: Point {
                x: outer.origin.x + place.x * outer.scale,
                y: outer.origin.y + place.y * outer.scale,
            },
            scale: outer.scale * place.scale,
            shown: shown.and_then(|shown| outer.on_page(shown)),
        })
    }

    /// Returns the part of a box that is shown, in the main document's coordinates.
    pub fn on_page(&self, rect: Rect) -> Option<Rect> {
        self.shown?.intersection(Rect {
            x: self.origin.x + rect.x * self.scale,
            y: self.origin.y + rect.y * self.scale,
            width: rect.width * self.scale,
            height: rect.height * self.scale,
        })
    }
}
