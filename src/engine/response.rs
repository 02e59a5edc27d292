//! The JSON result of a call.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::{Map, Value, json};

use super::truncate;
use crate::commands::{Outcome, Step};
use crate::config::Settings;
use crate::config::options::SnapshotPlace;
use crate::error::{Code, Error};
use crate::files::Output;
use crate::page::Effects;
use crate::security::Mask;

#[derive(Debug, Default)]
pub struct Response {
    operation: String,
    pub(super) summary: String,
    pub(super) output_file: Option<PathBuf>,
    pub warnings: Vec<String>,
    pub(super) writes: Vec<crate::page::SentRequest>,
    /// Those that were still running when their browser ended.
    pub(super) recordings: Vec<PathBuf>,
    /// The bytes of each screenshot, for a caller that cannot read the files.
    pub pictures: Vec<Vec<u8>>,
    fields: Map<String, Value>,
    results: Option<Vec<Value>>,
    /// JSON pointers to the page text, which `--max-chars` may cut.
    texts: Vec<String>,
    error: Option<Error>,
    failed_command: Option<String>,
    snapshot_file: Option<String>,
    /// The document, once it is finished.
    json: Value,
}

impl Response {
    pub(super) fn new(operation: &str) -> Self {
        Self {
            operation: operation.into(),
            ..Self::default()
        }
    }

    /// The result of a call that did not go through the engine. `fields` is an object, and may have a `summary`.
    pub fn plain(operation: &str, fields: Value, error: Option<Error>, mask: &Mask) -> Self {
        let mut response = Self {
            error,
            ..Self::new(operation)
        };
        response.summary = fields["summary"].as_str().unwrap_or_default().into();
        response.fields = fields.as_object().cloned().unwrap_or_default();
        response.json = response.document();
        mask.json(&mut response.json);
        response
    }

    /// A result that another process has finished.
    pub fn relayed(json: Value) -> Self {
        let code = serde_json::from_value(json["code"].clone()).unwrap_or(Code::Internal);
        Self {
            error: (json["success"] != true).then(|| Error::new(code, "")),
            json,
            ..Self::default()
        }
    }

