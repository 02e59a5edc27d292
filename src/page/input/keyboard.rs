//! Sends real key events, and remembers which modifier keys are down. Text goes through
//! `text_entry.rs`.

use std::sync::{Mutex, OnceLock};

use super::approval::{Activation, Approval, Confirm};
use super::keys::{Chord, Key, Modifiers};
use super::mac_editing;
use super::secret_policy::{self, SecretEntryPolicy};
use crate::cdp::commands::{DispatchKeyEvent, GetVersion};
use crate::cdp::{Done, Reply};
use crate::deadline::lock;
use crate::error::Result;
use crate::page::runtime::current_tab::CurrentTab;
use crate::page::runtime::document::Document;
use crate::page::target::parse::Target;
use crate::page::target::resolve::Targets;

/// What the keyboard remembers from one step to the next.
#[derive(Default)]
pub struct KeyboardMemory {
    modifiers: Mutex<Modifiers>,
    /// The keys that `keydown` steps have left down.
    left_down: Mutex<Vec<Key>>,
    /// Whether the browser says that it is on macOS, once it has been asked.
    claims_macos: OnceLock<bool>,
}

/// The keyboard of the current tab.
#[derive(Clone, Copy)]
pub struct Keyboard<'a> {
    pub(super) tab: CurrentTab<'a>,
    pub(super) targets: Targets<'a>,
    pub(super) approval: Approval<'a>,
    pub(super) secret_policy: Option<&'a SecretEntryPolicy>,
    memory: &'a KeyboardMemory,
}

impl<'a> Keyboard<'a> {
    pub(in crate::page) fn new(
        targets: Targets<'a>,
        confirm: &'a Confirm,
        memory: &'a KeyboardMemory,
    ) -> Self {
        Self {
            tab: targets.tab,
            targets,
            approval: Approval::new(targets, confirm),
            secret_policy: confirm.typing.as_ref(),
            memory,
        }
    }

    pub fn focus(&self, target: &Target) -> Result<()> {
        self.begin_action(Some(target)).map(drop)
    }

    /// Presses and releases a chord on a target, or wherever the focus is.
    pub fn press(&self, chord: &Chord, target: Option<&Target>) -> Result<()> {
        let document = self.begin_action(target)?;
        self.press_keys(&chord.0)?;
        document.flush()
    }

    /// Presses a key and leaves it down, or releases it.
    pub fn set_key(&self, key: &Key, down: bool) -> Result<()> {
        let document = self.begin_action(None)?;
        let was_held = self.is_held(key);
        let reply = if down {
            self.send_down(key)?
        } else {
            self.send_up(key)?
        };
        let outcome = self
            .tab
            .await_input([reply])
            .and_then(|()| document.flush());
        if outcome.is_err() && down && !was_held {
            self.release_keys([key]);
        }
        if outcome.is_ok() && down && !self.keys_left_down().contains(key) {
            lock(&self.memory.left_down).push(key.clone());
        }
        outcome
    }

    /// Returns the keys that `keydown` steps have left down.
    pub(super) fn keys_left_down(&self) -> Vec<Key> {
        lock(&self.memory.left_down).clone()
    }

    /// Returns the origin of a password field that the page shows, in any frame.
    pub fn login_origin(&self) -> Option<String> {
        secret_policy::login_origin(self.tab)
    }

    /// Returns the modifier keys that are down.
    pub(super) fn modifiers(&self) -> Modifiers {
        *lock(&self.memory.modifiers)
    }

    /// Records which modifier keys are down, without sending any event.
    pub(super) fn set_modifiers(&self, modifiers: Modifiers) {
        *lock(&self.memory.modifiers) = modifiers;
    }

    /// Runs an action with more modifier keys down, and releases them whether or not it fails.
    pub(super) fn with_modifiers(
        &self,
        extra: Modifiers,
        action: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let mut keys = extra.keys();
        keys.retain(|key| !self.is_held(key));
        let press_and_act = || {
            for key in &keys {
                self.tab.await_input([self.send_down(key)?])?;
            }
            action()
        };
        let outcome = press_and_act();
        let releases = self.release_keys(keys.iter().filter(|key| self.is_held(key)));
        outcome?;
        self.tab.await_input(releases)
    }

    /// Presses the keys in order and releases them in reverse. If one is refused, those before it
    /// are released all the same.
    pub(super) fn press_keys(&self, keys: &[Key]) -> Result<()> {
        let held_before = self.modifiers();
        let mut down = Vec::new();
        let mut send_all = || -> Result<Vec<Reply<Done>>> {
            let mut replies = Vec::new();
            for key in keys {
                replies.push(self.send_down(key)?);
                down.push(key);
            }
            while let Some(key) = down.pop() {
                replies.push(self.send_up(key)?);
            }
            Ok(replies)
        };
        let sent = send_all();
        down.retain(|key| held_before.0 & key.modifier() == 0);
        self.release_keys(down.into_iter().rev());
        self.tab.await_input(sent?)
    }

    /// Runs one of the browser's editing commands, such as `paste`, as its Edit menu would. The command
    /// has to travel on a key, so it gets one that no shortcut uses.
    pub(super) fn run_command(&self, command: &'static str) -> Result<()> {
        let reply = self.tab.session()?.send(DispatchKeyEvent {
            r#type: "rawKeyDown",
            modifiers: 0,
            key: "Unidentified".into(),
            code: String::new(),
            windows_virtual_key_code: 0,
            location: 0,
            text: None,
            commands: vec![command],
        });
        self.tab.await_input([reply])
    }

