//! Takes each setting's value from the first layer that has one: the command line, the
//! environment, the project's config file, then the user's.

use std::fmt;
use std::path::{Path, PathBuf};

use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Command, FromArgMatches};
use serde_json::{Map, Value, json};

use super::keys::{ValuesByKey, find_flag, flag_words, key_of, values_of};
use super::options::{Settings, usage_error};
use super::rules::Sensitivity;
use super::session_flags::Flags;
use super::trust;
use crate::commands::Secrets;
use crate::error::{Error, Result};
use crate::files::{parse_json, read_text, user_config_file};

/// The config file that is looked for in the working folder.
const PROJECT_FILE: &str = "browse.json";

/// The key of `--config`, which a config file cannot itself have.
pub const CONFIG_KEY: &str = "config";

/// Where a setting's value came from.
#[derive(Clone, Debug, PartialEq)]
pub enum SettingSource {
    /// The command line, or a JSON request.
    Flag,
    /// The environment variable of this name.
    Variable(String),
    /// The user's config file, or the one that `--config` names.
    TrustedFile(PathBuf),
    /// The `browse.json` that was found in the working folder.
    FoundFile,
    Default,
}

impl fmt::Display for SettingSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Flag => f.write_str("flag"),
            Self::Variable(name) => f.write_str(name),
            Self::TrustedFile(path) => path.display().fmt(f),
            Self::FoundFile => f.write_str(PROJECT_FILE),
            Self::Default => f.write_str("default"),
        }
    }
}

/// The values from one source. Each environment variable is a layer of its own.
struct Layer {
    source: SettingSource,
    values: ValuesByKey,
}

/// The settings' values before they are parsed, with where each came from.
pub struct Layers {
    definition: Command,
    /// In order of precedence, highest first.
    layers: Vec<Layer>,
}

impl Layers {
    /// Reads every layer. `matches` is the parsed command line.
    pub fn read(matches: &ArgMatches) -> Result<Self> {
        let mut all = Self {
            definition: Settings::definition(),
            layers: Vec::new(),
        };
        all.layers.push(all.read_command_line(matches));
        all.layers.extend(all.read_environment()?);
        let user = match user_config_file() {
            Ok(path) if path.exists() => Some(all.read_trusted_file(path)?),
            _ => None,
        };
        let project = all.read_project_file(user.as_ref())?;
        all.layers.extend(project.into_iter().chain(user));
        Ok(all)
    }

    fn read_command_line(&self, matches: &ArgMatches) -> Layer {
        let mut values = ValuesByKey::new();
        for (key, _) in self.flags() {
            if matches.value_source(&key) == Some(ValueSource::CommandLine)
                && let Some(raw) = matches.get_raw(&key)
            {
                let given = raw.map(|value| value.to_string_lossy().into()).collect();
                values.insert(key, given);
            }
        }
        Layer {
            source: SettingSource::Flag,
            values,
        }
    }

    /// Reads `BROWSE_<KEY>` for each setting. Other `BROWSE_` variables are not looked at.
    fn read_environment(&self) -> Result<Vec<Layer>> {
        let mut layers = Vec::new();
        for (key, flag) in self.flags() {
            let name = format!("BROWSE_{}", key.to_uppercase());
            if let Some(text) = std::env::var_os(&name).filter(|text| !text.is_empty()) {
                let values = parse_variable(flag, &text.to_string_lossy())
                    .map_err(|error| error.context(&name))?;
                layers.push(Layer {
                    source: SettingSource::Variable(name),
                    values: [(key, values)].into(),
                });
            }
        }
        Ok(layers)
    }

    /// Reads the file that `--config` names, or else the one in the working folder, if any.
    fn read_project_file(&self, user: Option<&Layer>) -> Result<Option<Layer>> {
        if let Some(([path, ..], _)) = self.get(CONFIG_KEY) {
            return self.read_trusted_file(path.into()).map(Some);
        }
        let path = Path::new(PROJECT_FILE);
        if !path.is_file() {
            return Ok(None);
        }
        let mut values = self.read_file(path)?;
        let no_values = ValuesByKey::new();
        trust::restrict(&mut values, user.map_or(&no_values, |user| &user.values))
            .map_err(|error| error.context(PROJECT_FILE))?;
        Ok(Some(Layer {
            source: SettingSource::FoundFile,
            values,
        }))
    }

    fn read_trusted_file(&self, path: PathBuf) -> Result<Layer> {
        Ok(Layer {
            values: self.read_file(&path)?,
            source: SettingSource::TrustedFile(path),
        })
    }

