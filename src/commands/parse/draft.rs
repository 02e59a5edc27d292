//! A step that is put together word by word, and parsed later.

use super::step::Step;
use crate::commands::secrets::Secrets;
use crate::error::Result;

/// The words of a step that a person's action stands for. The first word names the command.
#[derive(Clone)]
pub struct Draft(Vec<String>);

impl Draft {
    /// Returns the step `words` with `targets` put in after its name, or `None` if there are no words.
    pub fn new<'a>(
        words: &[impl AsRef<str>],
        targets: impl IntoIterator<Item = &'a str>,
    ) -> Option<Self> {
        let (name, arguments) = words.split_first()?;
        let mut all = vec![name.as_ref().to_owned()];
        all.extend(targets.into_iter().map(String::from));
        all.extend(arguments.iter().map(|word| word.as_ref().to_owned()));
        Some(Self(all))
    }

    pub fn name(&self) -> &str {
        &self.0[0]
    }

    /// Returns true if this step makes the one before it unnecessary. Of several values in a row
    /// for one field only the last counts, and a double click includes its first click.
    pub fn supersedes(&self, earlier: &Self) -> bool {
        let same_target = self.0.get(1) == earlier.0.get(1);
        same_target
            && matches!(
                (earlier.name(), self.name()),
                ("fill" | "click", "fill") | ("select", "select") | ("click", "dblclick")
            )
    }

    /// Returns the step on one line, without the text that it puts into a field.
    pub fn outline(&self) -> String {
        match self.0.as_slice() {
            [name, target, _] if name == "fill" => format!("{name} {target}"),
            [name, target, ..] if name == "type" => format!("{name} {target}"),
            [name, setting, ..] if name == "set" => format!("{name} {setting}"),
            words => words.join(" "),
        }
    }

    /// Returns the steps that do what this `fill` does, and also press keys in the field.
    pub fn with_keys(&self) -> Vec<Self> {
        let step = |words: &[&str]| Self(words.iter().map(|&word| word.into()).collect());
        match self.0.as_slice() {
            // Typing these would press Enter or Tab.
            [_, _, text] if text.contains(['\n', '\t']) => {
                vec![self.clone(), step(&["press", "End"])]
            }
            [_, target, text] if !text.is_empty() => {
                vec![step(&["fill", target, ""]), step(&["type", target, text])]
            }
            _ => vec![self.clone()],
        }
    }

    /// Parses the step with no secret declared. A text that names one is therefore refused, and a
    /// replay cannot be made to fill it in.
    pub fn parse(&self) -> Result<Step> {
        Step::from_words(self.0.clone(), &Secrets::default())
    }
}
