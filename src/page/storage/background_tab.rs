//! A tab in the background, through which any origin's `localStorage` is read and written.
//!
//! Only a page of an origin can use that origin's storage, so the tab visits each one. We answer
//! its requests with blank pages, so no server is asked and no script of the site runs.

use std::sync::MutexGuard;

use serde_json::json;

use crate::cdp::commands::{
    CallFunctionOn, CloseTarget, CreateHiddenTarget, CreateTarget, EnableFetch, Evaluate,
    NameValue, Navigate,
};
use crate::cdp::protocol::Network::SetBypassServiceWorker;
use crate::cdp::{Listening, ObjectId, Session, TabId};
use crate::deadline::Deadline;
use crate::error::{Code, Error, Result};
use crate::formats::console::exception_message;
use crate::page::bundle::EXCHANGE_STORAGE;
use crate::page::state::network::events::{RequestEvent, Resolution};
use crate::page::state::network::log::enable_network;
use crate::page::state::shared::SharedState;
use crate::page::state::tabs::TargetKind;
use crate::profile::Items;

/// The open tab. Dropping it closes the tab.
pub struct BackgroundTab<'a> {
    session: Session,
    deadline: &'a Deadline,
    tab: OpenTab,
    _listening: Listening,
    _turn: Option<MutexGuard<'a, ()>>,
}

/// Closes a tab when it is dropped.
struct OpenTab {
    root: Session,
    id: TabId,
}

impl Drop for OpenTab {
    fn drop(&mut self) {
        self.root.post(CloseTarget {
            target_id: self.id.clone(),
        });
    }
}

impl<'a> BackgroundTab<'a> {
    pub fn open(state: &'a SharedState, deadline: &'a Deadline) -> Result<Self> {
        let turn = state.turn_to_open_tab();
        let root = state.lock().root().clone();
        let create = CreateTarget {
            url: "about:blank".into(),
            browser_context_id: state.lock().context(),
            new_window: None,
            background: Some(true),
        };
        state.lock().tabs.expect_storage_tab();
        let id = root.call(create, deadline)?.target_id;
        Self::set_up(OpenTab { root, id }, Some(turn), deadline)
    }

    /// Opens the tab in a browser whose tabs we do not follow. It shows in no window, unless the
    /// browser is too old to hide it.
    pub fn open_hidden(root: Session, deadline: &'a Deadline) -> Result<Self> {
        let create = CreateHiddenTarget {
            url: "about:blank",
            background: true,
            hidden: true,
        };
        let id = root.call(create, deadline)?.target_id;
        Self::set_up(OpenTab { root, id }, None, deadline)
    }

    /// Closes the tab and waits for the browser's answer, for a caller that disconnects next.
    pub fn close(self) {
        let target_id = self.tab.id.clone();
        let _ = self.tab.root.call(CloseTarget { target_id }, self.deadline);
    }

    fn set_up(
        tab: OpenTab,
        turn: Option<MutexGuard<'a, ()>>,
        deadline: &'a Deadline,
    ) -> Result<Self> {
        let session = tab.root.attach_to(&tab.id, deadline)?;
        let listening = answer_with_blank_pages(&session);
        let replies = [
            // Service workers can be bypassed only while the `Network` domain is on.
            enable_network(&session, TargetKind::Tab, false),
            session.send(SetBypassServiceWorker { bypass: true }).done(),
            session.send(EnableFetch {
                patterns: vec![json!({})],
                handle_auth_requests: false,
            }),
        ];
        for reply in replies {
            reply.wait(deadline)?;
        }
        Ok(Self {
            session,
            deadline,
            tab,
            _listening: listening,
            _turn: turn,
        })
    }

    /// Adds items to an origin's `localStorage`, and returns all that it then holds. `items`
    /// replace those of the same names, and `defaults` do not.
    pub fn exchange(&self, origin: &str, defaults: &Items, items: &Items) -> Result<Items> {
        let navigate = Navigate { url: origin.into() };
        self.session.call(navigate, self.deadline)?;
        let window = self.session.call(Evaluate::new("window"), self.deadline)?;
        // Pairs are sent in place of objects, in which `__proto__` would be no ordinary name.
        let [defaults, items] = [defaults, items].map(Vec::from_iter);
        let call = CallFunctionOn {
            function_declaration: EXCHANGE_STORAGE,
            unique_context_id: None,
            object_id: window.result["objectId"].as_str().map(ObjectId::from),
            arguments: json!([{"value": origin}, {"value": defaults}, {"value": items}]),
            await_promise: false,
            return_by_value: true,
            user_gesture: None,
        };
        let failed = |cause: String| {
            let message = format!("cannot use the localStorage of {origin}: {cause}");
            Error::new(Code::ActionFailed, message)
        };
        let mut evaluated = self.session.call(call, self.deadline)?;
        if let Some(details) = &evaluated.exception_details {
            return Err(failed(exception_message(details)));
        }
        let pairs: Vec<(String, String)> = serde_json::from_value(evaluated.result["value"].take())
            .map_err(|_| failed("the browser did not list it".into()))?;
        Ok(pairs.into_iter().collect())
    }
}

/// Answers each paused request of a session with an empty page, until the guard is dropped.
fn answer_with_blank_pages(session: &Session) -> Listening {
    let own = session.clone();
    session.connection().listen(move |event| {
        if event.method == "Fetch.requestPaused"
            && event.session == own.id()
            && let Some(paused) = event.decode::<RequestEvent>()
        {
            let headers = vec![NameValue::new("Content-Type", "text/html")];
            Resolution::Fulfill {
                status: 200,
                headers,
                body: String::new(),
            }
            .send(paused.request_id, &own);
        }
    })
}
