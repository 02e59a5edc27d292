//! `audit`, with `@axe-core/playwright` as its judge.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::support::{Reply, World, headless_browser};

/// Each faulty element has a `data-name`. The frames repeat the page's ids and structure, so that a
/// careless target would match in several of them.
const PAGE: &str = r#"<html lang=en data-name=top><title>Shop</title><main data-name=top-main><h1>Shop</h1>
    <h4 data-name=skipped-level>Offers</h4><input id=field data-name=field>
    <input type=password value=hunter2 data-name=password>
    <button data-name=icon-1 onclick="hit('icon')"></button><button data-name=icon-2></button>
    <button data-name=pale style="color:#ccc;background:#fff">Buy</button>
    <a href=#a data-name=twin-1 style="color:#ccc">More</a> <a href=#b data-name=twin-2 style="color:#ccc">More</a>
    <div id=host><img data-name=slotted src="data:,"></div><x-list><li>In a custom list</li></x-list>
    <iframe data-name=same src=/same></iframe><iframe title=Cross src=$CROSS/cross></iframe>
    <iframe title=Inline srcdoc="<img data-name=inline src=data:,>"></iframe></main>
    <p data-name=stray>Outside</p>
    <script>
      host.attachShadow({mode: 'open'}).innerHTML = '<img data-name=shadow src="data:,"><slot></slot>' +
        '<iframe title=Deep src=/deep></iframe>';
      customElements.define('x-list', class extends HTMLElement {
        constructor() { super(); this._internals = this.attachInternals(); this._internals.role = 'list' }
      });
    </script>"#;

/// Returns each broken rule with the targets of its elements.
fn targets(report: &Value) -> Vec<(&str, &str)> {
    let mut targets = Vec::new();
    for finding in report["violations"].as_array().unwrap() {
        for element in finding["elements"].as_array().unwrap() {
            let target = element["target"].as_str();
            targets.push((finding["rule"].as_str().unwrap(), target.unwrap()));
        }
    }
    targets
}

#[test]
fn it_agrees_with_axe_in_playwright_and_each_target_finds_its_element() {
    let world = World::new(PAGE);
    world.link_packages();
    let site = &world.site;
    site.page(
        "/same",
        "<main data-name=main><input id=field data-name=same-field></main>",
    );
    site.page("/deep", "<select data-name=deep></select>");
    site.page(
        "/inner",
        "<a href=/ data-name=inner style='padding:20px'></a>",
    );
    let cross = format!(
        "<!doctype html><input id=field data-name=cross-field><iframe title=Inner src={}></iframe>",
        site.url("/inner")
    );
    let strict = Reply::html(&cross).header("Content-Security-Policy", "script-src 'none'");
    site.route("/cross", strict);

    let run = world.steps(&["audit --limit 99", "eval 'typeof axe'"]).ok();
    let report = run.value(0);
    assert_eq!(
        (&report["skipped"], run.value(1)),
        (&Value::Null, &json!("undefined"))
    );
    assert!(!run.stdout.contains("hunter2"));
    let rank = |finding: &Value| {
        let impacts = ["critical", "serious", "moderate", "minor"];
        impacts
            .iter()
            .position(|it| finding["impact"] == *it)
            .unwrap()
    };
    assert!(
        report["violations"]
            .as_array()
            .unwrap()
            .is_sorted_by_key(rank)
    );

    // The targets hold no refs, so they work in another browser.
    let targets = targets(report);
    let mut steps = Vec::new();
    for (_, target) in &targets {
        steps.push(json!(["get", "attr", target, "data-name", "--all"]));
    }
    let icon = targets.iter().find(|(rule, _)| *rule == "button-name");
    steps.push(json!(["click", icon.unwrap().1]));
    let read = world.execute(steps.into(), &[]).ok();
    assert_eq!(site.hits(), ["icon"]);
    let mut found = BTreeMap::<&str, Vec<&str>>::new();
    for (index, (rule, target)) in targets.iter().enumerate() {
        let names = read.value(index).as_array().unwrap();
        assert_eq!(names.len(), 1, "{target}");
        let same_rule = found.entry(rule).or_default();
        same_rule.push(names[0].as_str().unwrap_or(target));
        same_rule.sort_unstable();
    }

    let script = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/support/axe-playwright.mjs"
    );
    let mut node = world.program("node");
    let judge = world.finish(node.arg(script).arg(headless_browser()).arg(world.url()));
    assert_eq!(json!(found), judge.json, "{}", judge.stderr);
    assert_eq!(
        found["label"],
        ["cross-field", "field", "password", "same-field"]
    );
    assert_eq!(found["image-alt"], ["inline", "shadow", "slotted"]);
    assert_eq!(
        [&found["link-name"], &found["select-name"]],
        [&["inner"], &["deep"]]
    );
}

#[test]
fn it_says_what_it_could_not_look_at() {
    let world = World::new(
        r#"<form id=form><input><input></form><div id=host></div><p id=gone hidden><img></p><div id=empty>.</div>
        <iframe id=broken src="http://absent.invalid/"></iframe>
        <iframe id=inert sandbox srcdoc="<img src=data:,>"></iframe>
        <iframe id=lazy loading=lazy src=$CROSS/lazy style="margin-top:9000px"></iframe>
        <object id=embedded data=/lazy></object>
        <dialog id=ask aria-label=Ask><button></button></dialog>
        <script>host.attachShadow({mode: 'closed'}).innerHTML = 'Text <img>'</script>"#,
    );
    world.site.page("/lazy", "<select></select>");
    let missing = world.steps(&["audit"]).fails("SCRIPT_ERROR");
    missing.has("/hint", "npm install");

    world.link_packages();
    let steps = json!([
        "audit --rules image-alt,select-name",
        "audit #form --tags wcag2a --limit 1",
        "audit #empty --rules label",
        {"cmd": "audit #gone", "optional": true, "timeout": 1000},
        "eval ask.showModal()",
        "audit --rules button-name,label",
        "audit --tags wcag9",
    ]);
    let run = world
        .execute(steps, &[])
        .has("/error", "no tag \"wcag9\"")
        .has(
            "/results/0/value/skipped",
            "<iframe#broken>, which did not load",
        )
        .has("/results/0/value/skipped", "<div#host>")
        .has("/results/0/value/skipped", "<object#embedded>")
        .has("/results/3/error", "is hidden")
        .has("/results/5/value/skipped", "behind the open <dialog#ask>")
        .has("/warnings", "could not look at")
        .has("/warnings", "checked nothing");
    assert_eq!(
        targets(run.value(0)),
        [
            ("image-alt", "css=#inert >> css=body > img"),
            ("select-name", "css=#lazy >> css=body > select")
        ]
    );
    let form = run.value(1);
    assert_eq!(
        targets(form),
        [("label", "css=#form > input:nth-of-type(1)")]
    );
    assert_eq!(
        (&form["violations"][0]["count"], &form["skipped"]),
        (&json!(2), &Value::Null)
    );
}
