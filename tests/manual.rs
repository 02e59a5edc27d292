//! Checks that the generated pages are current and that the manual's examples work.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::{Run, World};

fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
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

/// Runs each shell block that calls `browse`, and compares what it prints with the text block after it.
#[test]
fn examples_run_as_typed() {
    for page in [
        "README.md",
        "docs/checking.md",
        "docs/workflows.md",
        "skills/agent-browser/SKILL.md",
        "skills/agent-browser/references/checking.md",
        "skills/browser-profile/SKILL.md",
    ] {
        let world = World::new("");
        world.link_packages();
        for example in [
            "examples/order.html",
            "examples/signup.html",
            "examples/workflows/order.json",
        ] {
            world.write(example, fs::read(project(example)).unwrap());
        }
        let folder = Path::new(env!("CARGO_BIN_EXE_browse")).parent().unwrap();
        let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
        let text = fs::read_to_string(project(page)).unwrap();
        let blocks: Vec<_> = text.split("```").skip(1).step_by(2).collect();
        let examples: Vec<_> = blocks
            .iter()
            .enumerate()
            .filter(|(_, block)| block.starts_with("sh\n") && block.contains("\nbrowse "))
            .collect();
        assert!(!examples.is_empty());
        for (index, block) in examples {
            let script: Vec<_> = block
                .lines()
                .skip(1)
                .filter(|line| !line.starts_with("cargo "))
                .collect();
            let run = world.finish(
                world
                    .program("bash")
                    .args(["-eo", "pipefail", "-c", &script.join("\n")])
                    .env("PATH", &path),
            );
            assert_eq!(run.status, Some(0), "{page}: {block}\n{run:?}");
            if let Some(shown) = blocks
                .get(index + 1)
                .and_then(|next| next.strip_prefix("text\n"))
            {
                assert_eq!(printed(&run).trim_end(), shown.trim_end(), "{page}");
            }
        }
    }
}

fn printed(run: &Run) -> &str {
    run.json["snapshot"].as_str().unwrap_or(&run.stdout)
}
