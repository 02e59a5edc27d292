//! An element that a target matched.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::cdp::FrameId;
use crate::error::Result;
use crate::page::runtime::document::{Document, ElementId};

/// How `js/isolated/target/locator.js` describes an element.
#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ElementDescription {
    pub role: String,
    pub name: String,
    pub row: Option<String>,
    /// Playwright would find the element by this role and [`Self::standard_name`].
    pub standard: bool,
    /// The name by the W3C's rules alone.
    pub standard_name: String,
    /// The role of the container that has the `row` text.
    pub row_role: Option<String>,
    /// The element's index among those that the role, name and row leave.
    pub nth: Option<usize>,
    pub css: String,
    /// An input's type, or else the element's tag.
    pub field: String,
}

/// What a search in the page says about one match.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct MatchFacts {
    pub visible: bool,
    /// The target's text matched all of the element's text, and not only a part.
    pub exact: bool,
    /// The element is outside an open modal.
    #[serde(rename = "behind")]
    pub behind_modal: bool,
    /// Where the element leads, if it is one of several links that a line matched.
    pub destination: Option<String>,
    /// The frame that the element holds, if it is an iframe.
    #[serde(rename = "holds")]
    pub child_frame: Option<FrameId>,
    /// The element's description, if the search was asked for it and could give it cheaply.
    #[serde(rename = "sole")]
    pub description: Option<Box<ElementDescription>>,
}

#[derive(Clone)]
pub struct Element<'a> {
    pub(in crate::page) document: Document<'a>,
    pub(in crate::page) id: ElementId,
    pub visible: bool,
    pub(super) facts: MatchFacts,
}

impl<'a> Element<'a> {
    pub(super) fn matched(document: &Document<'a>, id: ElementId, facts: MatchFacts) -> Self {
        Self {
            document: document.clone(),
            id,
            visible: facts.visible,
            facts,
        }
    }

    /// Returns the element to which a page script has given an id.
    pub(in crate::page) fn new(document: &Document<'a>, id: ElementId) -> Self {
        Self::matched(document, id, MatchFacts::default())
    }

    /// Returns another element of the same document.
    pub(in crate::page) fn sibling(&self, id: ElementId) -> Self {
        let facts = MatchFacts {
            child_frame: None,
            description: None,
            ..self.facts.clone()
        };
        Self::matched(&self.document, id, facts)
    }

    /// Returns the frame that the element holds, if it is an iframe.
    pub(in crate::page) fn child_frame(&self) -> Option<&FrameId> {
        self.facts.child_frame.as_ref()
    }

    /// Returns what tells the element from every other in the tab.
    pub(in crate::page) fn key(&self) -> (FrameId, ElementId) {
        (self.document.frame.clone(), self.id)
    }

    /// Calls a page function whose first argument is the element.
    pub(in crate::page) fn call<T: DeserializeOwned>(
        &self,
        name: &str,
        more: &[Value],
    ) -> Result<T> {
        self.document.call(name, [&[json!(self.id)], more].concat())
    }

    /// Returns the document and the scope for a search inside the element. For an iframe, that is
    /// the whole of the document that it holds.
    pub(in crate::page) fn inside(&self) -> Result<(Document<'a>, Option<ElementId>)> {
        match self.child_frame() {
            Some(frame) => Ok((self.document.tab.document(frame)?, None)),
            None => Ok((self.document.clone(), Some(self.id))),
        }
    }
}
