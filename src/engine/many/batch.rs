//! Runs an operation on many pages in one browser, a few pages at a time.

use std::sync::Mutex;
use std::thread;
use std::time::{Duration, Instant};

use url::Url;

use super::crawl::Crawl;
use super::options::ManyPages;
use super::pager::Pager;
use super::queue::{Job, Next, Queue};
use super::robots::{RobotsCache, crawl_delay};
use super::url_list::Entry;
use crate::commands::CommandPath;
use crate::config::Settings;
use crate::deadline::{self, Deadline, lock};
use crate::engine::browser_session::{BrowserSession, Lifetime};
use crate::engine::call::Call;
use crate::engine::one_shot::save_rule;
use crate::engine::operations;
use crate::engine::request::Operation;
use crate::engine::response::Response;
use crate::engine::result::ListEntry;
use crate::engine::result_builder::{ResultBuilder, Save};
use crate::engine::retries::Attempts;
use crate::error::Result;
use crate::page::Address;
use crate::security::Mask;

/// What the workers share.
struct Batch<'a> {
    operation: &'a Operation,
    many: &'a ManyPages,
    deadline: Deadline,
    queue: Mutex<Queue>,
    crawl: Option<Mutex<Crawl>>,
    robots: RobotsCache,
    report: &'a (dyn Fn(Response) -> bool + Sync),
}

/// Runs an operation on each page, and passes each result to `report` as it finishes. No further
/// page is opened once `report` returns false. Returns the warnings that came after the last result.
/// An error is the whole call's.
pub fn run_batch(
    settings: Settings,
    mask: Mask,
    operation: &Operation,
    many: &ManyPages,
    report: impl Fn(Response) -> bool + Sync,
) -> Result<Vec<String>> {
    let mut session = BrowserSession::new(settings, mask, Lifetime::OneCall);
    let deadline = session.new_deadline();
    operations::check(&mut session, operation)?;
    if many.next.is_some() {
        let click: CommandPath = "click".parse()?;
        session.settings().policy.check_command(&click)?;
    }
    let own_url = Vec::from_iter(operation.address().map(|it| Entry::of(it.0.to_string())));
    let given = if many.urls.is_some() {
        &many.entries
    } else {
        &own_url
    };
    let is_crawl = !many.follow.is_empty();
    // One pager needs only one tab, so it can have the whole profile, and save to it.
    if many.urls.is_some() || is_crawl || session.settings().profile.is_none() {
        session.share_browser(many.shares_context(), &deadline)?;
    }

    let mut queue = Queue::new(many.per_host(), many.delay());
    for (index, entry) in given.iter().enumerate() {
        queue.push(Job {
            index,
            entry: entry.clone(),
            start: index,
            depth: 0,
        });
    }
    let batch = Batch {
        operation,
        many,
        deadline,
        queue: Mutex::new(queue),
        crawl: is_crawl.then(|| Mutex::new(Crawl::new(given))),
        robots: RobotsCache::default(),
        report: &report,
    };
    let workers = if is_crawl {
        many.jobs()
    } else {
        many.jobs().min(given.len())
    };
    thread::scope(|scope| {
        for _ in 0..workers {
            scope.spawn(|| batch.work(session.fork()));
        }
    });
    let notes = batch.crawl.map(|crawl| lock(&crawl).take_notes());
    let mask = session.output().mask();
    Ok(notes
        .iter()
        .flatten()
        .map(|note| mask.text(note).into())
        .collect())
}

