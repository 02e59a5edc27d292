//! Parses targets, which are how a step names an element.
//!
//! A target is one or more parts joined by `>>`, and each part searches within the matches of the
//! part before it. A part is a ref (`@e3`), a line of a snapshot (`[button] Save`), CSS, XPath, or
//! a selector with a prefix, such as `text=` or `role=`.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::fmt;
use std::str::FromStr;

use serde::Serialize;

use crate::error::{Code, Error, Result, shorten};
use crate::page::outline::line_target::{LineTarget, json_string, ref_number};

/// The attributes that `role=` accepts besides `name`.
const ROLE_STATES: [&str; 6] = [
    "checked", "disabled", "expanded", "level", "pressed", "selected",
];

/// A target as the caller wrote it.
///
/// It is parsed only when its step runs. Only the browser can tell whether CSS is valid, so this way
/// every syntax error is reported at the same time and as `INVALID_SELECTOR`.
#[derive(Clone, Debug, PartialEq)]
pub struct Target(String);

/// One part of a target such as `A >> B`.
#[derive(Clone, Debug, PartialEq)]
pub enum Part {
    /// The number in a ref such as `@e3`.
    Ref(usize),
    /// A line of a snapshot.
    Line(LineTarget),
    /// The index of one of the matches so far. A negative index counts from the end.
    Nth(isize),
    Query(Query),
}

/// A search that the page script carries out.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Query {
    Css {
        source: String,
    },
    Xpath {
        source: String,
    },
    Testid {
        source: String,
    },
    Text {
        pattern: Pattern,
    },
    Label {
        pattern: Pattern,
    },
    Placeholder {
        pattern: Pattern,
    },
    Role {
        role: String,
        name: Option<Pattern>,
        states: BTreeMap<String, String>,
    },
    Line {
        role: String,
        name: String,
        row: Option<String>,
        hint: Option<String>,
    },
}

impl From<&LineTarget> for Query {
    fn from(line: &LineTarget) -> Self {
        Self::Line {
            role: line.role.clone(),
            name: line.name.clone(),
            row: line.row.clone(),
            hint: line.hint.clone(),
        }
    }
}

/// The text that a query looks for. By default it matches a substring, ignoring case.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Pattern {
    pub text: String,
    /// Whether the whole text must match, with the same case.
    pub exact: bool,
    /// If set, `text` is a regular expression with these flags.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flags: Option<String>,
}

impl Pattern {
    fn substring(text: &str) -> Self {
        Self {
            text: text.into(),
            exact: false,
            flags: None,
        }
    }

    fn whole(text: &str) -> Self {
        Self {
            exact: true,
            ..Self::substring(text)
        }
    }
}

impl From<&str> for Target {
    fn from(text: &str) -> Self {
        Self(text.trim().into())
    }
}

impl FromStr for Target {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        Ok(text.into())
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&shorten(&self.0, 500))
    }
}

