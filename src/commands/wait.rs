//! The command that waits for what other steps do not wait for by themselves.

use std::time::Duration;

use clap::{ArgGroup, Args};

use super::arguments::{ArgumentKind, Script};
use super::command::{Command, family};
use super::outcome::Outcome;
use super::playwright::{Code, Codegen, regexp, value_name};
use super::traits::{Effect, Input, OutputKind, Traits, WaitFor};
use crate::error::{self, Error, Result};
use crate::formats::Glob;
use crate::page::{LoadState, Page, Presence, Spacing, Target, fold_text};

family!(Wait);

/// Wait for one thing: a number of milliseconds, a target, or what an option names. If it fails,
/// later steps still run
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
    /// Text that the page shows, ignoring case
    #[arg(long, group = "condition")]
    text: Option<String>,
    /// A pattern for the tab's URL
    #[arg(long, value_name = "GLOB", group = "condition")]
    url: Option<Glob>,
    /// A script whose result is truthy
    #[arg(long = "fn", value_name = "JS", group = "condition")]
    script: Option<Script>,
    /// A response since the last action. Gives its `method`, `url` and `status`
    #[arg(long, value_name = "GLOB", group = "condition")]
    response: Option<Glob>,
    /// A download, even one that began earlier. Gives its `file`
    #[arg(long, group = "condition")]
    download: bool,
}

/// The one thing that a `wait` waits for.
enum Condition<'a> {
    Pause(Duration),
    Target(&'a Target, Presence),
    Load(LoadState),
    Text(&'a str),
    Url(&'a Glob),
    Script(&'a str),
    Response(&'a Glob),
    Download,
}

impl Wait {
    fn pause(&self) -> Option<Duration> {
        let millis: f64 = self.what.as_ref()?.as_str().parse().ok()?;
        Duration::try_from_secs_f64(millis / 1000.0).ok()
    }

    /// Returns the condition that was given. clap has made sure that there is exactly one.
    fn condition(&self) -> Condition<'_> {
        if let Some(length) = self.pause() {
            Condition::Pause(length)
        } else if let Some(target) = &self.what {
            Condition::Target(target, self.state.unwrap_or(Presence::Visible))
        } else if let Some(state) = self.load {
            Condition::Load(state)
        } else if let Some(text) = &self.text {
            Condition::Text(text)
        } else if let Some(glob) = &self.url {
            Condition::Url(glob)
        } else if let Some(script) = &self.script {
            Condition::Script(script)
        } else if let Some(glob) = &self.response {
            Condition::Response(glob)
        } else {
            Condition::Download
        }
    }
}

fn wait_for_text(page: Page<'_>, text: &str) -> Result<()> {
    let wanted = fold_text(text);
    page.until(&format!("the page does not show {text:?}"), || {
        for spacing in [Spacing::AsWritten, Spacing::AsDrawn] {
            if fold_text(&page.content().text(spacing)?).contains(&wanted) {
                return Ok(true);
            }
        }
        Ok(false)
    })
    .map_err(|error| error.with_expected(text))
}

fn wait_for_url(page: Page<'_>, glob: &Glob) -> Result<()> {
    page.retry(|| {
        let url = page.navigation().visit()?.url;
        if glob.matches(&url) {
            return Ok(());
        }
        let message = format!("the URL is {url}, not {glob}");
        let mut error = Error::new(error::Code::Timeout, message);
        error.hint = glob.explain_mismatch([url.as_str()]);
        Err(error
            .with_expected(glob.to_string())
            .with_observed(url)
            .transient())
    })
}

/// Returns the code that waits for a text in a page that has frames.
fn text_in_frames_code(cx: &Codegen<'_>, text: &str) -> String {
    let mut wanted = cx.collapsed_text(text);
    if cx.has_secret_in(ArgumentKind::Text) {
        // The expression may be a sum of several strings.
        wanted = format!("({wanted})");
    }
    format!(
        "await expect.poll(async () => (await shownText(page.locator(\"body\"))).toLowerCase(), \
         {{ timeout: 30000 }}).toContain({wanted}.toLowerCase());"
    )
}

impl Command for Wait {
    fn traits(&self) -> Traits<'_> {
        let (wait, effect, input) = match self.condition() {
            Condition::Pause(length) => (WaitFor::Pause(length), Effect::None, Input::None),
            Condition::Target(..) | Condition::Load(_) | Condition::Response(_) => {
                (WaitFor::Condition, Effect::None, Input::None)
            }
            Condition::Text(_) | Condition::Url(_) | Condition::Download => {
                (WaitFor::Condition, Effect::Verifies, Input::None)
            }
            Condition::Script(_) => (WaitFor::Condition, Effect::None, Input::Script),
        };
        Traits {
            wait,
            effect,
            input,
            output: OutputKind::Value,
            needs_request_log: false,
        }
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

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        match self.condition() {
            Condition::Pause(length) => page.pause(length)?,
            Condition::Target(target, state) => page.targets().wait_for(target, state)?,
            Condition::Load(state) => page.navigation().wait_for_load(state)?,
            Condition::Text(text) => wait_for_text(page, text)?,
            Condition::Url(glob) => wait_for_url(page, glob)?,
            Condition::Script(script) => page.scripts().wait_for_script(script)?,
            Condition::Response(glob) => {
                return page.network().wait_for_response(glob).map(Outcome::data);
            }
            Condition::Download => return page.downloads().wait_for_download().map(Outcome::file),
        }
        Ok(Outcome::default())
    }

    fn playwright(&self, cx: &Codegen<'_>) -> Code {
        Ok(match self.condition() {
            Condition::Pause(length) => format!(
                "await page.waitForTimeout({});",
                length.as_micros() as f64 / 1000.0
            ),
            Condition::Target(target, Presence::Hidden) => cx.expect_hidden(target)?,
            Condition::Target(target, Presence::Visible) => {
                format!("await {}.waitFor();", cx.visible_element(target)?)
            }
            Condition::Target(target, state @ (Presence::Attached | Presence::Detached)) => {
                format!(
                    "await {}.first().waitFor({{ state: {} }});",
                    cx.all_matches(target)?,
                    value_name(&state)
                )
            }
            Condition::Load(state @ (LoadState::DomContentLoaded | LoadState::NetworkIdle)) => {
                format!("await page.waitForLoadState({});", value_name(&state))
            }
            Condition::Load(LoadState::Commit | LoadState::Load | LoadState::Settled) => {
                "await page.waitForLoadState();".into()
            }
            Condition::Text(text) if cx.reads_frames() => text_in_frames_code(cx, text),
            Condition::Text(text) => format!(
                "await page.getByText({}).filter({{ visible: true }}).first().waitFor();",
                cx.text(text)
            ),
            Condition::Url(glob) => format!("await page.waitForURL({});", regexp(glob)),
            Condition::Script(script) => {
                format!("await page.waitForFunction({});", cx.script(script))
            }
            Condition::Response(glob) if cx.is_standalone() => {
                format!("await page.waitForResponse({});", regexp(glob))
            }
            Condition::Response(glob) => format!(
                "await expect.poll(() => responses.some((url) => {}.test(url))).toBe(true);",
                regexp(glob)
            ),
            Condition::Download if cx.is_standalone() => {
                "await page.waitForEvent(\"download\");".into()
            }
            Condition::Download => {
                "await expect.poll(() => downloads.length).toBeGreaterThan(0);\n\
                 await downloads.shift().path();"
                    .into()
            }
        })
    }
}
