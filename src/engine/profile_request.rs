//! The arguments of `browse profile`. The doc comments of arguments are their help text.

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};

use super::step_source::StepSource;
use crate::error::{Error, Result};
use crate::page::Address;
use crate::profile::{Name, Site};

#[derive(Debug, Subcommand)]
pub enum ProfileAction {
    /// Make a profile. With --url, a person logs in through a window. With --commands, the steps
    /// log in. With neither, the profile is empty
    Create(Login),
    /// Log in again to a profile that exists, in a window or with --commands
    Login(Login),
    /// List every profile, in `profiles`
    List,
    /// Show a profile's sites, and its cookies' names and expiry, in `profile`
    Show(Named),
    /// Remove a profile that is not in use
    Delete(Named),
    /// Write a profile's cookies and localStorage to a private file, as Playwright's storageState
    Export(Transfer),
    /// Add a storageState file or a Netscape cookies.txt to a profile, creating the profile if
    /// needed. With --cdp and --domain, copy those sites' login from a running browser
    Import(Import),
}

#[derive(Debug, Args)]
pub struct Named {
    /// The profile's name
    #[arg(value_name = "NAME")]
    positional: Option<String>,
    /// The same, as a flag
    #[arg(long)]
    name: Option<String>,
}

#[derive(Debug, Args)]
pub struct Login {
    #[command(flatten)]
    pub named: Named,
    /// The page to start at
    #[arg(long)]
    pub url: Option<Address>,
    #[command(flatten)]
    pub source: StepSource,
}

#[derive(Debug, Args)]
pub struct Transfer {
    #[command(flatten)]
    pub named: Named,
    /// The file
    #[arg(value_name = "FILE")]
    path: Option<PathBuf>,
    /// The same, as a flag
    #[arg(long, conflicts_with = "path")]
    file: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub struct Import {
    #[command(flatten)]
    pub transfer: Transfer,
    /// With --cdp: a site whose login is copied, with its subdomains. May be repeated
    #[arg(long, value_name = "HOST", value_delimiter = ',')]
    pub domain: Vec<Site>,
}

impl Named {
    pub fn name(&self) -> Result<Name> {
        let Some(name) = self.name.as_ref().or(self.positional.as_ref()) else {
            return Err(Error::invalid("the profile's name is needed"));
        };
        name.parse()
            .map_err(|why| Error::invalid(format!("{name:?} cannot name a profile: {why}")))
    }
}

impl Transfer {
    pub fn file(&self) -> Result<&Path> {
        if let Some(file) = self.file.as_ref().or(self.path.as_ref()) {
            return Ok(file);
        }
        // When the name is given as `--name`, the first positional argument is the file.
        match (&self.named.name, &self.named.positional) {
            (Some(_), Some(file)) => Ok(Path::new(file)),
            _ => Err(Error::invalid("a file is needed, after the profile's name")),
        }
    }
}
