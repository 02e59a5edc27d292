//! Which of a call's settings hold for that call, which add to the session's, and which were fixed when it began.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::Settings;
use crate::error::{Error, Result};
use crate::page::{ColorScheme, Emulation};

/// The keys that hold for their own call alone.
static PER_CALL: LazyLock<Vec<String>> = LazyLock::new(|| {
    let definition = Settings::definition();
    let passing = definition.get_arguments().filter(|flag| {
        matches!(
            flag.get_help_heading(),
            Some("Results" | "Waiting" | "Model")
        )
    });
    passing
        .map(|flag| flag.get_id().as_str())
        .chain(["approve", "secret", "config"])
        .map(Into::into)
        .collect()
});

/// The first call's value is the usual one, and a call may have its own.
const DEFAULTS: [&str; 3] = ["dialog", "fail", "idle_timeout"];

/// Once given, these hold for the rest of the session.
const RESTRICTIONS: [&str; 3] = ["deny_command", "confirm", "confirm_target"];

/// Each setting that has a value, by its key, as words of a command line.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Flags(pub BTreeMap<String, Vec<String>>);

impl Flags {
    /// What a session keeps of its first call.
    pub fn session_scoped(&self) -> Self {
        Self(
            self.0
                .iter()
                .filter(|(key, _)| !PER_CALL.contains(key))
                .map(|(key, words)| (key.clone(), words.clone()))
                .collect(),
        )
    }

    /// Whether a flag only spells out what holds without it, or spells it another way.
    fn already_has(&self, key: &str, words: &[String]) -> bool {
        let (Ok(own), Ok(asked)) = (
            Settings::from_words(self.0.values().flatten()),
            Settings::from_words(words),
        ) else {
            return false;
        };
        let mut usual = Emulation::default();
        own.device
            .iter()
            .for_each(|device| usual.become_device(device));
        // Someone else's window has its own size, and one on a screen has the desktop's colours.
        let is_ours = own.endpoint().is_none();
        match key {
            "viewport" => asked.viewport == own.viewport.or(is_ours.then_some(usual.viewport)),
            "scale" => asked.scale == own.scale.or(is_ours.then_some(usual.scale)),
            "color_scheme" => {
                asked.color_scheme
                    == own
                        .color_scheme
                        .or((is_ours && !own.headed).then_some(ColorScheme::Light))
            }
            "locale" => asked.locale == own.locale,
            _ => false,
        }
    }

    /// The settings of a call in the session that has these flags, which take in the call's restrictions.
    pub fn with_call(&mut self, call: Self) -> Result<Settings> {
        let mut own = BTreeMap::new();
        for (key, words) in call.0 {
            let kept = self.0.get(&key).cloned().unwrap_or_default();
            let number = |words: &[String]| words.first()?.rsplit('=').next()?.parse::<u64>().ok();
            match key.as_str() {
                _ if words == kept => {}
                name if PER_CALL.contains(&key) || DEFAULTS.contains(&name) => {
                    drop(own.insert(key, words))
                }
                name if RESTRICTIONS.contains(&name) => {
                    self.0
                        .entry(key)
                        .or_default()
                        .extend(words.into_iter().filter(|word| !kept.contains(word)));
                }
                "max_steps"
                    if number(&kept)
                        .is_some_and(|most| number(&words).is_none_or(|asked| asked > most)) => {}
                "max_steps" => drop(self.0.insert(key, words)),
                _ if self.already_has(&key, &words) => {}
                _ => {
                    let flag = key.replace('_', "-");
                    return Err(Error::invalid(format!(
                        "--{flag} is fixed when a session starts, and this one started otherwise"
                    ))
                    .hint("Leave it out, or close the session first. The `set` steps change the emulation."));
                }
            }
        }
        Settings::from_words(
            self.0
                .iter()
                .filter(|(key, _)| !own.contains_key(*key))
                .chain(&own)
                .flat_map(|(_, words)| words),
        )
    }
}
