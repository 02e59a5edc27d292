//! `--max-chars`: one budget for all the page text in a result.

use serde_json::{Value, json};

/// The most characters in a failure's snapshot.
pub const FAILURE_SNAPSHOT_CHARS: usize = 4000;

/// Cuts the strings at `pointers`, the longest first, until they fit in `budget`. Gives `truncated` if any was cut.
pub fn apply(document: &mut Value, pointers: &[String], budget: usize) -> Option<Value> {
    let length = |pointer: &String| Some(document.pointer(pointer)?.as_str()?.chars().count());
    let mut texts: Vec<_> = pointers
        .iter()
        .filter_map(|pointer| Some((length(pointer)?, pointer)))
        .collect();
    let total: usize = texts.iter().map(|(length, _)| length).sum();
    if budget == 0 || total <= budget {
        return None;
    }
    texts.sort();
    let mut left = budget;
    for (index, (_, pointer)) in texts.iter().enumerate() {
        let Some(Value::String(text)) = document.pointer_mut(pointer) else {
            continue;
        };
        text.truncate(cut(text, left / (texts.len() - index)).len());
        left -= text.chars().count();
    }
    Some(json!({"shown": budget - left, "total": total}))
}

/// At most `most` characters, ending where a line does. Only a line that would waste most of the room is cut itself.
pub fn cut(text: &str, most: usize) -> &str {
    let Some((end, next)) = text.char_indices().nth(most) else {
        return text;
    };
    let line_end = if next == '\n' {
        Some(end)
    } else {
        text[..end].rfind('\n')
    };
    let huge = |start: usize| end - start > 2000 && end - start > end / 2;
    &text[..line_end.filter(|start| !huge(*start)).unwrap_or(end)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_text_is_cut_first_at_a_line() {
        let mut document = json!({"short": "héllo", "long": "one\ntwo\nthree\nfour", "data": "not page text, so never cut"});
        let truncated = apply(&mut document, &["/long".into(), "/short".into()], 15);
        assert_eq!(
            document,
            json!({"short": "héllo", "long": "one\ntwo", "data": "not page text, so never cut"})
        );
        assert_eq!(truncated, Some(json!({"shown": 12, "total": 23})));
    }

    #[test]
    fn one_endless_line_is_cut_between_characters() {
        assert_eq!(cut("東京🙂東京", 3), "東京🙂");
        assert_eq!(
            cut(&format!("<!doctype html>\n{}", "x".repeat(9000)), 5000).len(),
            5000
        );
    }
}
