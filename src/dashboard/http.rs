//! Reads a request, checks who it is from, and answers with a file or a WebSocket.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};

use ring::hmac;
use tungstenite::handshake::derive_accept_key;
use tungstenite::protocol::{Role, WebSocket, WebSocketConfig};

use super::{AccessCheck, relay};

/// Other servers on loopback share their cookies with this one, so a head can be long.
const LONGEST_HEAD: usize = 64 << 10;
const LONGEST_MESSAGE: usize = 1 << 20;

/// How long a request may take to come, and an answer to be taken.
const PATIENCE: Duration = Duration::from_secs(20);

const SCRIPT: &str = "text/javascript";
const FILES: [(&str, &str, &str); 7] = [
    ("", "text/html", include_str!("web/index.html")),
    ("style.css", "text/css", include_str!("web/style.css")),
    ("main.js", SCRIPT, include_str!("web/main.js")),
    ("parts.js", SCRIPT, include_str!("web/parts.js")),
    ("stage.js", SCRIPT, include_str!("web/stage.js")),
    ("control.js", SCRIPT, include_str!("web/control.js")),
    ("input.js", SCRIPT, include_str!("web/input.js")),
];

pub fn serve(stream: TcpStream, door: &AccessCheck) -> Option<()> {
    stream.set_write_timeout(Some(PATIENCE)).ok()?;
    let refuse = |status, why: &str| answer(&stream, door, status, "text/plain", why);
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
    // A site can point a name of its own at loopback, and any site's script can open a WebSocket to it.
    let Some(host) = header("host").filter(|host| door.hosts().iter().any(|own| own == host))
    else {
        return refuse("403 Forbidden", "The Host is not this dashboard's.\n");
    };
    let key = header("sec-websocket-key");
    if header("origin").map_or(key.is_some(), |origin| origin != format!("http://{host}")) {
        return refuse("403 Forbidden", "The Origin is not this dashboard's.\n");
    }
    let path = request
        .path?
        .split('?')
        .next()?
        .strip_prefix('/')
        .and_then(|path| path.split_once('/'));
    let Some((_, path)) = path.filter(|(token, _)| door.is_token(token)) else {
        return refuse(
            "403 Forbidden",
            "The token is wrong. Open the whole URL that `browse show` printed.\n",
        );
    };
    if request.method != Some("GET") {
        return refuse("405 Method Not Allowed", "Only GET is served.\n");
    }
    match (key, FILES.iter().find(|(name, ..)| *name == path)) {
        (Some(key), _) => relay::serve(upgrade(stream, &key)?, path),
        (None, Some((_, kind, content))) => answer(&stream, door, "200 OK", kind, content),
        (None, None) => refuse("404 Not Found", "There is no such file.\n"),
    }
}

impl AccessCheck {
    fn hosts(&self) -> [String; 2] {
        ["127.0.0.1", "localhost"].map(|name| {
            if self.port == 80 {
                name.into()
            } else {
                format!("{name}:{}", self.port)
            }
        })
    }

    /// Takes as long whichever character is wrong.
    fn is_token(&self, given: &str) -> bool {
        let key = hmac::Key::new(hmac::HMAC_SHA256, self.token.as_bytes());
        hmac::verify(
            &key,
            given.as_bytes(),
            hmac::sign(&key, self.token.as_bytes()).as_ref(),
        )
        .is_ok()
    }
}

fn read_head(mut stream: &TcpStream) -> Option<Vec<u8>> {
    let (end, mut head, mut piece) = (Instant::now() + PATIENCE, Vec::new(), [0; 4096]);
    while head.len() < LONGEST_HEAD && !head.windows(4).any(|four| four == b"\r\n\r\n") {
        stream
            .set_read_timeout(Some(end.checked_duration_since(Instant::now())?))
            .ok()?;
        let count = stream.read(&mut piece).ok().filter(|count| *count > 0)?;
        head.extend(&piece[..count]);
    }
    Some(head)
}

fn answer(
    mut stream: &TcpStream,
    door: &AccessCheck,
    status: &str,
    kind: &str,
    body: &str,
) -> Option<()> {
    let sockets = door.hosts().map(|host| format!("ws://{host}")).join(" ");
    let response = format!(
        "HTTP/1.1 {status}\r\nContent-Type: {kind}; charset=utf-8\r\nContent-Length: {}\r\nConnection: close\r\n\
         Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; connect-src {sockets}; \
         base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'\r\n\
         Cache-Control: no-store\r\nReferrer-Policy: no-referrer\r\nX-Content-Type-Options: nosniff\r\n\
         Cross-Origin-Resource-Policy: same-origin\r\n\r\n{body}",
        body.len()
    );
    stream.write_all(response.as_bytes()).ok()
}

fn upgrade(mut stream: TcpStream, key: &str) -> Option<WebSocket<TcpStream>> {
    let accept = derive_accept_key(key.as_bytes());
    let head = format!(
        "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Accept: {accept}\r\n\r\n"
    );
    stream
        .write_all(head.as_bytes())
        .and_then(|()| stream.set_read_timeout(None))
        .and_then(|()| stream.set_nodelay(true))
        .ok()?;
    let limits = WebSocketConfig::default()
        .max_message_size(Some(LONGEST_MESSAGE))
        .max_frame_size(Some(LONGEST_MESSAGE));
    Some(WebSocket::from_raw_socket(
        stream,
        Role::Server,
        Some(limits),
    ))
}
