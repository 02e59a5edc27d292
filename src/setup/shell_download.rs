//! Downloads the headless shell of Chrome for Testing.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Deserialize;

use super::unpack::{MAX_ARCHIVE_BYTES, unpack};
use crate::browser::INSTALLED_SHELL;
use crate::deadline::Deadline;
use crate::error::{Code, Error};
use crate::http;

/// The name of the document that lists each channel's version and archives.
const CATALOGUE_FILE: &str = "last-known-good-versions-with-downloads.json";

const MAX_CATALOGUE_BYTES: u64 = 16 << 20;

/// The longest that one request may take, even if the call has no deadline.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(3600);

/// A version of the shell, and its archive for this platform.
pub struct Release {
    pub version: String,
    archive_url: String,
}

#[derive(Deserialize)]
struct Catalogue {
    channels: Channels,
}

#[derive(Deserialize)]
struct Channels {
    #[serde(rename = "Stable")]
    stable: Channel,
}

#[derive(Deserialize)]
struct Channel {
    version: String,
    /// The archives of each program, by the program's name.
    #[serde(default)]
    downloads: HashMap<String, Vec<Archive>>,
}

#[derive(Deserialize)]
struct Archive {
    platform: String,
    url: String,
}

/// Returns the stable release that the catalogue under `base_url` lists.
pub fn latest_release(base_url: &str, deadline: &Deadline) -> anyhow::Result<Release> {
    let url = format!("{}/{CATALOGUE_FILE}", base_url.trim_end_matches('/'));
    read_catalogue(&url, deadline).map_err(|cause| download_failed(&url, cause))
}

/// Downloads and unpacks a release in `staging`, and returns the folder that holds the shell.
pub fn fetch(release: &Release, staging: &Path, deadline: &Deadline) -> anyhow::Result<PathBuf> {
    let archive = staging.join("archive.zip");
    download(&release.archive_url, &archive, deadline)?;
    unpack(&archive, &staging.join("unpacked"))
        .context("cannot unpack the download")
        .map_err(|error| with_hint(error, "Nothing was installed. Try again."))
}

fn read_catalogue(url: &str, deadline: &Deadline) -> anyhow::Result<Release> {
    let body = get(url, deadline)?.into_reader().take(MAX_CATALOGUE_BYTES);
    let catalogue: Catalogue = serde_json::from_reader(BufReader::new(body))
        .context("it is not a list of Chrome for Testing's versions")?;
    let Channel { version, downloads } = catalogue.channels.stable;
    // The version becomes a folder's name, so it must not be a path.
    ensure!(
        version.split('.').all(|part| part.parse::<u32>().is_ok()),
        "its stable version is not a version number"
    );
    let platform = platform();
    let archive = downloads
        .get(INSTALLED_SHELL)
        .and_then(|archives| archives.iter().find(|archive| archive.platform == platform))
        .with_context(|| format!("it has no headless shell for {platform}"))?;
    if url.starts_with("https:") && !archive.url.starts_with("https:") {
        bail!("its archive {} is not an https URL", archive.url);
    }
    Ok(Release {
        version,
        archive_url: archive.url.clone(),
    })
}

/// Returns the catalogue's name for this system and processor.
fn platform() -> String {
    match (std::env::consts::OS, std::env::consts::ARCH) {
        ("linux", "x86_64") => "linux64".into(),
        ("linux", "aarch64") => "linux-arm64".into(),
        ("macos", "x86_64") => "mac-x64".into(),
        ("macos", "aarch64") => "mac-arm64".into(),
        (system, processor) => format!("{system}-{processor}"),
    }
}

/// Requests a URL. An https URL may not redirect to plain http.
fn get(url: &str, deadline: &Deadline) -> anyhow::Result<ureq::Body> {
    let config = http::config()
        .https_only(url.starts_with("https:"))
        .timeout_global(Some(deadline.remaining().min(REQUEST_TIMEOUT)));
    let agent = http::client(config, http::LocalServers::MayBeProxied);
    Ok(agent.get(url).call()?.into_body())
}

/// Saves a URL as a file. It shows a progress bar if stderr is a terminal.
fn download(url: &str, path: &Path, deadline: &Deadline) -> anyhow::Result<()> {
    let body = get(url, deadline).map_err(|cause| download_failed(url, cause))?;
    let bar = match body.content_length() {
        Some(length) => ProgressBar::new(length),
        None => ProgressBar::no_length(),
    };
    bar.set_style(ProgressStyle::with_template(
        "Downloading {wide_bar} {bytes}/{total_bytes}, {eta} left",
    )?);
    let mut source = bar.wrap_read(body.into_reader().take(MAX_ARCHIVE_BYTES));
    let cannot_write = || format!("cannot write {}", path.display());
    let mut file = File::create(path).with_context(cannot_write)?;
    // This is `io::copy`, except that a signal or the deadline can stop it.
    let mut chunk = vec![0; 1 << 16];
    loop {
        deadline.check()?;
        let length = source
            .read(&mut chunk)
            .map_err(|cause| download_failed(url, cause.into()))?;
        if length == 0 {
            return Ok(());
        }
        file.write_all(&chunk[..length])
            .with_context(cannot_write)?;
    }
}

fn download_failed(url: &str, cause: anyhow::Error) -> anyhow::Error {
    let hint = cause.chain().find_map(http::remedy).unwrap_or(
        "Check the network (HTTPS_PROXY is obeyed), name a mirror with --from, or install \
         Chromium with the system's package manager.",
    );
    with_hint(cause.context(format!("cannot download {url}")), hint)
}

/// Attaches a hint to a chain. [`Error::from_anyhow`] finds it again at the end of the command.
fn with_hint(error: anyhow::Error, hint: &str) -> anyhow::Error {
    Error::from_anyhow(Code::IoError, error).hint(hint).into()
}
