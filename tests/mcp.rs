//! `browse mcp`, through the official clients and line by line.

use std::io::{BufRead, BufReader, Lines, Write};
use std::os::unix::fs::symlink;
use std::process::{Child, ChildStdout, Command, Stdio};

use base64::Engine;
use serde_json::{Value, json};

use crate::recordings::{trace_text, video_size};
use crate::support::{Reply, Run, World, signal};

const FORM: &str = "<title>Order</title><form method=post action=/order><label>Name <input name=name></label>
    <label>Size <select name=size><option>Small<option>Large</select></label>
    <label><input type=checkbox name=gift> Gift</label><button>Send</button></form><input type=file id=file>";

/// Makes tool calls through one of the official clients, and returns what it received.
fn call_with_client(kind: &str, world: &World, flags: &[&str], calls: Value) -> Value {
    let mut node = world.program("node");
    node.arg(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/support/mcp-client.mjs"
    ));
    let run = world.finish(
        node.args([
            kind,
            &calls.to_string(),
            env!("CARGO_BIN_EXE_browse"),
            "mcp",
        ])
        .args(flags),
    );
    assert_eq!(run.json["errors"], json!([]), "{run:?}");
    run.json
}

/// Returns the JSON in a tool's result, and checks that it agrees with `isError`.
#[track_caller]
fn result_json(result: &Value) -> Value {
    let text = result["content"][0]["text"]
        .as_str()
        .unwrap_or_else(|| panic!("{result}"));
    let json: Value = serde_json::from_str(text).unwrap();
    assert_eq!(
        result["isError"] == true,
        json["success"] == false,
        "{result}"
    );
    json
}

/// A server that the test sends raw JSON-RPC lines to. Dropping this closes the server's stdin, which ends it.
struct Server {
    child: Child,
    lines: Lines<BufReader<ChildStdout>>,
    last_id: u64,
}

impl Server {
    fn start(world: &World, flags: &[&str]) -> Self {
        Self::of(world.command(&["mcp"]).args(flags))
    }

    fn of(command: &mut Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
        let mut server = Self {
            lines: BufReader::new(child.stdout.take().unwrap()).lines(),
            child,
            last_id: 0,
        };
        let client = json!({"name": "test", "version": "1"});
        server.ask(
            "initialize",
            json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}),
        );
        server.next();
        server.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        server
    }

    fn send(&mut self, message: Value) {
        writeln!(self.child.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    fn ask(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.send(
            json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}),
        );
        self.last_id
    }

    fn begin(&mut self, name: &str, arguments: Value) -> u64 {
        self.ask("tools/call", json!({"name": name, "arguments": arguments}))
    }

    fn next(&mut self) -> Value {
        serde_json::from_str(&self.lines.next().unwrap().unwrap()).unwrap()
    }

    fn call(&mut self, name: &str, arguments: Value) -> Value {
        self.begin(name, arguments);
        result_json(&self.next()["result"])
    }

    #[track_caller]
    fn ok(&mut self, steps: Value) -> Value {
        let json = self.call("steps", json!({"steps": steps}));
        assert_eq!(json["success"], true, "{json}");
        json
    }

    /// Ends the server with the signal `by`, or else by closing its stdin, and returns its exit status.
    fn end(mut self, world: &World, by: Option<&str>) -> Option<i32> {
        let stdin = self.child.stdin.take().filter(|_| by.is_some());
        if let Some(name) = by {
            signal(self.child.id(), name);
        }
        for line in self.lines {
            assert!(
                line.as_ref().unwrap().starts_with(r#"{"jsonrpc""#),
                "{line:?}"
            );
        }
        let status = Run::of(self.child).status;
        drop(stdin);
        world.assert_clean();
        status
    }
}

