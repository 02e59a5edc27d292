//! A browser process that we started.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use serde::de::DeserializeOwned;
use tracing::debug;

use super::find::{find, is_shell};
use super::launch::Launch;
use super::{diagnose, switches};
use crate::cdp::commands::{GetCommandLine, GetVersion};
use crate::cdp::protocol::Browser::Close;
use crate::cdp::protocol::Target::{FilterEntry, SetAutoAttach};
use crate::cdp::{Connection, Done, Reply};
use crate::deadline::{self, Deadline, lock};
use crate::error::{Code, Error, Result};
use crate::files::{self, TempFolder};
use crate::platform::unix;
use crate::security::Enforcement;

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

/// The longest temporary folder in which a full browser can make its socket. It adds about 46
/// bytes, and the address of a socket holds 103 on some systems.
const MAX_TMPDIR_BYTES: usize = 55;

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

/// A running browser. Dropping it kills the browser and removes its temporary folders.
pub struct Browser {
    connection: Connection,
    program: PathBuf,
    enforcement: Option<Enforcement>,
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

/// Asks a browser to attach us to each tab, and to pause a new tab until we have set it up.
pub fn announce_tabs(connection: &Connection) -> Reply<Done> {
    let only_pages = vec![FilterEntry {
        Type: Some("page".into()),
        exclude: None,
    }];
    let attach = SetAutoAttach {
        auto_attach: true,
        wait_for_debugger_on_start: true,
        flatten: Some(true),
        filter: Some(only_pages),
    };
    connection.root().send(attach).done()
}

impl Browser {
    /// Starts the process without waiting for it to answer, which [`Self::attach`] does.
    pub fn spawn(launch: &Launch, profile_lock: Option<&File>) -> Result<Self> {
        let program = find(launch)?;
        if launch.headed && is_shell(&program) {
            let message = format!("{} cannot open a window", program.display());
            return Err(Error::new(Code::LaunchFailed, message)
                .hint("Leave out --headed, or name a full browser with --browser-path."));
        }
        let temporary = TempFolder::on_disk()?;
        let scratch = TempFolder::in_memory()?;
        let mut short_temporary = None;
        if !is_shell(&program) && temporary.path().as_os_str().len() > MAX_TMPDIR_BYTES {
            short_temporary = TempFolder::with_short_path();
        }
        let switches = switches::for_launch(launch, &program, scratch.path());
        debug!(
            "starting {} {}",
            program.display(),
            switches::redacted(&switches)
        );
        let mut command = Command::new(&program);
        command
            .args(&switches)
            .envs(switches::environment(&switches))
            .env(
                "TMPDIR",
                short_temporary.as_ref().unwrap_or(&temporary).path(),
            )
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::piped());
        let failed = |cause| {
            Error::new(
                Code::LaunchFailed,
                format!("cannot start {}: {cause}", program.display()),
            )
        };
        let (mut child, from_browser, to_browser) =
            unix::spawn_with_pipes(command, profile_lock).map_err(failed)?;
        let connection = Connection::over_pipes(from_browser, to_browser).map_err(failed)?;
        let stderr = Arc::<Mutex<StderrTail>>::default();
        if let Some(pipe) = child.stderr.take() {
            let stderr = Arc::clone(&stderr);
            thread::spawn(move || read_stderr(pipe, &stderr));
        }
        Ok(Self {
            connection,
            program,
            enforcement: launch.enforcement(),
            child,
            stderr,
            sweeper: Some(thread::spawn(files::sweep)),
            temporary,
            _scratch: scratch,
            _short_temporary: short_temporary,
        })
    }

    /// Calls [`announce_tabs`], and waits for the browser to answer. Fails if the browser would
    /// not enforce the origin rules.
    pub fn attach(&self, deadline: &Deadline) -> Result<()> {
        self.await_first_reply(announce_tabs(&self.connection), deadline)?;
        self.check_command_line(deadline)
    }

    /// Fails if the origin rules do not hold with the switches that the browser really got.
    pub fn check_command_line(&self, deadline: &Deadline) -> Result<()> {
        let Some(enforcement) = &self.enforcement else {
            return Ok(());
        };
        let reply = self.connection.root().send(GetCommandLine {});
        let cause = match deadline.wait(|| reply.poll())? {
            Ok(line) => match enforcement.violation(&line.arguments) {
                Some(name) => format!("runs the browser with a --{name} that is not browse's"),
                None => return Ok(()),
            },
            Err(_) if self.connection.is_closed() => return Err(self.launch_failure()),
            Err(_) => "does not say which switches it has".into(),
        };
        let program = self.program.display();
        let message = format!("the origin rules would not hold, because {program} {cause}");
        Err(Error::new(Code::LaunchFailed, message).hint(
            "No page was opened. Remove that switch from the launcher or from --browser-arg, or \
             name the browser's own executable with --browser-path.",
        ))
    }

    /// Waits for the browser to start, and returns the major version of its Chromium.
    pub fn major_version(&self, deadline: &Deadline) -> Result<u32> {
        let reply = self.connection.root().send(GetVersion {});
        // The product reads as `HeadlessChrome/156.0.8078.159`.
        let product = self.await_first_reply(reply, deadline)?.product;
        let major = product.split(['/', '.']).nth(1);
        major.and_then(|major| major.parse().ok()).ok_or_else(|| {
            let message = format!("the browser gives its version as {product:?}");
            Error::new(Code::LaunchFailed, message)
        })
    }

    /// Waits for the reply to the first command. If there is none, the error says why the launch
    /// failed.
    pub fn await_first_reply<T: DeserializeOwned>(
        &self,
        reply: Reply<T>,
        deadline: &Deadline,
    ) -> Result<T> {
        let unresponsive = || diagnose::unresponsive(&self.program, &self.stderr_lines());
        deadline
            .wait_for(unresponsive, || reply.poll())?
            .map_err(|_| self.launch_failure())
    }

    /// Asks the browser to write its files and exit, and waits until it has.
    pub fn close(&self, timeout: Duration) -> Result<()> {
        // A launcher that has left the browser running says nothing about its exit.
        let is_our_child = !unix::has_exited(&self.child);
        self.connection.root().post(Close(None));
        if self.await_exit(timeout, || is_our_child && unix::has_exited(&self.child)) {
            self.await_exit(HELPER_EXIT_TIMEOUT, || false);
            return Ok(());
        }
        Err(Error::new(
            Code::BrowserCrashed,
            "the browser did not exit and was killed, so its last changes to storage may be lost",
        ))
    }

    /// Returns the error for a browser that closed the connection while it was starting.
    pub fn launch_failure(&self) -> Error {
        self.await_exit(FAILURE_OUTPUT_TIMEOUT, || false);
        diagnose::exited(&self.program, &self.stderr_lines())
    }

    /// Returns true if this is the headless shell.
    pub fn is_shell(&self) -> bool {
        is_shell(&self.program)
    }

    /// Returns the path of the browser's executable.
    pub fn program(&self) -> &Path {
        &self.program
    }

    pub fn connection(&self) -> &Connection {
        &self.connection
    }

    /// Returns a folder on disk that is removed when the browser is dropped.
    pub fn temporary(&self) -> &Path {
        self.temporary.path()
    }

    fn stderr_lines(&self) -> Vec<String> {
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

impl Drop for Browser {
    /// Kills the browser, since a temporary profile has nothing to save. It waits for the processes
    /// to exit, so that none can write to the folders while they are removed.
    fn drop(&mut self) {
        unix::kill_group(&self.child);
        let _ = self.child.wait();
        self.connection.close();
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
