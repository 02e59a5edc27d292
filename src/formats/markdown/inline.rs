//! Writes what is within a line of Markdown: text, styles, code, formulas, links and images.

use super::node::{Kind, Node};

/// A style that is written as the same delimiter on both sides of a text.
struct Style {
    delimiter: &'static str,
    applies_to: fn(&Node) -> bool,
}

/// The styles, from the outermost to the innermost.
const STYLES: [Style; 3] = [
    Style {
        delimiter: "~~",
        applies_to: |node| node.marks.struck,
    },
    Style {
        delimiter: "**",
        applies_to: |node| node.marks.strong,
    },
    Style {
        delimiter: "*",
        applies_to: |node| node.marks.emphasis,
    },
];

/// Writes texts and images as one line.
pub(super) fn line(nodes: &[Node]) -> String {
    let mut line = String::new();
    for run in nodes.chunk_by(|a, b| a.marks.link == b.marks.link) {
        let mut text = styled(run, &STYLES);
        if let Some(url) = &run[0].marks.link {
            text = wrap_trimmed(&text, |label| format!("[{label}]({})", escape_url(url)));
            // An exclamation mark before a link would turn it into an image.
            if line.ends_with('!') && text.starts_with('[') {
                line.insert(line.len() - 1, '\\');
            }
        }
        line += &text;
    }
    collapse_whitespace(&line)
}

/// Writes any nodes as one line, for a heading or a table cell, which cannot hold blocks.
pub(super) fn flatten(nodes: &[Node]) -> String {
    let is_span = |node: &Node| matches!(node.kind, Kind::Text | Kind::Image | Kind::Formula);
    let mut parts = Vec::new();
    for group in nodes.chunk_by(|a, b| is_span(a) && is_span(b)) {
        let node = &group[0];
        parts.push(match node.kind {
            Kind::Text | Kind::Image | Kind::Formula => line(group),
            Kind::Code => code_span(&collapse_whitespace(&node.text)),
            _ => flatten(&node.children),
        });
    }
    collapse_whitespace(&parts.join(" "))
}

/// Writes nodes with each of `styles` around the longest runs of nodes that have it.
fn styled(nodes: &[Node], styles: &[Style]) -> String {
    let Some((style, inner_styles)) = styles.split_first() else {
        return nodes.iter().map(span).collect();
    };
    let Style {
        delimiter,
        applies_to,
    } = style;
    let runs: Vec<_> = nodes
        .chunk_by(|a, b| applies_to(a) == applies_to(b))
        .map(|run| (applies_to(&run[0]), styled(run, inner_styles)))
        .collect();
    let mut line = String::new();
    for (index, (has_style, text)) in runs.iter().enumerate() {
        let next = runs.get(index + 1).map_or("", |(_, text)| text);
        if *has_style && can_delimit(&line, text, next) {
            line += &wrap_trimmed(text, |text| format!("{delimiter}{text}{delimiter}"));
        } else {
            line += text;
        }
    }
    line
}

/// Returns true if delimiters around `text` would be read as a style. Between punctuation and a
/// letter, as in `**Note:**this`, they would be shown as they are.
fn can_delimit(before: &str, text: &str, after: &str) -> bool {
    let is_punctuation = |c: char| !c.is_alphanumeric() && !c.is_whitespace();
    let cannot_open = text.starts_with(is_punctuation) && before.ends_with(char::is_alphanumeric);
    let cannot_close = text.ends_with(is_punctuation) && after.starts_with(char::is_alphanumeric);
    !cannot_open && !cannot_close
}

/// Writes one image, formula or text, without its link and styles.
fn span(node: &Node) -> String {
    if node.kind == Kind::Image {
        format!(
            "![{}]({})",
            escape_text(&node.text),
            escape_url(&node.detail)
        )
    } else if node.kind == Kind::Formula {
        let delimiter = if node.detail == "display" { "$$" } else { "$" };
        format!("{delimiter}{}{delimiter}", escape_tex(&node.text))
    } else if node.marks.code {
        wrap_trimmed(&node.text, code_span)
    } else {
        escape_text(&node.text)
    }
}

/// Applies `wrap` to a text, and leaves the white space at its ends outside. A blank text is
/// returned as it is.
fn wrap_trimmed(text: &str, wrap: impl Fn(&str) -> String) -> String {
    let inner = text.trim();
    if inner.is_empty() {
        return text.into();
    }
    let leading = &text[..text.len() - text.trim_start().len()];
    let trailing = &text[text.trim_end().len()..];
    format!("{leading}{}{trailing}", wrap(inner))
}

fn code_span(text: &str) -> String {
    if text.is_empty() {
        return String::new();
    }
    let fence = backtick_fence(text, 1);
    // The spaces keep the text's own backticks apart from the fence. Markdown removes them.
    let padding = if text.starts_with('`') || text.ends_with('`') {
        " "
    } else {
        ""
    };
    format!("{fence}{padding}{text}{padding}{fence}")
}

/// Returns at least `min_length` backticks, and more than the text has in a row.
pub(super) fn backtick_fence(text: &str, min_length: usize) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(min_length.max(longest_run + 1))
}

/// Percent-encodes the characters that would end a link's destination early.
fn escape_url(url: &str) -> String {
    let mut escaped = String::new();
    for c in url.chars() {
        if c.is_ascii_control() || " ()<>\\".contains(c) {
            escaped += &format!("%{:02X}", u32::from(c));
        } else {
            escaped.push(c);
        }
    }
    escaped
}

/// Puts a backslash before each character that Markdown would not read as text where it stands.
fn escape_text(text: &str) -> String {
    let mut escaped = String::new();
    for (index, c) in text.char_indices() {
        let before = &text[..index];
        let after = &text[index + c.len_utf8()..];
        let is_syntax = match c {
            '\\' | '*' | '`' | '[' | ']' | '~' => true,
            // Within a word, as in `snake_case`, an underscore is only text.
            '_' => {
                !(before.ends_with(char::is_alphanumeric)
                    && after.starts_with(char::is_alphanumeric))
            }
            // It may begin an HTML tag.
            '<' => !after.starts_with(' '),
            // It begins an HTML entity.
            '&' => after
                .trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '#')
                .starts_with(';'),
            _ => false,
        };
        if is_syntax {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

/// Rewrites what would end a formula early, or would be a link, a tag or code to a reader that knows
/// no formulas. Backslashes would change the formula, but TeX ignores spaces.
fn escape_tex(tex: &str) -> String {
    let mut escaped = String::new();
    let mut follows_backslash = false;
    for (index, c) in tex.char_indices() {
        let after = &tex[index + c.len_utf8()..];
        match c {
            '$' if !follows_backslash => escaped += "\\$",
            '`' => escaped.push('‘'),
            '<' if after
                .starts_with(|next: char| next.is_ascii_alphabetic() || "/!?".contains(next)) =>
            {
                escaped += "< ";
            }
            ']' if after.starts_with('(') => escaped += "] ",
            _ => escaped.push(c),
        }
        follows_backslash = c == '\\' && !follows_backslash;
    }
    if follows_backslash {
        escaped += " {}";
    }
    escaped
}

fn collapse_whitespace(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
