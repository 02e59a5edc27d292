//! The server's log for its operator: timestamped lines on stderr.

use std::fmt::Display;
use std::io::Write;

/// Writes a line to the log. Unlike `eprintln!`, it does not panic if stderr is closed.
pub fn log(message: impl Display) {
    let line = format!("{} {message}\n", chrono::Utc::now().format("%FT%TZ"));
    let _ = std::io::stderr().write_all(line.as_bytes());
}

/// Writes a line about a job. It shows only the start of the id, since the whole id grants access.
pub fn log_job(id: &str, message: impl Display) {
    log(format_args!("job {id:.8}: {message}"));
}
