//! Turns what a person does in the dashboard into the steps that would do it again.
//!
//! Input arrives as presses, releases and keys. The recorder inspects the control before and after
//! each, and prefers a step that sets the resulting state (`fill`, `check`, `select`) to one that
//! repeats the input, because that also holds on a page that starts out differently.

use std::path::PathBuf;

use serde::Serialize;
use serde_json::json;

use super::setup::Setup;
use super::transcript::Transcript;
use crate::cdp::TabId;
use crate::commands::{Draft, StepFacts};
use crate::error::Result;
use crate::files::Output;
use crate::page::{
    Button, DialogAnswer, InputTarget, KeyEvent, Locator, Locators, Modifiers, Page, Point, Tabs,
};

/// A press and a release that are further apart than this, in pixels, are a drag.
const DRAG_THRESHOLD: f64 = 6.0;

/// The keys that do something in a text field even when they leave its text as it is.
const COMMAND_KEYS: [&str; 5] = ["Enter", "Tab", "Escape", "ArrowDown", "ArrowUp"];

/// The keys that do nothing by themselves, and are not recorded.
const IGNORED_KEYS: [&str; 9] = [
    "Shift",
    "Control",
    "Alt",
    "AltGraph",
    "Meta",
    "CapsLock",
    "Dead",
    "Process",
    "Unidentified",
];

/// How a mouse button was pressed.
#[derive(Clone, Copy)]
pub struct Press {
    pub button: Button,
    /// Which click in a row it is: 2 for the second of a double click.
    pub count: u8,
    /// The protocol's bit mask of the keys that were held.
    pub modifiers: u32,
}

impl Press {
    fn button_name(&self) -> String {
        json!(self.button).as_str().unwrap_or_default().to_owned()
    }

    /// Returns the words of the step that clicks in this way, without its target.
    fn click_words(&self) -> Vec<String> {
        if self.count == 2 {
            return vec!["dblclick".into()];
        }
        let mut words = vec!["click".into()];
        if self.button != Button::Left {
            words.push(format!("--button={}", self.button_name()));
        }
        if self.modifiers != 0 {
            let keys = Modifiers(self.modifiers).names().join(",");
            words.push(format!("--modifiers={keys}"));
        }
        words
    }
}

/// The files of a saved recording.
#[derive(Serialize)]
pub struct Recording {
    pub commands: SavedFile,
    pub test: SavedFile,
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
pub struct SavedFile {
    pub file: PathBuf,
    pub text: String,
}

struct RecordedStep {
    draft: Draft,
    locators: Locators,
}

/// An element that got input, as it was before that input.
struct Located {
    element: InputTarget,
    locator: Locator,
}

impl Located {
    fn new(page: Page<'_>, element: InputTarget) -> Option<Self> {
        let locator = page.manual().locator_of(&element)?;
        Some(Self { element, locator })
    }

    /// Returns the words of the step that gives the control its present state, if that has changed.
    fn changed_setting(&self, page: Page<'_>) -> Option<Vec<String>> {
        let setting = page.manual().inspect_again(&self.element)?.setting;
        (setting != self.element.control.setting).then_some(setting)
    }

    /// Returns true if it matters where in the element a gesture went, so that it has to be recorded
    /// by coordinates. A pointer that slips on a button still clicks it.
    fn needs_coordinates(&self, is_drag: bool) -> bool {
        match self.locator.field.as_str() {
            "canvas" | "body" | "html" => true,
            "a" | "button" | "submit" => false,
            _ => is_drag && self.element.control.setting.is_empty(),
        }
    }
}

/// A mouse button that is down.
struct Held {
    from: Point,
    /// The element under the pointer. It is located at the press, which may change or remove it.
    on: Option<Located>,
}

#[derive(Default)]
pub struct Recorder {
    steps: Vec<RecordedStep>,
    held: Option<Held>,
    /// The field that is being typed in. It is kept so that it is located only once.
    field: Option<Located>,
    /// The ids of the tabs that a replay has, in its order. A replay starts with one tab, however
    /// many the session had.
    replay_tabs: Vec<TabId>,
    /// The ids of the session's tabs when `follow_tabs` last ran.
    session_tabs: Vec<TabId>,
}

impl Recorder {
    pub fn starting_at(url: &str) -> Self {
        let mut recorder = Self::default();
        recorder.add(&["open", url]);
        recorder
    }

