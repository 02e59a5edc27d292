//! Makes text comparable with what a caller types. `foldText` in the page scripts does the same.

/// Returns the text as one line, with plain characters in place of typographic ones.
pub fn fold_typography(text: &str) -> String {
    let mut folded = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\u{2026}' | '\u{22ef}' => folded.push_str("..."),
            '\u{2018}'..='\u{201b}' | '\u{2bc}' | '\u{2032}' => folded.push('\''),
            '\u{201c}'..='\u{201f}' | '\u{2033}' => folded.push('"'),
            '\u{2010}'..='\u{2015}' | '\u{2212}' => folded.push('-'),
            // Soft hyphens, zero-width characters, direction marks and variation selectors.
            '\u{ad}'
            | '\u{200b}'
            | '\u{200e}'
            | '\u{200f}'
            | '\u{202a}'..='\u{202e}'
            | '\u{2060}'..='\u{2069}'
            | '\u{fe0e}'
            | '\u{fe0f}'
            | '\u{feff}' => {}
            other => folded.push(other),
        }
    }
    folded.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Like [`fold_typography`], and in lower case.
pub fn fold_text(text: &str) -> String {
    fold_typography(text).to_lowercase()
}
