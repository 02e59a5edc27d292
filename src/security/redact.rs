//! Masks credentials that are recognised by their names, in headers, URLs and bodies.
//!
//! Everything else stays exactly as it was written, so that a recording still shows what was sent.

use std::ops::Range;
use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex::{Captures, Regex};
use serde_json::Value;

/// The text that replaces a credential.
pub const MASKED: &str = "***";

/// How the names of credentials end, in lower case and without punctuation.
const CREDENTIAL_SUFFIXES: &str = "token secret password passwd pwd passphrase passcode \
    passwordconfirmation apikey accesskey privatekey secretkey auth authorization authentication \
    csrf xsrf jwt session sessionid signature credential credentials assertion cookie";

/// Names of credentials that count only as a whole name, because ordinary words end in them too.
const CREDENTIAL_NAMES: [&str; 5] = ["pass", "otp", "sig", "cvv", "cvc"];

/// How many levels deep a URL that is encoded inside another is still searched.
const MAX_URL_NESTING: usize = 4;

/// A longer entry in a list of subprotocols is taken for a token.
const MAX_SUBPROTOCOL_LENGTH: usize = 30;

/// Finds a string field of JSON. It captures the text before the value, the name, and the text after.
static JSON_FIELD: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#"("([^"\\]{1,80})"\s*:\s*")(?:[^"\\]|\\.)+(")"#).ok());

/// The characters that end a `name=value` pair in a URL.
const PAIR_SEPARATORS: [char; 3] = ['?', '&', '#'];

/// Returns true if a header, parameter or field with this name usually holds a credential.
pub fn is_credential(name: &str) -> bool {
    let letters: String = name
        .chars()
        .filter(char::is_ascii_alphabetic)
        .map(|letter| letter.to_ascii_lowercase())
        .collect();
    CREDENTIAL_NAMES.contains(&letters.as_str())
        || CREDENTIAL_SUFFIXES
            .split(' ')
            .any(|suffix| letters.ends_with(suffix))
}

/// Returns the protocol's map of headers as a masked list. The protocol joins the values of a
/// repeated header with newlines, and each of them gets a pair of its own.
pub fn headers(headers: &Value) -> Vec<(String, String)> {
    let mut masked = Vec::new();
    for (name, value) in headers.as_object().into_iter().flatten() {
        for line in value.as_str().unwrap_or_default().split('\n') {
            masked.push((name.clone(), header(&name.to_lowercase(), line)));
        }
    }
    masked
}

/// Returns true if a header of this name usually holds a credential.
pub fn is_credential_header(name: &str) -> bool {
    header(&name.to_lowercase(), "value") != "value"
}

/// Masks the value of a header whose name is in lower case. A cookie's name and attributes and an
/// authorization's scheme stay, because they are needed for debugging.
fn header(name: &str, value: &str) -> String {
    match name {
        "cookie" => value.split(';').map(cookie).collect::<Vec<_>>().join("; "),
        "set-cookie" => match value.split_once(';') {
            Some((pair, attributes)) => format!("{};{attributes}", cookie(pair)),
            None => cookie(value),
        },
        "authorization" | "proxy-authorization" => match value.split_once(' ') {
            Some((scheme, _))
                if scheme.len() <= 10 && scheme.bytes().all(|byte| byte.is_ascii_alphabetic()) =>
            {
                format!("{scheme} {MASKED}")
            }
            _ => MASKED.into(),
        },
        "referer" | "location" | "content-location" | "refresh" | "link" | ":path" => url(value),
        "sec-websocket-protocol" => subprotocols(value),
        _ if name.starts_with("access-control-") => value.into(),
        _ if is_credential(name) || name.ends_with("-key") || name.contains("-auth-") => {
            MASKED.into()
        }
        _ => value.into(),
    }
}

/// Masks the long entries in a WebSocket's list of subprotocols. A page cannot give a socket any
/// other header, so it often sends its token as one of these.
fn subprotocols(list: &str) -> String {
    let mut names: Vec<_> = list.split(',').map(str::trim).collect();
    for name in &mut names {
        if name.len() > MAX_SUBPROTOCOL_LENGTH {
            *name = MASKED;
        }
    }
    names.join(", ")
}

/// Masks the value in a cookie's `name=value`.
fn cookie(pair: &str) -> String {
    match pair.split_once('=') {
        Some((name, _)) => format!("{}={MASKED}", name.trim()),
        None => MASKED.into(),
    }
}

