//! The process that starts a spare browser, hands it to one call, and ends it.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use super::registry::Registry;
use crate::browser::process::{Pipes, Process};
use crate::cdp::pipe::messages;
use crate::deadline::{self, Deadline};
use crate::error::{Code, Error, Result};
use crate::platform::descriptors;
use crate::platform::unix::{self, Socket};

/// The flag that makes `browse` a keeper. Only `browse` itself passes it.
pub const KEEPER_FLAG: &str = "--spare-browser";

/// Stands in the switches for the folder of the temporary profile, which the keeper creates.
pub(super) const SCRATCH: &str = "/<temporary profile>";

/// Has the blank tab lay out text and controls once, and leaves it blank. A renderer's first layout
/// loads its fonts and style sheets, which the call would otherwise wait for.
const WARM_UP: &str = "document.body.innerHTML = '<h1>A</h1><input value=a><button>a</button>\
    <select><option>a</select><table><td><a href=#>a</a></table>';\
    document.body.innerText; document.body.replaceChildren()";

/// Runs a keeper. Its arguments are the idle timeout in milliseconds, the browser and its switches.
pub fn keep(arguments: &[OsString]) -> Result<()> {
    let [idle_timeout, program, switches @ ..] = arguments else {
        return Err(Error::invalid(format!("{KEEPER_FLAG} is not for callers")));
    };
    let millis = idle_timeout.to_string_lossy().parse().unwrap_or(0);
    let idle = Deadline::call(Duration::from_millis(millis));
    let with_scratch = |scratch: &Path| {
        let scratch = scratch.to_string_lossy();
        let fill = |switch: &OsString| switch.to_string_lossy().replace(SCRATCH, &scratch);
        switches.iter().map(fill).collect()
    };
    let listener = unix::inherited_listener()
        .map_err(|_| Error::invalid(format!("{KEEPER_FLAG} is not for callers")))?;
    let started = Process::spawn(Path::new(program), with_scratch, |_, _| Ok(()), None);
    let mut taker = None;
    if let Ok((process, pipes)) = started {
        taker = await_taker(&process, pipes, listener, &idle);
        if let Some(socket) = &taker {
            await_hang_up(socket);
        }
    }
    // The browser and its folders have gone by now, which is what the taker waits for.
    let was_taken = taker.take().is_some();
    if !was_taken && let Some(registry) = Registry::open() {
        registry.remove_own();
    }
    Ok(())
}

/// Warms the browser up, and hands its pipes to the first call that connects. Returns `None` if the
/// time runs out, a signal comes, or the browser exits.
fn await_taker(
    process: &Process,
    pipes: Pipes,
    listener: unix::Listener,
    idle: &Deadline,
) -> Option<Socket> {
    let temporary = process.temporary().to_owned();
    let (sender, outcome) = mpsc::channel();
    thread::spawn(move || {
        let hand_over = || {
            warm_up(&pipes)?;
            let (socket, _) = listener.accept()?;
            descriptors::send(&socket, &temporary, &pipes.from_browser, &pipes.to_browser)?;
            io::Result::Ok(socket)
        };
        let _ = sender.send(hand_over().ok());
        deadline::notify_waiters();
    });
    let ended = || {
        outcome
            .try_recv()
            .ok()
            .or(process.is_gone().then_some(None))
    };
    idle.wait(ended).ok()?
}

/// Waits until the taker has closed its socket or died, or a signal comes.
fn await_hang_up(taker: &Socket) {
    let Ok(mut taker) = taker.try_clone() else {
        return;
    };
    let signalled = || Error::new(Code::Interrupted, "the keeper was stopped");
    let _ = Deadline::call(Duration::MAX).wait_on(signalled, move || taker.read(&mut [0]).is_ok());
}

/// Waits until the browser has its blank tab, and runs [`WARM_UP`] there. It speaks the protocol
/// without a `Connection`, whose thread would go on reading the pipe after the handover.
fn warm_up(pipes: &Pipes) -> io::Result<()> {
    let mut replies = messages(&pipes.from_browser).flat_map(|text| serde_json::from_str(&text));
    let mut exchange = |command: Value, is_answer: &dyn Fn(&Value) -> bool| {
        (&pipes.to_browser).write_all(format!("{command}\0").as_bytes())?;
        replies
            .find(is_answer)
            .ok_or(io::Error::from(io::ErrorKind::UnexpectedEof))
    };
    let auto_attach = |id: u32, on: bool| {
        let mut params =
            json!({"autoAttach": on, "waitForDebuggerOnStart": false, "flatten": true});
        if on {
            params["filter"] = json!([{"type": "page"}]);
        }
        json!({"id": id, "method": "Target.setAutoAttach", "params": params})
    };
    let attached = exchange(auto_attach(1, true), &|it| {
        it["method"] == "Target.attachedToTarget"
    })?;
    let session = &attached["params"]["sessionId"];
    let evaluate = json!({"id": 2, "sessionId": session, "method": "Runtime.evaluate", "params": {"expression": WARM_UP}});
    exchange(evaluate, &|it| it["id"] == 2)?;
    // This also detaches from the tab.
    exchange(auto_attach(3, false), &|it| it["id"] == 3)?;
    Ok(())
}
