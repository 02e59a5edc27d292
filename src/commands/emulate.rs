//! The command that changes what pages are told about the device, the place and the network.

use clap::{Args, Subcommand, value_parser};

use super::arguments::{Headers, Password, finite};
use super::command::{Command, family};
use super::outcome::Outcome;
use super::playwright::{Code, Codegen, NoCode, value_name};
use super::traits::{Effect, Input, OutputKind, Traits, WaitFor};
use crate::error::{Error, Result};
use crate::page::{ColorScheme, Credentials, Device, Page, Size};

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
    /// Take on a device's screen, touch and user agent, as "iPhone 15" or "Pixel 8"
    Device { name: Device },
    /// Prefer a colour scheme
    Media { scheme: ColorScheme },
    /// Cut the page off from the network, or connect it again
    Offline { state: Switch },
    /// Give the page this position when it asks
    Geo {
        #[arg(value_parser = finite)]
        lat: f64,
        #[arg(value_parser = finite)]
        lon: f64,
    },
    /// Send these headers, and no earlier ones, with every request. See --credentials-origin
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

impl Command for Set {
    fn traits(&self) -> Traits<'_> {
        let (effect, input) = match self.setting {
            Setting::Viewport { .. } | Setting::Device { .. } | Setting::Media { .. } => {
                (Effect::Page, Input::None)
            }
            Setting::Offline { .. } | Setting::Geo { .. } | Setting::Headers { .. } => {
                (Effect::OutsidePage, Input::None)
            }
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
            Setting::Media { scheme } => {
                page.emulate(|emulation| emulation.color_scheme = Some(*scheme))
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
            Setting::Media { scheme } => format!(
                "await page.emulateMedia({{ colorScheme: {} }});",
                value_name(scheme)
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
