//! Decodes an HTTP body that is text in an encoding other than UTF-8.
//!
//! Secrets can be masked only in text, so such a body has to be decoded before it is shown or
//! saved. The encoding is chosen as a browser chooses it: by the byte-order mark, the
//! `Content-Type` header, or a declaration at the start of the document, in that order.

use std::sync::LazyLock;

use encoding_rs::{Encoding, UTF_8};
use regex::bytes::Regex;
use serde_json::Value;

use super::exchange::header;

/// How many bytes at the start of a document a browser searches for its encoding.
const PRESCAN_BYTES: usize = 1024;

/// Finds the encoding's name in a `Content-Type` header.
static HEADER_CHARSET: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?i-u);\s*charset="?([\w:.-]+)"#).expect("the pattern is valid")
});

/// Finds the encoding's name in an HTML, XML or CSS document.
static DOCUMENT_CHARSET: LazyLock<Regex> = LazyLock::new(|| {
    let declaration = r"<meta\s[^>]*?charset\s*=|^<\?xml\s[^>]*?encoding\s*=|^@charset";
    Regex::new(&format!(r#"(?i-u)(?:{declaration})\s*["']?([\w:.-]+)"#))
        .expect("the pattern is valid")
});

/// A body as text.
pub struct Decoded {
    pub text: String,
    /// Says what was lost, if some bytes are not valid in the encoding.
    pub loss: Option<String>,
}

impl Decoded {
    /// Returns true if the text has no NUL. One that has is binary data with a wrong content type.
    pub fn looks_like_text(&self) -> bool {
        !self.text.contains('\0')
    }
}

/// Decodes the body of `message`, which is the protocol's `Request` or `Response`. Returns `None`
/// if its content type is not a type of text.
pub fn decode(bytes: &[u8], message: &Value) -> Option<Decoded> {
    let content_type = header(&message["headers"], "content-type").unwrap_or_default();
    let mime_type = message["mimeType"]
        .as_str()
        .or(content_type.split(';').next())?;
    if !is_text_type(mime_type) {
        return None;
    }
    let declared = find_encoding(content_type.as_bytes(), &HEADER_CHARSET).or_else(|| {
        let start = &bytes[..bytes.len().min(PRESCAN_BYTES)];
        // A declaration that can be read as ASCII is not in UTF-16, even if it says so.
        // `output_encoding` turns UTF-16 into UTF-8.
        find_encoding(start, &DOCUMENT_CHARSET).map(Encoding::output_encoding)
    });
    // `decode` lets a byte-order mark override the encoding.
    let (text, encoding, had_errors) = declared.unwrap_or(UTF_8).decode(bytes);
    let mut loss = None;
    if had_errors {
        let name = encoding.name();
        loss = Some(format!(
            "the bytes that are not valid {name}, which show as U+FFFD"
        ));
    }
    Some(Decoded {
        text: text.into(),
        loss,
    })
}

pub(super) fn is_text_type(mime_type: &str) -> bool {
    let mime_type = mime_type.trim().to_ascii_lowercase();
    mime_type.starts_with("text/")
        || ["json", "xml", "script"]
            .iter()
            .any(|end| mime_type.ends_with(end))
}

/// Returns the encoding whose name the pattern's first group captures.
fn find_encoding(text: &[u8], pattern: &Regex) -> Option<&'static Encoding> {
    Encoding::for_label_no_replacement(&pattern.captures(text)?[1])
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn decoded(bytes: &[u8], content_type: &str) -> Option<Decoded> {
        decode(bytes, &json!({"headers": {"Content-Type": content_type}}))
    }

    #[test]
    fn a_byte_order_mark_overrides_the_header_which_overrides_the_document() {
        let text = |bytes: &[u8], content_type| decoded(bytes, content_type).unwrap().text;
        let document = b"<meta charset=windows-1251>\xe9";
        assert!(text(document, "text/html").ends_with('й'));
        assert!(text(document, "text/html; charset=latin1").ends_with('é'));
        assert_eq!(
            text(b"\xff\xfe\xe9\0", "text/html; charset=windows-1251"),
            "é"
        );
    }

    #[test]
    fn only_text_is_decoded_and_invalid_bytes_are_reported() {
        assert!(decoded(b"\xe9", "image/png").is_none());
        let loss = decoded(b"\xe9", "application/json").unwrap().loss;
        assert!(loss.unwrap().contains("not valid UTF-8"));
    }
}
