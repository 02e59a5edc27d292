//! The files by which sessions are found, in a folder that only the user can enter.
//!
//! `NAME.sock` is the daemon's socket. `NAME.log` is its stderr, and has a line with the daemon's
//! process id. The daemon holds a lock on the log for as long as it lives, so a locked log proves
//! that the id has not passed to another process. A daemon that ends without being asked to leaves
//! the log behind with the reason in it, for the next call to report.
//!
//! The daemon inherits `BROWSE_LOG` from the call that starts it, so its diagnostics go to the log
//! too. Such a log is kept as `NAME.log.old` when the session ends.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::Context;
use chrono::NaiveTime;

use crate::deadline::Deadline;
use crate::error::{Code, Error, Result, shorten};
use crate::files::data_folder;
use crate::platform::confinement::{OUTER_SANDBOX_HINT, is_sandbox_refusal};
use crate::platform::unix::{self, Access, Listener, Socket};
use crate::profile::Name;

/// The flag that makes `browse` a session's daemon. Only `browse` itself passes it.
pub const DAEMON_FLAG: &str = "--session-daemon";

/// Starts the line of the log that says why the daemon ended.
const ENDED_PREFIX: &str = "ended: ";

/// How much of a dead daemon's log an error quotes.
const MAX_QUOTED_CHARS: usize = 500;

/// The socket and the log of one session. They need not exist.
pub struct SessionFiles {
    pub name: Name,
    folder: PathBuf,
}

/// The state of a session, as its log shows it.
#[derive(Debug, PartialEq)]
pub enum SessionState {
    Absent,
    Running { pid: u32 },
    Ended { reason: String },
}

impl SessionState {
    fn from_log(log: &str, is_locked: impl FnOnce() -> bool) -> Self {
        let mut pid = None;
        let mut output = Vec::new();
        for line in log.lines().filter(|line| !is_diagnostic(line)) {
            if let Some(reason) = line.strip_prefix(ENDED_PREFIX) {
                return Self::Ended {
                    reason: reason.into(),
                };
            }
            // The daemon's parent writes the id, so the daemon's own output may come before it.
            match line.parse() {
                Ok(id) if pid.is_none() => pid = Some(id),
                _ => output.push(line),
            }
        }
        if let Some(pid) = pid
            && is_locked()
        {
            return Self::Running { pid };
        }
        let reason = match output.join("\n").trim() {
            "" => "its process was killed".into(),
            output => format!(
                "its process died, saying: {}",
                shorten(output, MAX_QUOTED_CHARS)
            ),
        };
        Self::Ended { reason }
    }
}

/// Returns true for a line that `BROWSE_LOG` wrote. Those start with the time of day.
fn is_diagnostic(line: &str) -> bool {
    NaiveTime::parse_and_remainder(line, "%H:%M:%S").is_ok()
}

fn sessions_folder() -> Result<PathBuf> {
    Ok(data_folder()?.join("sessions"))
}

impl SessionFiles {
    pub fn of(name: &Name) -> Result<Self> {
        Ok(Self {
            name: name.clone(),
            folder: sessions_folder()?,
        })
    }

    /// Returns every session that has a log, running or not, sorted by name.
    pub fn all() -> Result<Vec<Self>> {
        let Ok(entries) = fs::read_dir(sessions_folder()?) else {
            return Ok(Vec::new());
        };
        let mut names: Vec<Name> = entries
            .flatten()
            .filter_map(|entry| {
                entry
                    .file_name()
                    .to_str()?
                    .strip_suffix(".log")?
                    .parse()
                    .ok()
            })
            .collect();
        names.sort_by_key(ToString::to_string);
        names.iter().map(Self::of).collect()
    }

    fn log_path(&self) -> PathBuf {
        self.folder.join(format!("{}.log", self.name))
    }

    fn old_log_path(&self) -> PathBuf {
        self.folder.join(format!("{}.log.old", self.name))
    }

    fn socket_name(&self) -> String {
        format!("{}.sock", self.name)
    }

    fn socket_path(&self) -> PathBuf {
        self.folder.join(self.socket_name())
    }

    /// Connects to the daemon, if it is listening.
    pub fn connect(&self) -> Option<Socket> {
        // If the folder belongs to another user, the socket could be theirs too.
        if !unix::is_own_folder(&self.folder) {
            return None;
        }
        unix::at_socket(&self.folder, &self.socket_name(), |path| {
            Socket::connect(path)
        })
        .ok()
    }

    /// Creates the sessions folder and locks it. No other call starts or removes a session until
    /// the returned file is dropped.
    pub fn lock(&self) -> Result<File> {
        let failed = |cause: io::Error| {
            let error = Error::io("lock", &self.folder, &cause);
            if is_sandbox_refusal(&cause) {
                return error.hint(OUTER_SANDBOX_HINT);
            }
            error
        };
        unix::create_private_folder(&self.folder).map_err(failed)?;
        if !unix::is_own_folder(&self.folder) {
            let error = Error::io("use", &self.folder, "it is not a folder of this user's");
            return Err(error.hint("Set BROWSE_HOME."));
        }
        fs::set_permissions(&self.folder, Access::PrivateFolder.permissions()).map_err(failed)?;
        let folder = File::open(&self.folder).map_err(failed)?;
        folder.lock().map_err(failed)?;
        Ok(folder)
    }

    /// Like [`Self::lock`], but returns `None` if the sessions folder does not exist.
    pub fn lock_if_present(&self) -> Result<Option<File>> {
        if !self.folder.exists() {
            return Ok(None);
        }
        self.lock().map(Some)
    }

