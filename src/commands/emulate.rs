//! Changing what the page is told about the device, the place and the network.

use clap::{Args, Subcommand, value_parser};
use serde_json::{Map, Value};

use super::{Handler, Kind, Outcome, family, finite};
use crate::error::{Error, Result};
use crate::page::{ColorScheme, Credentials, Device, Header, Page, Size};

family!(Set);

/// Change the emulation, in every tab
#[derive(Debug, Args)]
pub struct Set {
    #[command(subcommand)]
    what: What,
}

#[derive(Debug, Subcommand)]
enum What {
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
    /// Send these headers, and no earlier ones, with every request to every site
    Headers {
        #[arg(value_parser = headers)]
        json: Headers,
    },
    /// Answer HTTP authentication, whichever site asks
    Credentials { user: String, password: String },
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
enum Switch {
    #[value(aliases = ["true", "offline"])]
    On,
    #[value(aliases = ["false", "online"])]
    Off,
}

#[derive(Clone, Debug)]
struct Headers(Vec<Header>);

fn headers(json: &str) -> Result<Headers, String> {
    let fields: Map<String, Value> = serde_json::from_str(json)
        .map_err(|_| "expected a JSON object, such as {\"X-Team\":\"blue\"}")?;
    let header = |(name, value): (&String, &Value)| {
        Header::new(
            name,
            &value.as_str().map_or_else(|| value.to_string(), Into::into),
        )
    };
    fields
        .iter()
        .map(header)
        .collect::<Result<_, _>>()
        .map(Headers)
}

impl Handler for Set {
    fn kind(&self) -> Kind {
        Kind::Inspect
    }

    fn check(&self) -> Result<()> {
        match self.what {
            What::Geo { lat, lon } if lat.abs() > 90.0 || lon.abs() > 180.0 => Err(Error::invalid(
                "LAT is from -90 to 90, and LON from -180 to 180",
            )),
            _ => Ok(()),
        }
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        match &self.what {
            What::Viewport { width, height } => page.emulate(|now| {
                now.viewport = Size {
                    width: *width,
                    height: *height,
                }
            }),
            What::Device { name } => page.emulate(|now| now.become_device(name)),
            What::Media { scheme } => page.emulate(|now| now.color_scheme = Some(*scheme)),
            What::Offline { state } => page.emulate(|now| now.offline = *state == Switch::On),
            What::Geo { lat, lon } => page.emulate(|now| now.position = Some((*lat, *lon))),
            What::Headers { json } => page.emulate(|now| now.headers.clone_from(&json.0)),
            What::Credentials { user, password } => page.network().set_credentials(Credentials {
                user: user.clone(),
                password: password.clone(),
            }),
        }
        .map(Into::into)
    }
}
