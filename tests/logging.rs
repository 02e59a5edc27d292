//! `BROWSE_LOG`.

use serde_json::{Value, json};

use crate::support::{Reply, Run, World};

/// Opens `/` and runs steps, with `BROWSE_LOG` set and the secret `KEY` available.
fn logged(world: &World, setting: &str, steps: Value) -> Run {
    let mut command = world.command(&["execute", "--url", &world.url(), "--secret", "KEY"]);
    command
        .args(["--commands", &steps.to_string()])
        .env("KEY", "marmalade 9000")
        .env("BROWSE_LOG", setting);
    world.finish(&mut command)
}

#[track_caller]
fn assert_has_line(log: &str, parts: &[&str]) {
    let found = log
        .lines()
        .any(|line| parts.iter().all(|part| line.contains(part)));
    assert!(found, "no line has {parts:?} in\n{log}");
}

#[test]
fn the_protocol_log_shows_messages_and_no_secrets() {
    let world = World::new("");
    let page = "<form action=/in onsubmit='console.log(p.value)'>\
        <input id=q name=q><input id=p name=password type=password><button>Go</button></form>";
    world
        .site
        .route("/", Reply::html(page).header("Set-Cookie", "sid=quince"));
    let steps = json!([
        ["set", "headers", r#"{"Authorization": "Bearer damson"}"#],
        ["fill", "#q", "{{secret.KEY}}"],
        ["fill", "#p", "medlar"],
        ["type", "#p", "~~"],
        ["click", "button"],
        ["cookies", "list"],
        ["requests"],
    ]);
    let log = logged(&world, "cdp", steps).ok().stderr;

    let request = world
        .site
        .request("GET /in?q=marmalade+9000&password=medlar%7E%7E ");
    assert!(
        request.contains("sid=quince") && request.contains("Bearer damson"),
        "{request}"
    );
    assert_has_line(&log, &["cdp: send ", "Input.dispatchMouseEvent"]);
    assert_has_line(&log, &["cdp: recv ", "/in?q={{secret.KEY}}&password=***"]);
    let names_a_function = |line: &str| {
        line.contains("Runtime.callFunctionOn")
            && line.contains(r#""arguments":[{"value":""#)
            && !line.contains(r#""arguments":[{"value":"<omitted>""#)
    };
    assert!(
        log.lines().any(names_a_function),
        "no page function is named in\n{log}"
    );
    for secret in [
        "marmalade",
        "medlar",
        "quince",
        "damson",
        r#""~""#,
        "Backquote",
    ] {
        assert_eq!(
            log.lines().find(|line| line.contains(secret)),
            None,
            "{secret}"
        );
    }
}

#[test]
fn the_debug_log_shows_the_launch_and_refused_calls_but_no_messages() {
    let world = World::new("");
    // The browser refuses a cookie without a domain, and the step only warns of it.
    let cookies = json!({"cookies": [{"name": "a", "value": "b", "domain": ""}]});
    world.write("state.json", cookies.to_string());
    let log = logged(&world, "debug", json!(["state load state.json"]))
        .ok()
        .stderr;
    assert_has_line(&log, &["starting ", "--remote-debugging-pipe"]);
    assert_has_line(&log, &["the browser refused Storage.setCookies"]);
    assert!(!log.contains("cdp: send"), "{log}");
}

#[test]
fn nothing_is_logged_unless_it_is_asked_for() {
    let world = World::new("");
    assert_eq!(logged(&world, "", json!(["get title"])).ok().stderr, "");
}

#[test]
fn an_unknown_setting_is_reported_and_the_call_goes_on() {
    let world = World::new("");
    let run = world.finish(
        world
            .command(&["profile", "list"])
            .env("BROWSE_LOG", "verbose"),
    );
    assert_has_line(&run.ok().stderr, &["\"verbose\"", "cdp, debug"]);
}
