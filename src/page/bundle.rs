//! The page scripts, as `npm run build` bundles them from `js/` into `js/dist`.
//!
//! Sending and parsing scripts is a large part of a short call's time. So a new document gets only
//! [`EARLY`] and [`HOOKS`]. Its isolated world gets the rest in parts, each at the first call of a
//! function that needs it.

use std::sync::LazyLock;

/// Runs in the isolated world before the page's own scripts, to add listeners ahead of theirs.
pub const EARLY: &str = include_str!("../../js/dist/early.js");

/// Runs in the main world before the page's own scripts, to track the work that they schedule.
pub const HOOKS: &str = include_str!("../../js/dist/hooks.js");

/// Runs in the main world of the first tab, to keep the page from closing it.
pub const STAY: &str = include_str!("../../js/dist/stay.js");

/// A function that moves the clock of a main world or a worker by the milliseconds that it is given.
pub const CLOCK: &str = include_str!("../../js/dist/clock.js");

/// A function that converts the result of a caller's script to JSON.
pub const FINISH_EVAL: &str = include_str!("../../js/dist/finish-eval.js");

/// A function that adds items to `localStorage` and returns all that it holds.
pub const EXCHANGE_STORAGE: &str = include_str!("../../js/dist/exchange-storage.js");

/// The CommonJS program that Node.js runs for `run-code`.
pub const RUN_CODE: &str = include_str!("../../js/dist/run-code.js");

/// The isolated world's scripts, each followed by [`PART_END`].
const ISOLATED: &str = include_str!("../../js/dist/isolated.js");

const PART_END: &str = "\n// end of part\n";

/// A line for each function: its name, and the numbers of its parts in the order to load them.
const FUNCTIONS: &str = include_str!("../../js/dist/functions.txt");

static PARTS: LazyLock<Vec<&str>> = LazyLock::new(|| ISOLATED.split_terminator(PART_END).collect());

/// What a call does first with each page. Its scripts are sent while the page loads.
#[derive(Clone, Copy, Debug, Default)]
pub enum FirstUse {
    #[default]
    Target,
    Snapshot,
    Text,
    Markup,
    Schema,
}

impl FirstUse {
    /// Returns the functions whose scripts to send.
    pub(super) fn functions(self) -> [&'static str; 2] {
        let own = match self {
            Self::Target => "find",
            Self::Snapshot => "snapshot",
            Self::Text => "text",
            Self::Markup => "markup",
            Self::Schema => "applySchema",
        };
        ["identity", own]
    }
}

/// The numbers of the parts that an isolated world has been sent.
#[derive(Default)]
pub struct LoadedParts(Vec<usize>);

impl LoadedParts {
    /// Returns one script with the parts that a function still needs, and counts them as loaded.
    /// It is empty if the world has them all.
    pub fn load(&mut self, function: &str) -> String {
        let mut script = String::new();
        for number in part_numbers(function) {
            if !self.0.contains(&number) {
                self.0.push(number);
                script.push_str(PARTS[number]);
            }
        }
        script
    }
}

fn part_numbers(function: &str) -> impl Iterator<Item = usize> {
    let numbers = FUNCTIONS
        .lines()
        .find_map(|line| line.strip_prefix(function)?.strip_prefix(' '));
    numbers.unwrap_or_default().split(' ').flat_map(str::parse)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_part_is_sent_once_and_only_for_a_function_that_needs_it() {
        let mut loaded = LoadedParts::default();
        let first = loaded.load("identity");
        assert!(!first.is_empty() && first.len() < ISOLATED.len() / 10);
        assert_eq!(loaded.load("identity"), "");
        let next = loaded.load("snapshot");
        let alone = LoadedParts::default().load("snapshot");
        assert!(!next.is_empty() && next.len() < alone.len());
    }
}
