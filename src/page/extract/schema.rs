//! Parses and checks an extraction schema, which says what data to take from a page and in what
//! shape.
//!
//! In a schema, a string is a selector for one value, `["SELECTOR"]` is a list of values, an object
//! with `each` and `fields` is a list of objects, and any other object is a group of named fields.
//! A selector that ends in `@NAME` reads that attribute and not the text.

use std::path::PathBuf;
use std::str::FromStr;

use serde::Serialize;
use serde_json::{Map, Value};

use crate::error::{Code, Error, Result, shorten, unknown};
use crate::files::{parse_json, read_text};
use crate::page::target::parse::{Part, Query, Target};
use crate::security::PathAllowlist;

/// How deeply a schema may nest. The page script's reply nests three times as deeply, and has to
/// stay within the JSON parser's recursion limit.
const MAX_DEPTH: usize = 32;

/// A schema that has been checked.
#[derive(Clone, Debug)]
pub struct Schema {
    /// `None` if the file is outside the allowed paths, and so was not read.
    rule: Option<Rule>,
    /// The file that holds the schema, unless it was given as JSON.
    file: Option<PathBuf>,
}

impl Schema {
    /// Returns the top-level rule, or `POLICY_DENIED` if the schema's file may not be read.
    pub fn rule(&self, allowlist: &PathAllowlist) -> Result<&Rule> {
        if let Some(file) = &self.file {
            allowlist.admit(file)?;
        }
        self.rule
            .as_ref()
            .ok_or_else(|| Error::new(Code::PolicyDenied, "the schema's file may not be read"))
    }
}

impl FromStr for Schema {
    type Err = Error;

    /// Parses JSON, or reads it from the file with the given name.
    fn from_str(given: &str) -> Result<Self> {
        if given.trim_start().starts_with(['{', '[', '"']) {
            let rule = parse_root(&parse_json(given, "the schema")?)?;
            return Ok(Self {
                rule: Some(rule),
                file: None,
            });
        }
        let file = PathBuf::from(given);
        let rule = match PathAllowlist::admit_parsed(&file) {
            Some(path) => Some(parse_root(&parse_json(&read_text(&path)?, given)?)?),
            None => None,
        };
        Ok(Self {
            rule,
            file: Some(file),
        })
    }
}

/// How to extract one value of the result. The page script receives it as JSON.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Rule {
    /// Where the rule is in the schema, such as `schema.items.fields.name`, for messages.
    pub place: String,
    /// The parts of the selector. If there are none, the rule applies to the enclosing element.
    path: Vec<SelectorPart>,
    /// The attribute to read in place of the text.
    attribute: Option<String>,
    /// Whether the value is a list, with an entry for each match.
    pub many: bool,
    /// The name and rule of each field, if the value is an object.
    pub fields: Option<Vec<(String, Rule)>>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
enum SelectorPart {
    Query(Query),
    Nth(isize),
}

/// Returns an `INVALID_REQUEST` error about a place in the schema.
fn invalid_at(place: &str, message: impl Into<String>) -> Error {
    Error::invalid(message).context(place)
}

fn parse_root(value: &Value) -> Result<Rule> {
    if !value.is_object() && !value.is_array() {
        return Err(Error::invalid(
            r#"a schema is an object, such as {"title":"h1"}"#,
        ));
    }
    parse_rule(value, "schema", 0)
}

fn parse_rule(value: &Value, place: &str, depth: usize) -> Result<Rule> {
    if depth > MAX_DEPTH {
        let message = format!("a schema is nested at most {MAX_DEPTH} deep");
        return Err(invalid_at(place, message));
    }
    match value {
        Value::String(text) => parse_selector(text, place),
        Value::Array(items) => {
            let [Value::String(text)] = items.as_slice() else {
                let message =
                    r#"a list holds one selector, as ["li"]; for objects, use "each" and "fields""#;
                return Err(invalid_at(place, message));
            };
            Ok(Rule {
                many: true,
                ..parse_selector(text, place)?
            })
        }
        Value::Object(object) if object.contains_key("each") || value["fields"].is_object() => {
            parse_list(object, place, depth)
        }
        Value::Object(object) => Ok(Rule {
            place: place.into(),
            fields: Some(parse_fields(object, place, depth)?),
            ..Rule::default()
        }),
        other => {
            let message = format!("expected a selector, a list or an object, not {other}");
            Err(invalid_at(place, message))
        }
    }
}

