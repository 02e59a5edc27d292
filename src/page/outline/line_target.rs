//! Reads a line of a snapshot back as a target.

/// The roles that a line may have. One of these in brackets is never a CSS attribute selector.
const ROLES: &str = "alert alertdialog application article audio banner blockquote button caption cell checkbox clickable code \
    columnheader combobox complementary contentinfo definition deletion dialog document emphasis feed figure form generic grid \
    gridcell group heading iframe img insertion link list listbox listitem log main mark marquee math menu menubar menuitem \
    menuitemcheckbox menuitemradio meter navigation none note option paragraph progressbar radio radiogroup region row rowgroup \
    rowheader scrollbar search searchbox separator slider spinbutton status strong subscript superscript switch tab table tablist \
    tabpanel term text textbox time timer toolbar tooltip tree treegrid treeitem video";

/// What a line says about which element it means.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LineTarget {
    /// The number in the line's ref.
    pub number: Option<usize>,
    pub role: String,
    pub name: String,
    /// The text after `in=`.
    pub row: Option<String>,
    /// The text after `hint=`.
    pub hint: Option<String>,
    /// The number after `nth=`.
    pub nth: Option<usize>,
}

impl LineTarget {
    /// Reads a line from the start of `text`, and returns it with the text that follows. Returns
    /// `None` if the text is not a line at all, and an error if it is a malformed one.
    pub fn read(text: &str) -> Option<Result<(Self, &str), String>> {
        let (first, after_first) = bracketed(text)?;
        let number = ref_number(first).filter(|_| first.starts_with('@'));
        let (role, rest) = match number {
            Some(_) => bracketed(after_first)?,
            None => (first, after_first),
        };
        let role = role.to_lowercase();
        if number.is_none() && !ROLES.split(' ').any(|known| known == role) {
            return None;
        }
        let (name, rest) = read_name(rest.trim_start());
        let mut line = Self {
            number,
            role,
            name,
            ..Self::default()
        };
        let rest = match rest.trim_start().strip_prefix('{') {
            Some(states) => line.read_states(states),
            None => Ok(rest),
        };
        Some(rest.map(|rest| (line, rest)))
    }

    /// Reads the states up to their closing brace, and returns the text after it.
    fn read_states<'a>(&mut self, mut rest: &'a str) -> Result<&'a str, String> {
        loop {
            let at = rest
                .find(['"', '}'])
                .ok_or("its { is never closed; write a name that has a brace as a JSON string")?;
            // A shell may have removed the quotes around a value.
            let mut key = "";
            for state in rest[..at].split(',') {
                let (name, value) = state.trim().split_once('=').unwrap_or_default();
                key = name;
                if !value.is_empty() {
                    self.set_state(key, value.trim_matches('\''))?;
                }
            }
            if let Some(after) = rest[at..].strip_prefix('}') {
                return Ok(after);
            }
            let (value, after) =
                json_string(&rest[at..]).ok_or("a string in its { } is never closed")?;
            self.set_state(key, &value)?;
            rest = after;
        }
    }

    /// Keeps a state if it says which element is meant.
    fn set_state(&mut self, key: &str, value: &str) -> Result<(), String> {
        match key {
            "in" => self.row = Some(value.into()),
            "hint" => self.hint = Some(value.into()),
            "nth" => {
                let nth = value.parse();
                self.nth = Some(nth.map_err(|_| "nth= takes a whole number, from 0")?);
            }
            _ => {}
        }
        Ok(())
    }
}

/// Returns the number in `@e3` or `e3`.
pub fn ref_number(text: &str) -> Option<usize> {
    let digits = text.strip_prefix('@').unwrap_or(text).strip_prefix('e')?;
    if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    Some(digits.parse().unwrap_or(usize::MAX))
}

/// Splits the JSON string at the start of `text` from what follows it.
pub fn json_string(text: &str) -> Option<(String, &str)> {
    if !text.starts_with('"') {
        return None;
    }
    let mut strings = serde_json::Deserializer::from_str(text).into_iter::<String>();
    let string = strings.next()?.ok()?;
    Some((string, &text[strings.byte_offset()..]))
}

/// Splits `[inside] rest` into its two parts.
fn bracketed(text: &str) -> Option<(&str, &str)> {
    text.trim_start().strip_prefix('[')?.split_once(']')
}

fn single_quoted(text: &str) -> Option<(String, &str)> {
    let (name, rest) = text.strip_prefix('\'')?.split_once('\'')?;
    Some((name.to_owned(), rest))
}

/// Splits a name from what follows it. Quotes count only if they enclose the whole name.
fn read_name(text: &str) -> (String, &str) {
    if let Some((name, rest)) = json_string(text).or_else(|| single_quoted(text)) {
        let next = rest.trim_start();
        if next.is_empty() || next.starts_with('{') || next.starts_with(">>") {
            return (name, rest);
        }
    }
    let mut end = text.find('{').unwrap_or(text.len());
    // Arrows with nothing after them, as in "Next >>", belong to the name.
    for (at, _) in text.match_indices(">>") {
        if !text[at..].trim_matches(['>', ' ']).is_empty() {
            end = end.min(at);
            break;
        }
    }
    (text[..end].trim().to_owned(), &text[end..])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::page::outline::line::Line;

    #[test]
    fn an_attribute_selector_is_not_a_line() {
        assert!(
            ["[name=q]", "[disabled]", "[e3]", "a[link]"]
                .iter()
                .all(|css| LineTarget::read(css).is_none())
        );
    }

    crate::property! {
        fn every_line_reads_back(
            name in r#"([a-z"'{}\[\]@>,=\\é]{1,4}( [a-z"'{}>,=]{1,4}){0,3})?"#,
            row in proptest::option::of(r#"[a-z "{}>,=\\]{0,8}"#),
            hint in proptest::option::of(r#"(nth=1|[a "},]){0,4}"#),
            nth in proptest::option::of(0..99_usize),
            value in proptest::option::of(r#"(in="x"|[\n"},a\u{2028}]){0,6}"#),
        ) {
            let line = Line { number: Some(7), role: "button".into(), name: name.clone(), row: row.clone(), hint: hint.clone(), nth, value, ..Line::default() };
            let written = line.to_string();
            assert!(!written.contains(['\n', '\u{2028}']));
            let expected = LineTarget { number: Some(7), role: "button".into(), name, row, hint, nth };
            assert_eq!(LineTarget::read(&written).unwrap().unwrap(), (expected.clone(), ""));
            let chained = format!("{} >> nth=1", line.target());
            let (read, rest) = LineTarget::read(&chained).unwrap().unwrap();
            assert_eq!((read, rest.trim()), (LineTarget { number: None, ..expected }, ">> nth=1"));
        }
    }
}
