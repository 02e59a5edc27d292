//! The process that holds a session's browser. It runs one call at a time, on its main thread.

use std::collections::VecDeque;
use std::io::{BufReader, Read};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::registry::Entry;
use super::viewer;
use super::wire;
use super::wire::{BEGUN, Call, HELD, Request, VERSION, Work};
use crate::commands::Step;
use crate::config::Flags;
use crate::deadline;
use crate::deadline::{Cancel, Deadline, limit, lock};
use crate::engine::{Engine, Extras, LiveView, Operation, Response};
use crate::error::{Code, Error, Result};
use crate::platform::unix;
use crate::platform::unix::Socket;
use crate::security::Mask;

/// `browse` with this and a name is a daemon. Only `browse` itself starts one.
pub const DAEMON_FLAG: &str = "--session-daemon";

/// How long a new daemon waits for the call that started it.
const FIRST_CALL: Duration = Duration::from_secs(10);

/// How long a client may take to read its result.
const DELIVERY: Duration = Duration::from_secs(30);

/// A request that waits for the main thread.
struct Turn {
    task: Task,
    socket: Socket,
    cancel: Cancel,
}

enum Task {
    Call(Box<Call>),
    /// A person's inputs, for as long as they keep control.
    Control(Receiver<Value>),
    Close,
}

/// What the threads that serve connections share with the main one.
struct Shared {
    turns: VecDeque<Turn>,
    running: Option<Cancel>,
    /// What is running is a person's turn.
    held: bool,
    live_view: LiveView,
    /// The session's entry in `session list`.
    status: Value,
}

struct Daemon {
    entry: Entry,
    shared: Arc<Mutex<Shared>>,
    /// `None` until the first call. The flags are the session's own.
    engine: Option<(Engine, Flags)>,
    idle_timeout: Duration,
    /// The browser is someone else's, so the session ends with it.
    attached: bool,
    /// For the next result: what a person has done since the last one.
    warnings: Vec<String>,
}

pub fn serve(name: &str) -> Result<()> {
    let entry = Entry::of(&name.parse().map_err(Error::invalid)?)?;
    let listener = unix::inherited_listener()
        .map_err(|_| Error::invalid(format!("{DAEMON_FLAG} is for browse's own use")))?;
    let started = chrono::Utc::now().to_rfc3339_opts(chrono::SecondsFormat::Secs, true);
    let status =
        json!({"name": name, "pid": std::process::id(), "version": VERSION, "started": started});
    let shared = Arc::new(Mutex::new(Shared {
        turns: VecDeque::new(),
        running: None,
        held: false,
        live_view: LiveView::default(),
        status,
    }));
    let theirs = Arc::clone(&shared);
    std::thread::spawn(move || {
        for socket in listener.incoming().flatten() {
            let shared = Arc::clone(&theirs);
            let _ = std::thread::Builder::new().spawn(move || handle_connection(socket, &shared));
        }
    });
    Daemon {
        entry,
        shared,
        engine: None,
        idle_timeout: FIRST_CALL,
        attached: false,
        warnings: Vec::new(),
    }
    .run();
    Ok(())
}

fn failure(operation: &str, error: Error) -> Response {
    Response::plain(operation, json!({}), Some(error), &Mask::default())
}

