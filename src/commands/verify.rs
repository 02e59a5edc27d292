//! The commands that check the page.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use serde_json::Value;

use super::arguments::{EnteredText, collapse_whitespace};
use super::capture::{file_name_code, image_name, picture_code};
use super::command::{Command, family};
use super::outcome::Outcome;
use super::playwright::{Code, Codegen, NoCode, regexp};
use super::read::shown_value;
use super::traits::{Effect, Input, OutputKind, Traits, WaitFor};
use crate::error::{self, Error, Result, shorten};
use crate::formats::Glob;
use crate::page::{
    AuditOptions, ComparisonOptions, Format, Page, Presence, Spacing, Target, fold_typography,
};

family!(Expect, Audit);

/// Elements that are not expected to hold a frame, so Playwright's own assertion reads all their text.
const FRAMELESS_TAGS: [&str; 22] = [
    "h1", "h2", "h3", "h4", "h5", "h6", "p", "span", "a", "button", "label", "output", "li", "td",
    "th", "b", "i", "strong", "em", "small", "code", "pre",
];

/// Fail unless something comes true before the timeout
#[derive(Debug, Args)]
pub struct Expect {
    #[command(subcommand)]
    expectation: Expectation,
}

#[derive(Debug, Subcommand)]
enum Expectation {
    #[command(flatten)]
    Claim(Claim),
    /// The page looks like the baseline that `screenshot FILE` saved. A failure gives `regions` and `diff_file`
    Screenshot {
        #[arg(value_parser = baseline_name)]
        file: PathBuf,
        #[command(flatten)]
        options: ComparisonOptions,
    },
}

fn baseline_name(text: &str) -> Result<PathBuf, String> {
    let name = image_name(text)?;
    let extension = name.extension().unwrap_or_default().to_string_lossy();
    if Format::from_extension(&extension) != Some(Format::Png) {
        return Err("a baseline is a .png file, since the other formats change the pixels".into());
    }
    Ok(name)
}

#[derive(Debug, Subcommand)]
enum Claim {
    /// The target's text contains TEXT. Like every `expect`, it is retried until the timeout
    Text { target: Target, text: String },
    /// The field's value is exactly VALUE
    Value { target: Target, value: EnteredText },
    /// Exactly COUNT elements match
    Count { target: Target, count: usize },
    /// A match is visible
    Visible { target: Target },
    /// No match is visible
    Hidden { target: Target },
    /// The target is checked
    Checked { target: Target },
    /// The URL matches
    Url { glob: Glob },
    /// The title contains TEXT
    Title { text: String },
}

impl Claim {
    /// Returns the expected value, and the words that lead up to it in an error message.
    fn expected(&self) -> (Value, String) {
        match self {
            Self::Text { target, text } => (
                text.as_str().into(),
                format!("the text of {target} to contain"),
            ),
            Self::Value { target, value } => (
                value.as_str().into(),
                format!("the value of {target} to be"),
            ),
            Self::Count { target, count } => {
                ((*count).into(), format!("the count of {target} to be"))
            }
            Self::Visible { target } => ("visible".into(), format!("{target} to be")),
            Self::Hidden { target } => ("hidden".into(), format!("{target} to be")),
            Self::Checked { target } => ("checked".into(), format!("{target} to be")),
            Self::Url { glob } => (glob.to_string().into(), "the URL to match".into()),
            Self::Title { text } => (text.as_str().into(), "the title to contain".into()),
        }
    }

    /// Looks at the page once.
    fn observe(&self, page: Page<'_>) -> Result<Observation> {
        let targets = page.targets();
        Ok(match self {
            Self::Text { target, text } => match targets.first_for_caller(target)? {
                Some(element) => {
                    let mut drawn = Observation::of_text(&element.text(Spacing::AsDrawn)?, text);
                    drawn.holds = drawn.holds
                        || Observation::of_text(&element.text(Spacing::AsWritten)?, text).holds;
                    drawn
                }
                None => Observation::NO_MATCH,
            },
            Self::Value { target, value } => match targets.first_for_caller(target)? {
                Some(element) => {
                    if element.is_password()? {
                        page.conceal(value);
                    }
                    Observation {
                        holds: element.value()? == value.as_str(),
                        seen: shown_value(&element)?,
                    }
                }
                None => Observation::NO_MATCH,
            },
            Self::Checked { target } => match targets.first_for_caller(target)? {
                Some(element) => Observation {
                    holds: element.is_checked()?,
                    seen: "unchecked".into(),
                },
                None => Observation::NO_MATCH,
            },
            Self::Count { target, count } => {
                let found = targets.all(target)?.len();
                Observation {
                    holds: found == *count,
                    seen: found.into(),
                }
            }
            Self::Visible { target } => Observation {
                holds: targets.has(target, Presence::Visible)?,
                seen: "hidden or absent".into(),
            },
            Self::Hidden { target } => Observation {
                holds: targets.has(target, Presence::Hidden)?,
                seen: "visible".into(),
            },
            Self::Url { glob } => {
                let url = page.navigation().visit()?.url;
                Observation {
                    holds: glob.matches(&url),
                    seen: url.into(),
                }
            }
            Self::Title { text } => Observation::of_text(&page.navigation().visit()?.title, text),
        })
    }

