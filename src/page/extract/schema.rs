//! Reads and checks a schema: which data to take from a page, and in what shape.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::error::{Code, Error, Result, shorten, unknown};
use crate::files::{parse_json, read_text};
use crate::page::Target;
use crate::page::target::parse::{Part, Query};
use crate::security::PathAllowlist;

/// The answer nests three times as deep as its schema, and has to stay within what the JSON reader takes.
const DEEPEST: usize = 32;

#[derive(Clone, Debug)]
pub struct Schema {
    /// `None` if the file lies outside the fence, and so was not read.
    rule: Option<Rule>,
    file: Option<PathBuf>,
}

impl Schema {
    pub(in crate::page) fn rule(&self, allowlist: &PathAllowlist) -> Result<&Rule> {
        self.file
            .as_deref()
            .map(|file| allowlist.admit(file))
            .transpose()?;
        self.rule
            .as_ref()
            .ok_or_else(|| Error::new(Code::PolicyDenied, "the schema's file may not be read"))
    }
}

#[derive(Clone, Debug, Default, Serialize)]
pub(in crate::page) struct Rule {
    /// Where the caller wrote it, as `schema.items.fields.name`.
    pub place: String,
    /// Queries and `nth=` numbers. Without any, the rule is about the element that it is given.
    path: Vec<Value>,
    attribute: Option<String>,
    pub many: bool,
    pub fields: Option<Vec<(String, Rule)>>,
}

/// JSON, or the name of a file that holds it.
impl FromStr for Schema {
    type Err = Error;

    fn from_str(given: &str) -> Result<Self> {
        let file =
            (!given.trim_start().starts_with(['{', '[', '"'])).then(|| Path::new(given).to_owned());
        let value = match file.as_deref().map(PathAllowlist::admit_parsed) {
            None => parse_json(given, "the schema")?,
            Some(Some(path)) => parse_json(&read_text(&path)?, given)?,
            Some(None) => return Ok(Self { rule: None, file }),
        };
        if !value.is_object() && !value.is_array() {
            return Err(Error::invalid(
                r#"a schema is an object, such as {"title":"h1"}"#,
            ));
        }
        Ok(Self {
            rule: Some(rule(&value, "schema", 0)?),
            file,
        })
    }
}

fn wrong(place: &str, fault: impl Into<String>) -> Error {
    Error::invalid(fault).context(place)
}

fn rule(value: &Value, place: &str, depth: usize) -> Result<Rule> {
    if depth > DEEPEST {
        return Err(wrong(
            place,
            format!("a schema is nested at most {DEEPEST} deep"),
        ));
    }
    match value {
        Value::String(text) => selector(text, place),
        Value::Array(items) => match items.as_slice() {
            [Value::String(text)] => Ok(Rule {
                many: true,
                ..selector(text, place)?
            }),
            _ => Err(wrong(
                place,
                r#"a list holds one selector, as ["li"]; for objects, use "each" and "fields""#,
            )),
        },
        Value::Object(keys)
            if keys.contains_key("each") || keys.get("fields").is_some_and(Value::is_object) =>
        {
            list(keys, place, depth)
        }
        Value::Object(keys) => Ok(Rule {
            place: place.into(),
            fields: Some(fields(keys, place, depth)?),
            ..Rule::default()
        }),
        other => Err(wrong(
            place,
            format!("expected a selector, a list or an object, not {other}"),
        )),
    }
}

fn fields(keys: &Map<String, Value>, place: &str, depth: usize) -> Result<Vec<(String, Rule)>> {
    if keys.is_empty() {
        return Err(wrong(place, "it names no field"));
    }
    keys.iter()
        .map(|(name, value)| {
            Ok((
                name.clone(),
                rule(value, &format!("{place}.{name}"), depth + 1)?,
            ))
        })
        .collect()
}

fn list(keys: &Map<String, Value>, place: &str, depth: usize) -> Result<Rule> {
    const KEYS: [&str; 2] = ["each", "fields"];
    if let Some(key) = keys.keys().find(|key| !KEYS.contains(&key.as_str())) {
        return Err(unknown("key", key, KEYS).context(place));
    }
    let each = keys
        .get("each")
        .and_then(Value::as_str)
        .ok_or_else(|| wrong(place, r#""each" must be the items' selector"#))?;
    let each = Rule {
        many: true,
        ..selector(each, &format!("{place}.each"))?
    };
    match keys.get("fields") {
        None => Ok(each),
        Some(_) if each.attribute.is_some() => {
            Err(wrong(&each.place, "an attribute has no fields"))
        }
        Some(Value::Object(keys)) => Ok(Rule {
            fields: Some(fields(keys, &format!("{place}.fields"), depth)?),
            ..each
        }),
        Some(_) => Err(wrong(place, r#""fields" must be an object"#)),
    }
}

fn selector(text: &str, place: &str) -> Result<Rule> {
    let is_name = |name: &str| {
        !name.is_empty()
            && name
                .chars()
                .all(|char| char.is_alphanumeric() || "-_:".contains(char))
    };
    let (target, attribute) = match text.trim().rsplit_once('@') {
        Some((target, name)) if is_name(name) && !target.ends_with('\\') => {
            (target.trim().trim_end_matches('/'), Some(name.into()))
        }
        Some((_, "")) => return Err(wrong(place, "an attribute's name must follow the @")),
        _ if text.trim().is_empty() => {
            return Err(wrong(
                place,
                r#"the selector is empty; "." is the item itself"#,
            ));
        }
        _ => (text.trim(), None),
    };
    let mut path = Vec::new();
    if !matches!(target, "" | ".") {
        let Ok(target) = target.parse::<Target>();
        for part in target
            .parts()
            .map_err(|error| wrong(place, error.message))?
        {
            path.push(match part {
                Part::Query(Query::Css { source }) if !is_balanced(&source) => {
                    return Err(wrong(
                        place,
                        format!(
                            "{} has an unmatched bracket or quote",
                            shorten(&source, 200)
                        ),
                    ));
                }
                Part::Query(query) => json!(query),
                Part::Nth(index) => json!(index),
                Part::Line(line) => json!(Query::Line {
                    role: line.role,
                    name: line.name,
                    row: line.row
                }),
                Part::Ref(_) => return Err(wrong(place, "a schema takes selectors, not refs")),
            });
        }
    }
    Ok(Rule {
        place: place.into(),
        path,
        attribute,
        ..Rule::default()
    })
}

/// The browser closes what CSS leaves open, so a slip would pass for a field that is missing.
fn is_balanced(css: &str) -> bool {
    let (mut due, mut chars) = (Vec::new(), css.chars());
    while let Some(char) = chars.next() {
        match char {
            '\\' => drop(chars.next()),
            _ if due.last() == Some(&char) => drop(due.pop()),
            _ if matches!(due.last(), Some('"' | '\'')) => {}
            '"' | '\'' => due.push(char),
            '(' => due.push(')'),
            '[' => due.push(']'),
            ')' | ']' => return false,
            _ => {}
        }
    }
    due.is_empty()
}
