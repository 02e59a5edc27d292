//! `browse agent`, with a scripted model.

use serde_json::{Value, json};

use crate::support::provider::{ALL_APIS, Api, Provider, Turn, call, done, refusal, say};
use crate::support::{Reply, Run, World};

const SHOP: &str = "<title>Shop</title><h1>Teapots</h1><label>Name <input id=name></label>\
    <button onclick=\"hit('saved ' + document.querySelector('#name').value); out.textContent = 'Saved'\">Save</button>\
    <button onclick=hit('bought')>Buy now</button><p id=out></p>";

const LOGIN: &str = "<input id=q type=search oninput=hit('search')>\
    <form onsubmit=\"hit(user.value + ':' + pw.value); out.textContent = 'Welcome ' + pw.value; this.remove(); return false\">\
    <label>User <input id=user></label><label>Password <input id=pw type=password oninput=hit('typed')></label>\
    <button>Sign in</button></form><p id=out></p><textarea id=note oninput=hit('note')></textarea>";

const PASSWORD: &str = "medlar's \"jam\" 77";

pub fn agent(world: &World, model: &Provider, flags: &[&str]) -> Run {
    let mut command = model.command(world, &["agent", "Do the errand", "--url", &world.url()]);
    let run = world.finish(
        command
            .args(flags)
            .env("PASSWORD", PASSWORD)
            .env("CODE", "sloe-4242"),
    );
    assert!(!format!("{run:?}{:?}", model.requests()).contains("medlar"));
    run
}

fn scripted(
    world: &World,
    script: impl IntoIterator<Item = Turn>,
    flags: &[&str],
) -> (Run, Provider) {
    let model = Provider::start(Api::Anthropic, script);
    (agent(world, &model, flags), model)
}

fn click(target: &str) -> Turn {
    call("click", json!({"target": target}))
}

fn fill(target: &str, text: &str) -> Turn {
    call("fill", json!({"target": target, "text": text}))
}

pub fn steps(steps: &[&str]) -> Turn {
    call("steps", json!({"steps": steps}))
}

#[test]
fn a_run_is_verified_and_replays_without_a_model() {
    for api in ALL_APIS {
        let world = World::new(SHOP);
        let script = [
            Turn::Http(refusal(429, "slow down").header("retry-after-ms", "1")),
            Turn::Model(
                "Filling\u{1b}[2J it in",
                vec![("fill", json!({"target": "@e1", "text": "Ann"}))],
                None,
            ),
            click("@e99"),
            Turn::Http(refusal(529, "overloaded").header("retry-after-ms", "1")),
            steps(&["click @e2", "get text #out"]),
            done("It is saved"),
        ];
        let model = Provider::start(api, script);
        let run = agent(
            &world,
            &model,
            &[
                "--expect",
                "expect text #out Saved",
                "--record",
                "r.json",
                "--codegen",
                "t.js",
            ],
        )
        .ok();
        assert_eq!(
            json!([run.json["answer"], run.json["verified"], run.json["turns"]]),
            json!(["It is saved", true, 4])
        );
        assert_eq!(
            run.json["usage"],
            json!({"input_tokens": 400, "output_tokens": 28, "cached_tokens": 120})
        );
        let taken = json!([
            ["open", world.url()],
            ["snapshot"],
            ["fill", "[textbox] Name", "Ann"],
            ["click", "[button] Save"],
            ["get", "text", "#out"],
            ["expect", "text", "#out", "Saved"]
        ]);
        assert_eq!(run.json["steps"], taken);
        assert_eq!(
            serde_json::from_str::<Value>(&world.read("output/r.json")).unwrap(),
            taken
        );
        assert!(world.read("output/t.js").contains("toContainText"));
        assert!(
            ["Turn 4 of 20", "click @e2: ok", "trying again"]
                .iter()
                .all(|line| run.stderr.contains(line)),
            "{}",
            run.stderr
        );
        assert!(!run.stderr.contains('\u{1b}'));
        let first = model.news(0);
        assert!(
            first.find("Do the errand") < first.rfind("<page-data-")
                && first.rfind("Teapots") < first.find("</page-data-")
        );
        assert!(model.news(3).contains("UNKNOWN_REF") && model.news(5).contains("Saved"));

        world
            .call(&["execute", "--commands-file", "output/r.json"])
            .ok();
        assert_eq!(world.site.hits(), ["saved Ann", "saved Ann"]);
    }
}

