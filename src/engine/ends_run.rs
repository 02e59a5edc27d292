//! The rule for which failures end a run of steps, be it `execute`, a workflow or the agent.

use super::browser_session::BrowserSession;
use crate::deadline::Deadline;
use crate::error::{Cause, Code, Error};

/// Who chooses the next step of a run.
#[derive(Clone, Copy, PartialEq)]
pub enum Driver {
    /// The steps were written in advance, as in `execute` or a workflow.
    Script,
    /// A model sees each failure, and may choose another way.
    Model,
}

/// Returns true if no step may run after `error`, even if the step that failed was optional.
pub fn ends_run(
    error: &Error,
    driver: Driver,
    session: &BrowserSession,
    deadline: &Deadline,
) -> bool {
    is_final(error, driver)
        || session.has_failed_to_start()
        || session.has_lost_browser()
        || deadline.remaining().is_zero()
}

/// Returns true if the error ends a run whatever state the browser is in.
fn is_final(error: &Error, driver: Driver) -> bool {
    match error.code {
        Code::BrowserNotFound
        | Code::LaunchFailed
        | Code::ProfileNotFound
        | Code::ProfileBusy
        | Code::ApprovalRequired
        | Code::BudgetExhausted
        | Code::Interrupted => true,
        // A script would go on as if the refused step had worked. A model is told that it did not.
        Code::PolicyDenied if driver == Driver::Script => true,
        _ => error.cause == Some(Cause::AgentStopped),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::StopReason;

    #[test]
    fn only_a_refusal_depends_on_the_driver() {
        let verdicts = |error: Error| [Driver::Script, Driver::Model].map(|d| is_final(&error, d));
        let error = |code| Error::new(code, "");
        assert_eq!(verdicts(error(Code::TargetNotFound)), [false, false]);
        assert_eq!(verdicts(error(Code::ProfileBusy)), [true, true]);
        assert_eq!(verdicts(error(Code::PolicyDenied)), [true, false]);
        let misplaced = error(Code::PolicyDenied).stops_agent(StopReason::SecretMisplaced);
        assert_eq!(verdicts(misplaced), [true, true]);
    }
}
