//! The flags that make one call read many pages. Their doc comments are their help text.

use std::path::PathBuf;
use std::time::Duration;

use clap::{ArgGroup, Args, value_parser};

use super::url_list::{Entry, read_list};
use crate::error::Result;
use crate::formats::Glob;
use crate::page::Target;

const HEADING: &str = "Many pages";

const DEFAULT_JOBS: u16 = 4;
const DEFAULT_PER_HOST: u16 = 4;
const DEFAULT_MAX_PAGES: u32 = 100;

#[derive(Debug, Args)]
#[command(group = ArgGroup::new("many").args(["urls", "next", "follow"]).multiple(true))]
#[command(group = ArgGroup::new("onward").args(["next", "follow"]))]
pub struct ManyPages {
    /// A file of URLs, one a line or in a column of a CSV; - is stdin. Each URL's result is printed
    /// on its own line, with its `index`. Without a FILE, --urls is short for --link-urls
    #[arg(long, value_name = "FILE", conflicts_with_all = ["address", "url"], help_heading = HEADING)]
    pub urls: Option<PathBuf>,
    /// Click this after each page, and read the page that it leads to. Stop when the target is
    /// gone, is disabled, or leads to a page that has been read
    #[arg(long, value_name = "TARGET", help_heading = HEADING)]
    pub(super) next: Option<Target>,
    /// Also read each linked page of the same origin whose URL matches, such as '/docs/**'. May be
    /// repeated
    #[arg(long, value_name = "GLOB", help_heading = HEADING)]
    pub(super) follow: Vec<Glob>,
    /// Do not follow a link whose URL matches. May be repeated
    #[arg(long, value_name = "GLOB", requires = "follow", help_heading = HEADING)]
    pub(super) exclude: Vec<Glob>,
    /// Follow at most this many links in a row from the first page [default: no limit]
    #[arg(long, value_name = "N", requires = "follow", help_heading = HEADING)]
    pub(super) max_depth: Option<u32>,
    /// Also follow the links that the site's robots.txt forbids
    #[arg(long, requires = "follow", help_heading = HEADING)]
    pub(super) ignore_robots: bool,
    /// The most pages that --next or --follow reads for each URL that you give [default: 100]
    #[arg(long, value_name = "N", requires = "onward", help_heading = HEADING)]
    #[arg(value_parser = value_parser!(u32).range(1..))]
    max_pages: Option<u32>,
    /// Let the pages share cookies, cache and tabs, which is quicker. --next and --follow imply it
    #[arg(long, requires = "many", help_heading = HEADING)]
    shared_context: bool,
    /// How many pages are open at once [default: 4]
    #[arg(long, value_name = "N", requires = "many", help_heading = HEADING)]
    #[arg(value_parser = value_parser!(u16).range(1..=64))]
    jobs: Option<u16>,
    /// How many open pages may be on the same host [default: 4]
    #[arg(long, value_name = "N", requires = "many", help_heading = HEADING)]
    #[arg(value_parser = value_parser!(u16).range(1..))]
    per_host: Option<u16>,
    /// Read one page of a host at a time, and wait this long before the next
    #[arg(long, value_name = "MS", requires = "many", help_heading = HEADING)]
    delay: Option<u32>,
    /// Try a page up to N more times after a network failure, a crash, or a status of 429 or 5xx. A
    /// page that has sent a POST or another write is never tried again
    #[arg(long, value_name = "N", help_heading = HEADING)]
    #[arg(value_parser = value_parser!(u32).range(..=100))]
    pub retries: Option<u32>,
    /// The URLs of `--urls`, once the front end has read them.
    #[arg(skip)]
    pub(super) entries: Vec<Entry>,
}

impl ManyPages {
    /// Takes the URLs from the text of a list. `source` names the list in an error.
    pub fn read_list(&mut self, text: &str, source: &str) -> Result<()> {
        self.entries = read_list(text, source)?;
        Ok(())
    }

    /// Returns the flag that makes the call print a line for each page, if one was given.
    pub fn flag(&self) -> Option<&'static str> {
        if self.urls.is_some() {
            Some("--urls")
        } else if self.next.is_some() {
            Some("--next")
        } else if !self.follow.is_empty() {
            Some("--follow")
        } else {
            None
        }
    }

    /// Returns how many pages there will be, if that is known beforehand.
    pub fn page_count(&self) -> Option<usize> {
        (!self.goes_onward()).then_some(self.entries.len())
    }

    pub fn follows_links(&self) -> bool {
        !self.follow.is_empty()
    }

    fn goes_onward(&self) -> bool {
        self.next.is_some() || self.follows_links()
    }

    pub(super) fn shares_context(&self) -> bool {
        self.shared_context || self.goes_onward()
    }

    pub(super) fn max_pages(&self) -> u32 {
        self.max_pages.unwrap_or(DEFAULT_MAX_PAGES)
    }

    pub(super) fn jobs(&self) -> usize {
        self.jobs.unwrap_or(DEFAULT_JOBS).into()
    }

    pub(super) fn per_host(&self) -> usize {
        self.per_host.unwrap_or(DEFAULT_PER_HOST).into()
    }

    pub(super) fn delay(&self) -> Duration {
        Duration::from_millis(self.delay.unwrap_or(0).into())
    }
}
