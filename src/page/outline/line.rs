//! One line of a snapshot, and how it is written.

use std::fmt;

use serde::Deserialize;
use serde_json::Value;

use crate::cdp::FrameId;
use crate::page::geometry::Rect;
use crate::page::runtime::document::ElementId;

/// One node of a snapshot, as `js/isolated/snapshot` gives it.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Line {
    pub depth: usize,
    pub role: String,
    pub name: String,
    /// The element, if the line is a control and so gets a ref.
    pub id: Option<ElementId>,
    /// The number in the line's ref.
    #[serde(skip)]
    pub number: Option<usize>,
    pub states: Vec<String>,
    pub level: Option<f64>,
    pub value: Option<String>,
    pub options: Vec<String>,
    /// The text that tells this control from others of the same name. It is written as `in=`.
    pub row: Option<String>,
    pub hint: Option<String>,
    /// The control's index among those that the rest of its line matches, if there are several.
    #[serde(skip)]
    pub nth: Option<usize>,
    /// Where a link leads, if other links have its name. Links that agree in it need no `nth`.
    pub destination: Option<String>,
    pub url: Option<String>,
    /// The frame that an `iframe` line holds.
    #[serde(rename = "frame")]
    pub child_frame: Option<FrameId>,
    /// The frame that the line is in.
    #[serde(skip)]
    pub own_frame: Option<FrameId>,
    pub offscreen: bool,
    /// The element, if it is one of those that the caller asked to have marked.
    pub marked: Option<ElementId>,
    /// Where the line is drawn in its frame's viewport, if the caller asked for that.
    pub boxes: Vec<Rect>,
}

/// Returns a JSON string in which nothing could be taken for a line break.
fn quoted(text: &str) -> String {
    Value::from(text)
        .to_string()
        .replace('\u{85}', "\\u0085")
        .replace('\u{2028}', "\\u2028")
        .replace('\u{2029}', "\\u2029")
}

impl Line {
    /// Returns the role and the name. A name that could be misread as syntax is quoted.
    fn role_and_name(&self) -> String {
        let Self { role, name, .. } = self;
        if name.is_empty() {
            format!("[{role}]")
        } else if name.starts_with(['"', '\'']) || name.contains(['{', '}']) || name.contains(">>")
        {
            format!("[{role}] {}", quoted(name))
        } else {
            format!("[{role}] {name}")
        }
    }

    /// Returns the line as a target that needs no snapshot.
    pub fn target(&self) -> String {
        let identity = Self {
            role: self.role.clone(),
            name: self.name.clone(),
            hint: self.hint.clone(),
            row: self.row.clone(),
            nth: self.nth,
            ..Self::default()
        };
        identity.to_string()
    }

    pub fn has_ref(&self) -> bool {
        self.number.is_some()
    }

    pub fn is_dialog(&self) -> bool {
        matches!(self.role.as_str(), "dialog" | "alertdialog")
    }

    pub fn is_covered(&self) -> bool {
        self.states.iter().any(|state| state == "covered")
    }
}

/// Writes the line without its indentation.
impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(number) = self.number {
            write!(f, "[@e{number}] ")?;
        }
        f.write_str(&self.role_and_name())?;
        let mut states = self.states.clone();
        if let Some(level) = self.level {
            states.push(format!("level={level}"));
        }
        if let Some(value) = &self.value {
            states.push(format!("value={}", quoted(value)));
        }
        if !self.options.is_empty() {
            let options: Vec<_> = self.options.iter().map(|option| quoted(option)).collect();
            states.push(format!("options=[{}]", options.join(",")));
        }
        for (key, text) in [("hint", &self.hint), ("url", &self.url), ("in", &self.row)] {
            if let Some(text) = text {
                states.push(format!("{key}={}", quoted(text)));
            }
        }
        states.extend(self.nth.map(|nth| format!("nth={nth}")));
        if !states.is_empty() {
            write!(f, " {{{}}}", states.join(", "))?;
        }
        Ok(())
    }
}

/// Returns the text of a snapshot, with each line indented by its depth.
pub fn render(lines: &[Line]) -> String {
    let indented = |line: &Line| format!("{:indent$}{line}", "", indent = 2 * line.depth);
    lines.iter().map(indented).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_has_its_states_in_braces() {
        let states = vec!["required".into()];
        let line = Line {
            number: Some(4),
            role: "textbox".into(),
            name: "A {b}".into(),
            states,
            value: Some("x\n\"".into()),
            ..Line::default()
        };
        assert_eq!(
            line.to_string(),
            r#"[@e4] [textbox] "A {b}" {required, value="x\n\""}"#
        );
    }
}
