//! The handle for a browser's tabs.

use serde::Serialize;

use crate::cdp::TabId;
use crate::cdp::commands::{CloseTarget, CreateTarget, GetTargetInfo};
use crate::cdp::protocol::Page::BringToFront;
use crate::error::{Code, Error, Result};
use crate::page::runtime::current_tab::CurrentTab;
use crate::page::state::dialogs::DialogAnswer;
use crate::page::state::journal::Effect;

/// One entry of `tab list`.
#[derive(Serialize)]
pub struct ListedTab {
    pub index: usize,
    pub url: String,
    pub title: String,
    pub current: bool,
}

#[derive(Clone, Copy)]
pub struct TabControl<'a> {
    pub(in crate::page) tab: CurrentTab<'a>,
}

impl TabControl<'_> {
    /// Waits for the blank tab that the browser started with. With `create`, it opens one first.
    pub fn await_first_tab(&self, create: bool) -> Result<()> {
        if create {
            self.create_tab("about:blank")?;
        }
        let no_tab = || Error::new(Code::LaunchFailed, "the browser opened no tab");
        self.tab.deadline.wait_for(no_tab, || {
            let has_tab = !self.tab.state().tabs.all().is_empty();
            (has_tab || !self.tab.is_browser_alive()).then_some(())
        })?;
        self.await_setup()
    }

    /// Opens a blank tab and makes it the current one.
    pub fn new_tab(&self) -> Result<()> {
        let id = self.create_tab("about:blank")?;
        let mut state = self.tab.state();
        state.journal.remove(&Effect::OpenedTab(id.clone()));
        state.tabs.mark_opened_by_us(&id);
        drop(state);
        self.select(id)
    }

    /// Makes a tab the current one. It may be one that the page has yet to open.
    pub fn select_tab(&self, index: usize) -> Result<()> {
        self.select(self.id_of(Some(index))?)
    }

    pub(super) fn select(&self, id: TabId) -> Result<()> {
        let mut state = self.tab.state();
        state.tabs.mark_unsettled(&id);
        state.tabs.set_current(id);
        drop(state);
        self.initialize_current()?;
        self.await_setup()?;
        self.tab
            .session()?
            .call(BringToFront(None), self.tab.deadline)?;
        Ok(())
    }

    pub fn list_tabs(&self) -> Result<Vec<ListedTab>> {
        let root = self.tab.root();
        let mut replies = Vec::new();
        for tab in self.tab.state().tabs.all() {
            replies.push((
                tab.id.clone(),
                root.send(GetTargetInfo {
                    target_id: tab.id.clone(),
                }),
            ));
        }
        let mut listed = Vec::new();
        for (id, reply) in replies {
            let info = self
                .tab
                .deadline
                .wait(|| reply.poll())?
                .ok()
                .map(|found| found.target_info);
            let state = self.tab.state();
            let (Some(tab), Some(described)) = (state.tabs.get(&id), state.describe_tab(&id))
            else {
                continue;
            };
            let (reported_url, title) = info.map(|info| (info.url, info.title)).unwrap_or_default();
            listed.push(ListedTab {
                index: described.index,
                // No events come from a tab that is left alone, so its URL there may be old.
                url: if tab.uninitialized {
                    reported_url
                } else {
                    described.url
                },
                title,
                current: state.tabs.is_current(&id),
            });
        }
        Ok(listed)
    }

    /// Sets the answer to the next confirm or prompt.
    pub fn answer_next_dialog(&self, answer: DialogAnswer) {
        self.tab.state().dialogs.set_next_answer(answer);
    }

    /// Returns the id of the tab at an index once there is one, or with `None` of the current tab.
    pub(in crate::page) fn id_of(&self, index: Option<usize>) -> Result<TabId> {
        let Some(index) = index else {
            return Ok(self.tab.state().current_tab()?.id.clone());
        };
        let missing = || {
            let count = self.tab.state().tabs.all().len();
            let message = format!("there is no tab {index}; {count} open, counted from 0");
            Error::new(Code::TargetNotFound, message).hint("`tab list` shows them.")
        };
        self.tab.deadline.wait_for(missing, || {
            Some(self.tab.state().tabs.all().get(index)?.id.clone())
        })
    }

    pub(in crate::page) fn close(&self, id: &TabId) -> Result<()> {
        // A browser with a window exits when its last tab closes.
        if self.tab.state().tabs.all().len() == 1 {
            self.new_tab()?;
        }
        self.tab.state().tabs.mark_close_requested(id);
        self.tab.root().call(
            CloseTarget {
                target_id: id.clone(),
            },
            self.tab.deadline,
        )?;
        self.tab
            .deadline
            .wait(|| self.tab.state().tabs.get(id).is_none().then_some(()))
    }

    /// Opens a tab, and waits until the browser has announced it.
    pub(in crate::page) fn create_tab(&self, url: &str) -> Result<TabId> {
        let _turn = self.tab.shared_state().turn_to_open_tab();
        let mut state = self.tab.state();
        state.interception.credentials.note_opened(url);
        state.tabs.expect_own_tab();
        let reply = state.root().send(CreateTarget {
            url: url.into(),
            browser_context_id: state.context(),
            new_window: None,
            background: None,
        });
        drop(state);
        let announced = reply.wait(self.tab.deadline).and_then(|created| {
            let id = created.target_id;
            self.tab.deadline.wait(|| {
                let is_known = self.tab.state().tabs.get(&id).is_some();
                (is_known || !self.tab.is_browser_alive()).then_some(())
            })?;
            Ok(id)
        });
        self.tab.state().tabs.take_expects_own_tab();
        announced
    }

    /// Waits until the current tab is set up. A navigation that is sent sooner can commit before
    /// the set-up, and its events are then lost.
    pub(in crate::page) fn await_setup(&self) -> Result<()> {
        let mut state = self.tab.state();
        state.current_tab()?;
        let replies = state.tabs.take_setup();
        drop(state);
        for reply in replies {
            reply.wait(self.tab.deadline).map_err(Error::permanent)?;
        }
        Ok(())
    }

    /// Replaces the current tab if it has crashed, has closed or keeps hanging.
    pub(in crate::page) fn ensure_tab(&self) -> Result<()> {
        if self.tab.is_usable() && !self.hangs_again() {
            return Ok(());
        }
        let broken = self.tab.state().tabs.current_id().cloned();
        self.new_tab()?;
        // What the last action started has gone with its tab.
        self.tab.state().journal.clear_acted();
        if let Some(target_id) = broken {
            self.tab.root().post(CloseTarget { target_id });
        }
        Ok(())
    }
}
