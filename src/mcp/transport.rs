//! The server's end of stdin and stdout. It sees to it that every request gets one answer.

use std::collections::HashSet;
use std::io;
use std::thread;
use std::time::Duration;

use rmcp::model::{ClientJsonRpcMessage, ClientNotification, RequestId, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::{ErrorData, RoleServer};
use tokio::io::{Empty, Stdout};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;

use super::incoming::{self, Incoming};

/// How long the last answers may take to be written, since the client may have stopped reading.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(1);

/// How many messages are read ahead of the one that is being handled.
const READ_AHEAD: usize = 16;

pub struct StdioTransport {
    incoming: mpsc::Receiver<Incoming>,
    writer: AsyncRwTransport<RoleServer, Empty, Stdout>,
    /// The refusal that is being written. It is a task because `receive` may be dropped at any
    /// `await`.
    refusal: Option<JoinHandle<io::Result<()>>>,
    /// The requests that are neither answered nor cancelled.
    unanswered: HashSet<RequestId>,
}

impl StdioTransport {
    /// Starts the thread that reads stdin.
    pub fn start() -> io::Result<Self> {
        let (sender, incoming) = mpsc::channel(READ_AHEAD);
        thread::Builder::new().spawn(move || {
            let mut stdin = io::stdin().lock();
            while let Some(items) = incoming::read_line(&mut stdin) {
                for item in items {
                    if sender.blocking_send(item).is_err() {
                        return;
                    }
                }
            }
        })?;
        Ok(Self {
            incoming,
            writer: AsyncRwTransport::new(tokio::io::empty(), tokio::io::stdout()),
            refusal: None,
            unanswered: HashSet::new(),
        })
    }

    /// Notes which request a message begins or cancels. Refuses one whose id is in use, which would
    /// otherwise take the earlier request's place.
    fn track(&mut self, item: Incoming) -> Incoming {
        let Incoming::Message(message) = &item else {
            return item;
        };
        if let ClientJsonRpcMessage::Request(request) = &**message
            && !self.unanswered.insert(request.id.clone())
        {
            let error = ErrorData::invalid_request("a request with this id is under way", None);
            return Incoming::Refused(error, Some(request.id.clone()));
        }
        if let ClientJsonRpcMessage::Notification(message) = &**message
            && let ClientNotification::CancelledNotification(cancelled) = &message.notification
            && let Some(id) = &cancelled.params.request_id
        {
            self.unanswered.remove(id);
        }
        item
    }
}

impl Transport<RoleServer> for StdioTransport {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let answered = match &message {
            ServerJsonRpcMessage::Response(response) => Some(&response.id),
            ServerJsonRpcMessage::Error(error) => error.id.as_ref(),
            _ => None,
        };
        if let Some(id) = answered {
            self.unanswered.remove(id);
        }
        self.writer.send(message)
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            if let Some(refusal) = &mut self.refusal {
                let _ = refusal.await;
                self.refusal = None;
            }
            let item = self.incoming.recv().await?;
            match self.track(item) {
                Incoming::Message(message) => return Some(*message),
                Incoming::Refused(error, id) => {
                    let sent = self.writer.send(ServerJsonRpcMessage::error(error, id));
                    self.refusal = Some(tokio::spawn(sent));
                }
            }
        }
    }

    /// Answers the calls that had not finished in the time that they get after stdin ends.
    async fn close(&mut self) -> io::Result<()> {
        let finish = async {
            for id in std::mem::take(&mut self.unanswered) {
                let message = "stdin ended before the call did; some of its steps may have run";
                let error = ErrorData::internal_error(message, None);
                let answer = ServerJsonRpcMessage::error(error, Some(id));
                self.writer.send(answer).await?;
            }
            self.writer.close().await
        };
        tokio::time::timeout(CLOSE_TIMEOUT, finish).await?
    }
}
