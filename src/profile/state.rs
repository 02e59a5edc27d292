//! State files: Playwright's `storageState`, and Netscape's `cookies.txt` for reading.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use super::{Cookie, SameSite};
use crate::error::{Error, Result};
use crate::files::{parse_json, read_text};

/// Playwright's own files have no version, and count as 1.
const VERSION: u32 = 1;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct StorageState {
    version: u32,
    pub cookies: Vec<Cookie>,
    pub origins: Vec<Origin>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Origin {
    pub origin: String,
    #[serde(default)]
    pub local_storage: Vec<Item>,
    /// Playwright saves this on request. It is not loaded.
    #[serde(default, rename = "indexedDB", skip_serializing)]
    pub indexed_db: Vec<Value>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Item {
    pub name: String,
    pub value: String,
}

impl StorageState {
    pub fn new(mut cookies: Vec<Cookie>, origins: Vec<Origin>) -> Self {
        // Playwright requires it, and it is how the browser treats a cookie that has none.
        cookies
            .iter_mut()
            .for_each(|cookie| cookie.same_site = cookie.same_site.or(Some(SameSite::Lax)));
        Self {
            version: VERSION,
            cookies,
            origins,
        }
    }

    pub fn read(path: &Path) -> Result<Self> {
        let text = read_text(path)?;
        let parsed = if text.trim_start().starts_with(['{', '[']) {
            Self::from_json(&text)
        } else {
            Self::from_netscape(&text)
        };
        parsed.map_err(|error| {
            error
                .context(path.display())
                .hint("Expected Playwright's storageState JSON, or a Netscape cookies.txt.")
        })
    }

    fn from_json(text: &str) -> Result<Self> {
        let value = parse_json(text, "it")?;
        if value.get("cookies").or(value.get("origins")).is_none() {
            return Err(Error::invalid("it has neither \"cookies\" nor \"origins\""));
        }
        // serde quotes the value that it refuses, which may be a credential.
        let refused = |cause: serde_json::Error| match cause.to_string() {
            missing if missing.starts_with("missing field") => Error::invalid(missing),
            _ => Error::invalid(format!(
                "a value of the wrong kind ends at line {} column {}",
                cause.line(),
                cause.column()
            )),
        };
        let mut state: Self = serde_json::from_str(text).map_err(refused)?;
        if state.version > VERSION {
            return Err(Error::invalid(format!(
                "it has format version {}, and this browse reads up to {VERSION}",
                state.version
            )));
        }
        for Origin { origin, .. } in &mut state.origins {
            let url = Url::parse(origin)
                .ok()
                .filter(|url| url.scheme().starts_with("http") || url.scheme() == "file");
            let url = url.ok_or_else(|| Error::invalid(format!("{origin:?} is not an origin")))?;
            *origin = url.origin().ascii_serialization();
        }
        // Files have no origin of their own.
        state.origins.retain(|origin| origin.origin != "null");
        Ok(state)
    }

    fn from_netscape(text: &str) -> Result<Self> {
        let mut cookies = Vec::new();
        for (line, number) in text.lines().map(str::trim_start).zip(1..) {
            let marked = line.strip_prefix("#HttpOnly_");
            if !line.trim().is_empty() && (marked.is_some() || !line.starts_with('#')) {
                let cookie = netscape_line(marked.unwrap_or(line))
                    .map_err(|why| Error::invalid(format!("line {number} {why}")))?;
                cookies.push(Cookie {
                    http_only: marked.is_some(),
                    ..cookie
                });
            }
        }
        if cookies.is_empty() && !text.contains("HTTP Cookie File") {
            return Err(Error::invalid("it has no cookies"));
        }
        Ok(Self {
            cookies,
            ..Self::default()
        })
    }
}

fn netscape_line(line: &str) -> Result<Cookie, &'static str> {
    // Pasting turns tabs into spaces.
    let fields: Vec<_> = if line.contains('\t') {
        line.trim_end().split('\t').map(str::trim).collect()
    } else {
        line.split_whitespace().collect()
    };
    let [domain, subdomains, path, secure, expires, name, value @ ..] = &fields[..] else {
        return Err("does not have the seven fields of a cookie");
    };
    let flag = |text: &str| {
        text.to_lowercase()
            .parse::<bool>()
            .map_err(|_| "has something other than TRUE or FALSE in field 2 or 4")
    };
    let expires: f64 = if expires.is_empty() {
        0.0
    } else {
        expires
            .parse()
            .map_err(|_| "has no number of seconds in field 5")?
    };
    let host = domain.trim_start_matches('.');
    let domain = if flag(subdomains)? && host.parse::<std::net::IpAddr>().is_err() {
        format!(".{host}")
    } else {
        host.into()
    };
    let expires = if expires > 0.0 { expires } else { -1.0 };
    Ok(Cookie {
        path: (*path).into(),
        secure: flag(secure)?,
        expires,
        ..Cookie::new(name, &value.join(" "), &domain)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cookies_txt_keeps_every_attribute() {
        let text = "# Netscape HTTP Cookie File\n\n#HttpOnly_a.test\tTRUE\t/in\tTRUE\t4000000000\tsid\tx y\nb.test FALSE / false 0 empty\n";
        let first = Cookie {
            path: "/in".into(),
            secure: true,
            http_only: true,
            expires: 4e9,
            ..Cookie::new("sid", "x y", ".a.test")
        };
        assert_eq!(
            StorageState::from_netscape(text).unwrap().cookies,
            [first, Cookie::new("empty", "", "b.test")]
        );
    }

    #[test]
    fn a_wrong_file_is_refused_without_quoting_it() {
        assert_eq!(
            StorageState::from_netscape("# a\nsid=private")
                .unwrap_err()
                .message,
            "line 2 does not have the seven fields of a cookie"
        );
        assert!(
            !StorageState::from_json(r#"{"cookies":"private"}"#)
                .unwrap_err()
                .message
                .contains("private")
        );
        assert!(
            StorageState::from_json(r#"{"version":2,"cookies":[]}"#)
                .unwrap_err()
                .message
                .contains("version 2")
        );
        assert!(StorageState::from_json(r#"{"name":"package"}"#).is_err());
    }
}
