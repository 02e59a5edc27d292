//! The reply to a request that was not carried out.

use axum::Json;
use axum::http::{HeaderName, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use crate::serve::auth::Denial;
use crate::serve::jobs::log;

pub struct Refusal {
    status: StatusCode,
    code: &'static str,
    message: String,
    header: Option<Box<(HeaderName, String)>>,
}

impl Refusal {
    pub fn new(status: StatusCode, code: &'static str, message: impl Into<String>) -> Self {
        Self {
            status,
            code,
            message: message.into(),
            header: None,
        }
    }

    fn with(self, name: HeaderName, value: &str) -> Self {
        Self {
            header: Some(Box::new((name, value.into()))),
            ..self
        }
    }

    pub fn for_now(self) -> Self {
        self.with(header::RETRY_AFTER, "5")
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
        Self::not_found("there is no such job; one that has ended is kept for limits.retentionMs")
    }

    pub fn method(allowed: &str) -> Self {
        Self::new(
            StatusCode::METHOD_NOT_ALLOWED,
            "METHOD_NOT_ALLOWED",
            format!("this path takes {allowed}"),
        )
        .with(header::ALLOW, allowed)
    }

    pub fn unavailable(message: impl Into<String>) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "UNAVAILABLE", message).for_now()
    }

    pub fn json(&self) -> Value {
        json!({"success": false, "error": self.message, "code": self.code})
    }
}

impl From<Denial> for Refusal {
    fn from(denial: Denial) -> Self {
        match denial {
            Denial::Token(why) => Self::new(StatusCode::UNAUTHORIZED, "UNAUTHORIZED", why)
                .with(header::WWW_AUTHENTICATE, "Bearer"),
            Denial::Keys => Self::unavailable(
                "the token cannot be checked, since its issuer's keys cannot be fetched",
            ),
        }
    }
}

/// The cause is for the operator, and not for the caller.
impl From<sqlx::Error> for Refusal {
    fn from(cause: sqlx::Error) -> Self {
        log(format_args!("the job database failed: {cause}"));
        Self::unavailable("the job database is not available")
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let mut response = (self.status, Json(self.json())).into_response();
        response.headers_mut().extend(
            self.header
                .and_then(|header| Some((header.0, HeaderValue::from_str(&header.1).ok()?))),
        );
        response
    }
}
