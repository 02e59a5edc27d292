//! Points and boxes, in CSS pixels from the top left corner of a viewport.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

impl Point {
    pub fn distance_to(self, other: Self) -> f64 {
        (other.x - self.x).hypot(other.y - self.y)
    }

    /// Returns the point that lies a fraction of the way to another.
    pub fn toward(self, other: Self, fraction: f64) -> Self {
        Self {
            x: self.x + (other.x - self.x) * fraction,
            y: self.y + (other.y - self.y) * fraction,
        }
    }
}

impl FromStr for Point {
    type Err = &'static str;

    /// Parses `X,Y`.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        // The browser takes coordinates as 32-bit floats, and no page is near this large.
        const MAX_COORDINATE: f64 = 1e8;
        let number = |part: &str| {
            let parsed = part.trim().parse::<f64>().ok();
            parsed.filter(|number| number.abs() <= MAX_COORDINATE)
        };
        match text.split_once(',').map(|(x, y)| (number(x), number(y))) {
            Some((Some(x), Some(y))) => Ok(Self { x, y }),
            _ => Err("expected two numbers of pixels, such as 30,250"),
        }
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Rect {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

impl Rect {
    /// Returns the part that two boxes share, if they overlap.
    pub fn intersection(self, other: Self) -> Option<Self> {
        let (x, y) = (self.x.max(other.x), self.y.max(other.y));
        let width = (self.x + self.width).min(other.x + other.width) - x;
        let height = (self.y + self.height).min(other.y + other.height) - y;
        (width > 0.0 && height > 0.0).then_some(Self {
            x,
            y,
            width,
            height,
        })
    }
}