    /// Waits until the claim holds.
    fn verify(&self, page: Page<'_>) -> Result<Outcome> {
        page.retry(|| {
            let Observation {
                holds,
                seen: observed,
            } = self.observe(page)?;
            if holds {
                return Ok(Outcome::default());
            }
            let (mut expected, subject) = self.expected();
            // A password that did not match is not repeated.
            if observed == "***" {
                expected = "***".into();
            }
            let seen = if observed.is_null() {
                "nothing matches".into()
            } else {
                format!("saw {}", shorten(&observed.to_string(), 200))
            };
            let mut error = Error::new(
                error::Code::ExpectationFailed,
                format!("expected {subject} {expected}, but {seen}"),
            );
            if let Self::Url { glob } = self {
                error.hint = glob.explain_mismatch(observed.as_str());
            }
            Err(error
                .with_expected(expected)
                .with_observed(observed)
                .transient())
        })
    }

    fn playwright(&self, cx: &Codegen<'_>) -> Code {
        let assertion = match self {
            Self::Text { target, text } => {
                let element = cx.text_element(target)?;
                if cx.reads_frames() && !FRAMELESS_TAGS.contains(&cx.element_type(target)) {
                    let text = cx.collapsed_text(text);
                    format!("expect.poll(() => shownText({element})).toContain({text})")
                } else {
                    let text = cx.text(text);
                    format!("expect({element}).toContainText({text}, {{ useInnerText: true }})")
                }
            }
            Self::Value { target, value } => format!(
                "expect({}).toHaveValue({})",
                cx.element(target)?,
                cx.text(value)
            ),
            Self::Count { target, count } => {
                format!("expect({}).toHaveCount({count})", cx.all_matches(target)?)
            }
            Self::Visible { target } => {
                format!("expect({}).toBeVisible()", cx.visible_element(target)?)
            }
            Self::Hidden { target } => return cx.expect_hidden(target),
            Self::Checked { target } => format!("expect({}).toBeChecked()", cx.element(target)?),
            Self::Url { glob } => format!("expect(page).toHaveURL({})", regexp(glob)),
            Self::Title { text } => format!(
                "expect.poll(() => page.title()).toContain({})",
                cx.text(text)
            ),
        };
        Ok(format!("await {assertion};"))
    }
}

struct Observation {
    holds: bool,
    /// What the page has if the claim does not hold. It is null if nothing matches the target.
    seen: Value,
}

impl Observation {
    const NO_MATCH: Self = Self {
        holds: false,
        seen: Value::Null,
    };

    fn of_text(shown: &str, wanted: &str) -> Self {
        let shown = collapse_whitespace(shown);
        Self {
            holds: fold_typography(&shown).contains(&fold_typography(wanted)),
            seen: shorten(&shown, 1000).into(),
        }
    }
}

impl Command for Expect {
    fn traits(&self) -> Traits<'_> {
        Traits {
            wait: WaitFor::SettledPage,
            effect: Effect::Verifies,
            input: Input::None,
            output: OutputKind::Value,
            needs_request_log: false,
        }
    }

    fn check(&self) -> Result<()> {
        Ok(())
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        match &self.expectation {
            Expectation::Claim(claim) => claim.verify(page),
            Expectation::Screenshot { file, options } => {
                let allowed = page.capture().expect_picture(file, options)?;
                Ok(allowed.map(Outcome::data).unwrap_or_default())
            }
        }
    }

    fn playwright(&self, cx: &Codegen<'_>) -> Code {
        let (file, comparison) = match &self.expectation {
            Expectation::Claim(claim) => return claim.playwright(cx),
            Expectation::Screenshot { file, options } => (file, options),
        };
        let (subject, mut options) = picture_code(cx, &comparison.screenshot())?;
        options.push(format!("maxDiffPixelRatio: {}", comparison.max_diff));
        Ok(format!(
            "await expect({subject}).toHaveScreenshot({}, {{ {} }});",
            file_name_code(cx, Some(file), "png"),
            options.join(", ")
        ))
    }
}

/// The accessibility `violations` that axe-core finds, worst first, with a target for each element
#[derive(Debug, Args)]
pub struct Audit {
    #[command(flatten)]
    options: AuditOptions,
}

impl Command for Audit {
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
        page.auditor().audit(&self.options).map(Outcome::data)
    }

    fn playwright(&self, cx: &Codegen<'_>) -> Code {
        let mut builder =
            r#"new (await import("@axe-core/playwright")).AxeBuilder({ page })"#.to_owned();
        for (method, names) in [
            ("withTags", &self.options.tags),
            ("withRules", &self.options.rules),
        ] {
            if !names.is_empty() {
                let names: Vec<_> = names.iter().map(|name| cx.text(name)).collect();
                builder += &format!(".{method}([{}])", names.join(", "));
            }
        }
        // The builder takes no locator.
        if self.options.target.is_some() && cx.is_standalone() {
            return Err(NoCode::Unsupported);
        }
        cx.only_standalone(&format!("await {builder}.analyze();"))
    }
}
