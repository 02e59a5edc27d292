//! Chooses the links that `--follow` reads: those of the same origin that match, each once.

use std::collections::{HashMap, HashSet};

use robotxt::Robots;
use url::Url;

use super::options::ManyPages;
use super::queue::Job;
use super::url_list::Entry;
use crate::error::shorten;
use crate::formats::Glob;

/// What a crawl has seen so far.
#[derive(Default)]
pub struct Crawl {
    /// The pages that have been queued or forbidden, by [`page_key`].
    seen: HashSet<String>,
    /// The pages that have been read, by the key of the URL that they ended on.
    read: HashSet<String>,
    /// The crawl from each given URL, by that URL's index.
    starts: HashMap<usize, Start>,
    next_index: usize,
    /// The warnings that the next line is to carry.
    notes: Vec<String>,
}

struct Start {
    /// The page that the given URL ended on, which sets the origin.
    url: Url,
    page_count: u32,
    has_reached_limit: bool,
}

impl Crawl {
    pub fn new(given: &[Entry]) -> Self {
        let addresses = given.iter().flat_map(Entry::address);
        Self {
            seen: addresses.map(|address| page_key(&address.0)).collect(),
            next_index: given.len(),
            ..Self::default()
        }
    }

    /// Notes the URL that a job ended on. Returns false if that page has been read already.
    pub fn arrive(&mut self, job: &Job, url: &Url) -> bool {
        let key = page_key(url);
        self.seen.insert(key.clone());
        if !self.read.insert(key) {
            let (input, url) = (shorten(&job.entry.input, 200), shorten(url.as_str(), 200));
            self.notes.push(format!(
                "{input} has no result of its own, because it led to {url}, which has been read"
            ));
            return false;
        }
        self.starts.entry(job.start).or_insert_with(|| Start {
            url: url.clone(),
            page_count: 1,
            has_reached_limit: false,
        });
        true
    }

    /// Returns the links of a job's page that match and are new. A page that has redirected to
    /// another origin gives none.
    pub fn candidates(&self, job: &Job, url: &Url, links: Vec<Url>, many: &ManyPages) -> Vec<Url> {
        let mut found = Vec::new();
        if !is_same_origin(url, &self.starts[&job.start].url) {
            return found;
        }
        for mut link in links {
            if !has_route_fragment(&link) {
                link.set_fragment(None);
            }
            let matches = |globs: &[Glob]| globs.iter().any(|it| it.matches(link.as_str()));
            if is_same_origin(&link, url)
                && matches(&many.follow)
                && !matches(&many.exclude)
                && !self.seen.contains(&page_key(&link))
            {
                found.push(link);
            }
        }
        found
    }

    /// Returns the jobs for those links that robots.txt and the limits allow.
    pub fn follow(
        &mut self,
        job: &Job,
        links: Vec<Url>,
        robots: Option<&Robots>,
        many: &ManyPages,
    ) -> Vec<Job> {
        let (mut jobs, mut forbidden) = (Vec::new(), Vec::new());
        let Some(start) = self.starts.get_mut(&job.start) else {
            return jobs;
        };
        for link in links {
            let key = page_key(&link);
            if self.seen.contains(&key) {
                continue;
            }
            if robots.is_some_and(|robots| !robots.is_url_allowed(&link)) {
                forbidden.push(link);
            } else if start.page_count >= many.max_pages() {
                start.has_reached_limit = true;
                continue;
            } else {
                start.page_count += 1;
                jobs.push(Job {
                    index: self.next_index,
                    entry: Entry::of(link.into()),
                    start: job.start,
                    depth: job.depth + 1,
                });
                self.next_index += 1;
            }
            self.seen.insert(key);
        }
        if !forbidden.is_empty() {
            self.note_left_out("robots.txt forbids them", &forbidden);
        }
        jobs
    }

    /// Notes that some links of the current page are not followed.
    pub fn note_left_out(&mut self, reason: &str, links: &[Url]) {
        let count = links.iter().collect::<HashSet<_>>().len();
        let example = shorten(links[0].as_str(), 200);
        self.notes.push(format!(
            "Links were not followed, because {reason}: {count}, such as {example}"
        ));
    }

    /// Returns the warnings for a job's line. Once `--max-pages` is reached every line says so, and
    /// with that the last one.
    pub fn take_warnings(&mut self, job: &Job, many: &ManyPages) -> Vec<String> {
        let mut warnings = self.take_notes();
        if self
            .starts
            .get(&job.start)
            .is_some_and(|start| start.has_reached_limit)
        {
            warnings.push(format!(
                "--max-pages {} was reached, and the site has more pages that match",
                many.max_pages()
            ));
        }
        warnings
    }

    /// Returns the warnings that no line has carried yet.
    pub fn take_notes(&mut self) -> Vec<String> {
        std::mem::take(&mut self.notes)
    }
}

/// All files count as one origin, so that a folder of HTML can be followed.
fn is_same_origin(one: &Url, other: &Url) -> bool {
    one.origin() == other.origin() || (one.scheme() == "file" && other.scheme() == "file")
}

/// Returns true if the fragment names a view of a single-page app, and not a place in the page.
fn has_route_fragment(url: &Url) -> bool {
    url.fragment()
        .is_some_and(|fragment| fragment.len() > 1 && fragment.starts_with(['/', '!']))
}

/// Returns a text that is the same for the usual spellings of one page's URL.
fn page_key(url: &Url) -> String {
    let mut key = url.clone();
    if !has_route_fragment(url) {
        key.set_fragment(None);
    }
    if url.query() == Some("") {
        key.set_query(None);
    }
    if let Some(folder) = url.path().strip_suffix("/index.html") {
        key.set_path(&format!("{folder}/"));
    }
    key.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_has_one_key_and_a_view_of_an_app_its_own() {
        let key = |url: &str| page_key(&format!("http://a.test{url}").parse().unwrap());
        for same in ["/d/#top", "/d/?", "/d/index.html", "/d/#/"] {
            assert_eq!(key(same), key("/d/"), "{same}");
        }
        for other in ["/d/?p=2", "/d/#/intro", "/d/#!intro", "/d/myindex.html"] {
            assert_ne!(key(other), key("/d/"), "{other}");
        }
    }
}
