//! Keeps secrets and typed passwords out of text that is printed or saved.
//!
//! A [`Mask`] holds the values to hide. It compiles each into a pattern that also matches the value
//! as a URL, JSON or HTML would encode it, because a page often repeats a value in those forms.
//!
//! A password may be a common word. So the mask also knows the text that is ours and has to stay as
//! it is: the paths of our files, our pictures, and the placeholders of secrets.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::HashSet;
use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock};

use regex::Regex;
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
pub struct Mask(Arc<Mutex<Contents>>);

#[derive(Debug, Default)]
struct Contents {
    secrets: Vec<Secret>,
    /// Our own texts. A secret that lies wholly inside one is there by chance, and stays.
    own_texts: HashSet<String>,
    /// The file names that the caller made from a secret, so that it is not there by chance.
    secret_names: HashSet<String>,
    /// The hashes of our pictures' `data:` URLs.
    own_pictures: HashSet<u64>,
}

impl Contents {
    /// Returns true if this part of the text lies inside one of our own texts.
    fn is_own(&self, text: &str, part: &Range<usize>) -> bool {
        let found = &text[part.clone()];
        let surrounds = |own: &str| {
            own.match_indices(found).any(|(offset, _)| {
                let start = part.start.checked_sub(offset);
                start
                    .and_then(|start| text.get(start..))
                    .is_some_and(|rest| rest.starts_with(own))
            })
        };
        self.own_texts.iter().any(|own| surrounds(own))
    }

    fn hash(&self, picture: &str) -> u64 {
        self.own_pictures.hasher().hash_one(picture)
    }
}

/// One place where a secret was found.
pub struct Found<'a> {
    /// The secret as it was added.
    pub value: &'a str,
    /// The text that usually stands in for it.
    pub replacement: &'a str,
    pub before: &'a str,
    pub after: &'a str,
}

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

    /// Returns where the start of the secret stands before an ellipsis. Long names and messages are
    /// truncated, and the cut may fall inside the secret.
    fn truncated_in(&self, text: &str) -> Vec<Range<usize>> {
        let mut parts = Vec::new();
        let mut piece_start = 0;
        for (cut, ellipsis) in text.match_indices('…') {
            let piece = &text[piece_start..cut];
            piece_start = cut + ellipsis.len();
            let mut lengths = self.value.char_indices().rev().map(|(end, _)| end);
            let is_shown =
                |end: &usize| *end >= MIN_FRAGMENT_BYTES && piece.ends_with(&self.value[..*end]);
            parts.extend(lengths.find(is_shown).map(|length| cut - length..cut));
        }
        parts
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
        let mut contents = lock(&self.0);
        contents.own_texts.insert(replacement.into());
        let secrets = &mut contents.secrets;
        if value.is_empty() || secrets.iter().any(|secret| secret.value == value) {
            return;
        }
        secrets.push(Secret::new(value, replacement));
        // The longest goes first, because one secret may contain another.
        secrets.sort_by_key(|secret| Reverse(secret.value.len()));
    }

    /// Leaves a text of our own, such as the path of a file that we wrote, as it is wherever it
    /// appears whole.
    pub fn keep(&self, text: &str) {
        let mut contents = lock(&self.0);
        if !contents.secret_names.iter().any(|name| text.contains(name)) {
            contents.own_texts.insert(text.into());
        }
    }

    /// Notes a file name that was made from a secret. A path with that name is masked after all.
    pub fn never_keep(&self, name: &str) {
        lock(&self.0).secret_names.insert(name.into());
    }

    /// Leaves the `data:` URL of one of our pictures as it is. Its base64 could spell a secret by
    /// chance, and masking that would corrupt the picture.
    pub fn keep_picture(&self, url: &str) {
        let mut contents = lock(&self.0);
        let hash = contents.hash(url);
        contents.own_pictures.insert(hash);
    }

    fn is_own_picture(&self, text: &str) -> bool {
        let contents = lock(&self.0);
        text.starts_with("data:image/") && contents.own_pictures.contains(&contents.hash(text))
    }

    /// Returns the text with every secret replaced.
    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.replace(text, |found| Some(found.replacement.into()))
    }

    /// Replaces each secret with what `choose` returns for it, and leaves it if that is `None`.
    /// `choose` must not use this mask.
    pub fn replace<'a>(
        &self,
        text: &'a str,
        mut choose: impl FnMut(Found<'_>) -> Option<String>,
    ) -> Cow<'a, str> {
        let contents = lock(&self.0);
        let mut text = Cow::from(text);
        for secret in &contents.secrets {
            // The last pass, which has no pattern, is for the secret cut short.
            for pattern in secret.patterns.iter().map(Some).chain([None]) {
                let parts = match pattern {
                    Some(pattern) => pattern.find_iter(&text).map(|it| it.range()).collect(),
                    None => secret.truncated_in(&text),
                };
                let mut masked = String::new();
                let mut end = 0;
                for part in parts.iter().filter(|part| !contents.is_own(&text, part)) {
                    let found = Found {
                        value: &secret.value,
                        replacement: &secret.replacement,
                        before: &text[..part.start],
                        after: &text[part.end..],
                    };
                    if let Some(replacement) = choose(found) {
                        masked.extend([&text[end..part.start], replacement.as_str()]);
                        end = part.end;
                    }
                }
                if end > 0 {
                    text = (masked + &text[end..]).into();
                }
            }
        }
        text
    }

    /// Masks every string, key and number in a JSON value.
    pub fn json(&self, value: &mut Value) {
        if lock(&self.0).secrets.is_empty() {
            return;
        }
        match value {
            Value::String(text) if self.is_own_picture(text) => {}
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
            .secrets
            .iter()
            .find(|secret| secret.value.len() >= MIN_FRAGMENT_BYTES && secret.value == digits)
            .map(|secret| secret.replacement.clone())
    }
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
    fn only_our_own_text_keeps_a_secret() {
        let mask = Mask::default();
        mask.add("secret", "{{secret.A}}");
        mask.add_password("out/password.png!");
        mask.add_password("password");
        mask.keep("out/password.png");
        mask.never_keep("a-secret.txt");
        mask.keep("out/a-secret.txt");
        for (text, masked) in [
            ("Saved out/password.png", "Saved out/password.png"),
            ("out/password.png! password.png", "*** ***.png"),
            ("out/a-secret.txt", "out/a-{{secret.A}}.txt"),
            ("{{secret.A}}", "{{secret.A}}"),
        ] {
            assert_eq!(mask.text(text), masked);
        }
        let ours = "data:image/png;base64,AApassword";
        mask.keep_picture(ours);
        let mut json = serde_json::json!([ours, "data:image/png;base64,password"]);
        mask.json(&mut json);
        assert_eq!(json, serde_json::json!([ours, "data:image/png;base64,***"]));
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
