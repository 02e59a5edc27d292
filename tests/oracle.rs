//! The roles and names of our controls, against Chromium's own accessibility tree.

use regex::Regex;
use serde::Deserialize;
use serde_json::json;

use crate::support::{Run, World};

const PAGES: [(&str, &str); 3] = [
    ("/checkout", include_str!("pages/checkout.html")),
    ("/storefront", include_str!("pages/storefront.html")),
    ("/dashboard", include_str!("pages/dashboard.html")),
];

const CONTROLS: &str = "button checkbox combobox link listbox menuitem menuitemcheckbox menuitemradio option radio searchbox \
    slider spinbutton switch tab textbox treeitem";

#[derive(Debug)]
enum Difference {
    /// Chromium's role, and ours.
    Role(&'static str, &'static str),
    /// We list no controls inside a node of this role.
    Inside(&'static str),
    /// Chromium's line, and ours. An empty one is not listed.
    Line(&'static str, &'static str),
}
use Difference::{Inside, Line, Role};

/// Every deliberate difference, with its reason. One that no page shows fails the test.
const DIFFERENCES: &[(Difference, &str)] = &[
    (Role("Date", "textbox"), "`fill` takes a date as text"),
    (
        Role("DateTime", "textbox"),
        "`fill` takes a month, or a date with a time, as text",
    ),
    (Role("InputTime", "textbox"), "`fill` takes a time as text"),
    (
        Role("ColorWell", "textbox"),
        "`fill` takes a colour as text",
    ),
    (
        Role("DisclosureTriangle", "button"),
        "ARIA has no role for <summary>, which is pressed as a button is",
    ),
    (
        Role("doc-noteref", "link"),
        "a publishing role is a kind of link",
    ),
    (
        Inside("Date"),
        "the field is one control, not one for each part",
    ),
    (
        Inside("DateTime"),
        "the field is one control, not one for each part",
    ),
    (
        Inside("InputTime"),
        "the field is one control, not one for each part",
    ),
    (
        Inside("MenuListPopup"),
        "a <select> has its options on its own line",
    ),
    (Line("[option] Card", ""), "so has a <select multiple>"),
    (Line("[option] Wrap", ""), "so has a <select multiple>"),
    (
        Line("", "[checkbox] Leave at the door"),
        "a person works an undrawn input through its label",
    ),
    (
        Line("", "[clickable] Quick view"),
        "a person can click what has a listener and no role",
    ),
    (
        Line("", "[textbox] Draft"),
        "an editable region takes text, with or without a role",
    ),
    (
        Line("[link] Folded away", ""),
        "nobody sees into a box of no height",
    ),
    (
        Line("", "[button] Frozen"),
        "a person sees an inert control; its line says `covered`",
    ),
    (
        Line("[textbox]", "[textbox] Hidden label"),
        "a hidden label still says what its field is for",
    ),
    (
        Line("[link] Shownagain", "[link] Shown again"),
        "words that are drawn apart stay apart",
    ),
    (
        Line("[link]", "[link] Print this"),
        "a nameless control takes its tooltip",
    ),
    (
        Line("[combobox] Team Blue", "[combobox] Team"),
        "a drop-down's value is no part of its name",
    ),
    (
        Line("[button] SAVE DRAFT", "[button] Save draft"),
        "a name keeps the case of its source, whatever the style",
    ),
    (
        Line("[link] GIFT CARDS", "[link] gift cards"),
        "a name keeps the case of its source, whatever the style",
    ),
    (
        Line("[link] “Superb” says Ann", "[link] Superb says Ann"),
        "the marks that <q> draws are hard to type in a target",
    ),
    (
        Line("[link] Long word", "[link] Longword"),
        "a person sees no space at <wbr>",
    ),
    (
        Line("[button] \u{f007} Profile", "[button] Profile"),
        "an icon font's character says nothing as text",
    ),
    (
        Line("[link]", "[link] Red chair Chair €49"),
        "a link around an <article> is named by it, as the W3C rules have it",
    ),
    (
        Line("[link]", "[link] Sofa"),
        "a link around a <figure> is named by it, as the W3C rules have it",
    ),
    (
        Line("[button] Filters", "[button] Filters two active"),
        "a group lends its text, as the W3C rules have it",
    ),
];

#[derive(Deserialize)]
struct Node {
    role: String,
    name: String,
    within: Vec<String>,
}

fn line(role: &str, name: &str) -> String {
    format!("[{role}] {name}")
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
}

fn remove(lines: &mut Vec<String>, line: &str) -> bool {
    lines
        .iter()
        .position(|other| other == line)
        .map(|index| lines.remove(index))
        .is_some()
}

/// Returns the line that a snapshot should have for a node, if any. Marks in `used` the differences that applied.
fn expected_line(node: &Node, used: &mut [bool]) -> Option<String> {
    let mut role = node.role.as_str();
    for ((difference, _), used) in DIFFERENCES.iter().zip(used) {
        match difference {
            Role(theirs, ours) if *theirs == node.role => (role, *used) = (ours, true),
            Inside(outer) if node.within.iter().any(|role| role == outer) => {
                *used = true;
                return None;
            }
            _ => {}
        }
    }
    CONTROLS
        .split(' ')
        .any(|control| control == role)
        .then(|| line(role, &node.name))
}

#[test]
fn controls_have_the_roles_and_names_that_chromium_gives_them() {
    let world = World::new("");
    let urls = PAGES.map(|(path, html)| {
        world.site.page(path, html);
        world.site.url(path)
    });
    let script = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/support/accessibility-tree.mjs"
    );
    let oracle = Run::of(
        world
            .program("node")
            .arg(script)
            .args(&urls)
            .spawn()
            .expect("this test needs Node"),
    );
    assert_eq!(oracle.status, Some(0), "{}", oracle.stderr);
    let trees: Vec<Vec<Node>> = serde_json::from_value(oracle.json).unwrap();
    let steps: Vec<_> = urls
        .iter()
        .flat_map(|url| [format!("open {url}"), "snapshot -i".into()])
        .collect();
    let run = world.execute(json!(steps), &[]).ok();

