//! Serves the dashboard's WebSockets. On each, the page sends a request and gets one reply, so a
//! slow page gets fewer updates and nothing queues up.

use std::net::TcpStream;

use serde_json::{Value, json};
use tungstenite::{Message, WebSocket};

use crate::session::{self, ViewerConnection, ViewerMode};

type Socket = WebSocket<TcpStream>;

/// Serves a WebSocket until either side closes. `path` is `sessions`, `watch/NAME` or
/// `control/NAME`.
pub fn serve(mut socket: Socket, path: &str) -> Option<()> {
    match path.split_once('/') {
        None if path == "sessions" => {
            reply_to_requests(&mut socket, |_| Some(json!(session::running()).to_string()))
        }
        Some(("watch", name)) => relay_to_session(&mut socket, name, ViewerMode::Watch),
        Some(("control", name)) => relay_to_session(&mut socket, name, ViewerMode::Control),
        _ => None,
    };
    socket.close(None).ok()
}

/// Passes the page's requests to a session, and its replies back.
fn relay_to_session(socket: &mut Socket, name: &str, mode: ViewerMode) -> Option<()> {
    let mut session = ViewerConnection::open(name, mode)?;
    if mode == ViewerMode::Control {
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
