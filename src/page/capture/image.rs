//! Images and their formats.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::error::{Code, Error, Result};
use crate::formats::bitmap::PixelBox;
use crate::page::geometry::{Point, Rect};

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

    /// Returns the longest side that the browser can encode, in pixels.
    pub(super) fn max_side(self) -> f64 {
        match self {
            Self::Png | Self::Jpeg => 65500.0,
            Self::Webp => 16383.0,
        }
    }
}

/// Where a picture lies on the page.
#[derive(Clone, Copy)]
pub struct Placement {
    /// The picture's top left corner, in the main document's coordinates.
    pub origin: Point,
    /// The picture's pixels for each CSS pixel.
    pub scale: f64,
}

impl Placement {
    /// Returns the pixels that a box of the main document touches.
    pub(super) fn pixels_of(self, rect: Rect) -> PixelBox {
        let column = |x: f64| (x - self.origin.x) * self.scale;
        let row = |y: f64| (y - self.origin.y) * self.scale;
        // The casts turn what lies before the picture into 0.
        PixelBox {
            left: column(rect.x).floor() as usize,
            top: row(rect.y).floor() as usize,
            right: column(rect.x + rect.width).ceil() as usize,
            bottom: row(rect.y + rect.height).ceil() as usize,
        }
    }
}

pub struct Image {
    pub bytes: Vec<u8>,
    pub width: u32,
    pub height: u32,
    /// The snapshot lines of the controls that `--annotate` marked.
    pub legend: Option<String>,
    /// The boxes that `--mask` covered, in the main document's coordinates.
    pub(super) masks: Vec<Rect>,
    pub(super) placement: Placement,
    /// How many CSS pixels one of its pixels covers, if it shows the viewport and nothing else.
    pub viewport_scale: Option<f64>,
}

impl Image {
    /// Says how to turn a point of the picture into one for `mouse`, if it shows the viewport at
    /// another size.
    pub fn coordinates_note(&self) -> Option<String> {
        let scale = self.viewport_scale?;
        let factor = (scale * 1000.0).round() / 1000.0;
        let Self { width, height, .. } = *self;
        let [css_width, css_height] = [width, height].map(|side| (f64::from(side) * scale).round());
        (factor != 1.0).then(|| {
            format!(
                "The picture is {width}x{height} and the viewport {css_width}x{css_height} CSS \
                 pixels: for `mouse`, multiply a point's x and y in the picture by {factor}."
            )
        })
    }

    pub fn data_url(&self, format: Format) -> String {
        format!(
            "data:image/{};base64,{}",
            format.name(),
            BASE64_STANDARD.encode(&self.bytes)
        )
    }
}

pub(super) fn decode_base64(data: &str) -> Result<Vec<u8>> {
    BASE64_STANDARD.decode(data).map_err(|cause| {
        Error::new(
            Code::Internal,
            format!("the browser sent a damaged file: {cause}"),
        )
    })
}
