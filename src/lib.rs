//! The library behind the `browse` executable.
//!
//! Its API is not promised and may change in any release. The command line, the JSON and the stored formats are.
//! `docs/architecture.md` describes the layers.

pub mod cli;
mod codegen;
mod config;
mod formats;
mod platform;
mod security;

mod agent;
mod dashboard;
mod log;
mod mcp;
mod serve;

mod workflow;

mod session;
mod setup;

mod toolbox;

mod engine;

mod commands;

mod page;

mod model;
mod profile;

mod browser;

mod cdp;

mod deadline;
mod error;
mod files;
mod http;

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
