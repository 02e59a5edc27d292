//! Feeds the state events in the shapes that a browser sends, and checks what it then holds and
//! which commands it sent back.

use std::path::PathBuf;
use std::sync::mpsc::Receiver;

use serde_json::{Value, json};

use crate::cdp::{Connection, Event, SessionId};
use crate::error::Code;
use crate::page::emulation::settings::Emulation;
use crate::page::state::dialogs::DialogAnswer;
use crate::page::state::downloads::DownloadStage;
use crate::page::state::frames::Frame;
use crate::page::state::network::interception::InterceptionOptions;
use crate::page::state::network::log::RequestLog;
use crate::page::state::{State, StateOptions};
use crate::page::world::ISOLATED_WORLD;

const HOME: &str = "https://shop.test/";
const CART: &str = "https://shop.test/cart";

/// A state whose connection leads nowhere. Each target's session has the id `session-TARGET`.
struct Fixture {
    state: State,
    outbox: Receiver<String>,
}

impl Fixture {
    /// Returns a state whose only tab, `A`, is blank.
    fn new() -> Self {
        let (connection, outbox) = Connection::new();
        let options = StateOptions {
            context: None,
            tab_owners: None,
            attached: false,
            defer_scripts: false,
            first_use: Default::default(),
            accept_dialogs: false,
            emulation: Emulation::default(),
            init_scripts: Vec::new(),
            interception: InterceptionOptions::default(),
            request_log: Some(RequestLog::new(false)),
            download_folder: PathBuf::from("/downloads"),
        };
        let mut fixture = Self {
            state: State::new(connection.root(), options),
            outbox,
        };
        fixture.open_tab("A", None);
        fixture
    }

    fn browser_event(&mut self, method: &str, params: Value) {
        self.state
            .handle(&Event::new(method, None, &params.to_string()));
    }

    fn target_event(&mut self, target: &str, method: &str, params: Value) {
        let session = SessionId::from(format!("session-{target}").as_str());
        self.state
            .handle(&Event::new(method, Some(&session), &params.to_string()));
    }

    /// Sends an event from tab `A`.
    fn event(&mut self, method: &str, params: Value) {
        self.target_event("A", method, params);
    }

    fn open_tab(&mut self, id: &str, opener: Option<&str>) {
        let info =
            json!({"targetId": id, "type": "page", "url": "", "title": "", "openerId": opener});
        let params = json!({"sessionId": format!("session-{id}"), "targetInfo": info, "waitingForDebugger": true});
        self.browser_event("Target.attachedToTarget", params);
    }

    fn close_tab(&mut self, id: &str) {
        let params = json!({"sessionId": format!("session-{id}"), "targetId": id});
        self.browser_event("Target.detachedFromTarget", params);
    }

    fn request(&mut self, id: &str, kind: &str, method: &str, url: &str) {
        self.event(
            "Network.requestWillBeSent",
            request_params(id, kind, method, url),
        );
    }

    fn respond(&mut self, id: &str, status: u16) {
        let response = json!({"status": status, "mimeType": "text/html", "headers": {}});
        self.event(
            "Network.responseReceived",
            json!({"requestId": id, "timestamp": 2.0, "response": response}),
        );
    }

    fn finish(&mut self, id: &str) {
        self.event(
            "Network.loadingFinished",
            json!({"requestId": id, "timestamp": 3.0, "encodedDataLength": 9}),
        );
    }

    fn fail(&mut self, id: &str, error: &str) {
        let canceled = error == "net::ERR_ABORTED";
        self.event(
            "Network.loadingFailed",
            json!({"requestId": id, "errorText": error, "canceled": canceled}),
        );
    }

    fn commit(&mut self, loader: &str, url: &str) {
        self.event(
            "Page.frameNavigated",
            json!({"frame": {"id": "A", "loaderId": loader, "url": url}}),
        );
    }

    fn attach_frame(&mut self, id: &str, parent: &str) {
        self.event(
            "Page.frameAttached",
            json!({"frameId": id, "parentFrameId": parent}),
        );
    }

    fn open_dialog(&mut self, kind: &str) {
        let params = json!({"url": HOME, "type": kind, "message": "Sure?", "defaultPrompt": ""});
        self.event("Page.javascriptDialogOpening", params);
    }

    fn main_frame(&self) -> &Frame {
        self.state.main_frame().unwrap()
    }

    fn has_frame(&self, id: &str) -> bool {
        self.state.frames.get(&id.into()).is_some()
    }

    fn current_tab(&self) -> Option<&str> {
        self.state.tabs.current_id().map(AsRef::as_ref)
    }

