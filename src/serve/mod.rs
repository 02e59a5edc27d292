//! `browse serve`: workflows as HTTP routes over a job queue. Only its flags are in a build without the `serve` feature.

#[cfg(feature = "serve")]
mod api;
#[cfg(feature = "serve")]
mod auth;
#[cfg(feature = "serve")]
mod config;
#[cfg(feature = "serve")]
mod jobs;
#[cfg(feature = "serve")]
mod node;

use std::net::IpAddr;
use std::path::PathBuf;
use std::sync::mpsc::Receiver;

use serde_json::Value;

use crate::commands::Secrets;
use crate::config::Settings;
use crate::error::Result;

#[derive(Debug, clap::Args)]
#[cfg_attr(not(feature = "serve"), allow(dead_code))]
pub struct Serve {
    /// The workflows, routes, auth and limits. A worker can do without
    #[arg(value_name = "CONFIG.json")]
    file: Option<PathBuf>,
    /// Listen on this address. Any but loopback needs auth on every route
    #[arg(long, value_name = "IP", default_value = "127.0.0.1", value_parser = address, conflicts_with = "worker")]
    host: IpAddr,
    /// Listen on this port. 0 is any free one
    #[arg(
        long,
        value_name = "N",
        default_value_t = 8080,
        conflicts_with = "worker"
    )]
    port: u16,
    /// Keep the jobs in this SQLite file, or at postgres://... Also BROWSE_DATABASE [default: a file for each config]
    #[arg(
        long,
        value_name = "FILE|URL",
        env = "BROWSE_DATABASE",
        hide_env = true
    )]
    database: Option<String>,
    /// Only run the jobs of --database, and listen nowhere
    #[arg(long)]
    worker: bool,
    /// Run this many jobs at once, each in its own browser. 0 leaves them to workers
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = clap::value_parser!(u16).range(..=256))]
    concurrency: u16,
}

fn address(text: &str) -> Result<IpAddr, &'static str> {
    let text = if text == "localhost" {
        "127.0.0.1"
    } else {
        text.trim_matches(['[', ']'])
    };
    text.parse()
        .map_err(|_| "expected an IP address such as 127.0.0.1 or 0.0.0.0")
}

impl Serve {
    /// Serves until a signal comes. `announce` is given the result's fields once it is ready, and says whether
    /// they were printed.
    #[cfg(feature = "serve")]
    pub fn run(
        &self,
        settings: Settings,
        secrets: &Secrets,
        take_signals: fn() -> Receiver<i32>,
        announce: impl FnOnce(Value) -> bool,
    ) -> Result<()> {
        node::run(self, settings, secrets, take_signals, announce)
    }

    #[cfg(not(feature = "serve"))]
    pub fn run(
        &self,
        _: Settings,
        _: &Secrets,
        _: fn() -> Receiver<i32>,
        _: impl FnOnce(Value) -> bool,
    ) -> Result<()> {
        Err(
            crate::error::Error::invalid("this browse was built without the serve feature").hint(
                "In the source folder, run: cargo install --locked --path . --features serve",
            ),
        )
    }
}