fn parse_fields(
    object: &Map<String, Value>,
    place: &str,
    depth: usize,
) -> Result<Vec<(String, Rule)>> {
    if object.is_empty() {
        return Err(invalid_at(place, "it names no field"));
    }
    let mut fields = Vec::new();
    for (name, value) in object {
        let rule = parse_rule(value, &format!("{place}.{name}"), depth + 1)?;
        fields.push((name.clone(), rule));
    }
    Ok(fields)
}

/// Parses an object with `each` and, optionally, `fields`.
fn parse_list(object: &Map<String, Value>, place: &str, depth: usize) -> Result<Rule> {
    const KEYS: [&str; 2] = ["each", "fields"];
    if let Some(key) = object.keys().find(|key| !KEYS.contains(&key.as_str())) {
        return Err(unknown("key", key, KEYS).context(place));
    }
    let Some(Value::String(each)) = object.get("each") else {
        return Err(invalid_at(place, r#""each" must be the items' selector"#));
    };
    let mut rule = parse_selector(each, &format!("{place}.each"))?;
    rule.many = true;
    if let Some(fields) = object.get("fields") {
        if rule.attribute.is_some() {
            return Err(invalid_at(
                &rule.place,
                "a selector that reads an @attribute cannot have \"fields\"",
            ));
        }
        let Value::Object(fields) = fields else {
            return Err(invalid_at(place, r#""fields" must be an object"#));
        };
        rule.fields = Some(parse_fields(fields, &format!("{place}.fields"), depth)?);
    }
    Ok(rule)
}

/// Parses a target that may be followed by `@ATTRIBUTE`.
fn parse_selector(text: &str, place: &str) -> Result<Rule> {
    let text = text.trim();
    if text.is_empty() {
        return Err(invalid_at(
            place,
            r#"the selector is empty; "." is the item itself"#,
        ));
    }
    let (target, attribute) = match text.rsplit_once('@') {
        Some((_, "")) => return Err(invalid_at(place, "an attribute's name must follow the @")),
        // The slash is that of XPath's `a/@href`. After a backslash, the `@` is part of a CSS name.
        Some((target, name)) if is_attribute_name(name) && !target.ends_with('\\') => {
            (target.trim().trim_end_matches('/'), Some(name.into()))
        }
        _ => (text, None),
    };
    Ok(Rule {
        place: place.into(),
        path: parse_path(target, place)?,
        attribute,
        ..Rule::default()
    })
}

fn is_attribute_name(name: &str) -> bool {
    name.chars()
        .all(|c| c.is_alphanumeric() || "-_:".contains(c))
}

/// Parses a selector's target. An empty one, or `.`, stands for the enclosing element.
fn parse_path(target: &str, place: &str) -> Result<Vec<SelectorPart>> {
    let mut path = Vec::new();
    if matches!(target, "" | ".") {
        return Ok(path);
    }
    let parts = Target::from(target)
        .parts()
        .map_err(|error| invalid_at(place, error.message))?;
    for part in parts {
        let last = match part {
            Part::Query(Query::Css { source }) if !is_balanced(&source) => {
                let css = shorten(&source, 200);
                let message = format!("{css} has an unmatched bracket or quote");
                return Err(invalid_at(place, message));
            }
            Part::Query(query) => SelectorPart::Query(query),
            Part::Nth(index) => SelectorPart::Nth(index),
            Part::Line(line) => {
                path.push(SelectorPart::Query(Query::from(&line)));
                let Some(index) = line.nth else { continue };
                SelectorPart::Nth(isize::try_from(index).unwrap_or(isize::MAX))
            }
            Part::Ref(_) => return Err(invalid_at(place, "a schema takes selectors, not refs")),
        };
        path.push(last);
    }
    Ok(path)
}

/// Returns true if every bracket and quote in a CSS selector is closed. The browser silently closes
/// those that are left open, so such a typo would otherwise look like a field that the page lacks.
fn is_balanced(css: &str) -> bool {
    let mut expected_closers = Vec::new();
    let mut chars = css.chars();
    while let Some(c) = chars.next() {
        let in_string = matches!(expected_closers.last(), Some('"' | '\''));
        if c == '\\' {
            chars.next();
        } else if expected_closers.last() == Some(&c) {
            expected_closers.pop();
        } else if !in_string {
            match c {
                '"' | '\'' => expected_closers.push(c),
                '(' => expected_closers.push(')'),
                '[' => expected_closers.push(']'),
                ')' | ']' => return false,
                _ => {}
            }
        }
    }
    expected_closers.is_empty()
}
