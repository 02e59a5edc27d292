//! Makes one clipboard of two: the person's own, and that of the browser which they control.
//!
//! A paste takes whichever was written last. We learn that the browser's was written by comparing it
//! with what it held when the person's own could last have changed.

use crate::error::Result;
use crate::page::Page;

#[derive(Default)]
pub struct SharedClipboard {
    /// What the browser's clipboard held then. It is read at the next click or key.
    baseline: Option<String>,
}

impl SharedClipboard {
    /// Notes that the person's own clipboard may have been written.
    pub fn reset(&mut self) {
        self.baseline = None;
    }

    /// Gets ready for an input that may write to the browser's clipboard.
    pub fn prepare(&mut self, page: Page<'_>) {
        if self.baseline.is_none() {
            self.baseline = page.forms().read_clipboard().ok();
        }
    }

    /// Presses the keys for Copy or Cut with `send`. Returns the text, if any was copied.
    pub fn copy(
        &mut self,
        page: Page<'_>,
        send: impl FnOnce() -> Result<()>,
    ) -> Result<Option<String>> {
        let focused = page.manual().target_at(None, false);
        let had_selection = focused.is_some_and(|target| target.control.has_selection);
        send()?;
        let Ok(text) = page.forms().read_clipboard() else {
            return Ok(None);
        };
        if text.is_empty() || !(had_selection || self.has_changed(&text)) {
            return Ok(None);
        }
        // The browser's is now the newer one, even if it held the same text before.
        self.baseline = Some(String::new());
        Ok(Some(text))
    }

    /// Returns true if a paste should come from the browser's clipboard. It also does if both hold
    /// the same text, because only that one has the formatting.
    pub fn prefers_browser(&self, page: Page<'_>, own_text: &str) -> bool {
        page.forms()
            .read_clipboard()
            .is_ok_and(|text| text == own_text || self.has_changed(&text))
    }

    fn has_changed(&self, text: &str) -> bool {
        self.baseline.as_ref().is_some_and(|before| before != text)
    }
}
