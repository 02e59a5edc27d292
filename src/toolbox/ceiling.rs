//! The ceiling on a tool's result. `--max-chars` cuts only page text, but a client refuses any
//! result that is too large, and a model has to hold all of it in its context.

use serde_json::{Map, Value, json};

use super::shrink::{shrink, size};
use crate::config::Settings;
use crate::error::shorten;
use crate::files::Output;

/// The ceiling in bytes for each character of `--max-chars`. That makes 40,000 by default. Claude
/// Code takes 50,000 characters and 25,000 tokens, and dense text has two bytes to a token.
const BYTES_PER_CHAR: usize = 2;

/// The lowest ceiling, which leaves room for a failure's fields.
const MIN_BYTES: usize = 6000;

/// The ceiling on a failure, unless `--max-chars` is raised. Claude Code cuts the text of an error
/// at about 11,000 characters.
const FAILURE_BYTES: usize = 10_000;

/// How many of the places that were cut `truncated` lists, and how much of each one's pointer.
const MAX_LISTED_CUTS: usize = 8;
const MAX_POINTER_CHARS: usize = 60;

const HINT: &str = "The result was cut. Read the rest in parts, with a narrower target or \
    `snapshot` with selector or find.";

pub struct Ceiling {
    bytes: usize,
    /// Where whole results are saved. `None` under `--no-save`.
    output: Option<Output>,
}

impl Ceiling {
    pub fn new(settings: &Settings, output: &Output) -> Self {
        let bytes = match settings.max_chars {
            0 => usize::MAX,
            chars => chars.saturating_mul(BYTES_PER_CHAR).max(MIN_BYTES),
        };
        Self {
            bytes,
            output: (!settings.no_save).then(|| output.clone()),
        }
    }

    fn room_for(&self, result: &Value) -> usize {
        if result["success"] == true {
            self.bytes
        } else {
            self.bytes.min(FAILURE_BYTES.max(self.bytes / 4))
        }
    }

    /// Cuts a masked result that is over the ceiling, after saving all of it. Its `truncated` then
    /// says what is left, and names the file.
    pub fn apply(&self, result: &mut Value) {
        let room = self.room_for(result);
        if size(result) <= room {
            return;
        }
        // If `--max-chars` has cut the text already, its file has the whole result.
        let by_max_chars = result
            .as_object_mut()
            .and_then(|fields| fields.shift_remove("truncated"))
            .unwrap_or_default();
        let count = |key: &str| by_max_chars[key].as_u64().unwrap_or(0) as usize;
        let total = chars(result) + count("total").saturating_sub(count("shown"));
        let mut truncated = json!({"shown": total, "total": total});
        match (&by_max_chars["file"], &self.output) {
            (Value::String(file), _) => truncated["file"] = file.as_str().into(),
            (_, Some(output)) => {
                let text = format!("{result:#}\n");
                match output.save(None, "result", "json", text.as_bytes()) {
                    Ok(file) => truncated["file"] = file.to_string_lossy().into(),
                    Err(error) => truncated["not_saved"] = shorten(&error.message, 200).into(),
                }
            }
            (_, None) => {}
        }
        truncated["hint"] = HINT.into();

        // `truncated` takes up to a quarter of the room, and never less than its fixed fields need.
        let reserved = (room / 4).clamp(size(&truncated) + 100, size(&truncated) + 1000);
        let cuts = shrink(result, room.saturating_sub(reserved));
        truncated["shown"] = chars(result).into();
        let mut left = reserved - size(&truncated) - 60;
        let mut kept = Map::new();
        for cut in cuts.iter().take(MAX_LISTED_CUTS) {
            let pointer = shorten(&cut.pointer, MAX_POINTER_CHARS);
            if let Some(rest) = left.checked_sub(size(&pointer) + size(&cut.kept) + 2) {
                left = rest;
                kept.insert(pointer, cut.kept.as_str().into());
            }
        }
        if kept.len() < cuts.len() {
            truncated["other_cuts"] = (cuts.len() - kept.len()).into();
        }
        truncated["kept"] = kept.into();
        result["truncated"] = truncated;
    }
}

fn chars(value: &Value) -> usize {
    value.to_string().chars().count()
}
