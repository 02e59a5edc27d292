//! A tool as a model sees it.

use serde_json::{Map, Value};

use crate::error::{Result, unknown};

pub struct Tool {
    pub name: String,
    pub description: String,
    /// The JSON Schema of its arguments.
    pub schema: Map<String, Value>,
    /// Whether it changes nothing, so that a client may call it without asking its user.
    #[cfg_attr(not(feature = "mcp"), expect(dead_code))]
    pub read_only: bool,
    /// Whether it puts a question to a model of its own.
    pub asks_model: bool,
}

impl Tool {
    /// Fails if a call has an argument that the schema does not list.
    pub(super) fn check_argument_names(&self, arguments: &Map<String, Value>) -> Result<()> {
        let properties = self.schema["properties"].as_object().into_iter().flatten();
        let known: Vec<_> = properties.map(|(name, _)| name.as_str()).collect();
        let Some(name) = arguments
            .keys()
            .find(|name| !known.contains(&name.as_str()))
        else {
            return Ok(());
        };
        let hint = format!("{} takes: {}.", self.name, known.join(", "));
        Err(unknown("argument", name, known).hint(hint))
    }
}

/// Returns the JSON Schema of an object with these properties.
pub fn object_schema(properties: Map<String, Value>, required: Vec<String>) -> Map<String, Value> {
    let mut schema = Map::new();
    schema.insert("type".into(), "object".into());
    schema.insert("properties".into(), properties.into());
    if !required.is_empty() {
        schema.insert("required".into(), required.into());
    }
    schema
}
