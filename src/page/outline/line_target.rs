//! Reads a line of a snapshot back as a target.

/// The roles that a line may have. One of these in brackets is never a CSS attribute selector.
const ROLES: &str = "alert alertdialog application article audio banner button cell checkbox clickable columnheader combobox \
    complementary contentinfo dialog feed figure form grid gridcell group heading iframe img link list listbox listitem log main \
    menu menubar menuitem menuitemcheckbox menuitemradio meter navigation option progressbar radio radiogroup region row rowheader \
    search searchbox separator slider spinbutton status switch tab table tablist tabpanel text textbox toolbar tooltip tree \
    treegrid treeitem video";

/// What a line says about which element it means.
#[derive(Clone, Debug, PartialEq)]
pub struct LineTarget {
    /// The number in the line's ref.
    pub number: Option<usize>,
    pub role: String,
    pub name: String,
    /// The text after `in=`.
    pub row: Option<String>,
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
        let states = match rest.trim_start().strip_prefix('{') {
            Some(states) => read_states(states),
            None => Ok((None, rest)),
        };
        Some(states.map(|(row, rest)| {
            (
                Self {
                    number,
                    role,
                    name,
                    row,
                },
                rest,
            )
        }))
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

/// Reads the states up to their closing brace. Returns the value of `in=`, which is the only one
/// that says which element is meant, and the text after the brace.
fn read_states(mut rest: &str) -> Result<(Option<String>, &str), String> {
    let mut row = None;
    loop {
        let at = rest
            .find(['"', '}'])
            .ok_or("its { is never closed; write a name that has a brace as a JSON string")?;
        let key = rest[..at].rsplit(',').next().unwrap_or_default().trim();
        if let Some(after) = rest[at..].strip_prefix('}') {
            // A shell may have removed the quotes around the value.
            let unquoted = key
                .strip_prefix("in=")
                .map(|row| row.trim_matches('\'').to_owned());
            return Ok((row.or(unquoted), after));
        }
        let (string, after) =
            json_string(&rest[at..]).ok_or("a string in its { } is never closed")?;
        if key == "in=" {
            row = Some(string);
        }
        rest = after;
    }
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
            value in proptest::option::of(r#"(in="x"|[\n"},a\u{2028}]){0,6}"#),
        ) {
            let line = Line { number: Some(7), role: "button".into(), name: name.clone(), row: row.clone(), value, ..Line::default() };
            let written = line.to_string();
            assert!(!written.contains(['\n', '\u{2028}']));
            let expected = LineTarget { number: Some(7), role: "button".into(), name, row };
            assert_eq!(LineTarget::read(&written).unwrap().unwrap(), (expected.clone(), ""));
            let chained = format!("{} >> nth=1", line.target());
            let (read, rest) = LineTarget::read(&chained).unwrap().unwrap();
            assert_eq!((read, rest.trim()), (LineTarget { number: None, ..expected }, ">> nth=1"));
        }
    }
}
