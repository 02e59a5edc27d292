//! The emulation that is in force. It holds for every tab, frame and worker.

use clap::ValueEnum;
use serde_json::{Value, json};

use super::devices::Device;
use super::media::Media;
use super::permission::Permission;
use super::values::{ColorScheme, Header, Size};

#[derive(Clone, Debug, PartialEq)]
pub struct Emulation {
    pub viewport: Size,
    /// The window is someone else's and keeps its size, which `viewport` only reports.
    pub own_size: bool,
    /// Device pixels for each CSS pixel.
    pub scale: f64,
    /// The device has a touch screen, and its layout follows the page's viewport tag.
    pub mobile: bool,
    pub user_agent: Option<String>,
    pub locale: Option<String>,
    pub timezone: Option<String>,
    pub color_scheme: Option<ColorScheme>,
    pub media: Media,
    /// Headers that are added to every request.
    pub headers: Vec<Header>,
    pub offline: bool,
    /// The latitude and the longitude.
    pub position: Option<(f64, f64)>,
    /// The permissions of `set permissions`.
    pub permissions: Vec<Permission>,
    /// How many milliseconds the pages' clock is ahead of the real one.
    pub clock_offset: i64,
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
            media: Media::default(),
            headers: Vec::new(),
            offline: false,
            position: None,
            permissions: Vec::new(),
            clock_offset: 0,
        }
    }
}

impl Emulation {
    /// Takes a device's screen, touch input and user agent.
    pub fn become_device(&mut self, device: &Device) {
        self.viewport = device.size;
        self.scale = device.scale;
        self.mobile = device.user_agent.is_some();
        self.user_agent = device.user_agent.map(Into::into);
    }

    /// Returns every permission that pages have. A position is of no use without its own.
    pub fn granted_permissions(&self) -> Vec<Permission> {
        let mut granted = self.permissions.clone();
        granted.extend(self.position.map(|_| Permission::Geolocation));
        granted
    }

    /// Returns the options of a Playwright context that has this emulation.
    pub fn playwright_options(&self) -> Vec<(&'static str, Value)> {
        // No `..`, so that a new field does not compile until it is listed here.
        let Self {
            viewport,
            scale,
            mobile,
            user_agent,
            locale,
            timezone,
            color_scheme,
            // Headers are often credentials.
            headers: _,
            // No flag sets these.
            own_size: _,
            offline: _,
            position: _,
            media: _,
            permissions: _,
            clock_offset: _,
        } = self;
        let scheme = color_scheme.and_then(|scheme| scheme.to_possible_value());
        vec![
            (
                "viewport",
                json!({"width": viewport.width, "height": viewport.height}),
            ),
            ("deviceScaleFactor", json!(scale)),
            ("isMobile", json!(mobile)),
            ("hasTouch", json!(mobile)),
            ("userAgent", json!(user_agent)),
            ("locale", json!(locale)),
            ("timezoneId", json!(timezone)),
            (
                "colorScheme",
                json!(scheme.as_ref().map(|scheme| scheme.get_name())),
            ),
        ]
    }
}
