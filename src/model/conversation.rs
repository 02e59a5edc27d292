//! A conversation with a model. It is append-only, because providers refuse a request whose
//! earlier turns, system prompt or tools have changed.

use serde_json::{Map, Value};

use super::client::Model;
use super::message::{Message, ToolResult, ToolSpec};
use super::protocol::Prompt;
use super::reply::Reply;
use crate::deadline::Deadline;
use crate::error::Result;

/// The maximum number of images in a conversation. Every request repeats all of them, and the
/// strictest provider takes 100.
const MAX_IMAGES: usize = 100;

/// The maximum size of those images in base64. The strictest provider takes requests of 32 MB.
const MAX_IMAGE_BYTES: usize = 24_000_000;

/// The messages exchanged with a model so far.
pub struct Conversation<'a> {
    model: &'a Model,
    system: String,
    tools: Vec<ToolSpec>,
    history: Vec<Value>,
    /// Fields that are added to every request, since the provider refused one without them.
    extra_fields: Map<String, Value>,
    image_count: usize,
    image_bytes: usize,
}

impl<'a> Conversation<'a> {
    /// Starts a conversation. `system` and `tools` are not masked, so they must hold no secret.
    pub fn new(model: &'a Model, system: String, tools: Vec<ToolSpec>) -> Self {
        Self {
            model,
            system,
            tools,
            history: Vec::new(),
            extra_fields: Map::new(),
            image_count: 0,
            image_bytes: 0,
        }
    }

    /// Adds a result for each tool call of the last reply, and then a user message. The message
    /// may be empty if there are results.
    pub fn tell(&mut self, mut results: Vec<ToolResult>, mut message: Message) {
        for result in &mut results {
            self.prepare(&mut result.message);
        }
        self.prepare(&mut message);
        self.history
            .extend(self.model.protocol.user_turn(&results, &message));
    }

    /// Masks a message's secrets, and removes the images that would exceed the limits.
    fn prepare(&mut self, message: &mut Message) {
        message.text = self.model.mask.text(&message.text).into_owned();
        let given = message.images.len();
        for image in std::mem::take(&mut message.images) {
            let bytes = self.image_bytes + image.base64.len();
            if self.image_count < MAX_IMAGES && bytes <= MAX_IMAGE_BYTES {
                self.image_count += 1;
                self.image_bytes = bytes;
                message.images.push(image);
            }
        }
        if message.images.len() < given {
            message.text += "\nThe picture is left out: this conversation has room for no more.";
        }
    }

    /// Asks the model, adds its reply to the history and returns it. `on_retry` is called with an
    /// explanation before each wait to try again.
    pub fn reply(&mut self, deadline: &Deadline, on_retry: &dyn Fn(&str)) -> Result<Reply> {
        let protocol = self.model.protocol;
        let body = loop {
            let error = match self.model.post(&self.request(), deadline, on_retry) {
                Ok(body) => break body,
                Err(error) => error,
            };
            match protocol.corrective_field(&error) {
                Some((name, value)) if !self.extra_fields.contains_key(name) => {
                    self.extra_fields.insert(name.into(), value);
                }
                _ => return Err(error),
            }
        };
        let response = protocol.parse_response(body, self.history.len())?;
        if let Some(entry) = response.history_entry {
            self.history.push(entry);
        }
        Ok(response.reply)
    }

    /// Returns the body of the next request.
    fn request(&self) -> Value {
        let mut request = self.model.protocol.request(&Prompt {
            model: &self.model.name,
            max_tokens: self.model.max_tokens,
            system: &self.system,
            tools: &self.tools,
            history: &self.history,
        });
        for (name, value) in &self.extra_fields {
            request[name] = value.clone();
        }
        request
    }
}
