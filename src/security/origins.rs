//! Limits the sites that a browser may reach.
//!
//! The rules become launch switches, because intercepting requests in a page would miss WebSockets
//! and workers. An allow list sends every other host to a proxy that does not exist. A block list
//! makes its hosts bypass any proxy and then fail to resolve. [`OriginRules::allows`] gives the
//! same answers in this process.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::str::FromStr;

use url::{Host, Url};

use crate::error::{Code, Error, Result, shorten};

/// A proxy that refuses every connection, since nothing can listen on port 0.
pub(super) const DEAD_PROXY: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 0);

/// The bypass rule that sends loopback through the proxy too. By default the browser does not.
const PROXY_LOOPBACK: &str = "<-loopback>";

/// The error for a pattern that does not parse.
const EXPECTED_PATTERN: &str = "expected an origin (https://a.example), a host (a.example, \
    localhost:3000) or *.example, with no path";

/// An origin, a host with or without a port, or `*.host` for a host's subdomains.
#[derive(Clone, Debug, PartialEq)]
pub struct OriginPattern {
    /// True for https and wss, false for http and ws, and `None` for all four.
    secure: Option<bool>,
    /// Whether the pattern stands for the subdomains of `host`, and not for `host` itself.
    subdomains: bool,
    host: String,
    /// `None` for any port.
    port: Option<u16>,
}

impl FromStr for OriginPattern {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim().to_lowercase();
        let (secure, rest) = match text.split_once("://") {
            Some(("https" | "wss", rest)) => (Some(true), rest),
            Some(("http" | "ws", rest)) => (Some(false), rest),
            Some(_) => return Err(EXPECTED_PATTERN),
            None => (None, text.as_str()),
        };
        let rest = rest.strip_suffix('/').unwrap_or(rest);
        let subdomains = rest.starts_with("*.");
        let rest = rest.strip_prefix("*.").unwrap_or(rest);
        let (host, port) = match rest.rsplit_once(':') {
            Some((host, port)) if !rest.ends_with(']') => match port.parse() {
                Ok(0) | Err(_) => return Err(EXPECTED_PATTERN),
                Ok(port) => (host, Some(port)),
            },
            _ => (rest, secure.map(|secure| if secure { 443 } else { 80 })),
        };
        let host = Host::parse(host.trim_end_matches('.')).map_err(|_| EXPECTED_PATTERN)?;
        let is_valid = match &host {
            Host::Domain(name) => is_plain_domain(name),
            Host::Ipv4(_) | Host::Ipv6(_) => !subdomains,
        };
        if !is_valid {
            return Err(EXPECTED_PATTERN);
        }
        Ok(Self {
            secure,
            subdomains,
            host: host.to_string(),
            port,
        })
    }
}

/// Returns true if the name is safe in a list on the browser's command line, where a separator or
/// a wildcard would add a rule of its own.
fn is_plain_domain(name: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-._".contains(&byte);
    !name.starts_with('.') && name.bytes().all(is_plain)
}

impl fmt::Display for OriginPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.scheme_prefixes()[0], self.address(""))
    }
}

