//! Turns a successful result into the output of `--raw`.
//!
//! It works on the finished JSON, which is masked and cut, and is all that a session sends back.

use serde_json::Value;

/// The fields that hold what a call was asked for, in the order of preference.
const ANSWERS: [&str; 5] = ["content", "data", "answer", "outputs", "snapshot"];

/// The fields that go to stderr as JSON, because a caller must not miss them.
const NOTES: [&str; 6] = [
    "metadata",
    "late_effects",
    "effects",
    "pending_writes",
    "recordings",
    "truncated",
];

#[derive(Debug, Default, PartialEq)]
pub struct RawOutput {
    pub stdout: String,
    pub stderr: String,
}

impl RawOutput {
    pub fn of(result: &Value) -> Self {
        let mut output = Self::default();
        output.add_notes(result, "");
        let answer = ANSWERS.iter().find_map(|field| result.get(field));
        if result.get("cmd").is_some() {
            output.add_step(result);
        } else if result["operation"] == "screenshot" {
            output.add_value(result.get("output_file").unwrap_or(&result["image"]));
            output.add_value(&result["snapshot"]);
        } else if let Some(answer) = answer {
            output.add_value(answer);
        } else if let Some(steps) = result["results"].as_array() {
            for (index, step) in steps.iter().enumerate() {
                output.add_notes(step, &format!("step {index} "));
                output.add_step(step);
            }
        } else {
            let file = result.get("file").or(result.get("snapshot_file"));
            output.add_value(file.unwrap_or(result));
        }
        for warning in result["warnings"].as_array().into_iter().flatten() {
            let text = warning.as_str().unwrap_or_default();
            output.stderr += &format!("warning: {}\n", text.replace(char::is_control, " "));
        }
        output
    }

    /// Adds a step's value. For a step that saved a file, that is the file's name.
    fn add_step(&mut self, step: &Value) {
        match (step.get("file"), step.get("value")) {
            (Some(file), None | Some(Value::Object(_))) => self.add_value(file),
            // A script's `null` keeps its line, so that the lines still match the reads.
            (_, Some(Value::Null)) => self.stdout += "null\n",
            (_, Some(value)) => self.add_value(value),
            (None, None) => {}
        }
    }

    /// Adds text as it is, and anything else as JSON, with a line break after it.
    fn add_value(&mut self, value: &Value) {
        match value {
            Value::Null => {}
            Value::String(text) if text.ends_with('\n') => self.stdout += text,
            Value::String(text) => self.stdout += &format!("{text}\n"),
            other => self.stdout += &format!("{other}\n"),
        }
    }

    fn add_notes(&mut self, fields: &Value, prefix: &str) {
        // Only an optional step has an error in a successful result.
        for field in NOTES.into_iter().chain(["error"]) {
            if let Some(note) = fields.get(field) {
                self.stderr += &format!("{prefix}{field}: {note}\n");
            }
        }
    }
}

/// Replaces the characters with which a page's text could send commands to a terminal.
pub fn for_terminal(text: &str) -> String {
    let is_command = |character: char| character.is_control() && !matches!(character, '\n' | '\t');
    text.replace(is_command, "\u{fffd}")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_step_gives_its_value_or_its_file() {
        let result = json!({"results": [
            {"cmd": "click", "effects": {"announced": ["Saved"]}},
            {"cmd": "get", "value": "a \"b\""},
            {"cmd": "get", "value": [{"n": 1}]},
            {"cmd": "screenshot", "file": "output/a.png", "value": {"width": 1}},
            {"cmd": "click", "error": "nothing matches #a"},
        ], "warnings": ["Two\nlines"]});
        let RawOutput { stdout, stderr } = RawOutput::of(&result);
        assert_eq!(stdout, "a \"b\"\n[{\"n\":1}]\noutput/a.png\n");
        let notes = "step 0 effects: {\"announced\":[\"Saved\"]}\n\
                     step 4 error: \"nothing matches #a\"\nwarning: Two lines\n";
        assert_eq!(stderr, notes);
    }

    #[test]
    fn a_terminal_gets_no_escape_sequence() {
        assert_eq!(for_terminal("a\u{1b}[2J\tb\n"), "a\u{fffd}[2J\tb\n");
    }
}
