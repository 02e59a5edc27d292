//! A parsed step.

use std::sync::Arc;

use clap::FromArgMatches;
use serde_json::{Map, Value, json};

use super::aliases;
use super::grammar::{find_leaf, with_grammar};
use super::path::CommandPath;
use super::usage::{clap_error, usage};
use super::words::{SortedWords, split, word};
use crate::commands::arguments::{Argument, ArgumentKind};
use crate::commands::command::Command;
use crate::commands::outcome::Outcome;
use crate::commands::registry::AnyCommand;
use crate::commands::secrets::Secrets;
use crate::commands::traits::{OutputKind, Traits};
use crate::error::{Error, Result, unknown};
use crate::files::whole_number;
use crate::page::{Page, Target};
use crate::security::{Sensitivity, StepLabel};

/// A command with its arguments, checked and ready to run.
#[derive(Clone, Debug)]
pub struct Step {
    /// The step as written, with any alias replaced and no secret filled in.
    pub(super) words: Vec<String>,
    path: CommandPath,
    pub(super) arguments: Vec<Argument>,
    pub(super) command: Arc<dyn Command>,
    /// A value of the caller's that the step's result repeats.
    pub id: Option<Value>,
    /// The step's own timeout, in milliseconds.
    pub timeout: Option<u64>,
    /// Whether the call still succeeds if this step fails.
    pub optional: bool,
    /// The value that an optional step has if it fails.
    pub default: Option<Value>,
}

impl Step {
    pub fn from_json(step: &Value, secrets: &Secrets) -> Result<Self> {
        match step {
            Value::String(line) => Self::from_line(line, secrets),
            Value::Array(words) => {
                Self::from_words(words.iter().map(word).collect::<Result<_>>()?, secrets)
            }
            Value::Object(fields) => Self::from_object(fields, secrets),
            other => Err(Error::invalid(format!(
                "a step is a string, an array or an object, not {other}"
            ))),
        }
    }

    pub fn from_line(line: &str, secrets: &Secrets) -> Result<Self> {
        Self::from_words(split(line)?, secrets)
    }

    fn from_object(fields: &Map<String, Value>, secrets: &Secrets) -> Result<Self> {
        const KEYS: [&str; 6] = ["cmd", "args", "id", "timeout", "optional", "default"];
        if let Some(key) = fields.keys().find(|key| !KEYS.contains(&key.as_str())) {
            let error = unknown("key", key, KEYS);
            if fields.contains_key("commands") {
                return Err(error.hint("To pipe in a whole request, give it an \"operation\" and run `browse` with no arguments."));
            }
            return Err(error);
        }
        let given = |key| fields.get(key).filter(|value| !value.is_null());
        let wrong = |key: &str, kind: &str| Error::invalid(format!("\"{key}\" must be {kind}"));
        let name = given("cmd").and_then(Value::as_str);
        let mut words = split(name.ok_or_else(|| wrong("cmd", "a command's name"))?)?;
        if let Some(args) = given("args") {
            for argument in args.as_array().ok_or_else(|| wrong("args", "an array"))? {
                words.push(word(argument)?);
            }
        }
        let timeout = given("timeout").map(|millis| {
            whole_number(millis).ok_or_else(|| wrong("timeout", "a whole number of milliseconds"))
        });
        let optional = given("optional").map_or(Some(false), Value::as_bool);
        Ok(Self {
            id: given("id").cloned(),
            timeout: timeout.transpose()?,
            optional: optional.ok_or_else(|| wrong("optional", "true or false"))?,
            default: fields.get("default").cloned(),
            ..Self::from_words(words, secrets)?
        })
    }

    pub fn from_words(words: Vec<String>, secrets: &Secrets) -> Result<Self> {
        Self::interpolated(words, |text, _| secrets.expand(text))
    }

    /// Parses a step whose arguments are templates. `fill` gets each argument's value once its
    /// place is known, so nothing that it puts in can become an option.
    pub fn interpolated(
        words: Vec<String>,
        fill: impl Fn(&str, ArgumentKind) -> Result<String>,
    ) -> Result<Self> {
        let words = aliases::expand(&words)?;
        let name = words[0].clone();
        with_grammar(&name, |grammar| {
            let (depth, leaf) = find_leaf(grammar, &words)?;
            let path = CommandPath(words[..depth].to_vec());
            let hint = format!(
                "Usage: {}. Quote an argument that has spaces.",
                usage(path.words(), leaf)
            );
            let in_step = |error: Error| error.context(path.to_string()).hint(&hint);
            let sorted = SortedWords::read(leaf, &words, depth).map_err(in_step)?;
            let (arguments, filled) = sorted.fill(fill)?;
            let command = grammar
                .try_get_matches_from_mut(path.words().iter().chain(&filled))
                .and_then(|matches| AnyCommand::from_arg_matches(&matches))
                .map_err(|error| in_step(clap_error(&error)))?
                .into_command();
            command.check().map_err(in_step)?;
            Ok(Self {
                words,
                path,
                arguments,
                command: command.into(),
                id: None,
                timeout: None,
                optional: false,
                default: None,
            })
        })
    }

