//! Gets cross-site frames into a picture that reaches beyond the viewport.
//!
//! The browser leaves such a frame blank wherever it is outside the viewport. So each strip of it is
//! captured while it is in view, and laid over the frame.

use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::layout::{Layout, Strip, clip};
use crate::cdp::protocol::Page::CaptureScreenshot;
use crate::error::Result;
use crate::page::geometry::Rect;
use crate::page::runtime::document::Document;

/// The most strips that are captured. Each costs a screenshot of its own.
const MAX_STRIPS: usize = 24;

/// Captures each strip at the height of `area`, and has the page lay the images over them.
pub fn overlay_strips(main: &Document<'_>, layout: &Layout, area: Rect) -> Result<()> {
    let strips: Vec<_> = layout
        .strips
        .iter()
        .filter(|strip| overlap_vertically(strip.area, area))
        .collect();
    if strips.is_empty() {
        return Ok(());
    }
    if strips.len() > MAX_STRIPS {
        main.tab.warn(
            "The page has many frames from other sites, and the last ones may be blank. Capture \
             those with --selector.",
        );
    }
    let mut overlays = Vec::new();
    for strip in strips.into_iter().take(MAX_STRIPS) {
        overlays.push(capture_strip(main, strip, layout.page)?);
    }
    main.call::<IgnoredAny>("prepareCapture", (overlays,))?;
    Ok(())
}

/// Scrolls to a strip, and returns its box and its image as a PNG in base64.
fn capture_strip(main: &Document<'_>, strip: &Strip, page: Rect) -> Result<(Value, String)> {
    let Rect {
        x,
        y,
        width,
        height,
    } = strip.area;
    let area = json!({"x": x, "y": y, "width": width, "height": height});
    main.call::<IgnoredAny>("showStrip", (&area,))?;
    main.tab.in_frame(&strip.frame, |child| {
        child.call::<IgnoredAny>("prepareCapture", (json!([]),))
    })?;
    let capture = CaptureScreenshot {
        format: None,
        quality: None,
        clip: Some(clip(strip.area, page, 1.0)),
        from_surface: None,
        capture_beyond_viewport: Some(false),
        optimize_for_speed: Some(true),
    };
    Ok((
        area,
        main.tab.session()?.call(capture, main.tab.deadline)?.data,
    ))
}

fn overlap_vertically(a: Rect, b: Rect) -> bool {
    a.y < b.y + b.height && b.y < a.y + a.height
}
