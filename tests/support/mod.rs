//! Shared test code. A test creates a `World`, which has temporary folders, a local `Site` that records every request,
//! and methods that run `browse`. Tests share no folder and no port, so any number of them can run at once.

mod browsers;
pub mod company;
mod display;
pub mod provider;
mod site;
mod world;

pub use browsers::{full_browser, headless_browser};
pub use display::Display;
pub use site::{Reply, Site};
pub use world::{LOOPBACK_ONLY, Run, World};

/// Sends a signal, by name, to a process that the test started.
pub fn signal(process: u32, name: &str) {
    let _ = std::process::Command::new("kill")
        .args(["-s", name, &process.to_string()])
        .output();
}
