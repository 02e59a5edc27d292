//! The part of a page that a read is about, and the forms in which it can be read.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::data;
use super::schema::Schema;
use super::text::{content_text, markdown_nodes, shown_html};
use crate::cdp::FrameId;
use crate::error::{Code, Error, Result};
use crate::formats::{Table, markdown};
use crate::page::runtime::document::{Document, ElementId};
use crate::page::target::parse::Target;

/// One of the things that a script lists, or the place where a child frame's belong.
#[derive(Deserialize)]
#[serde(untagged)]
enum Listed<T> {
    Frame { frame: FrameId },
    Item(T),
}

#[derive(Deserialize, Serialize)]
struct Link {
    text: String,
    url: String,
}

/// The whole page, or one element of it. A method's `main_only` leaves out menus, sidebars and
/// footers.
pub struct Region<'a> {
    document: Document<'a>,
    scope: Option<ElementId>,
    target: Option<Target>,
}

impl<'a> Region<'a> {
    pub(super) fn new(
        document: Document<'a>,
        scope: Option<ElementId>,
        target: Option<Target>,
    ) -> Self {
        Self {
            document,
            scope,
            target,
        }
    }

    pub fn text(&self, main_only: bool) -> Result<String> {
        content_text(&self.document, self.scope, main_only)
    }

    pub fn markdown(&self, main_only: bool) -> Result<String> {
        let nodes = markdown_nodes(&self.document, self.scope, main_only)?;
        Ok(markdown::render(nodes, self.document.tab.output.mask()))
    }

    pub fn html(&self, main_only: bool) -> Result<String> {
        let with_head = self.scope.is_none() && !main_only;
        shown_html(&self.document, self.scope, main_only, with_head)
    }

    pub fn links(&self) -> Result<Value> {
        Ok(json!(list::<Link>(
            &self.document,
            "links",
            self.scope,
            &[]
        )?))
    }

    /// Returns the first table. A region without one is a transient error.
    pub fn table(&self, max_rows: Option<usize>) -> Result<Table> {
        let tables = list(&self.document, "table", self.scope, &[json!(max_rows)])?;
        if let Some(table) = tables.into_iter().next() {
            return Ok(table);
        }
        let place = self
            .target
            .as_ref()
            .map_or("the page".into(), Target::to_string);
        Err(Error::new(
            Code::TargetNotFound,
            format!("{place} shows no table or grid with cells"),
        )
        .hint("For rows that are not marked up as a table, use `extract`.")
        .with_matches(0_usize)
        .transient())
    }

    pub fn data(&self, schema: &Schema) -> Result<Value> {
        data::extract(&self.document, self.scope, schema)
    }
}

/// Returns what a page function lists in a document and its frames. The function's arguments are
/// the scope and then `more`.
fn list<T: DeserializeOwned>(
    document: &Document<'_>,
    name: &str,
    scope: Option<ElementId>,
    more: &[Value],
) -> Result<Vec<T>> {
    document.adopt_frames()?;
    let mut items = Vec::new();
    for listed in document.call::<Vec<Listed<T>>>(name, [&[json!(scope)], more].concat())? {
        match listed {
            Listed::Item(item) => items.push(item),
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
