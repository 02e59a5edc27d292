//! `--urls`: many pages in one browser, each in a context of its own.

use std::collections::{HashMap, VecDeque};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::json;

use super::running_browser::Pool;
use super::{Engine, Operation, Response};
use crate::deadline;
use crate::deadline::{Deadline, lock};
use crate::error::{Error, Result, shorten};
use crate::page::Address;

#[derive(Debug, clap::Args)]
pub struct Many {
    /// A file of URLs, one a line; - is stdin. Each gets a result on a line of its own, with its `index`. Without a FILE it is --link-urls
    #[arg(long, value_name = "FILE", conflicts_with_all = ["address", "url"])]
    pub urls: Option<PathBuf>,
    /// How many pages are open at once [default: 4]
    #[arg(long, value_name = "N", requires = "urls", value_parser = clap::value_parser!(u16).range(1..=64))]
    jobs: Option<u16>,
    /// How many of them may be on one host [default: 4]
    #[arg(long, value_name = "N", requires = "urls", value_parser = clap::value_parser!(u16).range(1..))]
    per_host: Option<u16>,
    /// The URLs as written, once the way in has read them.
    #[arg(skip)]
    pub list: Vec<String>,
}

impl Many {
    pub fn read_list(&mut self, text: &str, source: &str) -> Result<()> {
        self.list = text.lines().filter_map(entry).map(Into::into).collect();
        if self.list.is_empty() {
            Err(Error::invalid(format!("{source} has no URLs")))
        } else {
            Ok(())
        }
    }
}

/// A line's URL, without a comment or the quotes that `jq` and spreadsheets put around it.
fn entry(line: &str) -> Option<&str> {
    let end = line.match_indices('#').find(|(at, _)| {
        line[..*at]
            .chars()
            .next_back()
            .is_none_or(char::is_whitespace)
    });
    let url = line[..end.map_or(line.len(), |(at, _)| at)]
        .trim_matches(|edge: char| edge.is_whitespace() || edge == '\u{feff}');
    Some(
        url.strip_prefix('"')
            .and_then(|url| url.strip_suffix('"'))
            .unwrap_or(url),
    )
    .filter(|url| !url.trim_matches([',', ';']).is_empty())
}

/// A URL's parser drops tabs, which would join a row's columns into another URL.
fn address(entry: &str) -> Result<Address> {
    if entry.contains('\t') {
        return Err(Error::invalid(format!(
            "{:?} has a tab in it, so it is more than a URL",
            shorten(entry, 200)
        ))
        .hint("Give one column, as `cut -f1` does."));
    }
    entry.parse().map_err(Error::invalid)
}

struct Job {
    index: usize,
    address: Result<Address>,
    host: String,
}

struct Queue {
    waiting: VecDeque<Job>,
    open: HashMap<String, u16>,
    per_host: u16,
}

impl Queue {
    /// The first job whose host has room. `Some(None)`: there are no more.
    fn take(&mut self) -> Option<Option<Job>> {
        if self.waiting.is_empty() {
            return Some(None);
        }
        let at = self.waiting.iter().position(|job| {
            job.host.is_empty()
                || self
                    .open
                    .get(&job.host)
                    .is_none_or(|open| *open < self.per_host)
        })?;
        let job = self.waiting.remove(at)?;
        *self.open.entry(job.host.clone()).or_default() += 1;
        Some(Some(job))
    }
}

impl Engine {
    /// Gives each page's result to `report` as it finishes, until that returns false. An error is the whole call's.
    pub fn run_many(
        mut self,
        operation: &Operation,
        many: &Many,
        report: impl Fn(Response) -> bool + Sync,
    ) -> Result<()> {
        let call = self.call_deadline();
        self.check(operation)?;
        self.share_login(&call)?;
        self.pool = Some(Arc::new(Pool::default()));
        let job = |(index, text): (usize, &String)| {
            let address = address(text);
            let host = address
                .as_ref()
                .ok()
                .and_then(|address| address.0.host_str())
                .unwrap_or_default()
                .to_owned();
            Job {
                index,
                address,
                host,
            }
        };
        let waiting = many.list.iter().enumerate().map(job).collect();
        let queue = Mutex::new(Queue {
            waiting,
            open: HashMap::new(),
            per_host: many.per_host.unwrap_or(4),
        });
        // Past the deadline every page still gets its line, so only a signal ends this wait.
        let patient = Deadline::call(Duration::MAX);
        let work = || {
            while let Ok(Some(Job {
                index,
                address,
                host,
            })) = patient.wait(|| lock(&queue).take())
            {
                let mut response = Response::new(operation.name());
                response.set("index", index.into());
                response.set("input", json!(many.list[index]));
                let wanted = report(self.sibling().run_page(
                    operation,
                    address.map(Some),
                    &call.step(Duration::MAX),
                    response,
                ));
                let mut queue = lock(&queue);
                queue.open.entry(host).and_modify(|open| *open -= 1);
                if !wanted {
                    queue.waiting.clear();
                }
                drop(queue);
                deadline::notify_waiters();
            }
        };
        std::thread::scope(|scope| {
            (0..usize::from(many.jobs.unwrap_or(4)).min(many.list.len()))
                .for_each(|_| drop(scope.spawn(work)))
        });
        Ok(())
    }

    /// A context cannot open a profile's folder, so each is given its cookies and localStorage.
    fn share_login(&mut self, call: &Deadline) -> Result<()> {
        if self.settings.profile.is_some() {
            self.settings.read_only = true;
            let step = call.step(
                self.settings
                    .timeout()
                    .saturating_add(self.settings.launch_timeout()),
            );
            self.state = Some(
                self.tabs(call)?
                    .page(&step)
                    .storage()
                    .storage_state()?
                    .into(),
            );
            (self.running, self.settings.profile) = (None, None);
        }
        Ok(())
    }

    /// An engine for one page of the list.
    fn sibling(&self) -> Self {
        Self {
            state: self.state.clone(),
            pool: self.pool.clone(),
            ..Self::new(self.settings.clone(), self.output.mask().clone())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_may_have_comments_blanks_and_quotes() {
        let text = "# shops\n\n a.test/#top \n\"b.test\"\n  # none\nc.test\t# the third\n,,";
        assert_eq!(
            text.lines().filter_map(entry).collect::<Vec<_>>(),
            ["a.test/#top", "b.test", "c.test"]
        );
    }
}
