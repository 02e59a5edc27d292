//! Parses one step, in any of its spellings.

use std::sync::Arc;

use clap::FromArgMatches;
use serde_json::{Map, Value, json};

use super::aliases;
use super::grammar::{clap_error, descend, usage, with_grammar};
use crate::commands::{Command, Handler, Secrets};
use crate::error::{Error, Result, unknown};
use crate::files::whole_number;
use crate::page::Target;
use crate::security::{Sensitivity, StepLabel};

/// A step that has been checked and is ready to run.
#[derive(Clone, Debug)]
pub struct Step {
    /// The command and its arguments, with an alias replaced and no secret put in.
    pub words: Vec<String>,
    /// How many of the words name the command.
    path: usize,
    pub arguments: Vec<Argument>,
    pub handler: Arc<dyn Handler>,
    pub id: Option<Value>,
    pub timeout: Option<u64>,
    pub optional: bool,
    pub default: Option<Value>,
}

/// One argument of a step, as written.
#[derive(Clone, Debug)]
pub struct Argument {
    /// The option's long name, unless the argument is positional.
    pub option: Option<String>,
    /// Empty for a switch.
    pub value: String,
    pub is_target: bool,
    /// Which of the step's words ends with the value.
    pub word: usize,
}

impl Step {
    pub fn name(&self) -> &str {
        &self.words[0]
    }

    /// The whole name, as `get text`.
    pub fn command(&self) -> String {
        self.words[..self.path].join(" ")
    }

    pub fn targets(&self) -> impl Iterator<Item = Target> {
        self.arguments
            .iter()
            .filter(|argument| argument.is_target)
            .map(|argument| argument.value.as_str().into())
    }

    /// The step in its shortest JSON spelling, with these words.
    pub fn to_json(&self, words: &[String]) -> Value {
        let extras = [
            ("id", self.id.clone()),
            ("timeout", self.timeout.map(Into::into)),
            ("optional", self.optional.then_some(true.into())),
            ("default", self.default.clone()),
        ];
        if extras.iter().all(|(_, value)| value.is_none()) {
            return json!(words);
        }
        let fields = [
            ("cmd", Some(json!(words[0]))),
            ("args", Some(json!(words[1..]))),
        ]
        .into_iter()
        .chain(extras);
        Value::Object(
            fields
                .filter_map(|(key, value)| Some((key.into(), value?)))
                .collect(),
        )
    }

    /// What the step does and to what, without any text that it enters.
    pub fn outline(&self) -> String {
        let address = self.handler.address().map(|address| address.0.to_string());
        let targets = self.targets().map(|target| target.to_string());
        [self.command()]
            .into_iter()
            .chain(address)
            .chain(targets)
            .collect::<Vec<_>>()
            .join(" ")
    }

