//! Parses the names of keys and key combinations, and maps them to a US keyboard.

use std::fmt;
use std::str::FromStr;

use crate::error::closest;

/// The name and `keyCode` of each key that is known by a name, apart from F1 to F24.
const NAMED_KEYS: [(&str, u32); 21] = [
    ("Backspace", 8),
    ("Tab", 9),
    ("Enter", 13),
    ("Shift", 16),
    ("Control", 17),
    ("Alt", 18),
    ("Pause", 19),
    ("CapsLock", 20),
    ("Escape", 27),
    ("PageUp", 33),
    ("PageDown", 34),
    ("End", 35),
    ("Home", 36),
    ("ArrowLeft", 37),
    ("ArrowUp", 38),
    ("ArrowRight", 39),
    ("ArrowDown", 40),
    ("Insert", 45),
    ("Delete", 46),
    ("Meta", 91),
    ("ContextMenu", 93),
];

/// The punctuation keys and the space bar. Each row has the character, the character with Shift,
/// the `code` and the `keyCode`.
const PUNCTUATION_KEYS: [(char, char, &str, u32); 12] = [
    (' ', ' ', "Space", 32),
    (';', ':', "Semicolon", 186),
    ('=', '+', "Equal", 187),
    (',', '<', "Comma", 188),
    ('-', '_', "Minus", 189),
    ('.', '>', "Period", 190),
    ('/', '?', "Slash", 191),
    ('`', '~', "Backquote", 192),
    ('[', '{', "BracketLeft", 219),
    ('\\', '|', "Backslash", 220),
    (']', '}', "BracketRight", 221),
    ('\'', '"', "Quote", 222),
];

/// What the digit keys, from 0 to 9, type with Shift.
const SHIFTED_DIGITS: &str = ")!@#$%^&*(";

/// The `keyCode` of F1. Those of F2 to F24 follow it.
const F1_KEY_CODE: u32 = 112;

/// A set of modifier keys, as the protocol's bit mask.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Modifiers(pub u32);

impl Modifiers {
    pub(super) const ALT: u32 = 1;
    pub(super) const CONTROL: u32 = 2;
    pub(super) const META: u32 = 4;
    pub(super) const SHIFT: u32 = 8;

    /// The name of each modifier key, with its bit.
    const BY_NAME: [(&str, u32); 4] = [
        ("Alt", Self::ALT),
        ("Control", Self::CONTROL),
        ("Meta", Self::META),
        ("Shift", Self::SHIFT),
    ];

    /// Returns the names of the keys in the set.
    pub fn names(self) -> Vec<&'static str> {
        Self::BY_NAME
            .into_iter()
            .filter(|(_, bit)| self.0 & bit != 0)
            .map(|(name, _)| name)
            .collect()
    }

    /// Returns the keys in the set.
    pub(super) fn keys(self) -> Vec<Key> {
        let names = self.names().into_iter();
        names.filter_map(|name| name.parse().ok()).collect()
    }

    /// Returns true if a key that is pressed with these is a shortcut, and types nothing.
    pub(super) fn makes_shortcut(self) -> bool {
        self.0 & !Self::SHIFT != 0
    }
}

impl FromStr for Modifiers {
    type Err = String;

    /// Parses names that are separated by `+` or `,`.
    fn from_str(text: &str) -> Result<Self, String> {
        let mut bits = 0;
        for name in text.split(['+', ',']) {
            let bit = name.trim().parse::<Key>()?.modifier();
            if bit == 0 {
                return Err(format!("{name:?} is not Alt, Control, Meta or Shift"));
            }
            bits |= bit;
        }
        Ok(Self(bits))
    }
}

/// A key, with what a `KeyboardEvent` says about it.
#[derive(Clone, Debug, PartialEq)]
pub struct Key {
    /// The event's `key`, such as `a` or `Enter`.
    pub name: String,
    /// The event's `code`, which names the physical key, such as `KeyA`.
    pub(super) code: String,
    /// The event's `keyCode`.
    pub(super) number: u32,
    /// The character that the key types, if any.
    pub(super) text: Option<char>,
    /// Whether Shift is needed to type the character.
    pub(super) shifted: bool,
}

impl Key {
    /// Returns the key that types a character. For a character that a US keyboard lacks, the key
    /// types it all the same, but has no `code` or `keyCode`.
    pub(super) fn typing(character: char) -> Self {
        if matches!(character, '\n' | '\r') {
            return Self::named("Enter", 13);
        }
        let mut key = Self {
            name: character.into(),
            code: String::new(),
            number: 0,
            text: Some(character),
            shifted: false,
        };
        if character.is_ascii_alphabetic() {
            let upper = character.to_ascii_uppercase();
            key.code = format!("Key{upper}");
            key.number = upper.into();
            key.shifted = character == upper;
        } else if character.is_ascii_digit() {
            key.code = format!("Digit{character}");
            key.number = character.into();
        } else if let Some(digit) = SHIFTED_DIGITS.find(character) {
            key.code = format!("Digit{digit}");
            key.number = u32::from('0') + digit as u32;
            key.shifted = true;
        } else if let Some(&(plain, _, code, number)) = PUNCTUATION_KEYS
            .iter()
            .find(|(plain, shifted, ..)| character == *plain || character == *shifted)
        {
            key.code = code.into();
            key.number = number;
            key.shifted = character != plain;
        }
        key
    }

    /// Returns the key with this name and `keyCode`. Of a modifier's two keys it is the left one.
    pub(super) fn named(name: &str, number: u32) -> Self {
        let is_modifier = matches!(number, 16..=18 | 91);
        let side = if is_modifier { "Left" } else { "" };
        Self {
            name: name.into(),
            code: format!("{name}{side}"),
            number,
            text: (name == "Enter").then_some('\r'),
            shifted: false,
        }
    }