/// Reads a connection's request, and answers it or queues it.
fn handle_connection(socket: Socket, shared: &Mutex<Shared>) -> Option<()> {
    socket.set_write_timeout(Some(DELIVERY)).ok()?;
    let mut reader = BufReader::new(socket.try_clone().ok()?);
    let mut inputs = None;
    let task = match wire::receive(&mut reader)? {
        Request::Status => return wire::send(&socket, &lock(shared).status.clone()).ok(),
        Request::Close => Task::Close,
        Request::Watch => {
            let live_view = lock(shared).live_view.clone();
            return viewer::show(reader, &live_view, || lock(shared).held);
        }
        Request::Control => {
            let (sender, receiver) = mpsc::sync_channel(1);
            inputs = Some(sender);
            Task::Control(receiver)
        }
        Request::Call { version, call } => {
            match serde_json::from_value(call)
                .ok()
                .filter(|_| version == VERSION)
            {
                Some(call) => Task::Call(call),
                None => {
                    let name = lock(shared).status["name"].as_str().map(str::to_owned)?;
                    let error =
                    Error::invalid(format!("the session {name:?} runs another build of browse: {VERSION}, not {version}"))
                        .hint(format!("End it with `browse session close {name}`, and open it again."));
                    return wire::send(&socket, failure("session", error).json()).ok();
                }
            }
        }
    };
    let (cancel, mut waiting) = (Cancel::default(), lock(shared));
    waiting.turns.retain(|turn| !turn.cancel.is_cancelled());
    if matches!(task, Task::Close) {
        waiting.running.iter().for_each(Cancel::cancel);
        waiting.turns.push_front(Turn {
            task,
            socket,
            cancel: Cancel::default(),
        });
    } else {
        let turn = Turn {
            task,
            socket,
            cancel: cancel.clone(),
        };
        if waiting.held {
            turn.tell_held();
        }
        waiting.turns.push_back(turn);
    }
    drop(waiting);
    deadline::notify_waiters();
    match inputs {
        Some(inputs) => {
            while wire::receive(&mut reader).is_some_and(|input| inputs.send(input).is_ok()) {
                deadline::notify_waiters();
            }
        }
        // The client sends nothing more, so this returns when it gives up or has its result.
        None => drop(reader.read(&mut [0])),
    }
    cancel.cancel();
    None
}

impl Turn {
    fn tell_held(&self) {
        if matches!(self.task, Task::Call(_)) {
            let _ = wire::send(&self.socket, &HELD);
        }
    }
}

impl Daemon {
    fn run(mut self) {
        let mut since = Instant::now();
        loop {
            let turn = match self.next_turn(since) {
                Ok(turn) if turn.cancel.is_cancelled() => continue,
                Ok(turn) => turn,
                Err(reason) => return drop(self.end(Some(&reason))),
            };
            let Turn {
                task,
                socket,
                cancel,
            } = turn;
            if wire::send(&socket, &BEGUN).is_err() {
                continue;
            }
            let call = match task {
                Task::Call(call) => *call,
                Task::Control(inputs) => {
                    self.hand_over(&socket, &inputs, &cancel);
                    since = Instant::now();
                    continue;
                }
                Task::Close => {
                    let mut response = self.end(None);
                    response.warn(std::mem::take(&mut self.warnings));
                    let _ = wire::send(&socket, response.json());
                    // The client waits for the socket to close, which is then this process's exit.
                    return std::mem::forget(socket);
                }
            };
            lock(&self.shared).running = Some(cancel.clone());
            let is_first = call.starts;
            let mut response = self
                .serve(call, &cancel)
                .unwrap_or_else(|error| failure("session", error));
            response.warn(std::mem::take(&mut self.warnings));
            self.note(&response);
            let is_over = self
                .engine
                .as_ref()
                .map_or(is_first, |(engine, _)| !engine.has_browser());
            if is_over {
                self.entry.unregister(None);
            }
            let _ = wire::send(&socket, response.json());
            if is_over {
                return std::mem::forget(socket);
            }
            let _ = socket.shutdown(std::net::Shutdown::Both);
            since = Instant::now();
        }
    }

    /// Leaves the browser to a person. Calls wait meanwhile, and the session is not idle.
    fn hand_over(&mut self, socket: &Socket, inputs: &Receiver<Value>, cancel: &Cancel) {
        if let Some((engine, _)) = &mut self.engine {
            let mut shared = lock(&self.shared);
            (shared.running, shared.held) = (Some(cancel.clone()), true);
            shared.turns.iter().for_each(Turn::tell_held);
            // A close that came just now found nothing running to cancel.
            if shared
                .turns
                .iter()
                .any(|turn| matches!(turn.task, Task::Close))
            {
                cancel.cancel();
            }
            drop(shared);
            for warning in viewer::apply_inputs(engine, socket, inputs, cancel) {
                self.warnings.retain(|earlier| *earlier != warning);
                self.warnings.push(warning);
            }
            let mut shared = lock(&self.shared);
            (shared.running, shared.held) = (None, false);
        }
        let _ = socket.shutdown(std::net::Shutdown::Both);
    }

