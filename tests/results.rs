//! The shape of results, and what ends a run.

use serde_json::{Value, json};

use crate::support::{Run, World};

const SHOP: &str = "<title>Shop</title><h1>Prices</h1><p>One<p>Two<p>Three
    <button onclick=\"alert('Hello'); fetch('/missing', {method: 'POST'})\">Buy</button>";

/// Prints, for each result, the errors that ajv finds. The schema lets subcommands add fields, so
/// it is closed here: a field that it does not describe is then an error. ajv 6 does not know the
/// name of draft 2020-12, but it knows every keyword that the schema uses.
const VALIDATE: &str = "const {schema, results} = require('./input.json');
    delete schema.$schema;
    schema.additionalProperties = false;
    const ajv = new (require('ajv'))({allErrors: true, unknownFormats: 'ignore', logger: false});
    const validate = ajv.compile(schema);
    console.log(JSON.stringify(results.map((result) => (validate(result) ? [] : validate.errors))));";

/// Returns the errors of each result against the output of `browse schema result`.
fn schema_errors(world: &World, results: &[Value]) -> Vec<Vec<Value>> {
    let schema = world.call(&["schema", "result"]).json;
    world.link_packages();
    let input = json!({"schema": schema, "results": results});
    world.write("input.json", input.to_string());
    let run = world.finish(world.program("node").args(["-e", VALIDATE]));
    assert_eq!(run.status, Some(0), "{}", run.stderr);
    serde_json::from_value(run.json).unwrap()
}

fn keys(run: &Run) -> String {
    let keys: Vec<_> = run.json.as_object().unwrap().keys().cloned().collect();
    keys.join(" ")
}

/// Writes a workflow whose steps are all optional, and returns its path.
fn optional_workflow(world: &World) -> String {
    let step =
        |id, params| json!({"id": id, "action": "browser", "optional": true, "params": params});
    let steps = [
        step("go", json!({"action": "navigate", "url": world.url()})),
        step("read", json!({"action": "extract", "selector": "h1"})),
    ];
    let file = json!({
        "id": "prices",
        "tools": [{"name": "browser", "type": "browser"}],
        "workflows": [{"name": "check", "steps": steps}],
    });
    world.write("flow.json", file.to_string())
}

#[test]
fn real_results_match_the_schema() {
    let world = World::new(SHOP);
    let url = world.url();
    let in_session = |args: &[&str]| world.linger(&[&["-s", "s"], args].concat());

    let opened = world.in_session("open $URL").ok();
    assert_eq!(
        keys(&opened),
        "success operation cmd value url title playwright snapshot_file"
    );
    let scraped = in_session(&["scrape", "--max-chars", "20"]).ok();
    assert_eq!(
        keys(&scraped),
        "success operation output_file summary snapshot stats truncated"
    );
    let picture = in_session(&["screenshot", "--url", &url, "--annotate", "--inline"]).ok();
    let steps = json!([
        {"cmd": "click button", "id": "buy"},
        {"cmd": "eval", "args": ["throw 1"], "optional": true, "default": null},
        "snapshot",
    ]);
    let steps = steps.to_string();
    let executed = in_session(&["execute", "--commands", &steps, "--record", "steps.json"]).ok();
    assert_eq!(executed.effects(0)["dialogs"][0]["message"], "Hello");
    let ambiguous = in_session(&["execute", "--commands", "click p"]).fails("TARGET_AMBIGUOUS");
    let unknown_ref = world.in_session("click @e99").fails("UNKNOWN_REF");
    let closed = world.in_session("close").ok();

    let workflow = world.call(&["run", &optional_workflow(&world)]).ok();
    assert_eq!(
        keys(&workflow),
        "success operation output_file summary workflow outputs"
    );
    let listed = world
        .pipe(&["scrape", "--urls", "-", "--format", "text"], &url)
        .ok();
    let profile = world.call(&["profile", "create", "empty"]).ok();
    let refused = world.call(&["scrape"]).fails("INVALID_REQUEST");
    assert_eq!(keys(&refused), "success operation error code hint");

    let runs = [
        opened,
        scraped,
        picture,
        executed,
        ambiguous,
        unknown_ref,
        closed,
        workflow,
        listed,
        profile,
        refused,
    ];
    let results = runs.map(|run| run.json);
    let errors = schema_errors(&world, &results);
    assert_eq!(errors.len(), results.len());
    for (result, errors) in results.iter().zip(errors) {
        assert!(errors.is_empty(), "{result}\n{}", json!(errors));
    }
}

#[test]
fn the_schema_refuses_malformed_results() {
    let results = [
        json!({"operation": "scrape"}),
        json!({"success": false, "operation": "scrape"}),
        json!({"success": false, "operation": "scrape", "error": "", "code": "NEW", "hint": ""}),
        json!({"success": true, "operation": "execute", "results": [{"success": true}]}),
        json!({"success": true, "operation": "scrape", "effects": {"dialogs": ["alert"]}}),
    ];
    let errors = schema_errors(&World::new(""), &results);
    let accepted: Vec<_> = errors.iter().map(Vec::is_empty).collect();
    assert_eq!(accepted, [false; 5]);
}

#[test]
fn optional_steps_do_not_hide_a_browser_that_cannot_start() {
    let world = World::new(SHOP);
    let workflow = optional_workflow(&world);
    let optional = json!([{"cmd": "open", "args": [world.url()], "optional": true}, "get title"]);
    let exits = world.write("exits", "#!/bin/sh\nexit 1\n");
    for (flag, value, code) in [
        ("--browser-path", "./absent", "BROWSER_NOT_FOUND"),
        ("--browser-path", exits.as_str(), "LAUNCH_FAILED"),
        ("--profile", "absent", "PROFILE_NOT_FOUND"),
    ] {
        let run = world.call(&["run", &workflow, flag, value]).fails(code);
        assert_eq!(run.json["step"], "go");
        assert!(run.json["outputs"].get("read").is_none(), "{}", run.stdout);

        let args = ["execute", "--commands", &optional.to_string(), flag, value];
        let run = world.call(&args).fails(code);
        assert_eq!(run.json["results"].as_array().unwrap().len(), 1);
    }
}
