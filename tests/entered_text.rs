//! Text that steps enter, in traces and recordings.

use serde_json::json;

use crate::recordings::trace_text;
use crate::support::World;

const PAGE: &str = "<input id=city><button onclick=\"hit(prompt('Code?').length)\">Ask</button>";

#[test]
fn a_trace_hides_entered_text_however_the_step_is_spelt() {
    for (start, keeps_values) in [("trace start", false), ("trace start --values", true)] {
        let world = World::new(PAGE);
        let steps = [
            start,
            "dialog accept -- dummy-turnip",
            "click button",
            "type #city dummy-parsnip --delay=1",
            "cookie-set id dummy-radish --secure",
            "trace stop t.zip",
        ];
        world.steps(&steps).ok();
        assert_eq!(world.site.hits(), ["12"]);
        let trace = trace_text(&world, "output/t.zip");
        assert_eq!(trace.contains("dummy-turnip"), keeps_values);
        assert_eq!(trace.contains("dummy-parsnip"), keeps_values);
        assert!(!trace.contains("dummy-radish"));
    }
}

#[test]
fn a_recording_leaves_out_credentials_and_replays_with_them_as_secrets() {
    let world = World::new(PAGE);
    let headers = r#"{"Authorization":"Bearer dummy-turnip"}"#;
    let steps = json!([
        ["set", "headers", headers],
        "cookies set id dummy-parsnip",
        "storage local set token dummy-radish",
        "fill #city Oslo",
    ]);
    world
        .execute(steps, &["--record", "steps.json", "--codegen", "test.js"])
        .ok()
        .has("/warnings", "CREDENTIAL, CREDENTIAL_2, CREDENTIAL_3");
    let (commands, test) = (
        world.read("output/steps.json"),
        world.read("output/test.js"),
    );
    for file in [&commands, &test] {
        assert!(!file.contains("dummy-") && file.contains("Oslo"), "{file}");
    }
    assert!(test.contains(r#"process.env["CREDENTIAL_2"]"#), "{test}");

    let mut steps: Vec<serde_json::Value> = serde_json::from_str(&commands).unwrap();
    steps.push(json!([
        "eval",
        "fetch('/api?' + localStorage.token).then(() => {})"
    ]));
    let mut replay = world.command(&["execute", "--commands", &json!(steps).to_string()]);
    for (name, value) in [
        ("CREDENTIAL", headers),
        ("CREDENTIAL_2", "dummy-parsnip"),
        ("CREDENTIAL_3", "dummy-radish"),
    ] {
        replay.args(["--secret", name]).env(name, value);
    }
    world.finish(&mut replay).ok();
    let request = world.site.request("GET /api?dummy-radish");
    assert!(request.contains("Bearer dummy-turnip"), "{request}");
    assert!(request.contains("id=dummy-parsnip"), "{request}");
}
