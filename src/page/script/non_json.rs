//! Warns that a script's result held values which JSON writes as null, such as `NaN`.

use serde::Deserialize;

use crate::error::shorten;

/// What `js/non-json.js` has counted in a result.
#[derive(Deserialize)]
pub struct NonJson {
    count: usize,
    /// The first such value, as JavaScript spells it.
    name: String,
    /// The key or index of that value. It is empty for the result itself.
    key: String,
}

impl NonJson {
    pub fn warning(&self) -> String {
        let name = shorten(&self.name, 20);
        if self.count == 1 && self.key.is_empty() {
            return whole_result_warning(&name);
        }
        let key = shorten(&self.key, 80);
        let mut warning = format!(
            "The result has {name} at the key {key:?}. JSON has no such value, so it is given as null"
        );
        if self.count > 1 {
            warning += &format!(", as are {} more", self.count - 1);
        }
        warning
    }
}

pub fn whole_result_warning(name: &str) -> String {
    format!("The result is {name}. JSON has no such value, so it is given as null")
}
