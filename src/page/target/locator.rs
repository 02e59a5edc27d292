//! What each target stood for, in terms that hold in another browser: a line target, and a Playwright locator.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::json;

use super::parse::{Part, Pattern, Query};
use crate::deadline::lock;
use crate::error::Result;
use crate::page::outline::line::Line;
use crate::page::{Element, Page, Tabs, Target};

/// What `locator.js` gives.
#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(in crate::page) struct Described {
    role: String,
    name: String,
    row: Option<String>,
    standard: bool,
    row_role: Option<String>,
    nth: Option<usize>,
    css: String,
    field: String,
}

#[derive(Clone, Debug)]
pub struct Locator {
    /// The target without a ref in it.
    pub portable: String,
    /// JavaScript that follows `page`, as `.getByRole("button")`.
    pub playwright: String,
    /// An input's type, or else the element's tag.
    pub field: String,
}

/// The locators of a step, by its targets as written.
pub type Locators = HashMap<String, Locator>;

/// How much of each locator is wanted. Each takes calls to the page.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Detail {
    #[default]
    Whole,
    /// `portable` is left empty.
    Playwright,
}

impl Tabs {
    /// Begins to work out the locators of a step, or with `None` stops.
    pub fn note_locators(&self, detail: Option<Detail>) {
        *lock(&self.locators) = detail.map(|detail| (Locators::new(), detail));
    }

    pub fn take_locators(&self) -> Locators {
        lock(&self.locators)
            .take()
            .map(|(noted, _)| noted)
            .unwrap_or_default()
    }
}

impl Page<'_> {
    /// Whether the next element found will be noted, so that a search may as well describe it.
    pub(in crate::page) fn awaits_locator(&self) -> bool {
        lock(&self.tabs.locators)
            .as_ref()
            .is_some_and(|(noted, _)| noted.is_empty())
    }

    /// Notes a target's element now, before an action changes it. A read-back must not `replace` that.
    pub(in crate::page) fn note_target(
        &self,
        target: &Target,
        element: &Element<'_>,
        replace: bool,
    ) {
        let wanted = lock(&self.tabs.locators)
            .as_ref()
            .filter(|(noted, _)| replace || !noted.contains_key(target.as_str()))
            .map(|(_, detail)| *detail);
        if let Some(locator) = wanted.and_then(|detail| self.locator(target, element, detail).ok())
            && let Some((noted, _)) = &mut *lock(&self.tabs.locators)
        {
            noted.insert(target.as_str().into(), locator);
        }
    }

    /// Notes the element of a ref that the step may never look up, as when it waits for it to go.
    pub fn note_ref(&self, target: &Target) {
        if let Some(head) = target.leading_ref() {
            let _ = self.first(&head);
        }
    }

    pub(in crate::page) fn locator(
        &self,
        target: &Target,
        element: &Element<'_>,
        detail: Detail,
    ) -> Result<Locator> {
        let sole = element
            .sole
            .clone()
            .map_or_else(|| element.call("soleControl", &[]), |sole| Ok(Some(*sole)))?;
        let found = match sole {
            Some(found) => found,
            None => {
                element.document.find_listeners();
                element.call::<Described>("locatorOf", &[])?
            }
        };
        let (mut frames, mut document) = (Vec::<String>::new(), element.document.clone());
        while let Some(parent) = document.parent()? {
            frames.insert(0, parent.call("framePath", (&document.frame,))?);
            document = parent;
        }
        let place = |target: &Target| {
            let all = self.all(target).ok()?;
            Some((
                all.iter().position(|other| {
                    other.id == element.id && other.document.frame == element.document.frame
                })?,
                all.len(),
            ))
        };
        let line = Line {
            role: found.role.clone(),
            name: found.name.clone(),
            row: found.row.clone(),
            ..Line::default()
        };
        // A name with a brace is in quotes, where this escape keeps a page from naming one of the caller's secrets.
        let line = line.target().replace("{{", "\\u007b{");
        let portable = match (!found.role.is_empty() && detail == Detail::Whole)
            .then(|| place(&line.as_str().into()))
            .flatten()
        {
            _ if detail == Detail::Playwright => String::new(),
            Some((_, 1)) => line,
            Some((index, _)) => format!("{line} >> nth={index}"),
            None => frames
                .iter()
                .chain([&found.css])
                .map(|css| format!("css={css}"))
                .collect::<Vec<_>>()
                .join(" >> "),
        };
        let as_written = || {
            target.to_playwright().filter(|_| {
                frames.is_empty() && !target.has_line() && place(target) == Some((0, 1))
            })
        };
        let own = if found.standard {
            by_role(&found)
        } else {
            as_written().unwrap_or_else(|| format!(".locator({})", json!(found.css)))
        };
        let frames: String = frames
            .iter()
            .map(|css| format!(".frameLocator({})", json!(css)))
            .collect();
        Ok(Locator {
            portable,
            playwright: frames + &own,
            field: found.field,
        })
    }
}

