//! Keeps secrets out of output, and keeps the browser and the caller within their limits.

pub mod egress_proxy;
pub mod enforcement;
pub mod entered_values;
pub mod mask;
pub mod origins;
pub mod path_allowlist;
pub mod private_addresses;
pub mod redact;

pub use egress_proxy::EgressProxy;
pub use enforcement::Enforcement;
pub use entered_values::{EnteredText, Sensitivity, StepLabel};
pub use mask::Mask;
pub use origins::{OriginPattern, OriginRules};
pub use path_allowlist::PathAllowlist;
pub use private_addresses::PrivateAddressRule;