impl Target {
    /// Returns the ref, or the line with a ref, that the target starts with.
    pub fn leading_ref(&self) -> Option<Self> {
        match self.parts().ok()?.first()? {
            Part::Ref(_) => Some(self.0.split(">>").next()?.into()),
            Part::Line(line) if line.number.is_some() => {
                let (_, rest) = LineTarget::read(&self.0)?.ok()?;
                Some(self.0[..self.0.len() - rest.len()].into())
            }
            _ => None,
        }
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Parses the target into its parts, of which there is at least one.
    pub fn parts(&self) -> Result<Vec<Part>> {
        parse(&self.0).map_err(|reason| {
            let message = format!("{self} is not a valid target: {reason}");
            Error::new(Code::InvalidSelector, message).hint(
                "A target is a ref (@e3), a snapshot line ([button] Save), CSS, XPath, or text=, \
                 label=, placeholder=, testid= or role=.",
            )
        })
    }
}

fn parse(mut rest: &str) -> Result<Vec<Part>, String> {
    let mut parts = Vec::new();
    loop {
        let (part, after) = split_part(rest)?;
        match part {
            Part::Nth(_) if parts.is_empty() => {
                return Err("nth= needs a target before it, as in `li >> nth=2`".into());
            }
            Part::Ref(_) if !parts.is_empty() => return Err("a ref can only come first".into()),
            _ => parts.push(part),
        }
        if after.trim().is_empty() {
            return Ok(parts);
        }
        rest = after
            .trim_start()
            .strip_prefix(">>")
            .ok_or_else(|| format!("unexpected {:?} after the line", shorten(after.trim(), 40)))?;
    }
}

/// Parses the first part of `text`, and also returns what follows it.
fn split_part(text: &str) -> Result<(Part, &str), String> {
    if let Some(line) = LineTarget::read(text) {
        let (line, after) = line?;
        return Ok((Part::Line(line), after));
    }
    let (part, after) = text.split_at(part_length(text));
    Ok((parse_part(part.trim())?, after))
}

/// Returns the length of `text` up to the first `>>` that is outside quotes and has something after
/// it.
fn part_length(text: &str) -> usize {
    let mut rest = text;
    // A quote opens a string only where a value can begin, so the apostrophe in "Don't" does not.
    let mut may_open_string = true;
    while let Some(next) = rest.chars().next() {
        if rest.starts_with(">>") && !rest.trim_matches(['>', ' ']).is_empty() {
            break;
        }
        rest = match split_quoted(rest) {
            Some((_, after)) if may_open_string => after,
            _ => &rest[next.len_utf8()..],
        };
        if next != ' ' {
            may_open_string = "=([,".contains(next);
        }
    }
    text.len() - rest.len()
}

/// Returns the content of the quoted string at the start of `text`, and what follows the string.
fn split_quoted(text: &str) -> Option<(String, &str)> {
    let without_escapes = |quote| {
        let (inside, after) = text.strip_prefix(quote)?.split_once(quote)?;
        Some((inside.to_owned(), after))
    };
    json_string(text)
        .or_else(|| without_escapes('"'))
        .or_else(|| without_escapes('\''))
}

/// Returns the regular expression, written `/source/flags`, at the start of `text`, and what follows
/// it. That must be nothing, or begin with one of `terminators`.
fn split_regex<'a>(text: &'a str, terminators: &[char]) -> Option<(Pattern, &'a str)> {
    let body = text.strip_prefix('/')?;
    for (slash, _) in body.match_indices('/') {
        let source = &body[..slash];
        let tail = &body[slash + 1..];
        let after = tail.trim_start_matches(['i', 'm', 's', 'u']);
        if !source.is_empty() && (after.is_empty() || after.starts_with(terminators)) {
            let flags = Some(tail[..tail.len() - after.len()].into());
            return Some((
                Pattern {
                    flags,
                    ..Pattern::substring(source)
                },
                after,
            ));
        }
    }
    None
}

/// Parses the value of `text=` and its like: a quoted string, a regular expression or a substring.
fn parse_pattern(text: &str) -> Result<Pattern, String> {
    if text.is_empty() {
        Err("there is nothing after the =".into())
    } else if let Some((quoted, "")) = split_quoted(text) {
        Ok(Pattern::whole(&quoted))
    } else if let Some((regex, _)) = split_regex(text, &[]) {
        Ok(regex)
    } else {
        Ok(Pattern::substring(text))
    }
}

/// Parses any part but a snapshot line.
fn parse_part(text: &str) -> Result<Part, String> {
    let in_brackets = text
        .strip_prefix("[@")
        .and_then(|rest| rest.strip_suffix(']'));
    if let Some(number) = ref_number(in_brackets.or(text.strip_prefix("ref=")).unwrap_or(text)) {
        return Ok(Part::Ref(number));
    }
    let (prefix, value) = text.split_once('=').unwrap_or_default();
    let value = value.trim();
    let query = match prefix {
        "nth" => {
            let index = value
                .parse()
                .map_err(|_| "nth= takes a whole number, from 0")?;
            return Ok(Part::Nth(index));
        }
        "css" => Query::Css {
            source: value.into(),
        },
        "xpath" => Query::Xpath {
            source: value.into(),
        },
        "testid" | "data-testid" => Query::Testid {
            source: parse_pattern(value)?.text,
        },
        "text" => Query::Text {
            pattern: parse_pattern(value)?,
        },
        "label" => Query::Label {
            pattern: parse_pattern(value)?,
        },
        "placeholder" => Query::Placeholder {
            pattern: parse_pattern(value)?,
        },
        "role" => parse_role(value)?,
        _ => parse_unprefixed(text)?,
    };
    Ok(Part::Query(query))
}

/// Parses a selector that has no prefix: a quoted text, XPath, or else CSS.
fn parse_unprefixed(text: &str) -> Result<Query, String> {
    let path = text.trim_start_matches('(');
    if text.is_empty() {
        Err("it is empty".into())
    } else if let Some((quoted, "")) = split_quoted(text) {
        Ok(Query::Text {
            pattern: Pattern::whole(&quoted),
        })
    } else if ["/", "./", ".."]
        .iter()
        .any(|start| path.starts_with(start))
    {
        Ok(Query::Xpath {
            source: text.into(),
        })
    } else {
        Ok(Query::Css {
            source: text.into(),
        })
    }
}

