//! Routes, and the ways to follow a job.

use std::net::TcpStream;

use serde_json::{Value, json};

use super::node::{Hold, Node, TOKEN, configure, go, queued, route, script, with, workflow};
use crate::support::provider::{Api, Provider, say};
use crate::support::{Reply, World};

#[test]
fn the_example_runs_through_its_routes() {
    let world = World::new("<title>Shop</title><p class=price>12.50</p>");
    let mut config: Value =
        serde_json::from_str(include_str!("../../examples/serve.json")).unwrap();
    config["allowPrivate"] = json!(["127.0.0.1"]);
    world.write(
        "site/serve.json",
        format!("\u{feff}{config:#}").replace('\n', "\r\n"),
    );
    world.write(
        "site/workflows/price-check.json",
        include_str!("../../examples/workflows/price-check.json"),
    );
    let node = Node::of(&mut Node::command(
        &world,
        &["site/serve.json", "--port", "0"],
    ));
    assert!(node.url("").starts_with("http://127.0.0.1:"));
    assert_eq!(
        node.get("/health").is(200),
        json!({"status": "ok", "queued": 0, "running": 0})
    );

    let auth = [("Authorization", &*format!("Bearer {TOKEN}"))];
    let accepted = node
        .send(
            "POST",
            "/browser/scrape",
            &auth,
            &json!({"url": world.url(), "selector": ".price"}).to_string(),
        )
        .is(202);
    let id = accepted["jobId"].as_str().unwrap();
    let poll = format!("/queues/default/jobs/{id}");
    let ways = json!({"sse": format!("{poll}/subscribe"), "websocket": {"path": "/ws", "channel": format!("job:{id}")}, "poll": poll});
    assert_eq!(
        accepted,
        json!({"accepted": true, "jobId": id, "estimatedTime": "30s", "subscribe": ways})
    );
    let report = node.ends(id, "succeeded");
    assert_eq!(
        (&report["outputs"]["prices"]["content"], &report["error"]),
        (&json!("12.50"), &Value::Null)
    );

    let direct = node
        .send(
            "GET",
            &format!("/prices?url={}&selector=.price", world.url()),
            &auth,
            "",
        )
        .is(200);
    assert_eq!(direct["outputs"], report["outputs"]);
    let without = node
        .send("GET", &format!("/prices?url={}", world.url()), &auth, "")
        .is(200);
    assert_eq!(without["outputs"]["prices"], json!({"content": ""}));
    node.send("GET", "/prices", &auth, "")
        .refused(400, "the request has no query.url");
    node.send("POST", "/browser/scrape", &auth, "{url")
        .refused(400, "not valid JSON");
    node.get("/browser/scrape").refused(405, "POST");
    node.post("/health", json!({})).refused(405, "GET");
    node.get("/nowhere").refused(404, "no route");
    node.get(&format!("/queues/other/jobs/{id}"))
        .refused(404, "no such job");
    node.get(&format!(
        "/queues/default/jobs/{}/subscribe",
        "0".repeat(40)
    ))
    .refused(404, "no such job");
    assert!(!node.log().contains(TOKEN) && !node.log().contains(id));
    node.stop();
    world.assert_clean();
}

#[test]
fn a_browsers_event_source_receives_the_frames() {
    let world = World::new("<body style='background:red'>");
    let shot = json!({"action": "screenshot"});
    let steps = [
        ("go", go("{{url}}")),
        ("red", shot.clone()),
        ("paint", script("document.body.style.background = 'blue'")),
        ("blue", shot),
    ];
    let film = workflow(&world, "film", &steps);
    configure(
        &world,
        json!({"workflows": [film], "routes": [queued(route("/film", "film"))], "auth": {"token": {"env": "API_TOKEN"}}}),
    );
    let node = Node::start(&world, &[]);
    let viewer = "<script type=module>
        const server = 'SERVER', seen = [];
        const headers = {Authorization: 'Bearer TOKEN', 'Content-Type': 'application/json'};
        const job = await (await fetch(server + '/film', {method: 'POST', headers, body: JSON.stringify({url: location.origin})})).json();
        const colour = async (src) => {
            const image = Object.assign(new Image, {src}), canvas = new OffscreenCanvas(1, 1).getContext('2d');
            await image.decode();
            canvas.drawImage(image, 0, 0, 1, 1);
            const [red, , blue] = canvas.getImageData(0, 0, 1, 1).data;
            return red > blue ? 'a red frame' : 'a blue frame';
        };
        const source = new EventSource(server + job.subscribe.sse);
        source.onmessage = ({data}) => {
            const event = JSON.parse(data);
            seen.push(event.screenshot ? colour(event.screenshot) : event.done ? event.status : event.step);
        };
        source.onerror = async () => { if (source.readyState === EventSource.CLOSED) window.seen = await Promise.all(seen) };
        </script>";
    world.site.page(
        "/viewer",
        &viewer
            .replace("SERVER", &node.url(""))
            .replace("TOKEN", TOKEN),
    );
    let steps = json!(["wait --fn window.seen", "eval window.seen"]).to_string();
    let run = world
        .linger(&[
            "execute",
            "--url",
            &world.site.url("/viewer"),
            "--commands",
            &steps,
            "--timeout",
            "200000",
        ])
        .ok();
    assert_eq!(
        run.value(1),
        &json!(["go", "a red frame", "paint", "a blue frame", "succeeded"])
    );
}

