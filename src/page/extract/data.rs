//! Fills an extraction schema from the page.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::schema::{Rule, Schema};
use super::text::content_text;
use crate::cdp::FrameId;
use crate::error::{Result, shorten};
use crate::page::runtime::document::{Document, ElementId};
use crate::page::target::read::{Piece, join_pieces};

/// What the page script found for a rule.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Match {
    Text(Vec<Piece>),
    /// The matches of each of the rule's fields.
    Fields(Vec<Vec<Match>>),
    /// The rule's selector goes on in a child frame, from its part with the index `from`.
    Search {
        frame: FrameId,
        from: usize,
    },
}

/// One run of a schema.
#[derive(Default)]
struct Extraction<'r> {
    /// Whether each rule that was tried has matched anything, by its place in the schema.
    has_matched: BTreeMap<&'r str, bool>,
}

/// Returns the data that a schema describes, and warns of the rules that matched nothing.
pub fn extract(
    document: &Document<'_>,
    scope: Option<ElementId>,
    schema: &Schema,
) -> Result<Value> {
    let rule = schema.rule(document.tab.output.allowlist())?;
    let mut extraction = Extraction::default();
    let values = extraction.search(document, rule, scope, 0)?;
    let data = extraction.shape(rule, values);
    let mut unmatched = Vec::new();
    for (place, has_matched) in extraction.has_matched {
        if !has_matched {
            unmatched.push(place);
        }
    }
    if !unmatched.is_empty() {
        document.tab.warn(format!(
            "Nothing on the page matches {}",
            shorten(&unmatched.join(", "), 500)
        ));
    }
    Ok(data)
}

impl<'r> Extraction<'r> {
    fn search(
        &mut self,
        document: &Document<'_>,
        rule: &'r Rule,
        scope: Option<ElementId>,
        from_part: usize,
    ) -> Result<Vec<Value>> {
        document.adopt_frames()?;
        let matches = document.call("applySchema", (rule, scope, from_part))?;
        self.values(document, rule, matches)
    }

    fn values(
        &mut self,
        document: &Document<'_>,
        rule: &'r Rule,
        matches: Vec<Match>,
    ) -> Result<Vec<Value>> {
        let mut values = Vec::new();
        for found in matches {
            match found {
                Match::Text(pieces) => {
                    let text =
                        join_pieces(document, pieces, |child| content_text(child, None, false))?;
                    values.push(text.into());
                }
                Match::Fields(field_matches) => {
                    let mut object = Map::new();
                    for ((name, field), matches) in rule.fields.iter().flatten().zip(field_matches)
                    {
                        let field_values = self.values(document, field, matches)?;
                        object.insert(name.clone(), self.shape(field, field_values));
                    }
                    values.push(object.into());
                }
                Match::Search { frame, from } => {
                    let inner = document
                        .tab
                        .in_frame(&frame, |child| self.search(child, rule, None, from))?;
                    values.extend(inner.unwrap_or_default());
                }
            }
            if !rule.many && !values.is_empty() {
                break;
            }
        }
        Ok(values)
    }

    /// Returns a rule's values as a list or as one value, whichever the rule asks for.
    fn shape(&mut self, rule: &'r Rule, values: Vec<Value>) -> Value {
        *self.has_matched.entry(&rule.place).or_default() |= !values.is_empty();
        if rule.many {
            values.into()
        } else {
            values.into_iter().next().unwrap_or_default()
        }
    }
}
