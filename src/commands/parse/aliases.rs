//! The names that other browser tools have for our commands.

use crate::error::{Error, Result};

/// Each alias with the words that it stands for.
pub const ALIASES: &[(&str, &str)] = &[
    ("goto", "open"),
    ("navigate", "open"),
    ("go-back", "back"),
    ("go-forward", "forward"),
    ("evaluate", "eval"),
    ("html", "get html"),
    ("resize", "set viewport"),
    ("mousemove", "mouse move"),
    ("mousedown", "mouse down"),
    ("mouseup", "mouse up"),
    ("mousewheel", "mouse wheel"),
    ("tab-list", "tab list"),
    ("tab-new", "tab new"),
    ("tab-select", "tab select"),
    ("tab-close", "tab close"),
    ("dialog-accept", "dialog accept"),
    ("dialog-dismiss", "dialog dismiss"),
    ("cookie-list", "cookies list"),
    ("cookie-get", "cookies get"),
    ("cookie-set", "cookies set"),
    ("cookie-delete", "cookies delete"),
    ("cookie-clear", "cookies clear"),
    ("localstorage-list", "storage local list"),
    ("localstorage-get", "storage local get"),
    ("localstorage-set", "storage local set"),
    ("localstorage-delete", "storage local delete"),
    ("localstorage-clear", "storage local clear"),
    ("sessionstorage-list", "storage session list"),
    ("sessionstorage-get", "storage session get"),
    ("sessionstorage-set", "storage session set"),
    ("sessionstorage-delete", "storage session delete"),
    ("sessionstorage-clear", "storage session clear"),
    ("state-save", "state save"),
    ("state-load", "state load"),
    ("route-list", "route list"),
    ("network-state-set", "set offline"),
    ("set-color-scheme", "set media"),
    ("find", "snapshot --find"),
    ("tracing-start", "trace start"),
    ("tracing-stop", "trace stop"),
    ("video-start", "video start"),
    ("video-stop", "video stop"),
];

/// Returns a step's words with the first one replaced, if it is an alias.
pub fn expand(words: &[String]) -> Result<Vec<String>> {
    let Some((name, rest)) = words.split_first() else {
        return Err(Error::invalid("the step is empty"));
    };
    let alias = ALIASES.iter().find(|(alias, _)| alias == name);
    let name = alias.map_or(name.as_str(), |(_, words)| words);
    let mut expanded: Vec<String> = name.split(' ').map(Into::into).collect();
    expanded.extend_from_slice(rest);
    Ok(expanded)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::commands::CommandPath;

    #[test]
    fn every_alias_leads_to_a_command_and_hides_none() {
        for (alias, words) in ALIASES {
            let path = alias
                .parse::<CommandPath>()
                .unwrap_or_else(|error| panic!("{alias}: {error}"));
            assert!(words.starts_with(&path.to_string()));
            assert!(
                crate::commands::grammar().find_subcommand(alias).is_none(),
                "{alias}"
            );
        }
    }
}
