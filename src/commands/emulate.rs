//! The command that changes what pages are told about the device, the place and the network.

use chrono::DateTime;
use clap::{Args, Subcommand, value_parser};
use serde_json::{Map, Value, json};

use super::arguments::{Headers, Password, finite};
use super::command::{Command, family};
use super::outcome::Outcome;
use super::playwright::{Code, Codegen, NoCode};
use super::traits::{Effect, Input, OutputKind, Traits, WaitFor};
use crate::error::{Error, Result};
use crate::page::{ClockTime, ColorScheme, Credentials, Device, Emulation, Page, Permission, Size};

family!(Set);

/// Change the emulation, in every tab
#[derive(Debug, Args)]
pub struct Set {
    #[command(subcommand)]
    setting: Setting,
}

#[derive(Debug, Subcommand)]
enum Setting {
    /// Resize the viewport
    Viewport {
        #[arg(value_parser = value_parser!(u32).range(1..=Size::LONGEST.into()))]
        width: u32,
        #[arg(value_parser = value_parser!(u32).range(1..=Size::LONGEST.into()))]
        height: u32,
    },
    /// Emulate a device's screen, touch and user agent, such as "iPhone 15" or "Pixel 8"
    Device { name: Device },
    /// Emulate a colour scheme, a preference or print. Each holds until its opposite is set
    Media {
        scheme: MediaSetting,
        more: Vec<MediaSetting>,
    },
    /// Set the page's clock, which keeps running from there. TIME is like 2031-04-09T10:00:00Z, or
    /// `now`. Without a zone, it is local time
    Clock { time: ClockTime },
    /// Grant these permissions to every site, in place of any that were granted before
    Permissions {
        #[arg(value_delimiter = ',')]
        names: Vec<Permission>,
    },
    /// Cut the page off from the network, or connect it again
    Offline { state: Switch },
    /// Give the page this position when it asks
    Geo {
        #[arg(value_parser = finite)]
        lat: f64,
        #[arg(value_parser = finite)]
        lon: f64,
    },
    /// Send these headers with every request, in place of any that were set before. See
    /// --credentials-origin
    Headers { json: Headers },
    /// Answer HTTP authentication, whichever site asks. See --credentials-origin
    Credentials { user: String, password: Password },
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
enum Switch {
    #[value(aliases = ["true", "offline"])]
    On,
    #[value(aliases = ["false", "online"])]
    Off,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
enum MediaSetting {
    Light,
    Dark,
    NoPreference,
    ReducedMotion,
    NoReducedMotion,
    ForcedColors,
    NoForcedColors,
    Print,
    Screen,
}

impl MediaSetting {
    fn apply(self, emulation: &mut Emulation) {
        let media = &mut emulation.media;
        match self {
            Self::Light => emulation.color_scheme = Some(ColorScheme::Light),
            Self::Dark => emulation.color_scheme = Some(ColorScheme::Dark),
            Self::NoPreference => emulation.color_scheme = Some(ColorScheme::NoPreference),
            Self::ReducedMotion => media.reduced_motion = Some(true),
            Self::NoReducedMotion => media.reduced_motion = Some(false),
            Self::ForcedColors => media.forced_colors = Some(true),
            Self::NoForcedColors => media.forced_colors = Some(false),
            Self::Print => media.media_type = Some("print"),
            Self::Screen => media.media_type = Some("screen"),
        }
    }

