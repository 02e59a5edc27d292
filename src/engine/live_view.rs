//! What other threads may see of an engine while it runs: its tabs, and its last steps.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};

use super::Engine;
use crate::deadline::{Deadline, lock};
use crate::error::{Code, shorten};
use crate::page::{Camera, Lens, Tabs};
use crate::security::Mask;

const STEPS_KEPT: usize = 30;

/// How long a look waits for a new picture.
const GLANCE: Duration = Duration::from_millis(250);

/// Clones are the same gallery.
#[derive(Clone, Default)]
pub struct Gallery(Arc<Mutex<Shown>>);

#[derive(Default)]
struct Shown {
    lens: Lens,
    mask: Mask,
    steps: VecDeque<Value>,
}

impl Engine {
    pub fn shown_in(self, gallery: &Gallery) -> Self {
        lock(&gallery.0).mask = self.mask().clone();
        Self {
            gallery: Some(gallery.clone()),
            ..self
        }
    }
}

impl Gallery {
    pub(super) fn show(&self, tabs: &Tabs) {
        lock(&self.0).lens = tabs.lens();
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
            gallery: self.clone(),
            camera: None,
        }
    }
}

/// One viewer. The browser makes pictures for it from its first look until it is dropped.
pub struct Watcher {
    gallery: Gallery,
    camera: Option<Camera>,
}

impl Watcher {
    /// The `tabs`, the `dialog` and the `steps`, and the `picture` if there is a new one.
    pub fn look(&mut self) -> Value {
        let lens = lock(&self.gallery.0).lens.clone();
        self.camera = Camera::follow(self.camera.take(), &lens);
        let picture = Deadline::cleanup(GLANCE)
            .wait(|| self.camera.as_ref()?.take())
            .ok();
        let mut view = lens.scene().unwrap_or_else(|| json!({"tabs": []}));
        let shown = lock(&self.gallery.0);
        view["steps"] = json!(shown.steps);
        shown.mask.json(&mut view);
        view["picture"] = picture.into();
        view
    }
}
