//! The steps that a person's input has been turned into so far, and what they cannot repeat.

use crate::commands::Draft;
use crate::page::{Locator, Locators};

struct RecordedStep {
    draft: Draft,
    locators: Locators,
    /// The `set credentials` for the login that the step led to.
    login: Option<Draft>,
    /// The `dialog` step for the first dialog that the step opened.
    answer: Option<Draft>,
    /// The step does nothing but lead to another page.
    is_navigation: bool,
    /// The step is a `fill` that has to be replayed with keys.
    is_typed: bool,
}

#[derive(Default)]
pub struct RecordedSteps {
    steps: Vec<RecordedStep>,
    warnings: Vec<String>,
}

impl RecordedSteps {
    /// Adds a step on some elements. It replaces the last step if it makes that unnecessary.
    pub fn add_on(&mut self, targets: &[&Locator], words: &[impl AsRef<str>]) {
        let portable = targets.iter().map(|target| target.portable.as_str());
        let Some(draft) = Draft::new(words, portable) else {
            return;
        };
        self.steps.pop_if(|last| {
            last.answer.is_none() && last.login.is_none() && draft.supersedes(&last.draft)
        });
        let locators = targets
            .iter()
            .map(|&target| (target.portable.clone(), target.clone()))
            .collect();
        self.steps.push(RecordedStep {
            draft,
            locators,
            login: None,
            answer: None,
            is_navigation: false,
            is_typed: false,
        });
    }

    /// Adds a step that does nothing but lead to another page.
    pub fn add_navigation(&mut self, words: &[&str]) {
        self.add_on(&[], words);
        if let Some(last) = self.steps.last_mut() {
            last.is_navigation = true;
        }
    }

    /// Notes that the last step did not get to its page.
    pub fn cancel_navigation(&mut self) {
        if self.steps.pop_if(|last| last.is_navigation).is_none() {
            self.warn_of_last(
                "began to load a page that you stopped. A replay will load that page",
            );
        }
    }

    /// Has the last step, a `fill`, replayed with keys.
    pub fn type_last_fill(&mut self) {
        if let Some(last) = self.steps.last_mut() {
            last.is_typed = true;
        }
    }

    /// Adds the answer to a dialog that the last step opened. A step can have only one.
    pub fn add_answer(&mut self, words: &[&str]) {
        match self.steps.last_mut() {
            Some(last) if last.answer.is_none() => last.answer = Draft::new(words, []),
            _ => self.warn_of_last(
                "opened more than one dialog. A replay gives your answer to the first, and \
                 dismisses the others unless it has --dialog accept",
            ),
        }
    }

    /// Adds the login that the last step led to, in place of an earlier try.
    pub fn add_login(&mut self, user: &str, password: &str) {
        let login = Draft::new(&["set", "credentials", user, password], []);
        // A reload asks for the login that the step before it needed too.
        let mut latest_first = self.steps.iter_mut().rev();
        if let Some(step) = latest_first.find(|step| step.draft.name() != "reload") {
            step.login = login;
        }
    }

    pub fn warn(&mut self, warning: &str) {
        if !self.warnings.iter().any(|earlier| earlier == warning) {
            self.warnings.push(warning.into());
        }
    }

    fn warn_of_last(&mut self, predicate: &str) {
        if let Some(last) = self.steps.last() {
            self.warn(&format!("`{}` {predicate}", last.draft.outline()));
        }
    }

    pub fn warnings(&self) -> Vec<String> {
        self.warnings.clone()
    }

    /// Returns the steps of a replay, each with what its targets stand for.
    pub fn drafts(&self) -> Vec<(Draft, &Locators)> {
        let mut drafts = Vec::new();
        for step in &self.steps {
            let mut own = Vec::from_iter(step.login.clone());
            own.extend(step.answer.clone());
            if step.is_typed {
                own.extend(step.draft.with_keys());
            } else {
                own.push(step.draft.clone());
            }
            drafts.extend(own.into_iter().map(|draft| (draft, &step.locators)));
        }
        drafts
    }

    /// Returns each step on one line, without the text that it puts into a field.
    pub fn outline(&self) -> Vec<String> {
        let drafts = self.drafts();
        drafts.iter().map(|(draft, _)| draft.outline()).collect()
    }
}
