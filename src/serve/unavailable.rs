//! Stands in for the server in a build without the `serve` feature.

use std::sync::mpsc::Receiver;

use serde_json::Value;

use super::flags::Serve;
use crate::commands::Secrets;
use crate::config::Settings;
use crate::error::{Error, Result};

impl Serve {
    /// Returns an error that says how to build the server.
    pub fn run(
        &self,
        _: Settings,
        _: &Secrets,
        _: fn() -> Receiver<i32>,
        _: impl FnOnce(Value) -> bool,
    ) -> Result<()> {
        Err(
            Error::invalid("this browse was built without the serve feature").hint(
                "In the source folder, run: cargo install --locked --path . --features serve",
            ),
        )
    }
}
