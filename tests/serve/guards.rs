//! Limits, and what a job or a web page cannot do.

use std::fs;
use std::path::PathBuf;

use serde_json::json;

use super::node::{Hold, Node, configure, go, queued, route, script, until, workflow};
use crate::support::{Reply, Site, World};

#[test]
fn a_request_over_a_limit_is_refused_by_its_name() {
    let world = World::new("");
    configure(
        &world,
        json!({"limits": {"bodyBytes": 100, "queueDepth": 2, "replyTimeMs": 300, "subscribers": 1}}),
    );
    let (node, body) = (
        Node::start(&world, &["--concurrency", "0"]),
        json!({"url": world.url()}),
    );
    node.post("/direct", body.clone())
        .refused(503, "the job was not run");
    let ids = [(); 2].map(|()| node.submit("/queued", body.clone()));
    for path in ["/queued", "/direct"] {
        node.post(path, json!({"url": "x".repeat(300_000)}))
            .refused(413, "100 bytes, the most that limits.bodyBytes allows");
        let full = node.post(path, body.clone());
        assert!(full.headers.contains_key("retry-after"));
        full.refused(429, "limits.queueDepth");
    }
    let stream = std::net::TcpStream::connect(node.url("").replace("http://", "")).unwrap();
    let socket = tungstenite::client(node.url("/ws").replace("http:", "ws:"), stream).unwrap();
    node.get(&format!("/queues/default/jobs/{}/subscribe", ids[0]))
        .refused(503, "limits.subscribers");
    drop(socket);
    node.stop();

    configure(&world, json!({}));
    let node = Node::start(&world, &[]);
    for id in &ids {
        node.ends(id, "succeeded");
    }
    assert_eq!(
        world
            .site
            .requests()
            .iter()
            .filter(|request| request.starts_with("GET / "))
            .count(),
        2
    );
}

#[test]
fn a_job_is_stopped_at_its_time_limit() {
    let world = World::new("");
    configure(&world, json!({"limits": {"jobTimeMs": 1500}}));
    let (node, _hold) = (Node::start(&world, &[]), Hold::new(&world));
    let reply = node
        .post("/direct", json!({"url": world.site.url("/held")}))
        .is(422);
    assert!(
        reply["code"] == "TIMEOUT" && reply["hint"].as_str().unwrap().contains("limits.jobTimeMs"),
        "{reply}"
    );
    node.stop();
    world.assert_clean();
}

fn job_folders(world: &World) -> Vec<PathBuf> {
    let inside = |folder: PathBuf| {
        fs::read_dir(folder)
            .unwrap()
            .map(|entry| entry.unwrap().path())
    };
    inside(world.path("output")).flat_map(inside).collect()
}

fn configure_files(world: &World, limits: serde_json::Value) {
    let save = workflow(
        world,
        "save",
        &[
            ("go", go(&world.url())),
            ("save", json!({"cmd": "screenshot", "args": ["a.png"]})),
            ("on", go("{{url}}")),
        ],
    );
    let visit = workflow(world, "visit", &[("go", go("{{url}}"))]);
    configure(
        world,
        json!({"workflows": [save, visit], "routes": [queued(route("/save", "save")), route("/direct", "visit")], "limits": limits}),
    );
}

#[test]
fn retention_removes_a_job_and_its_files() {
    let world = World::new("");
    configure_files(&world, json!({"retentionMs": 1000}));
    let (node, hold) = (Node::start(&world, &[]), Hold::new(&world));
    let id = node.submit("/save", json!({"url": world.site.url("/held")}));
    hold.await_count(&world, 1);
    assert!(job_folders(&world)[0].join("a.png").is_file());
    hold.release();
    until("the files are gone", || {
        job_folders(&world).is_empty().then_some(())
    });
    node.poll(&id).refused(404, "limits.retentionMs");
}

