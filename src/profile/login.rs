//! The window in which a person logs in. No tab of it is attached to, so it behaves as any browser does.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Map, Value, json};
use url::Url;

use super::{Jar, Lease};
use crate::browser::Browser;
use crate::cdp::{Done, method};
use crate::deadline::{Deadline, lock};
use crate::error::{Code, Error, Result};
use crate::files::write_atomic;
use crate::platform::unix;
use crate::platform::unix::Access;

method!(Discover = "Target.setDiscoverTargets" { discover: bool } -> Done);
method!(Create = "Target.createTarget" { url: String, new_window: bool } -> Done);

/// No event tells of a changed cookie, and quitting the browser takes those without an expiry with it.
const CHECKPOINT: Duration = Duration::from_millis(200);

#[derive(Default)]
struct Windows {
    tabs: HashSet<String>,
    visited: BTreeSet<String>,
}

pub fn check_display() -> Result<()> {
    let set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    if cfg!(target_os = "macos") || set("DISPLAY") || set("WAYLAND_DISPLAY") {
        return Ok(());
    }
    Err(Error::new(Code::LaunchFailed, "there is no display for a login window").hint(
        "Log in headless with --commands, or log in on a machine with a screen, run `browse profile export NAME FILE` there, \
         and `browse profile import NAME FILE` here.",
    ))
}

/// The browser drops the cookies without an expiry as its last window closes, unless it is set to continue where it
/// left off. `--restore-last-session` does not have that effect.
pub fn prepare_window(lease: &Lease) -> Result<()> {
    const CONTINUE: u8 = 1;
    let folder = lease.user_data.join("Default");
    let path = folder.join("Preferences");
    let stored = fs::read(&path)
        .ok()
        .and_then(|bytes| serde_json::from_slice::<Map<_, _>>(&bytes).ok());
    let mut preferences = stored.unwrap_or_default();
    preferences.insert("session".into(), json!({"restore_on_startup": CONTINUE}));
    unix::create_private_folder(&folder).map_err(|cause| Error::io("create", &folder, cause))?;
    write_atomic(
        &path,
        Value::from(preferences).to_string().as_bytes(),
        Access::Private,
    )
}

/// Opens a window at `url`, and saves the profile until the last window has closed.
pub fn wait_for_person(
    browser: &Browser,
    lease: &mut Lease,
    url: &str,
    starting: &Deadline,
    deadline: &Deadline,
) -> Result<()> {
    let connection = browser.connection();
    let windows = Arc::<Mutex<Windows>>::default();
    let seen = Arc::clone(&windows);
    let _listening = connection.listen(move |event| {
        let news = event.decode::<Value>().unwrap_or_default();
        let (mut seen, target) = (lock(&seen), &news["targetInfo"]);
        if event.method == "Target.targetDestroyed" {
            seen.tabs
                .remove(news["targetId"].as_str().unwrap_or_default());
        }
        seen.tabs.extend(
            target["targetId"]
                .as_str()
                .filter(|_| target["type"] == "page")
                .map(Into::into),
        );
        let url = target["url"]
            .as_str()
            .filter(|url| url.starts_with("http"))
            .and_then(|url| Url::parse(url).ok());
        seen.visited
            .extend(url.map(|url| url.origin().ascii_serialization()));
    });
    browser.greet(
        connection.root().send(Discover { discover: true }),
        starting,
    )?;
    let jar = Jar {
        root: connection.root(),
        context: None,
    };
    jar.add(lease.cookies(), starting)?;
    connection.root().call(
        Create {
            url: url.into(),
            new_window: true,
        },
        starting,
    )?;
    starting.wait(|| (!lock(&windows).tabs.is_empty()).then_some(()))?;

    let closed = || (lock(&windows).tabs.is_empty() || connection.is_closed()).then_some(());
    loop {
        let waited = deadline.wait_at_most(CHECKPOINT, closed);
        let Ok(cookies) = jar.all(&Deadline::cleanup(Duration::from_secs(5))) else {
            return waited.map(drop);
        };
        let visited = lock(&windows).visited.clone();
        lease.save(cookies, visited)?;
        let still_open = |error: Error| {
            if error.code == Code::Timeout {
                Error::new(
                    error.code,
                    "the login window was still open at the deadline",
                )
            } else {
                error
            }
        };
        if waited.map_err(still_open)?.is_some() {
            return Ok(());
        }
    }
}
