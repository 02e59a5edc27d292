//! A browser process that we started.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, BufReader, PipeReader, PipeWriter, Read};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use tracing::debug;

use super::find::is_shell;
use super::{environment, preferences, switches};
use crate::deadline::{self, Deadline, lock};
use crate::error::{Code, Error, Result};
use crate::files::{self, TempFolder};
use crate::platform::unix;

/// How many of the last lines of the browser's stderr are kept, to explain a failed launch.
const MAX_STDERR_LINES: usize = 100;

/// The length at which a line of stderr is split, so that an endless one cannot fill the memory.
const MAX_STDERR_LINE_BYTES: u64 = 4096;

/// How long to wait for killed processes to exit.
const KILL_TIMEOUT: Duration = Duration::from_secs(2);

/// How long the browser's other processes get to write their files after the main one has exited.
const HELPER_EXIT_TIMEOUT: Duration = Duration::from_secs(2);

/// How often to look whether processes have exited, while something keeps stderr open.
const EXIT_POLL_INTERVAL: Duration = Duration::from_millis(200);

/// The longest temporary folder in which a full browser can make its socket. It adds up to 53
/// bytes, and the address of a socket holds 103 on some systems.
const MAX_TMPDIR_BYTES: usize = 50;

/// How long a browser that failed to start gets to finish printing why.
const FAILURE_OUTPUT_TIMEOUT: Duration = Duration::from_millis(500);

/// The last lines of the browser's stderr.
#[derive(Default)]
struct StderrTail {
    lines: VecDeque<String>,
    /// Every process of the browser holds the pipe open, so this means that all have exited. The
    /// reverse is not so: an updater or a launcher's helper may inherit the pipe and outlive them.
    is_closed: bool,
}

/// A browser's process. Dropping it kills the browser and removes its temporary folders.
pub struct Process {
    child: Child,
    stderr: Arc<Mutex<StderrTail>>,
    /// The thread that removes the temporary folders of killed calls while the browser starts.
    sweeper: Option<JoinHandle<()>>,
    temporary: TempFolder,
    /// Holds a temporary profile, or a stored profile's cache.
    _scratch: TempFolder,
    /// The browser's `TMPDIR`, if the path of `temporary` is too long for that.
    _short_temporary: Option<TempFolder>,
}

/// Our ends of the pipes that carry the protocol.
pub struct Pipes {
    pub from_browser: PipeReader,
    pub to_browser: PipeWriter,
}

pub fn cannot_start(program: &Path, cause: &io::Error) -> Error {
    let message = format!("cannot start {}: {cause}", program.display());
    Error::new(Code::LaunchFailed, message)
}

