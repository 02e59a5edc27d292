//! `browse run`.

use serde_json::{Value, json};

use crate::support::provider::{Api, Provider, say};
use crate::support::{Run, World};

const SHOP: &str = "<title>Prices</title><input id=q><button id=b onclick=hit(q.value)>Go</button><p class=price>4.20</p><div style=height:3000px></div>";

fn step(id: &str, params: Value) -> Value {
    json!({"id": id, "action": "browser", "params": params})
}

fn with(mut step: Value, key: &str, value: Value) -> Value {
    step[key] = value;
    step
}

fn run(world: &World, steps: &[Value], flags: &[&str]) -> Run {
    let file = json!({"id": "f", "tools": [{"name": "browser", "type": "browser"}], "workflows": [{"name": "w", "steps": steps}]});
    let (file, url) = (
        world.write(
            "flow.json",
            format!("\u{feff}{file:#}").replace('\n', "\r\n"),
        ),
        format!("url={}", world.url()),
    );
    world.finish(
        world
            .command(&["run", &file, "--input", &url, "--secret", "WORD"])
            .args(flags)
            .env("WORD", "medlar-jelly"),
    )
}

fn go() -> Value {
    step("go", json!({"action": "navigate", "url": "{{url}}"}))
}

#[test]
fn the_example_runs_with_and_without_its_optional_input() {
    let world = World::new(SHOP);
    let (example, url) = (
        concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/examples/workflows/price-check.json"
        ),
        format!("url={}", world.url()),
    );
    let whole = world
        .call(&[
            "run",
            example,
            "--input",
            &url,
            "--input",
            "selector=.price",
        ])
        .ok();
    let (done, visit) = (
        json!({"success": true}),
        json!({"url": world.url(), "title": "Prices", "status": 200, "success": true}),
    );
    assert_eq!(
        whole.json["outputs"],
        json!({"start": done, "go": visit, "prices": {"content": "4.20", "success": true}, "end": done})
    );
    assert!(world.read(whole.text("/output_file")).contains("4.20"));
    assert_eq!(
        world.call(&["run", example, "--input", &url]).ok().json["outputs"]["prices"],
        json!({"content": ""})
    );
    world
        .call(&["run", example])
        .fails("INVALID_REQUEST")
        .has("/error", "\"url\"");
}

#[test]
fn every_action_runs_in_the_order_of_its_dependencies() {
    let world = World::new(SHOP);
    let steps = [
        with(
            step("press", json!({"action": "click", "selector": "#b"})),
            "dependsOn",
            json!(["enter"]),
        ),
        step(
            "start",
            json!({"action": "launch", "viewport": {"width": "{{width}}", "height": 500}}),
        ),
        step(
            "go",
            json!({"action": "navigate", "url": "{{url}}", "waitUntil": "networkidle2"}),
        ),
        step("price", json!({"action": "extract", "selector": ".price"})),
        step(
            "enter",
            json!({"action": "type", "selector": "#q", "text": "{{steps.price.content}} {{steps.go.title}}"}),
        ),
        step(
            "down",
            json!({"action": "scroll", "direction": "down", "amount": 300}),
        ),
        step("pause", json!({"action": "wait", "timeout": 10})),
        step(
            "there",
            json!({"action": "wait", "selector": ".price", "timeout": 20000}),
        ),
        step(
            "place",
            json!({"action": "evaluate", "script": "return [innerWidth, scrollY]"}),
        ),
        step("markup", json!({"action": "html", "selector": ".price"})),
        step("count", json!({"cmd": "get count", "args": ["p"]})),
        step("shot", json!({"action": "screenshot"})),
    ];
    let run = run(&world, &steps, &["--input", "width=640"])
        .ok()
        .has("/outputs/shot/screenshot", "data:image/jpeg;base64,/9j/");
    let outputs = &run.json["outputs"];
    assert_eq!(
        (&outputs["place"]["result"], &outputs["count"]["value"]),
        (&json!([640, 300]), &json!(1))
    );
    assert_eq!(outputs["markup"]["html"], "<p class=\"price\">4.20</p>");
    assert_eq!(world.site.hits(), ["4.20 Prices"]);
}

