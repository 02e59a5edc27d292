//! A call that has a browser to itself.

use std::time::Duration;

use super::browser_session::{BrowserSession, Lifetime};
use super::call::Call;
use super::operations;
use super::request::Operation;
use super::response::Response;
use super::result_builder::Save;
use super::retries::Attempts;
use crate::config::Settings;
use crate::security::Mask;

/// Runs an operation in a browser of its own, which is gone when this returns. `mask` holds the
/// caller's secrets.
pub fn run_once(settings: Settings, mask: Mask, operation: &Operation) -> Response {
    let mut session = BrowserSession::new(settings, mask, Lifetime::OneCall);
    let deadline = session.new_deadline();
    let mut call = Call::new(&mut session, operation.name(), &deadline);
    match operations::check(call.session, operation) {
        Ok(()) => {
            let attempts = Attempts {
                operation,
                delay: Duration::ZERO,
                on_retry_after: &drop,
            };
            attempts.run(&mut call, operation.address());
        }
        Err(error) => call.fail(error),
    }
    let save = save_rule(&call, operation);
    let ended = call.end_browser();
    call.result.add_cleanup(ended);
    call.finish(save)
}

/// Returns when the call's result is to be saved. Ask before its browser ends, because a call that
/// was refused or could not launch leaves no file behind.
pub fn save_rule(call: &Call<'_>, operation: &Operation) -> Save {
    let has_begun = call.session.tabs().is_some() || call.result.has_successful_step();
    if has_begun && operation.saves_result() {
        Save::Always
    } else {
        Save::IfTruncated
    }
}
