//! A browser that was started for us, and our connection to it.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use serde::de::DeserializeOwned;

use super::find::{find, is_downloaded, is_shell, other_browsers};
use super::launch::Launch;
use super::process::{Pipes, Process, cannot_start};
use super::spare::{Recipe, TakenSpare};
use super::{diagnose, switches, version};
use crate::cdp::commands::{GetCommandLine, GetVersion};
use crate::cdp::protocol::Browser::Close;
use crate::cdp::protocol::Target::{FilterEntry, SetAutoAttach};
use crate::cdp::replies::Version;
use crate::cdp::{Connection, Done, Reply};
use crate::deadline::Deadline;
use crate::error::{Code, Error, Result};
use crate::platform::confinement;
use crate::security::Enforcement;

/// How long a spare that has been handed over gets to show that it is alive.
const SPARE_ANSWER_TIMEOUT: Duration = Duration::from_secs(2);

/// A running browser. Dropping it kills the browser and removes its temporary folders.
pub struct Browser {
    connection: Connection,
    program: PathBuf,
    enforcement: Option<Enforcement>,
    /// It is `None` only while the browser is being dropped.
    owner: Option<Owner>,
    /// The spare to start once this browser has gone.
    successor: Option<Recipe>,
    /// The browser that was preferred to this one, and why it did not start.
    passed_over: Option<(PathBuf, Error)>,
    /// The major version of its Chromium, once it has answered.
    major_version: OnceLock<u32>,
}

/// Who started the browser's process, and will end it.
enum Owner {
    Us(Process),
    Keeper(TakenSpare),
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
    /// Starts the browser that `launch` asks for. If that is left to us, and the one that we prefer
    /// turns out not to start, the next on this machine takes its place, with the same sandbox.
    ///
    /// It may return before the browser has answered, which [`Self::attach`] waits for.
    pub fn spawn(
        launch: &Launch,
        profile_lock: Option<&File>,
        deadline: &Deadline,
    ) -> Result<Self> {
        let program = find(launch)?;
        // The system's package manager sees to it that its own browsers can start.
        let is_in_doubt = launch.path.is_none()
            && (is_downloaded(&program) || confinement::apparmor_restricts_namespaces());
        let preferred = Self::start(launch, &program, profile_lock);
        if !is_in_doubt {
            return preferred;
        }
        let failure = match preferred.and_then(|browser| browser.unless_exited(deadline)) {
            Ok(browser) => return Ok(browser),
            Err(failure) => failure,
        };
        for other in other_browsers(launch, &program) {
            let started = Self::start(launch, &other, profile_lock);
            if let Ok(mut browser) = started.and_then(|browser| browser.unless_exited(deadline)) {
                browser.passed_over = Some((program, failure));
                return Ok(browser);
            }
        }
        Err(failure)
    }

    /// Waits for the browser to answer, and fails if it exits first. If the time runs out, the
    /// caller's own wait reports that.
    fn unless_exited(mut self, deadline: &Deadline) -> Result<Self> {
        let reply = self.connection.root().send(GetVersion {});
        match deadline.wait(|| reply.poll()) {
            Ok(Ok(version)) => {
                self.record_version(&version);
            }
            Ok(Err(_)) => {
                self.successor = None;
                return Err(self.launch_failure());
            }
            Err(_) => {}
        }
        Ok(self)
    }

    /// Starts the program, or takes a spare of it.
    fn start(launch: &Launch, program: &Path, profile_lock: Option<&File>) -> Result<Self> {
        if launch.headed && is_shell(program) {
            let message = format!("{} cannot open a window", program.display());
            return Err(Error::new(Code::LaunchFailed, message)
                .hint("Leave out --headed, or name a full browser with --browser-path."));
        }
        let recipe = Recipe::of(launch, program);
        let mut browser = match recipe.as_ref().and_then(|it| Self::take_spare(launch, it)) {
            Some(spare) => spare,
            None => {
                let switches = |scratch: &Path| switches::for_launch(launch, program, scratch);
                let trust = |scratch: &Path, command: &mut _| {
                    super::certificates::install(launch, scratch, command)
                };
                let (process, pipes) = Process::spawn(program, switches, trust, profile_lock)?;
                Self::connect(launch, program, Owner::Us(process), pipes)?
            }
        };
        browser.successor = recipe;
        Ok(browser)
    }

