//! Clicks through the pages of `--next`, and tells when there are no more.

use std::collections::HashSet;
use std::time::Duration;

use super::options::ManyPages;
use crate::engine::call::Call;
use crate::engine::result_builder::ResultBuilder;
use crate::error::Result;
use crate::page::{Click, NextControl, Page, Target};

/// How long a page that has settled may still take to change after the click.
const CHANGE_TIMEOUT: Duration = Duration::from_secs(3);

/// How often it is looked at meanwhile.
const CHANGE_INTERVAL: Duration = Duration::from_millis(100);

pub struct Pager<'a> {
    target: &'a Target,
    many: &'a ManyPages,
    /// The number of the current page, from 1.
    pub number: u32,
    fingerprints: HashSet<u64>,
    urls: HashSet<String>,
}

/// A click that has led to another page, or has failed.
pub struct Turn {
    /// The result of the page that was left.
    pub earlier: ResultBuilder,
    pub earlier_url: String,
    pub outcome: Result<()>,
}

/// The page before the click.
struct Departure {
    control: Target,
    /// Where the control leads, if it is a link.
    link: Option<String>,
    url: String,
    fingerprint: u64,
}

enum Arrival {
    New,
    Seen,
    Unchanged,
}

impl<'a> Pager<'a> {
    pub fn new(target: &'a Target, many: &'a ManyPages) -> Self {
        Self {
            target,
            many,
            number: 1,
            fingerprints: HashSet::new(),
            urls: HashSet::new(),
        }
    }

    /// Goes on from the page that the call has read. Returns `None` if that was the last one.
    /// Otherwise the call has a new result, for the page that the click has led to.
    pub fn turn(&mut self, call: &mut Call<'_>) -> Option<Turn> {
        if call.result.has_failed() {
            return None;
        }
        let departure = self.depart(call).unwrap_or_else(|error| {
            call.fail(error.context("--next"));
            None
        })?;
        call.leave_browser_running();
        let mut earlier = call.result.start_again();
        let outcome = match self.click(call, &departure) {
            Ok(Arrival::New) => Ok(()),
            Err(error) => Err(error.context("--next")),
            Ok(arrival) => {
                if matches!(arrival, Arrival::Unchanged) {
                    earlier.warn(format!(
                        "Clicking {} changed nothing, so this is assumed to be the last page",
                        self.target
                    ));
                }
                // What the click caused belongs to no page.
                call.leave_browser_running();
                call.result = earlier;
                return None;
            }
        };
        self.number += 1;
        Some(Turn {
            earlier,
            earlier_url: departure.url,
            outcome,
        })
    }

    /// Looks for the control to click. Returns `None` if the pager ends here.
    fn depart(&mut self, call: &mut Call<'_>) -> Result<Option<Departure>> {
        let deadline = call.step_deadline();
        let Some(tabs) = call.session.tabs_with_page() else {
            return Ok(None);
        };
        let page = tabs.page(&deadline);
        let (control, link) = match page.retry(|| page.content().next_control(self.target))? {
            NextControl::Enabled { target, url } => (target, url),
            NextControl::Disabled => return Ok(None),
            NextControl::Absent => {
                // An error page has no pager, and must not pass for the end of the list.
                page.navigation().check_available()?;
                if let Some(status @ 400..) = page.navigation().last_visit()?.status {
                    page.warn(format!("--next ended at a page with the status {status}"));
                } else if self.number == 1 {
                    let target = self.target;
                    page.warn(format!("--next: nothing that is visible matches {target}"));
                }
                return Ok(None);
            }
        };
        if self.number >= self.many.max_pages() {
            let limit = self.many.max_pages();
            page.warn(format!(
                "--max-pages {limit} was reached, and there is a next page"
            ));
            return Ok(None);
        }
        let departure = Departure {
            control,
            link,
            url: page.navigation().last_url(),
            fingerprint: page.content().fingerprint()?,
        };
        self.fingerprints.insert(departure.fingerprint);
        self.urls.insert(departure.url.clone());
        Ok(Some(departure))
    }

    fn click(&mut self, call: &mut Call<'_>, departure: &Departure) -> Result<Arrival> {
        call.deadline.pause(self.many.delay())?;
        let deadline = call.deadline.step(call.settings().navigation_timeout());
        let number = call.session.progress.first_step_number;
        let tabs = call.start_browser()?;
        tabs.enter_step(number);
        let page = tabs.page(&deadline);
        let document = page.navigation().document_number();
        page.mouse().click(&departure.control, Click::default())?;

        let waiting = deadline.step(CHANGE_TIMEOUT);
        loop {
            let fingerprint = settled_fingerprint(page)?;
            let url = page.navigation().last_url();
            let has_loaded = page.navigation().document_number() != document;
            // A page with a clock or a random advert never looks the same twice, but its URL does.
            // A pager that posts a form keeps one URL for all of its pages.
            let has_gone_to_url =
                url != departure.url || (has_loaded && departure.link.as_ref() == Some(&url));
            if has_gone_to_url && self.urls.contains(&url) {
                return Ok(Arrival::Seen);
            }
            if self.fingerprints.insert(fingerprint) {
                return Ok(Arrival::New);
            }
            // Within one document, what has been seen before may be a placeholder for the next page.
            if has_loaded || waiting.remaining().is_zero() {
                deadline.check()?;
                let has_changed = has_loaded || fingerprint != departure.fingerprint;
                return Ok(if has_changed {
                    Arrival::Seen
                } else {
                    Arrival::Unchanged
                });
            }
            page.pause(CHANGE_INTERVAL)?;
        }
    }
}

fn settled_fingerprint(page: Page<'_>) -> Result<u64> {
    page.navigation().settle_again()?;
    page.navigation().check_arrived()?;
    page.content().fingerprint()
}
