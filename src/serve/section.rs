//! Reads one section of the config file.

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::error::{Error, Result};

/// Deserializes a JSON object. Anything else is refused, since serde would also accept an array of
/// a struct's fields.
pub fn parse_section<T: DeserializeOwned>(json: &Value) -> Result<T> {
    if !json.is_object() {
        return Err(Error::invalid("expected a JSON object"));
    }
    T::deserialize(json).map_err(|cause| Error::invalid(cause.to_string()))
}
