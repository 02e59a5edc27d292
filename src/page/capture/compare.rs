//! Compares the page with a saved picture, for `expect screenshot`.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Value, json};

use super::frame_view::FrameView;
use super::image::{Format, Image};
use super::mask::MASK_COLOUR;
use super::screenshot::{Capture, ScreenshotOptions};
use crate::error::{Cause, ChangedRegion, Code, Error, Result, shorten};
use crate::files::Output;
use crate::formats::bitmap::{Bitmap, PixelBox};
use crate::formats::pixel_diff::{Difference, Tolerance};
use crate::page::outline::line::Line;
use crate::page::target::parse::Target;

/// The pause between two pictures of a page that differs. Taking one keeps the browser busy.
const RETRY_PAUSE: Duration = Duration::from_millis(250);

const MAX_REGIONS: usize = 8;

const MAX_LINES_IN_REGION: usize = 6;

const MAX_LINE_CHARS: usize = 200;

/// A comparison that passes warns if more than this share of the pixels changed a little.
const MAX_SILENT_FAINT_SHARE: f64 = 0.001;

/// What to compare, and how closely.
#[derive(Debug, clap::Args)]
pub struct ComparisonOptions {
    /// The whole page, scrolled first to load lazy content
    #[arg(long, alias = "full", conflicts_with = "selector")]
    full_page: bool,
    /// Only this element
    #[arg(long, value_name = "TARGET")]
    selector: Option<Target>,
    /// Leave every match out of the comparison. Repeat it for more targets
    #[arg(long, value_name = "TARGET")]
    mask: Vec<Target>,
    /// The fraction of the pixels that may differ, such as 0.01 or 1%
    #[arg(long, value_name = "SHARE", default_value = "0", value_parser = share)]
    pub max_diff: f64,
    /// How far apart two colours may be and still count as the same. Black and white are 1 apart
    #[arg(long, value_name = "DISTANCE", default_value = "0.1", value_parser = share)]
    threshold: f64,
}

/// Parses a share. It must be under 1, which would let any picture pass.
fn share(text: &str) -> Result<f64, &'static str> {
    let parsed = match text.strip_suffix('%') {
        Some(percent) => percent.parse().map(|percent: f64| percent / 100.0),
        None => text.parse(),
    };
    let share = parsed.ok().filter(|share| (0.0..1.0).contains(share));
    share.ok_or(
        "expected a number that is at least 0 and below 1, such as 0.01, or a percentage, such \
         as 1%",
    )
}

impl ComparisonOptions {
    /// Returns the options of the picture that is compared.
    pub fn screenshot(&self) -> ScreenshotOptions {
        ScreenshotOptions {
            full_page: self.full_page,
            selector: self.selector.clone(),
            masks: self.mask.clone(),
            still: true,
            ..ScreenshotOptions::default()
        }
    }
}

struct Baseline {
    path: PathBuf,
    bitmap: Bitmap,
}

impl Baseline {
    fn read(output: &Output, name: &Path) -> Result<Self> {
        let how_to_make = format!(
            "Make the baseline while the page looks right, with the step `screenshot {}` and the \
             same --selector, --full-page and --mask.",
            name.display()
        );
        let read = || {
            let path = output.locate(name)?;
            if !path.is_file() {
                return Err(Error::io("read", &path, "it is not a file"));
            }
            let file = fs::read(&path).map_err(|cause| Error::io("read", &path, cause))?;
            let bitmap = Bitmap::from_png(&file).map_err(|cause| {
                Error::io("read", &path, format!("it is not a usable PNG: {cause}"))
            })?;
            Ok(Self { path, bitmap })
        };
        read().map_err(|error| error.hint(how_to_make))
    }
}

/// A picture that differs too much from the baseline.
struct Mismatch {
    file: Vec<u8>,
    bitmap: Bitmap,
    difference: Difference,
    regions: Vec<ChangedRegion>,
}

/// The pictures that one step takes until one matches.
struct Comparison<'a> {
    capture: Capture<'a>,
    baseline: Baseline,
    options: &'a ComparisonOptions,
    last: Option<Mismatch>,
    /// How many different pictures have failed.
    mismatch_count: usize,
}

