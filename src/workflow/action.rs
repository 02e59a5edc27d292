//! What a workflow step's `params` mean: one of our steps, and the shape of its output.

use serde_json::{Map, Value, json};

use super::template;
use super::template::Language;
use crate::commands::{Step, command_path, split, word};
use crate::error::{Error, Result, unknown};
use crate::files::whole_number;

/// Each action, and the params that it cannot do without.
const ACTIONS: [(&str, &[&str]); 12] = [
    ("launch", &[]),
    ("navigate", &["url"]),
    ("click", &["selector"]),
    ("type", &["selector", "text"]),
    ("scroll", &[]),
    ("wait", &[]),
    ("screenshot", &[]),
    ("extract", &[]),
    ("html", &[]),
    ("evaluate", &["script"]),
    ("analyze", &["prompt"]),
    ("close", &[]),
];

pub(super) type Lookup<'a> = &'a dyn Fn(&str) -> Option<Value>;

#[derive(Clone)]
pub(super) struct Action {
    /// Empty for one of our own steps, given as `cmd` and `args`.
    name: &'static str,
    params: Map<String, Value>,
}

fn missing(name: &str) -> Error {
    Error::invalid(format!("there is no value for {{{{{name}}}}}"))
}

impl Action {
    pub fn new(mut params: Map<String, Value>) -> Result<Self> {
        params.retain(|_, value| !value.is_null());
        let text = |key| params.get(key).and_then(Value::as_str);
        let (name, needed) = match (text("action"), text("cmd")) {
            (_, Some(cmd)) => command_path(cmd.split_whitespace().next().unwrap_or_default())
                .map(|_| ("", &[][..]))?,
            (Some(action), _) => *ACTIONS
                .iter()
                .find(|(name, _)| *name == action)
                .ok_or_else(|| unknown("action", action, ACTIONS.map(|(name, _)| name)))?,
            _ => {
                return Err(Error::invalid(
                    "its params have neither \"action\" nor \"cmd\"",
                ));
            }
        };
        match needed.iter().find(|key| !params.contains_key(**key)) {
            Some(key) => Err(Error::invalid(format!("{name} needs the param {key:?}"))),
            None => Ok(Self { name, params }),
        }
    }

    pub fn is_launch(&self) -> bool {
        self.name == "launch"
    }

    pub fn asks_model(&self) -> bool {
        self.name == "analyze"
            || self
                .params
                .get("cmd")
                .and_then(Value::as_str)
                .is_some_and(|cmd| cmd.starts_with("analyze"))
    }

    /// A param that is no text, with its values put in: the step's own, or else the tool's.
    pub fn setting(
        &self,
        key: &str,
        defaults: &Map<String, Value>,
        lookup: Lookup<'_>,
    ) -> Result<Option<Value>> {
        let Some(given) = self
            .params
            .get(key)
            .or(defaults.get(key))
            .filter(|given| !given.is_null())
        else {
            return Ok(None);
        };
        template::fill(given, lookup)
            .map(Some)
            .ok_or_else(|| missing(&template::names(given).join(", ")))
    }

