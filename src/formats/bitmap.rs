//! Pictures as rows of pixels, read from and written to PNG.

use std::io::Cursor;

use png::{ColorType, Compression, Decoder, Encoder, Transformations};

/// The most pixels of a picture that is read. It is a little over the most that a screenshot has.
const MAX_PIXELS: u64 = 160_000_000;

/// Red, green and blue, in sRGB.
pub type Colour = [u8; 3];

/// A box of pixels. `right` and `bottom` lie just outside it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PixelBox {
    pub left: usize,
    pub top: usize,
    pub right: usize,
    pub bottom: usize,
}

impl PixelBox {
    pub fn of_pixel(x: usize, y: usize) -> Self {
        Self {
            left: x,
            top: y,
            right: x + 1,
            bottom: y + 1,
        }
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            left: self.left.min(other.left),
            top: self.top.min(other.top),
            right: self.right.max(other.right),
            bottom: self.bottom.max(other.bottom),
        }
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.left.max(other.left) < self.right.min(other.right)
            && self.top.max(other.top) < self.bottom.min(other.bottom)
    }
}

/// An opaque picture.
pub struct Bitmap {
    pub width: usize,
    pub height: usize,
    /// Three bytes for each pixel, row after row.
    pub bytes: Vec<u8>,
}

impl Bitmap {
    /// Reads a PNG of any colour type. What is transparent in it is laid over white.
    pub fn from_png(file: &[u8]) -> Result<Self, String> {
        let mut decoder = Decoder::new(Cursor::new(file));
        decoder.set_transformations(Transformations::normalize_to_color8());
        let mut reader = decoder.read_info().map_err(|cause| cause.to_string())?;
        let (width, height) = reader.info().size();
        let size = reader
            .output_buffer_size()
            .filter(|_| u64::from(width) * u64::from(height) <= MAX_PIXELS)
            .ok_or_else(|| format!("{width}x{height} pixels are too many"))?;
        let mut samples = vec![0; size];
        let frame = reader
            .next_frame(&mut samples)
            .map_err(|cause| cause.to_string())?;
        if (frame.width, frame.height) != (width, height) {
            return Err("it is an animation".into());
        }
        let bytes = match frame.color_type {
            ColorType::Rgb => samples,
            other => samples.chunks(other.samples()).flat_map(opaque).collect(),
        };
        Ok(Self {
            width: width as usize,
            height: height as usize,
            bytes,
        })
    }

    pub fn to_png(&self) -> Result<Vec<u8>, png::EncodingError> {
        let mut file = Vec::new();
        let mut encoder = Encoder::new(&mut file, self.width as u32, self.height as u32);
        encoder.set_color(ColorType::Rgb);
        encoder.set_compression(Compression::Fast);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&self.bytes)?;
        writer.finish()?;
        Ok(file)
    }

    /// Returns a pixel's colour, or `None` outside the picture.
    pub fn get(&self, x: usize, y: usize) -> Option<Colour> {
        if x >= self.width || y >= self.height {
            return None;
        }
        let at = 3 * (y * self.width + x);
        Some([self.bytes[at], self.bytes[at + 1], self.bytes[at + 2]])
    }

    /// Returns the bytes of a row, which are none below the picture.
    pub fn row(&self, y: usize) -> &[u8] {
        let length = 3 * self.width;
        self.bytes
            .get(y * length..(y + 1) * length)
            .unwrap_or_default()
    }
}

/// Converts the samples of one pixel, which are grey or coloured and may end with an alpha.
fn opaque(samples: &[u8]) -> Colour {
    let (colour, alpha) = match *samples {
        [grey] => return [grey; 3],
        [red, green, blue, 255] => return [red, green, blue],
        [grey, alpha] => ([grey; 3], alpha),
        [red, green, blue, alpha] => ([red, green, blue], alpha),
        _ => return [255; 3],
    };
    colour.map(|value| 255 - (u32::from(255 - value) * u32::from(alpha) / 255) as u8)
}
