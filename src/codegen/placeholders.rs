//! Names the sensitive values that a recording leaves out.

use std::cell::RefCell;

use crate::commands::placeholder;

/// Hands out the names `NAME`, `NAME_2` and so on, one for each distinct value.
pub struct Placeholders {
    base_name: &'static str,
    /// What the values are, as the subject of the warning.
    description: &'static str,
    values: RefCell<Vec<String>>,
}

impl Placeholders {
    pub fn for_passwords() -> Self {
        Self {
            base_name: "PASSWORD",
            description: "Passwords",
            values: RefCell::default(),
        }
    }

    pub fn for_credentials() -> Self {
        Self {
            base_name: "CREDENTIAL",
            description: "Headers, cookies and stored values",
            values: RefCell::default(),
        }
    }

    /// Returns the `{{secret.NAME}}` that stands for a value.
    pub fn of(&self, value: &str) -> String {
        let mut values = self.values.borrow_mut();
        let index = match values.iter().position(|known| known == value) {
            Some(index) => index,
            None => {
                values.push(value.into());
                values.len() - 1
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
        if self.values.borrow().is_empty() {
            return None;
        }
        let names: Vec<_> = (0..self.values.borrow().len())
            .map(|index| self.name(index))
            .collect();
        Some(format!(
            "{} were not recorded: to replay, set {} and pass it with --secret",
            self.description,
            names.join(", ")
        ))
    }
}
