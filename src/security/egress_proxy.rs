//! A SOCKS5 proxy on loopback that keeps the browser away from private addresses.
//!
//! The proxy resolves each name itself and connects to the very address that it checked. A
//! redirect, a WebSocket or a name that resolves differently the second time cannot get round it.

use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::net::{IpAddr, Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream, ToSocketAddrs};
use std::sync::{Arc, Mutex, Weak};
use std::thread;
use std::time::Duration;

use url::Url;

use super::origins::OriginRules;
use super::private_addresses::{PrivateAddressRule, is_public};
use crate::deadline::lock;
use crate::error::{Code, Error, Result};

/// How long the browser may take over the SOCKS handshake, and a server to accept a connection.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);

/// The most failed connections that are remembered until someone asks for them.
const MAX_FAILURES: usize = 100;

/// The most refusals that are reported at once.
const MAX_REPORTED_REFUSALS: usize = 10;

/// The numbers that RFC 1928 defines.
mod socks {
    pub const VERSION: u8 = 5;
    pub const NO_AUTHENTICATION: u8 = 0;
    pub const CONNECT: u8 = 1;
    pub const IPV4: u8 = 1;
    pub const DOMAIN: u8 = 3;
    pub const IPV6: u8 = 4;
    pub const SUCCEEDED: u8 = 0;
    pub const NOT_ALLOWED: u8 = 2;
}

/// What the proxy allows, and which connections have failed.
struct Policy {
    allowed_private: Vec<PrivateAddressRule>,
    origins: OriginRules,
    /// Why each `HOST:PORT` failed. SOCKS has no way to tell the browser.
    failures: Mutex<BTreeMap<String, Error>>,
}

/// A running proxy. It stops listening when it is dropped.
pub struct EgressProxy {
    address: SocketAddr,
    /// `None` only while the proxy is being dropped.
    policy: Option<Arc<Policy>>,
}

impl EgressProxy {
    /// Starts a proxy on a free port. It enforces `origins`, and connects only to public addresses
    /// and those in `allowed_private`.
    pub fn open(allowed_private: Vec<PrivateAddressRule>, origins: OriginRules) -> Result<Self> {
        let failed = |cause| {
            Error::new(
                Code::LaunchFailed,
                format!("cannot listen on loopback for the browser: {cause}"),
            )
        };
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).map_err(failed)?;
        let address = listener.local_addr().map_err(failed)?;
        let policy = Arc::new(Policy {
            allowed_private,
            origins,
            failures: Mutex::default(),
        });
        let weak_policy = Arc::downgrade(&policy);
        thread::Builder::new()
            .spawn(move || accept_clients(&listener, &weak_policy))
            .map_err(failed)?;
        Ok(Self {
            address,
            policy: Some(policy),
        })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Returns and forgets the reason why the proxy did not connect to a URL's host, if it did not.
    pub fn failure_of(&self, url: &str) -> Option<Error> {
        let url = Url::parse(url).ok()?;
        let destination = format!("{}:{}", url.host_str()?, url.port_or_known_default()?);
        lock(&self.policy.as_ref()?.failures).remove(&destination)
    }

    /// Returns the connections that the policy has refused, and forgets every failure.
    pub fn take_refusals(&self) -> Vec<Error> {
        let Some(policy) = &self.policy else {
            return Vec::new();
        };
        let failures = std::mem::take(&mut *lock(&policy.failures));
        failures
            .into_values()
            .filter(|error| error.code == Code::PolicyDenied)
            .take(MAX_REPORTED_REFUSALS)
            .collect()
    }
}

impl Drop for EgressProxy {
    fn drop(&mut self) {
        self.policy = None;
        // This wakes the listening thread, which then finds the policy gone and exits.
        let _ = TcpStream::connect(self.address);
    }
}

