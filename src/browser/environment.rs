//! The environment variables that a browser is started with, besides ours.

use std::env;
use std::ffi::OsString;
use std::path::Path;

use super::switches::IN_PROCESS_GPU;

/// Returns the variables for a browser with these switches. They keep what it writes outside its
/// profile in `temporary`, which is removed when it ends.
pub(super) fn variables(switches: &[String], temporary: &Path) -> Vec<(&'static str, OsString)> {
    let mut variables = vec![
        ("TMPDIR", temporary.into()),
        // On macOS the browser ignores `TMPDIR`.
        ("MAC_CHROMIUM_TMPDIR", temporary.into()),
        // A full browser keeps its crash reports beside the user's own profile, whichever profile
        // it runs with.
        ("BREAKPAD_DUMP_LOCATION", temporary.join("crashes").into()),
        ("CHROME_CONFIG_HOME", temporary.join("config").into()),
    ];
    // Without a runtime folder, reading the desktop's settings writes a file in `~/.cache`.
    if env::var_os("XDG_RUNTIME_DIR").is_none() {
        variables.push(("XDG_RUNTIME_DIR", temporary.into()));
    }
    // An in-process GPU thread sets this variable while other threads read the environment. Adding
    // a variable reallocates the environment, which crashes one start in a few thousand. Replacing
    // a variable that is already set does not.
    const VULKAN_DRIVERS: &str = "VK_ICD_FILENAMES";
    let has_gpu_thread = switches.iter().any(|switch| switch == IN_PROCESS_GPU);
    if has_gpu_thread && env::var_os(VULKAN_DRIVERS).is_none() {
        variables.push((VULKAN_DRIVERS, "none".into()));
    }
    variables
}
