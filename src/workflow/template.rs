//! Placeholders in a workflow: `{{name}}`, `{{steps.ID.field}}` and `{{secret.NAME}}`.
//!
//! A value stays data. It is never searched for further placeholders, and it is escaped for the
//! [`Language`] of the text around it.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Map, Value};

use super::javascript::{self, Scanner};

/// Returns the value for a placeholder's name, if it has one.
pub(super) type Lookup<'a> = &'a dyn Fn(&str) -> Option<Value>;

/// Where a placeholder's value comes from.
#[derive(PartialEq)]
pub(super) enum Source<'a> {
    Input,
    /// The output of the step with this id, or the part of it at `path`.
    Output {
        id: &'a str,
        path: &'a str,
    },
    Secret,
}

impl<'a> Source<'a> {
    pub fn of(name: &'a str) -> Self {
        match name.split_once('.') {
            Some(("secret", _)) => Self::Secret,
            Some(("steps", rest)) => {
                let (id, path) = rest.split_once('.').unwrap_or((rest, ""));
                Self::Output { id, path }
            }
            _ => Self::Input,
        }
    }
}

/// The kind of text that a template is, which decides how values are escaped.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Language {
    Plain,
    /// A value in the query or the fragment is percent-encoded.
    Url,
    Script,
    /// The text of a JSON value, in which every placeholder is inside a string.
    Json,
}

/// Returns a name as it is written in a template.
pub(super) fn placeholder(name: &str) -> String {
    ["{{", name, "}}"].concat()
}

/// Returns the part of `value` at a path such as `rows.0.name`.
pub(super) fn value_at<'a>(mut value: &'a Value, path: &str) -> Option<&'a Value> {
    for key in path.split('.').filter(|key| !key.is_empty()) {
        value = match value {
            Value::Array(items) => items.get(key.parse::<usize>().ok()?)?,
            other => other.get(key)?,
        };
    }
    Some(value)
}

/// Returns the input with this name. If there is none, a name with dots is a path into an input.
pub(super) fn input<'a>(inputs: &'a Map<String, Value>, name: &str) -> Option<&'a Value> {
    if let Some(value) = inputs.get(name) {
        return Some(value);
    }
    let (head, path) = name.split_once('.')?;
    value_at(inputs.get(head)?, path)
}

/// Splits a template into runs of literal text, each with the name of the placeholder after it.
/// The last run has none. Double braces around anything but a name are literal text.
fn split(template: &str) -> Vec<(&str, Option<&str>)> {
    let mut parts = Vec::new();
    let mut start = 0;
    for (close, _) in template.match_indices("}}") {
        let before = template.get(start..close).unwrap_or_default();
        if let Some((text, name)) = before.rsplit_once("{{")
            && is_name(name.trim())
        {
            parts.push((text, Some(name.trim())));
            start = close + 2;
        }
    }
    parts.push((&template[start..], None));
    parts
}

fn is_name(text: &str) -> bool {
    !text.is_empty()
        && text
            .chars()
            .all(|c| c.is_alphanumeric() || "_-.".contains(c))
}

/// Returns the names of the placeholders in every string of a JSON value.
pub(super) fn names(template: &Value) -> Vec<String> {
    match template {
        Value::String(text) => split(text)
            .into_iter()
            .filter_map(|(_, name)| name.map(Into::into))
            .collect(),
        Value::Array(items) => items.iter().flat_map(names).collect(),
        Value::Object(fields) => fields.values().flat_map(names).collect(),
        _ => Vec::new(),
    }
}

