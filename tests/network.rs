//! Routes, the log of requests, the console, and being offline.

use serde_json::{Value, json};

use crate::support::{Reply, Run, World};

/// `ask` returns a response's status and text, or "refused".
const ASK: &str = "ask = (url, how) => fetch(url, how).then(async r => r.status + ' ' + await r.text(), () => 'refused')";

fn world_with_api(html: &str) -> World {
    let world = World::new(&format!("<script>{ASK}</script>{html}"));
    world.site.route("/api", Reply::text("real"));
    world
}

fn reached(world: &World, path: &str) -> usize {
    world
        .site
        .requests()
        .iter()
        .filter(|request| request.split([' ', '?']).nth(1) == Some(path))
        .count()
}

fn column(list: &Value, name: &str) -> Value {
    list.as_array()
        .unwrap()
        .iter()
        .map(|entry| entry[name].clone())
        .collect()
}

#[test]
fn the_latest_route_wins_until_it_is_removed() {
    let world = world_with_api("");
    let ask = "eval ask(`/api`)";
    let routes = [
        "route **/a* --body old",
        "route **/api --status 599 --body new",
    ];
    let run = world
        .steps(&[
            routes[0],
            routes[1],
            ask,
            "route list",
            "unroute **/api",
            ask,
            "unroute",
            ask,
            "unroute **/x",
        ])
        .ok();
    assert_eq!(
        [run.value(2), run.value(5), run.value(7)],
        ["599 new", "200 old", "200 real"]
    );
    assert_eq!(
        run.value(3)[1],
        json!({"glob": "**/api", "hits": 1, "status": 599, "body": "new"})
    );
    assert_eq!([run.value(4), run.value(6), run.value(8)], [1, 1, 0]);
    assert_eq!(reached(&world, "/api"), 1);
    run.has("/warnings", "No route has the pattern **/x");
}

#[test]
fn a_route_answers_documents_and_scripts_with_fitting_types() {
    let world = world_with_api("");
    let run = world.steps(&[
        "route **/fake --body '<h1>Café</h1><script type=module src=/m.js></script>'",
        "route **/m.js --body 'document.title = `ran`'",
        "route **/data --body '{\"a\":1}'",
        "route **/csv --body a,b --content-type text/csv",
        &format!("open {}", world.site.url("/fake")),
        "get text h1",
        "get title",
        "eval \"Promise.all(['/data', '/csv'].map(url => fetch(url).then(r => r.headers.get('content-type'))))\"",
    ]);
    let run = run.ok();
    assert_eq!([run.value(5), run.value(6)], ["Café", "ran"]);
    assert_eq!(*run.value(7), json!(["application/json", "text/csv"]));
    assert_eq!(reached(&world, "/fake"), 0);
}

#[test]
fn routes_hold_in_frames_tabs_and_workers_that_were_already_running() {
    let world = world_with_api(
        "<iframe src=$CROSS/frame></iframe><a href=/api target=_blank>New</a><script>
        const ports = [new Worker('/worker.js'), new SharedWorker('/worker.js').port];
        const service = navigator.serviceWorker.register('/worker.js').then(() => navigator.serviceWorker.ready);
        const through = port => new Promise(done => {
            const channel = new MessageChannel;
            channel.port1.onmessage = event => done(event.data);
            port.postMessage(0, [channel.port2]);
        });
        all = async () => Promise.all([...ports, (await service).active].map(through));
        </script>",
    );
    world.site.page(
        "/frame",
        &format!("<script>{ASK}</script><p id=inner>Frame"),
    );
    let worker =
        "const answer = event => ask('/api').then(text => event.ports[0].postMessage(text));
        onmessage = answer; onconnect = event => event.ports[0].onmessage = answer";
    world.site.route(
        "/worker.js",
        Reply::of("text/javascript", format!("{ASK}; {worker}")),
    );
    let in_frame = "eval \"() => ask('/api')\" 'iframe >> #inner'";
    let steps = [
        "eval all()",
        "route **/api --body mock",
        "eval all()",
        in_frame,
        "click a",
        "tab select 1",
        "get text",
    ];
    let run = world.steps(&steps).ok();
    assert_eq!(*run.value(0), json!(["200 real", "200 real", "200 real"]));
    assert_eq!(*run.value(2), json!(["200 mock", "200 mock", "200 mock"]));
    assert_eq!([run.value(3), run.value(6)], ["200 mock", "mock"]);
    assert_eq!(reached(&world, "/api"), 3);
}

