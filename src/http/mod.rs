//! Helpers for the HTTP that does not go through a browser: our own client and servers.

mod client;
mod connect;
mod failure;
mod proxy;
mod roots;
mod tls;
mod tunnel;

use std::io::{Read, Write};
use std::time::Duration;

use ring::rand::{SecureRandom, SystemRandom};
use url::{Host, Url};

pub use client::{client, config};
pub use connect::{LocalServers, connect};
pub use failure::remedy;
pub use proxy::{PLAIN_VARIABLES, Proxy, ProxyKind, TLS_VARIABLES, proxy_exceptions};
#[cfg(feature = "serve")]
pub use roots::added_roots;
pub use roots::{Certificate, is_certificate, named_roots, parse_pem, set_named_roots};

use crate::error::{Code, Error, Result};

/// How long a server may take to accept a connection, and then to start its response.
const RESPONSE_TIMEOUT: Duration = Duration::from_secs(30);

/// The bytes of a connection, plain or under TLS.
pub trait Stream: Read + Write + Send {}
impl<T: Read + Write + Send> Stream for T {}

fn uses_tls(url: &Url) -> bool {
    matches!(url.scheme(), "https" | "wss")
}

/// Returns a URL's host without the brackets around an IPv6 address.
fn without_brackets(host: &str) -> &str {
    host.trim_matches(['[', ']'])
}

/// Returns true if the host can only mean this machine.
pub fn is_loopback(host: &Host<impl AsRef<str>>) -> bool {
    match host {
        Host::Domain(name) => name.as_ref() == "localhost",
        Host::Ipv4(address) => address.is_loopback(),
        Host::Ipv6(address) => address.is_loopback(),
    }
}

/// Reads the value of a `Retry-After` header, which is a number of seconds or a date.
pub fn retry_after(value: &str) -> Option<Duration> {
    if let Ok(seconds) = value.trim().parse() {
        return Duration::try_from_secs_f64(seconds).ok();
    }
    let at = chrono::DateTime::parse_from_rfc2822(value.trim()).ok()?;
    (at.to_utc() - chrono::Utc::now()).to_std().ok()
}

/// Returns this many random bytes in hex, for use as an access token.
pub fn token(bytes: usize) -> Result<String> {
    let mut random = vec![0; bytes];
    SystemRandom::new()
        .fill(&mut random)
        .map_err(|_| Error::new(Code::Internal, "the system gave no random bytes"))?;
    Ok(hex(&random))
}

/// Returns the bytes as lower-case hexadecimal.
pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
