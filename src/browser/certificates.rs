//! Makes a browser trust the certificate authorities of `--ca-cert`.
//!
//! The authorities join the browser's own roots, so it still checks every signature, name and date.
//! `--ignore-certificate-errors-spki-list` would be simpler, but it accepts any chain that merely
//! includes the authority's certificate, which is public.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, anyhow, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use super::find::is_shell;
use super::launch::Launch;
use super::preferences::set_preferences;
use crate::error::{Code, Error, Result};
use crate::http::Certificate;
use crate::platform::unix;

/// Prepares the browser that `command` starts. `scratch` is its temporary folder.
pub(super) fn install(launch: &Launch, scratch: &Path, command: &mut Command) -> Result<()> {
    if !is_shell(Path::new(command.get_program())) {
        return set_preference(launch, scratch);
    }
    if launch.roots.is_empty() {
        return Ok(());
    }
    let home = scratch.join("home");
    make_nss_database(launch.roots, &home).map_err(|cause| {
        let chain = cause.context("the headless shell cannot be given --ca-cert");
        Error::from_anyhow(Code::LaunchFailed, chain).hint(
            "Use a full browser, such as Chrome. On Linux, the shell will do once certutil is \
             installed, from the package libnss3-tools or nss-tools.",
        )
    })?;
    command.env("HOME", home);
    Ok(())
}

/// Sets the preference behind a full browser's `CACertificates` policy. A stored profile is cleared
/// of it too, so that one call's trust does not pass to the next.
fn set_preference(launch: &Launch, scratch: &Path) -> Result<()> {
    let encoded = launch.roots.iter().map(|der| BASE64_STANDARD.encode(der));
    let list = if launch.roots.is_empty() {
        Value::Null
    } else {
        encoded.collect()
    };
    let user_data = launch.user_data.as_deref().unwrap_or(scratch);
    set_preferences(user_data, "certificates", &[("ca_certificates", list)])
}

/// Makes the database from which the shell, which has no preferences, takes its roots on Linux.
fn make_nss_database(roots: &[Certificate], home: &Path) -> anyhow::Result<()> {
    ensure!(
        cfg!(target_os = "linux"),
        "it trusts only the system's keychain"
    );
    let folder = home.join(".pki/nssdb");
    unix::create_private_folder(&folder).context("cannot create its database")?;
    // One run of certutil takes all the commands, because a bundle may have hundreds of roots.
    let mut commands = String::from("-N --empty-password\n");
    for (index, root) in roots.iter().enumerate() {
        fs::write(folder.join(format!("{index}.der")), root)?;
        commands += &format!("-A -n root{index} -t C,, -i {index}.der\n");
    }
    fs::write(folder.join("commands"), commands)?;
    let output = Command::new("certutil")
        .args(["-B", "-d", "sql:.", "-i", "commands"])
        .current_dir(&folder)
        .stdin(Stdio::null())
        .output()
        .map_err(|cause| match cause.kind() {
            ErrorKind::NotFound => anyhow!("certutil is not installed"),
            _ => anyhow!("cannot run certutil: {cause}"),
        })?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{}", complaint.trim());
    Ok(())
}
