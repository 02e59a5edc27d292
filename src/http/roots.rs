//! The certificate authorities that our own connections trust: Mozilla's, which are built in, the
//! system's, and those of `--ca-cert`.

use std::sync::{LazyLock, OnceLock};

use encoding_rs::UTF_8;
use rustls::RootCertStore;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use tracing::debug;

pub type Certificate = CertificateDer<'static>;

/// The certificates of `--ca-cert`. They hold for the whole process, as `SSL_CERT_FILE` does.
static NAMED: OnceLock<Vec<Certificate>> = OnceLock::new();

/// The system's certificates. They are read for the first TLS connection, which most calls lack.
static SYSTEM: LazyLock<Vec<Certificate>> = LazyLock::new(read_system_roots);

/// Sets the certificates of `--ca-cert`. Only the first call in a process counts.
pub fn set_named_roots(certificates: Vec<Certificate>) {
    NAMED.get_or_init(|| certificates);
}

/// Returns the certificates of `--ca-cert`.
pub fn named_roots() -> &'static [Certificate] {
    NAMED.get().map_or(&[], Vec::as_slice)
}

/// Returns the certificates that are trusted besides the built-in ones.
pub fn added_roots() -> impl Iterator<Item = &'static Certificate> {
    named_roots().iter().chain(SYSTEM.iter())
}

/// Reads the system's store, or in its place `SSL_CERT_FILE` and `SSL_CERT_DIR`.
fn read_system_roots() -> Vec<Certificate> {
    let found = rustls_native_certs::load_native_certs();
    for error in found.errors {
        debug!("some of the system's certificates cannot be read: {error}");
    }
    let mut certificates = found.certs;
    // The library misses a certificate that is indented or follows a byte-order mark.
    if let Some(Ok(bytes)) = std::env::var_os("SSL_CERT_FILE").map(std::fs::read) {
        certificates.extend(parse_pem(&UTF_8.decode(&bytes).0).into_iter().flatten());
    }
    certificates.retain(is_certificate);
    certificates.sort_by(|a, b| a[..].cmp(&b[..]));
    certificates.dedup();
    certificates
}

/// Returns true if the bytes are an X.509 certificate in DER.
pub fn is_certificate(bytes: &Certificate) -> bool {
    RootCertStore::empty().add(bytes.clone()).is_ok()
}

/// Returns each certificate in a PEM text, with `None` for one that is damaged. Keys, and any text
/// between the certificates, are passed over.
pub fn parse_pem(text: &str) -> Vec<Option<Certificate>> {
    const BEGIN: &str = "-----BEGIN CERTIFICATE-----";
    const END: &str = "-----END CERTIFICATE-----";
    let parse = |section: &str| {
        // Copying and joining files indents lines and loses line breaks, so both are made anew.
        let base64: String = section.split_once(END)?.0.split_whitespace().collect();
        let pem = format!("{BEGIN}\n{base64}\n{END}\n");
        let certificate = Certificate::from_pem_slice(pem.as_bytes()).ok();
        certificate.filter(is_certificate)
    };
    text.split(BEGIN).skip(1).map(parse).collect()
}
