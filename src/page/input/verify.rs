//! Decides whether a field kept the text that was entered into it.
//!
//! Pages often reformat input: an input mask turns `2025550143` into `(202) 555-0143`. That is not
//! a failure, but dropping or changing part of the text is. So the two texts are compared without
//! their case and separators, with stricter rules where a separator has a meaning, as in a number
//! or an email address.

/// The most characters that an input mask may add, such as a country code or a unit.
const MAX_ADDED_CHARS: usize = 3;

/// The fewest digits in a number that may be a telephone number.
const MIN_PHONE_DIGITS: usize = 7;

/// Characters that editors insert and that are not visible.
const ZERO_WIDTH: [char; 2] = ['\u{200b}', '\u{feff}'];

/// How much of the entered text a field kept.
#[derive(Debug, PartialEq)]
pub(super) enum Kept {
    Exactly,
    /// The page changed only the formatting: spacing, case, separators, or a short prefix or suffix.
    Reformatted,
    /// The field holds something else.
    Lost,
}

/// Compares the `entered` text with the text that the field `held` afterwards. `before` is the
/// field's earlier content, which must be gone.
pub(super) fn compare(entered: &str, held: &str, before: &str) -> Kept {
    if entered == held {
        return Kept::Exactly;
    }
    let is_equivalent =
        is_same_number(entered, held).unwrap_or_else(|| is_same_text(entered, held, before));
    if is_equivalent {
        Kept::Reformatted
    } else {
        Kept::Lost
    }
}

/// Like [`compare`], for a field that keeps line breaks. Where there are some, indentation has a meaning,
/// so only the case and the spaces at the ends of lines may change.
pub(super) fn compare_lines(entered: &str, held: &str, before: &str) -> Kept {
    if entered == held || !entered.trim().contains('\n') || !held.trim().contains('\n') {
        return compare(entered, held, before);
    }
    let lines = |text: &str| -> Vec<String> {
        let lines = text
            .trim()
            .lines()
            .map(|line| line.trim_end().to_lowercase());
        lines.filter(|line| !line.is_empty()).collect()
    };
    if lines(entered) == lines(held) {
        Kept::Reformatted
    } else {
        Kept::Lost
    }
}

/// Compares a text with the whole content of a code editor, which may change only its final line breaks.
pub(super) fn compare_code(entered: &str, held: &str) -> Kept {
    if entered == held || (entered == "\n" && held.is_empty()) {
        Kept::Exactly
    } else if entered.trim_end_matches('\n') == held.trim_end_matches('\n') {
        Kept::Reformatted
    } else {
        Kept::Lost
    }
}

/// Returns the number of the first line in which two texts differ, with that line of each.
pub(super) fn first_difference<'t>(
    entered: &'t str,
    held: &'t str,
) -> (usize, Option<&'t str>, Option<&'t str>) {
    let (mut entered, mut held) = (entered.lines(), held.lines());
    let mut number = 1;
    loop {
        let (wanted, found) = (entered.next(), held.next());
        if wanted != found || wanted.is_none() {
            return (number, wanted, found);
        }
        number += 1;
    }
}

/// Returns whether a field holds the number that was entered, or `None` if the two should be
/// compared as text.
fn is_same_number(entered: &str, held: &str) -> Option<bool> {
    let entered_digits = normalize(entered);
    let held_digits = normalize(held);
    let amounts = possible_amounts(held);
    if let Ok(number) = entered.trim().parse::<f64>()
        && !amounts.is_empty()
    {
        if amounts.contains(&number) {
            // Leading zeros are part of a code such as 007, and only a few other zeros may go.
            return Some(
                !entered.starts_with("00") && entered_digits.len() <= held_digits.len() + 2,
            );
        }
        // As text, 1.5 would equal 15, and -3 would equal 3.
        if entered.contains('.') || number < 0.0 {
            return Some(false);
        }
    }
    // 5 is not 50, although a telephone number may gain a country code.
    let is_number = |text: &str| text.trim().replace(',', "").parse::<f64>().is_ok();
    let is_short = entered_digits.len() < MIN_PHONE_DIGITS;
    if is_number(entered) && is_number(held) && is_short && entered_digits != held_digits {
        return Some(false);
    }
    None
}

