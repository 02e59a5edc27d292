//! Records what each step caused, and what the caller should be warned of.

use std::collections::BTreeMap;
use std::mem::discriminant;

use crate::cdp::TabId;
use crate::page::effects::{AnsweredDialog, Effects, FailedRequest, OpenedTab};

/// How many effects of one kind a step reports. Downloads have no limit.
const MAX_EFFECTS: usize = 10;

const TOO_MANY_EFFECTS: &str = "There were more";

/// How many warnings a call reports.
const MAX_WARNINGS: usize = 20;

/// One thing that a step caused.
#[derive(PartialEq)]
pub enum Effect {
    Navigated(String),
    Dialog(AnsweredDialog),
    /// A new tab. Its index and URL are looked up when the result is made, since both may change.
    OpenedTab(TabId),
    Download(String),
    PageError(String),
    FailedRequest(FailedRequest),
    Blocked(String),
    Announced(String),
}

impl Effect {
    /// Returns the field of a result's `effects` that lists this kind.
    fn field_name(&self) -> &'static str {
        match self {
            Self::Navigated(_) => "navigated",
            Self::Dialog(_) => "dialogs",
            Self::OpenedTab(_) => "opened_tabs",
            Self::Download(_) => "downloads",
            Self::PageError(_) => "page_errors",
            Self::FailedRequest(_) => "failed_requests",
            Self::Blocked(_) => "blocked",
            Self::Announced(_) => "announced",
        }
    }
}

#[derive(Default)]
pub struct Journal {
    /// The number of the step that is running.
    running_step: usize,
    /// The number of the last step that acted or navigated. Whatever happens is attributed to it.
    causing_step: usize,
    /// That step sent input or ran a script, as opposed to opening a page.
    has_acted: bool,
    effects: BTreeMap<usize, Vec<Effect>>,
    warnings: Vec<String>,
}

impl Journal {
    pub fn enter_step(&mut self, step: usize) {
        self.running_step = step;
    }

    /// Attributes what happens from now on to the running step. Returns true the first time that
    /// the step does this.
    pub fn begin_action(&mut self) -> bool {
        self.has_acted = true;
        std::mem::replace(&mut self.causing_step, self.running_step) != self.running_step
    }

    pub fn causing_step(&self) -> usize {
        self.causing_step
    }

    /// Returns true if a step has sent input or run a script since a page was last opened.
    pub fn has_acted(&self) -> bool {
        self.has_acted
    }

    pub fn clear_acted(&mut self) {
        self.has_acted = false;
    }

    pub fn add(&mut self, effect: Effect) {
        self.add_for(self.causing_step, effect);
    }

    /// Records an effect of an earlier step, such as the end of a slow request. Only a step's last
    /// navigation is kept, and only dialogs may repeat.
    pub fn add_for(&mut self, step: usize, effect: Effect) {
        let effects = self.effects.entry(step).or_default();
        let is_same_kind = |other: &Effect| discriminant(other) == discriminant(&effect);
        if matches!(effect, Effect::Navigated(_)) {
            effects.retain(|other| !is_same_kind(other));
        }
        if !matches!(effect, Effect::Dialog(_)) && effects.contains(&effect) {
            return;
        }
        let count = effects.iter().filter(|other| is_same_kind(other)).count();
        if count < MAX_EFFECTS || matches!(effect, Effect::Download(_)) {
            effects.push(effect);
        } else {
            let name = effect.field_name();
            self.warn(format!(
                "{TOO_MANY_EFFECTS} {name} than the {MAX_EFFECTS} that are listed"
            ));
        }
    }

    /// Returns what the running step has caused so far.
    pub fn running_effects(&self) -> &[Effect] {
        self.effects
            .get(&self.running_step)
            .map_or(&[], Vec::as_slice)
    }

    /// Removes effects of the running step that its own value already reports.
    pub fn retract(&mut self, is_redundant: impl Fn(&Effect) -> bool) {
        if let Some(effects) = self.effects.get_mut(&self.running_step) {
            effects.retain(|effect| !is_redundant(effect));
        }
    }

    /// Removes an effect that was attributed to the last action, but was none of its doing.
    pub fn remove(&mut self, effect: &Effect) {
        if let Some(effects) = self.effects.get_mut(&self.causing_step) {
            effects.retain(|other| other != effect);
        }
    }

    /// Removes the effects of every step but those to keep, and the warnings that there were more.
    pub fn retain_effects(&mut self, keep: impl Fn(&Effect) -> bool) {
        for effects in self.effects.values_mut() {
            effects.retain(&keep);
        }
        self.warnings
            .retain(|warning| !warning.starts_with(TOO_MANY_EFFECTS));
    }

    pub fn warn(&mut self, warning: impl Into<String>) {
        let warning = warning.into();
        if self.warnings.len() < MAX_WARNINGS && !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    /// Returns true if the call already has a warning that starts with these words.
    pub fn has_warning(&self, start: &str) -> bool {
        self.warnings
            .iter()
            .any(|warning| warning.starts_with(start))
    }

    pub fn take_warnings(&mut self) -> Vec<String> {
        std::mem::take(&mut self.warnings)
    }

    pub fn take_effects(&mut self) -> BTreeMap<usize, Vec<Effect>> {
        std::mem::take(&mut self.effects)
    }
}

/// Groups each step's effects by kind. A tab that `describe_tab` no longer knows is left out.
pub fn summarize(
    recorded: BTreeMap<usize, Vec<Effect>>,
    describe_tab: impl Fn(&TabId) -> Option<OpenedTab>,
) -> BTreeMap<usize, Effects> {
    let mut by_step = BTreeMap::new();
    for (step, list) in recorded {
        let mut effects = Effects::default();
        for effect in list {
            match effect {
                Effect::Navigated(url) => effects.navigated = Some(url),
                Effect::Dialog(dialog) => effects.dialogs.push(dialog),
                Effect::OpenedTab(tab) => effects.opened_tabs.extend(describe_tab(&tab)),
                Effect::Download(path) => effects.downloads.push(path),
                Effect::PageError(message) => effects.page_errors.push(message),
                Effect::FailedRequest(request) => effects.failed_requests.push(request),
                Effect::Blocked(url) => effects.blocked.push(url),
                Effect::Announced(text) => effects.announced.push(text),
            }
        }
        if !effects.is_empty() {
            by_step.insert(step, effects);
        }
    }
    by_step
}
