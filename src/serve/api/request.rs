//! Reads the headers, query and body of a request.

use std::time::Duration;

use axum::body::Body;
use axum::http::{HeaderMap, StatusCode, Uri};
use futures_util::StreamExt;
use serde_json::{Map, Value, json};
use tokio::time::timeout;

use super::error::ApiError;
use crate::files::{parse_json, read_limited};
use crate::serve::auth::Denial;

/// How long a body may take to arrive.
const BODY_TIMEOUT: Duration = Duration::from_secs(30);

/// How long the rest of an oversized body is read and discarded.
const DISCARD_TIMEOUT: Duration = Duration::from_secs(3);

/// Returns a header's value. One that is not ASCII is returned as empty, and not as absent.
pub fn header_text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers
        .get(name)
        .map(|value| value.to_str().unwrap_or_default())
}

/// Returns the token in `Authorization: Bearer TOKEN`.
pub fn bearer_token(headers: &HeaderMap) -> Result<&str, Denial> {
    match header_text(headers, "authorization").and_then(|value| value.split_once(' ')) {
        Some((scheme, token)) if scheme.eq_ignore_ascii_case("bearer") => Ok(token.trim()),
        _ => Err(Denial::BadToken(
            "this route needs the header Authorization: Bearer TOKEN".into(),
        )),
    }
}

/// Returns the query's parameters as an object of strings.
pub fn query_parameters(uri: &Uri) -> Map<String, Value> {
    url::form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes())
        .map(|(name, value)| (name.into(), value.into()))
        .collect()
}

/// Reads a body as JSON. A blank body counts as an empty object.
pub async fn read_json_body(body: Body, max_bytes: u64) -> Result<Value, ApiError> {
    let Ok(bytes) = timeout(BODY_TIMEOUT, read_bytes(body, max_bytes)).await else {
        let message = format!("the body did not arrive within {BODY_TIMEOUT:?}");
        return Err(ApiError::new(
            StatusCode::REQUEST_TIMEOUT,
            "TIMEOUT",
            message,
        ));
    };
    let text =
        read_limited(&bytes?[..], "the body").map_err(|error| ApiError::invalid(error.message))?;
    if text.trim().is_empty() {
        return Ok(json!({}));
    }
    parse_json(&text, "the body").map_err(|error| ApiError::invalid(error.message))
}

async fn read_bytes(body: Body, max_bytes: u64) -> Result<Vec<u8>, ApiError> {
    let mut chunks = body.into_data_stream();
    let mut bytes = Vec::new();
    while let Some(chunk) = chunks.next().await {
        bytes.extend(
            chunk.map_err(|cause| ApiError::invalid(format!("cannot read the body: {cause}")))?,
        );
        if bytes.len() as u64 > max_bytes {
            // Unless the rest is read, a client that is still sending sees a broken connection
            // instead of the error.
            tokio::spawn(timeout(DISCARD_TIMEOUT, async move {
                while let Some(Ok(_)) = chunks.next().await {}
            }));
            let message = format!(
                "the body is over {max_bytes} bytes, the most that limits.bodyBytes allows"
            );
            return Err(ApiError::new(
                StatusCode::PAYLOAD_TOO_LARGE,
                "BODY_TOO_LARGE",
                message,
            ));
        }
    }
    Ok(bytes)
}