    /// Removes the effects of step 0, and returns them as a result gives them.
    fn take_effects(&mut self) -> Value {
        json!(self.state.take_effects().remove(&0).unwrap_or_default())
    }

    /// Removes and returns the commands that the state has sent.
    fn take_commands(&self) -> Vec<Value> {
        self.outbox
            .try_iter()
            .map(|text| serde_json::from_str(&text).unwrap())
            .collect()
    }

    /// Like [`Self::take_commands`], but returns only the parameters of one method's commands.
    fn take_params(&self, method: &str) -> Vec<Value> {
        let commands = self.take_commands().into_iter();
        commands
            .filter(|command| command["method"] == method)
            .map(|command| command["params"].clone())
            .collect()
    }
}

/// Returns a request of `A`'s main frame. A document's request has the same id as its loader.
fn request_params(id: &str, kind: &str, method: &str, url: &str) -> Value {
    json!({
        "requestId": id,
        "loaderId": if kind == "Document" { id } else { "first-loader" },
        "frameId": "A",
        "type": kind,
        "request": {"url": url, "method": method, "headers": {}},
        "initiator": {"type": "other"},
        "timestamp": 1.0,
        "wallTime": 1.7e9,
    })
}

#[test]
fn the_first_tab_becomes_current_and_runs_once_it_is_set_up() {
    let mut fixture = Fixture::new();
    assert_eq!(fixture.current_tab(), Some("A"));
    assert_eq!(fixture.state.url(), "about:blank");
    assert_eq!(fixture.take_effects(), json!({}));
    let commands = fixture.take_commands();
    assert!(
        commands
            .iter()
            .any(|command| command["method"] == "Page.enable")
    );
    let last = commands.last().unwrap();
    assert_eq!(last["method"], "Runtime.runIfWaitingForDebugger");
    assert_eq!(last["sessionId"], "session-A");
}

#[test]
fn a_popup_is_reported_with_its_url_and_does_not_become_current() {
    let mut fixture = Fixture::new();
    fixture.event("Page.windowOpen", json!({"url": CART, "windowName": ""}));
    fixture.open_tab("B", Some("A"));
    assert_eq!(fixture.current_tab(), Some("A"));
    assert_eq!(
        fixture.take_effects(),
        json!({"opened_tabs": [{"index": 1, "url": CART}]})
    );
}

#[test]
fn a_second_session_with_a_tab_neither_adds_nor_closes_one() {
    let mut fixture = Fixture::new();
    let info = json!({"targetId": "A", "type": "page", "url": HOME});
    fixture.browser_event(
        "Target.attachedToTarget",
        json!({"sessionId": "video", "targetInfo": info}),
    );
    fixture.browser_event(
        "Target.detachedFromTarget",
        json!({"sessionId": "video", "targetId": "A"}),
    );
    assert_eq!(fixture.state.tabs.all().len(), 1);
    assert_eq!(fixture.current_tab(), Some("A"));
}

#[test]
fn a_popup_that_closes_gives_way_to_its_opener() {
    let mut fixture = Fixture::new();
    fixture.open_tab("B", Some("A"));
    fixture.open_tab("C", None);
    fixture.state.tabs.set_current("B".into());
    fixture.close_tab("B");
    assert_eq!(fixture.current_tab(), Some("A"));
    assert!(!fixture.has_frame("B"));
    assert!(fixture.state.journal.take_warnings().is_empty());
}

#[test]
fn a_tab_that_closes_itself_warns_and_the_last_one_leaves_no_current_tab() {
    let mut fixture = Fixture::new();
    fixture.open_tab("B", None);
    fixture.request("1", "XHR", "GET", CART);
    fixture.close_tab("A");
    assert_eq!(fixture.current_tab(), Some("B"));
    assert_eq!(fixture.state.requests.iter().count(), 0);
    assert!(fixture.state.journal.take_warnings()[0].starts_with("The current tab was closed"));
    fixture.close_tab("B");
    assert_eq!(
        fixture.state.current_tab().err().unwrap().message,
        "the last tab has closed"
    );
}

#[test]
fn a_crash_makes_the_tab_unusable() {
    let mut fixture = Fixture::new();
    fixture.event("Inspector.targetCrashed", json!({}));
    assert_eq!(
        fixture.state.current_tab().err().unwrap().code,
        Code::BrowserCrashed
    );
}

