//! Reads a site's robots.txt. The browser fetches it, so the proxy, the headers, the login and the
//! guardrails apply as they do to a page.

use std::collections::HashMap;
use std::fs;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use robotxt::Robots;
use url::Url;

use super::options::ManyPages;
use crate::deadline::{Deadline, lock};
use crate::engine::browser_session::{BrowserSession, PageNeeds};
use crate::engine::call::Call;
use crate::error::{Error, Result};
use crate::page::{Address, LoadState, Page};

/// The name that a robots.txt can give rules for.
const AGENT: &str = "browse";

/// The longest `Crawl-delay` that is obeyed. A longer one counts as this.
const MAX_CRAWL_DELAY: Duration = Duration::from_secs(300);

/// One site's rules, which the first worker to need them fetches for all.
type SiteRules = Arc<OnceLock<Result<Arc<Robots>>>>;

/// The rules of each origin.
#[derive(Default)]
pub struct RobotsCache(Mutex<HashMap<String, SiteRules>>);

impl RobotsCache {
    /// Returns the rules of a page's site, or `None` where robots.txt does not apply.
    pub fn rules_for(
        &self,
        call: &mut Call<'_>,
        page: &Url,
        many: &ManyPages,
    ) -> Result<Option<Arc<Robots>>> {
        if many.ignore_robots || !page.scheme().starts_with("http") {
            return Ok(None);
        }
        let origin = page.origin().ascii_serialization();
        let rules = Arc::clone(lock(&self.0).entry(origin).or_default());
        let rules = rules.get_or_init(|| {
            call.deadline.pause(many.delay())?;
            let robots = fetch(call.session.fork(), page, call.deadline)?;
            if crawl_delay(&robots) > many.delay() {
                let seconds = crawl_delay(&robots).as_secs_f32();
                call.result.warn(format!(
                    "robots.txt asks for a pause of {seconds} s between pages"
                ));
            }
            Ok(Arc::new(robots))
        });
        rules.clone().map(Some)
    }
}

/// Returns the pause that a site asks for between its pages.
pub fn crawl_delay(robots: &Robots) -> Duration {
    robots
        .crawl_delay()
        .unwrap_or_default()
        .min(MAX_CRAWL_DELAY)
}

/// Fetches the rules of a page's site. `session` is a fork that has no tab yet.
fn fetch(mut session: BrowserSession, page: &Url, call: &Deadline) -> Result<Robots> {
    let mut address = Address(page.clone());
    address.0.set_path("/robots.txt");
    address.0.set_query(None);
    address.0.set_fragment(None);
    let deadline = session.launch_and_step_deadline(call);
    let tabs = session.start(&PageNeeds::default(), None, call)?;
    let text = read(tabs.page(&deadline), &address).map_err(|mut error| {
        // What went wrong is not the page's fault, and `--retries` must not read the page again.
        error.cause = None;
        error.details = Box::default();
        error
            .context("no link was followed, because the site's robots.txt could not be read")
            .hint("Try again later. If the site is your own, pass --ignore-robots.")
    })?;
    Ok(Robots::parse(&text, AGENT))
}

/// Returns the file's content. As RFC 9309 says, a file that is missing or refused has no rules,
/// while a server that fails may have some.
fn read(page: Page<'_>, address: &Address) -> Result<Vec<u8>> {
    let opened = page.navigation().open(address, Some(LoadState::Load));
    page.navigation().check_available()?;
    let status = match &opened {
        Ok(visit) => visit.status,
        Err(error) => error.details.status,
    };
    if status.is_some_and(|status| status >= 400) {
        return Ok(Vec::new());
    }
    if let Some(file) = opened?.file {
        let content = fs::read(&file).map_err(|cause| Error::io("read", &file, cause))?;
        fs::remove_file(&file).map_err(|cause| Error::io("remove", &file, cause))?;
        return Ok(content);
    }
    let text = match page.content().document_type()?.source {
        Some(source) => source,
        // The file was served as HTML, and the browser has put tags around its lines.
        None => page.content().html()?.replace(['<', '>'], "\n"),
    };
    Ok(text.into())
}
