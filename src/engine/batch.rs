//! Runs `--urls`: many pages in one browser, each in a context of its own.

use std::collections::{HashMap, VecDeque};
use std::sync::Mutex;
use std::thread;
use std::time::Duration;

use super::browser_session::{BrowserSession, Lifetime};
use super::call::Call;
use super::one_shot::finish_only_call;
use super::operations;
use super::request::Operation;
use super::response::Response;
use super::result::ListEntry;
use super::url_list::UrlList;
use crate::config::Settings;
use crate::deadline::{self, Deadline, lock};
use crate::error::Result;
use crate::page::Address;
use crate::security::Mask;

/// Runs an operation on each URL of a list, and passes each result to `report` as it finishes.
/// No further page is opened once `report` returns false. An error is the whole call's.
pub fn run_batch(
    settings: Settings,
    mask: Mask,
    operation: &Operation,
    url_list: &UrlList,
    report: impl Fn(Response) -> bool + Sync,
) -> Result<()> {
    let mut session = BrowserSession::new(settings, mask, Lifetime::OneCall);
    let deadline = session.new_deadline();
    operations::check(&mut session, operation)?;
    session.share_browser(&deadline)?;

    let queue = Mutex::new(Queue::new(url_list));
    // Past the deadline every page still gets its line, so only a signal ends this wait.
    let unlimited = Deadline::call(Duration::MAX);
    let work = || {
        while let Ok(Next::Job(job)) = unlimited.wait(|| lock(&queue).take()) {
            let host = job.host.clone();
            let wants_more = report(run_job(session.fork(), operation, *job, &deadline));
            let mut queue = lock(&queue);
            queue.release(&host);
            if !wants_more {
                queue.waiting.clear();
            }
            drop(queue);
            deadline::notify_waiters();
        }
    };
    thread::scope(|scope| {
        for _ in 0..url_list.jobs().min(url_list.entries.len()) {
            scope.spawn(work);
        }
    });
    Ok(())
}

fn run_job(
    mut session: BrowserSession,
    operation: &Operation,
    job: Job,
    batch: &Deadline,
) -> Response {
    let deadline = batch.step(Duration::MAX);
    let mut call = Call::new(&mut session, operation.name(), &deadline);
    call.result.fields.list_entry = Some(job.entry);
    let outcome = job
        .address
        .and_then(|address| operations::run(&mut call, operation, Some(&address)));
    finish_only_call(call, operation, outcome)
}

struct Job {
    entry: ListEntry,
    address: Result<Address>,
    /// Empty if the URL has no host, in which case `--per-host` does not apply.
    host: String,
}

enum Next {
    Job(Box<Job>),
    Done,
}

struct Queue {
    waiting: VecDeque<Job>,
    /// How many pages are open on each host.
    open: HashMap<String, usize>,
    per_host: usize,
}

impl Queue {
    fn new(url_list: &UrlList) -> Self {
        let mut waiting = VecDeque::new();
        for (index, entry) in url_list.entries.iter().enumerate() {
            let address = entry.address();
            let host = address
                .as_ref()
                .ok()
                .and_then(|address| address.0.host_str());
            waiting.push_back(Job {
                entry: ListEntry {
                    index,
                    input: entry.input.clone(),
                },
                host: host.unwrap_or_default().to_owned(),
                address,
            });
        }
        Self {
            waiting,
            open: HashMap::new(),
            per_host: url_list.per_host(),
        }
    }

    /// Takes the first job whose host has room. Returns `None` if every job has to wait.
    fn take(&mut self) -> Option<Next> {
        if self.waiting.is_empty() {
            return Some(Next::Done);
        }
        let position = self
            .waiting
            .iter()
            .position(|job| self.has_room(&job.host))?;
        let job = self.waiting.remove(position)?;
        *self.open.entry(job.host.clone()).or_default() += 1;
        Some(Next::Job(Box::new(job)))
    }

    fn has_room(&self, host: &str) -> bool {
        host.is_empty() || self.open.get(host).is_none_or(|open| *open < self.per_host)
    }

    fn release(&mut self, host: &str) {
        if let Some(open) = self.open.get_mut(host) {
            *open -= 1;
        }
    }
}
