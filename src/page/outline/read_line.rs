//! Reads a line of a saved snapshot back, with all of its states.

use super::line::Line;
use super::line_target::{json_string, ref_number};

/// Parses what `render` writes for one line. Returns `None` for any other text.
pub fn read_line(text: &str) -> Option<Line> {
    let mut line = Line::default();
    let content = text.trim_start();
    line.depth = (text.len() - content.len()) / 2;
    let (mut role, mut rest) = content.strip_prefix('[')?.split_once(']')?;
    if role.starts_with('@') {
        line.number = Some(ref_number(role)?);
        (role, rest) = rest.trim_start().strip_prefix('[')?.split_once(']')?;
    }
    if role.is_empty() || !role.chars().all(|it| it.is_ascii_lowercase() || it == '-') {
        return None;
    }
    line.role = role.into();
    let rest = rest.trim();
    let (name, states) = json_string(rest).unwrap_or_else(|| {
        let (name, states) = rest.split_at(start_of_states(rest));
        (name.trim_end().into(), states)
    });
    line.name = name;
    if !states.is_empty() {
        let states = states.trim_start().strip_prefix('{')?.strip_suffix('}')?;
        read_states(&mut line, states)?;
    }
    Some(line)
}

/// Returns where the states begin after a name that is not quoted. The only braces in such a name
/// are the double ones around a masked secret.
fn start_of_states(text: &str) -> usize {
    let is_single =
        |(at, _): &(usize, &str)| !text[..*at].ends_with('{') && !text[at + 1..].starts_with('{');
    let brace = text.match_indices('{').find(is_single);
    brace.map_or(text.len(), |(at, _)| at)
}

fn read_states(line: &mut Line, mut rest: &str) -> Option<()> {
    while !rest.is_empty() {
        let plain = &rest[..rest.find(',').unwrap_or(rest.len())];
        let mut after = &rest[plain.len()..];
        match plain.split_once('=') {
            Some(("level", level)) => line.level = Some(level.parse().ok()?),
            Some(("nth", nth)) => line.nth = Some(nth.parse().ok()?),
            Some((key @ ("value" | "hint" | "url" | "in"), _)) => {
                let text;
                (text, after) = json_string(&rest[key.len() + 1..])?;
                match key {
                    "value" => line.value = Some(text),
                    "hint" => line.hint = Some(text),
                    "url" => line.url = Some(text),
                    _ => line.row = Some(text),
                }
            }
            Some(("options", _)) => {
                after = rest.strip_prefix("options=[")?;
                while let Some((option, others)) = json_string(after.trim_start_matches(',')) {
                    line.options.push(option);
                    after = others;
                }
                after = after.strip_prefix(']')?;
            }
            _ => line.states.push(plain.into()),
        }
        rest = after.trim_start_matches([',', ' ']);
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_reads_back_as_it_was_written() {
        for text in [
            "[main]",
            "[text] a [b], c = d",
            "[heading] Hi {level=2}",
            r#"[@e4] [textbox] "A {b}" {required, value="x, nth=1}\n"}"#,
            r#"[@e9] [combobox] {value="a", options=["a,]","b"], hint="h", url="u", in="r", nth=0}"#,
        ] {
            assert_eq!(read_line(text).unwrap().to_string(), text);
        }
        for text in [
            "",
            "- button",
            "[1] a",
            "[link] a {url=\"cut",
            "[@x] [link]",
        ] {
            assert!(read_line(text).is_none(), "{text}");
        }
    }
}
