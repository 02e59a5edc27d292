//! Decides what web pages may do with the server.
//!
//! A browser never sends a token or a job's id of its own accord, so any page may call what needs
//! one. A route without auth is protected only by being on loopback, which every page in the
//! user's browser can reach, so for such routes the `Host` and `Origin` headers are checked.

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use url::Host;

use super::error::ApiError;
use super::request::header_text;
use super::state::ApiState;
use crate::http::is_loopback;
use crate::serve::config::Config;

/// Checks every request's `Host`, answers preflight requests, and adds the CORS and caching headers
/// to responses.
pub async fn middleware(State(api): ApiState, request: Request, next: Next) -> Response {
    if let Err(error) = check_host(&api.config, request.headers()) {
        return error.into_response();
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

/// Answers a preflight request by allowing everything. That grants nothing, since the real request
/// is checked, and it lets the page read why that was refused.
fn preflight(headers: &HeaderMap) -> Response {
    let allowed = [
        (
            header::ACCESS_CONTROL_ALLOW_METHODS,
            "GET, POST, PUT, PATCH, DELETE",
        ),
        (header::ACCESS_CONTROL_MAX_AGE, "600"),
    ];
    let mut response = (StatusCode::NO_CONTENT, allowed).into_response();
    if let Some(names) = headers.get(header::ACCESS_CONTROL_REQUEST_HEADERS) {
        response
            .headers_mut()
            .insert(header::ACCESS_CONTROL_ALLOW_HEADERS, names.clone());
    }
    response
}

/// Refuses an unknown `Host` if any route lacks auth. A site can point its own name at loopback
/// (DNS rebinding), and its pages would then have the server's origin.
fn check_host(config: &Config, headers: &HeaderMap) -> Result<(), ApiError> {
    let authority = header_text(headers, "host").and_then(|host| host.parse::<Authority>().ok());
    let host = authority
        .map(|authority| authority.host().to_lowercase())
        .unwrap_or_default();
    if Host::parse(&host).is_ok_and(|host| is_loopback(&host))
        || config.allow_hosts.contains(&host)
        || config.routes.iter().all(|route| route.provider.is_some())
    {
        return Ok(());
    }
    Err(ApiError::forbidden(
        "this server has a route without auth, so the Host header must be a loopback name or be \
         in allowHosts",
    ))
}

/// Refuses a request from a page that is not in `allowOrigins`. It is used for routes without auth.
/// An image or a link sends no `Origin`, but `Sec-Fetch-Site` shows that a page caused it.
pub fn check_origin(config: &Config, headers: &HeaderMap) -> Result<(), ApiError> {
    let allowed_page = match header_text(headers, "origin") {
        Some(origin) => config.allow_origins.iter().any(|allowed| allowed == origin),
        None => matches!(
            header_text(headers, "sec-fetch-site"),
            None | Some("none" | "same-origin")
        ),
    };
    if allowed_page {
        Ok(())
    } else {
        Err(ApiError::forbidden(
            "only a page in allowOrigins may call a route without auth",
        ))
    }
}
