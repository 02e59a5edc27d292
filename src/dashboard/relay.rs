//! The page's WebSockets. On each the page asks, and gets one answer, so a slow page is simply sent less.

use std::net::TcpStream;

use serde_json::{Value, json};
use tungstenite::{Message, WebSocket};

use crate::session;
use crate::session::Line;

type Page = WebSocket<TcpStream>;

/// `path` is `sessions`, `watch/NAME` or `control/NAME`.
pub fn serve(mut page: Page, path: &str) -> Option<()> {
    match path.split_once('/') {
        None if path == "sessions" => {
            converse(&mut page, |_| Some(json!(session::running()).to_string()))
        }
        Some(("watch", name)) => join(&mut page, name, false),
        Some(("control", name)) => join(&mut page, name, true),
        _ => None,
    };
    page.close(None).ok()
}

fn join(page: &mut Page, name: &str, control: bool) -> Option<()> {
    let mut line = Line::open(name, control)?;
    if control {
        // It comes when the call that is running has ended.
        page.send(Message::text(line.receive()?)).ok()?;
    }
    converse(page, |question| {
        line.send(question).and_then(|()| line.receive())
    })
}

fn converse(page: &mut Page, mut answer: impl FnMut(&Value) -> Option<String>) -> Option<()> {
    loop {
        if let Message::Text(text) = page.read().ok()? {
            page.send(Message::text(answer(&serde_json::from_str(&text).ok()?)?))
                .ok()?;
        }
    }
}