impl Batch<'_> {
    fn work(&self, mut session: BrowserSession) {
        while let Some((job, host)) = self.take_job() {
            self.run_job(&mut session, &job, &host);
            lock(&self.queue).release(&host, Instant::now());
            deadline::notify_waiters();
        }
    }

    /// Waits for the next page. Past the deadline every page still gets its line, and no host is
    /// waited for, so only a signal ends this early.
    fn take_job(&self) -> Option<(Job, String)> {
        let unlimited = Deadline::call(Duration::MAX);
        loop {
            let rest_ends = lock(&self.queue).rest_ends();
            let rest = rest_ends.map(|end| end.saturating_duration_since(Instant::now()));
            let timeout = rest.map_or(Duration::MAX, |rest| rest.min(self.deadline.remaining()));
            let taken = unlimited.wait_at_most(timeout, || {
                let mut queue = lock(&self.queue);
                if self.deadline.remaining().is_zero() {
                    queue.stop_waiting();
                }
                match queue.take(Instant::now()) {
                    None if queue.rest_ends() == rest_ends => None,
                    // A new wait has begun, so the timeout has to be worked out again.
                    next => Some(next),
                }
            });
            match taken.ok()?.flatten() {
                Some(Next::Job(job, host)) => return Some((job, host)),
                Some(Next::Done) => return None,
                None => {}
            }
        }
    }

    fn run_job(&self, session: &mut BrowserSession, job: &Job, host: &str) {
        let deadline = self.deadline.step(Duration::MAX);
        let attempts = Attempts {
            operation: self.operation,
            delay: self.many.delay(),
            on_retry_after: &|wait| lock(&self.queue).hold(host, Instant::now() + wait),
        };
        let mut pager = self.many.next.as_ref().map(|it| Pager::new(it, self.many));
        session.begin_page();
        let mut call = Call::new(session, self.operation.name(), &deadline);
        self.name_files(&mut call, job, pager.as_ref());
        match job.entry.address() {
            Ok(address) => attempts.run(&mut call, Some(&address)),
            Err(error) => call.fail(error),
        }
        if let Some(pager) = &mut pager {
            self.read_next_pages(&mut call, job, pager, &attempts);
        }
        let is_new = self.follow_links(&mut call, job).unwrap_or_else(|error| {
            call.fail(error);
            true
        });

        let save = save_rule(&call, self.operation);
        self.leave_page(&mut call);
        if is_new {
            let result = call.result.start_again();
            self.report(&call, job, result, save, pager.map(|pager| pager.number));
        }
    }

    /// Reports each page of a pager but the last, whose result stays in the call.
    fn read_next_pages(
        &self,
        call: &mut Call<'_>,
        job: &Job,
        pager: &mut Pager<'_>,
        attempts: &Attempts<'_>,
    ) {
        while let Some(turn) = pager.turn(call) {
            let save = save_rule(call, self.operation);
            if !self.report(call, job, turn.earlier, save, Some(pager.number - 1)) {
                return;
            }
            self.name_files(call, job, Some(pager));
            let read = |call: &mut Call<'_>| {
                turn.outcome?;
                call.await_arrival()?;
                operations::run(call, self.operation, None)
            };
            // Only a page that has a URL of its own can be asked for again.
            attempts.run_from(call, read, |call| {
                let url = current_url(call).filter(|url| url.as_str() != turn.earlier_url);
                url.map(Address)
            });
        }
    }

    /// Keeps the files that one page's steps name apart from those of the other pages.
    fn name_files(&self, call: &mut Call<'_>, job: &Job, pager: Option<&Pager<'_>>) {
        let suffix = match pager {
            Some(pager) if self.many.urls.is_some() => format!("{}-{}", job.index, pager.number),
            Some(pager) => pager.number.to_string(),
            None => job.index.to_string(),
        };
        call.session.set_file_suffix(&suffix, &call.needs);
    }

    /// Queues the links that `--follow` allows. Returns false if the page has been read before.
    fn follow_links(&self, call: &mut Call<'_>, job: &Job) -> Result<bool> {
        let has_page = !call.result.has_failed() && call.result.fields.download.is_none();
        let Some(crawl) = self.crawl.as_ref().filter(|_| has_page) else {
            return Ok(true);
        };
        let Some(tabs) = call.session.tabs_with_page() else {
            return Ok(true);
        };
        let deadline = call.step_deadline();
        let content = tabs.page(&deadline).content();
        let Some(url) = content.page_address()? else {
            return Ok(true);
        };
        if !lock(crawl).arrive(job, &url) {
            return Ok(false);
        }
        let links = content.link_addresses()?;
        let links = lock(crawl).candidates(job, &url, links, self.many);
        if links.is_empty() {
            return Ok(true);
        }
        if let Some(limit) = self.many.max_depth.filter(|limit| job.depth >= *limit) {
            lock(crawl).note_left_out(&format!("--max-depth {limit} was reached"), &links);
            return Ok(true);
        }
        let robots = self.robots.rules_for(call, &url, self.many)?;
        let jobs = lock(crawl).follow(job, links, robots.as_deref(), self.many);
        let mut queue = lock(&self.queue);
        for job in jobs {
            queue.push(job);
        }
        if let Some(robots) = &robots {
            queue.slow_down(url.host_str().unwrap_or_default(), crawl_delay(robots));
        }
        Ok(true)
    }

    /// Keeps the page's tab for the next page if it can be reused, and otherwise closes it. Steps
    /// leave routes, emulation and recordings in a tab, so theirs is never reused.
    fn leave_page(&self, call: &mut Call<'_>) {
        let is_plain_read = !matches!(self.operation, Operation::Execute(_));
        if self.many.shares_context() && is_plain_read && !call.result.has_failed() {
            call.leave_browser_running();
            if call.session.keep_tab() {
                return;
            }
        }
        let ended = call.end_browser();
        call.result.add_cleanup(ended);
    }

    /// Finishes a page's result and hands it on. Returns false if no more are wanted.
    fn report(
        &self,
        call: &Call<'_>,
        job: &Job,
        mut result: ResultBuilder,
        save: Save,
        page: Option<u32>,
    ) -> bool {
        result.fields.list_entry = Some(ListEntry {
            index: job.index,
            input: job.entry.input.clone(),
            page,
            depth: self.crawl.as_ref().map(|_| job.depth),
        });
        // The lock keeps the lines in the order of their warnings.
        let mut crawl = self.crawl.as_ref().map(lock);
        if let Some(crawl) = &mut crawl {
            result
                .fields
                .warnings
                .extend(crawl.take_warnings(job, self.many));
        }
        let wants_more = (self.report)(result.finish(call.settings(), call.session.output(), save));
        if !wants_more {
            lock(&self.queue).close();
        }
        wants_more
    }
}

fn current_url(call: &Call<'_>) -> Option<Url> {
    let page = call.session.tabs()?.page(call.deadline);
    page.navigation().last_url().parse().ok()
}
