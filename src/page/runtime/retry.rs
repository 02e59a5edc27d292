//! Repeats an attempt each time the page changes, until it works or the step's time is up.

use std::time::Duration;

use super::current_tab::CurrentTab;
use crate::error::{Code, Error, Result};

/// The pause between attempts while there is no document whose changes could be watched.
const PAUSE_WITHOUT_DOCUMENT: Duration = Duration::from_millis(10);

impl CurrentTab<'_> {
    /// Repeats an attempt while its error is transient. If the time runs out, the last such error
    /// is the step's.
    pub fn retry<T>(&self, mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
        loop {
            match attempt() {
                Err(error) if error.transient => self.await_change(error)?,
                outcome => return outcome,
            }
        }
    }

    /// Notes why an attempt failed, and waits until another is worth making.
    fn await_change(&self, failure: Error) -> Result<()> {
        self.deadline.note(failure);
        self.deadline.check()?;
        self.load_lazy_frames();
        match self
            .main_document()
            .and_then(|main| main.call::<()>("nextChange", ()))
        {
            Err(error) if error.transient => self.deadline.pause(PAUSE_WITHOUT_DOCUMENT),
            outcome => outcome,
        }
    }

    /// Waits until `holds` returns true. `unmet` is the error's message if it never does.
    pub fn until(&self, unmet: &str, mut holds: impl FnMut() -> Result<bool>) -> Result<()> {
        self.retry(|| {
            if holds()? {
                Ok(())
            } else {
                Err(Error::new(Code::Timeout, unmet).transient())
            }
        })
    }
}
