//! What pages are told about the device, the place and the network.

pub mod clock;
pub mod devices;
pub mod media;
pub mod permission;
pub mod settings;
pub mod values;
