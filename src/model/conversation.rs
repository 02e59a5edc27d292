//! A conversation with a model. If the provider refuses a request for a reason that another
//! spelling or a shorter history would mend, the conversation adapts and asks again.

use serde_json::Value;

use super::client::Model;
use super::history::History;
use super::message::{Message, ToolResult, ToolSpec};
use super::openai::OpenAi;
use super::protocol::{Prompt, Protocol, Spelling};
use super::refusal::{Complaint, FailedRequest};
use super::reply::{Reply, Stop, Usage};
use super::responses::Responses;
use crate::deadline::Deadline;
use crate::error::{Error, Result};

const REASONING_IS_OFF: &str = "The model ran with reasoning off, because its server has no \
    Responses API and accepts tools only with reasoning off";

/// The messages exchanged with a model so far.
pub struct Conversation<'a> {
    model: &'a Model,
    protocol: &'static dyn Protocol,
    spelling: Spelling,
    system: String,
    tools: Vec<ToolSpec>,
    history: History,
    /// How many replies there have been.
    reply_count: usize,
    /// The complaints that have been acted on. Each gets one try, so that adapting ends.
    mended: Vec<Complaint>,
    /// The refusal that made the conversation move to the Responses API, until a reply comes.
    first_refusal: Option<FailedRequest>,
}

impl<'a> Conversation<'a> {
    /// Starts a conversation. `tools` are not masked, so they must hold no secret.
    pub fn new(model: &'a Model, system: &str, tools: Vec<ToolSpec>) -> Self {
        Self {
            model,
            protocol: model.protocol,
            spelling: Spelling {
                uses_max_tokens: !model.is_hosted_by_openai(),
                ..Spelling::default()
            },
            system: model.mask.text(system).into_owned(),
            tools,
            history: History::new(),
            reply_count: 0,
            mended: Vec::new(),
            first_refusal: None,
        }
    }

    /// Adds a result for each tool call of the last reply, and then a user message. The message
    /// may be empty if there are results.
    pub fn tell(&mut self, mut results: Vec<ToolResult>, mut message: Message) {
        for result in &mut results {
            result.message.mask(&self.model.mask);
        }
        message.mask(&self.model.mask);
        self.history.add_turn(results, message, self.protocol);
    }

    /// Returns what the user should know about how the model was asked.
    pub fn warning(&self) -> Option<&'static str> {
        (self.spelling.turns_reasoning_off && self.reply_count > 0).then_some(REASONING_IS_OFF)
    }

    /// Asks the model, adds its reply to the history and returns it. `on_retry` is called with an
    /// explanation before each new attempt.
    pub fn reply(&mut self, deadline: &Deadline, on_retry: &dyn Fn(&str)) -> Result<Reply> {
        let mut usage = Usage::default();
        loop {
            let path = self.protocol.path();
            let body = match self.model.post(path, &self.request(), deadline, on_retry) {
                Ok(body) => body,
                Err(failed) => {
                    on_retry(self.adapt(*failed)?);
                    continue;
                }
            };
            self.first_refusal = None;
            let response = self.protocol.parse_response(body, self.reply_count)?;
            let mut reply = response.reply;
            usage.add(reply.usage);
            if reply.stop == Stop::ContextFull && self.make_room() {
                on_retry("the model's context is full; asking again with less");
                continue;
            }
            self.reply_count += 1;
            self.history.add_reply(response.history_entries);
            reply.usage = usage;
            return Ok(reply);
        }
    }

    /// Without tools the model could not ask for what is left out, so then nothing is.
    fn make_room(&mut self) -> bool {
        !self.tools.is_empty() && self.history.make_room(self.protocol)
    }

    /// Changes whatever the provider complained of, and says what that was. Returns the error if
    /// nothing would help.
    fn adapt(&mut self, failed: FailedRequest) -> Result<&'static str> {
        let is_in_responses = self.protocol.path() == Responses.path();
        let complaint = match failed.complaint {
            // A server that names this endpoint in refusing it is saying that it has none.
            Some(Complaint::NeedsResponses) if is_in_responses => Complaint::NotFound,
            Some(complaint) => complaint,
            None => return Err(self.with_first_refusal(failed.error)),
        };
        if complaint == Complaint::TooLong && self.make_room() {
            return Ok("the request is too long for the model; asking again with less");
        }
        if self.mended.contains(&complaint) {
            return Err(self.with_first_refusal(failed.error));
        }
        self.mended.push(complaint);
        let may_move = !self.history.has_reply() && self.protocol.path() == OpenAi.path();
        let may_stop_reasoning =
            |failed: &FailedRequest| failed.complaint == Some(Complaint::ToolsWithReasoning);
        match complaint {
            Complaint::ToolsWithReasoning | Complaint::NeedsResponses
                if may_move && self.first_refusal.is_none() =>
            {
                self.protocol = &Responses;
                self.first_refusal = Some(failed);
                Ok("the model needs the Responses API; asking there")
            }
            Complaint::NotFound if self.first_refusal.as_ref().is_some_and(may_stop_reasoning) => {
                self.protocol = self.model.protocol;
                self.spelling.turns_reasoning_off = true;
                Ok("the server has no Responses API; asking again with reasoning off")
            }
            Complaint::TokenLimitField if self.model.max_tokens.is_some() => {
                self.spelling.uses_max_tokens = !self.spelling.uses_max_tokens;
                Ok("the server has another name for the token limit; asking again")
            }
            Complaint::EncryptedReasoning => {
                self.spelling.omits_encrypted_reasoning = true;
                Ok("the model has no reasoning to keep; asking again")
            }
            _ => Err(self.with_first_refusal(failed.error)),
        }
    }

    /// Adds the refusal that began the adapting, since a later error may be about a request that
    /// the user never asked for.
    fn with_first_refusal(&mut self, error: Error) -> Error {
        match self.first_refusal.take() {
            Some(first) => {
                let error = error.context(format!("{}; and then", first.error));
                if self.mended.contains(&Complaint::NotFound) {
                    error.hint(
                        "This model takes tools only in the Responses API. Use a server that has \
                         it, or another model.",
                    )
                } else {
                    error
                }
            }
            None => error,
        }
    }

    /// Returns the body of the next request.
    fn request(&self) -> Value {
        self.protocol.request(&Prompt {
            model: &self.model.name,
            max_tokens: self.model.max_tokens,
            spelling: self.spelling,
            system: &self.system,
            tools: &self.tools,
            history: &self.history.entries(self.protocol),
        })
    }
}