impl OriginPattern {
    /// Returns how a URL that the pattern matches may start, the HTTP form first.
    fn scheme_prefixes(&self) -> &'static [&'static str] {
        match self.secure {
            Some(true) => &["https://", "wss://"],
            Some(false) => &["http://", "ws://"],
            None => &[""],
        }
    }

    /// Returns the pattern without its scheme, with `host_suffix` between the host and the port.
    fn address(&self, host_suffix: &str) -> String {
        let wildcard = if self.subdomains { "*." } else { "" };
        let port = self.port.map(|port| format!(":{port}")).unwrap_or_default();
        format!("{wildcard}{}{host_suffix}{port}", self.host)
    }

    /// Returns the pattern for just this URL's origin, if it is an HTTP or WebSocket URL.
    fn origin_of(url: &Url) -> Option<Self> {
        let secure = match url.scheme() {
            "https" | "wss" => true,
            "http" | "ws" => false,
            _ => return None,
        };
        Some(Self {
            secure: Some(secure),
            subdomains: false,
            host: url.host_str().unwrap_or_default().into(),
            port: url.port_or_known_default(),
        })
    }

    /// Returns true if the pattern matches the URL's origin.
    pub fn matches(&self, url: &Url) -> bool {
        Self::origin_of(url).is_some_and(|origin| self.covers(&origin))
    }

    /// Like [`Self::covers`], but ignores the schemes.
    fn covers_address(&self, other: &Self) -> bool {
        let is_same = self.subdomains == other.subdomains && self.host == other.host;
        let is_subdomain = self.subdomains && other.host.ends_with(&format!(".{}", self.host));
        (is_same || is_subdomain) && self.port.is_none_or(|port| other.port == Some(port))
    }

    /// Returns true if this pattern matches every origin that `other` does.
    pub fn covers(&self, other: &Self) -> bool {
        self.covers_address(other)
            && self
                .secure
                .is_none_or(|secure| other.secure == Some(secure))
    }
}

/// The origins that a browser may and may not reach.
#[derive(Clone, Debug, Default)]
pub struct OriginRules {
    /// If there are any, every other origin is refused.
    pub allowed: Vec<OriginPattern>,
    /// These are refused under any scheme, even if they are also allowed.
    pub blocked: Vec<OriginPattern>,
}

impl OriginRules {
    pub fn is_empty(&self) -> bool {
        self.allowed.is_empty() && self.blocked.is_empty()
    }

    /// Fails with `POLICY_DENIED` unless the rules allow the URL.
    pub fn check(&self, url: &str) -> Result<()> {
        if self.allows(url) {
            return Ok(());
        }
        Err(Error::new(
            Code::PolicyDenied,
            format!("the origin rules do not allow {}", shorten(url, 200)),
        ))
    }

    /// Returns true if the rules allow the URL. The switches enforce them; this is for refusing a
    /// URL early and for explaining a failed request.
    pub fn allows(&self, url: &str) -> bool {
        if self.is_empty() {
            return true;
        }
        let Ok(url) = Url::parse(url) else {
            return false;
        };
        let Some(origin) = OriginPattern::origin_of(&url) else {
            // These load nothing by themselves, unlike `file:`, `view-source:` and `chrome:`.
            return match url.scheme() {
                "about" => ["blank", "srcdoc"].contains(&url.path()),
                scheme => ["data", "blob", "javascript"].contains(&scheme),
            };
        };
        if !self.allowed.is_empty() && !self.allowed.iter().any(|rule| rule.covers(&origin)) {
            return false;
        }
        let without_final_dot = OriginPattern {
            host: origin.host.trim_end_matches('.').into(),
            ..origin
        };
        !self
            .blocked
            .iter()
            .any(|rule| rule.covers_address(&without_final_dot))
    }

    /// Returns each blocked address with and without a final dot, since both reach the same host.
    fn blocked_addresses(&self) -> impl Iterator<Item = String> {
        self.blocked
            .iter()
            .flat_map(|rule| [rule.address(""), rule.address(".")])
            .filter(|address| !address.contains("]."))
    }