    /// Records a step that has no target.
    pub fn add(&mut self, words: &[&str]) {
        self.insert(self.steps.len(), words);
    }

    fn insert(&mut self, index: usize, words: &[&str]) {
        if let Some(draft) = Draft::new(words, []) {
            self.steps.insert(
                index,
                RecordedStep {
                    draft,
                    locators: Locators::new(),
                },
            );
        }
    }

    /// Records a step on some elements. It replaces the last step if it makes that unnecessary.
    fn add_on(&mut self, targets: &[&Locator], words: &[impl AsRef<str>]) {
        let portable = targets.iter().map(|target| target.portable.as_str());
        let Some(draft) = Draft::new(words, portable) else {
            return;
        };
        self.steps.pop_if(|last| draft.supersedes(&last.draft));
        let locators = targets
            .iter()
            .map(|&target| (target.portable.clone(), target.clone()))
            .collect();
        self.steps.push(RecordedStep { draft, locators });
    }

    /// Notes that a button goes down. The step is recorded when it is released.
    pub fn press(&mut self, page: Page<'_>, at: Point, element: Option<&InputTarget>) {
        let on = element.and_then(|element| Located::new(page, element.clone()));
        self.held = Some(Held { from: at, on });
    }

    /// Records a click or a drag. `send` passes the release on to the page.
    pub fn release(
        &mut self,
        page: Page<'_>,
        at: Point,
        press: Press,
        send: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let Some(Held { from, on }) = self.held.take() else {
            return send();
        };
        let is_drag = (from.x - at.x).hypot(from.y - at.y) > DRAG_THRESHOLD;
        let mut destination = None;
        if is_drag
            && let Some(source) = &on
            && let Some(under) = page.manual().target_at(Some(at), true)
            && !source.element.is(&under)
        {
            destination = page.manual().locator_of(&under);
        }

        let sent = send();
        match (on, destination) {
            (Some(source), Some(destination)) => {
                self.add_on(&[&source.locator, &destination], &["drag"])
            }
            (Some(clicked), None) if !clicked.needs_coordinates(is_drag) => {
                let words = match clicked.changed_setting(page) {
                    Some(setting) if !setting.is_empty() => setting,
                    _ => press.click_words(),
                };
                self.add_on(&[&clicked.locator], &words);
            }
            _ => {
                for (point, action) in [(from, "down"), (at, "up")] {
                    let (x, y) = (point.x.round().to_string(), point.y.round().to_string());
                    self.add(&["mouse", "move", &x, &y]);
                    self.add(&["mouse", action, &press.button_name()]);
                }
            }
        }
        sent
    }

    /// Records a key, or a paste if `event` is `None`. Input that changes a field is recorded as
    /// the value that it leaves there. `send` passes the input on to the page.
    pub fn enter(
        &mut self,
        page: Page<'_>,
        event: Option<&KeyEvent>,
        send: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let key = event.map_or("", |event| &event.key);
        if IGNORED_KEYS.contains(&key) {
            return send();
        }
        let focused = page.manual().target_at(None, false);
        // An element that could not be inspected may be a password field, so its keys are left out.
        let takes_text = focused
            .as_ref()
            .is_none_or(|element| element.control.takes_text);
        let is_command_key = COMMAND_KEYS.contains(&key);
        self.field = self.locate_field(page, focused);

        let sent = send();
        if let Some(field) = &self.field
            && let Some(setting) = field.changed_setting(page)
        {
            // Enter may send a text and clear its field, or choose a suggestion. That is the page's
            // doing, and a replay has to press the key. Only a new line is the key's own edit.
            let adds_line = line_breaks(&setting) > line_breaks(&field.element.control.setting);
            if !takes_text || !is_command_key || adds_line {
                let locator = field.locator.clone();
                self.add_on(&[&locator], &setting);
                return sent;
            }
        }
        if let Some(event) = event
            && (!takes_text || is_command_key)
        {
            let mut keys = Modifiers(event.modifiers).names();
            keys.push(if key == " " { "Space" } else { key });
            self.add(&["press", &keys.join("+")]);
        }
        sent
    }

