//! A conversation that only grows. Providers refuse one whose earlier turns, system prompt or tools have changed.

use serde_json::{Map, Value};

use super::{Model, Reply};
use crate::deadline::Deadline;
use crate::error::Result;

/// A request carries every picture so far. These keep it within the least that a provider takes: 100 pictures and 32 MB.
const MOST_PICTURES: usize = 100;
const PICTURE_BYTES: usize = 24_000_000;

pub struct Image {
    pub media_type: &'static str,
    pub base64: String,
}

impl Image {
    pub fn from_jpeg_url(url: &str) -> Option<Self> {
        url.strip_prefix("data:image/jpeg;base64,")
            .map(|base64| Self {
                media_type: "image/jpeg",
                base64: base64.into(),
            })
    }
}

#[derive(Default)]
pub struct Message {
    pub text: String,
    pub images: Vec<Image>,
}

pub struct ToolSpec {
    pub name: String,
    pub description: String,
    pub schema: Map<String, Value>,
}

pub struct ToolResult {
    pub call: String,
    pub failed: bool,
    pub message: Message,
}

pub struct Conversation<'a> {
    model: &'a Model,
    system: String,
    tools: Vec<ToolSpec>,
    history: Vec<Value>,
    /// Fields that the provider turned out to need.
    remedies: Map<String, Value>,
    pictures: usize,
    picture_bytes: usize,
}

impl<'a> Conversation<'a> {
    /// `system` and `tools` are our own words, and are not masked.
    pub fn new(model: &'a Model, system: String, tools: Vec<ToolSpec>) -> Self {
        Self {
            model,
            system,
            tools,
            history: Vec::new(),
            remedies: Map::new(),
            pictures: 0,
            picture_bytes: 0,
        }
    }

    /// Adds a result for each call of the last reply, and a message, which may be empty if there are results.
    pub fn tell(&mut self, mut results: Vec<ToolResult>, mut message: Message) {
        for message in results
            .iter_mut()
            .map(|result| &mut result.message)
            .chain([&mut message])
        {
            message.text = self.model.mask.text(&message.text).into_owned();
            let given = message.images.len();
            message.images.retain(|image| self.admit(image));
            if message.images.len() < given {
                message.text +=
                    "\nThe picture is left out: this conversation has room for no more.";
            }
        }
        self.history
            .extend(self.model.protocol.user_turn(&results, &message));
    }

    fn admit(&mut self, image: &Image) -> bool {
        let fits = self.pictures < MOST_PICTURES
            && self.picture_bytes + image.base64.len() <= PICTURE_BYTES;
        if fits {
            self.pictures += 1;
            self.picture_bytes += image.base64.len();
        }
        fits
    }

    /// Asks the model, and adds its reply. `on_retry` is told of each wait.
    pub fn reply(&mut self, deadline: &Deadline, on_retry: &dyn Fn(&str)) -> Result<Reply> {
        let protocol = self.model.protocol;
        let body = loop {
            let mut request =
                protocol.request(self.model, &self.system, &self.tools, &self.history);
            self.remedies
                .iter()
                .for_each(|(field, value)| request[field] = value.clone());
            match self.model.post(&request, deadline, on_retry) {
                Ok(body) => break body,
                Err(error) => match protocol
                    .remedy(&error)
                    .filter(|(field, _)| !self.remedies.contains_key(*field))
                {
                    Some((field, value)) => drop(self.remedies.insert(field.into(), value)),
                    None => return Err(error),
                },
            }
        };
        let (reply, entry) = protocol.read(body, self.history.len())?;
        self.history.extend(entry);
        Ok(reply)
    }
}
