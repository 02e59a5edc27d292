//! The media type and the preferences that `set media` emulates, apart from the colour scheme.

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Media {
    /// Either `screen` or `print`. With `None`, the browser uses `print` only for a PDF.
    pub media_type: Option<&'static str>,
    /// `None` leaves the preference to the browser.
    pub reduced_motion: Option<bool>,
    /// `None` leaves the preference to the browser.
    pub forced_colors: Option<bool>,
}

impl Media {
    /// Returns the value of the media feature `prefers-reduced-motion`, if it is emulated.
    pub fn reduced_motion_value(self) -> Option<&'static str> {
        self.reduced_motion
            .map(|is_on| if is_on { "reduce" } else { "no-preference" })
    }

    /// Returns the value of the media feature `forced-colors`, if it is emulated.
    pub fn forced_colors_value(self) -> Option<&'static str> {
        self.forced_colors
            .map(|is_on| if is_on { "active" } else { "none" })
    }
}
