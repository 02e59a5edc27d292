//! Checks the names by which Rust calls the page scripts, which no compiler can.
//!
//! `npm run build` lists the functions in `js/dist`, and `npm run check` fails if that list is out
//! of date.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use regex::Regex;

const FUNCTIONS: &str = include_str!("../js/dist/functions.txt");
const HOOKS: &str = include_str!("../js/dist/hooks.js");

/// Returns the text of all the Rust files in a folder and below it.
fn rust_source(folder: &Path) -> String {
    let mut source = String::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            source += &rust_source(&path);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            source += &fs::read_to_string(&path).unwrap();
        }
    }
    source
}

fn page_source() -> String {
    rust_source(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src/page"))
}

fn exported_functions() -> BTreeSet<&'static str> {
    FUNCTIONS
        .lines()
        .filter_map(|line| line.split(' ').next())
        .collect()
}

/// Returns the method and the function's name for each call such as `.call::<T>("name", ..)`.
fn calls(source: &str) -> Vec<(&str, &str)> {
    let call =
        Regex::new(r#"\.(call\w*|post|send|send_node|send_hook)(?:::<[^";]*?>)?\(\s*"([a-z]\w*)""#)
            .unwrap();
    call.captures_iter(source)
        .map(|found| {
            let (_, [method, function]) = found.extract();
            (method, function)
        })
        .collect()
}

#[test]
fn the_scan_finds_each_form_of_call() {
    let source = r#"a.call("plain", ()); b.send::<Option<()>>(
        "typed", ()); c.send_hook("hook"); d.send(other("argument")); e.get("key")"#;
    assert_eq!(
        calls(source),
        [("call", "plain"), ("send", "typed"), ("send_hook", "hook")]
    );
}

#[test]
fn every_function_that_rust_calls_is_in_a_bundle() {
    let source = page_source();
    let exported = exported_functions();
    let calls = calls(&source);
    assert!(calls.len() > 40, "the scan found only {calls:?}");
    for (method, function) in calls {
        if method.contains("hook") {
            assert!(
                HOOKS.contains(&format!("{function}:")),
                "js/main/hooks.js does not publish {function}"
            );
        } else {
            assert!(
                exported.contains(function),
                "js/isolated/api does not export {function}"
            );
        }
    }
}

/// This also catches a misspelt name that reaches `call` through a helper, which the scan misses.
#[test]
fn rust_names_every_exported_function() {
    let source = page_source();
    let mut unused = exported_functions();
    unused.retain(|function| !source.contains(&format!("\"{function}\"")));
    assert!(unused.is_empty(), "nothing in src/page calls {unused:?}");
}

/// Rust recognises a poll's request by this name in its stack.
#[test]
fn minifying_keeps_the_name_that_marks_a_poll() {
    assert!(HOOKS.contains("{browsePoll("));
}
