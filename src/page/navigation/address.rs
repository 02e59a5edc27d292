//! Turns what a person would type into an address bar into a URL.

use std::path::Path;
use std::str::FromStr;

use url::Url;

use crate::error::shorten;
use crate::security::PathAllowlist;

/// A URL, a host without a scheme, or the path of a file.
#[derive(Clone, Debug, PartialEq)]
pub struct Address(pub Url);

impl Address {
    /// Returns true if the URL is itself code, or a page that may hold some.
    pub fn is_script(&self) -> bool {
        ["javascript", "data"].contains(&self.0.scheme())
    }
}

impl FromStr for Address {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        if let Some(url) = parse_file(text)? {
            return Ok(Self(url));
        }
        match parse_url(text) {
            Ok(url) => Ok(Self(url)),
            Err(cause) => Err(format!(
                "{:?} is not a URL or a file: {cause}",
                shorten(text, 200)
            )),
        }
    }
}

/// Returns the URL of the file that `text` names, or `None` if it is not meant as a file.
fn parse_file(text: &str) -> Result<Option<Url>, String> {
    let (path, query_and_fragment) = text.split_at(text.find(['?', '#']).unwrap_or(text.len()));
    let is_explicit_path = text.starts_with(['/', '.', '~']) && !text.starts_with("//");
    let existing = |path: &str| {
        let resolved = PathAllowlist::admit_parsed(path.as_ref())?
            .canonicalize()
            .ok()?;
        // A folder may have a site's name, as `wget -r` leaves it, so only an explicit path opens one.
        if !is_explicit_path && !Path::new(path).is_file() {
            return None;
        }
        Url::from_file_path(resolved).ok()
    };
    let found = existing(text).or_else(|| existing(path)?.join(query_and_fragment).ok());
    if found.is_some() || !is_explicit_path {
        return Ok(found);
    }
    // A path outside the allowed ones is refused when it is opened. The same happens whether or not
    // the file exists, so that the error does not reveal which.
    if let Ok(absolute) = std::path::absolute(path)
        && PathAllowlist::admit_parsed(&absolute).is_none()
        && let Ok(url) = Url::from_file_path(absolute)
    {
        return Ok(Some(url));
    }
    Err(format!("there is no file at {}", shorten(text, 200)))
}

/// Parses a URL. Without a scheme, a local host, an IP address or a port other than 443 means HTTP,
/// and anything else HTTPS.
fn parse_url(text: &str) -> Result<Url, url::ParseError> {
    let (head, rest) = text.split_once(':').unwrap_or((text, ""));
    let after_colon = rest.split(['/', '?', '#']).next().unwrap_or_default();
    let has_number = after_colon.parse::<u16>().is_ok();
    let has_scheme = !rest.is_empty()
        && !has_number
        && head.starts_with(char::is_alphabetic)
        && !head.contains(['/', '.', '?']);
    if has_scheme {
        return Url::parse(text);
    }
    let bare = text.trim_start_matches("//");
    let http = Url::parse(&format!("http://{bare}"))?;
    let is_remote_name = http
        .domain()
        .is_some_and(|name| name != "localhost" && !name.ends_with(".localhost"));
    let has_port = has_number && !head.contains('/');
    if is_remote_name && (!has_port || http.port() == Some(443)) {
        return Url::parse(&format!("https://{bare}"));
    }
    Ok(http)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_scheme_is_guessed() {
        let cases = [
            ("example.com/a?b=c:1", "https://example.com/a?b=c:1"),
            ("example.com:8080", "http://example.com:8080/"),
            ("example.com:443/a", "https://example.com/a"),
            ("localhost/a", "http://localhost/a"),
            ("localhost:3000", "http://localhost:3000/"),
            ("127.0.0.1", "http://127.0.0.1/"),
            ("[::1]:81/a", "http://[::1]:81/a"),
            ("about:blank", "about:blank"),
            (" HTTP://Example.com ", "http://example.com/"),
            ("src", "https://src/"),
        ];
        for (typed, url) in cases {
            assert_eq!(typed.parse::<Address>().unwrap().0.as_str(), url);
        }
    }

    #[test]
    fn a_path_is_a_file_or_an_error() {
        let url = "Cargo.toml#top".parse::<Address>().unwrap().0;
        assert_eq!((url.scheme(), url.fragment()), ("file", Some("top")));
        for wrong in ["./missing.html", "", "two words"] {
            assert!(wrong.parse::<Address>().is_err(), "{wrong}");
        }
    }
}
