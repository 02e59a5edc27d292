//! Records a person's keys and pastes.

use super::Recorder;
use super::located::Located;
use crate::error::Result;
use crate::page::{InputTarget, KeyEvent, Modifiers, Page};

/// The keys that do something in a text field even when they leave its text as it is.
const COMMAND_KEYS: [&str; 5] = ["Enter", "Tab", "Escape", "ArrowDown", "ArrowUp"];

/// The keys that, with Control or Meta, only edit a text field or move its caret.
const EDITING_KEYS: [&str; 13] = [
    "a",
    "c",
    "v",
    "x",
    "y",
    "z",
    "arrowleft",
    "arrowright",
    "home",
    "end",
    "backspace",
    "delete",
    "insert",
];

/// The kinds of field whose text can be typed as it reads, unlike that of a date.
const TYPED_FIELDS: [&str; 8] = [
    "text", "search", "email", "url", "tel", "password", "number", "textarea",
];

/// The keys that do nothing by themselves, and are not recorded.
const IGNORED_KEYS: [&str; 9] = [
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

impl Recorder {
    /// Records a key, or a paste if `event` is `None`. Input that changes a field is recorded as
    /// the value that it leaves there. `send` passes the input on to the page.
    pub fn enter(
        &mut self,
        page: Page<'_>,
        event: Option<&KeyEvent>,
        send: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let key = event.map_or("", |event| &event.key);
        if IGNORED_KEYS.contains(&key) {
            return send();
        }
        let focused = page.manual().target_at(None, false);
        // An element that could not be inspected may be a password field, so its keys are left out.
        let takes_text = focused
            .as_ref()
            .is_none_or(|element| element.control.takes_text);
        if focused.is_none() {
            self.steps.warn(
                "Some keys were left out, because the element that received them is not known",
            );
        }
        let is_command_key = event.is_some_and(is_command);
        self.field = self.locate_field(page, focused);

        let sent = send();
        if let Some(field) = &self.field
            && let Some(setting) = field.changed_setting(page)
        {
            // Enter may send a text and clear its field, or choose a suggestion. That is the page's
            // doing, and a replay has to press the key. Only a new line is the key's own edit.
            let adds_line = line_breaks(&setting) > line_breaks(&field.element.control.setting);
            if !takes_text || !is_command_key || adds_line {
                self.steps.add_on(&[&field.locator], &setting);
                if field.follows_keys {
                    self.steps.type_last_fill();
                }
                return sent;
            }
        }
        if let Some(event) = event
            && (!takes_text || is_command_key)
        {
            let mut keys = Modifiers(event.modifiers).names();
            keys.push(if key == " " { "Space" } else { key });
            self.add(&["press", &keys.join("+")]);
        } else if event.is_none() && !takes_text {
            self.steps.warn("A paste outside any field was left out");
        }
        sent
    }

    /// Returns the focused element with its locator, if it has a state that a step can set.
    fn locate_field(&mut self, page: Page<'_>, focused: Option<InputTarget>) -> Option<Located> {
        let element = focused.filter(|element| !element.control.setting.is_empty())?;
        match self.field.take() {
            Some(last) if element.is(&last.element) => Some(Located { element, ..last }),
            _ => {
                let mut field = Located::new(page, element)?;
                field.follows_keys = TYPED_FIELDS.contains(&field.locator.field.as_str())
                    && page.manual().follows_keys(&field.element);
                Some(field)
            }
        }
    }
}

/// Returns true if a key may do something in a text field besides editing it.
fn is_command(event: &KeyEvent) -> bool {
    let key = event.key.as_str();
    let is_function_key = key.len() > 1 && key.starts_with('F');
    let is_shortcut = event.is_shortcut() && !EDITING_KEYS.contains(&key.to_lowercase().as_str());
    COMMAND_KEYS.contains(&key) || is_function_key || is_shortcut
}

fn line_breaks(words: &[String]) -> usize {
    words.concat().matches('\n').count()
}
