//! Fills a schema from the page.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::schema::Rule;
use super::{Region, Schema};
use crate::error::{Result, shorten};
use crate::page::runtime::document::Document;
use crate::page::target::read::Piece;

/// What `extract.js` found for a rule.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Hit {
    Text(Vec<Piece>),
    Fields(Vec<Vec<Hit>>),
    /// The rule's path goes on in a frame, from its part `from`.
    Search {
        frame: String,
        from: usize,
    },
}

/// Whether each rule that was tried, by its place, has found anything.
type Tally<'r> = BTreeMap<&'r str, bool>;

impl Region<'_> {
    pub fn data(&self, schema: &Schema) -> Result<Value> {
        let (rule, mut tally) = (
            schema.rule(self.document.page.output().allowlist())?,
            Tally::new(),
        );
        let values = self.document.apply(rule, self.scope, 0, &mut tally)?;
        let data = shape(rule, values, &mut tally);
        let missing: Vec<_> = tally
            .into_iter()
            .filter(|(_, found)| !found)
            .map(|(place, _)| place)
            .collect();
        if !missing.is_empty() {
            self.document.page.warn(format!(
                "Nothing on the page matches {}",
                shorten(&missing.join(", "), 500)
            ));
        }
        Ok(data)
    }
}

fn shape<'r>(rule: &'r Rule, values: Vec<Value>, tally: &mut Tally<'r>) -> Value {
    *tally.entry(&rule.place).or_default() |= !values.is_empty();
    if rule.many {
        values.into()
    } else {
        values.into_iter().next().unwrap_or_default()
    }
}

impl Document<'_> {
    fn apply<'r>(
        &self,
        rule: &'r Rule,
        scope: Option<u32>,
        from: usize,
        tally: &mut Tally<'r>,
    ) -> Result<Vec<Value>> {
        self.adopt_frames()?;
        self.values(rule, self.call("applySchema", (rule, scope, from))?, tally)
    }

    fn values<'r>(
        &self,
        rule: &'r Rule,
        hits: Vec<Hit>,
        tally: &mut Tally<'r>,
    ) -> Result<Vec<Value>> {
        let mut values = Vec::new();
        for hit in hits {
            match hit {
                Hit::Text(pieces) => values.push(
                    self.join(pieces, |child| child.content_text(None, false))?
                        .into(),
                ),
                Hit::Fields(found) => {
                    let mut object = serde_json::Map::new();
                    for ((name, field), hits) in rule.fields.iter().flatten().zip(found) {
                        let found = self.values(field, hits, tally)?;
                        object.insert(name.clone(), shape(field, found, tally));
                    }
                    values.push(object.into());
                }
                Hit::Search { frame, from } => {
                    values.extend(
                        self.page
                            .in_frame(&frame, |child| child.apply(rule, None, from, tally))?
                            .unwrap_or_default(),
                    );
                }
            }
            if !rule.many && !values.is_empty() {
                break;
            }
        }
        Ok(values)
    }
}
