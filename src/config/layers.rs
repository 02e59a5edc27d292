//! Gives each setting its value: from a flag, the environment, the project's file or the user's, in that order.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, FromArgMatches};
use serde_json::{Map, Value, json};

use super::Flags;
use super::Settings;
use super::json_request::{find_flag, flag_words, key_of, values_of};
use super::trust;
use crate::cli::arguments::usage_error;
use crate::commands::Secrets;
use crate::error::{Error, Result};
use crate::files::{parse_json, read_text, user_config_file};

const PROJECT_FILE: &str = "browse.json";

/// Each key's values as a flag would take them. A switch has "true" when on, and nothing when off.
pub type Values = HashMap<String, Vec<String>>;

struct Layer {
    /// `None` for the environment, where each key has a variable of its own.
    source: Option<String>,
    values: Values,
}

pub struct Layers {
    definition: clap::Command,
    layers: Vec<Layer>,
}

fn variable(key: &str) -> String {
    format!("BROWSE_{}", key.to_uppercase())
}

impl Layer {
    fn source_of(&self, key: &str) -> String {
        self.source.clone().unwrap_or_else(|| variable(key))
    }
}

impl Layers {
    pub fn read(matches: &ArgMatches) -> Result<Self> {
        let mut all = Self {
            definition: Settings::definition(),
            layers: Vec::new(),
        };
        let (mut flags, mut environment) = (Values::new(), Values::new());
        for (key, flag) in all.flags() {
            let given = matches
                .get_raw(&key)
                .filter(|_| matches.value_source(&key) == Some(ValueSource::CommandLine));
            flags.extend(given.map(|values| {
                (
                    key.clone(),
                    values.map(|value| value.to_string_lossy().into()).collect(),
                )
            }));
            if let Some(text) = std::env::var_os(variable(&key)).filter(|text| !text.is_empty()) {
                environment.insert(
                    key.clone(),
                    from_variable(flag, &text.to_string_lossy())
                        .map_err(|error| error.context(variable(&key)))?,
                );
            }
        }
        all.layers = vec![
            Layer {
                source: Some("flag".into()),
                values: flags,
            },
            Layer {
                source: None,
                values: environment,
            },
        ];
        let user = user_config_file()
            .ok()
            .filter(|path| path.exists())
            .map(|path| all.read_file(&path))
            .transpose()?;
        let named = all
            .get("config")
            .and_then(|(values, _)| values.first().map(PathBuf::from));
        let project = match named {
            Some(path) => Some(all.read_file(&path)?),
            None if Path::new(PROJECT_FILE).is_file() => {
                let mut found = all.read_file(Path::new(PROJECT_FILE))?;
                trust::restrain(
                    &mut found.values,
                    user.as_ref().map_or(&Values::new(), |user| &user.values),
                )
                .map_err(|error| error.context(PROJECT_FILE))?;
                Some(found)
            }
            None => None,
        };
        all.layers.extend(project.into_iter().chain(user));
        Ok(all)
    }

    fn flags(&self) -> impl Iterator<Item = (String, &Arg)> {
        self.definition
            .get_arguments()
            .filter_map(|flag| Some((key_of(flag)?, flag)))
    }

    fn get(&self, key: &str) -> Option<(&Vec<String>, &Layer)> {
        self.layers
            .iter()
            .find_map(|layer| Some((layer.values.get(key)?, layer)))
    }

    fn read_file(&self, path: &Path) -> Result<Layer> {
        let (name, text) = (path.display().to_string(), read_text(path)?);
        let Value::Object(fields) =
            parse_json(if text.trim().is_empty() { "{}" } else { &text }, &name)?
        else {
            return Err(Error::invalid(format!("{name} is not a JSON object")));
        };
        let flags: Vec<_> = self
            .flags()
            .filter(|(key, _)| key != "config")
            .map(|(_, flag)| flag)
            .collect();
        let mut values = Values::new();
        for (key, value) in fields.iter().filter(|(key, _)| *key != "$schema") {
            let flag = find_flag(&flags, key).map_err(|error| error.context(&name))?;
            let mut own = values_of(flag, value)
                .map_err(|error| error.context(format_args!("{name}: \"{key}\"")))?;
            if let Some(delimiter) = flag.get_value_delimiter() {
                own = own
                    .iter()
                    .flat_map(|value| value.split(delimiter))
                    .map(Into::into)
                    .collect();
            }
            values.extend((!value.is_null()).then(|| (key.clone(), own)));
        }
        Ok(Layer {
            source: Some(name),
            values,
        })
    }

