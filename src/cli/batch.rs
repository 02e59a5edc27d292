//! Prints the results of many pages, one a line, with a progress bar on a terminal.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use indicatif::{ProgressBar, ProgressStyle};

use super::output::{Style, WriteOutcome, interrupted_status, write_stdout};
use crate::config::Settings;
use crate::engine::{ManyPages, Operation, run_batch};
use crate::error::Result;
use crate::security::Mask;

/// Runs the operation on every page. Returns the exit status, which is 1 if any page failed.
pub fn run(settings: Settings, mask: Mask, operation: &Operation, many: &ManyPages) -> Result<u8> {
    let bar = progress_bar(many.page_count());
    let line_style = Style {
        pretty: false,
        raw: settings.raw,
    };
    let failed_pages = AtomicU64::new(0);
    let write_failed = AtomicBool::new(false);
    let last_warnings = run_batch(settings, mask, operation, many, |response| {
        if response.code().is_some() {
            let count = failed_pages.fetch_add(1, Ordering::SeqCst) + 1;
            bar.set_message(format!(", {count} failed"));
        }
        let outcome = bar.suspend(|| write_stdout(&line_style.render(&response)));
        bar.inc(1);
        write_failed.fetch_or(outcome == WriteOutcome::Failed, Ordering::SeqCst);
        outcome == WriteOutcome::Written
    })?;
    bar.finish_and_clear();
    for warning in last_warnings {
        // Nothing can be done about a closed stderr.
        let _ = writeln!(io::stderr(), "warning: {warning}");
    }
    let failed = failed_pages.into_inner() > 0 || write_failed.into_inner();
    Ok(interrupted_status().unwrap_or(u8::from(failed)))
}

fn progress_bar(page_count: Option<usize>) -> ProgressBar {
    let (bar, template) = match page_count {
        Some(count) => (
            ProgressBar::new(count as u64),
            "{wide_bar} {pos}/{len} pages{msg}, {eta} left",
        ),
        None => (ProgressBar::no_length(), "{pos} pages{msg}, {elapsed}"),
    };
    let style = ProgressStyle::with_template(template);
    bar.with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}
