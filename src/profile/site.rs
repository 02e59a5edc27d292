//! The value of `profile import --domain`: a site whose login is copied.

use std::fmt::{self, Display};
use std::str::FromStr;

use url::{Position, Url};

use super::cookie::Cookie;

/// A host with its subdomains, on any port.
#[derive(Clone, Debug)]
pub struct Site {
    host: String,
    /// The port that was given, as `:3000`, or nothing.
    port: String,
}

impl FromStr for Site {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const EXPECTED: &str = "expected a host, such as example.com or localhost:3000";
        let text = text.trim();
        let address = text.split_once("://").map_or(text, |(_, rest)| rest);
        let address = address.trim_start_matches("*.").trim_start_matches('.');
        let url = Url::parse(&format!("https://{address}")).map_err(|_| EXPECTED)?;
        let host = url.host_str().filter(|host| !host.contains('*'));
        Ok(Self {
            host: host.ok_or(EXPECTED)?.trim_end_matches('.').into(),
            port: url[Position::AfterHost..Position::AfterPort].into(),
        })
    }
}

impl Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.host)
    }
}

impl Site {
    /// Returns true for the site's host and its subdomains. A name without a dot has none, so that
    /// `com` does not stand for half of the web.
    fn has_host(&self, host: &str) -> bool {
        host == self.host || (self.host.contains('.') && host.ends_with(&format!(".{}", self.host)))
    }

    pub fn has_url(&self, url: &Url) -> bool {
        matches!(url.scheme(), "http" | "https")
            && url.host_str().is_some_and(|host| self.has_host(host))
    }

    /// Returns true for the site's own cookies, and for a parent domain's that are sent to it. A
    /// cookie that it set while framed by another site belongs to that other site.
    pub fn has_cookie(&self, cookie: &Cookie) -> bool {
        let is_own_partition = cookie.partition_key.as_ref().is_none_or(|top_level| {
            let (_, host) = top_level.split_once("://").unwrap_or_default();
            self.has_host(host) || self.host.ends_with(&format!(".{host}"))
        });
        is_own_partition
            && (self.has_host(cookie.domain.trim_start_matches('.')) || cookie.is_for(&self.host))
    }

    /// Returns the origins where the site may keep `localStorage`, going by its name and its cookies.
    pub fn likely_origins(&self, cookies: &[Cookie]) -> Vec<String> {
        let mut hosts = vec![self.host.as_str()];
        hosts.extend(cookies.iter().map(|it| it.domain.trim_start_matches('.')));
        hosts.retain(|host| self.has_host(host));
        let mut origins = Vec::new();
        for host in hosts {
            for scheme in ["https", "http"] {
                let url = Url::parse(&format!("{scheme}://{host}{}", self.port));
                origins.extend(url.map(|url| url.origin().ascii_serialization()));
            }
        }
        origins
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_site_has_the_cookies_that_it_is_sent_and_its_subdomains() {
        for (site, domain, partition, expected) in [
            ("Example.test", "www.example.test", None, true),
            ("https://app.example.test/a", ".example.test", None, true),
            ("app.example.test", "example.test", None, false),
            ("app.example.test", "mail.example.test", None, false),
            ("example.test", ".notexample.test", None, false),
            ("test", ".example.test", None, false),
            ("localhost:3000", "localhost", None, true),
            ("a.b.test", "a.b.test", Some("https://b.test"), true),
            ("a.b.test", "a.b.test", Some("https://c.test"), false),
        ] {
            let cookie = Cookie {
                partition_key: partition.map(String::from),
                ..Cookie::new("sid", "1", domain)
            };
            let found = site.parse::<Site>().unwrap().has_cookie(&cookie);
            assert_eq!(found, expected, "{domain} for {site}");
        }
    }
}
