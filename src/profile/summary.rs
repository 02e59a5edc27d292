//! What the `profile` commands print about a profile. It never includes a cookie's value.

use std::collections::BTreeSet;
use std::path::PathBuf;

use chrono::DateTime;
use schemars::JsonSchema;
use serde::Serialize;

use super::cookie::Cookie;

/// A profile, as `profile list` prints it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ProfileSummary {
    pub name: String,
    /// When the profile was created, in RFC 3339.
    pub created: String,
    /// The domains that it has cookies for.
    pub domains: BTreeSet<String>,
    /// How many of its cookies have not expired.
    pub cookie_count: usize,
    /// Whether a run has locked it.
    pub in_use: bool,
}

/// A profile, as `profile show` prints it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ProfileDetails {
    #[serde(flatten)]
    pub summary: ProfileSummary,
    pub cookies: Vec<CookieSummary>,
    /// The page at which `profile login` starts.
    pub url: Option<String>,
    /// The origins that have been visited, and so may have storage.
    pub origins: BTreeSet<String>,
    /// The profile's folder.
    pub path: PathBuf,
}

/// A cookie without its value.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct CookieSummary {
    pub name: String,
    pub domain: String,
    /// When the cookie expires, in RFC 3339, or null if it has no expiry.
    pub expires: Option<String>,
}

impl From<&Cookie> for CookieSummary {
    fn from(cookie: &Cookie) -> Self {
        let expires = match DateTime::from_timestamp(cookie.expires as i64, 0) {
            Some(time) if cookie.has_expiry() => Some(time.to_rfc3339()),
            _ => None,
        };
        Self {
            name: cookie.name.clone(),
            domain: cookie.domain.clone(),
            expires,
        }
    }
}
