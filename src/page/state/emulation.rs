//! Sends the emulation to every tab, frame and worker, and keeps them in step when it changes.

use serde_json::{Map, json};

use super::State;
use super::tabs::TargetKind;
use crate::cdp::commands::{
    ClearDeviceMetrics, EmulateNetworkConditions, NameValue, SetDeviceMetrics, SetEmulatedMedia,
    SetGeolocation, SetPermission, SetUserAgent,
};
use crate::cdp::protocol::Emulation::{
    SetLocaleOverride, SetTimezoneOverride, SetTouchEmulationEnabled,
};
use crate::cdp::protocol::Network::{Headers, SetExtraHTTPHeaders};
use crate::cdp::{Done, Reply, Session, TabId};
use crate::page::emulation::devices::{client_hints, platform};
use crate::page::emulation::settings::Emulation;
use crate::page::emulation::values::{ColorScheme, Size};

impl State {
    pub fn emulation(&self) -> &Emulation {
        &self.emulation
    }

    /// Changes the emulation everywhere, and returns the replies that have to succeed.
    pub fn change_emulation(&mut self, change: impl FnOnce(&mut Emulation)) -> Vec<Reply<Done>> {
        let before = self.emulation.clone();
        change(&mut self.emulation);
        self.emulation.own_size &= self.emulation.viewport == before.viewport;
        let mut replies = Vec::new();
        if self.emulation.position != before.position {
            for tab in self.tabs.all().iter().filter(|tab| !tab.uninitialized) {
                self.allow_position(&tab.id);
            }
        }
        // A service worker that has stopped does not answer, so its replies are not awaited.
        for target in self.service_workers.targets() {
            apply_emulation(&self.emulation, Some(&before), &target.session, target.kind);
        }
        for target in self.tabs.targets() {
            replies.extend(apply_emulation(
                &self.emulation,
                Some(&before),
                &target.session,
                target.kind,
            ));
        }
        replies
    }

    /// Lets a tab's pages ask for the position, if the caller has set one. A permission belongs to
    /// a browser context, and in someone else's browser each tab may be in another.
    pub(super) fn allow_position(&self, tab: &TabId) {
        if self.emulation.position.is_none() {
            return;
        }
        let mut contexts = vec![self.context.clone()];
        if self.attached && self.context.is_none() {
            // The browser may refuse the id of its default context, which `None` has covered.
            contexts.extend(self.tabs.get(tab).map(|tab| tab.context.clone()));
        }
        for browser_context_id in contexts {
            self.root.post(SetPermission {
                permission: json!({"name": "geolocation"}),
                setting: "granted",
                browser_context_id,
            });
        }
    }

    /// Records the size of someone else's window, unless the caller has chosen a viewport.
    pub fn note_window_size(&mut self, size: Size) {
        if self.emulation.own_size {
            self.emulation.viewport = size;
        }
    }

    /// Sends again the overrides that a page forgets when another session with it ends.
    pub fn restore_emulation(&self) {
        let remaining = Emulation {
            offline: false,
            color_scheme: None,
            ..self.emulation.clone()
        };
        for target in self.tabs.targets() {
            apply_emulation(
                &self.emulation,
                Some(&remaining),
                &target.session,
                target.kind,
            );
        }
    }

    /// Sends our viewport again, after the end of another session that had set its own.
    pub fn restore_viewport(&self) {
        for target in self.tabs.targets() {
            if target.kind == TargetKind::Tab && !self.emulation.own_size {
                // The browser ignores metrics that it believes to be in force already.
                target.session.post(ClearDeviceMetrics {});
                target.session.post(device_metrics(&self.emulation));
            }
        }
    }
}

