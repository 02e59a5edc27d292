//! What each step caused, and what the caller should be warned of.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use crate::deadline::lock;
use crate::page::Tabs;

/// How many effects of a kind one step reports, and how many warnings a call.
const MOST: usize = 10;

use crate::page::Effects;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::page) enum Effect {
    Navigated,
    Dialogs,
    OpenedTabs,
    Downloads,
    PageErrors,
    FailedRequests,
    Blocked,
    Announced,
}

impl Effect {
    fn name(self) -> &'static str {
        match self {
            Self::Navigated => "navigated",
            Self::Dialogs => "dialogs",
            Self::OpenedTabs => "opened_tabs",
            Self::Downloads => "downloads",
            Self::PageErrors => "page_errors",
            Self::FailedRequests => "failed_requests",
            Self::Blocked => "blocked",
            Self::Announced => "announced",
        }
    }
}

#[derive(Default)]
pub(in crate::page) struct Journal {
    /// The step that is running.
    pub step: usize,
    /// The last step that acted. Whatever happens is put down to it until the next one does.
    pub cause: usize,
    /// That step sent input or ran a script, as opposed to opening a page.
    pub acted: bool,
    entries: BTreeMap<(usize, Effect), Vec<Value>>,
    warnings: Vec<String>,
}

impl Journal {
    pub fn add(&mut self, effect: Effect, value: impl Into<Value>) {
        self.add_for(self.cause, effect, value.into());
    }

    /// For what ends after later steps have begun, such as a slow request.
    pub fn add_for(&mut self, cause: usize, effect: Effect, value: Value) {
        let values = self.entries.entry((cause, effect)).or_default();
        if effect == Effect::Navigated {
            values.clear();
        }
        if effect != Effect::Dialogs && values.contains(&value) {
            return;
        }
        if values.len() < MOST || effect == Effect::Downloads {
            values.push(value);
        } else {
            self.warn(format!(
                "There were more {} than the {MOST} that are listed",
                effect.name()
            ));
        }
    }

    /// Leaves out what a step's own value already says.
    pub fn retract(&mut self, effect: Effect, which: impl Fn(&Value) -> bool) {
        if let Some(values) = self.entries.get_mut(&(self.step, effect)) {
            values.retain(|value| !which(value));
        }
    }

    /// Takes back an effect that was put down to the wrong step.
    pub fn forget(&mut self, effect: Effect, value: &Value) {
        if let Some(values) = self.entries.get_mut(&(self.cause, effect)) {
            values.retain(|other| other != value);
        }
    }

    pub fn warn(&mut self, warning: String) {
        if self.warnings.len() < 2 * MOST && !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }
}

impl Tabs {
    /// The effects since the last time, by step.
    pub fn take_effects(&self) -> BTreeMap<usize, Effects> {
        let mut state = lock(&self.state);
        let mut by_step = BTreeMap::<usize, Map<String, Value>>::new();
        for ((step, effect), mut values) in std::mem::take(&mut state.journal.entries) {
            if effect == Effect::OpenedTabs {
                values = values
                    .iter()
                    .filter_map(|id| state.tab_entry(id.as_str()?))
                    .collect();
            }
            if !values.is_empty() {
                let value = if effect == Effect::Navigated {
                    values.remove(0)
                } else {
                    values.into()
                };
                by_step
                    .entry(step)
                    .or_default()
                    .insert(effect.name().into(), value);
            }
        }
        by_step
            .into_iter()
            .map(|(step, effects)| {
                (
                    step,
                    serde_json::from_value(effects.into()).unwrap_or_default(),
                )
            })
            .collect()
    }

    pub fn take_warnings(&self) -> Vec<String> {
        std::mem::take(&mut lock(&self.state).journal.warnings)
    }
}
