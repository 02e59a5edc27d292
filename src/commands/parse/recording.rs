//! Rewrites a step for a recording, and writes its Playwright code.

use super::step::Step;
use crate::commands::arguments::ArgumentKind;
use crate::commands::playwright::{Code, Codegen, NoCode, Placement, StepFacts};
use crate::page::{Locators, Target};

impl Step {
    /// Returns true if the step has text for a field, or text that a field is compared with.
    pub fn has_field_text(&self) -> bool {
        self.has_argument(ArgumentKind::Target) && self.has_argument(ArgumentKind::EnteredText)
    }

    /// Replaces each argument of a kind with the placeholder that `placeholder_for` returns for its
    /// value. An argument stays as it is if it is empty or already refers to a secret.
    pub fn hide_arguments(
        &mut self,
        kind: ArgumentKind,
        mut placeholder_for: impl FnMut(&str) -> String,
    ) {
        for index in 0..self.arguments.len() {
            let argument = &self.arguments[index];
            if argument.kind == kind && !argument.value.is_empty() && !argument.has_secret() {
                self.rewrite_argument(index, placeholder_for(&argument.value));
            }
        }
    }

    /// Replaces each argument with what `rewrite` returns for its kind and its value.
    pub fn rewrite_arguments(&mut self, mut rewrite: impl FnMut(ArgumentKind, &str) -> String) {
        for index in 0..self.arguments.len() {
            let argument = &self.arguments[index];
            let value = rewrite(argument.kind, &argument.value);
            if value != argument.value {
                self.rewrite_argument(index, value);
            }
        }
    }

    /// Returns the kind of each argument, and its value as it was written.
    pub fn written_arguments(&self) -> impl Iterator<Item = (ArgumentKind, &str)> {
        self.arguments
            .iter()
            .map(|argument| (argument.kind, argument.value.as_str()))
    }

    /// Returns the paths that have a secret filled in.
    pub fn secret_paths(&self) -> impl Iterator<Item = &str> {
        self.arguments
            .iter()
            .filter(|argument| argument.kind == ArgumentKind::Path && argument.has_secret())
            .map(|argument| argument.expanded.as_str())
    }

    /// Returns the step as JSON, with each ref replaced by a target that works in another browser.
    pub fn as_portable_json(&self, locators: &Locators) -> serde_json::Value {
        let mut step = self.clone();
        for (index, argument) in self.arguments.iter().enumerate() {
            if argument.kind != ArgumentKind::Target {
                continue;
            }
            let target = Target::from(argument.value.as_str());
            let Some(head) = target.leading_ref() else {
                continue;
            };
            if let Some(found) = locators.get(head.as_str()) {
                let rest = &target.as_str()[head.as_str().len()..];
                step.rewrite_argument(index, format!("{}{rest}", found.portable));
            }
        }
        step.as_json()
    }

    /// Returns the Playwright code for the step. `locators` says what its targets stood for.
    pub fn playwright(&self, locators: &Locators, facts: &StepFacts, placement: Placement) -> Code {
        // A key, a number or a pattern goes into the code as it was parsed, which would reveal a
        // secret in it.
        let reveals_secret = self.arguments.iter().any(|argument| {
            argument.has_secret()
                && matches!(argument.kind, ArgumentKind::Key | ArgumentKind::Other)
        });
        let code = self.command.playwright(&Codegen {
            arguments: &self.arguments,
            locators,
            facts,
            placement,
        })?;
        if reveals_secret {
            return Err(NoCode::Unsupported);
        }
        Ok(code)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::commands::Secrets;

    fn code(line: &str, placement: Placement) -> Code {
        let secrets: Secrets = serde_json::from_value(json!({"KEY": "hunter2"})).unwrap();
        let step = Step::from_line(line, &secrets).unwrap();
        step.playwright(&Locators::new(), &StepFacts::default(), placement)
    }

    #[test]
    fn code_reads_a_secret_from_the_environment() {
        for line in [
            "open example.com/?key={{secret.KEY}}",
            "tab new example.com/{{secret.KEY}}",
            "fill #a {{secret.KEY}}",
            "type #a x{{secret.KEY}}",
            "select #a one {{secret.KEY}}",
            "upload #a {{secret.KEY}}",
            "eval {{secret.KEY}}",
            "expect title {{secret.KEY}}",
            "wait --text={{secret.KEY}}",
            "dialog accept -- {{secret.KEY}}",
            "cookies set id {{secret.KEY}}",
            "storage local set id {{secret.KEY}}",
            "route ** --body {{secret.KEY}}",
        ] {
            for placement in [Placement::InTest, Placement::Standalone] {
                let code = code(line, placement).unwrap();
                assert!(code.contains(r#"process.env["KEY"]"#), "{code}");
                assert!(!code.contains("hunter2"), "{code}");
            }
        }
    }

    #[test]
    fn code_never_holds_a_secret_that_it_cannot_refer_to() {
        for line in [
            "wait --url **/{{secret.KEY}}",
            "click text={{secret.KEY}}",
            "screenshot {{secret.KEY}}.png",
        ] {
            let code = code(line, Placement::InTest).unwrap_or_default();
            assert!(!code.contains("hunter2"), "{code}");
        }
    }
}
