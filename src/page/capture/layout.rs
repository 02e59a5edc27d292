//! The measurements of a page that a screenshot is taken by.

use serde::Deserialize;

use crate::cdp::FrameId;
use crate::cdp::protocol::Page::Viewport;
use crate::page::geometry::Rect;

/// What `prepareCapture` returns. The boxes are in the document's coordinates, which are negative
/// to the left of a right-to-left page's first screen.
#[derive(Deserialize)]
pub struct Layout {
    pub page: Rect,
    pub view: Rect,
    /// Device pixels for each CSS pixel.
    pub density: f64,
    pub zoom: f64,
    /// Describes the pane that scrolls, if the page itself does not.
    pub pane: Option<String>,
    pub strips: Vec<Strip>,
}

/// A part of a frame that the browser draws only while it is in the viewport.
#[derive(Deserialize)]
pub struct Strip {
    pub frame: FrameId,
    pub area: Rect,
}

/// Converts an area for the browser, which counts from the top left corner of the whole page.
pub fn clip(area: Rect, page: Rect, scale: f64) -> Viewport {
    Viewport {
        x: area.x - page.x,
        y: area.y - page.y,
        width: area.width,
        height: area.height,
        scale,
    }
}

pub fn contains(outer: Rect, inner: Rect) -> bool {
    inner.x >= outer.x
        && inner.y >= outer.y
        && inner.x + inner.width <= outer.x + outer.width
        && inner.y + inner.height <= outer.y + outer.height
}
