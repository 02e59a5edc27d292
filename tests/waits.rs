//! Settling, navigation, `wait`, `expect`, and what a step reports that it caused.

use serde_json::json;

use crate::support::{Reply, Run, World};

#[track_caller]
fn assert_no_warning(run: &Run) {
    assert!(run.json["warnings"].is_null(), "{}", run.json["warnings"]);
}

#[test]
fn a_read_sees_the_end_of_what_an_action_started() {
    let works = [
        "await get(); await sleep(200); await get(); await sleep(100)",
        "await new Promise(done => { const x = new XMLHttpRequest; x.open('GET', '/slow'); x.onload = done; x.send() })",
        "await (await fetch('/stalls')).text()",
        "await new Promise(done => { const t = setInterval(() => { clearInterval(t); done() }, 300) }); await get()",
        "await new Promise(requestAnimationFrame); await new Promise(requestAnimationFrame); await get()",
        "await import('/module.js')",
        "for (let page = 1; page < 7; page++) await fetch('/slow?page=' + page)",
        "await new Promise(done => new Worker('/worker.js').onmessage = done)",
        "await new Promise(done => requestIdleCallback(done)); await get()",
        "for (let slice = 0; slice < 20; slice++) await sleep(0)",
    ];
    let buttons: String = works
        .iter()
        .enumerate()
        .map(|(n, work)| format!(r#"<button id=b{n} onclick="(async()=>{{{work};out.textContent=id}})()">Go</button>"#))
        .collect();
    let world = World::new(&format!(
        "{buttons}<p id=out></p><script>const sleep = ms => new Promise(done => setTimeout(done, ms)), get = async () => (await fetch('/slow')).text()</script>"
    ));
    world.site.route("/slow", Reply::text("slow").delay(150));
    world
        .site
        .route("/stalls", Reply::text("stalls").stall(800));
    world.site.route(
        "/module.js",
        Reply::of("text/javascript", "export {}").delay(200),
    );
    world.site.route(
        "/worker.js",
        Reply::of(
            "text/javascript",
            "fetch('/slow').then(postMessage.bind(self, 0, []))",
        ),
    );
    let ends = |n: usize| {
        if works[n].contains("Worker") {
            format!("expect text #out b{n}")
        } else {
            "get text #out".into()
        }
    };
    let steps: Vec<_> = (0..works.len())
        .flat_map(|n| [format!("click #b{n}"), ends(n)])
        .collect();
    let run = world.execute(json!(steps), &[]).ok();
    for (n, work) in works
        .iter()
        .enumerate()
        .filter(|(_, work)| !work.contains("Worker"))
    {
        assert_eq!(run.value(2 * n + 1), &format!("b{n}"), "{work}");
    }
    assert_no_warning(&run);
}

#[test]
fn a_debounced_search_is_waited_for_every_time() {
    let world = World::new(
        r#"<input><p id=out></p><script>let timer; document.querySelector('input').oninput = ({target}) => {
        clearTimeout(timer); timer = setTimeout(async () => { await fetch('/slow'); out.textContent = target.value }, 300) }</script>"#,
    );
    world.site.route("/slow", Reply::text("").delay(100));
    let words = ["a", "b", "c", "d", "e"];
    let run = world
        .execute(
            json!(
                words
                    .map(|word| [format!("fill input {word}"), "get text #out".into()])
                    .concat()
            ),
            &[],
        )
        .ok();
    assert_eq!(
        [1, 3, 5, 7, 9].map(|step| run.value(step).as_str().unwrap()),
        words
    );
}

#[test]
fn endless_background_work_does_not_keep_a_page_from_settling() {
    let scripts = [
        "fetch('/endless')",
        "setInterval(() => fetch('/slow?at=' + Math.random()), 100)",
        "(function poll() { fetch('/slow').then(() => setTimeout(poll, 100)) })()",
        "(async () => { for (let n = 0;; n++) { await fetch('/slow?since=' + n); await new Promise(go => setTimeout(go, 200)) } })()",
        "(async () => { for (;;) await (await fetch('/slow')).text() })()",
        "(async () => { for (;;) await (await fetch('/held')).text() })()",
        "new EventSource('/events')",
        "fetch('/endless').then(async ({body}) => { for (const reader = body.getReader();;) await reader.read() })",
        "(function draw() { document.title = Date.now(); requestAnimationFrame(draw) })()",
        "(function tick() { setTimeout(tick, 50 + Math.random() * 100) })()",
        "(function tick() { setTimeout(() => requestAnimationFrame(tick), 30) })()",
        "(function idle() { requestIdleCallback(idle) })()",
        "new Worker('/worker.js')",
        "new Worker(URL.createObjectURL(new Blob(['1'])))",
        "new SharedWorker('/worker.js')",
        "navigator.serviceWorker.register('/service.js')",
        "navigator.sendBeacon('/never')",
    ];
    let world = World::new("");
    world.site.route("/slow", Reply::text("slow").delay(150));
    world.site.route("/never", Reply::never());
    world.site.route("/held", Reply::text("news").delay(1200));
    world
        .site
        .route("/endless", Reply::text(&"x".repeat(4096)).stall(600_000));
    world.site.route(
        "/events",
        Reply::of("text/event-stream", "data: 1\n\ndata: 2\n\n").stall(600_000),
    );
    world.site.route(
        "/worker.js",
        Reply::of(
            "text/javascript",
            "setInterval(() => fetch('/slow?' + Math.random()), 100)",
        ),
    );
    world.site.route(
        "/service.js",
        Reply::of(
            "text/javascript",
            "onfetch = event => event.respondWith(fetch(event.request))",
        ),
    );
    let mut steps = Vec::new();
    for (n, script) in scripts.iter().enumerate() {
        world.site.page(
            &format!("/{n}"),
            &format!("<button onclick=\"hit({n})\">Go</button><script>{script}</script>"),
        );
        steps.extend([
            format!("open {}", world.site.url(&format!("/{n}"))),
            "click button".into(),
            "get url".into(),
        ]);
    }
    assert_no_warning(&world.execute(json!(steps), &[]).ok());
    assert_eq!(world.site.hits().len(), scripts.len());
}

#[test]
fn a_request_that_hangs_is_given_up_on_with_a_warning() {
    let world = World::new("<h1>Inbox</h1><script>fetch('/never')</script>");
    world.site.route("/never", Reply::never());
    assert_eq!(
        world
            .steps(&["get text h1"])
            .ok()
            .has("/warnings", "/never")
            .value(0),
        "Inbox"
    );
}

#[test]
fn navigations_are_followed_to_their_end() {
    let world = World::new(
        r#"<title>Home</title><a id=slow href=/hop>Slow</a> <a id=empty href=/empty>Empty</a> <a id=script href=/script>Script</a>
        <a id=meta href=/meta>Meta</a><button id=push onclick="history.pushState(0,'','/pushed')">Push</button>"#,
    );
    world
        .site
        .route("/hop", Reply::redirect(&world.site.cross_url("/slow")));
    world
        .site
        .route("/slow", Reply::html("<title>Slow</title>").delay(3500));
    world.site.route("/empty", Reply::text("").status(204));
    world.site.page(
        "/script",
        "<script>setTimeout(() => location.replace('/end'), 100)</script>",
    );
    world
        .site
        .page("/meta", "<meta http-equiv=refresh content='0;url=/end'>");
    let trips = ["empty", "slow", "script", "meta", "push"]
        .map(|id| [format!("click #{id}"), "get title".into(), "back".into()]);
    let mut steps = trips.concat();
    steps[2] = "reload".into();
    steps.extend(["forward".into(), "forward".into()]);
    let run = world
        .execute(json!(steps), &[])
        .fails("NAVIGATION_FAILED")
        .has("/error", "no later page");
    assert_eq!(
        [1, 4, 7, 10, 13].map(|step| run.value(step).as_str().unwrap()),
        ["Home", "Slow", "/end", "/end", "Home"]
    );
    assert_eq!(
        (run.effects(0), &run.effects(3)["navigated"]),
        (&json!(null), &json!(world.site.cross_url("/slow")))
    );
    assert_no_warning(
        &run.has("/results/12/effects/navigated", "/pushed")
            .has("/results/15/value/url", "/pushed"),
    );
}

#[test]
fn a_failed_navigation_fails_the_call() {
    let world = World::new("<a id=loop href=/loop>Loop</a> <a id=never href=/never>Never</a>");
    world.site.route("/loop", Reply::redirect("/loop"));
    world.site.route("/never", Reply::never());
    world
        .steps(&["click #loop", "get text"])
        .fails("NAVIGATION_FAILED")
        .has("/warnings", "/loop")
        .has("/error", "ERR_TOO_MANY_REDIRECTS");
    world
        .steps_until_timeout(&["click #never", "get title"])
        .fails("TIMEOUT")
        .has("/error", "/never");
}

const LATER: &str = r#"<title>Start</title><p id=spinner>Busy</p><input id=field><input id=box type=checkbox><ul></ul>
    <button onclick="setTimeout(finish, 900)">Go</button><script>function finish() {
      spinner.remove(); field.value = 'Ann'; box.checked = window.done = true; document.title = 'All done'; fetch('/api/save');
      document.querySelector('ul').innerHTML = '<li>Order  placed<li>Two'; history.pushState(0, '', '/orders/7') }</script>"#;

const CONDITIONS: [&str; 15] = [
    "wait li",
    "wait li --state attached",
    "wait #spinner --state hidden",
    "wait #spinner --state detached",
    "wait --text 'order placed'",
    "wait --url **/orders/*",
    "wait --fn window.done",
    "wait --response **/api/save",
    "expect text ul 'Order placed'",
    "expect value #field Ann",
    "expect count li 2",
    "expect visible li",
    "expect hidden #spinner",
    "expect checked #box",
    "expect title done",
];

#[test]
fn waits_and_expectations_hold_only_once_they_are_true() {
    let world = World::new(LATER);
    let early = CONDITIONS.map(|step| json!({"cmd": step, "timeout": 200, "optional": true}));
    let late = [
        &["click button"],
        &CONDITIONS[..],
        &[
            "expect url **/7",
            "wait --load",
            "wait --load networkidle",
            "wait 1",
        ],
    ]
    .concat();
    let steps: Vec<_> = early
        .into_iter()
        .chain(late.into_iter().map(|step| json!(step)))
        .collect();
    let run = world.execute(json!(steps), &[]).ok();
    for (step, condition) in CONDITIONS.iter().enumerate() {
        assert_eq!(run.json["results"][step]["success"], false, "{condition}");
    }
    let run = world
        .steps_until_timeout(&["expect text #spinner Idle"])
        .fails("EXPECTATION_FAILED");
    assert_eq!(
        (run.text("/expected"), run.text("/observed")),
        ("Idle", "Busy")
    );
}

#[test]
fn a_step_reports_what_it_caused_and_a_failure_what_was_written() {
    let world = World::new(
        r#"<p role=status>Ready</p><div id=toasts></div><button id=idle>Idle</button><button id=bug onclick="missing()">Bug</button>
        <button id=save onclick="fetch('/save',{method:'PUT'}).then(()=>{toasts.innerHTML='<p role=alert>Conflict</p>';setTimeout(()=>toasts.innerHTML='',300)})">Save</button>
        <form><input aria-label=Email required><button id=send>Send</button></form>
        <button id=modal onclick="box.showModal()">Modal</button><dialog id=box>Delete it?</dialog>"#,
    );
    world
        .site
        .route("/save", Reply::text("").status(409).delay(200));
    let steps = [
        "click #idle",
        "click #bug",
        "click #save",
        "get title",
        "click #save",
        "get title",
        "click #send",
        "click #modal",
    ];
    let run = world
        .steps(&[&steps[..], &["get title", "click @e99"]].concat())
        .fails("UNKNOWN_REF");
    let write = json!({"method": "PUT", "url": world.site.url("/save"), "status": 409});
    let saved = json!({"failed_requests": [write], "announced": ["Conflict"]});
    assert_eq!(
        [0, 2, 4].map(|step| run.effects(step)),
        [&json!(null), &saved, &saved]
    );
    assert_eq!(
        (&run.json["writes"], &run.effects(7)["announced"]),
        (&json!([write, write]), &json!(["Delete it?"]))
    );
    run.has("/results/1/effects/page_errors/0", "missing")
        .has("/results/6/effects/announced/0", "Email");
}

#[test]
fn a_page_is_read_once_it_has_drawn_itself() {
    let pages = [
        "setTimeout(async () => { await fetch('/slow'); setTimeout(show, 300) }, 300)",
        "onload = () => document.head.append(Object.assign(document.createElement('script'), {src: '/app.js'}))",
        "setInterval(() => fetch('/slow?poll'), 100); fetch('/slow').then(() => fetch('/slow?next')).then(show)",
        "(async () => { for (const id of [1, 2, 3, 4, 5, 6]) await fetch('/slow', {method: 'POST', body: id}); show() })()",
        "(async () => { for (const id of [1, 2, 3, 4, 5, 6]) await fetch('/slow?id=1700000000' + id); show() })()",
        "fetch('/stalls').then(async ({body}) => { for (const r = body.getReader(); !(await r.read()).done;); show() })",
    ];
    let world = World::new("");
    world.site.route("/slow", Reply::text("slow").delay(150));
    world
        .site
        .route("/stalls", Reply::text("stalls").stall(200));
    world
        .site
        .route("/app.js", Reply::of("text/javascript", "show()").delay(200));
    let mut steps = Vec::new();
    for (n, script) in pages.iter().enumerate() {
        world.site.page(
            &format!("/{n}"),
            &format!("<script>function show() {{ document.title = 'Ready' }} {script}</script>"),
        );
        steps.push(format!("open {}", world.site.url(&format!("/{n}"))));
    }
    let run = world.execute(json!(steps), &[]).ok();
    let early: Vec<_> = pages
        .iter()
        .enumerate()
        .filter(|(n, _)| run.value(*n)["title"] != "Ready")
        .collect();
    assert!(early.is_empty(), "{early:?}");
    assert_no_warning(&run);
}

#[test]
fn the_call_ends_only_after_the_last_action_has_been_sent() {
    let world = World::new(
        r#"<button onclick="setTimeout(() => fetch('/token').then(() => fetch('/save', {method: 'POST', body: 'note'})), 400)">Save</button>"#,
    );
    world.site.route("/token", Reply::text("").delay(300));
    world.steps(&["click button"]).ok();
    world.site.request("POST /save note");
}

#[test]
fn a_page_behind_a_service_worker_is_waited_for() {
    let world = World::new(
        r#"<button onclick="fetch('/slow').then(reply => reply.text()).then(text => out.textContent = text)">Go</button><p id=out></p>
        <a href=/next>Next</a><script>navigator.serviceWorker.register('/service.js')</script>"#,
    );
    world.site.route("/slow", Reply::text("Loaded").delay(300));
    world.site.route(
        "/service.js",
        Reply::of(
            "text/javascript",
            "onfetch = event => event.respondWith(fetch(event.request))",
        ),
    );
    let steps = [
        "eval navigator.serviceWorker.ready.then(()=>1)",
        "reload",
        "click button",
        "get text #out",
        "click a",
        "get title",
    ];
    let run = world
        .steps(&[&steps[..], &["back", "click button", "get text #out"]].concat())
        .ok();
    assert_eq!(
        [3, 5, 8].map(|step| run.value(step)),
        ["Loaded", "/next", "Loaded"]
    );
    assert_no_warning(&run);
}

#[test]
fn work_that_repeats_with_each_action_is_not_taken_for_a_poll() {
    let world = World::new(
        r#"<button onclick="setTimeout(() => fetch('/slow').then(() => out.textContent++), 200)">More</button><p id=out>0</p>
        <input oninput="clearTimeout(window.t); t = setTimeout(() => fetch('/slow?q=' + value).then(() => echo.textContent = value), 100)"><p id=echo></p>"#,
    );
    world.site.route("/slow", Reply::text("").delay(100));
    let steps = [
        &["click button"; 6][..],
        &[
            "get text #out",
            "type input abcdefg --delay 250",
            "get text #echo",
        ],
    ]
    .concat();
    let run = world.steps(&steps).ok();
    assert_eq!([6, 8].map(|step| run.value(step)), ["6", "abcdefg"]);
}

#[test]
fn a_click_during_a_poll_still_waits_for_its_own_request() {
    let world = World::new(
        r#"<button onclick="load().then(text => out.textContent = text)">Refresh</button><p id=out></p>
        <script>const load = async () => (await fetch('/slow')).text(); (function poll() { load(); setTimeout(poll, 200) })()</script>"#,
    );
    world.site.route("/slow", Reply::text("Loaded").delay(300));
    let run = world.steps(&["click button", "get text #out"]).ok();
    assert_eq!(run.value(1), "Loaded");
    assert_no_warning(&run);
}

#[test]
fn work_started_by_rendering_or_by_history_events_is_waited_for() {
    assert_late_work_is_waited_for(2);
}

#[test]
#[ignore = "soak test: run it with scripts/test --soak"]
fn work_started_by_rendering_or_by_history_events_is_waited_for_every_time() {
    assert_late_work_is_waited_for(6);
}

/// Whether the frame is drawn before the page seems settled is a race, so each cause is tried several times.
fn assert_late_work_is_waited_for(tries: usize) {
    let causes = [
        (
            "<dialog id=d><form method=dialog><button id=a>Yes</button></form></dialog>",
            "d.showModal(); d.onclose = go",
        ),
        (
            "<button id=a onclick=document.startViewTransition(go)>Go</button>",
            "",
        ),
        (
            "<button id=a onclick=history.back()>Go</button>",
            "history.pushState(0, '', '#on'); onpopstate = go",
        ),
        (
            "<button id=a onclick='m.hidden = false'>Go</button><p id=m hidden>More",
            "new IntersectionObserver(([seen]) => seen.isIntersecting && go()).observe(m)",
        ),
        (
            "<button id=a onclick=\"m.style.width = '50px'\">Go</button><p id=m>More",
            "new ResizeObserver(() => m.offsetWidth == 50 && go()).observe(m)",
        ),
    ];
    let world = World::new("");
    world.site.route("/slow", Reply::text("").delay(50));
    let go = "const go = async () => { await fetch('/slow'); out.textContent = 'Done' }";
    let mut steps = Vec::new();
    for (n, (html, script)) in causes.iter().enumerate() {
        let path = format!("/{n}");
        world.site.page(
            &path,
            &format!("<p id=out></p>{html}<script>{go}; {script}</script>"),
        );
        for _ in 0..tries {
            steps.extend([
                format!("open {}", world.site.url(&path)),
                "click #a".into(),
                "get text #out".into(),
            ]);
        }
    }
    let run = world.execute(json!(steps), &[]).ok();
    for round in 0..causes.len() * tries {
        assert_eq!(
            run.value(3 * round + 2),
            "Done",
            "{:?}",
            causes[round / tries]
        );
    }
    assert_no_warning(&run);
}

#[test]
fn a_page_that_breaks_off_is_read_with_a_warning() {
    let world = World::new("");
    world.site.route(
        "/",
        Reply::of("application/json", "5\r\n[1,2,\r\n")
            .header("Transfer-Encoding", "chunked")
            .stall(100),
    );
    world
        .call(&["scrape", &world.url(), "--format", "text"])
        .ok()
        .has("/content", "[1,2,")
        .has("/warnings/0", "broke off");
}

#[test]
fn a_result_never_has_a_stale_title() {
    let world = World::new(
        "<title>Loading</title><script>setTimeout(() => { document.title = 'Order'; document.body.innerHTML = '<main>42' }, 700)</script><body>",
    );
    assert_eq!(
        world
            .call(&["scrape", &world.url(), "--selector", "main"])
            .ok()
            .text("/stats/title"),
        "Order"
    );
    let run = world.steps_until_timeout(&[
        "close",
        &format!("open {}", world.site.url("/next")),
        "click #none",
    ]);
    assert!(
        run.json["title"].is_null() && run.text("/url").ends_with("/next"),
        "{}",
        run.stdout
    );
}

#[test]
fn a_deadline_that_passes_in_a_pause_does_not_blame_the_page() {
    World::new("")
        .execute(json!(["wait 60000"]), &["--deadline", "5000"])
        .fails("TIMEOUT")
        .has("/error", "pause of 60000ms");
}
