//! Writes the tree from `markup.js` as GitHub's Markdown. Whatever the page's text spells, it stays text.

use serde::Deserialize;

use crate::security::Mask;

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    #[default]
    Text,
    Image,
    Break,
    Block,
    Frame,
    Heading,
    List,
    Item,
    Quote,
    Code,
    Rule,
    /// Its children are rows, the header first, and theirs are cells.
    Table,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Node {
    pub kind: Kind,
    text: String,
    /// A heading's level, an item's number, an image's URL, code's language or a frame's id.
    pub detail: String,
    marks: Marks,
    /// The state of the checkbox that an item starts with.
    ticked: Option<bool>,
    pub children: Vec<Node>,
}

#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
struct Marks {
    link: Option<String>,
    strong: bool,
    emphasis: bool,
    struck: bool,
    code: bool,
}

pub fn render(mut nodes: Vec<Node>, mask: &Mask) -> String {
    prepare(&mut nodes, mask);
    blocks(&nodes).join("\n\n")
}

/// Joins neighbouring texts, and masks them while they are still spelt as the mask knows them.
fn prepare(nodes: &mut Vec<Node>, mask: &Mask) {
    nodes.dedup_by(|next, first| {
        let joins =
            first.kind == Kind::Text && next.kind == Kind::Text && first.marks == next.marks;
        if joins {
            first.text += &next.text;
        }
        joins
    });
    for node in nodes {
        node.text = mask.text(&node.text).into_owned();
        prepare(&mut node.children, mask);
    }
}

fn is_inline(node: &Node) -> bool {
    matches!(node.kind, Kind::Text | Kind::Image | Kind::Break)
}

fn blocks(nodes: &[Node]) -> Vec<String> {
    let groups = nodes.chunk_by(|a, b| {
        (is_inline(a) && is_inline(b)) || (a.kind == Kind::Item && b.kind == Kind::Item)
    });
    let block = |group: &[Node]| {
        let node = &group[0];
        match node.kind {
            Kind::Text | Kind::Image | Kind::Break => paragraph(group),
            Kind::Block | Kind::Frame => blocks(&node.children).join("\n\n"),
            Kind::Heading => heading(node),
            Kind::List => list(&node.children),
            Kind::Item => list(group),
            Kind::Quote => indent(&blocks(&node.children).join("\n\n"), "> ", "> "),
            Kind::Code if node.text.trim().is_empty() => String::new(),
            Kind::Code => format!(
                "{0}{1}\n{2}\n{0}",
                fence(&node.text, 3),
                node.detail,
                node.text.trim_matches('\n')
            ),
            Kind::Rule => "---".into(),
            Kind::Table => table(&node.children),
        }
    };
    groups
        .map(block)
        .filter(|block| !block.is_empty())
        .collect()
}

fn paragraph(nodes: &[Node]) -> String {
    let lines: Vec<_> = nodes
        .split(|node| node.kind == Kind::Break)
        .map(|line| guard_start(inline(line)))
        .collect();
    let parts = lines
        .split(String::is_empty)
        .filter(|lines| !lines.is_empty());
    parts
        .map(|lines| lines.join("  \n"))
        .collect::<Vec<_>>()
        .join("\n\n")
}

/// Escapes what would open a block at the start of a line.
fn guard_start(mut line: String) -> String {
    let after = line.trim_start_matches(|char: char| char.is_ascii_digit());
    let digits = line.len() - after.len();
    let ends_marker = |rest: &str| rest.is_empty() || rest.starts_with(' ');
    let opens = match digits {
        0 => {
            line.starts_with(['>', '|'])
                || line.strip_prefix(['-', '+']).is_some_and(ends_marker)
                || (line.starts_with('#') && ends_marker(line.trim_start_matches('#')))
                || (!line.is_empty() && line.chars().all(|char| "-=:| ".contains(char)))
        }
        _ => after.strip_prefix(['.', ')']).is_some_and(ends_marker),
    };
    if opens {
        line.insert(digits, '\\');
    }
    line
}

fn heading(node: &Node) -> String {
    let mut text = one_line(&node.children);
    // Closing hashes are not a part of a heading.
    if text.ends_with('#')
        && text
            .trim_end_matches('#')
            .chars()
            .last()
            .is_none_or(|char| char == ' ')
    {
        text.insert(text.len() - 1, '\\');
    }
    if text.is_empty() {
        text
    } else {
        format!(
            "{} {text}",
            "#".repeat(node.detail.parse().unwrap_or(2).clamp(1, 6))
        )
    }
}

fn list(nodes: &[Node]) -> String {
    let mut items = Vec::new();
    let mut margin = String::new();
    for group in nodes.chunk_by(|a, b| a.kind != Kind::Item && b.kind != Kind::Item) {
        if group[0].kind == Kind::Item {
            let marker = group[0]
                .detail
                .parse::<u64>()
                .map_or("- ".into(), |number| format!("{number}. "));
            margin = " ".repeat(marker.len());
            let mut text = String::new();
            for block in blocks(&group[0].children) {
                let is_sublist = block.starts_with("- ") || block.starts_with("1. ");
                text += if text.is_empty() {
                    ""
                } else if is_sublist {
                    "\n"
                } else {
                    "\n\n"
                };
                text += &block;
            }
            items.push(indent(&with_tick(&group[0], text), &marker, &margin));
        } else {
            items.push(indent(&blocks(group).join("\n\n"), &margin, &margin));
        }
    }
    items.retain(|item| !item.is_empty());
    items.join("\n")
}