    pub fn secrets(&self) -> Result<Secrets> {
        Secrets::from_environment(self.get("secret").map_or(&[], |(names, _)| names))
    }

    /// Also gives them as flags, for a session's daemon.
    pub fn settings(&self, secrets: &Secrets) -> Result<(Settings, Flags)> {
        let parse = |words: &[String]| {
            let matches = self.definition.clone().try_get_matches_from(words);
            matches
                .and_then(|matches| Settings::from_arg_matches(&matches))
                .map_err(|error| usage_error(&error))
        };
        let mut chosen = Vec::new();
        for (key, flag) in self.flags() {
            if let Some((values, layer)) = self.get(&key) {
                // The command line has had its secrets put in already.
                let expand = |value: &String| {
                    if layer.source.as_deref() == Some("flag") {
                        Ok(value.clone())
                    } else {
                        secrets.expand(value)
                    }
                };
                let values = values
                    .iter()
                    .map(expand)
                    .collect::<Result<Vec<_>>>()
                    .map_err(|error| error.context(layer.source_of(&key)))?;
                chosen.push((flag_words(flag, &values), layer.source_of(&key), key));
            }
        }
        let settings = parse(
            &chosen
                .iter()
                .flat_map(|(words, ..)| words.clone())
                .collect::<Vec<_>>(),
        )
        .map_err(|error| {
            let blamed = chosen.iter().find_map(|(words, source, _)| {
                parse(words).err().map(|error| error.context(source))
            });
            blamed.unwrap_or(error)
        })?;
        Ok((
            settings,
            Flags(
                chosen
                    .into_iter()
                    .map(|(words, _, key)| (key, words))
                    .collect(),
            ),
        ))
    }

    /// "flag", "default", or the name of the variable or the file that gave a setting its value.
    pub fn source(&self, key: &str) -> String {
        self.get(key)
            .map_or("default".into(), |(_, layer)| layer.source_of(key))
    }

    /// Each setting's value and where it came from, for `doctor`. What may be a credential is left out.
    pub fn describe(&self) -> Map<String, Value> {
        let describe = |(key, flag): (String, &Arg)| {
            let usual = || {
                flag.get_default_values()
                    .iter()
                    .map(|value| value.to_string_lossy().into())
                    .collect()
            };
            let (values, source) = (
                self.get(&key)
                    .map_or_else(usual, |(values, _)| values.clone()),
                self.source(&key),
            );
            let mut shown = values.iter().map(|value| match key.as_str() {
                "header" => format!("{}: ***", value.split(':').next().unwrap_or_default()),
                "cdp" | "model_url" => value.split('?').next().unwrap_or_default().into(),
                "proxy" => value
                    .rsplit_once('@')
                    .map_or(value.clone(), |(_, server)| format!("***@{server}")),
                _ => value.clone(),
            });
            let value = match flag.get_action() {
                ArgAction::SetTrue => json!(!values.is_empty()),
                ArgAction::Append => shown.collect(),
                _ => json!(shown.next()),
            };
            (key, json!({"value": value, "source": source}))
        };
        self.flags().map(describe).collect()
    }
}

/// A repeatable flag takes one value a line.
fn from_variable(flag: &Arg, text: &str) -> Result<Vec<String>> {
    match (flag.get_action(), text.trim().to_lowercase().as_str()) {
        (ArgAction::SetTrue, "1" | "true" | "yes" | "on") => Ok(vec!["true".into()]),
        (ArgAction::SetTrue, "0" | "false" | "no" | "off") => Ok(Vec::new()),
        (ArgAction::SetTrue, _) => Err(Error::invalid(format!(
            "expected true or false, not {text:?}"
        ))),
        (ArgAction::Append, _) => Ok(text
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty())
            .map(Into::into)
            .collect()),
        _ => Ok(vec![text.into()]),
    }
}
