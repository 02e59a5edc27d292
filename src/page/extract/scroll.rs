//! `--scroll`: brings in what a page loads or draws only when it is scrolled.
//!
//! The page script does the scrolling. It hands back whenever the page may be loading something, so
//! that the page can be left to settle, which needs the browser's events.

use std::time::{Duration, Instant};

use clap::Args;
use serde::Deserialize;
use serde_json::json;

use crate::error::Result;
use crate::page::navigation::navigate::Navigation;
use crate::page::runtime::current_tab::CurrentTab;
use crate::page::runtime::document::{Document, ElementId};

/// The share of a step's remaining time that scrolling may use. The rest is for reading.
const SHARE_OF_STEP: f32 = 0.75;

/// The least time that is left for reading, unless the step has less than twice as much.
const MIN_READING_TIME: Duration = Duration::from_secs(1);

#[derive(Clone, Debug, Args)]
pub struct ScrollOptions {
    /// First scroll the page and its panes to their ends, to load all of an endless list, or
    /// collect the rows of a list that draws only those on screen
    #[arg(long)]
    pub scroll: bool,
    /// Stop after this many scrolls, with a warning. The default is 100, or 2000 in a virtual list,
    /// where a scroll is about one screen
    #[arg(long, value_name = "N", requires = "scroll", value_parser = clap::value_parser!(u32).range(1..))]
    max_scrolls: Option<u32>,
}

/// How far the page script has got.
#[derive(Deserialize)]
struct Progress {
    done: bool,
    /// Says in what way the content is incomplete.
    warnings: Vec<String>,
}

/// The documents that have been scrolled. While this lives, reading one of them also gives the rows
/// that its virtual lists no longer draw.
pub struct CollectedRows<'a> {
    documents: Vec<Document<'a>>,
}

impl CollectedRows<'_> {
    /// Keeps the rows readable until their documents are gone or are scrolled again.
    pub fn keep(mut self) {
        self.documents.clear();
    }
}

impl Drop for CollectedRows<'_> {
    fn drop(&mut self) {
        for document in &self.documents {
            document.post("endScrolling", ());
        }
    }
}

/// Scrolls the panes in and around `scope`, or those of every frame if the region is the whole page.
pub fn scroll_through<'a>(
    navigation: Navigation<'a>,
    document: &Document<'a>,
    scope: Option<ElementId>,
    options: &ScrollOptions,
) -> Result<CollectedRows<'a>> {
    let tab = document.tab;
    let end = Instant::now() + scrolling_time(tab);
    let mut collected = CollectedRows {
        documents: Vec::new(),
    };
    let mut scroll = |document: &Document<'a>| {
        collected.documents.push(document.clone());
        let limits = json!({
            "maxScrolls": options.max_scrolls,
            "timeout": end.saturating_duration_since(Instant::now()).as_millis() as u64,
        });
        document.call::<()>("beginScrolling", (scope, limits))?;
        run_to_end(navigation, document)
    };
    scroll(document)?;
    if scope.is_none() && document.parent()?.is_none() {
        for child in tab.documents() {
            if child.frame != document.frame {
                tab.in_frame(&child.frame, &mut scroll)?;
            }
        }
    }
    Ok(collected)
}

fn scrolling_time(tab: CurrentTab<'_>) -> Duration {
    let remaining = tab.deadline.remaining();
    let reserved = MIN_READING_TIME.min(remaining / 2);
    remaining.mul_f32(SHARE_OF_STEP).min(remaining - reserved)
}

fn run_to_end(navigation: Navigation<'_>, document: &Document<'_>) -> Result<()> {
    loop {
        document.tab.begin_round(document);
        let progress: Progress = document.call("continueScrolling", ())?;
        if progress.done {
            for warning in progress.warnings {
                document.tab.warn(warning);
            }
            return Ok(());
        }
        navigation.settle()?;
    }
}
