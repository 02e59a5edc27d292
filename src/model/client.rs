//! Sends a request to a model's provider over HTTP, and retries it as far as the provider allows.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use serde_json::Value;
use ureq::http::HeaderMap;
use url::{Position, Url};

use super::errors::failure;
use super::picture::PictureLimits;
use super::protocol::Protocol;
use super::refusal::{Complaint, FailedRequest, Refusal};
use crate::cdp::repair_surrogates;
use crate::deadline::Deadline;
use crate::error::{Error, Result, shorten};
use crate::http::{self, LocalServers};
use crate::security::Mask;

/// How many times a failed request is sent again.
const MAX_RETRIES: u32 = 3;

/// The delay before the first retry, if the provider names none. It doubles with each retry.
const INITIAL_BACKOFF: Duration = Duration::from_millis(500);

type HttpResponse = ureq::http::Response<Vec<u8>>;

/// A model, with all that is needed to send it requests.
pub struct Model {
    pub(super) protocol: &'static dyn Protocol,
    pub(super) name: String,
    pub(super) base_url: Url,
    /// The provider's own headers, the API key among them.
    pub(super) headers: Vec<(&'static str, String)>,
    pub(super) max_tokens: Option<u32>,
    /// The time limit on one reply, including its retries.
    pub timeout: Duration,
    pub(super) mask: Mask,
}

/// One attempt at a request that failed.
struct FailedAttempt {
    error: Error,
    complaint: Option<Complaint>,
    may_retry: bool,
    /// How long the provider asked us to wait.
    retry_after: Option<Duration>,
}

impl Model {
    pub fn picture_limits(&self) -> PictureLimits {
        self.protocol.picture_limits()
    }

    /// Returns true for OpenAI's own servers, and Azure's copies of them.
    pub(super) fn is_hosted_by_openai(&self) -> bool {
        let host = self.base_url.host_str().unwrap_or_default();
        host.ends_with(".openai.com") || host.ends_with(".openai.azure.com")
    }

    /// Returns the URL of an endpoint, given its path under the base URL.
    pub(super) fn endpoint(&self, path: &str) -> Url {
        let mut url = self.base_url.clone();
        let base_path = self.base_url.path().trim_end_matches('/');
        url.set_path(&format!("{base_path}/{path}"));
        url
    }

    /// Posts a request and returns the body of the response. `on_retry` is called with an
    /// explanation before each wait to try again.
    pub(super) fn post(
        &self,
        path: &str,
        request: &Value,
        deadline: &Deadline,
        on_retry: &dyn Fn(&str),
    ) -> Result<Value, Box<FailedRequest>> {
        let endpoint = self.endpoint(path);
        let mut retries = 0;
        loop {
            let outcome = match self.send(&endpoint, request.to_string(), deadline)? {
                Ok(response) => self.read_response(&endpoint, &response),
                Err(cause) => Err(connection_failure(&endpoint, &cause)),
            };
            let failed = match outcome {
                Ok(body) => return Ok(body),
                Err(failed) => failed,
            };
            if !failed.may_retry {
                return Err(Box::new(FailedRequest {
                    error: failed.error,
                    complaint: failed.complaint,
                }));
            }
            let delay = failed.retry_after.unwrap_or_else(|| backoff(retries));
            if retries == MAX_RETRIES || delay >= deadline.remaining() {
                let mut error = failed.error.with_attempts(retries + 1);
                if let Some(retry_after) = failed.retry_after {
                    error = error.with_retry_after_ms(retry_after.as_millis() as u64);
                }
                return Err(error.into());
            }
            on_retry(&format!(
                "{}; trying again in {:.1} s",
                failed.error,
                delay.as_secs_f64()
            ));
            deadline.pause(delay)?;
            retries += 1;
        }
    }

    /// Sends a request once. The outer error means that the deadline passed or was cancelled.
    /// Redirects are not followed, because they would carry the API key to another address.
    fn send(
        &self,
        endpoint: &Url,
        body: String,
        deadline: &Deadline,
    ) -> Result<Result<HttpResponse, ureq::Error>> {
        let config = http::config()
            .http_status_as_error(false)
            .max_redirects(0)
            .timeout_recv_response(None)
            .timeout_global(Some(deadline.remaining() + Duration::from_secs(1)));
        let mut request = http::client(config, LocalServers::Direct)
            .post(endpoint.as_str())
            .content_type("application/json")
            .header("accept", "application/json")
            .header("user-agent", concat!("browse/", env!("CARGO_PKG_VERSION")));
        for (name, value) in &self.headers {
            request = request.header(*name, value);
        }
        let timed_out = || {
            failure(format!("{} has not answered", shown(endpoint)))
                .hint("If it is only slow, raise --model-timeout.")
        };
        deadline.wait_on(timed_out, move || {
            let (head, mut body) = request.send(body)?.into_parts();
            Ok(HttpResponse::from_parts(head, body.read_to_vec()?))
        })
    }