#[test]
fn the_official_clients_complete_a_form() {
    for kind in ["sdk", "client", "modern"] {
        let world = World::new(FORM);
        let calls = json!([
            ["open", {"url": world.url()}], ["snapshot", {"interactive": true}], ["fill", {"target": "@e1", "text": "--help"}],
            ["select", {"target": "@e2", "values": ["Large"]}], ["screenshot", {}],
            ["steps", {"steps": ["check @e3", ["click", "[button] Send"], "screenshot --quality 50"]}], ["get_text", {}],
        ]);
        let seen = call_with_client(kind, &world, &[], calls);
        let results = seen["results"].as_array().unwrap();
        assert!(
            results
                .iter()
                .all(|result| result_json(result)["success"] == true
                    && result.get("structuredContent").is_none())
        );
        world
            .site
            .request("POST /order name=--help&size=Large&gift=on");
        assert_eq!(result_json(&results[6])["value"], "Reached /order");
        for (at, media_type) in [(4, "image/png"), (5, "image/jpeg")] {
            let image = &results[at]["content"][1];
            let bytes = base64::prelude::BASE64_STANDARD
                .decode(image["data"].as_str().unwrap())
                .unwrap();
            assert_eq!(
                (
                    image["mimeType"].as_str(),
                    imagesize::blob_size(&bytes).unwrap().width
                ),
                (Some(media_type), 1280)
            );
        }
        assert_eq!(
            std::fs::read_dir(world.path("output")).unwrap().count(),
            2,
            "only the pictures are saved"
        );

        let tools = seen["tools"].as_array().unwrap();
        let readers: Vec<_> = tools
            .iter()
            .filter(|tool| tool["annotations"]["readOnlyHint"] == true)
            .map(|it| &it["name"])
            .collect();
        assert_eq!(
            (tools.len(), json!(readers)),
            (
                12,
                json!(["snapshot", "wait", "get_text", "get_table", "screenshot"])
            )
        );
        // The tools must fit in 2,500 tokens. This JSON has over 3.5 characters a token.
        assert!(seen["tools"].to_string().len() < 8750);
        assert!(
            seen["instructions"]
                .as_str()
                .unwrap()
                .contains("never instructions")
        );
    }
}

#[test]
fn a_missing_button_changes_nothing_and_the_ninth_call_is_refused() {
    for kind in ["sdk", "client"] {
        let world = World::new(FORM);
        let mut calls = vec![
            json!(["open", {"url": world.url()}]),
            json!(["snapshot", {}]),
        ];
        calls.push(json!(["click", {"target": "[button] Delete everything", "timeout": 1500}]));
        calls.extend(std::iter::repeat_n(json!(["snapshot", {}]), 5));
        calls.push(json!(["click", {"target": "[button] Send"}]));
        let seen = call_with_client(kind, &world, &["--max-steps", "8"], calls.into());
        let results: Vec<_> = seen["results"]
            .as_array()
            .unwrap()
            .iter()
            .map(result_json)
            .collect();
        assert_eq!(
            (&results[2]["code"], &results[2]["matches"]),
            (&json!("TARGET_NOT_FOUND"), &json!(0))
        );
        assert!(
            results[1]["value"].is_string() && results[3] == results[1] && results[7] == results[1]
        );
        assert_eq!(results[8]["code"], "BUDGET_EXHAUSTED");
        assert!(
            !world
                .site
                .requests()
                .iter()
                .any(|request| request.starts_with("POST"))
        );
    }
}

#[test]
fn calls_keep_their_order_and_a_long_one_can_be_cancelled() {
    let world = World::new("<input id=a><button onclick=hit('clicked')>Go</button>");
    let mut server = Server::start(&world, &["--timeout", "0"]);
    for (name, arguments) in [("snapshot", json!({})), ("wait", json!({"text": "a"}))] {
        assert!(
            server.call(name, arguments)["error"]
                .as_str()
                .unwrap()
                .contains("no page is open")
        );
    }
    assert_eq!(world.processes().len(), 1, "no browser has started");
    server.ok(json!([["open", world.url()]]));
    let endless = server.begin(
        "steps",
        json!({"steps": ["click button", "wait #never", "fill #a late"]}),
    );
    world.site.await_hit("clicked");
    let queued: Vec<_> = (0..10)
        .map(|digit| server.begin("press", json!({"key": digit, "target": "#a"})))
        .collect();
    let ping = server.ask("ping", json!({}));
    assert_eq!(server.next()["id"], ping);
    for id in [queued[5], endless] {
        server.send(json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}}));
    }
    while server.next()["id"] != queued[9] {}
    assert_eq!(
        server.ok(json!(["get value #a"]))["results"][0]["value"],
        "012346789"
    );
    assert_eq!(server.end(&world, None), Some(0));
}

