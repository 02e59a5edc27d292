//! Large outputs, and clients that stop reading them.

use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::{Value, json};

use super::node::{Node, configure, go, queued, route, script, workflow};
use crate::support::World;

const UPGRADE: &str = "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n\
    Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n";

#[test]
fn stalled_clients_of_a_large_job_cost_little_memory_and_hold_nobody_up() {
    let world = World::new("");
    // The characters are three bytes long, so that some are split between two pieces.
    let (count, steps) = (
        3_400_000,
        [
            ("home", go(&world.url())),
            ("large", script("'€'.repeat(3400000)")),
        ],
    );
    let workflows = [workflow(&world, "large", &steps)];
    let routes = [queued(route("/large", "large"))];
    configure(&world, json!({"workflows": workflows, "routes": routes}));
    let node = Node::start(&world, &[]);
    let id = node.submit("/large", json!({}));
    node.ends(&id, "succeeded");

    let host = node.url("").replace("http://", "");
    let poll = format!("/queues/default/jobs/{id}");
    let socket_path = format!("/ws?channel=job:{id}&after=1");
    let mut stalled = Vec::new();
    for (path, headers) in [
        (&format!("{poll}/subscribe?after=1"), ""),
        (&socket_path, UPGRADE),
        (&poll, ""),
    ] {
        for _ in 0..100 {
            let mut client = TcpStream::connect(&host).unwrap();
            let request = format!("GET {path} HTTP/1.1\r\nHost: {host}\r\n{headers}\r\n");
            client.write_all(request.as_bytes()).unwrap();
            client.read_exact(&mut [0; 2000]).unwrap();
            stalled.push(client);
        }
    }

    let whole = Value::from("€".repeat(count));
    assert!(node.events(&id)[1]["result"] == whole);
    assert!(node.poll(&id).is(200)["outputs"]["large"]["result"] == whole);
    let stream = TcpStream::connect(&host).unwrap();
    let (mut socket, _) = tungstenite::client(format!("ws://{host}{socket_path}"), stream).unwrap();
    let message = socket.read().unwrap().into_text().unwrap();
    let event: Value = serde_json::from_str(&message).unwrap();
    assert!(event["result"] == whole && event["seq"] == 2);

    if let Some(peak) = node.peak_memory_mb() {
        println!("the server's peak memory was {peak} MB");
        assert!(peak < 200, "{peak} MB");
    }
    drop((stalled, socket));
    node.stop();
    world.assert_clean();
}
