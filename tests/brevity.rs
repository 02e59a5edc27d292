//! What saves a caller time and tokens: `--action-timeout`, short failures, `--diff` and `--raw`.

use serde_json::json;

use crate::support::{Reply, World};

fn buttons(count: usize) -> String {
    (1..=count)
        .map(|n| format!("<button>Item {n}</button>"))
        .collect()
}

#[test]
fn the_action_timeout_counts_from_when_the_page_has_settled() {
    let world = World::new(
        r#"<button onclick="fetch('/slow').then(() => document.body.innerHTML = '<button onclick=hit(1)>Next</button>')">Load</button>"#,
    );
    world.site.route("/slow", Reply::text("").delay(1000));
    let steps = json!([
        "click button",
        "click '[button] Next'",
        "click '[button] Nxet'"
    ]);
    let run = world
        .execute(steps, &["--action-timeout", "300"])
        .fails("TARGET_NOT_FOUND");
    assert_eq!(run.json["step"], 2);
    assert_eq!(world.site.hits(), ["1"]);
    run.has("/error", "300ms");

    // A target that has a twin only while the page is at work is looked for again afterwards.
    world.site.page(
        "/",
        r#"<button id=load onclick="fetch('/slow').then(() => old.remove())">Load</button>
        <button id=old>Next</button><button onclick=hit(2)>Next</button>"#,
    );
    let steps = json!(["click #load", "click '[button] Next'"]);
    world.execute(steps, &["--action-timeout", "300"]).ok();
    assert_eq!(world.site.hits(), ["1", "2"]);

    // Each attempt on a target that exists unsettles the page, which must not renew the wait.
    world.site.page("/", "<input hidden>");
    world
        .execute(json!(["fill input text"]), &["--action-timeout", "300"])
        .fails("NOT_ACTIONABLE")
        .has("/error", "300ms");
}

#[test]
fn a_failure_shows_only_the_lines_near_its_problem() {
    let world = World::new(&format!(
        "{}<button id=pay disabled>Pay now</button><dialog aria-label=Welcome><button>Start</button></dialog>",
        buttons(60)
    ));
    let fail = |step: &str, code| {
        world
            .execute_in_session(json!([step]), &["--action-timeout", "200"])
            .fails(code)
    };
    for (step, code) in [
        ("click #pay", "NOT_ACTIONABLE"),
        ("click text=Pay-now", "TARGET_NOT_FOUND"),
    ] {
        let run = fail(step, code)
            .has("/snapshot", "Pay now")
            .has("/snapshot", "Item 60");
        let shown = run.text("/snapshot").lines().count();
        assert!(shown <= 20);
        assert_eq!(run.json["omitted_controls"], 61 - shown);
    }
    assert_eq!(
        fail("eval missing()", "SCRIPT_ERROR")
            .text("/snapshot")
            .lines()
            .count(),
        5
    );

    let steps = json!([
        "eval 'document.querySelector(`dialog`).showModal()'",
        "click '[button] Gone'"
    ]);
    let run = world
        .execute_in_session(steps, &["--action-timeout", "200"])
        .fails("TARGET_NOT_FOUND");
    run.has("/hint", "[dialog] Welcome")
        .has("/snapshot", "[button] Start");
    world.close_session();
}

#[test]
fn a_diff_shows_what_is_new_under_a_dialog_and_on_another_page() {
    let world = World::new(&format!(
        r#"<main id=main>{}<button id=ask onclick="main.hidden = true; box.hidden = false">Ask</button><a href=/next>Next</a></main>
        <div id=box role=dialog aria-label=Sure hidden><button id=no onclick="main.hidden = false; box.hidden = true">No</button></div>"#,
        buttons(12)
    ));
    world.site.page("/next", "<button>Publish</button>");
    let diff = "snapshot -i --diff";
    let run = world
        .steps(&[
            "snapshot -i",
            "click #ask",
            diff,
            "click #no",
            diff,
            "click a",
            diff,
        ])
        .ok();
    assert_eq!(
        run.value(2),
        "- 14 lines, which the dialog hides\n+ [dialog] Sure\n+ [@e15] [button] No"
    );
    assert_eq!(run.value(4), "- [dialog] Sure\n- [@e15] [button] No");
    assert_eq!(run.value(6), "+ [@e16] [button] Publish");
}

#[test]
fn raw_output_is_the_text_alone_and_a_failure_is_json() {
    let world = World::new(
        r#"<button onclick="out.textContent = 'Saved'">Say "hi"</button><p id=out role=status></p>"#,
    );
    let print = |args: &[&str]| {
        let output = world
            .command(&[args, &["--raw"]].concat())
            .output()
            .unwrap();
        assert!(output.status.success());
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap())
    };
    assert_eq!(
        print(&["snapshot", &world.url(), "-i"]),
        ["[@e1] [button] Say \"hi\"\n", ""]
    );
    let steps = json!(["click button", "get text #out", "get count button"]).to_string();
    assert_eq!(
        print(&["execute", "--url", &world.url(), "--commands", &steps]),
        [
            "Saved\n1\n",
            "step 0 effects: {\"announced\":[\"Saved\"]}\n"
        ]
    );
    world
        .execute(json!(["eval missing()"]), &["--raw"])
        .fails("SCRIPT_ERROR");
}