/// Masks a URL's user and password, and the credentials in its query and fragment.
pub fn url(url: &str) -> String {
    let url = mask_spans(url, userinfo_span(url));
    let (base, rest) = url.split_at(url.find(['?', '#']).unwrap_or(url.len()));
    base.to_owned() + &pairs(rest, |name, _| is_credential(name) || name == "key")
}

/// Returns the position of a URL's `user:password`, if it has one.
fn userinfo_span(url: &str) -> Option<Range<usize>> {
    static USERINFO: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new("^[a-z]+://([^/?#]*)@").ok());
    Some(USERINFO.as_ref()?.captures(url)?.get(1)?.range())
}

/// Masks values in a query or a URL-encoded form, and in any URLs that are encoded inside it.
/// `is_secret` is given each decoded name and value.
pub fn pairs(query: &str, is_secret: impl Fn(&str, &str) -> bool) -> String {
    mask_spans(query, secret_spans(query, &is_secret, MAX_URL_NESTING))
}

/// Returns the positions of the values to mask, looking `depth` levels into encoded values.
fn secret_spans(
    query: &str,
    is_secret: &dyn Fn(&str, &str) -> bool,
    depth: usize,
) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    let mut piece_start = 0;
    for piece in query.split_inclusive(PAIR_SEPARATORS) {
        let pair = piece.trim_end_matches(PAIR_SEPARATORS);
        let (name, value) = pair.split_once('=').unwrap_or(("", pair));
        let start = piece_start + pair.len() - value.len();
        piece_start += piece.len();
        if pair.contains('=')
            && !value.is_empty()
            && is_secret(&form_decode(name), &form_decode(value))
        {
            spans.push(start..start + value.len());
        } else if depth > 0 && value.contains('%') {
            let (inner, offsets) = unescape(value);
            let inner_spans = secret_spans(&inner, is_secret, depth - 1);
            for span in userinfo_span(&inner).into_iter().chain(inner_spans) {
                spans.push(start + offsets[span.start]..start + offsets[span.end]);
            }
        }
    }
    spans
}

fn form_decode(text: &str) -> String {
    percent_decode_str(&text.replace('+', " "))
        .decode_utf8_lossy()
        .into_owned()
}

/// Decodes one level of percent escapes, for ASCII characters only. Also returns the offset in
/// `text` of each byte of the result, and of its end.
fn unescape(text: &str) -> (String, Vec<usize>) {
    let mut decoded = String::new();
    let mut offsets = Vec::new();
    let mut characters = text.char_indices();
    while let Some((offset, character)) = characters.next() {
        if let Some(escaped) = leading_ascii_escape(&text[offset..]) {
            decoded.push(escaped);
            // Skip the two hex digits.
            characters.nth(1);
        } else {
            decoded.push(character);
        }
        offsets.resize(decoded.len(), offset);
    }
    offsets.push(text.len());
    (decoded, offsets)
}

/// Returns the ASCII character whose percent escape starts the text, if one does.
fn leading_ascii_escape(text: &str) -> Option<char> {
    let digits = text.strip_prefix('%')?.get(..2)?;
    if !digits.bytes().all(|digit| digit.is_ascii_hexdigit()) {
        return None;
    }
    let byte = u8::from_str_radix(digits, 16).ok()?;
    byte.is_ascii().then_some(byte.into())
}

/// Replaces each span with [`MASKED`]. The spans must be sorted by their starts, and may overlap.
fn mask_spans(text: &str, spans: impl IntoIterator<Item = Range<usize>>) -> String {
    let mut masked = String::new();
    let mut end = 0;
    for span in spans {
        if let Some(between) = text.get(end..span.start) {
            masked.push_str(between);
            masked.push_str(MASKED);
        }
        end = end.max(span.end);
    }
    masked + &text[end..]
}

/// Masks the credentials in a body that is JSON, a multipart form or a URL-encoded form. Any other
/// body is returned as it is.
pub fn body(text: &str) -> String {
    // It has the same three groups as `JSON_FIELD`.
    static MULTIPART_FIELD: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r#"(; name="([^"]*)"\r\n\r\n)(?s:.*?)(\r\n--)"#).ok());
    let pattern = match text.trim_start().chars().next() {
        Some('{' | '[') => JSON_FIELD.as_ref(),
        Some('-') => MULTIPART_FIELD.as_ref(),
        _ if text.trim().contains([' ', '\n', '<', '{']) => None,
        _ => return pairs(text, |name, _| is_credential(name)),
    };
    match pattern {
        Some(pattern) => pattern.replace_all(text, mask_field).into(),
        None => text.into(),
    }
}

