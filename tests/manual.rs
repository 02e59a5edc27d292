//! Checks that the generated pages are current and that the manual's examples work.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;
use serde_json::json;

use crate::support::{Reply, Run, World};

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
        run_examples(&world, page);
    }
}

/// The recipes name sites under `.example`, for which one server stands.
#[test]
fn recipes_run_as_typed() {
    let world = World::new("");
    let guide = |title: &str| {
        format!(
            "<title>{title}</title><nav><a href=start>Start</a> <a href=settings>Settings</a></nav><main>About {title}.</main>"
        )
    };
    world.site.page("/guide/", &guide("Guide"));
    world.site.page("/guide/start", &guide("Getting started"));
    world.site.page("/guide/settings", &guide("Settings"));
    let mug = |name: &str, price: &str| {
        format!("<p class=mug><b class=name>{name}</b> <i class=price>{price}</i>")
    };
    world.site.page(
        "/mugs",
        &(mug("Blue mug", "7.50") + &mug("Red mug", "8.00") + "<a href=/mugs/2>Next</a>"),
    );
    world.site.page("/mugs/2", &mug("Tall mug", "9.00"));
    world.site.page("/login", "<form method=post action=/enter><input name=n aria-label=Name><input name=p type=password aria-label=Password><button>Log in</button></form>");
    world.site.answer("/enter", |request| {
        match request.contains("n=ann&p=correct-horse") {
            true => Reply::html("Welcome").header("Set-Cookie", "user=ann"),
            false => Reply::html("Wrong"),
        }
    });
    world.site.answer("/feed", |request| match request.contains("user=ann") {
        true => Reply::html("<body><script>let n=0;const add=()=>{for(let i=0;i<20&&n<60;i++)document.body.insertAdjacentHTML('beforeend',`<article style=height:90px>Post ${++n}</article>`)};add();onscroll=()=>scrollY+innerHeight>document.body.offsetHeight-50&&add()</script>"),
        false => Reply::redirect("/login"),
    });

    // An earlier run has read one page, and was cut off in the line of the next.
    let urls = ["/guide/?done", "/guide/start", "/guide/settings"].map(|path| world.site.url(path));
    world.write("urls.txt", urls.join("\n"));
    let done = json!({"success": true, "input": urls[0], "stats": {"title": "Guide"}});
    world.write("results.jsonl", format!("{done}\n{{\"success\":tr"));

    run_examples(&world, "docs/many-pages.md");
    run_examples(&world, "docs/recipes.md");
    assert_eq!(
        world.read("markdown/2-Settings.md").trim(),
        "About Settings."
    );
    assert!(!world.site.requests().concat().contains("?done"));
}

/// Runs each shell block of a page that calls `browse`, and compares what it prints with the text block after it.
fn run_examples(world: &World, page: &str) {
    let folder = Path::new(env!("CARGO_BIN_EXE_browse")).parent().unwrap();
    let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
    let text = fs::read_to_string(project(page)).unwrap();
    let text = Regex::new(r"https://\w+\.example\b")
        .unwrap()
        .replace_all(&text, world.site.url(""));
    let blocks: Vec<_> = text.split("```").skip(1).step_by(2).collect();
    let examples: Vec<_> = blocks
        .iter()
        .enumerate()
        .filter(|(_, block)| {
            block.starts_with("sh\n")
                && block
                    .lines()
                    .any(|line| line.trim_start().starts_with("browse "))
        })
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

fn printed(run: &Run) -> &str {
    run.json["snapshot"].as_str().unwrap_or(&run.stdout)
}
