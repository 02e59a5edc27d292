//! A person's turn at a browser that stays.

use std::time::Duration;

use clap::ValueEnum;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Engine, RunningBrowser};
use crate::codegen::Recorder;
use crate::deadline::Deadline;
use crate::error::{Code, Error, Result};
use crate::page::{Address, Button, DialogAnswer, InputTarget, KeyEvent, Page, Point, Tabs};

/// How long the page gets to take one input.
const PATIENCE: Duration = Duration::from_secs(15);

/// One thing that the person does. Modifiers are the protocol's bits.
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
    /// From the options that a press on a `<select>` gave.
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
        id: String,
    },
    CloseTab {
        id: String,
    },
    Answer {
        accept: bool,
        text: Option<String>,
    },
    Record,
    StopRecording,
}

pub struct Takeover<'a> {
    engine: &'a Engine,
    tabs: &'a Tabs,
    recorder: Option<Recorder>,
    /// The `<select>` whose options the person was last given.
    select: Option<InputTarget>,
    pressed: bool,
    /// The release of a press that opened a dialog. The page takes it once that is answered.
    owed: Option<Input>,
    acted: bool,
}

impl Engine {
    pub fn take_over(&self) -> Result<Takeover<'_>> {
        let Some(RunningBrowser { tabs, .. }) = self
            .running
            .as_ref()
            .filter(|running| running.tabs.is_alive())
        else {
            return Err(Error::new(
                Code::BrowserCrashed,
                "the session's browser is not running",
            ));
        };
        tabs.begin_manual_input();
        Ok(Takeover {
            engine: self,
            tabs,
            recorder: None,
            select: None,
            pressed: false,
            owed: None,
            acted: false,
        })
    }

    /// Saves the profile, which the person may have logged in to.
    pub fn keep_login(&mut self) -> Result<()> {
        self.running
            .as_mut()
            .filter(|running| running.tabs.is_alive())
            .map_or(Ok(()), RunningBrowser::checkpoint)
    }
}

