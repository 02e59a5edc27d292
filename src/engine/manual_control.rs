//! Manual control: a person operates a session's browser from the dashboard.
//!
//! Calls wait while the person has control. Each input is sent to the page as it comes, with none
//! of a step's waiting or checking, and may also be recorded as steps.

use std::mem;
use std::time::Duration;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::browser_session::BrowserSession;
use crate::cdp::TabId;
use crate::codegen::{Press, Recorder, Recording};
use crate::deadline::Deadline;
use crate::error::{Code, Error, Result};
use crate::page::{Address, Button, DialogAnswer, InputTarget, KeyEvent, Page, Point, Tabs};

/// How long the page gets to take one input.
const INPUT_TIMEOUT: Duration = Duration::from_secs(15);

/// One input from the dashboard. `modifiers` is the protocol's bit mask.
#[derive(Deserialize)]
#[serde(tag = "do", rename_all = "kebab-case")]
pub enum Input {
    Move {
        at: Point,
        modifiers: u32,
    },
    Button {
        at: Point,
        modifiers: u32,
        button: String,
        down: bool,
        count: u8,
    },
    Wheel {
        at: Point,
        modifiers: u32,
        by: Point,
    },
    Key(KeyEvent),
    Paste {
        text: String,
    },
    /// Chooses one of the options that a press on a `<select>` returned.
    Pick {
        index: usize,
    },
    Open {
        url: String,
    },
    Back,
    Forward,
    Reload,
    NewTab,
    SelectTab {
        id: TabId,
    },
    CloseTab {
        id: TabId,
    },
    Answer {
        accept: bool,
        text: Option<String>,
    },
    Record,
    StopRecording,
}

/// The answer to an input.
#[derive(Default, Serialize)]
struct Reply {
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    /// The options of the `<select>` that was pressed. Its popup is not in the screencast, so the
    /// dashboard draws the list itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    options: Option<Value>,
    /// The answer to `StopRecording`: the saved files, or null if nothing was being recorded.
    #[serde(skip_serializing_if = "Option::is_none")]
    saved: Option<Value>,
    /// The steps recorded so far, if this input changed them.
    #[serde(skip_serializing_if = "Option::is_none")]
    recording: Option<Vec<String>>,
}

/// A person's control of the browser, from taking it until `end`.
pub struct ManualControl<'a> {
    session: &'a BrowserSession,
    tabs: &'a Tabs,
    recorder: Option<Recorder>,
    /// The `<select>` whose options the person was last given.
    open_select: Option<InputTarget>,
    is_button_down: bool,
    /// The release of a press that opened a dialog. It is sent once the dialog is answered.
    deferred_release: Option<Input>,
    has_acted: bool,
}

impl<'a> ManualControl<'a> {
    pub(super) fn begin(session: &'a BrowserSession) -> Result<Self> {
        let Some(tabs) = session.tabs().filter(|tabs| tabs.is_alive()) else {
            return Err(Error::new(
                Code::BrowserCrashed,
                "the session's browser is not running",
            ));
        };
        tabs.begin_manual_input();
        Ok(Self {
            session,
            tabs,
            recorder: None,
            open_select: None,
            is_button_down: false,
            deferred_release: None,
            has_acted: false,
        })
    }

    /// Sends an input to the browser, and returns the masked reply for the dashboard.
    pub fn apply(&mut self, input: Input) -> Value {
        let deadline = Deadline::call(INPUT_TIMEOUT).cancelled_by(&self.tabs.begin_manual_input());
        let before = self.recorder.as_ref().map(Recorder::outline);
        let mut reply = Reply::default();
        if let Err(error) = self.perform(input, self.tabs.page(&deadline), &mut reply) {
            // A dialog interrupts the input that opened it, which is no failure.
            if error.code != Code::Interrupted || !self.tabs.has_dialog() {
                reply.error = Some(error.message);
            }
        }
        if self.tabs.take_file_request() {
            reply.error =
                Some("the page asks for a file, which only the `upload` step can give it".into());
        }
        let after = self.recorder.as_ref().map(Recorder::outline);
        if after != before {
            reply.recording = after;
        }
        let mut reply = json!(reply);
        self.session.output().mask().json(&mut reply);
        reply
    }

    /// Calls `record` if the person is recording.
    fn if_recording(&mut self, record: impl FnOnce(&mut Recorder)) {
        if let Some(recorder) = &mut self.recorder {
            record(recorder);
        }
    }

