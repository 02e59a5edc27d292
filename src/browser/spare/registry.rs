//! The files by which the spare is found, in a folder that only the user can enter.
//!
//! `socket` is where its keeper listens. `record` describes it, and is the keeper's stderr. The
//! keeper holds a lock on that file for as long as it lives, so a locked record proves that its
//! process id has not passed to another process.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::deadline::Deadline;
use crate::error::{Code, Error, Result};
use crate::files::data_folder;
use crate::platform::unix::{self, Access, Listener, Socket};

const SOCKET: &str = "socket";
const RECORD: &str = "record";

/// How long a keeper may take to exit after each signal.
const EXIT_TIMEOUT: Duration = Duration::from_secs(3);

/// What is known of the spare that is waiting.
#[derive(Deserialize, Serialize)]
pub struct Record {
    /// The process id of its keeper.
    pub pid: u32,
    pub browser: String,
    /// A hash of everything that it was started with.
    pub(super) key: String,
}

/// The spare's folder. No other process changes it while this lives.
pub struct Registry {
    folder: PathBuf,
    _lock: File,
}

impl Registry {
    /// Locks the folder. Returns `None` if there is none of this user's.
    pub fn open() -> Option<Self> {
        let folder = data_folder().ok()?.join("spare");
        if !unix::is_own_folder(&folder) {
            return None;
        }
        let lock = File::open(&folder).ok()?;
        lock.lock().ok()?;
        Some(Self {
            folder,
            _lock: lock,
        })
    }

    /// Like [`Self::open`], and creates the folder if need be.
    pub(super) fn create() -> Option<Self> {
        unix::create_private_folder(&data_folder().ok()?.join("spare")).ok()?;
        let registry = Self::open()?;
        fs::set_permissions(&registry.folder, Access::PrivateFolder.permissions()).ok()?;
        Some(registry)
    }

    /// Returns the spare's record, if its keeper is alive.
    pub fn waiting(&self) -> Option<Record> {
        let file = File::open(self.folder.join(RECORD)).ok()?;
        if !matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)) {
            return None;
        }
        // The keeper's diagnostics may stand on other lines.
        let text = io::read_to_string(file).ok()?;
        text.lines()
            .find_map(|line| serde_json::from_str(line).ok())
    }

    /// Connects to the keeper, and removes its files so that no other call can.
    pub(super) fn claim(self) -> Option<Socket> {
        let socket = unix::at_socket(&self.folder, SOCKET, |path| Socket::connect(path));
        self.remove();
        socket.ok()
    }

    /// Starts a keeper in place of any that is waiting.
    pub(super) fn start(
        &self,
        mut keeper: Command,
        browser: String,
        key: String,
    ) -> io::Result<()> {
        if let Some(other) = self.waiting() {
            unix::stop_process(other.pid, false);
        }
        self.remove();
        // The socket is bound here, so that the next call need not wait for the keeper to listen.
        let listener = unix::at_socket(&self.folder, SOCKET, |path| Listener::bind(path))?;
        let path = self.folder.join(RECORD);
        let mut file = File::options().append(true).create_new(true).open(path)?;
        file.lock()?;
        keeper
            .stdin(unix::as_stdin(listener))
            .stdout(Stdio::null())
            .stderr(file.try_clone()?);
        let pid = unix::spawn_detached(&mut keeper)?;
        let line = serde_json::to_string(&Record { pid, browser, key })? + "\n";
        file.write_all(line.as_bytes())
    }

    /// Ends the spare, and waits until it has gone. Returns false if there was none.
    pub fn end(self) -> Result<bool> {
        let (record, file) = (self.waiting(), File::open(self.folder.join(RECORD)));
        self.remove();
        // The keeper locks the folder as it ends.
        drop(self);
        let (Some(Record { pid, .. }), Ok(file)) = (record, file) else {
            return Ok(false);
        };
        let stuck = || {
            Error::new(
                Code::Timeout,
                format!("the spare browser's process {pid} does not end"),
            )
        };
        for force in [false, true] {
            unix::stop_process(pid, force);
            let file = file.try_clone().map_err(|_| stuck())?;
            let exit = Deadline::cleanup(EXIT_TIMEOUT).wait_on(stuck, move || file.lock_shared());
            if exit.is_ok() {
                return Ok(true);
            }
        }
        Err(stuck())
    }

    /// Removes the files if they are this keeper's. A later call may have put others in their place.
    pub(super) fn remove_own(&self) {
        if unix::is_stderr(&self.folder.join(RECORD)) {
            self.remove();
        }
    }

    fn remove(&self) {
        for name in [SOCKET, RECORD] {
            let _ = fs::remove_file(self.folder.join(name));
        }
    }
}
