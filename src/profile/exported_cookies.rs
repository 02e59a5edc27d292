//! Converts the cookies that browser extensions, Selenium and Puppeteer export to Playwright's shape.

use std::net::IpAddr;

use serde_json::{Map, Value};

/// Rewrites one cookie's fields. A cookie that is in Playwright's shape is left as it is, and so is
/// a field of the wrong type, for the parser to name.
pub(super) fn convert(cookie: &mut Map<String, Value>) {
    cookie.retain(|_, value| !value.is_null());
    for name in ["expirationDate", "expiry"] {
        if let Some(expires) = cookie.remove(name) {
            cookie.entry("expires").or_insert(expires);
        }
    }
    if cookie.get("session") == Some(&Value::Bool(true)) {
        cookie.remove("expires");
    }
    if let Some(&Value::Bool(host_only)) = cookie.get("hostOnly")
        && let Some(Value::String(domain)) = cookie.get_mut("domain")
    {
        *domain = domain.trim_start_matches('.').to_owned();
        if !host_only && domain.parse::<IpAddr>().is_err() {
            domain.insert(0, '.');
        }
    }
    let is_secure = cookie.get("secure") == Some(&Value::Bool(true));
    match cookie.get("sameSite").and_then(Value::as_str) {
        Some("no_restriction") if is_secure => {
            cookie.insert("sameSite".into(), "None".into());
        }
        // Firefox says `no_restriction` of a cookie without the attribute. Chromium would refuse
        // `None` on one that is not secure.
        Some("no_restriction" | "unspecified" | "") => {
            cookie.remove("sameSite");
        }
        _ => {}
    }
    if let Some(Value::Object(mut partition)) = cookie.get("partitionKey").cloned() {
        let site = partition.remove("topLevelSite");
        let site = site.or_else(|| partition.remove("sourceOrigin"));
        cookie.insert("partitionKey".into(), site.unwrap_or_default());
        if let Some(cross_site) = partition.remove("hasCrossSiteAncestor") {
            cookie.insert("_crHasCrossSiteAncestor".into(), cross_site);
        }
    }
}
