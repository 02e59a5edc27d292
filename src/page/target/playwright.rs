//! Translates targets into Playwright's locators. All text is written as JSON, so it stays text.

use std::collections::BTreeMap;

use serde_json::json;

use super::element::ElementDescription;
use super::parse::{Part, Pattern, Query, Target};

impl Target {
    /// Translates the target as it was written, for when it stood for no element or for many.
    /// Returns `None` if it has a ref, which Playwright cannot express.
    pub fn to_playwright(&self) -> Option<String> {
        let mut code = String::new();
        for part in self.parts().ok()? {
            code += &match part {
                Part::Ref(_) => return None,
                Part::Nth(index) => format!(".nth({index})"),
                Part::Line(line) => {
                    let nth = line.nth.map(|index| format!(".nth({index})"));
                    by_line(&line.role, &line.name, line.row.as_deref()) + &nth.unwrap_or_default()
                }
                Part::Query(query) => by_query(&query),
            };
        }
        Some(code)
    }
}

/// Returns the locator that finds a described element by its role and name.
pub fn by_role(element: &ElementDescription) -> String {
    let mut code = String::new();
    if let Some(row_role) = &element.row_role {
        code += &format!(
            ".getByRole({}){}",
            json!(row_role),
            having_text(element.row.as_deref())
        );
    }
    code += &by_exact_name(&element.role, &element.standard_name);
    if let Some(index) = element.nth {
        code += &format!(".nth({index})");
    }
    code
}

fn having_text(text: Option<&str>) -> String {
    format!(".filter({{ hasText: {} }})", json!(text))
}

fn by_exact_name(role: &str, name: &str) -> String {
    format!(
        ".getByRole({}, {{ name: {}, exact: true }})",
        json!(role),
        json!(name)
    )
}

fn by_line(role: &str, name: &str, row: Option<&str>) -> String {
    if matches!(role, "text" | "clickable") {
        format!(".getByText({}, {{ exact: true }})", json!(name))
    } else if name.is_empty() {
        format!(".getByRole({})", json!(role))
    } else if row.is_some() {
        let rows = r#".locator("tr, li, article, fieldset")"#;
        format!("{rows}{}{}", having_text(row), by_exact_name(role, name))
    } else {
        by_exact_name(role, name)
    }
}

fn by_query(query: &Query) -> String {
    match query {
        Query::Line {
            role, name, row, ..
        } => by_line(role, name, row.as_deref()),
        Query::Css { source } => format!(".locator({})", json!(source)),
        Query::Xpath { source } => format!(".locator({})", json!(format!("xpath={source}"))),
        Query::Testid { source } => format!(".getByTestId({})", json!(source)),
        Query::Text { pattern } => by_pattern("getByText", pattern),
        Query::Label { pattern } => by_pattern("getByLabel", pattern),
        Query::Placeholder { pattern } => by_pattern("getByPlaceholder", pattern),
        Query::Role { role, name, states } => by_role_query(role, name.as_ref(), states),
    }
}

fn by_pattern(method: &str, pattern: &Pattern) -> String {
    let options = if needs_exact(pattern) {
        ", { exact: true }"
    } else {
        ""
    };
    format!(".{method}({}{options})", text_argument(pattern))
}

fn by_role_query(role: &str, name: Option<&Pattern>, states: &BTreeMap<String, String>) -> String {
    let mut options = Vec::new();
    if let Some(name) = name {
        options.push(format!("name: {}", text_argument(name)));
        if needs_exact(name) {
            options.push("exact: true".into());
        }
    }
    for (state, value) in states {
        options.push(match value.parse::<u8>() {
            Ok(level) => format!("{state}: {level}"),
            Err(_) => format!("{state}: {}", value == "true"),
        });
    }
    format!(".getByRole({}, {{ {} }})", json!(role), options.join(", "))
}

fn text_argument(pattern: &Pattern) -> String {
    match &pattern.flags {
        Some(flags) => format!("new RegExp({}, {})", json!(pattern.text), json!(flags)),
        None => json!(pattern.text).to_string(),
    }
}

fn needs_exact(pattern: &Pattern) -> bool {
    pattern.exact && pattern.flags.is_none()
}
