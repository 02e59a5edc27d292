//! Tabs in a browser that someone else started. Each is left alone until it is selected, and all
//! are handed back as they were found.

use serde_json::json;

use super::control::TabControl;
use crate::cdp::commands::{CloseTarget, GetFrameTree, GetLayoutMetrics};
use crate::cdp::{Session, TabId};
use crate::error::{Code, Error, Result};
use crate::page::emulation::values::Size;
use crate::page::state::tabs::TargetKind;

const REMOVE_HOOKS: &str = "() => window['browse:hooks']?.remove()";

/// The fixture in `examples/pause` exposes this function while it holds a test.
const RESUME_TEST: &str = "() => void window.browseResume?.()";

impl TabControl<'_> {
    /// Makes a tab the current one, or with `None` a new one.
    pub fn attach_to(&self, id: Option<&TabId>) -> Result<()> {
        let Some(id) = id else {
            return self.new_tab();
        };
        if self.tab.state().tabs.get(id).is_none() {
            return Err(Error::new(Code::ActionFailed, "the tab has closed"));
        }
        self.select(id.clone())
    }

    /// Takes our hooks out of the pages and closes the tabs that we opened. With `resume_test`, it
    /// also lets a paused test go on.
    pub fn detach(&self, resume_test: bool) {
        let mut state = self.tab.state();
        // The browser ends the rest of the emulation by itself.
        state.change_emulation(|emulation| emulation.clock_offset = 0);
        let mut replies = Vec::new();
        for script in [REMOVE_HOOKS]
            .into_iter()
            .chain(resume_test.then_some(RESUME_TEST))
        {
            for world in state
                .frames
                .iter()
                .filter_map(|frame| frame.main_world.as_ref())
            {
                replies.push(world.call(script, json!([])));
            }
        }
        let mut closing = Vec::new();
        for tab in state.tabs.all().iter().filter(|tab| tab.opened_by_us) {
            state.root().post(CloseTarget {
                target_id: tab.id.clone(),
            });
            closing.push(tab.id.clone());
        }
        drop(state);
        for reply in replies {
            drop(reply.wait(self.tab.deadline));
        }
        let _ = self.tab.deadline.wait(|| {
            let all_closed = closing
                .iter()
                .all(|id| self.tab.state().tabs.get(id).is_none());
            (all_closed || !self.tab.is_browser_alive()).then_some(())
        });
    }

    /// Sets up the current tab, if it has been left alone so far.
    pub(super) fn initialize_current(&self) -> Result<()> {
        let mut state = self.tab.state();
        let tab = state.current_tab()?;
        if !tab.uninitialized {
            return Ok(());
        }
        let (id, session) = (tab.id.clone(), tab.session.clone());
        let setup = state.set_up(id.clone(), &session, TargetKind::Tab);
        state.tabs.initialize(&id, setup);
        drop(state);
        self.add_existing_frames(&id)?;
        let viewport = session
            .call(GetLayoutMetrics {}, self.tab.deadline)?
            .css_layout_viewport;
        self.tab.state().note_window_size(Size {
            width: viewport.client_width as u32,
            height: viewport.client_height as u32,
        });
        Ok(())
    }

    /// Asks each process of a tab for its frames. A child process is announced before its parent
    /// answers, so the loop finds them all.
    fn add_existing_frames(&self, id: &TabId) -> Result<()> {
        let mut asked = Vec::new();
        while let Some(session) = self.next_frame_session(id, &asked) {
            match session.call(GetFrameTree {}, self.tab.deadline) {
                Ok(reply) => self.tab.state().frames.add_existing(reply.frame_tree, id),
                Err(error) if error.transient => {}
                Err(error) => {
                    let hint =
                        "The tab may be asleep, or may be showing a dialog. Bring it to the front.";
                    return Err(error.hint(hint));
                }
            }
            asked.push(session);
        }
        Ok(())
    }

    fn next_frame_session(&self, id: &TabId, asked: &[Session]) -> Option<Session> {
        let state = self.tab.state();
        let target = state.tabs.targets().find(|target| {
            target.tab == *id
                && target.kind != TargetKind::Worker
                && !asked.contains(&target.session)
        })?;
        Some(target.session.clone())
    }
}
