//! Turns an entry of a HAR file into a request to match and an answer that a browser accepts.

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use encoding_rs::WINDOWS_1252;
use serde::Deserialize;
use ureq::http::HeaderName;

use crate::error::{Code, Error, Result};
use crate::formats::charset::is_text_type;
use crate::security::redact::MASKED;

/// The headers that describe how a body travelled. A HAR holds the body as it was after that.
const TRANSFER_HEADERS: [&str; 4] = [
    "connection",
    "content-encoding",
    "content-length",
    "transfer-encoding",
];

/// The parts of a HAR entry that a replay needs.
#[derive(Deserialize)]
pub struct HarEntry {
    request: HarRequest,
    response: Option<HarResponse>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct HarRequest {
    method: String,
    url: String,
    #[serde(default)]
    headers: Vec<HarPair>,
    post_data: Option<HarContent>,
}

#[derive(Deserialize)]
struct HarResponse {
    status: f64,
    #[serde(default)]
    headers: Vec<HarPair>,
    content: Option<HarContent>,
    #[serde(rename = "redirectURL")]
    redirect_url: Option<String>,
    /// Why the request failed, as Playwright writes it and as we do.
    #[serde(rename = "_failureText")]
    failure_text: Option<String>,
    /// The same, as Chrome's developer tools write it.
    #[serde(rename = "_error")]
    error: Option<String>,
}

#[derive(Deserialize)]
struct HarPair {
    name: String,
    value: Option<String>,
}

/// A request's `postData` or a response's `content`.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct HarContent {
    mime_type: Option<String>,
    size: Option<f64>,
    text: Option<String>,
    encoding: Option<String>,
    /// The fields of a form, which may be given in place of `text`.
    params: Option<Vec<HarPair>>,
    /// The file that Playwright has put the body in.
    #[serde(rename = "_file")]
    file: Option<String>,
}

/// Returns the content of the file that a HAR names.
type ReadAttachment<'a> = &'a mut dyn FnMut(&str) -> Result<Arc<[u8]>>;

impl HarContent {
    fn is_base64(&self) -> bool {
        self.encoding.as_deref() == Some("base64")
    }

    /// Returns the body, or `None` if the HAR has none, or an empty one.
    fn bytes(&self, read_attachment: ReadAttachment<'_>) -> Result<Option<Arc<[u8]>>> {
        if let Some(name) = &self.file {
            return read_attachment(name).map(Some);
        }
        let mut text = self.text.clone().unwrap_or_default();
        if self.is_base64() {
            text.retain(|character| !character.is_ascii_whitespace());
            let bytes = BASE64_STANDARD.decode(text).map_err(|cause| {
                Error::new(Code::IoError, format!("its body is not base64: {cause}"))
            })?;
            return Ok((!bytes.is_empty()).then(|| bytes.into()));
        }
        if text.is_empty() {
            let mut form = url::form_urlencoded::Serializer::new(String::new());
            for HarPair { name, value } in self.params.iter().flatten() {
                form.append_pair(name, value.as_deref().unwrap_or_default());
            }
            text = form.finish();
        }
        Ok((!text.is_empty()).then(|| text.into_bytes().into()))
    }
}

/// A recorded request with its outcome.
pub struct Entry {
    pub method: String,
    pub url: String,
    /// The request's headers, with their names in lower case.
    pub headers: Vec<(String, String)>,
    /// The request's body, or `None` if it had one that the HAR leaves out.
    pub body: Option<String>,
    /// The response, or `None` if the request failed.
    pub answer: Option<Answer>,
}

#[derive(Clone)]
pub struct Answer {
    pub status: u16,
    /// The headers, with their names in lower case.
    pub headers: Vec<(String, String)>,
    /// The body, or `None` if the response had one that the HAR leaves out.
    pub body: Option<Arc<[u8]>>,
}

impl Entry {
    /// Returns `None` for an entry that cannot be replayed: a WebSocket, or a request that was
    /// cancelled or had not ended.
    pub fn new(recorded: HarEntry, read_attachment: ReadAttachment<'_>) -> Result<Option<Self>> {
        let HarEntry { request, response } = recorded;
        let Some(response) = response.filter(|_| request.url.starts_with("http")) else {
            return Ok(None);
        };
        let method = request.method.to_uppercase();
        let answer = if (200.0..=999.0).contains(&response.status) {
            Some(Answer::new(response, &method, read_attachment)?)
        } else {
            let failure = response.failure_text.or(response.error);
            if failure.is_none_or(|reason| reason.contains("ABORTED")) {
                return Ok(None);
            }
            None
        };
        let body = match &request.post_data {
            Some(content) => content
                .bytes(read_attachment)?
                .map(|bytes| String::from_utf8_lossy(&bytes).into()),
            None => Some(String::new()),
        };
        Ok(Some(Self {
            method,
            url: request.url,
            headers: valid_headers(request.headers),
            body,
            answer,
        }))
    }
}

