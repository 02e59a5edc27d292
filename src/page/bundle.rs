//! The page scripts, as `npm run build` bundles them from `js/` into `js/dist`.
//!
//! Sending and parsing scripts is a large part of a short call's time. So a new document gets only
//! [`EARLY`] and [`HOOKS`]. Its isolated world gets the core bundle at the first call, and the
//! extended bundle at the first call of a function that the core bundle lacks.

/// Runs in the isolated world before the page's own scripts, to add listeners ahead of theirs.
pub const EARLY: &str = include_str!("../../js/dist/early.js");

/// Runs in the main world before the page's own scripts, to track the work that they schedule.
pub const HOOKS: &str = include_str!("../../js/dist/hooks.js");

/// Runs in the main world of the first tab, to keep the page from closing it.
pub const STAY: &str = include_str!("../../js/dist/stay.js");

/// A function that converts the result of a caller's script to JSON.
pub const FINISH_EVAL: &str = include_str!("../../js/dist/finish-eval.js");

/// A function that adds items to `localStorage` and returns all that it holds.
pub const EXCHANGE_STORAGE: &str = include_str!("../../js/dist/exchange-storage.js");

/// The CommonJS program that Node.js runs for `run-code`.
pub const RUN_CODE: &str = include_str!("../../js/dist/run-code.js");

/// Defines the `call` and `element` globals, and the functions that a snapshot needs.
const CORE: &str = include_str!("../../js/dist/core.js");

/// The names of the functions in [`CORE`], one on each line.
const CORE_FUNCTIONS: &str = include_str!("../../js/dist/core-functions.txt");

/// Adds all the other functions. It needs [`CORE`].
const EXTENDED: &str = include_str!("../../js/dist/extended.js");

/// Returns the scripts that the isolated world needs for a function, in the order to load them.
pub fn parts_for(function: &str) -> Vec<&'static str> {
    if CORE_FUNCTIONS.lines().any(|name| name == function) {
        vec![CORE]
    } else {
        vec![CORE, EXTENDED]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_function_outside_the_core_loads_the_extended_bundle() {
        assert_eq!(parts_for("snapshot"), [CORE]);
        assert_eq!(parts_for("aim"), [CORE, EXTENDED]);
    }
}
