//! Keeps the state up to date, and answers what cannot wait. Runs on the connection's reading thread.

use std::time::Instant;

use serde::Deserialize;
use serde_json::{Value, json};

use super::effects::Effect;
use super::setup::{BINDING, WORLD};
use super::{Attached, Chooser, Frame, Kind, Navigation, State, Tab, World};
use crate::cdp::protocol::Page::HandleJavaScriptDialog;
use crate::cdp::protocol::Runtime::RunIfWaitingForDebugger;
use crate::cdp::{Event, Session};
use crate::error::shorten;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Attachment {
    session_id: String,
    target_info: Option<TargetInfo>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TargetInfo {
    target_id: String,
    r#type: String,
    url: String,
    opener_id: Option<String>,
    browser_context_id: Option<String>,
}

/// The fields of the `Page` domain's events about a frame. Each event has a few of them.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct FrameEvent {
    #[serde(alias = "id")]
    frame_id: String,
    #[serde(alias = "parentId")]
    parent_frame_id: Option<String>,
    loader_id: String,
    url: String,
    url_fragment: String,
    unreachable_url: Option<String>,
    name: String,
    reason: String,
    disposition: String,
    navigation_type: String,
    mode: String,
    backend_node_id: Option<u32>,
    frame: Option<Box<FrameEvent>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Dialog {
    r#type: String,
    message: String,
    default_prompt: Option<String>,
}

impl State {
    pub(in crate::page) fn handle(&mut self, event: &Event<'_>) {
        let source = match event
            .session
            .map(AsRef::<str>::as_ref)
            .map(|id| self.sessions.get(id))
        {
            Some(None) => return,
            Some(Some(attached)) => Some((attached.tab.clone(), attached.session.clone())),
            None => None,
        };
        let domain = event.method.split('.').next().unwrap_or_default();
        // An event that does not decode is not one that we act on.
        let _ = match (domain, source) {
            ("Target", source) => self.on_target(event, source.map(|(tab, _)| tab)),
            ("Browser", _) => self.on_download(event),
            ("Page", Some((tab, session))) if event.method == "Page.screencastFrame" => {
                self.recordings.on_frame(event, tab, &session)
            }
            ("Page", Some((tab, session))) => self.on_page(event, tab, &session),
            ("Runtime", Some((tab, session))) => self.on_runtime(event, tab, session),
            ("Network", Some((tab, session))) => {
                self.traffic
                    .as_mut()
                    .and_then(|traffic| traffic.note(event, &tab, &session));
                self.on_network(event, tab)
            }
            ("Fetch", Some((_, session))) => self.on_paused(event, &session),
            ("Fetch", None) => self.on_paused(event, &self.root.clone()),
            ("Input", _) => event
                .decode::<Value>()
                .map(|mut drag| self.mouse.dragging = Some(drag["data"].take())),
            ("Inspector", Some((_, session))) if event.method == "Inspector.targetCrashed" => {
                self.on_crash(&session);
                None
            }
            _ => None,
        };
    }

    fn on_crash(&mut self, session: &Session) {
        self.tabs
            .iter_mut()
            .filter(|tab| tab.session.id() == session.id())
            .for_each(|tab| tab.crashed = true);
        self.drop_worlds(|world| world.session.id() == session.id());
    }

    fn on_target(&mut self, event: &Event<'_>, parent_tab: Option<String>) -> Option<()> {
        let Attachment {
            session_id,
            target_info,
        } = event.decode()?;
        if event.method == "Target.detachedFromTarget" {
            if let Some(id) = self
                .tabs
                .iter()
                .find(|tab| {
                    tab.uninitialized
                        && tab.session.id().map(AsRef::<str>::as_ref) == Some(&session_id)
                })
                .map(|tab| tab.id.clone())
            {
                self.close_tab(&id);
            }
            let gone = self.sessions.remove(&session_id)?;
            self.forget_dialog(&gone.session);
            self.drop_worlds(|world| {
                world.session.id().map(AsRef::<str>::as_ref) == Some(&session_id)
            });
            self.network
                .abandon(|request| gone.kind == Kind::Worker && request.session == session_id);
            return (gone.kind == Kind::Tab).then(|| self.close_tab(&gone.tab));
        }
        let info = target_info
            .filter(|info| event.method == "Target.attachedToTarget" && info.r#type != "browser")?;
        let session = self.root.connection().session(session_id.as_str().into());
        let opener = self
            .tabs
            .iter()
            .find(|tab| Some(&tab.id) == info.opener_id.as_ref() && !tab.uninitialized);
        let (uninitialized, ours) = (
            self.attached && parent_tab.is_none() && opener.is_none(),
            opener.is_some_and(|tab| tab.ours),
        );
        if uninitialized {
            session.post(RunIfWaitingForDebugger(None));
        }
        if parent_tab.is_none() && self.context.is_some() && info.browser_context_id != self.context
        {
            return None;
        }
        // A video has a second session with its tab.
        if self.tabs.iter().any(|tab| tab.id == info.target_id) {
            return None;
        }
        let kind = match info.r#type.as_str() {
            "page" => Kind::Tab,
            "iframe" => Kind::Frame,
            _ => Kind::Worker,
        };
        // A new tab's address cannot be relied on to tell it, and it is attached to twice.
        let awaited = self.storage_tab.as_deref() == Some("")
            && kind == Kind::Tab
            && info.opener_id.is_none();
        if awaited || self.storage_tab.as_ref() == Some(&info.target_id) {
            self.storage_tab = Some(info.target_id);
            session.post(RunIfWaitingForDebugger(None));
            return None;
        }
        let setup = if uninitialized {
            Vec::new()
        } else {
            self.set_up(&session, kind)
        };
        let tab = parent_tab.unwrap_or_else(|| info.target_id.clone());
        self.sessions.extend((!uninitialized).then(|| {
            (
                session_id,
                Attached {
                    tab,
                    session: session.clone(),
                    kind,
                },
            )
        }));
        if kind == Kind::Tab {
            let tab = Tab {
                id: info.target_id,
                session,
                opener: info.opener_id,
                crashed: false,
                dismissed: false,
                was_stuck: false,
                uninitialized,
                ours,
                unsettled: false,
                setup,
            };
            self.open_tab(tab, info.url);
        }
        Some(())
    }

    fn open_tab(&mut self, tab: Tab, url: String) {
        let awaited = self
            .opening
            .take()
            .map(|(url, _)| url)
            .filter(|url| is_page_url(url));
        let navigation = awaited.map(|url| Navigation {
            url,
            requested: Some(Instant::now()),
        });
        let url = if std::mem::take(&mut self.starts_at_url) || url.is_empty() {
            "about:blank".into()
        } else {
            url
        };
        self.frames.insert(
            tab.id.clone(),
            Frame {
                tab: tab.id.clone(),
                url,
                navigation,
                ..Frame::default()
            },
        );
        match tab.uninitialized {
            true => {}
            false if self.tabs.is_empty() => self.current.clone_from(&tab.id),
            false => self.journal.add(Effect::OpenedTabs, tab.id.clone()),
        }
        self.tabs.push(tab);
    }

    fn close_tab(&mut self, id: &str) {
        let closed = self.tabs.extract_if(.., |tab| tab.id == id).last();
        let (opener, dismissed) = closed
            .map(|tab| (tab.opener, tab.dismissed))
            .unwrap_or_default();
        self.drop_children(id);
        self.frames.remove(id);
        self.network.abandon(|request| request.tab == id);
        self.sessions.retain(|_, attached| attached.tab != id);
        if self.current == id {
            let next = self
                .tabs
                .iter()
                .find(|tab| Some(&tab.id) == opener.as_ref() && !tab.uninitialized)
                .or(self.tabs.iter().rfind(|tab| !tab.uninitialized));
            if !dismissed && next.is_some_and(|tab| Some(&tab.id) != opener.as_ref()) {
                self.journal.warn(
                    "The current tab was closed, so another one is current now: see `tab list`"
                        .into(),
                );
            }
            self.current = next.map(|tab| tab.id.clone()).unwrap_or_default();
            self.unsettle(&self.current.clone());
        }
    }

    fn on_page(&mut self, event: &Event<'_>, tab: String, session: &Session) -> Option<()> {
        if event.method == "Page.javascriptDialogOpening"
            && self.hold_dialog(event.decode(), session)
        {
            return None;
        }
        if event.method == "Page.javascriptDialogOpening" && !self.has_guest {
            return event
                .decode()
                .map(|dialog| self.answer_dialog(dialog, session));
        }
        let news: FrameEvent = event.decode()?;
        let id = news.frame_id.clone();
        match event.method {
            "Page.frameAttached" => self.frame(&id, tab).parent = news.parent_frame_id,
            // A frame that moves to another process is "swapped" out of this one, and lives on.
            "Page.frameDetached" if news.reason != "swap" => {
                self.drop_children(&id);
                self.frames.remove(&id);
                self.network
                    .abandon(|request| request.frame.as_ref() == Some(&id));
            }
            "Page.windowOpen" => self.opening = Some((news.url, Instant::now())),
            "Page.frameRequestedNavigation" if news.disposition.starts_with("new") => {
                self.opening = Some((news.url, Instant::now()))
            }
            "Page.frameRequestedNavigation"
                if news.disposition == "currentTab" && is_page_url(&news.url) =>
            {
                let frame = self.frames.get_mut(&id)?;
                // The browser's word that it has begun may have overtaken the page's request.
                if frame
                    .navigation
                    .as_ref()
                    .is_none_or(|begun| begun.requested.is_some())
                {
                    frame.navigation = Some(Navigation {
                        url: news.url,
                        requested: Some(Instant::now()),
                    });
                }
            }
            "Page.frameStartedNavigating"
                if !news
                    .navigation_type
                    .to_lowercase()
                    .ends_with("samedocument") =>
            {
                self.frames.get_mut(&id)?.navigation = Some(Navigation {
                    url: news.url,
                    requested: None,
                });
            }
            "Page.frameNavigated" => self.commit(*news.frame?, tab),
            "Page.navigatedWithinDocument" => {
                let frame = self.frames.get_mut(&id)?;
                frame.navigation.take_if(|navigation| {
                    navigation.requested.is_some() || navigation.url == news.url
                });
                frame.visits += 1;
                if std::mem::replace(&mut frame.url, news.url.clone()) != news.url
                    && id == self.current
                {
                    self.journal.add(Effect::Navigated, news.url);
                }
            }
            "Page.lifecycleEvent" => {
                let frame = self
                    .frames
                    .get_mut(&id)
                    .filter(|frame| frame.loader == news.loader_id)?;
                frame.parsing &= news.name != "DOMContentLoaded" && news.name != "load";
                frame.loading &= news.name != "load";
            }
            "Page.frameStoppedLoading" => {
                let frame = self.frames.get_mut(&id)?;
                frame
                    .navigation
                    .take_if(|navigation| navigation.requested.is_none());
                (frame.parsing, frame.loading) = (false, false);
            }
            "Page.fileChooserOpened" => {
                self.chooser = Some(Chooser {
                    frame: id,
                    node: news.backend_node_id,
                    multiple: news.mode == "selectMultiple",
                });
            }
            _ => {}
        }
        Some(())
    }

    pub(in crate::page) fn frame(&mut self, id: &str, tab: String) -> &mut Frame {
        self.frames.entry(id.into()).or_insert_with(|| Frame {
            tab,
            ..Frame::default()
        })
    }

    /// A frame has a new document.
    fn commit(&mut self, news: FrameEvent, tab: String) {
        let id = news.frame_id;
        self.drop_children(&id);
        self.network.abandon(|request| {
            request.frame.as_ref() == Some(&id) && request.loader != news.loader_id
        });
        let outcome = self.network.committed(&news.loader_id);
        let frame = self.frame(&id, tab.clone());
        frame.parent = news.parent_frame_id.or(frame.parent.take());
        frame.failure = news.unreachable_url.as_ref().map(|_| {
            outcome
                .error
                .unwrap_or_else(|| "it could not be loaded".into())
        });
        frame.url = news
            .unreachable_url
            .unwrap_or(news.url + &news.url_fragment);
        (frame.loader, frame.status, frame.navigation) = (news.loader_id, outcome.status, None);
        (frame.parsing, frame.loading, frame.settle_gave_up) = (true, true, false);
        frame.visits += 1;
        let (url, arrived) = (frame.url.clone(), frame.failure.is_none());
        if let Some(site) = url::Url::parse(&url)
            .ok()
            .filter(|site| arrived && site.scheme().starts_with("http"))
        {
            self.origins.insert(site.origin().ascii_serialization());
        }
        if id == tab {
            self.unsettle(&tab);
        }
        if id == self.current && arrived {
            self.journal.add(Effect::Navigated, url);
        } else if id == self.current && self.journal.acted {
            self.journal.warn(format!(
                "The tab went to {}, which did not load",
                shorten(&url, 200)
            ));
        }
    }

    fn answer_dialog(&mut self, dialog: Dialog, session: &Session) {
        let asks = matches!(dialog.r#type.as_str(), "confirm" | "prompt");
        let answer = self.next_dialog.take_if(|_| asks);
        let accept = answer
            .as_ref()
            .map_or(!asks || self.accept_dialogs, |answer| answer.accept);
        session.post(HandleJavaScriptDialog {
            accept,
            prompt_text: answer
                .and_then(|answer| answer.text)
                .or(dialog.default_prompt),
        });
        self.journal
            .add(Effect::Dialogs, json!({"type": dialog.r#type, "message": shorten(&dialog.message, 500), "accepted": accept}));
    }

    fn on_runtime(&mut self, event: &Event<'_>, tab: String, session: Session) -> Option<()> {
        match event.method {
            "Runtime.executionContextCreated" => {
                let context = &event.decode::<Value>()?["context"];
                let world = World {
                    session,
                    id: context["id"].as_u64()? as u32,
                    unique_id: context["uniqueId"].as_str()?.into(),
                    loaded: Default::default(),
                };
                let skip_ref_tracking = self.skip_ref_tracking;
                let frame = self.frame(context["auxData"]["frameId"].as_str()?, tab);
                if context["auxData"]["isDefault"] == true {
                    frame.main_world = Some(world);
                } else if context["name"] == WORLD {
                    // The scripts that the page will need can travel while it loads.
                    if frame.parent.is_none() && frame.visits > 0 {
                        world.load_for(if skip_ref_tracking {
                            "snapshot"
                        } else {
                            "find"
                        });
                    }
                    frame.world = Some(world);
                }
            }
            "Runtime.executionContextDestroyed" => {
                let gone = event.decode::<Value>()?;
                self.drop_worlds(|world| gone["executionContextUniqueId"] == world.unique_id);
            }
            "Runtime.executionContextsCleared" => {
                self.drop_worlds(|world| world.session.id() == session.id())
            }
            "Runtime.consoleAPICalled" => self.console.log(&event.decode()?),
            "Runtime.exceptionThrown" => {
                let thrown: Value = event.decode()?;
                self.console.uncaught(&thrown);
                self.journal.add(
                    Effect::PageErrors,
                    shorten(
                        &crate::page::script::eval::exception_message(&thrown["exceptionDetails"]),
                        300,
                    ),
                );
            }
            "Runtime.bindingCalled" => {
                let call = event
                    .decode::<Value>()
                    .filter(|call| call["name"] == BINDING)?;
                let mut news: Value =
                    serde_json::from_str(&crate::cdp::repair_surrogates(call["payload"].as_str()?))
                        .ok()?;
                match news["kind"].as_str()? {
                    "input" => self.landed = true,
                    "download" => self.downloads.expect(),
                    _ => self.journal.add(Effect::Announced, news["text"].take()),
                }
            }
            _ => {}
        }
        Some(())
    }

    fn drop_worlds(&mut self, which: impl Fn(&World) -> bool) {
        for frame in self.frames.values_mut() {
            frame.world.take_if(|world| which(world));
            frame.main_world.take_if(|world| which(world));
        }
    }
}

/// Whether going to the URL loads a document, unlike `javascript:` and `mailto:`.
fn is_page_url(url: &str) -> bool {
    ["http:", "https:", "file:", "blob:"]
        .iter()
        .any(|scheme| url.starts_with(scheme))
}