#[test]
fn an_unchecked_answer_is_unverified_and_a_failed_check_overrules_it() {
    let world = World::new(SHOP);
    let (run, _) = scripted(&world, [done("Saved")], &[]);
    assert_eq!(
        run.ok().has("/summary", "nothing verified").json["verified"],
        false
    );
    let failing = r#"{"cmd": "expect text #out Saved", "timeout": 1500}"#;
    let (run, _) = scripted(
        &world,
        [done("Saved")],
        &["--expect", "expect title Shop", "--expect", failing],
    );
    assert_eq!(
        run.fails("EXPECTATION_FAILED")
            .has("/answer", "Saved")
            .has("/operation", "agent")
            .json["verified"],
        false
    );
}

#[test]
fn a_wrong_request_starts_nothing() {
    let world = World::new(SHOP);
    for check in [
        "is visible h1",
        "click h1",
        "wait 5",
        "expcet title A",
        "",
        r#"{"cmd": "expect title A", "optional": true}"#,
    ] {
        let (run, model) = scripted(&world, [], &["--expect", check]);
        run.fails("INVALID_REQUEST").has("/error", "--expect");
        assert!(model.requests().is_empty());
    }
    world
        .call(&["agent", "Go", "--url", &world.url()])
        .fails("MODEL_ERROR")
        .has("/error", "--model");
    assert!(world.site.requests().is_empty());
}

#[test]
fn a_run_that_ends_without_done_fails() {
    let world = World::new(SHOP);
    let save = || vec![("click", json!({"target": "text=Save"}))];
    for api in ALL_APIS {
        let (cut, refused) = match api {
            Api::Anthropic => ("max_tokens", "refusal"),
            Api::OpenAi => ("length", "content_filter"),
            Api::Responses => ("max_output_tokens", "content_filter"),
        };
        let cases = [
            (
                vec![call("give_up", json!({"reason": "sold out"}))],
                "ACTION_FAILED",
                "sold out",
            ),
            (
                vec![Turn::Model("", save(), Some(cut))],
                "MODEL_ERROR",
                "cut off",
            ),
            (
                vec![Turn::Model("No", save(), Some(refused))],
                "MODEL_ERROR",
                "refused",
            ),
            (
                vec![say(""), say("All done!")],
                "MODEL_ERROR",
                "no tool call",
            ),
            (
                vec![call("snapshot", json!({})); 3],
                "BUDGET_EXHAUSTED",
                "--max-turns",
            ),
        ];
        for (script, code, error) in cases {
            let run = agent(
                &world,
                &Provider::start(api, script),
                &["--max-turns", "2", "--expect", "expect title Shop"],
            );
            assert!(
                run.fails(code)
                    .has("/error", error)
                    .has("/usage", "input_tokens")
                    .json["answer"]
                    .is_null()
            );
        }
    }
    assert!(world.site.hits().is_empty());
}

#[test]
fn a_bad_call_is_explained_and_later_ones_do_not_run() {
    for api in ALL_APIS {
        let world = World::new(SHOP);
        let (save, finish) = (
            ("click", json!({"target": "text=Save"})),
            ("done", json!({"answer": "Too early"})),
        );
        let script = [
            Turn::Model(
                "",
                vec![("fill", json!("{\"target\": \"#na")), save.clone()],
                None,
            ),
            Turn::Model(
                "",
                vec![
                    ("fill", json!({"target": "@e99", "text": "Ann"})),
                    save,
                    finish.clone(),
                ],
                None,
            ),
            call("clcik", json!({})),
            steps(&["click @e99", "click text=Save"]),
            Turn::Model("", vec![("snapshot", json!({})), finish], None),
            call("done", json!({})),
            done("Nothing"),
        ];
        let model = Provider::start(api, script);
        agent(&world, &model, &[]).ok().has("/answer", "Nothing");
        let told = [
            "the arguments are not",
            "an earlier call of this turn failed",
            "did you mean",
            "UNKNOWN_REF",
            "by itself",
            "is needed",
        ];
        for (turn, wanted) in told.into_iter().enumerate() {
            assert!(
                model.news(turn + 1).contains(wanted),
                "{}",
                model.news(turn + 1)
            );
        }
        assert!(world.site.hits().is_empty());
    }
}

