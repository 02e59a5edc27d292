//! How different two colours look.

use std::sync::LazyLock;

use crate::formats::bitmap::Colour;

/// The linear light of each sRGB value.
static LINEAR: LazyLock<[f64; 256]> = LazyLock::new(|| {
    std::array::from_fn(|value| {
        let value = value as f64 / 255.0;
        if value <= 0.04045 {
            value / 12.92
        } else {
            ((value + 0.055) / 1.055).powf(2.4)
        }
    })
});

/// Returns the HyAB distance of two colours in OKLab, where black and white are 1 apart.
pub fn distance(first: Colour, second: Colour) -> f64 {
    let ([light_1, a_1, b_1], [light_2, a_2, b_2]) = (oklab(first), oklab(second));
    (light_1 - light_2).abs() + (a_1 - a_2).hypot(b_1 - b_2)
}

/// Returns the luma of Rec. 601, from 0 to 255.
pub fn luma([red, green, blue]: Colour) -> f64 {
    0.298_895_31 * f64::from(red) + 0.586_622_47 * f64::from(green) + 0.114_482_23 * f64::from(blue)
}

/// Converts to Björn Ottosson's OKLab, with his corrected lightness, which does not exaggerate the
/// differences between very dark colours.
fn oklab([red, green, blue]: Colour) -> [f64; 3] {
    let linear = &*LINEAR;
    let (red, green, blue) = (
        linear[usize::from(red)],
        linear[usize::from(green)],
        linear[usize::from(blue)],
    );
    let long = (0.412_221_470_8 * red + 0.536_332_536_3 * green + 0.051_445_992_9 * blue).cbrt();
    let medium = (0.211_903_498_2 * red + 0.680_699_545_1 * green + 0.107_396_956_6 * blue).cbrt();
    let short = (0.088_302_461_9 * red + 0.281_718_837_6 * green + 0.629_978_700_5 * blue).cbrt();
    let lightness = 0.210_454_255_3 * long + 0.793_617_785 * medium - 0.004_072_046_8 * short;

    const K1: f64 = 0.206;
    const K2: f64 = 0.03;
    const K3: f64 = (1.0 + K1) / (1.0 + K2);
    let shifted = K3 * lightness - K1;
    [
        (shifted + (shifted * shifted + 4.0 * K2 * K3 * lightness).sqrt()) / 2.0,
        1.977_998_495_1 * long - 2.428_592_205 * medium + 0.450_593_709_9 * short,
        0.025_904_037_1 * long + 0.782_771_766_2 * medium - 0.808_675_766 * short,
    ]
}
