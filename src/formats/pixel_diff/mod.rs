//! Compares two pictures pixel by pixel, by the same measures as pixelmatch.
//!
//! A pixel has changed if its two colours are further apart than a threshold, and it does not just
//! smooth an edge. A pixel that only one of the pictures has counts as changed too.

mod anti_aliasing;
mod colour;
mod regions;

use anti_aliasing::is_anti_aliased;
use regions::Cells;

use super::bitmap::{Bitmap, Colour, PixelBox};

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Same,
    Masked,
    AntiAliased,
    Changed,
}

/// What a comparison leaves out.
pub struct Tolerance<'a> {
    /// The distance up to which two colours count as the same, from 0 to 1.
    pub threshold: f64,
    /// The boxes that are not compared.
    pub masks: &'a [PixelBox],
    /// The colour in which the baseline may have those boxes, in the size that they had then.
    pub mask_colour: Colour,
}

pub struct Difference {
    width: usize,
    height: usize,
    verdicts: Vec<Verdict>,
    /// How many pixels were compared, which is all but the masked ones.
    pub compared: usize,
    pub changed: usize,
    /// How many pixels have another colour, but one within the threshold.
    pub faint: usize,
    /// The changed parts, the most changed first.
    pub regions: Vec<PixelBox>,
}

impl Difference {
    pub fn between(baseline: &Bitmap, actual: &Bitmap, tolerance: &Tolerance<'_>) -> Self {
        let width = baseline.width.max(actual.width);
        let height = baseline.height.max(actual.height);
        let mut difference = Self {
            width,
            height,
            verdicts: vec![Verdict::Same; width * height],
            compared: width * height,
            changed: 0,
            faint: 0,
            regions: Vec::new(),
        };
        difference.apply_masks(baseline, tolerance);
        let mut cells = Cells::default();
        for y in 0..height {
            if baseline.row(y) != actual.row(y) {
                let changed = difference.compare_row(baseline, actual, y, tolerance.threshold);
                difference.changed += changed.len();
                cells.add_row(y, &changed);
            }
        }
        difference.regions = cells.into_regions();
        difference
    }

    /// Returns the share of the compared pixels that have changed.
    pub fn share(&self) -> f64 {
        self.changed as f64 / self.compared.max(1) as f64
    }

    /// Draws a pale copy of a picture, with changes in red, anti-aliasing in yellow and masks in blue.
    pub fn draw_over(&self, picture: &Bitmap) -> Bitmap {
        let mut bytes = Vec::with_capacity(3 * self.verdicts.len());
        for (y, verdicts) in self.verdicts.chunks(self.width).enumerate() {
            for (x, verdict) in verdicts.iter().enumerate() {
                bytes.extend_from_slice(&match verdict {
                    Verdict::Changed => [255, 0, 0],
                    Verdict::AntiAliased => [255, 255, 0],
                    Verdict::Masked => [200, 220, 255],
                    Verdict::Same => {
                        let brightness = picture.get(x, y).map_or(255.0, colour::luma);
                        [191 + (brightness / 4.0).round() as u8; 3]
                    }
                });
            }
        }
        Bitmap {
            width: self.width,
            height: self.height,
            bytes,
        }
    }

    /// Leaves out each mask's box, and any mask of the baseline that touches it. An element whose
    /// text varies has another width each time.
    fn apply_masks(&mut self, baseline: &Bitmap, tolerance: &Tolerance<'_>) {
        let mut reached = Vec::new();
        for mask in tolerance.masks {
            for y in mask.top..mask.bottom.min(self.height) {
                for x in mask.left..mask.right.min(self.width) {
                    self.mask(x, y);
                    let is_on_edge = x == mask.left
                        || y == mask.top
                        || x + 1 == mask.right
                        || y + 1 == mask.bottom;
                    if is_on_edge {
                        reached.push((x, y));
                    }
                }
            }
        }
        while let Some((x, y)) = reached.pop() {
            let (left, above) = (x.wrapping_sub(1), y.wrapping_sub(1));
            for (x, y) in [(left, y), (x + 1, y), (x, above), (x, y + 1)] {
                if baseline.get(x, y) == Some(tolerance.mask_colour) && self.mask(x, y) {
                    reached.push((x, y));
                }
            }
        }
    }

    /// Leaves a pixel out. Returns false if it was left out already.
    fn mask(&mut self, x: usize, y: usize) -> bool {
        let verdict = &mut self.verdicts[y * self.width + x];
        let is_new = std::mem::replace(verdict, Verdict::Masked) != Verdict::Masked;
        self.compared -= usize::from(is_new);
        is_new
    }

    /// Judges the pixels of a row, and returns the columns of those that have changed.
    fn compare_row(
        &mut self,
        baseline: &Bitmap,
        actual: &Bitmap,
        y: usize,
        threshold: f64,
    ) -> Vec<usize> {
        let mut changed = Vec::new();
        // A distance is slow to compute, and a run of pixels often has the same two colours.
        let (mut last_colours, mut last_distance) = (None, 0.0);
        for x in 0..self.width {
            let verdict = &mut self.verdicts[y * self.width + x];
            let (before, after) = (baseline.get(x, y), actual.get(x, y));
            if before == after || *verdict == Verdict::Masked {
                continue;
            }
            if let (Some(before), Some(after)) = (before, after) {
                if last_colours.replace((before, after)) != Some((before, after)) {
                    last_distance = colour::distance(before, after);
                }
                if last_distance <= threshold {
                    self.faint += 1;
                    continue;
                }
                if is_anti_aliased(baseline, actual, x, y)
                    || is_anti_aliased(actual, baseline, x, y)
                {
                    *verdict = Verdict::AntiAliased;
                    continue;
                }
            }
            *verdict = Verdict::Changed;
            changed.push(x);
        }
        changed
    }
}