#[test]
fn a_navigation_is_pending_until_it_commits_and_loading_until_its_own_load() {
    let mut fixture = Fixture::new();
    fixture.request("L1", "Document", "GET", HOME);
    fixture.respond("L1", 200);
    assert_eq!(fixture.main_frame().pending_url(), Some(HOME));
    assert!(fixture.state.page_version().is_none());

    fixture.commit("L1", HOME);
    assert!(fixture.state.page_version().is_some());
    assert_eq!(fixture.main_frame().status, Some(200));
    assert_eq!(fixture.state.frames.origins(), ["https://shop.test"]);
    assert_eq!(fixture.take_effects(), json!({"navigated": HOME}));

    fixture.event(
        "Page.lifecycleEvent",
        json!({"frameId": "A", "loaderId": "L0", "name": "load"}),
    );
    assert!(fixture.main_frame().loading);
    fixture.event(
        "Page.lifecycleEvent",
        json!({"frameId": "A", "loaderId": "L1", "name": "load"}),
    );
    assert!(!fixture.main_frame().loading);
}

#[test]
fn a_failed_navigation_keeps_its_url_and_its_reason() {
    let mut fixture = Fixture::new();
    let error = "net::ERR_CONNECTION_REFUSED";
    fixture.request("L1", "Document", "GET", HOME);
    fixture.fail("L1", error);
    let frame = json!({"id": "A", "loaderId": "L1", "url": "chrome-error://chromewebdata/", "unreachableUrl": HOME});
    fixture.event("Page.frameNavigated", json!({"frame": frame}));
    assert_eq!(fixture.state.url(), HOME);
    assert_eq!(fixture.main_frame().failure.as_deref(), Some(error));
    assert!(fixture.state.frames.origins().is_empty());
    let failed = json!({"method": "GET", "url": HOME, "error": error});
    assert_eq!(fixture.take_effects(), json!({"failed_requests": [failed]}));
}

#[test]
fn a_commit_ends_the_old_documents_frames_and_requests() {
    let mut fixture = Fixture::new();
    fixture.attach_frame("child", "A");
    fixture.attach_frame("grandchild", "child");
    fixture.request("1", "XHR", "GET", CART);
    fixture.commit("L2", HOME);
    assert_eq!(fixture.state.current_frames().count(), 1);
    assert_eq!(fixture.state.requests.iter().count(), 0);
}

#[test]
fn a_frame_survives_a_move_to_another_process_but_not_its_removal() {
    let mut fixture = Fixture::new();
    fixture.attach_frame("child", "A");
    fixture.attach_frame("grandchild", "child");
    fixture.event(
        "Page.frameDetached",
        json!({"frameId": "child", "reason": "swap"}),
    );
    assert!(fixture.has_frame("child"));

    let info = json!({"targetId": "child", "type": "iframe", "url": ""});
    fixture.event(
        "Target.attachedToTarget",
        json!({"sessionId": "session-child", "targetInfo": info}),
    );
    let owner = json!({"frameId": "child", "isDefault": false});
    let world = json!({"id": 2, "uniqueId": "W", "name": ISOLATED_WORLD, "auxData": owner});
    fixture.target_event(
        "child",
        "Runtime.executionContextCreated",
        json!({"context": world}),
    );
    let world = fixture
        .state
        .frames
        .get(&"child".into())
        .unwrap()
        .isolated_world
        .clone()
        .unwrap();
    assert_eq!(world.session.id(), Some(&"session-child".into()));
    assert_eq!(fixture.state.tabs.all().len(), 1);

    fixture.event(
        "Page.frameDetached",
        json!({"frameId": "child", "reason": "remove"}),
    );
    assert!(!fixture.has_frame("child") && !fixture.has_frame("grandchild"));
}

#[test]
fn a_request_is_pending_until_it_ends_and_fails_the_step_that_caused_it() {
    let mut fixture = Fixture::new();
    fixture.request("1", "XHR", "GET", CART);
    fixture.state.journal.enter_step(1);
    fixture.state.journal.begin_action();
    fixture.respond("1", 500);
    assert!(fixture.state.requests.iter().any(|request| request.awaited));
    fixture.finish("1");
    assert_eq!(fixture.state.requests.iter().count(), 0);
    let failed = json!({"method": "GET", "url": CART, "status": 500});
    assert_eq!(fixture.take_effects(), json!({"failed_requests": [failed]}));
}