#[test]
fn a_cross_origin_request_and_its_preflight_are_answered() {
    let world = world_with_api(
        "<script>put = () => fetch('$CROSS/api', {method: 'PUT', credentials: 'include', headers: {'X-Mine': 1}})
            .then(async r => r.headers.get('x-total') + await r.text(), () => 'refused')</script>",
    );
    let strict = "route **/api --header 'Access-Control-Allow-Origin: https://other.test'";
    let steps = [
        "route **/api --body ok --header 'X-Total: 7'",
        "eval put()",
        strict,
        "eval put()",
        "route **/api --abort",
        "eval put()",
    ];
    let run = world.steps(&steps).ok();
    assert_eq!(
        [run.value(1), run.value(3), run.value(5)],
        ["7ok", "refused", "refused"]
    );
    assert_eq!(reached(&world, "/api"), 0);
}

#[test]
fn a_delay_holds_its_own_request_and_no_other() {
    let world = world_with_api("");
    let race = "eval \"Promise.race([ask('/held'), ask('/api')])\"";
    let run = world
        .steps(&[
            "route **/held --delay 3600000 --body late",
            "route **/api --delay 50",
            race,
            "route list",
        ])
        .ok();
    assert_eq!(run.value(2), "200 real");
    assert_eq!(column(run.value(3), "hits"), json!([1, 1]));
}

#[test]
fn a_route_cannot_loosen_the_guardrails() {
    let world = world_with_api("");
    let elsewhere = world.site.cross_url("/api");
    let steps = json!([
        "route **/api --body mock",
        format!("route **/away --status 302 --header 'Location: {elsewhere}'"),
        format!("eval ask(`{elsewhere}`)"),
        "eval ask(`/away`)",
        "eval ask(`/api`)",
    ]);
    let run = world.execute(steps, &["--allow-origin", "127.0.0.1"]).ok();
    assert_eq!(
        [run.value(2), run.value(3), run.value(4)],
        ["refused", "refused", "200 mock"]
    );
    assert_eq!(reached(&world, "/api"), 0);
    let run = world
        .execute(
            json!(["route **/a --abort", "route **/b --body x"]),
            &["--confirm", "pay"],
        )
        .fails("POLICY_DENIED");
    assert_eq!(run.json["step"], 1);
}

#[test]
fn a_route_that_cannot_work_is_refused() {
    let world = world_with_api("");
    for step in [
        "route a --abort --body x",
        "route a --status 99",
        "route a --header x",
        "route list --abort",
        "route {",
        "request 0",
    ] {
        world.steps(&[step]).fails("INVALID_REQUEST");
    }
}

#[test]
fn requests_lists_every_hop_and_failure() {
    let world = world_with_api("");
    world.site.route("/q/old", Reply::redirect("/q/new"));
    world.site.route("/q/new", Reply::text("no").status(503));
    let steps = [
        "route **/cut --abort",
        "eval ask(`/q/old`)",
        "eval ask(`/q/cut`)",
        "requests **/q/*",
        "requests",
        "request 99",
    ];
    let run = world
        .steps(&steps)
        .fails("TARGET_NOT_FOUND")
        .has("/error", "the log holds 1 to");
    assert_eq!(column(run.value(3), "status"), json!([302, 503, null]));
    assert_eq!(run.value(3)[2]["error"], "net::ERR_FAILED");
    let first = &run.value(4)[0];
    assert_eq!(
        [&first["n"], &first["url"], &first["type"]],
        [&json!(1), &json!(world.url()), &json!("document")]
    );
}

