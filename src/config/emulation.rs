//! The flags that say which device and place a page is told about.

use clap::Args;

use super::rules::settings;
use crate::page::{ColorScheme, Device, Emulation, Header, Size};

/// The heading of these flags in `--help`.
pub const EMULATION: &str = "Emulation";

settings! {
    /// The emulation flags as given. `resolve` fills in what they leave out.
    #[derive(Clone, Debug, Args)]
    #[group(skip)]
    pub struct EmulationOptions {
        /// The viewport in CSS pixels [default: 1280x720]
        #[arg(long, value_name = "WxH", help_heading = EMULATION)]
        pub viewport: Option<Size>
            => { scope: Fixed, found_file: Any, guardrail: Unrelated, sensitivity: Public },

        /// Device pixels for each CSS pixel [default: 1]
        #[arg(long, value_name = "N", value_parser = scale, help_heading = EMULATION)]
        scale: Option<f64>
            => { scope: Fixed, found_file: Any, guardrail: Unrelated, sensitivity: Public },

        /// A device's screen, touch and user agent, such as "iPhone 15" or "Pixel 8"
        #[arg(long, value_name = "NAME", help_heading = EMULATION)]
        device: Option<Device>
            => { scope: Fixed, found_file: Any, guardrail: Unrelated, sensitivity: Public },

        /// The User-Agent header and navigator.userAgent
        #[arg(long, value_name = "TEXT", value_parser = user_agent, help_heading = EMULATION)]
        pub user_agent: Option<String>
            => { scope: Fixed, found_file: Any, guardrail: Unrelated, sensitivity: Public },

        /// The language and its number and date formats, such as de-DE
        #[arg(long, value_name = "TAG", value_parser = locale, help_heading = EMULATION)]
        pub locale: Option<String>
            => { scope: Fixed, found_file: Any, guardrail: Unrelated, sensitivity: Public },

        /// The time zone, such as Asia/Tokyo
        #[arg(long, value_name = "ZONE", value_parser = timezone, help_heading = EMULATION)]
        timezone: Option<String>
            => { scope: Fixed, found_file: Any, guardrail: Unrelated, sensitivity: Public },

        /// The preferred colour scheme
        #[arg(long, value_name = "SCHEME", help_heading = EMULATION)]
        color_scheme: Option<ColorScheme>
            => { scope: Fixed, found_file: Any, guardrail: Unrelated, sensitivity: Public },
    }
}

/// The kind of window that a page is shown in, which decides some defaults.
#[derive(Clone, Copy, PartialEq)]
pub enum WindowKind {
    Headless,
    /// It is on a screen, so it follows the desktop's colour scheme.
    Headed,
    /// Someone else opened it, so it also keeps its own size.
    Attached,
}

impl EmulationOptions {
    /// Returns the emulation that these flags ask for. A flag overrides the value of `--device`.
    pub(super) fn resolve(&self, window: WindowKind) -> Emulation {
        // No `..`, so that a new flag does not compile until it is used.
        let Self {
            viewport,
            scale,
            device,
            user_agent,
            locale,
            timezone,
            color_scheme,
        } = self.clone();
        let mut base = Emulation::default();
        if let Some(device) = &device {
            base.become_device(device);
        }
        let sets_size = viewport.is_some() || scale.is_some() || device.is_some();
        Emulation {
            viewport: viewport.unwrap_or(base.viewport),
            own_size: window == WindowKind::Attached && !sets_size,
            scale: scale.unwrap_or(base.scale),
            user_agent: user_agent.or(base.user_agent),
            locale,
            timezone,
            color_scheme,
            ..base
        }
    }

    /// Returns true if `single`, in which one flag is set, asks for what these options give
    /// anyway: it spells out a default, or spells the same value in another way.
    pub(super) fn implies(&self, single: &Self, window: WindowKind) -> bool {
        let resolved = self.resolve(window);
        let has_default_size = window != WindowKind::Attached;
        if let Some(viewport) = single.viewport {
            (has_default_size || self.viewport.is_some()) && viewport == resolved.viewport
        } else if let Some(scale) = single.scale {
            (has_default_size || self.scale.is_some()) && scale == resolved.scale
        } else if single.color_scheme.is_some() {
            let default = (window == WindowKind::Headless).then_some(ColorScheme::Light);
            single.color_scheme == self.color_scheme.or(default)
        } else {
            single.locale.is_some() && single.locale == self.locale
        }
    }
}

fn scale(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|scale| (0.1..=10.0).contains(scale))
        .ok_or("expected a number from 0.1 to 10")
}

/// Accepts any text that is valid as the header's value.
fn user_agent(text: &str) -> Result<String, String> {
    Header::new("User-Agent", text).map(|header| header.value)
}

/// Checks the shape of a language tag. The POSIX spelling, `de_DE`, is accepted too.
fn locale(text: &str) -> Result<String, &'static str> {
    let tag = text.replace('_', "-");
    let mut parts = tag.split('-');
    let has_language = parts.next().is_some_and(|part| {
        (2..=3).contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_alphabetic())
    });
    let has_valid_subtags = parts.all(|part| {
        (1..=8).contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_alphanumeric())
    });
    if has_language && has_valid_subtags {
        Ok(tag)
    } else {
        Err("expected a language tag such as de or de-DE")
    }
}

/// Checks a time zone's characters and area. Only the browser knows which cities have a zone.
fn timezone(text: &str) -> Result<String, &'static str> {
    const AREAS: &str = "africa america antarctica arctic asia atlantic australia brazil canada \
                         chile etc europe indian mexico pacific us";
    let has_valid_characters = text
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"/_+-:".contains(&byte));
    let has_known_area = text.split_once('/').is_none_or(|(area, _)| {
        AREAS
            .split(' ')
            .any(|known| known.eq_ignore_ascii_case(area))
    });
    if has_valid_characters && has_known_area && !text.is_empty() {
        Ok(text.into())
    } else {
        Err("expected a zone such as Asia/Tokyo or UTC")
    }
}
