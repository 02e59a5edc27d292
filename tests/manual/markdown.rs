//! Splits a page of the manual into headings, fenced blocks and prose.

pub enum Part {
    Heading(String),
    Code {
        language: String,
        code: String,
    },
    /// One line that is not blank.
    Prose(String),
}

pub fn parts(text: &str) -> Vec<Part> {
    let mut parts = Vec::new();
    let mut lines = text.lines();
    while let Some(line) = lines.next() {
        if line.starts_with("```") {
            let language = line.trim_start_matches('`');
            let fence = &line[..line.len() - language.len()];
            let inside = lines.by_ref().take_while(|line| *line != fence);
            parts.push(Part::Code {
                language: language.into(),
                code: inside.flat_map(|line| [line, "\n"]).collect(),
            });
        } else if line.starts_with('#') {
            parts.push(Part::Heading(line.trim_start_matches('#').trim().into()));
        } else if !line.trim().is_empty() {
            parts.push(Part::Prose(line.into()));
        }
    }
    parts
}
