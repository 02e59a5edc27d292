//! The command line: flags, the environment and JSON on stdin become a request, and its result is printed.

pub(crate) mod arguments;
mod batch;
mod confined;
mod reference;
mod schema;
mod session;
mod subcommands;

use std::io::{IsTerminal, Write};
use std::panic::{self, AssertUnwindSafe};
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{OnceLock, mpsc};
use std::time::Duration;

use arguments::{ErrorContext, Invocation, Job};
use subcommands::Printed;

use crate::deadline;
use crate::engine::{Engine, Response};
use crate::error::{Code, Error};
use crate::platform::unix;
use crate::session::DAEMON_FLAG;

/// How long an interrupted call gets to put things in order.
const GRACE: Duration = Duration::from_secs(20);

/// The engine is running, and will notice a signal by itself.
static RUNNING: AtomicBool = AtomicBool::new(false);
static PRINTED: AtomicBool = AtomicBool::new(false);
/// Stdout carries a protocol, so the result goes to stderr.
static PROTOCOL: AtomicBool = AtomicBool::new(false);
/// Where signals go instead, for a command that stops in its own time.
static SIGNALS: OnceLock<mpsc::Sender<i32>> = OnceLock::new();

pub fn run() -> ExitCode {
    watch_signals();
    let mut context = ErrorContext::default();
    crate::log::init();
    let words: Vec<_> = std::env::args_os().skip(1).collect();
    if let [flag, name] = &words[..]
        && flag == DAEMON_FLAG
    {
        RUNNING.store(true, Ordering::SeqCst);
        return crate::session::serve(&name.to_string_lossy())
            .map_or_else(|error| refuse(&context, error), |()| 0)
            .into();
    }
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| match parse(words, &mut context) {
        Ok(Invocation::Help(text)) => print(&text),
        Ok(Invocation::Run(job, request)) => {
            RUNNING.store(true, Ordering::SeqCst);
            let pretty = request.settings.pretty;
            match *job {
                Job::Operation(operation) => {
                    let engine = Engine::new(request.settings, request.mask);
                    match operation.many() {
                        Some(list) => batch::run(engine, &operation, list)
                            .unwrap_or_else(|error| refuse(&context, error)),
                        None => report(&engine.run_once(&operation), pretty),
                    }
                }
                Job::InSession(session_call) => report(&session_call.run(*request), pretty),
                Job::ToolCommand(tool) => match tool.run(&request) {
                    Ok(Printed::Text(text)) => print(&text),
                    Ok(Printed::Result(response)) => report(&response, pretty),
                    Err(error) => refuse(&context, error),
                },
            }
        }
        Err(error) => refuse(&context, error),
    }));
    let status = outcome.unwrap_or_else(|panic| {
        let cause = panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(panic.downcast_ref::<&str>().copied());
        refuse(
            &context,
            Error::new(Code::Internal, cause.unwrap_or("it panicked")),
        )
    });
    status.into()
}

fn parse(words: Vec<std::ffi::OsString>, context: &mut ErrorContext) -> Result<Invocation, Error> {
    let parsed = arguments::parse(words, context);
    PROTOCOL.store(
        context.operation.as_deref() == Some("mcp") && !matches!(parsed, Ok(Invocation::Help(_))),
        Ordering::SeqCst,
    );
    parsed
}

/// Reports a failure that no operation had a part in.
fn refuse(context: &ErrorContext, error: Error) -> u8 {
    let operation = context.operation.as_deref().unwrap_or("browse");
    report(
        &Response::plain(operation, serde_json::json!({}), Some(error), &context.mask),
        false,
    )
}

/// A signal ends every wait of the engine. Where nothing waits that way, as when stdin is being read, it ends the process.
fn watch_signals() {
    let (again, repeated) = mpsc::channel::<()>();
    let mut repeated = Some(repeated);
    let _ = unix::on_stop_signal(move |signal| {
        if let Some(taker) = SIGNALS.get() {
            return taker.send(signal).unwrap_or(());
        }
        let Some(repeated) = repeated.take() else {
            return again.send(()).unwrap_or(());
        };
        deadline::interrupt(signal);
        std::thread::spawn(move || {
            if RUNNING.load(Ordering::SeqCst) {
                // A terminal's Ctrl-C may arrive twice, through a wrapper and directly.
                let _ = repeated
                    .recv_timeout(GRACE)
                    .and_then(|()| repeated.recv_timeout(GRACE / 10));
            }
            let error = Error::new(Code::Interrupted, format!("interrupted by signal {signal}"));
            std::process::exit(refuse(&ErrorContext::default(), error).into());
        });
    });
}

/// From now on a signal interrupts nothing, and is only passed on.
fn take_signals() -> mpsc::Receiver<i32> {
    let (sender, signals) = mpsc::channel();
    // One that has come already has failed every wait for good.
    deadline::interruption()
        .into_iter()
        .for_each(|signal| sender.send(signal).unwrap_or(()));
    let _ = SIGNALS.set(sender);
    signals
}

/// Prints the one document of this call, and gives the exit status.
fn report(response: &Response, pretty: bool) -> u8 {
    let json = response.json();
    let printed = print(&if pretty || std::io::stdout().is_terminal() {
        format!("{json:#}\n")
    } else {
        format!("{json}\n")
    });
    match response.code() {
        None => printed,
        Some(Code::InvalidRequest) => 2,
        Some(Code::Interrupted) => deadline::interruption().map_or(1, |signal| 128 + signal as u8),
        Some(_) => 1,
    }
}

/// Prints unless something has been printed already, and gives the exit status.
fn print(text: &str) -> u8 {
    if PROTOCOL.load(Ordering::SeqCst) {
        let _ = std::io::stderr().write_all(text.as_bytes());
        return 0;
    }
    let _whole = std::io::stdout().lock();
    u8::from(!PRINTED.swap(true, Ordering::SeqCst) && write_out(text).is_err())
}

/// False: the reader has seen enough, as `head` does, which is no failure. A full disk is one.
fn write_out(text: &str) -> Result<bool, ()> {
    let mut stdout = std::io::stdout().lock();
    match stdout
        .write_all(text.as_bytes())
        .and_then(|()| stdout.flush())
    {
        Ok(()) => Ok(true),
        Err(cause) if cause.kind() == std::io::ErrorKind::BrokenPipe => Ok(false),
        Err(cause) => {
            let _ = writeln!(
                std::io::stderr(),
                "browse: cannot write the result: {cause}"
            );
            Err(())
        }
    }
}
