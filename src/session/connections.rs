//! The daemon's connection threads. Each reads one client's request, and either answers it or
//! queues it for the main thread.

use std::collections::VecDeque;
use std::io::{BufReader, Read};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use serde_json::Value;

use super::viewer;
use super::wire::{self, CallRequest, DaemonRequest, MANUAL_CONTROL, SessionStatus, VERSION};
use crate::deadline::{self, Cancel, lock};
use crate::engine::{LiveView, Response};
use crate::error::Error;
use crate::platform::unix::{Listener, Socket};
use crate::security::Mask;

/// How long a client may take to read a reply.
const WRITE_TIMEOUT: Duration = Duration::from_secs(30);

/// Work that only the main thread can do, because it needs the engine.
pub enum DaemonTask {
    Call(Box<CallRequest>),
    /// Manual control. The channel carries the person's inputs until they leave.
    Control(Receiver<Value>),
    Close,
}

/// A task in the queue, with the connection that asked for it.
pub struct QueuedTask {
    pub task: DaemonTask,
    pub socket: Socket,
    /// Set when the client stops waiting.
    pub cancel: Cancel,
}

impl QueuedTask {
    /// Tells a queued call that it is waiting for a person.
    fn report_manual_control(&self) {
        if matches!(self.task, DaemonTask::Call(_)) {
            let _ = wire::send(&self.socket, &MANUAL_CONTROL);
        }
    }
}

/// The state that the connection threads share with the main thread.
pub struct SharedState {
    queue: VecDeque<QueuedTask>,
    /// Cancels the task that the main thread is running, if there is one.
    running: Option<Cancel>,
    /// Whether the running task is manual control.
    manual_control: bool,
    pub live_view: LiveView,
    pub status: SessionStatus,
}

impl SharedState {
    pub fn new(status: SessionStatus) -> Self {
        Self {
            queue: VecDeque::new(),
            running: None,
            manual_control: false,
            live_view: LiveView::default(),
            status,
        }
    }

    /// Queues a task. A close goes first and cancels the running task, and it goes ahead even if
    /// its client stops waiting.
    fn enqueue(&mut self, mut queued: QueuedTask) {
        self.queue.retain(|other| !other.cancel.is_cancelled());
        if matches!(queued.task, DaemonTask::Close) {
            if let Some(running) = &self.running {
                running.cancel();
            }
            queued.cancel = Cancel::default();
            self.queue.push_front(queued);
        } else {
            if self.manual_control {
                queued.report_manual_control();
            }
            self.queue.push_back(queued);
        }
    }

    pub fn dequeue(&mut self) -> Option<QueuedTask> {
        self.queue.pop_front()
    }

    /// Records that a call is running, so that a close can cancel it.
    pub fn call_started(&mut self, cancel: &Cancel) {
        self.running = Some(cancel.clone());
    }

    /// Records that a person has control, and tells the queued calls.
    pub fn manual_control_started(&mut self, cancel: &Cancel) {
        self.running = Some(cancel.clone());
        self.manual_control = true;
        for queued in &self.queue {
            queued.report_manual_control();
            // A close that arrived a moment ago found no running task to cancel.
            if matches!(queued.task, DaemonTask::Close) {
                cancel.cancel();
            }
        }
    }

    pub fn task_finished(&mut self) {
        self.running = None;
        self.manual_control = false;
    }
}

/// Accepts connections for as long as the process lives, and gives each a thread.
pub fn accept_all(listener: &Listener, shared: &Arc<Mutex<SharedState>>) {
    for socket in listener.incoming().flatten() {
        let shared = Arc::clone(shared);
        if let Err(cause) = thread::Builder::new().spawn(move || handle(socket, &shared)) {
            tracing::debug!("dropped a connection, because no thread could be started: {cause}");
        }
    }
}

/// Returns the result of a request that failed before it reached the engine.
pub fn failure(error: Error) -> Response {
    Response::failure("session", error, &Mask::default())
}

/// Serves one connection. Returns `None` if it broke off.
fn handle(socket: Socket, shared: &Mutex<SharedState>) -> Option<()> {
    socket.set_write_timeout(Some(WRITE_TIMEOUT)).ok()?;
    let mut reader = BufReader::new(socket.try_clone().ok()?);
    let mut input_sender = None;
    let task = match wire::receive(&mut reader)? {
        DaemonRequest::Status => {
            let status = lock(shared).status.clone();
            return wire::send(&socket, &status).ok();
        }
        DaemonRequest::Watch => {
            let live_view = lock(shared).live_view.clone();
            return viewer::send_views(reader, &live_view, || lock(shared).manual_control);
        }
        DaemonRequest::Close => DaemonTask::Close,
        DaemonRequest::Control => {
            let (sender, receiver) = mpsc::sync_channel(1);
            input_sender = Some(sender);
            DaemonTask::Control(receiver)
        }
        DaemonRequest::Call { version, call } => match serde_json::from_value(call) {
            Ok(call) if version == VERSION => DaemonTask::Call(call),
            _ => {
                let error = version_mismatch(&lock(shared).status.name, &version);
                return wire::send(&socket, failure(error).json()).ok();
            }
        },
    };
    let cancel = Cancel::default();
    lock(shared).enqueue(QueuedTask {
        task,
        socket,
        cancel: cancel.clone(),
    });
    deadline::notify_waiters();
    if let Some(sender) = &input_sender {
        while let Some(input) = wire::receive(&mut reader) {
            if sender.send(input).is_err() {
                break;
            }
            deadline::notify_waiters();
        }
    } else {
        // The client sends nothing more, so this returns when it cancels or has its result.
        let _ = reader.read(&mut [0]);
    }
    cancel.cancel();
    Some(())
}

fn version_mismatch(name: &str, client_version: &str) -> Error {
    Error::invalid(format!(
        "the session {name:?} runs another build of browse: {VERSION}, not {client_version}"
    ))
    .hint(format!(
        "End it with `browse session close {name}`, and open it again."
    ))
}
