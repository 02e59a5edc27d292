//! The devices that `--device` and `set device` know.

use std::str::FromStr;

use serde_json::{Value, json};

use crate::error::unknown;
use crate::page::Size;

const IPHONE: &str = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.0 Mobile/15E148 Safari/604.1";
const IPAD: &str = "Mozilla/5.0 (iPad; CPU OS 18_0 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.0 Mobile/15E148 Safari/604.1";
const ANDROID: &str = "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Mobile Safari/537.36";
const ANDROID_TABLET: &str = "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36";

/// Name, screen in CSS pixels, scale, and the user agent of a touch device.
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

/// The `navigator.platform` that goes with a phone's or a tablet's user agent.
pub(in crate::page) fn platform(user_agent: &str) -> Option<&'static str> {
    let platforms = [
        ("iPhone", "iPhone"),
        ("iPad", "iPad"),
        ("Android", "Linux armv81"),
    ];
    platforms
        .into_iter()
        .find(|(sign, _)| user_agent.contains(sign))
        .map(|(_, platform)| platform)
}

/// What Chrome on Android says in `Sec-CH-UA` and `navigator.userAgentData`, which sites trust over the user agent.
pub(in crate::page) fn client_hints(user_agent: &str) -> Option<Value> {
    let version = user_agent
        .split_once("Android")?
        .1
        .split_once("Chrome/")?
        .1
        .split('.')
        .next()?;
    Some(json!({
        "brands": [{"brand": "Chromium", "version": version}], "mobile": user_agent.contains("Mobile"),
        "platform": "Android", "platformVersion": "", "architecture": "", "model": "",
    }))
}

#[derive(Clone, Debug)]
pub struct Device {
    pub size: Size,
    pub scale: f64,
    /// `None` for a desktop, which keeps the browser's own.
    pub user_agent: Option<&'static str>,
}

impl FromStr for Device {
    type Err = String;

    /// Case, spaces and hyphens do not matter. " landscape" after a name turns the device.
    fn from_str(name: &str) -> Result<Self, String> {
        let plain = |name: &str| name.to_lowercase().replace([' ', '-', '_'], "");
        let wanted = plain(name);
        let upright = wanted.strip_suffix("landscape").unwrap_or(&wanted);
        let Some(&(_, width, height, scale, user_agent)) =
            DEVICES.iter().find(|device| plain(device.0) == upright)
        else {
            let names = DEVICES.map(|device| device.0);
            return Err(format!(
                "{}. Devices: {}",
                unknown("device", name, names).message.trim_end_matches('?'),
                names.join(", ")
            ));
        };
        let size = if upright == wanted {
            Size { width, height }
        } else {
            Size {
                width: height,
                height: width,
            }
        };
        Ok(Self {
            size,
            scale,
            user_agent,
        })
    }
}
