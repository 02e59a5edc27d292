//! The tree in which the page script reports a page's content.

use serde::Deserialize;

/// What a [`Node`] stands for.
#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    #[default]
    Text,
    Image,
    /// A formula in TeX.
    Formula,
    /// A line break.
    Break,
    /// A container with no syntax of its own. An empty one separates two paragraphs.
    Block,
    /// An iframe. The caller fills in its children.
    Frame,
    Heading,
    List,
    /// A list item.
    Item,
    Quote,
    /// A code block.
    Code,
    /// A horizontal rule.
    Rule,
    /// A table. Its children are rows, the header first, and their children are cells.
    Table,
}

/// A piece of text or of structure.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Node {
    pub kind: Kind,
    /// The content of a text node, a formula or a code block, or an image's alternative text.
    pub(super) text: String,
    /// A heading's level, an item's number, an image's URL, a code block's language or a frame's id.
    /// It is `display` for a formula that has a line of its own.
    pub detail: String,
    pub(super) marks: Marks,
    /// Whether the checkbox at the start of an item is checked, if there is one.
    pub(super) ticked: Option<bool>,
    pub children: Vec<Node>,
}

impl Node {
    /// Returns true if the node belongs in a paragraph.
    pub(super) fn is_inline(&self) -> bool {
        matches!(
            self.kind,
            Kind::Text | Kind::Image | Kind::Formula | Kind::Break
        )
    }
}

/// The link and the styles that apply to a text or an image.
#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub(super) struct Marks {
    pub link: Option<String>,
    pub strong: bool,
    pub emphasis: bool,
    pub struck: bool,
    pub code: bool,
}
