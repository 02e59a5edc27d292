//! Finds the browser to run.
//!
//! The headless shell is preferred unless a window is needed, because it starts in a third of the
//! time that a full browser takes.

use std::collections::HashSet;
use std::fs::{self, DirEntry};
use std::path::{Path, PathBuf};

use clap::ValueEnum;

use super::launch::{Brand, Launch};
use crate::error::{Code, Error, Result};
use crate::files::data_folder;
use crate::platform::unix;

/// The name of Chrome for Testing's headless shell.
pub const INSTALLED_SHELL: &str = "chrome-headless-shell";

/// The names and paths under which systems install the headless shell.
const SYSTEM_SHELLS: [&str; 3] = [
    "chromium-headless-shell",
    INSTALLED_SHELL,
    "/usr/lib64/chromium-browser/headless_shell",
];

/// Returns the names and paths under which systems install a full browser, in order of preference.
fn programs_of(brand: Brand) -> &'static [&'static str] {
    match brand {
        Brand::Chromium => &[
            "chromium",
            "chromium-browser",
            "/Applications/Chromium.app/Contents/MacOS/Chromium",
        ],
        Brand::Chrome => &[
            "google-chrome-stable",
            "google-chrome",
            "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
        ],
        Brand::Edge => &[
            "microsoft-edge-stable",
            "microsoft-edge",
            "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
        ],
        Brand::Brave => &[
            "brave-browser",
            "brave",
            "/Applications/Brave Browser.app/Contents/MacOS/Brave Browser",
        ],
    }
}

/// Returns the path of the browser that `launch` asks for, or fails with `BROWSER_NOT_FOUND`.
pub(super) fn find(launch: &Launch) -> Result<PathBuf> {
    match &launch.path {
        Some(path) => find_executable(path).ok_or_else(|| no_such_file(path)),
        None => search(launch).ok_or_else(|| not_installed(launch)),
    }
}

/// Returns every browser on this machine, but for `tried`, that `launch` would accept. Snaps are
/// left out.
pub fn other_browsers(launch: &Launch, tried: &Path) -> Vec<PathBuf> {
    if launch.path.is_some() {
        return Vec::new();
    }
    let (mut found, mut names) = (Vec::new(), Vec::new());
    if shell_will_do(launch) {
        found.extend(newest_installed_shell());
        names.extend(SYSTEM_SHELLS);
    }
    for brand in Brand::value_variants() {
        if launch.brand.is_none_or(|wanted| wanted == *brand) {
            names.extend(programs_of(*brand));
        }
    }
    found.extend(
        names
            .iter()
            .filter_map(|name| find_executable(Path::new(name))),
    );
    // Several names may be links to one program.
    let mut seen = HashSet::from([fs::canonicalize(tried).ok()]);
    found.retain(|program| !is_snap(program) && seen.insert(fs::canonicalize(program).ok()));
    found
}

/// Returns the folder in which `browse install` keeps each version that it has downloaded.
pub fn browsers_folder() -> Result<PathBuf> {
    Ok(data_folder()?.join("browsers"))
}

/// Returns true if the program is the headless shell, which cannot open windows.
pub(super) fn is_shell(program: &Path) -> bool {
    let name = program.file_name().unwrap_or_default().to_string_lossy();
    name.replace('_', "-").contains("headless-shell")
}

/// Returns true if the program is a shell that `browse install` has downloaded.
pub(super) fn is_downloaded(program: &Path) -> bool {
    browsers_folder()
        .ok()
        .and_then(|folder| std::path::absolute(folder).ok())
        .is_some_and(|folder| program.starts_with(folder))
}

