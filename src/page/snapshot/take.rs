//! Takes snapshots, and remembers the last ones for `--diff`.

use std::collections::HashMap;
use std::sync::Mutex;

use serde_json::Value;

use super::diff::Baseline;
use super::failure_context;
use super::filter::filter;
use super::options::SnapshotOptions;
use super::saved;
use crate::cdp::{FrameId, TabId};
use crate::deadline::lock;
use crate::error::{Error, Result};
use crate::page::navigation::navigate::Navigation;
use crate::page::outline::collect::{Outline, OutlineOptions};
use crate::page::outline::line::{Line, render};
use crate::page::runtime::current_tab::CurrentTab;
use crate::page::runtime::document::ElementId;
use crate::page::runtime::page_cache::PageCache;
use crate::page::target::element::Element;
use crate::page::target::parse::Target;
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
    previous: Mutex<HashMap<(TabId, String), Baseline>>,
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
        let saved = match &options.baseline {
            Some(name) => Some(saved::read(self.tab.output, name)?),
            None => None,
        };
        let lines = self.read_page(options)?;
        let mut changes = self.compare_with_previous(&lines, options);
        let lines = filter(lines, options);
        if let Some(saved) = saved {
            let mask = self.tab.output.mask();
            changes = Some(saved::changes(filter(saved, options), &lines, mask));
        }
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

    /// Adds to an error the part of the page that explains it.
    pub fn explain(&self, error: &mut Error) -> Result<()> {
        let options = OutlineOptions {
            marked: self.failed_elements(error),
            ..OutlineOptions::default()
        };
        let lines = self
            .outline
            .lines(&self.tab.main_document()?, None, &options)?;
        failure_context::explain(error, &lines);
        Ok(())
    }

    /// Returns the elements that the failed step's target matches now.
    fn failed_elements(&self, error: &Error) -> Vec<(FrameId, ElementId)> {
        let expected = error.details.expected.as_ref().and_then(Value::as_str);
        if error.details.matches.is_some_and(|count| count > 0)
            && let Some(Ok(target)) = expected.map(str::parse::<Target>)
            && let Ok(elements) = self.targets.all(&target)
        {
            return elements.iter().map(Element::key).collect();
        }
        Vec::new()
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
            ..OutlineOptions::default()
        };
        self.outline.lines(&document, scope, &outline_options)
    }

    /// Returns the lines of the whole page, each with the boxes in which it is drawn.
    pub(in crate::page) fn lines_with_boxes(&self) -> Result<Vec<Line>> {
        let options = OutlineOptions {
            boxes: true,
            ..OutlineOptions::default()
        };
        self.outline
            .lines(&self.tab.main_document()?, None, &options)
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
        let selector = options
            .selector
            .as_ref()
            .map(ToString::to_string)
            .unwrap_or_default();
        let state = self.tab.state();
        let key = (state.tabs.current_id()?.clone(), selector);
        let frame = state.main_frame()?;
        let mut current = Baseline::new(lines, frame.loader.clone(), &frame.url);
        let mut previous = lock(&self.memory.previous);
        previous.retain(|(tab, _), _| state.tabs.get(tab).is_some());
        drop(state);
        let before = previous.remove(&key).unwrap_or_default();
        let changes = options
            .diff
            .then(|| current.changes_since(&before, options.interactive));
        current.follow(before);
        previous.insert(key, current);
        changes
    }
}