fn by_role(found: &Described) -> String {
    let row = found.row_role.as_ref().map(|role| {
        format!(
            ".getByRole({}).filter({{ hasText: {} }})",
            json!(role),
            json!(found.row)
        )
    });
    let nth = found.nth.map(|index| format!(".nth({index})"));
    format!(
        "{}.getByRole({}, {{ name: {}, exact: true }}){}",
        row.unwrap_or_default(),
        json!(found.role),
        json!(found.name),
        nth.unwrap_or_default()
    )
}

impl Pattern {
    /// The text as an argument, and the `exact` option that goes with it.
    fn to_playwright(&self) -> (String, &'static str) {
        match &self.flags {
            Some(flags) => (
                format!("new RegExp({}, {})", json!(self.text), json!(flags)),
                "",
            ),
            None => (
                json!(self.text).to_string(),
                if self.exact { "exact: true" } else { "" },
            ),
        }
    }
}

impl Target {
    /// The ref or the whole line that the target starts with, if it starts with one.
    pub fn leading_ref(&self) -> Option<Self> {
        match self.parts().ok()?.first()? {
            Part::Ref(_) => Some(self.as_str().split(">>").next()?.into()),
            Part::Line(line) if line.number.is_some() => {
                let (_, rest) =
                    crate::page::outline::line::Description::read(self.as_str())?.ok()?;
                Some(self.as_str()[..self.as_str().len() - rest.len()].into())
            }
            _ => None,
        }
    }

    fn has_line(&self) -> bool {
        self.parts()
            .is_ok_and(|parts| parts.iter().any(|part| matches!(part, Part::Line(_))))
    }

    /// The target as written, for when it stood for no element or for many. A ref has no such form.
    pub fn to_playwright(&self) -> Option<String> {
        let by_text = |method: &str, pattern: &Pattern| match pattern.to_playwright() {
            (text, "") => format!(".{method}({text})"),
            (text, exact) => format!(".{method}({text}, {{ {exact} }})"),
        };
        let by_line = |role: &str, name: &str, row: &Option<String>| match role {
            "text" | "clickable" => format!(".getByText({}, {{ exact: true }})", json!(name)),
            _ if name.is_empty() => format!(".getByRole({})", json!(role)),
            _ => {
                let scope = row.as_ref().map(|row| {
                    format!(
                        ".locator(\"tr, li, article, fieldset\").filter({{ hasText: {} }})",
                        json!(row)
                    )
                });
                scope.unwrap_or_default()
                    + &by_role(&Described {
                        role: role.into(),
                        name: name.into(),
                        ..Described::default()
                    })
            }
        };
        let translate = |part: &Part| {
            Some(match part {
                Part::Ref(_) => return None,
                Part::Nth(index) => format!(".nth({index})"),
                Part::Line(line) => by_line(&line.role, &line.name, &line.row),
                Part::Query(Query::Line { role, name, row }) => by_line(role, name, row),
                Part::Query(Query::Css { source }) => format!(".locator({})", json!(source)),
                Part::Query(Query::Xpath { source }) => {
                    format!(".locator({})", json!(format!("xpath={source}")))
                }
                Part::Query(Query::Testid { source }) => format!(".getByTestId({})", json!(source)),
                Part::Query(Query::Text { pattern }) => by_text("getByText", pattern),
                Part::Query(Query::Label { pattern }) => by_text("getByLabel", pattern),
                Part::Query(Query::Placeholder { pattern }) => by_text("getByPlaceholder", pattern),
                Part::Query(Query::Role { role, name, states }) => {
                    let name = name
                        .iter()
                        .map(Pattern::to_playwright)
                        .flat_map(|(text, exact)| [format!("name: {text}"), exact.into()]);
                    let states = states.iter().map(|(state, value)| {
                        format!(
                            "{state}: {}",
                            value
                                .parse::<u8>()
                                .map_or(json!(value == "true"), Into::into)
                        )
                    });
                    format!(
                        ".getByRole({}, {{ {} }})",
                        json!(role),
                        name.chain(states)
                            .filter(|option| !option.is_empty())
                            .collect::<Vec<_>>()
                            .join(", ")
                    )
                }
            })
        };
        self.parts().ok()?.iter().map(translate).collect()
    }
}
