//! The name of a profile.

use std::fmt;
use std::str::FromStr;

const MAX_NAME_BYTES: usize = 64;

/// A profile's name. It is a single plain folder name, so it cannot point to another folder.
#[derive(Clone, Debug, PartialEq)]
pub struct Name(String);

impl Name {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for Name {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let is_allowed =
            |character: char| character.is_alphanumeric() || "-_.@".contains(character);
        if name.len() <= MAX_NAME_BYTES
            && name.starts_with(char::is_alphanumeric)
            && name.chars().all(is_allowed)
        {
            Ok(Self(name.into()))
        } else {
            Err("a name is up to 64 letters, digits and - _ . @, and starts with a letter or digit")
        }
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
