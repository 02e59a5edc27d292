//! Waits with a time limit, and timeout errors that say what was being waited for.
//!
//! Every wait in the process sleeps on one condition variable. Code that changes something that a
//! waiter may care about calls [`notify_waiters`], and each waiter then checks its own condition
//! again. That lets one wait depend on several sources, and lets a signal end every wait at once.

use std::sync::atomic::{AtomicBool, AtomicI32, Ordering};
use std::sync::{Arc, Condvar, LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::error::{Cause, Code, Error, Result};

/// Counts the notifications, so that a waiter sees one that came while it checked its condition.
static WAKEUP_COUNT: Mutex<u64> = Mutex::new(0);
static WAKEUP: Condvar = Condvar::new();

/// The signal that interrupted the process, or 0.
static SIGNAL: AtomicI32 = AtomicI32::new(0);

/// When this process began, and the `--deadline` of the one call that it serves, if it has one.
static PROCESS_START: LazyLock<Instant> = LazyLock::new(Instant::now);
static PROCESS_LIMIT: Mutex<Duration> = Mutex::new(FOREVER);

/// Stands for "no limit".
const FOREVER: Duration = Duration::from_secs(365 * 24 * 3600);

/// How long a noted reason can still explain a timeout. If the last attempt failed longer ago than
/// this, the real cause is that the page stopped answering.
const MAX_REASON_AGE: Duration = Duration::from_millis(1500);

/// Locks a mutex even if it is poisoned, because a panic elsewhere must not stop the clean-up.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Wakes every waiter, so that it checks its condition again.
pub fn notify_waiters() {
    *lock(&WAKEUP_COUNT) += 1;
    WAKEUP.notify_all();
}

/// Makes every current and later wait fail with `INTERRUPTED`, except those for clean-up.
pub fn interrupt(signal: i32) {
    SIGNAL.store(signal, Ordering::SeqCst);
    notify_waiters();
}

/// Returns the signal that interrupted the process, if one has.
pub fn interruption() -> Option<i32> {
    Some(SIGNAL.load(Ordering::SeqCst)).filter(|signal| *signal != 0)
}

/// Notes that the process begins now.
pub fn start_process_clock() {
    LazyLock::force(&PROCESS_START);
}

/// Sets the limit of [`Deadline::of_process`].
pub fn set_process_limit(limit: Duration) {
    *lock(&PROCESS_LIMIT) = limit;
}

/// Converts a caller's time limit in milliseconds, where 0 means no limit.
pub fn limit(millis: u64) -> Duration {
    if millis == 0 {
        FOREVER
    } else {
        Duration::from_millis(millis).min(FOREVER)
    }
}

/// A flag that interrupts one call in a process that serves many. Clones share the flag.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    pub fn cancel(&self) {
        self.0.store(true, Ordering::SeqCst);
        notify_waiters();
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::SeqCst)
    }
}

/// What a deadline limits. It decides the timeout's wording, and whether a signal ends the wait.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Scope {
    Call,
    Step,
    Cleanup,
}

/// Why the last attempt failed, and when.
#[derive(Debug)]
struct LastFailure {
    error: Error,
    /// `None` for a reason that stays valid however old it is.
    at: Option<Instant>,
}

/// The time by which some work must end.
#[derive(Debug)]
pub struct Deadline {
    at: Mutex<Instant>,
    /// The end of the work that this is a part of. `extend` never goes past it.
    latest: Instant,
    limit: Duration,
    scope: Scope,
    cancel: Option<Cancel>,
    reason: Mutex<Option<LastFailure>>,
}

impl Deadline {
    fn new(limit: Duration, scope: Scope) -> Self {
        let limit = limit.min(FOREVER);
        let at = Instant::now() + limit;
        Self {
            at: Mutex::new(at),
            latest: at,
            limit,
            scope,
            cancel: None,
            reason: Mutex::new(None),
        }
    }

    /// Returns the deadline of a whole call.
    pub fn call(limit: Duration) -> Self {
        Self::new(limit, Scope::Call)
    }

