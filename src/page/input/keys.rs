//! Names of keys, on a US keyboard.

use std::str::FromStr;

use crate::error::closest;

/// The modifier keys that are down, in the protocol's bits.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Modifiers(pub u32);

impl Modifiers {
    pub(in crate::page) const ALT: u32 = 1;
    pub(in crate::page) const CONTROL: u32 = 2;
    pub(in crate::page) const META: u32 = 4;
    pub(in crate::page) const SHIFT: u32 = 8;

    pub fn names(self) -> Vec<&'static str> {
        let all = [
            ("Alt", Self::ALT),
            ("Control", Self::CONTROL),
            ("Meta", Self::META),
            ("Shift", Self::SHIFT),
        ];
        all.into_iter()
            .filter(|(_, bit)| self.0 & bit != 0)
            .map(|(name, _)| name)
            .collect()
    }
}

impl FromStr for Modifiers {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.split(['+', ',']).try_fold(Self(0), |held, name| {
            match name.trim().parse::<Key>()?.modifier() {
                0 => Err(format!("{name:?} is not Alt, Control, Meta or Shift")),
                bit => Ok(Self(held.0 | bit)),
            }
        })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Key {
    /// The event's `key`, `code` and `keyCode`.
    pub(in crate::page) name: String,
    pub(in crate::page) code: String,
    pub(in crate::page) number: u32,
    /// What it types.
    pub(in crate::page) text: Option<char>,
    /// The character is typed with Shift.
    pub(in crate::page) shifted: bool,
}

const NAMED: [(&str, u32); 21] = [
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

/// The keys beside the letters and digits: character, character with Shift, `code`, `keyCode`.
const SIGNS: [(char, char, &str, u32); 12] = [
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

const SHIFTED_DIGITS: &str = ")!@#$%^&*(";

impl Key {
    /// The key that types a character. One that the keyboard lacks still types it, with no code.
    pub(in crate::page) fn typing(character: char) -> Self {
        let digit = SHIFTED_DIGITS.find(character).map(|digit| digit as u32);
        let sign = SIGNS
            .iter()
            .find(|sign| sign.0 == character || sign.1 == character);
        let (code, number, shifted) = match (character, digit, sign) {
            ('\n' | '\r', ..) => return Self::named("Enter", 13),
            ('a'..='z' | 'A'..='Z', ..) => {
                let upper = character.to_ascii_uppercase();
                (format!("Key{upper}"), upper.into(), upper == character)
            }
            ('0'..='9', ..) => (format!("Digit{character}"), character.into(), false),
            (_, Some(digit), _) => (format!("Digit{digit}"), 48 + digit, true),
            (_, _, Some(&(plain, _, code, number))) => (code.into(), number, plain != character),
            _ => (String::new(), 0, false),
        };
        Self {
            name: character.into(),
            code,
            number,
            text: Some(character),
            shifted,
        }
    }

    pub(in crate::page) fn named(name: &str, number: u32) -> Self {
        let side = if matches!(number, 16..=18 | 91) {
            "Left"
        } else {
            ""
        };
        Self {
            name: name.into(),
            code: format!("{name}{side}"),
            number,
            text: (name == "Enter").then_some('\r'),
            shifted: false,
        }
    }

    /// The key as it is while Shift is down.
    pub(in crate::page) fn with_shift(&self) -> Self {
        let shifted = self.text.filter(|_| self.name != "Enter").map(|plain| {
            let digit = plain
                .to_digit(10)
                .and_then(|digit| SHIFTED_DIGITS.chars().nth(digit as usize));
            digit
                .or(SIGNS.iter().find(|sign| sign.0 == plain).map(|sign| sign.1))
                .unwrap_or(plain.to_ascii_uppercase())
        });
        shifted.map_or_else(|| self.clone(), Self::typing)
    }

    pub(in crate::page) fn modifier(&self) -> u32 {
        match self.name.as_str() {
            "Alt" => Modifiers::ALT,
            "Control" => Modifiers::CONTROL,
            "Meta" => Modifiers::META,
            "Shift" => Modifiers::SHIFT,
            _ => 0,
        }
    }
}

impl FromStr for Key {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let single = |text: &str| text.parse::<char>().ok();
        let lower = text.to_lowercase();
        let name = match lower.as_str() {
            "ctrl" | "controlleft" | "controlright" => "control",
            "cmd" | "command" | "super" | "metaleft" | "metaright" => "meta",
            "controlormeta" | "mod" => {
                if cfg!(target_os = "macos") {
                    "meta"
                } else {
                    "control"
                }
            }
            "option" | "altleft" | "altright" => "alt",
            "shiftleft" | "shiftright" => "shift",
            "return" | "numpadenter" => "enter",
            "esc" => "escape",
            "del" => "delete",
            "plus" => "+",
            "up" | "down" | "left" | "right" => &format!("arrow{lower}"),
            other => other,
        };
        let by_code = || {
            ["key", "digit", "numpad"]
                .iter()
                .find_map(|kind| single(name.strip_prefix(kind)?))
        };
        let by_sign = || {
            SIGNS
                .iter()
                .find(|sign| sign.2.eq_ignore_ascii_case(name))
                .map(|sign| sign.0)
        };
        if let Some(character) = single(text)
            .or_else(|| single(name))
            .or_else(by_code)
            .or_else(by_sign)
        {
            return Ok(Self::typing(character));
        }
        if let Some(number @ 1..=24) = name
            .strip_prefix('f')
            .and_then(|number| number.parse::<u32>().ok())
        {
            return Ok(Self::named(&format!("F{number}"), 111 + number));
        }
        NAMED.iter().find(|key| key.0.eq_ignore_ascii_case(name)).map(|key| Self::named(key.0, key.1)).ok_or_else(
            || match closest(text, NAMED.map(|key| key.0)) {
                Some(near) => format!("unknown key {text:?}; did you mean {near:?}?"),
                None => format!("unknown key {text:?}; a key is one character or a name such as Enter, and `type` types text"),
            },
        )
    }
}

/// Keys pressed together, as `Control+Shift+k`.
#[derive(Clone, Debug, PartialEq)]
pub struct Chord(pub(in crate::page) Vec<Key>);

/// With each key under its standard name.
impl std::fmt::Display for Chord {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(
            &self
                .0
                .iter()
                .map(|key| key.name.as_str())
                .collect::<Vec<_>>()
                .join("+"),
        )
    }
}

impl FromStr for Chord {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let plus = text == "+" || text.ends_with("++");
        let names = text
            .strip_suffix('+')
            .filter(|_| plus)
            .unwrap_or(text)
            .split('+');
        let mut keys: Vec<Key> = names
            .map(|name| if name.is_empty() && plus { "+" } else { name }.parse())
            .collect::<Result<_, _>>()?;
        // Control+A means the key that says A, not Shift as well.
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
