//! Reading text and properties of elements.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::error::Result;
use crate::page::geometry::Rect;
use crate::page::runtime::document::Document;
use crate::page::{Element, Page};

/// A piece of a document's text, or the place of a child frame's.
#[derive(Deserialize)]
#[serde(untagged)]
pub(in crate::page) enum Piece {
    Text(String),
    Slot { frame: String },
}

#[derive(Deserialize)]
pub(in crate::page) struct Checkable {
    pub id: u32,
    /// Its name and row, by which it is told from another that has taken its place.
    pub about: String,
    /// True, false or "mixed".
    pub checked: Value,
    pub radio: bool,
    pub visible: bool,
}

impl Document<'_> {
    pub fn text(&self, scope: Option<u32>) -> Result<String> {
        self.adopt_frames()?;
        self.join(self.call("text", (scope,))?, |child| child.text(None))
    }

    /// Joins pieces of text, with what `read` gives for each frame among them.
    pub fn join(
        &self,
        pieces: Vec<Piece>,
        read: impl Fn(&Document<'_>) -> Result<String>,
    ) -> Result<String> {
        let mut text = String::new();
        for piece in pieces {
            match piece {
                Piece::Text(piece) => text += &piece,
                Piece::Slot { frame } => {
                    text += &self.page.in_frame(&frame, &read)?.unwrap_or_default()
                }
            }
        }
        Ok(text.trim().to_owned())
    }
}

impl Page<'_> {
    /// The text that the whole page shows, frames included.
    pub fn text(&self) -> Result<String> {
        self.main_document()?.text(None)
    }

    pub fn html(&self) -> Result<String> {
        self.main_document()?.call("pageHtml", ())
    }
}

impl Element<'_> {
    pub fn text(&self) -> Result<String> {
        let (document, scope) = self.inside()?;
        document.text(scope)
    }

    pub fn html(&self) -> Result<String> {
        self.call("read", &["html".into()])
    }

    /// A field's value: a string, or a list for a multiple select.
    pub fn value(&self) -> Result<Value> {
        self.call("read", &["value".into()])
    }

    pub fn is_password(&self) -> Result<bool> {
        self.call("read", &["password".into()])
    }

    pub fn attribute(&self, name: &str) -> Result<Value> {
        self.call("read", &["attr".into(), name.into()])
    }

    pub fn is_enabled(&self) -> Result<bool> {
        self.call("read", &["enabled".into()])
    }

    pub fn is_checked(&self) -> Result<bool> {
        Ok(self.call::<Checkable>("checkable", &[])?.checked == true)
    }

    pub(in crate::page) fn rect(&self) -> Result<Rect> {
        self.document
            .to_viewport(self.call("read", &["box".into()])?)
    }

    /// Its place in the tab's viewport, in CSS pixels.
    pub fn bounds(&self) -> Result<Value> {
        let Rect {
            x,
            y,
            width,
            height,
        } = self.rect()?;
        let tidy = |pixels: f64| {
            if pixels.fract() == 0.0 {
                json!(pixels as i64)
            } else {
                json!((pixels * 100.0).round() / 100.0)
            }
        };
        Ok(json!({"x": tidy(x), "y": tidy(y), "width": tidy(width), "height": tidy(height)}))
    }
}
