//! A route: who may call it, and how a request becomes a workflow's inputs.

use std::cell::RefCell;
use std::sync::Arc;

use axum::http::Method;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::typed;
use crate::error::{Error, Result, unknown};
use crate::serve::auth::{Provider, Providers};
use crate::workflow::{Workflow, fill};

/// What a route's `input` can draw on.
const SOURCES: [&str; 3] = ["body", "query", "auth"];

const METHODS: [&str; 5] = ["get", "post", "put", "patch", "delete"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Written {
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

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Subscribable {
    enabled: Option<bool>,
    queue_name: Option<String>,
    estimated_time: Option<Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Integrations {
    actions: Vec<Action>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Action {
    r#type: String,
    workflow_id: String,
    workflow_name: Option<String>,
    #[serde(default)]
    input: Map<String, Value>,
}

pub struct Route {
    pub path: String,
    pub method: Method,
    pub provider: Option<Arc<Provider>>,
    pub idempotent: bool,
    /// The reply comes at once, and says where to follow the job.
    pub subscribable: bool,
    pub queue: String,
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
        let written: Written = typed(json)?;
        check_path(&written.path)?;
        let method = written.method.as_deref().unwrap_or("post").to_lowercase();
        let known = Method::from_bytes(method.to_uppercase().as_bytes())
            .ok()
            .filter(|_| METHODS.contains(&method.as_str()));
        let Ok([action]) = <[Action; 1]>::try_from(written.integrations.actions) else {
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
                workflows.iter().map(|it| &*it.id),
            )
        })?;
        check_sources(&action.input)?;
        workflow.check_inputs(action.workflow_name.as_deref(), &action.input)?;

        let subscribable = written.subscribable.filter(|it| it.enabled != Some(false));
        let queue = subscribable
            .as_ref()
            .and_then(|it| it.queue_name.clone())
            .unwrap_or_else(|| "default".into());
        if !is_segment(&queue) {
            return Err(Error::invalid(format!(
                "the queueName {queue:?} may have only letters, digits and - _ . ~"
            )));
        }
        // A forgotten key must not leave a route open on a server that has auth.
        let guarded = written
            .require_auth
            .unwrap_or(written.auth_provider.is_some() || !providers.is_empty());
        Ok(Self {
            path: written.path,
            method: known.ok_or_else(|| unknown("method", &method, METHODS))?,
            provider: guarded
                .then(|| providers.choose(written.auth_provider.as_deref()))
                .transpose()?,
            idempotent: written.idempotent,
            subscribable: subscribable.is_some(),
            queue,
            estimated_time: subscribable.and_then(|it| it.estimated_time),
            workflow: workflow.clone(),
            workflow_name: action.workflow_name,
            input: action.input,
        })
    }

    /// `request` has a field for each source. An input that it cannot fill is left out, for the workflow to judge.
    pub fn inputs(&self, request: &Value) -> Result<Map<String, Value>> {
        let absent = RefCell::new(Vec::new());
        let lookup = |name: &str| {
            let found = name.split('.').try_fold(request, |value, key| match value {
                Value::Array(items) => items.get(key.parse::<usize>().ok()?),
                value => value.get(key),
            });
            let found = found.filter(|value| !value.is_null()).cloned();
            absent
                .borrow_mut()
                .extend(found.is_none().then(|| name.to_owned()));
            found
        };
        let inputs = self
            .input
            .iter()
            .filter_map(|(name, template)| Some((name.clone(), fill(template, &lookup)?)))
            .collect();
        match (
            self.workflow
                .check_inputs(self.workflow_name.as_deref(), &inputs),
            absent.take(),
        ) {
            (Ok(()), _) => Ok(inputs),
            (Err(error), absent) if absent.is_empty() => Err(error),
            (Err(error), absent) => {
                Err(error.context(format_args!("the request has no {}", absent.join(", "))))
            }
        }
    }
}

fn is_segment(text: &str) -> bool {
    !matches!(text, "" | "." | "..")
        && text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte))
}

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

fn check_sources(input: &Map<String, Value>) -> Result<()> {
    let stray = RefCell::new(None);
    fill(&input.clone().into(), &|name| {
        if !SOURCES.contains(&name.split('.').next().unwrap_or_default()) {
            stray.replace(Some(name.to_owned()));
        }
        Some("".into())
    });
    stray.take().map_or(Ok(()), |name| {
        Err(Error::invalid(format!("its input cannot use {{{{{name}}}}}"))
            .hint("Use {{body.NAME}}, {{query.NAME}} or {{auth.CLAIM}}. A secret is named in the workflow file."))
    })
}