/// Replaces each placeholder with its value. Fails with the first name that has no value.
pub(super) fn expand<'a>(
    template: &'a str,
    language: Language,
    lookup: Lookup<'_>,
) -> Result<String, &'a str> {
    let mut expanded = String::new();
    let mut script = Scanner::default();
    let mut in_query = false;
    for (literal_text, name) in split(template) {
        expanded += literal_text;
        let Some(name) = name else { break };
        in_query |= literal_text.contains(['?', '#']);
        script.read(literal_text);
        let value = lookup(name).ok_or(name)?;
        let text = match &value {
            Value::String(text) => text.clone(),
            other => other.to_string(),
        };
        match language {
            Language::Script if script.is_in_code() => {
                expanded += &javascript::literal(&value);
                script.skip_operand();
            }
            Language::Script | Language::Json => expanded += &javascript::escape(&text),
            Language::Url if in_query => {
                expanded.extend(utf8_percent_encode(&text, NON_ALPHANUMERIC));
            }
            Language::Url | Language::Plain => expanded += &text,
        }
    }
    Ok(expanded)
}

/// Expands every string in a JSON value. A string that is only a placeholder becomes its value,
/// whatever the type. Returns `None` if a name has no value.
pub fn fill(template: &Value, lookup: &dyn Fn(&str) -> Option<Value>) -> Option<Value> {
    match template {
        Value::String(text) => match split(text)[..] {
            [("", Some(name)), ("", None)] => lookup(name),
            _ => expand(text, Language::Plain, lookup).ok().map(Into::into),
        },
        Value::Array(items) => items.iter().map(|item| fill(item, lookup)).collect(),
        Value::Object(fields) => {
            let mut filled = Map::new();
            for (key, field) in fields {
                filled.insert(key.clone(), fill(field, lookup)?);
            }
            Some(filled.into())
        }
        other => Some(other.clone()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn with(template: &str, language: Language, value: &Value) -> String {
        expand(template, language, &|_| Some(value.clone())).unwrap()
    }

    #[test]
    fn a_script_gets_text_in_quotes_and_a_value_elsewhere() {
        let cases = [
            ("f('{{a}}', {{ a }})", r#"f('x\u0027', "x\u0027")"#),
            (
                "`{{a}} ${{{a}}} {{a}}`",
                r#"`x\u0027 ${"x\u0027"} x\u0027`"#,
            ),
            (
                "/* ' */ {{a}} // {{a}}\n{{a}}",
                "/* ' */ \"x\\u0027\" // x\\u0027\n\"x\\u0027\"",
            ),
            (
                r"/['/]{{a}}/.test({{a}}) / {{a}}",
                r#"/['/]x\u0027/.test("x\u0027") / "x\u0027""#,
            ),
            (
                r#""\"" + {{a}} + {b:{c:1}}"#,
                r#""\"" + "x\u0027" + {b:{c:1}}"#,
            ),
        ];
        for (template, expanded) in cases {
            assert_eq!(with(template, Language::Script, &json!("x'")), expanded);
        }
    }

    #[test]
    fn a_value_is_never_expanded_again_and_is_one_part_of_a_query() {
        assert_eq!(
            with("{{a}}/{{ b }} {{c d}}", Language::Plain, &json!("{{a}}")),
            "{{a}}/{{a}} {{c d}}"
        );
        assert_eq!(
            with("{{a}}?q={{a}}", Language::Url, &json!("x/&")),
            "x/&?q=x%2F%26"
        );
        assert_eq!(
            fill(&json!(["{{a}}", "{{a}}!"]), &|_| Some(json!(1))),
            Some(json!([1, "1!"]))
        );
    }

    crate::property! {
        fn any_text_is_itself_in_a_string(text in r#"(\PC|["'`\\\n$/{}]){0,12}"#, around in r#"["'`\\\n$/{}*\[é]{0,8}"#) {
            assert_eq!(serde_json::from_str::<String>(&with("\"{{a}}\"", Language::Script, &json!(text))).unwrap(), text);
            let expanded = with(&format!("{around} {{{{a}}}}"), Language::Script, &json!(text));
            assert!(expanded[around.len()..].chars().all(|next| next.is_ascii_alphanumeric() || " \\\"".contains(next)));
        }
    }
}
