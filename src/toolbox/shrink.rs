//! Cuts a JSON value to a size, so that it stays valid JSON of the same shape.
//!
//! A list keeps its first items whole, and a text its first lines. The fields of an object share
//! the room equally, and what a small one leaves goes to the larger ones. So `success`, `code` and
//! `url` survive beside a huge `value`. The steps in `results` share their room in the same way.

use std::io;

use serde::Serialize;
use serde_json::{Map, Value, json};

/// The least room, in bytes, that a field or a step is cut to. With less, some are left out.
const MIN_SHARE: usize = 200;

/// The room for the entry that stands for the steps that are left out.
const OMITTED_STEPS_BYTES: usize = 32;

/// A place where something was left out.
pub struct Cut {
    pub pointer: String,
    /// How much is left, as "120 of 3000 items".
    pub kept: String,
}

/// Returns the length in bytes of a value as compact JSON.
pub fn size(value: &(impl Serialize + ?Sized)) -> usize {
    struct Counter(usize);
    impl io::Write for Counter {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0 += bytes.len();
            Ok(bytes.len())
        }
        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let mut counter = Counter(0);
    // Neither a JSON value nor the counter can fail.
    let _ = serde_json::to_writer(&mut counter, value);
    counter.0
}

/// Cuts a result to `room` bytes, and returns where. `room` must be enough for any number.
pub fn shrink(result: &mut Value, room: usize) -> Vec<Cut> {
    let mut shrinker = Shrinker(Vec::new());
    shrinker.value(result, "", room);
    shrinker.0
}

struct Shrinker(Vec<Cut>);

impl Shrinker {
    fn note(&mut self, pointer: &str, kept: usize, total: usize, unit: &str) {
        if kept < total {
            self.0.push(Cut {
                pointer: pointer.into(),
                kept: format!("{kept} of {total} {unit}"),
            });
        }
    }

    fn value(&mut self, value: &mut Value, pointer: &str, room: usize) {
        if size(value) <= room {
            return;
        }
        match value {
            Value::String(text) => self.text(text, pointer, room),
            Value::Array(steps) if pointer == "/results" => self.steps(steps, pointer, room),
            Value::Array(items) => self.list(items, pointer, room),
            Value::Object(fields) => self.object(fields, pointer, room),
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }

    /// The ellipsis keeps a URL or a name that was cut from passing for a whole one.
    fn text(&mut self, text: &mut String, pointer: &str, room: usize) {
        let total = text.chars().count();
        let mut used = size("…");
        let mut end = 0;
        for letter in text.chars() {
            used += size(&letter) - size("");
            if used > room {
                break;
            }
            end += letter.len_utf8();
        }
        let line_end = text[..end].rfind('\n').filter(|at| *at > end / 2);
        text.truncate(line_end.map_or(end, |at| at + 1));
        self.note(pointer, text.chars().count(), total, "characters");
        text.push('…');
    }

    /// An item is cut only if leaving it out would waste most of the room.
    fn list(&mut self, items: &mut Vec<Value>, pointer: &str, room: usize) {
        let total = items.len();
        let mut left = room.saturating_sub(2);
        let mut kept = 0;
        for item in items.iter() {
            let Some(rest) = left.checked_sub(size(item) + 1) else {
                break;
            };
            left = rest;
            kept += 1;
        }
        let cuts_next = kept < total && left > room / 2 && left > MIN_SHARE / 2;
        items.truncate(kept + usize::from(cuts_next));
        self.note(pointer, items.len(), total, "items");
        if cuts_next {
            self.value(&mut items[kept], &format!("{pointer}/{kept}"), left);
        }
    }

    fn object(&mut self, fields: &mut Map<String, Value>, pointer: &str, room: usize) {
        let total = fields.len();
        let mut needed = 2;
        let mut punctuation = 2;
        fields.retain(|key, value| {
            let key_bytes = size(key) + 2;
            needed += key_bytes + size(value).min(MIN_SHARE);
            if needed <= room {
                punctuation += key_bytes;
            }
            needed <= room
        });
        self.note(pointer, fields.len(), total, "fields");
        let mut parts = Vec::new();
        for (key, value) in fields {
            let key = key.replace('~', "~0").replace('/', "~1");
            parts.push((format!("{pointer}/{key}"), value));
        }
        self.share(parts, room.saturating_sub(punctuation));
    }

    /// If there are too many steps, those in the middle are left out, since the last ones hold the
    /// answer or the failure.
    fn steps(&mut self, steps: &mut Vec<Value>, pointer: &str, room: usize) {
        let total = steps.len();
        let least = |step: &Value| size(step).min(MIN_SHARE) + 1;
        if steps.iter().map(least).sum::<usize>() + 2 > room {
            let half = room.saturating_sub(OMITTED_STEPS_BYTES + 2) / 2;
            let count_within_half = |steps: &mut dyn Iterator<Item = &Value>| {
                let mut used = 0;
                let fits = |step: &&Value| {
                    used += least(step);
                    used <= half
                };
                steps.take_while(fits).count()
            };
            let first = count_within_half(&mut steps.iter());
            let last = count_within_half(&mut steps[first..].iter().rev());
            let omitted = json!({"omitted_steps": total - first - last});
            steps.splice(first..total - last, [omitted]);
            self.note(pointer, first + last, total, "steps");
        }
        let room = room.saturating_sub(steps.len() + 2);
        let mut parts = Vec::new();
        for (index, step) in steps.iter_mut().enumerate() {
            parts.push((format!("{pointer}/{index}"), step));
        }
        self.share(parts, room);
    }

    /// Divides the room among values, each given with its pointer.
    fn share(&mut self, mut parts: Vec<(String, &mut Value)>, mut room: usize) {
        parts.sort_by_cached_key(|(_, value)| size(&**value));
        let count = parts.len();
        for (index, (pointer, value)) in parts.into_iter().enumerate() {
            self.value(value, &pointer, room / (count - index));
            room = room.saturating_sub(size(value));
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn any_json() -> impl Strategy<Value = Value> {
        let leaf = prop_oneof![
            any::<i64>().prop_map(Value::from),
            "[a東🙂\"\n\u{1}]{0,300}".prop_map(Value::from),
        ];
        leaf.prop_recursive(3, 60, 12, |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..12).prop_map(Value::from),
                prop::collection::vec(("[a-z]{1,40}", inner), 0..12)
                    .prop_map(|fields| Value::Object(fields.into_iter().collect())),
            ]
        })
    }

    crate::property! {
        fn any_result_fits_and_no_cut_is_silent(a in any_json(), b in any_json(), room in 500..4000usize) {
            let whole = json!({"success": true, "results": a, "value": b});
            let mut cut = whole.clone();
            let cuts = shrink(&mut cut, room);
            assert!(cut.to_string().len() <= room);
            assert_eq!(cut["success"], true);
            assert_eq!(cuts.is_empty(), cut == whole);
        }
    }
}
