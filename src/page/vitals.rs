//! Reads the Web Vitals of the current page (`js/isolated/measure/vitals.js`).

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::runtime::document::ElementId;
use super::target::element::Element;
use super::target::resolve::Targets;
use crate::error::Result;

/// What the page script measured.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Measured {
    metrics: Map<String, Value>,
    /// The element behind each metric, if it is still in the page.
    elements: Vec<(String, Option<ElementId>)>,
    /// The browser has stopped keeping layout shifts.
    lacks_shifts: bool,
}

#[derive(Serialize)]
pub struct Vitals {
    #[serde(flatten)]
    metrics: Map<String, Value>,
    /// A target for the element behind each metric that has one.
    targets: Map<String, Value>,
}

pub fn measure(targets: Targets<'_>) -> Result<Vitals> {
    let document = targets.tab.main_document()?;
    let measured: Measured = document.call("vitals", ())?;
    if measured.lacks_shifts {
        targets
            .tab
            .warn("`cls` may be too low: the browser keeps only the first 150 layout shifts");
    }
    let mut found = Map::new();
    for (metric, id) in measured.elements {
        if let Some(id) = id
            && let Some(target) = targets.target_of(&Element::new(&document, id))?
        {
            found.insert(metric, target.into());
        }
    }
    Ok(Vitals {
        metrics: measured.metrics,
        targets: found,
    })
}
