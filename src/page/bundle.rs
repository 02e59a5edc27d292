//! The page scripts, and when each is sent. Sending and parsing them is a good part of a short call's time, so a
//! document gets only what has to run first, and the rest when it is first needed.

use std::fmt::Write;
use std::sync::{LazyLock, Once};

/// Files of our isolated world. They share its global scope, as `tsc` sees them.
macro_rules! isolated {
    ($($file:literal)*) => {
        LazyLock::new(|| compact(concat!("\"use strict\";\n", $(include_str!(concat!("../../js/isolated/", $file, ".js")),)*)))
    };
}

pub(in crate::page) static EARLY: LazyLock<String> = isolated!("early");

pub(in crate::page) static HOOKS: LazyLock<String> = LazyLock::new(|| {
    compact(concat!(
        "(() => {\"use strict\";\n",
        include_str!("../../js/main/frames.js"),
        include_str!("../../js/main/hooks.js"),
        "})()"
    ))
});

pub(in crate::page) const STAY: &str = include_str!("../../js/main/stay.js");

/// `tsconfig.looking.json` lists the first part too, and so checks that it needs nothing of the second.
static PARTS: [LazyLock<String>; 2] = [
    isolated!("dom" "roles" "names" "text" "rows" "clickables" "outline" "refs" "hit" "snapshot" "call"),
    isolated!("find" "read" "aim" "guard" "drag" "fields" "options" "scroll" "announce" "capture" "storage" "approval" "numbers"
        "markup" "content" "table" "extract" "locator" "person" "typing" "api"),
];

/// The functions that `call.js` lists.
const CORE_FUNCTIONS: [&str; 5] = [
    "adoptFrame",
    "identity",
    "documentType",
    "nextChange",
    "snapshot",
];

/// Uses the time that the first browser takes to start.
pub(in crate::page) fn prepare() {
    static BEGUN: Once = Once::new();
    let force = || {
        [&EARLY, &HOOKS]
            .into_iter()
            .chain(&PARTS)
            .for_each(|script| _ = LazyLock::force(script))
    };
    BEGUN.call_once(|| drop(std::thread::spawn(force)));
}

/// Returns the scripts that the isolated world needs for a function, in the order to load them.
pub fn parts_for(function: &str) -> Vec<&'static str> {
    let needed = if CORE_FUNCTIONS.contains(&function) {
        1
    } else {
        PARTS.len()
    };
    PARTS[..needed].iter().map(|part| part.as_str()).collect()
}

pub const FINISH_EVAL: &str = include_str!("../../js/main/finish.js");
pub const EXCHANGE_STORAGE: &str = include_str!("../../js/main/storage.js");
pub const RUN_CODE: &str = include_str!("../../js/node/run-code.js");

/// Leaves out indentation and lines of comment, and keeps to ASCII, which the browser handles as half the bytes.
fn compact(source: &str) -> String {
    let is_comment = |line: &str| {
        line.starts_with("//")
            || line == "/**"
            || line.starts_with("* ")
            || line == "*/"
            || (line.starts_with("/**") && line.find("*/") == Some(line.len() - 2))
    };
    let mut compacted = String::with_capacity(source.len());
    for line in source
        .lines()
        .map(str::trim_start)
        .filter(|line| !line.is_empty() && !is_comment(line))
    {
        if line.is_ascii() {
            compacted.push_str(line);
        } else {
            for unit in line.encode_utf16() {
                let _ = if unit < 128 {
                    compacted.write_char((unit as u8).into())
                } else {
                    write!(compacted, "\\u{unit:04x}")
                };
            }
        }
        compacted.push('\n');
    }
    compacted
}

#[cfg(test)]
mod tests {
    /// The later of two would silently replace the earlier, and `tsc` lets that pass.
    #[test]
    fn no_two_functions_share_a_name() {
        let declared = super::PARTS
            .iter()
            .flat_map(|part| part.lines())
            .filter_map(|line| line.trim_start_matches("async ").strip_prefix("function "));
        let mut names = std::collections::HashSet::new();
        assert_eq!(
            declared
                .filter_map(|rest| rest.split('(').next())
                .find(|name| !names.insert(*name)),
            None
        );
    }
}