impl Process {
    /// Starts a browser. `switches` is given the folder for a temporary profile or a cache, and so
    /// is `prepare`, which may put files there and change the command.
    pub fn spawn(
        program: &Path,
        switches: impl FnOnce(&Path) -> Vec<String>,
        prepare: impl FnOnce(&Path, &mut Command) -> Result<()>,
        profile_lock: Option<&File>,
    ) -> Result<(Self, Pipes)> {
        let temporary = TempFolder::on_disk()?;
        let scratch = TempFolder::in_memory()?;
        let mut short_temporary = None;
        if !is_shell(program) && temporary.path().as_os_str().len() > MAX_TMPDIR_BYTES {
            short_temporary = TempFolder::with_short_path();
        }
        let switches = switches(scratch.path());
        debug!(
            "starting {} {}",
            program.display(),
            switches::redacted(&switches)
        );
        if !is_shell(program)
            && let Some(user_data) = switches::user_data(&switches)
            && let Err(error) = preferences::turn_off_spelling(user_data)
        {
            debug!("the spelling checker stays on: {}", error.message);
        }
        let browser_temporary = short_temporary.as_ref().unwrap_or(&temporary).path();
        let mut command = Command::new(program);
        command
            .args(&switches)
            .envs(environment::variables(&switches, browser_temporary))
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::piped());
        prepare(scratch.path(), &mut command)?;
        let (mut child, from_browser, to_browser) =
            unix::spawn_with_pipes(command, profile_lock)
                .map_err(|cause| cannot_start(program, &cause))?;
        let stderr = Arc::<Mutex<StderrTail>>::default();
        if let Some(pipe) = child.stderr.take() {
            let stderr = Arc::clone(&stderr);
            thread::spawn(move || read_stderr(pipe, &stderr));
        }
        let process = Self {
            child,
            stderr,
            sweeper: Some(thread::spawn(files::sweep)),
            temporary,
            _scratch: scratch,
            _short_temporary: short_temporary,
        };
        Ok((
            process,
            Pipes {
                from_browser,
                to_browser,
            },
        ))
    }

    /// Calls `ask`, which asks the browser to exit, and waits until it has. Returns false if the
    /// time ran out.
    pub fn exits_after(&self, ask: impl FnOnce(), timeout: Duration) -> bool {
        // A launcher that has left the browser running says nothing about its exit.
        let is_our_child = !unix::has_exited(&self.child);
        ask();
        let has_exited = self.await_exit(timeout, || is_our_child && unix::has_exited(&self.child));
        if has_exited {
            self.await_exit(HELPER_EXIT_TIMEOUT, || false);
        }
        has_exited
    }

    /// Lets a browser that has failed to start finish printing why.
    pub fn await_last_output(&self) {
        self.await_exit(FAILURE_OUTPUT_TIMEOUT, || false);
    }

    /// Returns true if all of the browser's processes are known to have exited.
    pub fn is_gone(&self) -> bool {
        lock(&self.stderr).is_closed
    }

    /// Returns a folder on disk that is removed when the browser is dropped.
    pub fn temporary(&self) -> &Path {
        self.temporary.path()
    }

    pub fn stderr_lines(&self) -> Vec<String> {
        lock(&self.stderr).lines.iter().cloned().collect()
    }

    /// Waits until stderr has closed, or `has_exited` returns true although it has not. Returns
    /// false if the time ran out.
    fn await_exit(&self, timeout: Duration, has_exited: impl Fn() -> bool) -> bool {
        let deadline = Deadline::cleanup(timeout);
        let is_closed = || lock(&self.stderr).is_closed.then_some(());
        loop {
            match deadline.wait_at_most(EXIT_POLL_INTERVAL, is_closed) {
                Ok(None) if !has_exited() => {}
                waited => return waited.is_ok(),
            }
        }
    }
}

impl Drop for Process {
    /// Kills the browser, since a temporary profile has nothing to save. It waits for the processes
    /// to exit, so that none can write to the folders while they are removed.
    fn drop(&mut self) {
        unix::kill_group(&self.child);
        let _ = self.child.wait();
        if !self.await_exit(KILL_TIMEOUT, || unix::is_group_empty(&self.child)) {
            debug!("a process of the browser is still running after the kill");
        }
        if let Some(sweeper) = self.sweeper.take() {
            let _ = sweeper.join();
        }
    }
}

/// Reads the browser's stderr until it closes. If nothing read it, a page that logs a lot would
/// fill the pipe and block the browser.
fn read_stderr(pipe: impl Read, tail: &Mutex<StderrTail>) {
    let mut reader = BufReader::new(pipe);
    let mut bytes = Vec::new();
    while let Ok(1..) = reader
        .by_ref()
        .take(MAX_STDERR_LINE_BYTES)
        .read_until(b'\n', &mut bytes)
    {
        let line = String::from_utf8_lossy(&bytes).trim().to_owned();
        bytes.clear();
        if line.is_empty() {
            continue;
        }
        if is_error_line(&line) {
            debug!("the browser reports {line}");
        }
        let lines = &mut lock(tail).lines;
        lines.push_back(line);
        if lines.len() > MAX_STDERR_LINES {
            lines.pop_front();
        }
    }
    lock(tail).is_closed = true;
    deadline::notify_waiters();
}

/// Returns true for an error of the browser's own, as in `[…:ERROR:file.cc:1] text`. Other lines
/// are not logged, because they include whatever a page writes to its console.
fn is_error_line(line: &str) -> bool {
    let (prefix, _) = line.split_once(']').unwrap_or_default();
    prefix.contains(":ERROR:") || prefix.contains(":FATAL:")
}
