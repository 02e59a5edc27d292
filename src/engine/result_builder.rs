//! Builds a call's result while the call runs, then masks, saves and truncates it.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Value, json};

use super::response::Response;
use super::result::{CallResult, Failure, StepResult, ValueKind};
use super::truncate;
use crate::config::{Settings, SnapshotPlace};
use crate::error::{Code, Error, Result, StepId};
use crate::files::Output;
use crate::page::{Effects, SentRequest};

/// When a result is also saved as a file. `--no-save` overrules both.
#[derive(Clone, Copy, PartialEq)]
pub enum Save {
    Always,
    /// Only if its text was cut, so that the caller can read the rest.
    IfTruncated,
}

/// A result that is not finished yet.
pub struct ResultBuilder {
    /// The operation's name. A failed step replaces it in the result, but not in the file's name.
    name: String,
    /// The fields so far. `finish` sets `success`, `operation` and `failure`.
    pub fields: CallResult,
    pub writes: Vec<SentRequest>,
    pub pictures: Vec<Vec<u8>>,
    error: Option<Error>,
}

/// Returns a path as results spell it.
pub fn path_text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

impl ResultBuilder {
    pub fn new(operation: &str) -> Self {
        Self {
            name: operation.into(),
            fields: CallResult::default(),
            writes: Vec::new(),
            pictures: Vec::new(),
            error: None,
        }
    }

    /// Returns the result so far, and leaves an empty one in its place.
    pub fn start_again(&mut self) -> Self {
        let empty = Self::new(&self.name);
        std::mem::replace(self, empty)
    }

    pub fn warn(&mut self, warning: impl Into<String>) {
        self.fields.warnings.push(warning.into());
    }

    pub fn steps(&self) -> &[StepResult] {
        self.fields.results.as_deref().unwrap_or_default()
    }

    pub fn has_successful_step(&self) -> bool {
        self.steps().iter().any(|step| step.success)
    }

    pub fn add_step(&mut self, step: StepResult) {
        self.fields.results.get_or_insert_default().push(step);
    }

    pub fn error(&self) -> Option<&Error> {
        self.error.as_ref()
    }

    pub fn code(&self) -> Option<Code> {
        self.error.as_ref().map(|error| error.code)
    }

    pub fn has_failed(&self) -> bool {
        self.error.is_some()
    }

    pub fn fail(&mut self, error: Error) {
        self.error = Some(error);
    }

    /// Records how a piece of cleaning up went. Its error fails a call that had succeeded, and is
    /// only a warning beside an earlier failure.
    pub fn add_cleanup(&mut self, outcome: Result<()>) {
        match outcome {
            Err(error) if self.has_failed() => self.warn(error.message),
            Err(error) => self.fail(error),
            Ok(()) => {}
        }
    }

    /// Marks the last step as failed, because `error` arose while the call waited for that step's
    /// action to finish. Returns the error for the call.
    pub fn blame_last_step(&mut self, error: Error) -> Error {
        let steps = self.fields.results.as_deref_mut().unwrap_or_default();
        let Some((last, earlier)) = steps.split_last_mut() else {
            return error;
        };
        if !last.success {
            return error;
        }
        let error = error.context("the step was done, but then");
        last.set_error(&error);
        error.with_step(earlier.len())
    }

    /// Adds effects, which are keyed by step number. Opening the call's URL has the number `first`
    /// and the call's steps count on from there. Lower numbers belong to earlier calls.
    pub fn add_effects(&mut self, by_step: BTreeMap<usize, Effects>, first: usize) {
        let fields = &mut self.fields;
        for (number, effects) in by_step {
            if number < first {
                fields.late_effects.get_or_insert_default().merge(effects);
                continue;
            }
            let index = number.checked_sub(first + 1);
            match index.and_then(|index| fields.results.as_mut()?.get_mut(index)) {
                Some(step) => step.effects = Some(effects),
                None => fields.effects = Some(effects),
            }
        }
    }

    /// Moves the fields of the call's only step to the top level of the result.
    pub fn promote_single_step(&mut self) {
        let steps = self.fields.results.take().unwrap_or_default();
        self.fields.single_step = steps.into_iter().next().map(Into::into);
        self.fields.summary = None;
        if let Some(error) = &mut self.error {
            error.details.step = None;
        }
    }

