//! Placeholders: `{{name}}`, `{{steps.ID.field}}` and `{{secret.NAME}}`. What is put in stays data.

use std::fmt::Write;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Map, Value};

pub(super) enum Name<'a> {
    Input,
    Output { id: &'a str, path: &'a str },
    Secret,
}

impl<'a> Name<'a> {
    pub fn of(name: &'a str) -> Self {
        match name.split_once('.') {
            Some(("secret", _)) => Self::Secret,
            Some(("steps", rest)) => rest
                .split_once('.')
                .map_or(Self::Output { id: rest, path: "" }, |(id, path)| {
                    Self::Output { id, path }
                }),
            _ => Self::Input,
        }
    }
}

/// What lies at a path such as `rows.0.name`.
pub(super) fn follow<'a>(value: &'a Value, path: &str) -> Option<&'a Value> {
    let inner = |outer: &'a Value, key: &str| {
        outer
            .get(key)
            .or_else(|| outer.get(key.parse::<usize>().ok()?))
    };
    path.split('.')
        .filter(|key| !key.is_empty())
        .try_fold(value, inner)
}

pub(super) fn input<'a>(inputs: &'a Map<String, Value>, name: &str) -> Option<&'a Value> {
    inputs.get(name).or_else(|| {
        name.split_once('.')
            .and_then(|(head, path)| follow(inputs.get(head)?, path))
    })
}

/// Each run of plain text, and the name of the placeholder that follows it. Other double braces are plain text.
fn pieces(template: &str) -> Vec<(&str, Option<&str>)> {
    let (mut found, mut start) = (Vec::new(), 0);
    for (close, _) in template.match_indices("}}") {
        let Some(open) = template
            .get(start..close)
            .and_then(|before| before.rfind("{{"))
            .map(|at| start + at)
        else {
            continue;
        };
        let name = template[open + 2..close].trim();
        if !name.is_empty()
            && name
                .chars()
                .all(|next| next.is_alphanumeric() || "_-.".contains(next))
        {
            found.push((&template[start..open], Some(name)));
            start = close + 2;
        }
    }
    found.push((&template[start..], None));
    found
}

pub(super) fn names(template: &Value) -> Vec<String> {
    match template {
        Value::String(text) => pieces(text)
            .into_iter()
            .filter_map(|(_, name)| name.map(Into::into))
            .collect(),
        Value::Array(items) => items.iter().flat_map(names).collect(),
        Value::Object(fields) => fields.values().flat_map(names).collect(),
        _ => Vec::new(),
    }
}

/// What a template is the text of.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Language {
    Plain,
    /// A value in the query or the fragment is one component.
    Url,
    Script,
    /// The text of a JSON value, where every placeholder is inside a string.
    Json,
}

/// The error is the name that `lookup` does not know.
pub(super) fn expand<'a>(
    template: &'a str,
    language: Language,
    lookup: &dyn Fn(&str) -> Option<Value>,
) -> Result<String, &'a str> {
    let (mut expanded, mut script, mut in_query) = (String::new(), Scanner::default(), false);
    for (plain, name) in pieces(template) {
        expanded += plain;
        in_query |= plain.contains(['?', '#']);
        script.read(plain);
        let Some(name) = name else { break };
        let value = lookup(name).ok_or(name)?;
        let text = value.as_str().map_or_else(|| value.to_string(), Into::into);
        match language {
            Language::Script if script.is_in_code() => {
                expanded += &literal(&value);
                script.read("0");
            }
            Language::Script | Language::Json => expanded += &inert(&text),
            Language::Url if in_query => {
                expanded.extend(utf8_percent_encode(&text, NON_ALPHANUMERIC))
            }
            Language::Url | Language::Plain => expanded += &text,
        }
    }
    Ok(expanded)
}

