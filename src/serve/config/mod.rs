//! The config file. All of it is checked before anything listens.

mod limits;
mod route;

use std::path::{Path, PathBuf};

pub use limits::Limits;
pub use route::Route;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::Url;

use super::auth::Providers;
use crate::error::{Error, Result};
use crate::files::{parse_json, read_text};
use crate::security::PrivateAddressRule;
use crate::workflow::Workflow;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Written {
    workflows: Vec<PathBuf>,
    routes: Vec<Value>,
    auth: Option<Value>,
    limits: Option<Value>,
    allow_private: Vec<String>,
    allow_origins: Vec<String>,
    allow_hosts: Vec<String>,
}

#[derive(Default)]
pub struct Config {
    pub routes: Vec<Route>,
    pub limits: Limits,
    pub allow_private: Vec<PrivateAddressRule>,
    /// The pages that may call a route without auth.
    pub allow_origins: Vec<String>,
    /// The names, besides loopback's, under which a server with such a route answers.
    pub allow_hosts: Vec<String>,
}

/// Reads a part of the file into its struct.
pub fn typed<T: DeserializeOwned>(json: &Value) -> Result<T> {
    if !json.is_object() {
        return Err(Error::invalid("expected a JSON object"));
    }
    T::deserialize(json).map_err(|cause| Error::invalid(cause.to_string()))
}

impl Config {
    /// A worker is given each job's workflow, so it needs neither the workflow files nor the tokens.
    pub fn read(file: &Path, worker: bool) -> Result<Self> {
        let name = file.display().to_string();
        let json = parse_json(&read_text(file)?, &name)?;
        Self::from_json(&json, file.parent().unwrap_or(Path::new("")), worker)
            .map_err(|error| error.context(name))
    }

    fn from_json(json: &Value, folder: &Path, worker: bool) -> Result<Self> {
        let written: Written = typed(json)?;
        let private = |text: &String| {
            text.parse()
                .map_err(|cause| Error::invalid(format!("allowPrivate: {text:?}: {cause}")))
        };
        Ok(Self {
            limits: written
                .limits
                .as_ref()
                .map_or(Ok(Limits::default()), Limits::read)
                .map_err(|it| it.context("limits"))?,
            allow_private: written
                .allow_private
                .iter()
                .map(private)
                .collect::<Result<_>>()?,
            allow_origins: written
                .allow_origins
                .iter()
                .map(|text| origin(text))
                .collect::<Result<_>>()?,
            allow_hosts: written
                .allow_hosts
                .iter()
                .map(|text| host(text))
                .collect::<Result<_>>()?,
            routes: if worker {
                Vec::new()
            } else {
                routes(&written, folder)?
            },
        })
    }
}

fn origin(text: &str) -> Result<String> {
    let url = Url::parse(text)
        .ok()
        .filter(|url| url.origin().is_tuple() && url.path() == "/" && !text.contains('*'));
    url.map(|url| url.origin().ascii_serialization())
        .ok_or_else(|| {
            Error::invalid(format!(
                "allowOrigins: {text:?} is not an origin such as https://app.example.com"
            ))
        })
}

fn host(text: &str) -> Result<String> {
    let host = url::Host::parse(text)
        .ok()
        .filter(|_| !text.contains('*'))
        .map(|host| host.to_string());
    host.ok_or_else(|| {
        Error::invalid(format!(
            "allowHosts: {text:?} is not a host name without a port"
        ))
    })
}

fn routes(written: &Written, folder: &Path) -> Result<Vec<Route>> {
    let providers = written
        .auth
        .as_ref()
        .map(|json| Providers::read(json, folder))
        .transpose();
    let providers = providers
        .map_err(|error| error.context("auth"))?
        .unwrap_or_default();
    let mut workflows: Vec<Workflow> = Vec::new();
    for file in &written.workflows {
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
    let mut routes: Vec<Route> = Vec::new();
    for (index, json) in written.routes.iter().enumerate() {
        let place = json["path"].as_str().map_or_else(
            || format!("routes[{index}]"),
            |path| format!("the route {path}"),
        );
        let route =
            Route::read(json, &workflows, &providers).map_err(|error| error.context(place))?;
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
        Err(Error::invalid("it has no \"routes\""))
    } else {
        Ok(routes)
    }
}
