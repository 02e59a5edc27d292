//! Serves the dashboard's WebSockets. On each, the page sends a request and gets one reply, so a
//! slow page gets fewer updates and nothing queues up.

use std::net::TcpStream;

use serde_json::{Value, json};
use tungstenite::{Message, WebSocket};

use crate::session;
use crate::session::Line;

type Socket = WebSocket<TcpStream>;

/// Serves a WebSocket until either side closes. `path` is `sessions`, `watch/NAME` or
/// `control/NAME`.
pub fn serve(mut socket: Socket, path: &str) -> Option<()> {
    match path.split_once('/') {
        None if path == "sessions" => {
            reply_to_requests(&mut socket, |_| Some(json!(session::running()).to_string()))
        }
        Some((mode @ ("watch" | "control"), name)) => {
            let takes_control = mode == "control";
            relay_to_session(&mut socket, name, takes_control)
        }
        _ => None,
    };
    socket.close(None).ok()
}

/// Passes the page's requests to a session, and its replies back.
fn relay_to_session(socket: &mut Socket, name: &str, takes_control: bool) -> Option<()> {
    let mut session = Line::open(name, takes_control)?;
    if takes_control {
        // The session grants control once the call that it is running has ended.
        socket.send(Message::text(session.receive()?)).ok()?;
    }
    reply_to_requests(socket, |request| {
        session.send(request)?;
        session.receive()
    })
}

/// Answers each JSON message with `reply_to`, until that returns `None` or the socket fails.
fn reply_to_requests(
    socket: &mut Socket,
    mut reply_to: impl FnMut(&Value) -> Option<String>,
) -> Option<()> {
    loop {
        if let Message::Text(text) = socket.read().ok()? {
            let request = serde_json::from_str(&text).ok()?;
            socket.send(Message::text(reply_to(&request)?)).ok()?;
        }
    }
}
