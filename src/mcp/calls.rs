//! One thread speaks the protocol, so that pings and cancellations are heard during a step. The main thread has the engine,
//! and takes the calls from a queue.

use std::sync::mpsc::{self, TryRecvError};

use super::server::{Call, Server};
use crate::commands::Secrets;
use crate::config::Settings;
use crate::deadline;
use crate::deadline::{Deadline, limit};
use crate::engine::{Engine, Response};
use crate::error::{Code, Error, Result};
use crate::security::Mask;
use crate::toolbox::Toolbox;

pub fn serve(
    tools: &[String],
    settings: Settings,
    secrets: &Secrets,
    mask: Mask,
) -> Result<Response> {
    let toolbox = Toolbox::choose(tools)?;
    let mut engine = Engine::long_lived(settings, mask).confined()?;
    let (queue, calls) = mpsc::channel();
    let server = Server::new(toolbox.tools(), queue);
    let protocol = std::thread::spawn(move || {
        let served = server.run();
        deadline::notify_waiters();
        served
    });
    let next = || match calls.try_recv() {
        Err(TryRecvError::Empty) => None,
        call => Some(call.ok()),
    };
    let served = loop {
        match Deadline::call(limit(0)).wait(next) {
            Ok(Some(call)) if call.cancel.is_cancelled() => {}
            Ok(Some(Call {
                name,
                arguments,
                cancel,
                reply,
            })) => {
                drop(reply.send(toolbox.call(&mut engine, secrets, &name, &arguments, &cancel)));
            }
            Ok(None) => {
                break protocol
                    .join()
                    .unwrap_or_else(|_| Err(Error::new(Code::Internal, "it panicked")));
            }
            Err(interruption) => break Err(interruption),
        }
    };
    let ended = engine.end("mcp", "The server has ended".into());
    if ended.code().is_some() {
        Ok(ended)
    } else {
        served.map(|()| ended)
    }
}
