//! Turns what a person does in the dashboard into the steps that would do it again.
//!
//! Input arrives as presses, releases and keys. The recorder inspects the control before and after
//! each, and prefers a step that sets the resulting state (`fill`, `check`, `select`) to one that
//! repeats the input, because that also holds on a page that starts out differently. What no step
//! can repeat becomes a warning.

use std::path::PathBuf;

use serde::Serialize;
use serde_json::json;
use url::Url;

use super::recorded_steps::RecordedSteps;
use super::setup::Setup;
use super::transcript::Transcript;
use crate::cdp::TabId;
use crate::commands::StepFacts;
use crate::error::Result;
use crate::files::Output;
use crate::page::{
    Button, DialogAnswer, HistoryMove, InputTarget, KeyEvent, Locator, Modifiers, Page, Point,
    SelectOption, Tabs,
};

/// A press and a release that are further apart than this, in pixels, are a drag.
const DRAG_THRESHOLD: f64 = 6.0;

/// The keys that do something in a text field even when they leave its text as it is.
const COMMAND_KEYS: [&str; 5] = ["Enter", "Tab", "Escape", "ArrowDown", "ArrowUp"];

/// The keys that, with Control or Meta, only edit a text field or move its caret.
const EDITING_KEYS: [&str; 13] = [
    "a",
    "c",
    "v",
    "x",
    "y",
    "z",
    "arrowleft",
    "arrowright",
    "home",
    "end",
    "backspace",
    "delete",
    "insert",
];

/// The kinds of field whose text can be typed as it reads, unlike that of a date.
const TYPED_FIELDS: [&str; 8] = [
    "text", "search", "email", "url", "tel", "password", "number", "textarea",
];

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

/// An element that got input, as it was before that input.
struct Located {
    element: InputTarget,
    locator: Locator,
    /// The page listens for the keys that are typed in it.
    follows_keys: bool,
}

impl Located {
    fn new(page: Page<'_>, element: InputTarget) -> Option<Self> {
        let locator = page.manual().locator_of(&element)?;
        Some(Self {
            element,
            locator,
            follows_keys: false,
        })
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
    press: Press,
    /// The element under the pointer. It is located at the press, which may change or remove it.
    on: Option<Located>,
}

#[derive(Default)]
pub struct Recorder {
    steps: RecordedSteps,
    held: Option<Held>,
    /// The field that is being typed in. It is kept so that it is located only once.
    field: Option<Located>,
    /// The ids of the tabs that a replay has, in its order. A replay starts with one tab, however
    /// many the session had.
    replay_tabs: Vec<TabId>,
    /// The ids of the session's tabs when `follow_tabs` last ran.
    session_tabs: Vec<TabId>,
    /// The history entries from before the recording, which a replay does not have.
    older_entries: Vec<u32>,
    /// One of them has been opened by its URL, so a replay's history is in another order.
    has_other_history: bool,
    /// The options that the open list had before it was opened.
    first_options: Vec<SelectOption>,
    has_scrolled: bool,
}

impl Recorder {
    /// Starts a recording with the steps that lead to the current page.
    pub fn start(page: Page<'_>) -> Self {
        let mut recorder = Self::default();
        recorder.add(&["open", &page.navigation().last_url()]);
        recorder.add_starting_state(page);
        recorder
    }

    /// Records what has been filled in on a page that a replay has just opened, and warns of what
    /// else it will lack.
    fn add_starting_state(&mut self, page: Page<'_>) {
        self.older_entries
            .extend(page.manual().other_history_entries());
        let start = page.manual().starting_state();
        for control in &start.filled {
            if let Some(locator) = page.manual().locator_of(control) {
                self.steps.add_on(&[&locator], &control.control.setting);
            }
        }
        if start.was_used {
            self.steps.warn(
                "The page had been used before the recording. A replay opens it afresh and fills \
                 in its fields, but repeats no earlier click",
            );
        }
        if start.has_storage || has_cookies(page) {
            self.steps.warn(
                "The site had cookies or stored data before the recording, perhaps a login. A \
                 replay has them only with --state or --profile",
            );
        }
    }

