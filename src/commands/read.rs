//! Commands that read the page.

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use serde_json::{Value, json};

use super::command::{Command, family};
use super::outcome::Outcome;
use super::playwright::{Code, Codegen, NoCode};
use super::traits::{Effect, Input, OutputKind, Traits, WaitFor};
use crate::error::Result;
use crate::page::{Element, Page, Spacing, Target};

family!(Get, Is);

/// The properties that `get styles` gives when it is asked for none.
const USUAL_STYLES: &str = "display position width height margin padding border border-radius \
    color background-color font-family font-size font-weight line-height text-align opacity \
    visibility overflow z-index";

/// Read something from the page
#[derive(Debug, Args)]
pub struct Get {
    #[command(subcommand)]
    property: Property,
}

#[derive(Debug, Subcommand)]
enum Property {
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
    /// All rows of the first table or grid of data in an element, or in the page, as objects keyed by header
    Table {
        target: Option<Target>,
        /// Only the first N rows
        #[arg(long, value_name = "N")]
        max_rows: Option<usize>,
        /// Also write it as CSV
        #[arg(long, value_name = "FILE", value_parser = csv_name)]
        save: Option<PathBuf>,
    },
    /// A field's current value. A password is masked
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
    /// An element's computed CSS properties: those that are named, or else the usual ones
    Styles {
        #[command(flatten)]
        matches: Matches,
        #[arg(value_name = "PROPERTY", allow_hyphen_values = true)]
        properties: Vec<String>,
    },
    /// The page's title, description, author, date, language, canonical URL, image and JSON-LD
    Metadata,
    /// The page's title
    Title,
    /// The page's URL
    Url,
}

#[derive(Debug, Args)]
struct Matches {
    target: Target,
    /// Give a list of every match, not only the first
    #[arg(long)]
    all: bool,
}

#[derive(Debug, Args)]
struct Region {
    target: Option<Target>,
    /// Give a list of every match, not only the first
    #[arg(long, requires = "target")]
    all: bool,
}

impl Matches {
    /// Waits for a match, then reads the first one or all of them.
    fn read<T: serde::Serialize>(
        &self,
        page: Page<'_>,
        read_one: impl Fn(&Element<'_>) -> Result<T>,
    ) -> Result<Outcome> {
        page.retry(|| {
            if self.all {
                let elements = page.targets().require_all(&self.target)?;
                let values: Result<Vec<_>> = elements.iter().map(&read_one).collect();
                values.map(Outcome::data)
            } else {
                read_one(&page.targets().require(&self.target)?).map(Outcome::data)
            }
        })
    }

    /// Returns an expression that calls a method of Playwright's on the first match or on all.
    fn code(&self, cx: &Codegen<'_>, method_call: &str) -> Code {
        if self.all {
            let matches = cx.all_matches(&self.target)?;
            Ok(format!(
                "Promise.all((await {matches}.all()).map((match) => match.{method_call}))"
            ))
        } else {
            Ok(format!("{}.{method_call}", cx.element(&self.target)?))
        }
    }
}

impl Region {
    /// Returns the elements to read, or `None` for the whole page.
    fn matches(&self) -> Option<Matches> {
        Some(Matches {
            target: self.target.clone()?,
            all: self.all,
        })
    }

