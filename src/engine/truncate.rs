//! `--max-chars`: one budget for all the page text in a result.

use serde_json::Value;

use super::result::Truncated;

/// A partial last line longer than this is cut rather than dropped, if it is also most of the text.
const LONG_LINE_BYTES: usize = 2000;

/// Returns the length in characters of each string that a pointer leads to, with its pointer.
fn lengths<'a>(document: &Value, pointers: &'a [String]) -> Vec<(usize, &'a str)> {
    let mut lengths = Vec::new();
    for pointer in pointers {
        if let Some(Value::String(text)) = document.pointer(pointer) {
            lengths.push((text.chars().count(), pointer.as_str()));
        }
    }
    lengths
}

fn total(lengths: &[(usize, &str)]) -> usize {
    lengths.iter().map(|(length, _)| length).sum()
}

/// Returns true if the strings at `pointers` together are longer than `budget`. 0 is no limit.
pub fn is_over_budget(document: &Value, pointers: &[String], budget: usize) -> bool {
    budget != 0 && total(&lengths(document, pointers)) > budget
}

/// Cuts the strings at `pointers` until they fit in `budget`. Each gets an equal share, and what a
/// short one does not use goes to the longer ones.
pub fn apply(document: &mut Value, pointers: &[String], budget: usize) -> Truncated {
    let mut texts = lengths(document, pointers);
    texts.sort_unstable();
    let mut left = budget;
    for (index, (_, pointer)) in texts.iter().enumerate() {
        if let Some(Value::String(text)) = document.pointer_mut(pointer) {
            let share = left / (texts.len() - index);
            text.truncate(cut(text, share).len());
            left -= text.chars().count();
        }
    }
    Truncated {
        shown: budget - left,
        total: total(&texts),
        file: None,
    }
}

/// Returns the first `max_chars` characters at most, ending where a line does. A line is cut in
/// the middle only if dropping it would waste most of the room.
pub fn cut(text: &str, max_chars: usize) -> &str {
    let Some((end, next)) = text.char_indices().nth(max_chars) else {
        return text;
    };
    let head = &text[..end];
    if next == '\n' {
        return head;
    }
    match head.rsplit_once('\n') {
        Some((lines, partial)) if partial.len() < LONG_LINE_BYTES.max(end / 2) => lines,
        _ => head,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_longest_text_is_cut_first_at_a_line() {
        let mut document = json!({"short": "héllo", "long": "one\ntwo\nthree\nfour", "data": "x"});
        let truncated = apply(&mut document, &["/long".into(), "/short".into()], 15);
        assert_eq!(
            document,
            json!({"short": "héllo", "long": "one\ntwo", "data": "x"})
        );
        assert_eq!((truncated.shown, truncated.total), (12, 23));
    }

    #[test]
    fn the_budget_counts_characters_of_page_text_only() {
        let document = json!({"text": "東京🙂", "list": ["not text"], "data": "not pointed to"});
        let pointers = ["/text".into(), "/list".into(), "/absent".into()];
        assert!(is_over_budget(&document, &pointers, 2));
        assert!(!is_over_budget(&document, &pointers, 3));
        assert!(!is_over_budget(&document, &pointers, 0));
    }

    #[test]
    fn one_endless_line_is_cut_between_characters() {
        assert_eq!(cut("東京🙂東京", 3), "東京🙂");
        let page = format!("<!doctype html>\n{}", "x".repeat(9000));
        assert_eq!(cut(&page, 5000).len(), 5000);
    }

    crate::property! {
        fn texts_keep_their_start_and_fit(a in "[aé\n]{0,40}", b in "[b🙂\n]{0,40}", budget in 1..60usize) {
            let mut document = json!([a, b]);
            let truncated = apply(&mut document, &["/0".into(), "/1".into()], budget);
            let kept = [0, 1].map(|index| document[index].as_str().unwrap());
            assert!(a.starts_with(kept[0]) && b.starts_with(kept[1]));
            assert_eq!(truncated.shown, kept.concat().chars().count());
            assert!(truncated.shown <= budget);
        }
    }
}
