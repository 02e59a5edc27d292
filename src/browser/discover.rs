//! Finds the user's own browser, for `--cdp auto`.
//!
//! A browser with remote debugging on writes its port and the path of its WebSocket to the file
//! `DevToolsActivePort` in its user-data folder. The file stays there if the browser is killed.

use std::cmp::Reverse;
use std::env;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpStream};
use std::path::{Path, PathBuf};
use std::time::Duration;

use url::Url;

use super::launch::Brand;
use crate::error::{Code, Error, Result};
use crate::files::read_text;

/// How long a port on this machine gets to accept a connection.
const PROBE_TIMEOUT: Duration = Duration::from_secs(1);

/// How remote debugging is turned on in an everyday browser.
pub(super) const HOW_TO_TURN_ON: &str = "In Chrome 144 or later, open \
    chrome://inspect/#remote-debugging and turn it on. Then click Allow when the browser asks.";

/// Each browser's user-data folder on Linux, and on macOS, within the system's folder for settings.
const FOLDERS: [(Brand, &str, &str); 11] = [
    (Brand::Chrome, "google-chrome", "Google/Chrome"),
    (Brand::Chrome, "google-chrome-beta", "Google/Chrome Beta"),
    (Brand::Chrome, "google-chrome-unstable", "Google/Chrome Dev"),
    (
        Brand::Chrome,
        "google-chrome-canary",
        "Google/Chrome Canary",
    ),
    (
        Brand::Chrome,
        "google-chrome-for-testing",
        "Google/Chrome for Testing",
    ),
    (Brand::Chromium, "chromium", "Chromium"),
    (Brand::Edge, "microsoft-edge", "Microsoft Edge"),
    (Brand::Edge, "microsoft-edge-beta", "Microsoft Edge Beta"),
    (Brand::Edge, "microsoft-edge-dev", "Microsoft Edge Dev"),
    (
        Brand::Brave,
        "BraveSoftware/Brave-Browser",
        "BraveSoftware/Brave-Browser",
    ),
    (
        Brand::Brave,
        "BraveSoftware/Brave-Browser-Beta",
        "BraveSoftware/Brave-Browser-Beta",
    ),
];

/// The folders for settings within a Linux home folder: the usual one, the snaps' and the Flatpaks'.
const LINUX_SETTINGS_FOLDERS: [&str; 7] = [
    ".config",
    "snap/chromium/common",
    "snap/brave/current/.config",
    ".var/app/com.google.Chrome/config",
    ".var/app/org.chromium.Chromium/config",
    ".var/app/com.microsoft.Edge/config",
    ".var/app/com.brave.Browser/config",
];

/// A browser of the user's that accepts connections.
pub(super) struct UsersBrowser {
    pub websocket: Url,
    pub user_data: PathBuf,
}

/// Returns the one running browser, of this brand if one is given, that has remote debugging on.
pub(super) fn find_users_browser(brand: Option<Brand>) -> Result<UsersBrowser> {
    let folders = user_data_folders(brand).into_iter();
    let mut files = Vec::from_iter(folders.map(|folder| folder.join("DevToolsActivePort")));
    files.retain(|file| file.is_file());
    // Of two files with one port, the older was left by a browser that has gone.
    files.sort_by_key(|file| Reverse(file.metadata().and_then(|it| it.modified()).ok()));

    let (mut running, mut faults) = (Vec::<UsersBrowser>::new(), Vec::new());
    for file in files {
        match locate(&file) {
            Ok(url) if running.iter().any(|it| it.websocket.port() == url.port()) => {}
            Ok(websocket) => running.push(UsersBrowser {
                websocket,
                user_data: file.with_file_name(""),
            }),
            Err(fault) => faults.push(fault),
        }
    }
    if running.len() > 1 {
        return Err(ambiguous(&running));
    }
    running.pop().ok_or_else(|| {
        faults.insert(0, "no running browser has remote debugging on".into());
        Error::new(Code::BrowserNotFound, faults.join("; ")).hint(HOW_TO_TURN_ON)
    })
}

fn user_data_folders(wanted: Option<Brand>) -> Vec<PathBuf> {
    let is_mac = cfg!(target_os = "macos");
    let home = etcetera::home_dir().unwrap_or_default();
    let mut parents = Vec::new();
    if is_mac {
        parents.push(home.join("Library/Application Support"));
    } else {
        for variable in ["CHROME_CONFIG_HOME", "XDG_CONFIG_HOME"] {
            parents.extend(env::var_os(variable).map(PathBuf::from));
        }
        parents.extend(LINUX_SETTINGS_FOLDERS.map(|folder| home.join(folder)));
    }
    let mut folders = Vec::from_iter(env::var_os("CHROME_USER_DATA_DIR").map(PathBuf::from));
    for (brand, on_linux, on_mac) in FOLDERS {
        if wanted.is_none_or(|wanted| wanted == brand) {
            let name = if is_mac { on_mac } else { on_linux };
            folders.extend(parents.iter().map(|parent| parent.join(name)));
        }
    }
    // An empty variable would mean the working folder, whose files may be anyone's.
    folders.retain(|folder| folder.is_absolute());
    folders
}

/// Returns the URL of the WebSocket that a port file names, or why there is none.
fn locate(file: &Path) -> Result<Url, String> {
    let name = file.display();
    let text = read_text(file).map_err(|error| error.message)?;
    let (port, path) = parse_port_file(&text)
        .ok_or_else(|| format!("{name} is not a port and a path on two lines"))?;
    // The browser listens on IPv6 if its port is taken on IPv4. A bare connection does not make
    // it ask the user for permission.
    let loopback: [IpAddr; 2] = [Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()];
    let address = loopback
        .map(|host| SocketAddr::new(host, port))
        .into_iter()
        .find(|address| TcpStream::connect_timeout(address, PROBE_TIMEOUT).is_ok())
        .ok_or_else(|| format!("{name} names port {port}, where nothing answers"))?;
    Url::parse(&format!("ws://{address}{path}")).map_err(|cause| format!("{name}: {cause}"))
}

fn parse_port_file(text: &str) -> Option<(u16, &str)> {
    let mut words = text.split_whitespace();
    let port = words.next()?.parse().ok().filter(|port| *port != 0)?;
    let path = words.next().filter(|path| path.starts_with('/'))?;
    Some((port, path))
}

/// Returns the error for several browsers. Picking one could act under the wrong login.
fn ambiguous(running: &[UsersBrowser]) -> Error {
    let mut described = Vec::new();
    for browser in running {
        let port = browser.websocket.port_or_known_default().unwrap_or(0);
        described.push(format!("{} on port {port}", browser.user_data.display()));
    }
    let list = described.join(", ");
    Error::invalid(format!("several browsers have remote debugging on: {list}"))
        .hint("Choose one with --browser NAME, or with --cdp PORT.")
}
