//! The files by which sessions are found, in a folder that only the user can enter.
//!
//! `NAME.sock` is the socket. `NAME.log` is the daemon's stderr: its first line is the process's id, and it is locked for
//! as long as that process lives, so the id is never another's. A daemon that ends unasked leaves its reason there.

use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use super::DAEMON_FLAG;
use crate::deadline::Deadline;
use crate::error::{Code, Error, Result, shorten};
use crate::files::data_folder;
use crate::platform::unix;
use crate::platform::unix::{Listener, Socket};
use crate::profile::Name;

const ENDED: &str = "ended: ";

pub struct Entry {
    pub name: Name,
    folder: PathBuf,
}

/// What the files say of a session.
pub enum Trace {
    None,
    Running { process: u32 },
    Ended { reason: String },
}

fn folder() -> Result<PathBuf> {
    Ok(data_folder()?.join("sessions"))
}

impl Entry {
    pub fn of(name: &Name) -> Result<Self> {
        Ok(Self {
            name: name.clone(),
            folder: folder()?,
        })
    }

    pub fn all() -> Result<Vec<Self>> {
        let files = fs::read_dir(folder()?).into_iter().flatten().flatten();
        let mut names: Vec<Name> = files
            .filter_map(|file| {
                file.file_name()
                    .to_str()?
                    .strip_suffix(".log")?
                    .parse()
                    .ok()
            })
            .collect();
        names.sort_by_key(ToString::to_string);
        names.iter().map(Self::of).collect()
    }

    fn log(&self) -> PathBuf {
        self.folder.join(format!("{}.log", self.name))
    }

    fn socket_name(&self) -> String {
        format!("{}.sock", self.name)
    }

    pub fn connect(&self) -> Option<Socket> {
        // In a folder of someone else's, the socket could be theirs too.
        unix::is_own_folder(&self.folder).then_some(())?;
        unix::at_socket(&self.folder, &self.socket_name(), |path| {
            Socket::connect(path)
        })
        .ok()
    }

    /// Keeps other calls from starting a session or clearing one away. `None`: there has never been any.
    pub fn lock(&self, create: bool) -> Result<Option<File>> {
        let failed = |cause| Error::io("lock", &self.folder, cause);
        if create {
            unix::create_private_folder(&self.folder).map_err(failed)?;
        } else if !self.folder.exists() {
            return Ok(None);
        }
        if !unix::is_own_folder(&self.folder) {
            return Err(
                Error::io("use", &self.folder, "it is not a folder of this user's")
                    .hint("Set BROWSE_HOME."),
            );
        }
        fs::set_permissions(&self.folder, unix::Access::PrivateFolder.permissions())
            .map_err(failed)?;
        File::open(&self.folder)
            .and_then(|folder| folder.lock().map(|()| Some(folder)))
            .map_err(failed)
    }

    pub fn trace(&self) -> Trace {
        let Ok(text) = fs::read_to_string(self.log()) else {
            return Trace::None;
        };
        let (process, said) = text.split_once('\n').unwrap_or((&text, ""));
        let held = File::open(self.log())
            .is_ok_and(|log| matches!(log.try_lock_shared(), Err(TryLockError::WouldBlock)));
        match (
            said.lines().find_map(|line| line.strip_prefix(ENDED)),
            process.parse(),
        ) {
            (Some(reason), _) => Trace::Ended {
                reason: reason.into(),
            },
            (None, Ok(process)) if held => Trace::Running { process },
            _ if said.trim().is_empty() => Trace::Ended {
                reason: "its process was killed".into(),
            },
            _ => Trace::Ended {
                reason: format!("its process died, saying: {}", shorten(said.trim(), 500)),
            },
        }
    }

    /// Whether the daemon's process is gone within `patience`.
    pub fn await_exit(&self, patience: Duration) -> bool {
        let Ok(log) = File::open(self.log()) else {
            return true;
        };
        Deadline::cleanup(patience)
            .wait_on(|| self.not_answering(), move || log.lock_shared().is_ok())
            .unwrap_or(false)
    }

    /// Starts the daemon. The socket listens before that runs, so a call need not wait to connect. Needs the lock.
    pub fn start(&self) -> Result<()> {
        self.remove();
        let start = || {
            let listener = unix::at_socket(&self.folder, &self.socket_name(), |path| {
                Listener::bind(path)
            })?;
            fs::set_permissions(
                self.folder.join(self.socket_name()),
                unix::Access::Private.permissions(),
            )?;
            let mut log = File::options()
                .append(true)
                .create_new(true)
                .open(self.log())?;
            log.lock()?;
            let mut daemon = Command::new(std::env::current_exe()?);
            daemon.args([DAEMON_FLAG, &self.name.to_string()]);
            daemon
                .stdin(unix::as_stdin(listener))
                .stdout(Stdio::null())
                .stderr(log.try_clone()?);
            writeln!(log, "{}", unix::spawn_detached(&mut daemon)?)
        };
        start().map_err(|cause| {
            self.remove();
            Error::io("start a session in", &self.folder, cause)
                .hint("Point BROWSE_HOME at a local folder with a short path.")
        })
    }

    /// The socket goes last: until then no other call starts a session of this name.
    pub fn remove(&self) {
        let _ = fs::remove_file(self.log());
        let _ = fs::remove_file(self.folder.join(self.socket_name()));
    }

    /// Called by the daemon as it ends. The `reason` is for the next call, if none asked for the end.
    pub fn unregister(&self, reason: Option<&str>) {
        match reason {
            _ if !unix::is_stderr(&self.log()) => {}
            Some(reason) => {
                let _ = writeln!(std::io::stderr(), "{ENDED}{reason}");
                let _ = fs::remove_file(self.folder.join(self.socket_name()));
            }
            None => self.remove(),
        }
    }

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

    /// Why a call's turn never came. `held`: a person had control meanwhile.
    pub fn no_turn(&self, held: bool) -> Error {
        if !held {
            return self.not_answering();
        }
        Error::new(
            Code::Timeout,
            format!(
                "a person has control of the session {:?}, so nothing was run",
                self.name.to_string()
            ),
        )
        .hint("Try again later. They give it back with Escape in `browse show`.")
    }

    pub fn not_answering(&self) -> Error {
        Error::new(
            Code::Timeout,
            format!(
                "the session {:?} is busy or not answering, so nothing was run",
                self.name.to_string()
            ),
        )
        .hint("Wait for the other call, or end the session with `browse session kill-all`.")
    }
}
