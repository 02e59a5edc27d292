//! Masks what is a credential by its name, in headers, URLs and bodies.

use std::ops::Range;
use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex::{Captures, Regex};
use serde_json::Value;

pub const MASKED: &str = "***";

/// How the names of credentials end, without case or punctuation.
const ENDINGS: &str = "token secret password passwd pwd passphrase passwordconfirmation apikey accesskey privatekey secretkey \
    auth authorization authentication csrf xsrf jwt session sessionid signature credential credentials assertion cookie";

/// How many times over a URL may be encoded inside another, and still be looked into.
const DEEPEST: usize = 4;

fn is_credential(name: &str) -> bool {
    let plain: String = name
        .chars()
        .filter(char::is_ascii_alphabetic)
        .map(|letter| letter.to_ascii_lowercase())
        .collect();
    ["pass", "otp", "sig", "cvv", "cvc"].contains(&plain.as_str())
        || ENDINGS.split(' ').any(|ending| plain.ends_with(ending))
}

/// The protocol's map of headers as a list, with a pair for each line of a repeated one.
pub fn headers(headers: &Value) -> Vec<(String, String)> {
    let lines = |(name, value): (&String, &Value)| -> Vec<_> {
        value
            .as_str()
            .unwrap_or_default()
            .split('\n')
            .map(|line| (name.clone(), header(&name.to_lowercase(), line)))
            .collect()
    };
    headers
        .as_object()
        .into_iter()
        .flatten()
        .flat_map(lines)
        .collect()
}

/// A cookie's name and attributes and an authorization's scheme stay: they are what one debugs with.
fn header(name: &str, value: &str) -> String {
    let cookie = |pair: &str| {
        pair.split_once('=').map_or(MASKED.into(), |(name, _)| {
            format!("{}={MASKED}", name.trim())
        })
    };
    match name {
        "cookie" => value.split(';').map(cookie).collect::<Vec<_>>().join("; "),
        "set-cookie" => value.split_once(';').map_or_else(
            || cookie(value),
            |(pair, rest)| format!("{};{rest}", cookie(pair)),
        ),
        "authorization" | "proxy-authorization" => match value.split_once(' ') {
            Some((scheme, _))
                if scheme.len() <= 10 && scheme.bytes().all(|byte| byte.is_ascii_alphabetic()) =>
            {
                format!("{scheme} {MASKED}")
            }
            _ => MASKED.into(),
        },
        "referer" | "location" | "content-location" | "refresh" | "link" | ":path" => url(value),
        _ if name.starts_with("access-control-") => value.into(),
        _ if is_credential(name) || name.ends_with("-key") || name.contains("-auth-") => {
            MASKED.into()
        }
        _ => value.into(),
    }
}

pub fn url(url: &str) -> String {
    let url = blank(url, user(url));
    let (place, rest) = url.split_at(url.find(['?', '#']).unwrap_or(url.len()));
    place.to_owned() + &pairs(rest, |name, _| is_credential(name) || name == "key")
}

/// Where a URL's user and password are.
fn user(url: &str) -> Option<Range<usize>> {
    static USER: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new("^[a-z]+://([^/?#]*)@").ok());
    Some(USER.as_ref()?.captures(url)?.get(1)?.range())
}

/// Masks the values that `hidden` picks by name and value, in a query or an encoded form, and in the URLs that these carry.
pub fn pairs(query: &str, hidden: impl Fn(&str, &str) -> bool) -> String {
    blank(query, hidden_values(query, &hidden, DEEPEST))
}

fn hidden_values(
    query: &str,
    hidden: &dyn Fn(&str, &str) -> bool,
    depth: usize,
) -> Vec<Range<usize>> {
    let decode = |part: &str| {
        percent_decode_str(&part.replace('+', " "))
            .decode_utf8_lossy()
            .into_owned()
    };
    let (mut found, mut end) = (Vec::new(), 0);
    for piece in query.split_inclusive(['?', '&', '#']) {
        let pair = piece.trim_end_matches(['?', '&', '#']);
        let (name, value) = pair.split_once('=').unwrap_or(("", pair));
        let start = end + pair.len() - value.len();
        end += piece.len();
        if pair.contains('=') && !value.is_empty() && hidden(&decode(name), &decode(value)) {
            found.push(start..start + value.len());
        } else if depth > 0 && value.contains('%') {
            let (inner, places) = unescape(value);
            let spans = user(&inner)
                .into_iter()
                .chain(hidden_values(&inner, hidden, depth - 1));
            found.extend(spans.map(|span| start + places[span.start]..start + places[span.end]));
        }
    }
    found
}

/// The text with its ASCII escapes undone once, and where each of its bytes, and its end, was before.
fn unescape(text: &str) -> (String, Vec<usize>) {
    let (mut plain, mut places, mut characters) = (String::new(), Vec::new(), text.char_indices());
    while let Some((at, character)) = characters.next() {
        let escape = text
            .get(at..at + 3)
            .and_then(|three| percent_decode_str(three).next());
        let escaped = escape.filter(|byte| {
            character == '%' && byte.is_ascii() && (*byte != b'%' || text[at..].starts_with("%25"))
        });
        if escaped.is_some() {
            characters.nth(1);
        }
        plain.push(escaped.map_or(character, char::from));
        places.resize(plain.len(), at);
    }
    places.push(text.len());
    (plain, places)
}

/// `spans` come in the order of their starts.
fn blank(text: &str, spans: impl IntoIterator<Item = Range<usize>>) -> String {
    let (mut shown, mut end) = (String::new(), 0);
    for span in spans {
        if let Some(kept) = text.get(end..span.start) {
            shown.extend([kept, MASKED]);
        }
        end = end.max(span.end);
    }
    shown + &text[end..]
}

/// Masks fields of JSON and of forms, and leaves the rest as it was written.
pub fn body(text: &str) -> String {
    const JSON: &str = r#"("([^"\\]{1,80})"\s*:\s*")(?:[^"\\]|\\.)+(")"#;
    const MULTIPART: &str = r#"(; name="([^"]*)"\r\n\r\n)(?s:.*?)(\r\n--)"#;
    static FIELDS: LazyLock<[Option<Regex>; 2]> =
        LazyLock::new(|| [JSON, MULTIPART].map(|pattern| Regex::new(pattern).ok()));
    let field = match text.trim_start().chars().next() {
        Some('{' | '[') => &FIELDS[0],
        Some('-') => &FIELDS[1],
        _ if text.trim().contains([' ', '\n', '<', '{']) => return text.into(),
        _ => return pairs(text, |name, _| is_credential(name)),
    };
    let mask = |found: &Captures<'_>| match is_credential(&found[2]) {
        true => format!("{}{MASKED}{}", &found[1], &found[3]),
        false => found[0].to_owned(),
    };
    field
        .as_ref()
        .map_or(text.into(), |field| field.replace_all(text, mask).into())
}

#[cfg(test)]
mod tests {
    use super::*;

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
