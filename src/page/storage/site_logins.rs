//! Copies the login of some sites out of a browser that a person is using.
//!
//! None of the person's tabs is attached to, and no request leaves the browser.

use std::collections::BTreeSet;

use tracing::debug;
use url::Url;

use super::background_tab::BackgroundTab;
use crate::browser::Remote;
use crate::cdp::commands::GetTargets;
use crate::deadline::Deadline;
use crate::error::{Code, Error, Result};
use crate::profile::{Items, Jar, LocalStorage, Site, StorageState, read_local_storage};

/// Returns the sites' cookies and `localStorage`. Fails if the browser has none at all.
pub fn read_site_logins(
    remote: &Remote,
    sites: &[Site],
    deadline: &Deadline,
) -> Result<StorageState> {
    let root = remote.connection.root();
    let jar = Jar {
        root: root.clone(),
        context: None,
    };
    let mut cookies = jar.all(deadline)?;
    cookies.retain(|cookie| sites.iter().any(|site| site.has_cookie(cookie)));

    let mut origins = known_origins(remote, sites, deadline)?;
    for site in sites {
        origins.extend(site.likely_origins(&cookies));
    }
    let tab = BackgroundTab::open_hidden(root, deadline)?;
    let (mut storage, mut warnings) = (LocalStorage::new(), Vec::new());
    for origin in origins {
        match tab.exchange(&origin, &Items::new(), &Items::new()) {
            Ok(items) => drop(storage.insert(origin, items)),
            Err(error) if error.code == Code::ActionFailed => warnings.push(error.message),
            Err(error) => return Err(error),
        }
    }
    tab.close();

    let mut state = StorageState::new(cookies, storage);
    let mut missing = Vec::new();
    for site in sites {
        let is_own = |origin: &str| Url::parse(origin).is_ok_and(|url| site.has_url(&url));
        if !state.cookies.iter().any(|cookie| site.has_cookie(cookie))
            && !state.origins.iter().any(|stored| is_own(&stored.origin))
        {
            missing.push(site.to_string());
        }
    }
    let nothing = format!("has no cookies or localStorage of {}", missing.join(", "));
    if missing.len() == sites.len() {
        let hint = "Log in there first, in a window that is not private. If the browser has \
             several profiles, only the default one is read.";
        return Err(Error::new(Code::ActionFailed, format!("the browser {nothing}")).hint(hint));
    }
    if !missing.is_empty() {
        warnings.push(format!("The browser {nothing}"));
    }
    state.left_out = warnings;
    Ok(state)
}

/// Returns the sites' origins that a tab shows, or that are in the browser's files. The protocol
/// has no way to list the origins that have stored something.
fn known_origins(remote: &Remote, sites: &[Site], deadline: &Deadline) -> Result<BTreeSet<String>> {
    let targets = remote.connection.root().call(GetTargets {}, deadline)?;
    let mut urls = Vec::from_iter(targets.target_infos.into_iter().map(|target| target.url));
    match remote.user_data.as_deref().map(read_local_storage) {
        Some(Ok(stored)) => urls.extend(stored.into_keys()),
        Some(Err(cause)) => debug!("the browser's files name no origins: {cause:#}"),
        None => {}
    }
    Ok(urls
        .iter()
        .filter_map(|url| Url::parse(url).ok())
        .filter(|url| sites.iter().any(|site| site.has_url(url)))
        .map(|url| url.origin().ascii_serialization())
        .collect())
}
