//! The operations that look at one page: `scrape`, `snapshot` and `screenshot`.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::request::{Format, Scrape, Screenshot, Snapshot};
use super::{Engine, Response};
use crate::commands::Handler;
use crate::deadline::Deadline;
use crate::error::{Code, Error, Result};
use crate::page::extract::{DocumentType, Region};
use crate::page::{Address, Page, Presence, Visit};

/// What `scrape` found at a URL.
enum Scraped {
    Outline {
        text: String,
        elements: usize,
        interactive: usize,
        source: Option<String>,
    },
    Content(String),
    Data(Value),
    File(PathBuf),
}

fn read_for(scrape: &Scrape, page: Page<'_>, document_type: &mut DocumentType) -> Result<Scraped> {
    let (target, format) = (scrape.view.selector.as_ref(), scrape.format());
    if let Some(schema) = &scrape.schema {
        return page
            .retry(|| page.content().region(target)?.data(schema))
            .map(Scraped::Data);
    }
    if document_type.is_file && target.is_none() {
        return page.content().save_document().map(Scraped::File);
    }
    let content = |read: fn(&Region<'_>, bool) -> Result<String>| {
        page.retry(|| read(&page.content().region(target)?, scrape.main))
    };
    Ok(
        match (
            document_type.source.take().filter(|_| target.is_none()),
            format,
        ) {
            (Some(source), Format::Snapshot) => {
                let text = format!(
                    "[text] {}",
                    source.split_whitespace().collect::<Vec<_>>().join(" ")
                );
                Scraped::Outline {
                    text,
                    elements: 1,
                    interactive: 0,
                    source: Some(source),
                }
            }
            (Some(source), _) => Scraped::Content(source),
            (None, Format::Markdown) => {
                Scraped::Content(content(|region, main| region.markdown(main))?)
            }
            (None, Format::Text) => Scraped::Content(content(|region, main| region.text(main))?),
            (None, Format::Html) => Scraped::Content(content(|region, main| region.html(main))?),
            (None, Format::Snapshot) => {
                let found = page.snapshots().snapshot(&scrape.view)?;
                Scraped::Outline {
                    text: found.text,
                    elements: found.element_count,
                    interactive: found.interactive_count,
                    source: None,
                }
            }
        },
    )
}

fn give_file(file: &Path, visit: &Visit, response: &mut Response) {
    response.summary = format!("Downloaded {} to {}", visit.url, file.display());
    response.set("file", file.to_string_lossy().into());
}

fn not_a_page(url: &str, file: &Path) -> Error {
    let message = format!(
        "{url} is a download, not a page; it was saved as {}",
        file.display()
    );
    Error::new(Code::NavigationFailed, message).with_file(file)
}

impl Engine {
    /// Opens the call's URL, which is no step, and waits for `--wait-for`.
    pub(super) fn open(&mut self, address: &Address, deadline: &Deadline) -> Result<Visit> {
        self.settings.policy.check_address(address)?;
        self.settings.policy.origins().check(address.0.as_str())?;
        let (loading, number) = (self.settings.navigation_timeout(), self.first_number);
        self.closed = false;
        let tabs = self.tabs_to_open(Some(address), deadline)?;
        tabs.enter_step(number);
        let visit = tabs
            .page(&deadline.step(loading))
            .navigation()
            .open(address, None)?;
        if visit.file.is_none() {
            self.await_wanted(deadline)?;
        }
        Ok(visit)
    }

    pub(super) fn await_wanted(&mut self, deadline: &Deadline) -> Result<()> {
        let Some(target) = self.settings.wait_for.clone() else {
            return Ok(());
        };
        let step = deadline.step(self.settings.timeout());
        let found = self
            .tabs(deadline)?
            .page(&step)
            .targets()
            .wait_for(&target, Presence::Visible);
        found.map(drop).map_err(|error| error.context("--wait-for"))
    }

