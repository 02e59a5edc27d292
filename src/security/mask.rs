//! Keeps secrets and typed passwords out of text that is printed or saved.
//!
//! A [`Mask`] holds the values to hide. It compiles each into a pattern that also matches the value
//! as a URL, JSON or HTML would encode it, because a page often repeats a value in those forms.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::sync::{Arc, Mutex, OnceLock};

use regex::{NoExpand, Regex};
use serde_json::{Number, Value};

use crate::deadline::lock;

/// The shortest password that is masked. Masking a shorter one would give it away, because it
/// would also blank out common words.
const MIN_PASSWORD_CHARS: usize = 8;

/// The shortest number, or truncated start of a secret, that is masked. A shorter one is as likely
/// to be ordinary text.
const MIN_FRAGMENT_BYTES: usize = 4;

/// The most characters in one pattern. A longer secret, such as a key file, would exceed the size
/// limit of a regex, so it is matched in parts.
const MAX_PATTERN_CHARS: usize = 400;

/// The mask that receives a copy of every secret, once [`Mask::process_wide`] has been called.
static PROCESS_WIDE: OnceLock<Mask> = OnceLock::new();

/// A set of secrets to hide. Clones share the set.
#[derive(Clone, Debug, Default)]
pub struct Mask(Arc<Mutex<Vec<Secret>>>);

/// One value to hide, and the text that stands in for it.
#[derive(Debug)]
struct Secret {
    value: String,
    patterns: Vec<Regex>,
    replacement: String,
}

impl Secret {
    fn new(value: &str, replacement: &str) -> Self {
        let characters: Vec<char> = value.trim().chars().collect();
        // The parts are of equal length, so that none is short enough to match ordinary text.
        let part_count = characters.len().div_ceil(MAX_PATTERN_CHARS).max(1);
        let part_length = characters.len().div_ceil(part_count).max(1);
        let mut patterns = Vec::new();
        for part in characters.chunks(part_length) {
            let pattern: String = part.iter().copied().map(character_pattern).collect();
            if let Ok(pattern) = Regex::new(&pattern) {
                patterns.push(pattern);
            }
        }
        Self {
            value: value.into(),
            patterns,
            replacement: replacement.into(),
        }
    }

    /// Masks the start of the secret where `piece` ends with it and an ellipsis. Long names and
    /// messages are truncated, and the cut may fall inside the secret.
    fn mask_truncated<'a>(&self, piece: &'a str) -> Cow<'a, str> {
        let Some(text) = piece.strip_suffix('…') else {
            return piece.into();
        };
        for (end, _) in self.value.char_indices().rev() {
            if end >= MIN_FRAGMENT_BYTES
                && let Some(before) = text.strip_suffix(&self.value[..end])
            {
                return format!("{before}{}…", self.replacement).into();
            }
        }
        piece.into()
    }
}

impl Mask {
    /// Returns a mask that hides whatever is added to any mask in this process from here on. The
    /// log needs it, because each session and each job has a mask of its own.
    pub fn process_wide() -> Self {
        PROCESS_WIDE.get_or_init(Self::default).clone()
    }

    /// Hides a password, unless it is too short to be masked safely.
    pub fn add_password(&self, password: &str) {
        if password.chars().count() >= MIN_PASSWORD_CHARS {
            self.add(password, "***");
        }
    }

    /// Hides `value` behind `replacement` in all text that is masked afterwards.
    pub fn add(&self, value: &str, replacement: &str) {
        if let Some(process_wide) = PROCESS_WIDE.get() {
            process_wide.insert(value, replacement);
        }
        self.insert(value, replacement);
    }

    fn insert(&self, value: &str, replacement: &str) {
        let mut secrets = lock(&self.0);
        if value.is_empty() || secrets.iter().any(|secret| secret.value == value) {
            return;
        }
        secrets.push(Secret::new(value, replacement));
        // The longest goes first, because one secret may contain another.
        secrets.sort_by_key(|secret| Reverse(secret.value.len()));
    }