/// Sends a target what differs between `wanted` and `before`, and returns the replies that have to
/// succeed. `before` is `None` for a new target, which has the browser's own behaviour.
pub(super) fn apply_emulation(
    wanted: &Emulation,
    before: Option<&Emulation>,
    session: &Session,
    kind: TargetKind,
) -> Vec<Reply<Done>> {
    // No `..`, so that a new field does not compile until it is sent.
    let Emulation {
        own_size,
        mobile,
        locale,
        timezone,
        color_scheme,
        position,
        // `device_metrics` sends these.
        viewport: _,
        scale: _,
        // `apply_to_network` sends these.
        headers: _,
        user_agent: _,
        offline: _,
    } = wanted;
    let is_new = before.is_none();
    let default = Emulation::default();
    let before = before.unwrap_or(&default);
    let mut replies = apply_to_network(wanted, before, session, kind);
    if kind == TargetKind::Worker {
        return replies;
    }
    let screen = |emulation: &Emulation| (emulation.viewport, emulation.scale, emulation.mobile);
    if kind == TargetKind::Tab && !own_size && (is_new || screen(wanted) != screen(before)) {
        replies.push(session.send(device_metrics(wanted)));
    }
    if *mobile != before.mobile {
        let touch = SetTouchEmulationEnabled {
            enabled: *mobile,
            max_touch_points: Some(5),
        };
        replies.push(session.send(touch).done());
    }
    if *locale != before.locale {
        // A process has one locale, so this is refused where another tab has set it already.
        session.post(SetLocaleOverride {
            locale: locale.clone(),
        });
    }
    if *timezone != before.timezone
        && let Some(timezone_id) = timezone.clone()
    {
        replies.push(session.send(SetTimezoneOverride { timezone_id }).done());
    }
    if *color_scheme != before.color_scheme {
        let is_dark = *color_scheme == Some(ColorScheme::Dark);
        let scheme = NameValue::new(
            "prefers-color-scheme",
            if is_dark { "dark" } else { "light" },
        );
        replies.push(session.send(SetEmulatedMedia {
            features: vec![scheme],
        }));
    }
    if *position != before.position
        && let Some((latitude, longitude)) = *position
    {
        replies.push(session.send(SetGeolocation {
            latitude,
            longitude,
            accuracy: 1.0,
        }));
    }
    replies
}

/// Sends the part of the emulation that concerns requests, which workers need too.
fn apply_to_network(
    wanted: &Emulation,
    before: &Emulation,
    session: &Session,
    kind: TargetKind,
) -> Vec<Reply<Done>> {
    let mut replies = Vec::new();
    if wanted.headers != before.headers {
        let mut headers = Map::new();
        for header in &wanted.headers {
            headers.insert(header.name.clone(), header.value.clone().into());
        }
        let headers = Headers(Some(headers.into()));
        replies.push(session.send(SetExtraHTTPHeaders { headers }).done());
    }
    if wanted.user_agent != before.user_agent {
        let user_agent = wanted.user_agent.clone().unwrap_or_default();
        replies.push(session.send(SetUserAgent {
            accept_language: wanted.locale.clone(),
            platform: platform(&user_agent),
            user_agent_metadata: client_hints(&user_agent),
            user_agent,
        }));
    }
    if wanted.offline != before.offline {
        let reply = session.send(EmulateNetworkConditions {
            offline: wanted.offline,
            latency: 0,
            download_throughput: -1,
            upload_throughput: -1,
        });
        // A worker may refuse the command, which is no reason to fail.
        if kind != TargetKind::Worker {
            replies.push(reply);
        }
    }
    replies
}

fn device_metrics(emulation: &Emulation) -> SetDeviceMetrics {
    let Size { width, height } = emulation.viewport;
    let orientation = if width > height {
        json!({"type": "landscapePrimary", "angle": 90})
    } else {
        json!({"type": "portraitPrimary", "angle": 0})
    };
    SetDeviceMetrics {
        width,
        height,
        screen_width: width,
        screen_height: height,
        device_scale_factor: emulation.scale,
        mobile: emulation.mobile,
        screen_orientation: emulation.mobile.then_some(orientation),
    }
}
