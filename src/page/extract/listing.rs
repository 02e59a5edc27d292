//! Gathers what a page script lists in a document and in its frames.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::cdp::FrameId;
use crate::error::Result;
use crate::page::runtime::document::{Document, ElementId};

/// One of the things that a script lists, or the place where a child frame's belong.
#[derive(Deserialize)]
#[serde(untagged)]
enum Listed<T> {
    Frame { frame: FrameId },
    Item(T),
}

/// Returns what a page function lists, each item with its document. The function's arguments are
/// the scope and then `more`.
pub fn list<'a, T: DeserializeOwned>(
    document: &Document<'a>,
    name: &str,
    scope: Option<ElementId>,
    more: &[Value],
) -> Result<Vec<(Document<'a>, T)>> {
    document.adopt_frames()?;
    let mut items = Vec::new();
    for listed in document.call::<Vec<Listed<T>>>(name, [&[json!(scope)], more].concat())? {
        match listed {
            Listed::Item(item) => items.push((document.clone(), item)),
            Listed::Frame { frame } => {
                let inner = document
                    .tab
                    .in_frame(&frame, |child| list(child, name, None, more))?;
                items.extend(inner.unwrap_or_default());
            }
        }
    }
    Ok(items)
}
