//! Helpers for the HTTP that does not go through a browser: our own client and servers.

use std::sync::Arc;
use std::time::Duration;

use ring::rand::{SecureRandom, SystemRandom};
use rustls::crypto::CryptoProvider;
use ureq::config::ConfigBuilder;
use ureq::typestate::AgentScope;
use url::Host;

use crate::error::{Code, Error, Result};

/// How long a server may take to accept a connection, and then to start its response.
const RESPONSE_TIMEOUT: Duration = Duration::from_secs(30);

/// Returns the cryptography for every TLS connection that we make.
#[expect(
    deprecated,
    reason = "ring lacks post-quantum key exchange, but builds in a fraction of the time"
)]
pub fn cryptography() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

/// Returns the base configuration of an HTTP client. It obeys `HTTPS_PROXY` and its relatives.
pub fn client() -> ConfigBuilder<AgentScope> {
    let tls = ureq::tls::TlsConfig::builder()
        .unversioned_rustls_crypto_provider(cryptography())
        .build();
    ureq::Agent::config_builder()
        .tls_config(tls)
        .timeout_connect(Some(RESPONSE_TIMEOUT))
        .timeout_recv_response(Some(RESPONSE_TIMEOUT))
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
