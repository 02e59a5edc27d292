//! What settling waits for after an action, and what it says of a page that is not finished.

use std::net::TcpListener;
use std::thread;
use std::time::Duration;

use serde_json::json;
use tungstenite::Message;

use crate::support::{Reply, World};

const SAVE: &str = r#"<h1>Draft</h1>
    <button onclick="fetch('/save', {method: 'POST'}).then(() => document.querySelector('h1').textContent = 'Saved')">Save</button>"#;

#[test]
fn a_slow_write_is_waited_for() {
    let world = World::new(SAVE);
    world.site.route("/save", Reply::text("").delay(3600));
    let steps = json!(["click button", {"cmd": "get text h1", "timeout": 2000}]);
    let run = world.execute(steps, &[]).ok();
    assert_eq!(run.value(1), "Saved");
    assert_eq!(
        [&run.json["warnings"], &run.json["pending_writes"]],
        [&json!(null); 2]
    );
}

#[test]
fn an_unanswered_write_is_listed_even_if_its_page_is_left() {
    let world = World::new(SAVE);
    world.site.route("/save", Reply::never());
    let pending = json!([{"method": "POST", "url": world.site.url("/save"), "status": null}]);
    for steps in [json!(["click button"]), json!(["click button", "reload"])] {
        let run = world.execute(steps, &["--settle-timeout", "500"]).ok();
        assert_eq!(run.json["pending_writes"], pending);
        run.has("/warnings", "has not been answered");
    }
}

#[test]
fn a_busy_mark_is_waited_for_only_if_the_action_put_it_up() {
    let world = World::new(
        r#"<progress></progress><p id=out></p>
        <button id=busy onclick="out.ariaBusy = true; setTimeout(() => { out.ariaBusy = false; out.textContent = id }, 900)">A</button>
        <button id=bar onclick="out.innerHTML = '<progress value=0 max=4>'; const t = setInterval(() => {
            if (++out.firstChild.value === 4) { clearInterval(t); out.textContent = id } }, 300)">B</button>
        <button id=words onclick="out.innerHTML = '<b role=status>Saving…</b>'; setTimeout(() => out.textContent = id, 900)">D</button>
        <button id=meter onclick="out.innerHTML = 'Weak <progress value=1 max=4>'">C</button>"#,
    );
    let steps = ["busy", "bar", "words", "meter"]
        .map(|id| [format!("click #{id}"), "get text #out".into()]);
    let run = world.execute(json!(steps.concat()), &[]).ok();
    assert_eq!(
        [1, 3, 5, 7].map(|step| run.value(step)),
        ["busy", "bar", "words", "Weak"]
    );
    assert!(run.json["warnings"].is_null(), "{}", run.json);
}

/// Starts a WebSocket server that answers each message with three, and returns its URL.
fn start_socket() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("ws://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        let mut socket = tungstenite::accept(listener.accept().unwrap().0).unwrap();
        while let Ok(Message::Text(question)) = socket.read() {
            for part in 1..=3 {
                thread::sleep(Duration::from_millis(100));
                let _ = socket.send(Message::text(format!("{question}{part} ")));
            }
        }
    });
    url
}

#[test]
fn replies_on_a_websocket_are_waited_for() {
    let world = World::new(&format!(
        r#"<button onclick="socket.send('b')">Ask</button><p id=out></p><script>const socket = new WebSocket('{}');
        socket.onopen = () => socket.send('a'); socket.onmessage = ({{data}}) => out.append(data)</script>"#,
        start_socket()
    ));
    let run = world
        .steps(&[
            "wait --text a3",
            "wait 1100",
            "click button",
            "get text #out",
        ])
        .ok();
    assert_eq!(run.value(3), "a1 a2 a3 b1 b2 b3");
    assert!(run.json["warnings"].is_null(), "{}", run.json);
}

#[test]
fn each_read_of_an_unfinished_page_warns() {
    let world = World::new("<script async src=/app.js></script>");
    world.site.route("/app.js", Reply::never());
    world
        .site
        .page("/busy", "<button onclick='ariaBusy = true'>Go</button>");
    world.site.page(
        "/soon",
        "<meta http-equiv=refresh content='1; url=/busy'>Wait",
    );
    world.site.page(
        "/later",
        "<meta http-equiv=refresh content='14; url=/busy'>Wait",
    );
    world.in_session("open $URL --settle-timeout 300").ok();
    world.in_session("snapshot").ok().has("/warnings", "app.js");

    let soon = world
        .in_session(&format!("open {}", world.site.url("/soon")))
        .ok();
    assert_eq!(soon.json["url"], world.site.url("/busy"));
    world.in_session("click button --settle-timeout 300").ok();
    world
        .in_session("snapshot")
        .ok()
        .has("/warnings", "as busy");

    world
        .in_session(&format!("open {}", world.site.url("/later")))
        .ok();
    world
        .in_session("get text")
        .ok()
        .has("/warnings", "about to go to");
    world.close_session();
}

#[test]
fn a_load_waits_for_a_busy_mark_while_a_worker_has_yet_to_answer() {
    let world = World::new(
        "<p id=tree aria-busy=true>Loading</p><script>
        const source = 'onmessage = () => setTimeout(() => postMessage(`Documents`), 700)';
        const worker = new Worker(URL.createObjectURL(new Blob([source])));
        worker.onmessage = ({data}) => { tree.textContent = data; tree.ariaBusy = false };
        worker.postMessage('parse')</script>",
    );
    let run = world.steps(&["get text #tree"]).ok();
    assert_eq!(run.value(0), "Documents");
}
