//! Takes snapshots, and remembers the last ones for `--diff`.

use std::collections::HashMap;
use std::sync::Mutex;

use super::diff::ComparedLines;
use super::failure_context;
use super::filter::filter;
use super::options::SnapshotOptions;
use crate::cdp::TabId;
use crate::deadline::lock;
use crate::error::{Error, Result};
use crate::page::navigation::navigate::Navigation;
use crate::page::outline::collect::{Outline, OutlineOptions};
use crate::page::outline::line::{Line, render};
use crate::page::runtime::current_tab::CurrentTab;
use crate::page::runtime::page_cache::PageCache;
use crate::page::target::resolve::Targets;

pub struct Snapshot {
    pub text: String,
    pub element_count: usize,
    pub interactive_count: usize,
}

/// What a browser remembers of its snapshots.
#[derive(Default)]
pub struct SnapshotMemory {
    /// The last snapshot of each tab and `--selector`.
    previous: Mutex<HashMap<(TabId, String), ComparedLines>>,
    /// The whole page as the running step saw it. It is `None` unless the browser is long-lived,
    /// since only such a browser's calls ask for the outline when they end.
    whole_page: Option<PageCache<String>>,
}

impl SnapshotMemory {
    pub fn new(long_lived: bool) -> Self {
        Self {
            whole_page: long_lived.then(PageCache::default),
            ..Self::default()
        }
    }

    /// Forgets what the last step saw, which says nothing about the page at the next.
    pub fn end_step(&self) {
        if let Some(whole_page) = &self.whole_page {
            whole_page.clear();
        }
    }
}

#[derive(Clone, Copy)]
pub struct Snapshots<'a> {
    tab: CurrentTab<'a>,
    navigation: Navigation<'a>,
    targets: Targets<'a>,
    outline: Outline<'a>,
    memory: &'a SnapshotMemory,
}

impl<'a> Snapshots<'a> {
    pub(in crate::page) fn new(
        navigation: Navigation<'a>,
        targets: Targets<'a>,
        outline: Outline<'a>,
        memory: &'a SnapshotMemory,
    ) -> Self {
        Self {
            tab: navigation.tab,
            navigation,
            targets,
            outline,
            memory,
        }
    }

    pub fn snapshot(&self, options: &SnapshotOptions) -> Result<Snapshot> {
        let lines = self.read_page(options)?;
        let changes = self.compare_with_previous(&lines, options);
        let lines = filter(lines, options);
        Ok(Snapshot {
            text: changes.unwrap_or_else(|| render(&lines)),
            element_count: lines.len(),
            interactive_count: lines.iter().filter(|line| line.has_ref()).count(),
        })
    }

    /// Returns a snapshot of the whole page that a later `--diff` does not count from.
    pub fn outline(&self) -> Result<String> {
        if let Some(whole_page) = &self.memory.whole_page
            && let Some(text) = whole_page.get(self.tab)
        {
            return Ok(text);
        }
        Ok(render(&self.read_page(&SnapshotOptions::default())?))
    }

    /// Returns the snapshot that goes with an error. If the error's target matched nothing, the
    /// most similar lines are added to the error too.
    pub fn explain(&self, error: &mut Error) -> Result<String> {
        let lines = self.lines(&SnapshotOptions::default())?;
        failure_context::add_guesses(error, &lines);
        Ok(failure_context::controls(lines))
    }

    /// Returns the lines of the page, or of `options.selector`, without waiting for either.
    pub(in crate::page) fn lines(&self, options: &SnapshotOptions) -> Result<Vec<Line>> {
        let (document, scope) = match &options.selector {
            Some(target) => self.targets.require(target)?.inside()?,
            None => (self.tab.main_document()?, None),
        };
        let outline_options = OutlineOptions {
            urls: options.urls,
            viewport_only: options.viewport_only,
            marked: Vec::new(),
        };
        self.outline.lines(&document, scope, &outline_options)
    }

    /// Returns the lines, and keeps what the end of the call would otherwise have to ask again.
    fn read_page(&self, options: &SnapshotOptions) -> Result<Vec<Line>> {
        self.tab.retry(|| {
            let main = self.tab.main_document()?;
            let version = self.tab.state().page_version();
            let lines = self
                .navigation
                .read_with_visit(&main, || self.lines(options))?;
            if let (Some(whole_page), Some(version)) = (&self.memory.whole_page, version)
                && options.selector.is_none()
                && !options.urls
            {
                whole_page.set(version, render(&lines));
            }
            Ok(lines)
        })
    }

    /// Makes these lines the ones that the next `--diff` counts from. With `--diff`, it returns how
    /// they differ from the last ones.
    fn compare_with_previous(&self, lines: &[Line], options: &SnapshotOptions) -> Option<String> {
        if self.outline.skip_ref_tracking && !options.diff {
            return None;
        }
        let current = ComparedLines::new(lines);
        let selector = options
            .selector
            .as_ref()
            .map(ToString::to_string)
            .unwrap_or_default();
        let state = self.tab.state();
        let key = (state.tabs.current_id()?.clone(), selector);
        let mut previous = lock(&self.memory.previous);
        previous.retain(|(tab, _), _| state.tabs.get(tab).is_some());
        drop(state);
        let before = previous.remove(&key).unwrap_or_default();
        let changes = options
            .diff
            .then(|| current.changes_since(&before, options.interactive));
        previous.insert(key, current);
        changes
    }
}
