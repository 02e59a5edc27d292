//! Routes that answer from a HAR file or from any other file.

use std::sync::Mutex;

use serde_json::{Value, json};

use crate::support::{Reply, Run, World, headless_browser};

/// Makes one request of each kind, and lists what it got in `seen`.
const SHOP: &str = r#"<script>const seen = [];
    const note = async (url, options) => seen.push(await (await fetch(url, options)).text());
    const post = (url, body) => note(url, {method: 'POST', body});
    (async () => {
      await note('/cart'); await post('/add', 'tea'); await note('/cart');
      for (const size of ['S', 'L']) await post('/echo', JSON.stringify({size, password: 'marmalade'}));
      const form = new FormData(); form.set('a', 'b'); await post('/form', form);
      await post('/moved', 'x'); await note(`/legacy?q=a|b&token=k&_=${Date.now()}`);
      seen.push(String(new Uint8Array(await (await fetch('/picture')).arrayBuffer())));
      seen.push((await fetch('/gone').then(async (reply) => (await reply.text(), reply))).status);
      document.title = 'ready';
    })()</script>"#;

fn shop() -> World {
    let world = World::new(SHOP);
    let site = &world.site;
    let carts = Mutex::new(["empty", "tea"].into_iter().cycle());
    site.answer("/cart", move |_| {
        Reply::text(carts.lock().unwrap().next().unwrap())
    });
    site.answer("/echo", |request| {
        let is_large = request.contains(r#""size":"L""#);
        Reply::text(if is_large { "large" } else { "small" })
    });
    site.route("/start", Reply::redirect("/"));
    site.route("/add", Reply::text("added"));
    site.route("/form", Reply::text("sent"));
    site.route("/moved", Reply::redirect("/landed"));
    site.route("/landed", Reply::text("café"));
    site.route("/legacy", Reply::text("old"));
    site.route("/picture", Reply::of("image/png", [137, 0, 255]));
    site.route("/gone", Reply::text("no").status(410));
    world
}

fn run(world: &World, steps: Value, flags: &[&str]) -> Run {
    world.call(&[&["execute", "--commands", &steps.to_string()], flags].concat())
}

#[test]
fn the_hars_of_playwright_and_our_own_replay_without_the_server() {
    let world = shop();
    let start = world.site.url("/start");
    let mut node = world.program("node");
    node.arg(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/support/playwright-har.mjs"
    ));
    let recorder = Run::of(node.args([&headless_browser(), &start]).spawn().unwrap());
    assert_eq!(recorder.status, Some(0), "{}", recorder.stderr);

    let visit = [
        json!(["open", start]),
        json!(["wait", "--fn", "document.title == 'ready'"]),
        json!("eval seen"),
    ];
    let mut steps = vec![json!("har start ours.har")];
    steps.extend(visit.clone());
    steps.push(json!("har stop"));
    let live = run(&world, steps.into(), &[]).ok();
    let seen = json!([
        "empty",
        "added",
        "tea",
        "small",
        "large",
        "sent",
        "café",
        "old",
        "137,0,255",
        410
    ]);
    assert_eq!(live.value(3), &seen);
    assert!(world.read("output/ours.har").contains("&token=***&_="));

    let served = world.site.requests().len();
    let files = ["embedded.har", "attached/site.har", "site.zip", "ours.har"];
    let mut steps = Vec::new();
    for file in files {
        steps.push(json!(["route", "**", "--har", file]));
        steps.extend(visit.clone());
    }
    let replay = run(&world, steps.into(), &[]).ok();
    for (index, file) in files.iter().enumerate() {
        assert_eq!(replay.value(index * 4 + 3), &seen, "{file}");
    }
    assert_eq!(replay.json["warnings"], json!(null));
    assert_eq!(world.site.requests().len(), served);
}

/// Returns an entry with the fields that a replay reads, as Chrome's developer tools write them.
fn entry(world: &World, path: &str, status: i32, headers: Value, content: Value) -> Value {
    json!({
        "request": {
            "method": "GET",
            "url": world.site.url(path),
            "headers": [{"name": ":path", "value": path}],
        },
        "response": {"status": status, "headers": headers, "content": content, "redirectURL": "", "_error": null},
    })
}

