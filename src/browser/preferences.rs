//! Edits a full browser's `Preferences` file, for the settings that have no switch.

use std::fs;
use std::path::Path;

use serde_json::{Map, Value, json};

use crate::error::{Error, Result};
use crate::files::write_atomic;
use crate::platform::unix::{self, Access};

/// Sets keys in one section of a profile's preferences. No browser may be using the profile.
pub fn set_preferences(user_data: &Path, section: &str, values: &[(&str, Value)]) -> Result<()> {
    let folder = user_data.join("Default");
    let path = folder.join("Preferences");
    let mut preferences: Map<String, Value> = fs::read(&path)
        .ok()
        .and_then(|bytes| serde_json::from_slice(&bytes).ok())
        .unwrap_or_default();
    let stored = preferences.entry(section).or_insert(Value::Null);
    if values.iter().all(|(key, value)| stored[*key] == *value) {
        return Ok(());
    }
    if !stored.is_object() {
        *stored = json!({});
    }
    for (key, value) in values {
        stored[*key] = value.clone();
    }
    unix::create_private_folder(&folder).map_err(|cause| Error::io("create", &folder, cause))?;
    let text = Value::from(preferences).to_string();
    write_atomic(&path, text.as_bytes(), Access::Private)
}

/// Leaves the spelling checker without a language. It would download a dictionary for each one as
/// soon as a field is typed in.
pub(super) fn turn_off_spelling(user_data: &Path) -> Result<()> {
    let languages = [("dictionaries", json!([])), ("dictionary", json!(""))];
    set_preferences(user_data, "spellcheck", &languages)
}
