//! The options of the `snapshot` command and step. Their comments are the help text.

use std::path::PathBuf;

use crate::page::target::parse::Target;

/// What a snapshot should show.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct SnapshotOptions {
    /// Only the lines with refs
    #[arg(short, long)]
    pub interactive: bool,
    /// Only this element and what is in it
    #[arg(long, value_name = "TARGET")]
    pub selector: Option<Target>,
    /// Only the first N levels
    #[arg(long, value_name = "N")]
    pub depth: Option<usize>,
    /// Only what is on screen
    #[arg(long)]
    pub viewport_only: bool,
    /// Show where each link goes
    #[arg(id = "link_urls", long = "link-urls")]
    pub urls: bool,
    /// Only the lines added (+) or removed (-) since the last snapshot
    #[arg(long)]
    pub diff: bool,
    /// Compare with the snapshot saved in this file, ignoring refs. Implies --diff
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    /// Only the lines with this text, ignoring case, plus their parents and children
    #[arg(long, value_name = "TEXT")]
    pub find: Option<String>,
}
