//! The loop: ask the model, do what it calls for, and tell it what happened.

use serde_json::Value;

use super::brief;
use super::brief::{DONE, Envelope, GIVE_UP, REMINDER};
use super::guard::Guard;
use super::{Agent, terminal};
use crate::commands::{Secrets, Step};
use crate::engine::AgentSession;
use crate::error::{Code, Error, Result, shorten};
use crate::model::{Conversation, Image, Message, Model, Reply, Stop, ToolCall, ToolResult, Usage};
use crate::toolbox::{Answer, Toolbox};

pub struct Run<'a> {
    pub agent: &'a Agent,
    pub browser: AgentSession,
    pub toolbox: Toolbox,
    pub guard: Guard<'a>,
    pub envelope: Envelope,
    /// A step may have changed the page since the last picture.
    pub acted: bool,
    pub turns: u32,
    pub usage: Usage,
    /// Set once the model has said that it is done.
    pub answer: Option<String>,
}

fn turned_down(call: &ToolCall, why: &str) -> ToolResult {
    ToolResult {
        call: call.id.clone(),
        failed: true,
        message: Message {
            text: format!("Not run: {why}."),
            images: Vec::new(),
        },
    }
}

impl<'a> Run<'a> {
    pub fn new(
        agent: &'a Agent,
        browser: AgentSession,
        toolbox: Toolbox,
        guard: Guard<'a>,
    ) -> Self {
        let envelope = Envelope::unguessable();
        Self {
            agent,
            browser,
            toolbox,
            guard,
            envelope,
            acted: false,
            turns: 0,
            usage: Usage::default(),
            answer: None,
        }
    }

    pub fn show(&self, text: &str) {
        terminal::show(text, self.browser.mask());
    }

    /// Runs the caller's own steps, up to the first that fails.
    pub fn run_own(&mut self, steps: &[Step]) -> Result<()> {
        steps.iter().try_for_each(|step| {
            let error = self.browser.run_own(step).error().cloned();
            self.show_step(step, error.as_ref());
            error.map_or(Ok(()), Err)
        })
    }

    /// Ends without an error only when the model has said that it is done.
    pub fn converse(&mut self, model: &Model, has_page: bool) -> Result<()> {
        let system = brief::system(&self.envelope, self.guard.secrets, self.agent.vision);
        let mut conversation = Conversation::new(model, system, brief::tools(&self.toolbox));
        conversation.tell(Vec::new(), self.first_message(has_page)?);
        let mut reminded = false;
        while self.turns < self.agent.max_turns {
            self.show(&format!(
                "Turn {} of {}",
                self.turns + 1,
                self.agent.max_turns
            ));
            let reply = conversation
                .reply(&self.browser.deadline.step(model.timeout), &|wait| {
                    self.show(&format!("  {wait}"))
                })?;
            self.turns += 1;
            self.usage.add(reply.usage);
            if !reply.text.is_empty() {
                self.show(&format!("  > {}", reply.text));
            }
            match reply.stop {
                Stop::Paused | Stop::Void if reply.calls.is_empty() => {}
                Stop::CutOff | Stop::ContextFull | Stop::Refused | Stop::Unknown(_) => {
                    return Err(reply.rejected());
                }
                // Prose may be an answer, a question or a refusal, and nothing here can tell which.
                _ if reply.calls.is_empty() && reminded => return Err(undecided(&reply)),
                _ if reply.calls.is_empty() => {
                    conversation.tell(
                        Vec::new(),
                        Message {
                            text: REMINDER.into(),
                            images: Vec::new(),
                        },
                    );
                    reminded = true;
                }
                _ => {
                    let results = self.run_tool_calls(&reply)?;
                    if self.answer.is_some() {
                        return Ok(());
                    }
                    let images = self.fresh_picture();
                    let text = if images.is_empty() {
                        ""
                    } else {
                        "The last picture is the viewport now."
                    }
                    .into();
                    conversation.tell(results, Message { text, images });
                    reminded = false;
                }
            }
        }
        Err(Error::new(Code::BudgetExhausted, format!("the {} turns of --max-turns are used up", self.turns))
            .hint("See `steps` and `writes` for what was done. Raise --max-turns, or give a smaller goal.")
            .stops_agent(crate::error::StopReason::OutOfTurns))
    }

