//! Checks the manual's relative links.

use std::fs;
use std::path::Path;

use regex::Regex;

use super::markdown::{Part, parts};
use super::{pages, project};

#[test]
fn links_and_anchors_resolve() {
    let mut broken = Vec::new();
    for page in pages() {
        for link in relative_links(&page) {
            let (path, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let file = match path {
                "" => project(&page),
                _ => project(&page).parent().unwrap().join(path),
            };
            if !file.exists() {
                broken.push(format!("{page}: {link} is no file"));
            } else if !anchor.is_empty() && !anchors(&file).iter().any(|it| it == anchor) {
                broken.push(format!("{page}: {link} is no heading"));
            }
        }
    }
    assert!(broken.is_empty(), "{}", broken.join("\n"));
}

#[test]
fn the_readme_links_to_every_page() {
    let links = relative_links("README.md");
    let mut missing = pages();
    missing.retain(|page| page.starts_with("docs/") && !links.contains(page));
    assert!(missing.is_empty(), "the README has no link to {missing:?}");
}

/// Returns the destinations of a page's links and images, except those in code and those with a scheme.
fn relative_links(page: &str) -> Vec<String> {
    let code_or_link = Regex::new(r"``.+?``|`[^`]*`|\]\(([^)\s]+)\)").unwrap();
    let mut links = Vec::new();
    for part in parts(&fs::read_to_string(project(page)).unwrap()) {
        if let Part::Prose(line) = part
            && !line.starts_with("    ")
        {
            for found in code_or_link.captures_iter(&line) {
                links.extend(found.get(1).map(|link| link.as_str().to_owned()));
            }
        }
    }
    links.retain(|link| !link.contains(':'));
    links
}

/// Returns the anchor that GitHub gives each heading of a file.
fn anchors(file: &Path) -> Vec<String> {
    let mut anchors = Vec::new();
    for part in parts(&fs::read_to_string(file).unwrap()) {
        if let Part::Heading(heading) = part {
            let mut anchor = heading.to_lowercase().replace(' ', "-");
            anchor.retain(|it| it.is_alphanumeric() || it == '-' || it == '_');
            anchors.push(anchor);
        }
    }
    anchors
}
