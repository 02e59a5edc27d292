//! What other threads may see of an engine while it runs: its tabs, and its last steps.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};

use super::Engine;
use crate::deadline::{Deadline, lock};
use crate::error::{Code, shorten};
use crate::page::{Screencast, Tabs, TabsHandle};
use crate::security::Mask;

const STEPS_KEPT: usize = 30;

/// How long a look waits for a new picture.
const POLL_INTERVAL: Duration = Duration::from_millis(250);

/// Clones are the same gallery.
#[derive(Clone, Default)]
pub struct LiveView(Arc<Mutex<Shown>>);

#[derive(Default)]
struct Shown {
    handle: TabsHandle,
    mask: Mask,
    steps: VecDeque<Value>,
}

impl Engine {
    pub fn shown_in(self, live_view: &LiveView) -> Self {
        lock(&live_view.0).mask = self.mask().clone();
        Self {
            live_view: Some(live_view.clone()),
            ..self
        }
    }
}

impl LiveView {
    pub(super) fn show(&self, tabs: &Tabs) {
        lock(&self.0).handle = tabs.handle();
    }

    /// Lists a step as running. The text must have nothing in it that the step enters.
    pub fn begin(&self, text: &str) {
        let mut shown = lock(&self.0);
        if shown.steps.len() == STEPS_KEPT {
            shown.steps.pop_front();
        }
        let text = shorten(&shown.mask.text(text), 300);
        shown.steps.push_back(
            json!({"text": text, "state": "running", "at": chrono::Utc::now().timestamp_millis()}),
        );
    }

    /// Only an error's code is shown: its message may quote what was typed.
    pub fn end(&self, failure: Option<Code>) {
        if let Some(step) = lock(&self.0).steps.back_mut() {
            step["state"] = if failure.is_some() { "failed" } else { "done" }.into();
            step["code"] = json!(failure);
        }
    }

    pub fn watch(&self) -> Watcher {
        Watcher {
            live_view: self.clone(),
            screencast: None,
        }
    }
}

/// One viewer. The browser makes pictures for it from its first look until it is dropped.
pub struct Watcher {
    live_view: LiveView,
    screencast: Option<Screencast>,
}

impl Watcher {
    /// The `tabs`, the `dialog` and the `steps`, and the `picture` if there is a new one.
    pub fn look(&mut self) -> Value {
        let handle = lock(&self.live_view.0).handle.clone();
        self.screencast = Screencast::follow(self.screencast.take(), &handle);
        let picture = Deadline::cleanup(POLL_INTERVAL)
            .wait(|| self.screencast.as_ref()?.take())
            .ok();
        let mut view = handle.scene().unwrap_or_else(|| json!({"tabs": []}));
        let shown = lock(&self.live_view.0);
        view["steps"] = json!(shown.steps);
        shown.mask.json(&mut view);
        view["picture"] = picture.into();
        view
    }
}
