//! Values that steps use and no result shows: `{{secret.NAME}}`.

use std::collections::BTreeMap;

use crate::error::{Error, Result};
use crate::security::Mask;

pub const PLACEHOLDER: &str = "{{secret.";

#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
pub struct Secrets(BTreeMap<String, String>);

fn placeholder(name: &str) -> String {
    format!("{PLACEHOLDER}{name}}}}}")
}

impl Secrets {
    pub fn from_environment(names: &[String]) -> Result<Self> {
        let read = |name: &String| {
            // NAME=VALUE would put the value in the shell's history, and in this error.
            if name.is_empty()
                || !name
                    .bytes()
                    .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
            {
                return Err(Error::invalid(
                    "--secret takes the name of an environment variable, not a value",
                ));
            }
            let value = std::env::var(name)
                .ok()
                .filter(|value| !value.trim().is_empty());
            Ok((
                name.clone(),
                value.ok_or_else(|| {
                    Error::invalid(format!(
                        "--secret {name}: that environment variable is not set"
                    ))
                })?,
            ))
        };
        names.iter().map(read).collect::<Result<_>>().map(Self)
    }

    pub fn hide_in(&self, mask: &Mask) {
        self.0
            .iter()
            .for_each(|(name, value)| mask.add(value, &placeholder(name)));
    }

    pub fn placeholders(&self) -> impl Iterator<Item = String> {
        self.0.keys().map(|name| placeholder(name))
    }

    /// The same names, each of which stands for its own placeholder.
    pub fn withheld(&self) -> Self {
        Self(self.0.keys().cloned().zip(self.placeholders()).collect())
    }

    /// Puts in each secret's value. What is put in is not looked at again.
    pub fn expand(&self, text: &str) -> Result<String> {
        let mut pieces = text.split(PLACEHOLDER);
        let mut expanded = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (name, rest) = piece
                .split_once("}}")
                .ok_or_else(|| Error::invalid(format!("a {PLACEHOLDER} is never closed")))?;
            let undeclared = || {
                Error::invalid(format!(
                    "the secret {name} is not declared: pass --secret {name}"
                ))
            };
            expanded.extend([self.0.get(name).ok_or_else(undeclared)?, rest]);
        }
        Ok(expanded)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_put_in_once() {
        let secrets = Secrets([("A".into(), "{{secret.B}}".into())].into());
        assert_eq!(
            secrets.expand("x{{secret.A}}y{{z}}").unwrap(),
            "x{{secret.B}}y{{z}}"
        );
        assert!(
            secrets
                .expand("{{secret.B}}")
                .unwrap_err()
                .message
                .contains("--secret B")
        );
    }
}
