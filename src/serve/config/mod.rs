//! The config file of `browse serve`. All of it is checked before anything listens.

mod limits;
mod route;

use std::path::{Path, PathBuf};

pub use limits::Limits;
pub use route::Route;
use serde::Deserialize;
use serde_json::Value;
use url::{Host, Url};

use super::auth::Providers;
use super::section::parse_section;
use crate::error::{Error, Result};
use crate::files::{parse_json, read_text};
use crate::security::PrivateAddressRule;
use crate::workflow::Workflow;

/// The file as it is written. Sections are left as JSON and parsed one by one, so that an error can
/// name the section.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct ConfigFile {
    workflows: Vec<PathBuf>,
    routes: Vec<Value>,
    auth: Option<Value>,
    limits: Option<Value>,
    allow_private: Vec<String>,
    allow_origins: Vec<String>,
    allow_hosts: Vec<String>,
}

/// A config that has been checked, with its workflows loaded.
#[derive(Default)]
pub struct Config {
    pub routes: Vec<Route>,
    pub limits: Limits,
    /// The private addresses that a job's browser may reach.
    pub allow_private: Vec<PrivateAddressRule>,
    /// The origins whose pages may call a route without auth.
    pub allow_origins: Vec<String>,
    /// The `Host` names, besides loopback's, that are accepted when some route has no auth.
    pub allow_hosts: Vec<String>,
}

impl Config {
    /// Reads and checks a config file. For a `worker` the routes are skipped: each job carries its
    /// workflow, so a worker needs neither the workflow files nor the tokens.
    pub fn read(file: &Path, worker: bool) -> Result<Self> {
        let name = file.display().to_string();
        let json = parse_json(&read_text(file)?, &name)?;
        Self::from_json(&json, file.parent().unwrap_or(Path::new("")), worker)
            .map_err(|error| error.context(name))
    }

    fn from_json(json: &Value, folder: &Path, worker: bool) -> Result<Self> {
        let file: ConfigFile = parse_section(json)?;
        let mut config = Self::default();
        if let Some(limits) = &file.limits {
            config.limits = Limits::read(limits).map_err(|error| error.context("limits"))?;
        }
        for text in &file.allow_private {
            let rule = text
                .parse()
                .map_err(|cause| Error::invalid(format!("allowPrivate: {text:?}: {cause}")))?;
            config.allow_private.push(rule);
        }
        for text in &file.allow_origins {
            config.allow_origins.push(parse_origin(text)?);
        }
        for text in &file.allow_hosts {
            config.allow_hosts.push(parse_host(text)?);
        }
        if !worker {
            config.routes = read_routes(&file, folder)?;
        }
        Ok(config)
    }
}

/// Returns an entry of `allowOrigins` as a browser writes it in the `Origin` header.
fn parse_origin(text: &str) -> Result<String> {
    match Url::parse(text) {
        Ok(url) if url.origin().is_tuple() && url.path() == "/" && !text.contains('*') => {
            Ok(url.origin().ascii_serialization())
        }
        _ => Err(Error::invalid(format!(
            "allowOrigins: {text:?} is not an origin such as https://app.example.com"
        ))),
    }
}

/// Returns an entry of `allowHosts` as a browser writes it in the `Host` header.
fn parse_host(text: &str) -> Result<String> {
    match Host::parse(text) {
        Ok(host) if !text.contains('*') => Ok(host.to_string()),
        _ => Err(Error::invalid(format!(
            "allowHosts: {text:?} is not a host name without a port"
        ))),
    }
}

/// Reads the workflow files, whose paths are relative to `folder` and whose ids must differ.
fn read_workflows(files: &[PathBuf], folder: &Path) -> Result<Vec<Workflow>> {
    let mut workflows: Vec<Workflow> = Vec::new();
    for file in files {
        let workflow = Workflow::read(&folder.join(file))?;
        if workflows.iter().any(|other| other.id == workflow.id) {
            return Err(Error::invalid(format!(
                "{}: another workflow has the id {:?}",
                file.display(),
                workflow.id
            )));
        }
        workflows.push(workflow);
    }
    Ok(workflows)
}

/// Reads the routes, with the auth providers and workflows that they refer to.
fn read_routes(file: &ConfigFile, folder: &Path) -> Result<Vec<Route>> {
    let providers = match &file.auth {
        Some(auth) => Providers::read(auth, folder).map_err(|error| error.context("auth"))?,
        None => Providers::default(),
    };
    let workflows = read_workflows(&file.workflows, folder)?;
    let mut routes: Vec<Route> = Vec::new();
    for (index, json) in file.routes.iter().enumerate() {
        let name = match json["path"].as_str() {
            Some(path) => format!("the route {path}"),
            None => format!("routes[{index}]"),
        };
        let route =
            Route::read(json, &workflows, &providers).map_err(|error| error.context(name))?;
        if routes
            .iter()
            .any(|other| other.path == route.path && other.method == route.method)
        {
            return Err(Error::invalid(format!(
                "two routes are {} {}",
                route.method, route.path
            )));
        }
        routes.push(route);
    }
    if routes.is_empty() {
        return Err(Error::invalid("it has no \"routes\""));
    }
    Ok(routes)
}
