//! A SOCKS5 proxy on loopback that connects only to public addresses.
//!
//! It resolves each name itself and connects to the address that it judged, so no redirect, WebSocket or name that changes
//! its answer gets round it.

use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::net::{IpAddr, Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream, ToSocketAddrs};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use super::OriginRules;
use super::private_addresses::{PrivateAddressRule, is_public};
use crate::deadline::lock;
use crate::error::{Code, Error, Result};

const PATIENCE: Duration = Duration::from_secs(15);

/// How many failures are remembered between two calls.
const MOST_FAILURES: usize = 100;

struct Rules {
    allowed: Vec<PrivateAddressRule>,
    origins: OriginRules,
    /// By `HOST:PORT`.
    failures: Mutex<BTreeMap<String, Error>>,
}

/// It stops listening when it is dropped.
pub struct EgressProxy {
    address: SocketAddr,
    rules: Option<Arc<Rules>>,
}

impl EgressProxy {
    pub fn open(allowed: Vec<PrivateAddressRule>, origins: OriginRules) -> Result<Self> {
        let failed = |cause| {
            Error::new(
                Code::LaunchFailed,
                format!("cannot listen on loopback for the browser: {cause}"),
            )
        };
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).map_err(failed)?;
        let (address, rules) = (
            listener.local_addr().map_err(failed)?,
            Arc::new(Rules {
                allowed,
                origins,
                failures: Mutex::default(),
            }),
        );
        let alive = Arc::downgrade(&rules);
        let accept = move || {
            for (client, rules) in listener
                .incoming()
                .map_while(|client| Some((client, alive.upgrade()?)))
            {
                let _ = thread::Builder::new().spawn(move || serve(&client?, rules));
            }
        };
        thread::Builder::new().spawn(accept).map_err(failed)?;
        Ok(Self {
            address,
            rules: Some(rules),
        })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Why a URL's host was not reached, if it was not.
    pub fn failure_of(&self, url: &str) -> Option<Error> {
        let url = url::Url::parse(url).ok()?;
        lock(&self.rules.as_ref()?.failures).remove(&format!(
            "{}:{}",
            url.host_str()?,
            url.port_or_known_default()?
        ))
    }

    /// What has been refused since the last time.
    pub fn take_refusals(&self) -> Vec<Error> {
        let failures = self
            .rules
            .iter()
            .flat_map(|rules| std::mem::take(&mut *lock(&rules.failures)).into_values());
        failures
            .filter(|error| error.code == Code::PolicyDenied)
            .take(10)
            .collect()
    }
}

impl Drop for EgressProxy {
    fn drop(&mut self) {
        self.rules = None;
        // The listening thread notices at its next connection.
        let _ = TcpStream::connect(self.address);
    }
}

impl Rules {
    /// `place` is `HOST:PORT`.
    fn connect(&self, place: &str) -> Result<TcpStream> {
        if !["http", "https"]
            .iter()
            .any(|scheme| self.origins.allows(&format!("{scheme}://{place}")))
        {
            return Err(Error::new(
                Code::PolicyDenied,
                format!("the origin rules do not allow {place}"),
            ));
        }
        let unreachable = |cause| {
            Error::new(
                Code::NavigationFailed,
                format!("cannot reach {place}: {cause}"),
            )
            .hint("Check the URL, and that its server is running.")
        };
        let host = place.rsplit_once(':').map_or(place, |(host, _)| host);
        let admitted = |address: &SocketAddr| {
            is_public(address.ip()) || self.allowed.iter().any(|rule| rule.admits(host, *address))
        };
        let mut failure = Error::new(
            Code::PolicyDenied,
            format!("{place} is a loopback, private or link-local address, which is not allowed"),
        );
        for address in place
            .to_socket_addrs()
            .map_err(unreachable)?
            .filter(admitted)
        {
            match TcpStream::connect_timeout(&address, PATIENCE) {
                Ok(server) => return Ok(server),
                Err(cause) => failure = unreachable(cause),
            }
        }
        Err(failure)
    }
}

fn bytes<const N: usize>(mut client: &TcpStream) -> io::Result<[u8; N]> {
    let mut read = [0; N];
    client.read_exact(&mut read).map(|()| read)
}

/// As many bytes as the first one says.
fn counted(mut client: &TcpStream) -> io::Result<Vec<u8>> {
    let mut read = vec![0; bytes::<1>(client)?[0].into()];
    client.read_exact(&mut read).map(|()| read)
}

/// The `HOST:PORT` that a client wants to connect to, by RFC 1928.
fn negotiate(mut client: &TcpStream) -> io::Result<String> {
    let (_version, _methods) = (bytes::<1>(client)?, counted(client)?);
    client.write_all(&[5, 0])?;
    let host = match bytes(client)? {
        [5, 1, _, 1] => IpAddr::from(bytes::<4>(client)?).to_string(),
        [5, 1, _, 3] => String::from_utf8_lossy(&counted(client)?).into_owned(),
        [5, 1, _, 4] => IpAddr::from(bytes::<16>(client)?).to_string(),
        _ => return Err(io::ErrorKind::Unsupported.into()),
    };
    let port = u16::from_be_bytes(bytes(client)?);
    Ok(if host.contains(':') && !host.starts_with('[') {
        format!("[{host}]:{port}")
    } else {
        format!("{host}:{port}")
    })
}

fn serve(mut client: &TcpStream, rules: Arc<Rules>) -> io::Result<()> {
    client.set_read_timeout(Some(PATIENCE))?;
    let place = negotiate(client)?;
    let server = rules.connect(&place).map_err(|error| {
        let mut failures = lock(&rules.failures);
        (failures.len() < MOST_FAILURES).then(|| failures.insert(place, error));
    });
    drop(rules);
    client.write_all(&[
        5,
        if server.is_ok() { 0 } else { 2 },
        0,
        1,
        0,
        0,
        0,
        0,
        0,
        0,
    ])?;
    let Ok(server) = server else { return Ok(()) };
    client
        .set_read_timeout(None)
        .and(client.set_nodelay(true))
        .and(server.set_nodelay(true))?;
    // A browser never closes half of a connection, so either side's end is the end of both.
    let pass = |mut from: &TcpStream, mut to: &TcpStream| {
        let _ = io::copy(&mut from, &mut to);
        let _ = to.shutdown(Shutdown::Both);
    };
    thread::scope(|scope| {
        thread::Builder::new()
            .spawn_scoped(scope, || pass(client, &server))
            .map(|_| pass(&server, client))
    })
}