#[test]
fn provider_specific_stop_reasons_and_errors_are_handled() {
    let world = World::new(SHOP);
    let unfit = Turn::Model(
        "",
        vec![("click", json!({"target": "text=Save"}))],
        Some("schema_enforcement_failed"),
    );
    let (run, model) = scripted(
        &world,
        [
            Turn::Model("Hm", Vec::new(), Some("pause_turn")),
            unfit,
            done("No"),
        ],
        &[],
    );
    run.ok();
    assert!(
        model.news(1) == "[]"
            && model.requests()[2] == model.requests()[1]
            && world.site.hits().is_empty()
    );
}

#[test]
fn a_risky_control_needs_approval() {
    let world = World::new(SHOP);
    let script = || {
        [
            steps(&["click text=Save", "click text=Buy"]),
            done("Bought"),
        ]
    };
    let (run, _) = scripted(&world, script(), &[]);
    run.fails("APPROVAL_REQUIRED")
        .has("/hint", "--approve 'Buy now'")
        .has("/steps", "text=Save")
        .has("/writes", "/hit");
    scripted(&world, [steps(&["dialog accept"])], &[])
        .0
        .fails("APPROVAL_REQUIRED")
        .has("/control", "dialog accept");
    let (_, model) = scripted(
        &world,
        [steps(&["eval \"hit('bought')\""]), done("No")],
        &[],
    );
    assert!(model.news(1).contains("POLICY_DENIED"));
    assert_eq!(world.site.hits(), ["saved "]);
    scripted(&world, script(), &["--approve", "Buy now"]).0.ok();
    scripted(&world, script(), &["--no-default-confirm"]).0.ok();
    assert_eq!(
        world.site.hits(),
        ["saved ", "saved ", "bought", "saved ", "bought"]
    );
}

#[test]
fn a_person_at_a_terminal_approves_one_press() {
    const ON_A_TERMINAL: &str = "import os, pty, subprocess, sys
ours, theirs = pty.openpty()
child = subprocess.Popen(sys.argv[1:], stdin=theirs, stderr=theirs)
os.close(theirs)
for answer in (b'y\\n', b'n\\n'):
    shown = b''
    while b'[y/N]' not in shown:
        shown += os.read(ours, 4096)
    sys.stderr.buffer.write(shown)
    os.write(ours, answer)
sys.exit(child.wait())";
    let world = World::new(SHOP);
    let model = Provider::start(
        Api::OpenAi,
        [
            steps(&["click text=Save", "click text=Buy", "fill #name Ann"]),
            click("text=Buy"),
        ],
    );
    let inner = model.command(&world, &["agent", "Buy it", "--url", &world.url()]);
    let mut command = world.program("python3");
    command
        .args(["-c", ON_A_TERMINAL])
        .arg(inner.get_program())
        .args(inner.get_args());
    let run = world.finish(
        command.envs(
            inner
                .get_envs()
                .filter_map(|(name, value)| Some((name, value?))),
        ),
    );
    assert!(
        run.fails("APPROVAL_REQUIRED")
            .has("/steps", "Ann")
            .stderr
            .contains("Allow \"Buy now\"")
    );
    assert_eq!(world.site.hits(), ["saved ", "bought"]);
}

#[test]
fn a_login_with_no_secret_stops_the_run() {
    let world = World::new(LOGIN);
    world.site.page(
        "/framed",
        &format!("<iframe src={}></iframe>", world.site.cross_url("/")),
    );
    let tries = [
        fill("#user", "admin"),
        fill("#pw", "hunter2"),
        steps(&["type #pw hunter2"]),
        steps(&["click #pw", "press a"]),
        steps(&["press Control+v #pw"]),
        steps(&["set credentials admin admin"]),
        steps(&[
            &format!("open {}", world.site.url("/framed")),
            "press a label=Password",
        ]),
        call("give_up", json!({"reason": "It wants a password"})),
    ];
    for attempt in tries {
        let (run, _) = scripted(&world, [attempt, done("In")], &["--no-default-confirm"]);
        run.fails("POLICY_DENIED")
            .has("/stop", "login_needed")
            .has("/hint", "--secret");
    }
    assert!(world.site.hits().is_empty());

    let script = [
        steps(&["eval \"pw.value = 'a'; hit('script')\""]),
        fill("#q", "teapot"),
        done("Searched"),
    ];
    scripted(&world, script, &["--no-default-confirm"])
        .0
        .ok()
        .has("/warnings", "login form");
    assert_eq!(world.site.hits(), ["search"]);
}

