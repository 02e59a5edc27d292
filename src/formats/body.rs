//! The body of a request, a response or a WebSocket message, as far as it is stored.

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;

/// The size in bytes of the largest body that is stored.
pub const LARGEST_BODY: usize = 4 << 20;

/// The body of a request or a response.
#[derive(Clone)]
pub enum Body {
    Empty,
    /// Valid UTF-8 with no NUL.
    Text(Arc<str>),
    /// Anything else, including text in another encoding.
    Binary(Arc<[u8]>),
    /// There may be a body, but it is not available for the given reason.
    Missing(&'static str),
}

impl Body {
    pub const TOO_LARGE: Self = Self::Missing("it is larger than 4 MiB");
    pub(super) const UNAVAILABLE: Self =
        Self::Missing("the browser did not keep it (before Chromium 145, none outlasts its page)");

    /// Reads a body as the protocol returns it. `base64` is the reply's `base64Encoded`.
    pub fn decode(data: &str, base64: bool) -> Self {
        if base64 {
            BASE64_STANDARD
                .decode(data)
                .map_or(Self::UNAVAILABLE, Self::from_bytes)
        } else {
            Self::from_bytes(data.into())
        }
    }

    fn from_bytes(bytes: Vec<u8>) -> Self {
        if bytes.len() > LARGEST_BODY {
            return Self::TOO_LARGE;
        }
        match std::str::from_utf8(&bytes) {
            Ok("") => Self::Empty,
            Ok(text) if !text.contains('\0') => Self::Text(text.into()),
            _ => Self::Binary(bytes.into()),
        }
    }

    /// Takes the body out of the protocol's `Request`. The browser leaves files and large bodies
    /// out of that, so those are `Missing` until they are asked for.
    pub(super) fn take_from_request(request: &mut Value) -> Self {
        let text = request["postData"].take();
        let entries = request["postDataEntries"].take();
        if let Some(bytes) = join_post_data_entries(&entries) {
            Self::from_bytes(bytes)
        } else if let Value::String(text) = text {
            Self::from_bytes(text.into())
        } else if request["hasPostData"] == true {
            Self::UNAVAILABLE
        } else {
            Self::Empty
        }
    }

    /// Returns the number of bytes that are stored.
    pub fn size(&self) -> usize {
        match self {
            Self::Text(text) => text.len(),
            Self::Binary(bytes) => bytes.len(),
            Self::Empty | Self::Missing(_) => 0,
        }
    }
}

/// Returns the bytes of a request's `postDataEntries`, or `None` if there are no entries or one of
/// them lacks its bytes.
pub fn join_post_data_entries(entries: &Value) -> Option<Vec<u8>> {
    let entries = entries.as_array().filter(|entries| !entries.is_empty())?;
    let mut bytes = Vec::new();
    for entry in entries {
        bytes.extend(BASE64_STANDARD.decode(entry["bytes"].as_str()?).ok()?);
    }
    Some(bytes)
}
