//! `vitals`, judged by the `web-vitals` package, and `get styles`.

use std::fs;

use serde_json::json;

use crate::support::World;

/// The story shifts twice in one burst, and once more after a click, which does not count.
const STORY: &str = r#"<div id=banner></div><button onclick="grow(300)">More</button>
    <button onclick="for (const end = performance.now() + 60; performance.now() < end;); textContent = 'Sort'">Sort</button>
    <p id=story style="height:400px">Words of the story, which are the largest thing that the page paints.</p>
    <script>const grow = (height) => banner.style.height = `${height}px`</script>"#;

const REPORT: &str = "window.judged = {};
    for (const name of ['LCP', 'CLS', 'FCP', 'TTFB', 'INP']) {
      webVitals[`on${name}`](({value}) => judged[name.toLowerCase()] = value, {reportAllChanges: true, durationThreshold: 16});
    }";

#[test]
fn vitals_agree_with_the_web_vitals_package() {
    let world = World::new(STORY);
    let package = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/node_modules/web-vitals/dist/web-vitals.iife.js"
    );
    world.write("judge.js", fs::read_to_string(package).unwrap() + REPORT);
    let steps = json!([
        "vitals",
        // The browser excuses any shift in the half second after the viewport was set.
        ["wait", "--fn", "judged.lcp && performance.now() > 700"],
        "eval grow(100)",
        "wait --fn judged.cls",
        ["eval", "window.first = judged.cls; grow(250)"],
        "wait --fn judged.cls>first",
        "click '[button] More'",
        "click '[button] Sort'",
        "wait --fn judged.inp>=56",
        "vitals",
        ["eval", "await new Promise(requestIdleCallback); judged"],
    ]);
    let run = world.execute(steps, &["--init-script", "judge.js"]).ok();
    assert_eq!(run.value(0)["inp"], json!(null));
    let (ours, judged) = (run.value(9), run.value(10));
    for name in ["lcp", "fcp", "ttfb", "inp", "cls"] {
        let rounding = if name == "cls" { 0.0001 } else { 0.5 };
        let difference = ours[name].as_f64().unwrap() - judged[name].as_f64().unwrap();
        assert!(difference.abs() <= rounding, "{name}: {ours} {judged}");
    }
    let targets = &ours["targets"];
    assert_eq!([&targets["lcp"], &targets["cls"]], ["css=#story"; 2]);
    // On a busy machine, either click may be the slower one.
    assert!(["[button] Sort", "[button] More"].contains(&targets["inp"].as_str().unwrap()));
}

#[test]
fn styles_are_read_as_computed() {
    let world = World::new(
        "<style>:root{--brand:#00f} p{color:var(--brand);margin:1em 0} p+p{color:red}</style><p>A<p>B",
    );
    let run = world
        .steps(&[
            "get styles text=A --brand margin --unset",
            "get styles p color --all",
            "get styles text=B",
            "get styles text=B colour",
        ])
        .fails("ACTION_FAILED")
        .has("/error", "no CSS property named colour");
    assert_eq!(
        run.value(0),
        &json!({"--brand": "#00f", "margin": "16px 0px", "--unset": null})
    );
    assert_eq!(
        run.value(1),
        &json!([{"color": "rgb(0, 0, 255)"}, {"color": "rgb(255, 0, 0)"}])
    );
    assert_eq!(run.value(2)["display"], "block");
}