    /// The step's words, with the placeholders still in them.
    fn words(&self, defaults: &Map<String, Value>, lookup: Lookup<'_>) -> Result<Vec<String>> {
        let given = |key: &str| self.params.get(key).map(word).transpose();
        let line = |command: &str, keys: &[&str]| -> Result<Vec<String>> {
            let arguments = keys
                .iter()
                .map(|key| given(key))
                .collect::<Result<Vec<_>>>()?;
            Ok(command
                .split(' ')
                .map(Into::into)
                .chain(arguments.into_iter().flatten())
                .collect())
        };
        let is_on = |key| self.params.get(key) == Some(&Value::Bool(true));
        match self.name {
            "navigate" => {
                let until = self
                    .setting("waitUntil", defaults, lookup)?
                    .as_ref()
                    .map(word)
                    .transpose()?;
                // Puppeteer has two kinds of idle.
                let until = until.map(|until| {
                    format!(
                        "--wait-until={}",
                        until.to_lowercase().trim_end_matches(['0', '2'])
                    )
                });
                Ok(line("open", &["url"])?.into_iter().chain(until).collect())
            }
            "click" => line("click", &["selector"]),
            "type" => line("type", &["selector", "text"]),
            "scroll" if self.params.contains_key("direction") => {
                line("scroll", &["direction", "amount"])
            }
            "scroll" => line("scroll down", &["amount"]),
            "wait" if self.params.contains_key("selector") => line("wait --", &["selector"]),
            "wait" if self.params.contains_key("timeout") => line("wait", &["timeout"]),
            "wait" => line("wait --load", &[]),
            "screenshot" if is_on("fullPage") => line("screenshot --compact --full-page", &[]),
            "screenshot" => line("screenshot --compact", &[]),
            "extract" => line("get text --", &["selector"]),
            "html" => line("get html --", &["selector"]),
            "evaluate" => line("eval", &["script"]),
            "analyze" => Ok([line("analyze", &["prompt"])?, vec!["--inline".into()]].concat()),
            "close" => line("close", &[]),
            _ => {
                let arguments = self
                    .params
                    .get("args")
                    .map_or(Some(&[][..]), |args| args.as_array().map(Vec::as_slice));
                let arguments =
                    arguments.ok_or_else(|| Error::invalid("\"args\" must be an array"))?;
                split(&given("cmd")?.unwrap_or_default())?
                    .into_iter()
                    .map(Ok)
                    .chain(arguments.iter().map(word))
                    .collect()
            }
        }
    }

    pub fn step(&self, defaults: &Map<String, Value>, lookup: Lookup<'_>) -> Result<Step> {
        let words = self.words(defaults, lookup)?;
        let command = command_path(&words[0])?.remove(0);
        let arguments = self
            .params
            .get("args")
            .and_then(Value::as_array)
            .into_iter()
            .flatten();
        let objects: Vec<_> = arguments
            .filter(|argument| argument.is_object() || argument.is_array())
            .map(Value::to_string)
            .collect();
        let first = words.get(1).cloned();
        let language = |word: &str| match command.as_str() {
            _ if word.starts_with("--fn=")
                || word.trim_start().to_lowercase().starts_with("javascript:") =>
            {
                Language::Script
            }
            "eval" | "run-code" if first.as_deref() == Some(word) => Language::Script,
            "open" | "tab" => Language::Url,
            _ if objects.iter().any(|object| word.ends_with(object)) => Language::Json,
            _ => Language::Plain,
        };
        let mut step = Step::from_template(words, |word| {
            template::expand(word, language(word), lookup).map_err(missing)
        })?;
        let timeout = self.setting("timeout", defaults, lookup)?;

        step.timeout = timeout
            .map(|given| {
                whole_number(&given).ok_or_else(|| {
                    Error::invalid("\"timeout\" must be a whole number of milliseconds")
                })
            })
            .transpose()?;
        Ok(step)
    }

    /// From the result of a step that succeeded.
    pub fn output(&self, result: &Value) -> Value {
        let value = &result["value"];
        let mut output = match self.name {
            "navigate" => value.clone(),
            "screenshot" => json!({"screenshot": value["image"]}),
            "extract" => json!({"content": value}),
            "html" => json!({"html": value}),
            "evaluate" => json!({"result": value}),
            "analyze" => json!({"screenshot": value["screenshot"], "analysis": value["analysis"]}),
            "" if result.get("value").is_some() => json!({"value": value}),
            _ => json!({}),
        };
        output["success"] = true.into();
        for key in ["file", "effects"]
            .into_iter()
            .filter(|key| result.get(key).is_some())
        {
            output[key] = result[key].clone();
        }
        output
    }
}