#[test]
fn a_declared_secret_logs_in_without_the_model_seeing_it() {
    let world = World::new(LOGIN);
    let script = [
        fill("#user", "ann"),
        fill("#pw", "{{secret.PASSWORD}}"),
        steps(&["press Enter", "get text #out"]),
        done("In"),
    ];
    let flags = [
        "--secret",
        "PASSWORD",
        "--record",
        "r.json",
        "--expect",
        "expect text #out {{secret.PASSWORD}}",
    ];
    let (run, model) = scripted(&world, script, &flags);
    run.ok();
    assert!(
        model.requests()[0]["system"]
            .to_string()
            .contains("{{secret.PASSWORD}}")
    );
    assert!(
        model.news(3).contains("Welcome {{secret.PASSWORD}}")
            && !world.read("output/r.json").contains("medlar")
    );
    world
        .finish(
            world
                .command(&[
                    "execute",
                    "--commands-file",
                    "output/r.json",
                    "--secret",
                    "PASSWORD",
                ])
                .env("PASSWORD", PASSWORD),
        )
        .ok();
    assert_eq!(
        world
            .site
            .hits()
            .iter()
            .filter(|hit| **hit == format!("ann:{PASSWORD}"))
            .count(),
        2
    );
}

#[test]
fn a_secret_goes_only_where_it_belongs() {
    let world = World::new(LOGIN);
    let (flags, other) = (
        [
            "--secret",
            "PASSWORD",
            "--secret",
            "CODE",
            "--no-default-confirm",
        ],
        world.site.cross_url("/"),
    );
    let leave = format!("open {other}");
    let stopped = [
        (fill("#pw", "hunter2"), "login_needed"),
        (fill("#pw", "{{secret.PASSWORD}}1"), "login_needed"),
        (fill("#note", "{{secret.PASSWORD}}"), "secret_misplaced"),
        (
            steps(&[&leave, "fill #pw {{secret.PASSWORD}}"]),
            "login_needed",
        ),
        (
            steps(&[&leave, "type #note {{secret.CODE}}"]),
            "secret_misplaced",
        ),
    ];
    for (attempt, stop) in stopped {
        scripted(&world, [attempt], &flags)
            .0
            .fails("POLICY_DENIED")
            .has("/stop", stop);
    }
    let refused = [
        call("open", json!({"url": other.clone() + "?{{secret.CODE}}"})),
        steps(&["eval 1"]),
        steps(&["press Control+v #note"]),
    ];
    let (_, model) = scripted(&world, refused.into_iter().chain([done("No")]), &flags);
    assert!((1..=3).all(|turn| model.news(turn).contains("POLICY_DENIED")));
    assert!(world.site.hits().is_empty() && !world.site.requests().concat().contains("sloe"));

    let script = [
        steps(&[&leave, "fill #pw {{secret.PASSWORD}}"]),
        done("Typed"),
    ];
    scripted(
        &world,
        script,
        &["--secret", "PASSWORD", "--secret-origin", "localhost"],
    )
    .0
    .ok();
    assert_eq!(world.site.hits(), ["typed"]);
}

#[test]
fn pictures_go_to_the_model_only_with_vision() {
    let world = World::new(&format!("{SHOP}<div style='height: 9000px'></div>"));
    let script = || {
        let whole = call("screenshot", json!({"full_page": true, "max_size": 9000}));
        [
            whole,
            steps(&[
                "screenshot --full-page",
                "screenshot --compact",
                "click @e99",
            ]),
            call("snapshot", json!({})),
            done("Seen"),
        ]
    };
    for api in ALL_APIS {
        let model = Provider::start(api, script());
        agent(&world, &model, &["--vision"]).ok();
        assert_eq!(
            [0, 1, 2, 3].map(|turn| model.news(turn).matches("image/").count()),
            [1, 1, 3, 0]
        );
    }
    let (_, model) = scripted(&world, script(), &[]);
    assert!(!model.requests()[3].to_string().contains("image/"));
}

#[test]
fn the_callers_limits_hold() {
    let world = World::new(SHOP);
    let private = world.write("private.html", "<h1>Diary</h1>");
    let script = [
        call("open", json!({"url": format!("file://{private}")})),
        click("text=Save"),
        click("text=Save"),
    ];
    let (run, model) = scripted(&world, script, &["--max-steps", "1"]);
    run.fails("BUDGET_EXHAUSTED").has("/error", "--max-steps");
    assert!(model.news(1).contains("POLICY_DENIED"));
    assert_eq!(world.site.hits(), ["saved "]);
    scripted(
        &world,
        [Turn::Http(Reply::never())],
        &["--deadline", "3000"],
    )
    .0
    .fails("TIMEOUT")
    .has("/error", "Deadline");
}
