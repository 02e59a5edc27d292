//! Finds every element that a target matches, across frames. It looks once and does not wait.

use std::collections::HashSet;

use serde::Deserialize;

use super::element::{Element, MatchFacts};
use super::notes::LocatorNotes;
use super::parse::{Part, Query, Target};
use crate::cdp::FrameId;
use crate::error::{Code, Error, Result};
use crate::page::outline::collect::Outline;
use crate::page::outline::fold::fold_text;
use crate::page::outline::line_target::LineTarget;
use crate::page::runtime::current_tab::CurrentTab;
use crate::page::runtime::document::{Document, ElementId};

const LOST_REF_HINT: &str = "Take a new snapshot, or use the whole line ([@e3] [button] Save) as \
    the target, which works without one.";

/// One entry of what `find` returns: a match, or a child frame that has to be searched too.
#[derive(Deserialize)]
struct Found {
    id: Option<ElementId>,
    frame: Option<FrameId>,
    #[serde(flatten)]
    facts: MatchFacts,
}

#[derive(Deserialize)]
struct Match {
    id: ElementId,
    #[serde(flatten)]
    facts: MatchFacts,
}

/// The element behind a ref, with the role, name and row that it has at present.
#[derive(Deserialize)]
struct Recalled {
    role: String,
    name: String,
    row: Option<String>,
    hint: Option<String>,
    found: Match,
}

#[derive(Clone, Copy)]
pub struct Search<'a> {
    pub tab: CurrentTab<'a>,
    pub outline: Outline<'a>,
    pub notes: &'a LocatorNotes,
}

impl<'a> Search<'a> {
    /// Returns every match, in reading order.
    pub fn all(&self, target: &Target) -> Result<Vec<Element<'a>>> {
        // It is `None` until the first part has been searched for in the whole page.
        let mut matches: Option<Vec<Element<'a>>> = None;
        for part in target.parts()? {
            matches = Some(match part {
                Part::Ref(number) => vec![self.recall(number)?.0],
                Part::Nth(index) => Vec::from_iter(nth(&matches.unwrap_or_default(), index)),
                Part::Line(line) => self.search_for_line(matches, &line)?,
                Part::Query(query) => self.search_within(matches, &query)?,
            });
        }
        Ok(matches.unwrap_or_default())
    }

    /// A line with a ref means that ref's element, as long as the rest of the line still fits it.
    /// Otherwise the line is searched for by its role, name and row.
    fn search_for_line(
        &self,
        scopes: Option<Vec<Element<'a>>>,
        line: &LineTarget,
    ) -> Result<Vec<Element<'a>>> {
        if scopes.is_none()
            && let Some(number) = line.number
        {
            match self.recall(number) {
                Ok((element, present)) if still_fits(line, &present) => return Ok(vec![element]),
                // The element has gone or changed, so another may have moved into its position.
                Err(error) if line.nth.is_some() && self.is_document_open(number) => {
                    return Err(error);
                }
                _ => {}
            }
        }
        let mut matches = self.search_within(scopes, &Query::from(line))?;
        let Some(position) = line.nth else {
            return Ok(matches);
        };
        // A snapshot counts only the lines that are spelt alike.
        if matches.iter().any(|element| element.facts.exact) {
            matches.retain(|element| element.facts.exact);
        }
        Ok(Vec::from_iter(matches.into_iter().nth(position)))
    }

    /// Returns true if the document in which a ref was given is still open.
    fn is_document_open(&self, number: usize) -> bool {
        let Some(location) = self.outline.refs().get(number) else {
            return false;
        };
        self.tab
            .document(&location.frame)
            .is_ok_and(|document| document.world.id == location.world)
    }

    fn search_within(
        &self,
        scopes: Option<Vec<Element<'a>>>,
        query: &Query,
    ) -> Result<Vec<Element<'a>>> {
        let mut matches = Vec::new();
        let Some(scopes) = scopes else {
            self.search_document(&self.tab.main_document()?, None, query, &mut matches)?;
            return Ok(matches);
        };
        for scope in scopes {
            let (document, element) = scope.inside()?;
            self.search_document(&document, element, query, &mut matches)?;
        }
        // One scope may be inside another, and then both give the same matches.
        let mut seen = HashSet::new();
        matches.retain(|element| seen.insert(element.key()));
        Ok(matches)
    }

    fn search_document(
        &self,
        document: &Document<'a>,
        scope: Option<ElementId>,
        query: &Query,
        into: &mut Vec<Element<'a>>,
    ) -> Result<()> {
        document.adopt_frames()?;
        if matches!(query, Query::Line { .. }) {
            document.find_listeners();
        }
        let describe = self.notes.wants_next_match();
        for found in document.call::<Vec<Found>>("find", (query, scope, describe))? {
            if let Some(frame) = &found.frame {
                let start = into.len();
                self.tab.in_frame(frame, |child| {
                    self.search_document(child, None, query, into)
                })?;
                for element in &mut into[start..] {
                    element.facts.behind_modal |= found.facts.behind_modal;
                }
            } else if let Some(id) = found.id {
                into.push(Element::matched(document, id, found.facts));
            }
        }
        Ok(())
    }

    /// Returns the element behind a ref, and the line that it has at present.
    fn recall(&self, number: usize) -> Result<(Element<'a>, LineTarget)> {
        self.tab.await_navigation()?;
        if !self.outline.refs().was_given(number) {
            let message = format!("no snapshot in this browser has given @e{number}");
            let hint = format!("Refs last as long as their browser. {LOST_REF_HINT}");
            return Err(Error::new(Code::UnknownRef, message).hint(hint));
        }
        let stale = |why: &str| {
            Error::new(Code::StaleRef, format!("@e{number} is stale: {why}")).hint(LOST_REF_HINT)
        };
        let Some(location) = self.outline.refs().get(number) else {
            return Err(stale("no recent snapshot has listed it"));
        };
        let document = match self.tab.document(&location.frame) {
            Ok(document) if document.world.id == location.world => document,
            _ => return Err(stale("the tab has left its page")),
        };
        if !self
            .tab
            .state()
            .current_frames()
            .any(|frame| frame.id == document.frame)
        {
            return Err(stale("it is in another tab").hint("Use `tab select` first."));
        }
        match document.call("recall", (location.element, self.notes.wants_next_match())) {
            Ok(Recalled {
                role,
                name,
                row,
                hint,
                found,
            }) => {
                let line = LineTarget {
                    number: Some(number),
                    role,
                    name,
                    row,
                    hint,
                    nth: None,
                };
                Ok((Element::matched(&document, found.id, found.facts), line))
            }
            Err(error) if error.code == Code::StaleRef => Err(stale(&error.message)),
            Err(error) => Err(error),
        }
    }
}

/// Returns the element at an index. A negative index counts from the end.
fn nth<'a>(elements: &[Element<'a>], index: isize) -> Option<Element<'a>> {
    let start = if index < 0 { elements.len() } else { 0 };
    elements.get(start.checked_add_signed(index)?).cloned()
}

/// Returns true if the line that a caller wrote still describes an element.
fn still_fits(written: &LineTarget, present: &LineTarget) -> bool {
    let fits = |written: &Option<String>, present: &Option<String>| {
        written.is_none() || written.as_deref().map(fold_text) == present.as_deref().map(fold_text)
    };
    written.role == present.role
        && fold_text(&written.name) == fold_text(&present.name)
        && fits(&written.row, &present.row)
        && fits(&written.hint, &present.hint)
}
