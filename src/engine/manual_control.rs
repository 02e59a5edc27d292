//! Manual control: a person operates a session's browser from the dashboard.
//!
//! Calls wait while the person has control. Each input is sent to the page as it comes, with none
//! of a step's waiting or checking, and may also be recorded as steps. An input for the page is
//! dropped unless the document that the person saw is still there, and is not being left.

use std::mem;
use std::time::Duration;

use clap::ValueEnum;
use serde_json::{Value, json};

use super::browser_session::BrowserSession;
use super::manual_clipboard::SharedClipboard;
use super::manual_protocol::{Input, Reply, Request};
use crate::codegen::{Press, Recorder, Recording};
use crate::deadline::Deadline;
use crate::error::{Code, Error, Result};
use crate::page::{
    Address, Button, DialogAnswer, InputTarget, KeyEvent, Page, Point, RunningInput, Seen, Tabs,
};

/// How long the page gets to take one input.
const INPUT_TIMEOUT: Duration = Duration::from_secs(15);

/// The longest text that is passed on to the person's own clipboard, in bytes.
const MAX_COPIED_BYTES: usize = 150_000;

/// A person's control of the browser, from taking it until `end`.
pub struct ManualControl<'a> {
    session: &'a BrowserSession,
    tabs: &'a Tabs,
    recorder: Option<Recorder>,
    /// The `<select>` whose options the person was last given.
    open_select: Option<InputTarget>,
    clipboard: SharedClipboard,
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
        tabs.page(&Deadline::call(INPUT_TIMEOUT))
            .manual()
            .begin_manual_control();
        Ok(Self {
            session,
            tabs,
            recorder: None,
            open_select: None,
            clipboard: SharedClipboard::default(),
            is_button_down: false,
            deferred_release: None,
            has_acted: false,
        })
    }

    /// Sends an input to the browser, and returns the masked reply for the dashboard.
    pub fn apply(&mut self, request: Request) -> Value {
        let running = RunningInput {
            number: request.serial,
            is_for_document: request.input.is_for_document(),
            ..RunningInput::default()
        };
        let deadline = Deadline::call(INPUT_TIMEOUT).cancelled_by(&running.interrupt);
        let tabs = self.tabs;
        tabs.begin_manual_input(running);
        let before = self.recorder.as_ref().map(Recorder::outline);
        let mut reply = Reply::default();
        self.if_recording(|recorder| recorder.follow_tabs(tabs));
        match self.perform(request, tabs.page(&deadline), &mut reply) {
            // A dialog or a navigation interrupts the input that caused it, which is no failure.
            Err(error) if error.code == Code::Interrupted => {}
            Err(error) if error.code == Code::Timeout => {
                reply.error = Some("the page is not responding; try the Stop button".into());
            }
            Err(error) => reply.error = Some(error.message),
            Ok(()) => {}
        }
        self.if_recording(|recorder| recorder.follow_tabs(tabs));
        if tabs.take_file_request() {
            reply.error =
                Some("the page asks for a file, which only the `upload` step can give it".into());
        }
        let after = self.recorder.as_ref().map(Recorder::outline);
        if after != before {
            reply.recording = after;
        }
        let mask = self.session.output().mask();
        // A text with a secret in it stays in the browser, where it can still be pasted.
        reply
            .copied
            .take_if(|text| text.len() > MAX_COPIED_BYTES || mask.text(text) != text.as_str());
        let mut reply = json!(reply);
        mask.json(&mut reply);
        reply
    }

    /// Calls `record` if the person is recording.
    fn if_recording(&mut self, record: impl FnOnce(&mut Recorder)) {
        if let Some(recorder) = &mut self.recorder {
            record(recorder);
        }
    }

    fn perform(&mut self, request: Request, page: Page<'_>, reply: &mut Reply) -> Result<()> {
        let Request { input, seen, .. } = request;
        let has_dialog = self.tabs.has_dialog();
        match input {
            Input::Record if self.recorder.is_some() => {}
            Input::Record if !has_dialog => self.recorder = Some(Recorder::start(page)),
            Input::StopRecording => reply.saved = Some(json!(self.save_recording()?)),
            Input::OwnClipboard => self.clipboard.reset(),
            Input::Answer { accept, text, user } => {
                self.has_acted = true;
                self.answer_dialog(page, &DialogAnswer { accept, text }, &user)?;
            }
            Input::Stop => self.use_toolbar(page, input)?,
            Input::Button { down: false, .. } if has_dialog => self.deferred_release = Some(input),
            _ if has_dialog && !input.is_deliberate() => {}
            _ if has_dialog => return Err(refusal("answer the page's dialog first")),
            _ if input.is_for_document() => match missed_document(page, &input, seen.as_ref()) {
                Some(why) => self.drop_input(page, &input, why)?,
                None => self.send_to_page(page, input, reply)?,
            },
            _ => self.use_toolbar(page, input)?,
        }
        Ok(())
    }

    /// Drops an input whose document has gone or is going.
    fn drop_input(&mut self, page: Page<'_>, input: &Input, why: &str) -> Result<()> {
        match input {
            // The press has reached the page, and may be what it has left for.
            Input::Button { down: false, .. } if mem::take(&mut self.is_button_down) => {
                page.manual().abandon_press();
                self.if_recording(|recorder| recorder.release_unsent(page));
            }
            Input::Wheel { .. } => {}
            _ if input.is_deliberate() => return Err(refusal(why)),
            _ => {}
        }
        Ok(())
    }

    fn send_to_page(&mut self, page: Page<'_>, input: Input, reply: &mut Reply) -> Result<()> {
        self.has_acted |= input.is_deliberate();
        match input {
            Input::Move { at, modifiers } => self.point_at(page, at, modifiers)?,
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
                if down {
                    self.press(page, at, press, reply)?;
                } else {
                    self.release(page, at, press)?;
                }
            }
            Input::Wheel { at, modifiers, by } => {
                self.point_at(page, at, modifiers)?;
                self.if_recording(Recorder::note_scroll);
                page.manual().roll_wheel(by.x, by.y)?;
            }
            Input::Key(key) if key.down => self.press_key(page, &key, reply)?,
            Input::Key(key) => page.manual().dispatch_key(&key)?,
            Input::Paste { text, clipboard } => {
                let from_browser = clipboard && self.clipboard.prefers_browser(page, &text);
                enter(self.recorder.as_mut(), page, None, || {
                    if from_browser {
                        page.manual().paste_from_browser()
                    } else if text.is_empty() {
                        Ok(())
                    } else {
                        page.manual().paste(&text)
                    }
                })?;
            }
            Input::List => self.list_options(page, reply),
            Input::Pick { index, value } => self.pick(page, index, value.as_deref())?,
            _ => {}
        }
        Ok(())
    }

    fn use_toolbar(&mut self, page: Page<'_>, input: Input) -> Result<()> {
        self.has_acted = true;
        self.is_button_down = false;
        self.deferred_release = None;
        page.manual().abandon_press();
        match input {
            Input::Stop => {
                if page.manual().is_leaving() {
                    self.if_recording(Recorder::cancel_navigation);
                }
                page.manual().stop();
            }
            Input::Open { url } => {
                let address = parse_typed_address(&url)?;
                page.manual().check_address(&address)?;
                self.prepare_to_leave(page)?;
                page.manual().start_navigation(&address)?;
                self.if_recording(|recorder| recorder.navigate(&["open", address.0.as_str()]));
            }
            Input::Back => self.go_history(page, -1, "back")?,
            Input::Forward => self.go_history(page, 1, "forward")?,
            Input::Reload => {
                self.prepare_to_leave(page)?;
                page.manual().start_reload()?;
                self.if_recording(|recorder| recorder.navigate(&["reload"]));
            }
            Input::NewTab => {
                page.tabs().new_tab()?;
                self.if_recording(|recorder| recorder.add(&["tab", "new"]));
            }
            Input::SelectTab { id } => {
                page.tabs().select_tab(self.tabs.index_of_tab(&id)?)?;
                self.if_recording(|recorder| recorder.select_tab(page, &id));
            }
            Input::CloseTab { id } => {
                page.close_tab(Some(self.tabs.index_of_tab(&id)?))?;
                self.if_recording(|recorder| recorder.close_tab(&id));
            }
            _ => {}
        }
        Ok(())
    }

    /// Ends whatever would keep the tab from setting out for another page.
    fn prepare_to_leave(&mut self, page: Page<'_>) -> Result<()> {
        if page.manual().is_leaving() {
            return self.use_toolbar(page, Input::Stop);
        }
        page.manual().end_hung_script();
        Ok(())
    }

    /// Moves through the tab's history, and records that as the step `command`.
    fn go_history(&mut self, page: Page<'_>, offset: isize, command: &str) -> Result<()> {
        self.prepare_to_leave(page)?;
        let destination = page.manual().go_history(offset)?;
        self.if_recording(|recorder| recorder.go_history(command, &destination));
        Ok(())
    }

    fn answer_dialog(&mut self, page: Page<'_>, answer: &DialogAnswer, user: &str) -> Result<()> {
        let kind = page.manual().answer_dialog(answer, user);
        // The click is recorded on its release, and the answer belongs to that click.
        let mut released = Ok(());
        if let Some(input) = self.deferred_release.take() {
            let release = Request {
                serial: 0,
                seen: None,
                input,
            };
            released = self.perform(release, page, &mut Reply::default());
        }
        if let Some(kind) = kind {
            self.if_recording(|recorder| recorder.answer(&kind, answer, user));
        }
        released
    }

    fn point_at(&self, page: Page<'_>, at: Point, modifiers: u32) -> Result<()> {
        if self.recorder.is_some() && !self.is_button_down {
            page.manual().note_hover();
        }
        page.manual().point_at(at, modifiers)
    }

    fn press(&mut self, page: Page<'_>, at: Point, press: Press, reply: &mut Reply) -> Result<()> {
        self.point_at(page, at, press.modifiers)?;
        self.clipboard.prepare(page);
        let target = page.manual().target_at(Some(at), self.recorder.is_some());
        self.if_recording(|recorder| recorder.press(page, at, press, target.as_ref()));
        if press.button == Button::Left
            && let Some(select) = target.filter(|target| target.control.options.is_some())
        {
            return self.open_list(page, select, true, reply);
        }
        page.deadline.check()?;
        self.is_button_down = true;
        page.manual()
            .dispatch_button(press.button, true, press.count)
    }

    fn release(&mut self, page: Page<'_>, at: Point, press: Press) -> Result<()> {
        if !mem::take(&mut self.is_button_down) {
            return Ok(());
        }
        let Press { button, count, .. } = press;
        let moved = page.manual().point_at(at, press.modifiers);
        let send = || moved.and_then(|()| page.manual().dispatch_button(button, false, count));
        let sent = match &mut self.recorder {
            Some(recorder) => recorder.release(page, at, send),
            None => send(),
        };
        // The button is still down if the release was interrupted before it was sent.
        page.manual().abandon_press();
        sent
    }

    fn press_key(&mut self, page: Page<'_>, key: &KeyEvent, reply: &mut Reply) -> Result<()> {
        if key.opens_list()
            && let Some(focused) = page.manual().target_at(None, false)
            && focused.control.options.is_some()
        {
            return self.open_list(page, focused, false, reply);
        }
        self.clipboard.prepare(page);
        let recorder = self.recorder.as_mut();
        let send = || {
            enter(recorder, page, Some(key), || {
                page.manual().dispatch_key(key)
            })
        };
        if !key.copies() {
            return send();
        }
        reply.copied = self.clipboard.copy(page, send)?;
        Ok(())
    }

    fn open_list(
        &mut self,
        page: Page<'_>,
        select: InputTarget,
        by_mouse: bool,
        reply: &mut Reply,
    ) -> Result<()> {
        if page.manual().open_list(&select, by_mouse)? {
            self.if_recording(|recorder| recorder.open_list(&select));
            self.open_select = Some(select);
            self.list_options(page, reply);
        } else {
            // The page draws a list of its own, which a replay opens by a click too.
            self.if_recording(|recorder| recorder.release_unsent(page));
        }
        Ok(())
    }

    /// Reads the options of the open list again, and puts them in the reply.
    fn list_options(&mut self, page: Page<'_>, reply: &mut Reply) {
        if let Some(select) = &mut self.open_select
            && let Some(control) = page.manual().inspect_again(select)
        {
            reply.options = control.options.clone();
            select.control = control;
        }
    }

    fn pick(&mut self, page: Page<'_>, index: usize, value: Option<&str>) -> Result<()> {
        let Some(select) = self.open_select.take() else {
            return Err(Error::invalid("no list is open"));
        };
        let mut options = select.control.options.iter().flatten();
        let mask = self.session.output().mask();
        let Some(option) = options.find(|option| {
            option.index == index && value.is_none_or(|value| mask.text(&option.value) == value)
        }) else {
            return Err(refusal("that option is no longer in the list"));
        };
        self.if_recording(|recorder| recorder.pick(page, &select, option));
        page.manual().pick_option(&select, option)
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

/// Returns why an input would not reach the document that it was aimed at, if it would not.
fn missed_document(page: Page<'_>, input: &Input, seen: Option<&Seen>) -> Option<&'static str> {
    if page.manual().is_leaving() {
        return Some("the next page is loading, so that input was dropped");
    }
    let seen = seen?;
    let is_shown = page.manual().shows_page(seen)
        && match input {
            Input::Button { at, down: true, .. } => page.manual().shows_target(seen, Some(*at)),
            Input::Key(KeyEvent { down: true, .. }) | Input::Paste { .. } => {
                page.manual().shows_target(seen, None)
            }
            _ => true,
        };
    (!is_shown).then_some("the page had changed, so that input was dropped")
}

/// Passes a key or a paste on to the page with `send`, and records it if there is a recorder.
fn enter(
    recorder: Option<&mut Recorder>,
    page: Page<'_>,
    key: Option<&KeyEvent>,
    send: impl FnOnce() -> Result<()>,
) -> Result<()> {
    match recorder {
        Some(recorder) => recorder.enter(page, key, send),
        None => send(),
    }
}

fn refusal(message: &str) -> Error {
    Error::new(Code::ActionFailed, message)
}

fn parse_typed_address(typed: &str) -> Result<Address> {
    let address: Address = typed.parse().map_err(Error::invalid)?;
    if address.is_script() {
        let message = format!("the address bar cannot open a {}: URL", address.0.scheme());
        return Err(Error::new(Code::PolicyDenied, message));
    }
    Ok(address)
}
