//! The operations that read one page: `scrape`, `snapshot` and `screenshot`.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::call::Call;
use super::request::{Format, Scrape, Screenshot, Snapshot};
use super::result::{Download, Picture, Stats};
use super::result_builder::path_text;
use crate::commands::{Command, StepValue};
use crate::error::{Code, Error, Result};
use crate::page::{Address, Page, Visit};
use crate::page::{DocumentType, Region};

/// The longest plain-text document that is given in the outline as well as in `content`.
const MAX_REPEATED_CHARS: usize = 200;

/// What `scrape` found on a page.
enum Scraped {
    Outline {
        text: String,
        element_count: usize,
        interactive_count: usize,
        /// The text of a document that is not HTML, such as JSON.
        source: Option<String>,
    },
    Content(String),
    Data(Value),
    /// The document cannot be read as text, so it was saved.
    File(PathBuf),
}

pub fn scrape(call: &mut Call<'_>, scrape: &Scrape, address: Option<&Address>) -> Result<()> {
    if let Some(address) = address {
        let mut visit = call.open(address)?;
        if let Some(file) = visit.file.take() {
            if scrape.schema.is_some() || scrape.view.selector.is_some() {
                return Err(not_a_page(&visit.url, &file));
            }
            call.result.fields.summary = Some(download_summary(&visit.url, &file));
            call.result.fields.download = Some(Download {
                stats: visit.into(),
                file: path_text(&file),
            });
            return call.settle();
        }
    }
    let (visit, (content_type, scraped, metadata)) = read_current_page(call, |page| {
        let document = page.content().document_type()?;
        let content_type = document.content_type.clone();
        let metadata = if scrape.metadata && !document.is_file {
            Some(page.content().metadata()?)
        } else {
            None
        };
        let scraped = read_content(scrape, page, document)?;
        Ok((content_type, scraped, metadata))
    })?;
    let mut stats = Stats::from(visit);
    if content_type != "text/html" {
        stats.content_type = Some(content_type);
    }

    let fields = &mut call.result.fields;
    let url = stats.url.clone();
    let summary = match scraped {
        Scraped::File(file) => {
            fields.page.file = Some(path_text(&file));
            download_summary(&url, &file)
        }
        Scraped::Data(data) => {
            fields.page.data = Some(data);
            format!("Scraped {url} - data extracted")
        }
        Scraped::Content(content) => {
            let length = content.chars().count();
            if length == 0 {
                fields.warnings.push("There is no text to read".into());
            }
            fields.page.content = Some(content);
            format!("Scraped {url} - {length} characters")
        }
        Scraped::Outline {
            text,
            element_count,
            interactive_count,
            source,
        } => {
            stats.element_count = Some(element_count);
            stats.interactive_count = Some(interactive_count);
            fields.page.snapshot = Some(text);
            fields.page.content = source;
            format!("Scraped {url} - {element_count} elements found")
        }
    };
    fields.summary = Some(summary);
    fields.page.metadata = metadata;
    fields.page.stats = Some(stats);
    Ok(())
}

fn read_content(scrape: &Scrape, page: Page<'_>, document: DocumentType) -> Result<Scraped> {
    let target = scrape.view.selector.as_ref();
    let mut collected_rows = page.content().scroll_through(target, &scrape.scrolling)?;
    // The links to follow are read later, and those of the collected rows count too.
    if let Some(rows) = collected_rows.take_if(|_| scrape.many.follows_links()) {
        rows.keep();
    }
    if let Some(schema) = &scrape.schema {
        let data = page.retry(|| page.content().region(target)?.data(schema))?;
        return Ok(Scraped::Data(data));
    }
    if target.is_none() {
        if document.is_file {
            return page.content().save_document().map(Scraped::File);
        }
        if let Some(source) = document.source {
            return Ok(from_source(source, scrape.format()));
        }
    }
    let content = |read: fn(&Region<'_>, bool) -> Result<String>| {
        page.retry(|| read(&page.content().region(target)?, scrape.main))
            .map(Scraped::Content)
    };
    match scrape.format() {
        Format::Markdown => content(|region, main| region.markdown(main)),
        Format::Text => content(|region, main| region.text(main)),
        Format::Html => content(|region, main| region.html(main)),
        Format::Snapshot => {
            let snapshot = page.snapshots().snapshot(&scrape.view)?;
            Ok(Scraped::Outline {
                text: snapshot.text,
                element_count: snapshot.element_count,
                interactive_count: snapshot.interactive_count,
                source: None,
            })
        }
    }
}

