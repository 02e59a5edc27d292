//! A finished result, as the front ends get it.

use serde::Deserialize;
use serde_json::{Value, json};

use super::result::{CallResult, Failure, ValueKind};
use crate::error::{Code, Error};
use crate::page::SentRequest;
use crate::security::Mask;

/// A finished result. Its JSON is masked and cut to `--max-chars`, so it is ready to print.
#[derive(Debug, Default)]
pub struct Response {
    pub(super) json: Value,
    /// A JSON pointer to each step's value, with what it holds.
    pub(super) step_values: Vec<(String, ValueKind)>,
    pub(super) error: Option<Error>,
    /// The warnings before masking, for a run that gathers those of all its calls.
    pub(super) warnings: Vec<String>,
    /// The requests other than reads that the call sent. The JSON lists them only on failure.
    pub(super) writes: Vec<SentRequest>,
    /// The bytes of each screenshot, for a caller that cannot read the files.
    pub pictures: Vec<Vec<u8>>,
}

impl Response {
    /// Returns the result of a call that did not go through the engine. `fields` is an object, and
    /// may have a `summary`.
    pub fn plain(operation: &str, fields: Value, error: Option<Error>, mask: &Mask) -> Self {
        let mut result = CallResult {
            success: error.is_none(),
            operation: operation.into(),
            ..CallResult::default()
        };
        match &error {
            Some(error) => result.failure = Some(Failure::new(operation, error, &[])),
            None => result.summary = fields["summary"].as_str().map(String::from),
        }
        if let Value::Object(fields) = fields {
            result.other = fields;
        }
        let mut json = result.to_json();
        mask.json(&mut json);
        Self {
            json,
            error,
            ..Self::default()
        }
    }

    /// Returns the result of a call that failed before it reached the engine.
    pub fn failure(operation: &str, error: Error, mask: &Mask) -> Self {
        Self::plain(operation, json!({}), Some(error), mask)
    }

    /// Wraps a result that another process has finished.
    pub fn relayed(json: Value) -> Self {
        let mut error = None;
        if json["success"] != true {
            let code = Code::deserialize(&json["code"]).unwrap_or(Code::Internal);
            error = Some(Error::new(code, json["error"].as_str().unwrap_or_default()));
        }
        Self {
            json,
            error,
            ..Self::default()
        }
    }

    /// Puts warnings in front of those that the result has.
    pub fn warn(&mut self, warnings: Vec<String>) {
        if warnings.is_empty() {
            return;
        }
        let mut all: Vec<Value> = warnings.into_iter().map(Value::from).collect();
        if let Value::Array(existing) = self.json["warnings"].take() {
            all.extend(existing);
        }
        self.json["warnings"] = all.into();
    }

    pub fn json(&self) -> &Value {
        &self.json
    }

    /// Returns the call's failure. Unlike everything else here, it is not masked.
    pub fn error(&self) -> Option<&Error> {
        self.error.as_ref()
    }

    pub fn code(&self) -> Option<Code> {
        self.error.as_ref().map(|error| error.code)
    }

    /// Returns the URL of the page that the call ended on.
    pub fn url(&self) -> Option<&str> {
        self.page_fact("url")
    }

    /// Returns the title of the page that the call ended on.
    pub fn title(&self) -> Option<&str> {
        self.page_fact("title")
    }

    /// Steps report the page at the top level, and operations that read one page in `stats`.
    fn page_fact(&self, key: &str) -> Option<&str> {
        self.json[key].as_str().or(self.json["stats"][key].as_str())
    }

    /// Returns the value of the call's single step.
    pub fn value(&self) -> Option<&Value> {
        self.json.get("value")
    }

    /// Returns the file that the call's single step saved.
    pub fn file(&self) -> Option<&str> {
        self.json["file"].as_str()
    }

    /// Returns what the call's single step caused.
    pub fn effects(&self) -> Option<&Value> {
        self.json.get("effects")
    }

