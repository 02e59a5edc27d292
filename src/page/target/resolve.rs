//! Chooses among a target's matches, and waits for them.
//!
//! A read takes the best match. An action needs exactly one, because acting on a guess could do
//! the wrong thing and report success.

use std::time::{Duration, Instant};

use super::element::Element;
use super::locator::{locate, unique_target};
use super::notes::{Detail, Locator, LocatorNotes};
use super::parse::{Part, Query, Target};
use super::search::Search;
use super::suggestions;
use crate::error::{Cause, Code, Error, Result};
use crate::page::navigation::navigate::Navigation;
use crate::page::outline::collect::Outline;
use crate::page::runtime::current_tab::{CurrentTab, POLL_INTERVAL};

/// Whether a target is in the page, and whether it can be seen.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Presence {
    Visible,
    Hidden,
    Attached,
    Detached,
}

impl Presence {
    /// Returns true if a target with no match at all is in this state.
    fn is_absence(self) -> bool {
        matches!(self, Self::Hidden | Self::Detached)
    }
}

impl Target {
    /// Returns the error for a target with no match. It is transient, so `retry` waits it out.
    pub fn not_found(&self) -> Error {
        Error::new(Code::TargetNotFound, format!("nothing matches {self}"))
            .hint("Use one of the candidates, or a line of the snapshot, as the target.")
            .with_expected(self.to_string())
            .with_matches(0_usize)
            .caused_by(Cause::NoMatch(self.to_string()))
            .transient()
    }
}

#[derive(Clone, Copy)]
pub struct Targets<'a> {
    pub(in crate::page) tab: CurrentTab<'a>,
    navigation: Navigation<'a>,
    search: Search<'a>,
    /// How long an action waits for its target on a settled page, if less than the step may take.
    action_timeout: Option<Duration>,
}

/// The wait for an action's target.
struct TargetWait {
    /// When it began. It begins again if the page turns out to have been at work.
    since: Instant,
    has_settled: bool,
}

impl<'a> Targets<'a> {
    pub(in crate::page) fn new(
        navigation: Navigation<'a>,
        outline: Outline<'a>,
        notes: &'a LocatorNotes,
        action_timeout: Option<Duration>,
    ) -> Self {
        let tab = navigation.tab;
        Self {
            tab,
            navigation,
            search: Search {
                tab,
                outline,
                notes,
            },
            action_timeout,
        }
    }