    /// Returns the rules for `--host-resolver-rules`: those that keep blocked hosts from resolving,
    /// then the caller's. The browser uses the first rule that matches a host.
    pub fn resolver_rules<'a>(&self, caller_rules: impl Iterator<Item = &'a str>) -> Vec<String> {
        let mut rules = Vec::new();
        for mut address in self.blocked_addresses() {
            // The resolver writes an IPv6 address without brackets unless a port follows.
            if address.ends_with(']') {
                address = address.replace(['[', ']'], "");
            }
            rules.push(format!("MAP {address} ~NOTFOUND"));
        }
        // An EXCLUDE overrides every MAP wherever it stands, so it would lift a block. Mapping the
        // host to itself, after our rules, does the same for the caller and leaves the block.
        let (exclusions, others): (Vec<_>, Vec<_>) = caller_rules
            .partition(|rule| !rules.is_empty() && rule.to_lowercase().starts_with("exclude"));
        for exclusion in exclusions {
            if let Some(host) = exclusion.split_whitespace().nth(1)
                && !host.contains(['*', '?'])
            {
                rules.push(format!("MAP {host} {host}"));
            }
        }
        rules.extend(others.into_iter().map(String::from));
        rules
    }

    /// Returns the proxy and WebRTC switches that enforce the rules. `proxy` is the caller's. An
    /// egress proxy checks the rules itself, so with one all traffic goes there.
    pub fn switches(&self, proxy: Option<&str>, egress_proxy: Option<SocketAddr>) -> Vec<String> {
        let mut switches = match (egress_proxy, proxy) {
            (Some(egress_proxy), _) => vec![
                format!("--proxy-server=socks5://{egress_proxy}"),
                format!("--proxy-bypass-list={PROXY_LOOPBACK}"),
            ],
            _ if !self.allowed.is_empty() => vec![
                format!("--proxy-server=http://{DEAD_PROXY}"),
                self.bypass_switch(),
            ],
            (_, Some(proxy)) => vec![format!("--proxy-server={proxy}"), self.bypass_switch()],
            // The system's proxy would resolve a blocked host on the browser's behalf. The headless
            // shell ignores the first switch if it is also given a proxy.
            _ if !self.is_empty() => vec![
                "--no-proxy-server".into(),
                "--proxy-server=direct://".into(),
            ],
            _ => Vec::new(),
        };
        if !self.is_empty() || egress_proxy.is_some() {
            // WebRTC would otherwise send UDP past the proxy. Browsers differ in the switch's name.
            for name in ["force-webrtc", "webrtc"] {
                switches.push(format!(
                    "--{name}-ip-handling-policy=disable_non_proxied_udp"
                ));
            }
        }
        switches
    }

    /// Returns the switch that makes allowed and blocked hosts bypass the proxy.
    fn bypass_switch(&self) -> String {
        let mut direct = vec![PROXY_LOOPBACK.to_owned()];
        for rule in &self.allowed {
            for scheme in rule.scheme_prefixes() {
                direct.push(format!("{scheme}{}", rule.address("")));
            }
        }
        direct.extend(self.blocked_addresses());
        format!("--proxy-bypass-list={}", direct.join(";"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rules(allowed: &[&str], blocked: &[&str]) -> OriginRules {
        let parse = |patterns: &[&str]| {
            patterns
                .iter()
                .map(|pattern| pattern.parse().unwrap())
                .collect()
        };
        OriginRules {
            allowed: parse(allowed),
            blocked: parse(blocked),
        }
    }

    #[test]
    fn only_what_is_listed_is_allowed() {
        let rules = rules(
            &[
                "https://shop.test/",
                "*.cdn.test",
                "localhost:3000",
                "[::1]",
            ],
            &["ads.cdn.test"],
        );
        let allowed = [
            "https://SHOP.test/a",
            "wss://shop.test",
            "http://a.b.cdn.test:81",
            "http://localhost:3000",
            "http://[::1]:9",
            "about:blank",
        ];
        let denied = [
            "http://shop.test",
            "https://shop.test:8443",
            "https://shop.test@other.test",
            "https://myshop.test",
            "https://cdn.test",
            "https://xcdn.test",
            "https://ads.cdn.test.",
            "http://localhost:3001",
            "FILE:///a",
            "view-source:https://shop.test",
            "about:version",
        ];
        assert_eq!(allowed.map(|url| rules.allows(url)), [true; 6]);
        assert_eq!(denied.map(|url| rules.allows(url)), [false; 11]);
    }

    #[test]
    fn a_pattern_cannot_smuggle_a_second_rule() {
        for pattern in [
            "",
            "*",
            "a.test;*",
            "a.test,b.test",
            "a.test/path",
            "a*.test",
            "file:///",
            "a.test:x",
            "*.1.2.3.4",
            ".test",
        ] {
            assert!(pattern.parse::<OriginPattern>().is_err(), "{pattern}");
        }
    }
}