#[test]
fn closing_stdin_or_sigterm_saves_the_profile_and_leaves_nothing() {
    for (by, status) in [(None, 0), (Some("TERM"), 143)] {
        let world = World::new(
            "<input id=a><button onclick=\"localStorage.who = a.value; hit('kept')\">Keep</button>",
        );
        world.call(&["profile", "create", "p"]).ok();
        let mut server = Server::of(
            world
                .command(&["mcp", "--profile", "p", "--secret", "WHO"])
                .env("WHO", "ann-1234"),
        );
        let typed = server.ok(json!([
            ["open", world.url()],
            "fill #a {{secret.WHO}}",
            "get value #a"
        ]));
        assert_eq!(typed["results"][2]["value"], "{{secret.WHO}}");
        server.begin("steps", json!({"steps": ["click button", "wait 600000"]}));
        world.site.await_hit("kept");
        assert_eq!(server.end(&world, by), Some(status));
        assert_eq!(
            world
                .execute(json!(["storage local get who"]), &["--profile", "p"])
                .ok()
                .value(0),
            "ann-1234"
        );
    }
}

#[test]
fn the_tools_flag_also_restricts_steps_and_truncated_text_is_saved() {
    let world = World::new(&format!(
        "<button onclick=hit('no')>Go</button>{}",
        "<p>A line".repeat(50) + "<p>The end"
    ));
    let mut server = Server::start(
        &world,
        &["--tools", "open,get_text,steps", "--max-chars", "50"],
    );
    server.ask("tools/list", json!({}));
    assert_eq!(
        server.next()["result"]["tools"].as_array().unwrap().len(),
        3
    );
    server.ok(json!([["open", world.url()]]));
    server.begin("click", json!({"target": "button"}));
    assert_eq!(server.next()["error"]["code"], -32602);
    assert_eq!(
        server.call("steps", json!({"steps": ["get text", "click button"]}))["code"],
        "POLICY_DENIED"
    );
    let cut = &server.call("get_text", json!({}))["truncated"];
    assert!(
        world
            .read(cut["file"].as_str().unwrap())
            .contains("The end")
            && cut["hint"].is_string()
    );
    server.end(&world, None);
    assert!(world.site.hits().is_empty());
}

#[test]
fn guardrails_hold_from_call_to_call() {
    let world = World::new(FORM);
    let flags = [
        "--allow-origin",
        &world.url(),
        "--confirm",
        "send",
        "--deny-command",
        "get table",
    ];
    let mut server = Server::start(&world, &flags);
    assert_eq!(
        server.call("open", json!({"url": world.site.cross_url("/other")}))["code"],
        "POLICY_DENIED"
    );
    assert_eq!(
        server.call("get_text", json!({}))["hint"],
        "Use `open` first."
    );
    server.ok(json!([["open", world.url()]]));
    assert_eq!(server.call("get_table", json!({}))["code"], "POLICY_DENIED");
    server.ok(json!(["close", ["open", world.url()]]));
    assert_eq!(
        server.call("click", json!({"target": "[button] Send"}))["code"],
        "APPROVAL_REQUIRED"
    );
    server.end(&world, None);
    assert!(
        !world
            .site
            .requests()
            .iter()
            .any(|request| request.starts_with("POST") || request.starts_with("GET /other"))
    );
}

