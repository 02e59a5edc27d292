//! Where `browse` keeps what outlasts a call. `BROWSE_HOME` moves all of it.

use std::path::PathBuf;

use etcetera::BaseStrategy;

use crate::error::{Code, Error, Result};

fn folder(usual: impl FnOnce(&dyn BaseStrategy) -> PathBuf) -> Result<PathBuf> {
    let missing = |cause: String| {
        Error::new(Code::IoError, format!("there is no home folder: {cause}"))
            .hint("Set BROWSE_HOME.")
    };
    match std::env::var_os("BROWSE_HOME").filter(|home| !home.is_empty()) {
        Some(home) => std::path::absolute(home).map_err(|cause| missing(cause.to_string())),
        None => etcetera::choose_base_strategy()
            .map(|base| usual(&base).join("browse"))
            .map_err(|cause| missing(cause.to_string())),
    }
}

/// Holds profiles and installed browsers.
pub fn data_folder() -> Result<PathBuf> {
    folder(|base| base.data_dir())
}

pub fn user_config_file() -> Result<PathBuf> {
    Ok(folder(|base| base.config_dir())?.join("config.json"))
}