impl Capture<'_> {
    /// Waits until the page looks like the baseline. Returns the difference, if `--max-diff` has
    /// allowed one.
    pub fn expect_picture(
        &self,
        name: &Path,
        options: &ComparisonOptions,
    ) -> Result<Option<Value>> {
        let mut comparison = Comparison {
            capture: *self,
            baseline: Baseline::read(self.tab.output, name)?,
            options,
            last: None,
            mismatch_count: 0,
        };
        let screenshot = options.screenshot();
        let outcome = self.tab.retry(|| {
            if comparison.last.is_some() {
                self.tab.deadline.pause(RETRY_PAUSE)?;
            }
            self.with_screenshot(&screenshot, Format::Png, |image| comparison.judge(image))
        });
        outcome.map_err(|error| comparison.explain(error))
    }
}

impl Comparison<'_> {
    /// Compares one picture. It fails with a transient error if that differs too much.
    fn judge(&mut self, image: Image) -> Result<Option<Value>> {
        if let Some(last) = self.last.as_ref().filter(|last| last.file == image.bytes) {
            return Err(self.failure(last).transient());
        }
        let bitmap = Bitmap::from_png(&image.bytes).map_err(|cause| {
            Error::new(
                Code::Internal,
                format!("the browser sent a damaged picture: {cause}"),
            )
        })?;
        let masks = image.masks.iter();
        let masks: Vec<_> = masks.map(|mask| image.placement.pixels_of(*mask)).collect();
        let tolerance = Tolerance {
            threshold: self.options.threshold,
            masks: &masks,
            mask_colour: MASK_COLOUR,
        };
        let difference = Difference::between(&self.baseline.bitmap, &bitmap, &tolerance);
        if difference.compared == 0 {
            let message = "--mask covers the whole picture, so nothing was compared";
            return Err(Error::new(Code::ActionFailed, message).hint("Mask a smaller element."));
        }
        if self.has_baseline_size(&bitmap) && difference.share() <= self.options.max_diff {
            return Ok(self.accept(&difference));
        }
        // The comparison has its verdict even if the page no longer answers.
        let lines = self.placed_lines(&image).unwrap_or_default();
        let regions = difference.regions.iter().take(MAX_REGIONS);
        let mismatch = Mismatch {
            regions: regions.map(|area| self.describe(*area, &lines)).collect(),
            file: image.bytes,
            bitmap,
            difference,
        };
        let error = self.failure(&mismatch);
        self.last = Some(mismatch);
        self.mismatch_count += 1;
        Err(error.transient())
    }

    fn has_baseline_size(&self, bitmap: &Bitmap) -> bool {
        let baseline = &self.baseline.bitmap;
        (bitmap.width, bitmap.height) == (baseline.width, baseline.height)
    }

    /// Reports what a passing comparison has tolerated.
    fn accept(&self, difference: &Difference) -> Option<Value> {
        let faint_share = difference.faint as f64 / difference.compared as f64;
        if faint_share > MAX_SILENT_FAINT_SHARE {
            self.capture.tab.warn(format!(
                "{}% of the pixels changed colour by too little to count. To count them, lower \
                 --threshold.",
                three_digits(100.0 * faint_share)
            ));
        }
        (difference.changed > 0).then(|| {
            json!({"diff_share": three_digits(difference.share()), "diff_pixels": difference.changed})
        })
    }

    /// Returns the snapshot's lines, each with the pixels in which the picture shows it.
    fn placed_lines(&self, image: &Image) -> Result<Vec<(Line, Vec<PixelBox>)>> {
        let mut views = HashMap::new();
        let mut placed = Vec::new();
        for line in self.capture.snapshots.lines_with_boxes()? {
            let Some(frame) = line.own_frame.clone() else {
                continue;
            };
            let view = match views.entry(frame) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => {
                    let document = self.capture.tab.document(new.key())?;
                    new.insert(FrameView::of(&document)?)
                }
            };
            let shown = line.boxes.iter().filter_map(|rect| view.on_page(*rect));
            let pixels = shown.map(|rect| image.placement.pixels_of(rect)).collect();
            placed.push((line, pixels));
        }
        Ok(placed)
    }

    /// Describes a region by the innermost lines that overlap it.
    fn describe(&self, area: PixelBox, lines: &[(Line, Vec<PixelBox>)]) -> ChangedRegion {
        let mut innermost: Vec<&Line> = Vec::new();
        // Whether the last line of `innermost` is around the one being looked at.
        let mut is_inside_last = false;
        for (line, boxes) in lines {
            is_inside_last &= innermost.last().is_some_and(|last| line.depth > last.depth);
            if boxes.iter().any(|pixels| pixels.overlaps(area)) {
                if is_inside_last {
                    innermost.pop();
                }
                innermost.push(line);
                is_inside_last = true;
            }
        }
        let mask = self.capture.tab.output.mask();
        let mut texts = Vec::new();
        for line in innermost.iter().take(MAX_LINES_IN_REGION) {
            texts.push(shorten(&mask.text(&line.to_string()), MAX_LINE_CHARS));
        }
        if innermost.len() > texts.len() {
            texts.push(format!("… {} more", innermost.len() - texts.len()));
        }
        ChangedRegion {
            x: area.left,
            y: area.top,
            width: area.right - area.left,
            height: area.bottom - area.top,
            lines: texts,
        }
    }

    /// Returns the error for a mismatch, without its evidence.
    fn failure(&self, mismatch: &Mismatch) -> Error {
        let (baseline, actual) = (&self.baseline.bitmap, &mismatch.bitmap);
        let mut hint =
            "Look at diff_file. If the change is meant, copy actual_file over the baseline."
                .to_owned();
        let seen = if self.has_baseline_size(actual) {
            let percent = three_digits(100.0 * mismatch.difference.share());
            format!("{percent}% of the pixels differ")
        } else {
            hint += " Use the baseline's own --viewport, --device, --selector and --full-page.";
            format!(
                "the picture is {}x{} and the baseline {}x{}",
                actual.width, actual.height, baseline.width, baseline.height
            )
        };
        if self.mismatch_count > 2 {
            hint += " The page kept changing: --mask what moves, such as a clock or a video.";
        }
        let path = self.baseline.path.display();
        let message = format!("expected the page to look like {path}, but {seen}");
        Error::new(Code::ExpectationFailed, message).hint(hint)
    }

    /// Adds the evidence of the last mismatch to the step's error, if the error is about that.
    fn explain(&self, mut error: Error) -> Error {
        let Some(last) = &self.last else {
            return error;
        };
        if error.cause == Some(Cause::Unresponsive) {
            // The time ran out while the next picture was being taken.
            error = self.failure(last);
        } else if !matches!(error.code, Code::ExpectationFailed | Code::Timeout) {
            return error;
        }
        let omitted = last.difference.regions.len() - last.regions.len();
        error.details.omitted_regions = (omitted > 0).then_some(omitted);
        let error = error
            .with_diff_share(three_digits(last.difference.share()))
            .with_diff_pixels(last.difference.changed)
            .with_regions(last.regions.clone());
        match self.save_pictures(last) {
            Ok((diff, actual)) => error.with_diff_file(diff).with_actual_file(actual),
            Err(unsaved) => {
                self.capture
                    .tab
                    .warn(format!("The difference was not saved: {unsaved}"));
                error
            }
        }
    }

    /// Saves the difference and the picture itself, and returns their paths in that order.
    fn save_pictures(&self, mismatch: &Mismatch) -> Result<(PathBuf, PathBuf)> {
        let output = self.capture.tab.output;
        let drawn = mismatch.difference.draw_over(&mismatch.bitmap).to_png();
        let drawn = drawn.map_err(|cause| Error::new(Code::Internal, cause.to_string()))?;
        Ok((
            output.save(None, "diff", "png", &drawn)?,
            output.save(None, "actual", "png", &mismatch.file)?,
        ))
    }
}

/// Rounds to three significant digits, so that one changed pixel is never shown as none.
fn three_digits(number: f64) -> f64 {
    format!("{number:.2e}").parse().unwrap_or(number)
}