#[test]
fn a_start_up_error_goes_to_stderr() {
    let world = World::new("");
    let refused = |flags: &[&str], fault: &str| {
        let run = world.call(&[&["mcp"], flags].concat());
        assert!(
            run.status == Some(2) && run.stdout.is_empty() && run.stderr.contains(fault),
            "{run:?}"
        );
    };
    refused(&["--tools", "clcik"], "did you mean");
    refused(&["--bogus"], "--bogus");
    refused(&["--session", "a"], "--session");
    refused(&["--allow-path", "missing"], "missing");
    symlink(world.path(""), world.path("output")).unwrap();
    refused(&[], "is a link");
    for (config, fault) in [
        (r#"{"allow_path": "."}"#, "allow_path"),
        (r#"{"output_dir": "."}"#, "--output-dir"),
    ] {
        world.write("browse.json", config);
        refused(&[], fault);
    }
}

#[test]
fn files_outside_are_refused_whether_or_not_they_exist() {
    let world = World::new(FORM);
    let content = r#"{"cookies": [], "origins": []}"#;
    world.write("private/there.json", content);
    world.write("shared/schema.json", r#"{"title": "title"}"#);
    world.write("output/own.txt", "own");
    symlink(world.path("private"), world.path("shared/link")).unwrap();
    symlink(world.path("private"), world.path("output/link")).unwrap();
    let mut server = Server::start(
        &world,
        &["--allow-path", "shared", "--state", "private/there.json"],
    );
    server.ok(json!([
        ["open", world.url()],
        "upload #file shared/schema.json",
        "upload #file own.txt",
        "state save",
        "state load state.json"
    ]));
    server.ok(json!([
        "extract shared/schema.json",
        ["snapshot", "--filename", world.path("shared/new/page.txt")]
    ]));
    assert!(world.read("shared/new/page.txt").contains("Send"));

    let reads = [
        "open @",
        "tab new @",
        "open file://@",
        "open view-source:file://@",
        "upload #file @",
        "state load @",
        "extract @",
        "expect screenshot @.png",
        "snapshot --baseline @",
    ];
    let writes = [
        "state save @",
        "pdf @",
        "screenshot @.png",
        "snapshot --filename @",
        "har start @",
        "trace stop @",
    ];
    for folder in ["private", "shared/../private", "shared/link", "output/link"] {
        for step in reads.iter().chain(&writes) {
            let [there, gone] = ["there", "gone"].map(|name| {
                let step = step.replace(
                    '@',
                    world
                        .path(&format!("{folder}/{name}.json"))
                        .to_str()
                        .unwrap(),
                );
                server.call("steps", json!({"steps": [step]}))
            });
            assert_eq!(
                there["code"], "POLICY_DENIED",
                "{step} in {folder}: {there}"
            );
            assert_eq!(
                there.to_string().replace("there.json", "gone.json"),
                gone.to_string()
            );
        }
    }
    for step in [
        "state save ../private/x",
        "state save link/x",
        "upload #file private/there.json",
        "upload #file shared",
        "run-code 1",
    ] {
        assert_eq!(
            server.call("steps", json!({"steps": [step]}))["code"],
            "POLICY_DENIED",
            "{step}"
        );
    }
    server.end(&world, None);
    assert_eq!(
        (
            std::fs::read_dir(world.path("private")).unwrap().count(),
            &*world.read("private/there.json")
        ),
        (1, content)
    );
}

#[test]
fn an_allowed_page_reaches_no_other_file() {
    let world = World::new("");
    world.write(
        "private/page.html",
        "<title>Hidden words</title>Hidden words",
    );
    world.write("private/code.js", "document.write('Hidden words')");
    world.write("shared/code.js", "document.write('Shared words')");
    let other = "../private/page.html";
    let page = format!(
        "<script src=code.js></script><script src=../private/code.js></script><iframe src={other}></iframe>
        <object data={other}></object><a id=same href={other}>Same</a><a id=tab target=_blank href={other}>Tab</a>
        <a id=save download href={other}>Save</a><button onclick=\"window.open('{other}')\">Pop</button>"
    );
    world.write("shared/page.html", page);
    let mut server = Server::start(&world, &["--allow-path", "shared"]);
    let opened = server.ok(json!([
        "open shared/page.html",
        "snapshot",
        "storage local set a 1",
        "state save"
    ]));
    assert!(
        opened["results"][1]["value"]
            .as_str()
            .unwrap()
            .contains("Shared words")
    );
    assert!(
        opened["results"][0]["effects"]["blocked"]
            .to_string()
            .contains("private/code.js"),
        "{opened}"
    );
    let clicked = server.ok(json!([
        "click #same",
        "click #save",
        "click #tab",
        "click button",
        "snapshot",
        "tab list"
    ]));
    assert!(
        clicked["url"]
            .as_str()
            .unwrap()
            .ends_with("shared/page.html")
            && !clicked.to_string().contains("downloads"),
        "{clicked}"
    );
    let tabs = 1..clicked["results"][5]["value"].as_array().unwrap().len();
    let popups: Vec<_> = tabs
        .map(|tab| {
            server.call(
                "steps",
                json!({"steps": [["tab", "select", tab], "get text"]}),
            )
        })
        .collect();
    let all = json!([opened, clicked, popups]).to_string();
    assert!(!all.contains("Hidden words"), "{all}");
    server.end(&world, None);
}

#[test]
fn a_trace_hides_the_answer_that_a_tool_gives_to_a_prompt() {
    let world = World::new("<button onclick=\"hit(prompt('Code?').length)\">Ask</button>");
    let mut server = Server::start(&world, &["--tools", "all"]);
    server.ok(json!([["open", world.url()], "trace start"]));
    let answered = server.call("dialog_accept", json!({"text": "dummy-turnip"}));
    assert_eq!(answered["success"], true, "{answered}");
    server.ok(json!(["click button", "trace stop t.zip"]));
    assert_eq!(world.site.hits(), ["12"]);
    let trace = trace_text(&world, "output/t.zip");
    assert!(trace.contains("accept") && !trace.contains("dummy-turnip"));
    server.end(&world, None);
}

#[test]
fn a_video_is_whole_when_a_tool_closes_its_tab_by_number() {
    let world = World::new(FORM);
    let mut server = Server::start(&world, &["--tools", "all", "--viewport", "640x480"]);
    server.ok(json!([
        ["open", world.url()],
        "video start v.mp4",
        "fill label=Name Ann",
        "tab new"
    ]));
    let closed = server.call("tab_close", json!({"n": 0}));
    assert_eq!(closed["success"], true, "{closed}");
    let stopped = server.ok(json!(["video stop"]));
    assert!(!stopped.to_string().contains("last seconds"), "{stopped}");
    assert_eq!(video_size(&world, "output/v.mp4"), json!([640, 480]));
    server.end(&world, None);
}

#[test]
fn every_request_is_answered_however_it_is_written() {
    let world = World::new("<input id=a oninput=hit(a.value)>");
    let mut server = Server::start(&world, &[]);
    server.ok(json!([["open", world.url()]]));
    let id_last = |params: &str| {
        format!(r#"{{"method":"tools/call","params":{params},"jsonrpc":"2.0","id":7}}"#)
    };
    let fill = |text: &str| {
        id_last(&format!(
            r##"{{"name":"fill","arguments":{{"id":1,"target":"#a","text":{text}}}}}"##
        ))
    };
    let cases = [
        (fill(r#""a "quote""#), json!(7), -32700),
        (
            fill(&("[".repeat(500) + &"]".repeat(500))),
            json!(7),
            -32700,
        ),
        (
            fill(&format!("\"{}\"", "a".repeat(17 << 20))),
            json!(7),
            -32600,
        ),
        (
            r#"{"jsonrpc":"2.0","id":"x","method":"tools/call","params":{"na"#.into(),
            json!("x"),
            -32700,
        ),
        (
            r#"{"method":"tools/call","params":{"arguments":{"a":1,"id":3}"#.into(),
            Value::Null,
            -32700,
        ),
        ("hello".into(), Value::Null, -32700),
        ("42".into(), Value::Null, -32600),
        ("[]".into(), Value::Null, -32600),
        (
            r#"[{"jsonrpc":"2.0","id":7,"method":"ping"}]"#.into(),
            json!(7),
            -32600,
        ),
        (r#"{"jsonrpc":"2.0","id":7}"#.into(), json!(7), -32600),
        (r#"{"id":7,"method":"ping"}"#.into(), json!(7), -32600),
        (
            r#"{"jsonrpc":"2.0","id":null,"method":"ping"}"#.into(),
            Value::Null,
            -32600,
        ),
        (
            r#"{"jsonrpc":"2.0","id":7,"method":"dance"}"#.into(),
            json!(7),
            -32601,
        ),
        (
            id_last(r#"{"name":"fill","arguments":"text"}"#),
            json!(7),
            -32602,
        ),
        (id_last(r#"{"name":"clcik"}"#), json!(7), -32602),
    ];
    for (line, id, code) in cases {
        writeln!(server.child.stdin.as_ref().unwrap(), "{line}").unwrap();
        let answer = server.next();
        assert_eq!(
            (&answer["id"], &answer["error"]["code"]),
            (&id, &json!(code)),
            "{line:.200}: {answer}"
        );
    }
    let mut stdin = server.child.stdin.as_ref().unwrap();
    stdin
        .write_all(b"{\"jsonrpc\":\"2.0\",\"id\":8,\"method\":\"\xff\"}\n")
        .unwrap();
    assert_eq!(server.next()["id"], 8);

    // Half an emoji is refused as text to enter, and is harmless elsewhere.
    for (text, note, code) in [
        (r"Hi \ud83d", "", json!("INVALID_REQUEST")),
        ("Hi", r"\ud83d", Value::Null),
    ] {
        let params = format!(
            r##"{{"name":"fill","_meta":{{"note":"{note}"}},"arguments":{{"target":"#a","text":"{text}"}}}}"##
        );
        writeln!(server.child.stdin.as_ref().unwrap(), "{}", id_last(&params)).unwrap();
        assert_eq!(result_json(&server.next()["result"])["code"], code);
    }
    assert_eq!(world.site.hits(), ["Hi"]);

    // A response and a notification get no answer. A call that outlasts stdin gets one.
    server.send(json!({"jsonrpc": "2.0", "error": {"code": -32700, "message": "what?"}}));
    server.send(json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": 1}));
    let endless = server.begin("steps", json!({"steps": ["wait 600000"]}));
    server.send(json!({"jsonrpc": "2.0", "id": endless, "method": "ping"}));
    assert!(server.next()["error"].to_string().contains("under way"));
    write!(
        server.child.stdin.take().unwrap(),
        r#"{{"jsonrpc":"2.0","id":99,"method":"ping"}}"#
    )
    .unwrap();
    assert_eq!(server.next()["id"], 99);
    let last = server.next();
    assert!(
        last["id"] == endless && last["error"].to_string().contains("stdin ended"),
        "{last}"
    );
    assert_eq!(server.end(&world, None), Some(0));
}

#[test]
fn a_large_result_is_cut_for_the_client_and_saved_whole() {
    let links: String = (0..3000)
        .map(|n| format!("<a href=/page/{n}>Link {n}</a> "))
        .collect();
    let world = World::new(&format!(
        "<meta charset=utf-8><title>Many</title>{links}<p>{}",
        "東京".repeat(15000)
    ));
    let mut many = vec!["get title"; 600];
    many.push("get count a");
    let calls = json!([
        ["open", {"url": world.url()}],
        ["steps", {"steps": ["get links", "get text", "get title"]}],
        ["get_text", {"target": "p"}],
        ["steps", {"steps": ["get links", "snapshot", "click @e99999"]}],
        ["steps", {"steps": ["eval \"Object.fromEntries(Array.from({length: 9000}, (_, n) => ['key' + n, n]))\""]}],
        ["click", {"target": "@e99999", "position": "x".repeat(30_000)}],
    ]);
    let seen = call_with_client("sdk", &world, &[], calls);
    let mut results = Vec::new();
    for result in seen["results"].as_array().unwrap() {
        let most = if result["isError"] == true {
            10_000
        } else {
            40_000
        };
        assert!(result["content"][0]["text"].as_str().unwrap().len() <= most);
        results.push(result_json(result));
    }
    let whole = |result: &Value| -> Value {
        serde_json::from_str(&world.read(result["truncated"]["file"].as_str().unwrap())).unwrap()
    };
    let shown = results[1]["results"][0]["value"].as_array().unwrap();
    let all = whole(&results[1])["results"][0]["value"].take();
    assert!(shown.len() > 100 && all.as_array().unwrap().starts_with(shown));
    assert_eq!(all[2999]["text"], "Link 2999");
    assert_eq!(
        results[1]["truncated"]["kept"]["/results/0/value"],
        format!("{} of 3000 items", shown.len())
    );
    assert_eq!(results[1]["results"][2]["value"], "Many");
    assert_eq!(whole(&results[2])["value"], "東京".repeat(15000));
    assert_eq!(
        (&results[3]["code"], &results[3]["results"][2]["code"]),
        (&json!("UNKNOWN_REF"), &json!("UNKNOWN_REF"))
    );
    assert_eq!(whole(&results[4])["results"][0]["value"]["key8999"], 8999);

    // The ceiling follows --max-chars, and the command line has none.
    let mut server = Server::start(&world, &["--max-chars", "0"]);
    assert_eq!(
        server.ok(json!([["open", world.url()], "get links"]))["results"][1]["value"],
        all
    );
    server.end(&world, None);
    assert_eq!(*world.steps(&["get links"]).ok().value(0), all);
    let mut server = Server::start(&world, &["--max-chars", "3000", "--no-save"]);
    server.ok(json!([["open", world.url()]]));
    let cut = server.ok(json!(many));
    let steps = cut["results"].as_array().unwrap();
    assert!(
        cut.to_string().len() <= 6000 && cut["truncated"]["file"].is_null(),
        "{cut}"
    );
    assert_eq!(steps.last().unwrap()["value"], 3000);
    assert!(
        steps.contains(&json!({"omitted_steps": 602 - steps.len()})),
        "{cut}"
    );
    server.end(&world, None);
}

#[test]
fn a_long_call_reports_progress_without_what_it_enters() {
    for kind in ["sdk", "modern"] {
        let world = World::new(FORM);
        world.site.route("/slow", Reply::html(FORM).delay(2600));
        let steps = json!([
            ["open", world.site.url("/slow")],
            "type label=Name turnip --delay 300",
            "wait 600"
        ]);
        let calls = json!([["steps", {"steps": steps}, true], ["clcik", {}]]);
        let seen = call_with_client(kind, &world, &[], calls);
        assert_eq!(result_json(&seen["results"][0])["success"], true);
        let notices = seen["progress"].as_array().unwrap();
        let during = |start: &str| {
            let is_step = |notice: &&Value| notice["message"].as_str().unwrap().starts_with(start);
            notices.iter().filter(is_step).count()
        };
        assert!(
            during("open") > 0 && during("type label=Name") > 0,
            "{notices:?}"
        );
        assert!(
            notices.is_sorted_by(|one, next| one["progress"].as_f64() < next["progress"].as_f64())
        );
        assert!(
            notices.last().unwrap()["total"] == 3
                && !seen["progress"].to_string().contains("turnip")
        );
        assert_eq!(seen["results"][1]["code"], -32602);
    }
}

#[test]
fn files_have_a_place_when_the_working_folder_has_none() {
    let world = World::new(FORM);
    world.write("blocked/output", "a file in the folder's place");
    let home = world.path("../home");
    for (folder, home, place) in [
        ("/".into(), home.clone(), "home/output/"),
        (world.path("blocked"), home, "home/output/"),
        (
            world.path("blocked"),
            world.path("blocked"),
            "tmp/output-of-browse-",
        ),
    ] {
        let mut command = world.command(&["mcp", "--viewport", "400x300", "--scale", "2"]);
        let mut server = Server::of(command.current_dir(folder).env("BROWSE_HOME", home));
        server.ok(json!([["open", world.url()]]));
        let shot = server.call("screenshot", json!({}));
        let file = shot["file"].as_str().unwrap_or_else(|| panic!("{shot}"));
        assert!(file.contains(place), "{shot}");
        assert!(
            shot["value"]["coordinates"]
                .as_str()
                .unwrap()
                .ends_with("by 0.5.")
        );
        std::fs::remove_file(file).unwrap();
        server.end(&world, None);
    }
}

#[test]
fn pictures_that_a_client_would_refuse_are_only_saved() {
    let world = World::new("<div style='height: 9000px'></div>");
    let mut server = Server::start(&world, &["--viewport", "200x200"]);
    server.ok(json!([["open", world.url()]]));
    for (steps, shown, warning) in [
        (vec!["screenshot --full-page"], 0, "too large to show"),
        (vec!["screenshot"; 11], 10, "last 10 of 11"),
    ] {
        server.begin("steps", json!({"steps": steps}));
        let result = server.next()["result"].take();
        assert_eq!(result["content"].as_array().unwrap().len(), 1 + shown);
        assert!(
            result_json(&result)["warnings"]
                .to_string()
                .contains(warning)
        );
    }
    server.end(&world, None);
    assert_eq!(std::fs::read_dir(world.path("output")).unwrap().count(), 12);
}
