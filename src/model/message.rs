//! What is sent to a model, in terms that both protocols share.

use serde_json::{Map, Value};

/// The longest side of an image that is sent to a model, in pixels. At this size no provider
/// scales an image down, which would shift its coordinates, or refuses a request with many of them.
pub const LONGEST_SIDE: u32 = 1568;

/// An image in a message.
pub struct Image {
    pub media_type: &'static str,
    pub base64: String,
}

impl Image {
    /// Returns the image in a JPEG `data:` URL, or `None` for any other URL.
    pub fn from_jpeg_url(url: &str) -> Option<Self> {
        let base64 = url.strip_prefix("data:image/jpeg;base64,")?;
        Some(Self {
            media_type: "image/jpeg",
            base64: base64.into(),
        })
    }
}

/// The content of a user message or of a tool result.
#[derive(Default)]
pub struct Message {
    pub text: String,
    pub images: Vec<Image>,
}

/// The definition of a tool that the model may call.
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    /// The JSON Schema of its arguments.
    pub schema: Map<String, Value>,
}

/// The outcome of one of the model's tool calls.
pub struct ToolResult {
    /// The id of the call.
    pub call: String,
    pub failed: bool,
    pub message: Message,
}