    /// Returns the name and the value of the option of Playwright's `emulateMedia`.
    fn playwright_option(self) -> (&'static str, &'static str) {
        match self {
            Self::Light => ("colorScheme", "light"),
            Self::Dark => ("colorScheme", "dark"),
            Self::NoPreference => ("colorScheme", "no-preference"),
            Self::ReducedMotion => ("reducedMotion", "reduce"),
            Self::NoReducedMotion => ("reducedMotion", "no-preference"),
            Self::ForcedColors => ("forcedColors", "active"),
            Self::NoForcedColors => ("forcedColors", "none"),
            Self::Print => ("media", "print"),
            Self::Screen => ("media", "screen"),
        }
    }
}

fn media_code(settings: &[MediaSetting]) -> String {
    let mut options = Map::new();
    for setting in settings {
        let (name, value) = setting.playwright_option();
        options.insert(name.into(), Value::from(value));
    }
    let fields: Vec<_> = options
        .iter()
        .map(|(name, value)| format!("{name}: {value}"))
        .collect();
    format!("await page.emulateMedia({{ {} }});", fields.join(", "))
}

fn clock_code(time: &ClockTime) -> String {
    let time = match time {
        ClockTime::Now => "new Date()".into(),
        ClockTime::Absolute(millis) => {
            let time = DateTime::from_timestamp_millis(*millis).unwrap_or_default();
            json!(time.to_rfc3339()).to_string()
        }
        // Node.js may be in another time zone than the page.
        ClockTime::Local(text) => format!(
            "await page.evaluate((text) => Date.parse(text), {})",
            json!(text)
        ),
    };
    format!("await context.clock.setSystemTime({time});")
}

impl Command for Set {
    fn traits(&self) -> Traits<'_> {
        let (effect, input) = match self.setting {
            Setting::Viewport { .. }
            | Setting::Device { .. }
            | Setting::Media { .. }
            | Setting::Clock { .. } => (Effect::Page, Input::None),
            Setting::Offline { .. }
            | Setting::Geo { .. }
            | Setting::Headers { .. }
            | Setting::Permissions { .. } => (Effect::OutsidePage, Input::None),
            Setting::Credentials { .. } => (Effect::OutsidePage, Input::Login),
        };
        Traits {
            wait: WaitFor::SettledIfAnyTab,
            effect,
            input,
            output: OutputKind::Value,
            // With the log comes the set-up that lets a running worker's requests be paused.
            needs_request_log: matches!(self.setting, Setting::Offline { .. }),
        }
    }

    fn check(&self) -> Result<()> {
        if let Setting::Geo { lat, lon } = self.setting
            && (lat.abs() > 90.0 || lon.abs() > 180.0)
        {
            return Err(Error::invalid(
                "LAT is from -90 to 90, and LON from -180 to 180",
            ));
        }
        Ok(())
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        match &self.setting {
            Setting::Viewport { width, height } => page.emulate(|emulation| {
                emulation.viewport = Size {
                    width: *width,
                    height: *height,
                }
            }),
            Setting::Device { name } => page.emulate(|emulation| emulation.become_device(name)),
            Setting::Media { scheme, more } => page.emulate(|emulation| {
                for setting in [scheme].into_iter().chain(more) {
                    setting.apply(emulation);
                }
            }),
            Setting::Clock { time } => page.set_clock(time),
            Setting::Permissions { names } => {
                page.emulate(|emulation| emulation.permissions.clone_from(names))
            }
            Setting::Offline { state } => page.network().set_offline(*state == Switch::On),
            Setting::Geo { lat, lon } => {
                page.emulate(|emulation| emulation.position = Some((*lat, *lon)))
            }
            Setting::Headers { json } => page.network().set_headers(json.0.clone()),
            Setting::Credentials { user, password } => {
                page.network().set_credentials(Credentials {
                    user: user.clone(),
                    password: password.to_string(),
                })
            }
        }
        .map(Into::into)
    }

    fn playwright(&self, _: &Codegen<'_>) -> Code {
        Ok(match &self.setting {
            Setting::Viewport { width, height } => {
                format!("await page.setViewportSize({{ width: {width}, height: {height} }});")
            }
            Setting::Media { scheme, more } => media_code(&[&[*scheme], &more[..]].concat()),
            Setting::Clock { time } => clock_code(time),
            Setting::Permissions { names } => format!(
                "await context.clearPermissions();\nawait context.grantPermissions({});",
                json!(names)
            ),
            Setting::Offline { state } => {
                format!("await context.setOffline({});", *state == Switch::On)
            }
            Setting::Geo { lat, lon } => format!(
                "await context.grantPermissions([\"geolocation\"]);\n\
                 await context.setGeolocation({{ latitude: {lat}, longitude: {lon} }});"
            ),
            Setting::Device { .. } | Setting::Headers { .. } | Setting::Credentials { .. } => {
                return Err(NoCode::Unsupported);
            }
        })
    }
}
