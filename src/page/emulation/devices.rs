//! The devices that `--device` and `set device` can emulate.

use std::str::FromStr;

use serde_json::{Value, json};

use super::values::Size;
use crate::error::unknown;

// The user agent of each family of devices.
const IPHONE: &str = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.0 Mobile/15E148 Safari/604.1";
const IPAD: &str = "Mozilla/5.0 (iPad; CPU OS 18_0 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.0 Mobile/15E148 Safari/604.1";
const ANDROID: &str = "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Mobile Safari/537.36";
const ANDROID_TABLET: &str = "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36";

/// Each device's name, its width and height in CSS pixels, its scale factor and, for a phone or a
/// tablet, its user agent.
const DEVICES: [(&str, u32, u32, f64, Option<&str>); 24] = [
    ("iPhone SE", 375, 667, 2.0, Some(IPHONE)),
    ("iPhone 11", 414, 896, 2.0, Some(IPHONE)),
    ("iPhone 12", 390, 844, 3.0, Some(IPHONE)),
    ("iPhone 13", 390, 844, 3.0, Some(IPHONE)),
    ("iPhone 14", 390, 844, 3.0, Some(IPHONE)),
    ("iPhone 14 Pro", 393, 852, 3.0, Some(IPHONE)),
    ("iPhone 14 Pro Max", 430, 932, 3.0, Some(IPHONE)),
    ("iPhone 15", 393, 852, 3.0, Some(IPHONE)),
    ("iPhone 15 Pro", 393, 852, 3.0, Some(IPHONE)),
    ("iPhone 15 Pro Max", 430, 932, 3.0, Some(IPHONE)),
    ("iPhone 16", 393, 852, 3.0, Some(IPHONE)),
    ("iPhone 16 Pro", 402, 874, 3.0, Some(IPHONE)),
    ("iPad", 810, 1080, 2.0, Some(IPAD)),
    ("iPad Mini", 768, 1024, 2.0, Some(IPAD)),
    ("iPad Pro 11", 834, 1194, 2.0, Some(IPAD)),
    ("Pixel 5", 393, 851, 2.75, Some(ANDROID)),
    ("Pixel 7", 412, 915, 2.625, Some(ANDROID)),
    ("Pixel 8", 412, 915, 2.625, Some(ANDROID)),
    ("Pixel 9", 412, 923, 2.625, Some(ANDROID)),
    ("Galaxy S9+", 320, 658, 4.5, Some(ANDROID)),
    ("Galaxy S24", 360, 780, 3.0, Some(ANDROID)),
    ("Galaxy Tab S4", 712, 1138, 2.25, Some(ANDROID_TABLET)),
    ("Desktop Chrome", 1280, 720, 1.0, None),
    ("Desktop Chrome HiDPI", 1280, 720, 2.0, None),
];

/// The screen and the user agent of a device.
#[derive(Clone, Debug)]
pub struct Device {
    pub size: Size,
    /// The number of device pixels in a CSS pixel.
    pub scale: f64,
    /// `None` for a desktop, which keeps the browser's own user agent.
    pub user_agent: Option<&'static str>,
}

impl FromStr for Device {
    type Err = String;

    /// Looks up a device, ignoring case, spaces, hyphens and underscores. With "landscape" after
    /// the name, its width and height are swapped.
    fn from_str(name: &str) -> Result<Self, String> {
        let normalize = |name: &str| name.to_lowercase().replace([' ', '-', '_'], "");
        let wanted = normalize(name);
        let model = wanted.strip_suffix("landscape").unwrap_or(&wanted);
        let Some(&(_, width, height, scale, user_agent)) =
            DEVICES.iter().find(|(name, ..)| normalize(name) == model)
        else {
            let names = DEVICES.map(|(name, ..)| name);
            let message = unknown("device", name, names).message;
            return Err(format!(
                "{}. Devices: {}",
                message.trim_end_matches('?'),
                names.join(", ")
            ));
        };
        let mut size = Size { width, height };
        if wanted.ends_with("landscape") {
            std::mem::swap(&mut size.width, &mut size.height);
        }
        Ok(Self {
            size,
            scale,
            user_agent,
        })
    }
}

/// Returns the `navigator.platform` that goes with a phone's or a tablet's user agent.
pub(in crate::page) fn platform(user_agent: &str) -> Option<&'static str> {
    if user_agent.contains("iPhone") {
        Some("iPhone")
    } else if user_agent.contains("iPad") {
        Some("iPad")
    } else if user_agent.contains("Android") {
        Some("Linux armv81")
    } else {
        None
    }
}

/// Returns the protocol's `UserAgentMetadata` for Chrome on Android, or `None` for any other user
/// agent. It fills `Sec-CH-UA` and `navigator.userAgentData`, which sites trust over the user agent.
pub(in crate::page) fn client_hints(user_agent: &str) -> Option<Value> {
    let (_, after_android) = user_agent.split_once("Android")?;
    let (_, version) = after_android.split_once("Chrome/")?;
    let major_version = version.split('.').next()?;
    Some(json!({
        "brands": [{"brand": "Chromium", "version": major_version}],
        "mobile": user_agent.contains("Mobile"),
        "platform": "Android",
        "platformVersion": "",
        "architecture": "",
        "model": "",
    }))
}
