//! Prints a call's result, and chooses the exit status.
//!
//! A call prints one result, even if the signal thread and the main thread both have one.

use std::io::{self, ErrorKind, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use super::raw::{RawOutput, for_terminal};
use crate::config::Settings;
use crate::deadline;
use crate::engine::Response;
use crate::error::{Code, Error};
use crate::security::Mask;

/// Set once a result has been written to stdout.
static HAS_PRINTED: AtomicBool = AtomicBool::new(false);

/// Set when stdout carries a protocol, so that results go to stderr.
static IS_STDOUT_RESERVED: AtomicBool = AtomicBool::new(false);

/// What is known about a call so far, for reporting its failure.
#[derive(Default)]
pub struct ErrorContext {
    /// The name of the subcommand or the step.
    pub operation: Option<String>,
    pub mask: Mask,
}

/// How a result is printed.
#[derive(Clone, Copy)]
pub struct Style {
    /// JSON is indented.
    pub pretty: bool,
    /// A success is printed as its text or values alone.
    pub raw: bool,
}

impl Style {
    pub fn of(settings: &Settings) -> Self {
        Self {
            pretty: settings.pretty || io::stdout().is_terminal(),
            raw: settings.raw,
        }
    }

    /// Returns the text for stdout. With `--raw`, it prints the rest of the result on stderr.
    pub fn render(self, response: &Response) -> String {
        let json = response.json();
        if self.raw && response.code().is_none() {
            let RawOutput { stdout, stderr } = RawOutput::of(json);
            let _ = io::stderr().write_all(for_terminal(&stderr).as_bytes());
            if io::stdout().is_terminal() {
                for_terminal(&stdout)
            } else {
                stdout
            }
        } else if self.pretty {
            format!("{json:#}\n")
        } else {
            format!("{json}\n")
        }
    }
}

/// How a write to stdout ended.
#[derive(Clone, Copy, PartialEq)]
pub enum WriteOutcome {
    Written,
    /// The reader closed the pipe, as `head` does. This is not a failure.
    ReaderClosed,
    /// The write failed, as on a full disk. The cause has been printed on stderr.
    Failed,
}

/// Sends all later results to stderr, because stdout carries a protocol.
pub fn reserve_stdout() {
    IS_STDOUT_RESERVED.store(true, Ordering::SeqCst);
}

/// Prints a failure that happened outside any operation, and returns the exit status.
pub fn report_error(context: &ErrorContext, error: Error) -> u8 {
    let operation = context.operation.as_deref().unwrap_or("browse");
    let response = Response::failure(operation, error, &context.mask);
    let pretty = io::stdout().is_terminal();
    report(&response, Style { pretty, raw: false })
}

/// Prints the call's result, and returns the exit status.
pub fn report(response: &Response, style: Style) -> u8 {
    let print_status = print(&style.render(response));
    match response.code() {
        None => print_status,
        Some(Code::InvalidRequest) => 2,
        Some(Code::Interrupted) => interrupted_status().unwrap_or(1),
        Some(_) => 1,
    }
}

/// Returns 128 plus the signal's number, as a shell does, if a signal interrupted this process.
pub fn interrupted_status() -> Option<u8> {
    deadline::interruption().map(|signal| 128 + signal as u8)
}

/// Prints `text` unless a result has been printed already, and returns the exit status.
pub fn print(text: &str) -> u8 {
    if IS_STDOUT_RESERVED.load(Ordering::SeqCst) {
        let _ = io::stderr().write_all(text.as_bytes());
        return 0;
    }
    // A second thread waits here, so it cannot exit the process in the middle of the first's text.
    let _stdout = io::stdout().lock();
    if HAS_PRINTED.load(Ordering::SeqCst) {
        return 0;
    }
    u8::from(write_stdout(text) == WriteOutcome::Failed)
}

/// Writes `text` whether or not a result has been printed already. Later calls of `print` do
/// nothing.
pub fn write_stdout(text: &str) -> WriteOutcome {
    HAS_PRINTED.store(true, Ordering::SeqCst);
    let mut stdout = io::stdout().lock();
    let written = stdout.write_all(text.as_bytes());
    match written.and_then(|()| stdout.flush()) {
        Ok(()) => WriteOutcome::Written,
        Err(cause) if cause.kind() == ErrorKind::BrokenPipe => WriteOutcome::ReaderClosed,
        Err(cause) => {
            let _ = writeln!(io::stderr(), "browse: cannot write the result: {cause}");
            WriteOutcome::Failed
        }
    }
}
