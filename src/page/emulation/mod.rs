//! What pages are told about the device, the place and the network. It holds for every tab, frame and worker.

pub mod devices;

use std::str::FromStr;

use serde_json::{Map, Value, json};

use super::state::{Kind, State};
use super::{Device, Page};
use crate::cdp::protocol::{Emulation as Protocol, Network};
use crate::cdp::{Done, Reply, Session, method};
use crate::error::Result;
use devices::{client_hints, platform};

method!(Metrics = "Emulation.setDeviceMetricsOverride" {
    width: u32, height: u32, screen_width: u32, screen_height: u32, device_scale_factor: f64, mobile: bool,
    screen_orientation: Option<Value>,
} -> Done);
method!(ClearMetrics = "Emulation.clearDeviceMetricsOverride" {} -> Done);
method!(Media = "Emulation.setEmulatedMedia" { features: Value } -> Done);
method!(Position = "Emulation.setGeolocationOverride" { latitude: f64, longitude: f64, accuracy: f64 } -> Done);
method!(Grant = "Browser.grantPermissions" { permissions: [&'static str; 1] } -> Done);
method!(Agent = "Network.setUserAgentOverride" {
    user_agent: String, accept_language: Option<String>, platform: Option<&'static str>, user_agent_metadata: Option<Value>,
} -> Done);
method!(Conditions = "Network.emulateNetworkConditions" { offline: bool, latency: u8, download_throughput: i8, upload_throughput: i8 } -> Done);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Size {
    pub width: u32,
    pub height: u32,
}

impl Size {
    pub const LONGEST: u32 = 16384;
}

impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let side = |side: &str| {
            side.trim()
                .parse()
                .ok()
                .filter(|pixels| (1..=Self::LONGEST).contains(pixels))
        };
        let size = text
            .split_once(['x', 'X', '×', ','])
            .and_then(|(width, height)| {
                Some(Self {
                    width: side(width)?,
                    height: side(height)?,
                })
            });
        size.ok_or_else(|| {
            format!(
                "expected WIDTHxHEIGHT, such as 1280x720, each from 1 to {}",
                Self::LONGEST
            )
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum ColorScheme {
    Light,
    Dark,
    NoPreference,
}

/// An HTTP header, written `Name: value`.
#[derive(Clone, Debug, PartialEq)]
pub struct Header {
    pub name: String,
    pub value: String,
}

impl Header {
    pub fn new(name: &str, value: &str) -> Result<Self, String> {
        if name.is_empty()
            || !name
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte))
        {
            return Err(format!("{name:?} is not a header's name"));
        }
        if value.contains(['\r', '\n', '\0']) {
            return Err(format!("the value of {name} has a line break"));
        }
        Ok(Self {
            name: name.into(),
            value: value.trim().into(),
        })
    }
}

impl FromStr for Header {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, value) = text.split_once(':').ok_or("expected 'Name: value'")?;
        Self::new(name.trim(), value)
    }
}

#[derive(Clone, Debug)]
pub struct Credentials {
    pub user: String,
    pub password: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Emulation {
    pub viewport: Size,
    /// The window keeps the size that its owner gave it, and `viewport` only tells that.
    pub own_size: bool,
    pub scale: f64,
    /// A touch screen, and a layout that follows the page's viewport tag.
    pub mobile: bool,
    pub user_agent: Option<String>,
    pub locale: Option<String>,
    pub timezone: Option<String>,
    pub color_scheme: Option<ColorScheme>,
    pub headers: Vec<Header>,
    pub offline: bool,
    /// Latitude and longitude.
    pub position: Option<(f64, f64)>,
}

impl Default for Emulation {
    fn default() -> Self {
        Self {
            viewport: Size {
                width: 1280,
                height: 720,
            },
            own_size: false,
            scale: 1.0,
            mobile: false,
            user_agent: None,
            locale: None,
            timezone: None,
            color_scheme: None,
            headers: Vec::new(),
            offline: false,
            position: None,
        }
    }
}

impl Emulation {
    pub fn become_device(&mut self, device: &Device) {
        (self.viewport, self.scale, self.mobile) =
            (device.size, device.scale, device.user_agent.is_some());
        self.user_agent = device.user_agent.map(Into::into);
    }

    /// Sends what differs from `before`, or for a new target (`None`), from the browser's own behaviour.
    pub(in crate::page) fn apply(
        &self,
        session: &Session,
        kind: Kind,
        before: Option<&Self>,
    ) -> Vec<Reply<Done>> {
        let (fresh, plain) = (before.is_none(), Self::default());
        let before = before.unwrap_or(&plain);
        let mut replies = Vec::new();
        if self.headers != before.headers {
            let headers: Map<_, _> = self
                .headers
                .iter()
                .map(|header| (header.name.clone(), header.value.clone().into()))
                .collect();
            replies.push(
                session
                    .send(Network::SetExtraHTTPHeaders {
                        headers: Network::Headers(Some(headers.into())),
                    })
                    .done(),
            );
        }
        if self.user_agent != before.user_agent {
            let user_agent = self.user_agent.clone().unwrap_or_default();
            let (platform, user_agent_metadata) =
                (platform(&user_agent), client_hints(&user_agent));
            replies.push(session.send(Agent {
                user_agent,
                accept_language: self.locale.clone(),
                platform,
                user_agent_metadata,
            }));
        }
        if self.offline != before.offline {
            let reply = session.send(Conditions {
                offline: self.offline,
                latency: 0,
                download_throughput: -1,
                upload_throughput: -1,
            });
            replies.extend((kind != Kind::Worker).then_some(reply));
        }
        if kind == Kind::Worker {
            return replies;
        }
        if kind == Kind::Tab
            && !self.own_size
            && (fresh
                || (self.viewport, self.scale, self.mobile)
                    != (before.viewport, before.scale, before.mobile))
        {
            let (Size { width, height }, mobile) = (self.viewport, self.mobile);
            replies.push(session.send(Metrics {
                width,
                height,
                screen_width: width,
                screen_height: height,
                device_scale_factor: self.scale,
                mobile,
                screen_orientation: mobile.then(|| match width > height {
                    true => json!({"type": "landscapePrimary", "angle": 90}),
                    false => json!({"type": "portraitPrimary", "angle": 0}),
                }),
            }));
        }
        if self.mobile != before.mobile {
            replies.push(
                session
                    .send(Protocol::SetTouchEmulationEnabled {
                        enabled: self.mobile,
                        max_touch_points: Some(5),
                    })
                    .done(),
            );
        }
        if self.locale != before.locale {
            // A process has one locale, so this is refused where another tab has set it already.
            session.post(Protocol::SetLocaleOverride {
                locale: self.locale.clone(),
            });
        }
        if let Some(timezone_id) = self
            .timezone
            .clone()
            .filter(|_| self.timezone != before.timezone)
        {
            replies.push(
                session
                    .send(Protocol::SetTimezoneOverride { timezone_id })
                    .done(),
            );
        }
        if self.color_scheme != before.color_scheme {
            let value = if self.color_scheme == Some(ColorScheme::Dark) {
                "dark"
            } else {
                "light"
            };
            replies.push(session.send(Media {
                features: json!([{"name": "prefers-color-scheme", "value": value}]),
            }));
        }
        if let Some((latitude, longitude)) =
            self.position.filter(|_| self.position != before.position)
        {
            replies.push(session.connection().root().send(Grant {
                permissions: ["geolocation"],
            }));
            replies.push(session.send(Position {
                latitude,
                longitude,
                accuracy: 1.0,
            }));
        }
        replies
    }
}

impl State {
    /// Sends again what a page forgets when another session with it ends. `resized`: that one had set a viewport.
    pub(in crate::page) fn restore_emulation(&self, resized: bool) {
        let (own, resized) = (&self.emulation, resized && !self.emulation.own_size);
        let left = Emulation {
            offline: false,
            color_scheme: None,
            scale: if resized { 0.0 } else { own.scale },
            ..own.clone()
        };
        for target in self.sessions.values() {
            if resized && target.kind == Kind::Tab {
                // The browser ignores metrics that it believes to be in force.
                target.session.post(ClearMetrics {});
            }
            own.apply(&target.session, target.kind, Some(&left));
        }
    }
}

impl Page<'_> {
    /// Changes the emulation in every tab, and lets the page react.
    pub fn emulate(&self, change: impl FnOnce(&mut Emulation)) -> Result<()> {
        self.retry(|| self.begin_action(None))?;
        self.mark_cause();
        let mut state = self.state();
        let before = state.emulation.clone();
        change(&mut state.emulation);
        state.emulation.own_size &= state.emulation.viewport == before.viewport;
        let targets = state.sessions.values();
        let replies: Vec<_> = targets
            .flat_map(|target| {
                state
                    .emulation
                    .apply(&target.session, target.kind, Some(&before))
            })
            .collect();
        drop(state);
        replies
            .into_iter()
            .try_for_each(|reply| reply.wait(self.deadline).map(drop))?;
        // Resize and media events fire with the next frame.
        self.retry(|| self.main_document()?.call("nextFrame", ()))
    }
}
