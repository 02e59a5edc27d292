//! Reads text input however it was saved: with a byte-order mark, as UTF-16, with any line ending.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde_json::Value;

use crate::error::{Error, Result};

/// The most bytes that a request or an input file may have.
pub const MAX_INPUT: usize = 16 << 20;
const MAX_DEPTH: usize = 64;

/// Reads a file that a request names. One that cannot be read makes the request wrong.
pub fn read_text(path: &Path) -> Result<String> {
    let name = path.display().to_string();
    let file =
        File::open(path).map_err(|cause| Error::invalid(format!("cannot read {name}: {cause}")))?;
    read_limited(file, &name)
}

pub fn read_limited(source: impl Read, name: &str) -> Result<String> {
    let mut bytes = Vec::new();
    let read = source.take(MAX_INPUT as u64 + 1).read_to_end(&mut bytes);
    read.map_err(|cause| Error::invalid(format!("cannot read {name}: {cause}")))?;
    if bytes.len() > MAX_INPUT {
        return Err(Error::invalid(format!(
            "{name} is over the limit of 16 MiB"
        )));
    }
    let text = decode(&bytes).map_err(|error| error.context(name).hint("Save it as UTF-8."))?;
    let text = text
        .trim_start_matches('\u{feff}')
        .trim_end_matches(['\u{1a}', '\0']);
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

fn decode(bytes: &[u8]) -> Result<String> {
    // Without a mark, UTF-16 shows in the zero byte beside its first ASCII character.
    let unit = match bytes {
        [0xff, 0xfe, ..] | [1..=127, 0, ..] => u16::from_le_bytes,
        [0xfe, 0xff, ..] | [0, 1..=127, ..] => u16::from_be_bytes,
        _ => {
            return String::from_utf8(bytes.to_vec()).map_err(|bad| {
                let line = 1 + bytes[..bad.utf8_error().valid_up_to()]
                    .iter()
                    .filter(|byte| **byte == b'\n')
                    .count();
                Error::invalid(format!("line {line} is not UTF-8 or UTF-16 text"))
            });
        }
    };
    let units: Vec<u16> = bytes
        .chunks_exact(2)
        .map(|pair| unit([pair[0], pair[1]]))
        .collect();
    String::from_utf16(&units).map_err(|_| Error::invalid("it is not valid UTF-16 text"))
}

/// Parses JSON that a caller wrote, within the limit on nesting.
pub fn parse_json(text: &str, name: &str) -> Result<Value> {
    let value = serde_json::from_str(text)
        .map_err(|cause| Error::invalid(format!("{name} is not valid JSON: {cause}")))?;
    if depth(&value) > MAX_DEPTH {
        return Err(Error::invalid(format!(
            "{name} is nested over the limit of {MAX_DEPTH} levels"
        )));
    }
    Ok(value)
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

/// A whole number as programs write one: `5000`, `5000.0` or `"5000"`.
pub fn whole_number(value: &Value) -> Option<u64> {
    let real = || {
        value
            .as_f64()
            .filter(|number| *number >= 0.0 && number.fract() == 0.0)
            .map(|number| number as u64)
    };
    value
        .as_u64()
        .or_else(real)
        .or_else(|| value.as_str()?.parse().ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_of_saving_reads_the_same() {
        let text = "fill #a é🙂\r\nclick #b\r\n";
        let marked = format!("\u{feff}{text}");
        let little = |text: &str| {
            text.encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect::<Vec<_>>()
        };
        let big = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
        for bytes in [
            text.into(),
            marked.clone().into_bytes(),
            little(&marked),
            little(text),
            big,
            text.replace('\n', "").into(),
        ] {
            assert_eq!(
                read_limited(&bytes[..], "steps").unwrap(),
                "fill #a é🙂\nclick #b\n"
            );
        }
    }

    #[test]
    fn another_encoding_is_refused_by_line() {
        let error = read_limited(&b"ok\ncaf\xe9"[..], "steps.txt").unwrap_err();
        assert_eq!(
            error.message,
            "steps.txt: line 2 is not UTF-8 or UTF-16 text"
        );
    }
}
