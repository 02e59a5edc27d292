//! What other threads may see of a session while it runs: its tabs, and its latest steps.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::Serialize;
use serde_json::{Value, json};

use crate::deadline::{Deadline, lock};
use crate::error::{Code, shorten};
use crate::page::{Screencast, Tabs, TabsHandle};
use crate::security::Mask;

const MAX_LISTED_STEPS: usize = 30;
const MAX_STEP_CHARS: usize = 300;

/// How long `Watcher::look` waits for a new picture.
const PICTURE_TIMEOUT: Duration = Duration::from_millis(250);

/// How much longer it waits for the first picture of another tab or document.
const NEW_PAGE_TIMEOUT: Duration = Duration::from_secs(1);

/// A session as the dashboard shows it. Clones share their state.
#[derive(Clone, Default)]
pub struct LiveView(Arc<Mutex<Shared>>);

#[derive(Default)]
struct Shared {
    tabs: TabsHandle,
    mask: Mask,
    steps: VecDeque<ListedStep>,
}

#[derive(Serialize)]
struct ListedStep {
    text: String,
    state: StepState,
    /// When the step began, in milliseconds since the Unix epoch.
    at: i64,
    code: Option<Code>,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum StepState {
    Running,
    Done,
    Failed,
}

impl LiveView {
    pub(super) fn set_mask(&self, mask: Mask) {
        lock(&self.0).mask = mask;
    }

    pub(super) fn show(&self, tabs: &Tabs) {
        lock(&self.0).tabs = tabs.handle();
    }

    /// Lists a step as running. `text` must not contain anything that the step enters.
    pub fn begin(&self, text: &str) {
        let mut shared = lock(&self.0);
        if shared.steps.len() == MAX_LISTED_STEPS {
            shared.steps.pop_front();
        }
        let text = shorten(&shared.mask.text(text), MAX_STEP_CHARS);
        shared.steps.push_back(ListedStep {
            text,
            state: StepState::Running,
            at: chrono::Utc::now().timestamp_millis(),
            code: None,
        });
    }

    /// Marks the latest step as done or failed. Only an error's code is shown, because its message
    /// may quote what was typed.
    pub fn end(&self, failure: Option<Code>) {
        if let Some(step) = lock(&self.0).steps.back_mut() {
            step.code = failure;
            step.state = match failure {
                Some(_) => StepState::Failed,
                None => StepState::Done,
            };
        }
    }

    /// Stops waiting for the input of a person that has this number.
    pub fn interrupt_input(&self, number: u64) {
        let tabs = lock(&self.0).tabs.clone();
        tabs.interrupt_input(number);
    }

    pub fn watch(&self) -> Watcher {
        Watcher {
            live_view: self.clone(),
            screencast: None,
            has_waited: false,
        }
    }
}

/// One viewer. The browser sends pictures from its first `look` until it is dropped.
pub struct Watcher {
    live_view: LiveView,
    screencast: Option<Screencast>,
    /// The picture of the current page has been waited for in vain.
    has_waited: bool,
}

impl Watcher {
    /// Returns an object with the `tabs`, the `dialog`, the `steps`, whether the browser has
    /// `exited`, and the `picture` if there is a new one.
    pub fn look(&mut self) -> Value {
        let tabs = lock(&self.live_view.0).tabs.clone();
        let mut picture = self.next_picture(&tabs, PICTURE_TIMEOUT);
        let mut view = tabs.scene().unwrap_or_else(|| json!({"tabs": []}));
        // A person takes the new address as a sign that the page is ready for input. So it comes
        // together with the new picture, unless that is slow.
        if !self.has_waited {
            let deadline = Deadline::cleanup(NEW_PAGE_TIMEOUT);
            while !self.is_up_to_date(&tabs) && deadline.check().is_ok() {
                picture = self.next_picture(&tabs, deadline.remaining()).or(picture);
            }
        }
        self.has_waited = !self.is_up_to_date(&tabs);
        view["exited"] = tabs.has_exited().into();
        let shared = lock(&self.live_view.0);
        view["steps"] = json!(shared.steps);
        shared.mask.json(&mut view);
        view["picture"] = picture.into();
        view
    }

    fn is_up_to_date(&self, tabs: &TabsHandle) -> bool {
        self.screencast
            .as_ref()
            .is_some_and(|screencast| screencast.is_up_to_date(tabs))
    }

    fn next_picture(&mut self, tabs: &TabsHandle, timeout: Duration) -> Option<Value> {
        self.screencast = Screencast::follow(self.screencast.take(), tabs);
        Deadline::cleanup(timeout)
            .wait(|| self.screencast.as_mut()?.take(tabs))
            .ok()
    }
}
