//! `browse install`: the headless shell of Chrome for Testing.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use serde_json::{Value, json};

use super::skills;
use crate::browser::{INSTALLED_SHELL, browsers_folder};
use crate::deadline::Deadline;
use crate::error::{Code, Error, Result};
use crate::files::TempFolder;
use crate::platform::unix;

const CATALOGUE: &str = "last-known-good-versions-with-downloads.json";

/// Far more than any browser, packed or unpacked.
const MOST_BYTES: u64 = 2 << 30;

#[derive(Debug, clap::Args)]
pub struct Install {
    /// Install the agent skills into .agents/skills and .claude/skills, and no browser
    #[arg(long)]
    skills: bool,
    /// With --skills: into the home folder, not the working folder
    #[arg(long, requires = "skills")]
    global: bool,
    /// Where the list of versions is
    #[arg(
        long,
        value_name = "URL",
        env = "BROWSE_INSTALL_URL",
        hide_env_values = true,
        default_value = "https://googlechromelabs.github.io/chrome-for-testing"
    )]
    from: String,
}

impl Install {
    /// Gives the fields of the result.
    pub fn run(&self, deadline: &Deadline) -> Result<Value> {
        if self.skills {
            return skills::install(&if self.global {
                etcetera::home_dir().map_err(|cause| Error::io("find", Path::new("~"), cause))?
            } else {
                PathBuf::new()
            });
        }
        let (version, url) = self.latest(deadline)?;
        let (parent, folder) =
            browsers_folder().map(|parent| (parent.clone(), parent.join(&version)))?;
        let program = folder.join(INSTALLED_SHELL);
        let fresh = !unix::is_executable(&program);
        if fresh {
            unix::create_private_folder(&parent)
                .map_err(|cause| Error::io("create", &parent, cause))?;
            let staging = TempFolder::aside(&parent)?;
            let unpacked = unpack(
                &download(&url, staging.path(), deadline)?,
                &staging.path().join("unpacked"),
            )?;
            // What is there has no browser in it, unless another install has just finished.
            if !unix::is_executable(&program) {
                let _ = fs::rename(&folder, staging.path().join("broken"));
                fs::rename(unpacked, &folder).or_else(|cause| {
                    if unix::is_executable(&program) {
                        Ok(())
                    } else {
                        Err(Error::io("create", &folder, cause))
                    }
                })?;
            }
        }
        let summary = format!(
            "The headless shell {version} {}. `browse doctor` checks that it starts.",
            if fresh {
                "is now installed"
            } else {
                "was installed already"
            }
        );
        Ok(json!({"summary": summary, "version": version, "path": program}))
    }

    /// The stable version, and its archive for this platform.
    fn latest(&self, deadline: &Deadline) -> Result<(String, String)> {
        let url = format!("{}/{CATALOGUE}", self.from.trim_end_matches('/'));
        let body = get(&url, deadline)?.into_reader().take(16 << 20);
        let catalogue: Value = serde_json::from_reader(io::BufReader::new(body))
            .map_err(|cause| unavailable(&url, cause))?;
        let stable = &catalogue["channels"]["Stable"];
        // It becomes a folder's name.
        let version = stable["version"]
            .as_str()
            .filter(|version| version.split('.').all(|part| part.parse::<u32>().is_ok()));
        let version = version.ok_or_else(|| unavailable(&url, "it names no stable version"))?;
        let mut archives = stable["downloads"][INSTALLED_SHELL]
            .as_array()
            .into_iter()
            .flatten();
        let archive = archives
            .find(|archive| archive["platform"] == platform())
            .and_then(|archive| archive["url"].as_str());
        let archive = archive.ok_or_else(|| {
            unavailable(&url, format!("it has no headless shell for {}", platform()))
        })?;
        if self.from.starts_with("https:") && !archive.starts_with("https:") {
            return Err(unavailable(archive, "it is not an https URL"));
        }
        Ok((version.into(), archive.into()))
    }
}

