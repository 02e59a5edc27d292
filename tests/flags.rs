//! Each flag's scope, trust and sensitivity.

use serde_json::json;

use crate::support::World;

#[test]
fn a_piped_request_cannot_bypass_any_guardrail() {
    let world = World::new("");
    let refuses = |guardrail: &str, key: &str| {
        let request = json!({"operation": "profile", "action": "list", key: "x"});
        world
            .pipe(&[guardrail], request.to_string())
            .fails("INVALID_REQUEST")
            .has("/error", "cannot come from stdin");
    };
    for guardrail in [
        "--allow-origin=localhost",
        "--block-origin=localhost",
        "--allow-path=.",
        "--max-steps=1",
        "--deny-command=eval",
        "--confirm=pay",
        "--confirm-target=#pay",
        "--approve=Pay",
        "--secret=PATH",
    ] {
        refuses(guardrail, "approve");
    }
    for key in [
        "secret",
        "browser_path",
        "browser_arg",
        "config",
        "model_url",
    ] {
        refuses("--max-steps=1", key);
    }
    let request = json!({"operation": "profile", "action": "list", "approve": "Pay"});
    world.pipe(&["--pretty"], request.to_string()).ok();
}

#[test]
fn a_usage_error_does_not_quote_a_value_that_may_be_a_credential() {
    let world = World::new("");
    for (flag, value) in [
        ("--proxy", "ftp://user:dummy-quince@localhost"),
        ("--header", "Bearer dummy-quince"),
        ("--cdp", "ftp://localhost/?key=dummy-quince"),
        ("--model-url", "ftp://localhost/?key=dummy-quince"),
    ] {
        let run = world
            .call(&["profile", "list", flag, value])
            .fails("INVALID_REQUEST")
            .has("/error", flag);
        assert!(!run.stdout.contains("dummy-quince"), "{}", run.stdout);
    }
    world
        .call(&["profile", "list", "--viewport", "wide"])
        .fails("INVALID_REQUEST")
        .has("/error", "'wide'");
}

#[test]
fn a_bad_value_is_reported_with_its_source() {
    let world = World::new("");
    let mut command = world.command(&["profile", "list"]);
    world
        .finish(command.env("BROWSE_TIMEOUT", "soon"))
        .fails("INVALID_REQUEST")
        .has("/error", "BROWSE_TIMEOUT");
    world.write("browse.json", r#"{"locale": "?"}"#);
    world
        .call(&["profile", "list"])
        .fails("INVALID_REQUEST")
        .has("/error", "browse.json");
}
