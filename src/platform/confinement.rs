//! Finds out what restricts this process: Ubuntu's AppArmor rule, a container, or the sandbox in
//! which an agent runs its commands.

use std::{env, fs, io};

use rustix::io::Errno;

/// What to do when the sandbox around this process refuses what a browser or a session needs.
pub const OUTER_SANDBOX_HINT: &str = "The sandbox that this command runs in, such as an agent's \
    own, forbids it, and --no-sandbox cannot change that. Ask your user to let `browse` run \
    outside that sandbox, or to add `browse mcp` as an MCP server.";

/// The variables that Codex and Claude Code set for a command in their sandboxes.
const AGENT_SANDBOX_VARIABLES: [&str; 3] = [
    "CODEX_SANDBOX",
    "CODEX_SANDBOX_NETWORK_DISABLED",
    "SANDBOX_RUNTIME",
];

/// Returns true if AppArmor denies user namespaces to programs that have no profile, as it does
/// from Ubuntu 23.10 on. The browser's sandbox is made of them.
pub fn apparmor_restricts_namespaces() -> bool {
    fs::read_to_string("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
        .is_ok_and(|value| value.trim() == "1")
}

/// Returns true if an agent has said that this process is in its sandbox.
pub fn is_in_agent_sandbox() -> bool {
    AGENT_SANDBOX_VARIABLES
        .iter()
        .any(|name| env::var_os(name).is_some_and(|value| !value.is_empty()))
}

/// Returns true if Linux filters this process's system calls or keeps it from gaining privileges,
/// as containers and sandboxes have it do.
pub fn is_confined() -> bool {
    filters().iter().any(|line| !line.ends_with("\t0"))
}

/// Describes the namespaces and filters that confine this process, as far as the system tells. Two
/// processes in different sandboxes get different lists.
pub fn restrictions() -> Vec<String> {
    let mut found = Vec::new();
    for name in ["mnt", "net", "pid", "user"] {
        let namespace = fs::read_link(format!("/proc/self/ns/{name}"));
        found.extend(namespace.map(|link| link.display().to_string()));
    }
    found.extend(filters());
    found
}

/// Returns the lines of this process's status that are about its filters and privileges.
fn filters() -> Vec<String> {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    status
        .lines()
        .filter(|line| line.starts_with("Seccomp") || line.starts_with("NoNewPrivs"))
        .map(String::from)
        .collect()
}

/// Returns true if a sandbox around this process is the likely cause of the error.
pub fn is_sandbox_refusal(error: &io::Error) -> bool {
    match Errno::from_io_error(error) {
        Some(Errno::PERM) => true,
        Some(Errno::ROFS) => is_confined(),
        Some(Errno::ACCESS) => is_in_agent_sandbox(),
        _ => false,
    }
}
