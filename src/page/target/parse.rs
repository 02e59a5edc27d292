//! The ways to name an element.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::fmt;
use std::str::FromStr;

use serde::Serialize;

use crate::error::{Code, Error, Result, shorten};
use crate::page::outline::line::{Description, json_string, ref_number};

/// A target as the caller wrote it. Only the browser can judge CSS, so every fault shows at its step, as `INVALID_SELECTOR`.
#[derive(Clone, Debug, PartialEq)]
pub struct Target(String);

/// One link of `A >> B`.
#[derive(Clone, Debug, PartialEq)]
pub(in crate::page) enum Part {
    Ref(usize),
    Line(Description),
    /// Negative counts from the end.
    Nth(isize),
    Query(Query),
}

/// A search that `find.js` carries out.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub(in crate::page) enum Query {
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
    },
}

/// A case-blind substring, or when `exact` the whole text as written.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(in crate::page) struct Pattern {
    pub text: String,
    pub exact: bool,
    /// With these, the text is a regular expression.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flags: Option<String>,
}

impl Pattern {
    fn plain(text: &str, exact: bool) -> Self {
        Self {
            text: text.into(),
            exact,
            flags: None,
        }
    }

    /// Splits `/source/flags` at the start of `text` from what follows it, which is nothing or one of `ends`.
    fn expression<'a>(text: &'a str, ends: &[char]) -> Option<(Self, &'a str)> {
        let body = text.strip_prefix('/')?;
        body.match_indices('/')
            .filter(|(at, _)| *at > 0)
            .find_map(|(at, _)| {
                let tail = &body[at + 1..];
                let after = tail.trim_start_matches(['i', 'm', 's', 'u']);
                let flags = Some(tail[..tail.len() - after.len()].into());
                (after.is_empty() || after.starts_with(ends)).then(|| {
                    (
                        Self {
                            text: body[..at].into(),
                            exact: false,
                            flags,
                        },
                        after,
                    )
                })
            })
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
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub(in crate::page) fn parts(&self) -> Result<Vec<Part>> {
        parse(&self.0).map_err(|reason| {
            Error::new(Code::InvalidSelector, format!("{self} is not a valid target: {reason}"))
                .hint("A target is a ref (@e3), a snapshot line ([button] Save), CSS, XPath, or text=, label=, placeholder=, testid= or role=.")
        })
    }
}