    /// Returns the JSON body of a successful response, or describes the failure that it reports.
    fn read_response(
        &self,
        endpoint: &Url,
        response: &HttpResponse,
    ) -> Result<Value, FailedAttempt> {
        let http_status = response.status().as_u16();
        let text = String::from_utf8_lossy(response.body());
        let text = repair_surrogates(text.trim_start_matches('\u{feff}'));
        let body: Value = serde_json::from_str(&text).unwrap_or_default();
        let Some(refusal) = Refusal::read(http_status, &body, &text) else {
            return Ok(body);
        };
        let reason = self.mask.text(&refusal.reason);
        let reason = reason.split_whitespace().collect::<Vec<_>>().join(" ");
        let status = if refusal.status == http_status {
            http_status.to_string()
        } else {
            format!("{http_status} with error {}", refusal.status)
        };
        let message = format!(
            "{} answered {status}: {}",
            shown(endpoint),
            shorten(&reason, 500)
        );
        let complaint = refusal.complaint();
        let hint = match complaint {
            Some(Complaint::TooLong) => {
                "Lower --max-chars, offer fewer --tools, or give the model a larger context."
            }
            _ => status_hint(refusal.status),
        };
        let mut error = failure(message.trim_end_matches([':', ' ']))
            .hint(hint)
            .with_status(refusal.status);
        if let Some(param) = &refusal.param {
            error = error.with_param(param);
        }
        let may_retry = match header(response.headers(), "x-should-retry") {
            Some("true") => true,
            Some("false") => false,
            _ => complaint.is_none() && refusal.is_transient(),
        };
        Err(FailedAttempt {
            error,
            complaint,
            may_retry,
            retry_after: retry_after(response.headers()),
        })
    }
}

/// Returns an endpoint without its query, which may hold a credential.
fn shown(endpoint: &Url) -> &str {
    &endpoint[..Position::AfterPath]
}

/// Describes an attempt that got no whole response.
fn connection_failure(endpoint: &Url, cause: &ureq::Error) -> FailedAttempt {
    let remedy = http::remedy(cause);
    FailedAttempt {
        error: failure(format!("no answer from {}: {cause}", shown(endpoint)))
            .hint(remedy.unwrap_or("Check --model-url, the network and the proxy variables.")),
        complaint: None,
        may_retry: remedy.is_none() && !matches!(cause, ureq::Error::BodyExceedsLimit(_)),
        retry_after: None,
    }
}

/// Returns what the user can do about a failure with this HTTP status.
fn status_hint(status: u16) -> &'static str {
    match status {
        200..=299 => "The response is not from a model. Check --model-url and --provider.",
        300..=399 => {
            "A redirect is not followed, because it would send the key to another address. Give \
             the final address as --model-url."
        }
        401 | 403 => "Check the key in ANTHROPIC_API_KEY or OPENAI_API_KEY.",
        402 => "Check the account's credit.",
        404 | 405 => {
            "Check --model and --model-url. The URL ends in /v1 for openai, but not for anthropic."
        }
        429 => "Try again later, or check the account's limits.",
        408 | 409 | 500.. => {
            "Try again later. A local server may also give this status if its model does not \
             support tools or pictures."
        }
        _ => {
            "Check that --model supports tools (for the agent) and pictures (for analyze and \
             --vision)."
        }
    }
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok().map(str::trim)
}

/// Returns the delay that a response asks for, in milliseconds, in seconds or as a date.
fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let millis = header(headers, "retry-after-ms").and_then(|text| text.parse::<f64>().ok());
    let exact = millis.and_then(|millis| Duration::try_from_secs_f64(millis / 1000.0).ok());
    exact.or_else(|| crate::http::retry_after(header(headers, "retry-after")?))
}

/// Returns the delay before the next retry. It is shortened at random by up to a quarter, so that
/// callers who failed together do not retry together.
fn backoff(retries: u32) -> Duration {
    let jitter = (RandomState::new().hash_one(retries) % 250) as f64 / 1000.0;
    (INITIAL_BACKOFF * 2_u32.pow(retries)).mul_f64(1.0 - jitter)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wait(headers: &[(&'static str, &str)]) -> Option<u128> {
        let headers = headers
            .iter()
            .map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()))
            .collect();
        retry_after(&headers).map(|wait| wait.as_millis())
    }

    #[test]
    fn a_wait_is_read_in_each_spelling() {
        assert_eq!(
            wait(&[("retry-after", "9"), ("retry-after-ms", "250")]),
            Some(250)
        );
        assert_eq!(wait(&[("retry-after", "1.5")]), Some(1500));
        assert!(
            wait(&[("retry-after", "Fri, 01 Jan 2100 00:00:00 GMT")])
                .is_some_and(|millis| millis > 1_000_000)
        );
        for useless in ["-1", "NaN", "1e99", "soon", "Sat, 01 Jan 2000 00:00:00 GMT"] {
            assert_eq!(wait(&[("retry-after", useless)]), None, "{useless}");
        }
    }
}
