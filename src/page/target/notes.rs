//! The locators that are noted while a step runs, for a transcript or a generated test.

use std::collections::HashMap;
use std::sync::Mutex;

use super::parse::Target;
use crate::deadline::lock;

/// What a target stood for, in terms that also hold in another browser.
#[derive(Clone, Debug)]
pub struct Locator {
    /// A target for the element that has no ref in it.
    pub portable: String,
    /// The JavaScript that follows `page` in Playwright, such as `.getByRole("button")`.
    pub playwright: String,
    /// An input's type, or else the element's tag.
    pub field: String,
}

/// The locators of a step, by its targets as they were written.
pub type Locators = HashMap<String, Locator>;

/// The key among a step's locators of a password field that got text through the focus.
pub const FOCUSED_PASSWORD: &str = "input:focus";

/// How much of each locator is wanted. Each part costs calls to the page.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Detail {
    #[default]
    Whole,
    /// [`Locator::portable`] is left empty.
    Playwright,
}

/// It holds nothing unless the running step is being recorded.
#[derive(Default)]
pub struct LocatorNotes(Mutex<Option<(Locators, Detail)>>);

impl LocatorNotes {
    /// Starts noting the locators of a step, or with `None` stops.
    pub fn start(&self, detail: Option<Detail>) {
        *lock(&self.0) = detail.map(|detail| (Locators::new(), detail));
    }

    /// Stops noting, and returns what has been noted.
    pub fn take(&self) -> Locators {
        lock(&self.0)
            .take()
            .map(|(noted, _)| noted)
            .unwrap_or_default()
    }

    /// Returns true if the next match will be noted, so that a search may describe it at once.
    pub fn wants_next_match(&self) -> bool {
        lock(&self.0)
            .as_ref()
            .is_some_and(|(noted, _)| noted.is_empty())
    }

    /// Returns the detail in which locators are being noted, if they are.
    pub fn detail(&self) -> Option<Detail> {
        lock(&self.0).as_ref().map(|(_, detail)| *detail)
    }

    pub fn has(&self, target: &Target) -> bool {
        lock(&self.0)
            .as_ref()
            .is_some_and(|(noted, _)| noted.contains_key(target.as_str()))
    }

    pub fn insert(&self, target: &Target, locator: Locator) {
        if let Some((noted, _)) = &mut *lock(&self.0) {
            noted.insert(target.as_str().into(), locator);
        }
    }
}