/// Parses the value of `role=`, such as `button[name="Go"][checked]`.
fn parse_role(text: &str) -> Result<Query, String> {
    let (role, mut rest) = text.split_at(text.find('[').unwrap_or(text.len()));
    let role = role.trim().to_lowercase();
    if role.is_empty() || !role.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return Err("expected a role, as in role=button[name=\"Go\"]".into());
    }
    let mut name = None;
    let mut states = BTreeMap::new();
    while !rest.is_empty() {
        let inside = rest.strip_prefix('[').ok_or("expected [ after the role")?;
        let (key, value, after) = split_attribute(inside).ok_or("a [ is never closed")?;
        if key == "name" {
            name = Some(value);
        } else if !ROLE_STATES.contains(&key) {
            let known = ROLE_STATES.join(", ");
            return Err(format!(
                "a role has no attribute {key:?}; use one of name, {known}"
            ));
        } else if value.text.is_empty() {
            states.insert(key.into(), "true".into());
        } else {
            states.insert(key.into(), value.text);
        }
        rest = after.trim_start();
    }
    Ok(Query::Role { role, name, states })
}

/// Splits `KEY]REST` or `KEY=VALUE]REST` into its three pieces. Returns `None` without the `]`.
fn split_attribute(text: &str) -> Option<(&str, Pattern, &str)> {
    let (key, rest) = text.split_at(text.find(['=', ']'])?);
    let rest = rest.strip_prefix('=').unwrap_or(rest).trim_start();
    let (value, rest) = if let Some((quoted, after)) = split_quoted(rest) {
        // An `i` after the quotes asks to ignore case.
        if after.trim_start().starts_with('i') {
            (Pattern::substring(&quoted), after)
        } else {
            (Pattern::whole(&quoted), after)
        }
    } else if let Some(regex) = split_regex(rest, &[']']) {
        regex
    } else {
        let (bare, after) = rest.split_at(rest.find(']')?);
        (Pattern::substring(bare.trim()), after)
    };
    let (_, after) = rest.split_once(']')?;
    Some((key.trim(), value, after))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn parsed(text: &str) -> Value {
        let parts = parse(text).unwrap().into_iter().map(|part| match part {
            Part::Ref(number) => json!(number),
            Part::Nth(index) => json!({"nth": index}),
            Part::Line(line) => json!([line.number, line.role, line.name, line.row]),
            Part::Query(query) => json!(query),
        });
        parts.collect()
    }

    #[test]
    fn every_form_is_recognised() {
        let text =
            |text: &str, exact| json!({"kind": "text", "pattern": {"text": text, "exact": exact}});
        let css = |source: &str| json!({"kind": "css", "source": source});
        assert_eq!(
            ["@e3", "e3", "[@e3]"].map(parsed),
            [json!([3]), json!([3]), json!([3])]
        );
        assert_eq!(parsed("em"), json!([css("em")]));
        assert_eq!(
            parsed("(//a)[2]"),
            json!([{"kind": "xpath", "source": "(//a)[2]"}])
        );
        assert_eq!(
            parsed("text=Don't go >> nth=-1"),
            json!([text("Don't go", false), {"nth": -1}])
        );
        assert_eq!(parsed("text=Next >>"), json!([text("Next >>", false)]));
        assert_eq!(
            parsed(r#"a[title="x >> y"] >> text="Go""#),
            json!([css(r#"a[title="x >> y"]"#), text("Go", true)])
        );
        assert_eq!(
            parsed("[dialog] >> [@e2] [button] Save {disabled, in=Ann}"),
            json!([[null, "dialog", "", null], [2, "button", "Save", "Ann"]])
        );
        let role = json!([{
            "kind": "role",
            "role": "tab",
            "name": {"text": "a]b", "exact": true},
            "states": {"selected": "true"},
        }]);
        assert_eq!(parsed(r#"role=tab[name="a]b"][selected]"#), role);
    }

    #[test]
    fn a_broken_target_says_why() {
        for broken in [
            "",
            "nth=1",
            "a >> nth=x",
            "a >> @e1",
            "text=",
            "role=button[name",
            "role=tab[color=red]",
            "[button] A {in=\"x",
            "[button] A {nth=last}",
        ] {
            assert_eq!(
                Target(broken.into()).parts().unwrap_err().code,
                Code::InvalidSelector,
                "{broken}"
            );
        }
    }

    crate::property! {
        fn any_text_parses_or_is_refused(text in r#"(role=|text=|nth=|\[button\]|\[@e1\]| >> |[\[\]{}"'=\\é a]){0,10}"#) {
            match parse(&text) {
                Ok(parts) => assert!(!parts.is_empty()),
                Err(reason) => assert!(!reason.is_empty()),
            }
        }
    }
}