    fn read(
        &self,
        page: Page<'_>,
        read_page: impl Fn() -> Result<String>,
        read_one: impl Fn(&Element<'_>) -> Result<String>,
    ) -> Result<Outcome> {
        match self.matches() {
            None => page.retry(&read_page).map(Outcome::text),
            Some(matches) if matches.all => matches.read(page, read_one),
            Some(matches) => page
                .retry(|| read_one(&page.targets().require(&matches.target)?))
                .map(Outcome::text),
        }
    }
}

fn named_or_usual(properties: &[String]) -> Vec<&str> {
    if properties.is_empty() {
        USUAL_STYLES.split(' ').collect()
    } else {
        properties.iter().map(String::as_str).collect()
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
    max_rows: Option<usize>,
    save: Option<&Path>,
) -> Result<Outcome> {
    let table = page.retry(|| page.content().region(target)?.table(max_rows))?;
    let mut outcome = Outcome::data(table.objects());
    if save.is_some() {
        let output = page.output();
        outcome.file = Some(output.save_text(save, "table", "csv", &table.csv(output.mask())?)?);
    }
    Ok(outcome)
}

/// Returns a field's value, with `***` in place of a password that is not empty.
pub(super) fn shown_value(element: &Element<'_>) -> Result<Value> {
    let value = element.value()?;
    Ok(if value != "" && element.is_password()? {
        "***".into()
    } else {
        value
    })
}

impl Command for Get {
    fn traits(&self) -> Traits<'_> {
        // The URL can be read on an error page too.
        let wait = if matches!(self.property, Property::Url) {
            WaitFor::SettledIfAnyTab
        } else {
            WaitFor::SettledPage
        };
        Traits {
            wait,
            effect: Effect::None,
            input: Input::None,
            output: OutputKind::Value,
            needs_request_log: false,
        }
    }

    fn check(&self) -> Result<()> {
        Ok(())
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        match &self.property {
            Property::Text(region) => region.read(
                page,
                || page.content().text(Spacing::AsDrawn),
                |element| element.text(Spacing::AsDrawn),
            ),
            Property::Html(region) => {
                region.read(page, || page.content().html(), |element| element.html())
            }
            Property::Markdown { target, main } => match page.content().document_type()?.source {
                Some(source) if target.is_none() => Ok(Outcome::text(source)),
                _ => page
                    .retry(|| page.content().region(target.as_ref())?.markdown(*main))
                    .map(Outcome::text),
            },
            Property::Links { target } => page
                .retry(|| page.content().region(target.as_ref())?.links())
                .map(Outcome::data),
            Property::Table {
                target,
                max_rows,
                save,
            } => table(page, target.as_ref(), *max_rows, save.as_deref()),
            Property::Value(matches) => matches.read(page, shown_value),
            Property::Attr { matches, name } => {
                matches.read(page, |element| element.attribute(name))
            }
            Property::Count { target } => Ok(Outcome::data(
                page.retry(|| page.targets().all(target))?.len(),
            )),
            Property::Box(matches) => matches.read(page, |element| element.bounds()),
            Property::Styles {
                matches,
                properties,
            } => matches.read(page, |element| element.styles(&named_or_usual(properties))),
            Property::Metadata => page.content().metadata().map(Outcome::data),
            Property::Title => Ok(Outcome::data(page.navigation().visit()?.title)),
            Property::Url => Ok(Outcome::data(page.navigation().visit()?.url)),
        }
    }

    fn playwright(&self, cx: &Codegen<'_>) -> Code {
        let expression = match &self.property {
            Property::Text(region) => match &region.target {
                None => "page.locator(\"body\").innerText()".into(),
                Some(target) if region.all => cx.all_matches(target)? + ".allInnerTexts()",
                Some(target) => cx.text_element(target)? + ".innerText()",
            },
            Property::Html(region) => match region.matches() {
                None => "page.content()".into(),
                Some(matches) => matches.code(cx, "evaluate((element) => element.outerHTML)")?,
            },
            // Playwright would print the password.
            Property::Value(matches) if cx.element_type(&matches.target) == "password" => {
                return Err(NoCode::Unsupported);
            }
            Property::Value(matches) => matches.code(cx, "inputValue()")?,
            Property::Attr { matches, name } => {
                matches.code(cx, &format!("getAttribute({})", cx.text(name)))?
            }
            Property::Count { target } => cx.all_matches(target)? + ".count()",
            Property::Box(matches) => matches.code(cx, "boundingBox()")?,
            Property::Styles {
                matches,
                properties,
            } => {
                let read = "(element, names) => Object.fromEntries(names.map((name) => \
                            [name, getComputedStyle(element).getPropertyValue(name)]))";
                let call = format!("evaluate({read}, {})", json!(named_or_usual(properties)));
                matches.code(cx, &call)?
            }
            Property::Title => "page.title()".into(),
            Property::Url => "page.url()".into(),
            Property::Markdown { .. }
            | Property::Links { .. }
            | Property::Table { .. }
            | Property::Metadata => {
                return Err(NoCode::Unsupported);
            }
        };
        Ok(format!("console.log(await {expression});"))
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

impl Command for Is {
    fn traits(&self) -> Traits<'_> {
        Traits {
            wait: WaitFor::SettledPage,
            effect: Effect::None,
            input: Input::None,
            output: OutputKind::Value,
            needs_request_log: false,
        }
    }

    fn check(&self) -> Result<()> {
        Ok(())
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        let answer =
            page.retry(
                || match (page.targets().first_for_caller(&self.target)?, self.state) {
                    (found, State::Visible) => Ok(found.is_some_and(|element| element.visible)),
                    (Some(element), State::Enabled) => element.is_enabled(),
                    (Some(element), State::Checked) => element.is_checked(),
                    // "Not enabled" would be a wrong answer about an element that is not there.
                    (None, _) => Err(self.target.not_found().permanent()),
                },
            );
        answer.map(Outcome::data)
    }

    fn playwright(&self, cx: &Codegen<'_>) -> Code {
        let method = match self.state {
            State::Visible => "isVisible",
            State::Enabled => "isEnabled",
            State::Checked => "isChecked",
        };
        Ok(format!(
            "console.log(await {}.{method}());",
            cx.element(&self.target)?
        ))
    }
}
