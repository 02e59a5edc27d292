//! Reads a document as text, HTML or Markdown nodes, with its child frames in their places.
//!
//! In each function, `scope` narrows the read to one element, and `main_only` leaves out menus,
//! sidebars and footers.

use crate::error::Result;
use crate::formats::markdown::{Kind, Node};
use crate::page::runtime::document::{Document, ElementId};
use crate::page::target::read::{Spacing, join_pieces, shown_text};

/// Returns the text, with the words apart that only the layout separates.
pub fn content_text(
    document: &Document<'_>,
    scope: Option<ElementId>,
    main_only: bool,
) -> Result<String> {
    if !main_only {
        return shown_text(document, scope, Spacing::AsDrawn);
    }
    document.adopt_frames()?;
    let pieces = document.call("mainText", (scope,))?;
    join_pieces(document, pieces, |child| content_text(child, None, false))
}

/// Returns the HTML of what is shown. With `with_head`, it is a whole document.
pub fn shown_html(
    document: &Document<'_>,
    scope: Option<ElementId>,
    main_only: bool,
    with_head: bool,
) -> Result<String> {
    document.adopt_frames()?;
    let pieces = document.call("shownHtml", (scope, main_only, with_head))?;
    join_pieces(document, pieces, |child| {
        shown_html(child, None, false, false)
    })
}

pub fn markdown_nodes(
    document: &Document<'_>,
    scope: Option<ElementId>,
    main_only: bool,
) -> Result<Vec<Node>> {
    document.adopt_frames()?;
    let mut nodes: Vec<Node> = document.call("markup", (scope, main_only))?;
    fill_frame_nodes(document, &mut nodes)?;
    Ok(nodes)
}

fn fill_frame_nodes(document: &Document<'_>, nodes: &mut [Node]) -> Result<()> {
    for node in nodes {
        if node.kind == Kind::Frame {
            let frame = node.detail.as_str().into();
            let children = document
                .tab
                .in_frame(&frame, |child| markdown_nodes(child, None, false))?;
            node.children = children.unwrap_or_default();
        } else {
            fill_frame_nodes(document, &mut node.children)?;
        }
    }
    Ok(())
}