    /// Returns the focused element with its locator, if it has a state that a step can set.
    fn locate_field(&mut self, page: Page<'_>, focused: Option<InputTarget>) -> Option<Located> {
        let element = focused.filter(|element| !element.control.setting.is_empty())?;
        match self.field.take() {
            Some(last) if element.is(&last.element) => Some(Located {
                element,
                locator: last.locator,
            }),
            _ => Located::new(page, element),
        }
    }

    /// Records the choice of a `<select>`'s option.
    pub fn pick(&mut self, page: Page<'_>, select: &InputTarget, index: usize) {
        if let Some(options) = &select.control.options
            && let Some(option) = options.get(index)
            && let Some(locator) = page.manual().locator_of(select)
        {
            self.add_on(&[&locator], &["select", &option.value]);
        }
    }

    /// Records the answer to a dialog. It goes before the step that opened the dialog.
    pub fn answer(&mut self, answer: &DialogAnswer) {
        let index = self.steps.len().saturating_sub(1);
        match (answer.accept, &answer.text) {
            (true, Some(text)) => self.insert(index, &["dialog", "accept", "--", text]),
            (true, None) => self.insert(index, &["dialog", "accept"]),
            (false, _) => self.insert(index, &["dialog", "dismiss"]),
        }
    }

    /// Notes the tabs that have opened or closed since the last call, as they will in a replay too.
    pub fn follow_tabs(&mut self, tabs: &Tabs) {
        let (open, current) = tabs.ids();
        if self.session_tabs.is_empty() {
            self.replay_tabs = current.into_iter().collect();
        } else {
            self.replay_tabs.retain(|id| open.contains(id));
            for id in &open {
                if !self.session_tabs.contains(id) {
                    self.replay_tabs.push(id.clone());
                }
            }
        }
        self.session_tabs = open;
    }

    /// Records a switch to a tab. A replay has to open a tab that is older than the recording.
    pub fn select_tab(&mut self, id: &TabId, url: &str) {
        match self.replay_index(id) {
            Some(index) => self.add(&["tab", "select", &index.to_string()]),
            None => {
                self.replay_tabs.push(id.clone());
                self.add(&["tab", "new", url]);
            }
        }
    }

    pub fn close_tab(&mut self, id: &TabId) {
        if let Some(index) = self.replay_index(id) {
            self.add(&["tab", "close", &index.to_string()]);
        }
    }

    fn replay_index(&self, id: &TabId) -> Option<usize> {
        self.replay_tabs.iter().position(|tab| tab == id)
    }

    /// Returns each step on one line, without the text that it puts into a field.
    pub fn outline(&self) -> Vec<String> {
        self.steps.iter().map(|step| step.draft.outline()).collect()
    }

    /// Saves the steps as a commands file and as a Playwright test.
    pub fn save(&self, setup: &Setup, output: &Output) -> Result<Recording> {
        let mut transcript = Transcript::from_page();
        let mut warnings = Vec::new();
        for RecordedStep { draft, locators } in &self.steps {
            match draft.parse() {
                Ok(step) => transcript.add(&step, locators.clone(), StepFacts::default()),
                Err(_) => warnings.push(format!(
                    "A `{}` was left out: no step can express it",
                    draft.name()
                )),
            }
        }
        let mask = output.mask();
        let save = |kind, extension, text: String| -> Result<SavedFile> {
            let file = output.save(None, kind, extension, text.as_bytes())?;
            // The dashboard shows the text, and has to show it as it was saved.
            mask.keep(&text);
            Ok(SavedFile { file, text })
        };
        let commands = save("steps", "json", transcript.commands_file(setup, mask))?;
        let test = save("test", "spec.mjs", transcript.test(setup, mask).text())?;
        warnings.extend(transcript.placeholder_warnings());
        Ok(Recording {
            commands,
            test,
            warnings,
        })
    }
}

fn line_breaks(words: &[String]) -> usize {
    words.concat().matches('\n').count()
}
