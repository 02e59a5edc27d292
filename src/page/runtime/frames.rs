//! Finds the documents of the current tab's frames.

use std::time::Duration;

use serde::de::IgnoredAny;
use serde_json::json;

use super::current_tab::CurrentTab;
use super::document::{Document, between_documents};
use crate::cdp::FrameId;
use crate::error::{Result, shorten};

/// How long a child frame may take to show that it is alive.
const FRAME_TIMEOUT: Duration = Duration::from_secs(2);

const LOAD_LAZY_FRAMES: &str = "() => document.querySelectorAll('iframe[loading=lazy]')\
    .forEach((frame) => { frame.loading = 'eager' })";

impl<'a> CurrentTab<'a> {
    pub fn document(&self, frame: &FrameId) -> Result<Document<'a>> {
        Document::find(*self, &self.state(), frame).ok_or_else(between_documents)
    }

    /// Returns the main frame's document, once no navigation is about to replace it.
    pub fn main_document(&self) -> Result<Document<'a>> {
        self.await_navigation()?;
        self.state().add_deferred_scripts();
        self.watch(between_documents, |state| {
            Document::find(*self, state, &state.main_frame()?.id)
        })
    }

    /// Returns every document of the tab, the main one first.
    pub fn documents(&self) -> Vec<Document<'a>> {
        let state = self.state();
        let mut documents = Vec::new();
        for frame in state.current_frames() {
            documents.extend(Document::find(*self, &state, &frame.id));
        }
        documents.sort_by_key(|document| !state.is_main_frame(&document.frame));
        documents
    }

    /// Reads from a child frame. Returns `None` for a frame that is empty, is being replaced or
    /// has hung, because such a frame should not fail a read of the whole page.
    pub fn in_frame<T>(
        &self,
        frame: &FrameId,
        read: impl FnOnce(&Document<'a>) -> Result<T>,
    ) -> Result<Option<T>> {
        let Ok(document) = self.document(frame) else {
            return Ok(None);
        };
        let probe = document.send::<IgnoredAny>("identity", ());
        let timeout = FRAME_TIMEOUT.min(self.deadline.remaining() / 2);
        if self
            .deadline
            .wait_at_most(timeout, || probe.poll())?
            .is_none()
        {
            let url = self
                .state()
                .frames
                .get(frame)
                .map(|frame| shorten(&frame.url, 200));
            let url = url.unwrap_or_default();
            self.warn(format!(
                "The frame {url} is not responding and was left out"
            ));
            return Ok(None);
        }
        match read(&document) {
            Err(error) if error.transient => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    /// Loads the frames that wait to be scrolled to, since what a step looks for may be in one.
    pub fn load_lazy_frames(&self) {
        let state = self.state();
        for frame in state.current_frames() {
            if frame.navigation_count == 0
                && let Some(parent) = &frame.parent
                && let Some(parent) = Document::find(*self, &state, parent)
            {
                parent.world.call(LOAD_LAZY_FRAMES, json!([]));
            }
        }
    }
}