/// Presents a plain-text document. Its outline is one line, which does not repeat a long text.
fn from_source(source: String, format: Format) -> Scraped {
    if format != Format::Snapshot {
        return Scraped::Content(source);
    }
    let length = source.chars().count();
    let line = if length > MAX_REPEATED_CHARS {
        format!("({length} characters, given as `content`)")
    } else {
        source.split_whitespace().collect::<Vec<_>>().join(" ")
    };
    Scraped::Outline {
        text: format!("[text] {line}"),
        element_count: 1,
        interactive_count: 0,
        source: Some(source),
    }
}

pub fn snapshot(call: &mut Call<'_>, request: &Snapshot, address: Option<&Address>) -> Result<()> {
    open_page(call, address)?;
    let (visit, snapshot) =
        read_current_page(call, |page| page.snapshots().snapshot(&request.view))?;
    let fields = &mut call.result.fields;
    fields.summary = Some(format!(
        "Snapshot of {} - {} elements found",
        visit.url, snapshot.element_count
    ));
    fields.page.snapshot = Some(snapshot.text);
    fields.page.stats = Some(Stats {
        element_count: Some(snapshot.element_count),
        interactive_count: Some(snapshot.interactive_count),
        ..visit.into()
    });
    Ok(())
}

pub fn screenshot(
    call: &mut Call<'_>,
    request: &Screenshot,
    address: Option<&Address>,
) -> Result<()> {
    open_page(call, address)?;
    let (visit, outcome) = read_current_page(call, |page| request.command().run(page))?;
    let fields = &mut call.result.fields;
    fields.summary = Some(format!("Screenshot of {}", visit.url));
    fields.output_file = outcome.file.as_deref().map(path_text);
    if let StepValue::Screenshot(picture) = outcome.value {
        fields.picture = Some(Picture {
            width: picture.width,
            height: picture.height,
            snapshot: picture.snapshot,
            image: picture.image,
        });
    }
    fields.page.stats = Some(visit.into());
    Ok(())
}

/// Opens `address` if there is one, and fails if it is a download.
fn open_page(call: &mut Call<'_>, address: Option<&Address>) -> Result<()> {
    if let Some(address) = address {
        let visit = call.open(address)?;
        if let Some(file) = &visit.file {
            return Err(not_a_page(&visit.url, file));
        }
    }
    Ok(())
}

/// Calls `read` once the page has settled. Returns where the tab is, and what `read` returned.
fn read_current_page<T>(
    call: &mut Call<'_>,
    read: impl FnOnce(Page<'_>) -> Result<T>,
) -> Result<(Visit, T)> {
    let deadline = call.step_deadline();
    let number = call.session.progress.first_step_number;
    let tabs = call.start_browser()?;
    tabs.enter_step(number);
    let page = tabs.page(&deadline);
    page.navigation().settle_before_read()?;
    page.navigation().check_arrived()?;
    let found = read(page)?;
    let visit = page.navigation().last_visit()?;
    call.settle()?;
    Ok((visit, found))
}

fn download_summary(url: &str, file: &Path) -> String {
    format!("Downloaded {url} to {}", file.display())
}

fn not_a_page(url: &str, file: &Path) -> Error {
    let message = format!(
        "{url} is a download, not a page; it was saved as {}",
        file.display()
    );
    Error::new(Code::NavigationFailed, message).with_file(file)
}
