//! Waiting for something that the other steps do not wait for by themselves.

use std::time::Duration;

use clap::{ArgGroup, Args};

use super::{Handler, Kind, Outcome, family};
use crate::error::{Code, Error, Result};
use crate::formats::Glob;
use crate::page::{LoadState, Page, Presence, Target};

family!(Wait);

/// Wait for one thing: a number of milliseconds, a target, or what an option names. The chain goes on if it fails
#[derive(Debug, Args)]
#[command(group(ArgGroup::new("condition").required(true)))]
pub struct Wait {
    #[arg(value_name = "MS|TARGET", group = "condition")]
    what: Option<Target>,
    /// The state that the target has to reach [default: visible]
    #[arg(long, requires = "what")]
    state: Option<Presence>,
    /// A stage of loading [default: settled]
    #[arg(long, value_name = "STATE", group = "condition", num_args = 0..=1, default_missing_value = "settled")]
    load: Option<LoadState>,
    /// Text that the page shows, in any case
    #[arg(long, group = "condition")]
    text: Option<String>,
    /// A URL that the tab is at
    #[arg(long, value_name = "GLOB", group = "condition")]
    url: Option<Glob>,
    /// A script whose result is truthy
    #[arg(long = "fn", value_name = "JS", group = "condition")]
    script: Option<String>,
    /// A response since the last action. Gives its `method`, `url` and `status`
    #[arg(long, value_name = "GLOB", group = "condition")]
    response: Option<Glob>,
    /// A download, even one that began earlier. Gives its `file`
    #[arg(long, group = "condition")]
    download: bool,
}

/// Text as comparisons see it.
pub(super) fn folded(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

impl Wait {
    fn pause(&self) -> Option<Duration> {
        Duration::try_from_secs_f64(self.what.as_ref()?.as_str().parse::<f64>().ok()? / 1000.0).ok()
    }
}

impl Handler for Wait {
    fn kind(&self) -> Kind {
        Kind::Wait
    }

    fn check(&self) -> Result<()> {
        let numeric = self.what.as_ref().is_some_and(|what| {
            what.as_str()
                .trim_start_matches('-')
                .starts_with(|first: char| first.is_ascii_digit())
        });
        if numeric && self.pause().is_none() {
            Err(Error::invalid(
                "a pause is a number of milliseconds, as in `wait 500`",
            ))
        } else {
            Ok(())
        }
    }

    fn runs_script(&self) -> bool {
        self.script.is_some()
    }

    fn duration(&self) -> Duration {
        self.pause().unwrap_or_default()
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        if let Some(length) = self.pause() {
            page.pause(length)?;
        } else if let Some(target) = &self.what {
            page.targets()
                .wait_for(target, self.state.unwrap_or(Presence::Visible))?;
        } else if let Some(state) = self.load {
            page.navigation().wait_for_load(state)?;
        } else if let Some(text) = &self.text {
            let wanted = folded(text).to_lowercase();
            let shown = page.until(&format!("the page does not show {text:?}"), || {
                Ok(folded(&page.content().text()?)
                    .to_lowercase()
                    .contains(&wanted))
            });
            shown.map_err(|error| error.with_expected(text.as_str()))?;
        } else if let Some(pattern) = &self.url {
            page.retry(|| match page.navigation().visit()?.url {
                url if pattern.matches(&url) => Ok(()),
                url => Err(
                    Error::new(Code::Timeout, format!("the URL is {url}, not {pattern}"))
                        .with_expected(pattern.to_string())
                        .with_observed(url)
                        .transient(),
                ),
            })?;
        } else if let Some(script) = &self.script {
            page.scripts().wait_for_script(script)?;
        } else if let Some(pattern) = &self.response {
            return page
                .network()
                .wait_for_response(pattern)
                .map(Outcome::value);
        } else {
            return page.downloads().wait_for_download().map(Outcome::file);
        }
        Ok(Outcome::default())
    }
}
