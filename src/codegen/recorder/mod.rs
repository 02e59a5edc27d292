//! Turns what a person does in the dashboard into the steps that would do it again.
//!
//! Input arrives as presses, releases and keys. The recorder inspects the control before and after
//! each, and prefers a step that sets the resulting state (`fill`, `check`, `select`) to one that
//! repeats the input, because that also holds on a page that starts out differently. What no step
//! can repeat becomes a warning.

mod keys;
mod located;
mod pointer;

use std::path::PathBuf;

use serde::Serialize;
use url::Url;

use super::recorded_steps::RecordedSteps;
use super::setup::Setup;
use super::transcript::Transcript;
use crate::cdp::TabId;
use crate::commands::StepFacts;
use crate::error::Result;
use crate::files::Output;
use crate::page::{DialogAnswer, HistoryMove, InputTarget, Page, SelectOption, Tabs};
use located::Located;
use pointer::Held;
pub use pointer::Press;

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
                .warn("A choice was left out, because no target could be found for its list");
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

/// Returns true if the browser has a cookie for the current page's host.
fn has_cookies(page: Page<'_>) -> bool {
    let url = Url::parse(&page.navigation().last_url()).ok();
    let Some(host) = url.as_ref().and_then(Url::host_str) else {
        return false;
    };
    let cookies = page.storage().jar().all(page.deadline).unwrap_or_default();
    cookies.iter().any(|cookie| cookie.is_for(host))
}
