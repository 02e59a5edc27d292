//! Reads the files of `--ca-cert`.

use std::fs;
use std::path::Path;

use super::options::Settings;
use crate::error::{Error, Result};
use crate::files::read_text;
use crate::http::{self, Certificate};

/// A larger file is not tried as one certificate in DER.
const MAX_DER_BYTES: u64 = 64 << 10;

impl Settings {
    /// Makes this process, and the browsers that it starts, trust the certificates of `--ca-cert`.
    /// The files are read once, so a session's later calls may come from another folder.
    pub fn trust_certificates(&self) -> Result<()> {
        if self.ca_cert.is_empty() || !http::named_roots().is_empty() {
            return Ok(());
        }
        let mut certificates = Vec::new();
        for path in &self.ca_cert {
            certificates.extend(read(path).map_err(|error| {
                error.context("--ca-cert").hint(
                    "Expected certificates in PEM, which begin with -----BEGIN CERTIFICATE-----, \
                     or one in DER.",
                )
            })?);
        }
        http::set_named_roots(certificates);
        Ok(())
    }
}

/// Returns the certificates in a file. No error quotes the file, which may hold a key.
fn read(path: &Path) -> Result<Vec<Certificate>> {
    if let Some(certificate) = read_der(path) {
        return Ok(vec![certificate]);
    }
    let name = path.display();
    let mut certificates = Vec::new();
    for (index, parsed) in http::parse_pem(&read_text(path)?).into_iter().enumerate() {
        let damaged = || Error::invalid(format!("certificate {} in {name} is damaged", index + 1));
        certificates.push(parsed.ok_or_else(damaged)?);
    }
    if certificates.is_empty() {
        return Err(Error::invalid(format!("{name} has no certificate")));
    }
    Ok(certificates)
}

/// Reads a file in the binary form that Windows and macOS export as `.cer`.
fn read_der(path: &Path) -> Option<Certificate> {
    let file = path.metadata().ok()?;
    if !file.is_file() || file.len() > MAX_DER_BYTES {
        return None;
    }
    Some(fs::read(path).ok()?.into()).filter(http::is_certificate)
}
