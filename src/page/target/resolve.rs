//! Turns a target into elements, across frames.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::locator::Described;
use super::parse::{Part, Query};
use crate::error::{Code, Error, Result};
use crate::page::outline::line::Description;
use crate::page::runtime::document::Document;
use crate::page::{Page, Target};

/// An element that a target matched.
#[derive(Clone)]
pub struct Element<'a> {
    pub(in crate::page) document: Document<'a>,
    pub(in crate::page) id: u32,
    pub visible: bool,
    /// The target's text matched all of its text, not a part.
    exact: bool,
    /// It is outside an open modal.
    behind: bool,
    /// The frame that it holds, if it is an iframe.
    pub(in crate::page) holds: Option<String>,
    /// What `soleControl` says of it, if the search was asked for that too.
    pub(in crate::page) sole: Option<Box<Described>>,
}

/// What `find.js` gives: a match, or the place of a frame that has to be searched too.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Found {
    id: u32,
    visible: bool,
    exact: bool,
    behind: bool,
    holds: Option<String>,
    frame: Option<String>,
    sole: Option<Box<Described>>,
}

#[derive(Deserialize)]
struct Recalled {
    role: String,
    name: String,
    row: Option<String>,
    found: Found,
}

impl<'a> Element<'a> {
    fn new(document: &Document<'a>, found: Found) -> Self {
        let Found {
            id,
            visible,
            exact,
            behind,
            holds,
            sole,
            ..
        } = found;
        Self {
            document: document.clone(),
            id,
            visible,
            exact,
            behind,
            holds,
            sole,
        }
    }

    /// The element that a page script has given this id.
    pub(in crate::page) fn held(document: &Document<'a>, id: u32) -> Self {
        Self::new(
            document,
            Found {
                id,
                ..Found::default()
            },
        )
    }

    /// Another element of the same document.
    pub(in crate::page) fn sibling(&self, id: u32) -> Self {
        Self {
            id,
            holds: None,
            sole: None,
            ..self.clone()
        }
    }

    /// Calls a page function whose first argument is the element.
    pub(in crate::page) fn call<T: DeserializeOwned>(
        &self,
        name: &str,
        more: &[Value],
    ) -> Result<T> {
        self.document.call(name, [&[self.id.into()], more].concat())
    }

    /// Where a search inside the element starts: in the document that it holds, or in its own.
    pub(in crate::page) fn inside(&self) -> Result<(Document<'a>, Option<u32>)> {
        match &self.holds {
            Some(frame) => Ok((self.document.page.document(frame)?, None)),
            None => Ok((self.document.clone(), Some(self.id))),
        }
    }
}

/// Keeps the elements that pass, unless none does.
fn prefer(elements: &mut Vec<Element<'_>>, test: impl Fn(&Element<'_>) -> bool) {
    if elements.iter().any(&test) {
        elements.retain(test);
    }
}

/// Whether a target is in the page, and whether it can be seen.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Presence {
    Visible,
    Hidden,
    Attached,
    Detached,
}

impl Target {
    pub fn not_found(&self) -> Error {
        Error::new(Code::TargetNotFound, format!("nothing matches {self}"))
            .hint("Use one of the candidates, or a line of the snapshot, as the target.")
            .with_expected(self.to_string())
            .with_matches(0_usize)
            .transient()
    }
}

