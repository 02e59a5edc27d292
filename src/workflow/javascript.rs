//! Puts values into JavaScript source so that they stay data.
//!
//! A placeholder means the value's text inside quotes, as in `'{{name}}'`, and the value itself in
//! code, as in `greet({{name}})`. No single spelling works in both places, so [`Scanner`] tells
//! them apart. Safety does not depend on it: both spellings escape everything but letters and
//! digits, so a value in the wrong spelling cannot end a string or call a function.

use serde_json::Value;

/// The keywords after which `/` starts a regular expression.
const KEYWORDS_BEFORE_OPERAND: [&str; 6] = ["return", "typeof", "case", "await", "of", "in"];

/// Writes all but ASCII letters and digits as `\uXXXX`. The result means the same text in a string,
/// a template literal, a regular expression and a JSON string.
pub fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for unit in text.encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii_alphanumeric() => escaped.push(byte.into()),
            _ => escaped += &format!("\\u{unit:04x}"),
        }
    }
    escaped
}

/// Returns an expression that evaluates to `value`.
pub fn literal(value: &Value) -> String {
    match value {
        Value::String(text) => format!("\"{}\"", escape(text)),
        Value::Array(items) => {
            let items: Vec<_> = items.iter().map(literal).collect();
            format!("[{}]", items.join(","))
        }
        Value::Object(fields) => {
            // A computed key makes an ordinary property, even if it is `__proto__`.
            let fields: Vec<_> = fields
                .iter()
                .map(|(key, field)| format!("[\"{}\"]:{}", escape(key), literal(field)))
                .collect();
            format!("({{{}}})", fields.join(","))
        }
        // Without the parentheses, `1 -{{n}}` would hold the operator `--`.
        Value::Number(number) if number.as_f64().is_some_and(f64::is_sign_negative) => {
            format!("({number})")
        }
        other => format!(" {other} "),
    }
}

/// A construct that has been opened and not yet closed.
#[derive(Clone, Copy, PartialEq)]
enum Scope {
    /// Code between braces: a block, an object, or `${}` in a template literal.
    Braces,
    SingleQuoted,
    DoubleQuoted,
    Template,
    Regex,
    /// `[]` in a regular expression, where `/` is an ordinary character.
    CharacterClass,
    LineComment,
    BlockComment,
}

impl Scope {
    fn closer(self) -> &'static str {
        match self {
            Self::Braces => "}",
            Self::SingleQuoted => "'",
            Self::DoubleQuoted => "\"",
            Self::Template => "`",
            Self::Regex => "/",
            Self::CharacterClass => "]",
            Self::LineComment => "\n",
            Self::BlockComment => "*/",
        }
    }

    /// Whether a backslash takes the next character's meaning away.
    fn has_escapes(self) -> bool {
        !matches!(self, Self::Braces | Self::LineComment | Self::BlockComment)
    }
}

/// Reads JavaScript just well enough to tell code from strings, comments and regular expressions.
#[derive(Default)]
pub struct Scanner {
    /// The open scopes, the innermost last.
    scopes: Vec<Scope>,
    /// The code so far, without comments and with `0` for each literal. Its end tells a division
    /// from a regular expression.
    code: String,
}

impl Scanner {
    pub fn is_in_code(&self) -> bool {
        matches!(self.scopes.last(), None | Some(Scope::Braces))
    }

    /// Notes that an expression has been put in at this point.
    pub fn skip_operand(&mut self) {
        self.code.push('0');
    }

    /// Reads the next part of the script.
    pub fn read(&mut self, mut source: &str) {
        while let Some(next) = source.chars().next() {
            let length = self.read_token(source, next);
            source = &source[length..];
        }
    }

    /// Reads the token that `source` starts with, and returns its length. `next` is its first
    /// character.
    fn read_token(&mut self, source: &str, next: char) -> usize {
        if let Some((opener, scope)) = self.opened_scope(source, next) {
            self.scopes.push(scope);
            if scope == Scope::Braces {
                self.code.push('{');
            }
            return opener.len();
        }
        if let Some(&scope) = self.scopes.last() {
            if source.starts_with(scope.closer()) {
                self.scopes.pop();
                match scope {
                    Scope::Braces => self.code.push('}'),
                    Scope::LineComment | Scope::BlockComment => {}
                    _ => self.skip_operand(),
                }
                return scope.closer().len();
            }
            if next == '\\' && scope.has_escapes() {
                return source.chars().take(2).map(char::len_utf8).sum();
            }
        }
        if self.is_in_code() {
            self.code.push(next);
        }
        next.len_utf8()
    }

    /// Returns the scope that `source` starts by opening, with the token that opens it.
    fn opened_scope(&self, source: &str, next: char) -> Option<(&'static str, Scope)> {
        match self.scopes.last() {
            Some(Scope::Template) if source.starts_with("${") => Some(("${", Scope::Braces)),
            Some(Scope::Regex) if next == '[' => Some(("[", Scope::CharacterClass)),
            None | Some(Scope::Braces) => match next {
                '/' if source.starts_with("//") => Some(("//", Scope::LineComment)),
                '/' if source.starts_with("/*") => Some(("/*", Scope::BlockComment)),
                '/' if self.expects_operand() => Some(("/", Scope::Regex)),
                '"' => Some(("\"", Scope::DoubleQuoted)),
                '\'' => Some(("'", Scope::SingleQuoted)),
                '`' => Some(("`", Scope::Template)),
                '{' => Some(("{", Scope::Braces)),
                _ => None,
            },
            _ => None,
        }
    }

    fn expects_operand(&self) -> bool {
        let code = self.code.trim_end();
        let last_word = code
            .rsplit(|c: char| !c.is_alphanumeric())
            .next()
            .unwrap_or_default();
        let ends_with_operand = code.ends_with(|c: char| c.is_alphanumeric() || "_$)]".contains(c));
        KEYWORDS_BEFORE_OPERAND.contains(&last_word) || !ends_with_operand
    }
}