#[test]
fn a_value_stays_data() {
    let world = World::new(SHOP);
    let text = "'); hit(\"out\"); (' `${hit(1)}` */ \\ \n {{url}} {{secret.WORD}} é🙂&a=#";
    let script = "/* {{text}} */ ['{{text}}', \"{{text}}\", `{{text}}`, {{text}}, `${{{text}}}`, new URL(location).searchParams.get('q'), {{rows}}, 1 -{{rows.0.n}}]";
    let steps = [
        step(
            "go",
            json!({"action": "navigate", "url": "{{url}}?q={{text}}"}),
        ),
        step("echo", json!({"action": "evaluate", "script": script})),
        step(
            "until",
            json!({"cmd": "wait", "args": ["--fn", "{{text}}.length > 0"]}),
        ),
        step(
            "answer",
            json!({"cmd": "storage local set", "args": ["k", {"text": "{{text}}"}]}),
        ),
        step(
            "stored",
            json!({"cmd": "eval", "args": ["JSON.parse(localStorage.k).text"]}),
        ),
        step(
            "own",
            json!({"action": "type", "selector": "#q", "text": "{{secret.WORD}}"}),
        ),
        step("press", json!({"action": "click", "selector": "#b"})),
        step("read", json!({"cmd": "get value", "args": ["#q"]})),
        step(
            "option",
            json!({"cmd": "get text", "args": ["{{option}}"], "timeout": 300}),
        ),
    ];
    let inputs = json!({"text": text, "rows": [{"n": -2}], "option": "--all"}).to_string();
    let run = run(&world, &steps, &["--inputs", &inputs]).fails("TARGET_NOT_FOUND");
    let outputs = &run.json["outputs"];
    assert_eq!(
        outputs["echo"]["result"],
        json!([text, text, text, text, text, text, [{"n": -2}], 3])
    );
    assert_eq!(
        (&outputs["stored"]["value"], &outputs["read"]["value"]),
        (&json!(text), &json!("{{secret.WORD}}"))
    );
    assert_eq!(world.site.hits(), ["medlar-jelly"]);
}

#[test]
fn a_failure_names_its_step_and_what_the_run_has_sent() {
    let world = World::new(SHOP);
    let press = |id, selector| {
        step(
            id,
            json!({"action": "click", "selector": selector, "timeout": 1500}),
        )
    };
    let steps = [
        go(),
        press("first", "#b"),
        with(press("maybe", "#none"), "optional", json!(true)),
        press("second", "[button] Og"),
        press("never", "#b"),
    ];
    let failed = run(&world, &steps, &[])
        .fails("TARGET_NOT_FOUND")
        .has("/writes/0/url", "/hit")
        .has("/snapshot", "[button] Go");
    assert_eq!(
        (failed.text("/step"), failed.text("/outputs/maybe/code")),
        ("second", "TARGET_NOT_FOUND")
    );
    assert_eq!(world.site.hits().len(), 1);
    let optional = with(
        step("long", json!({"action": "wait", "timeout": 60000})),
        "optional",
        json!(true),
    );
    run(&world, &[go(), optional.clone()], &["--deadline", "4000"])
        .fails("TIMEOUT")
        .has("/error", "Deadline 4000ms");
    run(&world, &[go(), optional], &["--deny-command", "wait"]).fails("POLICY_DENIED");
    run(
        &world,
        &[
            go(),
            step(
                "use",
                json!({"action": "click", "selector": "{{steps.go.titel}}"}),
            ),
        ],
        &[],
    )
    .fails("ACTION_FAILED")
    .has("/error", "steps.go.titel");
}

#[test]
fn a_wrong_file_is_refused_before_any_request() {
    let world = World::new(SHOP);
    let close = |id| step(id, json!({"action": "close"}));
    let cases = [
        (
            vec![
                with(close("a"), "dependsOn", json!(["b"])),
                with(close("b"), "dependsOn", json!(["a"])),
            ],
            "cycle",
        ),
        (
            vec![with(close("a"), "dependsOn", json!(["goo"]))],
            "did you mean \"go\"",
        ),
        (vec![close("go")], "two steps"),
        (
            vec![step("a", json!({"action": "clcik"}))],
            "did you mean \"click\"",
        ),
        (
            vec![step("a", json!({"action": "type", "selector": "#q"}))],
            "\"text\"",
        ),
        (
            vec![step(
                "a",
                json!({"action": "scroll", "direction": "sideways"}),
            )],
            "sideways",
        ),
        (
            vec![
                step(
                    "a",
                    json!({"action": "click", "selector": "{{steps.b.url}}"}),
                ),
                close("b"),
            ],
            "earlier step",
        ),
        (
            vec![step(
                "a",
                json!({"action": "click", "selector": "{{secret.OTHER}}"}),
            )],
            "--secret OTHER",
        ),
        (
            vec![step(
                "a",
                json!({"action": "launch", "viewport": {"width": 0}}),
            )],
            "viewport",
        ),
        (
            vec![with(close("a"), "action", json!("mailer"))],
            "unknown tool",
        ),
    ];
    for (steps, fault) in cases {
        run(&world, &[vec![go()], steps].concat(), &[])
            .fails("INVALID_REQUEST")
            .has("/error", fault);
    }
    assert_eq!(world.site.requests(), [] as [String; 0]);
}

#[test]
fn the_example_with_analyze_asks_the_model_and_needs_one_before_it_starts() {
    let (world, model) = (
        World::new(SHOP),
        Provider::start(Api::Anthropic, [say("One price")]),
    );
    let (example, url) = (
        concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/examples/workflows/describe.json"
        ),
        format!("url={}", world.url()),
    );
    let call = [
        "run",
        example,
        "--input",
        &url,
        "--input",
        "question=What is on it?",
    ];
    world.call(&call).fails("MODEL_ERROR");
    assert_eq!(world.site.requests().len(), 0);
    let run = world
        .finish(&mut model.command(&world, &call))
        .ok()
        .has("/outputs/look/screenshot", "data:image/jpeg;base64,");
    assert_eq!(run.text("/outputs/look/analysis"), "One price");
    assert!(
        model
            .news(0)
            .contains("This page is titled Prices. What is on it?")
    );
}
