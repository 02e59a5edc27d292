//! Data out of the rendered page.

mod data;
mod schema;

use std::path::PathBuf;
use std::time::Duration;

pub use schema::Schema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::runtime::document::Document;
use super::{Page, Target};
use crate::error::{Code, Error, Result};
use crate::formats::{Table, markdown};

/// How long the frames that a page loads only when they are scrolled to may take.
const LAZY_FRAMES: Duration = Duration::from_secs(10);

/// What kind of document the tab shows.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DocumentType {
    #[serde(rename = "type")]
    pub content_type: String,
    /// The content of a JSON, text or XML document.
    pub source: Option<String>,
    /// A picture, a recording or a PDF, which the browser shows in a viewer.
    pub is_file: bool,
    malformed: bool,
}

/// One of the things that a script lists, or the place of a child frame's.
#[derive(Deserialize)]
#[serde(untagged)]
enum Listed<T> {
    Slot { frame: String },
    Item(T),
}

#[derive(Deserialize, Serialize)]
struct Link {
    text: String,
    url: String,
}

/// The whole page, or one element of it.
pub struct Region<'a> {
    document: Document<'a>,
    scope: Option<u32>,
    target: Option<Target>,
}

impl<'a> Page<'a> {
    /// The target's first visible match, or else its first. No match is an error that `retry` waits out.
    pub fn region(&self, target: Option<&Target>) -> Result<Region<'a>> {
        let patience = LAZY_FRAMES.min(self.deadline.remaining() / 2);
        if !self
            .main_document()?
            .call::<bool>("loadLazyFrames", (patience.as_millis() as u64,))?
        {
            self.warn("A frame is still loading, and its content may be missing");
        }
        let Some(target) = target else {
            return Ok(Region {
                document: self.main_document()?,
                scope: None,
                target: None,
            });
        };
        let mut element = self.require(target)?;
        if !element.visible {
            element = self
                .all(target)?
                .into_iter()
                .find(|other| other.visible)
                .unwrap_or(element);
        }
        let (document, scope) = element.inside()?;
        Ok(Region {
            document,
            scope,
            target: Some(target.clone()),
        })
    }

    pub fn document_type(&self) -> Result<DocumentType> {
        let document_type: DocumentType =
            self.retry(|| self.main_document()?.call("documentType", ()))?;
        if document_type.malformed {
            self.warn(
                "The XML is not well formed, and the browser read it only up to the first error",
            );
        }
        Ok(document_type)
    }

    /// Downloads what the tab shows.
    pub fn save_document(&self) -> Result<PathBuf> {
        self.claim_downloads();
        self.main_document()?.call::<()>("saveDocument", ())?;
        self.wait_for_download()
    }
}

impl Document<'_> {
    /// What a script lists in this document and its frames. Its arguments are the scope, then `more`.
    fn list<T: DeserializeOwned>(
        &self,
        name: &str,
        scope: Option<u32>,
        more: &[Value],
    ) -> Result<Vec<T>> {
        self.adopt_frames()?;
        let mut items = Vec::new();
        for listed in self.call::<Vec<Listed<T>>>(name, [&[json!(scope)], more].concat())? {
            match listed {
                Listed::Item(item) => items.push(item),
                Listed::Slot { frame } => {
                    items.extend(
                        self.page
                            .in_frame(&frame, |child| child.list(name, None, more))?
                            .unwrap_or_default(),
                    );
                }
            }
        }
        Ok(items)
    }

    /// Unlike `text`, it keeps apart numbers that only the layout separates.
    fn content_text(&self, scope: Option<u32>, main: bool) -> Result<String> {
        self.adopt_frames()?;
        self.join(self.call("contentText", (scope, main))?, |child| {
            child.content_text(None, false)
        })
    }

    fn markup(&self, scope: Option<u32>, main: bool) -> Result<Vec<markdown::Node>> {
        self.adopt_frames()?;
        let mut nodes: Vec<markdown::Node> = self.call("markup", (scope, main))?;
        self.fill_frames(&mut nodes)?;
        Ok(nodes)
    }

    fn fill_frames(&self, nodes: &mut [markdown::Node]) -> Result<()> {
        for node in nodes {
            if node.kind == markdown::Kind::Frame {
                node.children = self
                    .page
                    .in_frame(&node.detail, |child| child.markup(None, false))?
                    .unwrap_or_default();
            } else {
                self.fill_frames(&mut node.children)?;
            }
        }
        Ok(())
    }

    fn shown_html(&self, scope: Option<u32>, main: bool, whole: bool) -> Result<String> {
        self.adopt_frames()?;
        self.join(self.call("shownHtml", (scope, main, whole))?, |child| {
            child.shown_html(None, false, false)
        })
    }
}

impl Region<'_> {
    /// With `main`, here and below, only the content: no menus, sidebars or footers.
    pub fn text(&self, main: bool) -> Result<String> {
        self.document.content_text(self.scope, main)
    }

    pub fn markdown(&self, main: bool) -> Result<String> {
        Ok(markdown::render(
            self.document.markup(self.scope, main)?,
            self.document.page.output().mask(),
        ))
    }

    pub fn html(&self, main: bool) -> Result<String> {
        self.document
            .shown_html(self.scope, main, self.scope.is_none() && !main)
    }

    pub fn links(&self) -> Result<Value> {
        Ok(json!(self.document.list::<Link>(
            "links",
            self.scope,
            &[]
        )?))
    }

    /// The first table. None is an error that `retry` waits out.
    pub fn table(&self, most_rows: Option<usize>) -> Result<Table> {
        let tables = self
            .document
            .list("table", self.scope, &[json!(most_rows)])?;
        tables.into_iter().next().ok_or_else(|| {
            let place = self
                .target
                .as_ref()
                .map_or("the page".into(), Target::to_string);
            Error::new(
                Code::TargetNotFound,
                format!("{place} shows no table or grid with cells"),
            )
            .hint("For rows that are not marked up as a table, use `extract`.")
            .with_matches(0_usize)
            .transient()
        })
    }
}