fn platform() -> String {
    match (std::env::consts::OS, std::env::consts::ARCH) {
        ("linux", "x86_64") => "linux64".into(),
        ("linux", "aarch64") => "linux-arm64".into(),
        ("macos", "x86_64") => "mac-x64".into(),
        ("macos", "aarch64") => "mac-arm64".into(),
        (system, processor) => format!("{system}-{processor}"),
    }
}

fn unavailable(url: &str, cause: impl std::fmt::Display) -> Error {
    Error::new(Code::IoError, format!("cannot download {url}: {cause}"))
        .hint("Check the network (HTTPS_PROXY is obeyed), name a mirror with --from, or install Chromium with the system's package manager.")
}

fn get(url: &str, deadline: &Deadline) -> Result<ureq::Body> {
    let config = crate::http::client().https_only(url.starts_with("https:"));
    let agent = config
        .timeout_global(Some(deadline.remaining().min(Duration::from_secs(3600))))
        .build()
        .new_agent();
    agent
        .get(url)
        .call()
        .map(ureq::http::Response::into_body)
        .map_err(|cause| unavailable(url, cause))
}

/// The bar is drawn only on a terminal.
fn download(url: &str, folder: &Path, deadline: &Deadline) -> Result<PathBuf> {
    let (body, path) = (get(url, deadline)?, folder.join("archive.zip"));
    let style =
        ProgressStyle::with_template("Downloading {wide_bar} {bytes}/{total_bytes}, {eta} left")
            .unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = body
        .content_length()
        .map_or_else(ProgressBar::no_length, ProgressBar::new)
        .with_style(style);
    let (mut source, mut chunk) = (
        bar.wrap_read(body.into_reader().take(MOST_BYTES)),
        vec![0; 1 << 16],
    );
    let mut file = File::create(&path).map_err(|cause| Error::io("write", &path, cause))?;
    loop {
        deadline.check()?;
        match source
            .read(&mut chunk)
            .map_err(|cause| unavailable(url, cause))?
        {
            0 => return Ok(path),
            read => file
                .write_all(&chunk[..read])
                .map_err(|cause| Error::io("write", &path, cause))?,
        }
    }
}

/// Unpacks plain files and folders, none of them outside `into`, and gives the folder that holds the browser.
fn unpack(archive: &Path, into: &Path) -> Result<PathBuf> {
    let mut room = MOST_BYTES;
    let mut extract = || {
        let mut zip = zip::ZipArchive::new(File::open(archive)?)?;
        let mut found = None;
        for index in 0..zip.len() {
            let mut entry = zip.by_index(index)?;
            let plain = |name: &PathBuf| {
                name.components()
                    .all(|part| matches!(part, std::path::Component::Normal(_)))
            };
            let name = entry
                .enclosed_name()
                .filter(|name| plain(name) && !entry.is_symlink());
            let path = into.join(name.ok_or_else(|| {
                io::Error::other(format!(
                    "entry {index} is a link, or would land outside the folder"
                ))
            })?);
            if entry.is_dir() {
                continue;
            }
            path.parent().map(fs::create_dir_all).transpose()?;
            let is_browser = path.ends_with(INSTALLED_SHELL);
            let mut file = unix::create_file(
                &path,
                is_browser || entry.unix_mode().is_some_and(|mode| mode & 0o100 != 0),
            )?;
            room -= io::copy(&mut entry.by_ref().take(room), &mut file)?;
            if room == 0 {
                return Err(io::Error::other("it unpacks to more than 2 GiB"));
            }
            found = found.or(path.parent().filter(|_| is_browser).map(Path::to_owned));
        }
        found.ok_or_else(|| io::Error::other(format!("it holds no {INSTALLED_SHELL}")))
    };
    extract().map_err(|cause| {
        Error::new(
            Code::IoError,
            format!("cannot unpack the download: {cause}"),
        )
        .hint("Nothing was installed. Try again.")
    })
}
