//! Cookies, in Playwright's shape, and the browser's store of them.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::cdp::{Done, Session, method};
use crate::deadline::Deadline;
use crate::error::Result;

method!(Get = "Storage.getCookies" { browser_context_id: Option<String> } -> Listed);
method!(Set = "Storage.setCookies" { cookies: Vec<Value>, browser_context_id: Option<String> } -> Done);
method!(Clear = "Storage.clearCookies" { browser_context_id: Option<String> } -> Done);

#[derive(Debug, Deserialize)]
struct Listed {
    cookies: Vec<Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
pub enum SameSite {
    #[serde(alias = "strict")]
    #[value(alias = "Strict")]
    Strict,
    #[serde(alias = "lax")]
    #[value(alias = "Lax")]
    Lax,
    #[serde(alias = "none")]
    #[value(alias = "None")]
    None,
}

/// This is also the stored form, in profiles and state files.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Cookie {
    pub name: String,
    pub value: String,
    /// With a leading dot, it is sent to subdomains too.
    pub domain: String,
    #[serde(default = "root_path")]
    pub path: String,
    /// Seconds since 1970, or -1 for a cookie without an expiry.
    #[serde(default = "no_expiry")]
    pub expires: f64,
    #[serde(default)]
    pub http_only: bool,
    #[serde(default)]
    pub secure: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub same_site: Option<SameSite>,
    /// The top-level site of a partitioned cookie.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub partition_key: Option<String>,
    #[serde(
        default,
        rename = "_crHasCrossSiteAncestor",
        skip_serializing_if = "Option::is_none"
    )]
    pub cross_site: Option<bool>,
}

fn root_path() -> String {
    "/".into()
}

fn no_expiry() -> f64 {
    -1.0
}

impl Cookie {
    /// A cookie for every path of one host, until the browser closes.
    pub fn new(name: &str, value: &str, domain: &str) -> Self {
        let (name, value, domain) = (name.into(), value.into(), domain.into());
        let (path, expires) = (root_path(), no_expiry());
        Self {
            name,
            value,
            domain,
            path,
            expires,
            http_only: false,
            secure: false,
            same_site: None,
            partition_key: None,
            cross_site: None,
        }
    }

    pub fn has_expiry(&self) -> bool {
        self.expires > 0.0
    }

    pub fn is_expired(&self) -> bool {
        self.has_expiry() && self.expires < chrono::Utc::now().timestamp() as f64
    }

    pub fn is_for(&self, host: &str) -> bool {
        host == self.domain.trim_start_matches('.')
            || (self.domain.starts_with('.') && host.ends_with(&self.domain))
    }

    fn from_protocol(mut cookie: Value) -> Option<Self> {
        let mut partition = cookie["partitionKey"].take();
        if partition.is_object() {
            cookie["partitionKey"] = partition["topLevelSite"].take();
            cookie["_crHasCrossSiteAncestor"] = partition["hasCrossSiteAncestor"].take();
        }
        serde_json::from_value(cookie).ok()
    }

    fn to_protocol(&self) -> Value {
        let mut cookie = json!(self);
        if let Some(site) = &self.partition_key {
            cookie["partitionKey"] = json!({"topLevelSite": site, "hasCrossSiteAncestor": self.cross_site.unwrap_or(true)});
        }
        if let Some(fields) = cookie.as_object_mut().filter(|_| !self.has_expiry()) {
            fields.remove("expires");
        }
        cookie
    }
}

/// The cookies of a browser, or of one context in it.
#[derive(Clone)]
pub struct Jar {
    pub root: Session,
    pub context: Option<String>,
}

impl Jar {
    /// In a steady order, so that equal stores compare equal.
    pub fn all(&self, deadline: &Deadline) -> Result<Vec<Cookie>> {
        let listed = self.root.call(
            Get {
                browser_context_id: self.context.clone(),
            },
            deadline,
        )?;
        let mut cookies: Vec<_> = listed
            .cookies
            .into_iter()
            .filter_map(Cookie::from_protocol)
            .collect();
        cookies.sort_by(|a, b| (&a.domain, &a.name, &a.path).cmp(&(&b.domain, &b.name, &b.path)));
        Ok(cookies)
    }

    /// Gives the cookies that the browser refused. An expired one removes its namesake.
    pub fn add<'c>(&self, cookies: &'c [Cookie], deadline: &Deadline) -> Result<Vec<&'c Cookie>> {
        let set = |cookies: &[Cookie]| {
            self.root.send(Set {
                cookies: cookies.iter().map(Cookie::to_protocol).collect(),
                browser_context_id: self.context.clone(),
            })
        };
        match set(cookies).wait(deadline) {
            // One bad cookie fails the whole batch.
            Err(error) if error.transient => {
                let replies: Vec<_> = cookies.chunks(1).map(set).collect();
                replies
                    .iter()
                    .try_for_each(|reply| deadline.wait(|| reply.poll()).map(drop))?;
            }
            outcome => drop(outcome?),
        }
        let kept = self.all(deadline)?;
        let is_kept = |cookie: &Cookie| {
            // An address has no subdomains, so the browser drops the dot.
            kept.iter().any(|other| {
                other.name == cookie.name
                    && other.value == cookie.value.trim()
                    && other.is_for(&cookie.domain.trim_start_matches('.').to_lowercase())
            })
        };
        Ok(cookies
            .iter()
            .filter(|cookie| !cookie.is_expired() && !is_kept(cookie))
            .collect())
    }

    pub fn clear(&self, deadline: &Deadline) -> Result<()> {
        self.root
            .call(
                Clear {
                    browser_context_id: self.context.clone(),
                },
                deadline,
            )
            .map(drop)
    }
}
