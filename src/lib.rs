//! The library behind the `browse` executable.
//!
//! Its API is not promised and may change in any release. The command line, the JSON and the
//! stored formats are. `docs/architecture.md` describes the layers.

mod agent;
mod browser;
mod cdp;
pub mod cli;
mod codegen;
mod commands;
mod config;
mod dashboard;
mod deadline;
mod engine;
mod error;
mod files;
mod formats;
mod http;
mod log;
mod mcp;
mod model;
mod page;
mod platform;
mod profile;
mod security;
mod serve;
mod session;
mod setup;
mod toolbox;
mod workflow;

/// Property tests with a fixed seed, so that a failure repeats.
#[cfg(test)]
macro_rules! property {
    ($(fn $name:ident($($arguments:tt)*) $body:block)*) => {
        proptest::proptest! {
            #![proptest_config(proptest::test_runner::Config {
                cases: 400,
                rng_seed: proptest::test_runner::RngSeed::Fixed(1),
                failure_persistence: None,
                ..Default::default()
            })]
            $(#[test] fn $name($($arguments)*) $body)*
        }
    };
}
#[cfg(test)]
use property;
