//! What is sent to a model, in terms that all protocols share.

use serde_json::{Map, Value};

use crate::security::Mask;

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
    /// The text without the snapshots that it holds, for when they are old.
    pub without_views: Option<String>,
    /// A few lines that replace the text when the conversation is too long.
    pub brief: Option<String>,
}

impl Message {
    pub fn of_text(text: String) -> Self {
        Self {
            text,
            ..Self::default()
        }
    }

    pub(super) fn mask(&mut self, mask: &Mask) {
        let shorter = self.without_views.iter_mut().chain(&mut self.brief);
        for text in shorter.chain([&mut self.text]) {
            *text = mask.text(text).into_owned();
        }
    }

    pub(super) fn has_snapshot(&self) -> bool {
        self.without_views.is_some()
    }

    /// Removes the snapshots and the pictures.
    pub(super) fn remove_views(&mut self) {
        if let Some(text) = self.without_views.take()
            && text.len() < self.text.len()
        {
            self.text = text;
        }
        if !self.images.is_empty() {
            self.images.clear();
            self.text += "\n(The picture is left out to save room.)";
        }
    }

    pub(super) fn make_brief(&mut self) {
        self.remove_views();
        if let Some(brief) = self.brief.take()
            && brief.len() < self.text.len()
        {
            self.text = brief;
        }
    }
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