    pub fn state(&self) -> SessionState {
        match fs::read_to_string(self.log_path()) {
            Ok(log) => SessionState::from_log(&log, || self.is_log_locked()),
            Err(_) => SessionState::Absent,
        }
    }

    fn is_log_locked(&self) -> bool {
        File::open(self.log_path())
            .is_ok_and(|log| matches!(log.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// Returns true if the daemon's process is gone within `timeout`.
    pub fn wait_for_exit(&self, timeout: Duration) -> bool {
        let Ok(log) = File::open(self.log_path()) else {
            return true;
        };
        Deadline::cleanup(timeout)
            .wait_on(|| self.not_answering(), move || log.lock_shared().is_ok())
            .unwrap_or(false)
    }

    /// Starts the daemon. The caller must hold [`Self::lock`].
    pub fn start_daemon(&self) -> Result<()> {
        self.remove();
        if let Err(cause) = self.spawn_daemon() {
            self.remove();
            let hint = if cause.downcast_ref().is_some_and(is_sandbox_refusal) {
                OUTER_SANDBOX_HINT
            } else {
                "Point BROWSE_HOME at a local folder with a short path."
            };
            let cause = cause.context(format!(
                "cannot start a session in {}",
                self.folder.display()
            ));
            return Err(Error::from_anyhow(Code::IoError, cause).hint(hint));
        }
        Ok(())
    }

    /// Binds the socket here and passes it to the daemon as its stdin, so that a client can
    /// connect at once instead of waiting for the daemon to listen.
    fn spawn_daemon(&self) -> anyhow::Result<()> {
        let listener = unix::at_socket(&self.folder, &self.socket_name(), |path| {
            Listener::bind(path)
        })
        .context("binding its socket")?;
        fs::set_permissions(self.socket_path(), Access::Private.permissions())
            .context("making its socket private")?;
        let mut log = File::options()
            .append(true)
            .create_new(true)
            .open(self.log_path())
            .context("creating its log")?;
        log.lock().context("locking its log")?;
        let mut daemon = Command::new(std::env::current_exe().context("finding this program")?);
        daemon
            .args([DAEMON_FLAG, &self.name.to_string()])
            .stdin(unix::as_stdin(listener))
            .stdout(Stdio::null())
            .stderr(log.try_clone().context("sharing its log")?);
        let pid = unix::spawn_detached(&mut daemon).context("starting its process")?;
        writeln!(log, "{pid}").context("writing its log")
    }

    /// Removes both files. The socket goes last, because while it exists no other call starts a
    /// session of this name.
    pub fn remove(&self) {
        let _ = if tracing::enabled!(tracing::Level::DEBUG) {
            // A session whose browser does not start ends at once, and its log says why.
            fs::rename(self.log_path(), self.old_log_path())
        } else {
            fs::remove_file(self.log_path())
        };
        let _ = fs::remove_file(self.socket_path());
    }

    /// Stops new calls from finding this daemon, which is ending. With a `reason`, the log stays so
    /// that the next call can report it.
    pub fn unregister(&self, reason: Option<&str>) {
        // The files may have been removed and then made again by a newer session of this name.
        if !unix::is_stderr(&self.log_path()) {
            return;
        }
        match reason {
            Some(reason) => {
                let _ = writeln!(io::stderr(), "{ENDED_PREFIX}{reason}");
                let _ = fs::remove_file(self.socket_path());
            }
            None => self.remove(),
        }
    }

    /// Returns the error for a session that is not running. `reason` says why it ended, if known.
    pub fn not_found(&self, reason: Option<&str>) -> Error {
        let name = self.name.to_string();
        let message = match reason {
            Some(reason) => format!("the session {name:?} has ended: {reason}"),
            None => format!("there is no session {name:?}"),
        };
        Error::new(Code::SessionNotFound, message).hint(format!(
            "`browse -s {name} open URL` starts it, and `browse session list` shows the others."
        ))
    }

    /// Returns the error for a call that timed out in the queue while a person had control.
    pub fn under_manual_control(&self) -> Error {
        let name = self.name.to_string();
        let message = format!("a person has control of the session {name:?}, so nothing was run");
        Error::new(Code::Timeout, message).hint(
            "Try again later. The person gives control back by pressing Escape in `browse \
                 show`.",
        )
    }

    /// Returns the error for a request that the daemon never began.
    pub fn not_answering(&self) -> Error {
        let name = self.name.to_string();
        let message = format!("the session {name:?} is busy or not answering, so nothing was run");
        Error::new(Code::Timeout, message)
            .hint("Wait for the other call, or end the session with `browse session kill-all`.")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ended(reason: &str) -> SessionState {
        SessionState::Ended {
            reason: reason.into(),
        }
    }

    #[test]
    fn diagnostics_in_the_log_do_not_change_the_state() {
        let log = "10:00:00.001Z session: started\n42\n10:00:00.002Z cdp: send {}\n";
        assert_eq!(
            SessionState::from_log(log, || true),
            SessionState::Running { pid: 42 }
        );
        assert_eq!(
            SessionState::from_log(log, || false),
            ended("its process was killed")
        );
        assert_eq!(
            SessionState::from_log(&format!("{log}it panicked\n"), || false),
            ended("its process died, saying: it panicked")
        );
        assert_eq!(
            SessionState::from_log(&format!("{log}ended: idle\n"), || true),
            ended("idle")
        );
    }
}
