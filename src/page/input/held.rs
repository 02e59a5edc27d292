//! Releases what a list of steps left down because it failed before its `keyup` or `mouse up`.

use super::keys::Key;
use super::mouse::Mouse;
use super::pointer::Button;

/// The keys and the mouse button that steps have left down.
#[derive(Default)]
pub struct HeldInput {
    keys: Vec<Key>,
    button: Option<Button>,
}

impl Mouse<'_> {
    pub fn held_input(&self) -> HeldInput {
        HeldInput {
            keys: self.keyboard.keys_left_down(),
            button: self.pointer.held_button(),
        }
    }

    /// Releases what is down now and was not `before`. Returns true if there was any.
    pub fn release_since(&self, before: &HeldInput) -> bool {
        let HeldInput { mut keys, button } = self.held_input();
        keys.retain(|key| !before.keys.contains(key));
        let has_button = button.is_some() && button != before.button;
        if has_button {
            self.pointer.abort_press();
        }
        if !keys.is_empty() {
            let releases = self.keyboard.release_keys(keys.iter().rev());
            let _ = self.tab.await_input(releases);
        }
        has_button || !keys.is_empty()
    }
}
