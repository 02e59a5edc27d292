//! Names the sensitive values that a recording leaves out.

use crate::commands::placeholder;

/// Hands out the names `NAME`, `NAME_2` and so on, one for each distinct value.
pub struct Placeholders {
    base_name: &'static str,
    /// What the values are, as the subject of the warning.
    description: &'static str,
    values: Vec<String>,
}

impl Placeholders {
    pub fn for_passwords() -> Self {
        Self {
            base_name: "PASSWORD",
            description: "Passwords",
            values: Vec::new(),
        }
    }

    pub fn for_credentials() -> Self {
        Self {
            base_name: "CREDENTIAL",
            description: "Headers, cookies and stored values",
            values: Vec::new(),
        }
    }

    /// Returns the `{{secret.NAME}}` that stands for a value.
    pub fn of(&mut self, value: &str) -> String {
        let index = match self.values.iter().position(|known| known == value) {
            Some(index) => index,
            None => {
                self.values.push(value.into());
                self.values.len() - 1
            }
        };
        placeholder(&self.name(index))
    }

    fn name(&self, index: usize) -> String {
        match index {
            0 => self.base_name.into(),
            _ => format!("{}_{}", self.base_name, index + 1),
        }
    }

    /// Returns the warning that tells the caller which variables a replay needs, if it needs any.
    pub fn warning(&self) -> Option<String> {
        if self.values.is_empty() {
            return None;
        }
        let names: Vec<_> = (0..self.values.len())
            .map(|index| self.name(index))
            .collect();
        Some(format!(
            "{} were not recorded: set {} and, to replay, pass it with --secret",
            self.description,
            names.join(", ")
        ))
    }
}
