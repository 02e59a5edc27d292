//! Which sites a browser may reach. The rules are launch switches: interception in the page misses sockets and workers.

use std::fmt;
use std::str::FromStr;

use url::{Host, Url};

use crate::error::{Code, Error, Result, shorten};

/// Nothing can listen on port 0.
const DEAD_PROXY: &str = "--proxy-server=http://127.0.0.1:0";

/// An origin, a host with or without a port, or `*.host` for the hosts below one.
#[derive(Clone, Debug, PartialEq)]
pub struct OriginPattern {
    /// True for https and wss, false for http and ws.
    secure: Option<bool>,
    below: bool,
    host: String,
    port: Option<u16>,
}

impl FromStr for OriginPattern {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const FORMS: &str = "expected an origin (https://a.example), a host (a.example, localhost:3000) or *.example, with no path";
        let text = text.trim().to_lowercase();
        let (secure, rest) = match text.split_once("://") {
            Some(("https" | "wss", rest)) => (Some(true), rest),
            Some(("http" | "ws", rest)) => (Some(false), rest),
            Some(_) => return Err(FORMS),
            None => (None, text.as_str()),
        };
        let rest = rest.strip_suffix('/').unwrap_or(rest);
        let (below, rest) = rest
            .strip_prefix("*.")
            .map_or((false, rest), |rest| (true, rest));
        let (host, port) = match rest.rsplit_once(':').filter(|_| !rest.ends_with(']')) {
            Some((host, port)) => (
                host,
                Some(port.parse().ok().filter(|port| *port > 0).ok_or(FORMS)?),
            ),
            None => (rest, secure.map(|secure| if secure { 443 } else { 80 })),
        };
        let host = Host::parse(host.trim_end_matches('.')).map_err(|_| FORMS)?;
        // The host goes into a list on the browser's command line.
        let odd = matches!(&host, Host::Domain(name) if name.starts_with('.') || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte)));
        if odd || (below && !matches!(host, Host::Domain(_))) {
            return Err(FORMS);
        }
        Ok(Self {
            secure,
            below,
            host: host.to_string(),
            port,
        })
    }
}

impl fmt::Display for OriginPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scheme = self
            .secure
            .map_or("", |secure| if secure { "https://" } else { "http://" });
        write!(f, "{scheme}{}", self.address(""))
    }
}

impl OriginPattern {
    fn address(&self, dot: &str) -> String {
        format!(
            "{}{}{dot}{}",
            if self.below { "*." } else { "" },
            self.host,
            self.port.map(|port| format!(":{port}")).unwrap_or_default()
        )
    }

    fn covers_address(&self, other: &Self) -> bool {
        let host = (self.below == other.below && self.host == other.host)
            || (self.below && other.host.ends_with(&format!(".{}", self.host)));
        host && self.port.is_none_or(|port| other.port == Some(port))
    }

    /// Whether everything that `other` stands for is among what this does.
    pub fn covers(&self, other: &Self) -> bool {
        self.covers_address(other)
            && self
                .secure
                .is_none_or(|secure| other.secure == Some(secure))
    }
}

#[derive(Clone, Debug, Default)]
pub struct OriginRules {
    pub allowed: Vec<OriginPattern>,
    pub blocked: Vec<OriginPattern>,
}

impl OriginRules {
    pub fn is_empty(&self) -> bool {
        self.allowed.is_empty() && self.blocked.is_empty()
    }

    pub fn check(&self, url: &str) -> Result<()> {
        if self.allows(url) {
            Ok(())
        } else {
            Err(Error::new(
                Code::PolicyDenied,
                format!("the origin rules do not allow {}", shorten(url, 200)),
            ))
        }
    }

