//! What pages are told about the device, the place and the network.

pub mod devices;
pub mod settings;
pub mod values;