#[test]
fn every_subscriber_gets_what_it_missed() {
    let world = World::new("");
    configure(&world, json!({}));
    let (node, hold) = (Node::start(&world, &[]), Hold::new(&world));
    let id = node.submit(
        "/write",
        json!({"url": world.site.url("/held"), "text": "x"}),
    );
    hold.await_count(&world, 1);
    let running = node.poll(&id).is(200);
    assert_eq!(
        (&running["status"], &running["outputs"]["home"]["url"]),
        (&json!("running"), &json!(world.url()))
    );

    let connect = |path: &str| {
        let stream = TcpStream::connect(node.url("").replace("http://", "")).unwrap();
        tungstenite::client(node.url(path).replace("http:", "ws:"), stream)
            .unwrap()
            .0
    };
    let read = |socket: &mut tungstenite::WebSocket<TcpStream>| loop {
        if let tungstenite::Message::Text(text) = socket.read().unwrap() {
            break serde_json::from_str::<Value>(&text).unwrap();
        }
    };
    let (mut socket, channel) = (connect("/ws"), format!("job:{id}"));
    for (wish, code) in [
        ("what".into(), "INVALID_REQUEST"),
        (json!({"channel": "job:none"}).to_string(), "NOT_FOUND"),
    ] {
        socket.send(wish.into()).unwrap();
        assert_eq!(read(&mut socket)["code"], code);
    }
    socket
        .send(
            json!({"type": "subscribe", "channel": channel})
                .to_string()
                .into(),
        )
        .unwrap();
    assert_eq!(
        [read(&mut socket), read(&mut socket)].map(|event| event["step"].clone()),
        ["home", "send"]
    );
    hold.release();
    assert_eq!(read(&mut socket)["title"], "Released");
    let last = json!({"done": true, "jobId": id, "status": "succeeded", "attempt": 1, "channel": channel, "seq": 4});
    assert_eq!(read(&mut socket), last);
    assert_eq!(
        read(&mut connect(&format!("/ws?channel={channel}&after=3"))),
        last
    );

    let resume = |after| {
        node.send(
            "GET",
            &format!("/queues/default/jobs/{id}/subscribe"),
            &[("Last-Event-ID", after)],
            "",
        )
    };
    let missed = resume("2").events();
    assert_eq!(
        missed
            .iter()
            .map(|(seq, json)| (*seq, json["done"] == true))
            .collect::<Vec<_>>(),
        [(3, false), (4, true)]
    );
    resume("4").is(204);
    resume("soon").refused(400, "Last-Event-ID");
}

#[test]
fn a_failed_job_says_why_in_every_reply() {
    let world = World::new("");
    configure(&world, json!({}));
    let (node, body) = (
        Node::start(&world, &["--fail"]),
        json!({"url": world.site.url("/gone")}),
    );
    world.site.route("/gone", Reply::html("Gone").status(410));
    let direct = node.post("/direct", body.clone()).refused(422, "410");
    assert_eq!(
        [&direct["code"], &direct["step"], &direct["status"]],
        ["HTTP_ERROR", "go", "failed"]
    );
    let [step, last] = &node.events(&node.submit("/queued", body))[..] else {
        panic!("not two events")
    };
    assert_eq!(
        [
            &step["code"],
            &last["code"],
            &last["failedStep"],
            &last["status"]
        ],
        ["HTTP_ERROR", "HTTP_ERROR", "go", "failed"]
    );
}

