//! Live pictures of the current tab, for a thread other than the one that runs the steps.

use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use serde_json::{Value, json};

use crate::cdp::{Done, Listening, Session, method};
use crate::deadline::{Deadline, lock};
use crate::error::shorten;
use crate::page::Tabs;
use crate::page::state::State;

method!(Attach = "Target.attachToTarget" { target_id: String, flatten: bool } -> Value);
method!(Detach = "Target.detachFromTarget" { session_id: Option<String> } -> Done);
method!(Targets = "Target.getTargets" {} -> Value);
method!(Start = "Page.startScreencast" { format: &'static str, quality: u8, max_width: u32, max_height: u32 } -> Done);
method!(Acknowledge = "Page.screencastFrameAck" { session_id: i64 } -> Done);

const QUALITY: u8 = 80;
const LONGEST_SIDE: u32 = 1600;
const PATIENCE: Duration = Duration::from_secs(5);

/// A way to look at a browser's tabs that does not keep them alive.
#[derive(Clone, Default)]
pub struct TabsHandle(Weak<Mutex<State>>);

impl Tabs {
    pub fn handle(&self) -> TabsHandle {
        TabsHandle(Arc::downgrade(&self.state))
    }
}

impl TabsHandle {
    fn look<T>(&self, read: impl FnOnce(&State) -> T) -> Option<T> {
        self.0.upgrade().map(|state| read(&lock(&state)))
    }

    /// The `tabs`, and the `dialog` that waits for a person. No page is asked, so a busy one holds nothing up.
    pub fn scene(&self) -> Option<Value> {
        let targets = self
            .look(|state| state.root.send(Targets {}))?
            .wait(&Deadline::call(PATIENCE))
            .ok()?;
        let targets = targets["targetInfos"].as_array()?;
        self.look(|state| {
            let tabs = state.tabs.iter().filter_map(|tab| {
                let target = targets.iter().find(|target| target["targetId"] == tab.id)?;
                let frame = state.frames.get(&tab.id)?;
                let url = if tab.uninitialized { target["url"].as_str()? } else { &frame.url };
                Some(json!({
                    "id": tab.id, "url": shorten(url, 4000), "title": shorten(target["title"].as_str()?, 300),
                    "current": tab.id == state.current, "loading": frame.heading_for().is_some(), "crashed": tab.crashed,
                    "failure": frame.failure,
                }))
            });
            let dialog = state.person.as_ref().and_then(|person| person.dialogs.front()).map(|(_, dialog)| dialog);
            json!({"tabs": tabs.collect::<Vec<_>>(), "dialog": dialog})
        })
    }
}

/// Films one tab until it is dropped, and keeps only the newest picture.
pub struct Screencast {
    tab: String,
    /// Its own, since a session cannot carry a second screencast beside a trace's or a video's.
    session: Session,
    newest: Arc<Mutex<Option<Value>>>,
    _listening: Listening,
}

impl Screencast {
    /// A camera on the current tab: the one given, if it is there already.
    pub fn follow(screencast: Option<Self>, handle: &TabsHandle) -> Option<Self> {
        let (root, tab) = handle.look(|state| (state.root.clone(), state.current.clone()))?;
        screencast
            .filter(|screencast| screencast.tab == tab)
            .or_else(|| Self::start(&root, tab))
    }

    fn start(root: &Session, tab: String) -> Option<Self> {
        let attached = root
            .call(
                Attach {
                    target_id: tab.clone(),
                    flatten: true,
                },
                &Deadline::call(PATIENCE),
            )
            .ok()?;
        let session = root
            .connection()
            .session(attached["sessionId"].as_str()?.into());
        let newest = Arc::<Mutex<Option<Value>>>::default();
        let (own, slot) = (session.clone(), Arc::clone(&newest));
        let listening = root.connection().listen(move |event| {
            if event.method == "Page.screencastFrame"
                && event.session == own.id()
                && let Some(frame) = event.decode::<Value>()
            {
                own.post(Acknowledge {
                    session_id: frame["sessionId"].as_i64().unwrap_or_default(),
                });
                *lock(&slot) = Some(frame);
            }
        });
        session.post(Start {
            format: "jpeg",
            quality: QUALITY,
            max_width: LONGEST_SIDE,
            max_height: LONGEST_SIDE,
        });
        Some(Self {
            tab,
            session,
            newest,
            _listening: listening,
        })
    }

    /// The picture that has come since the last one: a `jpeg` in base64, and the `width` that it has in CSS pixels.
    pub fn take(&self) -> Option<Value> {
        let mut frame = lock(&self.newest).take()?;
        let number = |name: &str| frame["metadata"][name].as_f64();
        let width = number("deviceWidth")?
            / number("pageScaleFactor")
                .filter(|scale| *scale > 0.0)
                .unwrap_or(1.0);
        Some(json!({"jpeg": frame["data"].take(), "width": width}))
    }
}

impl Drop for Screencast {
    fn drop(&mut self) {
        self.session.connection().root().post(Detach {
            session_id: self.session.id().map(AsRef::<str>::as_ref).map(Into::into),
        });
    }
}
