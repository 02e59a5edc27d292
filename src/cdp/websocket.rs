//! The transport of `--cdp`: a WebSocket, plain or over TLS.

use std::io::{self, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::sync::mpsc::Receiver;
use std::sync::{Arc, Mutex};
use std::thread;

use anyhow::Context;
use tungstenite::protocol::WebSocketConfig;
use tungstenite::{Message, WebSocket};
use url::Url;

use super::connection::Connection;
use crate::deadline::lock;
use crate::platform::unix;

trait Stream: Read + Write + Send {}
impl<T: Read + Write + Send> Stream for T {}

/// A WebSocket that one thread reads and another writes. The socket does not block, so each holds
/// the lock only while it has something to do.
struct Link {
    websocket: Mutex<WebSocket<Box<dyn Stream>>>,
    socket: TcpStream,
}

impl Connection {
    /// Connects to a browser, and blocks until the handshake is done.
    pub fn over_websocket(url: &Url) -> io::Result<Self> {
        let socket = TcpStream::connect(&url.socket_addrs(|| None)?[..])?;
        socket.set_nodelay(true)?;
        let stream: Box<dyn Stream> = match url.scheme() {
            "wss" => Box::new(rustls::StreamOwned::new(
                tls_client(url).map_err(io::Error::other)?,
                socket.try_clone()?,
            )),
            _ => Box::new(socket.try_clone()?),
        };
        let unlimited = WebSocketConfig::default()
            .max_message_size(None)
            .max_frame_size(None);
        let handshake =
            tungstenite::client::client_with_config(url.as_str(), stream, Some(unlimited));
        let (websocket, _) = handshake.map_err(|cause| io::Error::other(cause.to_string()))?;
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

fn tls_client(url: &Url) -> anyhow::Result<rustls::ClientConnection> {
    let roots = rustls::RootCertStore {
        roots: webpki_roots::TLS_SERVER_ROOTS.into(),
    };
    let config = rustls::ClientConfig::builder_with_provider(crate::http::cryptography())
        .with_safe_default_protocol_versions()?
        .with_root_certificates(roots)
        .with_no_client_auth();
    let host = url
        .host_str()
        .unwrap_or_default()
        .trim_matches(['[', ']'])
        .to_owned();
    Ok(rustls::ClientConnection::new(
        config.into(),
        host.try_into()
            .context("its host is not a name that TLS can check")?,
    )?)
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