#[test]
fn request_shows_headers_and_bodies_without_credentials() {
    let world = world_with_api(
        "<link rel=icon href=data:,><script>document.cookie = 'sid=' + 'rhu' + 'barb';
        send = () => ask('/login?api_key=rhubarb&page=2', {method: 'POST', body: '{\"user\":\"ann\",\"password\":\"rhubarb\"}',
            headers: {Authorization: 'Bearer rhubarb', 'X-Api-Key': 'rhubarb', 'X-Team': 'blue'}}).then(() => 0)</script>",
    );
    let answer = Reply::of(
        "application/json",
        r#"{"name":"Zoë","access_token":"rhubarb"}"#,
    );
    world.site.route(
        "/login",
        answer
            .header("Set-Cookie", "a=rhubarb; HttpOnly")
            .header("Set-Cookie", "b=rhubarb"),
    );
    let run = world
        .steps(&[
            "eval send()",
            &format!("open {}", world.site.cross_url("/next")),
            "request 2",
        ])
        .ok();
    let (request, response) = (&run.value(2)["request"], &run.value(2)["response"]);
    let shown =
        ["authorization", "cookie", "x-api-key", "x-team"].map(|name| &request["headers"][name]);
    assert_eq!(shown, ["Bearer ***", "sid=***", "***", "blue"]);
    assert_eq!(request["body"], r#"{"user":"ann","password":"***"}"#);
    assert_eq!(response["headers"]["set-cookie"], "a=***; HttpOnly\nb=***");
    assert_eq!(response["body"], r#"{"name":"Zoë","access_token":"***"}"#);
    assert!(!run.stdout.contains("rhubarb"), "{}", run.stdout);
    assert!(
        world
            .site
            .request("POST /login")
            .contains("authorization: Bearer rhubarb")
    );
}

#[test]
fn request_copes_with_unread_binary_and_long_bodies() {
    let world = world_with_api("<link rel=icon href=data:,>");
    world
        .site
        .route("/bytes", Reply::of("application/octet-stream", [0, 255, 1]));
    world.site.route("/long", Reply::text(&"x".repeat(20_005)));
    world.site.route("/huge", Reply::text(&"x".repeat(5 << 20)));
    let send = "eval \"(async () => { await fetch('/api'); await ask('/bytes', {method: 'POST', body: new Blob(['a file'])});
        await ask('/long'); await ask('/huge') })()\"";
    let run = world
        .steps(&[send, "request 2", "request 3", "request 4", "request 5"])
        .ok();
    assert_eq!(run.value(1)["response"]["body"], "real", "{}", run.value(1));
    assert_eq!(
        run.value(2)["request"]["body"],
        "a file",
        "{}",
        run.value(2)
    );
    run.has("/results/2/value/response/body_omitted", "3 bytes")
        .has(
            "/results/3/value/response/body_omitted",
            "5 more characters",
        )
        .has(
            "/results/4/value/response/body_omitted",
            "larger than 4 MiB",
        );
}

#[test]
fn the_console_log_is_bounded_and_says_so() {
    let run = World::new(
        "<script>console.error('first'); for (let i = 0; i < 600; i++) console.log(i)</script>",
    )
    .steps(&["console"])
    .ok();
    assert_eq!(
        [&run.value(0)[0]["text"], &run.value(0)[1]["text"]],
        ["first", "100"]
    );
    run.has("/warnings", "100 oldest messages");
}

#[test]
fn a_burst_of_requests_is_logged_in_full() {
    let run = requests_after_bursts(1);
    let types = column(run.value(1), "type");
    assert_eq!(
        types
            .as_array()
            .unwrap()
            .iter()
            .filter(|kind| *kind == "fetch")
            .count(),
        100
    );
    assert_eq!(run.json.get("warnings"), None);
}

#[test]
#[ignore = "soak test: run it with scripts/test --soak"]
fn the_request_log_is_bounded_and_says_so() {
    let run = requests_after_bursts(21);
    assert_eq!(run.value(1).as_array().unwrap().len(), 2000);
    run.has("/warnings", "oldest requests");
}

/// Sends bursts of a hundred requests each, then runs `requests` as the second step.
fn requests_after_bursts(bursts: usize) -> Run {
    let world = world_with_api(
        "<script>flood = async (bursts) => { const url = URL.createObjectURL(new Blob);
         for (let i = 0; i < bursts; i++) await Promise.all(Array.from({length: 100}, () => ask(url))) }</script>",
    );
    let steps = json!([format!("eval flood({bursts})"), "requests"]);
    world.execute(steps, &["--timeout", "240000"]).ok()
}

