//! Cookies and web storage: the current page's, and every origin's for a state file.
//!
//! Only a page of an origin can use that origin's `localStorage`. So a state file is saved and
//! loaded in a background tab that visits each origin in turn. We answer its requests with blank
//! pages, so no server is asked and no script of the site runs.

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::bundle::EXCHANGE_STORAGE;
use super::runtime::current_tab::CurrentTab;
use super::state::network::events::{RequestEvent, Resolution};
use super::state::network::log::enable_network;
use super::state::tabs::TargetKind;
use crate::cdp::commands::{
    CallFunctionOn, CloseTarget, CreateTarget, EnableFetch, Evaluate, NameValue, Navigate,
};
use crate::cdp::protocol::Network::SetBypassServiceWorker;
use crate::cdp::{Listening, ObjectId, Session, TabId};
use crate::error::{Code, Error, Result};
use crate::formats::console::exception_message;
use crate::profile::{Jar, Origin, StorageState};

/// `localStorage` or `sessionStorage`.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Area {
    Local,
    Session,
}

#[derive(Clone, Copy)]
pub struct Storage<'a> {
    pub tab: CurrentTab<'a>,
}

impl Storage<'_> {
    /// Returns the cookies of the tabs' browser context.
    pub fn jar(&self) -> Jar {
        let state = self.tab.state();
        Jar {
            root: state.root().clone(),
            context: state.context(),
        }
    }

    /// Returns the current page's items.
    pub fn items(&self, area: Area) -> Result<Map<String, Value>> {
        self.tab
            .retry(|| self.tab.main_document()?.call("readStorage", (area,)))
    }

    /// Sets an item of the current page. No value removes the item, and no key removes them all.
    pub fn store(&self, area: Area, key: Option<&str>, value: Option<&str>) -> Result<()> {
        self.tab.retry(|| {
            self.tab
                .main_document()?
                .call("writeStorage", (area, key, value))
        })
    }

    /// Returns the origins whose storage a state file takes: all that a frame has shown.
    pub fn origins(&self) -> Vec<String> {
        self.tab.state().frames.origins()
    }

    pub fn add_origins(&self, origins: impl IntoIterator<Item = String>) {
        self.tab.state().frames.add_origins(origins);
    }

    /// Returns the cookies and all `localStorage` in the form that a state file has.
    pub fn save_state(&self) -> Result<StorageState> {
        let state = self.storage_state()?;
        Ok(StorageState::new(state.cookies, state.origins))
    }

    /// Returns the cookies exactly as the browser has them, and all `localStorage`.
    pub fn storage_state(&self) -> Result<StorageState> {
        let mut without_items = Vec::new();
        for origin in self.origins() {
            without_items.push(Origin {
                origin,
                local_storage: Vec::new(),
                indexed_db: Vec::new(),
            });
        }
        let mut state = StorageState::default();
        state.origins = self.merge_local_storage(&without_items)?;
        state
            .origins
            .retain(|origin| !origin.local_storage.is_empty());
        state.cookies = self.jar().all(self.tab.deadline)?;
        Ok(state)
    }

    /// Adds a state file's cookies and `localStorage`, and warns of what could not be added.
    pub fn load_state(&self, state: &StorageState) -> Result<()> {
        for cookie in self.jar().add(&state.cookies, self.tab.deadline)? {
            self.tab.warn(format!(
                "The browser refused the cookie {} of {}",
                cookie.name, cookie.domain
            ));
        }
        if let Some(cookie) = state.cookies.iter().find(|cookie| cookie.is_expired()) {
            self.tab.warn(format!(
                "Cookies that have expired, such as {} of {}, were left out",
                cookie.name, cookie.domain
            ));
        }
        if let Some(origin) = state
            .origins
            .iter()
            .find(|origin| !origin.indexed_db.is_empty())
        {
            self.tab.warn(format!(
                "The IndexedDB data of {} was not loaded; a profile keeps IndexedDB",
                origin.origin
            ));
        }
        self.add_origins(state.origins.iter().map(|origin| origin.origin.clone()));
        self.merge_local_storage(&state.origins)?;
        Ok(())
    }

    /// Adds each origin's items to its `localStorage`, and returns all that it then holds.
    fn merge_local_storage(&self, origins: &[Origin]) -> Result<Vec<Origin>> {
        if origins.is_empty() {
            return Ok(Vec::new());
        }
        let root = self.tab.root();
        let browser_context_id = self.tab.state().context();
        let create = CreateTarget {
            url: "about:blank".into(),
            browser_context_id,
            new_window: None,
            background: Some(true),
        };
        self.tab.state().tabs.expect_storage_tab();
        let target_id = root.call(create, self.tab.deadline)?.target_id;
        let merged = self.merge_in_tab(&target_id, origins);
        root.post(CloseTarget { target_id });
        merged.map_err(Error::permanent)
    }

    fn merge_in_tab(&self, storage_tab: &TabId, origins: &[Origin]) -> Result<Vec<Origin>> {
        let session = self.tab.root().attach_to(storage_tab, self.tab.deadline)?;
        let _listening = answer_with_blank_pages(&session);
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
            reply.wait(self.tab.deadline)?;
        }
        origins
            .iter()
            .map(|origin| self.merge_origin(&session, origin))
            .collect()
    }

    fn merge_origin(&self, session: &Session, origin: &Origin) -> Result<Origin> {
        let deadline = self.tab.deadline;
        session.call(
            Navigate {
                url: origin.origin.clone(),
            },
            deadline,
        )?;
        let window = session.call(Evaluate::new("window"), deadline)?.result;
        let call = CallFunctionOn {
            function_declaration: EXCHANGE_STORAGE,
            unique_context_id: None,
            object_id: window["objectId"].as_str().map(ObjectId::from),
            arguments: json!([{"value": origin.origin}, {"value": origin.local_storage}]),
            await_promise: false,
            return_by_value: true,
            user_gesture: None,
        };
        let mut evaluated = session.call(call, deadline)?;
        if let Some(details) = &evaluated.exception_details {
            let cause = exception_message(details);
            let message = format!("cannot use the localStorage of {}: {cause}", origin.origin);
            return Err(Error::new(Code::ActionFailed, message));
        }
        Ok(Origin {
            origin: origin.origin.clone(),
            local_storage: serde_json::from_value(evaluated.result["value"].take())
                .unwrap_or_default(),
            indexed_db: Vec::new(),
        })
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