    /// Opens the page, or stays on the current one, and lets `read` add to the response. Gives where the tab ended up, and what `read` gave.
    fn look<T>(
        &mut self,
        address: Option<&Address>,
        deadline: &Deadline,
        read: impl FnOnce(Page<'_>) -> Result<T>,
    ) -> Result<(Visit, T)> {
        match address
            .map(|address| self.open(address, deadline))
            .transpose()?
        {
            Some(Visit {
                url,
                file: Some(file),
                ..
            }) => Err(not_a_page(&url, &file)),
            _ => self.read_page(deadline, read),
        }
    }

    fn read_page<T>(
        &mut self,
        deadline: &Deadline,
        read: impl FnOnce(Page<'_>) -> Result<T>,
    ) -> Result<(Visit, T)> {
        let (step, number) = (deadline.step(self.settings.timeout()), self.first_number);
        let tabs = self.tabs(deadline)?;
        tabs.enter_step(number);
        let page = tabs.page(&step);
        page.navigation().settle_before_read()?;
        page.navigation().check_arrived()?;
        let found = read(page)?;
        let visit = page.navigation().last_visit()?;
        self.conclude(deadline)?;
        Ok((visit, found))
    }

    pub(super) fn scrape(
        &mut self,
        scrape: &Scrape,
        address: Option<&Address>,
        deadline: &Deadline,
        response: &mut Response,
    ) -> Result<()> {
        let opened = address
            .map(|address| self.open(address, deadline))
            .transpose()?
            .unwrap_or_default();
        if let Some(file) = &opened.file {
            if scrape.schema.is_some() || scrape.view.selector.is_some() {
                return Err(not_a_page(&opened.url, file));
            }
            response.set("stats", json!(opened));
            give_file(file, &opened, response);
            return self.conclude(deadline);
        }
        let (visit, (document_type, found)) = self.read_page(deadline, |page| {
            let mut document_type = page.content().document_type()?;
            let found = read_for(scrape, page, &mut document_type)?;
            Ok((document_type, found))
        })?;
        let mut stats = json!(visit);
        if document_type.content_type != "text/html" {
            stats["content_type"] = document_type.content_type.into();
        }
        let count = match found {
            Scraped::File(file) => {
                give_file(&file, &visit, response);
                None
            }
            Scraped::Data(data) => {
                response.set("data", data);
                Some("data extracted".into())
            }
            Scraped::Content(content) => {
                let length = content.chars().count();
                response
                    .warnings
                    .extend((length == 0).then(|| "There is no text to read".into()));
                response.set_text("content", content);
                Some(format!("{length} characters"))
            }
            Scraped::Outline {
                text,
                elements,
                interactive,
                source,
            } => {
                (stats["element_count"], stats["interactive_count"]) =
                    (elements.into(), interactive.into());
                response.set_text("snapshot", text);
                source
                    .into_iter()
                    .for_each(|source| response.set_text("content", source));
                Some(format!("{elements} elements found"))
            }
        };
        if let Some(count) = count {
            response.summary = format!("Scraped {} - {count}", visit.url);
        }
        response.set("stats", stats);
        Ok(())
    }

    pub(super) fn snapshot(
        &mut self,
        snapshot: &Snapshot,
        address: Option<&Address>,
        deadline: &Deadline,
        response: &mut Response,
    ) -> Result<()> {
        let (visit, snapshot) = self.look(address, deadline, |page| {
            page.snapshots().snapshot(&snapshot.view)
        })?;
        response.summary = format!(
            "Snapshot of {} - {} elements found",
            visit.url, snapshot.element_count
        );
        let mut stats = json!(visit);
        (stats["element_count"], stats["interactive_count"]) = (
            snapshot.element_count.into(),
            snapshot.interactive_count.into(),
        );
        response.set_text("snapshot", snapshot.text);
        response.set("stats", stats);
        Ok(())
    }

    pub(super) fn screenshot(
        &mut self,
        screenshot: &Screenshot,
        address: Option<&Address>,
        deadline: &Deadline,
        response: &mut Response,
    ) -> Result<()> {
        let (visit, outcome) =
            self.look(address, deadline, |page| screenshot.command().run(page))?;
        response.summary = format!("Screenshot of {}", visit.url);
        response.output_file = outcome.file;
        for (key, value) in outcome.value.iter().filter_map(Value::as_object).flatten() {
            match value.as_str().filter(|_| key == "snapshot") {
                Some(legend) => response.set_text(key, legend.into()),
                None => response.set(key, value.clone()),
            }
        }
        response.set("stats", json!(visit));
        Ok(())
    }
}