#[test]
fn a_job_reaches_no_file_and_no_private_address_unless_allowed() {
    let (world, inner) = (World::new(""), Site::start());
    let (private, shared) = (
        world.write("private.html", "<title>Private</title>"),
        world.write("shared/a.html", "<title>Shared</title>"),
    );
    world
        .site
        .route("/bounce", Reply::redirect(&inner.url("/")));
    world.site.page(
        "/embed",
        &format!(
            "<img src={0}><iframe src={0}></iframe><script>new WebSocket('{0}'); navigator.sendBeacon('{0}')</script>",
            inner.url("/")
        ),
    );
    configure_files(&world, json!({}));
    let node = Node::start(&world, &["--allow-path", "shared"]);
    node.ends(
        &node.submit("/save", json!({"url": world.url()})),
        "succeeded",
    );
    let others = format!("file://{}/a.png", job_folders(&world)[0].display());
    let bounce = world.site.url("/bounce");
    for url in [
        format!("file://{private}"),
        others,
        inner.url("/"),
        inner.cross_url("/"),
        bounce,
        node.url("/health"),
    ] {
        assert_eq!(
            node.post("/direct", json!({"url": url})).is(422)["code"],
            "POLICY_DENIED",
            "{url}"
        );
    }
    node.post("/direct", json!({"url": world.site.url("/embed")}))
        .is(200);
    assert_eq!(inner.requests(), [""; 0]);
    assert_eq!(
        node.post("/direct", json!({"url": format!("file://{shared}")}))
            .is(200)["outputs"]["go"]["title"],
        "Shared"
    );
    node.stop();

    configure(&world, json!({"allowPrivate": []}));
    let denied = Node::start(&world, &[])
        .post("/direct", json!({"url": world.site.url("/unasked")}))
        .is(422);
    assert_eq!(denied["code"], "POLICY_DENIED");
    assert!(
        !world
            .site
            .requests()
            .iter()
            .any(|request| request.contains("/unasked"))
    );
}

#[test]
fn two_jobs_share_no_cookie_and_no_storage() {
    let world = World::new("");
    world.site.route(
        "/login",
        Reply::html("<script>localStorage.user = 'ann'</script>")
            .header("Set-Cookie", "user=ann; Max-Age=3600"),
    );
    let look = workflow(
        &world,
        "look",
        &[
            ("go", go("{{url}}")),
            ("kept", script("[document.cookie, localStorage.user ?? '']")),
        ],
    );
    configure(
        &world,
        json!({"workflows": [look], "routes": [route("/look", "look")]}),
    );
    let node = Node::start(&world, &["--concurrency", "1"]);
    let kept = |path| {
        node.post("/look", json!({"url": world.site.url(path)}))
            .is(200)["outputs"]["kept"]["result"]
            .clone()
    };
    assert_eq!(
        [kept("/login"), kept("/next")],
        [json!(["user=ann", "ann"]), json!(["", ""])]
    );
    assert!(!world.site.request("GET /next ").contains("cookie:"));
}

#[test]
fn only_the_workflow_can_name_a_secret() {
    let world = World::new("");
    let steps = [
        ("go", go(&world.url())),
        ("own", script("hit('{{secret.KEY}}'), '{{secret.KEY}}'")),
        ("given", script("hit({{text}})")),
    ];
    configure(
        &world,
        json!({"workflows": [workflow(&world, "tell", &steps)], "routes": [route("/tell", "tell")]}),
    );
    let node = Node::of(
        Node::command(&world, &["serve.json", "--port", "0", "--secret", "KEY"])
            .env("KEY", "opensesame42"),
    );
    let reply = node
        .post("/tell", json!({"text": "{{secret.KEY}}"}))
        .is(200);
    assert_eq!(world.site.hits(), ["opensesame42", "{{secret.KEY}}"]);
    assert_eq!(reply["outputs"]["own"]["result"], "{{secret.KEY}}");
    assert!(
        !json!(node.events(reply["jobId"].as_str().unwrap()))
            .to_string()
            .contains("opensesame42")
    );
}

#[test]
fn a_web_page_cannot_use_a_route_without_auth_unless_it_is_listed() {
    let world = World::new("");
    configure(
        &world,
        json!({"allowOrigins": ["http://app.test:3000/"], "allowHosts": ["Jobs.test"]}),
    );
    let node = Node::start(&world, &["--concurrency", "0"]);
    let call = |header| node.send("POST", "/queued", &[header], r#"{"url": "about:blank"}"#);
    call(("Host", "rebound.test")).refused(403, "allowHosts");
    for header in [
        ("Origin", "http://other.test"),
        ("Origin", "null"),
        ("Sec-Fetch-Site", "cross-site"),
    ] {
        call(header).refused(403, "allowOrigins");
    }
    for header in [
        ("Origin", "http://app.test:3000"),
        ("Host", "jobs.test:80"),
        ("Host", "localhost"),
        ("Host", "[::1]:1"),
    ] {
        call(header).is(202);
    }
    assert_eq!(node.get("/health").is(200)["queued"], 4);
}
