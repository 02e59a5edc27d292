//! An element that a person's input went to, with the target that a replay finds it by.

use crate::page::{InputTarget, Locator, Page};

/// An element that got input, as it was before that input.
pub(super) struct Located {
    pub element: InputTarget,
    pub locator: Locator,
    /// The page listens for the keys that are typed in it.
    pub follows_keys: bool,
}

impl Located {
    pub fn new(page: Page<'_>, element: InputTarget) -> Option<Self> {
        let locator = page.manual().locator_of(&element)?;
        Some(Self {
            element,
            locator,
            follows_keys: false,
        })
    }

    /// Returns the words of the step that gives the control its present state, if that has changed.
    pub fn changed_setting(&self, page: Page<'_>) -> Option<Vec<String>> {
        let setting = page.manual().inspect_again(&self.element)?.setting;
        (setting != self.element.control.setting).then_some(setting)
    }

    /// Returns true if it matters where in the element a gesture went, so that it has to be recorded
    /// by coordinates. A pointer that slips on a button still clicks it.
    pub fn needs_coordinates(&self, is_drag: bool) -> bool {
        match self.locator.field.as_str() {
            "canvas" | "body" | "html" => true,
            "a" | "button" | "submit" => false,
            _ => is_drag && self.element.control.setting.is_empty(),
        }
    }
}
