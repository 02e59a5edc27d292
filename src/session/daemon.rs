//! The process that owns a session's browser. Its main thread runs the queued tasks one at a time.

use std::net::Shutdown;
use std::ops::ControlFlow;
use std::sync::mpsc::Receiver;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use std::{mem, thread};

use anyhow::Context;
use chrono::{SecondsFormat, Utc};
use serde_json::{Value, json};

use super::connections::{self, DaemonTask, QueuedTask, SharedState, failure};
use super::registry::{DAEMON_FLAG, SessionFiles};
use super::viewer;
use super::wire::{self, BEGUN, CallRequest, SessionStatus, VERSION, Work};
use crate::commands::{Secrets, Step};
use crate::config::Flags;
use crate::deadline::{Cancel, Deadline, limit, lock};
use crate::engine::{Engine, Extras, LiveView, Operation, Response};
use crate::error::{Code, Error, Result};
use crate::platform::unix::{self, Socket};
use crate::security::Mask;

/// How long a new daemon waits for the call that started it.
const FIRST_CALL_TIMEOUT: Duration = Duration::from_secs(10);

struct Daemon {
    files: SessionFiles,
    shared: Arc<Mutex<SharedState>>,
    /// Hides the secrets of every call so far.
    mask: Mask,
    /// `None` until the first call.
    engine: Option<Engine>,
    /// The flags that last for the whole session. `None` until the first call.
    session_flags: Option<Flags>,
    idle_timeout: Duration,
    /// Whether someone else started the browser. If so, the session ends when it exits.
    attached: bool,
    /// What a person has done under manual control, to be reported in the next result.
    warnings: Vec<String>,
}

/// Runs this process as the daemon of the named session, and returns when the session has ended.
pub fn serve(name: &str) -> Result<()> {
    let files = SessionFiles::of(&name.parse().map_err(Error::invalid)?)?;
    let listener = unix::inherited_listener()
        .with_context(|| {
            format!("{DAEMON_FLAG} is for browse's own use, and stdin is not a socket")
        })
        .map_err(|cause| Error::from_anyhow(Code::InvalidRequest, cause))?;
    let shared = Arc::new(Mutex::new(SharedState::new(SessionStatus {
        name: name.into(),
        pid: std::process::id(),
        version: VERSION,
        started: Utc::now().to_rfc3339_opts(SecondsFormat::Secs, true),
        url: None,
        title: None,
    })));
    let listener_state = Arc::clone(&shared);
    thread::Builder::new()
        .spawn(move || connections::accept_all(&listener, &listener_state))
        .context("cannot start the thread that accepts the session's calls")
        .map_err(|cause| Error::from_anyhow(Code::Internal, cause))?;
    let daemon = Daemon {
        files,
        shared,
        mask: Mask::default(),
        engine: None,
        session_flags: None,
        idle_timeout: FIRST_CALL_TIMEOUT,
        attached: false,
        warnings: Vec::new(),
    };
    daemon.run();
    Ok(())
}

impl Daemon {
    /// Runs tasks until the session ends.
    fn run(mut self) {
        let mut idle_since = Instant::now();
        loop {
            let queued = match self.next_task(idle_since) {
                Ok(queued) => queued,
                Err(reason) => {
                    self.end(Some(&reason));
                    return;
                }
            };
            let socket = queued.socket;
            if queued.cancel.is_cancelled() || wire::send(&socket, &BEGUN).is_err() {
                continue;
            }
            if self
                .run_task(queued.task, &socket, &queued.cancel)
                .is_break()
            {
                // The client waits for the socket to close. Leaving that to the exit of this
                // process means that the client never returns before the process is gone.
                mem::forget(socket);
                return;
            }
            let _ = socket.shutdown(Shutdown::Both);
            idle_since = Instant::now();
        }
    }

    /// Waits for the next task. Fails with the reason if the session has to end instead.
    fn next_task(&self, idle_since: Instant) -> Result<QueuedTask, String> {
        let next = || {
            if let Some(queued) = lock(&self.shared).dequeue() {
                return Some(Ok(queued));
            }
            if self.attached && self.engine.as_ref().is_some_and(Engine::has_lost_browser) {
                return Some(Err("the browser that it was attached to has exited".into()));
            }
            None
        };
        let time_left = self.idle_timeout.saturating_sub(idle_since.elapsed());
        match Deadline::call(time_left).wait(next) {
            Ok(next) => next,
            Err(error) if error.code == Code::Interrupted => Err(format!("it was {error}")),
            Err(_) => Err(format!(
                "no call came for {} ms, its --idle-timeout",
                self.idle_timeout.as_millis()
            )),
        }
    }

