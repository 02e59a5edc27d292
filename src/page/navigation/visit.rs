//! Where a tab is, and whether it shows the page that was asked for.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::errors::{http_error, navigation_failed};
use crate::error::Result;
use crate::page::runtime::current_tab::CurrentTab;

/// The URL, title and HTTP status of a tab.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Visit {
    pub url: String,
    pub title: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    /// Where the URL's content was saved, if it was a download and not a page.
    #[serde(skip)]
    pub file: Option<PathBuf>,
}

impl Visit {
    /// Adds what the page cannot know: its status, and the URL that an error page stands for.
    pub(super) fn completed(mut self, tab: CurrentTab<'_>) -> Self {
        if let Some(frame) = tab.state().main_frame() {
            self.status = frame.status;
            if frame.failure.is_some() {
                self.url.clone_from(&frame.url);
            }
        }
        self
    }
}

/// Fails if an action led to a page with a status of 400 or above. Each such page fails once.
pub(super) fn check_status(tab: CurrentTab<'_>) -> Result<()> {
    if tab.is_usable() {
        tab.await_navigation()?;
    }
    let mut state = tab.state();
    if state.journal.has_acted()
        && let Some(frame) = state.main_frame().map(|frame| frame.id.clone())
        && let Some(status) = state.frames.take_error_status(&frame)
    {
        return Err(http_error(&state.url(), status));
    }
    Ok(())
}

/// Fails if the tab shows the browser's error page, which would pass for an empty page when read.
pub(super) fn check_arrived(tab: CurrentTab<'_>) -> Result<()> {
    if let Some(frame) = tab.state().main_frame()
        && frame.status.is_none_or(|status| status < 400)
        && let Some(reason) = &frame.failure
    {
        return Err(navigation_failed(&frame.url, reason));
    }
    Ok(())
}