    /// Returns every match that there is now, in reading order.
    pub fn all(&self, target: &Target) -> Result<Vec<Element<'a>>> {
        self.search
            .all(target)
            .map_err(|error| error.with_expected(target.to_string()))
    }

    /// Like [`Self::all`], but fails with [`Target::not_found`] if there is no match.
    pub fn require_all(&self, target: &Target) -> Result<Vec<Element<'a>>> {
        let matches = self.all(target)?;
        if matches.is_empty() {
            return Err(target.not_found());
        }
        Ok(matches)
    }

    /// Returns the match that a read takes, if there is one now.
    pub fn first(&self, target: &Target) -> Result<Option<Element<'a>>> {
        Ok(self.best_for_read(target)?.into_iter().next())
    }

    /// Like [`Self::first`], for a read that the caller asked for. Warns if there are other
    /// matches, so that one of them does not pass for the whole answer.
    pub fn first_for_caller(&self, target: &Target) -> Result<Option<Element<'a>>> {
        let matches = self.best_for_read(target)?;
        if matches.len() > 1 && !are_interchangeable(&matches) {
            self.tab.warn(format!(
                "{} elements match {target}, and only the first was read. Choose with >> nth=N, \
                 or use --all where the step has it",
                matches.len()
            ));
        }
        Ok(matches.into_iter().next())
    }

    /// Like [`Self::first_for_caller`], but fails with [`Target::not_found`] if there is no match.
    pub fn require(&self, target: &Target) -> Result<Element<'a>> {
        self.first_for_caller(target)?
            .ok_or_else(|| target.not_found())
    }

    /// Returns the matches that a read chooses among, and notes the first.
    fn best_for_read(&self, target: &Target) -> Result<Vec<Element<'a>>> {
        let mut matches = self.all(target)?;
        // CSS and XPath say exactly what they mean, while words mean what a person sees.
        let is_literal = matches!(
            target.parts()?.last(),
            Some(Part::Query(Query::Css { .. } | Query::Xpath { .. }))
        );
        if !is_literal {
            prefer(&mut matches, |element| element.visible);
            prefer(&mut matches, |element| element.facts.exact);
        }
        if let Some(element) = matches.first() {
            self.note_read(target, element);
        }
        Ok(matches)
    }

    pub fn has(&self, target: &Target, wanted: Presence) -> Result<bool> {
        let matches = match self.all(target) {
            Err(error) if error.code == Code::StaleRef && wanted.is_absence() => return Ok(true),
            outcome => outcome?,
        };
        let visible = matches.iter().find(|element| element.visible);
        if let (Presence::Visible, Some(element)) = (wanted, visible) {
            self.note_read(target, element);
        }
        Ok(match wanted {
            Presence::Visible => visible.is_some(),
            Presence::Hidden => visible.is_none(),
            Presence::Attached => !matches.is_empty(),
            Presence::Detached => matches.is_empty(),
        })
    }

    pub fn wait_for(&self, target: &Target, wanted: Presence) -> Result<()> {
        // A spinner that the last action has yet to show must not count as gone.
        if wanted.is_absence() {
            self.navigation.settle()?;
        }
        self.tab.retry(|| {
            if self.has(target, wanted)? {
                return Ok(());
            }
            let count = self.all(target)?.len();
            let error = if count == 0 {
                Error::new(Code::Timeout, format!("nothing matches {target}"))
                    .caused_by(Cause::NoMatch(target.to_string()))
            } else {
                let state = format!("{wanted:?}").to_lowercase();
                Error::new(Code::Timeout, format!("{target} is not {state}"))
            };
            Err(error
                .with_expected(target.to_string())
                .with_matches(count)
                .transient())
        })
    }

    /// Returns the one match that an action may take. A lone hidden match is returned too, for the
    /// action to refuse or to use.
    pub(in crate::page) fn only(&self, target: &Target) -> Result<Element<'a>> {
        let all = self.require_all(target)?;
        let mut best = all.clone();
        prefer(&mut best, |element| element.visible);
        prefer(&mut best, |element| !element.facts.behind_modal);
        prefer(&mut best, |element| element.facts.exact);
        let count = best.len();
        if count == 1 || are_interchangeable(&best) {
            self.note(target, &best[0]);
            return Ok(best.remove(0));
        }
        if !best[0].visible {
            let message = format!("all {count} matches of {target} are hidden");
            return Err(Error::new(Code::NotActionable, message)
                .with_matches(count)
                .transient());
        }
        let error = Error::new(
            Code::TargetAmbiguous,
            format!("{count} elements match {target}"),
        )
        .with_matches(count);
        // A page that is still being redrawn may hold both the old element and the new one.
        if !self.navigation.is_settled() {
            self.navigation.settle()?;
            return Err(error.transient());
        }
        let candidates = suggestions::distinguish(self.search, target, &all, &best);
        Err(error
            .hint("Use one of the candidates as the target.")
            .with_candidates(candidates))
    }

    /// Runs an action on the target's one match. While the action fails with a transient error,
    /// the target is looked for again and the action repeated.
    ///
    /// `action` must call the element's document before it sends input. Once it has sent some, it
    /// must not fail with a transient error, unless that input had no effect.
    pub(in crate::page) fn act<T>(
        &self,
        target: &Target,
        mut action: impl FnMut(&Element<'a>) -> Result<T>,
    ) -> Result<T> {
        let mut attempt = || {
            let element = self.only(target)?;
            let ready = self.tab.begin_action(Some((&element.document, element.id)));
            ready
                .and_then(|()| action(&element))
                .map_err(|error| error.with_matches(1_usize))
        };
        let mut wait = TargetWait {
            since: Instant::now(),
            has_settled: false,
        };
        self.tab
            .retry(|| attempt().map_err(|error| self.limit_wait(error, &mut wait)))
            .map_err(|error| error.with_expected(target.to_string()))
    }

    /// Makes a transient error final once `--action-timeout` has passed on a settled page. The page
    /// is settled only once, because each attempt counts as an action and unsettles it again.
    fn limit_wait(&self, error: Error, wait: &mut TargetWait) -> Error {
        let Some(limit) = self.action_timeout else {
            return error;
        };
        // `only` settles the page when it finds several matches, and has not looked again since.
        if error.code == Code::TargetAmbiguous && !wait.has_settled {
            wait.has_settled = true;
            wait.since = Instant::now();
        }
        if !error.transient || wait.since.elapsed() < limit {
            return error;
        }
        if wait.has_settled || self.navigation.is_settled() {
            let context = format!("Timeout {}ms exceeded", limit.as_millis());
            return error.permanent().context(context);
        }
        let began = Instant::now();
        if let Err(error) = self.navigation.settle() {
            return error;
        }
        wait.has_settled = true;
        if began.elapsed() > POLL_INTERVAL {
            wait.since = Instant::now();
        }
        error
    }

    pub(in crate::page) fn locator(
        &self,
        target: &Target,
        element: &Element<'_>,
        detail: Detail,
    ) -> Result<Locator> {
        locate(self.search, target, element, detail)
    }

    /// Returns a target that matches only this element, for a result that reports on it.
    pub(in crate::page) fn target_of(&self, element: &Element<'_>) -> Result<Option<String>> {
        unique_target(self.search, element)
    }

    /// Notes the element of a ref that the step may never look up, as when it waits for it to go.
    pub fn note_ref(&self, target: &Target) {
        if let Some(leading_ref) = target.leading_ref() {
            let _ = self.first(&leading_ref);
        }
    }

    /// Notes a target's locator if the step is being recorded. That has to happen before an action
    /// changes the element.
    pub(in crate::page) fn note(&self, target: &Target, element: &Element<'_>) {
        if let Some(detail) = self.search.notes.detail()
            && let Ok(locator) = self.locator(target, element, detail)
        {
            self.search.notes.insert(target, locator);
        }
    }

    /// Like [`Self::note`], but keeps an earlier note. The read may be an action checking its result.
    fn note_read(&self, target: &Target, element: &Element<'_>) {
        if !self.search.notes.has(target) {
            self.note(target, element);
        }
    }
}

/// Returns true if the elements are all links to one place, which a snapshot does not tell apart.
fn are_interchangeable(elements: &[Element<'_>]) -> bool {
    elements.iter().all(|element| {
        element.facts.destination.is_some()
            && element.facts.destination == elements[0].facts.destination
            && element.document.frame == elements[0].document.frame
    })
}

/// Keeps the elements that pass a test, unless none does.
fn prefer(elements: &mut Vec<Element<'_>>, test: impl Fn(&Element<'_>) -> bool) {
    if elements.iter().any(&test) {
        elements.retain(test);
    }
}