/// Masks the credentials in a WebSocket's message. Besides what a body may be, that is JSON after a
/// prefix (Socket.IO), JSON inside a JSON string (SockJS), or lines of headers (STOMP).
pub fn socket_message(text: &str) -> String {
    // These have the same three groups as `JSON_FIELD`.
    static QUOTED_JSON_FIELD: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r#"(\\"([^"\\]{1,80})\\"\s*:\s*\\")(?:[^"\\]|\\\\\\.|\\[^"])+(\\")"#).ok()
    });
    static HEADER_LINE: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r#"((?:\n|\\n)([\w-]{1,80}):)[^\r\n\\]+()"#).ok());
    let mut masked = body(text);
    for pattern in [&JSON_FIELD, &QUOTED_JSON_FIELD, &HEADER_LINE] {
        if let Some(pattern) = pattern.as_ref() {
            masked = pattern.replace_all(&masked, mask_field).into();
        }
    }
    masked
}

fn mask_field(field: &Captures<'_>) -> String {
    if is_credential(&field[2]) {
        format!("{}{MASKED}{}", &field[1], &field[3])
    } else {
        field[0].to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_socket_message_is_masked_in_each_common_framing() {
        for framing in [
            r#"{"auth":"VALUE","n":1}"#,
            r#"42["login",{"user":"ann","password":"VALUE"}]"#,
            r#"a["{\"token\":\"VALUE\",\"user\":\"ann\"}"]"#,
            "CONNECT\nlogin:ann\npasscode:VALUE\n\n\0",
            r#"["CONNECT\nAuthorization:VALUE\nhost:a\n\n\u0000"]"#,
        ] {
            let masked = socket_message(&framing.replace("VALUE", "blue 42"));
            assert_eq!(masked, framing.replace("VALUE", MASKED));
        }
    }

    #[test]
    fn credentials_go_and_the_rest_stays() {
        let headers = [
            ("authorization", "Bearer abc", "Bearer ***"),
            ("authorization", "abc", "***"),
            ("cookie", "a=1; b=2=3", "a=***; b=***"),
            (
                "set-cookie",
                "a=1; Path=/; HttpOnly",
                "a=***; Path=/; HttpOnly",
            ),
            ("x-goog-api-key", "abc", "***"),
            ("x-csrftoken", "abc", "***"),
            (":authority", "a.test", "a.test"),
            ("access-control-allow-credentials", "true", "true"),
            (
                "location",
                "https://ann:pw@a.test/?q=1&api_key=2#id_token=3",
                "https://***@a.test/?q=1&api_key=***#id_token=***",
            ),
        ];
        for (name, value, shown) in headers {
            assert_eq!(header(name, value), shown);
        }
        let bodies = [
            (
                r#"{"author": "Ann", "a": {"accessToken": "x\"y"}}"#,
                r#"{"author": "Ann", "a": {"accessToken": "***"}}"#,
            ),
            (
                "user=ann&user%5Bpassword%5D=pw",
                "user=ann&user%5Bpassword%5D=***",
            ),
            (
                "--b\r\nX: y; name=\"pwd\"\r\n\r\npw\r\n--b--",
                "--b\r\nX: y; name=\"pwd\"\r\n\r\n***\r\n--b--",
            ),
            ("let token=next()", "let token=next()"),
        ];
        for (text, shown) in bodies {
            assert_eq!(body(text), shown);
        }
    }

    #[test]
    fn a_url_inside_another_is_masked_in_its_own_spelling() {
        let urls = [
            (
                "/r?to=/y%3Faccess_token%3Dabc%26q%3D%93é&n=1",
                "/r?to=/y%3Faccess_token%3D***%26q%3D%93é&n=1",
            ),
            (
                "/r?to=%2fr%3fto%3d%252Fy%253Fkey%253Da%2525b",
                "/r?to=%2fr%3fto%3d%252Fy%253Fkey%253D***",
            ),
            (
                "/r?to=https%3A%2F%2Fann%3Apw%40a.test%2F",
                "/r?to=https%3A%2F%2F***%40a.test%2F",
            ),
            (
                "/r?q=100%&token&r=token%20x%3",
                "/r?q=100%&token&r=token%20x%3",
            ),
        ];
        for (written, shown) in urls {
            assert_eq!(url(written), shown);
        }
    }

    crate::property! {
        fn masking_twice_is_masking_once(written in "(%|25|3D|3F|26|40|=|&|\\?|é|key|a://){0,16}") {
            assert_eq!(url(&url(&written)), url(&written));
        }
    }
}