impl Policy {
    /// Connects to a `HOST:PORT` if the policy allows it.
    fn connect(&self, destination: &str) -> Result<TcpStream> {
        // The proxy cannot see which scheme a connection is for.
        let allows = |scheme| self.origins.allows(&format!("{scheme}://{destination}"));
        if !allows("http") && !allows("https") {
            return Err(Error::new(
                Code::PolicyDenied,
                format!("the origin rules do not allow {destination}"),
            ));
        }
        let unreachable = |cause| {
            Error::new(
                Code::NavigationFailed,
                format!("cannot reach {destination}: {cause}"),
            )
            .hint("Check the URL, and that its server is running.")
        };
        let host = destination
            .rsplit_once(':')
            .map_or(destination, |(host, _)| host);
        let mut failure = Error::new(
            Code::PolicyDenied,
            format!(
                "{destination} is a loopback, private or link-local address, which is not allowed"
            ),
        );
        for address in destination.to_socket_addrs().map_err(unreachable)? {
            if !self.allows_address(host, address) {
                continue;
            }
            match TcpStream::connect_timeout(&address, CONNECT_TIMEOUT) {
                Ok(server) => return Ok(server),
                Err(cause) => failure = unreachable(cause),
            }
        }
        Err(failure)
    }

    fn allows_address(&self, host: &str, address: SocketAddr) -> bool {
        is_public(address.ip())
            || self
                .allowed_private
                .iter()
                .any(|rule| rule.admits(host, address))
    }

    fn record_failure(&self, destination: String, error: Error) {
        let mut failures = lock(&self.failures);
        if failures.len() < MAX_FAILURES {
            failures.insert(destination, error);
        }
    }
}

/// Serves each client on a thread of its own, until the proxy has been dropped.
fn accept_clients(listener: &TcpListener, policy: &Weak<Policy>) {
    for client in listener.incoming() {
        let Some(policy) = policy.upgrade() else {
            return;
        };
        if let Ok(client) = client {
            let _ = thread::Builder::new().spawn(move || serve(&client, policy));
        }
    }
}

/// Handles one connection from the browser, from the handshake until either side closes.
fn serve(mut client: &TcpStream, policy: Arc<Policy>) -> io::Result<()> {
    let reply = |status| [socks::VERSION, status, 0, socks::IPV4, 0, 0, 0, 0, 0, 0];
    client.set_read_timeout(Some(CONNECT_TIMEOUT))?;
    let destination = read_destination(client)?;
    let server = match policy.connect(&destination) {
        Ok(server) => server,
        Err(error) => {
            policy.record_failure(destination, error);
            drop(policy);
            return client.write_all(&reply(socks::NOT_ALLOWED));
        }
    };
    // An open connection must not keep the listener alive after the proxy has been dropped.
    drop(policy);
    client.write_all(&reply(socks::SUCCEEDED))?;
    client.set_read_timeout(None)?;
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    thread::scope(|scope| {
        thread::Builder::new().spawn_scoped(scope, || relay(client, &server))?;
        relay(&server, client);
        Ok(())
    })
}

/// Copies one direction of a connection, then closes both. A browser never closes only half.
fn relay(mut from: &TcpStream, mut to: &TcpStream) {
    let _ = io::copy(&mut from, &mut to);
    let _ = to.shutdown(Shutdown::Both);
}

/// Performs the handshake up to the client's request, and returns the `HOST:PORT` that it wants.
fn read_destination(mut client: &TcpStream) -> io::Result<String> {
    let [_version] = read_array(client)?;
    let _methods = read_length_prefixed(client)?;
    client.write_all(&[socks::VERSION, socks::NO_AUTHENTICATION])?;
    let [socks::VERSION, socks::CONNECT, _, address_type] = read_array(client)? else {
        return Err(io::ErrorKind::Unsupported.into());
    };
    let host = match address_type {
        socks::IPV4 => IpAddr::from(read_array::<4>(client)?).to_string(),
        socks::DOMAIN => String::from_utf8_lossy(&read_length_prefixed(client)?).into_owned(),
        socks::IPV6 => IpAddr::from(read_array::<16>(client)?).to_string(),
        _ => return Err(io::ErrorKind::Unsupported.into()),
    };
    let port = u16::from_be_bytes(read_array(client)?);
    if host.contains(':') && !host.starts_with('[') {
        Ok(format!("[{host}]:{port}"))
    } else {
        Ok(format!("{host}:{port}"))
    }
}

fn read_array<const N: usize>(mut client: &TcpStream) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    client.read_exact(&mut bytes)?;
    Ok(bytes)
}

/// Reads a length byte, then that many bytes.
fn read_length_prefixed(mut client: &TcpStream) -> io::Result<Vec<u8>> {
    let [length] = read_array(client)?;
    let mut bytes = vec![0; length.into()];
    client.read_exact(&mut bytes)?;
    Ok(bytes)
}