    /// Returns the spare, if there is one that matches and answers.
    fn take_spare(launch: &Launch, recipe: &Recipe) -> Option<Self> {
        let (spare, pipes) = recipe.take_spare()?;
        let browser = Self::connect(launch, &recipe.program, Owner::Keeper(spare), pipes).ok()?;
        let deadline = Deadline::of_process().step(SPARE_ANSWER_TIMEOUT);
        browser.major_version(&deadline).ok()?;
        Some(browser)
    }

    fn connect(launch: &Launch, program: &Path, owner: Owner, pipes: Pipes) -> Result<Self> {
        let connection = Connection::over_pipes(pipes.from_browser, pipes.to_browser)
            .map_err(|cause| cannot_start(program, &cause))?;
        Ok(Self {
            connection,
            program: program.into(),
            enforcement: launch.enforcement(),
            owner: Some(owner),
            successor: None,
            passed_over: None,
            major_version: OnceLock::new(),
        })
    }

    /// Calls [`announce_tabs`], and waits for the browser to answer. Fails if the browser would
    /// not enforce the origin rules.
    pub fn attach(&self, deadline: &Deadline) -> Result<()> {
        // The browser answers in order, so asking first adds no wait.
        let version = self.connection.root().send(GetVersion {});
        self.await_first_reply(announce_tabs(&self.connection), deadline)?;
        if let Some(Ok(version)) = version.poll() {
            self.record_version(&version);
        }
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
        if let Some(known) = self.major_version.get() {
            return Ok(*known);
        }
        let reply = self.connection.root().send(GetVersion {});
        let reply = self.await_first_reply(reply, deadline)?;
        self.record_version(&reply).ok_or_else(|| {
            let message = format!("the browser gives its version as {:?}", reply.product);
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

    /// Asks the browser to write its files and exit, and waits until it has. A spare has no files
    /// worth waiting for.
    pub fn close(&self, timeout: Duration) -> Result<()> {
        let ask = || self.connection.root().post(Close(None));
        if self
            .process()
            .is_none_or(|process| process.exits_after(ask, timeout))
        {
            return Ok(());
        }
        Err(Error::new(
            Code::BrowserCrashed,
            "the browser did not exit and was killed, so its last changes to storage may be lost",
        ))
    }

    /// Returns the error for a browser that closed the connection while it was starting.
    pub fn launch_failure(&self) -> Error {
        if let Some(process) = self.process() {
            process.await_last_output();
        }
        diagnose::exited(&self.program, &self.stderr_lines())
    }

    /// Returns why the browser that was preferred to this one did not start, if there was one.
    pub fn passed_over(&self) -> Option<&Error> {
        self.passed_over.as_ref().map(|(_, failure)| failure)
    }

    /// Returns what a caller should know about this browser.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        if let Some((preferred, _)) = &self.passed_over {
            warnings.push(format!(
                "{} does not start, so {} was used. `browse doctor` prints the remedy.",
                preferred.display(),
                self.program.display()
            ));
        }
        if let Some(too_old) = self
            .major_version
            .get()
            .copied()
            .and_then(version::unsupported)
        {
            warnings.push(format!("{too_old} {}", version::UPDATE_HINT));
        }
        warnings
    }

    /// Returns true if the browser was a spare. That has a blank tab, whatever `Launch::no_tab` says.
    pub fn was_spare(&self) -> bool {
        matches!(self.owner, Some(Owner::Keeper(_)))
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
        match self
            .owner
            .as_ref()
            .expect("the browser has not been dropped")
        {
            Owner::Us(process) => process.temporary(),
            Owner::Keeper(spare) => &spare.temporary,
        }
    }

    fn record_version(&self, reply: &Version) -> Option<u32> {
        let major = version::major(reply)?;
        Some(*self.major_version.get_or_init(|| major))
    }

    fn process(&self) -> Option<&Process> {
        match &self.owner {
            Some(Owner::Us(process)) => Some(process),
            _ => None,
        }
    }

    fn stderr_lines(&self) -> Vec<String> {
        self.process()
            .map(Process::stderr_lines)
            .unwrap_or_default()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        drop(self.owner.take());
        self.connection.close();
        if let Some(recipe) = &self.successor {
            recipe.start_spare();
        }
    }
}
