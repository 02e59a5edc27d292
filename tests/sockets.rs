//! WebSockets in the log of requests, and the filters of `requests`.

use std::net::TcpListener;
use std::thread;

use serde_json::{Value, json};

use crate::support::{Reply, World};

/// Starts a server that sends each message of one socket back, and returns its URL.
fn start_echo() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("ws://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        let mut socket = tungstenite::accept(listener.accept().unwrap().0).unwrap();
        while let Ok(message) = socket.read() {
            let _ = socket.send(message);
        }
    });
    url
}

#[test]
fn a_sockets_latest_messages_are_shown_masked() {
    let world = World::new(&format!(
        r#"<script>const socket = new WebSocket('{}/live?token=marmalade');
        const queue = [...Array(60).keys(), '42["in",{{"password":"marmalade"}}]', new Uint8Array([8, 1, 2]), 'é '.repeat(1500)];
        socket.onopen = socket.onmessage = () => queue.length ? socket.send(queue.shift()) : socket.close();
        socket.onclose = () => new WebSocket(`ws://${{location.host}}/refused`).onclose = () => document.title = 'done'</script>"#,
        start_echo()
    ));
    let steps = json!([
        "har start live.har",
        ["open", world.url()],
        ["wait", "--fn", "document.title == 'done'"],
        "requests --type websocket",
        "request 2",
        "har stop",
    ]);
    let run = world
        .call(&["execute", "--commands", &steps.to_string()])
        .ok()
        .has("/results/3/value/0/url", "/live?token=***")
        .has("/results/3/value/1/error", "Unexpected response code: 200")
        .has("/results/4/value/response/headers/upgrade", "websocket");
    let socket = run.value(4);
    let fields = ["status", "sent", "received", "closed", "messages_omitted"];
    assert_eq!(
        json!(fields.map(|name| &socket[name])),
        json!([101, 63, 63, true, 26])
    );
    let mut messages = socket["messages"].as_array().unwrap()[94..].to_vec();
    for message in &mut messages {
        assert!(message.as_object_mut().unwrap().remove("ms").is_some());
    }
    let login = r#"42["in",{"password":"***"}]"#;
    assert_eq!(
        messages[..3],
        [
            json!({"direction": "sent", "text": login}),
            json!({"direction": "received", "text": login}),
            json!({"direction": "sent", "bytes": 3}),
        ]
    );
    assert_eq!(messages[5]["bytes"], 4500);
    assert_eq!(messages[5]["text"], "é ".repeat(1000) + "…");

    let har: Value = serde_json::from_str(&world.read("output/live.har")).unwrap();
    let recorded = &har["log"]["entries"][1];
    assert_eq!(recorded["_webSocketMessages"][120]["data"], login);
    assert!(!format!("{recorded}{}", run.stdout).contains("marmalade"));
}

#[test]
fn requests_are_filtered_by_status_method_and_type() {
    let world = World::new("");
    world.site.route("/gone", Reply::text("").status(404));
    world.site.route("/save", Reply::text("").status(500));
    // An empty answer that the page does not read is no failure, though the browser calls it cancelled.
    world.site.route("/empty", Reply::text(""));
    let filters = [
        ("--status 404", "/gone"),
        ("--status 4xx,500-503", "/gone /save"),
        ("--status failed", "/gone /save /cut"),
        ("--method post", "/save /hit"),
        ("--method POST --type Fetch", "/save"),
        ("--type document,xhr", "/ /hit"),
        ("**/gone --status 200", ""),
    ];
    let send = "await fetch('/empty'); await fetch('/mocked'); await fetch('/gone'); await fetch('/save', {method: 'POST'}); await fetch('/cut').catch(() => {}); hit(1)";
    let mut steps = vec![
        json!("route **/cut --abort"),
        json!("route **/mocked --status 200"),
        json!(["eval", send]),
    ];
    steps.extend(filters.map(|(filter, _)| json!(format!("requests {filter}"))));
    let run = world.execute(steps.into(), &[]).ok();
    for (index, (filter, paths)) in filters.iter().enumerate() {
        let requests = run.value(index + 3).as_array().unwrap().iter();
        let urls: Vec<_> = requests.map(|it| it["url"].as_str().unwrap()).collect();
        let found = urls.join(" ").replace(&world.site.url(""), "");
        assert_eq!(found, *paths, "{filter}");
    }
    for filter in ["--status 4", "--type socket"] {
        world
            .steps(&[&format!("requests {filter}")])
            .fails("INVALID_REQUEST");
    }
}
