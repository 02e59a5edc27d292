//! Reads a whole table, and warns if that cannot be done.

use serde::Deserialize;
use serde_json::json;

use super::listing::list;
use crate::error::Result;
use crate::formats::Table;
use crate::page::runtime::document::{Document, ElementId};

/// The most rows that are read by scrolling, unless the caller gives a limit.
const MAX_SCROLLED_ROWS: usize = 5000;

/// The share of a step's remaining time that scrolling may use.
const SHARE_OF_STEP: f32 = 0.75;

/// What `findTable` says about the likeliest table of one document.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Candidate {
    /// 0 for a table of data, and more for one that is likelier a toolbar or a menu.
    rank: u8,
    /// The table's element, if it has to be scrolled to show the rest.
    virtual_table: Option<ElementId>,
    drawn: Reading,
}

/// The cells that were read of a table.
#[derive(Deserialize)]
struct Reading {
    table: Table,
    /// Says in what way the cells are not the whole table.
    warnings: Vec<String>,
}

/// Returns the first table of data in a document or its frames, or else the first of any kind.
pub fn read_table(
    document: &Document<'_>,
    scope: Option<ElementId>,
    max_rows: Option<usize>,
) -> Result<Option<Table>> {
    let candidates = list::<Candidate>(document, "likeliestTable", scope, &[json!(max_rows)])?;
    let Some((holder, best)) = candidates.into_iter().min_by_key(|(_, one)| one.rank) else {
        return Ok(None);
    };
    let reading = match best.virtual_table {
        Some(id) => {
            let timeout = holder.tab.deadline.remaining().mul_f32(SHARE_OF_STEP);
            let limits = json!({
                "maxRows": max_rows.unwrap_or(MAX_SCROLLED_ROWS),
                "isAskedFor": max_rows.is_some(),
                "timeout": timeout.as_millis() as u64,
            });
            holder.call("readVirtualTable", (id, limits))?
        }
        None => best.drawn,
    };
    for warning in reading.warnings {
        holder.tab.warn(warning);
    }
    Ok(Some(reading.table))
}
