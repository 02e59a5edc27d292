//! The flags of `browse serve`.

use std::net::IpAddr;
use std::path::PathBuf;

#[derive(Debug, clap::Args)]
#[cfg_attr(
    not(feature = "serve"),
    allow(dead_code, reason = "only the server reads the flags")
)]
pub struct Serve {
    /// The file of workflows, routes, auth and limits. Optional with --worker
    #[arg(value_name = "CONFIG.json")]
    pub(super) file: Option<PathBuf>,
    /// Listen on this address. Any other than loopback needs auth on every route
    #[arg(long, value_name = "IP", default_value = "127.0.0.1", value_parser = parse_address, conflicts_with = "worker")]
    pub(super) host: IpAddr,
    /// Listen on this port. 0 is any free one
    #[arg(
        long,
        value_name = "N",
        default_value_t = 8080,
        conflicts_with = "worker"
    )]
    pub(super) port: u16,
    /// Keep the jobs in this SQLite file or at this postgres:// URL. BROWSE_DATABASE sets it too
    /// [default: a file for each config]
    #[arg(
        long,
        value_name = "FILE|URL",
        env = "BROWSE_DATABASE",
        hide_env = true
    )]
    pub(super) database: Option<String>,
    /// Only run the jobs in --database, and serve no HTTP
    #[arg(long)]
    pub(super) worker: bool,
    /// Run this many jobs at once, each in its own browser. With 0, only separate workers run jobs
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = clap::value_parser!(u16).range(..=256))]
    pub(super) concurrency: u16,
}

/// Parses an IP address. `localhost`, and an IPv6 address in brackets, are accepted too.
fn parse_address(text: &str) -> Result<IpAddr, &'static str> {
    let text = if text == "localhost" {
        "127.0.0.1"
    } else {
        text.trim_matches(['[', ']'])
    };
    text.parse()
        .map_err(|_| "expected an IP address such as 127.0.0.1 or 0.0.0.0")
}
