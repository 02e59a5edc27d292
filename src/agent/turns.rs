//! The conversation with the model: ask it, run the tools that it calls, and tell it the results.

use serde_json::{Map, Value};

use super::prompt::{self, DONE, EndingTool, GIVE_UP, PageDataTag, REMINDER};
use super::tool_runner::ToolRunner;
use crate::error::{Code, Error, Result, StopReason, shorten};
use crate::model::{Conversation, Message, Model, Reply, Stop, ToolCall, ToolResult, Usage};
use crate::toolbox::ToolOutput;

/// How much of the model's text an error's message quotes.
const MAX_QUOTED_CHARS: usize = 500;

/// How much of the model's text an error's `said` holds.
const MAX_SAID_CHARS: usize = 4000;

/// How many replies in a row the provider may discard before the run fails.
const MAX_VOID_REPLIES: u32 = 3;

const SHORTENED: &str = "This is shortened, as the context is nearly full. If you need more of it, \
    read a small part of the page, such as `snapshot` with find.";

pub struct TurnOptions<'a> {
    pub goal: &'a str,
    pub max_turns: u32,
    /// Whether the model is shown pictures.
    pub vision: bool,
    /// Whether a page is open before the first turn.
    pub starts_on_page: bool,
}

pub struct TurnLoop<'a> {
    model: &'a Model,
    options: TurnOptions<'a>,
    tag: PageDataTag,
    /// How many times the model has replied.
    count: u32,
    usage: Usage,
    warning: Option<&'static str>,
}

/// What came of one tool call.
enum CallOutcome {
    Ran(ToolResult),
    /// The call was not run, for this reason.
    Skipped(String),
    /// The model says that the goal is met, with this answer.
    Done(String),
}

impl<'a> TurnLoop<'a> {
    pub fn new(model: &'a Model, options: TurnOptions<'a>) -> Self {
        Self {
            model,
            options,
            tag: PageDataTag::random(),
            count: 0,
            usage: Usage::default(),
            warning: None,
        }
    }

    pub fn count(&self) -> u32 {
        self.count
    }

    /// Returns the tokens that all turns have used.
    pub fn usage(&self) -> &Usage {
        &self.usage
    }