#[test]
fn a_redirect_is_logged_as_two_exchanges_and_its_write_keeps_the_first_status() {
    let mut fixture = Fixture::new();
    fixture.request("L1", "Document", "POST", CART);
    let mut redirected = request_params("L1", "Document", "GET", HOME);
    redirected["redirectResponse"] = json!({"status": 303, "headers": {"Location": "/"}});
    fixture.event("Network.requestWillBeSent", redirected);
    assert_eq!(fixture.main_frame().pending_url(), Some(HOME));
    assert_eq!(fixture.state.requests.iter().count(), 1);
    fixture.respond("L1", 200);
    fixture.finish("L1");

    let writes = fixture.state.requests.take_writes();
    assert_eq!(
        json!(writes),
        json!([{"method": "POST", "url": CART, "status": 303}])
    );
    let log = fixture.state.request_log.as_ref().unwrap();
    let logged: Vec<_> = log
        .iter()
        .map(|exchange| (exchange.url(), exchange.status()))
        .collect();
    assert_eq!(logged, [(CART, Some(303)), (HOME, Some(200))]);
}

#[test]
fn an_alert_is_accepted_and_a_prepared_answer_serves_one_confirm() {
    let mut fixture = Fixture::new();
    fixture.state.dialogs.set_next_answer(DialogAnswer {
        accept: true,
        text: None,
    });
    for kind in ["alert", "confirm", "confirm"] {
        fixture.open_dialog(kind);
    }
    let answers = fixture.take_params("Page.handleJavaScriptDialog");
    let accepted: Vec<_> = answers
        .iter()
        .map(|answer| answer["accept"] == true)
        .collect();
    assert_eq!(accepted, [true, true, false]);
    let last = json!({"type": "confirm", "message": "Sure?", "accepted": false});
    assert_eq!(fixture.take_effects()["dialogs"][2], last);
}

#[test]
fn a_dialog_waits_for_a_person_who_has_control_until_its_tab_closes() {
    let mut fixture = Fixture::new();
    fixture.state.dialogs.begin_manual_input(Default::default());
    fixture.open_dialog("confirm");
    assert!(
        fixture
            .take_params("Page.handleJavaScriptDialog")
            .is_empty()
    );
    assert!(fixture.state.dialogs.waiting().is_some());
    fixture.close_tab("A");
    assert!(fixture.state.dialogs.waiting().is_none());
}

#[test]
fn a_navigation_that_becomes_a_download_is_followed_to_its_end() {
    let mut fixture = Fixture::new();
    fixture.request("L1", "Document", "GET", CART);
    fixture.respond("L1", 200);
    fixture.fail("L1", "net::ERR_ABORTED");
    assert_eq!(fixture.main_frame().pending_url(), None);
    assert!(fixture.state.downloads.is_expected());

    let start = json!({"frameId": "A", "guid": "G", "url": CART, "suggestedFilename": "cart.csv"});
    fixture.browser_event("Browser.downloadWillBegin", start);
    assert!(!fixture.state.downloads.is_expected());
    assert!(fixture.state.downloads.get(0).stage == DownloadStage::Running);

    let progress =
        json!({"guid": "G", "state": "completed", "receivedBytes": 12, "totalBytes": 12});
    fixture.browser_event("Browser.downloadProgress", progress);
    let download = fixture.state.downloads.get(0);
    assert!(download.stage == DownloadStage::Complete);
    assert_eq!(download.name, "cart.csv");
    assert_eq!(download.temporary_file, PathBuf::from("/downloads/G"));
    assert_eq!(fixture.take_effects(), json!({}));
}

#[test]
fn an_event_that_does_not_decode_or_is_not_ours_changes_nothing() {
    let mut fixture = Fixture::new();
    fixture.event(
        "Page.frameNavigated",
        json!({"frame": {"id": "A", "url": 7}}),
    );
    fixture.event("Network.requestWillBeSent", json!({"requestId": "1"}));
    fixture.browser_event("Target.attachedToTarget", json!([]));
    let frame = json!({"id": "A", "loaderId": "L1", "url": CART});
    fixture.target_event("unknown", "Page.frameNavigated", json!({"frame": frame}));
    assert_eq!(fixture.state.url(), "about:blank");
    assert_eq!(fixture.state.requests.iter().count(), 0);
    assert_eq!(fixture.take_effects(), json!({}));

    fixture.commit("L1", HOME);
    assert_eq!(fixture.state.url(), HOME);
}

#[test]
fn a_paused_request_that_does_not_decode_is_failed() {
    let mut fixture = Fixture::new();
    fixture.event(
        "Fetch.requestPaused",
        json!({"requestId": "1", "request": null}),
    );
    let failed = json!({"requestId": "1", "errorReason": "Failed"});
    assert_eq!(fixture.take_params("Fetch.failRequest"), [failed]);
}
