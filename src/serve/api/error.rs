//! The error responses of the HTTP server.

use axum::Json;
use axum::http::{HeaderName, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use crate::serve::auth::Denial;
use crate::serve::log::log;

/// The response to a request that was not carried out.
pub struct ApiError {
    status: StatusCode,
    code: &'static str,
    message: String,
    /// An extra response header. It is boxed to keep a `Result` with this error small.
    header: Option<Box<(HeaderName, String)>>,
}

impl ApiError {
    pub fn new(status: StatusCode, code: &'static str, message: impl Into<String>) -> Self {
        Self {
            status,
            code,
            message: message.into(),
            header: None,
        }
    }

    fn with_header(self, name: HeaderName, value: &str) -> Self {
        Self {
            header: Some(Box::new((name, value.into()))),
            ..self
        }
    }

    /// Adds a `Retry-After` header.
    pub fn retry_later(self) -> Self {
        self.with_header(header::RETRY_AFTER, "5")
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "INVALID_REQUEST", message)
    }

    pub fn forbidden(message: impl Into<String>) -> Self {
        Self::new(StatusCode::FORBIDDEN, "FORBIDDEN", message)
    }

    pub fn not_found(message: impl Into<String>) -> Self {
        Self::new(StatusCode::NOT_FOUND, "NOT_FOUND", message)
    }

    pub fn no_job() -> Self {
        Self::not_found("there is no such job; a finished job is deleted after limits.retentionMs")
    }

    /// Returns a 405 error. `allowed` lists the methods that the path does take.
    pub fn method_not_allowed(allowed: &str) -> Self {
        Self::new(
            StatusCode::METHOD_NOT_ALLOWED,
            "METHOD_NOT_ALLOWED",
            format!("this path takes {allowed}"),
        )
        .with_header(header::ALLOW, allowed)
    }

    pub fn unavailable(message: impl Into<String>) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "UNAVAILABLE", message).retry_later()
    }

    /// Returns the body of the response.
    pub fn json(&self) -> Value {
        json!({"success": false, "error": self.message, "code": self.code})
    }
}

impl From<Denial> for ApiError {
    fn from(denial: Denial) -> Self {
        match denial {
            Denial::BadToken(why) => Self::new(StatusCode::UNAUTHORIZED, "UNAUTHORIZED", why)
                .with_header(header::WWW_AUTHENTICATE, "Bearer"),
            Denial::KeysUnavailable => Self::unavailable(
                "the token cannot be checked, since its issuer's keys cannot be fetched",
            ),
        }
    }
}

/// The cause goes to the log, and is not revealed to the client.
impl From<sqlx::Error> for ApiError {
    fn from(cause: sqlx::Error) -> Self {
        log(format_args!("the job database failed: {cause}"));
        Self::unavailable("the job database is not available")
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let mut response = (self.status, Json(self.json())).into_response();
        if let Some((name, value)) = self.header.map(|header| *header)
            && let Ok(value) = HeaderValue::from_str(&value)
        {
            response.headers_mut().insert(name, value);
        }
        response
    }
}
