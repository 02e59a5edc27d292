//! What is known about the `localStorage` that the browser had before we came.

use std::collections::BTreeSet;
use std::path::PathBuf;

/// The storage of a profile's earlier runs. A throwaway browser has none.
#[derive(Clone, Default)]
pub struct StoredOrigins {
    /// The profile's user-data folder.
    pub user_data: Option<PathBuf>,
    /// The origins that those runs visited.
    pub visited: BTreeSet<String>,
    /// Whether this run saves to the profile.
    pub is_saved: bool,
}
