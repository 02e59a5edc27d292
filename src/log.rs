//! `BROWSE_LOG`: diagnostic logging on stderr.

use crate::security::Mask;

/// Starts logging if `BROWSE_LOG` asks for it.
pub fn init(_mask: &Mask) {}