/// Returns true if the program is a snap, or a script that starts one, as Ubuntu's
/// `chromium-browser` is. A snap has a `/tmp` of its own and may not read hidden folders, so it
/// loses downloads and cannot open a profile.
pub fn is_snap(program: &Path) -> bool {
    const MAX_SCRIPT_BYTES: u64 = 16 << 10;
    let real = fs::canonicalize(program).unwrap_or_else(|_| program.into());
    if real.starts_with("/snap") || real.ends_with("snap") {
        return true;
    }
    fs::metadata(&real).is_ok_and(|found| found.len() <= MAX_SCRIPT_BYTES)
        && fs::read_to_string(&real).is_ok_and(|script| script.contains("/snap/bin/"))
}

fn shell_will_do(launch: &Launch) -> bool {
    // The shell takes `--ca-cert` only through certutil, so without that a full browser is better.
    let lacks_roots = !launch.roots.is_empty()
        && (cfg!(target_os = "macos") || find_executable(Path::new("certutil")).is_none())
        && headless_chrome::browser::default_executable().is_ok();
    !launch.headed && !lacks_roots && matches!(launch.brand, None | Some(Brand::Chromium))
}

fn search(launch: &Launch) -> Option<PathBuf> {
    if shell_will_do(launch)
        && let Some(shell) = newest_installed_shell().or_else(|| first_found(&SYSTEM_SHELLS))
    {
        return Some(shell);
    }
    let found = match launch.brand {
        Some(brand) => first_found(programs_of(brand)),
        // `headless_chrome` searches for every brand but Brave.
        None => headless_chrome::browser::default_executable()
            .ok()
            .or_else(|| first_found(programs_of(Brand::Brave))),
    }?;
    if is_snap(&found) {
        return other_browsers(launch, &found)
            .into_iter()
            .next()
            .or(Some(found));
    }
    Some(found)
}

fn first_found(programs: &[&str]) -> Option<PathBuf> {
    programs
        .iter()
        .find_map(|program| find_executable(Path::new(program)))
}

/// Returns the newest shell that `browse install` has downloaded.
fn newest_installed_shell() -> Option<PathBuf> {
    let entries = fs::read_dir(browsers_folder().ok()?).ok()?;
    let (_version, path) = entries.flatten().filter_map(installed_shell).max()?;
    Some(path)
}

/// Returns the version that a folder is named after, and the shell in it.
fn installed_shell(folder: DirEntry) -> Option<(Vec<u32>, PathBuf)> {
    let mut version = Vec::new();
    for part in folder.file_name().to_str()?.split('.') {
        version.push(part.parse().ok()?);
    }
    Some((
        version,
        find_executable(&folder.path().join(INSTALLED_SHELL))?,
    ))
}

/// Returns the absolute path of an executable. A bare name is looked up in the absolute folders of
/// `PATH`, so it never means a file in the working folder.
fn find_executable(program: &Path) -> Option<PathBuf> {
    if program.components().count() > 1 {
        let path = std::path::absolute(program).ok()?;
        return unix::is_executable(&path).then_some(path);
    }
    std::env::split_paths(&std::env::var_os("PATH")?)
        .filter(|folder| folder.is_absolute())
        .map(|folder| folder.join(program))
        .find(|path| unix::is_executable(path))
}

fn no_such_file(path: &Path) -> Error {
    let message = format!("there is no executable file at {}", path.display());
    Error::new(Code::BrowserNotFound, message).hint(
        "Correct --browser-path (or BROWSE_BROWSER_PATH), or leave it out to search for a browser.",
    )
}

fn not_installed(launch: &Launch) -> Error {
    let wanted = match launch.brand {
        Some(brand) => format!("{brand:?}"),
        None => "Chromium, Chrome, Edge or Brave".into(),
    };
    let window = if launch.headed { " with a window" } else { "" };
    Error::new(
        Code::BrowserNotFound,
        format!("cannot find {wanted}{window}"),
    )
    .hint(
        "Run `browse install` for the headless shell, install a browser (Debian: apt install \
         chromium-headless-shell chromium; macOS: brew install --cask google-chrome), or name it \
         with --browser-path.",
    )
}
