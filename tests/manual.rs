//! Checks the manual: that its generated pages are current, that its examples work, and that its links lead somewhere.

mod examples;
mod links;
mod markdown;
mod servers;
mod sites;

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::World;

fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Returns the files in a folder of the project and in its subfolders, as sorted paths from the project's root.
fn files_in(folder: &str) -> Vec<String> {
    let mut files = Vec::new();
    for entry in fs::read_dir(project(folder)).unwrap() {
        let path = format!("{folder}/{}", entry.unwrap().file_name().to_str().unwrap());
        if project(&path).is_dir() {
            files.extend(files_in(&path));
        } else {
            files.push(path);
        }
    }
    files.sort();
    files
}

/// Returns the path of every page of the manual.
fn pages() -> Vec<String> {
    let mut pages = vec!["README.md".to_owned(), "js/README.md".to_owned()];
    pages.extend(files_in("docs"));
    pages.extend(files_in("skills"));
    pages.retain(|path| path.ends_with(".md"));
    pages
}

#[test]
fn generated_pages_are_current() {
    let pages = [
        (
            "skills/agent-browser/references/steps.md",
            &["help", "steps"][..],
        ),
        (
            "skills/agent-browser/references/flags.md",
            &["help", "flags"],
        ),
        ("docs/config.schema.json", &["schema", "config"]),
    ];
    for (page, args) in pages {
        let generated = World::new("").call(args).stdout;
        if std::env::var_os("UPDATE").is_some() {
            fs::write(project(page), &generated).unwrap();
        }
        assert!(
            fs::read_to_string(project(page)).unwrap() == generated,
            "{page} is stale: run UPDATE=1 cargo test manual::"
        );
    }
}