    /// Returns the step as a trace lists it.
    pub fn label(&self) -> StepLabel {
        let (values, is_credential) = positions(&self.words);
        let mut arguments = Vec::new();
        for (index, word) in self.words.iter().enumerate().skip(1) {
            let sensitivity = match values.contains(&index) {
                false => Sensitivity::Plain,
                true if is_credential => Sensitivity::Credential,
                true => Sensitivity::Entered,
            };
            arguments.push((word.clone(), sensitivity));
        }
        StepLabel {
            name: self.name().into(),
            arguments,
        }
    }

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
            let whole = fields.contains_key("commands");
            return Err(if whole {
                error.hint("To pipe in a whole request, give it an \"operation\" and run `browse` with no arguments.")
            } else {
                error
            });
        }
        let given = |key| fields.get(key).filter(|value| !value.is_null());
        let wrong = |key: &str, kind: &str| Error::invalid(format!("\"{key}\" must be {kind}"));
        let mut words = split(
            given("cmd")
                .and_then(Value::as_str)
                .ok_or_else(|| wrong("cmd", "a command's name"))?,
        )?;
        for argument in given("args").map_or(Ok(&Vec::new()), |args| {
            args.as_array().ok_or_else(|| wrong("args", "an array"))
        })? {
            words.push(word(argument)?);
        }
        Ok(Self {
            id: given("id").cloned(),
            timeout: given("timeout")
                .map(|millis| {
                    whole_number(millis)
                        .ok_or_else(|| wrong("timeout", "a whole number of milliseconds"))
                })
                .transpose()?,
            optional: given("optional").map_or(Ok(false), |flag| {
                flag.as_bool()
                    .ok_or_else(|| wrong("optional", "true or false"))
            })?,
            default: fields.get("default").cloned(),
            ..Self::from_words(words, secrets)?
        })
    }

    pub fn from_words(words: Vec<String>, secrets: &Secrets) -> Result<Self> {
        Self::from_template(words, |word| secrets.expand(word))
    }

    /// `fill` puts values into each argument once its place is known, so that no value becomes an option.
    pub fn from_template(
        words: Vec<String>,
        fill: impl Fn(&str) -> Result<String>,
    ) -> Result<Self> {
        let name = words
            .first()
            .ok_or_else(|| Error::invalid("the step is empty"))?;
        let words: Vec<String> = aliases::expand(name)
            .map(str::to_owned)
            .chain(words.iter().skip(1).cloned())
            .collect();
        with_grammar(words.first().unwrap_or(name), |grammar| {
            Self::parse(grammar, words.clone(), fill)
        })
    }

    fn parse(
        grammar: &mut clap::Command,
        words: Vec<String>,
        fill: impl Fn(&str) -> Result<String>,
    ) -> Result<Self> {
        let (path, leaf) = descend(grammar, &words)?;
        let usage = format!(
            "Usage: {}. Quote an argument that has spaces.",
            usage(&words[..path], leaf)
        );
        let in_step = |error: Error| error.context(words[..path].join(" ")).hint(&usage);
        let (arguments, reordered) = read_arguments(leaf, &words, path).map_err(in_step)?;
        let expanded = words[..path]
            .iter()
            .chain(&reordered)
            .map(|word| fill(word))
            .collect::<Result<Vec<_>>>()?;
        let parsed = grammar
            .try_get_matches_from_mut(expanded)
            .and_then(|matches| Command::from_arg_matches(&matches));
        let handler: Arc<dyn Handler> = parsed
            .map_err(|error| in_step(clap_error(&error)))?
            .into_handler()
            .into();
        handler.check().map_err(in_step)?;
        Ok(Self {
            words,
            path,
            arguments,
            handler,
            id: None,
            timeout: None,
            optional: false,
            default: None,
        })
    }
}

/// Which of a step's words are values, and whether they are credentials, which no trace holds. Recordings go by this too.
pub fn positions(words: &[String]) -> (std::ops::Range<usize>, bool) {
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    let is_character = |key: &str| key.trim_start_matches("Shift+").chars().count() == 1;
    match words[..] {
        ["fill" | "type", _, _, ..] | ["dialog", "accept", _] => (2..3, false),
        ["select", _, _, ..] => (2..words.len(), false),
        ["press" | "keydown" | "keyup", key, ..] if is_character(key) => (1..2, false),
        ["expect", "value", _, _, ..] => (3..4, false),
        ["set", "credentials", _, _] | ["cookies", "set", _, _, ..] => (3..4, true),
        ["storage", _, "set", _, _] => (4..5, true),
        ["set", "headers", _] => (2..3, true),
        _ => (0..0, false),
    }
}

/// A JSON argument as text. An object is the JSON that some commands take.
pub fn word(value: &Value) -> Result<String> {
    match value {
        Value::String(text) => Ok(text.clone()),
        Value::Null => Err(Error::invalid(
            "an argument is null; write \"\" for empty text",
        )),
        other => Ok(other.to_string()),
    }
}

/// Shell quoting, except that `#` is an ordinary character.
pub fn split(line: &str) -> Result<Vec<String>> {
    let stand_in = ('\u{f0000}'..)
        .find(|unused| !line.contains(*unused))
        .unwrap_or('#');
    let words = shlex::split(&line.replace('#', stand_in.encode_utf8(&mut [0; 4])));
    let words = words.ok_or_else(|| {
        Error::invalid("a quote is never closed")
            .hint("Put text that has an apostrophe in double quotes.")
    })?;
    Ok(words
        .into_iter()
        .map(|word| word.replace(stand_in, "#"))
        .collect())
}