    /// Reads a config file. An empty file sets nothing, and neither does a `null`.
    fn read_file(&self, path: &Path) -> Result<ValuesByKey> {
        let name = path.display().to_string();
        let text = read_text(path)?;
        let mut all_values = ValuesByKey::new();
        if text.trim().is_empty() {
            return Ok(all_values);
        }
        let Value::Object(fields) = parse_json(&text, &name)? else {
            return Err(Error::invalid(format!("{name} is not a JSON object")));
        };
        let flags: Vec<_> = self
            .flags()
            .filter(|(key, _)| key != CONFIG_KEY)
            .map(|(_, flag)| flag)
            .collect();
        for (key, value) in fields.iter().filter(|(key, _)| *key != "$schema") {
            let flag = find_flag(&flags, key).map_err(|error| error.context(&name))?;
            let mut values = values_of(flag, value)
                .map_err(|error| error.context(format_args!("{name}: \"{key}\"")))?;
            // clap would split these later, but the trust rules have to see each value alone.
            if let Some(delimiter) = flag.get_value_delimiter() {
                let parts = values.iter().flat_map(|value| value.split(delimiter));
                values = parts.map(Into::into).collect();
            }
            if !value.is_null() {
                all_values.insert(key.clone(), values);
            }
        }
        Ok(all_values)
    }

    /// Returns each setting's key and definition.
    fn flags(&self) -> impl Iterator<Item = (String, &Arg)> {
        self.definition
            .get_arguments()
            .filter_map(|flag| Some((key_of(flag)?, flag)))
    }

    /// Returns a setting's values from the first layer that has it.
    fn get(&self, key: &str) -> Option<(&[String], &SettingSource)> {
        self.layers
            .iter()
            .find_map(|layer| Some((layer.values.get(key)?.as_slice(), &layer.source)))
    }

    /// Returns where a setting's value came from.
    pub fn source(&self, key: &str) -> &SettingSource {
        self.get(key)
            .map_or(&SettingSource::Default, |(_, source)| source)
    }

    /// Returns `--deadline` if it is valid, without parsing the other settings.
    pub fn deadline(&self) -> Option<u64> {
        self.get("deadline")?.0.last()?.parse().ok()
    }

    /// Reads the environment variables that `--secret` names.
    pub fn secrets(&self) -> Result<Secrets> {
        Secrets::from_environment(self.get("secret").map_or(&[], |(names, _)| names))
    }

    /// Expands secrets and parses the settings. Also returns them as flags, for a session's daemon.
    pub fn settings(&self, secrets: &Secrets) -> Result<(Settings, Flags)> {
        let mut chosen = Vec::new();
        for (key, flag) in self.flags() {
            let Some((values, source)) = self.get(&key) else {
                continue;
            };
            let mut values = values.to_vec();
            // Secrets on the command line were expanded before it was parsed.
            if *source != SettingSource::Flag {
                for value in &mut values {
                    *value = secrets
                        .expand(value)
                        .map_err(|error| error.context(source))?;
                }
            }
            chosen.push((key, flag_words(flag, &values)));
        }
        match self.parse(chosen.iter().flat_map(|(_, words)| words)) {
            Ok(settings) => Ok((settings, Flags(chosen.into_iter().collect()))),
            Err(error) => {
                // Each setting is parsed alone, so that the error can name the bad one's source.
                for (key, words) in &chosen {
                    self.parse(words)
                        .map_err(|error| error.context(self.source(key)))?;
                }
                Err(error)
            }
        }
    }

    fn parse<'a>(&self, words: impl IntoIterator<Item = &'a String>) -> Result<Settings> {
        let matches = self.definition.clone().try_get_matches_from(words);
        matches
            .and_then(|matches| Settings::from_arg_matches(&matches))
            .map_err(|error| usage_error(&error))
    }

    /// Returns each setting's value and source, for `doctor`, without what may be a credential.
    pub fn describe(&self) -> Map<String, Value> {
        let mut described = Map::new();
        for (key, flag) in self.flags() {
            let value = self.redacted_value(&key, flag);
            let source = self.source(&key).to_string();
            described.insert(key, json!({"value": value, "source": source}));
        }
        described
    }

    fn redacted_value(&self, key: &str, flag: &Arg) -> Value {
        let values = match self.get(key) {
            Some((values, _)) => values.to_vec(),
            None => {
                let defaults = flag.get_default_values().iter();
                defaults.map(|it| it.to_string_lossy().into()).collect()
            }
        };
        let sensitivity =
            Settings::rules(key).map_or(Sensitivity::Public, |rules| rules.sensitivity);
        let mut redacted = values.iter().map(|value| sensitivity.redact(value));
        match flag.get_action() {
            ArgAction::SetTrue => json!(!values.is_empty()),
            ArgAction::Append => redacted.collect(),
            _ => json!(redacted.next()),
        }
    }
}

/// Converts an environment variable to a flag's values. A repeatable flag takes one value a line.
fn parse_variable(flag: &Arg, text: &str) -> Result<Vec<String>> {
    match flag.get_action() {
        ArgAction::SetTrue => match text.trim().to_lowercase().as_str() {
            "1" | "true" | "yes" | "on" => Ok(vec!["true".into()]),
            "0" | "false" | "no" | "off" => Ok(Vec::new()),
            _ => Err(Error::invalid(format!(
                "expected true or false, not {text:?}"
            ))),
        },
        ArgAction::Append => {
            let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
            Ok(lines.map(Into::into).collect())
        }
        _ => Ok(vec![text.into()]),
    }
}
