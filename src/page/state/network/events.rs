//! The parameters of the `Network` and `Fetch` domains' events, and the answers to paused requests.

use serde::Deserialize;
use serde_json::Value;

use crate::cdp::commands::{ContinueRequest, FailRequest, FulfillRequest, NameValue};
use crate::cdp::{FrameId, RequestId, Session};
use crate::formats::body::join_post_data_entries;
use crate::formats::exchange::header;

/// Any event about a request, where only its id matters.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RequestEvent {
    pub request_id: RequestId,
}

/// The parameters of `Network.requestWillBeSent`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RequestSent {
    pub request_id: RequestId,
    /// It is empty for a worker's script and for a worker's own requests.
    #[serde(default)]
    pub loader_id: String,
    pub frame_id: Option<FrameId>,
    /// The resource type, such as `Document` or `XHR`.
    #[serde(default, rename = "type")]
    pub kind: String,
    pub request: HttpRequest,
    #[serde(default)]
    pub initiator: Value,
    /// The response that redirected to this request.
    pub redirect_response: Option<HttpResponse>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HttpRequest {
    pub url: String,
    pub method: String,
    #[serde(default)]
    pub headers: Value,
    #[serde(default)]
    pub post_data: String,
    #[serde(default)]
    has_post_data: bool,
    #[serde(default)]
    post_data_entries: Value,
}

impl HttpRequest {
    /// Returns the body as text, or `None` if the browser has left it out, as it does with a file.
    pub fn body(&self) -> Option<String> {
        if !self.has_post_data {
            return Some(String::new());
        }
        let bytes = join_post_data_entries(&self.post_data_entries)?;
        Some(String::from_utf8_lossy(&bytes).into())
    }

    /// Returns true if the request may change something on the server.
    pub fn is_write(&self) -> bool {
        !matches!(self.method.as_str(), "GET" | "HEAD" | "OPTIONS")
    }

    /// Returns true if the browser is asking whether it may send a cross-origin request.
    pub fn is_preflight(&self) -> bool {
        self.method == "OPTIONS" && header(&self.headers, "access-control-request-method").is_some()
    }
}

/// The parameters of `Network.responseReceived`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ResponseReceived {
    pub request_id: RequestId,
    pub response: HttpResponse,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct HttpResponse {
    pub status: u16,
    pub mime_type: String,
}

/// The parameters of `Network.loadingFailed`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RequestFailed {
    pub request_id: RequestId,
    #[serde(default)]
    pub canceled: bool,
    #[serde(default)]
    error_text: String,
    blocked_reason: Option<String>,
    cors_error_status: Option<CorsErrorStatus>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CorsErrorStatus {
    cors_error: String,
}

impl RequestFailed {
    /// Returns true if the page lacked the permission that a person would have been asked for.
    pub fn is_local_network_denial(&self) -> bool {
        let signs = ["LocalNetwork", "LOCAL_NETWORK", "PrivateNetwork"];
        signs.iter().any(|sign| self.reason().contains(sign))
    }

    /// Returns the most specific reason that the browser gave.
    pub fn reason(&self) -> String {
        if let Some(cors) = &self.cors_error_status {
            return format!("CORS: {}", cors.cors_error);
        }
        if let Some(reason) = &self.blocked_reason {
            return format!("blocked: {reason}");
        }
        self.error_text.clone()
    }
}

/// The parameters of `Fetch.requestPaused` and `Fetch.authRequired`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PausedRequest {
    pub request_id: RequestId,
    pub request: HttpRequest,
    #[serde(default)]
    pub resource_type: String,
    /// The request's id in the `Network` domain, which it has only if a tab follows it.
    pub network_id: Option<RequestId>,
    pub auth_challenge: Option<AuthChallenge>,
}

#[derive(Deserialize)]
pub struct AuthChallenge {
    /// Either `Server` or `Proxy`.
    pub source: Option<String>,
    #[serde(default)]
    pub origin: String,
    #[serde(default)]
    pub realm: String,
}

/// What becomes of a paused request.
pub enum Resolution {
    /// It goes on to the server, with these headers in place of its own if there are any.
    Continue(Option<Vec<NameValue>>),
    /// It fails, for one of the protocol's error reasons.
    Fail(&'static str),
    /// We answer it. The body is in base64.
    Fulfill {
        status: u16,
        headers: Vec<NameValue>,
        body: String,
    },
}

impl Resolution {
    pub fn send(self, request_id: RequestId, session: &Session) {
        match self {
            Self::Continue(headers) => session.post(ContinueRequest {
                request_id,
                headers,
            }),
            Self::Fail(error_reason) => session.post(FailRequest {
                request_id,
                error_reason,
            }),
            Self::Fulfill {
                status,
                mut headers,
                body,
            } => {
                // Without this, the log could not tell an empty answer from one that was cut off.
                let is_length = |it: &NameValue| it.name.eq_ignore_ascii_case("content-length");
                if body.is_empty() && !headers.iter().any(is_length) {
                    headers.push(NameValue::new("content-length", "0"));
                }
                // The browser refuses a status that it has no phrase for, unless we give one.
                let code = ureq::http::StatusCode::from_u16(status).ok();
                let phrase = code.and_then(|code| code.canonical_reason());
                session.post(FulfillRequest {
                    request_id,
                    response_code: status,
                    response_phrase: phrase.unwrap_or("Unknown"),
                    response_headers: headers,
                    body,
                });
            }
        }
    }
}
