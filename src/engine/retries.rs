//! Reads a page again after a failure that may pass, as `--retries` asks.

use std::time::Duration;

use super::call::Call;
use super::operations;
use super::request::Operation;
use crate::commands::Effect;
use crate::error::{Cause, Code, Result};
use crate::page::Address;

/// The pause before the first retry. It doubles with each further one.
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const MAX_PAUSE: Duration = Duration::from_secs(30);

/// A server that asks for a longer wait than this is not asked again.
const MAX_RETRY_AFTER: Duration = Duration::from_secs(300);

/// The attempts at one page.
pub struct Attempts<'a> {
    pub operation: &'a Operation,
    /// The shortest pause between two attempts.
    pub delay: Duration,
    /// Told how long the server has asked us to stay away, before that wait begins.
    pub on_retry_after: &'a dyn Fn(Duration),
}

impl Attempts<'_> {
    /// Runs the operation at `address`. A failure is in the call's result.
    pub fn run(&self, call: &mut Call<'_>, address: Option<&Address>) {
        self.run_from(
            call,
            |call| operations::run(call, self.operation, address),
            |_| address.cloned(),
        );
    }

    /// Like `run`, where the first attempt gets to the page in a way of its own. `address` says
    /// where a second attempt can find the page, if anywhere.
    pub fn run_from(
        &self,
        call: &mut Call<'_>,
        first: impl FnOnce(&mut Call<'_>) -> Result<()>,
        address: impl FnOnce(&Call<'_>) -> Option<Address>,
    ) {
        let retries = self.operation.many_pages().and_then(|many| many.retries);
        let limit = retries.unwrap_or(0) + 1;
        call.may_retry = limit > 1;
        let mut outcome = first(call);
        let address = address(call);
        for attempt in 1..=limit {
            if let Err(error) = outcome {
                call.fail(error);
            }
            call.result.fields.attempts = retries.map(|_| attempt);
            if attempt == limit || address.is_none() || !self.pause_for_retry(call, attempt) {
                break;
            }
            // The next attempt gets a new tab, and a result that says nothing of this one.
            let ended = call.end_browser();
            call.result.start_again();
            call.session.begin_retry();
            call.may_retry = attempt + 1 < limit;
            outcome = ended.and_then(|()| operations::run(call, self.operation, address.as_ref()));
        }
        call.may_retry = false;
    }

    /// Waits until the page may be asked for again. Returns false if it may not be.
    fn pause_for_retry(&self, call: &mut Call<'_>, attempt: u32) -> bool {
        let Some(error) = call.result.error() else {
            return false;
        };
        let tabs = call.session.tabs();
        let unavailable = tabs.and_then(|tabs| tabs.page(call.deadline).navigation().unavailable());
        let is_passing = error.code == Code::BrowserCrashed
            || error.cause == Some(Cause::Network)
            || (error.code == Code::HttpError && unavailable.is_some());
        if !is_passing {
            return false;
        }
        // What an error page sends by itself, such as a report of the error, is not the page's work.
        let has_written = match unavailable {
            Some(unavailable) => unavailable.follows_write,
            None => tabs.is_some_and(|tabs| tabs.has_sent_write()),
        };
        if has_written || !call.result.writes.is_empty() || self.has_acted(call) {
            call.result.warn(
                "The page was not tried again, because the first attempt may have changed \
                     something on the site",
            );
            return false;
        }
        let retry_after = unavailable.and_then(|unavailable| unavailable.retry_after);
        let backoff = FIRST_PAUSE.saturating_mul(2_u32.saturating_pow(attempt - 1));
        let pause = retry_after
            .unwrap_or(backoff.min(MAX_PAUSE))
            .max(self.delay);
        if pause >= call.deadline.remaining() || retry_after > Some(MAX_RETRY_AFTER) {
            let seconds = pause.as_secs_f32().ceil();
            call.result.warn(format!(
                "The page was not tried again, because that meant waiting {seconds} s"
            ));
            return false;
        }
        if let Some(retry_after) = retry_after {
            (self.on_retry_after)(retry_after);
        }
        call.deadline.pause(pause).is_ok()
    }

    /// Returns true if a step that ran may have changed something without a request that writes,
    /// as by a message on a WebSocket.
    fn has_acted(&self, call: &Call<'_>) -> bool {
        let Operation::Execute(execute) = self.operation else {
            return false;
        };
        let mut ran = execute.source.steps.iter().take(call.result.steps().len());
        ran.any(|step| step.traits().effect == Effect::Page || step.traits().runs_script())
    }
}
