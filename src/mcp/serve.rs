//! The MCP server's main loop.
//!
//! The main thread owns the engine and runs the queued tool calls one at a time. Another thread
//! speaks the protocol, so that pings and cancellations are answered while a step runs.

use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::thread;

use anyhow::{Context, anyhow};

use super::progress::CurrentStep;
use super::protocol::{QueuedCall, Server};
use crate::commands::Secrets;
use crate::config::Settings;
use crate::deadline::{self, Deadline, limit};
use crate::engine::{Engine, Extras, Response};
use crate::error::{Code, Error, Result, shorten};
use crate::security::Mask;
use crate::toolbox::{Ceiling, LIST_TOOL, ToolOutput, Toolbox};

/// Serves the named tools until stdin ends or a signal arrives, and then ends the browser.
pub fn serve(
    tools: &[String],
    settings: Settings,
    secrets: &Secrets,
    mask: Mask,
) -> Result<Response> {
    let toolbox = Toolbox::choose(tools)?;
    let mut engine = Engine::long_lived(settings, mask).confined()?;
    let (queue, calls) = mpsc::channel();
    let server = Server::new(&toolbox, queue);
    let protocol = thread::Builder::new()
        .spawn(move || {
            let outcome = server.run();
            // The queue has closed, which ends the main loop.
            deadline::notify_waiters();
            outcome
        })
        .context("cannot start the MCP server's thread")
        .map_err(internal)?;

    let served = run_calls(calls, &toolbox, &mut engine, secrets).and_then(|()| {
        protocol
            .join()
            .unwrap_or_else(|_| Err(anyhow!("the MCP server's thread panicked")))
            .map_err(internal)
    });
    let ended = engine.end("mcp", "The server has ended".into());
    // A profile or a recording that was not saved matters more than why the server stopped.
    if ended.error().is_none() {
        served?;
    }
    Ok(ended)
}

fn internal(error: anyhow::Error) -> Error {
    Error::from_anyhow(Code::Internal, error)
}

/// Runs calls until the queue closes. Fails if a signal arrives first, and the calls that were
/// waiting are then answered as cancelled.
fn run_calls(
    calls: Receiver<QueuedCall>,
    toolbox: &Toolbox,
    engine: &mut Engine,
    secrets: &Secrets,
) -> Result<()> {
    let ceiling = Ceiling::new(engine.settings(), engine.output());
    let next_call = move || match calls.try_recv() {
        Err(TryRecvError::Empty) => None,
        call => Some(call.ok()),
    };
    while let Some(call) = Deadline::call(limit(0)).wait(&next_call)? {
        if call.cancel.is_cancelled() {
            continue;
        }
        let run = AssertUnwindSafe(|| run_call(&call, toolbox, engine, secrets));
        let response = panic::catch_unwind(run)
            .unwrap_or_else(|_| Err(Error::new(Code::Internal, "it panicked")))
            .unwrap_or_else(|error| Response::failure(&call.name, error, engine.mask()));
        let mut output = ToolOutput::new(response);
        output.limit(&ceiling);
        // This fails only if the client has cancelled the call.
        let _ = call.reply.send(output);
    }
    Ok(())
}

/// Runs one call. Fails if its arguments are wrong; a step's failure is in the response.
fn run_call(
    call: &QueuedCall,
    toolbox: &Toolbox,
    engine: &mut Engine,
    secrets: &Secrets,
) -> Result<Response> {
    if call.has_lone_surrogate {
        let message = "an argument has half of a surrogate pair, which is not a character";
        return Err(Error::invalid(message).hint("Send the whole emoji, or leave it out."));
    }
    let parse = || toolbox.parse_call(&call.name, &call.arguments, secrets);
    let steps = engine.allowlist().while_parsing(parse)?;
    let mask = engine.mask().clone();
    let on_step = |index: usize| {
        call.progress.set(CurrentStep {
            index,
            count: steps.len(),
            text: shorten(&mask.text(&steps[index].outline()), 200),
        });
    };
    if call.name == LIST_TOOL {
        return Ok(engine.run_list(&steps, &call.cancel, &on_step));
    }
    on_step(0);
    Ok(engine.run_single_step(steps.first(), Extras::default(), &call.cancel))
}
