//! The dashboard's HTTP server: checks a request, and responds with a file or a WebSocket.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};

use tungstenite::handshake::derive_accept_key;
use tungstenite::protocol::{Role, WebSocket, WebSocketConfig};

use super::access::AccessCheck;
use super::relay;

/// The maximum size of a request's headers. It is generous, because browsers send this server the
/// cookies of every other server on loopback.
const MAX_HEAD_BYTES: usize = 64 << 10;

/// The maximum size of a WebSocket message from the page.
const MAX_MESSAGE_BYTES: usize = 1 << 20;

/// How long a request may take to arrive, and how long a write may block.
const IO_TIMEOUT: Duration = Duration::from_secs(20);

/// The content type of scripts.
const SCRIPT: &str = "text/javascript";

/// The path, content type and content of each of the page's files.
const FILES: [(&str, &str, &str); 9] = [
    ("", "text/html", include_str!("web/index.html")),
    ("style.css", "text/css", include_str!("web/style.css")),
    ("main.js", SCRIPT, include_str!("web/main.js")),
    ("parts.js", SCRIPT, include_str!("web/parts.js")),
    ("stage.js", SCRIPT, include_str!("web/stage.js")),
    ("control.js", SCRIPT, include_str!("web/control.js")),
    ("options.js", SCRIPT, include_str!("web/options.js")),
    ("question.js", SCRIPT, include_str!("web/question.js")),
    ("input.js", SCRIPT, include_str!("web/input.js")),
];

/// Handles one connection. The `Option` is only there to stop early when the connection fails.
pub fn serve(stream: TcpStream, access: &AccessCheck) -> Option<()> {
    stream.set_write_timeout(Some(IO_TIMEOUT)).ok()?;
    let refuse = |status, why: &str| respond(&stream, access, status, "text/plain", why);
    let head = read_head(&stream)?;
    let mut headers = [httparse::EMPTY_HEADER; 64];
    let mut request = httparse::Request::new(&mut headers);
    if !request
        .parse(&head)
        .is_ok_and(|parsed| parsed.is_complete())
    {
        return refuse("400 Bad Request", "The request is malformed or too long.\n");
    }
    let header = |name: &str| {
        let found = request
            .headers
            .iter()
            .find(|header| header.name.eq_ignore_ascii_case(name));
        found.map(|header| String::from_utf8_lossy(header.value))
    };
    // Any site can point a name of its own at loopback (DNS rebinding), so the Host is checked.
    let Some(host) = header("host").filter(|host| access.hosts().iter().any(|own| own == host))
    else {
        return refuse("403 Forbidden", "The Host is not this dashboard's.\n");
    };
    // Any site's script can open a WebSocket to loopback, so an upgrade must have our Origin.
    let websocket_key = header("sec-websocket-key");
    let origin_allowed = match header("origin") {
        Some(origin) => origin == format!("http://{host}"),
        None => websocket_key.is_none(),
    };
    if !origin_allowed {
        return refuse("403 Forbidden", "The Origin is not this dashboard's.\n");
    }
    let Some(path) = path_after_token(request.path?, access) else {
        return refuse(
            "403 Forbidden",
            "The token is wrong. Open the whole URL that `browse show` printed.\n",
        );
    };
    if request.method != Some("GET") {
        return refuse("405 Method Not Allowed", "Only GET is served.\n");
    }
    if let Some(key) = websocket_key {
        return relay::serve(upgrade(stream, &key)?, path);
    }
    match FILES.iter().find(|(name, ..)| *name == path) {
        Some((_, content_type, content)) => {
            respond(&stream, access, "200 OK", content_type, content)
        }
        None => refuse("404 Not Found", "There is no such file.\n"),
    }
}

/// Returns the `PATH` of `/TOKEN/PATH?QUERY`, or `None` if the token is missing or wrong.
fn path_after_token<'a>(target: &'a str, access: &AccessCheck) -> Option<&'a str> {
    let (token, path) = target
        .split('?')
        .next()?
        .strip_prefix('/')?
        .split_once('/')?;
    access.is_token(token).then_some(path)
}

/// Reads up to the end of a request's headers, or to the size limit. Returns `None` if the client
/// hangs up or is too slow.
fn read_head(mut stream: &TcpStream) -> Option<Vec<u8>> {
    let deadline = Instant::now() + IO_TIMEOUT;
    let mut head = Vec::new();
    let mut buffer = [0; 4096];
    while head.len() < MAX_HEAD_BYTES && !head.windows(4).any(|four| four == b"\r\n\r\n") {
        let remaining = deadline.checked_duration_since(Instant::now())?;
        stream.set_read_timeout(Some(remaining)).ok()?;
        let count = stream.read(&mut buffer).ok().filter(|count| *count > 0)?;
        head.extend(&buffer[..count]);
    }
    Some(head)
}

/// Writes a whole response, with headers that keep other sites from embedding or reading it.
fn respond(
    mut stream: &TcpStream,
    access: &AccessCheck,
    status: &str,
    content_type: &str,
    body: &str,
) -> Option<()> {
    let sockets = access.hosts().map(|host| format!("ws://{host}")).join(" ");
    let response = format!(
        "HTTP/1.1 {status}\r\nContent-Type: {content_type}; charset=utf-8\r\nContent-Length: {}\r\nConnection: close\r\n\
         Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; connect-src {sockets}; \
         base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'\r\n\
         Cache-Control: no-store\r\nReferrer-Policy: no-referrer\r\nX-Content-Type-Options: nosniff\r\n\
         Cross-Origin-Resource-Policy: same-origin\r\n\r\n{body}",
        body.len()
    );
    stream.write_all(response.as_bytes()).ok()
}

/// Completes a WebSocket handshake.
fn upgrade(mut stream: TcpStream, key: &str) -> Option<WebSocket<TcpStream>> {
    let accept = derive_accept_key(key.as_bytes());
    let head = format!(
        "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Accept: {accept}\r\n\r\n"
    );
    stream.write_all(head.as_bytes()).ok()?;
    stream.set_read_timeout(None).ok()?;
    stream.set_nodelay(true).ok()?;
    let limits = WebSocketConfig::default()
        .max_message_size(Some(MAX_MESSAGE_BYTES))
        .max_frame_size(Some(MAX_MESSAGE_BYTES));
    Some(WebSocket::from_raw_socket(
        stream,
        Role::Server,
        Some(limits),
    ))
}
