//! The transport of `--cdp`: a WebSocket, plain or over TLS.

use std::io::{self, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::sync::mpsc::Receiver;
use std::sync::{Arc, Mutex};
use std::thread;

use tungstenite::protocol::WebSocketConfig;
use tungstenite::{Message, WebSocket};
use url::Url;

use super::Connection;
use crate::deadline::lock;
use crate::platform::unix;

trait Stream: Read + Write + Send {}
impl<T: Read + Write + Send> Stream for T {}

/// The socket does not block, so reading and writing each hold the lock only while there is something to do.
struct Link {
    web: Mutex<WebSocket<Box<dyn Stream>>>,
    socket: TcpStream,
}

impl Connection {
    /// Blocks until the other side has agreed.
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
        let agreed = tungstenite::client::client_with_config(url.as_str(), stream, Some(unlimited));
        let (web, _) = agreed.map_err(|cause| io::Error::other(cause.to_string()))?;
        socket.set_nonblocking(true)?;
        let (link, (connection, outbox)) = (
            Arc::new(Link {
                web: Mutex::new(web),
                socket,
            }),
            Self::new(),
        );
        let (writer, reader) = (Arc::clone(&link), connection.clone());
        thread::Builder::new().spawn(move || writer.write(&outbox))?;
        thread::Builder::new().spawn(move || link.read(&reader))?;
        Ok(connection)
    }
}

fn tls_client(
    url: &Url,
) -> Result<rustls::ClientConnection, Box<dyn std::error::Error + Send + Sync>> {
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
        host.try_into()?,
    )?)
}

fn would_block<T>(outcome: &tungstenite::Result<T>) -> bool {
    matches!(outcome, Err(tungstenite::Error::Io(cause)) if cause.kind() == ErrorKind::WouldBlock)
}

impl Link {
    fn write(&self, outbox: &Receiver<String>) {
        for message in outbox {
            let mut outcome = lock(&self.web).send(Message::text(message));
            while would_block(&outcome) {
                unix::await_socket(&self.socket, true);
                outcome = lock(&self.web).flush();
            }
        }
        let _ = self.socket.shutdown(std::net::Shutdown::Both);
    }

    fn read(&self, connection: &Connection) {
        loop {
            let outcome = lock(&self.web).read();
            match outcome {
                _ if would_block(&outcome) => unix::await_socket(&self.socket, false),
                Ok(Message::Text(text)) => connection.receive(&text),
                Ok(Message::Close(_)) | Err(_) => return connection.close(),
                Ok(_) => {}
            }
        }
    }
}
