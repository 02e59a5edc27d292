//! The Storage steps, and state files.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::{Reply, Run, World, headless_browser};

const KINDS: [&str; 5] = [
    "plain=1; HttpOnly",
    "dated=2; Max-Age=86400; SameSite=Strict",
    "secure=3; Secure; SameSite=None",
    "wide=4; Domain=app.localhost",
    "__Host-part=5; Secure; Path=/; SameSite=None; Partitioned",
];

/// Chromium takes every name under localhost for loopback, and trusts it with secure cookies.
const HOSTS: &str =
    "--host-resolver-rules=MAP *.localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1";

/// `/set` logs in with every kind of cookie, and `/get` tells the server what localStorage holds.
struct Exchange(World);

impl Exchange {
    fn new() -> Self {
        let world = World::new("");
        let set = Reply::html(
            "<script>localStorage.token = 'é \"x\"'; document.title = 'ready'</script>",
        );
        world.site.route(
            "/set",
            KINDS
                .iter()
                .fold(set, |reply, cookie| reply.header("Set-Cookie", cookie)),
        );
        world.site.page(
            "/get",
            "<script>hit(localStorage.token); document.title = 'ready'</script>",
        );
        world.site.page("/below", "<title>ready</title>");
        Self(world)
    }

    fn url(&self, prefix: &str, path: &str) -> String {
        format!("http://{prefix}app.localhost:{}{path}", self.0.site.port)
    }

    fn playwright(&self, args: &[&str]) {
        let mut node = self.0.program("node");
        node.arg(concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/tests/support/playwright-state.mjs"
        ))
        .arg(headless_browser());
        let run = Run::of(
            node.args(args)
                .env("BROWSE_BROWSER_ARG", HOSTS)
                .spawn()
                .unwrap(),
        );
        assert_eq!(run.status, Some(0), "{}", run.stderr);
    }

    fn browse(&self, steps: Value, flags: &[&str]) -> Run {
        let mut command = self
            .0
            .command(&["execute", "--commands", &steps.to_string()]);
        Run::of(
            command
                .args(flags)
                .env("BROWSE_BROWSER_ARG", HOSTS)
                .spawn()
                .unwrap(),
        )
        .ok()
    }

    /// Checks that the login reached the server, and that the second file has the same cookies as the first.
    fn assert_carried(&self, first: &str, second: &str) {
        let request = self.0.site.request("GET /get ");
        for cookie in KINDS {
            assert!(
                request.contains(cookie.split(';').next().unwrap()),
                "no {cookie} in {request}"
            );
        }
        assert!(
            self.0
                .site
                .request("GET /below ")
                .lines()
                .any(|line| line == "cookie: wide=4")
        );
        assert_eq!(self.0.site.hits(), ["é \"x\""]);
        let cookies = |file| {
            let mut cookies = serde_json::from_str::<Value>(&self.0.read(file)).unwrap()["cookies"]
                .as_array()
                .unwrap()
                .clone();
            for cookie in &mut cookies {
                cookie["expires"] = cookie["expires"].as_f64().unwrap().round().into();
            }
            cookies.sort_by_key(|cookie| cookie["name"].to_string());
            cookies
        };
        assert_eq!(cookies(first), cookies(second));
        assert_eq!(cookies(second)[0]["partitionKey"], "http://app.localhost");
    }
}

#[test]
fn playwrights_state_file_loads_here() {
    let both = Exchange::new();
    both.playwright(&["-", "theirs.json", &both.url("", "/set")]);
    let steps = json!([
        ["open", both.url("", "/get")],
        ["open", both.url("sub.", "/below")],
        ["state", "save", "./ours.json"]
    ]);
    let run = both.browse(steps, &["--state", "./theirs.json"]);
    both.assert_carried("theirs.json", run.text("/results/2/file"));
}