    /// Runs a task and sends its result. Breaks if the session has ended.
    fn run_task(&mut self, task: DaemonTask, socket: &Socket, cancel: &Cancel) -> ControlFlow<()> {
        match task {
            DaemonTask::Control(inputs) => {
                self.run_manual_control(socket, &inputs, cancel);
                ControlFlow::Continue(())
            }
            DaemonTask::Close => {
                let response = self.end(None);
                self.send_result(socket, response);
                ControlFlow::Break(())
            }
            DaemonTask::Call(call) => {
                let starts_session = call.starts;
                lock(&self.shared).call_started(cancel);
                let response = self.run_call(*call, cancel).unwrap_or_else(failure);
                self.call_finished(&response);
                // The session ends with its browser, or if the call that was to start it failed.
                let has_ended = match &self.engine {
                    Some(engine) => !engine.has_browser(),
                    None => starts_session,
                };
                if has_ended {
                    self.files.unregister(None);
                }
                self.send_result(socket, response);
                if has_ended {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                }
            }
        }
    }

    fn send_result(&mut self, socket: &Socket, mut response: Response) {
        response.warn(mem::take(&mut self.warnings));
        if let Err(cause) = wire::send(socket, response.json()) {
            tracing::debug!("the client did not take its result: {cause}");
        }
    }

    /// Lets a person control the browser. Calls wait meanwhile, and the idle timeout does not run.
    fn run_manual_control(&mut self, socket: &Socket, inputs: &Receiver<Value>, cancel: &Cancel) {
        let Some(engine) = &mut self.engine else {
            return;
        };
        lock(&self.shared).manual_control_started(cancel);
        for warning in viewer::apply_inputs(engine, socket, inputs, cancel) {
            self.warnings.retain(|earlier| *earlier != warning);
            self.warnings.push(warning);
        }
        lock(&self.shared).task_finished();
    }

    /// Takes on the caller's folder, flags and secrets, and runs the call.
    fn run_call(&mut self, call: CallRequest, cancel: &Cancel) -> Result<Response> {
        if self.engine.is_none() && !call.starts {
            return Err(self.files.not_found(None));
        }
        call.secrets.hide_in(&self.mask);
        std::env::set_current_dir(&call.folder)
            .map_err(|cause| Error::io("enter", &call.folder, cause))?;

        // This works on a copy, so that a call whose flags are refused changes nothing.
        let mut session_flags = match &self.session_flags {
            Some(flags) => flags.clone(),
            None => call.flags.session_scoped(),
        };
        let mut settings = session_flags.with_call(call.flags)?;
        settings.model.variables = Some(call.variables);
        self.session_flags = Some(session_flags);
        self.idle_timeout = limit(settings.idle_timeout);
        self.attached = settings.endpoint().is_some();

        let live_view = lock(&self.shared).live_view.clone();
        let engine = match &mut self.engine {
            Some(engine) => {
                engine.update_settings(settings);
                engine
            }
            slot => {
                slot.insert(Engine::long_lived(settings, self.mask.clone()).shown_in(&live_view))
            }
        };
        run_work(engine, call.work, &call.secrets, &live_view, cancel)
    }

    /// Marks the daemon as idle, and updates the URL and title that `session list` shows.
    fn call_finished(&self, response: &Response) {
        let mut shared = lock(&self.shared);
        shared.task_finished();
        if let Some(url) = response.url() {
            shared.status.url = Some(url.into());
        }
        if let Some(title) = response.title() {
            shared.status.title = Some(title.into());
        }
    }

    /// Ends the session and its browser. `reason` says why, if no client asked for it.
    fn end(&mut self, reason: Option<&str>) -> Response {
        self.files.unregister(reason);
        let summary = format!("Closed the session {}", self.files.name);
        match &mut self.engine {
            Some(engine) => engine.end("session", summary),
            None => Response::plain("session", json!({"summary": summary}), None, &self.mask),
        }
    }
}

/// Parses a call's steps and runs them.
fn run_work(
    engine: &mut Engine,
    work: Work,
    secrets: &Secrets,
    live_view: &LiveView,
    cancel: &Cancel,
) -> Result<Response> {
    let parse = |step: &Value| Step::from_json(step, secrets);
    match work {
        Work::SingleStep(step) => {
            let step = step.as_ref().map(parse).transpose()?;
            let extras = Extras {
                playwright: true,
                snapshot_file: true,
            };
            Ok(engine.run_single_step(step.as_ref(), extras, cancel))
        }
        Work::Operation { words, steps } => {
            let mut operation = Operation::from_words(&words)?;
            let steps = steps.iter().map(parse).collect::<Result<_>>()?;
            if let Some(source) = operation.step_source() {
                source.steps = steps;
            }
            // The live view lists the steps of `execute` one by one, and any other operation whole.
            if matches!(operation, Operation::Execute(_)) {
                return Ok(engine.run_operation(&operation, cancel));
            }
            live_view.begin(operation.name());
            let response = engine.run_operation(&operation, cancel);
            live_view.end(response.code());
            Ok(response)
        }
    }
}
