//! Snapshots: joins the frames' lines, gives out refs, and narrows the result.

pub mod failure_context;

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use serde_json::json;

use super::outline::line::Line;
use super::outline::refs::Known;
use super::runtime::document::Document;
use super::state::State;
use super::{Element, Page, Target, Visit};
use crate::error::Result;

/// What a snapshot should show.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct SnapshotOptions {
    /// Only the lines with refs
    #[arg(short, long)]
    pub interactive: bool,
    /// Only this element and what is in it
    #[arg(long, value_name = "TARGET")]
    pub selector: Option<Target>,
    /// Only the first N levels
    #[arg(long, value_name = "N")]
    pub depth: Option<usize>,
    /// Only what is on screen
    #[arg(long)]
    pub viewport_only: bool,
    /// Show where each link goes
    #[arg(id = "link_urls", long = "link-urls")]
    pub urls: bool,
    /// Only the lines that came (+) or went (-) since the last snapshot
    #[arg(long)]
    pub diff: bool,
    /// Only the lines that have this text, in any case, with the lines that they are in and those in them
    #[arg(long, value_name = "TEXT")]
    pub find: Option<String>,
}

pub struct Snapshot {
    pub text: String,
    pub element_count: usize,
    pub interactive_count: usize,
}

/// What the running step's snapshot saw, so that the end of the call need not ask the page again.
pub(in crate::page) struct Seen {
    /// The tab, and its count of navigations at the time.
    tab: String,
    visits: u64,
    pub visit: Visit,
    /// Kept only if it is of the whole page, and the browser stays.
    outline: Option<String>,
}

impl State {
    /// Unless the tab has gone on since.
    pub(in crate::page) fn still_seen(&mut self) -> Option<&mut Seen> {
        let visits = self
            .main_frame()
            .filter(|frame| frame.heading_for().is_none())?
            .visits;
        self.seen
            .as_mut()
            .filter(|seen| seen.tab == self.current && seen.visits == visits)
    }
}

impl Page<'_> {
    pub fn snapshot(&self, view: &SnapshotOptions) -> Result<Snapshot> {
        let mut lines = self.look(view)?;
        let mut state = self.state();
        let key = (
            state.current.clone(),
            view.selector
                .as_ref()
                .map(ToString::to_string)
                .unwrap_or_default(),
        );
        let plain = |line: &Line| {
            if line.url.is_some() {
                Line {
                    url: None,
                    ..line.clone()
                }
                .to_string()
            } else {
                line.to_string()
            }
        };
        let compared = view.diff || !self.tabs.config.skip_ref_tracking;
        let current: Vec<_> = lines
            .iter()
            .filter(|_| compared)
            .map(|line| (plain(line), line.number.is_some()))
            .collect();
        let changes = view.diff.then(|| {
            changes(
                state.refs.previous.get(&key).map_or(&[], Vec::as_slice),
                &current,
                view.interactive,
            )
        });
        state.refs.previous.insert(key, current);
        if let Some(seen) = state
            .still_seen()
            .filter(|_| self.tabs.config.long_lived && view.selector.is_none() && !view.urls)
        {
            seen.outline = Some(render(&lines));
        }
        drop(state);
        if let Some(text) = &view.find {
            lines = around_matches(lines, &text.to_lowercase());
        }
        lines.retain(|line| {
            (line.number.is_some() || !view.interactive)
                && !line.offscreen
                && view.depth.is_none_or(|depth| line.depth < depth.max(1))
        });
        let interactive_count = lines.iter().filter(|line| line.number.is_some()).count();
        Ok(Snapshot {
            text: changes.unwrap_or_else(|| render(&lines)),
            element_count: lines.len(),
            interactive_count,
        })
    }

    /// The whole page, as a snapshot that `--diff` does not count from.
    pub fn outline(&self) -> Result<String> {
        let taken = self
            .state()
            .still_seen()
            .and_then(|seen| seen.outline.take());
        taken.map_or_else(
            || {
                self.look(&SnapshotOptions::default())
                    .map(|lines| render(&lines))
            },
            Ok,
        )
    }

    /// Gives the lines, and learns in the same round trip where the tab is.
    fn look(&self, view: &SnapshotOptions) -> Result<Vec<Line>> {
        self.retry(|| {
            let main = self.main_document()?;
            let visits = self.state().main_frame().map_or(0, |frame| frame.visits);
            let identity = main.send("identity", ());
            let lines = self.lines(view, &[])?;
            let seen = identity.poll().and_then(Result::ok).map(|visit| Seen {
                tab: main.frame.clone(),
                visits,
                visit,
                outline: None,
            });
            self.state().seen = seen;
            Ok(lines)
        })
    }

    /// The lines of the page or of `view.selector`, with their refs. The lines of the `marked` elements say so.
    pub(in crate::page) fn lines(
        &self,
        view: &SnapshotOptions,
        marked: &[Element<'_>],
    ) -> Result<Vec<Line>> {
        let (document, scope) = match &view.selector {
            Some(target) => self.require(target)?.inside()?,
            None => (self.main_document()?, None),
        };
        let mut lines = Vec::new();
        self.state().prune_refs();
        collect(&document, scope, view, marked, None, &mut lines)?;
        Ok(lines)
    }
}

