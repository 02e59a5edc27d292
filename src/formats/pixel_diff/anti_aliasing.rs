//! Recognises the pixels that only smooth an edge.
//!
//! Such a pixel lies on a slope of brightness, at one end of which is an area of one colour. This is
//! V. Vyšniauskas's test, with the limits that pixelmatch uses.

use super::colour::luma;
use crate::formats::bitmap::Bitmap;

/// A pixel with this many neighbours of its own colour is part of a plain area.
const PLAIN_NEIGHBOURS: usize = 3;

/// The steps to a pixel's neighbours, column by column.
const NEIGHBOURS: [(isize, isize); 8] = [
    (-1, -1),
    (-1, 0),
    (-1, 1),
    (0, -1),
    (0, 1),
    (1, -1),
    (1, 0),
    (1, 1),
];

/// Returns true if a pixel of `picture` smooths an edge whose plain side is in `other` too.
pub fn is_anti_aliased(picture: &Bitmap, other: &Bitmap, x: usize, y: usize) -> bool {
    let Some(own) = picture.get(x, y).map(luma) else {
        return false;
    };
    if is_plain(picture, x, y) {
        return false;
    }
    let (mut darkest, mut brightest) = ((own, None), (own, None));
    for (across, down) in NEIGHBOURS {
        let (x, y) = (x.wrapping_add_signed(across), y.wrapping_add_signed(down));
        let Some(brightness) = picture.get(x, y).map(luma) else {
            continue;
        };
        if brightness < darkest.0 {
            darkest = (brightness, Some((x, y)));
        } else if brightness > brightest.0 {
            brightest = (brightness, Some((x, y)));
        }
    }
    let (Some(dark_end), Some(bright_end)) = (darkest.1, brightest.1) else {
        return false;
    };
    [dark_end, bright_end]
        .into_iter()
        .any(|(x, y)| is_plain(picture, x, y) && is_plain(other, x, y))
}

/// Returns true if a pixel is part of an area of one colour. The picture's border counts as one
/// neighbour of that colour.
fn is_plain(picture: &Bitmap, x: usize, y: usize) -> bool {
    let own = picture.get(x, y);
    let is_on_border = x == 0 || y == 0 || x + 1 == picture.width || y + 1 == picture.height;
    let mut alike = usize::from(is_on_border);
    for (across, down) in NEIGHBOURS {
        if picture.get(x.wrapping_add_signed(across), y.wrapping_add_signed(down)) == own {
            alike += 1;
            if alike == PLAIN_NEIGHBOURS {
                return true;
            }
        }
    }
    false
}
