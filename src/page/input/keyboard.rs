//! Real key events.

use std::time::Duration;

use super::keys::{Chord, Key, Modifiers};
use crate::cdp::protocol::Input::InsertText;
use crate::cdp::{Done, Reply, method};
use crate::error::Result;
use crate::page::runtime::document::Document;
use crate::page::{Page, Target};

method!(KeyEvent = "Input.dispatchKeyEvent" {
    r#type: &'static str, modifiers: u32, key: String, code: String, windows_virtual_key_code: u32, location: u8, text: Option<String>,
    commands: Vec<&'static str>,
} -> Done);

impl<'a> Page<'a> {
    fn send_key(&self, key: &Key, down: bool) -> Result<Reply<Done>> {
        let with_alt = self.state().modifiers.0 & Modifiers::ALT != 0 && key.text.is_some();
        // Space activates as it comes up, and the focus may have moved since it went down.
        if key.name == " " || (down && (key.name == "Enter" || with_alt)) {
            self.approve_key(&key.name)?;
        }
        let others = self.state().modifiers.0 & !Modifiers::SHIFT;
        if down && (key.name == "Insert" || (key.code == "KeyV" && others != 0)) {
            self.approve_paste()?;
        } else if down && others == 0 && key.text.is_some() && key.name != "Enter" {
            self.approve_text()?;
        }
        let session = self.session()?;
        let held = &mut self.state().modifiers.0;
        *held = if down {
            *held | key.modifier()
        } else {
            *held & !key.modifier()
        };
        let key = if *held & Modifiers::SHIFT != 0 {
            &key.with_shift()
        } else {
            key
        };
        let text = key
            .text
            .filter(|_| down && *held & !Modifiers::SHIFT == 0)
            .map(String::from);
        Ok(session.send(KeyEvent {
            r#type: if !down {
                "keyUp"
            } else if text.is_some() {
                "keyDown"
            } else {
                "rawKeyDown"
            },
            modifiers: *held | if key.shifted { Modifiers::SHIFT } else { 0 },
            key: key.name.clone(),
            code: key.code.clone(),
            windows_virtual_key_code: key.number,
            location: u8::from(key.modifier() != 0),
            text,
            commands: editing_command(&key.code, *held)
                .filter(|_| down)
                .into_iter()
                .collect(),
        }))
    }

    /// Waits for input to be handled. A tab that the input closed never confirms it.
    pub(in crate::page) fn delivered(
        &self,
        replies: impl IntoIterator<Item = Reply<Done>>,
    ) -> Result<()> {
        for reply in replies {
            match reply.wait(self.deadline) {
                Err(error) if !error.transient => return Err(error),
                _ => self.check_crash()?,
            }
        }
        Ok(())
    }

    /// Presses the keys in order and lets go in reverse.
    pub(in crate::page) fn press_chord(&self, keys: &[Key]) -> Result<()> {
        let events = keys
            .iter()
            .map(|key| (key, true))
            .chain(keys.iter().rev().map(|key| (key, false)));
        let held = self.state().modifiers;
        let sent = events
            .map(|(key, down)| self.send_key(key, down))
            .collect::<Result<Vec<_>>>();
        // A key that was refused must not leave the chord's modifiers down.
        self.delivered(sent.inspect_err(|_| drop(self.hold_modifiers(held)))?)
    }

    pub(in crate::page) fn insert_text(&self, text: &str) -> Result<()> {
        self.approve_text()?;
        self.delivered([self
            .session()?
            .send(InsertText { text: text.into() })
            .done()])
    }

    /// Types key by key. Each is handled before the next is sent, since it may move the focus.
    pub(in crate::page) fn type_keys(&self, text: &str, delay: Duration) -> Result<()> {
        for (index, character) in text.replace("\r\n", "\n").chars().enumerate() {
            if index > 0 && !delay.is_zero() {
                self.deadline.pause(delay)?;
            }
            match character {
                // The Tab key would leave the field.
                '\t' => self.insert_text("\t")?,
                _ => self.press_chord(&[Key::typing(character)])?,
            }
        }
        Ok(())
    }

    /// Sets the modifier keys to `wanted`, and gives what they were.
    pub(in crate::page) fn hold_modifiers(&self, wanted: Modifiers) -> Result<Modifiers> {
        let held = self.state().modifiers;
        for key in [
            Key::named("Alt", 18),
            Key::named("Control", 17),
            Key::named("Meta", 91),
            Key::named("Shift", 16),
        ] {
            if (held.0 ^ wanted.0) & key.modifier() != 0 {
                self.delivered([self.send_key(&key, wanted.0 & key.modifier() != 0)?])?;
            }
        }
        Ok(held)
    }

    pub fn focus(&self, target: &Target) -> Result<()> {
        self.keyboard_to(Some(target)).map(drop)
    }

    /// Begins an action for the keyboard, on the target or wherever the focus is.
    fn keyboard_to(&self, target: Option<&Target>) -> Result<Document<'a>> {
        let document = match target {
            Some(target) => self.act(target, |element| {
                element
                    .call::<()>("focusOn", &[])
                    .map(|()| element.document.clone())
            })?,
            None => self.retry(|| self.begin_action(None).and_then(|()| self.main_document()))?,
        };
        self.mark_cause();
        Ok(document)
    }

    pub fn press(&self, chord: &Chord, target: Option<&Target>) -> Result<()> {
        let document = self.keyboard_to(target)?;
        self.press_chord(&chord.0)?;
        self.flush(&document)
    }

    /// Presses a key and keeps it down, or lets it go.
    pub fn set_key(&self, key: &Key, down: bool) -> Result<()> {
        let document = self.keyboard_to(None)?;
        self.delivered([self.send_key(key, down)?])?;
        self.flush(&document)
    }
}

/// On macOS the system, not the browser, turns a chord into an edit.
pub(in crate::page) fn editing_command(code: &str, held: u32) -> Option<&'static str> {
    let shortcut = cfg!(target_os = "macos") && held & (Modifiers::META | Modifiers::CONTROL) != 0;
    match code {
        _ if !shortcut => None,
        "KeyA" => Some("selectAll"),
        "KeyC" => Some("copy"),
        "KeyV" => Some("paste"),
        "KeyX" => Some("cut"),
        "KeyZ" => Some(if held & Modifiers::SHIFT == 0 {
            "undo"
        } else {
            "redo"
        }),
        _ => None,
    }
}
