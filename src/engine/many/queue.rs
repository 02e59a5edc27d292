//! Decides which page is read next: the earliest one whose host has room and need not be waited for.
//!
//! Each host has a queue of its own, so taking a page never searches the list.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, VecDeque};
use std::time::{Duration, Instant};

use super::url_list::Entry;

/// A page to read.
pub struct Job {
    /// Its position among the URLs that were given or found.
    pub index: usize,
    pub entry: Entry,
    /// The index of the given URL from which links led here.
    pub start: usize,
    /// How many links were followed from there.
    pub depth: u32,
}

pub enum Next {
    /// A page, with the name of its host.
    Job(Job, String),
    Done,
}

struct Host {
    waiting: VecDeque<Job>,
    /// How many of its pages are being read.
    open: usize,
    /// The pause between its pages. With one, only one page is read at a time.
    delay: Duration,
    /// No page of it may be opened before this.
    not_before: Instant,
    /// It has an entry in `ready` or in `resting`.
    is_listed: bool,
}

pub struct Queue {
    /// The empty name stands for URLs without a host, to which no limit applies.
    hosts: HashMap<String, Host>,
    /// The hosts that may have a page to give, by the index of that page.
    ready: BinaryHeap<Reverse<(usize, String)>>,
    /// The hosts that have to be waited for, by the end of the wait.
    resting: BinaryHeap<Reverse<(Instant, String)>>,
    /// How many pages wait or are being read.
    unfinished: usize,
    per_host: usize,
    delay: Duration,
    is_closed: bool,
    /// No host is waited for any more.
    is_hurried: bool,
}

impl Queue {
    pub fn new(per_host: usize, delay: Duration) -> Self {
        Self {
            hosts: HashMap::new(),
            ready: BinaryHeap::new(),
            resting: BinaryHeap::new(),
            unfinished: 0,
            per_host,
            delay,
            is_closed: false,
            is_hurried: false,
        }
    }

    pub fn push(&mut self, job: Job) {
        let address = job.entry.address();
        let name = address.as_ref().ok().and_then(|it| it.0.host_str());
        let name = name.unwrap_or_default();
        let host = self.hosts.entry(name.into()).or_insert_with(|| Host {
            waiting: VecDeque::with_capacity(1),
            open: 0,
            delay: if name.is_empty() {
                Duration::ZERO
            } else {
                self.delay
            },
            not_before: Instant::now(),
            is_listed: false,
        });
        host.waiting.push_back(job);
        self.unfinished += 1;
        self.list(name);
    }

    /// Takes the next page. Returns `None` if every page has to wait.
    pub fn take(&mut self, now: Instant) -> Option<Next> {
        if self.is_closed || self.unfinished == 0 {
            return Some(Next::Done);
        }
        while self
            .rest_ends()
            .is_some_and(|end| end <= now || self.is_hurried)
        {
            let Reverse((_, name)) = self.resting.pop()?;
            self.hosts.get_mut(&name)?.is_listed = false;
            self.list(&name);
        }
        loop {
            let Reverse((_, name)) = self.ready.pop()?;
            let has_room = self.has_room(&name);
            let host = self.hosts.get_mut(&name)?;
            if host.not_before > now && !self.is_hurried {
                self.resting.push(Reverse((host.not_before, name)));
                continue;
            }
            host.is_listed = false;
            if has_room && let Some(job) = host.waiting.pop_front() {
                host.open += 1;
                self.list(&name);
                return Some(Next::Job(job, name));
            }
        }
    }

    /// Returns when the first of the hosts that have to be waited for is free again.
    pub fn rest_ends(&self) -> Option<Instant> {
        self.resting.peek().map(|Reverse((end, _))| *end)
    }

    /// Notes that a page of a host has been read.
    pub fn release(&mut self, name: &str, now: Instant) {
        self.unfinished -= 1;
        if let Some(host) = self.hosts.get_mut(name) {
            host.open -= 1;
            host.not_before = host.not_before.max(now + host.delay);
        }
        self.list(name);
    }

