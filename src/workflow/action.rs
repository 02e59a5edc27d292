//! Translates a workflow step's `params` into one of our steps, and the step's result into the
//! output that the workflow format promises.

use serde_json::{Map, Value};

use super::template::{self, Language, Lookup};
use crate::commands::{ArgumentKind, CommandPath, Step, split, word};
use crate::engine::{Response, WindowOptions};
use crate::error::{Error, Result, unknown};
use crate::files::whole_number;
use crate::page::Size;

/// What a workflow step does.
#[derive(Clone, Copy, PartialEq)]
enum ActionKind {
    Launch,
    Navigate,
    Click,
    Type,
    Scroll,
    Wait,
    Screenshot,
    Extract,
    Html,
    Evaluate,
    Analyze,
    Close,
    /// Any of our own steps, given as `cmd` and `args`.
    Command,
}

/// Each value of `params.action`, with the other params that it requires.
const ACTIONS: [(&str, ActionKind, &[&str]); 12] = [
    ("launch", ActionKind::Launch, &[]),
    ("navigate", ActionKind::Navigate, &["url"]),
    ("click", ActionKind::Click, &["selector"]),
    ("type", ActionKind::Type, &["selector", "text"]),
    ("scroll", ActionKind::Scroll, &[]),
    ("wait", ActionKind::Wait, &[]),
    ("screenshot", ActionKind::Screenshot, &[]),
    ("extract", ActionKind::Extract, &[]),
    ("html", ActionKind::Html, &[]),
    ("evaluate", ActionKind::Evaluate, &["script"]),
    ("analyze", ActionKind::Analyze, &["prompt"]),
    ("close", ActionKind::Close, &[]),
];

impl ActionKind {
    /// Returns the kind that a step's params name, if they have all that it requires.
    fn of(params: &Map<String, Value>) -> Result<Self> {
        if let Some(cmd) = params.get("cmd").and_then(Value::as_str) {
            // The rest of the step may hold placeholders, so only its command is checked here.
            let command = cmd.split_whitespace().next().unwrap_or_default();
            command.parse::<CommandPath>()?;
            return Ok(Self::Command);
        }
        let Some(action) = params.get("action").and_then(Value::as_str) else {
            return Err(Error::invalid(
                "its params have neither \"action\" nor \"cmd\"",
            ));
        };
        let Some((_, kind, required)) = ACTIONS.iter().find(|(name, ..)| *name == action) else {
            return Err(unknown("action", action, ACTIONS.map(|(name, ..)| name)));
        };
        match required.iter().find(|key| !params.contains_key(**key)) {
            Some(key) => Err(Error::invalid(format!("{action} needs the param {key:?}"))),
            None => Ok(*kind),
        }
    }
}

/// A workflow step's `params`, with their placeholders still in them.
#[derive(Clone)]
pub(super) struct Action {
    kind: ActionKind,
    params: Map<String, Value>,
    /// The params of the step's tool. They count only for settings, such as `timeout`.
    defaults: Map<String, Value>,
}

impl Action {
    pub fn new(mut params: Map<String, Value>, mut defaults: Map<String, Value>) -> Result<Self> {
        params.retain(|_, value| !value.is_null());
        defaults.retain(|_, value| !value.is_null());
        Ok(Self {
            kind: ActionKind::of(&params)?,
            params,
            defaults,
        })
    }

    /// Returns true for `launch`, which has a [`Self::window`] in place of a [`Self::step`].
    pub fn is_launch(&self) -> bool {
        self.kind == ActionKind::Launch
    }

    /// Returns true if the step puts a question to a model. That does not depend on the values of
    /// its placeholders, so it can be known before `lookup` has them all.
    pub fn asks_model(&self, lookup: Lookup<'_>) -> bool {
        let or_stand_in = |name: &str| lookup(name).or(Some("1".into()));
        match self.kind {
            ActionKind::Command => {
                let step = self.step(&or_stand_in);
                step.is_ok_and(|step| step.traits().question().is_some())
            }
            kind => kind == ActionKind::Analyze,
        }
    }

    /// Returns the window that a `launch` asks for.
    pub fn window(&self, lookup: Lookup<'_>) -> Result<WindowOptions> {
        let viewport = self.setting("viewport", lookup)?;
        let viewport = viewport.as_ref().map(parse_viewport).transpose()?;
        let headless = self.setting("headless", lookup)?;
        Ok(WindowOptions {
            headed: headless.is_some_and(|headless| headless == false || headless == "false"),
            viewport,
        })
    }

    /// Returns the step to run. Values are put in only once each word's role is known, so that no
    /// value can become an option.
    pub fn step(&self, lookup: Lookup<'_>) -> Result<Step> {
        let mut step = Step::interpolated(self.words(lookup)?, |text, kind| {
            template::expand(text, self.language(text, kind), lookup).map_err(no_value)
        })?;
        if let Some(timeout) = self.setting("timeout", lookup)? {
            let wrong = || Error::invalid("\"timeout\" must be a whole number of milliseconds");
            step.timeout = Some(whole_number(&timeout).ok_or_else(wrong)?);
        }
        Ok(step)
    }

