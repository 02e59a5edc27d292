//! State files, which hold cookies and localStorage in Playwright's `storageState` format.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::Url;

use super::cookie::{Cookie, SameSite};
use super::local_storage::LocalStorage;
use super::{cookies_txt, exported_cookies};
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
    /// A warning for each kind of thing that the file holds and we do not load.
    #[serde(skip)]
    pub left_out: Vec<String>,
}

/// What one origin has stored.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Origin {
    pub origin: String,
    #[serde(default)]
    pub local_storage: Vec<Item>,
}

/// One entry of localStorage.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Item {
    pub name: String,
    pub value: String,
}

impl StorageState {
    /// Returns a state without the origins that hold nothing.
    pub fn new(cookies: Vec<Cookie>, storage: LocalStorage) -> Self {
        let mut origins = Vec::new();
        for (origin, items) in storage {
            if !items.is_empty() {
                let items = items.into_iter().map(|(name, value)| Item { name, value });
                origins.push(Origin {
                    origin,
                    local_storage: items.collect(),
                });
            }
        }
        Self {
            version: FORMAT_VERSION,
            cookies,
            origins,
            left_out: Vec::new(),
        }
    }

    /// Gives each cookie the `sameSite` that Playwright requires. The browser treats a missing one
    /// as `Lax`.
    pub fn for_playwright(mut self) -> Self {
        for cookie in &mut self.cookies {
            cookie.same_site.get_or_insert(SameSite::Lax);
        }
        self
    }

    /// Returns the items of each origin that has any.
    pub fn local_storage(&self) -> LocalStorage {
        let mut storage = LocalStorage::new();
        for entry in &self.origins {
            for Item { name, value } in entry.local_storage.iter().cloned() {
                let items = storage.entry(entry.origin.clone()).or_default();
                items.insert(name, value);
            }
        }
        storage
    }

    /// Reads a state file, a JSON list of cookies, or a Netscape `cookies.txt`. Errors never quote
    /// a stored value.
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
            error.context(path.display()).hint(
                "Expected Playwright's storageState JSON, the JSON list that a cookie extension \
                 exports, or a Netscape cookies.txt.",
            )
        })
    }

    fn from_json(text: &str) -> Result<Self> {
        let mut untyped = parse_json(text, "it")?;
        if untyped.is_array() {
            untyped = json!({"cookies": untyped});
        }
        if untyped.get("cookies").is_none() && untyped.get("origins").is_none() {
            return Err(Error::invalid("it has neither \"cookies\" nor \"origins\""));
        }
        if let Some(Value::Array(cookies)) = untyped.get_mut("cookies") {
            for cookie in cookies.iter_mut().filter_map(Value::as_object_mut) {
                exported_cookies::convert(cookie);
            }
        }
        let mut state: Self = serde_path_to_error::deserialize(&untyped).map_err(wrong_shape)?;
        state.left_out = left_out(&untyped);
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
        if state.local_storage().contains_key("null") {
            let warning = "The localStorage of a file: URL was not loaded";
            state.left_out.push(warning.into());
        }
        state.origins.retain(|entry| entry.origin != "null");
        Ok(state)
    }
}

/// Returns the error for JSON that is not a state. serde's message is cut down to what was expected,
/// because the rest quotes the value, which may be a credential.
fn wrong_shape(cause: serde_path_to_error::Error<serde_json::Error>) -> Error {
    let (field, message) = (cause.path(), cause.inner().to_string());
    if let Some(name) = message.strip_prefix("missing field ") {
        return Error::invalid(format!("{field} is missing field {name}"));
    }
    let expected = match message.rsplit_once(", expected ") {
        Some((_, "f64" | "u32")) => "a number",
        Some((_, "a sequence")) => "a list",
        Some((_, kind)) if kind.starts_with("struct") => "an object",
        Some((_, kind)) => kind,
        None => "of another kind",
    };
    Error::invalid(format!("{field} must be {expected}"))
}

/// Returns a warning for each field that holds data and that we do not load, such as the passkeys
/// and databases that Playwright can be asked to save.
fn left_out(state: &Value) -> Vec<String> {
    let mut warnings = Vec::new();
    for name in other_data(state, &["cookies", "origins"]) {
        warnings.push(format!("The file's {name:?} data was not loaded"));
    }
    let mut seen = Vec::new();
    for entry in state["origins"].as_array().into_iter().flatten() {
        let origin = entry["origin"].as_str().unwrap_or_default();
        for name in other_data(entry, &["localStorage"]) {
            if seen.contains(&name) {
                continue;
            }
            seen.push(name);
            warnings.push(match name {
                "indexedDB" => format!(
                    "The IndexedDB data of {origin} was not loaded; a profile keeps IndexedDB"
                ),
                _ => format!("The {name:?} data of {origin} was not loaded"),
            });
        }
    }
    warnings
}

/// Returns the names of an object's lists and objects that are neither empty nor `known`.
fn other_data<'a>(object: &'a Value, known: &[&str]) -> Vec<&'a str> {
    let mut names = Vec::new();
    for (name, value) in object.as_object().into_iter().flatten() {
        let has_data = match value {
            Value::Array(items) => !items.is_empty(),
            Value::Object(fields) => !fields.is_empty(),
            _ => false,
        };
        if has_data && !known.contains(&name.as_str()) {
            names.push(name.as_str());
        }
    }
    names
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
        assert_eq!(
            refusal(r#"[{"name":"a","value":"b","domain":"c","secure":"private"}]"#),
            "cookies[0].secure must be a boolean"
        );
        assert_eq!(
            refusal(r#"[{"name":"a","value":"b"}]"#),
            "cookies[0] is missing field `domain`"
        );
    }

    #[test]
    fn the_cookies_of_an_extension_keep_their_meaning() {
        let exported = json!([
            {"name": "a", "value": "1", "domain": "shop.test", "hostOnly": false, "secure": true,
             "sameSite": "no_restriction", "expirationDate": 4000000000.5, "session": false,
             "partitionKey": {"topLevelSite": "https://top.test"}},
            {"name": "b", "value": "2", "domain": ".shop.test", "hostOnly": true,
             "sameSite": "no_restriction", "session": true, "partitionKey": null},
            {"name": "c", "value": "3", "domain": "shop.test", "sameSite": null},
        ]);
        let first = Cookie {
            secure: true,
            same_site: Some(SameSite::None),
            expires: 4000000000.5,
            partition_key: Some("https://top.test".into()),
            ..Cookie::new("a", "1", ".shop.test")
        };
        let second = Cookie::new("b", "2", "shop.test");
        let third = Cookie::new("c", "3", "shop.test");
        let state = StorageState::from_json(&exported.to_string()).unwrap();
        assert_eq!(state.cookies, [first, second, third]);
    }

    #[test]
    fn each_kind_of_data_that_is_left_out_is_named() {
        let state = json!({"credentials": [{}], "empty": [], "origins": [
            {"origin": "https://a.test", "opfs": [{}], "indexedDB": []},
            {"origin": "https://b.test", "opfs": [{}]},
            {"origin": "file:///page.html", "localStorage": [{"name": "a", "value": "b"}]},
        ]});
        assert_eq!(
            StorageState::from_json(&state.to_string())
                .unwrap()
                .left_out,
            [
                "The file's \"credentials\" data was not loaded",
                "The \"opfs\" data of https://a.test was not loaded",
                "The localStorage of a file: URL was not loaded",
            ]
        );
    }
}
