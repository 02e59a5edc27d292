//! Reads and writes the cookies of a running browser.

use serde_json::{Value, json};
use tracing::debug;

use super::cookie::Cookie;
use crate::cdp::commands::{ClearCookies, GetCookies, SetCookies};
use crate::cdp::{ContextId, Done, Reply, Session};
use crate::deadline::Deadline;
use crate::error::Result;

/// The cookie store of a browser, or of one context in it.
#[derive(Clone)]
pub struct Jar {
    /// The browser's own session.
    pub root: Session,
    /// The browser context, or `None` for the default one.
    pub context: Option<ContextId>,
}

impl Jar {
    /// Returns every cookie. They are sorted, so that equal stores give equal lists.
    pub fn all(&self, deadline: &Deadline) -> Result<Vec<Cookie>> {
        let get = GetCookies {
            browser_context_id: self.context.clone(),
        };
        let listed = self.root.call(get, deadline)?.cookies;
        let mut cookies: Vec<_> = listed.into_iter().filter_map(from_protocol).collect();
        cookies.sort_by(|a, b| (&a.domain, &a.name, &a.path).cmp(&(&b.domain, &b.name, &b.path)));
        Ok(cookies)
    }

    /// Sets cookies, and returns those that the browser refused. Setting an expired cookie removes
    /// the stored one of that name.
    pub fn add<'c>(&self, cookies: &'c [Cookie], deadline: &Deadline) -> Result<Vec<&'c Cookie>> {
        match self.send(cookies).wait(deadline) {
            Ok(_) => {}
            // One bad cookie makes the browser refuse the whole batch, so each is sent by itself.
            Err(error) if error.transient => {
                let replies: Vec<_> = cookies.chunks(1).map(|cookie| self.send(cookie)).collect();
                for reply in replies {
                    // A refusal shows below, as a cookie that was not stored.
                    let _outcome = deadline.wait(|| reply.poll())?;
                }
            }
            Err(error) => return Err(error),
        }
        let stored = self.all(deadline)?;
        Ok(cookies
            .iter()
            .filter(|cookie| !cookie.is_expired() && !is_stored(cookie, &stored))
            .collect())
    }

    /// Removes every cookie.
    pub fn clear(&self, deadline: &Deadline) -> Result<()> {
        let clear = ClearCookies {
            browser_context_id: self.context.clone(),
        };
        self.root.call(clear, deadline)?;
        Ok(())
    }

    fn send(&self, cookies: &[Cookie]) -> Reply<Done> {
        self.root.send(SetCookies {
            cookies: cookies.iter().map(to_protocol).collect(),
            browser_context_id: self.context.clone(),
        })
    }
}

/// Returns true if `stored` has the cookie. The browser trims a value, puts a domain in lower case,
/// and drops the leading dot from an IP address.
fn is_stored(cookie: &Cookie, stored: &[Cookie]) -> bool {
    let host = cookie.domain.trim_start_matches('.').to_lowercase();
    stored.iter().any(|other| {
        other.name == cookie.name && other.value == cookie.value.trim() && other.is_for(&host)
    })
}

/// Converts a cookie from the protocol's shape, in which the partition key is an object.
fn from_protocol(mut cookie: Value) -> Option<Cookie> {
    let mut partition = cookie["partitionKey"].take();
    if partition.is_object() {
        cookie["partitionKey"] = partition["topLevelSite"].take();
        cookie["_crHasCrossSiteAncestor"] = partition["hasCrossSiteAncestor"].take();
    }
    serde_json::from_value(cookie)
        .inspect_err(|cause| debug!("a cookie from the browser does not decode: {cause}"))
        .ok()
}

/// Converts a cookie to the protocol's shape, in which a cookie without an expiry has no `expires`.
fn to_protocol(cookie: &Cookie) -> Value {
    let mut converted = json!(cookie);
    if let Some(site) = &cookie.partition_key {
        converted["partitionKey"] = json!({
            "topLevelSite": site,
            "hasCrossSiteAncestor": cookie.cross_site.unwrap_or(true),
        });
    }
    if !cookie.has_expiry()
        && let Some(fields) = converted.as_object_mut()
    {
        fields.remove("expires");
    }
    converted
}
