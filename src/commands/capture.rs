//! Commands that capture the page as a snapshot, a screenshot or a PDF.

use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::json;

use super::arguments::ArgumentKind;
use super::command::{Command, family};
use super::outcome::{Outcome, Picture, StepValue};
use super::playwright::{Code, Codegen, NoCode};
use super::traits::{Effect, Input, OutputKind, Traits, WaitFor};
use crate::error::{Error, Result};
use crate::page::{Format, Page, PdfOptions, ScreenshotOptions, SnapshotOptions, Target};

family!(Snapshot, Screenshot, Pdf);

/// The page as an outline, with a ref for everything that can be operated
#[derive(Debug, Args)]
#[command(mut_arg("link_urls", |flag| flag.long("urls").alias("link-urls")))]
pub struct Snapshot {
    #[command(flatten)]
    view: SnapshotOptions,
    /// Write it to this file, and not into the result
    #[arg(long, value_name = "FILE")]
    filename: Option<PathBuf>,
}

impl Command for Snapshot {
    fn traits(&self) -> Traits<'_> {
        Traits {
            wait: WaitFor::SettledPage,
            effect: Effect::None,
            input: Input::None,
            output: OutputKind::Snapshot,
            needs_request_log: false,
        }
    }

    fn check(&self) -> Result<()> {
        Ok(())
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        let text = page.snapshots().snapshot(&self.view)?.text;
        match &self.filename {
            Some(name) => page
                .output()
                .save_text(Some(name), "snapshot", "txt", &(text + "\n"))
                .map(Outcome::file),
            None => Ok(StepValue::Snapshot(text).into()),
        }
    }

    fn playwright(&self, cx: &Codegen<'_>) -> Code {
        cx.only_standalone("await page.locator(\"body\").ariaSnapshot();")
    }
}

/// A picture of the viewport: PNG, or by the file's extension JPEG or WebP. Gives `width` and `height`
#[derive(Clone, Debug, Args)]
pub struct Screenshot {
    #[arg(value_parser = image_name)]
    pub file: Option<PathBuf>,
    #[command(flatten)]
    pub options: ScreenshotOptions,
    /// Also give the picture as a data: URL, in `image`
    #[arg(long)]
    pub inline: bool,
    /// Give only a JPEG of 100 KB at most, in `image`, and save no file
    #[arg(long, conflicts_with_all = ["file", "quality"])]
    pub compact: bool,
}

fn format_of(name: &Path) -> Option<Format> {
    Format::from_extension(name.extension()?.to_str()?)
}

/// Returns true if `text` seems to name an element and not a file. Other tools take an element
/// where `screenshot` takes a file's name, so callers mix the two up.
pub fn looks_like_target(text: &str) -> bool {
    let is_selector = text.starts_with(['#', '['])
        || ["text=", "role=", "css=", "label="]
            .iter()
            .any(|start| text.starts_with(start));
    (is_selector || Target::from(text).leading_ref().is_some())
        && format_of(text.as_ref()).is_none()
}

/// Parses the name of a picture's file, and adds `.png` if it has no extension.
pub fn image_name(text: &str) -> Result<PathBuf, String> {
    let name = PathBuf::from(text);
    match (name.extension(), format_of(&name)) {
        _ if name.file_name().is_none() || text.ends_with('/') => {
            Err("it is not a file's name".into())
        }
        _ if looks_like_target(text) => Err(
            "this argument is the name of the file; give an element as --selector TARGET".into(),
        ),
        (None, _) => Ok(name.with_extension("png")),
        (_, Some(_)) => Ok(name),
        (_, None) => Err("a picture's name ends in .png, .jpg, .jpeg or .webp".into()),
    }
}

impl Screenshot {
    fn format(&self) -> Format {
        match self.file.as_deref().and_then(format_of) {
            Some(format) => format,
            None if self.compact || self.options.quality.is_some() => Format::Jpeg,
            None => Format::Png,
        }
    }
}

