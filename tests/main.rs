//! Drives the real executable and a real browser against pages on loopback.

mod support;

mod actions;
mod agent;
mod aiming;
mod attaching;
mod brevity;
mod calling;
mod capture;
mod codegen;
mod configuration;
mod confirm;
mod controls;
mod conversations;
mod credentials;
mod dashboard;
mod dragging;
mod editors;
mod emulation;
mod encodings;
mod entered_text;
mod extract;
#[cfg(not(any(feature = "mcp", feature = "serve")))]
mod featureless;
mod fields;
mod first_tab;
mod flags;
mod frames;
mod grids;
mod guardrails;
mod hooks;
mod keyboard;
mod launchers;
mod layers;
mod lists;
mod logging;
mod login;
mod manual;
mod many;
mod masking;
#[cfg(feature = "mcp")]
mod mcp;
mod model;
mod names;
mod network;
mod oracle;
mod page_scripts;
mod process;
mod profiles;
mod recordings;
mod results;
mod run_code;
#[cfg(feature = "serve")]
mod serve;
mod service_workers;
mod sessions;
mod settling;
mod snapshots;
mod software;
mod state;
mod stored_logins;
mod stress;
mod stuck;
mod targets;
mod waits;
mod workflows;
