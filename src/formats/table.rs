//! Writes a table from a page as JSON objects or as CSV.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;
use serde_json::Value;

use crate::error::{Code, Error, Result};
use crate::security::Mask;

/// The text of a table's cells, as the page script reports it.
#[derive(Deserialize)]
pub struct Table {
    /// The header of each column. It may be empty, or the same as another.
    heads: Vec<String>,
    rows: Vec<Vec<String>>,
}

impl Table {
    /// Returns a unique name for each column. An empty header becomes `colN`, and a repeated one
    /// gets a suffix such as `_2`.
    fn column_names(&self) -> Vec<String> {
        let mut names = Vec::new();
        let mut taken = HashSet::new();
        let heads: HashSet<&String> = self.heads.iter().collect();
        // Counting on from the last suffix keeps the time linear when many columns share a name.
        let mut last_suffixes = HashMap::new();
        for (index, head) in self.heads.iter().enumerate() {
            let base = if head.is_empty() {
                format!("col{}", index + 1)
            } else {
                head.clone()
            };
            let mut name = base.clone();
            let suffix = last_suffixes.entry(base.clone()).or_insert(1);
            // A generated name must also differ from the real headers of later columns.
            while taken.contains(&name) || (name != *head && heads.contains(&name)) {
                *suffix += 1;
                name = format!("{base}_{suffix}");
            }
            taken.insert(name.clone());
            names.push(name);
        }
        names
    }

    /// Returns an array with an object for each row, keyed by column name.
    pub fn objects(&self) -> Value {
        let names = self.column_names();
        let object = |row: &Vec<String>| {
            names
                .iter()
                .cloned()
                .zip(row.iter().cloned())
                .collect::<Value>()
        };
        self.rows.iter().map(object).collect()
    }

    /// Returns the table as CSV with a header row. Cells are masked before they are quoted, because
    /// the mask would not recognize a secret whose quotes have been doubled.
    pub fn csv(&self, mask: &Mask) -> Result<String> {
        self.write_csv(mask).map_err(|cause| {
            Error::new(
                Code::Internal,
                format!("cannot write the table as CSV: {cause}"),
            )
        })
    }

    fn write_csv(&self, mask: &Mask) -> csv::Result<String> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        for row in [&self.column_names()].into_iter().chain(&self.rows) {
            writer.write_record(row.iter().map(|cell| escape_formula(&mask.text(cell))))?;
        }
        writer.flush()?;
        Ok(String::from_utf8_lossy(writer.get_ref()).into())
    }
}

/// Puts an apostrophe before a cell that a spreadsheet would run as a formula. A negative number is
/// left as it is.
fn escape_formula(cell: &str) -> String {
    let is_negative_number = cell
        .strip_prefix('-')
        .is_some_and(|rest| rest.chars().all(|c| c.is_ascii_digit() || ".,".contains(c)));
    if cell.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) && !is_negative_number {
        format!("'{cell}")
    } else {
        cell.into()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn table(heads: &[&str], row: &[&str]) -> Table {
        serde_json::from_value(json!({"heads": heads, "rows": [row]})).unwrap()
    }

    #[test]
    fn a_generated_column_name_never_takes_a_real_one() {
        let names = table(&["a", "a", "", "a_2", "col3"], &[]).column_names();
        assert_eq!(names, ["a", "a_3", "col3_2", "a_2", "col3"]);
    }

    #[test]
    fn many_columns_may_share_a_name() {
        let names = table(&vec!["a"; 100_000], &[]).column_names();
        assert_eq!(names.last().unwrap(), "a_100000");
    }

    #[test]
    fn csv_escapes_formulas_but_not_negative_numbers() {
        let csv = table(&["a", "b", "c"], &["=1+1", "-1.5", "x,y"]).csv(&Mask::default());
        assert_eq!(csv.unwrap(), "a,b,c\n'=1+1,-1.5,\"x,y\"\n");
    }
}
