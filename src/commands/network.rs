//! Commands that route requests and list them.

use std::path::Path;

use clap::Args;
use serde_json::{Map, Value, json};

use super::command::{Command, family};
use super::outcome::Outcome;
use super::playwright::{Code, Codegen, NoCode, regexp, value_name};
use super::traits::{Effect, Input, OutputKind, Traits, WaitFor};
use crate::error::{Error, Result};
use crate::formats::{Glob, RequestFilter};
use crate::page;
use crate::page::{Page, TYPED_RESOURCES, guess_type};

family!(Route, Unroute, Requests, Request);

/// Answer, delay or fail the requests that match, in every tab. The latest route wins. `route list` gives the routes
#[derive(Debug, Args)]
#[group(id = "routing")]
pub struct Route {
    #[command(flatten)]
    route: page::Route,
}

impl Route {
    /// Returns true for `route list`, which adds no route.
    fn is_list(&self) -> bool {
        self.route.glob.to_string() == "list"
    }

    /// Returns the call on Playwright's `route` that answers a request in the same way. A route
    /// that only delays, or that sets headers, has no short counterpart.
    fn answer_code(&self, cx: &Codegen<'_>) -> Code {
        let route = &self.route;
        if route.abort {
            return Ok("abort()".into());
        }
        let mut fields = Vec::new();
        if let Some(status) = route.status {
            fields.push(format!("status: {status}"));
        }
        if let Some(body) = &route.body {
            fields.push(format!("body: {}", cx.text(body)));
        }
        if let Some(file) = &route.file {
            fields.push(format!("path: {}", cx.text(&file.to_string_lossy())));
        }
        if let Some(header) = &route.content_type {
            fields.push(format!("contentType: {}", json!(header.value)));
        } else if let Some(body) = &route.body {
            fields.push(format!("contentType: {}", guessed_type_code(body)));
        }
        if fields.is_empty() || !route.header.is_empty() {
            return Err(NoCode::Unsupported);
        }
        Ok(format!("fulfill({{ {} }})", fields.join(", ")))
    }

    fn har_code(&self, har: &Path, cx: &Codegen<'_>) -> String {
        format!(
            "await context.routeFromHAR({}, {{ url: {}, notFound: {} }});",
            cx.text(&har.to_string_lossy()),
            regexp(&self.route.glob),
            value_name(&self.route.not_found.unwrap_or_default())
        )
    }

    /// Returns true if the caller supplies what the page gets, which the page may run as a script.
    fn supplies_content(&self) -> bool {
        let route = &self.route;
        route.body.is_some() || route.file.is_some() || route.har.is_some()
    }
}

/// Returns an expression for the content type that a route would guess for `body`. The guess may
/// depend on the kind of request, so the expression uses the variable `route`.
fn guessed_type_code(body: &str) -> String {
    let usual = guess_type(body, None);
    if usual == "application/json" {
        return json!(usual).to_string();
    }
    let mut by_resource = Map::new();
    for resource in TYPED_RESOURCES {
        let guessed = guess_type(body, Some(resource));
        if guessed != usual {
            by_resource.insert(resource.to_lowercase(), guessed.into());
        }
    }
    format!(
        "{}[route.request().resourceType()] ?? {}",
        Value::from(by_resource),
        json!(usual)
    )
}

impl Command for Route {
    fn traits(&self) -> Traits<'_> {
        Traits {
            wait: WaitFor::SettledIfAnyTab,
            effect: if self.is_list() {
                Effect::None
            } else {
                Effect::OutsidePage
            },
            input: if self.supplies_content() {
                Input::Script
            } else {
                Input::None
            },
            output: OutputKind::Value,
            // Workers can be routed only if requests were being logged when they started.
            needs_request_log: true,
        }
    }

    fn check(&self) -> Result<()> {
        if self.is_list() && self.route.has_options() {
            return Err(Error::invalid(
                "`route list` takes no options; to route a URL that ends in /list, write **/list",
            ));
        }
        Ok(())
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        if self.is_list() {
            Ok(Outcome::data(page.network().list_routes()))
        } else {
            page.network().add_route(self.route.clone()).map(Into::into)
        }
    }

    fn playwright(&self, cx: &Codegen<'_>) -> Code {
        if self.is_list() {
            return Err(NoCode::Unsupported);
        }
        if let Some(har) = &self.route.har {
            return Ok(self.har_code(har, cx));
        }
        Ok(format!(
            "await context.route({}, (route) => route.{});",
            regexp(&self.route.glob),
            self.answer_code(cx)?
        ))
    }
}

/// Remove the route of this pattern, or every route. Gives how many there were
#[derive(Debug, Args)]
pub struct Unroute {
    glob: Option<Glob>,
}

impl Command for Unroute {
    fn traits(&self) -> Traits<'_> {
        Traits {
            wait: WaitFor::SettledIfAnyTab,
            effect: Effect::OutsidePage,
            input: Input::None,
            output: OutputKind::Value,
            needs_request_log: false,
        }
    }

    fn check(&self) -> Result<()> {
        Ok(())
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        page.network()
            .remove_routes(self.glob.as_ref())
            .map(Outcome::data)
    }

    fn playwright(&self, _: &Codegen<'_>) -> Code {
        Ok(match &self.glob {
            Some(glob) => format!("await context.unroute({});", regexp(glob)),
            None => "await context.unrouteAll();".into(),
        })
    }
}

/// The requests and WebSockets of every tab, oldest first, each with `n`, `method`, `url`, `status` and `type`
#[derive(Debug, Args)]
pub struct Requests {
    #[command(flatten)]
    filter: RequestFilter,
}

impl Command for Requests {
    fn traits(&self) -> Traits<'_> {
        Traits {
            wait: WaitFor::SettledIfAnyTab,
            effect: Effect::None,
            input: Input::None,
            output: OutputKind::Value,
            needs_request_log: true,
        }
    }

    fn check(&self) -> Result<()> {
        Ok(())
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        page.network().requests(&self.filter).map(Outcome::data)
    }

    fn playwright(&self, cx: &Codegen<'_>) -> Code {
        cx.only_standalone("await page.requests();")
    }
}

/// The headers and bodies of request number N in `requests`, or a WebSocket's latest messages, with
/// credentials masked
#[derive(Debug, Args)]
pub struct Request {
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    n: u32,
}

impl Command for Request {
    fn traits(&self) -> Traits<'_> {
        Traits {
            wait: WaitFor::SettledIfAnyTab,
            effect: Effect::None,
            input: Input::None,
            output: OutputKind::Value,
            needs_request_log: true,
        }
    }

    fn check(&self) -> Result<()> {
        Ok(())
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        page.network().request(self.n as usize).map(Outcome::data)
    }

    fn playwright(&self, _: &Codegen<'_>) -> Code {
        Err(NoCode::NotNeeded)
    }
}