    /// Returns what the user should know about how the model was asked.
    pub fn warning(&self) -> Option<&'static str> {
        self.warning
    }

    /// Takes turns until the model calls `done`, and returns its answer.
    pub fn run(&mut self, runner: &mut ToolRunner<'_>) -> Result<String> {
        let TurnOptions { goal, vision, .. } = self.options;
        let system = prompt::system(goal, &self.tag, &runner.withheld_secrets(), vision);
        let mut conversation =
            Conversation::new(self.model, &system, prompt::tools(runner.toolbox()));
        conversation.tell(Vec::new(), self.first_message(runner)?);
        let mut was_reminded = false;
        let mut void_replies = 0;
        while self.count < self.options.max_turns {
            let reply = self.next_reply(&mut conversation, runner)?;
            void_replies = if reply.stop == Stop::Void {
                void_replies + 1
            } else {
                0
            };
            match reply.stop {
                Stop::Void if void_replies > MAX_VOID_REPLIES => return Err(reply.rejected()),
                // The provider has not finished this turn, so it is asked again.
                Stop::Paused | Stop::Void if reply.calls.is_empty() => continue,
                Stop::CutOff | Stop::ContextFull | Stop::Refused | Stop::Unknown(_) => {
                    return Err(reply.rejected());
                }
                _ => {}
            }
            if reply.calls.is_empty() {
                // Prose may be an answer, a question or a refusal, and we cannot tell which.
                if was_reminded {
                    return Err(no_tool_call(&reply));
                }
                conversation.tell(Vec::new(), Message::of_text(REMINDER.into()));
                was_reminded = true;
                continue;
            }
            was_reminded = false;
            let mut results = Vec::new();
            for call in &reply.calls {
                match self.run_call(call, &reply, &results, runner)? {
                    CallOutcome::Ran(result) => results.push(result),
                    CallOutcome::Skipped(reason) => {
                        runner.show(&format!("  {} was not run: {reason}", call.name));
                        results.push(skipped_result(call, &reason));
                    }
                    CallOutcome::Done(answer) => {
                        runner.show(&format!("  done: {answer}"));
                        return Ok(answer);
                    }
                }
            }
            conversation.tell(results, self.picture_message(runner));
        }
        let message = format!("the {} turns of --max-turns are used up", self.count);
        Err(Error::new(Code::BudgetExhausted, message)
            .hint(
                "See `steps` and `writes` for what was done. Raise --max-turns, or give a smaller \
                 goal.",
            )
            .stops_agent(StopReason::OutOfTurns))
    }

    fn next_reply(
        &mut self,
        conversation: &mut Conversation<'_>,
        runner: &ToolRunner<'_>,
    ) -> Result<Reply> {
        runner.show(&format!(
            "Turn {} of {}",
            self.count + 1,
            self.options.max_turns
        ));
        let deadline = runner.deadline().step(self.model.timeout);
        let reply = conversation.reply(&deadline, &|wait| runner.show(&format!("  {wait}")))?;
        self.warning = conversation.warning();
        self.count += 1;
        self.usage.add(reply.usage);
        if !reply.text.is_empty() {
            runner.show(&format!("  > {}", reply.text));
        }
        Ok(reply)
    }

    /// Returns the goal, with a snapshot if a page is open. That saves the model a turn.
    fn first_message(&self, runner: &mut ToolRunner<'_>) -> Result<Message> {
        let goal = format!("Goal: {}\n\n", self.options.goal);
        let mut message = if self.options.starts_on_page {
            let heading = format!("{goal}A page is open. Its snapshot:\n");
            self.output_message(&heading, &runner.first_snapshot()?)
        } else {
            Message::of_text(format!("{goal}No page is open yet."))
        };
        let picture = self.picture_message(runner);
        if !picture.images.is_empty() {
            message.text += &format!("\n{}", picture.text);
            message.images = picture.images;
        }
        Ok(message)
    }

    /// Returns a message with a new picture of the viewport, or an empty one if none is needed.
    fn picture_message(&self, runner: &mut ToolRunner<'_>) -> Message {
        let picture = self.options.vision.then(|| runner.new_picture());
        let Some((image, note)) = picture.flatten() else {
            return Message::default();
        };
        let note = note.unwrap_or_else(|| "Its pixels are those that `mouse` takes.".into());
        let mut message = Message::of_text(format!("The last picture is the viewport now. {note}"));
        message.images.push(image);
        message
    }

    /// Returns a message that holds a tool's output after `heading`, with its shorter forms.
    fn output_message(&self, heading: &str, output: &ToolOutput) -> Message {
        let text = |json: &Value| format!("{heading}{}", self.tag.wrap(json));
        Message {
            text: text(&output.json),
            images: Vec::new(),
            without_views: output.without_snapshots().as_ref().map(text),
            brief: Some(format!("{}\n{SHORTENED}", text(&output.summary()))),
        }
    }

    /// Handles one of a reply's calls. `earlier` are the results of the calls before it.
    fn run_call(
        &self,
        call: &ToolCall,
        reply: &Reply,
        earlier: &[ToolResult],
        runner: &mut ToolRunner<'_>,
    ) -> Result<CallOutcome> {
        if earlier.iter().any(|result| result.failed) {
            return Ok(CallOutcome::Skipped(
                "an earlier call of this turn failed".into(),
            ));
        }
        let arguments = match &call.arguments {
            Ok(arguments) => arguments,
            Err(fault) => return Ok(CallOutcome::Skipped(fault.clone())),
        };
        if call.name == DONE.name {
            if reply.calls.len() > 1 {
                let reason = "read this turn's results, then call done by itself";
                return Ok(CallOutcome::Skipped(reason.into()));
            }
            return Ok(
                ending_text(&DONE, arguments).map_or_else(CallOutcome::Skipped, CallOutcome::Done)
            );
        }
        if call.name == GIVE_UP.name {
            return match ending_text(&GIVE_UP, arguments) {
                Ok(reason) => Err(gave_up(&reason, runner)),
                Err(fault) => Ok(CallOutcome::Skipped(fault)),
            };
        }
        let output = runner.call(&call.name, arguments)?;
        let mut message = self.output_message("", &output);
        if self.options.vision {
            message.images = output.images;
        }
        Ok(CallOutcome::Ran(ToolResult {
            call: call.id.clone(),
            failed: !output.success,
            message,
        }))
    }
}

/// Returns the result of a call that was not run. Providers require a result for every call.
fn skipped_result(call: &ToolCall, reason: &str) -> ToolResult {
    ToolResult {
        call: call.id.clone(),
        failed: true,
        message: Message::of_text(format!("Not run: {reason}.")),
    }
}

/// Returns the argument of `done` or `give_up` as text, or else what is wrong with the call.
fn ending_text(tool: &EndingTool, arguments: &Map<String, Value>) -> Result<String, String> {
    match arguments.get(tool.argument) {
        None | Some(Value::Null) => Err(format!("{:?} is needed", tool.argument)),
        Some(Value::String(text)) => Ok(text.clone()),
        Some(other) => Ok(other.to_string()),
    }
}

/// Returns the error for a model that has called `give_up`. If the page asks for a login, the error
/// says that instead, because the caller can do something about it.
fn gave_up(reason: &str, runner: &ToolRunner<'_>) -> Error {
    runner.show(&format!("  give_up: {reason}"));
    let error = runner.missing_login().unwrap_or_else(|| {
        let message = format!("the model gave up: {}", shorten(reason, MAX_QUOTED_CHARS));
        Error::new(Code::ActionFailed, message)
            .hint("See `steps` and `writes` for what was done before that.")
            .stops_agent(StopReason::GaveUp)
    });
    error.with_said(shorten(reason, MAX_SAID_CHARS))
}

fn no_tool_call(reply: &Reply) -> Error {
    let message =
        "the model twice answered with no tool call, and never said whether the goal is met";
    Error::new(Code::ModelError, message)
        .hint("See `said` for its last words. Use a model that can call tools.")
        .with_said(shorten(&reply.text, MAX_SAID_CHARS))
}