fn with_tick(item: &Node, text: String) -> String {
    let Some(ticked) = item.ticked.filter(|_| !text.is_empty()) else {
        return text;
    };
    let first = item.children.iter().find(|node| {
        !matches!(node.kind, Kind::Block | Kind::Text) || !node.text.trim().is_empty()
    });
    // A heading or a list has to start its line.
    let gap = if first.is_some_and(is_inline) {
        ' '
    } else {
        '\n'
    };
    format!("[{}]{gap}{text}", if ticked { 'x' } else { ' ' })
}

fn indent(text: &str, first: &str, rest: &str) -> String {
    let line = |(index, line): (usize, &str)| {
        let margin = if index == 0 { first } else { rest };
        if line.is_empty() {
            margin.trim_end().into()
        } else {
            format!("{margin}{line}")
        }
    };
    text.lines()
        .enumerate()
        .map(line)
        .collect::<Vec<_>>()
        .join("\n")
}

fn table(rows: &[Node]) -> String {
    let line = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
    let cells = |row: &Node| {
        row.children
            .iter()
            .map(|cell| one_line(&cell.children).replace('|', "\\|"))
            .collect()
    };
    let mut lines: Vec<_> = rows.iter().map(cells).map(line).collect();
    if let Some(head) = rows.first() {
        lines.insert(1, line(vec!["---".into(); head.children.len()]));
    }
    lines.join("\n")
}

/// For a heading or a cell, which can hold no blocks.
fn one_line(nodes: &[Node]) -> String {
    let flows = |node: &Node| matches!(node.kind, Kind::Text | Kind::Image);
    let part = |group: &[Node]| match group[0].kind {
        Kind::Text | Kind::Image => inline(group),
        Kind::Code => code(&fold(&group[0].text)),
        _ => one_line(&group[0].children),
    };
    fold(
        &nodes
            .chunk_by(|a, b| flows(a) && flows(b))
            .map(part)
            .collect::<Vec<_>>()
            .join(" "),
    )
}

fn inline(nodes: &[Node]) -> String {
    let mut line = String::new();
    for group in nodes.chunk_by(|a, b| a.marks.link == b.marks.link) {
        let mut text = styled(group, 0);
        if let Some(url) = &group[0].marks.link {
            text = around(&text, |text| format!("[{text}]({})", destination(url)));
            // Together they would spell an image.
            if line.ends_with('!') && text.starts_with('[') {
                line.insert(line.len() - 1, '\\');
            }
        }
        line += &text;
    }
    fold(&line)
}

/// Applies the styles from `level` on, each around the longest run that has it.
fn styled(nodes: &[Node], level: usize) -> String {
    let Some(sign) = ["~~", "**", "*"].get(level) else {
        let span = |node: &Node| match node.kind {
            Kind::Image => format!("![{}]({})", escape(&node.text), destination(&node.detail)),
            _ if node.marks.code => around(&node.text, code),
            _ => escape(&node.text),
        };
        return nodes.iter().map(span).collect();
    };
    let has = |node: &Node| [node.marks.struck, node.marks.strong, node.marks.emphasis][level];
    let runs: Vec<_> = nodes
        .chunk_by(|a, b| has(a) == has(b))
        .map(|run| (has(&run[0]), styled(run, level + 1)))
        .collect();
    let is_punctuation = |char: char| !char.is_alphanumeric() && !char.is_whitespace();
    let mut line = String::new();
    for (index, (marked, text)) in runs.iter().enumerate() {
        let next = runs.get(index + 1).map_or("", |(_, text)| text);
        // Between punctuation and a letter, as in `**Note:**this`, the signs would show as text.
        let opens = !(text.starts_with(is_punctuation) && line.ends_with(char::is_alphanumeric));
        let closes = !(text.ends_with(is_punctuation) && next.starts_with(char::is_alphanumeric));
        line += &if *marked && opens && closes {
            around(text, |text| format!("{sign}{text}{sign}"))
        } else {
            text.clone()
        };
    }
    line
}

/// Wraps text, with the space at its ends left outside.
fn around(text: &str, wrap: impl Fn(&str) -> String) -> String {
    let (inner, start) = (text.trim(), text.len() - text.trim_start().len());
    if inner.is_empty() {
        text.into()
    } else {
        format!(
            "{}{}{}",
            &text[..start],
            wrap(inner),
            &text[start + inner.len()..]
        )
    }
}

fn code(text: &str) -> String {
    let (fence, pad) = (
        fence(text, 1),
        if text.starts_with('`') || text.ends_with('`') {
            " "
        } else {
            ""
        },
    );
    if text.is_empty() {
        String::new()
    } else {
        format!("{fence}{pad}{text}{pad}{fence}")
    }
}

/// More backticks than any run in the text.
fn fence(text: &str, fewest: usize) -> String {
    "`".repeat(
        text.split(|char| char != '`')
            .map(|run| run.len() + 1)
            .max()
            .unwrap_or(0)
            .max(fewest),
    )
}

fn destination(url: &str) -> String {
    let unsafe_char = |char: char| char.is_ascii_control() || " ()<>\\".contains(char);
    url.chars()
        .map(|char| {
            if unsafe_char(char) {
                format!("%{:02X}", char as u32)
            } else {
                char.into()
            }
        })
        .collect()
}

fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for (at, char) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + char.len_utf8()..]);
        let special = match char {
            '\\' | '*' | '`' | '[' | ']' | '~' => true,
            '_' => {
                !(before.ends_with(char::is_alphanumeric)
                    && after.starts_with(char::is_alphanumeric))
            }
            '<' => !after.starts_with(' '),
            '&' => after
                .trim_start_matches(|char: char| char.is_ascii_alphanumeric() || char == '#')
                .starts_with(';'),
            _ => false,
        };
        escaped.extend(special.then_some('\\'));
        escaped.push(char);
    }
    escaped
}

fn fold(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