#[test]
fn a_bad_config_is_refused_with_its_cause() {
    let world = World::new("");
    let one = |more| json!({"routes": [with(route("/a", "visit"), more)]});
    let input = |input| {
        one(
            json!({"integrations": {"actions": [{"type": "workflow", "workflowId": "visit", "input": input}]}}),
        )
    };
    let cases = [
        (json!({"rotes": []}), "unknown field `rotes`"),
        (json!({"routes": []}), "no \"routes\""),
        (json!({"workflows": ["absent.json"]}), "absent.json"),
        (
            json!({"workflows": ["visit.json", "visit.json"]}),
            "another workflow has the id",
        ),
        (
            json!({"routes": [route("/a", "vist")]}),
            "did you mean \"visit\"",
        ),
        (
            json!({"routes": [route("/a", "visit"), route("/a", "visit")]}),
            "two routes are POST /a",
        ),
        (
            one(json!({"requireauth": true})),
            "the route /a: unknown field `requireauth`",
        ),
        (one(json!({"requireAuth": true})), "configures no provider"),
        (
            one(json!({"authProvider": "firebase"})),
            "which \"auth\" does not configure",
        ),
        (one(json!({"method": "fetch"})), "unknown method"),
        (one(json!({"path": "/health"})), "the server's own"),
        (one(json!({"path": "/a/:id"})), "a path is like"),
        (input(json!({})), "url"),
        (
            input(json!({"url": "{{secret.KEY}}"})),
            "cannot use {{secret.KEY}}",
        ),
        (
            json!({"auth": {"token": {"env": "NO_SUCH_VARIABLE"}}}),
            "NO_SUCH_VARIABLE is not set",
        ),
        (
            json!({"auth": {"jwt": {"jwksUrl": "http://keys.invalid/", "issuer": "i", "audience": "a"}}}),
            "must be https",
        ),
        (json!({"limits": {"queueDepth": 0}}), "queueDepth is 0"),
        (
            json!({"limits": {"jobTimeMs": "5s"}}),
            "jobTimeMs must be a whole number",
        ),
        (json!({"allowPrivate": ["10.0.0.0/99"]}), "allowPrivate"),
        (json!({"allowOrigins": ["*"]}), "not an origin"),
    ];
    for (config, cause) in cases {
        configure(&world, config);
        world
            .call(&["serve", "serve.json", "--port", "0"])
            .fails("INVALID_REQUEST")
            .has("/error", cause);
    }
    configure(&world, json!({}));
    let flags = [
        (["--host", "0.0.0.0"], "has no auth"),
        (["--profile", "me"], "from one job to another"),
        (
            ["--cdp", &world.site.port.to_string()],
            "from one job to another",
        ),
        (["--allow-path", "."], "would let every job"),
        (
            ["--database", "mysql://me:hunter2@localhost/jobs"],
            "expected a SQLite file",
        ),
        (
            ["--database", "postgres://me:12/hunter2@localhost/jobs"],
            "expected a SQLite file",
        ),
    ];
    for (flag, cause) in flags {
        let run = world
            .call(&[&["serve", "serve.json", "--port", "0"], &flag[..]].concat())
            .fails("INVALID_REQUEST");
        assert!(!run.has("/error", cause).stdout.contains("hunter2"));
    }
    world
        .call(&["serve"])
        .fails("INVALID_REQUEST")
        .has("/error", "needs a config");
    world
        .call(&["serve", "--worker"])
        .fails("INVALID_REQUEST")
        .has("/error", "--database");
    world
        .call(&[
            "serve",
            "serve.json",
            "--port",
            &world.site.port.to_string(),
        ])
        .fails("IO_ERROR")
        .has("/error", "cannot listen");
}

#[test]
fn a_route_gives_a_models_analysis_with_its_picture() {
    let (world, model) = (
        World::new("<title>Shop</title>"),
        Provider::start(Api::OpenAi, [say("An empty shop")]),
    );
    let flow = world.write(
        "describe.json",
        include_str!("../../examples/workflows/describe.json"),
    );
    let mut ask = queued(route("/ask", "describe"));
    ask["integrations"]["actions"][0]["input"]["question"] = "{{body.text}}".into();
    configure(&world, json!({"workflows": [flow], "routes": [ask]}));
    let node = Node::of(&mut model.command(&world, &["serve", "serve.json", "--port", "0"]));
    let id = node.submit("/ask", json!({"url": world.url(), "text": "What is it?"}));
    let events = node
        .get(&format!("/queues/default/jobs/{id}/subscribe"))
        .events();
    let (_, look) = &events[1];
    assert!(
        look["analysis"] == "An empty shop"
            && look["screenshot"]
                .as_str()
                .unwrap()
                .starts_with("data:image/jpeg"),
        "{events:?}"
    );
    assert!(model.news(0).contains("What is it?"));
}
