//! Turns what a person does into the steps that would do it again.

use serde_json::{Value, json};

use super::{StepFacts, Transcript, playwright_test};
use crate::commands::{Secrets, Step};
use crate::config::Settings;
use crate::error::Result;
use crate::files::Output;
use crate::page::{
    Button, DialogAnswer, InputTarget, KeyEvent, Locator, Locators, Modifiers, Page, Point, Tabs,
};

/// A press and a release that are further apart than this, in pixels, are a drag.
const SLACK: f64 = 6.0;

/// In a text field these do something even though they leave the text as it is.
const FIELD_KEYS: [&str; 5] = ["Enter", "Tab", "Escape", "ArrowDown", "ArrowUp"];

const SILENT_KEYS: [&str; 9] = [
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

struct RecordedStep {
    words: Vec<String>,
    locators: Locators,
}

#[derive(Default)]
pub struct Recorder {
    deeds: Vec<RecordedStep>,
    /// Where the button went down, and on what. It is located then, since the press may change it.
    pressed: Option<(Point, Option<(InputTarget, Locator)>)>,
    /// The field that is being typed in.
    field: Option<(InputTarget, Locator)>,
    /// The tabs that a replay has, in its order. It starts with one, however many the session had.
    tabs: Vec<String>,
    /// The session's tabs when they were last counted.
    known_tabs: Vec<String>,
}

impl Recorder {
    pub fn starting_at(url: &str) -> Self {
        let mut recorder = Self::default();
        recorder.add(&["open", url]);
        recorder
    }

    pub fn add(&mut self, words: &[&str]) {
        self.deeds.push(RecordedStep {
            words: words.iter().map(|word| (*word).into()).collect(),
            locators: Locators::new(),
        });
    }

    /// The targets go after the first word. Of several values in a row for one field, the last stands.
    fn add_on(&mut self, targets: &[&Locator], words: &[String]) {
        let Some((command, rest)) = words.split_first() else {
            return;
        };
        let named = targets.iter().map(|target| target.portable.clone());
        let words: Vec<_> = [command.clone()]
            .into_iter()
            .chain(named)
            .chain(rest.iter().cloned())
            .collect();
        let replaced = |last: &mut RecordedStep| match (last.words[0].as_str(), command.as_str()) {
            ("fill" | "click", "fill") | ("select", "select") | ("click", "dblclick") => {
                last.words.get(1) == words.get(1)
            }
            _ => false,
        };
        self.deeds.pop_if(replaced);
        let locators = targets
            .iter()
            .map(|target| (target.portable.clone(), (*target).clone()))
            .collect();
        self.deeds.push(RecordedStep { words, locators });
    }

    pub fn press(&mut self, page: Page<'_>, at: Point, subject: Option<&InputTarget>) {
        self.pressed = Some((
            at,
            subject.and_then(|subject| Some((subject.clone(), page.manual().locator_of(subject)?))),
        ));
    }

    /// `click` is the button, which click in a row it is, and the modifiers.
    pub fn release(
        &mut self,
        page: Page<'_>,
        at: Point,
        click: (Button, u8, u32),
        send: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let Some((from, pressed)) = self.pressed.take() else {
            return send();
        };
        let (button, count, modifiers) = click;
        let dragged = (from.x - at.x).hypot(from.y - at.y) > SLACK;
        let other = |under: &InputTarget| {
            pressed
                .as_ref()
                .is_some_and(|(subject, _)| !subject.is(under))
        };
        let onto = dragged
            .then(|| page.manual().target_at(Some(at), true).filter(other))
            .flatten()
            .and_then(|it| page.manual().locator_of(&it));
        let sent = send();
        let name = json!(button).as_str().unwrap_or_default().to_owned();
        match (pressed, onto) {
            (Some((_, source)), Some(onto)) => self.add_on(&[&source, &onto], &["drag".into()]),
            (Some((subject, target)), None) if !needs_points(&subject, &target, dragged) => {
                let now = page
                    .manual()
                    .inspect_again(&subject)
                    .map(|now| now.setting)
                    .filter(|now| *now != subject.control.setting);
                let mut words = vec![if count == 2 { "dblclick" } else { "click" }.to_owned()];
                if count != 2 {
                    words.extend((button != Button::Left).then(|| format!("--button={name}")));
                    words.extend((modifiers != 0).then(|| {
                        format!("--modifiers={}", Modifiers(modifiers).names().join(","))
                    }));
                }
                self.add_on(
                    &[&target],
                    &now.filter(|now| !now.is_empty()).unwrap_or(words),
                );
            }
            _ => {
                for (Point { x, y }, action) in [(from, "down"), (at, "up")] {
                    self.add(&[
                        "mouse",
                        "move",
                        &x.round().to_string(),
                        &y.round().to_string(),
                    ]);
                    self.add(&["mouse", action, &name]);
                }
            }
        }
        sent
    }

    /// A key, or without one a paste. What changes a field is recorded as the value that it leaves.
    pub fn enter(
        &mut self,
        page: Page<'_>,
        stroke: Option<&KeyEvent>,
        send: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let key = stroke.map_or("", |stroke| &stroke.key);
        if SILENT_KEYS.contains(&key) {
            return send();
        }
        let subject = page.manual().target_at(None, false);
        // What could not be looked at may be a password's field.
        let takes_text = subject
            .as_ref()
            .is_none_or(|subject| subject.control.takes_text);
        let subject = subject.filter(|subject| !subject.control.setting.is_empty());
        let known = self
            .field
            .take()
            .filter(|(last, _)| subject.as_ref().is_some_and(|subject| subject.is(last)));
        self.field = subject.and_then(|it| {
            known
                .map(|(_, target)| target)
                .or_else(|| page.manual().locator_of(&it))
                .map(|target| (it, target))
        });
        let sent = send();
        let changed = self.field.as_ref().and_then(|(subject, target)| {
            let (was, now) = (
                &subject.control.setting,
                page.manual().inspect_again(subject)?.setting,
            );
            // Enter may send a text and clear its field, or take a suggestion. Only a new line is the field's own.
            let lines = |setting: &[String]| setting.concat().matches('\n').count();
            let is_own = !takes_text || !FIELD_KEYS.contains(&key) || lines(&now) > lines(was);
            (now != *was && is_own).then(|| (target.clone(), now))
        });
        match (changed, stroke) {
            (Some((target, setting)), _) => self.add_on(&[&target], &setting),
            (None, Some(stroke)) if !takes_text || FIELD_KEYS.contains(&key) => {
                let mut keys = Modifiers(stroke.modifiers).names();
                keys.push(if key == " " { "Space" } else { key });
                self.add(&["press", &keys.join("+")]);
            }
            _ => {}
        }
        sent
    }

    pub fn pick(&mut self, page: Page<'_>, select: &InputTarget, index: usize) {
        let value = select
            .control
            .options
            .as_ref()
            .and_then(|options| options[index]["value"].as_str());
        if let Some((target, value)) = page.manual().locator_of(select).zip(value) {
            self.add_on(&[&target], &["select".into(), value.into()]);
        }
    }

    /// The answer goes before the step that opened the dialog.
    pub fn answer(&mut self, answer: &DialogAnswer) {
        let words = ["dialog", if answer.accept { "accept" } else { "dismiss" }]
            .map(String::from)
            .into_iter();
        let text = answer
            .text
            .iter()
            .filter(|_| answer.accept)
            .flat_map(|text| ["--".into(), text.clone()]);
        let deed = RecordedStep {
            words: words.chain(text).collect(),
            locators: Locators::new(),
        };
        self.deeds.insert(self.deeds.len().saturating_sub(1), deed);
    }

    /// A tab that has opened since the last time opens in a replay too.
    pub fn follow_tabs(&mut self, tabs: &Tabs) {
        let (all, current) = tabs.ids();
        if self.known_tabs.is_empty() {
            self.tabs = vec![current];
        } else {
            self.tabs.retain(|id| all.contains(id));
            self.tabs.extend(
                all.iter()
                    .filter(|id| !self.known_tabs.contains(id))
                    .cloned(),
            );
        }
        self.known_tabs = all;
    }

    /// A replay has to open a tab that is older than the recording.
    pub fn select_tab(&mut self, id: &str, url: &str) {
        match self.tabs.iter().position(|tab| tab == id) {
            Some(index) => self.add(&["tab", "select", &index.to_string()]),
            None => {
                self.tabs.push(id.into());
                self.add(&["tab", "new", url]);
            }
        }
    }

    pub fn close_tab(&mut self, id: &str) {
        if let Some(index) = self.tabs.iter().position(|tab| tab == id) {
            self.add(&["tab", "close", &index.to_string()]);
        }
    }

    /// Each step without the text that it enters.
    pub fn outline(&self) -> Vec<String> {
        let shown = |deed: &RecordedStep| {
            if deed.words[0] == "fill" {
                deed.words[..2].join(" ")
            } else {
                deed.words.join(" ")
            }
        };
        self.deeds.iter().map(shown).collect()
    }

    /// Saves the `commands` and the `test`. Gives the `file` and the `text` of each, and `warnings`.
    pub fn save(&self, settings: &Settings, output: &Output) -> Result<Value> {
        let (mut transcript, mut warnings) = (Transcript::default(), Vec::new());
        for RecordedStep { words, locators } in &self.deeds {
            // With no secrets declared, a text that names one is refused, and so cannot be filled in by a replay.
            match Step::from_words(words.clone(), &Secrets::default()) {
                Ok(step) => transcript.add(&step, locators.clone(), StepFacts::default()),
                Err(_) => warnings.push(format!(
                    "A `{}` was left out: no step can express it",
                    words[0]
                )),
            }
        }
        warnings.extend(transcript.password_warning());
        let save = |kind, extension, text: &str| {
            output
                .save_text(None, kind, extension, text)
                .map(|file| json!({"file": file, "text": text}))
        };
        let commands = save("steps", "json", &transcript.commands(settings))?;
        let test = save(
            "test",
            "spec.mjs",
            &playwright_test::test(&transcript, settings, output.mask()).0,
        )?;
        Ok(json!({"commands": commands, "test": test, "warnings": warnings}))
    }
}

/// Whether it matters where in its element a gesture went. A hand that slips on a button still clicks it.
fn needs_points(subject: &InputTarget, target: &Locator, dragged: bool) -> bool {
    match target.field.as_str() {
        "canvas" | "body" | "html" => true,
        "a" | "button" | "submit" => false,
        _ => dragged && subject.control.setting.is_empty(),
    }
}
