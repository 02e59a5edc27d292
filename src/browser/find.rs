//! Picks the browser to run.

use std::path::{Path, PathBuf};

use super::Launch;
use crate::error::{Code, Error, Result};
use crate::files::data_folder;
use crate::platform::unix;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Brand {
    Chromium,
    Chrome,
    Edge,
    Brave,
}

/// The name of Chrome for Testing's headless shell.
pub const INSTALLED_SHELL: &str = "chrome-headless-shell";

/// The headless shell starts in a third of the time that a full browser takes.
const SHELLS: [&str; 3] = [
    "chromium-headless-shell",
    INSTALLED_SHELL,
    "/usr/lib64/chromium-browser/headless_shell",
];

impl Brand {
    /// Commands on `PATH`, then absolute paths.
    fn programs(self) -> &'static [&'static str] {
        match self {
            Self::Chromium => &[
                "chromium",
                "chromium-browser",
                "/Applications/Chromium.app/Contents/MacOS/Chromium",
            ],
            Self::Chrome => &[
                "google-chrome-stable",
                "google-chrome",
                "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
            ],
            Self::Edge => &[
                "microsoft-edge-stable",
                "microsoft-edge",
                "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
            ],
            Self::Brave => &[
                "brave-browser",
                "brave",
                "/Applications/Brave Browser.app/Contents/MacOS/Brave Browser",
            ],
        }
    }
}

pub fn find(launch: &Launch) -> Result<PathBuf> {
    if let Some(path) = &launch.path {
        return program(path).ok_or_else(|| {
            Error::new(Code::BrowserNotFound, format!("there is no executable file at {}", path.display()))
                .hint("Correct --browser-path (or BROWSE_BROWSER_PATH), or leave it out to search for a browser.")
        });
    }
    let first = |names: &[&str]| names.iter().find_map(|name| program(Path::new(name)));
    let shell = || {
        installed()
            .or_else(|| first(&SHELLS))
            .filter(|_| !launch.headed)
    };
    let found = match launch.brand {
        Some(Brand::Chromium) => shell().or_else(|| first(Brand::Chromium.programs())),
        Some(brand) => first(brand.programs()),
        None => shell()
            .or_else(|| headless_chrome::browser::default_executable().ok())
            .or_else(|| first(Brand::Brave.programs())),
    };
    found.ok_or_else(|| {
        let wanted = launch.brand.map_or("Chromium, Chrome, Edge or Brave".into(), |brand| format!("{brand:?}"));
        Error::new(Code::BrowserNotFound, format!("cannot find {wanted}{}", if launch.headed { " with a window" } else { "" }))
            .hint(
                "Run `browse install` for the headless shell, install a browser (Debian: apt install chromium-headless-shell chromium; macOS: brew install --cask google-chrome), \
             or name it with --browser-path.",
            )
    })
}

/// Holds a folder for each version that `browse install` fetched.
pub fn browsers_folder() -> Result<PathBuf> {
    Ok(data_folder()?.join("browsers"))
}

fn installed() -> Option<PathBuf> {
    let versioned = |entry: std::fs::DirEntry| {
        let version: Vec<u32> = entry
            .file_name()
            .to_str()?
            .split('.')
            .map(|part| part.parse().ok())
            .collect::<Option<_>>()?;
        Some((version, program(&entry.path().join(INSTALLED_SHELL))?))
    };
    std::fs::read_dir(browsers_folder().ok()?)
        .ok()?
        .flatten()
        .filter_map(versioned)
        .max()
        .map(|(_, path)| path)
}

/// A path as it is, or a bare name on `PATH`.
fn program(name: &Path) -> Option<PathBuf> {
    let folders = std::env::var_os("PATH")
        .filter(|_| name.components().count() == 1)
        .unwrap_or_default();
    let on_path = std::env::split_paths(&folders)
        .filter(|folder| folder.is_absolute())
        .map(|folder| folder.join(name));
    let as_given = Some(name)
        .filter(|name| name.components().count() > 1)
        .and_then(|name| std::path::absolute(name).ok());
    on_path
        .chain(as_given)
        .find(|path| unix::is_executable(path))
}

/// Whether the program is the headless shell, which has no windows.
pub fn is_shell(program: &Path) -> bool {
    program.file_name().is_some_and(|name| {
        name.to_string_lossy()
            .replace('_', "-")
            .contains("headless-shell")
    })
}
