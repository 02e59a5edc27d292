//! Screenshots and PDFs.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::cdp::method;
use crate::cdp::protocol::Page::{CaptureScreenshot, CaptureScreenshotFormatOption, Viewport};
use crate::error::{Code, Error, Result};
use crate::page::geometry::Rect;
use crate::page::runtime::document::Document;
use crate::page::snapshot::render;
use crate::page::{Element, LoadState, Page, SnapshotOptions, Target};

method!(Print = "Page.printToPDF" { print_background: bool, prefer_c_s_s_page_size: bool } -> Value);

/// A larger picture takes gigabytes to draw.
const MOST_PIXELS: f64 = 150e6;

const COMPACT_BYTES: usize = 100_000;

/// How often a page may grow at its end before it counts as an endless feed.
const MOST_SWEEPS: usize = 4;

/// Each strip of a frame costs a picture of its own.
const MOST_STRIPS: usize = 24;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Format {
    #[default]
    Png,
    Jpeg,
    Webp,
}

impl Format {
    pub fn from_extension(extension: &str) -> Option<Self> {
        match extension.to_lowercase().as_str() {
            "png" => Some(Self::Png),
            "jpg" | "jpeg" => Some(Self::Jpeg),
            "webp" => Some(Self::Webp),
            _ => None,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Png => "png",
            Self::Jpeg => "jpeg",
            Self::Webp => "webp",
        }
    }

    fn longest_side(self) -> f64 {
        if self == Self::Webp { 16383.0 } else { 65500.0 }
    }
}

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

pub struct Image {
    pub bytes: Vec<u8>,
    pub width: u32,
    pub height: u32,
    /// The lines of the controls that `annotate` marked.
    pub legend: Option<String>,
}

impl Image {
    pub fn data_url(&self, format: Format) -> String {
        format!(
            "data:image/{};base64,{}",
            format.name(),
            BASE64_STANDARD.encode(&self.bytes)
        )
    }
}

/// What `prepareCapture` in `capture.js` gives. Boxes are in the document's coordinates.
#[derive(Deserialize)]
struct Layout {
    page: Rect,
    view: Rect,
    density: f64,
    zoom: f64,
    /// The page itself does not scroll, but this pane does.
    pane: Option<String>,
    strips: Vec<Strip>,
}

/// A part of a frame that the browser draws only while it is in the viewport.
#[derive(Deserialize)]
struct Strip {
    frame: String,
    area: Rect,
}

