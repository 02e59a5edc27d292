//! Which versions of Chromium `browse` works with.

use crate::cdp::replies::Version;

/// The oldest major version that is supported. An older one does not say when a URL is a download.
pub const OLDEST_SUPPORTED: u32 = 140;

/// The first major version that can record a video.
pub const FIRST_WITH_VIDEO: u32 = 153;

/// What needs more than the oldest supported version, with the version that it needs.
const LATER_FEATURES: [(u32, &str); 2] = [
    (145, "reading a response's body after its page has left"),
    (FIRST_WITH_VIDEO, "recording video"),
];

pub const UPDATE_HINT: &str = "Update the browser, or run `browse install`.";

/// Returns the major version of a browser's Chromium, unless it names itself in an unknown way.
pub fn major(version: &Version) -> Option<u32> {
    // The product reads as `HeadlessChrome/156.0.8078.159`.
    version.product.split(['/', '.']).nth(1)?.parse().ok()
}

/// Returns a sentence that says so, if the version is older than any that is supported.
pub fn unsupported(major: u32) -> Option<String> {
    (major < OLDEST_SUPPORTED)
        .then(|| format!("Chromium {major} is too old: browse needs {OLDEST_SUPPORTED} or later."))
}

/// Returns a sentence that says what does not work in this version, if anything.
pub fn limits(major: u32) -> Option<String> {
    let mut missing = Vec::new();
    for (first, feature) in LATER_FEATURES {
        if major < first {
            missing.push(format!("{feature} needs {first}"));
        }
    }
    if missing.is_empty() {
        return None;
    }
    let supported = || format!("Chromium {major} works, but {}.", missing.join(", and "));
    Some(unsupported(major).unwrap_or_else(supported))
}
