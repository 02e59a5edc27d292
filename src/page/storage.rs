//! Web storage: the current page's, and every origin's for state files.

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::Page;
use super::runtime::document::Evaluated;
use crate::cdp::protocol::Target::CloseTarget;
use crate::cdp::{Done, Session, method};
use crate::error::{Code, Error, Result};
use crate::profile::{Item, Jar, Origin, StorageState};

method!(Create = "Target.createTarget" { url: &'static str, background: bool, browser_context_id: Option<String> } -> Value);
method!(Attach = "Target.attachToTarget" { target_id: String, flatten: bool } -> Value);
method!(Intercept = "Fetch.enable" {} -> Done);
method!(Watch = "Network.enable" {} -> Done);
method!(Bypass = "Network.setBypassServiceWorker" { bypass: bool } -> Done);
method!(Blank = "Fetch.fulfillRequest" { request_id: Value, response_code: u16, response_headers: Value, body: &'static str } -> Done);
method!(Navigate = "Page.navigate" { url: String } -> Done);
method!(Global = "Runtime.evaluate" { expression: &'static str } -> Evaluated);
method!(Call = "Runtime.callFunctionOn" { function_declaration: &'static str, object_id: Value, arguments: Value, return_by_value: bool } -> Evaluated);

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Area {
    Local,
    Session,
}

impl Page<'_> {
    pub fn jar(&self) -> Jar {
        Jar {
            root: self.tabs.root.clone(),
            context: self.tabs.config.context.as_deref().map(Into::into),
        }
    }

    pub fn items(&self, area: Area) -> Result<Map<String, Value>> {
        self.retry(|| self.main_document()?.call("readStorage", (area,)))
    }

    /// No value removes the key, and no key removes all.
    pub fn store(&self, area: Area, key: Option<&str>, value: Option<&str>) -> Result<()> {
        self.retry(|| {
            self.main_document()?
                .call("writeStorage", (area, key, value))
        })
    }

    /// The origins whose storage a state file takes: all that a frame has been at.
    pub fn origins(&self) -> Vec<String> {
        self.state().origins.iter().cloned().collect()
    }

    pub fn add_origins(&self, origins: impl IntoIterator<Item = String>) {
        self.state().origins.extend(origins);
    }

    /// For a state file.
    pub fn save_state(&self) -> Result<StorageState> {
        self.storage_state()
            .map(|state| StorageState::new(state.cookies, state.origins))
    }

    /// The cookies exactly as the browser has them, and all localStorage.
    pub fn storage_state(&self) -> Result<StorageState> {
        let empty = self.origins().into_iter().map(|origin| Origin {
            origin,
            local_storage: Vec::new(),
            indexed_db: Vec::new(),
        });
        let mut origins = self.exchange_storage(&empty.collect::<Vec<_>>())?;
        origins.retain(|origin| !origin.local_storage.is_empty());
        let mut state = StorageState::default();
        (state.cookies, state.origins) = (self.jar().all(self.deadline)?, origins);
        Ok(state)
    }

    pub fn load_state(&self, state: &StorageState) -> Result<()> {
        for cookie in self.jar().add(&state.cookies, self.deadline)? {
            self.warn(format!(
                "The browser refused the cookie {} of {}",
                cookie.name, cookie.domain
            ));
        }
        if let Some(cookie) = state.cookies.iter().find(|cookie| cookie.is_expired()) {
            self.warn(format!(
                "Cookies that have expired, such as {} of {}, were left out",
                cookie.name, cookie.domain
            ));
        }
        if let Some(origin) = state
            .origins
            .iter()
            .find(|origin| !origin.indexed_db.is_empty())
        {
            self.warn(format!(
                "The IndexedDB data of {} was not loaded; a profile keeps IndexedDB",
                origin.origin
            ));
        }
        self.add_origins(state.origins.iter().map(|origin| origin.origin.clone()));
        self.exchange_storage(&state.origins).map(drop)
    }

    /// Adds each origin's items to its localStorage, and gives what that then holds.
    /// It takes a page of the origin, so a tab of our own gets blank ones, and no server is asked.
    fn exchange_storage(&self, origins: &[Origin]) -> Result<Vec<Origin>> {
        if origins.is_empty() {
            return Ok(Vec::new());
        }
        let root = &self.tabs.root;
        self.state().storage_tab = Some(String::new());
        let created = root.call(
            Create {
                url: "about:blank",
                background: true,
                browser_context_id: self.tabs.config.context.clone(),
            },
            self.deadline,
        )?;
        let target_id = created["targetId"].as_str().unwrap_or_default().to_owned();
        let exchanged = root
            .call(
                Attach {
                    target_id: target_id.clone(),
                    flatten: true,
                },
                self.deadline,
            )
            .and_then(|attached| {
                let session = root
                    .connection()
                    .session(attached["sessionId"].as_str().unwrap_or_default().into());
                let answering = session.clone();
                let _listening = root.connection().listen(move |event| {
                    if let Some(mut paused) = (event.method == "Fetch.requestPaused"
                        && event.session == answering.id())
                    .then(|| event.decode::<Value>())
                    .flatten()
                    {
                        let response_headers =
                            json!([{"name": "Content-Type", "value": "text/html"}]);
                        answering.post(Blank {
                            request_id: paused["requestId"].take(),
                            response_code: 200,
                            response_headers,
                            body: "",
                        });
                    }
                });
                let ready = [
                    session.send(Watch {}),
                    session.send(Bypass { bypass: true }),
                    session.send(Intercept {}),
                ];
                ready
                    .into_iter()
                    .try_for_each(|reply| reply.wait(self.deadline).map(drop))?;
                origins
                    .iter()
                    .map(|origin| self.exchange(&session, origin))
                    .collect()
            });
        root.post(CloseTarget { target_id });
        exchanged.map_err(Error::permanent)
    }

    fn exchange(&self, session: &Session, origin: &Origin) -> Result<Origin> {
        session.call(
            Navigate {
                url: origin.origin.clone(),
            },
            self.deadline,
        )?;
        let object_id = session
            .call(
                Global {
                    expression: "window",
                },
                self.deadline,
            )?
            .result["objectId"]
            .take();
        let arguments = json!([{"value": origin.origin}, {"value": origin.local_storage}]);
        let call = Call {
            function_declaration: crate::page::bundle::EXCHANGE_STORAGE,
            object_id,
            arguments,
            return_by_value: true,
        };
        let mut outcome = session.call(call, self.deadline)?;
        if let Some(thrown) = &outcome.exception_details {
            let message = format!(
                "cannot use the localStorage of {}: {}",
                origin.origin,
                crate::page::script::eval::exception_message(thrown)
            );
            return Err(Error::new(Code::ActionFailed, message));
        }
        let local_storage: Vec<Item> =
            serde_json::from_value(outcome.result["value"].take()).unwrap_or_default();
        Ok(Origin {
            origin: origin.origin.clone(),
            local_storage,
            indexed_db: Vec::new(),
        })
    }
}
