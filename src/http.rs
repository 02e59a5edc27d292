//! What `browse` needs for HTTP of its own, and not through a browser: a client, and what its servers check.

use std::sync::Arc;
use std::time::Duration;

use ring::rand::{SecureRandom, SystemRandom};
use rustls::crypto::CryptoProvider;
use ureq::config::ConfigBuilder;
use ureq::typestate::AgentScope;
use url::Host;

use crate::error::{Code, Error, Result};

const PATIENCE: Duration = Duration::from_secs(30);

#[expect(
    deprecated,
    reason = "ring lacks post-quantum key exchange, but builds in a fraction of the time"
)]
pub fn cryptography() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

/// It follows the usual proxy variables.
pub fn client() -> ConfigBuilder<AgentScope> {
    let tls = ureq::tls::TlsConfig::builder()
        .unversioned_rustls_crypto_provider(cryptography())
        .build();
    ureq::Agent::config_builder()
        .tls_config(tls)
        .timeout_connect(Some(PATIENCE))
        .timeout_recv_response(Some(PATIENCE))
}

/// Whether a host can only be this machine.
pub fn is_loopback(host: &Host<impl AsRef<str>>) -> bool {
    match host {
        Host::Domain(name) => name.as_ref() == "localhost",
        Host::Ipv4(address) => address.is_loopback(),
        Host::Ipv6(address) => address.is_loopback(),
    }
}

/// Text that cannot be guessed, and so can grant access.
pub fn token(bytes: usize) -> Result<String> {
    let mut random = vec![0; bytes];
    SystemRandom::new()
        .fill(&mut random)
        .map_err(|_| Error::new(Code::Internal, "the system gave no random bytes"))?;
    Ok(hex(&random))
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