    /// Returns the text with every secret replaced.
    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let mut text = Cow::from(text);
        for secret in lock(&self.0).iter() {
            for pattern in &secret.patterns {
                if let Cow::Owned(masked) =
                    pattern.replace_all(&text, NoExpand(&secret.replacement))
                {
                    text = masked.into();
                }
            }
            if text.contains('…') {
                let pieces = text.split_inclusive('…');
                let masked: String = pieces.map(|piece| secret.mask_truncated(piece)).collect();
                text = masked.into();
            }
        }
        text
    }

    /// Masks every string, key and number in a JSON value.
    pub fn json(&self, value: &mut Value) {
        if lock(&self.0).is_empty() {
            return;
        }
        match value {
            Value::String(text) if is_inline_image(text) => {}
            Value::String(text) => *text = self.text(text).into_owned(),
            Value::Number(number) => {
                if let Some(replacement) = self.replacement_for_number(number) {
                    *value = replacement.into();
                }
            }
            Value::Array(items) => {
                for item in items {
                    self.json(item);
                }
            }
            Value::Object(fields) => {
                for field in fields.values_mut() {
                    self.json(field);
                }
                // A short key is left alone, so that a short secret cannot rename our own fields.
                let holds_secret =
                    |key: &str| key.len() >= MIN_PASSWORD_CHARS && self.text(key) != key;
                if fields.keys().any(|key| holds_secret(key)) {
                    *fields = std::mem::take(fields)
                        .into_iter()
                        .map(|(key, field)| (self.text(&key).into_owned(), field))
                        .collect();
                }
            }
            _ => {}
        }
    }

    fn replacement_for_number(&self, number: &Number) -> Option<String> {
        let digits = number.to_string();
        lock(&self.0)
            .iter()
            .find(|secret| secret.value.len() >= MIN_FRAGMENT_BYTES && secret.value == digits)
            .map(|secret| secret.replacement.clone())
    }
}

/// Returns true for an image in a `data:` URL. Its base64 could spell a secret by chance, and
/// masking that would corrupt the image.
fn is_inline_image(text: &str) -> bool {
    text.starts_with("data:image/") && text.contains(";base64,")
}

/// Returns a regex for every way that a URL, JSON or HTML may write one character. It works a
/// character at a time because encoders differ in which ones they escape.
fn character_pattern(character: char) -> String {
    if character.is_ascii_alphanumeric() {
        return character.into();
    }
    let percent: String = character
        .to_string()
        .bytes()
        .map(|byte| format!("%(?:25)?{byte:02x}"))
        .collect();
    let unicode: String = character
        .encode_utf16(&mut [0; 2])
        .iter()
        .map(|unit| format!(r"\\+u{unit:04x}"))
        .collect();
    let named = match character {
        '\n' => r"|\\+n",
        '\r' => r"|\\+r",
        '\t' => r"|\\+t",
        ' ' => r"|\+",
        '&' => "|&amp;",
        '<' => "|&lt;",
        '>' => "|&gt;",
        '"' => "|&quot;",
        _ => "",
    };
    let code = u32::from(character);
    // A snapshot collapses white space, so any amount of it matches.
    let plain = if character.is_whitespace() {
        r"\s*".into()
    } else {
        format!(r"\\*{}", regex::escape(&character.to_string()))
    };
    format!("(?:(?i-u:{percent}|{unicode}|&#0*{code};|&#x0*{code:x};){named}|{plain})")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_that_was_cut_short_is_masked() {
        let mask = Mask::default();
        mask.add("kumquat-rind", "K");
        assert_eq!(mask.text("key kumqu… and ku…"), "key K… and ku…");
    }

    #[test]
    fn every_encoding_of_a_password_is_masked() {
        let mask = Mask::default();
        mask.add_password("p&ss \"wörd\"/1");
        mask.add_password("short");
        let encodings = [
            "p&ss \"wörd\"/1",
            "p%26ss+%22w%C3%B6rd%22%2F1",
            "p%26ss%20%22w%c3%b6rd%22/1",
            r#"p&ss \"w\u00f6rd\"\/1"#,
            "p&amp;ss &quot;wörd&#34;/1",
        ];
        for encoded in encodings {
            assert_eq!(mask.text(&format!("a short {encoded} b")), "a short *** b");
        }
    }
}
