//! The transport of `--remote-debugging-pipe`: messages that end in a NUL byte.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::sync::mpsc::Receiver;
use std::thread;

use super::connection::Connection;

impl Connection {
    /// Connects to a browser through the two pipes that it was started with.
    pub fn over_pipes(
        from_browser: impl Read + Send + 'static,
        to_browser: impl Write + Send + 'static,
    ) -> io::Result<Self> {
        let (connection, outbox) = Self::new();
        write_messages(outbox, to_browser)?;
        let reader = connection.clone();
        thread::Builder::new().spawn(move || {
            for message in messages(from_browser) {
                reader.receive(&message);
            }
            reader.close();
        })?;
        Ok(connection)
    }
}

/// Starts a thread that writes the outbox to the pipe. A program that reads nothing then blocks
/// that thread, and no caller.
pub fn write_messages(
    outbox: Receiver<String>,
    mut pipe: impl Write + Send + 'static,
) -> io::Result<()> {
    let write = move || {
        while let Ok(first) = outbox.recv() {
            let batch: String = [first]
                .into_iter()
                .chain(outbox.try_iter())
                .map(|message| message + "\0")
                .collect();
            if pipe.write_all(batch.as_bytes()).is_err() {
                break;
            }
        }
    };
    thread::Builder::new().spawn(write)?;
    Ok(())
}

/// Returns the messages that come out of a pipe, until it closes.
pub fn messages(pipe: impl Read) -> impl Iterator<Item = String> {
    let text = |bytes| {
        String::from_utf8(bytes)
            .unwrap_or_else(|mixed| String::from_utf8_lossy(mixed.as_bytes()).into())
    };
    BufReader::with_capacity(1 << 16, pipe)
        .split(0)
        .map_while(Result::ok)
        .map(text)
}
