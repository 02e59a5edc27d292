//! The proxy variables, read as curl reads them.

use std::fmt::{self, Display};
use std::io;
use std::net::IpAddr;

use percent_encoding::percent_decode_str;
use url::Url;

use super::failure::lasting;

/// The variables that can name the proxy for `http` and `ws`, in order of precedence. `HTTP_PROXY`
/// is not one, because a CGI server sets it from a request's `Proxy` header.
pub const PLAIN_VARIABLES: [&str; 3] = ["http_proxy", "all_proxy", "ALL_PROXY"];

/// The same for `https` and `wss`.
pub const TLS_VARIABLES: [&str; 4] = ["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"];

/// The port of a proxy whose URL has none, unless its scheme is `https`.
const DEFAULT_PORT: u16 = 1080;

/// The protocol that a proxy speaks. `Socks4a` and `Socks5h` leave host names to the proxy.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ProxyKind {
    Http,
    Https,
    Socks4,
    Socks4a,
    Socks5,
    Socks5h,
}

/// A proxy that a variable names. It displays without its password.
pub struct Proxy {
    pub kind: ProxyKind,
    /// A name or an address. An IPv6 address is in brackets.
    pub host: String,
    pub port: u16,
    /// The user name and the password.
    pub login: Option<(String, String)>,
    variable: &'static str,
}

impl Proxy {
    /// Returns the proxy for a URL, or `None` if the URL is reached directly.
    pub(super) fn for_url(url: &Url) -> io::Result<Option<Self>> {
        let host = url.host_str().unwrap_or_default();
        if is_excepted(host, &proxy_exceptions()) {
            return Ok(None);
        }
        Self::from_variables(if super::uses_tls(url) {
            &TLS_VARIABLES
        } else {
            &PLAIN_VARIABLES
        })
    }

    /// Reads the first of these variables that has a value. A value that cannot be used is an
    /// error, so that a request never goes around the proxy.
    pub fn from_variables(names: &[&'static str]) -> io::Result<Option<Self>> {
        let Some((variable, value)) = first_set(names) else {
            return Ok(None);
        };
        // The value is not quoted, because it may hold a password.
        Self::parse(variable, &value).map(Some).map_err(|why| {
            lasting(
                format!("{variable} does not name a proxy: {why}"),
                "Write it as http://USER:PASSWORD@HOST:PORT, and percent-encode any of @ / ? # in \
                 the password.",
            )
        })
    }

    fn parse(variable: &'static str, value: &str) -> Result<Self, String> {
        let (scheme, rest) = value.split_once("://").unwrap_or(("http", value));
        let kind = match scheme.to_ascii_lowercase().as_str() {
            "http" => ProxyKind::Http,
            "https" => ProxyKind::Https,
            "socks" | "socks4" => ProxyKind::Socks4,
            "socks4a" => ProxyKind::Socks4a,
            "socks5" => ProxyKind::Socks5,
            "socks5h" => ProxyKind::Socks5h,
            _ => {
                let schemes = "http, https, socks4, socks4a, socks5 or socks5h";
                return Err(format!("its scheme is not {schemes}"));
            }
        };
        // Under its own scheme, the parser would drop a port of 80, which is not the default here.
        let url = Url::parse(&format!("proxy://{rest}")).map_err(|cause| cause.to_string())?;
        if url[url::Position::BeforePath..].contains('@') {
            return Err("it has an @ after its host".into());
        }
        let decode = |part: &str| percent_decode_str(part).decode_utf8_lossy().into_owned();
        let password = url.password().unwrap_or_default();
        let has_login = !url.username().is_empty() || !password.is_empty();
        let default_port = match kind {
            ProxyKind::Https => 443,
            _ => DEFAULT_PORT,
        };
        Ok(Self {
            kind,
            host: url.host_str().ok_or("it has no host")?.into(),
            port: url.port().unwrap_or(default_port),
            login: has_login.then(|| (decode(url.username()), decode(password))),
            variable,
        })
    }

    pub(super) fn is_socks(&self) -> bool {
        !matches!(self.kind, ProxyKind::Http | ProxyKind::Https)
    }
}

impl Display for Proxy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { host, port, .. } = self;
        write!(f, "the proxy {host}:{port} of {}", self.variable)
    }
}

/// Returns the name and value of the first of these variables that is set and not empty.
fn first_set(names: &[&'static str]) -> Option<(&'static str, String)> {
    names.iter().find_map(|name| {
        let value = std::env::var_os(name)?.to_string_lossy().trim().to_owned();
        (!value.is_empty()).then_some((*name, value))
    })
}

/// Returns the entries of `no_proxy`, in lower case and without a dot at either end.
pub fn proxy_exceptions() -> Vec<String> {
    let (_, list) = first_set(&["no_proxy", "NO_PROXY"]).unwrap_or_default();
    split_exceptions(&list)
}

fn split_exceptions(list: &str) -> Vec<String> {
    list.split([',', ' ', '\t'])
        .map(|entry| entry.trim_matches('.').to_ascii_lowercase())
        // A star means every host only if it is the whole list.
        .filter(|entry| !entry.is_empty() && (entry != "*" || list == "*"))
        .collect()
}

/// Returns true if an entry covers the host. A name covers its subdomains, and is never resolved.
fn is_excepted(host: &str, entries: &[String]) -> bool {
    let host = super::without_brackets(host).trim_end_matches('.');
    entries.iter().any(|entry| match host.parse() {
        _ if entry == "*" => true,
        Ok(address) => is_in_range(address, entry).unwrap_or(false),
        Err(_) => host == entry || host.ends_with(&format!(".{entry}")),
    })
}

/// Tests an address against `ADDRESS` or `ADDRESS/BITS`. Returns `None` for any other text.
fn is_in_range(address: IpAddr, range: &str) -> Option<bool> {
    let (network, bits) = range.split_once('/').unwrap_or((range, "0"));
    let (difference, width): (u128, u32) = match (address, network.parse().ok()?) {
        (IpAddr::V4(a), IpAddr::V4(b)) => ((a.to_bits() ^ b.to_bits()).into(), 32),
        (IpAddr::V6(a), IpAddr::V6(b)) => (a.to_bits() ^ b.to_bits(), 128),
        _ => return None,
    };
    // To curl, no bits means the one address.
    match bits.parse().ok()? {
        0 => Some(difference == 0),
        bits => Some(difference >> width.checked_sub(bits)? == 0),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_exception_covers_subdomains_and_ranges() {
        for (host, list, expected) in [
            ("a.corp.test.", "x, .CORP.test", true),
            ("notcorp.test", "corp.test", false),
            ("10.1.2.3", "10.0.0.0/8", true),
            ("11.1.2.3", "10.0.0.0/8,2.3,11.0.0.0/33", false),
            ("[fd00::1]", "fd00::/8", true),
            ("[::1]", "::1", true),
            ("a.test", "*", true),
            ("a.test", "b.test,*", false),
        ] {
            let found = is_excepted(host, &split_exceptions(list));
            assert_eq!(found, expected, "{host} in {list}");
        }
    }

    #[test]
    fn a_port_defaults_as_in_curl() {
        for (value, port) in [("p", 1080), ("http://p:80/", 80), ("HTTPS://p", 443)] {
            assert_eq!(Proxy::parse("all_proxy", value).unwrap().port, port);
        }
    }
}
