//! Handles the signals that ask the process to stop.
//!
//! The first signal fails every wait that has a `Deadline`, so running work cleans up and reports
//! `INTERRUPTED` by itself. If it takes too long, or if no work has started (stdin may still be
//! being read), a separate thread prints that result and exits. A server can instead take the
//! signals over, and stop in its own time.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;
use std::{process, thread};

use super::output::{ErrorContext, report_error};
use crate::deadline;
use crate::error::{Code, Error};
use crate::platform::unix;

/// How long interrupted work gets to clean up.
const CLEANUP_TIMEOUT: Duration = Duration::from_secs(20);

/// How long it still gets after a second signal. One Ctrl-C can arrive twice, directly and through
/// a wrapper, so only a third signal ends the process at once.
const REPEATED_SIGNAL_TIMEOUT: Duration = Duration::from_secs(2);

/// Set once work has started that notices a signal by itself.
static CAN_STOP_GRACEFULLY: AtomicBool = AtomicBool::new(false);

/// Where signals are sent after `take_over`.
static FORWARD_TO: OnceLock<Sender<i32>> = OnceLock::new();

/// Starts handling signals.
pub fn watch() {
    let (repeat_sender, repeats) = mpsc::channel();
    // The first signal takes the receiver.
    let mut repeats = Some(repeats);
    let _ = unix::on_stop_signal(move |signal| {
        if let Some(server) = FORWARD_TO.get() {
            let _ = server.send(signal);
        } else if let Some(repeats) = repeats.take() {
            deadline::interrupt(signal);
            thread::spawn(move || exit_after_cleanup(signal, &repeats));
        } else {
            let _ = repeat_sender.send(());
        }
    });
}

/// Notes that work is starting, so a signal leaves it time to clean up.
pub fn allow_graceful_stop() {
    CAN_STOP_GRACEFULLY.store(true, Ordering::SeqCst);
}

/// Returns a channel that gets every later signal. Those signals interrupt nothing.
pub fn take_over() -> Receiver<i32> {
    let (sender, signals) = mpsc::channel();
    // An earlier signal has already failed every wait, so the server has to stop for it too.
    if let Some(signal) = deadline::interruption() {
        let _ = sender.send(signal);
    }
    let _ = FORWARD_TO.set(sender);
    signals
}

/// Ends the process, unless the main thread does so first. `repeats` gets each further signal.
fn exit_after_cleanup(signal: i32, repeats: &Receiver<()>) {
    if CAN_STOP_GRACEFULLY.load(Ordering::SeqCst) && repeats.recv_timeout(CLEANUP_TIMEOUT).is_ok() {
        let _ = repeats.recv_timeout(REPEATED_SIGNAL_TIMEOUT);
    }
    let error = Error::new(Code::Interrupted, format!("interrupted by signal {signal}"));
    process::exit(report_error(&ErrorContext::default(), error).into());
}