    /// Returns the deadline of a call that began with the process, so that the time spent reading
    /// its input counts.
    pub fn since_process_start(limit: Duration) -> Self {
        let at = *PROCESS_START + limit.min(FOREVER);
        Self {
            at: Mutex::new(at),
            latest: at,
            ..Self::call(limit)
        }
    }

    /// Returns the deadline of the command line's call, for the code that reads its input. A server
    /// has no limit.
    pub fn of_process() -> Self {
        Self::since_process_start(*lock(&PROCESS_LIMIT))
    }

    /// Makes waits on this deadline, and on its steps, fail once `cancel` is set.
    pub fn cancelled_by(self, cancel: &Cancel) -> Self {
        Self {
            cancel: Some(cancel.clone()),
            ..self
        }
    }

    /// Returns a deadline for clean-up, which a signal does not interrupt.
    pub fn cleanup(limit: Duration) -> Self {
        Self::new(limit, Scope::Cleanup)
    }

    /// Returns the deadline of a part of the work: `limit` from now, or this deadline if sooner.
    pub fn step(&self, limit: Duration) -> Self {
        let scope = match self.scope {
            Scope::Call | Scope::Step => Scope::Step,
            Scope::Cleanup => Scope::Cleanup,
        };
        let own = Self::new(limit, scope);
        let sooner = if own.end() <= self.end() { &own } else { self };
        Self {
            at: Mutex::new(sooner.end()),
            latest: self.end(),
            cancel: self.cancel.clone(),
            reason: Mutex::new(None),
            ..*sooner
        }
    }

    fn end(&self) -> Instant {
        *lock(&self.at)
    }

    /// Gives a step more time, for a wait that has a limit of its own.
    pub fn extend(&self, by: Duration) {
        let mut at = lock(&self.at);
        *at = self.latest.min(*at + by);
    }

    pub fn remaining(&self) -> Duration {
        self.end().saturating_duration_since(Instant::now())
    }

    /// Records why the last attempt failed. It becomes the error if the time runs out.
    pub fn note(&self, reason: Error) {
        *lock(&self.reason) = Some(LastFailure {
            error: reason,
            at: Some(Instant::now()),
        });
    }

    /// Like [`Self::wait`], but a timeout is reported with the error that `reason` returns.
    pub fn wait_for<T>(
        &self,
        reason: impl FnOnce() -> Error,
        check: impl FnMut() -> Option<T>,
    ) -> Result<T> {
        match self.wait_until(self.end(), check)? {
            Some(found) => Ok(found),
            None => {
                *lock(&self.reason) = Some(LastFailure {
                    error: reason(),
                    at: None,
                });
                Err(self.expired())
            }
        }
    }

    /// Waits until `check` returns a value. It is called again after each [`notify_waiters`].
    pub fn wait<T>(&self, check: impl FnMut() -> Option<T>) -> Result<T> {
        self.wait_until(self.end(), check)?
            .ok_or_else(|| self.expired())
    }

    /// Like [`Self::wait`], but returns `None` if `timeout` passes before the deadline does.
    pub fn wait_at_most<T>(
        &self,
        timeout: Duration,
        check: impl FnMut() -> Option<T>,
    ) -> Result<Option<T>> {
        if timeout >= self.remaining() {
            return self.wait(check).map(Some);
        }
        self.wait_until(Instant::now() + timeout, check)
    }

    /// Runs blocking work, such as making a connection, on a thread and waits for its result. If
    /// the time runs out, the thread is left to finish by itself.
    pub fn wait_on<T: Send + 'static>(
        &self,
        reason: impl FnOnce() -> Error,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T> {
        let (sender, outcome) = std::sync::mpsc::channel();
        std::thread::spawn(move || {
            // If nobody is waiting any more, the result is dropped here.
            let _ = sender.send(work());
            notify_waiters();
        });
        self.wait_for(reason, || outcome.try_recv().ok())
    }

