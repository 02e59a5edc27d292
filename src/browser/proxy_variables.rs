//! Gives the proxy variables to a browser.
//!
//! Left to itself, a browser ignores them on macOS and under most Linux desktops. Elsewhere it
//! lets `all_proxy` win, takes an `https://` proxy for a plain one, and drops a password.

use std::net::Ipv6Addr;

use super::launch::Launch;
use crate::http::{self, PLAIN_VARIABLES, Proxy, ProxyKind, TLS_VARIABLES};

/// The proxies that the variables name, each with the scheme of the URLs that it is for.
pub struct VariableProxies(Vec<(&'static str, Proxy)>);

impl VariableProxies {
    /// Reads the variables, unless something else decides where this browser's requests go.
    pub fn for_launch(launch: &Launch) -> Self {
        let is_proxy_switch = |argument: &String| {
            let name = argument.trim_start_matches([' ', '-']);
            name.starts_with("proxy-") || name.starts_with("no-proxy-server")
        };
        let mut proxies = Vec::new();
        if launch.proxy.is_some()
            || launch.egress_proxy.is_some()
            || !launch.origins.is_empty()
            || launch.args.iter().any(is_proxy_switch)
        {
            return Self(proxies);
        }
        // Unlike curl, browsers read `HTTP_PROXY`, and people rely on that.
        let plain = [&PLAIN_VARIABLES[..], &["HTTP_PROXY"]].concat();
        for (scheme, variables) in [("http", &plain[..]), ("https", &TLS_VARIABLES[..])] {
            match Proxy::from_variables(variables) {
                Ok(proxy) => proxies.extend(proxy.map(|proxy| (scheme, proxy))),
                // The browser may understand a value that we do not.
                Err(_) => return Self(Vec::new()),
            }
        }
        Self(proxies)
    }

    /// Returns the user name and password to answer a proxy with. There are none if the proxies
    /// differ in them, because one proxy must not get the other's.
    pub fn login(&self) -> Option<&(String, String)> {
        let login = self.0.first()?.1.login.as_ref()?;
        let is_shared = |(_, proxy): &(_, Proxy)| proxy.login.as_ref() == Some(login);
        self.0.iter().all(is_shared).then_some(login)
    }

    pub(super) fn switches(&self) -> Vec<String> {
        if self.0.is_empty() {
            return Vec::new();
        }
        let mut servers = Vec::new();
        for (scheme, proxy) in &self.0 {
            let protocol = match proxy.kind {
                ProxyKind::Http => "http",
                ProxyKind::Https => "https",
                ProxyKind::Socks4 | ProxyKind::Socks4a => "socks4",
                ProxyKind::Socks5 | ProxyKind::Socks5h => "socks5",
            };
            let Proxy { host, port, .. } = proxy;
            servers.push(format!("{scheme}={protocol}://{host}:{port}"));
        }
        let direct = Vec::from_iter(http::proxy_exceptions().into_iter().map(bypass_rules));
        vec![
            format!("--proxy-server={}", servers.join(";")),
            format!("--proxy-bypass-list={}", direct.join(";")),
        ]
    }
}

/// Returns an entry of `no_proxy` in the browser's syntax, where a name covers no subdomain.
fn bypass_rules(entry: String) -> String {
    if entry.parse::<Ipv6Addr>().is_ok() {
        format!("[{entry}]")
    } else if entry.contains(['/', '*', '<', '[']) {
        entry
    } else {
        format!("{entry};*.{entry}")
    }
}