#[test]
fn a_har_from_the_developer_tools_replays_and_what_it_lacks_is_reported() {
    let world = World::new("");
    let text = |text: &str| json!({"size": text.len(), "mimeType": "text/plain", "text": text});
    let travelled = json!([
        {"name": ":status", "value": "200"},
        {"name": "content-encoding", "value": "br"},
        {"name": "content-length", "value": "2"},
        {"name": "content-type", "value": "text/html; charset=windows-1252"},
    ]);
    let mut entries = [
        entry(&world, "/api/page", 200, travelled, text("<h1>Café</h1>")),
        entry(&world, "/api/cached", 304, json!([]), text("kept")),
        entry(&world, "/api/retried", 0, json!([]), json!({"size": 0})),
        entry(&world, "/api/retried", 200, json!([]), text("second")),
        entry(&world, "/api/down", 0, json!([]), json!({"size": 0})),
        entry(&world, "/api/bodiless", 200, json!([]), json!({"size": 9})),
        entry(&world, "/api/save", 200, json!([]), text("saved")),
        entry(&world, "/api/retried", 304, json!([]), json!({"size": 0})),
    ];
    entries[2]["response"]["_error"] = json!("net::ERR_ABORTED");
    entries[4]["response"]["_error"] = json!("net::ERR_CONNECTION_REFUSED");
    entries[6]["request"]["method"] = json!("POST");
    entries[6]["request"]["postData"] = json!({"text": r#"{"a": 1, "b": 2}"#});
    let har = format!("\u{feff}{:#}", json!({"log": {"entries": entries}}));
    world.write("site.har", har.replace('\n', "\r\n"));
    world.site.route("/api/new", Reply::text("live"));
    let fetch_all = r#"Promise.all([['cached'], ['retried'], ['down'], ['bodiless'], ['new'], ['save', '{"b":2,"a":1}'], ['save', '{}']]
        .map(([path, body]) => fetch(path, body && {method: 'POST', body}).then((reply) => reply.text(), () => 'failed')))"#;
    let steps = json!([
        "route **/api/* --har site.har",
        ["open", world.site.url("/api/page")],
        "get text h1",
        ["eval", fetch_all],
        "route list",
        "route **/save --body earlier",
        "route **/api/* --har site.har --not-found fallback",
        ["eval", fetch_all],
        "route **/other/* --har site.har",
        ["eval", "(await fetch('retried')).text()"],
    ]);
    let run = run(&world, steps, &[])
        .ok()
        .has("/warnings", "/api/new failed, because it is not in the HAR")
        .has("/warnings", "/api/save failed, because the HAR has it only")
        .has("/warnings", "/api/bodiless got an empty body")
        .has("/warnings", "No URL in the HAR matches **/other/*")
        .has("/results/7/value/3", "Reached /api/bodiless");
    assert_eq!(run.value(2), "Café");
    assert_eq!(
        run.value(3),
        &json!(["kept", "second", "failed", "", "failed", "saved", "failed"])
    );
    assert_eq!(run.value(4)[0]["misses"], 3);
    assert_eq!(run.value(9), "second");
    assert_eq!([&run.value(7)[4], &run.value(7)[6]], ["live", "earlier"]);
}

#[test]
fn a_file_is_served_with_its_type() {
    let world = World::new("<script type=module src=/app></script>");
    world.write("app.txt", "hit('é')");
    world.write("stock.json", "{}");
    world.write("picture.PNG", [137, 0, 255]);
    let fetch_all = "Promise.all(['/stock', '/picture'].map(async (url) => { const reply = await fetch(url); \
        return [reply.status, reply.headers.get('content-type'), ...await reply.bytes()].join() }))";
    let steps = json!([
        "route **/app --file app.txt",
        "route **/stock --file stock.json --status 201",
        "route **/picture --file picture.PNG",
        ["open", world.url()],
        ["eval", fetch_all],
    ]);
    assert_eq!(
        run(&world, steps, &[]).ok().value(4),
        &json!(["201,application/json,123,125", "200,image/png,137,0,255"])
    );
    assert_eq!(world.site.hits(), ["é"]);
}

#[test]
fn a_file_that_cannot_be_used_is_refused_with_the_reason() {
    let world = World::new("");
    let attached = |file: &str| {
        let entry = entry(&world, "/", 200, json!([]), json!({"_file": file}));
        json!({"log": {"entries": [entry]}})
    };
    let cases = [
        (json!({"name": "app"}), "it is not a HAR file"),
        (json!({"log": {"entries": []}}), "it has no request"),
        (attached("absent.html"), "entry 1: cannot read"),
        (attached("../notes.txt"), "outside the HAR's folder"),
    ];
    world.write("notes.txt", "private");
    let mut steps = Vec::new();
    for (index, (har, _)) in cases.iter().enumerate() {
        let file = world.write(&format!("hars/{index}.har"), har.to_string());
        steps.push(json!({"cmd": format!("route ** --har {file}"), "optional": true}));
    }
    steps.push(json!("route ** --file hars"));
    let mut failed = run(&world, steps.into(), &[])
        .fails("IO_ERROR")
        .has("/error", "not an ordinary file");
    for (index, (_, reason)) in cases.iter().enumerate() {
        failed = failed.has(&format!("/results/{index}/error"), reason);
    }
    for step in ["route ** --file notes.txt", "route ** --har hars/0.har"] {
        run(&world, json!([step]), &["--deny-command", "eval"]).fails("POLICY_DENIED");
    }
}
