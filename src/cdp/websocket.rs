//! The transport of `--cdp`: a WebSocket, plain or over TLS.

use std::io::{self, ErrorKind};
use std::net::TcpStream;
use std::sync::mpsc::Receiver;
use std::sync::{Arc, Mutex};
use std::thread;

use tungstenite::client::IntoClientRequest;
use tungstenite::http::HeaderMap;
use tungstenite::protocol::WebSocketConfig;
use tungstenite::{HandshakeError, Message, WebSocket};
use url::Url;

use super::connection::Connection;
use crate::deadline::lock;
use crate::http::{self, LocalServers, Stream};
use crate::platform::unix;

/// A WebSocket that one thread reads and another writes. The socket does not block, so each holds
/// the lock only while it has something to do.
struct Link {
    websocket: Mutex<WebSocket<Box<dyn Stream>>>,
    socket: TcpStream,
}

impl Connection {
    /// Connects to a browser, and blocks until the handshake is done. If the server refuses, the
    /// error is a [`tungstenite::Error::Http`].
    pub fn over_websocket(url: &Url, headers: &HeaderMap) -> anyhow::Result<Self> {
        let mut request = url.as_str().into_client_request()?;
        request.headers_mut().extend(headers.clone());
        let link = http::connect(url, LocalServers::Direct)?;
        let (stream, socket) = (link.stream, link.socket);
        let unlimited = WebSocketConfig::default()
            .max_message_size(None)
            .max_frame_size(None);
        let handshake = tungstenite::client::client_with_config(request, stream, Some(unlimited));
        let (websocket, _) = handshake.map_err(|cause| match cause {
            HandshakeError::Failure(error) => error,
            HandshakeError::Interrupted(_) => io::Error::from(ErrorKind::TimedOut).into(),
        })?;
        socket.set_nonblocking(true)?;
        let link = Arc::new(Link {
            websocket: Mutex::new(websocket),
            socket,
        });
        let (connection, outbox) = Self::new();
        let writer = Arc::clone(&link);
        let reader = connection.clone();
        thread::Builder::new().spawn(move || writer.write(&outbox))?;
        thread::Builder::new().spawn(move || link.read(&reader))?;
        Ok(connection)
    }
}

fn would_block<T>(outcome: &tungstenite::Result<T>) -> bool {
    matches!(outcome, Err(tungstenite::Error::Io(cause)) if cause.kind() == ErrorKind::WouldBlock)
}

impl Link {
    fn write(&self, outbox: &Receiver<String>) {
        for message in outbox {
            let mut outcome = lock(&self.websocket).send(Message::text(message));
            while would_block(&outcome) {
                unix::await_writable(&self.socket);
                outcome = lock(&self.websocket).flush();
            }
        }
        let _ = self.socket.shutdown(std::net::Shutdown::Both);
    }

    fn read(&self, connection: &Connection) {
        loop {
            let outcome = lock(&self.websocket).read();
            match outcome {
                _ if would_block(&outcome) => unix::await_readable(&self.socket),
                Ok(Message::Text(text)) => connection.receive(&text),
                Ok(Message::Close(_)) | Err(_) => return connection.close(),
                Ok(_) => {}
            }
        }
    }
}