    /// Puts warnings in front of those of a finished result.
    pub fn warn(&mut self, mut warnings: Vec<String>) {
        if !warnings.is_empty() {
            warnings.extend(
                self.json["warnings"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .filter_map(Value::as_str)
                    .map(Into::into),
            );
            self.json["warnings"] = warnings.into();
        }
    }

    pub fn json(&self) -> &Value {
        &self.json
    }

    /// Unlike `json`, it is not masked.
    pub fn error(&self) -> Option<&Error> {
        self.error.as_ref()
    }

    pub fn code(&self) -> Option<Code> {
        self.error.as_ref().map(|error| error.code)
    }

    pub fn set(&mut self, key: &str, value: Value) {
        self.fields.insert(key.into(), value);
    }

    pub(super) fn unset(&mut self, key: &str) {
        self.fields.shift_remove(key);
    }

    pub(super) fn set_text(&mut self, key: &str, text: String) {
        self.texts.push(format!("/{key}"));
        self.set(key, text.into());
    }

    pub(super) fn expect_steps(&mut self) {
        self.results.get_or_insert_default();
    }

    pub(super) fn step_count(&self) -> usize {
        self.results.as_ref().map_or(0, Vec::len)
    }

    pub(super) fn has_successful_step(&self) -> bool {
        self.results
            .iter()
            .flatten()
            .any(|result| result["success"] == true)
    }

    pub(super) fn add_step(&mut self, step: &Step, outcome: Result<Outcome, &Error>) {
        let index = self.step_count();
        let mut result = json!({"cmd": step.name(), "success": outcome.is_ok()});
        let mut put = |key: &str, value: Option<Value>| value.map(|value| result[key] = value);
        put("id", step.id.clone());
        match outcome {
            Ok(outcome) => {
                self.texts
                    .extend(outcome.is_text.then(|| format!("/results/{index}/value")));
                self.texts.extend(
                    (step.name() == "screenshot")
                        .then(|| format!("/results/{index}/value/snapshot")),
                );
                put(
                    "file",
                    outcome.file.map(|file| file.to_string_lossy().into()),
                );
                put("value", outcome.value);
            }
            Err(error) => {
                put("error", Some(error.message.as_str().into()));
                put("code", Some(json!(error.code)));
                put("value", step.default.clone().filter(|_| step.optional));
            }
        }
        self.results.get_or_insert_default().push(result);
    }

    /// The error as the call's, which names its step.
    pub(super) fn at_step(&mut self, index: usize, error: Error) -> Error {
        let command = self
            .results
            .iter()
            .flatten()
            .nth(index)
            .and_then(|result| result["cmd"].as_str())
            .unwrap_or_default()
            .to_owned();
        self.failed_command = Some(command)
            .filter(|_| !self.has_failed())
            .or(self.failed_command.take());
        error.with_step(index)
    }

    /// What goes wrong while the call waits for the last action to finish is that step's failure.
    pub(super) fn blame_last_step(&mut self, error: Error) -> Error {
        let Some(result) = self
            .results
            .iter_mut()
            .flatten()
            .last()
            .filter(|result| result["success"] == true)
        else {
            return error;
        };
        let error = error.context("the step was done, but then");
        (result["success"], result["error"], result["code"]) = (
            false.into(),
            error.message.as_str().into(),
            json!(error.code),
        );
        self.at_step(self.step_count() - 1, error)
    }

    /// What opening the call's URL caused is under `first`, and the steps count on from there. Lower numbers are those of
    /// a kept browser's earlier calls.
    pub(super) fn add_effects(&mut self, by_step: BTreeMap<usize, Effects>, first: usize) {
        for (number, effects) in by_step {
            match number
                .checked_sub(first + 1)
                .and_then(|index| self.results.as_mut()?.get_mut(index))
            {
                Some(result) => result["effects"] = json!(effects),
                None if number >= first => self.set("effects", json!(effects)),
                None => json!(effects)
                    .as_object()
                    .cloned()
                    .unwrap_or_default()
                    .into_iter()
                    .for_each(|(kind, found)| {
                        match (
                            &mut self.fields.entry("late_effects").or_insert(Value::Null)[kind],
                            found,
                        ) {
                            (Value::Array(earlier), Value::Array(more)) => earlier.extend(more),
                            (place, found) => *place = found,
                        }
                    }),
            }
        }
    }

    /// Makes the result of a call of one step that step's own.
    pub(super) fn flatten(&mut self) {
        let Some(Value::Object(own)) = self
            .results
            .take()
            .and_then(|results| results.into_iter().next())
        else {
            return;
        };
        let own = own
            .into_iter()
            .filter(|(key, _)| !["success", "error", "code"].contains(&key.as_str()));
        self.fields = own.chain(std::mem::take(&mut self.fields)).collect();
        self.texts
            .iter_mut()
            .for_each(|pointer| *pointer = pointer.replace("/results/0", ""));
        self.error
            .iter_mut()
            .for_each(|error| error.details.step = None);
    }

    pub(super) fn has_failed(&self) -> bool {
        self.error.is_some()
    }

    pub(super) fn fail(&mut self, error: Error) {
        self.texts
            .extend(error.details.snapshot.is_some().then(|| "/snapshot".into()));
        self.error = Some(error);
    }

    /// A fault in putting things away fails a call that had succeeded, and is a warning beside an earlier failure.
    pub(super) fn add_ending(&mut self, ending: Result<(), Error>) {
        match ending {
            Err(error) if self.has_failed() => self.warnings.push(error.message),
            Err(error) => self.fail(error),
            Ok(()) => {}
        }
    }

    /// Masks secrets, saves the whole result, and cuts what is printed to its budget.
    pub(super) fn finish(mut self, settings: &Settings, output: &Output, save: bool) -> Self {
        if settings.snapshots == SnapshotPlace::File
            && let Err(error) = self.file_snapshots(output)
        {
            self.error.get_or_insert(error);
        }
        let masked = |response: &Self| {
            let mut document = response.document();
            output.mask().json(&mut document);
            document
        };
        self.json = masked(&self);
        let mut saved = None;
        if save && !settings.no_save {
            match output.save(
                None,
                &self.operation,
                "json",
                format!("{:#}\n", self.json).as_bytes(),
            ) {
                Ok(file) => saved = Some(file.to_string_lossy().into_owned()),
                Err(error) if self.has_failed() => self
                    .warnings
                    .push(format!("The result was not saved: {error}")),
                Err(error) => self.fail(error),
            }
            match (&saved, &mut self.json) {
                (Some(file), Value::Object(fields)) => drop(fields.shift_insert(
                    if self.error.is_some() {
                        fields.len()
                    } else {
                        2
                    },
                    "output_file".into(),
                    file.as_str().into(),
                )),
                _ => self.json = masked(&self),
            }
        }
        self.texts.dedup();
        if let Some(mut truncated) =
            truncate::apply(&mut self.json, &self.texts, settings.max_chars)
        {
            if !save && !settings.no_save {
                let whole = output.save(
                    None,
                    &self.operation,
                    "json",
                    format!("{:#}\n", masked(&self)).as_bytes(),
                );
                saved = whole.ok().map(|file| file.to_string_lossy().into_owned());
            }
            if let Some(file) = saved {
                truncated["file"] = file.into();
            }
            self.json["truncated"] = truncated;
        }
        self
    }

    /// Replaces each snapshot in the result with the name of a file that holds it.
    fn file_snapshots(&mut self, output: &Output) -> Result<(), Error> {
        let save = |fields: &mut Map<String, Value>, from: &str, to: &str| {
            let Some(text) = fields.get(from).and_then(Value::as_str) else {
                return Ok(());
            };
            let file = output.save_text(None, "snapshot", "txt", &format!("{text}\n"))?;
            fields.shift_remove(from);
            fields.insert(to.into(), file.to_string_lossy().into());
            Ok(())
        };
        let steps = self
            .results
            .iter_mut()
            .flatten()
            .filter(|result| result["cmd"] == "snapshot" && result["success"] == true);
        steps
            .filter_map(Value::as_object_mut)
            .try_for_each(|result| save(result, "value", "file"))?;
        if self.results.is_none()
            && self
                .fields
                .get("cmd")
                .is_some_and(|command| command == "snapshot")
        {
            save(&mut self.fields, "value", "file")?;
        }
        if let Some(text) = self
            .error
            .as_mut()
            .and_then(|error| error.details.snapshot.take())
        {
            let file = output.save_text(None, "snapshot", "txt", &format!("{text}\n"))?;
            self.snapshot_file = Some(file.to_string_lossy().into());
        }
        save(&mut self.fields, "snapshot", "snapshot_file")
    }

    fn document(&self) -> Value {
        let mut document = json!({"success": self.error.is_none(), "operation": self.operation});
        if let Some(file) = &self.output_file {
            document["output_file"] = file.to_string_lossy().into();
        }
        match &self.error {
            Some(error) => {
                if let Some(command) = self
                    .failed_command
                    .as_deref()
                    .filter(|_| self.results.is_some() || self.fields.contains_key("cmd"))
                {
                    document["operation"] = command.into();
                }
                describe(error, &mut document);
                if let Some(file) = &self.snapshot_file {
                    document["snapshot_file"] = file.as_str().into();
                }
            }
            None if self.summary.is_empty() => {}
            None => document["summary"] = self.summary.as_str().into(),
        }
        if self
            .error
            .as_ref()
            .is_some_and(|error| error.details.url.is_some())
            || (self.has_failed() && !self.writes.is_empty())
        {
            document["writes"] = json!(self.writes);
        }
        for (key, value) in &self.fields {
            if document.get(key).is_none() {
                document[key] = value.clone();
            }
        }
        if let Some(results) = &self.results {
            document["results"] = results.clone().into();
        }
        if !self.recordings.is_empty() {
            document["recordings"] = json!(self.recordings);
        }
        if !self.warnings.is_empty() {
            document["warnings"] = self.warnings.clone().into();
        }
        document
    }
}

fn describe(error: &Error, document: &mut Value) {
    let doing = document["operation"].as_str().unwrap_or_default();
    let title: String = doing
        .chars()
        .take(1)
        .flat_map(char::to_uppercase)
        .chain(doing.chars().skip(1))
        .collect();
    document["error"] = if error.code == Code::InvalidRequest {
        error.message.clone()
    } else {
        format!("{title} failed: {error}")
    }
    .into();
    document["code"] = json!(error.code);
    document["hint"] = error
        .hint
        .as_deref()
        .unwrap_or(usual_hint(error.code))
        .into();
    for (key, value) in json!(error.details).as_object().into_iter().flatten() {
        document[key] = value.clone();
    }
}

fn usual_hint(code: Code) -> &'static str {
    match code {
        Code::InvalidRequest => "See `browse --help`, and `browse help steps` for the steps.",
        Code::Timeout | Code::ExpectationFailed => {
            "See `snapshot` for what the page holds. If it is only slow, raise --timeout."
        }
        Code::ScriptError => {
            "A script is an expression, statements, or a function that is given the target."
        }
        Code::Interrupted => "`results` and `writes` say what was done before the signal.",
        Code::IoError => "Check the path and its permissions.",
        Code::PolicyDenied | Code::BudgetExhausted => {
            "This limit was set by whoever runs browse. Ask them; do not work around it."
        }
        Code::Internal => "This is a fault in browse. Please report it with the request.",
        _ => {
            "See `snapshot` for what the page holds, and `writes` for what was already sent, before trying again."
        }
    }
}
