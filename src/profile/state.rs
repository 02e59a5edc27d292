//! State files, which hold cookies and localStorage in Playwright's `storageState` format.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use super::cookie::{Cookie, SameSite};
use super::cookies_txt;
use crate::error::{Error, Result};
use crate::files::{parse_json, read_text};

/// The version that we write. Playwright's own files have none, and are read as this one.
const FORMAT_VERSION: u32 = 1;

/// The content of a state file.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct StorageState {
    version: u32,
    pub cookies: Vec<Cookie>,
    pub origins: Vec<Origin>,
}

/// What one origin has stored.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Origin {
    pub origin: String,
    #[serde(default)]
    pub local_storage: Vec<Item>,
    /// The databases that Playwright can be asked to save. We neither load nor write them.
    #[serde(default, rename = "indexedDB", skip_serializing)]
    pub indexed_db: Vec<Value>,
}

/// One entry of localStorage.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Item {
    pub name: String,
    pub value: String,
}

impl StorageState {
    /// Returns a state that is ready to be written.
    pub fn new(mut cookies: Vec<Cookie>, origins: Vec<Origin>) -> Self {
        for cookie in &mut cookies {
            // Playwright requires the attribute, and the browser treats a missing one as `Lax`.
            cookie.same_site.get_or_insert(SameSite::Lax);
        }
        Self {
            version: FORMAT_VERSION,
            cookies,
            origins,
        }
    }

    /// Reads a state file or a Netscape `cookies.txt`. Errors never quote a stored value.
    pub fn read(path: &Path) -> Result<Self> {
        let text = read_text(path)?;
        let parsed = if text.trim_start().starts_with(['{', '[']) {
            Self::from_json(&text)
        } else {
            cookies_txt::parse(&text).map(|cookies| Self {
                cookies,
                ..Self::default()
            })
        };
        parsed.map_err(|error| {
            error
                .context(path.display())
                .hint("Expected Playwright's storageState JSON, or a Netscape cookies.txt.")
        })
    }

    fn from_json(text: &str) -> Result<Self> {
        let untyped = parse_json(text, "it")?;
        if untyped.get("cookies").is_none() && untyped.get("origins").is_none() {
            return Err(Error::invalid("it has neither \"cookies\" nor \"origins\""));
        }
        let mut state: Self = serde_json::from_str(text).map_err(|cause| wrong_shape(&cause))?;
        if state.version > FORMAT_VERSION {
            return Err(Error::invalid(format!(
                "it has format version {}, and this browse reads up to {FORMAT_VERSION}",
                state.version
            )));
        }
        for entry in &mut state.origins {
            entry.origin = normalize_origin(&entry.origin)?;
        }
        // A `file:` URL has no origin of its own to store anything under.
        state.origins.retain(|entry| entry.origin != "null");
        Ok(state)
    }
}

/// Returns the error for JSON that is not a state. serde's message is used only for a missing
/// field, because its others quote the value, which may be a credential.
fn wrong_shape(cause: &serde_json::Error) -> Error {
    let message = cause.to_string();
    if message.starts_with("missing field") {
        return Error::invalid(message);
    }
    Error::invalid(format!(
        "a value of the wrong kind ends at line {} column {}",
        cause.line(),
        cause.column()
    ))
}

/// Returns the origin of a URL, as the browser writes it.
fn normalize_origin(origin: &str) -> Result<String> {
    match Url::parse(origin) {
        Ok(url) if url.scheme().starts_with("http") || url.scheme() == "file" => {
            Ok(url.origin().ascii_serialization())
        }
        _ => Err(Error::invalid(format!("{origin:?} is not an origin"))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrong_file_is_refused_without_quoting_it() {
        let refusal = |json| StorageState::from_json(json).unwrap_err().message;
        assert!(!refusal(r#"{"cookies":"private"}"#).contains("private"));
        assert!(refusal(r#"{"version":2,"cookies":[]}"#).contains("version 2"));
        assert!(refusal(r#"{"name":"package"}"#).contains("neither"));
    }
}
