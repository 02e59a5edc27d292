//! A running browser, which ends when it is dropped.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use serde::de::DeserializeOwned;

use super::{Launch, diagnose, find, switches};
use crate::cdp::protocol::Browser::Close;
use crate::cdp::protocol::Target::{FilterEntry, SetAutoAttach};
use crate::cdp::{Connection, Done, Reply};
use crate::deadline;
use crate::deadline::{Deadline, lock};
use crate::error::{Code, Error, Result};
use crate::files;
use crate::files::TempFolder;
use crate::platform::unix;

const STDERR_LINES: usize = 100;

/// How long killed processes get to be gone.
const KILL_TIMEOUT: Duration = Duration::from_secs(2);

/// The end of the browser's stderr. Every process of the browser holds the pipe, so `ended` means that all are gone.
#[derive(Default)]
struct Stderr {
    lines: VecDeque<String>,
    ended: bool,
}

pub struct Browser {
    connection: Connection,
    program: PathBuf,
    child: Child,
    stderr: Arc<Mutex<Stderr>>,
    sweeper: Option<JoinHandle<()>>,
    temporary: TempFolder,
    _user_data: TempFolder,
}

/// Has a browser announce each tab, and hold a new one until it is set up.
pub fn announce_tabs(connection: &Connection) -> Reply<Done> {
    let pages = vec![FilterEntry {
        Type: Some("page".into()),
        exclude: None,
    }];
    let attach = SetAutoAttach {
        auto_attach: true,
        wait_for_debugger_on_start: true,
        flatten: Some(true),
        filter: Some(pages),
    };
    connection.root().send(attach).done()
}

impl Browser {
    /// Starts the process and returns at once. `attach` waits for it to answer.
    pub fn spawn(launch: &Launch, profile_lock: Option<&File>) -> Result<Self> {
        let program = find(launch)?;
        if launch.headed && find::is_shell(&program) {
            return Err(Error::new(
                Code::LaunchFailed,
                format!("{} cannot open a window", program.display()),
            )
            .hint("Leave out --headed, or name a full browser with --browser-path."));
        }
        let (temporary, user_data) = (TempFolder::on_disk()?, TempFolder::in_memory()?);
        let mut command = Command::new(&program);
        let switches = switches::switches(launch, find::is_shell(&program), user_data.path());
        command
            .envs(switches::environment(&switches))
            .args(switches)
            .env("TMPDIR", temporary.path());
        command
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
        let stderr = Arc::<Mutex<Stderr>>::default();
        if let Some(pipe) = child.stderr.take() {
            let stderr = Arc::clone(&stderr);
            thread::spawn(move || drain(pipe, &stderr));
        }
        let sweeper = Some(thread::spawn(files::sweep));
        Ok(Self {
            connection,
            program,
            child,
            stderr,
            sweeper,
            temporary,
            _user_data: user_data,
        })
    }

    /// Has the browser announce its tabs, and waits for its first answer.
    pub fn attach(&self, deadline: &Deadline) -> Result<()> {
        self.greet(announce_tabs(&self.connection), deadline)
            .map(drop)
    }

    /// Waits for the reply to the first command. A browser that gives none has failed to launch.
    pub fn greet<T: DeserializeOwned>(&self, reply: Reply<T>, deadline: &Deadline) -> Result<T> {
        deadline
            .wait_for(
                || diagnose::silent(&self.program, &self.said()),
                || reply.poll(),
            )?
            .map_err(|_| self.launch_failure())
    }

    /// Asks the browser to write its files and exit, and waits until it has.
    pub fn close(&self, patience: Duration) -> Result<()> {
        self.connection.root().post(Close(None));
        if self.await_end(patience) {
            return Ok(());
        }
        Err(Error::new(
            Code::BrowserCrashed,
            "the browser did not exit and was killed, so its last changes to storage may be lost",
        ))
    }

    /// Why a browser that closed the connection while starting did so.
    pub fn launch_failure(&self) -> Error {
        self.await_end(Duration::from_millis(500));
        diagnose::exited(&self.program, &self.said())
    }

    pub fn is_shell(&self) -> bool {
        find::is_shell(&self.program)
    }

    pub fn connection(&self) -> &Connection {
        &self.connection
    }

    /// A folder on disk that goes with the browser.
    pub fn temporary(&self) -> &Path {
        self.temporary.path()
    }

    fn said(&self) -> Vec<String> {
        lock(&self.stderr).lines.iter().cloned().collect()
    }

    fn await_end(&self, patience: Duration) -> bool {
        Deadline::cleanup(patience)
            .wait(|| lock(&self.stderr).ended.then_some(()))
            .is_ok()
    }
}

impl Drop for Browser {
    /// Nothing in a throwaway profile is worth an orderly exit. The folders go once no process can write to them.
    fn drop(&mut self) {
        unix::kill_group(&self.child);
        let _ = self.child.wait();
        self.connection.close();
        self.await_end(KILL_TIMEOUT);
        if let Some(sweeper) = self.sweeper.take() {
            let _ = sweeper.join();
        }
    }
}

/// Keeps reading, or the browser would block on a noisy page.
fn drain(pipe: impl Read, stderr: &Mutex<Stderr>) {
    let mut reader = BufReader::new(pipe);
    let mut line = Vec::new();
    while reader
        .by_ref()
        .take(4096)
        .read_until(b'\n', &mut line)
        .is_ok_and(|read| read > 0)
    {
        let lines = &mut lock(stderr).lines;
        lines.extend(
            Some(String::from_utf8_lossy(&line).trim().to_owned()).filter(|line| !line.is_empty()),
        );
        if lines.len() > STDERR_LINES {
            lines.pop_front();
        }
        line.clear();
    }
    lock(stderr).ended = true;
    deadline::notify_waiters();
}
