//! Opens a connection to a server, directly or through a proxy, with TLS if its URL asks for it.

use std::io::{self, ErrorKind};
use std::net::{SocketAddr, TcpStream, ToSocketAddrs};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use url::{Host, Url};

use super::proxy::{Proxy, ProxyKind};
use super::{Stream, is_loopback, tls, tunnel, uses_tls, without_brackets};

/// Whether the proxy variables apply to a server on this machine, as they do in curl.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LocalServers {
    Direct,
    MayBeProxied,
}

/// An open connection.
pub struct Link {
    pub stream: Box<dyn Stream>,
    /// The socket under the stream, for setting timeouts and for waiting.
    pub socket: TcpStream,
}

/// Connects to a URL's server, through a tunnel if the variables name a proxy for it.
pub fn connect(url: &Url, local_servers: LocalServers) -> io::Result<Link> {
    let proxy = choose_proxy(url, local_servers)?;
    let link = to_server(url, proxy.as_ref(), super::RESPONSE_TIMEOUT)?;
    link.socket.set_read_timeout(None)?;
    link.socket.set_write_timeout(None)?;
    Ok(link)
}

pub(super) fn choose_proxy(url: &Url, local_servers: LocalServers) -> io::Result<Option<Proxy>> {
    if local_servers == LocalServers::Direct && is_this_machine(url) {
        return Ok(None);
    }
    Proxy::for_url(url)
}

/// Returns true if a URL names this machine. Unlike `is_loopback` it accepts 0.0.0.0, which local
/// servers often print as their address.
fn is_this_machine(url: &Url) -> bool {
    url.host().is_some_and(|host| match host {
        Host::Domain(name) if name.ends_with(".localhost") => true,
        Host::Ipv4(address) if address.is_unspecified() => true,
        Host::Ipv6(address) if address.is_unspecified() => true,
        host => is_loopback(&host),
    })
}

/// Connects to a URL's server. `timeout` is the limit on each wait.
pub(super) fn to_server(url: &Url, proxy: Option<&Proxy>, timeout: Duration) -> io::Result<Link> {
    let (Some(host), Some(port)) = (url.host_str(), url.port_or_known_default()) else {
        return Err(io::Error::other("the URL has no host"));
    };
    let mut link = match proxy {
        Some(proxy) => {
            let target = host_for_proxy(proxy, host, timeout)?;
            let mut link = to_proxy(proxy, timeout)?;
            tunnel::open(&mut *link.stream, proxy, &target, port)?;
            link
        }
        None => open_socket(host, port, timeout)?,
    };
    if uses_tls(url) {
        link.stream = tls::start(link.stream, host)?;
    }
    Ok(link)
}

/// Connects to a proxy itself.
pub(super) fn to_proxy(proxy: &Proxy, timeout: Duration) -> io::Result<Link> {
    let mut link = open_socket(&proxy.host, proxy.port, timeout)
        .map_err(|cause| io::Error::other(format!("cannot reach {proxy}: {cause}")))?;
    if proxy.kind == ProxyKind::Https {
        link.stream = tls::start(link.stream, &proxy.host)?;
    }
    Ok(link)
}

/// Returns the host to ask a proxy for: its name, or its address if the proxy takes no names.
fn host_for_proxy(proxy: &Proxy, host: &str, timeout: Duration) -> io::Result<String> {
    if !matches!(proxy.kind, ProxyKind::Socks4 | ProxyKind::Socks5) {
        return Ok(host.into());
    }
    let addresses = resolve(host, 0, timeout)?;
    let address = addresses.iter().min_by_key(|address| address.is_ipv6());
    Ok(address.map_or_else(|| host.into(), |address| address.ip().to_string()))
}

fn open_socket(host: &str, port: u16, timeout: Duration) -> io::Result<Link> {
    let addresses = resolve(host, port, timeout)?;
    let mut failure = io::Error::other(format!("{host} has no address"));
    for address in &addresses {
        // The addresses share the time, so that a silent one does not use it all up.
        match TcpStream::connect_timeout(address, timeout / addresses.len().min(4) as u32) {
            Ok(socket) => {
                socket.set_nodelay(true)?;
                socket.set_read_timeout(Some(timeout))?;
                socket.set_write_timeout(Some(timeout))?;
                let stream = Box::new(socket.try_clone()?);
                return Ok(Link { stream, socket });
            }
            Err(cause) => failure = cause,
        }
    }
    Err(failure)
}

/// Looks up a host's addresses. A name is looked up on a thread, because the system's call takes
/// no timeout.
fn resolve(host: &str, port: u16, timeout: Duration) -> io::Result<Vec<SocketAddr>> {
    if let Ok(address) = without_brackets(host).parse() {
        return Ok(vec![SocketAddr::new(address, port)]);
    }
    let (sender, receiver) = mpsc::channel();
    let name = host.to_owned();
    thread::Builder::new().spawn(move || sender.send((name, port).to_socket_addrs()))?;
    let found = receiver.recv_timeout(timeout);
    Ok(found.map_err(|_| ErrorKind::TimedOut)??.collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_local_server_is_known_by_each_of_its_names() {
        for host in ["localhost", "a.localhost", "127.0.0.2", "[::1]", "0.0.0.0"] {
            assert!(is_this_machine(&format!("http://{host}").parse().unwrap()));
        }
        assert!(!is_this_machine(&"http://localhost.test".parse().unwrap()));
    }
}
