//! The code of the steps that only look: `expect`, `get`, `is` and `wait`.

use serde_json::json;

use super::{Line, pattern, text};
use crate::commands::PLACEHOLDER;
use crate::page::Target;

/// Elements that are not expected to hold a frame, so Playwright's own assertion reads all their text.
const FRAMELESS: &str =
    "h1 h2 h3 h4 h5 h6 p span a button label output li td th b i strong em small code pre";

fn folded(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

impl Line<'_> {
    pub fn expectation(&self, claim: &str) -> Option<String> {
        let visible = || Some(self.every(self.raw(0)?)? + ".filter({ visible: true })");
        Some(match claim {
            "text"
                if !self.alone
                    && self.entry.facts.framed
                    && !FRAMELESS.split(' ').any(|tag| tag == self.field()) =>
            {
                format!(
                    "expect.poll(() => shownText({})).toContain({})",
                    self.subject()?,
                    text(&folded(self.raw(1)?))
                )
            }
            "text" => format!(
                "expect({}).toContainText({}, {{ useInnerText: true }})",
                self.subject()?,
                self.text(1)?
            ),
            "value" => format!("expect({}).toHaveValue({})", self.target(0)?, self.text(1)?),
            "checked" => format!("expect({}).toBeChecked()", self.target(0)?),
            "count" => format!(
                "expect({}).toHaveCount({})",
                self.every(self.raw(0)?)?,
                self.number(1)?
            ),
            "visible" => format!("expect({}).toBeVisible()", self.shown()?),
            "hidden" => format!("expect({}).toHaveCount(0)", visible()?),
            "url" => format!("expect(page).toHaveURL({})", pattern(self.raw(0)?)?),
            _ => format!(
                "expect.poll(() => page.title()).toContain({})",
                self.text(0)?
            ),
        })
    }

    /// An element whose text is about to be checked is not found by that text.
    fn subject(&self) -> Option<String> {
        let (target, found) = (self.raw(0)?, self.target(0)?);
        let plain = found.starts_with("page.getByRole")
            && Target::from(target).leading_ref().is_none()
            && !target.starts_with('[');
        if plain {
            Some(self.every(target)? + ".first()")
        } else {
            Some(found)
        }
    }

    /// A visible match of the first argument.
    fn shown(&self) -> Option<String> {
        let target = self.raw(0)?;
        if self.entry.locators.contains_key(target.trim()) {
            self.one(target)
        } else {
            Some(self.every(target)? + ".filter({ visible: true }).first()")
        }
    }

    pub fn read(&self, what: &str) -> Option<String> {
        let whole = self.raw(0).is_none();
        let of_matches = |call: &str| match self.option("all") {
            Some(_) => Some(format!(
                "Promise.all((await {}.all()).map((match) => match.{call}))",
                self.every(self.raw(0)?)?
            )),
            None => Some(format!("{}.{call}", self.target(0)?)),
        };
        Some(match what {
            "title" => "page.title()".into(),
            "url" => "page.url()".into(),
            "html" if whole => "page.content()".into(),
            "text" if whole => "page.locator(\"body\").innerText()".into(),
            "text" if self.option("all").is_some() => {
                format!("{}.allInnerTexts()", self.every(self.raw(0)?)?)
            }
            "text" => format!("{}.innerText()", self.subject()?),
            "html" => of_matches("evaluate((element) => element.outerHTML)")?,
            "value" if self.field() != "password" => of_matches("inputValue()")?,
            "attr" => of_matches(&format!("getAttribute({})", self.text(1)?))?,
            "count" => format!("{}.count()", self.every(self.raw(0)?)?),
            "box" => of_matches("boundingBox()")?,
            "" => format!(
                "{}.is{}{}()",
                self.target(1)?,
                self.raw(0)?[..1].to_uppercase(),
                &self.raw(0)?[1..]
            ),
            _ => return None,
        })
    }

    pub fn wait(&self) -> Option<String> {
        if let Some(millis) = self.number(0) {
            return Some(format!("page.waitForTimeout({millis})"));
        }
        let Some(option) = ["text", "url", "fn", "response", "download", "load"]
            .into_iter()
            .find(|option| self.option(option).is_some())
        else {
            return match self.option("state").unwrap_or("visible") {
                "hidden" => self.expectation("hidden"),
                "visible" => Some(format!("{}.waitFor()", self.shown()?)),
                state => Some(format!(
                    "{}.first().waitFor({{ state: {} }})",
                    self.every(self.raw(0)?)?,
                    json!(state)
                )),
            };
        };
        let value = self.option(option)?;
        Some(match option {
            "text" if !self.alone && self.entry.facts.framed => format!(
                "expect.poll(async () => (await shownText(page.locator(\"body\"))).toLowerCase(), {{ timeout: 30000 }}).toContain({}.toLowerCase())",
                if value.contains(PLACEHOLDER) { format!("({})", text(value)) } else { text(&folded(value)) }
            ),
            "text" => format!("page.getByText({}).filter({{ visible: true }}).first().waitFor()", text(value)),
            "url" => format!("page.waitForURL({})", pattern(value)?),
            "fn" => format!("page.waitForFunction({})", self.script(value)),
            "response" => format!("expect.poll(() => responses.some((url) => {}.test(url))).toBe(true)", pattern(value)?),
            "download" => "expect.poll(() => downloads.length).toBeGreaterThan(0);\n  await downloads.shift().path()".into(),
            _ if ["domcontentloaded", "networkidle"].contains(&value) => format!("page.waitForLoadState({})", json!(value)),
            _ => "page.waitForLoadState()".into(),
        })
    }
}
