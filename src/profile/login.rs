//! The window in which a person logs in.
//!
//! We never attach to its tabs, so pages see an ordinary browser. We only watch tabs open and
//! close, and save the cookies at short intervals until the last one has closed.

use std::collections::{BTreeSet, HashSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::Deserialize;
use url::Url;

use super::jar::Jar;
use super::lease::Lease;
use crate::browser::{Browser, set_preferences};
use crate::cdp::commands::{CreateTarget, SetDiscoverTargets};
use crate::cdp::replies::{DescribedTarget, TargetInfo};
use crate::cdp::{Event, TabId};
use crate::deadline::{Deadline, lock};
use crate::error::{Code, Error, Result};

/// How often the cookies are saved. They have to be polled: no event reports a changed cookie, and
/// if the person quits the browser it is too late to ask.
const SAVE_INTERVAL: Duration = Duration::from_millis(200);

/// How long the browser may take to list its cookies.
const READ_COOKIES_TIMEOUT: Duration = Duration::from_secs(5);

/// The tabs that the person has open, and the origins that they have visited.
#[derive(Default)]
struct Activity {
    open_tabs: HashSet<TabId>,
    visited: BTreeSet<String>,
}

/// The parameters of `Target.targetDestroyed`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TargetDestroyed {
    target_id: TabId,
}

impl Activity {
    fn on_event(&mut self, event: &Event<'_>) {
        match event.method {
            "Target.targetCreated" | "Target.targetInfoChanged" => {
                if let Some(DescribedTarget { target_info }) = event.decode() {
                    self.note_target(target_info);
                }
            }
            "Target.targetDestroyed" => {
                if let Some(TargetDestroyed { target_id }) = event.decode() {
                    self.open_tabs.remove(&target_id);
                }
            }
            _ => {}
        }
    }

    fn note_target(&mut self, target: TargetInfo) {
        if target.url.starts_with("http")
            && let Ok(url) = Url::parse(&target.url)
        {
            self.visited.insert(url.origin().ascii_serialization());
        }
        if target.kind == "page" {
            self.open_tabs.insert(target.target_id);
        }
    }
}

/// Fails with `LAUNCH_FAILED` if there is no display to open a window on.
pub fn check_display() -> Result<()> {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    if cfg!(target_os = "macos") || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY") {
        return Ok(());
    }
    Err(
        Error::new(Code::LaunchFailed, "there is no display for a login window").hint(
            "Log in headless with --commands, or log in on a machine with a screen, run \
         `browse profile export NAME FILE` there, and `browse profile import NAME FILE` here.",
        ),
    )
}

/// Sets the profile's browser to "continue where you left off". Otherwise it drops the cookies
/// without an expiry when its last window closes, even with `--restore-last-session`.
pub fn prepare_window(lease: &Lease) -> Result<()> {
    const RESTORE_LAST_SESSION: u8 = 1;
    let restore = [("restore_on_startup", RESTORE_LAST_SESSION.into())];
    set_preferences(&lease.user_data, "session", &restore)
}

/// Opens a window at `url`, and keeps saving the profile until the last window has closed. The
/// window must open by `launch_deadline`, and close by `deadline`.
pub fn wait_for_person(
    browser: &Browser,
    lease: &mut Lease,
    url: &str,
    launch_deadline: &Deadline,
    deadline: &Deadline,
) -> Result<()> {
    let connection = browser.connection();
    let root = connection.root();
    let activity = Arc::<Mutex<Activity>>::default();
    let listener_activity = Arc::clone(&activity);
    let _listening = connection.listen(move |event| lock(&listener_activity).on_event(event));
    browser.await_first_reply(
        root.send(SetDiscoverTargets { discover: true }),
        launch_deadline,
    )?;

    let jar = Jar {
        root: root.clone(),
        context: None,
    };
    jar.add(lease.cookies(), launch_deadline)?;
    let open_window = CreateTarget {
        url: url.into(),
        browser_context_id: None,
        new_window: Some(true),
        background: None,
    };
    root.call(open_window, launch_deadline)?;
    let has_tabs = || !lock(&activity).open_tabs.is_empty();
    launch_deadline.wait(|| has_tabs().then_some(()))?;

    loop {
        let closed = deadline.wait_at_most(SAVE_INTERVAL, || {
            (!has_tabs() || connection.is_closed()).then_some(())
        });
        // The cookies are saved even after a timeout or a signal, so that a login is not lost.
        let Ok(cookies) = jar.all(&Deadline::cleanup(READ_COOKIES_TIMEOUT)) else {
            // The browser has quit, so the last save stands.
            closed?;
            return Ok(());
        };
        let visited = lock(&activity).visited.clone();
        lease.save(cookies, visited)?;
        match closed {
            Ok(Some(())) => return Ok(()),
            Ok(None) => {}
            Err(error) if error.code == Code::Timeout => {
                let message = "the login window was still open at the deadline";
                return Err(Error::new(Code::Timeout, message));
            }
            Err(error) => return Err(error),
        }
    }
}
