//! Routes, headers and `set offline` hold for a page whose requests a service worker sends.

use serde_json::json;

use crate::support::{Reply, Run, World};

/// Returns a world whose service worker passes requests on, except that it has its own answer for
/// `/cached` and asks the server for `/api?own` in place of `/indirect`.
pub fn world_with_worker() -> World {
    let world = World::new(
        "<script>navigator.serviceWorker.register('/sw.js'); hit('ready');
        const text = url => fetch(url).then(reply => reply.text(), () => 'down');
        ask = () => Promise.all(['/api', '/indirect', '/cached'].map(text)).then(String)</script>",
    );
    let worker = "oninstall = () => skipWaiting(); onactivate = event => event.waitUntil(clients.claim());
        onfetch = event => event.respondWith(event.request.url.endsWith('/cached') ? new Response('kept')
          : fetch(event.request.url.endsWith('/indirect') ? '/api?own' : event.request))";
    world
        .site
        .route("/sw.js", Reply::of("text/javascript", worker));
    world.site.route("/api", Reply::text("real"));
    world
}

pub const STEPS: [&str; 9] = [
    "wait --fn !!navigator.serviceWorker.controller",
    "set offline on",
    "eval ask()",
    "set offline off",
    "route **/api* --body mock",
    "eval ask()",
    "route list",
    "unroute",
    "eval ask()",
];

/// Checks the result of [`STEPS`].
pub fn assert_obeyed(world: &World, run: &Run) {
    assert_eq!(
        [run.value(2), run.value(5), run.value(8)],
        ["down,down,kept", "mock,mock,kept", "real,real,kept"]
    );
    assert_eq!(run.value(6)[0]["hits"], 2);
    let requests = world.site.requests();
    let reached = requests.iter().filter(|it| it.starts_with("GET /api"));
    assert_eq!(reached.count(), 2);
}

#[test]
fn a_running_worker_goes_offline_and_obeys_routes() {
    let world = world_with_worker();
    assert_obeyed(&world, &world.steps(&STEPS).ok());
}

#[test]
fn a_new_worker_obeys_in_every_tab_and_after_one_closes() {
    let world = world_with_worker();
    let steps = json!([
        ["open", world.site.cross_url("/other")],
        "storage local set a b",
        "route **/api?own --delay 1",
        ["open", world.url()],
        STEPS[0],
        ["tab", "new", world.url()],
        "eval ask()",
        "route list",
        "route **/api* --body mock",
        "tab close 0",
        "eval ask()",
        "unroute",
        "set offline on",
        "eval ask()",
        "state save s.json",
    ]);
    let flags = [
        "--header",
        "X-Api-Key: quince",
        "--credentials-origin",
        &world.url(),
    ];
    let args = ["execute", "--commands", &steps.to_string()];
    let run = world.call(&[&args[..], &flags].concat()).ok();
    assert_eq!(
        [run.value(6), run.value(10), run.value(13)],
        ["real,real,kept", "mock,mock,kept", "down,down,kept"]
    );
    assert_eq!(run.value(7)[0]["hits"], 1);
    for path in ["/api", "/api?own", "/sw.js"] {
        let request = world.site.request(&format!("GET {path} "));
        assert!(request.contains("x-api-key: quince"), "{request}");
    }
    assert!(world.read("output/s.json").contains("localhost"));
}
