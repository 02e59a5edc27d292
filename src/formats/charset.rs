//! Reads a body that is text, but not UTF-8.

use std::sync::LazyLock;

use encoding_rs::{Encoding, UTF_8};
use regex::bytes::Regex;
use serde_json::Value;

use super::exchange::header;

/// How far into a document a browser looks for its encoding.
const PRESCAN: usize = 1024;

pub struct Decoded {
    pub text: String,
    /// What was lost, if some bytes mean nothing in the encoding.
    pub loss: Option<String>,
}

impl Decoded {
    /// Otherwise its type is wrong.
    pub fn looks_like_text(&self) -> bool {
        !self.text.contains('\0')
    }
}

/// `message` is the request or the response, as the protocol gives it. `None`: its type is not one of text.
pub fn decode(bytes: &[u8], message: &Value) -> Option<Decoded> {
    let declared = header(&message["headers"], "content-type").unwrap_or_default();
    let kind = message["mimeType"]
        .as_str()
        .or(declared.split(';').next())?
        .trim()
        .to_ascii_lowercase();
    if !kind.starts_with("text/")
        && !["json", "xml", "script"]
            .iter()
            .any(|end| kind.ends_with(end))
    {
        return None;
    }
    // What could be read as ASCII is not UTF-16, whatever it says.
    let own =
        || named(&bytes[..bytes.len().min(PRESCAN)], &IN_DOCUMENT).map(Encoding::output_encoding);
    // A byte-order mark wins over both.
    let (text, encoding, lossy) = named(declared.as_bytes(), &IN_HEADER)
        .or_else(own)
        .unwrap_or(UTF_8)
        .decode(bytes);
    let loss = lossy.then(|| {
        format!(
            "the bytes that are not valid {}, which show as U+FFFD",
            encoding.name()
        )
    });
    Some(Decoded {
        text: text.into(),
        loss,
    })
}

static IN_HEADER: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#"(?i-u);\s*charset="?([\w:.-]+)"#).ok());
static IN_DOCUMENT: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r#"(?i-u)(?:<meta\s[^>]*?charset\s*=|^<\?xml\s[^>]*?encoding\s*=|^@charset)\s*["']?([\w:.-]+)"#).ok()
});

fn named(text: &[u8], pattern: &Option<Regex>) -> Option<&'static Encoding> {
    Encoding::for_label_no_replacement(&pattern.as_ref()?.captures(text)?[1])
}
