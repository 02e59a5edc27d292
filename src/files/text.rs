//! Reads the text and JSON that callers write: steps, lists of URLs, configs and state files.
//!
//! Text is UTF-8 unless it starts with a UTF-16 byte-order mark. No other encoding is guessed.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};
use serde_json::Value;

use crate::deadline::Deadline;
use crate::error::{Code, Error, Result};

/// The most bytes that a request or an input file may have.
const MAX_INPUT_BYTES: usize = 16 << 20;

/// The deepest nesting of arrays and objects that a caller's JSON may have.
const MAX_JSON_DEPTH: usize = 64;

/// Reads a text file that a request names. Any failure but a timeout is an `INVALID_REQUEST`.
pub fn read_text(path: &Path) -> Result<String> {
    let name = path.display().to_string();
    let read = {
        let (path, name) = (path.to_owned(), name.clone());
        move || match File::open(path) {
            Ok(file) => read_limited(file, &name),
            Err(cause) => Err(Error::invalid(format!("cannot read {name}: {cause}"))),
        }
    };
    // Opening a named pipe blocks too, until something opens its other end.
    if path.metadata().is_ok_and(|found| !found.is_file()) {
        return await_text(&name, read);
    }
    read()
}

/// Runs a read that may block for ever, as that of a pipe may, and gives up at `--deadline`.
pub fn await_text(
    name: &str,
    read: impl FnOnce() -> Result<String> + Send + 'static,
) -> Result<String> {
    let unfinished = || Error::new(Code::Timeout, format!("{name} has not ended"));
    Deadline::of_process()
        .wait_on(unfinished, read)
        .map_err(|error| match error.code {
            Code::Timeout => error.hint(
                "Nothing runs until all of it has been read, so the program that writes it \
                     has to close it.",
            ),
            _ => error,
        })?
}

/// Reads text up to the size limit, and turns every line ending into `\n`. Errors call the source
/// `name`.
pub fn read_limited(source: impl Read, name: &str) -> Result<String> {
    let mut bytes = Vec::new();
    source
        .take(MAX_INPUT_BYTES as u64 + 1)
        .read_to_end(&mut bytes)
        .map_err(|cause| Error::invalid(format!("cannot read {name}: {cause}")))?;
    if bytes.len() > MAX_INPUT_BYTES {
        return Err(Error::invalid(format!(
            "{name} is over the limit of 16 MiB"
        )));
    }
    let text = decode_text(&bytes).map_err(|error| error.context(name))?;
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// Decodes bytes by their byte-order mark, or else as UTF-8.
pub fn decode_text(bytes: &[u8]) -> Result<String> {
    let (text, encoding, is_malformed) = UTF_8.decode(bytes);
    // UTF-16 without a mark is often valid UTF-8, with a NUL beside each letter.
    let reason = if text.contains('\0') {
        "it has NUL bytes, so it is binary, UTF-32, or UTF-16 without a byte-order mark".into()
    } else if !is_malformed {
        return Ok(text.into_owned());
    } else if encoding == UTF_8 {
        describe_invalid_utf8(bytes)
    } else {
        format!(
            "it starts with the byte-order mark of {0}, but is not valid {0}",
            encoding.name()
        )
    };
    Err(Error::invalid(reason).hint("Save it as UTF-8, or as UTF-16 with a byte-order mark."))
}

/// Says where bytes that are not valid UTF-8 first go wrong.
fn describe_invalid_utf8(bytes: &[u8]) -> String {
    let offset = Encoding::utf8_valid_up_to(bytes);
    let line = bytes[..offset].split(|byte| *byte == b'\n').count();
    format!(
        "line {line} is not valid UTF-8 (at byte {} of the input), so it may be in an older \
         encoding such as Windows-1252",
        offset + 1
    )
}

/// Parses JSON that a caller wrote, within the limit on nesting. Errors call the source `name`.
pub fn parse_json(text: &str, name: &str) -> Result<Value> {
    let value = serde_json::from_str(text)
        .map_err(|cause| Error::invalid(format!("{name} is not valid JSON: {cause}")))?;
    if depth(&value) > MAX_JSON_DEPTH {
        return Err(Error::invalid(format!(
            "{name} is nested over the limit of {MAX_JSON_DEPTH} levels"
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

/// Reads a whole number in any form that programs write one: `5000`, `5000.0` or `"5000"`.
pub fn whole_number(value: &Value) -> Option<u64> {
    if let Some(text) = value.as_str() {
        return text.parse().ok();
    }
    if let Some(integer) = value.as_u64() {
        return Some(integer);
    }
    let float = value.as_f64()?;
    (float >= 0.0 && float.fract() == 0.0).then_some(float as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn utf16le(text: &str) -> Vec<u8> {
        text.encode_utf16().flat_map(u16::to_le_bytes).collect()
    }

    #[test]
    fn every_way_of_saving_reads_the_same() {
        let text = "fill #a é🙂\r\nclick #b\r\n";
        let marked = format!("\u{feff}{text}");
        for bytes in [
            text.into(),
            marked.clone().into_bytes(),
            utf16le(&marked),
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            text.replace('\n', "").into(),
        ] {
            assert_eq!(
                read_limited(&bytes[..], "steps").unwrap(),
                "fill #a é🙂\nclick #b\n"
            );
        }
    }

    #[test]
    fn bytes_that_do_not_decode_are_refused_with_the_cause() {
        let cases = [
            (
                b"ok\ncaf\xe9".to_vec(),
                "steps.txt: line 2 is not valid UTF-8 (at byte 7 ",
            ),
            (utf16le("click #b"), "UTF-16 without a byte-order mark"),
            (utf16le("fill #a é"), "UTF-16 without a byte-order mark"),
            (b"\xff\xfe\0\0a\0\0\0".to_vec(), "UTF-32"),
            (b"\xff\xfea\0b".to_vec(), "is not valid UTF-16LE"),
        ];
        for (bytes, cause) in cases {
            let error = read_limited(&bytes[..], "steps.txt").unwrap_err();
            assert!(error.message.contains(cause), "{error}");
        }
    }
}