/// Fills every string of a JSON value. A string that is one placeholder keeps the value's type. `None`: a name is unknown.
pub fn fill(template: &Value, lookup: &dyn Fn(&str) -> Option<Value>) -> Option<Value> {
    match template {
        Value::String(text) => match pieces(text)[..] {
            [("", Some(name)), ("", None)] => lookup(name),
            _ => expand(text, Language::Plain, lookup).ok().map(Into::into),
        },
        Value::Array(items) => items.iter().map(|item| fill(item, lookup)).collect(),
        Value::Object(fields) => fields
            .iter()
            .map(|(key, field)| Some((key.clone(), fill(field, lookup)?)))
            .collect::<Option<Map<_, _>>>()
            .map(Into::into),
        other => Some(other.clone()),
    }
}

/// Letters, digits and escapes. That is the same text in any string, template or regular expression, and it can call
/// nothing even where `Scanner` has taken code for one of those.
fn inert(text: &str) -> String {
    text.encode_utf16()
        .fold(String::new(), |mut escaped, unit| {
            let _ = match u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric) {
                Some(plain) => escaped.write_char(plain.into()),
                None => write!(escaped, "\\u{unit:04x}"),
            };
            escaped
        })
}

fn literal(value: &Value) -> String {
    let list = |items: Vec<String>| items.join(",");
    match value {
        Value::String(text) => format!("\"{}\"", inert(text)),
        Value::Array(items) => format!("[{}]", list(items.iter().map(literal).collect())),
        // A computed key is an ordinary one, even if it is `__proto__`.
        Value::Object(fields) => format!(
            "({{{}}})",
            list(
                fields
                    .iter()
                    .map(|(key, field)| format!("[\"{}\"]:{}", inert(key), literal(field)))
                    .collect()
            )
        ),
        Value::Number(number) if number.as_f64().is_some_and(f64::is_sign_negative) => {
            format!("({number})")
        }
        other => format!(" {other} "),
    }
}

/// Follows JavaScript just far enough to tell code from strings, templates, comments and regular expressions.
#[derive(Default)]
struct Scanner {
    /// What would close each thing that is open, the innermost last. `}` is code within a template.
    closers: Vec<&'static str>,
    /// The code since the last of those, to tell a division from a regular expression.
    code: String,
}

impl Scanner {
    fn is_in_code(&self) -> bool {
        self.closers.last().is_none_or(|closer| *closer == "}")
    }

    fn expects_operand(&self) -> bool {
        let code = self.code.trim_end();
        let word = code
            .rsplit(|next: char| !next.is_alphanumeric())
            .next()
            .unwrap_or_default();
        ["return", "typeof", "case", "await", "of", "in"].contains(&word)
            || !code.ends_with(|last: char| last.is_alphanumeric() || "_$)]".contains(last))
    }

    fn read(&mut self, mut source: &str) {
        while let Some(next) = source.chars().next() {
            let (closer, in_code) = (self.closers.last().copied(), self.is_in_code());
            let opening = match (closer, next) {
                (Some("`"), '$') if source.starts_with("${") => Some(("${", "}")),
                (Some("/"), '[') => Some(("[", "]")),
                (_, '/') if in_code && source.starts_with("//") => Some(("//", "\n")),
                (_, '/') if in_code && source.starts_with("/*") => Some(("/*", "*/")),
                (_, '/') if in_code && self.expects_operand() => Some(("/", "/")),
                _ => [("\"", "\""), ("'", "'"), ("`", "`"), ("{", "}")]
                    .into_iter()
                    .find(|(opener, _)| in_code && source.starts_with(opener)),
            };
            let length = match (opening, closer) {
                (Some((opener, closer)), _) => {
                    self.closers.push(closer);
                    self.code.extend((closer == "}").then_some('{'));
                    opener.len()
                }
                (_, Some(closer)) if source.starts_with(closer) => {
                    self.closers.pop();
                    self.code.extend(
                        (!["\n", "*/"].contains(&closer)).then_some(if closer == "}" {
                            '}'
                        } else {
                            '0'
                        }),
                    );
                    closer.len()
                }
                _ if next == '\\' && !in_code && !matches!(closer, Some("\n" | "*/")) => {
                    source.chars().take(2).map(char::len_utf8).sum()
                }
                _ => {
                    self.code.extend(in_code.then_some(next));
                    next.len_utf8()
                }
            };
            source = &source[length..];
        }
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
