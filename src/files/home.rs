//! The locations of stored data and of the user's config. `BROWSE_HOME` overrides both.

use std::path::PathBuf;

use anyhow::Context;
use etcetera::BaseStrategy;

use crate::error::{Code, Error, Result};

/// Returns the folder that holds profiles and installed browsers.
pub fn data_folder() -> Result<PathBuf> {
    app_folder(|base| base.data_dir())
}

/// Returns the path of the user's own config file, which may not exist.
pub fn user_config_file() -> Result<PathBuf> {
    Ok(app_folder(|base| base.config_dir())?.join("config.json"))
}

/// Returns `BROWSE_HOME` if it is set, or else our folder in one of the system's standard places.
fn app_folder(standard_place: impl FnOnce(&dyn BaseStrategy) -> PathBuf) -> Result<PathBuf> {
    const MISSING: &str = "there is no home folder";
    let folder = match std::env::var_os("BROWSE_HOME") {
        Some(home) if !home.is_empty() => std::path::absolute(home).context(MISSING),
        _ => etcetera::choose_base_strategy()
            .map(|base| standard_place(&base).join("browse"))
            .context(MISSING),
    };
    folder.map_err(|error| Error::from_anyhow(Code::IoError, error).hint("Set BROWSE_HOME."))
}
