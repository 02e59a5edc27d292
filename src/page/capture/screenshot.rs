//! Takes screenshots and prints PDFs.
//!
//! A screenshot may have to change the page: it scrolls to an element or through lazy content, and
//! draws refs. The browser also leaves a cross-site frame blank wherever it is outside the
//! viewport, so each such strip is captured while it is in view and laid over the frame. Afterwards
//! every document undoes these changes.
//!
//! An element that is in view is not scrolled to, and the page is not told of the resize by which
//! the browser draws beyond the viewport (`js/main/hooks/false-resizes.js`).

use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::annotate::annotate;
use super::image::{Format, Image};
use crate::cdp::commands::PrintToPdf;
use crate::cdp::protocol::Page::{CaptureScreenshot, CaptureScreenshotFormatOption, Viewport};
use crate::cdp::replies::Evaluated;
use crate::cdp::{FrameId, Reply};
use crate::error::{Code, Error, Result};
use crate::model::PictureLimits;
use crate::page::geometry::Rect;
use crate::page::navigation::load::LoadState;
use crate::page::navigation::navigate::Navigation;
use crate::page::runtime::current_tab::CurrentTab;
use crate::page::runtime::document::Document;
use crate::page::snapshot::options::SnapshotOptions;
use crate::page::snapshot::take::Snapshots;
use crate::page::target::element::Element;
use crate::page::target::parse::Target;
use crate::page::target::resolve::Targets;

/// The most pixels in one image. A larger one takes gigabytes to draw.
const MAX_PIXELS: f64 = 150e6;

const DEFAULT_QUALITY: u32 = 80;

/// The size that a compact screenshot aims for.
const COMPACT_BYTES: usize = 100_000;

/// How often a page may grow as it is scrolled through before it counts as an endless feed.
const MAX_SCROLL_PASSES: usize = 4;

/// The most strips that are captured. Each costs a screenshot of its own.
const MAX_STRIPS: usize = 24;

/// How long the documents may take to start or stop hiding resizes.
const HOOK_TIMEOUT: Duration = Duration::from_secs(2);

/// What to take a picture of.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct ScreenshotOptions {
    /// The whole page, with its lazy content brought in
    #[arg(long, alias = "full", conflicts_with = "selector")]
    pub full_page: bool,
    /// Only this element
    #[arg(long, value_name = "TARGET")]
    pub selector: Option<Target>,
    /// Draw each control's ref on it, and give their lines as `snapshot`
    #[arg(long)]
    pub annotate: bool,
    /// Quality of a JPEG or WebP, from 1 to 100 [default: 80]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=100))]
    pub quality: Option<u32>,
    /// Shrink the picture until neither side is longer than this
    #[arg(long, value_name = "PX", value_parser = clap::value_parser!(u32).range(1..))]
    pub max_size: Option<u32>,
}

impl ScreenshotOptions {
    fn is_viewport_only(&self) -> bool {
        !self.full_page && self.selector.is_none()
    }
}

/// What `prepareCapture` returns. The boxes are in the document's coordinates, which are negative
/// to the left of a right-to-left page's first screen.
#[derive(Deserialize)]
struct Layout {
    page: Rect,
    view: Rect,
    /// Device pixels for each CSS pixel.
    density: f64,
    zoom: f64,
    /// Describes the pane that scrolls, if the page itself does not.
    pane: Option<String>,
    strips: Vec<Strip>,
}

/// A part of a frame that the browser draws only while it is in the viewport.
#[derive(Deserialize)]
struct Strip {
    frame: FrameId,
    area: Rect,
}

/// An element that has been scrolled into view.
struct ShownElement<'a> {
    element: Element<'a>,
    /// The part that its pane or frame shows, relative to the element, unless that is all of it.
    visible_part: Option<Rect>,
}