impl Command for Screenshot {
    fn traits(&self) -> Traits<'_> {
        Traits {
            wait: WaitFor::SettledPage,
            effect: Effect::None,
            input: Input::None,
            output: OutputKind::Image,
            needs_request_log: false,
        }
    }

    fn check(&self) -> Result<()> {
        if self.options.quality.is_some() && self.format() == Format::Png {
            return Err(Error::invalid(
                "--quality is for a .jpg or .webp file, not for a PNG",
            ));
        }
        Ok(())
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        let format = self.format();
        let image = if self.compact {
            page.capture().compact_screenshot(&self.options)?
        } else {
            let options = ScreenshotOptions {
                // A PNG with a name may become a baseline, so it is taken as `expect` takes its own.
                still: self.file.is_some() && format == Format::Png,
                ..self.options.clone()
            };
            page.capture().screenshot(&options, format)?
        };
        let is_confined = page.output().allowlist().is_restricted();
        let mut picture = Picture {
            width: image.width,
            height: image.height,
            snapshot: image.legend.clone(),
            image: None,
            coordinates: image.coordinates_note().filter(|_| is_confined),
            bytes: None,
        };
        if self.inline || self.compact {
            let url = image.data_url(format);
            page.output().mask().keep_picture(&url);
            picture.image = Some(url);
        }
        let mut file = None;
        if !self.compact {
            let name = self.file.as_deref();
            file = Some(
                page.output()
                    .save(name, "screenshot", format.name(), &image.bytes)?,
            );
            picture.bytes = Some(image.bytes);
        }
        Ok(Outcome {
            value: StepValue::Screenshot(picture),
            file,
        })
    }

    fn playwright(&self, cx: &Codegen<'_>) -> Code {
        let (subject, mut options) = picture_code(cx, &self.options)?;
        let name = file_name_code(cx, self.file.as_deref(), "png");
        options.insert(0, format!("path: test.info().outputPath({name})"));
        Ok(format!(
            "await {subject}.screenshot({{ {} }});",
            options.join(", ")
        ))
    }
}

/// Returns the Playwright code of what a picture shows, and of its options.
pub(super) fn picture_code(
    cx: &Codegen<'_>,
    picture: &ScreenshotOptions,
) -> Result<(String, Vec<String>), NoCode> {
    let subject = match &picture.selector {
        Some(target) => cx.element(target)?,
        None => "page".into(),
    };
    let mut options = Vec::new();
    if picture.full_page {
        options.push("fullPage: true".into());
    }
    let masks = picture.masks.iter().map(|mask| cx.all_matches(mask));
    let masks = masks.collect::<Result<Vec<_>, _>>()?;
    if !masks.is_empty() {
        options.push(format!("mask: [{}]", masks.join(", ")));
    }
    Ok((subject, options))
}

/// Returns a file's name as a string literal, without its folder and with this extension.
pub(super) fn file_name_code(cx: &Codegen<'_>, file: Option<&Path>, extension: &str) -> String {
    let stem = file
        .filter(|_| !cx.has_secret_in(ArgumentKind::Path))
        .and_then(Path::file_stem)
        .map_or("page".into(), |stem| stem.to_string_lossy());
    json!(format!("{stem}.{extension}")).to_string()
}

/// Print the page to a PDF
#[derive(Debug, Args)]
pub struct Pdf {
    file: Option<PathBuf>,
    #[command(flatten)]
    options: PdfOptions,
}

impl Command for Pdf {
    fn traits(&self) -> Traits<'_> {
        Traits {
            wait: WaitFor::SettledPage,
            effect: Effect::OutsidePage,
            input: Input::None,
            output: OutputKind::Value,
            needs_request_log: false,
        }
    }

    fn check(&self) -> Result<()> {
        self.options.check()
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        let name = self.file.clone().map(|name| {
            if name.extension().is_none() {
                name.with_extension("pdf")
            } else {
                name
            }
        });
        page.output()
            .save(
                name.as_deref(),
                "page",
                "pdf",
                &page.capture().pdf(&self.options)?,
            )
            .map(Outcome::file)
    }

    fn playwright(&self, cx: &Codegen<'_>) -> Code {
        let name = file_name_code(cx, self.file.as_deref(), "pdf");
        let mut options = vec![format!("path: test.info().outputPath({name})")];
        for (key, value) in self.options.for_playwright() {
            options.push(format!("{key}: {value}"));
        }
        Ok(format!("await page.pdf({{ {} }});", options.join(", ")))
    }
}
