//! Reading the page.

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use serde_json::Value;

use super::{Handler, Kind, Outcome, family};
use crate::error::Result;
use crate::page::{Element, Page, Target};

family!(Get, Is);

/// Read something from the page
#[derive(Debug, Args)]
pub struct Get {
    #[command(subcommand)]
    what: What,
}

#[derive(Debug, Subcommand)]
enum What {
    /// The text that an element, or the whole page, shows
    Text(Region),
    /// The HTML of an element, or of the whole page
    Html(Region),
    /// An element, or the whole page, as Markdown
    Markdown {
        target: Option<Target>,
        /// Only the content, without menus, sidebars and footers
        #[arg(long)]
        main: bool,
    },
    /// The `text` and absolute `url` of each link that an element, or the whole page, shows
    Links { target: Option<Target> },
    /// The first table or grid in an element, or in the page, as objects keyed by header
    Table {
        target: Option<Target>,
        /// Only the first N rows
        #[arg(long, value_name = "N")]
        max_rows: Option<usize>,
        /// Also write it as CSV
        #[arg(long, value_name = "FILE", value_parser = csv_name)]
        save: Option<PathBuf>,
    },
    /// A field's current value. A password's is masked
    Value(Matches),
    /// An attribute, or null
    Attr {
        #[command(flatten)]
        matches: Matches,
        name: String,
    },
    /// How many elements match now, hidden ones too
    Count { target: Target },
    /// An element's `x`, `y`, `width` and `height` in the viewport
    Box(Matches),
    /// The page's title
    Title,
    /// The page's URL
    Url,
}

#[derive(Debug, Args)]
struct Matches {
    target: Target,
    /// A list for every match, not the first one's
    #[arg(long)]
    all: bool,
}

#[derive(Debug, Args)]
struct Region {
    target: Option<Target>,
    /// A list for every match, not the first one's
    #[arg(long, requires = "target")]
    all: bool,
}

/// Waits for a match, then reads the first or all.
fn read<T: Into<Value>>(
    page: Page<'_>,
    target: &Target,
    all: bool,
    one: impl Fn(&Element<'_>) -> Result<T>,
) -> Result<Outcome> {
    page.retry(|| match all {
        true => page
            .targets()
            .require_all(target)?
            .iter()
            .map(&one)
            .collect::<Result<Vec<_>>>()
            .map(Outcome::value),
        false => one(&page.targets().require(target)?).map(Outcome::value),
    })
}

impl Region {
    fn read(
        &self,
        page: Page<'_>,
        whole: impl Fn() -> Result<String>,
        one: impl Fn(&Element<'_>) -> Result<String>,
    ) -> Result<Outcome> {
        match &self.target {
            Some(target) => read(page, target, self.all, one).map(|outcome| Outcome {
                is_text: !self.all,
                ..outcome
            }),
            None => page.retry(&whole).map(Outcome::text),
        }
    }
}

fn csv_name(name: &str) -> Result<PathBuf, String> {
    let is_csv = Path::new(name)
        .extension()
        .is_none_or(|extension| extension.eq_ignore_ascii_case("csv"));
    if is_csv {
        Ok(name.into())
    } else {
        Err("a table is saved as CSV, so the name has to end in .csv".into())
    }
}

fn table(
    page: Page<'_>,
    target: Option<&Target>,
    most_rows: Option<usize>,
    save: Option<&Path>,
) -> Result<Outcome> {
    let (table, output) = (
        page.retry(|| page.content().region(target)?.table(most_rows))?,
        page.output(),
    );
    let file = save
        .map(|name| output.save_text(Some(name), "table", "csv", &table.csv(output.mask())?))
        .transpose()?;
    Ok(Outcome {
        file,
        ..Outcome::value(table.objects())
    })
}

/// What stands for a password that is not empty.
pub(super) fn shown_value(element: &Element<'_>) -> Result<Value> {
    let value = element.value()?;
    Ok(if value != "" && element.is_password()? {
        "***".into()
    } else {
        value
    })
}

impl Handler for Get {
    fn kind(&self) -> Kind {
        if matches!(self.what, What::Url) {
            Kind::Inspect
        } else {
            Kind::Read
        }
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        match &self.what {
            What::Text(region) => {
                region.read(page, || page.content().text(), |element| element.text())
            }
            What::Html(region) => {
                region.read(page, || page.content().html(), |element| element.html())
            }
            What::Markdown { target, main } => {
                match page
                    .content()
                    .document_type()?
                    .source
                    .filter(|_| target.is_none())
                {
                    Some(source) => Ok(Outcome::text(source)),
                    None => page
                        .retry(|| page.content().region(target.as_ref())?.markdown(*main))
                        .map(Outcome::text),
                }
            }
            What::Links { target } => page
                .retry(|| page.content().region(target.as_ref())?.links())
                .map(Outcome::value),
            What::Table {
                target,
                max_rows,
                save,
            } => table(page, target.as_ref(), *max_rows, save.as_deref()),
            What::Value(Matches { target, all }) => read(page, target, *all, shown_value),
            What::Attr { matches, name } => read(page, &matches.target, matches.all, |element| {
                element.attribute(name)
            }),
            What::Count { target } => page
                .retry(|| page.targets().all(target))
                .map(|found| Outcome::value(found.len())),
            What::Box(Matches { target, all }) => {
                read(page, target, *all, |element| element.bounds())
            }
            What::Title => page
                .navigation()
                .visit()
                .map(|visit| Outcome::value(visit.title)),
            What::Url => page
                .navigation()
                .visit()
                .map(|visit| Outcome::value(visit.url)),
        }
    }
}

/// True or false, at once: it does not wait for a match
#[derive(Debug, Args)]
pub struct Is {
    state: State,
    target: Target,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum State {
    Visible,
    Enabled,
    Checked,
}

impl Handler for Is {
    fn kind(&self) -> Kind {
        Kind::Read
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        let answer = page.retry(|| match (page.targets().first(&self.target)?, self.state) {
            (found, State::Visible) => Ok(found.is_some_and(|element| element.visible)),
            (Some(element), State::Enabled) => element.is_enabled(),
            (Some(element), State::Checked) => element.is_checked(),
            // "Not enabled" would be a wrong answer about an element that is not there.
            (None, _) => Err(self.target.not_found().permanent()),
        });
        answer.map(Outcome::value)
    }
}
