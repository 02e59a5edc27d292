//! Runs the caller's Playwright code in Node.js. It reaches the browser through two pipes to us, so no port opens.

use std::io::{ErrorKind, Read};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};

use serde::Deserialize;
use serde_json::{Value, json};

use crate::cdp::protocol::Page::HandleJavaScriptDialog;
use crate::cdp::{Done, FIRST_GUEST_ID, method, pipe, repair_surrogates};
use crate::deadline;
use crate::error::{Code, Error, Result, shorten};
use crate::files::TempFolder;
use crate::page::Page;
use crate::platform::unix;

method!(Attach = "Target.attachToBrowserTarget" {} -> Value);
method!(Detach = "Target.detachFromTarget" { session_id: String } -> Done);

const INSTALL: &str = "run-code needs Node.js and Playwright: run `npm install playwright-core@latest` in this folder. `eval` needs neither.";

/// What the browser undoes when Playwright's session ends.
const ROUTING: &str = r#""method":"Fetch.enable""#;
const RESIZING: &str = r#""method":"Emulation.setDeviceMetricsOverride""#;

/// The last message of `run-code.js`, which starts with `=`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Ending {
    value: Value,
    /// What the code threw.
    error: Option<String>,
    /// What is not installed.
    missing: Option<String>,
    printed: Vec<String>,
    /// It used `ROUTING` or `RESIZING`.
    passing: bool,
}

/// Node.js, and its session with the browser. Both end when this is dropped.
struct Guest<'a> {
    page: Page<'a>,
    node: Child,
    session: String,
    resized: Arc<AtomicBool>,
}

impl Drop for Guest<'_> {
    fn drop(&mut self) {
        unix::kill_group(&self.node);
        let _ = self.node.wait();
        let mut state = self.page.state();
        state.has_guest = false;
        state.root.post(Detach {
            session_id: self.session.clone(),
        });
        state.root.connection().detach_guest();
        state.restore_emulation(self.resized.load(Ordering::Relaxed));
        // It may have left a dialog open.
        if let Ok(tab) = state.tab() {
            tab.session.post(HandleJavaScriptDialog {
                accept: false,
                prompt_text: None,
            });
        }
    }
}

impl Page<'_> {
    pub fn run_playwright(&self, code: &str) -> Result<Value> {
        self.retry(|| self.begin_action(None))?;
        let session = self.tabs.root.call(Attach {}, self.deadline)?["sessionId"]
            .as_str()
            .unwrap_or_default()
            .to_owned();
        // Playwright makes a temporary folder, and is killed before it can remove it.
        let (mut command, temporary) = (Command::new("node"), TempFolder::on_disk()?);
        command.args([
            "--input-type=commonjs",
            "--eval",
            crate::page::bundle::RUN_CODE,
        ]);
        command
            .env("TMPDIR", temporary.path())
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::piped());
        let failed = |cause: std::io::Error| {
            let reason = if cause.kind() == ErrorKind::NotFound {
                "it is not on PATH".into()
            } else {
                cause.to_string()
            };
            Error::new(Code::ScriptError, format!("cannot start node: {reason}")).hint(INSTALL)
        };
        let (node, from_node, to_node) = unix::spawn_with_pipes(command, None).map_err(failed)?;
        let resized = Arc::new(AtomicBool::new(false));
        let mut guest = Guest {
            page: *self,
            node,
            session: session.clone(),
            resized: resized.clone(),
        };
        let (connection, (inbox, for_node)) =
            (self.tabs.root.connection().clone(), mpsc::channel());
        let _ = inbox
            .send(json!({"code": code, "tab": self.state().current, "session": session, "firstId": FIRST_GUEST_ID}).to_string());
        pipe::write_messages(for_node, to_node).map_err(failed)?;
        connection.attach_guest(session.as_str().into(), inbox);
        self.state().has_guest = true;
        self.mark_cause();
        let (stderr, (sender, ended)) = (guest.node.stderr.take(), mpsc::channel());
        let said = std::thread::spawn(move || stderr.map(first_lines).unwrap_or_default());
        std::thread::spawn(move || {
            let (mut messages, mut passing) = (pipe::messages(from_node), false);
            let ending = messages.find_map(|message| match message.strip_prefix('=') {
                Some(ending) => serde_json::from_str::<Ending>(&repair_surrogates(ending)).ok(),
                None => {
                    let resizes = message.contains(RESIZING);
                    resized.fetch_or(resizes, Ordering::Relaxed);
                    passing |= resizes || message.contains(ROUTING);
                    connection.forward(message);
                    None
                }
            });
            let _ = sender.send(ending.map(|ending| Ending { passing, ..ending }));
            deadline::notify_waiters();
        });
        let unfinished = || {
            Error::new(Code::Timeout, "the code has not finished")
                .hint("Raise --timeout, or see what it waits for.")
        };
        let ending = self.deadline.wait_for(unfinished, || {
            ended
                .try_recv()
                .ok()
                .map(Ok)
                .or(self.check_crash().err().map(Err))
        })??;
        drop(guest);
        let Some(Ending {
            value,
            error,
            missing,
            printed,
            passing,
        }) = ending
        else {
            let said = self
                .deadline
                .wait_on(unfinished, move || said.join().unwrap_or_default())?;
            return Err(Error::new(
                Code::ScriptError,
                format!("node exited before the code had finished. {said}").trim(),
            ));
        };
        if passing {
            self.warn(
                "Routes and a viewport that the code set have ended with the step. The steps `route` and `set viewport` last",
            );
        }
        printed
            .iter()
            .for_each(|line| self.warn(format!("The code printed: {}", shorten(line, 1000))));
        match (missing, error) {
            (Some(missing), _) => Err(Error::new(Code::ScriptError, missing).hint(INSTALL)),
            (_, Some(error)) => Err(Error::new(Code::ScriptError, shorten(&error, 1500))
                .hint("The code is a function of `page`, or statements that have `page`, `context` and `browser`.")),
            _ => Ok(value),
        }
    }
}

/// Reads to the end, so that the program never blocks on it.
fn first_lines(mut stream: impl Read) -> String {
    let mut start = Vec::new();
    let _ = stream
        .by_ref()
        .take(1000)
        .read_to_end(&mut start)
        .and_then(|_| std::io::copy(&mut stream, &mut std::io::sink()));
    String::from_utf8_lossy(&start).into()
}