impl<'a> Page<'a> {
    /// Every match now, in reading order.
    pub fn all(&self, target: &Target) -> Result<Vec<Element<'a>>> {
        self.matches(target)
            .map_err(|error| error.with_expected(target.to_string()))
    }

    fn matches(&self, target: &Target) -> Result<Vec<Element<'a>>> {
        let mut found: Option<Vec<Element<'a>>> = None;
        for part in target.parts()? {
            found = Some(match (part, found) {
                (Part::Ref(number), _) => vec![self.recall(number)?.0],
                (Part::Nth(index), found) => {
                    let found = found.unwrap_or_default();
                    let index = usize::try_from(index)
                        .ok()
                        .or_else(|| found.len().checked_add_signed(index));
                    index
                        .and_then(|index| found.get(index).cloned())
                        .into_iter()
                        .collect()
                }
                (Part::Line(line), scopes) => {
                    match self.recall_line(&line).filter(|_| scopes.is_none()) {
                        Some(element) => vec![element],
                        None => self.search_in(
                            scopes,
                            &Query::Line {
                                role: line.role,
                                name: line.name,
                                row: line.row,
                            },
                        )?,
                    }
                }
                (Part::Query(query), scopes) => self.search_in(scopes, &query)?,
            });
        }
        Ok(found.unwrap_or_default())
    }

    fn search_in(
        &self,
        scopes: Option<Vec<Element<'a>>>,
        query: &Query,
    ) -> Result<Vec<Element<'a>>> {
        let mut found = Vec::new();
        match scopes {
            None => search(&self.main_document()?, None, query, &mut found)?,
            Some(scopes) => {
                for scope in scopes {
                    let (document, id) = scope.inside()?;
                    search(&document, id, query, &mut found)?;
                }
                // Scopes may be nested in each other.
                let mut seen = std::collections::HashSet::new();
                found.retain(|element| seen.insert((element.document.frame.clone(), element.id)));
            }
        }
        Ok(found)
    }

    fn recall(&self, number: usize) -> Result<(Element<'a>, Description)> {
        const AGAIN: &str =
            "Take a new snapshot, or give the whole line ([@e3] [button] Save), which needs none.";
        self.await_navigation()?;
        let stale = |why: &str| {
            Error::new(Code::StaleRef, format!("@e{number} is stale: {why}")).hint(AGAIN)
        };
        if !self.state().refs.was_given(number) {
            let message = format!("no snapshot in this browser has given @e{number}");
            return Err(Error::new(Code::UnknownRef, message)
                .hint(format!("Refs last as long as their browser. {AGAIN}")));
        }
        let known = self
            .state()
            .refs
            .get(number)
            .ok_or_else(|| stale("no recent snapshot has listed it"))?;
        let document = self
            .document(&known.frame)
            .ok()
            .filter(|document| document.world.unique_id == *known.world);
        let document = document.ok_or_else(|| stale("its page has been left"))?;
        if !self
            .documents()
            .iter()
            .any(|open| open.frame == document.frame)
        {
            return Err(stale("it is in another tab").hint("Use `tab select` first."));
        }
        let recalled: Result<Recalled> = document.call("recall", (known.id, self.awaits_locator()));
        let Recalled {
            role,
            name,
            row,
            found,
        } = recalled.map_err(|error| {
            if error.code == Code::StaleRef {
                stale(&error.message)
            } else {
                error
            }
        })?;
        Ok((
            Element::new(&document, found),
            Description {
                number: Some(number),
                role,
                name,
                row,
            },
        ))
    }

    /// A whole line means its ref, as long as the rest of the line still fits that.
    fn recall_line(&self, line: &Description) -> Option<Element<'a>> {
        let (element, now) = self.recall(line.number?).ok()?;
        let same = |a: &str, b: &str| a.to_lowercase() == b.to_lowercase();
        let in_row = line
            .row
            .as_ref()
            .is_none_or(|row| now.row.is_some_and(|now| same(&now, row)));
        (now.role == line.role && same(&now.name, &line.name) && in_row).then_some(element)
    }

    /// The match that a read takes, if there is one now.
    pub fn first(&self, target: &Target) -> Result<Option<Element<'a>>> {
        let mut found = self.all(target)?;
        // CSS and XPath say exactly what they mean. Words mean what a person sees.
        if !matches!(
            target.parts()?.last(),
            Some(Part::Query(Query::Css { .. } | Query::Xpath { .. }))
        ) {
            prefer(&mut found, |element| element.visible);
            prefer(&mut found, |element| element.exact);
        }
        Ok(found
            .into_iter()
            .next()
            .inspect(|element| self.note_target(target, element, false)))
    }

    /// Like `first`, where no match is an error that `retry` waits out.
    pub fn require(&self, target: &Target) -> Result<Element<'a>> {
        self.first(target)?.ok_or_else(|| target.not_found())
    }

    /// Like `all`, where no match is an error that `retry` waits out.
    pub fn require_all(&self, target: &Target) -> Result<Vec<Element<'a>>> {
        Some(self.all(target)?)
            .filter(|found| !found.is_empty())
            .ok_or_else(|| target.not_found())
    }

    pub fn has(&self, target: &Target, wanted: Presence) -> Result<bool> {
        let found = match self.all(target) {
            Err(error)
                if error.code == Code::StaleRef
                    && matches!(wanted, Presence::Hidden | Presence::Detached) =>
            {
                return Ok(true);
            }
            found => found?,
        };
        Ok(match wanted {
            Presence::Visible => found
                .iter()
                .find(|element| element.visible)
                .inspect(|element| self.note_target(target, element, false))
                .is_some(),
            Presence::Hidden => !found.iter().any(|element| element.visible),
            Presence::Attached => !found.is_empty(),
            Presence::Detached => found.is_empty(),
        })
    }

    pub fn wait_for(&self, target: &Target, wanted: Presence) -> Result<()> {
        // A spinner that the last action is about to show has not gone.
        if matches!(wanted, Presence::Hidden | Presence::Detached) {
            self.settle()?;
        }
        self.retry(|| {
            if self.has(target, wanted)? {
                return Ok(());
            }
            let count = self.all(target)?.len();
            let why = if count == 0 {
                format!("nothing matches {target}")
            } else {
                format!("{target} is not {}", format!("{wanted:?}").to_lowercase())
            };
            Err(Error::new(Code::Timeout, why)
                .with_expected(target.to_string())
                .with_matches(count)
                .transient())
        })
    }

    /// The one match that an action may take. A lone hidden one is given too, for the action to refuse or use.
    pub(in crate::page) fn only(&self, target: &Target) -> Result<Element<'a>> {
        let all = self.require_all(target)?;
        let mut best = all.clone();
        prefer(&mut best, |element| element.visible);
        prefer(&mut best, |element| !element.behind);
        prefer(&mut best, |element| element.exact);
        let count = best.len();
        if count == 1 {
            self.note_target(target, &best[0], true);
            return Ok(best.remove(0));
        }
        if !best[0].visible {
            let error = Error::new(
                Code::NotActionable,
                format!("all {count} matches of {target} are hidden"),
            );
            return Err(error.with_matches(count).transient());
        }
        let error = Error::new(
            Code::TargetAmbiguous,
            format!("{count} elements match {target}"),
        )
        .with_matches(count);
        if !self.is_settled() {
            self.settle()?;
            return Err(error.transient());
        }
        Err(error
            .hint("Use one of the candidates as the target.")
            .with_candidates(self.distinguish(target, &all, &best)))
    }

    /// Runs an action on the target's one match, finding it again for as long as it cannot take the action yet.
    /// `action` must call the element's document before it sends input. Once it has sent some, it must not fail as transient unless that input had no effect.
    pub(in crate::page) fn act<T>(
        &self,
        target: &Target,
        mut action: impl FnMut(&Element<'a>) -> Result<T>,
    ) -> Result<T> {
        let attempt = || {
            let element = self.only(target)?;
            let outcome = self
                .begin_action(Some(&element))
                .and_then(|()| action(&element));
            outcome.map_err(|error| error.with_matches(1_usize))
        };
        self.retry(attempt)
            .map_err(|error| error.with_expected(target.to_string()))
    }
}

fn search<'a>(
    document: &Document<'a>,
    scope: Option<u32>,
    query: &Query,
    into: &mut Vec<Element<'a>>,
) -> Result<()> {
    document.adopt_frames()?;
    if matches!(query, Query::Line { .. }) {
        document.find_listeners();
    }
    for found in
        document.call::<Vec<Found>>("find", (query, scope, document.page.awaits_locator()))?
    {
        match &found.frame {
            Some(frame) => {
                let before = into.len();
                document
                    .page
                    .in_frame(frame, |child| search(child, None, query, into))?;
                into[before..]
                    .iter_mut()
                    .for_each(|element| element.behind |= found.behind);
            }
            None => into.push(Element::new(document, found)),
        }
    }
    Ok(())
}
