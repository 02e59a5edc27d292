//! Checks that a browser's real command line enforces the origin rules.
//!
//! The program that we start is often a script, which adds switches or reorders ours. The browser
//! reads the last of a repeated switch, and some proxy switches win over ours wherever they stand.

use std::net::SocketAddr;

use regex::Regex;

use super::origins::{DEAD_PROXY, OriginRules};

/// The name of the switch that maps host names to addresses.
const RESOLVER_RULES: &str = "host-resolver-rules";

/// The switches that the browser prefers to `--proxy-server`, unless it has `--no-proxy-server`.
const PROXY_OVERRIDES: [&str; 3] = ["no-proxy-server", "proxy-pac-url", "proxy-auto-detect"];

/// What a command line must have for the origin rules, or an egress proxy, to hold.
#[derive(Debug)]
pub struct Enforcement {
    switches: Vec<String>,
    /// The resolver rules that have to come first.
    blocks: Vec<String>,
    /// The loopback proxy that stops requests, if one does.
    gate: Option<SocketAddr>,
}

impl Enforcement {
    /// Returns `None` if there is nothing to enforce. `proxy` is the caller's.
    pub fn of(
        rules: &OriginRules,
        proxy: Option<&str>,
        egress_proxy: Option<SocketAddr>,
    ) -> Option<Self> {
        if rules.is_empty() && egress_proxy.is_none() {
            return None;
        }
        Some(Self {
            switches: rules.switches(proxy, egress_proxy),
            blocks: rules.resolver_rules(std::iter::empty()),
            gate: egress_proxy.or((!rules.allowed.is_empty()).then_some(DEAD_PROXY)),
        })
    }

    /// Returns true if the switch would win over ours even though ours come later.
    pub fn is_overridden_by(&self, switch: &str) -> bool {
        let is_direct = value_of(&self.switches, "no-proxy-server").is_some();
        !is_direct && parse(switch).is_some_and(|(name, _)| PROXY_OVERRIDES.contains(&name))
    }

    /// Returns the resolver rule that keeps later ones, such as `MAP * host:port`, from sending the
    /// connections for our proxy to another server.
    pub fn rule_for_proxy(&self) -> Option<String> {
        self.gate.map(|gate| match gate {
            DEAD_PROXY => format!("MAP {gate} ~NOTFOUND"),
            _ => format!("MAP {gate} {gate}"),
        })
    }

    /// Returns the name of a switch that is missing from the arguments, has another value there, or
    /// lifts the rules. Its value is not returned, since it may hold a password.
    pub fn violation(&self, arguments: &[String]) -> Option<String> {
        let end = arguments.iter().position(|argument| argument == "--");
        let arguments = &arguments[..end.unwrap_or(arguments.len())];
        for (name, value) in self.switches.iter().filter_map(|switch| parse(switch)) {
            if value_of(arguments, name) != Some(value) {
                return Some(name.into());
            }
        }
        if let Some(switch) = arguments.iter().find(|it| self.is_overridden_by(it)) {
            return parse(switch).map(|(name, _)| name.into());
        }
        // This older switch renames hosts before the resolver's rules see them.
        if value_of(arguments, "host-rules").is_some() {
            return Some("host-rules".into());
        }
        let list = value_of(arguments, RESOLVER_RULES).unwrap_or_default();
        let mut rules: Vec<_> = list.split(',').map(str::trim).collect();
        if self.moves_proxy(&rules) {
            return Some(RESOLVER_RULES.into());
        }
        let own_rule = self.rule_for_proxy();
        rules.retain(|rule| Some(*rule) != own_rule.as_deref());
        let has_blocks = self.blocks.iter().eq(rules.iter().take(self.blocks.len()));
        let has_exclusion = rules
            .iter()
            .any(|rule| rule.to_lowercase().starts_with("exclude"));
        if !self.blocks.is_empty() && (!has_blocks || has_exclusion) {
            return Some(RESOLVER_RULES.into());
        }
        None
    }

    /// Returns true if the resolver's rules send the connections for our proxy somewhere else.
    fn moves_proxy(&self, rules: &[&str]) -> bool {
        let Some(gate) = self.gate else {
            return false;
        };
        let (host, address) = (gate.ip().to_string(), gate.to_string());
        let mut destination = None;
        for rule in rules {
            let rule = rule.to_lowercase();
            match rule.split_whitespace().collect::<Vec<_>>()[..] {
                ["exclude", pattern] if matches(pattern, &host) => return false,
                ["map", pattern, to] if matches(pattern, &host) || matches(pattern, &address) => {
                    destination.get_or_insert(to.to_owned());
                }
                _ => {}
            }
        }
        destination.is_some_and(|to| to != host && to != address && !to.ends_with("notfound"))
    }
}

/// Returns a switch's name and value. The browser takes one dash as well as two.
fn parse(argument: &str) -> Option<(&str, &str)> {
    let argument = argument.trim();
    let switch = argument.strip_prefix("--").or(argument.strip_prefix('-'))?;
    Some(switch.split_once('=').unwrap_or((switch, "")))
}

/// Returns the value that the browser reads for a switch, which is the last one.
fn value_of<'a>(arguments: &'a [String], name: &str) -> Option<&'a str> {
    let mut switches = arguments.iter().filter_map(|argument| parse(argument));
    Some(switches.rfind(|(other, _)| *other == name)?.1)
}

/// Returns true if a resolver rule's pattern, which may have `*` and `?`, matches the text.
fn matches(pattern: &str, text: &str) -> bool {
    let pattern = regex::escape(pattern)
        .replace(r"\*", ".*")
        .replace(r"\?", ".?");
    Regex::new(&format!("^{pattern}$")).is_ok_and(|pattern| pattern.is_match(text))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the violation when a launcher puts one switch before ours and one after them.
    fn violation(is_allow_list: bool, before: &str, after: &str) -> Option<String> {
        let mut rules = OriginRules::default();
        let list = if is_allow_list {
            &mut rules.allowed
        } else {
            &mut rules.blocked
        };
        list.push("a.test".parse().unwrap());
        let enforcement = Enforcement::of(&rules, None, None).unwrap();
        let mut arguments = vec![before.to_owned()];
        arguments.extend(enforcement.switches.clone());
        if !is_allow_list {
            let blocks = enforcement.blocks.join(",");
            arguments.push(format!("--{RESOLVER_RULES}={blocks}"));
        }
        arguments.push(after.into());
        enforcement.violation(&arguments)
    }

    #[test]
    fn only_a_switch_that_wins_is_a_violation() {
        let excluding = "--host-resolver-rules=MAP * b.test:81, EXCLUDE 127.0.0.1";
        for (is_allow_list, before, after, name) in [
            (true, "--proxy-server=b.test", "", None),
            (true, excluding, "", None),
            (false, "--proxy-pac-url=http://b.test", "", None),
            (false, excluding, "", None),
            (true, "", "-proxy-server=b.test", Some("proxy-server")),
            (true, "", "--proxy-bypass-list=*", Some("proxy-bypass-list")),
            (true, "--no-proxy-server", "", Some("no-proxy-server")),
            (true, "--", "", Some("proxy-server")),
            (
                true,
                "--host-resolver-rules=MAP * b:81",
                "",
                Some(RESOLVER_RULES),
            ),
            (false, "", excluding, Some(RESOLVER_RULES)),
        ] {
            let found = violation(is_allow_list, before, after);
            assert_eq!(found.as_deref(), name, "{before} {after}");
        }
    }
}
