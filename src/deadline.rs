//! Waiting, with a time limit and a record of what for.
//!
//! Every wait in the process sleeps on one bell. Whoever changes something that a waiter may care
//! about rings it, so nothing polls, and a signal ends every wait at once.

use std::sync::atomic::{AtomicBool, AtomicI32, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::error::{Code, Error, Result};

static WAKEUP_COUNT: Mutex<u64> = Mutex::new(0);
static WAKEUP: Condvar = Condvar::new();
static SIGNAL: AtomicI32 = AtomicI32::new(0);

/// Stands for "no limit".
const FOREVER: Duration = Duration::from_secs(365 * 24 * 3600);

/// A reason older than this was not why the time ran out: the page stopped answering after it.
const FRESH: Duration = Duration::from_millis(1500);

/// Locks a mutex, poisoned or not: a panic elsewhere must not stop the clean-up.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Makes every waiter look again.
pub fn notify_waiters() {
    *lock(&WAKEUP_COUNT) += 1;
    WAKEUP.notify_all();
}

/// Fails every wait from now on with `INTERRUPTED`.
pub fn interrupt(signal: i32) {
    SIGNAL.store(signal, Ordering::SeqCst);
    notify_waiters();
}

/// The signal that interrupted the process, if one has.
pub fn interruption() -> Option<i32> {
    Some(SIGNAL.load(Ordering::SeqCst)).filter(|signal| *signal != 0)
}

/// A limit in milliseconds as callers give it, where 0 means none.
pub fn limit(millis: u64) -> Duration {
    if millis == 0 {
        FOREVER
    } else {
        Duration::from_millis(millis).min(FOREVER)
    }
}

/// Interrupts one call of a process that serves many. Clones are the same switch.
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

#[derive(Clone, Copy, Debug, PartialEq)]
enum Scope {
    Call,
    Step,
    Cleanup,
}

#[derive(Debug)]
pub struct Deadline {
    at: Instant,
    limit: Duration,
    scope: Scope,
    cancel: Option<Cancel>,
    reason: Mutex<Option<(Error, Option<Instant>)>>,
}

impl Deadline {
    fn new(limit: Duration, scope: Scope) -> Self {
        let limit = limit.min(FOREVER);
        Self {
            at: Instant::now() + limit,
            limit,
            scope,
            cancel: None,
            reason: Mutex::new(None),
        }
    }

    /// The limit on a whole call.
    pub fn call(limit: Duration) -> Self {
        Self::new(limit, Scope::Call)
    }

    pub fn cancelled_by(self, cancel: &Cancel) -> Self {
        Self {
            cancel: Some(cancel.clone()),
            ..self
        }
    }

    /// Time to put things in order, which a signal does not cut short.
    pub fn cleanup(limit: Duration) -> Self {
        Self::new(limit, Scope::Cleanup)
    }

    /// The limit on a part of the work: `limit` from now, or this one if it comes sooner.
    pub fn step(&self, limit: Duration) -> Self {
        let own = Self::new(
            limit,
            if self.scope == Scope::Cleanup {
                Scope::Cleanup
            } else {
                Scope::Step
            },
        );
        let sooner = if own.at <= self.at { &own } else { self };
        Self {
            cancel: self.cancel.clone(),
            reason: Mutex::new(None),
            ..*sooner
        }
    }

    pub fn remaining(&self) -> Duration {
        self.at.saturating_duration_since(Instant::now())
    }

    /// Records why the last attempt failed. It becomes the error if the time runs out.
    pub fn note(&self, reason: Error) {
        *lock(&self.reason) = Some((reason, Some(Instant::now())));
    }

    /// Waits until `check` gives something, and blames `reason` if it never does.
    pub fn wait_for<T>(
        &self,
        reason: impl FnOnce() -> Error,
        check: impl FnMut() -> Option<T>,
    ) -> Result<T> {
        match self.wait_until(self.at, check)? {
            Some(found) => Ok(found),
            None => {
                *lock(&self.reason) = Some((reason(), None));
                Err(self.expired())
            }
        }
    }

    /// Waits until `check` gives something. It is asked again at each ring of the bell.
    pub fn wait<T>(&self, check: impl FnMut() -> Option<T>) -> Result<T> {
        self.wait_until(self.at, check)?
            .ok_or_else(|| self.expired())
    }

    /// Like `wait`, but gives `None` once `patience` has passed.
    pub fn wait_at_most<T>(
        &self,
        patience: Duration,
        check: impl FnMut() -> Option<T>,
    ) -> Result<Option<T>> {
        if patience >= self.remaining() {
            return self.wait(check).map(Some);
        }
        self.wait_until(Instant::now() + patience, check)
    }

    /// Waits for work that blocks, such as a connection being made. If the time runs out it is left to end by itself.
    pub fn wait_on<T: Send + 'static>(
        &self,
        reason: impl FnOnce() -> Error,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T> {
        let (sender, outcome) = std::sync::mpsc::channel();
        std::thread::spawn(move || {
            drop(sender.send(work()));
            notify_waiters();
        });
        self.wait_for(reason, || outcome.try_recv().ok())
    }

    /// Lets time pass that the caller asked for.
    pub fn pause(&self, length: Duration) -> Result<()> {
        self.wait_at_most(length, || None::<()>).map(drop)
    }

    /// Fails if the time is up or a signal came.
    pub fn check(&self) -> Result<()> {
        self.check_signal()?;
        if self.remaining().is_zero() {
            Err(self.expired())
        } else {
            Ok(())
        }
    }

    fn check_signal(&self) -> Result<()> {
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

    fn wait_until<T>(
        &self,
        end: Instant,
        mut check: impl FnMut() -> Option<T>,
    ) -> Result<Option<T>> {
        loop {
            let heard = *lock(&WAKEUP_COUNT);
            self.check_signal()?;
            if let Some(found) = check() {
                return Ok(Some(found));
            }
            let left = end.saturating_duration_since(Instant::now());
            if left.is_zero() {
                return Ok(None);
            }
            drop(WAKEUP.wait_timeout_while(lock(&WAKEUP_COUNT), left, |rings| *rings == heard));
        }
    }

    fn expired(&self) -> Error {
        let reason = lock(&self.reason)
            .clone()
            .filter(|(_, at)| at.is_none_or(|at| at.elapsed() < FRESH));
        let error = reason.map_or_else(unresponsive, |(reason, _)| reason.permanent());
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

fn unresponsive() -> Error {
    Error::new(Code::Timeout, "the page is not responding")
        .hint("A script may be stuck in a loop or waiting for ever. If the page is only slow, raise --timeout.")
        .caused_by(crate::error::Cause::Unresponsive)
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
