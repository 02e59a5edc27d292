//! Runs the caller's Playwright code in Node.js.
//!
//! Node.js speaks the protocol over two pipes to us, and we pass its messages on in sessions of its
//! own (see `cdp/guest.rs`), so no port opens. Its first message from us holds the code. Its last
//! message to us starts with `=` and holds the [`Report`].

use std::io::{self, ErrorKind, Read};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver};

use serde::Deserialize;
use serde_json::{Value, json};

use super::non_json::NonJson;
use crate::cdp::commands::AttachToBrowser;
use crate::cdp::{Connection, FIRST_GUEST_ID, Session, pipe, repair_surrogates};
use crate::deadline;
use crate::error::{Code, Error, Result, shorten};
use crate::files::TempFolder;
use crate::page::bundle::RUN_CODE;
use crate::page::runtime::current_tab::CurrentTab;
use crate::page::state::dialogs::DialogAnswer;
use crate::platform::unix;

const INSTALL_HINT: &str = "run-code needs Node.js and Playwright: run \
    `npm install playwright-core@latest` in this folder. `eval` needs neither.";

const USAGE_HINT: &str =
    "The code is a function of `page`, or statements that have `page`, `context` and `browser`.";

/// How many bytes of Node.js's standard error are quoted when it exits early.
const MAX_STDERR_BYTES: u64 = 1000;

/// How the code ended, as `run-code.js` reports it.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Report {
    value: Value,
    non_json: Option<NonJson>,
    /// What the code threw.
    error: Option<String>,
    /// Says what is not installed.
    missing: Option<String>,
    /// The lines that the code wrote to the console.
    printed: Vec<String>,
}

/// The settings that the code has changed, and that the browser undoes when its session ends.
#[derive(Default)]
struct Overrides {
    routes: AtomicBool,
    viewport: AtomicBool,
}

impl Overrides {
    /// Notes what a command from Playwright changes.
    fn note(&self, message: &str) {
        if message.contains(r#""method":"Fetch.enable""#) {
            self.routes.store(true, Ordering::Relaxed);
        }
        if message.contains(r#""method":"Emulation.setDeviceMetricsOverride""#) {
            self.viewport.store(true, Ordering::Relaxed);
        }
    }

    fn has_viewport(&self) -> bool {
        self.viewport.load(Ordering::Relaxed)
    }

    fn has_any(&self) -> bool {
        self.has_viewport() || self.routes.load(Ordering::Relaxed)
    }
}

/// Node.js and its session with the browser. Both end when this is dropped.
struct Guest<'a> {
    tab: CurrentTab<'a>,
    node: Child,
    session: Session,
    overrides: Arc<Overrides>,
}

impl Drop for Guest<'_> {
    fn drop(&mut self) {
        unix::kill_group(&self.node);
        let _ = self.node.wait();
        let mut state = self.tab.state();
        state.dialogs.set_answered_by_guest(false);
        self.session.detach();
        self.session.connection().detach_guest();
        state.restore_emulation();
        if self.overrides.has_viewport() {
            state.restore_viewport();
        }
        // The code may have left a dialog open.
        if let Ok(tab) = state.current_tab() {
            DialogAnswer::DISMISS.send(&tab.session);
        }
    }
}

