//! Applies the `Page` domain's events: frames, their navigations, dialogs and new windows.

use std::time::Duration;

use serde::Deserialize;

use super::State;
use super::journal::Effect;
use super::tabs::AttachedTarget;
use crate::cdp::replies::FrameInfo;
use crate::cdp::{Event, FrameId, LoaderId, TabId};
use crate::error::shorten;

/// The parameters of the `Page` domain's events about one frame. Each event has a few of them.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct FrameEvent {
    frame_id: FrameId,
    parent_frame_id: Option<FrameId>,
    loader_id: Option<LoaderId>,
    #[serde(default)]
    url: String,
    #[serde(default)]
    name: String,
    #[serde(default)]
    reason: String,
    #[serde(default)]
    disposition: String,
    #[serde(default)]
    navigation_type: String,
    /// The seconds until a scheduled navigation.
    #[serde(default)]
    delay: f64,
}

/// The parameters of `Page.frameNavigated`.
#[derive(Deserialize)]
struct FrameNavigated {
    frame: FrameInfo,
}

/// The parameters of `Page.windowOpen`.
#[derive(Deserialize)]
struct WindowOpen {
    url: String,
}

impl State {
    pub(super) fn on_page_event(
        &mut self,
        event: &Event<'_>,
        source: &AttachedTarget,
    ) -> Option<()> {
        match event.method {
            "Page.javascriptDialogOpening" => {
                let answered = self.dialogs.on_opening(event.decode()?, &source.session)?;
                self.journal.add(Effect::Dialog(answered));
            }
            "Page.screencastFrame" => {
                self.trace_frames
                    .as_mut()?
                    .on_frame(event.decode()?, &source.tab, &source.session);
            }
            "Page.fileChooserOpened" => self.input.on_file_chooser(event.decode()?),
            "Page.windowOpen" => self.tabs.expect_window(event.decode::<WindowOpen>()?.url),
            "Page.frameNavigated" => {
                self.on_commit(event.decode::<FrameNavigated>()?.frame, &source.tab)
            }
            "Page.frameAttached" => {
                let frame: FrameEvent = event.decode()?;
                self.frames
                    .attach(&frame.frame_id, &source.tab, frame.parent_frame_id);
            }
            "Page.frameDetached" => {
                let frame: FrameEvent = event.decode()?;
                // A frame that moves to another process is swapped out of this one, and lives on.
                if frame.reason != "swap" {
                    let removed = self.frames.remove(&frame.frame_id);
                    self.requests.abandon_in_frames(&removed);
                }
            }
            "Page.frameRequestedNavigation" => {
                let frame: FrameEvent = event.decode()?;
                if frame.disposition.starts_with("new") {
                    self.tabs.expect_window(frame.url);
                } else if frame.disposition == "currentTab" && loads_document(&frame.url) {
                    self.frames.request_navigation(&frame.frame_id, frame.url);
                }
            }
            "Page.frameScheduledNavigation" => {
                let frame: FrameEvent = event.decode()?;
                if frame.reason.ends_with("Refresh") {
                    let delay = Duration::try_from_secs_f64(frame.delay).ok()?;
                    self.frames
                        .schedule_refresh(&frame.frame_id, frame.url, delay);
                }
            }
            "Page.frameStartedNavigating" => {
                let frame: FrameEvent = event.decode()?;
                if !frame
                    .navigation_type
                    .to_lowercase()
                    .ends_with("samedocument")
                {
                    self.frames.start_navigation(&frame.frame_id, frame.url);
                    if self.is_main_frame(&frame.frame_id) {
                        self.dialogs.on_navigation();
                    }
                }
            }
            "Page.navigatedWithinDocument" => {
                let frame: FrameEvent = event.decode()?;
                let url_changed = self
                    .frames
                    .navigate_within_document(&frame.frame_id, &frame.url);
                if url_changed && self.is_main_frame(&frame.frame_id) {
                    self.journal.add(Effect::Navigated(frame.url));
                }
            }
            "Page.lifecycleEvent" => {
                let frame: FrameEvent = event.decode()?;
                self.frames
                    .reach_lifecycle(&frame.frame_id, frame.loader_id?, &frame.name);
            }
            "Page.frameStoppedLoading" => self
                .frames
                .stop_loading(&event.decode::<FrameEvent>()?.frame_id),
            _ => {}
        }
        Some(())
    }

    /// Handles a frame's new document, which ends the old one's frames and requests.
    fn on_commit(&mut self, info: FrameInfo, tab: &TabId) {
        if self.is_main_frame(&info.id) {
            self.on_handover_commit(&info.loader_id);
        }
        let removed = self.frames.remove_descendants(&info.id);
        self.requests.abandon_in_frames(&removed);
        let response = self.requests.on_commit(&info.id, &info.loader_id);
        let frame = self.frames.commit(info, tab, response);
        if !frame.is_main() {
            return;
        }
        self.tabs.mark_unsettled(tab);
        self.sockets.forget_tab(tab);
        if !self.tabs.is_current(tab) {
            return;
        }
        if frame.failure.is_none() {
            self.journal.add(Effect::Navigated(frame.url.clone()));
        } else if self.journal.has_acted() {
            let url = shorten(&frame.url, 200);
            self.journal
                .warn(format!("The tab went to {url}, which did not load"));
        }
    }
}

/// Returns true if going to the URL loads a document, unlike `javascript:` and `mailto:`.
pub(super) fn loads_document(url: &str) -> bool {
    ["http:", "https:", "file:", "blob:"]
        .iter()
        .any(|scheme| url.starts_with(scheme))
}
