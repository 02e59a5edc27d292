//! What steps entered in forms, which a trace leaves out.

use std::collections::BTreeSet;
use std::ops::Range;

use super::Mask;
use super::redact;
use super::redact::MASKED;

/// A shorter value is masked only where it stands alone, since it is part of many words.
const SHORTEST_IN_TEXT: usize = 4;

/// Which of a step's words are values, and whether they are credentials, which no trace holds. Recordings go by this too.
pub fn positions(words: &[String]) -> (Range<usize>, bool) {
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    let is_character = |key: &str| key.trim_start_matches("Shift+").chars().count() == 1;
    match words[..] {
        ["fill" | "type", _, _, ..] | ["dialog", "accept", _] => (2..3, false),
        ["select", _, _, ..] => (2..words.len(), false),
        ["press" | "keydown" | "keyup", key, ..] if is_character(key) => (1..2, false),
        ["expect", "value", _, _, ..] => (3..4, false),
        ["set", "credentials", _, _] | ["cookies", "set", _, _, ..] => (3..4, true),
        ["storage", _, "set", _, _] => (4..5, true),
        ["set", "headers", _] => (2..3, true),
        _ => (0..0, false),
    }
}

/// A step's words as a trace shows them.
pub fn shown(words: &[String], keep_values: bool) -> Vec<String> {
    let (hidden, credential) = positions(words);
    let hide = |index: usize| hidden.contains(&index) && (credential || !keep_values);
    words
        .iter()
        .enumerate()
        .map(|(index, word)| {
            if hide(index) {
                MASKED.into()
            } else {
                word.clone()
            }
        })
        .collect()
}

#[derive(Clone, Default)]
pub struct Entered(BTreeSet<String>);

impl Entered {
    pub fn note(&mut self, words: &[String]) {
        if let (values, false) = positions(words) {
            self.0.extend(
                words[values]
                    .iter()
                    .filter(|value| !value.trim().is_empty())
                    .cloned(),
            );
        }
    }

    pub fn into_filter(self) -> Filter {
        let mask = Mask::default();
        self.0
            .iter()
            .filter(|value| value.trim().chars().count() >= SHORTEST_IN_TEXT)
            .for_each(|value| mask.add(value, MASKED));
        Filter {
            values: self.0,
            mask,
        }
    }
}

/// Takes entered values out of what the page made of them.
pub struct Filter {
    values: BTreeSet<String>,
    mask: Mask,
}

impl Filter {
    pub fn text(&self, text: &str) -> String {
        self.mask.text(text).into_owned()
    }

    /// An error quotes the value that it is about, however short.
    pub fn message(&self, message: &str) -> String {
        self.values
            .iter()
            .fold(self.text(message), |message, value| {
                message.replace(&format!("{value:?}"), MASKED)
            })
    }

    /// A form that is sent with GET puts its values in the query. The host is never one.
    pub fn url(&self, url: &str) -> String {
        let host = url.find("://").map_or(0, |scheme| scheme + 3);
        let (site, rest) = url.split_at(
            url[host..]
                .find('/')
                .map_or(url.len(), |slash| host + slash),
        );
        site.to_owned() + &self.text(&redact::pairs(rest, |_, value| self.values.contains(value)))
    }
}
