//! A call that has a browser to itself.

use super::browser_session::{BrowserSession, Lifetime};
use super::call::Call;
use super::operations;
use super::request::Operation;
use super::response::Response;
use super::result_builder::Save;
use crate::config::Settings;
use crate::error::Result;
use crate::security::Mask;

/// Runs an operation in a browser of its own, which is gone when this returns. `mask` holds the
/// caller's secrets.
pub fn run_once(settings: Settings, mask: Mask, operation: &Operation) -> Response {
    let mut session = BrowserSession::new(settings, mask, Lifetime::OneCall);
    let deadline = session.new_deadline();
    let mut call = Call::new(&mut session, operation.name(), &deadline);
    let outcome = operations::check(call.session, operation)
        .and_then(|()| operations::run(&mut call, operation, operation.address()));
    finish_only_call(call, operation, outcome)
}

/// Ends a session's only call, and its browser or context with it.
pub fn finish_only_call(
    mut call: Call<'_>,
    operation: &Operation,
    outcome: Result<()>,
) -> Response {
    if let Err(error) = outcome {
        call.fail(error);
    }
    // A call that was refused or could not launch leaves no file behind.
    let has_begun = call.session.tabs().is_some() || call.result.has_successful_step();
    let ended = call.end_browser();
    call.result.add_cleanup(ended);
    if has_begun && operation.saves_result() {
        call.finish(Save::Always)
    } else {
        call.finish(Save::IfTruncated)
    }
}
