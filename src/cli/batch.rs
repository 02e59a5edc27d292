//! Prints the results of `--urls`, one a line, with a progress bar on a terminal.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use indicatif::{ProgressBar, ProgressStyle};

use super::{PRINTED, write_out};
use crate::deadline;
use crate::engine::{Engine, Many, Operation};
use crate::error::Result;

/// Gives the exit status: 1 if any page failed.
pub fn run(engine: Engine, operation: &Operation, many: &Many) -> Result<u8> {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} pages{msg}, {eta} left")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::new(many.list.len() as u64).with_style(style);
    let (failed, unwritten) = (AtomicU64::new(0), AtomicBool::new(false));
    engine.run_many(operation, many, |response| {
        if response.code().is_some() {
            bar.set_message(format!(
                ", {} failed",
                failed.fetch_add(1, Ordering::SeqCst) + 1
            ));
        }
        PRINTED.store(true, Ordering::SeqCst);
        let written = bar.suspend(|| write_out(&format!("{}\n", response.json())));
        bar.inc(1);
        unwritten.fetch_or(written.is_err(), Ordering::SeqCst);
        written == Ok(true)
    })?;
    bar.finish_and_clear();
    Ok(deadline::interruption().map_or(
        u8::from(failed.into_inner() > 0 || unwritten.into_inner()),
        |signal| 128 + signal as u8,
    ))
}
