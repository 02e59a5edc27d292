//! The snapshot line: how it is written, and how it is read back as a target.

use std::fmt::{self, Write};

use serde::Deserialize;
use serde_json::Value;

/// Roles that a line may have. One of these in brackets is never CSS.
const ROLES: &str = "alert alertdialog application article audio banner button cell checkbox clickable columnheader combobox \
    complementary contentinfo dialog feed figure form grid gridcell group heading iframe img link list listbox listitem log main \
    menu menubar menuitem menuitemcheckbox menuitemradio meter navigation option progressbar radio radiogroup region row rowheader \
    search searchbox separator slider spinbutton status switch tab table tablist tabpanel text textbox toolbar tooltip tree \
    treegrid treeitem video";

/// One node of a snapshot, as `snapshot.js` gives it.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(in crate::page) struct Line {
    pub depth: usize,
    pub role: String,
    pub name: String,
    /// The control's id in its document.
    pub id: Option<u32>,
    /// The number in its ref.
    #[serde(skip)]
    pub number: Option<usize>,
    pub states: Vec<String>,
    pub level: Option<f64>,
    pub value: Option<String>,
    pub options: Vec<String>,
    pub row: Option<String>,
    pub hint: Option<String>,
    pub url: Option<String>,
    /// The frame that an `iframe` line holds.
    pub frame: Option<String>,
    /// The frame that the line is in.
    #[serde(skip)]
    pub within: std::rc::Rc<str>,
    pub offscreen: bool,
    pub marked: Option<u32>,
}

/// A JSON string that no reader could take for two lines.
fn quoted(text: &str) -> String {
    Value::from(text)
        .to_string()
        .replace('\u{85}', "\\u0085")
        .replace('\u{2028}', "\\u2028")
        .replace('\u{2029}', "\\u2029")
}

impl Line {
    fn head(&self) -> String {
        match &self.name {
            name if name.is_empty() => format!("[{}]", self.role),
            name if name.starts_with(['"', '\''])
                || name.contains(['{', '}'])
                || name.contains(">>") =>
            {
                format!("[{}] {}", self.role, quoted(name))
            }
            name => format!("[{}] {name}", self.role),
        }
    }

    /// The line as a target that needs no snapshot.
    pub fn target(&self) -> String {
        self.head()
            + &self
                .row
                .as_ref()
                .map(|row| format!(" {{in={}}}", quoted(row)))
                .unwrap_or_default()
    }
}

/// The line without its indentation.
impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(number) = self.number {
            write!(f, "[@e{number}] ")?;
        }
        f.write_str(&self.head())?;
        let mut states = self.states.clone();
        states.extend(self.level.map(|level| format!("level={level}")));
        states.extend(
            self.value
                .iter()
                .map(|value| format!("value={}", quoted(value))),
        );
        if !self.options.is_empty() {
            states.push(format!(
                "options=[{}]",
                self.options
                    .iter()
                    .map(|option| quoted(option))
                    .collect::<Vec<_>>()
                    .join(",")
            ));
        }
        for (key, text) in [("hint", &self.hint), ("url", &self.url), ("in", &self.row)] {
            states.extend(text.iter().map(|text| format!("{key}={}", quoted(text))));
        }
        if states.is_empty() {
            return Ok(());
        }
        write!(f, " {{{}", states.join(", "))?;
        f.write_char('}')
    }
}

/// What a line says about which element it means.
#[derive(Clone, Debug, PartialEq)]
pub(in crate::page) struct Description {
    pub number: Option<usize>,
    pub role: String,
    pub name: String,
    pub row: Option<String>,
}

/// The number in `@e3` or `e3`.
pub(in crate::page) fn ref_number(text: &str) -> Option<usize> {
    let digits = text.strip_prefix('@').unwrap_or(text).strip_prefix('e')?;
    (!digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()))
        .then(|| digits.parse().unwrap_or(usize::MAX))
}

fn bracketed(text: &str) -> Option<(&str, &str)> {
    text.trim_start().strip_prefix('[')?.split_once(']')
}