    /// Returns the key as it is while Shift is down.
    pub(super) fn with_shift(&self) -> Self {
        match self.text {
            Some(character) if self.name != "Enter" => Self::typing(shifted_character(character)),
            _ => self.clone(),
        }
    }

    /// Returns the key's bit in [`Modifiers`], or 0 if it is not a modifier.
    pub(super) fn modifier(&self) -> u32 {
        let found = Modifiers::BY_NAME
            .iter()
            .find(|(name, _)| *name == self.name);
        found.map_or(0, |(_, bit)| *bit)
    }
}

/// Returns what the key for a character types with Shift.
fn shifted_character(character: char) -> char {
    if let Some(digit) = character.to_digit(10) {
        return SHIFTED_DIGITS.as_bytes()[digit as usize].into();
    }
    match PUNCTUATION_KEYS
        .iter()
        .find(|(plain, ..)| *plain == character)
    {
        Some((_, shifted, ..)) => *shifted,
        None => character.to_ascii_uppercase(),
    }
}

impl FromStr for Key {
    type Err = String;

    /// Parses a character, a key's name, a `code` or a common alias. Only for a single character
    /// does case matter.
    fn from_str(text: &str) -> Result<Self, String> {
        if let Ok(character) = text.parse::<char>() {
            return Ok(Self::typing(character));
        }
        let lowercase = text.to_lowercase();
        let name = resolve_alias(&lowercase);
        if let Some(character) = character_named(name) {
            return Ok(Self::typing(character));
        }
        if let Some(digits) = name.strip_prefix('f')
            && let Ok(number @ 1..=24) = digits.parse::<u32>()
        {
            return Ok(Self::named(&format!("F{number}"), F1_KEY_CODE + number - 1));
        }
        if let Some(&(name, number)) = NAMED_KEYS
            .iter()
            .find(|(known, _)| known.eq_ignore_ascii_case(name))
        {
            return Ok(Self::named(name, number));
        }
        Err(match closest(text, NAMED_KEYS.map(|(name, _)| name)) {
            Some(near) => format!("unknown key {text:?}; did you mean {near:?}?"),
            None => format!(
                "unknown key {text:?}; a key is one character or a name such as Enter, and `type` \
                 types text"
            ),
        })
    }
}

/// Returns the standard name for another name of a key. Both are in lower case.
fn resolve_alias(name: &str) -> &str {
    match name {
        "controlormeta" | "mod" if cfg!(target_os = "macos") => "meta",
        "controlormeta" | "mod" | "ctrl" | "controlleft" | "controlright" => "control",
        "cmd" | "command" | "super" | "metaleft" | "metaright" => "meta",
        "option" | "altleft" | "altright" => "alt",
        "shiftleft" | "shiftright" => "shift",
        "return" | "numpadenter" => "enter",
        "esc" => "escape",
        "del" => "delete",
        "plus" => "+",
        "up" => "arrowup",
        "down" => "arrowdown",
        "left" => "arrowleft",
        "right" => "arrowright",
        other => other,
    }
}

/// Returns the character that a name in lower case stands for, such as `+`, `keya` or `slash`.
fn character_named(name: &str) -> Option<char> {
    for prefix in ["", "key", "digit", "numpad"] {
        if let Some(rest) = name.strip_prefix(prefix)
            && let Ok(character) = rest.parse()
        {
            return Some(character);
        }
    }
    let (character, ..) = PUNCTUATION_KEYS
        .iter()
        .find(|(_, _, code, _)| code.eq_ignore_ascii_case(name))?;
    Some(*character)
}

/// Keys that are pressed together, such as `Control+Shift+k`.
#[derive(Clone, Debug, PartialEq)]
pub struct Chord(pub(super) Vec<Key>);

impl fmt::Display for Chord {
    /// Writes each key under its standard name.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.0.iter().map(|key| key.name.as_str()).collect();
        f.write_str(&names.join("+"))
    }
}

impl FromStr for Chord {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // In `+` and `Control++`, the last plus sign is a key and not a separator.
        let ends_with_plus_key = text == "+" || text.ends_with("++");
        let names = if ends_with_plus_key {
            &text[..text.len() - 1]
        } else {
            text
        };
        let mut keys = Vec::new();
        for name in names.split('+') {
            if name.is_empty() && ends_with_plus_key {
                keys.push(Key::typing('+'));
            } else {
                keys.push(name.parse()?);
            }
        }
        // `Control+A` means the key that is labelled A, without Shift.
        if let [_, .., last] = &mut keys[..]
            && let Some(letter) = last.text.filter(char::is_ascii_uppercase)
        {
            *last = Key::typing(letter.to_ascii_lowercase());
        }
        Ok(Self(keys))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chords_name_their_keys() {
        let cases = [
            ("ctrl+A", "ControlLeft KeyA"),
            ("Control++", "ControlLeft Equal"),
            ("+", "Equal"),
            ("Shift+F5", "ShiftLeft F5"),
            ("space", "Space"),
            ("Down", "ArrowDown"),
            ("?", "Slash"),
        ];
        for (text, codes) in cases {
            let keys = text.parse::<Chord>().unwrap().0;
            assert_eq!(
                keys.iter()
                    .map(|key| key.code.as_str())
                    .collect::<Vec<_>>()
                    .join(" "),
                codes
            );
        }
        assert!("Entr".parse::<Chord>().unwrap_err().contains("\"Enter\""));
        assert!("Control+".parse::<Chord>().is_err());
    }
}
