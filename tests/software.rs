//! Apps made of widely used libraries, driven by snapshot lines and refs alone.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Reply, World};

/// A world whose page is this file of `tests/apps`, bundled.
fn app(entry: &str) -> World {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let esbuild = root.join("node_modules/.bin/esbuild");
    assert!(
        esbuild.exists(),
        "{} is missing: run `npm ci` first",
        esbuild.display()
    );
    let flags = [
        "--bundle",
        "--minify",
        "--jsx=automatic",
        "--log-level=error",
    ];
    let built = Command::new(esbuild)
        .arg(root.join("tests/apps").join(entry))
        .args(flags)
        .output()
        .unwrap();
    assert!(
        built.status.success(),
        "{}",
        String::from_utf8_lossy(&built.stderr)
    );
    let world = World::new("<div id=root></div><script src=/app.js></script>");
    world.site.route(
        "/app.js",
        Reply::of("text/javascript; charset=utf-8", built.stdout),
    );
    world
}

/// The ref on the line that has this text.
#[track_caller]
fn ref_of<'a>(snapshot: &'a str, text: &str) -> &'a str {
    let line = snapshot
        .lines()
        .find(|line| line.contains(text))
        .unwrap_or_else(|| panic!("no {text:?} in\n{snapshot}"));
    line.trim_start()
        .strip_prefix('[')
        .unwrap()
        .split_once(']')
        .unwrap()
        .0
}

#[test]
fn a_mui_form_is_filled_in_and_sent() {
    let world = app("booking.jsx");
    world.site.route(
        "/hotels",
        Reply::of("application/json", r#"["Grand Plaza","Grand Hostel"]"#).delay(200),
    );
    let seen = world.snapshot(&[]);
    assert!(
        !seen.contains("[clickable]") && !seen.contains("covered"),
        "{seen}"
    );
    let at = |text| ref_of(&seen, text);
    let steps = json!([
        ["snapshot"],
        ["fill", at("[textbox] Guest {required}"), "Ann Lee"],
        ["select", at("[combobox] Room"), "Suite"],
        ["select", at("[combobox] Meals"), "Breakfast", "dinner"],
        ["select", at("[combobox] City"), "Lisbon"],
        ["select", at("[combobox] Wishes"), "Cot", "Quiet"],
        ["fill", "[group] Arrival", "12/25/2030"],
        ["fill", "[group] Arrival", "2031-04-09"],
        ["fill", at("[spinbutton] Day"), "17"],
        ["fill", at("[slider] Nights"), "5"],
        ["check", at("[switch] Parking")],
        ["fill", at("[searchbox] Find a hotel"), "grand"],
        ["snapshot", "-i"],
        ["click", "[button] Pick {in=\"Grand Hostel\"}"],
        ["click", at("[button] Book")],
        ["snapshot"],
        ["fill", "[textbox] Note", "Late"],
        ["select", "[combobox] Payment", "Cash"],
        ["click", "[button] Book"],
        ["snapshot"],
    ]);
    let run = world.execute(steps, &[]).ok();
    assert_eq!(run.json.get("warnings"), None);
    run.has("/results/12/value", "[button] Pick {in=\"Grand Plaza\"}")
        .has("/results/15/value", "[dialog] Confirm the booking")
        .has(
            "/results/15/value",
            "[combobox] City {covered, value=\"Lisbon\"}",
        )
        .has("/results/19/value", "[alert] Booked for Ann Lee");
    let request = world.site.request("POST /book ");
    let booked: Value = serde_json::from_str(
        request
            .lines()
            .next()
            .unwrap()
            .strip_prefix("POST /book ")
            .unwrap(),
    )
    .unwrap();
    let wanted = json!({"guest": "Ann Lee", "room": "suite", "meals": ["breakfast", "dinner"], "city": "Lisbon", "tags": ["Cot", "Quiet"],
        "date": "2031-04-17", "nights": 5, "parking": true, "hotel": "Grand Hostel", "note": "Late", "payment": "cash"});
    assert_eq!(booked, wanted);
}

#[test]
fn codemirror_takes_whole_programs_and_keystrokes() {
    let world = app("editor.js");
    let (editor, save) = ("[textbox] Source", ["click", "[button] Save"]);
    let program = "function twice(x) {\n  return [x, \"(\"];\n}\n";
    let long = (0..400)
        .map(|index| format!("call({index});"))
        .collect::<Vec<_>>()
        .join("\n");
    let steps = json!([
        ["snapshot"],
        ["fill", editor, program],
        save,
        ["get", "value", editor],
        ["type", editor, "twice(2);"],
        save,
        ["fill", editor, long],
        save,
        ["fill", editor, ""],
        save,
    ]);
    let run = world.execute(steps, &[]).ok().has(
        "/results/0/value",
        "[textbox] Source {value=\"let old0 = 0;",
    );
    assert_eq!(run.value(3), program);
    assert_eq!(
        world.site.hits(),
        [program, &format!("{program}twice(2);"), &long, ""]
    );
}