    /// Sleeps for `length`. Fails if the deadline or an interruption comes first.
    pub fn pause(&self, length: Duration) -> Result<()> {
        self.wait_at_most(length, || None::<()>)?;
        Ok(())
    }

    /// Fails if the time is up, or the call has been interrupted or cancelled.
    pub fn check(&self) -> Result<()> {
        self.check_interrupted()?;
        if self.remaining().is_zero() {
            Err(self.expired())
        } else {
            Ok(())
        }
    }

    fn check_interrupted(&self) -> Result<()> {
        match interruption() {
            Some(signal) if self.scope != Scope::Cleanup => Err(Error::new(
                Code::Interrupted,
                format!("interrupted by signal {signal}"),
            )),
            _ if self.cancel.as_ref().is_some_and(Cancel::is_cancelled) => {
                Err(Error::new(Code::Interrupted, "it was cancelled"))
            }
            _ => Ok(()),
        }
    }

    /// Waits until `check` returns a value, or returns `None` at `end`.
    fn wait_until<T>(
        &self,
        end: Instant,
        mut check: impl FnMut() -> Option<T>,
    ) -> Result<Option<T>> {
        let mut found = None;
        self.wait_while(end, &mut || {
            found = check();
            found.is_none()
        })?;
        Ok(found)
    }

    /// The loop of [`Self::wait_until`]. It is not generic, so it is compiled only once.
    fn wait_while(&self, end: Instant, is_pending: &mut dyn FnMut() -> bool) -> Result<()> {
        loop {
            let count_before = *lock(&WAKEUP_COUNT);
            self.check_interrupted()?;
            if !is_pending() {
                return Ok(());
            }
            let left = end.saturating_duration_since(Instant::now());
            if left.is_zero() {
                return Ok(());
            }
            let count = lock(&WAKEUP_COUNT);
            let _count = WAKEUP.wait_timeout_while(count, left, |count| *count == count_before);
        }
    }

    /// Returns the error for running out of time, with the last reason if that is still valid.
    fn expired(&self) -> Error {
        let error = match &*lock(&self.reason) {
            Some(last) if last.at.is_none_or(|at| at.elapsed() < MAX_REASON_AGE) => {
                last.error.clone().permanent()
            }
            _ => unresponsive(),
        };
        let millis = self.limit.as_millis();
        if self.scope == Scope::Call {
            let error = Error {
                code: Code::Timeout,
                ..error
            };
            return error
                .context(format_args!("Deadline {millis}ms exceeded"))
                .hint("Raise --deadline, or do less in one call.");
        }
        error.context(format_args!("Timeout {millis}ms exceeded"))
    }
}

/// Returns the error for a timeout that no recent failure explains.
fn unresponsive() -> Error {
    Error::new(Code::Timeout, "the page is not responding")
        .hint(
            "A script may be stuck in a loop or waiting for ever. \
             If the page is only slow, raise --timeout.",
        )
        .caused_by(Cause::Unresponsive)
}

#[cfg(test)]
mod tests {
    use super::*;

    const SHORT: Duration = Duration::from_millis(5);

    #[test]
    fn a_timeout_takes_the_code_of_its_last_reason() {
        let step = Deadline::call(FOREVER).step(SHORT);
        step.note(Error::new(Code::TargetNotFound, "nothing matches #a").transient());
        let error = step.wait(|| None::<()>).unwrap_err();
        assert_eq!((error.code, error.transient), (Code::TargetNotFound, false));
        assert_eq!(error.message, "Timeout 5ms exceeded: nothing matches #a");
    }

    #[test]
    fn the_call_ends_a_longer_step_as_a_timeout() {
        let step = Deadline::call(SHORT).step(FOREVER);
        let error = step
            .wait_for(|| Error::new(Code::TargetNotFound, "no #a"), || None::<()>)
            .unwrap_err();
        assert_eq!(
            (error.code, error.message.as_str()),
            (Code::Timeout, "Deadline 5ms exceeded: no #a")
        );
    }
}