    /// Focuses the target if there is one. Returns the document to flush once the keys are sent.
    pub(super) fn begin_action(&self, target: Option<&Target>) -> Result<Document<'a>> {
        let document = match target {
            Some(target) => self.targets.act(target, |element| {
                element.call::<()>("focusOn", &[])?;
                Ok(element.document.clone())
            })?,
            None => self.tab.retry(|| {
                self.tab.begin_action(None)?;
                self.tab.main_document()
            })?,
        };
        self.tab.mark_cause();
        Ok(document)
    }

    /// Returns true if the key is a modifier, and is down.
    fn is_held(&self, key: &Key) -> bool {
        self.modifiers().0 & key.modifier() != 0
    }

    /// Releases every key that can be released. It does not wait for the events to be handled, so
    /// it also works once the step's time is up.
    pub(super) fn release_keys<'k>(
        &self,
        keys: impl IntoIterator<Item = &'k Key>,
    ) -> Vec<Reply<Done>> {
        keys.into_iter()
            .filter_map(|key| self.send_up(key).ok())
            .collect()
    }

    fn send_down(&self, key: &Key) -> Result<Reply<Done>> {
        self.approve_down(key)?;
        let session = self.tab.session()?;
        let held = Modifiers(self.modifiers().0 | key.modifier());
        let mut event = key_event(key, held, KeyMotion::Down);
        event.commands.extend(self.editing_command(key, held)?);
        self.set_modifiers(held);
        Ok(session.send(event))
    }

    /// Returns the edit that the event for a key going down has to name, if the browser would not
    /// make it by itself.
    pub(super) fn editing_command(
        &self,
        key: &Key,
        held: Modifiers,
    ) -> Result<Option<&'static str>> {
        match mac_editing::command(&key.code, held) {
            Some(command) if self.may_be_on_macos()? => Ok(Some(command)),
            _ => Ok(None),
        }
    }

    /// Returns true if we are on macOS, or the browser says that it is, as one that we attached to
    /// may be. A browser elsewhere makes a named edit in place of its own, so a wrong guess is safe.
    fn may_be_on_macos(&self) -> Result<bool> {
        if cfg!(target_os = "macos") {
            return Ok(true);
        }
        if let Some(known) = self.memory.claims_macos.get() {
            return Ok(*known);
        }
        let root = self.tab.session()?.connection().root();
        let version = root.call(GetVersion {}, self.tab.deadline)?;
        let claims_macos = version.user_agent.contains("Macintosh");
        Ok(*self.memory.claims_macos.get_or_init(|| claims_macos))
    }

    fn send_up(&self, key: &Key) -> Result<Reply<Done>> {
        // Space activates a control as it comes up, and the focus may have moved since it went down.
        let mut approval = Ok(());
        if key.name == " " {
            approval = self.approval.check(Activation::Key(&key.name));
        }
        if approval.is_err() {
            // The key must not stay down, so it comes up where it can activate nothing.
            for document in self.tab.documents() {
                let _ = document.call::<()>("dropFocus", ());
            }
        }
        // The key counts as released even if its tab has closed.
        let held = Modifiers(self.modifiers().0 & !key.modifier());
        self.set_modifiers(held);
        lock(&self.memory.left_down).retain(|other| other.code != key.code);
        let session = self.tab.session()?;
        let reply = session.send(key_event(key, held, KeyMotion::Up));
        approval.map(|()| reply)
    }

    /// Fails if the key would activate a control, type or paste where that is not allowed.
    fn approve_down(&self, key: &Key) -> Result<()> {
        let held = self.modifiers();
        if held.0 & Modifiers::ALT != 0 && key.text.is_some() {
            self.approval.check(Activation::AccessKey(&key.name))?;
        }
        // Almost any key can choose an option of a list.
        if key.modifier() == 0 {
            self.approval.check(Activation::Key(&key.name))?;
        }
        let Some(policy) = self.secret_policy else {
            return Ok(());
        };
        if key.name == "Insert" || (key.code == "KeyV" && held.makes_shortcut()) {
            policy.check_paste(self.tab)
        } else if key.text.is_some() && key.name != "Enter" && !held.makes_shortcut() {
            policy.check_focus(self.tab)
        } else {
            Ok(())
        }
    }
}

/// Whether a key goes down or comes up.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum KeyMotion {
    Down,
    Up,
}

/// Returns the event for a key of a US keyboard, while the modifiers `held` are down.
fn key_event(key: &Key, held: Modifiers, motion: KeyMotion) -> DispatchKeyEvent {
    let key = if held.0 & Modifiers::SHIFT == 0 {
        key.clone()
    } else {
        key.with_shift()
    };
    let mut event = literal_key_event(&key, held, motion);
    if key.shifted {
        event.modifiers |= Modifiers::SHIFT;
    }
    // Location 1 is the left one of a pair of keys.
    event.location = u8::from(key.modifier() != 0);
    event
}

/// Returns the event for exactly this key, with no keyboard layout applied.
pub(super) fn literal_key_event(key: &Key, held: Modifiers, motion: KeyMotion) -> DispatchKeyEvent {
    let is_down = motion == KeyMotion::Down;
    let text = key.text.filter(|_| is_down && !held.makes_shortcut());
    DispatchKeyEvent {
        r#type: match (motion, text) {
            (KeyMotion::Down, Some(_)) => "keyDown",
            (KeyMotion::Down, None) => "rawKeyDown",
            (KeyMotion::Up, _) => "keyUp",
        },
        modifiers: held.0,
        key: key.name.clone(),
        code: key.code.clone(),
        windows_virtual_key_code: key.number,
        location: 0,
        text: text.map(String::from),
        commands: Vec::new(),
    }
}
