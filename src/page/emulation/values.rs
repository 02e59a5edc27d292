//! The values that emulation flags and steps take.

use std::str::FromStr;

/// A width and a height in CSS pixels, written `1280x720`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Size {
    pub width: u32,
    pub height: u32,
}

impl Size {
    /// The longest side that a viewport may have.
    pub const LONGEST: u32 = 16384;
}

impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let side = |text: &str| {
            text.trim()
                .parse()
                .ok()
                .filter(|px| (1..=Self::LONGEST).contains(px))
        };
        if let Some((width, height)) = text.split_once(['x', 'X', '×', ','])
            && let (Some(width), Some(height)) = (side(width), side(height))
        {
            return Ok(Self { width, height });
        }
        Err(format!(
            "expected WIDTHxHEIGHT, such as 1280x720, each from 1 to {}",
            Self::LONGEST
        ))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum ColorScheme {
    Light,
    Dark,
    NoPreference,
}

/// An HTTP header, written `Name: value`.
#[derive(Clone, Debug, PartialEq)]
pub struct Header {
    pub name: String,
    pub value: String,
}

impl Header {
    /// Returns the header, or why it could not be sent as one header.
    pub fn new(name: &str, value: &str) -> Result<Self, String> {
        let is_token =
            |byte: u8| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte);
        if name.is_empty() || !name.bytes().all(is_token) {
            return Err(format!("{name:?} is not a header's name"));
        }
        if value.contains(['\r', '\n', '\0']) {
            return Err(format!("the value of {name} has a line break"));
        }
        Ok(Self {
            name: name.into(),
            value: value.trim().into(),
        })
    }
}

impl FromStr for Header {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, value) = text.split_once(':').ok_or("expected 'Name: value'")?;
        Self::new(name.trim(), value)
    }
}

/// A user name and a password for HTTP authentication, with a site or with a proxy.
#[derive(Clone, Debug)]
pub struct Credentials {
    pub user: String,
    pub password: String,
}
