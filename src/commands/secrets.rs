//! Secrets: values that a step refers to as `{{secret.NAME}}`, and that no result shows.

use std::collections::BTreeMap;

use crate::error::{Error, Result};
use crate::security::Mask;

/// The text that every placeholder starts with.
pub const PLACEHOLDER: &str = "{{secret.";

/// The declared secrets, by name.
#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
pub struct Secrets(BTreeMap<String, String>);

/// Returns `{{secret.NAME}}` for a name.
pub fn placeholder(name: &str) -> String {
    format!("{PLACEHOLDER}{name}}}}}")
}

impl Secrets {
    /// Reads the variables that `--secret` names. It takes no values, which would end up in the
    /// shell's history.
    pub fn from_environment(names: &[String]) -> Result<Self> {
        let mut values = BTreeMap::new();
        for name in names {
            // The error does not quote the argument, which may be NAME=VALUE.
            let is_name_byte = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
            if name.is_empty() || !name.bytes().all(is_name_byte) {
                return Err(Error::invalid(
                    "--secret takes the name of an environment variable, not a value",
                ));
            }
            let value = std::env::var(name).unwrap_or_default();
            if value.trim().is_empty() {
                return Err(Error::invalid(format!(
                    "--secret {name}: that environment variable is not set"
                )));
            }
            values.insert(name.clone(), value);
        }
        Ok(Self(values))
    }

    /// Makes `mask` replace each secret's value with its placeholder.
    pub fn hide_in(&self, mask: &Mask) {
        for (name, value) in &self.0 {
            mask.add(value, &placeholder(name));
        }
    }

    pub fn placeholders(&self) -> impl Iterator<Item = String> {
        self.0.keys().map(|name| placeholder(name))
    }

    /// Returns the same names with each value replaced by its placeholder, so that a step can be
    /// parsed and checked before any secret is put into it.
    pub fn withheld(&self) -> Self {
        Self(self.0.keys().cloned().zip(self.placeholders()).collect())
    }

    /// Replaces each placeholder with its secret's value. A placeholder inside a value stays as it is.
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