/// Returns true if a field holds the entered text, apart from its formatting.
fn is_same_text(entered: &str, held: &str, before: &str) -> bool {
    let is_truncated = entered
        .strip_prefix(held)
        .is_some_and(|rest| !rest.trim().is_empty());
    // An email address or a file name without its dot is a different one.
    let lost_punctuation = entered.contains(char::is_alphabetic)
        && entered.matches(['.', '_', '+', '/', ':']).count() > held.matches(is_separator).count();
    // An editor that closes brackets and quotes has changed what the text means.
    let gained_closers = held.strip_prefix(entered).is_some_and(|rest| {
        !rest.trim().is_empty() && rest.trim().chars().all(|c| ")]}\"'`".contains(c))
    });
    if is_truncated || lost_punctuation || gained_closers {
        return false;
    }
    let entered = normalize(entered);
    let held = normalize(held);
    if entered == held {
        return true;
    }
    if entered.is_empty() || !held.contains(&entered) {
        return false;
    }
    // A mask may add a little, but what it adds must not be the field's earlier content.
    let added = held.replacen(&entered, "", 1);
    added.chars().count() <= MAX_ADDED_CHARS && added != normalize(before)
}

/// Returns true if typed text shows in a field, wherever the caret was and whatever an editor added
/// around it.
pub(super) fn gained(before: &str, after: &str, typed: &str) -> bool {
    let typed = normalize(typed);
    let held = normalize(after);
    // Typing over a selection may leave the field no longer than it was, or even unchanged.
    if held == typed {
        return true;
    }
    let mut rest = held.chars();
    let appears_in_order = typed.chars().all(|wanted| rest.any(|c| c == wanted));
    let grew_enough = held.len() >= normalize(before).len() + typed.len();
    after != before && appears_in_order && (held.contains(&typed) || grew_enough)
}

/// Returns the lines of a text in a form that can be compared with a rich text editor's content.
/// Editors change blank lines, indentation and spacing, so those are removed.
pub(super) fn lines_of(text: &str) -> Vec<String> {
    text.lines()
        .map(|line| {
            line.split_whitespace()
                .collect::<Vec<_>>()
                .join(" ")
                .replace(ZERO_WIDTH, "")
        })
        .filter(|line| !line.is_empty())
        .collect()
}

/// Returns true for the characters that input masks add, remove and replace.
fn is_separator(c: char) -> bool {
    c.is_whitespace() || ZERO_WIDTH.contains(&c) || "-–()/.,:_+$€£¥%'’".contains(c)
}

/// Returns the text in lower case and without separators.
fn normalize(text: &str) -> String {
    text.chars()
        .filter(|c| !is_separator(*c))
        .flat_map(char::to_lowercase)
        .collect()
}

/// Returns the numbers that a formatted amount may mean, with a point or a comma as its decimal
/// separator.
fn possible_amounts(text: &str) -> Vec<f64> {
    let parse = |decimal: char| {
        let number: String = text
            .chars()
            .filter(|c| c.is_ascii_digit() || *c == decimal || *c == '-')
            .collect();
        number.replace(decimal, ".").parse().ok()
    };
    ['.', ','].into_iter().filter_map(parse).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_of_formatting_is_not_a_loss() {
        let cases = [
            ("2025550143", "(202) 555-0143"),
            ("202-555-0143", "2025550143"),
            ("2025550143", "+1 (202) 555-0143"),
            ("1234.5", "$1,234.50"),
            ("1234", "1.234,00 €"),
            ("ab1 2cd ", "AB1 2CD"),
            ("12", "12/__/____"),
            ("", "(___) ___"),
        ];
        for (entered, held) in cases {
            assert_eq!(
                compare(entered, held, "old"),
                Kept::Reformatted,
                "{entered} as {held}"
            );
        }
    }

    #[test]
    fn indentation_counts_where_there_are_lines() {
        assert_eq!(compare_lines("a\n b", "a\n  b", ""), Kept::Lost);
        assert_eq!(compare_lines("a \nb\n", "A\nB", ""), Kept::Reformatted);
        assert_eq!(compare_code("a", "a "), Kept::Lost);
        assert_eq!(compare_code("a", "a\n"), Kept::Reformatted);
        assert_eq!(first_difference("a\nb", "a\nb\n}"), (3, None, Some("}")));
    }

    #[test]
    fn a_change_of_meaning_is_a_loss() {
        let cases = [
            ("abcdef", "abc"),
            ("1.5", "15"),
            ("-3", "3"),
            ("5", "50"),
            ("a1", "1"),
            ("new", "oldnew"),
            ("", "old"),
            ("a.b@c", "ab@c"),
            ("Hi.", "Hi"),
            ("7", ""),
            ("if (a) {}", "if (a) {}}"),
        ];
        for (entered, held) in cases {
            assert_eq!(
                compare(entered, held, "old"),
                Kept::Lost,
                "{entered} as {held}"
            );
        }
    }
}