    /// The same answer as the switches give, for refusing early and for reporting.
    pub fn allows(&self, url: &str) -> bool {
        if self.is_empty() {
            return true;
        }
        let Ok(url) = Url::parse(url) else {
            return false;
        };
        let secure = match url.scheme() {
            "https" | "wss" => true,
            "http" | "ws" => false,
            // These reach nothing by themselves. `file:`, `view-source:` and the browser's own pages do.
            "about" => return ["blank", "srcdoc"].contains(&url.path()),
            scheme => return ["data", "blob", "javascript"].contains(&scheme),
        };
        let host = url.host_str().unwrap_or_default();
        let origin = |host: &str| OriginPattern {
            secure: Some(secure),
            below: false,
            host: host.into(),
            port: url.port_or_known_default(),
        };
        (self.allowed.is_empty() || self.allowed.iter().any(|rule| rule.covers(&origin(host))))
            && !self
                .blocked
                .iter()
                .any(|rule| rule.covers_address(&origin(host.trim_end_matches('.'))))
    }

    /// A name may be written with a dot at its end.
    fn blocked_addresses(&self) -> impl Iterator<Item = String> {
        self.blocked
            .iter()
            .flat_map(|rule| [rule.address(""), rule.address(".")])
            .filter(|address| !address.contains("]."))
    }

    /// The rules that keep blocked hosts from resolving, then the caller's own. The first that fits a host wins.
    pub fn resolver_rules<'a>(&self, theirs: impl Iterator<Item = &'a str>) -> Vec<String> {
        // The resolver writes an IPv6 address without brackets unless a port follows.
        let bare = |address: String| {
            if address.ends_with(']') {
                address.replace(['[', ']'], "")
            } else {
                address
            }
        };
        let mut rules: Vec<_> = self
            .blocked_addresses()
            .map(|address| format!("MAP {} ~NOTFOUND", bare(address)))
            .collect();
        // An EXCLUDE beats every MAP wherever it stands, so it would lift a block. A host mapped to itself does not.
        let (excluded, others): (Vec<_>, Vec<_>) = theirs
            .partition(|rule| !rules.is_empty() && rule.to_lowercase().starts_with("exclude"));
        let hosts = excluded
            .iter()
            .filter_map(|rule| rule.split_whitespace().nth(1))
            .filter(|host| !host.contains(['*', '?']));
        rules.extend(
            hosts
                .map(|host| format!("MAP {host} {host}"))
                .chain(others.into_iter().map(Into::into)),
        );
        rules
    }

    /// An allow list sends all else to a dead proxy. A blocked host goes direct, and then does not resolve.
    pub fn switches(
        &self,
        proxy: Option<&str>,
        egress_proxy: Option<std::net::SocketAddr>,
    ) -> Vec<String> {
        let allowed = self.allowed.iter().flat_map(|rule| {
            let schemes: &[&str] = rule.secure.map_or(&[""], |secure| {
                if secure {
                    &["https://", "wss://"]
                } else {
                    &["http://", "ws://"]
                }
            });
            schemes
                .iter()
                .map(|scheme| format!("{scheme}{}", rule.address("")))
        });
        let direct: Vec<_> = ["<-loopback>".into()]
            .into_iter()
            .chain(allowed)
            .chain(self.blocked_addresses())
            .collect();
        let bypass = format!("--proxy-bypass-list={}", direct.join(";"));
        let mut switches = match (egress_proxy, proxy) {
            (Some(egress_proxy), _) => vec![
                format!("--proxy-server=socks5://{egress_proxy}"),
                "--proxy-bypass-list=<-loopback>".into(),
            ],
            _ if !self.allowed.is_empty() => vec![DEAD_PROXY.into(), bypass],
            (_, Some(proxy)) => vec![format!("--proxy-server={proxy}"), bypass],
            // The system's proxy would resolve a blocked host for us.
            _ if !self.is_empty() => vec!["--no-proxy-server".into()],
            _ => Vec::new(),
        };
        if !self.is_empty() || egress_proxy.is_some() {
            switches.extend(
                ["force-webrtc", "webrtc"]
                    .map(|name| format!("--{name}-ip-handling-policy=disable_non_proxied_udp")),
            );
        }
        switches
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
