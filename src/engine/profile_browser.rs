//! Starts and ends a profile's browser without losing what the profile stores.
//!
//! A browser erases any IndexedDB database that is in a newer format than its own. It does so when
//! a page opens the database, so there is time to ask for its version first.

use std::time::Duration;

use crate::browser::{Browser, Launch, other_browsers};
use crate::deadline::Deadline;
use crate::error::{Code, Error, Result};
use crate::profile::Lease;

/// Starts the browser that `launch` asks for, or another on this machine if that one is too old.
/// With it comes a warning if it is too old but can do no harm, because it runs on a copy.
pub fn spawn_for_profile(
    launch: &Launch,
    lease: &mut Lease,
    deadline: &Deadline,
) -> Result<(Browser, Option<String>)> {
    let needed = lease.oldest_safe_browser();
    let browser = Browser::spawn(launch, lease.lock(), deadline)?;
    let version = browser.major_version(deadline)?;
    if version >= needed {
        lease.record_browser(version)?;
        return Ok((browser, None));
    }
    let too_old = browser.program().to_owned();
    drop(browser);

    for program in other_browsers(launch, &too_old) {
        let other = Launch {
            path: Some(program),
            ..launch.clone()
        };
        // One that does not start is of no more use than one that is too old.
        if let Ok(browser) = Browser::spawn(&other, lease.lock(), deadline)
            && let Ok(version) = browser.major_version(deadline)
            && version >= needed
        {
            lease.record_browser(version)?;
            return Ok((browser, None));
        }
        deadline.check()?;
    }

    let cause = format!(
        "the profile has been used by browser version {needed}, and {} is only version {version}",
        too_old.display()
    );
    if lease.lock().is_none() {
        let warning = format!("Pages may find their IndexedDB empty: {cause}");
        return Ok((Browser::spawn(launch, None, deadline)?, Some(warning)));
    }
    let message = format!("an older browser could erase the profile's IndexedDB: {cause}");
    Err(Error::new(Code::LaunchFailed, message).hint(
        "Nothing was lost. Run `browse install`, name a newer browser with --browser-path, or \
         pass --read-only to run on a copy.",
    ))
}

/// Lets a profile's browser write its files and exit. Fails if it may not have written them all.
pub fn close_profile(browser: &Browser, lease: &Lease, timeout: Duration) -> Result<()> {
    browser.close(timeout)?;
    lease
        .check_room()
        .map_err(|error| error.context("this run's localStorage and IndexedDB may be lost"))
}