    fn perform(&mut self, input: Input, page: Page<'_>, reply: &mut Reply) -> Result<()> {
        self.has_acted |= !matches!(
            input,
            Input::Move { .. } | Input::Record | Input::StopRecording
        );
        let tabs = self.tabs;
        self.if_recording(|recorder| recorder.follow_tabs(tabs));
        match input {
            Input::Record => {
                if self.recorder.is_none() {
                    self.recorder = Some(Recorder::starting_at(&page.navigation().last_url()));
                }
            }
            Input::StopRecording => reply.saved = Some(json!(self.save_recording()?)),
            Input::Answer { accept, text } => {
                self.answer_dialog(page, DialogAnswer { accept, text })?
            }
            Input::Button { down: false, .. } if tabs.has_dialog() => {
                self.deferred_release = Some(input)
            }
            Input::Move { .. } | Input::Key(KeyEvent { down: false, .. }) if tabs.has_dialog() => {}
            _ if tabs.has_dialog() => {
                return Err(Error::new(
                    Code::ActionFailed,
                    "answer the page's dialog first",
                ));
            }
            Input::Move { at, modifiers } => page.manual().point_at(at, modifiers)?,
            Input::Button {
                at,
                modifiers,
                button,
                down,
                count,
            } => {
                let button = Button::from_str(&button, false).map_err(Error::invalid)?;
                let press = Press {
                    button,
                    count,
                    modifiers,
                };
                page.manual().point_at(at, modifiers)?;
                if down {
                    return self.press(page, at, press, reply);
                }
                self.release(page, at, press)?;
            }
            Input::Wheel { at, modifiers, by } => {
                page.manual().point_at(at, modifiers)?;
                page.manual().roll_wheel(by.x, by.y)?;
            }
            Input::Key(key) => {
                let send = || page.manual().dispatch_key(&key);
                match &mut self.recorder {
                    Some(recorder) if key.down => recorder.enter(page, Some(&key), send)?,
                    _ => send()?,
                }
            }
            Input::Paste { text } => {
                let send = || page.manual().paste(&text);
                match &mut self.recorder {
                    Some(recorder) => recorder.enter(page, None, send)?,
                    None => send()?,
                }
            }
            Input::Pick { index } => {
                let Some(select) = self.open_select.take() else {
                    return Err(Error::invalid("no list is open"));
                };
                self.if_recording(|recorder| recorder.pick(page, &select, index));
                page.manual().pick_option(&select, index)?;
            }
            Input::Open { url } => {
                let address = parse_typed_address(&url)?;
                page.manual().start_navigation(&address)?;
                self.if_recording(|recorder| recorder.add(&["open", address.0.as_str()]));
            }
            Input::Back => self.go_history(page, -1, "back")?,
            Input::Forward => self.go_history(page, 1, "forward")?,
            Input::Reload => self.go_history(page, 0, "reload")?,
            Input::NewTab => {
                page.tabs().new_tab()?;
                self.if_recording(|recorder| recorder.add(&["tab", "new"]));
            }
            Input::SelectTab { id } => {
                page.tabs().select_tab(tabs.index_of_tab(&id)?)?;
                self.if_recording(|recorder| {
                    recorder.select_tab(&id, &page.navigation().last_url())
                });
            }
            Input::CloseTab { id } => {
                page.close_tab(Some(tabs.index_of_tab(&id)?))?;
                self.if_recording(|recorder| recorder.close_tab(&id));
            }
        }
        self.if_recording(|recorder| recorder.follow_tabs(tabs));
        Ok(())
    }

    /// Moves through the tab's history, and records that as the step `command`.
    fn go_history(&mut self, page: Page<'_>, offset: i64, command: &str) -> Result<()> {
        page.manual().go_history(offset)?;
        self.if_recording(|recorder| recorder.add(&[command]));
        Ok(())
    }

    fn answer_dialog(&mut self, page: Page<'_>, answer: DialogAnswer) -> Result<()> {
        let kind = self.tabs.answer_held_dialog(answer.clone());
        // The click is recorded on its release, and the answer belongs to that click.
        let released = match self.deferred_release.take() {
            Some(release) => self.perform(release, page, &mut Reply::default()),
            None => Ok(()),
        };
        if kind.is_some_and(|kind| kind == "confirm" || kind == "prompt") {
            self.if_recording(|recorder| recorder.answer(&answer));
        }
        released
    }

    fn press(&mut self, page: Page<'_>, at: Point, press: Press, reply: &mut Reply) -> Result<()> {
        let target = page.manual().target_at(Some(at), self.recorder.is_some());
        if press.button == Button::Left
            && let Some(options) = target
                .as_ref()
                .and_then(|target| target.control.options.as_ref())
        {
            reply.options = Some(json!(options));
            self.open_select = target;
            return Ok(());
        }
        self.if_recording(|recorder| recorder.press(page, at, target.as_ref()));
        self.is_button_down = true;
        page.manual()
            .dispatch_button(press.button, true, press.count)
    }

    fn release(&mut self, page: Page<'_>, at: Point, press: Press) -> Result<()> {
        if !mem::take(&mut self.is_button_down) {
            return Ok(());
        }
        let Press { button, count, .. } = press;
        let send = || page.manual().dispatch_button(button, false, count);
        match &mut self.recorder {
            Some(recorder) => recorder.release(page, at, press, send),
            None => send(),
        }
    }

    /// Saves the recording and stops it. It goes on if it could not be saved.
    fn save_recording(&mut self) -> Result<Option<Recording>> {
        let Some(recorder) = &self.recorder else {
            return Ok(None);
        };
        let setup = self.session.settings().codegen_setup();
        let recording = recorder.save(&setup, self.session.output())?;
        self.recorder = None;
        Ok(Some(recording))
    }

    /// Gives control back, and returns the warnings for the next call.
    pub fn end(mut self) -> Vec<String> {
        let deadline = Deadline::cleanup(INPUT_TIMEOUT);
        let dismissed_dialog = self.tabs.page(&deadline).manual().end_manual_control();
        let mut warnings = Vec::new();
        if self.has_acted {
            // No step caused these effects, so no result should report them.
            self.tabs.take_effects();
            warnings.push(
                "A person has used this browser since the last call, so the page may have changed"
                    .into(),
            );
        }
        if dismissed_dialog {
            warnings.push("A dialog that the person left open was dismissed".into());
        }
        match self.save_recording() {
            Ok(Some(recording)) => {
                let file = json!(recording.commands.file);
                warnings.push(format!("What the person did is recorded in {file}"));
            }
            Ok(None) => {}
            Err(error) => warnings.push(format!("The person's recording was not saved: {error}")),
        }
        warnings
    }
}

fn parse_typed_address(typed: &str) -> Result<Address> {
    let address: Address = typed.parse().map_err(Error::invalid)?;
    if address.is_script() {
        let message = format!("the address bar opens no {}: URL", address.0.scheme());
        return Err(Error::new(Code::PolicyDenied, message));
    }
    Ok(address)
}
