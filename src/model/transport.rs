//! One request to a provider, tried again for as long as the provider allows.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use serde_json::Value;
use ureq::http::HeaderMap;
use url::{Host, Url};

use super::{Model, failure};
use crate::deadline::Deadline;
use crate::error::{Error, Result, shorten};
use crate::http;

const RETRIES: u32 = 3;
const FIRST_PAUSE: Duration = Duration::from_millis(500);

type Response = ureq::http::Response<Vec<u8>>;

/// A request that failed.
struct Setback {
    error: Error,
    may_retry: bool,
    /// How long the provider asked to be left alone.
    wait: Option<Duration>,
}

impl Model {
    pub(super) fn post(
        &self,
        request: &Value,
        deadline: &Deadline,
        on_retry: &dyn Fn(&str),
    ) -> Result<Value> {
        let mut retries = 0;
        loop {
            let Setback {
                error,
                may_retry,
                wait,
            } = match self.judge(self.send(request.to_string(), deadline)?) {
                Ok(body) => return Ok(body),
                Err(setback) => setback,
            };
            if !may_retry {
                return Err(error);
            }
            let pause = wait.unwrap_or_else(|| backoff(retries));
            if retries == RETRIES || pause >= deadline.remaining() {
                let error = error.with_attempts(retries + 1);
                return Err(wait.into_iter().fold(error, |error, wait| {
                    error.with_retry_after_ms(wait.as_millis() as u64)
                }));
            }
            on_retry(&format!(
                "{error}; trying again in {:.1} s",
                pause.as_secs_f64()
            ));
            deadline.pause(pause)?;
            retries += 1;
        }
    }

    /// The outer error is the deadline's. No redirect is followed, since the key would go along.
    fn send(&self, body: String, deadline: &Deadline) -> Result<Result<Response, ureq::Error>> {
        let config = http::client()
            .http_status_as_error(false)
            .max_redirects(0)
            .timeout_recv_response(None);
        let config = config.timeout_global(Some(deadline.remaining() + Duration::from_secs(1)));
        let agent = if is_this_machine(&self.endpoint) {
            config.proxy(None)
        } else {
            config
        }
        .build()
        .new_agent();
        let request = agent
            .post(self.endpoint.as_str())
            .content_type("application/json")
            .header("accept", "application/json");
        let request = request.header("user-agent", concat!("browse/", env!("CARGO_PKG_VERSION")));
        let request = self.headers.iter().fold(request, |request, (name, value)| {
            request.header(*name, value)
        });
        let silent = || {
            failure(format!("{} has not answered", self.place()))
                .hint("If it is only slow, raise --model-timeout.")
        };
        deadline.wait_on(silent, move || {
            let (head, mut body) = request.send(body)?.into_parts();
            Ok(Response::from_parts(head, body.read_to_vec()?))
        })
    }

    /// The endpoint without its query, which may hold a credential.
    fn place(&self) -> &str {
        &self.endpoint[..url::Position::AfterPath]
    }

    fn judge(&self, sent: Result<Response, ureq::Error>) -> Result<Value, Setback> {
        let response = sent.map_err(|cause| Setback {
            error: failure(format!("no answer from {}: {cause}", self.place()))
                .hint("Check --model-url, the network and the proxy variables."),
            may_retry: !matches!(
                cause,
                ureq::Error::BodyExceedsLimit(_) | ureq::Error::Rustls(_)
            ),
            wait: None,
        })?;
        let (status, text) = (
            response.status().as_u16(),
            String::from_utf8_lossy(response.body()),
        );
        let body =
            serde_json::from_str::<Value>(text.trim_start_matches('\u{feff}')).unwrap_or_default();
        // Gateways report some failures with a 200.
        if response.status().is_success() && body.is_object() && body["error"].is_null() {
            return Ok(body);
        }
        let said = [&body["error"]["message"], &body["error"], &body["message"]]
            .into_iter()
            .find_map(Value::as_str);
        let said = self
            .mask
            .text(said.unwrap_or(&text))
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ");
        let message = format!(
            "{} answered {status}: {}",
            self.place(),
            shorten(&said, 500)
        );
        let mut error = failure(message.trim_end_matches([':', ' ']))
            .hint(advice(status))
            .with_status(status);
        if let Some(param) = body["error"]["param"].as_str() {
            error = error
                .with_param(param)
                .caused_by(crate::error::Cause::RefusedParameter(param.into()));
        }
        let may_retry = match header(response.headers(), "x-should-retry") {
            Some("true") => true,
            Some("false") => false,
            _ => {
                matches!(status, 408 | 409 | 429 | 500..)
                    && body["error"]["code"] != "insufficient_quota"
            }
        };
        Err(Setback {
            error,
            may_retry,
            wait: asked_wait(response.headers()),
        })
    }
}

fn advice(status: u16) -> &'static str {
    match status {
        200..=299 => "That is no model's reply. Check --model-url and --provider.",
        300..=399 => {
            "A redirect is not followed, since the key would go along. Give the final address as --model-url."
        }
        401 | 403 => "Check the key in ANTHROPIC_API_KEY or OPENAI_API_KEY.",
        404 | 405 => {
            "Check --model and --model-url, which has /v1 at its end for openai and not for anthropic."
        }
        429 => "Try again later, or check the account's limits.",
        408 | 409 | 500.. => {
            "Try again later. A local server may also answer so to a request that its model cannot take."
        }
        _ => {
            "Check that --model takes tools or pictures as needed. If the request is too long, lower --max-chars."
        }
    }
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok().map(str::trim)
}

fn asked_wait(headers: &HeaderMap) -> Option<Duration> {
    let number = |name, unit: f64| {
        Duration::try_from_secs_f64(header(headers, name)?.parse::<f64>().ok()? * unit).ok()
    };
    let date = || {
        let at = chrono::DateTime::parse_from_rfc2822(header(headers, "retry-after")?).ok()?;
        (at.to_utc() - chrono::Utc::now()).to_std().ok()
    };
    number("retry-after-ms", 0.001)
        .or_else(|| number("retry-after", 1.0))
        .or_else(date)
}

/// Up to a quarter is taken off by chance, so that callers who failed together do not return together.
fn backoff(retries: u32) -> Duration {
    let chance = (RandomState::new().hash_one(retries) % 250) as f64 / 1000.0;
    (FIRST_PAUSE * 2_u32.pow(retries)).mul_f64(1.0 - chance)
}

/// A local model server may print its address as 0.0.0.0.
fn is_this_machine(url: &Url) -> bool {
    url.host().is_some_and(|host| match host {
        Host::Domain(name) if name.ends_with(".localhost") => true,
        Host::Ipv4(address) if address.is_unspecified() => true,
        Host::Ipv6(address) if address.is_unspecified() => true,
        host => http::is_loopback(&host),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wait(headers: &[(&'static str, &str)]) -> Option<u128> {
        let headers = headers
            .iter()
            .map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()))
            .collect();
        asked_wait(&headers).map(|wait| wait.as_millis())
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