    /// Records a step that has no target.
    pub fn add(&mut self, words: &[&str]) {
        self.steps.add_on(&[], words);
    }

    /// Records a step that does nothing but lead to another page.
    pub fn navigate(&mut self, words: &[&str]) {
        self.steps.add_navigation(words);
    }

    /// Records `back` or `forward`, or else an `open` if a replay would come to another page by it.
    pub fn go_history(&mut self, command: &str, destination: &HistoryMove) {
        self.has_other_history |= self.older_entries.contains(&destination.entry);
        if self.has_other_history {
            self.navigate(&["open", &destination.url]);
        } else {
            self.navigate(&[command]);
        }
    }

    /// Notes that the tab was kept from going to the page that it had set out for.
    pub fn cancel_navigation(&mut self) {
        self.steps.cancel_navigation();
    }

    pub fn note_scroll(&mut self) {
        self.has_scrolled = true;
    }

    /// Notes that a button goes down, and records the hovering that showed its element. The click
    /// is recorded when the button is released.
    pub fn press(
        &mut self,
        page: Page<'_>,
        at: Point,
        press: Press,
        element: Option<&InputTarget>,
    ) {
        let mut on = None;
        if let Some(element) = element {
            for trigger in page.manual().hover_path(element) {
                if let Some(locator) = page.manual().locator_of(&trigger) {
                    self.steps.add_on(&[&locator], &["hover"]);
                }
            }
            on = Located::new(page, element.clone());
        }
        self.held = Some(Held {
            from: at,
            press,
            on,
        });
    }

    /// Records a click whose release the page did not get.
    pub fn release_unsent(&mut self, page: Page<'_>) {
        if let Some(from) = self.held.as_ref().map(|held| held.from) {
            let _ = self.release(page, from, || Ok(()));
        }
    }

