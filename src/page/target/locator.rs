//! Works out an element's [`Locator`]: a target without a ref, and Playwright code.

use serde_json::json;

use super::element::{Element, ElementDescription};
use super::notes::{Detail, Locator};
use super::parse::{Part, Target};
use super::playwright::by_role;
use super::search::Search;
use crate::error::Result;
use crate::page::outline::line::Line;

/// Returns the locator of the element that `target` matched.
pub fn locate(
    search: Search<'_>,
    target: &Target,
    element: &Element<'_>,
    detail: Detail,
) -> Result<Locator> {
    let description = describe(element)?;
    let frames = frame_selectors(element)?;
    let portable = match detail {
        Detail::Whole => portable_target(search, element, &description, &frames),
        Detail::Playwright => String::new(),
    };
    let mut playwright = String::new();
    for css in &frames {
        playwright += &format!(".frameLocator({})", json!(css));
    }
    if description.standard {
        playwright += &by_role(&description);
    } else if frames.is_empty()
        && !has_line(target)
        && let Some(as_written) = target.to_playwright()
        && position(search, target, element) == Some((0, 1))
    {
        playwright += &as_written;
    } else {
        playwright += &format!(".locator({})", json!(description.css));
    }
    Ok(Locator {
        portable,
        playwright,
        field: description.field,
    })
}

/// Returns a target that matches this element and no other, or `None` if the search cannot reach
/// it. It builds no outline unless the element is a control whose name no other has.
pub fn unique_target(search: Search<'_>, element: &Element<'_>) -> Result<Option<String>> {
    let control: Option<ElementDescription> = element.call("soleControl", &[])?;
    if let Some(control) = control.filter(|control| !control.name.is_empty()) {
        let line = line_target(&control);
        if position(search, &line.as_str().into(), element) == Some((0, 1)) {
            return Ok(Some(line));
        }
    }
    let css: String = element.call("selectorOf", &[])?;
    let path = css_target(&frame_selectors(element)?, &css);
    Ok(narrowed(search, path, element))
}

/// Describes an element. `soleControl` does that cheaply if no other control is like it, while
/// `locatorOf` has to walk the whole page.
fn describe(element: &Element<'_>) -> Result<ElementDescription> {
    if let Some(description) = &element.facts.description {
        return Ok((**description).clone());
    }
    if let Some(description) = element.call("soleControl", &[])? {
        return Ok(description);
    }
    element.document.find_listeners();
    element.call("locatorOf", &[])
}

/// Returns a CSS selector for each iframe around the element, the outermost first.
fn frame_selectors(element: &Element<'_>) -> Result<Vec<String>> {
    let mut selectors = Vec::new();
    let mut document = element.document.clone();
    while let Some(parent) = document.parent()? {
        selectors.insert(0, parent.call("framePath", (&document.frame,))?);
        document = parent;
    }
    Ok(selectors)
}

/// Returns the element's line as a target if that finds it again, and otherwise its CSS path.
fn portable_target(
    search: Search<'_>,
    element: &Element<'_>,
    description: &ElementDescription,
    frames: &[String],
) -> String {
    if !description.role.is_empty()
        && let Some(line) = narrowed(search, line_target(description), element)
    {
        return line;
    }
    css_target(frames, &description.css)
}

fn line_target(description: &ElementDescription) -> String {
    let ElementDescription {
        role, name, row, ..
    } = description.clone();
    // A page must not be able to name one of the caller's secrets with `{{NAME}}`. A name with a
    // brace is a JSON string, where the escape means the same.
    Line {
        role,
        name,
        row,
        ..Line::default()
    }
    .target()
    .replace("{{", "\\u007b{")
}

fn css_target(frames: &[String], css: &str) -> String {
    let selectors = frames.iter().map(String::as_str).chain([css]);
    let parts: Vec<_> = selectors.map(|css| format!("css={css}")).collect();
    parts.join(" >> ")
}

/// Returns the target with `nth=` if it has other matches too, or `None` if it misses the element.
fn narrowed(search: Search<'_>, target: String, element: &Element<'_>) -> Option<String> {
    match position(search, &target.as_str().into(), element)? {
        (_, 1) => Some(target),
        (index, _) => Some(format!("{target} >> nth={index}")),
    }
}

/// Returns the element's index among a target's matches, and the number of matches.
fn position(search: Search<'_>, target: &Target, element: &Element<'_>) -> Option<(usize, usize)> {
    let matches = search.all(target).ok()?;
    let index = matches
        .iter()
        .position(|other| other.key() == element.key())?;
    Some((index, matches.len()))
}

fn has_line(target: &Target) -> bool {
    target
        .parts()
        .is_ok_and(|parts| parts.iter().any(|part| matches!(part, Part::Line(_))))
}