impl ShownElement<'_> {
    /// Returns the box to capture, in the main document's coordinates.
    fn area(&self, &Layout { view, page, .. }: &Layout) -> Result<Rect> {
        let whole = self.element.rect()?;
        let part = self.visible_part.unwrap_or(Rect {
            x: 0.0,
            y: 0.0,
            ..whole
        });
        let area = Rect {
            x: view.x + whole.x + part.x,
            y: view.y + whole.y + part.y,
            ..part
        };
        Ok(round_to_pixels(area, page))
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

impl<'a> Capture<'a> {
    pub fn screenshot(&self, options: &ScreenshotOptions, format: Format) -> Result<Image> {
        self.tab.retry(|| {
            let image = self.take_screenshot(options, format);
            let documents = self.tab.documents();
            let restored: Vec<_> = documents
                .iter()
                .map(|document| document.send::<()>("restorePage", ()))
                .collect();
            if image.is_ok()
                && let Some(main) = restored.first()
            {
                self.tab.deadline.wait(|| main.poll().map(drop))?;
            }
            image
        })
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

    pub fn pdf(&self) -> Result<Vec<u8>> {
        let print = PrintToPdf {
            print_background: true,
            prefer_c_s_s_page_size: true,
        };
        decode_base64(&self.tab.session()?.call(print, self.tab.deadline)?.data)
    }

    /// Takes a screenshot, and leaves the page as it was changed for it.
    fn take_screenshot(&self, options: &ScreenshotOptions, format: Format) -> Result<Image> {
        let main = self.tab.main_document()?;
        let shown = match &options.selector {
            Some(target) => Some(self.show_element(self.targets.require(target)?)?),
            None => None,
        };
        if options.full_page {
            self.load_lazy_content(&main)?;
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
            self.overlay_strips(&main, &layout, area)?;
        }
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
            self.with_resizes_hidden(send)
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
            viewport_scale: options
                .is_viewport_only()
                .then_some(1.0 / (density * scale)),
        })
    }

    /// Runs a capture beyond the viewport, during which the page hears of no resize.
    fn with_resizes_hidden<T>(&self, capture: impl FnOnce() -> Result<T>) -> Result<T> {
        let documents = self.tab.documents();
        // A frame that has gone, or that does not answer, is no reason to fail.
        let await_all = |replies: Vec<Result<Reply<Evaluated>>>| {
            let deadline = self.tab.deadline.step(HOOK_TIMEOUT);
            for reply in replies.into_iter().flatten() {
                let _ = reply.wait(&deadline);
            }
        };
        await_all(
            documents
                .iter()
                .map(|it| it.send_hook("hideResizes"))
                .collect(),
        );
        let captured = capture();
        await_all(
            documents
                .iter()
                .map(|it| it.send_hook("showResizes"))
                .collect(),
        );
        captured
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

    /// Scrolls an element into view unless it is there, and waits for whatever that makes the page load.
    fn show_element(&self, element: Element<'a>) -> Result<ShownElement<'a>> {
        let must_scroll = !element.call::<bool>("isWhollyInView", &[])?;
        // Each document around the element has to note its own scroll position, to restore it.
        let mut outermost = element.document.clone();
        while let Some(parent) = outermost.parent()? {
            parent.call::<IgnoredAny>("showElement", (&outermost.frame, must_scroll))?;
            outermost = parent;
        }
        let visible_part = element
            .document
            .call("showElement", (element.id, must_scroll))?;
        self.navigation.wait_for_load(LoadState::Settled)?;
        if element.document.frame != outermost.frame {
            element
                .document
                .call::<IgnoredAny>("prepareCapture", (json!([]),))?;
        }
        Ok(ShownElement {
            element,
            visible_part,
        })
    }

    /// Scrolls through the page, and again through whatever that adds to it.
    fn load_lazy_content(&self, main: &Document<'_>) -> Result<()> {
        if main.call("loadWithoutScrolling", ())? {
            self.tab.warn(
                "The page was not scrolled through, to keep its popup open. Lazy content may be missing.",
            );
            return self.navigation.wait_for_load(LoadState::Settled);
        }
        let mut scrolled_to = 0.0;
        for _ in 0..MAX_SCROLL_PASSES {
            let Some(height) = main.call::<Option<f64>>("showLazyContent", (scrolled_to,))? else {
                return Ok(());
            };
            scrolled_to = height;
            self.navigation.wait_for_load(LoadState::Settled)?;
        }
        self.tab.warn(
            "The page keeps growing as it is scrolled. The picture ends with what had loaded.",
        );
        Ok(())
    }

    /// Captures each strip at the height of `area`, and has the page lay the images over them.
    fn overlay_strips(&self, main: &Document<'_>, layout: &Layout, area: Rect) -> Result<()> {
        let strips: Vec<_> = layout
            .strips
            .iter()
            .filter(|strip| overlap_vertically(strip.area, area))
            .collect();
        if strips.is_empty() {
            return Ok(());
        }
        if strips.len() > MAX_STRIPS {
            self.tab.warn(
                "The page has many frames of other sites, and the last may be blank. \
                 Take those with --selector.",
            );
        }
        let mut overlays = Vec::new();
        for strip in strips.into_iter().take(MAX_STRIPS) {
            overlays.push(self.capture_strip(main, strip, layout.page)?);
        }
        main.call::<IgnoredAny>("prepareCapture", (overlays,))?;
        Ok(())
    }

    /// Scrolls to a strip, and returns its box and its image as a PNG in base64.
    fn capture_strip(
        &self,
        main: &Document<'_>,
        strip: &Strip,
        page: Rect,
    ) -> Result<(Value, String)> {
        let Rect {
            x,
            y,
            width,
            height,
        } = strip.area;
        let area = json!({"x": x, "y": y, "width": width, "height": height});
        main.call::<IgnoredAny>("showStrip", (&area,))?;
        self.tab.in_frame(&strip.frame, |child| {
            child.call::<IgnoredAny>("prepareCapture", (json!([]),))
        })?;
        let capture = CaptureScreenshot {
            format: None,
            quality: None,
            clip: Some(clip(strip.area, page, 1.0)),
            from_surface: None,
            capture_beyond_viewport: Some(false),
            optimize_for_speed: Some(true),
        };
        Ok((
            area,
            self.tab.session()?.call(capture, self.tab.deadline)?.data,
        ))
    }
}

fn protocol_format(format: Format) -> CaptureScreenshotFormatOption {
    match format {
        Format::Png => CaptureScreenshotFormatOption::Png,
        Format::Jpeg => CaptureScreenshotFormatOption::Jpeg,
        Format::Webp => CaptureScreenshotFormatOption::Webp,
    }
}

/// Converts an area for the browser, which counts from the top left corner of the whole page.
fn clip(area: Rect, page: Rect, scale: f64) -> Viewport {
    Viewport {
        x: area.x - page.x,
        y: area.y - page.y,
        width: area.width,
        height: area.height,
        scale,
    }
}

fn decode_base64(data: &str) -> Result<Vec<u8>> {
    BASE64_STANDARD.decode(data).map_err(|cause| {
        Error::new(
            Code::Internal,
            format!("the browser sent a damaged file: {cause}"),
        )
    })
}

fn contains(outer: Rect, inner: Rect) -> bool {
    inner.x >= outer.x
        && inner.y >= outer.y
        && inner.x + inner.width <= outer.x + outer.width
        && inner.y + inner.height <= outer.y + outer.height
}

fn overlap_vertically(a: Rect, b: Rect) -> bool {
    a.y < b.y + b.height && b.y < a.y + a.height
}

/// Rounds a box's edges as the browser does when it paints an element, and keeps it on the page.
fn round_to_pixels(rect: Rect, page: Rect) -> Rect {
    let x = rect.x.round().max(page.x);
    let y = rect.y.round().max(page.y);
    Rect {
        x,
        y,
        width: ((rect.x + rect.width).round() - x).max(1.0),
        height: ((rect.y + rect.height).round() - y).max(1.0),
    }
}