impl Page<'_> {
    pub fn screenshot(&self, options: &ScreenshotOptions, format: Format) -> Result<Image> {
        self.retry(|| {
            let picture = self.take_picture(options, format);
            let restoring: Vec<_> = self
                .documents()
                .into_iter()
                .map(|document| document.send::<()>("restorePage", ()))
                .collect();
            if let (Ok(_), Some(main)) = (&picture, restoring.first()) {
                self.deadline.wait(|| main.poll().map(drop))?;
            }
            picture
        })
    }

    /// A JPEG for a model or a job's events: as sharp as it can be within 100 KB.
    pub fn compact_screenshot(&self, options: &ScreenshotOptions) -> Result<Image> {
        let take = |(side, quality): (u32, u32)| {
            let max_size = Some(options.max_size.map_or(side, |asked| asked.min(side)));
            self.screenshot(
                &ScreenshotOptions {
                    max_size,
                    quality: Some(quality),
                    ..options.clone()
                },
                Format::Jpeg,
            )
        };
        for step in [(1280, 80), (1280, 55), (1024, 40)] {
            let picture = take(step)?;
            if picture.bytes.len() <= COMPACT_BYTES {
                return Ok(picture);
            }
        }
        take((720, 30))
    }

    fn take_picture(&self, options: &ScreenshotOptions, format: Format) -> Result<Image> {
        let main = self.main_document()?;
        let element = options
            .selector
            .as_ref()
            .map(|target| self.require(target))
            .transpose()?;
        let shown_part = element
            .as_ref()
            .map(|element| self.show_element(element))
            .transpose()?
            .flatten();
        if options.full_page {
            self.show_lazy_content(&main)?;
        }
        main.adopt_frames()?;
        let mut layout: Layout = main.call("prepareCapture", (json!([]),))?;
        let legend = options
            .annotate
            .then(|| self.annotate(options))
            .transpose()?;
        let view = layout.view;
        let area = match &element {
            Some(element) => {
                let whole = element.rect()?;
                let part = shown_part.unwrap_or(Rect {
                    x: 0.0,
                    y: 0.0,
                    ..whole
                });
                whole_pixels(Rect {
                    x: view.x + whole.x + part.x,
                    y: view.y + whole.y + part.y,
                    ..part
                })
            }
            None if options.full_page => layout.page,
            None => view,
        };
        let inside = area.x >= view.x
            && area.y >= view.y
            && area.x + area.width <= view.x + view.width
            && area.y + area.height <= view.y + view.height;
        layout.strips.retain(|Strip { area: strip, .. }| {
            strip.y < area.y + area.height && area.y < strip.y + strip.height
        });
        if !inside && !layout.strips.is_empty() {
            main.call::<Value>(
                "prepareCapture",
                (self.take_strips(&main, &layout.strips)?,),
            )?;
        }
        if shown_part.is_some() {
            self.warn(
                "The picture is cut: the element's pane or frame shows only a part of it. Scroll and take several.".to_owned(),
            );
        }
        if let Some(pane) = layout.pane.as_ref().filter(|_| options.full_page) {
            self.warn(format!(
                "The picture is cut: the page does not scroll, but {pane}. Use a taller --viewport, or scroll and take several."
            ));
        }

        let density = layout.density * layout.zoom;
        let longest = area.width.max(area.height) * density;
        let asked = options
            .max_size
            .map_or(1.0, |most| f64::from(most) / longest)
            .min(1.0);
        let fits = (format.longest_side() / longest)
            .min((MOST_PIXELS / (area.width * area.height)).sqrt() / density);
        if fits < asked {
            self.warn(format!(
                "The picture was too large for a {}, and was shrunk to {:.0}%",
                format.name(),
                fits * 100.0
            ));
        }
        let shrink = asked.min(fits);
        let clip = Viewport {
            x: area.x,
            y: area.y,
            width: area.width,
            height: area.height,
            scale: shrink * layout.zoom,
        };
        let capture = CaptureScreenshot {
            format: Some(match format {
                Format::Png => CaptureScreenshotFormatOption::Png,
                Format::Jpeg => CaptureScreenshotFormatOption::Jpeg,
                Format::Webp => CaptureScreenshotFormatOption::Webp,
            }),
            quality: (format != Format::Png).then(|| options.quality.unwrap_or(80)),
            clip: (options.full_page || element.is_some() || shrink < 1.0).then_some(clip),
            from_surface: None,
            capture_beyond_viewport: Some(!inside),
            optimize_for_speed: Some(format == Format::Png),
        };
        let bytes = decode(&self.session()?.call(capture, self.deadline)?.data)?;
        let size = imagesize::blob_size(&bytes).map_err(|_| {
            Error::new(
                Code::ActionFailed,
                "the browser could not draw a picture of this size",
            )
            .hint("Try --max-size or a smaller part of the page.")
        })?;
        Ok(Image {
            bytes,
            width: size.width as u32,
            height: size.height as u32,
            legend,
        })
    }

    /// Gives the part of the element that can be shown, if that is not all of it.
    fn show_element(&self, element: &Element<'_>) -> Result<Option<Rect>> {
        // Each document around it has to note its own scroll position, to put it back.
        let mut inner = element.document.clone();
        while let Some(outer) = inner.parent()? {
            outer.call::<Value>("showElement", (&inner.frame,))?;
            inner = outer;
        }
        let part = element.call("showElement", &[])?;
        self.wait_for_load(LoadState::Settled)?;
        if element.document.frame != inner.frame {
            element
                .document
                .call::<Value>("prepareCapture", (json!([]),))?;
        }
        Ok(part)
    }

    fn show_lazy_content(&self, main: &Document<'_>) -> Result<()> {
        let mut seen = 0.0;
        for _ in 0..MOST_SWEEPS {
            let Some(height) = main.call::<Option<f64>>("showLazyContent", (seen,))? else {
                return Ok(());
            };
            seen = height;
            self.wait_for_load(LoadState::Settled)?;
        }
        self.warn(
            "The page keeps growing as it is scrolled. The picture ends with what had loaded."
                .to_owned(),
        );
        Ok(())
    }

    /// Scrolls to each strip and takes its picture, for `prepareCapture` to lay over the place.
    fn take_strips(&self, main: &Document<'_>, strips: &[Strip]) -> Result<Vec<Value>> {
        if strips.len() > MOST_STRIPS {
            self.warn(
                "The page has many frames of other sites, and the last may be blank. Take those with --selector.".to_owned(),
            );
        }
        let take = |Strip {
                        frame,
                        area:
                            Rect {
                                x,
                                y,
                                width,
                                height,
                            },
                    }: &Strip| {
            let area = json!({"x": x, "y": y, "width": width, "height": height});
            main.call::<Value>("showElement", (frame, &area))?;
            self.in_frame(frame, |child| {
                child.call::<Value>("prepareCapture", (json!([]),))
            })?;
            let capture = CaptureScreenshot {
                format: None,
                quality: None,
                clip: Some(Viewport {
                    x: *x,
                    y: *y,
                    width: *width,
                    height: *height,
                    scale: 1.0,
                }),
                from_surface: None,
                capture_beyond_viewport: Some(false),
                optimize_for_speed: Some(true),
            };
            Ok(json!([
                area,
                self.session()?.call(capture, self.deadline)?.data
            ]))
        };
        strips.iter().take(MOST_STRIPS).map(take).collect()
    }

    /// Marks the controls that the picture will show, and gives their lines.
    fn annotate(&self, options: &ScreenshotOptions) -> Result<String> {
        let view = SnapshotOptions {
            selector: options.selector.clone(),
            viewport_only: !options.full_page && options.selector.is_none(),
            ..SnapshotOptions::default()
        };
        let mut lines = self.lines(&view, &[])?;
        lines.retain(|line| {
            line.number.is_some()
                && !line.offscreen
                && !line.states.iter().any(|state| state == "covered")
        });
        let mut drawn = Vec::new();
        for document in self.documents() {
            let marks: Vec<_> = lines
                .iter()
                .filter(|line| *line.within == *document.frame)
                .map(|line| json!([line.id, line.number]))
                .collect();
            if !marks.is_empty() {
                drawn.extend(document.call::<Vec<Option<usize>>>("annotate", (marks,))?);
                document.call::<()>("nextFrame", ())?;
            }
        }
        lines.retain(|line| drawn.contains(&line.number));
        Ok(render(&lines))
    }

    pub fn pdf(&self) -> Result<Vec<u8>> {
        let printed = self.session()?.call(
            Print {
                print_background: true,
                prefer_c_s_s_page_size: true,
            },
            self.deadline,
        )?;
        decode(printed["data"].as_str().unwrap_or_default())
    }
}

fn decode(data: &str) -> Result<Vec<u8>> {
    BASE64_STANDARD.decode(data).map_err(|cause| {
        Error::new(
            Code::Internal,
            format!("the browser sent a damaged file: {cause}"),
        )
    })
}

/// An element is painted on whole pixels, wherever its box lies between them.
fn whole_pixels(rect: Rect) -> Rect {
    let (x, y) = (rect.x.round().max(0.0), rect.y.round().max(0.0));
    Rect {
        x,
        y,
        width: ((rect.x + rect.width).round() - x).max(1.0),
        height: ((rect.y + rect.height).round() - y).max(1.0),
    }
}
