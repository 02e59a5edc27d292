//! TLS for our own connections.

use std::io;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WebPkiServerVerifier, verify_server_name};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{
    CertificateError, ClientConfig, ClientConnection, DigitallySignedStruct, RootCertStore,
    SignatureScheme, StreamOwned,
};

use super::Stream;
use super::failure::lasting;
use super::roots::added_roots;

/// Returns the cryptography for every TLS connection that we make.
#[expect(
    deprecated,
    reason = "ring lacks post-quantum key exchange, but builds in a fraction of the time"
)]
fn cryptography() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

/// Makes the TLS handshake with `host` over a stream, and returns the encrypted stream.
pub(super) fn start(mut stream: Box<dyn Stream>, host: &str) -> io::Result<Box<dyn Stream>> {
    let name = ServerName::try_from(super::without_brackets(host).to_owned())
        .map_err(|_| io::Error::other(format!("{host} is not a name that TLS can check")))?;
    let config = client_config().map_err(io::Error::other)?;
    let mut connection = ClientConnection::new(config.into(), name).map_err(io::Error::other)?;
    while connection.is_handshaking() {
        let progress = connection.complete_io(&mut stream);
        progress.map_err(|error| explain(error, host))?;
    }
    Ok(Box::new(StreamOwned::new(connection, stream)))
}

fn client_config() -> anyhow::Result<ClientConfig> {
    let mut roots = RootCertStore {
        roots: webpki_roots::TLS_SERVER_ROOTS.into(),
    };
    roots.add_parsable_certificates(added_roots().cloned());
    let standard =
        WebPkiServerVerifier::builder_with_provider(roots.into(), cryptography()).build()?;
    Ok(ClientConfig::builder_with_provider(cryptography())
        .with_safe_default_protocol_versions()?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(Verifier { standard }))
        .with_no_client_auth())
}

/// Gives a failed handshake its remedy, if the fault is not the network's.
fn explain(error: io::Error, host: &str) -> io::Error {
    let cause = error.get_ref().and_then(|inner| inner.downcast_ref());
    let fault = match cause {
        Some(rustls::Error::InvalidCertificate(fault)) => fault,
        Some(other) => {
            let remedy = "Check that the server speaks TLS 1.2 or 1.3 on that port.";
            return lasting(format!("no TLS connection to {host}: {other}"), remedy);
        }
        None => return error,
    };
    let is_unknown = matches!(
        fault,
        CertificateError::UnknownIssuer | CertificateError::BadSignature
    );
    if !is_unknown && !is_authority(fault) {
        return lasting(
            format!("the certificate of {host} is not valid: {fault}"),
            "Check the host's name and this machine's clock, or have the certificate replaced.",
        );
    }
    let mut message = format!("the certificate of {host} has an unknown issuer");
    if let Some(Err(cause)) = std::env::var_os("SSL_CERT_FILE").map(std::fs::metadata) {
        message += &format!(", and SSL_CERT_FILE cannot be read: {cause}");
    }
    lasting(
        message,
        "If the issuer is your company's, name its certificate with --ca-cert or SSL_CERT_FILE.",
    )
}

/// Returns true if the fault is that a server showed an authority's certificate as its own.
fn is_authority(fault: &CertificateError) -> bool {
    let CertificateError::Other(other) = fault else {
        return false;
    };
    matches!(
        other.0.downcast_ref(),
        Some(webpki::Error::CaUsedAsEndEntity)
    )
}

/// The standard checks, with one addition that curl and browsers have too: a server may show a
/// trusted certificate itself. `openssl req -x509` marks a self-signed one as an authority's,
/// which the standard checks refuse for a server.
#[derive(Debug)]
struct Verifier {
    standard: Arc<WebPkiServerVerifier>,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        shown: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let standard = &self.standard;
        match standard.verify_server_cert(shown, intermediates, name, ocsp_response, now) {
            // The dates are checked before this fault is found, and the name after it.
            Err(rustls::Error::InvalidCertificate(fault))
                if is_authority(&fault) && added_roots().any(|root| root[..] == shown[..]) =>
            {
                verify_server_name(&ParsedCertificate::try_from(shown)?, name)?;
                Ok(ServerCertVerified::assertion())
            }
            outcome => outcome,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        shown: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.standard.verify_tls12_signature(message, shown, signed)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        shown: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.standard.verify_tls13_signature(message, shown, signed)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.standard.supported_verify_schemes()
    }
}