impl Takeover<'_> {
    /// Gives an object, with an `error`, a `select`'s `options`, or the `recording` as far as it has got.
    pub fn apply(&mut self, input: Input) -> Value {
        let deadline = Deadline::call(PATIENCE).cancelled_by(&self.tabs.begin_manual_input());
        let before = self.recorder.as_ref().map(Recorder::outline);
        let mut reply = match self.perform(input, self.tabs.page(&deadline)) {
            Ok(Value::Null) => json!({}),
            Ok(reply) => reply,
            Err(error) if error.code == Code::Interrupted && self.tabs.has_dialog() => json!({}),
            Err(error) => json!({"error": error.message}),
        };
        if self.tabs.take_file_request() {
            reply["error"] =
                "the page asks for a file, which only the `upload` step can give it".into();
        }
        if let Some(outline) = self
            .recorder
            .as_ref()
            .map(Recorder::outline)
            .filter(|now| Some(now) != before.as_ref())
        {
            reply["recording"] = outline.into();
        }
        self.engine.mask().json(&mut reply);
        reply
    }

    fn note(&mut self, words: &[&str]) {
        self.recorder
            .iter_mut()
            .for_each(|recorder| recorder.add(words));
    }

    fn perform(&mut self, input: Input, page: Page<'_>) -> Result<Value> {
        self.acted |= !matches!(
            input,
            Input::Move { .. } | Input::Record | Input::StopRecording
        );
        self.recorder
            .iter_mut()
            .for_each(|recorder| recorder.follow_tabs(self.tabs));
        match input {
            Input::Record => {
                self.recorder = self
                    .recorder
                    .take()
                    .or_else(|| Some(Recorder::starting_at(&page.navigation().last_url())))
            }
            Input::StopRecording => return Ok(json!({"saved": self.save()?})),
            Input::Answer { accept, text } => {
                let answer = DialogAnswer { accept, text };
                let kind = self.tabs.answer_held_dialog(answer.clone());
                let released = self.owed.take().map(|release| self.perform(release, page));
                if let Some(recorder) = self
                    .recorder
                    .as_mut()
                    .filter(|_| kind.is_some_and(|it| it == "confirm" || it == "prompt"))
                {
                    recorder.answer(&answer);
                }
                released.transpose()?;
            }
            Input::Button { down: false, .. } if self.tabs.has_dialog() => self.owed = Some(input),
            Input::Move { .. } | Input::Key(KeyEvent { down: false, .. })
                if self.tabs.has_dialog() => {}
            _ if self.tabs.has_dialog() => {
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
                page.manual().point_at(at, modifiers)?;
                if down {
                    return self.press(page, at, button, count);
                }
                if std::mem::take(&mut self.pressed) {
                    let release = || page.manual().dispatch_button(button, false, count);
                    match &mut self.recorder {
                        Some(recorder) => {
                            recorder.release(page, at, (button, count, modifiers), release)?
                        }
                        None => release()?,
                    }
                }
            }
            Input::Wheel { at, modifiers, by } => {
                page.manual().point_at(at, modifiers)?;
                page.manual().roll_wheel(by.x, by.y)?;
            }
            Input::Key(stroke) => match self.recorder.as_mut().filter(|_| stroke.down) {
                Some(recorder) => {
                    recorder.enter(page, Some(&stroke), || page.manual().dispatch_key(&stroke))?
                }
                None => page.manual().dispatch_key(&stroke)?,
            },
            Input::Paste { text } => match &mut self.recorder {
                Some(recorder) => recorder.enter(page, None, || page.manual().paste(&text))?,
                None => page.manual().paste(&text)?,
            },
            Input::Pick { index } => {
                let select = self
                    .select
                    .take()
                    .ok_or_else(|| Error::invalid("no list is open"))?;
                self.recorder
                    .iter_mut()
                    .for_each(|recorder| recorder.pick(page, &select, index));
                page.manual().pick_option(&select, index)?;
            }
            Input::Open { url } => {
                let address = self.address(&url)?;
                page.manual().start_navigation(&address)?;
                self.note(&["open", address.0.as_str()]);
            }
            Input::Back => page
                .manual()
                .go_history(-1)
                .map(|()| self.note(&["back"]))?,
            Input::Forward => page
                .manual()
                .go_history(1)
                .map(|()| self.note(&["forward"]))?,
            Input::Reload => page
                .manual()
                .go_history(0)
                .map(|()| self.note(&["reload"]))?,
            Input::NewTab => page.tabs().new_tab().map(|()| self.note(&["tab", "new"]))?,
            Input::SelectTab { id } => {
                let index = self.tabs.index_of_tab(&id)?;
                page.tabs().select_tab(index)?;
                self.recorder
                    .iter_mut()
                    .for_each(|recorder| recorder.select_tab(&id, &page.navigation().last_url()));
            }
            Input::CloseTab { id } => {
                page.close_tab(Some(self.tabs.index_of_tab(&id)?))?;
                self.recorder
                    .iter_mut()
                    .for_each(|recorder| recorder.close_tab(&id));
            }
        }
        self.recorder
            .iter_mut()
            .for_each(|recorder| recorder.follow_tabs(self.tabs));
        Ok(Value::Null)
    }

    fn press(&mut self, page: Page<'_>, at: Point, button: Button, count: u8) -> Result<Value> {
        let subject = page.manual().target_at(Some(at), self.recorder.is_some());
        if let Some(options) = subject
            .as_ref()
            .and_then(|it| it.control.options.clone())
            .filter(|_| button == Button::Left)
        {
            self.select = subject;
            return Ok(json!({"options": options}));
        }
        self.recorder
            .iter_mut()
            .for_each(|recorder| recorder.press(page, at, subject.as_ref()));
        self.pressed = true;
        page.manual()
            .dispatch_button(button, true, count)
            .map(|()| Value::Null)
    }

    fn address(&self, typed: &str) -> Result<Address> {
        let address: Address = typed.parse().map_err(Error::invalid)?;
        if address.is_script() {
            return Err(Error::new(
                Code::PolicyDenied,
                format!("the address bar opens no {}: URL", address.0.scheme()),
            ));
        }
        Ok(address)
    }

    fn save(&mut self) -> Result<Option<Value>> {
        let saved = self
            .recorder
            .as_ref()
            .map(|it| it.save(&self.engine.settings, &self.engine.output))
            .transpose()?;
        self.recorder = None;
        Ok(saved)
    }

    /// Gives control back, and says what the next caller has to know.
    pub fn end(mut self) -> Vec<String> {
        let dismissed = self
            .tabs
            .page(&Deadline::cleanup(PATIENCE))
            .manual()
            .end_manual_control();
        let mut warnings = Vec::new();
        if self.acted {
            // They are not the doing of any step.
            self.tabs.take_effects();
            warnings.push(
                "A person has used this browser since the last call, so the page may have changed"
                    .into(),
            );
        }
        warnings
            .extend(dismissed.then(|| "A dialog that the person left open was dismissed".into()));
        warnings.extend(match self.save() {
            Ok(saved) => saved.map(|saved| {
                format!(
                    "What the person did is recorded in {}",
                    saved["commands"]["file"]
                )
            }),
            Err(error) => Some(format!("The person's recording was not saved: {error}")),
        });
        warnings
    }
}