/// The arguments after the first `path` words. Also gives them with the options first, so that clap takes none of the
/// required ones for an option, whatever they look like.
fn read_arguments(
    command: &clap::Command,
    words: &[String],
    path: usize,
) -> Result<(Vec<Argument>, Vec<String>)> {
    let slots: Vec<_> = command.get_positionals().collect();
    let required = slots.iter().filter(|slot| slot.is_required_set()).count();
    let takes_any = slots
        .iter()
        .any(|slot| matches!(slot.get_action(), clap::ArgAction::Append));
    let is_target = |argument: &clap::Arg| {
        argument.get_value_parser().type_id() == std::any::TypeId::of::<Target>()
    };
    let (mut arguments, mut options, mut positional, mut literal) =
        (Vec::new(), Vec::new(), Vec::new(), false);
    let mut rest = words.iter().enumerate().skip(path).peekable();
    while let Some((at, word)) = rest.next() {
        let (name, attached) = word
            .split_once('=')
            .map_or((word.as_str(), None), |(name, value)| {
                (name, Some((at, value)))
            });
        let named = |option: &&clap::Arg| {
            let mut longs = option
                .get_long()
                .into_iter()
                .chain(option.get_all_aliases().unwrap_or_default());
            longs.any(|long| name.strip_prefix("--") == Some(long))
                || option
                    .get_short()
                    .is_some_and(|short| name == format!("-{short}"))
        };
        let may_be_option = positional.len() >= required && !literal;
        if let Some(option) = command
            .get_arguments()
            .find(named)
            .filter(|_| may_be_option)
        {
            let optional = option
                .get_num_args()
                .is_some_and(|count| count.min_values() == 0);
            let wanted = |next: &(usize, &String)| {
                option.get_action().takes_values() && !(optional && next.1.starts_with("--"))
            };
            let value =
                attached.or_else(|| rest.next_if(wanted).map(|(at, value)| (at, value.as_str())));
            options.push(value.map_or_else(|| name.into(), |(_, value)| format!("{name}={value}")));
            let (word, value) = value.unwrap_or((at, ""));
            arguments.push(Argument {
                option: option.get_long().map(Into::into),
                value: value.into(),
                is_target: is_target(option),
                word,
            });
        } else if may_be_option && word == "--" {
            literal = true;
        } else if may_be_option && word.starts_with("--") {
            if name == "--filename" && slots.iter().any(|slot| slot.get_id() == "file") {
                return Err(Error::invalid(
                    "it takes the file's name as an argument, without --filename",
                ));
            }
            let longs: Vec<_> = command
                .get_arguments()
                .filter_map(|option| Some(format!("--{}", option.get_long()?)))
                .collect();
            return Err(unknown("option", name, longs.iter().map(String::as_str)));
        } else {
            let is_target = slots
                .get(positional.len())
                .is_some_and(|slot| is_target(slot));
            arguments.push(Argument {
                option: None,
                value: word.clone(),
                is_target,
                word: at,
            });
            positional.push(word.clone());
        }
    }
    if !takes_any && positional.len() > slots.len() {
        // The words are not quoted back: they may be the rest of a password.
        return Err(Error::invalid(format!(
            "{} arguments are too many",
            positional.len()
        )));
    }
    Ok((arguments, [options, vec!["--".into()], positional].concat()))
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

    crate::property! {
        fn required_arguments_are_never_options(text in r#"(--help|-i|--|#|\PC|['"\\ \n]){0,6}"#) {
            let step = Step::from_line(&format!("fill #a {}", shlex::try_quote(&text).unwrap()), &Secrets::default()).unwrap();
            assert!(format!("{:?}", step.handler).contains(&format!("text: {text:?}")));
        }

        fn any_line_parses_or_is_refused(line in r#"((wait|get|text|scroll|down|mouse|move|--load|--in|--|-1|=|'|a) ?){0,6}"#) {
            assert!(Step::from_line(&line, &Secrets::default()).map_or_else(|error| !error.message.is_empty(), |step| !step.name().is_empty()));
        }
    }
}
