//! Keeps secrets and typed passwords out of text that is printed or saved.

use std::borrow::Cow;
use std::sync::{Arc, Mutex};

use regex::Regex;
use serde_json::Value;

use crate::deadline::lock;

/// Masking a shorter password would give it away, by blanking common words.
const SHORTEST_PASSWORD: usize = 8;

/// A shorter start of a value is as likely to be ordinary text.
const SHORTEST_START: usize = 4;

/// Clones share what they know.
#[derive(Clone, Debug, Default)]
pub struct Mask(Arc<Mutex<Vec<Hidden>>>);

#[derive(Debug)]
struct Hidden {
    value: String,
    spellings: Vec<Regex>,
    shown: String,
}

impl Hidden {
    /// A long name or message is cut with an ellipsis, which may fall inside the value.
    fn mask_cut<'a>(&self, piece: &'a str) -> Cow<'a, str> {
        let Some(kept) = piece.strip_suffix('…') else {
            return piece.into();
        };
        let ends = self
            .value
            .char_indices()
            .map(|(end, _)| end)
            .rev()
            .take_while(|end| *end >= SHORTEST_START);
        let before = ends
            .filter_map(|end| kept.strip_suffix(&self.value[..end]))
            .next();
        before.map_or(piece.into(), |before| {
            format!("{before}{}…", self.shown).into()
        })
    }
}

impl Mask {
    pub fn add_password(&self, password: &str) {
        if password.chars().count() >= SHORTEST_PASSWORD {
            self.add(password, "***");
        }
    }

    /// Replaces `value` with `shown` from now on.
    pub fn add(&self, value: &str, shown: &str) {
        let mut all = lock(&self.0);
        if value.is_empty() || all.iter().any(|hidden| hidden.value == value) {
            return;
        }
        // A long value, such as a key file, is too much for one pattern.
        let characters: Vec<char> = value.trim().chars().collect();
        let parts = characters.len().div_ceil(400).max(1);
        let pattern = |part: &[char]| {
            Regex::new(
                &part
                    .iter()
                    .map(|character| spellings(*character))
                    .collect::<String>(),
            )
            .ok()
        };
        let spellings = characters
            .chunks(characters.len().div_ceil(parts).max(1))
            .filter_map(pattern)
            .collect();
        all.push(Hidden {
            value: value.into(),
            spellings,
            shown: shown.into(),
        });
        // One secret may contain another.
        all.sort_by_key(|hidden| std::cmp::Reverse(hidden.value.len()));
    }

    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let mut text = Cow::from(text);
        for hidden in lock(&self.0).iter() {
            for spelling in &hidden.spellings {
                if let Cow::Owned(masked) =
                    spelling.replace_all(&text, regex::NoExpand(&hidden.shown))
                {
                    text = masked.into();
                }
            }
            if text.contains('…') {
                text = text
                    .split_inclusive('…')
                    .map(|piece| hidden.mask_cut(piece))
                    .collect::<String>()
                    .into();
            }
        }
        text
    }

    /// Masks every string, key and number.
    pub fn json(&self, value: &mut Value) {
        if lock(&self.0).is_empty() {
            return;
        }
        match value {
            // A picture's bytes are exempt, and could spell anything.
            Value::String(text) if text.starts_with("data:image/") && text.contains(";base64,") => {
            }
            Value::String(text) => *text = self.text(text).into_owned(),
            Value::Number(number) => {
                if let Some(hidden) = lock(&self.0)
                    .iter()
                    .find(|hidden| hidden.value.len() > 3 && hidden.value == number.to_string())
                {
                    *value = hidden.shown.clone().into();
                }
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.json(item)),
            Value::Object(fields) => {
                fields.values_mut().for_each(|field| self.json(field));
                let long = |key: &str| key.len() >= SHORTEST_PASSWORD && self.text(key) != key;
                if fields.keys().any(|key| long(key)) {
                    *fields = std::mem::take(fields)
                        .into_iter()
                        .map(|(key, field)| (self.text(&key).into_owned(), field))
                        .collect();
                }
            }
            _ => {}
        }
    }
}

/// The ways that a URL, JSON or HTML may write one character. Encoders differ in which ones they escape.
fn spellings(character: char) -> String {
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
    let (literal, code) = (regex::escape(&character.to_string()), character as u32);
    // A snapshot folds white space.
    let plain = if character.is_whitespace() {
        r"\s*".into()
    } else {
        format!(r"\\*{literal}")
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
