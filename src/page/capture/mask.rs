//! Covers the elements of `--mask`.

use super::frame_view::FrameView;
use crate::error::Result;
use crate::formats::bitmap::Colour;
use crate::page::geometry::Rect;
use crate::page::target::parse::Target;
use crate::page::target::resolve::Targets;

/// The colour in which `drawMasks` draws. Playwright's masks have it too.
pub const MASK_COLOUR: Colour = [255, 0, 255];

/// Covers every match of each target. Returns the boxes, in the main document's coordinates.
pub fn draw_masks(targets: Targets<'_>, masks: &[Target]) -> Result<Vec<Rect>> {
    let mut covered = Vec::new();
    for target in masks {
        let matches = targets.all(target)?;
        if matches.is_empty() {
            targets.tab.warn(format!(
                "Nothing matches --mask {target}, so it covers nothing"
            ));
        }
        for group in matches.chunk_by(|a, b| a.document.frame == b.document.frame) {
            let document = &group[0].document;
            let ids: Vec<_> = group.iter().map(|element| element.id).collect();
            let view = FrameView::of(document)?;
            for rect in document.call::<Vec<Rect>>("shownBoxes", (ids,))? {
                covered.extend(view.on_page(rect).map(round_outwards));
            }
        }
    }
    if !covered.is_empty() {
        let main = targets.tab.main_document()?;
        main.call::<()>("drawMasks", (&covered,))?;
    }
    Ok(covered)
}

fn round_outwards(rect: Rect) -> Rect {
    let (x, y) = (rect.x.floor(), rect.y.floor());
    Rect {
        x,
        y,
        width: (rect.x + rect.width).ceil() - x,
        height: (rect.y + rect.height).ceil() - y,
    }
}
