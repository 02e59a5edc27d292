//! A table as JSON objects and as CSV.

use std::collections::HashSet;

use serde::Deserialize;
use serde_json::Value;

use crate::error::{Code, Error, Result};
use crate::security::Mask;

#[derive(Deserialize)]
pub struct Table {
    heads: Vec<String>,
    rows: Vec<Vec<String>>,
}

impl Table {
    /// A name of its own for each column.
    fn keys(&self) -> Vec<String> {
        let mut taken = HashSet::new();
        let key = |(index, head): (usize, &String)| {
            let name = if head.is_empty() {
                format!("col{}", index + 1)
            } else {
                head.clone()
            };
            let (mut key, mut number) = (name.clone(), 1);
            // A made-up name gives way to a real header, wherever that stands.
            while taken.contains(&key) || (key != *head && self.heads.contains(&key)) {
                number += 1;
                key = format!("{name}_{number}");
            }
            taken.insert(key.clone());
            key
        };
        self.heads.iter().enumerate().map(key).collect()
    }

    pub fn objects(&self) -> Value {
        let keys = self.keys();
        self.rows
            .iter()
            .map(|row| {
                keys.iter()
                    .cloned()
                    .zip(row.iter().cloned())
                    .collect::<Value>()
            })
            .collect()
    }

    /// Cells are masked first: once a quote in a secret is doubled, the mask would not know it.
    pub fn csv(&self, mask: &Mask) -> Result<String> {
        let failed = |cause: String| {
            Error::new(
                Code::Internal,
                format!("cannot write the table as CSV: {cause}"),
            )
        };
        let mut writer = csv::Writer::from_writer(Vec::new());
        for row in [&self.keys()].into_iter().chain(&self.rows) {
            writer
                .write_record(row.iter().map(|cell| inert(&mask.text(cell))))
                .map_err(|cause| failed(cause.to_string()))?;
        }
        let bytes = writer
            .into_inner()
            .map_err(|cause| failed(cause.to_string()))?;
        Ok(String::from_utf8_lossy(&bytes).into())
    }
}

/// Keeps a spreadsheet from running a cell as a formula. A negative number is none.
fn inert(cell: &str) -> String {
    let is_number = cell.strip_prefix('-').is_some_and(|rest| {
        rest.chars()
            .all(|char| char.is_ascii_digit() || ".,".contains(char))
    });
    if cell.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) && !is_number {
        format!("'{cell}")
    } else {
        cell.into()
    }
}