    /// Removes the data: URLs of pictures from the JSON, for a caller that is a model and cannot
    /// use them as text. Returns those of the screenshots that were saved to no file.
    pub fn take_inline_pictures(&mut self) -> Vec<String> {
        let mut urls = Vec::new();
        for (pointer, kind) in &self.step_values {
            let key = match kind {
                ValueKind::SavedPicture | ValueKind::InlinePicture => "image",
                ValueKind::Analysis => "screenshot",
                ValueKind::Data | ValueKind::Text | ValueKind::Snapshot => continue,
            };
            if let Some(Value::Object(value)) = self.json.pointer_mut(pointer)
                && let Some(Value::String(url)) = value.shift_remove(key)
                && *kind == ValueKind::InlinePicture
            {
                urls.push(url);
            }
        }
        urls
    }

    /// Returns JSON pointers to the places that may hold a snapshot, or the legend of a picture.
    pub fn snapshot_pointers(&self) -> Vec<String> {
        let mut pointers = vec!["/snapshot".to_owned()];
        for (pointer, kind) in &self.step_values {
            match kind {
                ValueKind::Snapshot => pointers.push(pointer.clone()),
                ValueKind::SavedPicture | ValueKind::InlinePicture => {
                    pointers.push(format!("{pointer}/snapshot"));
                }
                ValueKind::Data | ValueKind::Text | ValueKind::Analysis => {}
            }
        }
        pointers
    }

    /// Returns the JSON without the fields that tell a model nothing new, to save it tokens. If
    /// the text was cut, `truncation_hint` is added to say how to read the rest.
    pub fn into_brief_json(mut self, truncation_hint: &str) -> Value {
        let mut omitted = vec!["cmd"];
        if self.error.is_none() {
            omitted.extend(["operation", "summary"]);
            let repeats = |key| {
                self.value()
                    .is_some_and(|value| value.get(key) == self.json.get(key))
            };
            if repeats("url") && repeats("title") {
                omitted.extend(["url", "title"]);
            }
        }
        if let Value::Object(fields) = &mut self.json {
            fields.retain(|key, _| !omitted.contains(&key.as_str()));
        }
        if let Some(truncated) = self.json.get_mut("truncated") {
            truncated["hint"] = truncation_hint.into();
        }
        self.json
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plain_result_has_its_summary_before_its_other_fields() {
        let fields = json!({"checks": [], "summary": "Fine"});
        let response = Response::plain("doctor", fields, None, &Mask::default());
        assert_eq!(
            response.json().to_string(),
            r#"{"success":true,"operation":"doctor","summary":"Fine","checks":[]}"#
        );
    }

    #[test]
    fn a_model_gets_no_data_urls_and_nothing_twice() {
        let mut response = Response {
            json: json!({"results": [{"value": {"image": "saved"}}, {"value": {"image": "only"}}]}),
            step_values: vec![
                ("/results/0/value".into(), ValueKind::SavedPicture),
                ("/results/1/value".into(), ValueKind::InlinePicture),
            ],
            ..Response::default()
        };
        assert_eq!(response.take_inline_pictures(), ["only"]);
        assert_eq!(
            response.json,
            json!({"results": [{"value": {}}, {"value": {}}]})
        );

        let visit = json!({"url": "u", "title": "t"});
        let opened = json!({"success": true, "operation": "open", "cmd": "open", "value": visit, "url": "u", "title": "t"});
        let brief = Response::relayed(opened).into_brief_json("");
        assert_eq!(brief, json!({"success": true, "value": visit}));
    }

    #[test]
    fn a_relayed_result_keeps_its_code_and_takes_earlier_warnings() {
        let json = json!({"success": false, "code": "TIMEOUT", "warnings": ["second"]});
        let mut response = Response::relayed(json);
        response.warn(vec!["first".into()]);
        assert_eq!(response.code(), Some(Code::Timeout));
        assert_eq!(response.json()["warnings"], json!(["first", "second"]));
        assert_eq!(Response::relayed(json!({})).code(), Some(Code::Internal));
    }
}
