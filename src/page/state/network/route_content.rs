//! What a route answers with when that comes from a file: `--file` or `--har`.

use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::events::{HttpRequest, Resolution};
use crate::cdp::commands::NameValue;
use crate::error::{Result, shorten};
use crate::files::{Output, read_bytes};
use crate::formats::exchange::header;
use crate::formats::replay::{Answer, LiveRequest, Miss, Recording};
use crate::security::{Mask, redact};

/// The most mebibytes that the file of `--file` may have. The browser takes it in one message.
const MAX_FILE_MEBIBYTES: usize = 64;

/// The content types of common files, each with its extensions.
const FILE_TYPES: [(&str, &str); 22] = [
    ("application/json", "json map webmanifest"),
    ("application/pdf", "pdf"),
    ("application/wasm", "wasm"),
    ("application/xml", "xml"),
    ("application/zip", "zip"),
    ("audio/mpeg", "mp3"),
    ("font/ttf", "ttf"),
    ("font/woff", "woff"),
    ("font/woff2", "woff2"),
    ("image/avif", "avif"),
    ("image/gif", "gif"),
    ("image/jpeg", "jpg jpeg"),
    ("image/png", "png"),
    ("image/svg+xml", "svg"),
    ("image/webp", "webp"),
    ("image/x-icon", "ico"),
    ("text/css", "css"),
    ("text/csv", "csv"),
    ("text/html", "html htm"),
    ("text/javascript", "js mjs cjs"),
    ("video/mp4", "mp4"),
    ("video/webm", "webm"),
];

/// The file of `--file`, as it was when the route was added.
pub struct ServedFile {
    pub bytes: Vec<u8>,
    /// The content type, unless the file is text of a kind that its extension does not tell.
    pub content_type: Option<String>,
}

impl ServedFile {
    pub fn read(name: &Path, output: &Output) -> Result<Self> {
        let bytes = read_bytes(&output.locate(name)?, MAX_FILE_MEBIBYTES)?;
        let extension = name.extension().unwrap_or_default();
        let has_extension =
            |list: &str| list.split(' ').any(|it| extension.eq_ignore_ascii_case(it));
        let known = FILE_TYPES.iter().find(|(_, list)| has_extension(list));
        let is_utf8 = std::str::from_utf8(&bytes).is_ok();
        let content_type = match known {
            Some((name, _)) if name.starts_with("text/") && is_utf8 => {
                Some(format!("{name}; charset=utf-8"))
            }
            Some((name, _)) => Some((*name).into()),
            None if is_utf8 => None,
            None => Some("application/octet-stream".into()),
        };
        Ok(Self {
            bytes,
            content_type,
        })
    }
}

/// What becomes of a request that a HAR file has no answer for. The names are Playwright's.
#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum NotFound {
    #[default]
    Abort,
    Fallback,
}

/// The recording of `--har`.
pub struct Replay {
    pub recording: Recording,
    pub not_found: NotFound,
    /// How many requests the recording had no answer for.
    pub misses: u64,
    mask: Mask,
}

impl Replay {
    pub fn read(name: &Path, not_found: NotFound, output: &Output) -> Result<Self> {
        Ok(Self {
            recording: Recording::read(&output.locate(name)?, output.allowlist())?,
            not_found,
            misses: 0,
            mask: output.mask().clone(),
        })
    }

    /// Returns true if the request that a preflight asks about will not reach the server.
    pub fn covers(&self, url: &str) -> bool {
        self.not_found == NotFound::Abort || self.recording.has_url(url, &self.mask)
    }

    /// Returns what becomes of a request, or `None` if that is left to earlier routes and the
    /// server. Adds a warning if the page does not get what it got in the recording.
    pub fn resolution(
        &mut self,
        request: &HttpRequest,
        warnings: &mut Vec<String>,
    ) -> Option<Resolution> {
        let live = LiveRequest {
            method: &request.method,
            url: &request.url,
            headers: &request.headers,
            body: request.body(),
        };
        let found = self.recording.next_answer(&live, &self.mask);
        let (resolution, fault) = match found {
            Ok(None) => return Some(Resolution::Fail("Failed")),
            Ok(Some(answer)) if answer.body.is_some() => return Some(fulfill(answer, request)),
            Ok(Some(answer)) => (
                fulfill(answer, request),
                "got an empty body, because the HAR leaves its body out",
            ),
            Err(Miss::NotRecorded) => (
                Resolution::Fail("Failed"),
                "failed, because it is not in the HAR",
            ),
            Err(Miss::OtherBody) => (
                Resolution::Fail("Failed"),
                "failed, because the HAR has it only with a different request body",
            ),
        };
        self.misses += 1;
        if self.not_found == NotFound::Fallback {
            return None;
        }
        if !request.url.ends_with("/favicon.ico") {
            let url = shorten(&redact::url(&self.mask.text(&request.url)), 200);
            warnings.push(format!(
                "{} {url} {fault}; `route --not-found fallback` would let it through",
                request.method
            ));
        }
        Some(resolution)
    }
}

fn fulfill(answer: Answer, request: &HttpRequest) -> Resolution {
    let origin = header(&request.headers, "origin");
    let mut headers = Vec::new();
    for (name, mut value) in answer.headers {
        // The page may have been recorded at another origin, as on another port.
        if name == "access-control-allow-origin"
            && value != "*"
            && let Some(origin) = origin
        {
            value = origin.into();
        }
        headers.push(NameValue::new(name, value));
    }
    Resolution::Fulfill {
        status: answer.status,
        headers,
        body: BASE64_STANDARD.encode(answer.body.unwrap_or_default()),
    }
}
