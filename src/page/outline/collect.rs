//! Collects the lines of a document and of the frames in it, and gives each control its ref.

use std::sync::{Mutex, MutexGuard};

use serde::Serialize;

use super::line::Line;
use super::refs::{RefLocation, Refs};
use super::twins::number_twins;
use crate::cdp::FrameId;
use crate::deadline::lock;
use crate::error::Result;
use crate::page::runtime::document::{Document, ElementId};

#[derive(Default)]
pub struct OutlineOptions {
    /// Each link's line gets its URL.
    pub urls: bool,
    /// Each line says whether it is off screen.
    pub viewport_only: bool,
    /// The lines of these elements get [`Line::marked`].
    pub marked: Vec<(FrameId, ElementId)>,
    /// Each line gets [`Line::boxes`].
    pub boxes: bool,
}

/// The options as the page script takes them, for one document.
#[derive(Serialize)]
struct ScriptOptions {
    urls: bool,
    viewport: bool,
    mark: Vec<ElementId>,
    once: bool,
}

#[derive(Clone, Copy)]
pub struct Outline<'a> {
    refs: &'a Mutex<Refs>,
    /// No step follows the snapshot, so the page script need not remember what its refs meant.
    pub skip_ref_tracking: bool,
}

impl<'a> Outline<'a> {
    pub fn new(refs: &'a Mutex<Refs>, skip_ref_tracking: bool) -> Self {
        Self {
            refs,
            skip_ref_tracking,
        }
    }

    pub fn refs(&self) -> MutexGuard<'a, Refs> {
        lock(self.refs)
    }

    /// Returns the lines of a document, or of one element in it.
    pub fn lines(
        &self,
        document: &Document<'_>,
        scope: Option<ElementId>,
        options: &OutlineOptions,
    ) -> Result<Vec<Line>> {
        self.refs().begin_snapshot(&document.tab.state().frames);
        let mut lines = Vec::new();
        self.collect(document, scope, options, None, &mut lines)?;
        // A position within a part of the page would mean another element as a target.
        if scope.is_none() && document.parent()?.is_none() {
            number_twins(&mut lines);
        }
        Ok(lines)
    }

    /// Appends a document's lines, and each child frame's after the `iframe` line that holds it.
    fn collect(
        &self,
        document: &Document<'_>,
        scope: Option<ElementId>,
        options: &OutlineOptions,
        iframe: Option<&Line>,
        into: &mut Vec<Line>,
    ) -> Result<()> {
        document.adopt_frames()?;
        document.find_listeners();
        let marked = options
            .marked
            .iter()
            .filter(|(frame, _)| *frame == document.frame);
        let script_options = ScriptOptions {
            urls: options.urls,
            viewport: options.viewport_only,
            mark: marked.map(|(_, element)| *element).collect(),
            once: self.skip_ref_tracking,
        };
        let lines: Vec<Line> = if options.boxes {
            document.call("snapshotWithBoxes", (scope, script_options))?
        } else {
            document.call("snapshot", (scope, script_options))?
        };
        for mut line in lines {
            if let Some(iframe) = iframe {
                inherit_from_iframe(&mut line, iframe);
            }
            if let Some(element) = line.id {
                let (frame, world) = (document.frame.clone(), document.world.id.clone());
                line.number = Some(self.refs().assign(RefLocation {
                    frame,
                    world,
                    element,
                }));
            }
            line.own_frame = Some(document.frame.clone());
            let Some(child) = &line.child_frame else {
                into.push(line);
                continue;
            };
            into.push(line.clone());
            let count_before = into.len();
            document.tab.in_frame(child, |child| {
                self.collect(child, None, options, Some(&line), into)
            })?;
            if into.len() == count_before && line.name.is_empty() {
                into.pop();
            }
        }
        Ok(())
    }
}

/// Places a line under its frame's line. A control in a covered frame, say, is covered too.
fn inherit_from_iframe(line: &mut Line, iframe: &Line) {
    line.depth += iframe.depth + 1;
    line.offscreen |= iframe.offscreen;
    if line.id.is_some()
        && let Some(state) = iframe.states.first()
        && !line.states.contains(state)
    {
        line.states.extend_from_slice(&iframe.states);
    }
}
