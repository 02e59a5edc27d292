//! A cookie, in the shape that Playwright uses.

use serde::{Deserialize, Serialize};

/// The `SameSite` attribute of a cookie.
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

/// A cookie. Profiles and state files store it in this form, so the field names cannot change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Cookie {
    pub name: String,
    pub value: String,
    /// The host that the cookie is sent to. A leading dot adds its subdomains.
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
    /// Whether a partitioned cookie was set in a frame that has a cross-site ancestor.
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
    /// Returns a cookie for every path of a domain, without an expiry.
    pub fn new(name: &str, value: &str, domain: &str) -> Self {
        Self {
            name: name.into(),
            value: value.into(),
            domain: domain.into(),
            path: root_path(),
            expires: no_expiry(),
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

    /// Returns true if the browser would send the cookie to this host.
    pub fn is_for(&self, host: &str) -> bool {
        host == self.domain.trim_start_matches('.')
            || (self.domain.starts_with('.') && host.ends_with(&self.domain))
    }
}