    /// The error is why the session ends.
    fn next_turn(&self, idle_since: Instant) -> Result<Turn, String> {
        let lost = || {
            self.attached
                && self
                    .engine
                    .as_ref()
                    .is_some_and(|(engine, _)| engine.has_lost_browser())
        };
        let next = || {
            lock(&self.shared).turns.pop_front().map(Ok).or_else(|| {
                lost().then(|| Err("the browser that it was attached to has exited".into()))
            })
        };
        Deadline::call(self.idle_timeout.saturating_sub(idle_since.elapsed()))
            .wait(next)
            .unwrap_or_else(|error| {
                Err(match error.code {
                    Code::Interrupted => format!("it was {error}"),
                    _ => format!(
                        "no call came for {} ms, its --idle-timeout",
                        self.idle_timeout.as_millis()
                    ),
                })
            })
    }

    fn serve(&mut self, call: Call, cancel: &Cancel) -> Result<Response> {
        let Call {
            folder,
            flags,
            secrets,
            variables,
            work,
            starts,
        } = call;
        if self.engine.is_none() && !starts {
            return Err(self.entry.not_found(None));
        }
        std::env::set_current_dir(&folder).map_err(|cause| Error::io("enter", &folder, cause))?;
        let mut own = self
            .engine
            .as_ref()
            .map_or_else(|| flags.session_scoped(), |(_, own)| own.clone());
        let mut settings = own.with_call(flags)?;
        settings.model.variables = Some(variables);
        (self.idle_timeout, self.attached) =
            (limit(settings.idle_timeout), settings.endpoint().is_some());
        let engine = match self.engine.take() {
            Some((mut engine, _)) => {
                engine.update_settings(settings);
                engine
            }
            None => Engine::long_lived(settings, Mask::default())
                .shown_in(&lock(&self.shared).live_view),
        };
        let (engine, _) = self.engine.insert((engine, own));
        secrets.hide_in(engine.mask());
        let parse = |step: &Value| Step::from_json(step, &secrets);
        match work {
            Work::SingleStep(step) => {
                let step = step.as_ref().map(parse).transpose()?;
                Ok(engine.run_single_step(
                    step.as_ref(),
                    Extras {
                        playwright: true,
                        snapshot_file: true,
                    },
                    cancel,
                ))
            }
            Work::Operation { words, steps } => {
                let (mut operation, steps) = (
                    Operation::from_words(&words)?,
                    steps.iter().map(parse).collect::<Result<_>>()?,
                );
                if let Some(source) = operation.step_source() {
                    source.steps = steps;
                }
                // The steps of `execute` are listed one by one.
                let live_view = (!matches!(operation, Operation::Execute(_)))
                    .then(|| lock(&self.shared).live_view.clone());
                live_view
                    .iter()
                    .for_each(|live_view| live_view.begin(operation.name()));
                let response = engine.run_operation(&operation, cancel);
                live_view
                    .iter()
                    .for_each(|live_view| live_view.end(response.code()));
                Ok(response)
            }
        }
    }

    fn note(&self, response: &Response) {
        let (mut shared, result) = (lock(&self.shared), response.json());
        shared.running = None;
        for key in ["url", "title"] {
            if let Some(value) = result.get(key).or(result["stats"].get(key)) {
                shared.status[key] = value.clone();
            }
        }
    }

    fn end(&mut self, reason: Option<&str>) -> Response {
        self.entry.unregister(reason);
        let summary = format!("Closed the session {}", self.entry.name);
        match &mut self.engine {
            Some((engine, _)) => engine.end("session", summary),
            None => Response::plain(
                "session",
                json!({"summary": summary}),
                None,
                &Mask::default(),
            ),
        }
    }
}
