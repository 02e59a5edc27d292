//! What a page says about itself in its `meta` and `link` elements, JSON-LD and microdata.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::error::Result;
use crate::page::runtime::document::Document;

/// What a page says about itself. A field that the page does not give is null.
#[derive(Debug, Deserialize, Serialize, JsonSchema)]
pub struct Metadata {
    /// The title that the page gives for sharing, or else the tab's.
    pub title: Option<String>,
    pub description: Option<String>,
    /// The authors' names, separated by commas.
    pub author: Option<String>,
    /// The date of publication, as the page writes it.
    pub published: Option<String>,
    /// A language tag, such as `en-GB`.
    pub language: Option<String>,
    /// The absolute URL that the page prefers for itself.
    pub canonical: Option<String>,
    /// The absolute URL of the page's picture.
    pub image: Option<String>,
    /// The page's JSON-LD objects, in order.
    pub json_ld: Vec<Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Found {
    metadata: Metadata,
    /// How many JSON-LD scripts could not be parsed.
    invalid_scripts: usize,
}

pub fn read_metadata(document: &Document<'_>) -> Result<Metadata> {
    let found: Found = document.call("metadata", ())?;
    if found.invalid_scripts > 0 {
        document.tab.warn(format!(
            "`json_ld` leaves out {} of the page's JSON-LD scripts, which could not be read as JSON",
            found.invalid_scripts
        ));
    }
    Ok(found.metadata)
}
