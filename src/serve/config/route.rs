//! A route: who may call it, and how a request becomes a workflow's inputs.

use std::cell::RefCell;
use std::sync::Arc;

use axum::http::Method;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::error::{Error, Result, unknown};
use crate::serve::auth::{Provider, Providers};
use crate::serve::section::parse_section;
use crate::workflow::{Workflow, fill};

/// The parts of a request that the templates in a route's `input` can refer to.
const INPUT_SOURCES: [&str; 3] = ["body", "query", "auth"];

/// The HTTP methods that a route can have.
const METHODS: [&str; 5] = ["get", "post", "put", "patch", "delete"];

/// A route as it is written in the config file.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct RouteConfig {
    path: String,
    method: Option<String>,
    require_auth: Option<bool>,
    auth_provider: Option<String>,
    #[serde(default)]
    idempotent: bool,
    subscribable: Option<Subscribable>,
    integrations: Integrations,
    #[serde(rename = "description")]
    _description: Option<String>,
}

/// A route's `subscribable` section.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Subscribable {
    enabled: Option<bool>,
    queue_name: Option<String>,
    estimated_time: Option<Value>,
}

/// A route's `integrations` section.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Integrations {
    actions: Vec<Action>,
}

/// The workflow that a route runs, and the templates for its inputs.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Action {
    r#type: String,
    workflow_id: String,
    workflow_name: Option<String>,
    #[serde(default)]
    input: Map<String, Value>,
}

/// A route that has been checked, with its workflow and its auth provider resolved.
pub struct Route {
    pub path: String,
    pub method: Method,
    /// `None` for a route without auth.
    pub provider: Option<Arc<Provider>>,
    /// Whether a job that was cut short may run again even after it has sent a write.
    pub idempotent: bool,
    /// Whether the reply comes at once and says where to follow the job, instead of waiting for it.
    pub subscribable: bool,
    pub queue: String,
    /// A value that is passed on to the client as it is written.
    pub estimated_time: Option<Value>,
    pub workflow: Workflow,
    pub workflow_name: Option<String>,
    input: Map<String, Value>,
}

impl Route {
    pub(super) fn read(
        json: &Value,
        workflows: &[Workflow],
        providers: &Providers,
    ) -> Result<Self> {
        let config: RouteConfig = parse_section(json)?;
        check_path(&config.path)?;
        let method = config.method.as_deref().unwrap_or("post").to_lowercase();
        let known_method = Method::from_bytes(method.to_uppercase().as_bytes())
            .ok()
            .filter(|_| METHODS.contains(&method.as_str()));
        let Ok([action]) = <[Action; 1]>::try_from(config.integrations.actions) else {
            return Err(Error::invalid(
                "integrations.actions must have exactly one action",
            ));
        };
        if action.r#type != "workflow" {
            return Err(unknown("action type", &action.r#type, ["workflow"]));
        }
        let workflow = workflows
            .iter()
            .find(|workflow| workflow.id == action.workflow_id);
        let workflow = workflow.ok_or_else(|| {
            unknown(
                "workflowId",
                &action.workflow_id,
                workflows.iter().map(|workflow| &*workflow.id),
            )
        })?;
        check_sources(&action.input)?;
        workflow.check_inputs(action.workflow_name.as_deref(), &action.input)?;

        let subscribable = config
            .subscribable
            .filter(|section| section.enabled != Some(false));
        let queue = subscribable
            .as_ref()
            .and_then(|section| section.queue_name.clone())
            .unwrap_or_else(|| "default".into());
        if !is_segment(&queue) {
            return Err(Error::invalid(format!(
                "the queueName {queue:?} may have only letters, digits and - _ . ~"
            )));
        }
        // Auth is the default if there is any, so that an omission cannot leave a route open.
        let requires_auth = config
            .require_auth
            .unwrap_or(config.auth_provider.is_some() || !providers.is_empty());
        let method = known_method.ok_or_else(|| unknown("method", &method, METHODS))?;
        let provider = if requires_auth {
            Some(providers.choose(config.auth_provider.as_deref())?)
        } else {
            None
        };
        Ok(Self {
            path: config.path,
            method,
            provider,
            idempotent: config.idempotent,
            subscribable: subscribable.is_some(),
            queue,
            estimated_time: subscribable.and_then(|section| section.estimated_time),
            workflow: workflow.clone(),
            workflow_name: action.workflow_name,
            input: action.input,
        })
    }

    /// Builds the workflow's inputs from a request. `sources` has a field for each of
    /// [`INPUT_SOURCES`]. An input whose template cannot be filled is left out, and the workflow
    /// decides whether it was required.
    pub fn inputs(&self, sources: &Value) -> Result<Map<String, Value>> {
        let missing = RefCell::new(Vec::new());
        let lookup = |name: &str| {
            let value = value_at(sources, name).cloned();
            if value.is_none() {
                missing.borrow_mut().push(name.to_owned());
            }
            value
        };
        let mut inputs = Map::new();
        for (name, template) in &self.input {
            if let Some(value) = fill(template, &lookup) {
                inputs.insert(name.clone(), value);
            }
        }
        let missing = missing.take();
        match self
            .workflow
            .check_inputs(self.workflow_name.as_deref(), &inputs)
        {
            Ok(()) => Ok(inputs),
            Err(error) if missing.is_empty() => Err(error),
            Err(error) => {
                Err(error.context(format_args!("the request has no {}", missing.join(", "))))
            }
        }
    }
}

/// Returns the value at a path such as `body.items.0`, unless it is missing or null.
fn value_at<'a>(root: &'a Value, path: &str) -> Option<&'a Value> {
    let mut value = root;
    for key in path.split('.') {
        value = match value {
            Value::Array(items) => items.get(key.parse::<usize>().ok()?)?,
            other => other.get(key)?,
        };
    }
    (!value.is_null()).then_some(value)
}

/// Returns true if the text can be one segment of a URL path without any escaping.
fn is_segment(text: &str) -> bool {
    !matches!(text, "" | "." | "..")
        && text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte))
}

/// Refuses a path that is malformed, or that is one of the server's own.
fn check_path(path: &str) -> Result<()> {
    if path != "/"
        && !path
            .strip_prefix('/')
            .is_some_and(|rest| rest.split('/').all(is_segment))
    {
        return Err(Error::invalid(
            "a path is like /a/b, with only letters, digits and - _ . ~ between its slashes",
        )
        .hint("A path has no parameters. Take them from {{query.NAME}} or {{body.NAME}}."));
    }
    if ["/health", "/ws"].contains(&path) || path.starts_with("/queues/") {
        return Err(Error::invalid(
            "/health, /ws and /queues/... are the server's own",
        ));
    }
    Ok(())
}

/// Refuses input templates that refer to anything but [`INPUT_SOURCES`].
fn check_sources(input: &Map<String, Value>) -> Result<()> {
    let unknown_source = RefCell::new(None);
    fill(&input.clone().into(), &|name| {
        if !INPUT_SOURCES.contains(&name.split('.').next().unwrap_or_default()) {
            unknown_source.replace(Some(name.to_owned()));
        }
        Some("".into())
    });
    if let Some(name) = unknown_source.take() {
        let hint = "Use {{body.NAME}}, {{query.NAME}} or {{auth.CLAIM}}. A secret is named in the \
                    workflow file.";
        return Err(Error::invalid(format!("its input cannot use {{{{{name}}}}}")).hint(hint));
    }
    Ok(())
}
