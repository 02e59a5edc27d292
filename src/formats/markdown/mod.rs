//! Writes a page's content as GitHub Flavored Markdown.
//!
//! The page script reports what is rendered as a tree of [`Node`]s. `block` writes the structure
//! (paragraphs, lists, tables), and `inline` writes what is within a line (styles, links, images).
//! The page's own text is escaped wherever it would otherwise be read as Markdown or HTML.

mod block;
mod inline;
mod node;
#[cfg(test)]
mod tests;

pub use node::{Kind, Node};

use crate::security::Mask;

/// Returns the nodes as Markdown, with secrets masked.
pub fn render(mut nodes: Vec<Node>, mask: &Mask) -> String {
    merge_and_mask(&mut nodes, mask);
    block::document(&nodes)
}

/// Merges adjacent text nodes that have the same marks, and masks their secrets. This comes before
/// escaping, because the mask would not recognize a secret that is split or escaped.
fn merge_and_mask(nodes: &mut Vec<Node>, mask: &Mask) {
    nodes.dedup_by(|next, previous| {
        let merges =
            previous.kind == Kind::Text && next.kind == Kind::Text && previous.marks == next.marks;
        if merges {
            previous.text += &next.text;
        }
        merges
    });
    for node in nodes {
        node.text = mask.text(&node.text).into_owned();
        merge_and_mask(&mut node.children, mask);
    }
}