    pub fn traits(&self) -> Traits<'_> {
        self.command.traits()
    }

    pub fn run(&self, page: Page<'_>) -> Result<Outcome> {
        self.command.run(page)
    }

    pub fn path(&self) -> &CommandPath {
        &self.path
    }

    /// Returns the first word, which results show as `cmd`. To decide anything, use `traits`.
    pub fn name(&self) -> &str {
        self.path.name()
    }

    /// Returns the step's targets as they were written.
    pub fn targets(&self) -> impl Iterator<Item = Target> {
        self.arguments
            .iter()
            .filter(|argument| argument.kind == ArgumentKind::Target)
            .map(|argument| argument.value.as_str().into())
    }

    pub fn has_argument(&self, kind: ArgumentKind) -> bool {
        self.arguments.iter().any(|argument| argument.kind == kind)
    }

    /// Returns true if a secret is anywhere but in the text that the step puts into a field.
    pub fn has_secret_outside_typed_text(&self) -> bool {
        let typed = self.traits().typed_text();
        let is_typed = |argument: &Argument| {
            argument.kind == ArgumentKind::EnteredText && typed == Some(argument.expanded.as_str())
        };
        self.arguments
            .iter()
            .any(|argument| argument.has_secret() && !is_typed(argument))
    }

    /// Returns what the step does and to what, without any text that it enters.
    pub fn outline(&self) -> String {
        let mut words = vec![self.path.to_string()];
        if let Some(address) = self.traits().address() {
            words.push(address.0.to_string());
        }
        words.extend(self.targets().map(|target| target.to_string()));
        words.join(" ")
    }

    /// Returns the step as a trace lists it.
    pub fn label(&self) -> StepLabel {
        let mut arguments = Vec::new();
        for (index, word) in self.words.iter().enumerate().skip(1) {
            let sensitive = self.arguments.iter().find(|argument| {
                argument.word == index && argument.sensitivity() != Sensitivity::Plain
            });
            let Some(argument) = sensitive else {
                arguments.push((word.clone(), Sensitivity::Plain));
                continue;
            };
            // Of `--option=value`, only the value is hidden.
            let flag = &word[..word.len() - argument.value.len()];
            if !flag.is_empty() {
                arguments.push((flag.trim_end_matches('=').into(), Sensitivity::Plain));
            }
            arguments.push((argument.value.clone(), argument.sensitivity()));
        }
        StepLabel {
            name: self.name().into(),
            arguments,
        }
    }

    /// Returns the step in its shortest JSON spelling, with placeholders for its secrets.
    pub fn as_json(&self) -> Value {
        let settings = [
            ("id", self.id.clone()),
            ("timeout", self.timeout.map(Into::into)),
            ("optional", self.optional.then_some(true.into())),
            ("default", self.default.clone()),
        ];
        if settings.iter().all(|(_, value)| value.is_none()) {
            return json!(self.words);
        }
        let mut object = json!({"cmd": self.words[0], "args": self.words[1..]});
        for (key, value) in settings {
            if let Some(value) = value {
                object[key] = value;
            }
        }
        object
    }

    /// Parses the step again with these secrets filled in.
    pub fn with_secrets(&self, secrets: &Secrets) -> Result<Self> {
        self.parse_again(|text, _| secrets.expand(text))
    }

    /// Returns the step with `--max-size` at most `pixels`, if its output is an image.
    pub fn with_image_limit(&self, pixels: u32) -> Result<Self> {
        let mut step = self.clone();
        if self.traits().output != OutputKind::Image {
            return Ok(step);
        }
        let given = self
            .arguments
            .iter()
            .position(|argument| argument.option.as_deref() == Some("max-size"));
        match given {
            Some(index) => {
                let size = self.arguments[index].expanded.parse::<u32>();
                if !size.is_ok_and(|size| size <= pixels) {
                    step.rewrite_argument(index, pixels.to_string());
                }
            }
            None => {
                let depth = self.path.words().len();
                step.words.insert(depth, format!("--max-size={pixels}"));
            }
        }
        step.parse_again(|text, _| {
            let same = self
                .arguments
                .iter()
                .find(|argument| argument.value == text);
            Ok(same.map_or(text, |argument| &argument.expanded).into())
        })
    }

    fn parse_again(&self, fill: impl Fn(&str, ArgumentKind) -> Result<String>) -> Result<Self> {
        let parsed = Self::interpolated(self.words.clone(), fill)?;
        Ok(Self {
            arguments: parsed.arguments,
            command: parsed.command,
            ..self.clone()
        })
    }

    /// Changes how an argument is written. The command keeps the value that it was parsed with.
    pub(super) fn rewrite_argument(&mut self, index: usize, value: String) {
        let argument = &mut self.arguments[index];
        let word = &mut self.words[argument.word];
        word.replace_range(word.len() - argument.value.len().., &value);
        argument.value = value;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(step: Value) -> String {
        Step::from_json(&step, &Secrets::default())
            .unwrap_err()
            .message
    }

    #[test]
    fn the_definitions_are_consistent() {
        crate::commands::grammar().debug_assert();
    }

    #[test]
    fn three_spellings_are_one_step() {
        for step in [
            json!("fill #a '4 2'"),
            json!(["fill", "#a", "4 2"]),
            json!({"cmd": "fill", "args": ["#a", "4 2"]}),
        ] {
            assert_eq!(
                Step::from_json(&step, &Secrets::default()).unwrap().words,
                ["fill", "#a", "4 2"]
            );
        }
        assert_eq!(
            Step::from_line("tab-select 1", &Secrets::default())
                .unwrap()
                .words,
            ["tab", "select", "1"]
        );
    }

    #[test]
    fn a_wrong_step_names_its_fault() {
        assert!(refusal(json!("clcik #a")).contains("did you mean \"click\""));
        assert!(refusal(json!("get txet")).contains("did you mean \"text\""));
        assert!(refusal(json!("click #a --froce")).contains("did you mean \"--force\""));
        assert!(
            refusal(json!({"cmd": "back", "optinal": true})).contains("did you mean \"optional\"")
        );
        assert!(refusal(json!("fill #a")).contains("<TEXT>"));
        assert!(refusal(json!("fill #a it's")).contains("quote"));
        assert!(!refusal(json!("fill #a correct horse")).contains("horse"));
    }

    fn parse(line: &str) -> Step {
        let secrets: Secrets = serde_json::from_value(json!({"KEY": "hunter2"})).unwrap();
        Step::from_line(line, &secrets).unwrap()
    }

    #[test]
    fn a_label_hides_entered_text_and_credentials_in_every_spelling() {
        let hidden = [
            ("fill #a hush", Sensitivity::Entered),
            ("type #a hush --delay 5", Sensitivity::Entered),
            ("select #a one -- hush", Sensitivity::Entered),
            ("expect value #a hush", Sensitivity::Entered),
            ("dialog accept hush", Sensitivity::Entered),
            ("dialog-accept -- hush", Sensitivity::Entered),
            ("set credentials ann hush --", Sensitivity::Credential),
            ("cookies set id hush --secure", Sensitivity::Credential),
            ("localstorage-set id hush --", Sensitivity::Credential),
            (r#"set headers '{"a":"hush"}' --"#, Sensitivity::Credential),
        ];
        for (line, expected) in hidden {
            let arguments = parse(line).label().arguments;
            let found = arguments.iter().find(|(text, _)| text.contains("hush"));
            assert_eq!(found.unwrap().1, expected, "{line}");
        }
        assert_eq!(
            parse("press x").label().arguments[0].1,
            Sensitivity::Entered
        );
        assert_eq!(
            parse("press Enter").label().arguments[0].1,
            Sensitivity::Plain
        );
    }

    #[test]
    fn only_typed_text_counts_as_a_place_for_a_secret() {
        assert!(!parse("fill #a {{secret.KEY}}").has_secret_outside_typed_text());
        for line in [
            "fill {{secret.KEY}} x",
            "dialog accept {{secret.KEY}}",
            "expect value #a {{secret.KEY}}",
            "wait --text={{secret.KEY}}",
        ] {
            assert!(parse(line).has_secret_outside_typed_text(), "{line}");
        }
    }

    #[test]
    fn an_image_limit_is_set_or_lowered() {
        for (line, limited) in [
            ("screenshot", "screenshot --max-size=900"),
            ("screenshot -- a.png", "screenshot --max-size=900 -- a.png"),
            ("screenshot --max-size=5000", "screenshot --max-size=900"),
            ("screenshot --max-size 300", "screenshot --max-size 300"),
            ("snapshot", "snapshot"),
        ] {
            assert_eq!(
                parse(line).with_image_limit(900).unwrap().words.join(" "),
                limited
            );
        }
    }

    crate::property! {
        fn required_arguments_are_never_options(text in r#"(--help|-i|--|#|\PC|['"\\ \n]){0,6}"#) {
            let step = Step::from_line(&format!("fill #a {}", shlex::try_quote(&text).unwrap()), &Secrets::default()).unwrap();
            assert_eq!(step.traits().typed_text(), Some(text.as_str()));
        }

        fn any_line_parses_or_is_refused(line in r#"((wait|get|text|scroll|down|mouse|move|--load|--in|--|-1|=|'|a) ?){0,6}"#) {
            assert!(Step::from_line(&line, &Secrets::default()).map_or_else(|error| !error.message.is_empty(), |step| !step.name().is_empty()));
        }
    }
}
