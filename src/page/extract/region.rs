//! The part of a page that a read is about, and the forms in which it can be read.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::data;
use super::listing::list;
use super::schema::Schema;
use super::table::read_table;
use super::text::{content_text, markdown_nodes, shown_html};
use crate::error::{Code, Error, Result};
use crate::formats::{Table, markdown};
use crate::page::runtime::document::{Document, ElementId};
use crate::page::target::parse::Target;

#[derive(Deserialize, Serialize)]
struct Link {
    text: String,
    url: String,
}

/// The whole page, or one element of it. A method's `main_only` leaves out menus, sidebars and
/// footers.
pub struct Region<'a> {
    pub(super) document: Document<'a>,
    pub(super) scope: Option<ElementId>,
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
        let links = list::<Link>(&self.document, "links", self.scope, &[])?;
        Ok(links.into_iter().map(|(_, link)| json!(link)).collect())
    }

    /// Returns the first table of data. A region without one is a transient error.
    pub fn table(&self, max_rows: Option<usize>) -> Result<Table> {
        if let Some(table) = read_table(&self.document, self.scope, max_rows)? {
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
