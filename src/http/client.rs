//! Our HTTP client: ureq, over the connections of `connect.rs`.
//!
//! ureq's own connections will not do. It picks one proxy for every scheme and every redirect, and
//! asks for a tunnel even for plain HTTP, which most proxies allow only to port 443.

use std::fmt::{self, Debug};
use std::io::{self, ErrorKind};
use std::sync::Mutex;
use std::time::Duration;

use ureq::config::{Config, ConfigBuilder};
use ureq::http::Uri;
use ureq::typestate::AgentScope;
use ureq::unversioned::resolver::{ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{
    Buffers, ConnectionDetails, Connector, LazyBuffers, NextTimeout, Transport,
};
use ureq::{Agent, Error};
use url::Url;

use super::connect::{Link, LocalServers, choose_proxy, to_proxy, to_server};
use super::{RESPONSE_TIMEOUT, tunnel, uses_tls};
use crate::deadline::lock;

/// Returns the base configuration for [`client`].
pub fn config() -> ConfigBuilder<AgentScope> {
    Agent::config_builder()
        .proxy(None)
        .timeout_connect(Some(RESPONSE_TIMEOUT))
        .timeout_recv_response(Some(RESPONSE_TIMEOUT))
}

/// Returns a client that trusts our certificate authorities and obeys the proxy variables.
pub fn client(config: ConfigBuilder<AgentScope>, local_servers: LocalServers) -> Agent {
    Agent::with_parts(config.build(), OwnConnector { local_servers }, NoResolver)
}

/// Leaves host names to the connector, since behind a proxy they may not resolve here.
#[derive(Debug)]
struct NoResolver;

impl Resolver for NoResolver {
    fn resolve(&self, _: &Uri, _: &Config, _: NextTimeout) -> Result<ResolvedSocketAddrs, Error> {
        Ok(self.empty())
    }
}

#[derive(Debug)]
struct OwnConnector {
    local_servers: LocalServers,
}

impl Connector for OwnConnector {
    type Out = OwnTransport;

    fn connect(
        &self,
        details: &ConnectionDetails<'_>,
        _: Option<()>,
    ) -> Result<Option<OwnTransport>, Error> {
        let url = Url::parse(&details.uri.to_string()).map_err(io::Error::other)?;
        let timeout = time_left(details.timeout)?.unwrap_or(RESPONSE_TIMEOUT);
        let mut forwarding = None;
        let link = match choose_proxy(&url, self.local_servers)? {
            Some(proxy) if !proxy.is_socks() && !uses_tls(&url) => {
                forwarding = Some(Forwarding {
                    origin: url.origin().ascii_serialization(),
                    authorization: tunnel::authorization(&proxy),
                });
                to_proxy(&proxy, timeout)
            }
            proxy => to_server(&url, proxy.as_ref(), timeout),
        };
        let config = details.config;
        Ok(Some(OwnTransport {
            link: Mutex::new(link.map_err(|cause| convert(cause, details.timeout))?),
            buffers: LazyBuffers::new(config.input_buffer_size(), config.output_buffer_size()),
            forwarding,
            is_tls: uses_tls(&url),
        }))
    }
}

/// What a plain request needs for an HTTP proxy to forward it.
struct Forwarding {
    origin: String,
    authorization: String,
}

impl Forwarding {
    /// Puts the whole URL in a request's first line, and the proxy's login after that line.
    fn rewrite(&self, request: &[u8]) -> Vec<u8> {
        let after = |mark: u8| {
            let found = request.iter().position(|byte| *byte == mark);
            found.map_or(request.len(), |index| index + 1)
        };
        let (first_line, rest) = request.split_at(after(b'\n'));
        let (method, path) = first_line.split_at(after(b' ').min(first_line.len()));
        let (origin, login) = (self.origin.as_bytes(), self.authorization.as_bytes());
        [method, origin, path, login, rest].concat()
    }
}

/// A connection that carries one request.
struct OwnTransport {
    /// The lock is there only because ureq wants a transport to be `Sync`.
    link: Mutex<Link>,
    buffers: LazyBuffers,
    /// It is taken when the request's first line is sent.
    forwarding: Option<Forwarding>,
    is_tls: bool,
}

impl Debug for OwnTransport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("OwnTransport")
    }
}

impl Transport for OwnTransport {
    fn buffers(&mut self) -> &mut dyn Buffers {
        &mut self.buffers
    }

    fn transmit_output(&mut self, amount: usize, timeout: NextTimeout) -> Result<(), Error> {
        let Link { stream, socket } = &mut *lock(&self.link);
        // macOS refuses a timeout once the server has closed, and then nothing can block.
        let _ = socket.set_write_timeout(time_left(timeout)?);
        let output = &self.buffers.output()[..amount];
        let sent = match self.forwarding.take() {
            Some(forwarding) => stream.write_all(&forwarding.rewrite(output)),
            None => stream.write_all(output),
        };
        sent.and_then(|()| stream.flush())
            .map_err(|cause| convert(cause, timeout))
    }

    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, Error> {
        let Link { stream, socket } = &mut *lock(&self.link);
        let _ = socket.set_read_timeout(time_left(timeout)?);
        loop {
            match stream.read(self.buffers.input_append_buf()) {
                Ok(amount) => {
                    self.buffers.input_appended(amount);
                    return Ok(amount > 0);
                }
                Err(cause) if cause.kind() == ErrorKind::Interrupted => {}
                Err(cause) => return Err(convert(cause, timeout)),
            }
        }
    }

    /// ureq asks this before it uses a connection again.
    fn is_open(&mut self) -> bool {
        false
    }

    fn is_tls(&self) -> bool {
        self.is_tls
    }
}

/// Returns the time that is left, or `None` if there is no limit. Fails if the time is up.
fn time_left(timeout: NextTimeout) -> Result<Option<Duration>, Error> {
    if timeout.after.is_zero() {
        return Err(Error::Timeout(timeout.reason));
    }
    Ok(timeout.not_zero().map(|left| *left))
}

fn convert(cause: io::Error, timeout: NextTimeout) -> Error {
    match cause.kind() {
        ErrorKind::WouldBlock | ErrorKind::TimedOut => Error::Timeout(timeout.reason),
        _ => Error::Io(cause),
    }
}
