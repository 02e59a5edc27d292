//! What web pages may do.
//!
//! A token or a job's id is never sent by a browser on its own, so any page may use what needs one. A route without
//! auth is guarded only by being on loopback, which every page in the user's browser can reach.

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::{Refusal, Shared};
use crate::serve::config::Config;

pub fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers
        .get(name)
        .map(|value| value.to_str().unwrap_or_default())
}

pub async fn admit(State(api): Shared, request: Request, next: Next) -> Response {
    if let Err(refusal) = check_host(&api.config, request.headers()) {
        return refusal.into_response();
    }
    let mut response = if request.method() == Method::OPTIONS {
        preflight(request.headers())
    } else {
        next.run(request).await
    };
    for (name, value) in [
        (header::ACCESS_CONTROL_ALLOW_ORIGIN, "*"),
        (header::ACCESS_CONTROL_EXPOSE_HEADERS, "Retry-After"),
        (header::CACHE_CONTROL, "no-store"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ] {
        response
            .headers_mut()
            .insert(name, HeaderValue::from_static(value));
    }
    response
}

/// It grants nothing: the request itself is judged, and its page can then read why it was refused.
fn preflight(headers: &HeaderMap) -> Response {
    let allowed = [
        (
            header::ACCESS_CONTROL_ALLOW_METHODS,
            "GET, POST, PUT, PATCH, DELETE",
        ),
        (header::ACCESS_CONTROL_MAX_AGE, "600"),
    ];
    let mut response = (StatusCode::NO_CONTENT, allowed).into_response();
    let asked = headers.get(header::ACCESS_CONTROL_REQUEST_HEADERS).cloned();
    response
        .headers_mut()
        .extend(asked.map(|names| (header::ACCESS_CONTROL_ALLOW_HEADERS, names)));
    response
}

/// A site can point its own name at loopback, and its pages then count as ours.
fn check_host(config: &Config, headers: &HeaderMap) -> Result<(), Refusal> {
    let authority = text(headers, "host").and_then(|host| host.parse::<Authority>().ok());
    let host = authority
        .map(|it| it.host().to_lowercase())
        .unwrap_or_default();
    let is_loopback = url::Host::parse(&host).is_ok_and(|host| crate::http::is_loopback(&host));
    if is_loopback
        || config.allow_hosts.contains(&host)
        || config.routes.iter().all(|route| route.provider.is_some())
    {
        return Ok(());
    }
    Err(Refusal::forbidden(
        "a server with a route without auth answers only to loopback's names and those in allowHosts",
    ))
}

/// For a route without auth. An image or a link sends no `Origin`, but says that a page caused it.
pub fn check_page(config: &Config, headers: &HeaderMap) -> Result<(), Refusal> {
    let admitted = match text(headers, "origin") {
        Some(origin) => config.allow_origins.iter().any(|allowed| allowed == origin),
        None => matches!(
            text(headers, "sec-fetch-site"),
            None | Some("none" | "same-origin")
        ),
    };
    if admitted {
        Ok(())
    } else {
        Err(Refusal::forbidden(
            "only a page in allowOrigins may call a route without auth",
        ))
    }
}