    /// Masks secrets, saves the whole result, and cuts what is printed to `--max-chars`.
    pub fn finish(mut self, settings: &Settings, output: &Output, save: Save) -> Response {
        self.describe_outcome();
        if settings.snapshots == SnapshotPlace::File
            && let Err(error) = self.move_snapshots_to_files(output)
            && !self.has_failed()
        {
            self.fail(error);
            self.describe_outcome();
        }

        let mut json = self.masked_json(output);
        let mut file = None;
        if save == Save::Always && !settings.no_save {
            match self.save(&json, output) {
                Ok(saved) => {
                    self.add_output_file(&mut json, &saved);
                    file = Some(saved);
                }
                Err(error) => {
                    self.add_save_error(error);
                    json = self.masked_json(output);
                }
            }
        }

        let pointers = self.fields.text_pointers();
        if truncate::is_over_budget(&json, &pointers, settings.max_chars) {
            if save == Save::IfTruncated && !settings.no_save {
                file = self.save(&json, output).ok();
            }
            let mut truncated = truncate::apply(&mut json, &pointers, settings.max_chars);
            truncated.file = file;
            json["truncated"] = json!(truncated);
        }

        Response {
            json,
            step_values: self.fields.step_values(),
            error: self.error,
            warnings: self.fields.warnings,
            writes: self.writes,
            pictures: self.pictures,
        }
    }

    /// Sets the fields that say whether the call succeeded.
    fn describe_outcome(&mut self) {
        let operation = match self.failed_step() {
            Some(step) => step.cmd.clone(),
            None => self.name.clone(),
        };
        if let Some(error) = &self.error {
            self.fields.summary = None;
            self.fields.failure = Some(Failure::new(&operation, error, &self.writes));
        }
        self.fields.success = self.error.is_none();
        self.fields.operation = operation;
    }

    fn failed_step(&self) -> Option<&StepResult> {
        match self.error.as_ref()?.details.step {
            Some(StepId::Index(index)) => self.steps().get(index),
            _ => None,
        }
    }

    fn masked_json(&self, output: &Output) -> Value {
        let mut json = self.fields.to_json();
        output.mask().json(&mut json);
        // A transcript has hidden the secrets in these, and has left the caller's targets whole.
        if let Some(code) = &self.fields.playwright {
            json["playwright"] = json!(code);
        }
        if let Some(steps) = &self.fields.steps {
            json["steps"] = json!(steps);
        }
        json
    }

    fn save(&self, json: &Value, output: &Output) -> Result<String> {
        let text = format!("{json:#}\n");
        let file = output.save(None, &self.name, "json", text.as_bytes())?;
        Ok(path_text(&file))
    }

    /// Names the saved file in the JSON: right after `operation`, or last in a failure, where the
    /// error matters more.
    fn add_output_file(&self, json: &mut Value, file: &str) {
        if let Value::Object(fields) = json {
            let position = if self.has_failed() { fields.len() } else { 2 };
            fields.shift_insert(position, "output_file".into(), file.into());
        }
    }

    fn add_save_error(&mut self, error: Error) {
        if self.has_failed() {
            self.warn(format!("The result was not saved: {error}"));
        } else {
            self.fail(error);
            self.describe_outcome();
        }
    }

    /// Replaces each snapshot in the result with the name of a file that holds it.
    fn move_snapshots_to_files(&mut self, output: &Output) -> Result<()> {
        let save = |text: &str| -> Result<Option<String>> {
            let file = output.save_text(None, "snapshot", "txt", &format!("{text}\n"))?;
            Ok(Some(path_text(&file)))
        };
        let move_value = |value: &mut Option<Value>, file: &mut Option<String>| -> Result<()> {
            if let Some(Value::String(text)) = value {
                *file = save(text)?;
                *value = None;
            }
            Ok(())
        };
        let move_text = |text: &mut Option<String>, file: &mut Option<String>| -> Result<()> {
            if let Some(snapshot) = text {
                *file = save(snapshot)?;
                *text = None;
            }
            Ok(())
        };

        let fields = &mut self.fields;
        for step in fields.results.iter_mut().flatten() {
            if step.success && step.value_kind == ValueKind::Snapshot {
                move_value(&mut step.value, &mut step.file)?;
            }
        }
        if let Some(step) = &mut fields.single_step
            && step.value_kind == ValueKind::Snapshot
        {
            move_value(&mut step.value, &mut step.file)?;
        }
        if let Some(failure) = &mut fields.failure {
            move_text(&mut failure.details.snapshot, &mut failure.snapshot_file)?;
        }
        if let Some(picture) = &mut fields.picture {
            move_text(&mut picture.snapshot, &mut fields.snapshot_file)?;
        }
        move_text(&mut fields.page.snapshot, &mut fields.snapshot_file)
    }
}

#[cfg(test)]
mod tests;
