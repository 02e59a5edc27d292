//! The sizes of picture that providers show to a model unchanged. They shrink a larger one without
//! saying so, and the points that the model then names are no longer those of the picture.

/// The longest side of an image that is sent to a model, in pixels.
pub const LONGEST_SIDE: u32 = 1568;

/// A picture is shrunk by a multiple of this, so that a model can convert its points in its head.
const DIVISOR_STEP: f64 = 0.25;

/// A provider's limits besides [`LONGEST_SIDE`].
#[derive(Clone, Copy, Debug)]
pub struct PictureLimits {
    pub(super) short_side: f64,
    pub(super) pixels: f64,
}

impl PictureLimits {
    /// Returns the number, 1 or more, by which to divide a size so that it is within the limits.
    pub fn divisor(&self, width: f64, height: f64) -> f64 {
        let needed = (width.max(height) / f64::from(LONGEST_SIDE))
            .max(width.min(height) / self.short_side)
            .max((width * height / self.pixels).sqrt());
        ((needed / DIVISOR_STEP).ceil() * DIVISOR_STEP).max(1.0)
    }
}
