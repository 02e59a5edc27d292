//! Combines a call's settings with those of its session, by the `Scope` that each one declares.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::keys::flag_of;
use super::options::Settings;
use super::rules::Scope;
use crate::error::{Error, Result};

/// The settings that have a value, as command-line words by key. A call sends its settings to a
/// session's daemon in this form.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Flags(pub BTreeMap<String, Vec<String>>);

impl Flags {
    /// Returns the flags that a session retains from its first call.
    pub fn session_scoped(&self) -> Self {
        let mut flags = self.clone();
        flags.0.retain(|key, _| scope_of(key) != Scope::PerCall);
        flags
    }

    /// Returns the settings for one call in the session that has these flags. Any restrictions in
    /// the call are added to the session's flags.
    pub fn with_call(&mut self, call: Self) -> Result<Settings> {
        let mut overrides = BTreeMap::new();
        for (key, words) in call.0 {
            let current = self.0.get(&key).cloned().unwrap_or_default();
            if words == current {
                continue;
            }
            match scope_of(&key) {
                Scope::PerCall | Scope::SessionDefault => {
                    overrides.insert(key, words);
                }
                Scope::Accumulates => {
                    let added = words.into_iter().filter(|word| !current.contains(word));
                    self.0.entry(key).or_default().extend(added);
                }
                Scope::Ceiling if raises(&words, &current) => {}
                Scope::Ceiling => {
                    self.0.insert(key, words);
                }
                Scope::Fixed | Scope::Launch if self.implies(&words) => {}
                Scope::Fixed | Scope::Launch => return Err(fixed_at_start(&key)),
            }
        }
        let inherited = self
            .0
            .iter()
            .filter(|(key, _)| !overrides.contains_key(*key));
        Settings::from_words(inherited.chain(&overrides).flat_map(|(_, words)| words))
    }

    /// Returns true if the one flag in `words` asks for what the session has anyway.
    fn implies(&self, words: &[String]) -> bool {
        let Ok(session) = Settings::from_words(self.0.values().flatten()) else {
            return false;
        };
        let window = session.window_kind();
        Settings::from_words(words)
            .is_ok_and(|call| session.emulation.implies(&call.emulation, window))
    }
}

fn scope_of(key: &str) -> Scope {
    Settings::rules(key).map_or(Scope::Fixed, |rules| rules.scope)
}

/// Returns true if `current` sets a limit, as `--max-steps=5`, and `requested` does not stay
/// within it.
fn raises(requested: &[String], current: &[String]) -> bool {
    let number = |words: &[String]| words.first()?.rsplit('=').next()?.parse::<u64>().ok();
    number(current).is_some_and(|max| number(requested).is_none_or(|limit| limit > max))
}

fn fixed_at_start(key: &str) -> Error {
    let flag = flag_of(key);
    Error::invalid(format!(
        "{flag} is fixed when a session starts, and this session started with a different value"
    ))
    .hint(
        "Leave it out, or close the session first. To change the viewport or other emulation, \
         use a `set` step.",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Builds flags from words of the form `--name` or `--name=value`.
    fn flags(line: &str) -> Flags {
        let mut flags = Flags::default();
        for word in line.split_whitespace() {
            let key = word[2..].split('=').next().unwrap().replace('-', "_");
            flags.0.entry(key).or_default().push(word.into());
        }
        flags
    }

    fn call(session: &mut Flags, line: &str) -> Settings {
        session.with_call(flags(line)).unwrap()
    }

    #[test]
    fn a_session_forgets_per_call_flags() {
        let first = flags("--timeout=5 --pretty --model=m --approve=Pay --secret=A --headed");
        assert_eq!(first.session_scoped().0, flags("--headed").0);
    }

    #[test]
    fn a_default_is_overridden_for_one_call() {
        let mut session = flags("--idle-timeout=5");
        assert_eq!(call(&mut session, "--idle-timeout=9").idle_timeout, 9);
        assert_eq!(call(&mut session, "").idle_timeout, 5);
    }

    #[test]
    fn restrictions_accumulate() {
        let mut session = flags("--confirm=a");
        call(&mut session, "--confirm=a --confirm=b");
        assert_eq!(call(&mut session, "").policy.confirm.len(), 2);
    }

    #[test]
    fn a_ceiling_only_goes_down() {
        let mut session = Flags::default();
        for (requested, limit) in [(5, 5), (9, 5), (3, 3), (5, 3)] {
            let settings = call(&mut session, &format!("--max-steps={requested}"));
            assert_eq!(settings.policy.max_steps, Some(limit));
        }
    }

    #[test]
    fn a_fixed_flag_may_only_repeat_what_the_session_has() {
        for (session, later, is_accepted) in [
            ("--headed", "--headed", true),
            ("", "--headed", false),
            ("", "--timezone=UTC", false),
            ("", "--viewport=1280x720 --scale=1", true),
            ("", "--viewport=800x600", false),
            ("--viewport=800x600", "--viewport=800X600", true),
            ("--cdp=9222", "--viewport=1280x720", false),
            ("--locale=de-DE", "--locale=de_DE", true),
            ("", "--color-scheme=light", true),
            ("--headed", "--color-scheme=light", false),
        ] {
            let outcome = flags(session).with_call(flags(later));
            assert_eq!(outcome.is_ok(), is_accepted, "{session}, then {later}");
        }
    }
}
