//! One piece of work that is made of many calls to a kept engine, and that has one limit and one result.

use serde_json::Value;

use super::{Engine, Response};
use crate::config::Settings;
use crate::error::{Code, Result};

/// What the calls have had to say, besides their own results.
#[derive(Default)]
pub struct Tally {
    pub warnings: Vec<String>,
    writes: Vec<crate::page::SentRequest>,
}

impl Tally {
    /// Gives the call's result, or its failure.
    pub fn add(&mut self, mut response: Response) -> Result<Value> {
        self.writes.append(&mut response.writes);
        for warning in std::mem::take(&mut response.warnings) {
            self.warnings
                .extend(Some(warning).filter(|warning| !self.warnings.contains(warning)));
        }
        response
            .error()
            .map_or_else(|| Ok(response.json().clone()), |error| Err(error.clone()))
    }
}

impl Engine {
    pub fn adjust(&mut self, change: impl FnOnce(&mut Settings)) {
        let mut settings = self.settings.clone();
        change(&mut settings);
        self.update_settings(settings);
    }

    /// From now on `--deadline` limits all calls together.
    pub fn start_overall_deadline(&mut self) {
        self.overall_deadline = Some(self.call_deadline());
    }

    pub fn has_time(&self) -> bool {
        self.overall_deadline
            .as_ref()
            .is_none_or(|overall_deadline| !overall_deadline.remaining().is_zero())
    }

    /// Ends the browser, and gives the result of the whole, which is saved. `fields` is an object.
    pub fn finish_run(
        &mut self,
        operation: &str,
        summary: Result<String>,
        fields: Value,
        tally: Tally,
    ) -> Response {
        let mut response = Response::new(operation);
        (response.warnings, response.writes) = (tally.warnings, tally.writes);
        let began = summary
            .as_ref()
            .err()
            .is_none_or(|error| error.code != Code::InvalidRequest);
        match summary {
            Ok(summary) => response.summary = summary,
            Err(error) => response.fail(error),
        }
        fields
            .as_object()
            .into_iter()
            .flatten()
            .for_each(|(key, value)| response.set(key, value.clone()));
        self.shut_down(&mut response);
        response.finish(&self.settings, &self.output, began)
    }
}