#[test]
fn our_state_file_loads_in_playwright() {
    let both = Exchange::new();
    let run = both.browse(
        json!([
            ["open", both.url("", "/set")],
            ["state", "save", "./ours.json"]
        ]),
        &[],
    );
    let ours = run.text("/results/1/file");
    both.playwright(&[
        ours,
        "theirs.json",
        &both.url("", "/get"),
        &both.url("sub.", "/below"),
    ]);
    both.assert_carried(ours, "theirs.json");
}

#[test]
fn saving_and_loading_contact_no_server_and_add_no_tab() {
    let world = World::new(
        "<link rel=icon href=data:,><script>localStorage.at = location.hostname</script>",
    );
    let saved = world
        .steps(&[
            &format!("open {}", world.site.cross_url("/")),
            "cookies set a 1",
            "state save s.json",
            "tab list",
        ])
        .ok();
    assert_eq!(saved.value(2), &json!({"cookies": 1, "origins": 2}));
    assert_eq!(
        (saved.effects(2), saved.effects(3)),
        (&Value::Null, &Value::Null)
    );
    assert_eq!(saved.value(3).as_array().unwrap().len(), 1);
    let file = saved.text("/results/2/file");
    assert_eq!(
        world.path(file).metadata().unwrap().permissions().mode() & 0o777,
        0o600
    );

    let steps = json!([["state", "load", file], "tab list", "state save again.json"]).to_string();
    let loaded = world.call(&["execute", "--commands", &steps]).ok();
    assert_eq!(loaded.value(1).as_array().unwrap().len(), 1);
    assert_eq!(world.read(loaded.text("/results/2/file")), world.read(file));
    assert_eq!(
        world.site.requests().len(),
        2,
        "{:#?}",
        world.site.requests()
    );
}

#[test]
fn cookie_steps_change_what_the_server_gets() {
    let world = World::new("");
    let open = |path| format!("open {}", world.site.url(path));
    let run = world
        .steps(&[
            "cookies set a 1 --http-only --same-site strict --expires 4000000000",
            "cookies set b 2 --path /in",
            "cookies set a other --domain localhost",
            "cookies get a",
            "cookies get missing",
            "cookies list --domain localhost",
            "eval document.cookie",
            &open("/in/both"),
            "cookies delete a",
            &open("/in/one"),
            "cookies get a --domain localhost",
            "cookies clear",
            "cookies list",
        ])
        .ok();
    let values = [3, 4, 6, 8, 10, 12].map(|step| run.value(step));
    assert_eq!(json!(values), json!(["1", null, "", 1, "other", []]));
    assert_eq!(
        (&run.value(5)[0]["value"], &run.value(5)[1]),
        (&json!("other"), &Value::Null)
    );
    assert!(
        world
            .site
            .request("GET /in/both ")
            .lines()
            .any(|line| line == "cookie: b=2; a=1")
    );
    assert!(
        world
            .site
            .request("GET /in/one ")
            .lines()
            .any(|line| line == "cookie: b=2")
    );
    world.steps(&["cookies set a 'x;y'"]).fails("ACTION_FAILED");
}

#[test]
fn storage_steps_change_what_the_page_sees() {
    let world = World::new("");
    for (area, other) in [("local", "session"), ("session", "local")] {
        let steps = [
            "set a 1", "set b ''", "set c 3", "delete c", "list", "get a", "get c",
        ]
        .map(|it| format!("storage {area} {it}"));
        let seen = format!("eval [{area}Storage.length,{other}Storage.length]");
        let run = world
            .execute(
                json!(
                    [
                        &steps[..],
                        &[seen.clone(), format!("storage {area} clear"), seen]
                    ]
                    .concat()
                ),
                &[],
            )
            .ok();
        let values = [4, 5, 6, 7, 9].map(|step| run.value(step));
        assert_eq!(
            json!(values),
            json!([{"a": "1", "b": ""}, "1", null, [2, 0], [0, 0]])
        );
    }
    world
        .call(&["execute", "--commands", r#"["storage local list"]"#])
        .fails("ACTION_FAILED")
        .has("/hint", "Open the site");
}
