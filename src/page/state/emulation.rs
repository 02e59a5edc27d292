//! Sends the emulation to every tab, frame and worker, and keeps them in step when it changes.

use serde_json::{Map, json};

use super::State;
use super::tabs::TargetKind;
use crate::cdp::commands::{
    ClearDeviceMetrics, EmulateNetworkConditions, Evaluate, NameValue, SetDeviceMetrics,
    SetEmulatedMedia, SetGeolocation, SetUserAgent,
};
use crate::cdp::protocol::Emulation::{
    SetLocaleOverride, SetTimezoneOverride, SetTouchEmulationEnabled,
};
use crate::cdp::protocol::Network::{Headers, SetExtraHTTPHeaders};
use crate::cdp::protocol::Page::AddScriptToEvaluateOnNewDocument;
use crate::cdp::{Done, Reply, Session};
use crate::page::bundle::CLOCK;
use crate::page::emulation::devices::{client_hints, platform};
use crate::page::emulation::media::Media;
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
        let granted_before = before.granted_permissions();
        if self.emulation.granted_permissions() != granted_before {
            for tab in self.tabs.all().iter().filter(|tab| !tab.uninitialized) {
                replies.extend(self.apply_permissions(&tab.id, &granted_before));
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
            media: Media::default(),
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
        media,
        position,
        clock_offset,
        // `apply_permissions` sends these.
        permissions: _,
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
    if *clock_offset != before.clock_offset {
        replies.extend(set_clock(*clock_offset, session, kind));
    }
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
    if (*color_scheme, *media) != (before.color_scheme, before.media) {
        replies.push(session.send(emulated_media(*color_scheme, *media)));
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

/// Moves the clock of a target's documents, now and later, or that of a worker. The script of each
/// earlier change stays, and the latest one runs last.
fn set_clock(offset: i64, session: &Session, kind: TargetKind) -> Option<Reply<Done>> {
    let source = format!("({CLOCK})({offset})");
    if kind == TargetKind::Worker {
        // A busy worker does not answer, so it is not waited for.
        session.post(Evaluate::new(source));
        return None;
    }
    let script = AddScriptToEvaluateOnNewDocument {
        source,
        world_name: None,
        include_command_line_api: None,
        run_immediately: Some(true),
    };
    Some(session.send(script).done())
}

/// Returns the command that sets every media feature, since each sending replaces the last.
fn emulated_media(color_scheme: Option<ColorScheme>, media: Media) -> SetEmulatedMedia {
    let scheme = color_scheme.map(|scheme| match scheme {
        ColorScheme::Dark => "dark",
        ColorScheme::Light | ColorScheme::NoPreference => "light",
    });
    let mut features = Vec::new();
    for (name, value) in [
        ("prefers-color-scheme", scheme),
        ("prefers-reduced-motion", media.reduced_motion_value()),
        ("forced-colors", media.forced_colors_value()),
    ] {
        features.extend(value.map(|value| NameValue::new(name, value)));
    }
    SetEmulatedMedia {
        media: media.media_type,
        features,
    }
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
