//! Boxes and points, carried from a frame's viewport to the tab's.

use serde::Deserialize;

use super::Point;
use super::runtime::document::Document;
use crate::error::Result;

#[derive(Clone, Copy, Debug, Deserialize)]
pub(in crate::page) struct Rect {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

/// Where a child frame's viewport lies in its parent's.
#[derive(Deserialize)]
struct Place {
    x: f64,
    y: f64,
    scale: f64,
}

impl Document<'_> {
    /// A box in this document's viewport, as the tab's viewport has it.
    pub fn to_viewport(&self, rect: Rect) -> Result<Rect> {
        let Some(parent) = self.parent()? else {
            return Ok(rect);
        };
        let Place { x, y, scale } = parent.call("framePlace", (&self.frame,))?;
        parent.to_viewport(Rect {
            x: x + rect.x * scale,
            y: y + rect.y * scale,
            width: rect.width * scale,
            height: rect.height * scale,
        })
    }

    pub fn point_in_viewport(&self, Point { x, y }: Point) -> Result<Point> {
        self.to_viewport(Rect {
            x,
            y,
            width: 0.0,
            height: 0.0,
        })
        .map(|Rect { x, y, .. }| Point { x, y })
    }
}
