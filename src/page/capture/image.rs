//! Images and their formats.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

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

pub struct Image {
    pub bytes: Vec<u8>,
    pub width: u32,
    pub height: u32,
    /// The snapshot lines of the controls that `--annotate` marked.
    pub legend: Option<String>,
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
