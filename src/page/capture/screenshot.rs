//! Takes screenshots.
//!
//! A screenshot may have to change the page: it scrolls to an element or through lazy content, stills
//! animations, and draws refs and masks. Afterwards every document undoes these changes.

use serde_json::json;

use super::annotate::annotate;
use super::image::{Format, Image, Placement, decode_base64};
use super::layout::{Layout, clip, contains};
use super::mask::draw_masks;
use super::prepare::{load_lazy_content, show_element, still_documents, with_resizes_hidden};
use super::strips::overlay_strips;
use crate::cdp::protocol::Page::{CaptureScreenshot, CaptureScreenshotFormatOption};
use crate::error::{Code, Error, Result};
use crate::model::PictureLimits;
use crate::page::geometry::{Point, Rect};
use crate::page::navigation::navigate::Navigation;
use crate::page::runtime::current_tab::CurrentTab;
use crate::page::snapshot::options::SnapshotOptions;
use crate::page::snapshot::take::Snapshots;
use crate::page::target::parse::Target;
use crate::page::target::resolve::Targets;

/// The most pixels in one image. A larger one takes gigabytes to draw.
const MAX_PIXELS: f64 = 150e6;

const DEFAULT_QUALITY: u32 = 80;

/// The size that a compact screenshot aims for.
const COMPACT_BYTES: usize = 100_000;

/// What to take a picture of.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct ScreenshotOptions {
    /// The whole page, scrolled first to load lazy content
    #[arg(long, alias = "full", conflicts_with = "selector")]
    pub full_page: bool,
    /// Only this element
    #[arg(long, value_name = "TARGET")]
    pub selector: Option<Target>,
    /// Cover every match with a magenta box. Repeat it for more targets
    #[arg(long = "mask", value_name = "TARGET")]
    pub masks: Vec<Target>,
    /// Draw each control's ref on it, and list those controls in `snapshot`
    #[arg(long)]
    pub annotate: bool,
    /// Quality of a JPEG or WebP, from 1 to 100 [default: 80]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=100))]
    pub quality: Option<u32>,
    /// Shrink the picture until neither side is longer than this
    #[arg(long, value_name = "PX", value_parser = clap::value_parser!(u32).range(1..))]
    pub max_size: Option<u32>,
    /// Whether animations are shown at rest, so that the picture is the same each time.
    #[arg(skip)]
    pub still: bool,
}

impl ScreenshotOptions {
    fn is_viewport_only(&self) -> bool {
        !self.full_page && self.selector.is_none()
    }
}

#[derive(Clone, Copy)]
pub struct Capture<'a> {
    pub tab: CurrentTab<'a>,
    pub navigation: Navigation<'a>,
    pub targets: Targets<'a>,
    pub snapshots: Snapshots<'a>,
    /// The limits of the model that is shown the pictures, if there is one.
    pub limits: Option<PictureLimits>,
}

