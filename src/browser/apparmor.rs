//! Writes the command that lets a browser have its sandbox under Ubuntu's AppArmor rule.
//!
//! The rule denies user namespaces to a program without a profile. Ubuntu ships one for Google
//! Chrome, Edge and Brave at their usual paths, and none for a browser that was downloaded.

use std::fs;
use std::path::Path;

use super::find::{INSTALLED_SHELL, is_downloaded};
use crate::platform::unix;

/// Returns a shell command that gives `program` a profile, and loads it.
pub(super) fn remedy(program: &Path) -> String {
    // AppArmor matches the path that links lead to.
    let real = fs::canonicalize(program).unwrap_or_else(|_| program.into());
    let pattern = match real.ancestors().nth(2) {
        // This also covers the versions that `browse install` fetches later.
        Some(browsers) if is_downloaded(program) => {
            format!("{}/*/{INSTALLED_SHELL}", escape(browsers))
        }
        _ => escape(&real),
    };
    let program_name = real.file_name().unwrap_or_default().to_string_lossy();
    let name = format!("browse-{}-{program_name}", unix::user_id())
        .replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
    let profile =
        format!("abi <abi/4.0>, profile {name} \"{pattern}\" flags=(unconfined) {{ userns, }}");
    let quoted = profile.replace('\'', r"'\''");
    let file = format!("/etc/apparmor.d/{name}");
    format!("printf '%s\\n' '{quoted}' | sudo tee {file} && sudo apparmor_parser -r {file}")
}

/// Returns a pattern of AppArmor's that matches only this path.
fn escape(path: &Path) -> String {
    let mut pattern = String::new();
    for letter in path.to_string_lossy().chars() {
        if r#"\"*?[]{}^"#.contains(letter) {
            pattern.push('\\');
        }
        pattern.push(letter);
    }
    pattern
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_stays_one_word_of_the_shell_and_matches_only_itself() {
        let command = remedy(Path::new("/opt/ann's $(apps) [*]/my chrome"));
        let words = shlex::split(&command).unwrap();
        let file = format!("/etc/apparmor.d/browse-{}-my-chrome", unix::user_id());
        assert!(words[2].contains(r#" "/opt/ann's $(apps) \[\*\]/my chrome" flags="#));
        assert_eq!(words[3..7], ["|", "sudo", "tee", &file]);
    }
}