    let control = Regex::new(r"(?m)^ *\[@e\d+\] \[(\w+)\]([^{\n]*)").unwrap();
    let (mut used, mut agreed, mut faults) = (vec![false; DIFFERENCES.len()], 0, Vec::new());
    for (index, tree) in trees.iter().enumerate() {
        let snapshot = run.value(2 * index + 1).as_str().unwrap();
        let mut ours: Vec<_> = control
            .captures_iter(snapshot)
            .map(|found| line(&found[1], &found[2]))
            .collect();
        let mut theirs: Vec<_> = tree
            .iter()
            .filter_map(|node| expected_line(node, &mut used))
            .collect();
        let listed = ours.len();
        theirs.retain(|line| !remove(&mut ours, line));
        agreed += listed - ours.len();
        for ((difference, _), used) in DIFFERENCES.iter().zip(&mut used) {
            let Line(their_line, our_line) = difference else {
                continue;
            };
            let has = |lines: &[String], wanted: &str| {
                wanted.is_empty() || lines.iter().any(|line| line == wanted)
            };
            if has(&theirs, their_line) && has(&ours, our_line) {
                *used = remove(&mut theirs, their_line) | remove(&mut ours, our_line);
            }
        }
        faults.extend(
            theirs
                .iter()
                .map(|line| format!("{}: only Chromium has {line}", PAGES[index].0)),
        );
        faults.extend(
            ours.iter()
                .map(|line| format!("{}: only we have {line}", PAGES[index].0)),
        );
    }
    faults.extend(
        DIFFERENCES
            .iter()
            .zip(used)
            .filter(|(_, used)| !used)
            .map(|(entry, _)| format!("no page shows {entry:?}")),
    );
    println!("{agreed} controls agree");
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(agreed > 120, "only {agreed} controls were compared");
}
