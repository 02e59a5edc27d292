//! Reads the text and the properties of elements.

use serde::Deserialize;
use serde_json::{Value, json};

use super::element::Element;
use crate::cdp::FrameId;
use crate::error::Result;
use crate::page::geometry::Rect;
use crate::page::runtime::document::{Document, ElementId};

/// A piece of a document's text, or the place where a child frame's text belongs.
#[derive(Deserialize)]
#[serde(untagged)]
pub enum Piece {
    Text(String),
    Frame { frame: FrameId },
}

/// What is written between words that have no space between them, but are drawn apart.
#[derive(Clone, Copy, PartialEq)]
pub enum Spacing {
    /// A space, or `^` before a raised number.
    AsDrawn,
    /// Nothing, as in `innerText`.
    AsWritten,
}

/// Returns the text that a document, or one element in it, shows. Child frames are included.
pub fn shown_text(
    document: &Document<'_>,
    scope: Option<ElementId>,
    spacing: Spacing,
) -> Result<String> {
    document.adopt_frames()?;
    let pieces = document.call("text", (scope, spacing == Spacing::AsDrawn))?;
    join_pieces(document, pieces, |child| shown_text(child, None, spacing))
}

/// Joins pieces of text, with what `read_frame` gives for each child frame among them.
pub fn join_pieces(
    document: &Document<'_>,
    pieces: Vec<Piece>,
    read_frame: impl Fn(&Document<'_>) -> Result<String>,
) -> Result<String> {
    let mut text = String::new();
    for piece in pieces {
        text += &match piece {
            Piece::Text(piece) => piece,
            Piece::Frame { frame } => document
                .tab
                .in_frame(&frame, &read_frame)?
                .unwrap_or_default(),
        };
    }
    Ok(text.trim().to_owned())
}

impl Element<'_> {
    pub fn text(&self, spacing: Spacing) -> Result<String> {
        let (document, scope) = self.inside()?;
        shown_text(&document, scope, spacing)
    }

    pub fn html(&self) -> Result<String> {
        self.call("read", &["html".into()])
    }

    /// Returns a field's value, which is a string, or a list for a multiple select.
    pub fn value(&self) -> Result<Value> {
        let mut value: Value = self.call("read", &["value".into()])?;
        if let Some(drawn) = value.get_mut("partial") {
            let warning =
                "The value may not be whole: it has only the lines that the editor has drawn";
            self.document.tab.warn(warning);
            return Ok(drawn.take());
        }
        Ok(value)
    }

    pub fn is_password(&self) -> Result<bool> {
        self.call("read", &["password".into()])
    }

    pub fn attribute(&self, name: &str) -> Result<Value> {
        self.call("read", &["attr".into(), name.into()])
    }

    /// Returns the computed value of each CSS property, by its name.
    pub fn styles(&self, properties: &[&str]) -> Result<Value> {
        self.call("computedStyles", &[properties.into()])
    }

    pub fn is_enabled(&self) -> Result<bool> {
        self.call("read", &["enabled".into()])
    }

    pub fn is_checked(&self) -> Result<bool> {
        Ok(self.call::<Value>("checkable", &[])?["checked"] == true)
    }

    /// Returns the element's box in the tab's viewport.
    pub(in crate::page) fn rect(&self) -> Result<Rect> {
        self.document
            .rect_in_tab(self.call("read", &["box".into()])?)
    }

    /// Returns [`Self::rect`] as a result gives it, to a hundredth of a pixel.
    pub fn bounds(&self) -> Result<Value> {
        let Rect {
            x,
            y,
            width,
            height,
        } = self.rect()?;
        let round = |pixels: f64| {
            if pixels.fract() == 0.0 {
                json!(pixels as i64)
            } else {
                json!((pixels * 100.0).round() / 100.0)
            }
        };
        Ok(json!({"x": round(x), "y": round(y), "width": round(width), "height": round(height)}))
    }
}