/// Splits the JSON string at the start of `text` from what follows it.
pub(in crate::page) fn json_string(text: &str) -> Option<(String, &str)> {
    let mut strings = serde_json::Deserializer::from_str(text).into_iter::<String>();
    let string = strings.next().filter(|_| text.starts_with('"'))?.ok()?;
    Some((string, &text[strings.byte_offset()..]))
}

impl Description {
    /// Reads a line from the start of `text`, and gives what follows it. `None`: the text is not a line.
    pub fn read(text: &str) -> Option<Result<(Self, &str), String>> {
        let (first, after) = bracketed(text)?;
        let number = ref_number(first).filter(|_| first.starts_with('@'));
        let (role, rest) = if number.is_some() {
            bracketed(after)?
        } else {
            (first, after)
        };
        let role = role.to_lowercase();
        (number.is_some() || ROLES.split(' ').any(|known| known == role)).then(|| {
            let (name, rest) = read_name(rest.trim_start());
            let (row, rest) = match rest.trim_start().strip_prefix('{') {
                Some(states) => read_states(states)?,
                None => (None, rest),
            };
            Ok((
                Self {
                    number,
                    role,
                    name,
                    row,
                },
                rest,
            ))
        })
    }
}

fn read_name(text: &str) -> (String, &str) {
    let ends = |rest: &str| {
        rest.trim().is_empty()
            || rest.trim_start().starts_with('{')
            || rest.trim_start().starts_with(">>")
    };
    let single = || {
        text.strip_prefix('\'')?
            .split_once('\'')
            .map(|(name, rest)| (name.to_owned(), rest))
    };
    json_string(text)
        .or_else(single)
        .filter(|(_, rest)| ends(rest))
        .unwrap_or_else(|| {
            let chained = text
                .match_indices(">>")
                .map(|(at, _)| at)
                .find(|at| !text[*at..].trim_matches(['>', ' ']).is_empty());
            let end = text
                .find('{')
                .into_iter()
                .chain(chained)
                .min()
                .unwrap_or(text.len());
            (text[..end].trim().to_owned(), &text[end..])
        })
}

/// Finds `in="..."` among the states, and skips the rest.
fn read_states(mut rest: &str) -> Result<(Option<String>, &str), String> {
    let mut row = None;
    loop {
        let at = rest
            .find(['"', '}'])
            .ok_or("its { is never closed; write a name that has a brace as a JSON string")?;
        let key = rest[..at].rsplit(',').next().unwrap_or_default().trim();
        if let Some(after) = rest[at..].strip_prefix('}') {
            // A shell may have eaten the quotes.
            return Ok((
                row.or_else(|| Some(key.strip_prefix("in=")?.trim_matches('\'').to_owned())),
                after,
            ));
        }
        let (string, after) =
            json_string(&rest[at..]).ok_or("a string in its { } is never closed")?;
        row = if key == "in=" { Some(string) } else { row };
        rest = after;
    }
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

    #[test]
    fn an_attribute_selector_is_not_a_line() {
        assert!(
            ["[name=q]", "[disabled]", "[e3]", "a[link]"]
                .iter()
                .all(|css| Description::read(css).is_none())
        );
    }

    crate::property! {
        fn every_line_reads_back(
            name in r#"([a-z"'{}\[\]@>,=\\é]{1,4}( [a-z"'{}>,=]{1,4}){0,3})?"#,
            row in proptest::option::of(r#"[a-z "{}>,=\\]{0,8}"#),
            value in proptest::option::of(r#"(in="x"|[\n"},a\u{2028}]){0,6}"#),
        ) {
            let line = Line { number: Some(7), role: "button".into(), name: name.clone(), row: row.clone(), value, ..Line::default() };
            let written = line.to_string();
            assert!(!written.contains(['\n', '\u{2028}']));
            let expected = Description { number: Some(7), role: "button".into(), name, row };
            assert_eq!(Description::read(&written).unwrap().unwrap(), (expected.clone(), ""));
            let chained = format!("{} >> nth=1", line.target());
            let (read, rest) = Description::read(&chained).unwrap().unwrap();
            assert_eq!((read, rest.trim()), (Description { number: None, ..expected }, ">> nth=1"));
        }
    }
}
