//! Tabs in a browser that someone else started. Each is left alone until it is selected, and all are handed back.

use std::collections::HashSet;

use serde_json::Value;

use crate::cdp::protocol::Target::CloseTarget;
use crate::cdp::{Done, method};
use crate::error::{Code, Error, Result};
use crate::page::state::{Attached, Kind, State};
use crate::page::{Page, Size};

method!(FrameTree = "Page.getFrameTree" {} -> Value);
method!(Metrics = "Page.getLayoutMetrics" {} -> Value);
method!(Run = "Runtime.callFunctionOn" { function_declaration: &'static str, unique_context_id: String } -> Done);

const UNHOOK: &str = "() => window[Symbol.for('browse')]?.remove()";

/// The fixture in `examples/pause` exposes this function while it holds a test.
const RESUME: &str = "() => void window.browseResume?.()";

impl State {
    /// Notes the frames that were there before we came.
    fn learn_frames(&mut self, tree: &Value) {
        let found = &tree["frame"];
        let text = |key: &str| found[key].as_str().unwrap_or_default();
        let frame = self.frame(text("id"), self.current.clone());
        if frame.visits == 0 {
            frame.parent = found["parentId"].as_str().map(Into::into);
            (frame.url, frame.loader, frame.visits) = (
                text("url").to_owned() + text("urlFragment"),
                text("loaderId").into(),
                1,
            );
        }
        tree["childFrames"]
            .as_array()
            .into_iter()
            .flatten()
            .for_each(|child| self.learn_frames(child));
    }
}

impl Page<'_> {
    /// Makes a tab the current one, or with `None` a new one.
    pub fn attach_to(&self, tab: Option<&str>) -> Result<()> {
        let Some(id) = tab else { return self.new_tab() };
        let index = self.state().tabs.iter().position(|tab| tab.id == id);
        self.select_tab(index.ok_or_else(|| Error::new(Code::ActionFailed, "the tab has closed"))?)
    }

    /// Sets up the current tab, if it has been left alone so far.
    pub(in crate::page) fn wake_tab(&self) -> Result<()> {
        let mut state = self.state();
        let tab = state.tab()?;
        if !std::mem::take(&mut tab.uninitialized) {
            return Ok(());
        }
        let (id, session) = (tab.id.clone(), tab.session.clone());
        let attached = Attached {
            tab: id.clone(),
            session: session.clone(),
            kind: Kind::Tab,
        };
        state.sessions.insert(
            session
                .id()
                .map(AsRef::<str>::as_ref)
                .unwrap_or_default()
                .into(),
            attached,
        );
        state.tab()?.setup = state.set_up(&session, Kind::Tab);
        drop(state);
        // A frame of another process is announced before its parent has answered.
        let mut asked = HashSet::new();
        loop {
            let unasked = |it: &&Attached| {
                it.tab == id
                    && it.kind != Kind::Worker
                    && !asked
                        .contains(&it.session.id().map(AsRef::<str>::as_ref).map(str::to_owned))
            };
            let Some(next) = self
                .state()
                .sessions
                .values()
                .find(unasked)
                .map(|it| it.session.clone())
            else {
                break;
            };
            asked.insert(next.id().map(AsRef::<str>::as_ref).map(str::to_owned));
            match next.call(FrameTree {}, self.deadline) {
                Ok(found) => self.state().learn_frames(&found["frameTree"]),
                Err(error) if error.transient => {}
                Err(error) => {
                    return Err(error
                        .hint("The tab may be asleep, or show a dialog. Bring it to the front."));
                }
            }
        }
        let metrics = session.call(Metrics {}, self.deadline)?;
        let side = |key: &str| metrics["cssLayoutViewport"][key].as_u64().unwrap_or(1) as u32;
        let emulation = &mut self.state().emulation;
        if emulation.own_size {
            emulation.viewport = Size {
                width: side("clientWidth"),
                height: side("clientHeight"),
            };
        }
        Ok(())
    }

    /// Takes our hooks out of the pages, closes the tabs that we opened, and lets a paused test go on.
    pub fn detach(&self, resume_test: bool) {
        let state = self.state();
        let worlds = || {
            state
                .frames
                .values()
                .filter_map(|frame| frame.main_world.as_ref())
        };
        let scripts = [UNHOOK].into_iter().chain(resume_test.then_some(RESUME));
        let calls = scripts.flat_map(|function_declaration| {
            worlds().map(move |world| {
                world.session.send(Run {
                    function_declaration,
                    unique_context_id: world.unique_id.clone(),
                })
            })
        });
        let replies: Vec<_> = calls.collect();
        let ours: Vec<_> = state
            .tabs
            .iter()
            .filter(|tab| tab.ours)
            .map(|tab| tab.id.clone())
            .collect();
        ours.iter().for_each(|id| {
            state.root.post(CloseTarget {
                target_id: id.clone(),
            })
        });
        drop(state);
        replies
            .into_iter()
            .for_each(|reply| drop(reply.wait(self.deadline)));
        let closed =
            || !self.tabs.is_alive() || self.state().tabs.iter().all(|tab| !ours.contains(&tab.id));
        let _ = self.deadline.wait(|| closed().then_some(()));
    }
}