/// Adds a document's lines, and each child frame's after the line that holds it.
fn collect(
    document: &Document<'_>,
    scope: Option<u32>,
    view: &SnapshotOptions,
    marked: &[Element<'_>],
    holder: Option<&Line>,
    into: &mut Vec<Line>,
) -> Result<()> {
    document.adopt_frames()?;
    document.find_listeners();
    let mark: Vec<_> = marked
        .iter()
        .filter(|element| element.document.frame == document.frame)
        .map(|element| element.id)
        .collect();
    let lines: Vec<Line> =
        document.call("snapshot", (scope, json!({"urls": view.urls, "viewport": view.viewport_only, "mark": mark, "once": document.page.tabs.config.skip_ref_tracking})))?;
    let (frame, world): (Arc<str>, Arc<str>) = (
        document.frame.as_str().into(),
        document.world.unique_id.as_str().into(),
    );
    let within: Rc<str> = document.frame.as_str().into();
    for mut line in lines {
        if let Some(holder) = holder {
            line.depth += holder.depth + 1;
            line.offscreen |= holder.offscreen;
            if line.id.is_some()
                && !holder.states.is_empty()
                && !line.states.contains(&holder.states[0])
            {
                line.states.extend_from_slice(&holder.states);
            }
        }
        line.number = line.id.map(|id| {
            document.page.state().refs.number(Known {
                frame: Arc::clone(&frame),
                world: Arc::clone(&world),
                id,
            })
        });
        line.within = Rc::clone(&within);
        let Some(child) = line.frame.clone() else {
            into.push(line);
            continue;
        };
        into.push(line.clone());
        let before = into.len();
        document.page.in_frame(&child, |child| {
            collect(child, None, view, marked, Some(&line), into)
        })?;
        if into.len() == before && line.name.is_empty() {
            into.pop();
        }
    }
    Ok(())
}

pub(in crate::page) fn render(lines: &[Line]) -> String {
    lines
        .iter()
        .map(|line| format!("{:indent$}{line}", "", indent = 2 * line.depth))
        .collect::<Vec<_>>()
        .join("\n")
}

/// The lines that contain `text`, their ancestors, and their descendants.
fn around_matches(lines: Vec<Line>, text: &str) -> Vec<Line> {
    let mut keep = vec![false; lines.len()];
    let (mut ancestors, mut inside): (Vec<usize>, Option<usize>) = (Vec::new(), None);
    for (index, line) in lines.iter().enumerate() {
        ancestors.truncate(line.depth);
        ancestors.push(index);
        inside = inside.filter(|depth| line.depth > *depth);
        let texts = [
            Some(&line.name),
            line.value.as_ref(),
            line.row.as_ref(),
            line.url.as_ref(),
        ];
        if inside.is_none()
            && texts
                .into_iter()
                .flatten()
                .chain(&line.options)
                .any(|own| own.to_lowercase().contains(text))
        {
            inside = Some(line.depth);
            ancestors.iter().for_each(|ancestor| keep[*ancestor] = true);
        }
        keep[index] |= inside.is_some();
    }
    lines
        .into_iter()
        .zip(keep)
        .filter_map(|(line, keep)| keep.then_some(line))
        .collect()
}

/// The lines that went, then those that came. A line that only moved is no change.
fn changes(before: &[(String, bool)], after: &[(String, bool)], interactive: bool) -> String {
    let missing = |sign: char, from: &[(String, bool)], other: &[(String, bool)]| {
        let mut counts = HashMap::<&str, usize>::new();
        other
            .iter()
            .for_each(|(line, _)| *counts.entry(line).or_default() += 1);
        let mut lines = Vec::new();
        for (line, _) in from.iter().filter(|(_, has_ref)| *has_ref || !interactive) {
            match counts.get_mut(line.as_str()).filter(|count| **count > 0) {
                Some(count) => *count -= 1,
                None => lines.push(format!("{sign} {line}")),
            }
        }
        lines
    };
    [missing('-', before, after), missing('+', after, before)]
        .concat()
        .join("\n")
}