impl Answer {
    fn new(
        response: HarResponse,
        method: &str,
        read_attachment: ReadAttachment<'_>,
    ) -> Result<Self> {
        let content = response.content.unwrap_or_default();
        let mut answer = Self {
            status: response.status as u16,
            headers: valid_headers(response.headers),
            body: content.bytes(read_attachment)?,
        };
        let was_cached = answer.status == 304;
        if was_cached {
            // The cache is off during a replay, so the page needs the body that it had then.
            answer.status = 200;
        }
        let is_redirect = (300..400).contains(&answer.status);
        let length = answer.header("content-length");
        let is_empty =
            !was_cached && length.map_or(content.size == Some(0.0), |length| length == "0");
        if is_empty || is_redirect || method == "HEAD" || matches!(answer.status, 204 | 205) {
            answer.body.get_or_insert_default();
        }
        // A masked cookie would take the place of a real one, and a profile would keep it.
        answer.headers.retain(|(name, value)| {
            !TRANSFER_HEADERS.contains(&name.as_str())
                && (name != "set-cookie" || !is_masked_cookie(value))
        });
        if is_redirect && let Some(url) = response.redirect_url.filter(|url| !url.is_empty()) {
            answer.add_if_missing("location", url);
        }
        let is_base64 = content.is_base64();
        if let Some(mime_type) = content.mime_type.filter(|name| name.contains('/')) {
            answer.add_if_missing("content-type", mime_type);
        }
        if !is_base64 {
            match answer.misread_utf8() {
                Some(original) => answer.body = Some(original.into()),
                None => answer.declare_utf8(),
            }
        }
        Ok(answer)
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        let (_, value) = self.headers.iter().find(|(other, _)| other == name)?;
        Some(value)
    }

    fn add_if_missing(&mut self, name: &str, value: String) {
        if self.header(name).is_none() && !value.contains(['\r', '\n', '\0']) {
            self.headers.push((name.into(), value));
        }
    }

    /// Returns the bytes that the server sent, if they were UTF-8 and the recording has `Ã©` for `é`.
    /// Chromium hands a recorder any text whose type names no encoding as Windows-1252.
    fn misread_utf8(&self) -> Option<Vec<u8>> {
        let content_type = self.header("content-type")?.to_lowercase();
        let text = std::str::from_utf8(self.body.as_deref()?).ok()?;
        if !content_type.starts_with("text/") || content_type.contains("charset") || text.is_ascii()
        {
            return None;
        }
        let (bytes, _, is_lossy) = WINDOWS_1252.encode(text);
        (!is_lossy && std::str::from_utf8(&bytes).is_ok()).then(|| bytes.into())
    }

    /// Corrects the encoding that the answer declares. A HAR holds text as UTF-8, whatever the
    /// server sent.
    fn declare_utf8(&mut self) {
        let body = self.body.as_deref().unwrap_or_default();
        if std::str::from_utf8(body).is_err() {
            return;
        }
        for (name, value) in &mut self.headers {
            let mime_type = value.split(';').next().unwrap_or_default();
            let matters = !body.is_ascii() || value.to_lowercase().contains("utf-16");
            if name == "content-type" && is_text_type(mime_type) && matters {
                *value = format!("{mime_type}; charset=utf-8");
            }
        }
    }
}

fn is_masked_cookie(header: &str) -> bool {
    let pair = header.split(';').next().unwrap_or_default();
    pair.ends_with(MASKED)
}

/// Returns the headers that a browser accepts, which HTTP/2's `:status` and the like are not. Some
/// tools join the values of a repeated header with line breaks.
fn valid_headers(recorded: Vec<HarPair>) -> Vec<(String, String)> {
    let mut headers = Vec::new();
    for HarPair { name, value } in recorded {
        let Ok(name) = name.parse::<HeaderName>() else {
            continue;
        };
        for line in value.unwrap_or_default().split('\n') {
            headers.push((name.to_string(), line.replace(['\r', '\0'], "")));
        }
    }
    headers
}
