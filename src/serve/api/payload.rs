//! The JSON of an event or a report, for as long as clients are being sent it.
//!
//! A job's output can be many megabytes, and a client can stop reading at any point. To keep the
//! server's memory small all the same, payloads are built one at a time, a large one moves to a
//! temporary file at once, and each client holds only the piece that it is being sent. Clients that
//! want the same payload share it.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Write};
use std::sync::{Arc, Weak};

use axum::body::{Body, Bytes};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use futures_util::stream;
use serde_json::Value;
use tokio::sync::Mutex;

use crate::platform::unix;
use crate::serve::log::log;

/// The size of the pieces in which a payload is sent. A longer payload is kept in a file.
const PIECE_BYTES: usize = 16 << 10;

enum Content {
    Memory(Bytes),
    /// The file has no name, so it goes when it is closed.
    File(File),
}

pub struct Payload {
    content: Content,
    length: usize,
}

impl Payload {
    fn new(json: &Value) -> Self {
        let text = json.to_string();
        let length = text.len();
        if length > PIECE_BYTES {
            match write_temporary(&text) {
                Ok(file) => {
                    let content = Content::File(file);
                    return Self { content, length };
                }
                Err(cause) => log(format_args!(
                    "a reply stays in memory, since a temporary file cannot be written: {cause}"
                )),
            }
        }
        let content = Content::Memory(text.into());
        Self { content, length }
    }

    /// Returns the JSON text in pieces, which may end in the middle of a character. Each is read
    /// when it is asked for. That blocks, but only for one small read of a recent file.
    pub fn pieces(self: Arc<Self>) -> impl ExactSizeIterator<Item = io::Result<Bytes>> {
        (0..self.length).step_by(PIECE_BYTES).map(move |start| {
            let end = self.length.min(start + PIECE_BYTES);
            match &self.content {
                Content::Memory(bytes) => Ok(bytes.slice(start..end)),
                Content::File(file) => {
                    let mut piece = vec![0; end - start];
                    unix::read_at(file, &mut piece, start as u64)?;
                    Ok(piece.into())
                }
            }
        })
    }

    /// Returns a response that has the payload as its body.
    pub fn respond(self: Arc<Self>, status: StatusCode) -> Response {
        let headers = [
            (header::CONTENT_TYPE, "application/json".to_owned()),
            (header::CONTENT_LENGTH, self.length.to_string()),
        ];
        let body = Body::from_stream(stream::iter(self.pieces()));
        (status, headers, body).into_response()
    }
}

fn write_temporary(text: &str) -> io::Result<File> {
    let mut file = tempfile::tempfile()?;
    file.write_all(text.as_bytes())?;
    Ok(file)
}

/// The payloads that are being sent, each under a key that stands for its content.
#[derive(Default)]
pub struct Payloads(Mutex<HashMap<String, Weak<Payload>>>);

impl Payloads {
    /// Returns the payload with this key, and awaits `build` if no client holds it. That gives
    /// `None` for a job that is gone.
    pub async fn get(
        &self,
        key: String,
        build: impl Future<Output = sqlx::Result<Option<Value>>>,
    ) -> sqlx::Result<Option<Arc<Payload>>> {
        let mut payloads = self.0.lock().await;
        if let Some(payload) = payloads.get(&key).and_then(Weak::upgrade) {
            return Ok(Some(payload));
        }
        let Some(json) = build.await? else {
            return Ok(None);
        };
        let payload = Arc::new(Payload::new(&json));
        payloads.retain(|_, payload| payload.strong_count() > 0);
        payloads.insert(key, Arc::downgrade(&payload));
        Ok(Some(payload))
    }
}