/// Runs the code against the current tab, and returns its result.
pub fn run(tab: CurrentTab<'_>, code: &str) -> Result<Value> {
    tab.retry(|| tab.begin_action(None))?;
    let connection = tab.root().connection().clone();
    let session_id = connection
        .root()
        .call(AttachToBrowser {}, tab.deadline)?
        .session_id;
    // Playwright makes a temporary folder, and is killed before it can remove it.
    let temporary = TempFolder::on_disk()?;
    let (node, from_node, to_node) =
        unix::spawn_with_pipes(node_command(&temporary), None).map_err(cannot_start)?;
    let overrides = Arc::<Overrides>::default();
    let session = connection.session(session_id.clone());
    let mut guest = Guest {
        tab,
        node,
        session,
        overrides: Arc::clone(&overrides),
    };

    let tab_id = tab.state().tabs.current_id().cloned();
    let start =
        json!({"code": code, "tab": tab_id, "session": session_id, "firstId": FIRST_GUEST_ID});
    let (inbox, for_node) = mpsc::channel();
    let _ = inbox.send(start.to_string());
    pipe::write_messages(for_node, to_node).map_err(cannot_start)?;
    connection.attach_guest(session_id, inbox);
    tab.state().dialogs.set_answered_by_guest(true);
    tab.mark_cause();

    let stderr = guest.node.stderr.take();
    let stderr = std::thread::spawn(move || stderr.map(read_start).unwrap_or_default());
    let ended = forward_until_report(from_node, connection, Arc::clone(&overrides));
    let report = tab
        .deadline
        .wait_for(unfinished, || match ended.try_recv() {
            Ok(report) => Some(Ok(report)),
            Err(_) => tab.check_crash().err().map(Err),
        })??;
    drop(guest);

    let Some(report) = report else {
        let stderr = tab
            .deadline
            .wait_on(unfinished, move || stderr.join().unwrap_or_default())?;
        let message = format!("node exited before the code had finished. {stderr}");
        return Err(Error::new(Code::ScriptError, message.trim()));
    };
    if overrides.has_any() {
        tab.warn(
            "Routes and a viewport that the code set have ended with the step. To keep them, use \
             the steps `route` and `set viewport`",
        );
    }
    for line in &report.printed {
        tab.warn(format!("The code printed: {}", shorten(line, 1000)));
    }
    if let Some(missing) = report.missing {
        return Err(Error::new(Code::ScriptError, missing).hint(INSTALL_HINT));
    }
    if let Some(error) = report.error {
        return Err(Error::new(Code::ScriptError, shorten(&error, 1500)).hint(USAGE_HINT));
    }
    if let Some(non_json) = report.non_json {
        tab.warn(non_json.warning());
    }
    Ok(report.value)
}

fn node_command(temporary: &TempFolder) -> Command {
    let mut command = Command::new("node");
    command
        .args(["--input-type=commonjs", "--eval", RUN_CODE])
        .env("TMPDIR", temporary.path())
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::piped());
    command
}

/// Starts a thread that passes Playwright's commands on to the browser. The channel gets the
/// report, or `None` if Node.js exits without one.
fn forward_until_report(
    from_node: impl Read + Send + 'static,
    connection: Connection,
    overrides: Arc<Overrides>,
) -> Receiver<Option<Report>> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let mut messages = pipe::messages(from_node);
        let mut report = None;
        while report.is_none()
            && let Some(message) = messages.next()
        {
            if let Some(json) = message.strip_prefix('=') {
                report = serde_json::from_str(&repair_surrogates(json)).ok();
            } else {
                overrides.note(&message);
                connection.forward(message);
            }
        }
        let _ = sender.send(report);
        deadline::notify_waiters();
    });
    receiver
}

/// Returns the start of a stream. The rest is read too, so that its writer never blocks.
fn read_start(mut stream: impl Read) -> String {
    let mut start = Vec::new();
    if stream
        .by_ref()
        .take(MAX_STDERR_BYTES)
        .read_to_end(&mut start)
        .is_ok()
    {
        let _ = io::copy(&mut stream, &mut io::sink());
    }
    String::from_utf8_lossy(&start).into()
}

fn cannot_start(cause: io::Error) -> Error {
    let reason = match cause.kind() {
        ErrorKind::NotFound => "it is not on PATH".into(),
        _ => cause.to_string(),
    };
    Error::new(Code::ScriptError, format!("cannot start node: {reason}")).hint(INSTALL_HINT)
}

fn unfinished() -> Error {
    Error::new(Code::Timeout, "the code has not finished")
        .hint("Raise --timeout, or see what it waits for.")
}