    /// The goal, and the page if there is one, which saves the model a turn.
    fn first_message(&mut self, has_page: bool) -> Result<Message> {
        let mut text = format!("Goal: {}\n\n", self.agent.goal);
        if has_page {
            let seen = self
                .browser
                .run_own(&Step::from_line("snapshot", &Secrets::default())?);
            seen.error()
                .filter(|error| self.is_final(error))
                .cloned()
                .map_or(Ok(()), Err)?;
            text += &format!(
                "A page is open. Its snapshot:\n{}",
                self.envelope.around(&Answer::of(seen).json)
            );
        } else {
            text += "No page is open yet.";
        }
        self.acted = has_page;
        Ok(Message {
            text,
            images: self.fresh_picture(),
        })
    }

    fn fresh_picture(&mut self) -> Vec<Image> {
        let wanted = std::mem::take(&mut self.acted) && self.agent.vision;
        wanted
            .then(|| Image::from_jpeg_url(&self.browser.picture()?))
            .flatten()
            .into_iter()
            .collect()
    }

    /// Gives a result for every call, run or not.
    fn run_tool_calls(&mut self, reply: &Reply) -> Result<Vec<ToolResult>> {
        let mut results: Vec<ToolResult> = Vec::new();
        for call in &reply.calls {
            let refusal = match &call.arguments {
                _ if results.iter().any(|result| result.failed) => {
                    "an earlier call of this turn failed".into()
                }
                Err(fault) => fault.clone(),
                Ok(_) if call.name == DONE && reply.calls.len() > 1 => {
                    "read this turn's results, then call done by itself".into()
                }
                Ok(arguments) if call.name == DONE || call.name == GIVE_UP => {
                    let key = brief::last_word(&call.name);
                    match arguments
                        .get(key)
                        .filter(|word| !word.is_null())
                        .map(as_text)
                    {
                        Some(reason) if call.name == GIVE_UP => return Err(self.gave_up(&reason)),
                        Some(answer) => {
                            self.show(&format!("  done: {answer}"));
                            self.answer = Some(answer);
                            break;
                        }
                        None => format!("{key:?} is needed"),
                    }
                }
                Ok(arguments) => {
                    let Answer { json, images } = self.call(&call.name, arguments)?;
                    let images = if self.agent.vision {
                        images
                    } else {
                        Vec::new()
                    };
                    let message = Message {
                        text: self.envelope.around(&json),
                        images,
                    };
                    results.push(ToolResult {
                        call: call.id.clone(),
                        failed: json["success"] != true,
                        message,
                    });
                    continue;
                }
            };
            self.show(&format!("  {} was not run: {refusal}", call.name));
            results.push(turned_down(call, &refusal));
        }
        Ok(results)
    }

    fn gave_up(&self, reason: &str) -> Error {
        self.show(&format!("  give_up: {reason}"));
        let at_login = self
            .browser
            .login_origin()
            .and_then(|origin| self.guard.check_login(&origin).err());
        let error = at_login.unwrap_or_else(|| {
            Error::new(
                Code::ActionFailed,
                format!("the model gave up: {}", shorten(reason, 500)),
            )
            .hint("See `steps` and `writes` for what was done before that.")
            .stops_agent(crate::error::StopReason::GaveUp)
        });
        error.with_said(shorten(reason, 4000))
    }
}

fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), Into::into)
}

fn undecided(reply: &Reply) -> Error {
    Error::new(
        Code::ModelError,
        "the model twice answered with no tool call, and never said whether the goal is met",
    )
    .hint("See `said` for its last words. Use a model that can call tools.")
    .with_said(shorten(&reply.text, 4000))
}
