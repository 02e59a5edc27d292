//! Snapshots, screenshots and PDFs.

use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::json;

use super::{Handler, Kind, Outcome, family};
use crate::error::{Error, Result};
use crate::page::{Format, Page, ScreenshotOptions, SnapshotOptions, Target};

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

impl Handler for Snapshot {
    fn kind(&self) -> Kind {
        Kind::Read
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        let text = page.snapshots().snapshot(&self.view)?.text;
        match &self.filename {
            Some(name) => page
                .output()
                .save_text(Some(name), "snapshot", "txt", &(text + "\n"))
                .map(Outcome::file),
            None => Ok(Outcome::text(text)),
        }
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

/// Other tools take an element where `screenshot` takes a file's name.
pub fn looks_like_target(text: &str) -> bool {
    let is_selector = text.starts_with(['#', '['])
        || ["text=", "role=", "css=", "label="]
            .iter()
            .any(|start| text.starts_with(start));
    (is_selector || Target::from(text).leading_ref().is_some())
        && format_of(text.as_ref()).is_none()
}

/// A name without an extension is a PNG's.
pub fn image_name(text: &str) -> Result<PathBuf, String> {
    let name = PathBuf::from(text);
    match (name.extension(), format_of(&name)) {
        _ if name.file_name().is_none() || text.ends_with('/') => {
            Err("it is not a file's name".into())
        }
        _ if looks_like_target(text) => {
            Err("it is the name of the file; give an element as --selector TARGET".into())
        }
        (None, _) => Ok(name.with_extension("png")),
        (_, Some(_)) => Ok(name),
        (_, None) => Err("a picture's name ends in .png, .jpg, .jpeg or .webp".into()),
    }
}

impl Screenshot {
    fn format(&self) -> Format {
        self.file
            .as_deref()
            .and_then(format_of)
            .unwrap_or(if self.options.quality.is_some() {
                Format::Jpeg
            } else {
                Format::Png
            })
    }
}

impl Handler for Screenshot {
    fn kind(&self) -> Kind {
        Kind::Read
    }

    fn check(&self) -> Result<()> {
        let lossless = self.options.quality.is_some() && self.format() == Format::Png;
        if lossless {
            Err(Error::invalid(
                "--quality is for a .jpg or .webp file; a PNG has none",
            ))
        } else {
            Ok(())
        }
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        let format = if self.compact {
            Format::Jpeg
        } else {
            self.format()
        };
        let picture = if self.compact {
            page.capture().compact_screenshot(&self.options)?
        } else {
            page.capture().screenshot(&self.options, format)?
        };
        let save = || {
            page.output().save(
                self.file.as_deref(),
                "screenshot",
                format.name(),
                &picture.bytes,
            )
        };
        let file = (!self.compact).then(save).transpose()?;
        let mut value = json!({"width": picture.width, "height": picture.height});
        if let Some(legend) = &picture.legend {
            value["snapshot"] = legend.as_str().into();
        }
        if self.inline || self.compact {
            value["image"] = picture.data_url(format).into();
        }
        Ok(Outcome {
            picture: file.is_some().then_some(picture.bytes),
            file,
            ..Outcome::value(value)
        })
    }
}

/// Print the page to a PDF
#[derive(Debug, Args)]
pub struct Pdf {
    file: Option<PathBuf>,
}

impl Handler for Pdf {
    fn kind(&self) -> Kind {
        Kind::Read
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
            .save(name.as_deref(), "page", "pdf", &page.capture().pdf()?)
            .map(Outcome::file)
    }
}
