//! Selects the text of an element, or some words in it (`js/isolated/forms/select-text.js`).

use super::forms::Forms;
use crate::error::Result;
use crate::page::target::parse::Target;

impl Forms<'_> {
    /// Selects the first occurrence of the words in a target, or with `None` all its text.
    pub fn select_text(&self, target: &Target, words: Option<&str>) -> Result<()> {
        let count: usize = self.targets.act(target, |element| {
            self.tab.mark_cause();
            let (document, scope) = element.inside()?;
            document.call("selectText", (scope, words))
        })?;
        if count > 1 {
            self.tab.warn(format!(
                "The words occur {count} times in {target}, and the first was selected"
            ));
        }
        Ok(())
    }
}
