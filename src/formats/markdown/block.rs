//! Writes Markdown's blocks: paragraphs, headings, lists, quotes, code blocks and tables.

use super::inline::{self, backtick_fence};
use super::node::{Kind, Node};

/// Returns the nodes as blocks with a blank line between them.
pub(super) fn document(nodes: &[Node]) -> String {
    blocks(nodes).join("\n\n")
}

/// Returns each block that is not empty. Adjacent inline nodes form one paragraph, and adjacent
/// items form one list.
fn blocks(nodes: &[Node]) -> Vec<String> {
    let same_block = |a: &Node, b: &Node| {
        (a.is_inline() && b.is_inline()) || (a.kind == Kind::Item && b.kind == Kind::Item)
    };
    nodes
        .chunk_by(same_block)
        .map(block)
        .filter(|block| !block.is_empty())
        .collect()
}

fn block(group: &[Node]) -> String {
    let node = &group[0];
    match node.kind {
        Kind::Text | Kind::Image | Kind::Formula | Kind::Break => paragraphs(group),
        Kind::Block | Kind::Frame => document(&node.children),
        Kind::Heading => heading(node),
        Kind::List => list(&node.children),
        Kind::Item => list(group),
        Kind::Quote => indent(&document(&node.children), "> ", "> "),
        Kind::Code => code_block(node),
        Kind::Rule => "---".into(),
        Kind::Table => table(&node.children),
    }
}

/// Writes inline nodes. One break ends a line, and several in a row end a paragraph.
fn paragraphs(nodes: &[Node]) -> String {
    let lines: Vec<_> = nodes
        .split(|node| node.kind == Kind::Break)
        .map(|line| escape_block_marker(inline::line(line)))
        .collect();
    let paragraphs: Vec<_> = lines
        .split(String::is_empty)
        .filter(|lines| !lines.is_empty())
        .map(|lines| lines.join("  \n"))
        .collect();
    paragraphs.join("\n\n")
}

/// Escapes the start of a line that would be read as a quote, a list item, a heading, a rule or a
/// row of a table.
fn escape_block_marker(mut line: String) -> String {
    let after_digits = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let digits = line.len() - after_digits.len();
    let ends_marker = |rest: &str| rest.is_empty() || rest.starts_with(' ');
    let has_marker = if digits > 0 {
        after_digits
            .strip_prefix(['.', ')'])
            .is_some_and(ends_marker)
    } else {
        line.starts_with(['>', '|'])
            || line.strip_prefix(['-', '+']).is_some_and(ends_marker)
            || (line.starts_with('#') && ends_marker(line.trim_start_matches('#')))
            || (!line.is_empty() && line.chars().all(|c| "-=:| ".contains(c)))
    };
    if has_marker {
        line.insert(digits, '\\');
    }
    line
}

fn heading(node: &Node) -> String {
    let mut text = inline::flatten(&node.children);
    if text.is_empty() {
        return text;
    }
    // Markdown drops a final word of hashes, which it takes for the heading's closing marker.
    let before_hashes = text.trim_end_matches('#');
    if text.ends_with('#') && (before_hashes.is_empty() || before_hashes.ends_with(' ')) {
        text.insert(text.len() - 1, '\\');
    }
    let level = node.detail.parse::<usize>().unwrap_or(2).clamp(1, 6);
    format!("{} {text}", "#".repeat(level))
}

fn code_block(node: &Node) -> String {
    if node.text.trim().is_empty() {
        return String::new();
    }
    let fence = backtick_fence(&node.text, 3);
    let language = &node.detail;
    let code = node.text.trim_matches('\n');
    format!("{fence}{language}\n{code}\n{fence}")
}

/// Writes a list's children. Anything that is not an item is indented under the item before it.
fn list(nodes: &[Node]) -> String {
    let mut items = Vec::new();
    let mut margin = String::new();
    for group in nodes.chunk_by(|a, b| a.kind != Kind::Item && b.kind != Kind::Item) {
        let node = &group[0];
        if node.kind == Kind::Item {
            let marker = match node.detail.parse::<u64>() {
                Ok(number) => format!("{number}. "),
                Err(_) => "- ".into(),
            };
            margin = " ".repeat(marker.len());
            items.push(indent(&item_content(node), &marker, &margin));
        } else {
            items.push(indent(&document(group), &margin, &margin));
        }
    }
    items.retain(|item| !item.is_empty());
    items.join("\n")
}

/// Writes what follows a list item's marker: its checkbox, if it has one, and its blocks.
fn item_content(item: &Node) -> String {
    let mut text = String::new();
    for block in blocks(&item.children) {
        if !text.is_empty() {
            // Only a list with bullets, or one that starts at 1, may follow text with no blank line.
            let is_sublist = block.starts_with("- ") || block.starts_with("1. ");
            text += if is_sublist { "\n" } else { "\n\n" };
        }
        text += &block;
    }
    let checkbox = match item.ticked {
        Some(true) if !text.is_empty() => "[x]",
        Some(false) if !text.is_empty() => "[ ]",
        _ => return text,
    };
    let is_blank =
        |node: &Node| matches!(node.kind, Kind::Block | Kind::Text) && node.text.trim().is_empty();
    let first = item.children.iter().find(|node| !is_blank(node));
    // A heading or a list has to be at the start of its line.
    let separator = if first.is_some_and(Node::is_inline) {
        ' '
    } else {
        '\n'
    };
    format!("{checkbox}{separator}{text}")
}

/// Puts `first` before the first line of a text, and `rest` before each other line.
fn indent(text: &str, first: &str, rest: &str) -> String {
    let mut lines = Vec::new();
    for line in text.lines() {
        let prefix = if lines.is_empty() { first } else { rest };
        if line.is_empty() {
            lines.push(prefix.trim_end().to_owned());
        } else {
            lines.push(format!("{prefix}{line}"));
        }
    }
    lines.join("\n")
}

fn table(rows: &[Node]) -> String {
    let mut lines = Vec::new();
    for (index, row) in rows.iter().enumerate() {
        let cells: Vec<_> = row
            .children
            .iter()
            .map(|cell| inline::flatten(&cell.children).replace('|', "\\|"))
            .collect();
        lines.push(format!("| {} |", cells.join(" | ")));
        if index == 0 {
            lines.push(format!("| {} |", vec!["---"; cells.len()].join(" | ")));
        }
    }
    lines.join("\n")
}
