//! `--record` and `--codegen`, judged by running what they write.

use std::process::Output;

use serde_json::{Value, json};

use crate::support::{Reply, World};

/// Its names try to break out of a string, a comment, a template and an argument.
const APP: &str = r##"<title>Stock list</title><h1>Stock</h1><input aria-label='Name "); hit("escaped"); ("' id=who onchange=hit(value)>
    <label>Password <input type=password onchange=hit(value)></label><select aria-label=Size onchange=hit(value)><option>S<option>L</select>
    <label><input type=checkbox hidden onchange=hit(checked)> Gift</label>
    <table><tr><td>Ann<td><button onclick=hit('ann')>Remove</button><tr><td>Cy<td><button onclick="hit(confirm('Sure?'));closest('tr').remove()">Remove</button></table>
    <button onclick=hit('odd')>*/ `${hit(1)}` {{secret.HOME}} >> \</button><div onclick=hit('card')>Card</div>
    <iframe src=$CROSS/frame></iframe><a href=/help target=_blank>Help</a><p role=status></p>"##;

const SEEN: [&str; 9] = [
    "it's", "pw1", "L", "true", "true", "odd", "card", "framed", "mocked",
];

fn record() -> World {
    let world = World::new(APP);
    world
        .site
        .page("/frame", "<button onclick=hit('framed')>Pay</button>");
    let steps = json!([
        "snapshot -i", ["fill", "@e1", "it's"], "fill @e2 pw1", "press Tab", "select e3 L", "check @e4", "dialog accept", "click @e6",
        "wait @e6 --state hidden", "click @e7", "click '[@e8] [clickable] Card'", "click @e9", "route **/api --body mocked",
        ["eval", "async () => hit(await (await fetch('/api')).text())"], "expect count tr 1", "expect text h1 Stock", "expect title list",
        ["expect", "value", "@e1", "it's"], "expect checked @e4", "expect hidden text=Cy", "expect visible text=Ann", "get text h1", "get attr input type --all", "is enabled @e5",
        {"cmd": "click #absent", "optional": true, "timeout": 500}, "click @e10", "tab select 1", "expect url **/help", "tab close", "get url",
    ]);
    world
        .execute(
            steps,
            &["--record", "steps.json", "--codegen", "recorded.spec.mjs"],
        )
        .ok()
        .has("/warnings", "PASSWORD");
    assert_eq!(world.site.hits(), SEEN);
    assert!(
        !(world.read("output/steps.json") + &world.read("output/recorded.spec.mjs"))
            .contains("pw1")
    );
    world
}

fn playwright_test(world: &World) -> Output {
    world.configure_playwright("output");
    world
        .program("node_modules/.bin/playwright")
        .arg("test")
        .env("PASSWORD", "pw1")
        .output()
        .unwrap()
}

#[test]
fn a_recorded_file_replays_without_refs() {
    let world = record();
    let mut steps: Vec<Value> = serde_json::from_str(&world.read("output/steps.json")).unwrap();
    assert!(
        steps.contains(&json!(["click", "[button] Remove {in=\"Cy\"}"])),
        "{steps:#?}"
    );
    steps.retain(|step| step[0] != "snapshot");
    let mut replay = world.command(&[
        "execute",
        "--commands-file",
        &world.write("steps.json", json!(steps).to_string()),
        "--secret",
        "PASSWORD",
    ]);
    world.finish(replay.env("PASSWORD", "pw1")).ok();
    assert_eq!(world.site.hits()[SEEN.len()..], SEEN);
}

#[test]
fn a_generated_test_passes_under_playwright_and_fails_when_the_page_changes() {
    let world = record();
    let test = world.read("output/recorded.spec.mjs");
    assert!(
        test.contains(
            r#"getByRole("row").filter({ hasText: "Cy" }).getByRole("button", { name: "Remove", exact: true }).click()"#
        ),
        "{test}"
    );
    world.link_packages();
    let run = || playwright_test(&world);
    let passed = run();
    assert!(
        passed.status.success()
            && String::from_utf8_lossy(&passed.stdout).contains("'password', 'checkbox'"),
        "{}\n{test}",
        String::from_utf8_lossy(&passed.stdout)
    );
    assert_eq!(world.site.hits()[SEEN.len()..], SEEN);

    world.site.page(
        "/",
        &APP.replace("$CROSS", &world.site.cross_url(""))
            .replace("<h1>Stock", "<h1>Sold"),
    );
    assert!(String::from_utf8_lossy(&run().stdout).contains("toContainText"));
}

#[test]
fn a_generated_test_does_what_steps_do_and_playwright_alone_would_not() {
    let world = World::new(
        "<select id=s onchange=hit(value)><option>Small<option value=l>Large</select><iframe src=$CROSS/frame></iframe>
        <div role=listbox id=w><div role=option onclick=\"hit('teal');ariaSelected=true\">Teal (dark)</div></div>",
    );
    world.site.page("/frame", "<p>Framed text");
    world.site.route(
        "/d.csv",
        Reply::of("text/csv", "a,b").header("Content-Disposition", "attachment"),
    );
    let steps = json!([
        "route **/é --body '{\"a\":1}'",
        "route **/m.js --body hit(`module`)",
        "eval fetch(`/é`).then(r=>hit(r.headers.get(`content-type`)))",
        "eval import(`/m.js`)",
        "select #s large",
        "select #w 'teal (dark)'",
        "expect text body 'Framed  text'",
        "expect text iframe Framed",
        "wait --text FRAMED",
        format!("open {}", world.site.url("/d.csv")),
    ]);
    world.execute(steps, &["--codegen", "t.spec.mjs"]).ok();
    world.link_packages();
    let run = playwright_test(&world);
    assert!(
        run.status.success(),
        "{}\n{}",
        String::from_utf8_lossy(&run.stdout),
        world.read("output/t.spec.mjs")
    );
    assert_eq!(
        world.site.hits(),
        ["application/json", "module", "l", "teal"].repeat(2)
    );
    assert!(
        world
            .read("output/t.spec.mjs")
            .contains(r#".selectOption(["l"]);"#)
    );
}

#[test]
fn a_failed_chain_keeps_the_steps_that_worked() {
    let world = World::new("<button>Go</button>");
    let run = world
        .execute(
            json!(["goto about:blank", "go-back", "click button", "click @e9"]),
            &["--record", "steps.json"],
        )
        .fails("UNKNOWN_REF");
    let steps: Value = serde_json::from_str(&world.read(run.text("/record_file"))).unwrap();
    assert_eq!(
        steps,
        json!([
            ["open", world.url()],
            ["open", "about:blank"],
            ["back"],
            ["click", "button"]
        ])
    );
}
