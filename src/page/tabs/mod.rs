//! Opening, listing, switching and closing tabs.

pub mod attached;
pub mod hung_script;

use serde_json::{Value, json};

use super::state::effects::Effect;
use super::{DialogAnswer, Page};
use crate::cdp::protocol::Page::BringToFront;
use crate::cdp::protocol::Target::CloseTarget;
use crate::cdp::{Reply, method};
use crate::error::{Code, Error, Result};

method!(Create = "Target.createTarget" { url: String, browser_context_id: Option<String> } -> Value);
method!(Describe = "Target.getTargetInfo" { target_id: String } -> Value);

impl Page<'_> {
    pub(in crate::page) fn create_tab(&self, url: &str) -> Reply<Value> {
        self.tabs.root.send(Create {
            url: url.into(),
            browser_context_id: self.tabs.config.context.clone(),
        })
    }

    /// A navigation sent any sooner can commit before the set-up, and its events are then lost.
    pub(in crate::page) fn await_setup(&self) -> Result<()> {
        let replies = std::mem::take(&mut self.state().tab()?.setup);
        replies.into_iter().try_for_each(|reply| {
            reply
                .wait(self.deadline)
                .map(drop)
                .map_err(Error::permanent)
        })
    }

    /// Replaces a tab that has crashed, closed or stayed stuck.
    pub(in crate::page) fn ensure_tab(&self) -> Result<()> {
        if self.tabs.has_tab() && !self.is_stuck_again() {
            return Ok(());
        }
        let crashed = self.state().current.clone();
        self.new_tab()?;
        // What the last action started has gone with its tab.
        self.state().journal.acted = false;
        self.tabs.root.post(CloseTarget { target_id: crashed });
        Ok(())
    }

    /// Opens a blank tab and makes it the current one.
    pub fn new_tab(&self) -> Result<()> {
        let created = self.create_tab("about:blank").wait(self.deadline)?;
        let id = &created["targetId"];
        let index = self
            .deadline
            .wait(|| self.state().tabs.iter().position(|tab| *id == tab.id))?;
        self.state().journal.forget(Effect::OpenedTabs, id);
        self.state()
            .tabs
            .iter_mut()
            .for_each(|tab| tab.ours |= *id == tab.id);
        self.select_tab(index)
    }

    /// The tab may be one that the page has yet to open.
    pub fn select_tab(&self, index: usize) -> Result<()> {
        let id = self.tab_id(index)?;
        {
            let mut state = self.state();
            state.unsettle(&id);
            state.current = id;
        }
        self.wake_tab()?;
        self.await_setup()?;
        self.session()?
            .call(BringToFront(None), self.deadline)
            .map(drop)
    }

    pub fn close_tab(&self, index: Option<usize>) -> Result<()> {
        let id = match index {
            Some(index) => self.tab_id(index)?,
            None => self.state().tab()?.id.clone(),
        };
        self.guard_video(&id);
        // A browser with a window exits when its last tab closes.
        if self.state().tabs.len() == 1 {
            self.new_tab()?;
        }
        self.state()
            .tabs
            .iter_mut()
            .for_each(|tab| tab.dismissed |= tab.id == id);
        self.tabs.root.call(
            CloseTarget {
                target_id: id.clone(),
            },
            self.deadline,
        )?;
        self.deadline.wait(|| {
            self.state()
                .tabs
                .iter()
                .all(|tab| tab.id != id)
                .then_some(())
        })
    }

    pub fn list_tabs(&self) -> Result<Vec<Value>> {
        let ids: Vec<_> = self.state().tabs.iter().map(|tab| tab.id.clone()).collect();
        let replies: Vec<_> = ids
            .iter()
            .map(|id| {
                self.tabs.root.send(Describe {
                    target_id: id.clone(),
                })
            })
            .collect();
        let mut listed = Vec::new();
        for (id, reply) in ids.iter().zip(replies) {
            let mut found = self
                .deadline
                .wait(|| reply.poll())?
                .map_or(json!({"title": ""}), |mut found| found["targetInfo"].take());
            let state = self.state();
            if let Some(mut entry) = state.tab_entry(id) {
                if state
                    .tabs
                    .iter()
                    .any(|tab| tab.id == *id && tab.uninitialized)
                {
                    entry["url"] = found["url"].take();
                }
                (entry["title"], entry["current"]) =
                    (found["title"].take(), (*id == state.current).into());
                listed.push(entry);
            }
        }
        Ok(listed)
    }

    fn tab_id(&self, index: usize) -> Result<String> {
        let missing = || {
            let message = format!(
                "there is no tab {index}; {} open, counted from 0",
                self.state().tabs.len()
            );
            Error::new(Code::TargetNotFound, message).hint("`tab list` shows them.")
        };
        self.deadline.wait_for(missing, || {
            self.state().tabs.get(index).map(|tab| tab.id.clone())
        })
    }

    /// Sets the answer to the next confirm or prompt.
    pub fn answer_next_dialog(&self, answer: DialogAnswer) {
        self.state().next_dialog = Some(answer);
    }
}