impl Capture<'_> {
    pub fn screenshot(&self, options: &ScreenshotOptions, format: Format) -> Result<Image> {
        self.tab.retry(|| self.with_screenshot(options, format, Ok))
    }

    /// Takes one screenshot, and hands it to `examine` while the page is still as it shows it.
    pub(super) fn with_screenshot<T>(
        &self,
        options: &ScreenshotOptions,
        format: Format,
        examine: impl FnOnce(Image) -> Result<T>,
    ) -> Result<T> {
        let outcome = self.take_screenshot(options, format).and_then(examine);
        let documents = self.tab.documents();
        let restored: Vec<_> = documents
            .iter()
            .map(|document| document.send::<()>("restorePage", ()))
            .collect();
        if outcome.is_ok()
            && let Some(main) = restored.first()
        {
            self.tab.deadline.wait(|| main.poll().map(drop))?;
        }
        outcome
    }

    /// Takes a JPEG for a model or a job's events, as sharp as it can be within 100 KB.
    pub fn compact_screenshot(&self, options: &ScreenshotOptions) -> Result<Image> {
        let take = |max_side: u32, quality: u32| {
            let max_size = Some(max_side.min(options.max_size.unwrap_or(u32::MAX)));
            let options = ScreenshotOptions {
                max_size,
                quality: Some(quality),
                ..options.clone()
            };
            self.screenshot(&options, Format::Jpeg)
        };
        for (max_side, quality) in [(1280, 80), (1280, 55), (1024, 40)] {
            let image = take(max_side, quality)?;
            if image.bytes.len() <= COMPACT_BYTES {
                return Ok(image);
            }
        }
        take(720, 30)
    }

    /// Takes a screenshot, and leaves the page as it was changed for it.
    fn take_screenshot(&self, options: &ScreenshotOptions, format: Format) -> Result<Image> {
        let main = self.tab.main_document()?;
        if options.still {
            still_documents(self.tab);
        }
        let shown = match &options.selector {
            Some(target) => Some(show_element(
                self.navigation,
                self.targets.require(target)?,
            )?),
            None => None,
        };
        if options.full_page {
            load_lazy_content(self.navigation, &main)?;
        }
        // Scrolling may have started more animations.
        if options.still && !options.is_viewport_only() {
            still_documents(self.tab);
        }
        main.adopt_frames()?;
        let layout: Layout = main.call("prepareCapture", (json!([]),))?;
        let mut legend = None;
        if options.annotate {
            let part = SnapshotOptions {
                selector: options.selector.clone(),
                viewport_only: options.is_viewport_only(),
                ..SnapshotOptions::default()
            };
            legend = Some(annotate(self.tab, self.snapshots, &part)?);
        }
        let area = match &shown {
            Some(shown) => shown.area(&layout)?,
            None if options.full_page => layout.page,
            None => layout.view,
        };
        let is_in_view = contains(layout.view, area);
        if !is_in_view {
            overlay_strips(&main, &layout, area)?;
        }
        let masks = draw_masks(self.targets, &options.masks)?;
        if shown.is_some_and(|shown| shown.visible_part.is_some()) {
            self.tab.warn(
                "The picture is cut: the element's pane or frame shows only a part of it. \
                 Scroll and take several.",
            );
        }
        if options.full_page
            && let Some(pane) = &layout.pane
        {
            self.tab.warn(format!(
                "The picture is cut: the page does not scroll, but {pane}. \
                 Use a taller --viewport, or scroll and take several."
            ));
        }

        let density = layout.density * layout.zoom;
        let mut scale = self.scale(area, density, options.max_size, format);
        if let Some(limits) = self.limits {
            scale = scale.min(1.0 / (density * limits.divisor(area.width, area.height)));
        }
        let needs_clip = !options.is_viewport_only() || scale < 1.0;
        let capture = CaptureScreenshot {
            format: Some(protocol_format(format)),
            quality: (format != Format::Png).then(|| options.quality.unwrap_or(DEFAULT_QUALITY)),
            clip: needs_clip.then(|| clip(area, layout.page, scale * layout.zoom)),
            from_surface: None,
            capture_beyond_viewport: Some(!is_in_view),
            optimize_for_speed: Some(format == Format::Png),
        };
        let send = || self.tab.session()?.call(capture, self.tab.deadline);
        let captured = if is_in_view {
            send()
        } else {
            with_resizes_hidden(self.tab, send)
        };
        let bytes = decode_base64(&captured?.data)?;
        let Ok(size) = imagesize::blob_size(&bytes) else {
            return Err(Error::new(
                Code::ActionFailed,
                "the browser could not draw a picture of this size",
            )
            .hint("Try --max-size or a smaller part of the page."));
        };
        Ok(Image {
            bytes,
            width: size.width as u32,
            height: size.height as u32,
            legend,
            masks,
            placement: Placement {
                origin: Point {
                    x: area.x,
                    y: area.y,
                },
                scale: density * scale,
            },
            viewport_scale: options
                .is_viewport_only()
                .then_some(1.0 / (density * scale)),
        })
    }

    /// Returns the factor, at most 1, that fits an area within `max_size` and the format's limits.
    /// It warns if the limits call for a smaller image than the caller asked for.
    fn scale(&self, area: Rect, density: f64, max_size: Option<u32>, format: Format) -> f64 {
        let longest_side = area.width.max(area.height) * density;
        let requested = match max_size {
            Some(max_size) => (f64::from(max_size) / longest_side).min(1.0),
            None => 1.0,
        };
        let within_side = format.max_side() / longest_side;
        let within_pixels = (MAX_PIXELS / (area.width * area.height)).sqrt() / density;
        let possible = within_side.min(within_pixels);
        if possible < requested {
            self.tab.warn(format!(
                "The picture was too large for a {}, and was shrunk to {:.0}%",
                format.name(),
                possible * 100.0
            ));
        }
        requested.min(possible)
    }
}

fn protocol_format(format: Format) -> CaptureScreenshotFormatOption {
    match format {
        Format::Png => CaptureScreenshotFormatOption::Png,
        Format::Jpeg => CaptureScreenshotFormatOption::Jpeg,
        Format::Webp => CaptureScreenshotFormatOption::Webp,
    }
}