fn parse(mut rest: &str) -> Result<Vec<Part>, String> {
    let mut parts = Vec::new();
    loop {
        let (part, after) = match Description::read(rest) {
            Some(line) => line.map(|(line, after)| (Part::Line(line), after))?,
            None => {
                let (text, after) = rest.split_at(part_length(rest));
                (parse_part(text.trim())?, after)
            }
        };
        match (&part, parts.is_empty()) {
            (Part::Nth(_), true) => {
                return Err("nth= picks among the matches of what comes before it".into());
            }
            (Part::Ref(_), false) => return Err("a ref can only come first".into()),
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

/// Up to the first `>>` that is outside quotes and has something after it.
fn part_length(text: &str) -> usize {
    let (mut at, mut previous) = (0, '=');
    while let Some(next) = text[at..].chars().next() {
        let rest = &text[at..];
        if rest.starts_with(">>") && !rest.trim_matches(['>', ' ']).is_empty() {
            break;
        }
        // An apostrophe within words opens nothing.
        let quote = unquote(rest).filter(|_| "=([,".contains(previous));
        at += quote.map_or(next.len_utf8(), |(_, after)| rest.len() - after.len());
        previous = if next == ' ' { previous } else { next };
    }
    at
}

/// Splits a quoted string at the start of `text` from what follows it.
fn unquote(text: &str) -> Option<(String, &str)> {
    let plain = |quote| {
        text.strip_prefix(quote)?
            .split_once(quote)
            .map(|(inside, after)| (inside.to_owned(), after))
    };
    json_string(text)
        .or_else(|| plain('"'))
        .or_else(|| plain('\''))
}

fn pattern(text: &str) -> Result<Pattern, String> {
    match unquote(text) {
        Some((text, "")) => Ok(Pattern::plain(&text, true)),
        _ if text.is_empty() => Err("there is nothing after the =".into()),
        _ => Ok(Pattern::expression(text, &[])
            .map_or_else(|| Pattern::plain(text, false), |(pattern, _)| pattern)),
    }
}

fn parse_part(text: &str) -> Result<Part, String> {
    let bare = text
        .strip_prefix("[@")
        .and_then(|rest| rest.strip_suffix(']'))
        .or(text.strip_prefix("ref="))
        .unwrap_or(text);
    if let Some(number) = ref_number(bare) {
        return Ok(Part::Ref(number));
    }
    let (engine, value) = text
        .split_once('=')
        .map_or(("", text), |(engine, value)| (engine, value.trim()));
    Ok(Part::Query(match engine {
        "nth" => {
            return value
                .parse()
                .map(Part::Nth)
                .map_err(|_| "nth= takes a whole number, from 0".into());
        }
        "css" => Query::Css {
            source: value.into(),
        },
        "xpath" => Query::Xpath {
            source: value.into(),
        },
        "testid" | "data-testid" => Query::Testid {
            source: pattern(value)?.text,
        },
        "text" => Query::Text {
            pattern: pattern(value)?,
        },
        "label" => Query::Label {
            pattern: pattern(value)?,
        },
        "placeholder" => Query::Placeholder {
            pattern: pattern(value)?,
        },
        "role" => parse_role(value)?,
        _ if text.is_empty() => return Err("it is empty".into()),
        _ if unquote(text).is_some_and(|(_, after)| after.is_empty()) => Query::Text {
            pattern: pattern(text)?,
        },
        _ if ["/", "./", ".."]
            .iter()
            .any(|start| text.trim_start_matches('(').starts_with(start)) =>
        {
            Query::Xpath {
                source: text.into(),
            }
        }
        _ => Query::Css {
            source: text.into(),
        },
    }))
}

/// `button[name="Go"][checked]`
fn parse_role(text: &str) -> Result<Query, String> {
    const STATES: [&str; 6] = [
        "checked", "disabled", "expanded", "level", "pressed", "selected",
    ];
    let (role, mut rest) = text.split_at(text.find('[').unwrap_or(text.len()));
    let role = role.trim().to_lowercase();
    if role.is_empty() || !role.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return Err("expected a role, as in role=button[name=\"Go\"]".into());
    }
    let (mut name, mut states) = (None, BTreeMap::new());
    while !rest.is_empty() {
        let inside = rest.strip_prefix('[').ok_or("expected [ after the role")?;
        let (key, value) = inside.split_at(inside.find(['=', ']']).ok_or("a [ is never closed")?);
        let value = value.strip_prefix('=').unwrap_or(value).trim_start();
        let quoted = unquote(value).map(|(text, after)| {
            (
                Pattern::plain(&text, !after.trim_start().starts_with('i')),
                after,
            )
        });
        let delimited = quoted.or_else(|| Pattern::expression(value, &[']']));
        let (tail, after) = delimited
            .as_ref()
            .map_or(value, |(_, after)| after)
            .split_once(']')
            .ok_or("a [ is never closed")?;
        let wanted = delimited.map_or_else(
            || Pattern::plain(tail.trim(), false),
            |(pattern, _)| pattern,
        );
        match key.trim() {
            "name" => name = Some(wanted),
            key if STATES.contains(&key) => drop(states.insert(
                key.into(),
                if wanted.text.is_empty() {
                    "true".into()
                } else {
                    wanted.text
                },
            )),
            key => {
                return Err(format!(
                    "a role takes name, {}, not {key:?}",
                    STATES.join(", ")
                ));
            }
        }
        rest = after.trim_start();
    }
    Ok(Query::Role { role, name, states })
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
        let role = json!([{"kind": "role", "role": "tab", "name": {"text": "a]b", "exact": true}, "states": {"selected": "true"}}]);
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
            assert!(parse(&text).map_or_else(|reason| !reason.is_empty(), |parts| !parts.is_empty()));
        }
    }
}