#[test]
fn console_folds_repeats_in_a_row() {
    let run = World::new(
        "<script>const say = (text) => console.log(text); say('open'); for (let i = 0; i < 900; i++) say('tick'); say('open');
        for (let i = 0; i < 2; i++) { console.error('low'); say('tick') }</script>",
    )
    .steps(&["console", "console error"])
    .ok();
    let counts = |step| -> Vec<_> {
        let messages = run.value(step).as_array().unwrap().iter();
        messages.map(|it| it["count"].as_u64()).collect()
    };
    assert_eq!(counts(0), [None, Some(900), None, None, None, None, None]);
    assert_eq!(counts(1), [Some(2)]);
    assert_eq!(run.json["warnings"], json!(null));
}

#[test]
fn console_gives_messages_and_errors_with_their_places() {
    let world = World::new("<script src=/app.js></script>");
    let script = "console.debug('quiet');\nconsole.log('%s items', 3, {a: 1});\n  console.warn('low');\nnull.x";
    world
        .site
        .route("/app.js", Reply::of("text/javascript", script));
    let run = world
        .steps(&["console", "console error", "console debug"])
        .ok();
    assert_eq!(
        column(run.value(0), "level"),
        json!(["info", "warning", "error"])
    );
    assert_eq!(run.value(0)[0]["text"], "3 items {a: 1}");
    assert_eq!(run.value(0)[1]["source"], world.site.url("/app.js:3:11"));
    assert_eq!(column(run.value(1), "uncaught"), json!([true]));
    assert_eq!(run.value(2)[0]["text"], "quiet");
    run.has("/results/1/value/0/source", "/app.js:4:");
}

#[test]
fn a_response_is_waited_for_once() {
    let world = world_with_api("<button onclick=\"ask('/api')\">Go</button>");
    let steps = [
        "route **/api --status 201 --delay 100",
        "click button",
        "wait --response **/api",
        "wait --response **/api",
    ];
    let run = world.steps_until_timeout(&steps).fails("TIMEOUT");
    assert_eq!(
        *run.value(2),
        json!({"method": "GET", "url": world.site.url("/api"), "status": 201})
    );
    assert_eq!(run.json["step"], 3);
}

#[test]
fn offline_requests_fail_and_are_logged() {
    let world = world_with_api("");
    let ask = "eval ask(`/api`)";
    let run = world
        .steps(&[
            "set offline on",
            ask,
            "eval navigator.onLine",
            "set offline off",
            ask,
            "requests **/api",
        ])
        .ok();
    assert_eq!([run.value(1), run.value(4)], ["refused", "200 real"]);
    assert_eq!(run.value(2), false);
    assert_eq!(
        column(run.value(5), "error"),
        json!(["net::ERR_INTERNET_DISCONNECTED", null])
    );
    assert_eq!(reached(&world, "/api"), 1);
}

#[test]
fn a_pattern_matches_what_the_browser_percent_encodes() {
    let world = world_with_api("");
    let run = world
        .steps(&[
            "route '**/é t*' --body mock",
            "eval 'ask(`/é té`)'",
            "requests é",
        ])
        .ok();
    assert_eq!(run.value(1), "200 mock");
    assert_eq!(
        column(run.value(2), "url"),
        json!([world.site.url("/%C3%A9%20t%C3%A9")])
    );
    assert_eq!(reached(&world, "/%C3%A9%20t%C3%A9"), 0);
}

#[test]
fn a_thrown_object_shows_its_fields() {
    let world = World::new(
        "<button onclick=\"Promise.reject({status: 401, message: 'expired'})\">Go</button>",
    );
    let run = world.steps(&[
        "click button",
        "console error",
        "eval 'throw new (class Refusal { code = 7 })'",
    ]);
    let shown = r#"{status: 401, message: "expired"}"#;
    let run = run
        .fails("SCRIPT_ERROR")
        .has("/error", "Refusal {code: 7}")
        .has("/results/0/effects/page_errors/0", shown);
    assert_eq!(run.value(1)[0]["text"], shown);
}