    /// Returns the output of a step that succeeded.
    pub fn output(&self, response: &Response) -> Value {
        let value = response.value().unwrap_or(&Value::Null);
        let mut output = Map::new();
        let mut set = |key: &str, value: &Value| {
            output.insert(key.into(), value.clone());
        };
        match self.kind {
            ActionKind::Navigate => {
                for (key, field) in value.as_object().into_iter().flatten() {
                    set(key, field);
                }
            }
            ActionKind::Screenshot => set("screenshot", &value["image"]),
            ActionKind::Extract => set("content", value),
            ActionKind::Html => set("html", value),
            ActionKind::Evaluate => set("result", value),
            ActionKind::Analyze => {
                set("screenshot", &value["screenshot"]);
                set("analysis", &value["analysis"]);
            }
            ActionKind::Command if response.value().is_some() => set("value", value),
            _ => {}
        }
        set("success", &Value::Bool(true));
        if let Some(file) = response.file() {
            set("file", &file.into());
        }
        if let Some(effects) = response.effects() {
            set("effects", effects);
        }
        output.into()
    }

    /// Returns the step's own value for a setting, or else its tool's, with placeholders filled.
    fn setting(&self, key: &str, lookup: Lookup<'_>) -> Result<Option<Value>> {
        let Some(given) = self.params.get(key).or(self.defaults.get(key)) else {
            return Ok(None);
        };
        match template::fill(given, lookup) {
            Some(value) => Ok(Some(value)),
            None => Err(no_value(&template::names(given).join(", "))),
        }
    }

    /// Spells the action as a step's words, with the placeholders still in them.
    fn words(&self, lookup: Lookup<'_>) -> Result<Vec<String>> {
        let has = |key: &str| self.params.contains_key(key);
        let full_page = self.params.get("fullPage") == Some(&Value::Bool(true));
        // The start of the step, and the params that follow it if they are given.
        let (start, keys): (&str, &[&str]) = match self.kind {
            ActionKind::Navigate => ("open", &["url"]),
            ActionKind::Click => ("click", &["selector"]),
            ActionKind::Type => ("type", &["selector", "text"]),
            ActionKind::Scroll if has("direction") => ("scroll", &["direction", "amount"]),
            ActionKind::Scroll => ("scroll down", &["amount"]),
            ActionKind::Wait if has("selector") => ("wait --", &["selector"]),
            ActionKind::Wait if has("timeout") => ("wait", &["timeout"]),
            ActionKind::Wait => ("wait --load", &[]),
            ActionKind::Screenshot if full_page => ("screenshot --compact --full-page", &[]),
            ActionKind::Screenshot => ("screenshot --compact", &[]),
            ActionKind::Extract => ("get text --", &["selector"]),
            ActionKind::Html => ("get html --", &["selector"]),
            ActionKind::Evaluate => ("eval", &["script"]),
            ActionKind::Analyze => ("analyze", &["prompt"]),
            ActionKind::Close => ("close", &[]),
            ActionKind::Launch | ActionKind::Command => return self.command_words(),
        };
        let mut words = split(start)?;
        for value in keys.iter().filter_map(|key| self.params.get(*key)) {
            words.push(word(value)?);
        }
        if self.kind == ActionKind::Analyze {
            words.push("--inline".into());
        }
        if self.kind == ActionKind::Navigate
            && let Some(until) = self.setting("waitUntil", lookup)?
        {
            // Puppeteer's `networkidle0` and `networkidle2` are both our `networkidle`.
            let until = word(&until)?.to_lowercase();
            words.push(format!(
                "--wait-until={}",
                until.trim_end_matches(['0', '2'])
            ));
        }
        Ok(words)
    }

    /// Returns the words of `cmd` and `args`.
    fn command_words(&self) -> Result<Vec<String>> {
        let cmd = self.params.get("cmd").and_then(Value::as_str);
        let mut words = split(cmd.unwrap_or_default())?;
        match self.params.get("args") {
            Some(Value::Array(arguments)) => {
                for argument in arguments {
                    words.push(word(argument)?);
                }
            }
            Some(_) => return Err(Error::invalid("\"args\" must be an array")),
            None => {}
        }
        Ok(words)
    }

    /// Returns the language of one of the step's arguments.
    fn language(&self, text: &str, kind: ArgumentKind) -> Language {
        let is_script_url = text.trim_start().to_lowercase().starts_with("javascript:");
        if kind == ArgumentKind::Script || is_script_url {
            Language::Script
        } else if kind == ArgumentKind::Address {
            Language::Url
        } else if self.is_json_argument(text) {
            Language::Json
        } else {
            Language::Plain
        }
    }

    /// Returns true if `text` comes from an object or an array in `args`.
    fn is_json_argument(&self, text: &str) -> bool {
        let arguments = self.params.get("args").and_then(Value::as_array);
        arguments
            .into_iter()
            .flatten()
            .filter(|argument| argument.is_object() || argument.is_array())
            .any(|argument| text.ends_with(&argument.to_string()))
    }
}

/// Parses `"800x600"` or `{"width": 800, "height": 600}`.
fn parse_viewport(value: &Value) -> Result<Size> {
    let side = |key: &str| whole_number(&value[key]).unwrap_or(0);
    let text = match value {
        Value::String(text) => text.clone(),
        _ => format!("{}x{}", side("width"), side("height")),
    };
    text.parse()
        .map_err(|cause: String| Error::invalid(format!("\"viewport\": {cause}")))
}

fn no_value(name: &str) -> Error {
    Error::invalid(format!(
        "there is no value for {}",
        template::placeholder(name)
    ))
}
