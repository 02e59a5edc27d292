//! Holds back the requests of a route with `--delay`.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use super::events::Resolution;
use crate::cdp::{RequestId, Session};

/// A request that a route with `--delay` is holding back.
struct DelayedRequest {
    until: Instant,
    resolution: Resolution,
    request_id: RequestId,
    session: Session,
}

impl DelayedRequest {
    fn release(self) {
        self.resolution.send(self.request_id, &self.session);
    }
}

#[derive(Default)]
pub struct Delays {
    /// The channel to the thread that releases delayed requests. Dropping it ends the thread.
    timer: Option<Sender<DelayedRequest>>,
}

impl Delays {
    /// Resolves a paused request once `millis` have passed.
    pub fn hold(&mut self, millis: u32, resolution: Resolution, id: RequestId, session: &Session) {
        let delayed = DelayedRequest {
            until: Instant::now() + Duration::from_millis(millis.into()),
            resolution,
            request_id: id,
            session: session.clone(),
        };
        if let Err(mpsc::SendError(delayed)) =
            self.timer.get_or_insert_with(start_timer).send(delayed)
        {
            delayed.release();
        }
    }
}

/// Starts the thread that releases delayed requests. If no thread can start, sending to it fails,
/// and the request is released at once.
fn start_timer() -> Sender<DelayedRequest> {
    let (sender, receiver) = mpsc::channel::<DelayedRequest>();
    let _ = std::thread::Builder::new().spawn(move || {
        let mut waiting: Vec<DelayedRequest> = Vec::new();
        loop {
            let timeout = match waiting.iter().map(|delayed| delayed.until).min() {
                Some(next) => next.saturating_duration_since(Instant::now()),
                None => Duration::MAX,
            };
            match receiver.recv_timeout(timeout) {
                Ok(delayed) => waiting.push(delayed),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return,
            }
            for due in waiting.extract_if(.., |delayed| delayed.until <= Instant::now()) {
                due.release();
            }
        }
    });
    sender
}