    /// Keeps the pages of a host waiting, as its `Retry-After` has asked.
    pub fn hold(&mut self, name: &str, until: Instant) {
        if let Some(host) = self.hosts.get_mut(name) {
            host.not_before = host.not_before.max(until);
        }
    }

    /// Lengthens the pause between the pages of a host, as its `Crawl-delay` has asked.
    pub fn slow_down(&mut self, name: &str, delay: Duration) {
        if let Some(host) = self.hosts.get_mut(name) {
            host.delay = host.delay.max(delay);
        }
    }

    /// Gives out the remaining pages without waiting, for when none of them will be opened.
    pub fn stop_waiting(&mut self) {
        self.is_hurried = true;
    }

    /// Gives out no further page.
    pub fn close(&mut self) {
        self.is_closed = true;
    }

    fn has_room(&self, name: &str) -> bool {
        let host = &self.hosts[name];
        let limit = if host.delay.is_zero() {
            self.per_host
        } else {
            1
        };
        name.is_empty() || host.open < limit
    }

    /// Puts a host among the ready ones, if it has a page and room for it.
    fn list(&mut self, name: &str) {
        if self.has_room(name)
            && let Some(host) = self.hosts.get_mut(name)
            && let Some(first) = host.waiting.front()
            && !host.is_listed
        {
            host.is_listed = true;
            self.ready.push(Reverse((first.index, name.into())));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    /// Returns a queue with a page for each letter, on the host of that name.
    fn queue(hosts: &str, per_host: usize, delay: Duration) -> Queue {
        let mut queue = Queue::new(per_host, delay);
        for (index, host) in hosts.chars().enumerate() {
            queue.push(Job {
                index,
                entry: Entry::of(format!("http://{host}/{index}")),
                start: index,
                depth: 0,
            });
        }
        queue
    }

    fn take_all(queue: &mut Queue, now: Instant) -> Vec<usize> {
        let mut taken = Vec::new();
        while let Some(Next::Job(job, _)) = queue.take(now) {
            taken.push(job.index);
        }
        taken
    }

    #[test]
    fn pages_come_in_order_as_their_hosts_have_room() {
        let mut queue = queue("aaabab", 2, Duration::ZERO);
        let now = Instant::now();
        assert_eq!(take_all(&mut queue, now), [0, 1, 3, 5]);
        queue.release("b", now);
        queue.release("a", now);
        assert_eq!(take_all(&mut queue, now), [2]);
        for host in ["a", "a", "b"] {
            queue.release(host, now);
        }
        assert_eq!(take_all(&mut queue, now), [4]);
        assert!(queue.take(now).is_none());
        queue.release("a", now);
        assert!(matches!(queue.take(now), Some(Next::Done)));
    }

    #[test]
    fn a_delay_or_a_hold_keeps_only_its_own_host_waiting() {
        let mut queue = queue("aabb", 4, SECOND);
        let now = Instant::now();
        assert_eq!(take_all(&mut queue, now), [0, 2]);
        queue.hold("b", now + 5 * SECOND);
        queue.release("a", now);
        queue.release("b", now);
        assert!(take_all(&mut queue, now).is_empty());
        assert_eq!(queue.rest_ends(), Some(now + SECOND));
        assert_eq!(take_all(&mut queue, now + SECOND), [1]);
        assert_eq!(take_all(&mut queue, now + 5 * SECOND), [3]);
    }

    #[test]
    fn a_long_list_of_one_host_has_one_entry_to_look_at() {
        let mut queue = queue(&"a".repeat(1000), 4, Duration::ZERO);
        assert_eq!(queue.ready.len(), 1);
        assert_eq!(take_all(&mut queue, Instant::now()).len(), 4);
        assert!(queue.ready.is_empty());
    }
}