    /// Records a click or a drag. `send` passes the release on to the page.
    pub fn release(
        &mut self,
        page: Page<'_>,
        at: Point,
        send: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let Some(Held { from, press, on }) = self.held.take() else {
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
            (Some(source), Some(destination)) => self
                .steps
                .add_on(&[&source.locator, &destination], &["drag"]),
            (Some(clicked), None) if !clicked.needs_coordinates(is_drag) => {
                let words = match clicked.changed_setting(page) {
                    Some(setting) if !setting.is_empty() => setting,
                    _ => press.click_words(),
                };
                self.steps.add_on(&[&clicked.locator], &words);
            }
            _ => {
                if self.has_scrolled {
                    self.steps.warn(
                        "Scrolling is not recorded, so a replay's `mouse` steps may land elsewhere",
                    );
                }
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
        if focused.is_none() {
            self.steps
                .warn("Some keys were left out, because the page did not say where they went");
        }
        let is_command_key = event.is_some_and(is_command);
        self.field = self.locate_field(page, focused);

        let sent = send();
        if let Some(field) = &self.field
            && let Some(setting) = field.changed_setting(page)
        {
            // Enter may send a text and clear its field, or choose a suggestion. That is the page's
            // doing, and a replay has to press the key. Only a new line is the key's own edit.
            let adds_line = line_breaks(&setting) > line_breaks(&field.element.control.setting);
            if !takes_text || !is_command_key || adds_line {
                self.steps.add_on(&[&field.locator], &setting);
                if field.follows_keys {
                    self.steps.type_last_fill();
                }
                return sent;
            }
        }
        if let Some(event) = event
            && (!takes_text || is_command_key)
        {
            let mut keys = Modifiers(event.modifiers).names();
            keys.push(if key == " " { "Space" } else { key });
            self.add(&["press", &keys.join("+")]);
        } else if event.is_none() && !takes_text {
            self.steps.warn("A paste outside any field was left out");
        }
        sent
    }

    /// Returns the focused element with its locator, if it has a state that a step can set.
    fn locate_field(&mut self, page: Page<'_>, focused: Option<InputTarget>) -> Option<Located> {
        let element = focused.filter(|element| !element.control.setting.is_empty())?;
        match self.field.take() {
            Some(last) if element.is(&last.element) => Some(Located { element, ..last }),
            _ => {
                let mut field = Located::new(page, element)?;
                field.follows_keys = TYPED_FIELDS.contains(&field.locator.field.as_str())
                    && page.manual().follows_keys(&field.element);
                Some(field)
            }
        }
    }

    /// Notes that a `<select>`'s list opens. `select` is as it was before.
    pub fn open_list(&mut self, select: &InputTarget) {
        self.held = None;
        self.first_options = select.control.options.clone().unwrap_or_default();
    }

    /// Records the choice of a `<select>`'s option.
    pub fn pick(&mut self, page: Page<'_>, select: &InputTarget, option: &SelectOption) {
        let Some(locator) = page.manual().locator_of(select) else {
            return self
                .steps
                .warn("A choice was left out, because its list could not be named");
        };
        if !self.first_options.iter().any(|it| it.value == option.value) {
            // The page loads its options only when the list is about to be used.
            self.steps.add_on(&[&locator], &["focus"]);
        }
        self.steps.add_on(&[&locator], &["select", &option.value]);
    }

    /// Records the answer to a dialog of this type. For a login, its text is the password of `user`.
    pub fn answer(&mut self, kind: &str, answer: &DialogAnswer, user: &str) {
        match (kind, answer.accept, answer.text.as_deref()) {
            ("login", true, Some(password)) => self.steps.add_login(user, password),
            ("beforeunload", false, _) => self.cancel_navigation(),
            ("prompt", true, Some(text)) => {
                self.steps.add_answer(&["dialog", "accept", "--", text])
            }
            ("confirm" | "prompt", true, _) => self.steps.add_answer(&["dialog", "accept"]),
            ("confirm" | "prompt", false, _) => self.steps.add_answer(&["dialog", "dismiss"]),
            _ => {}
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
    pub fn select_tab(&mut self, page: Page<'_>, id: &TabId) {
        match self.replay_index(id) {
            Some(index) => self.add(&["tab", "select", &index.to_string()]),
            None => {
                self.replay_tabs.push(id.clone());
                self.add(&["tab", "new", &page.navigation().last_url()]);
                self.add_starting_state(page);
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
        self.steps.outline()
    }

    /// Saves the steps as a commands file and as a Playwright test.
    pub fn save(&self, setup: &Setup, output: &Output) -> Result<Recording> {
        let mut transcript = Transcript::from_page();
        let mut warnings = self.steps.warnings();
        for (draft, locators) in self.steps.drafts() {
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
        let test = transcript.test(setup, mask);
        warnings.extend(test.warning());
        let test = save("test", "spec.mjs", test.text())?;
        warnings.extend(transcript.placeholder_warnings());
        Ok(Recording {
            commands,
            test,
            warnings,
        })
    }
}

/// Returns true if a key may do something in a text field besides editing it.
fn is_command(event: &KeyEvent) -> bool {
    let key = event.key.as_str();
    let is_function_key = key.len() > 1 && key.starts_with('F');
    let is_shortcut = event.is_shortcut() && !EDITING_KEYS.contains(&key.to_lowercase().as_str());
    COMMAND_KEYS.contains(&key) || is_function_key || is_shortcut
}

/// Returns true if the browser has a cookie for the current page's host.
fn has_cookies(page: Page<'_>) -> bool {
    let url = Url::parse(&page.navigation().last_url()).ok();
    let Some(host) = url.as_ref().and_then(Url::host_str) else {
        return false;
    };
    let cookies = page.storage().jar().all(page.deadline).unwrap_or_default();
    cookies.iter().any(|cookie| {
        let domain = &cookie.domain;
        host == domain.trim_start_matches('.')
            || (domain.starts_with('.') && host.ends_with(domain))
    })
}

fn line_breaks(words: &[String]) -> usize {
    words.concat().matches('\n').count()
}
