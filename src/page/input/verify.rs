//! Judges what a field holds against what was entered.

#[derive(Debug, PartialEq)]
pub(in crate::page) enum Kept {
    Exactly,
    /// The page changed only the form: spacing, case, separators, a prefix.
    Reformatted,
    Lost,
}

/// Characters that masks add, drop and swap.
fn is_separator(character: char) -> bool {
    character.is_whitespace() || "-–()/.,:_+$€£¥%'’\u{200b}\u{feff}".contains(character)
}

fn substance(text: &str) -> String {
    text.chars()
        .filter(|character| !is_separator(*character))
        .flat_map(char::to_lowercase)
        .collect()
}

/// `before` is what the field held, which must be gone.
pub(in crate::page) fn compare(entered: &str, held: &str, before: &str) -> Kept {
    if entered == held {
        return Kept::Exactly;
    }
    let (want, got) = (substance(entered), substance(held));
    let squeezed = |text: &str| text.split_whitespace().collect::<String>();
    let cut_short = entered.starts_with(held) && squeezed(entered) != squeezed(held);
    if let (Ok(want), Some(got)) = (entered.trim().parse::<f64>(), amounts(held))
        && (entered.contains('.') || want < 0.0 || got.contains(&want))
    {
        // 1.5 is not 15, and -3 is not 3.
        return if got.contains(&want)
            && substance(entered).len() <= substance(held).len() + 2
            && !entered.starts_with("00")
        {
            Kept::Reformatted
        } else {
            Kept::Lost
        };
    }
    // 5 is not 50, though a telephone number may gain a country code.
    let is_number = |text: &str| text.trim().replace(',', "").parse::<f64>().is_ok();
    if is_number(entered) && is_number(held) && want != got && want.len() < 7 {
        return Kept::Lost;
    }
    // A mask may add a country code or a unit, but not keep the old content.
    let added = got.replacen(&want, "", 1);
    let decorated = !want.is_empty()
        && got.contains(&want)
        && added.chars().count() <= 3
        && added != substance(before);
    // An email address or a name without its dot is another one.
    let words = entered.contains(char::is_alphabetic)
        && entered.matches(['.', '_', '+', '/', ':']).count() > held.matches(is_separator).count();
    if !cut_short && !words && (want == got || decorated) {
        Kept::Reformatted
    } else {
        Kept::Lost
    }
}

/// Whether typed keys show in a field, wherever its caret was and whatever an editor added around them.
pub(in crate::page) fn gained(before: &str, after: &str, typed: &str) -> bool {
    let (typed, had, has) = (substance(typed), substance(before), substance(after));
    let mut rest = has.chars();
    // Typing over a selection may leave the field no longer than it was, or even the same.
    has == typed
        || (after != before
            && typed.chars().all(|wanted| rest.any(|held| held == wanted))
            && (has.contains(&typed) || has.len() >= had.len() + typed.len()))
}

/// The numbers that a formatted amount may mean, with a point or a comma for decimals.
fn amounts(text: &str) -> Option<[f64; 2]> {
    let read = |decimal: char| {
        let kept = text.chars().filter(|character| {
            character.is_ascii_digit() || *character == decimal || *character == '-'
        });
        kept.collect::<String>()
            .replace(decimal, ".")
            .parse()
            .unwrap_or(f64::NAN)
    };
    Some([read('.'), read(',')]).filter(|both| both.iter().any(|amount: &f64| !amount.is_nan()))
}

/// An editor has its own ideas about blank lines, indentation and spaces.
pub(in crate::page) fn lines_of(text: &str) -> Vec<String> {
    let lines = text.lines().map(|line| {
        line.split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
            .replace(['\u{200b}', '\u{feff}'], "")
    });
    lines.filter(|line| !line.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_of_form_is_not_a_loss() {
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
    fn a_change_of_meaning_is() {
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
