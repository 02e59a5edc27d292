//! The sizes of paper and of margins, as a caller writes them.

use std::str::FromStr;

const MILLIMETRE: f64 = 1.0 / 25.4;

/// The length of each unit in inches. A bare number is in pixels, as it is in Playwright.
const UNITS: [(&str, f64); 6] = [
    ("mm", MILLIMETRE),
    ("cm", 10.0 * MILLIMETRE),
    ("in", 1.0),
    ("pt", 1.0 / 72.0),
    ("px", 1.0 / 96.0),
    ("", 1.0 / 96.0),
];

const NAMED_PAPERS: [(&str, &str); 11] = [
    ("a0", "841x1189mm"),
    ("a1", "594x841mm"),
    ("a2", "420x594mm"),
    ("a3", "297x420mm"),
    ("a4", "210x297mm"),
    ("a5", "148x210mm"),
    ("a6", "105x148mm"),
    ("letter", "8.5x11in"),
    ("legal", "8.5x14in"),
    ("tabloid", "11x17in"),
    ("ledger", "17x11in"),
];

/// The longest side that a PDF's page may have, in inches.
const MAX_SIDE: f64 = 200.0;

/// The shortest side that is worth printing on, in inches.
const MIN_SIDE: f64 = 0.25;

/// Parses a length into inches.
fn inches(text: &str) -> Option<f64> {
    UNITS.iter().find_map(|(unit, length)| {
        let number: f64 = text.trim().strip_suffix(unit)?.parse().ok()?;
        Some(number * length).filter(|inches| (0.0..=MAX_SIDE).contains(inches))
    })
}

/// A size of paper, in inches.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Paper {
    pub width: f64,
    pub height: f64,
}

impl Paper {
    pub const LETTER: Self = Self {
        width: 8.5,
        height: 11.0,
    };

    /// Returns the same paper with its long side across.
    pub fn landscape(self) -> Self {
        Self {
            width: self.width.max(self.height),
            height: self.width.min(self.height),
        }
    }

    /// Parses `WIDTHxHEIGHT`. A width without a unit has that of the height.
    fn from_sides(text: &str) -> Option<Self> {
        let is_separator = |(at, _): &(usize, &str)| !text[..*at].ends_with('p');
        let (at, _) = text.match_indices('x').find(is_separator)?;
        let (width, height) = (text[..at].trim(), &text[at + 1..]);
        let mut unit = "";
        if !width.ends_with(char::is_alphabetic) {
            unit = height.trim_start_matches(|letter: char| !letter.is_alphabetic());
        }
        let paper = Self {
            width: inches(&format!("{width}{unit}"))?,
            height: inches(height)?,
        };
        (paper.width.min(paper.height) >= MIN_SIDE).then_some(paper)
    }
}

impl FromStr for Paper {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim().to_lowercase();
        let named = NAMED_PAPERS.iter().find(|(name, _)| *name == text);
        Self::from_sides(named.map_or(text.as_str(), |(_, sides)| sides)).ok_or(
            "expected A0 to A6, Letter, Legal, Tabloid, Ledger, or a size such as 100x150mm with \
             sides from 0.25in to 200in",
        )
    }
}

/// The top, right, bottom and left margins, in inches.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Margins(pub [f64; 4]);

impl Margins {
    /// Returns true if there is room to print between the margins.
    pub fn fit(self, paper: Paper) -> bool {
        let [top, right, bottom, left] = self.0;
        (paper.width - left - right).min(paper.height - top - bottom) >= MIN_SIDE
    }
}

impl FromStr for Margins {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.to_lowercase();
        let parts = text.split([',', ' ']).filter(|part| !part.is_empty());
        match parts.map(inches).collect::<Option<Vec<_>>>().as_deref() {
            Some(&[all]) => Ok(Self([all; 4])),
            Some(&[ends, sides]) => Ok(Self([ends, sides, ends, sides])),
            Some(&[top, sides, bottom]) => Ok(Self([top, sides, bottom, sides])),
            Some(&[top, right, bottom, left]) => Ok(Self([top, right, bottom, left])),
            _ => Err("expected one to four lengths in mm, cm, in, pt or px, such as 2cm,1cm"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paper_has_a_name_or_two_sides() {
        for text in ["Letter", "8.5x11in", "8.5in x 11in", "816pxx1056px"] {
            let paper: Paper = text.parse().unwrap();
            assert!((paper.width - 8.5).abs() + (paper.height - 11.0).abs() < 1e-9);
        }
        for text in ["A9", "x", "0x0", "1x999in", "nanxnan", "4x6ft"] {
            assert!(text.parse::<Paper>().is_err(), "{text}");
        }
    }

    #[test]
    fn margins_go_in_the_order_of_css() {
        assert_eq!("1in 0".parse(), Ok(Margins([1.0, 0.0, 1.0, 0.0])));
        assert_eq!("1in,2in,3in".parse(), Ok(Margins([1.0, 2.0, 3.0, 2.0])));
        for text in ["", "-1cm", "1em", "1,2,3,4,5"] {
            assert!(text.parse::<Margins>().is_err(), "{text}");
        }
    }
}
