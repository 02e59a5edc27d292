//! The permissions that `set permissions` grants.

use serde::Serialize;
use serde_json::{Value, json};

/// A permission, by its name in Playwright. All but one have the same name in the Permissions API.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Permission {
    Camera,
    Microphone,
    Geolocation,
    Notifications,
    ClipboardRead,
    ClipboardWrite,
    Midi,
    MidiSysex,
    Accelerometer,
    Gyroscope,
    Magnetometer,
    BackgroundSync,
    LocalFonts,
    PaymentHandler,
    ScreenWakeLock,
    StorageAccess,
}

impl Permission {
    /// Returns the protocol's `PermissionDescriptor`.
    pub fn descriptor(self) -> Value {
        match self {
            Self::MidiSysex => json!({"name": "midi", "sysex": true}),
            _ => json!({"name": self}),
        }
    }
}
