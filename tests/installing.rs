//! `browse install`, and what happens when the shell that it fetched does not start.

use std::fs;
use std::io::{Cursor, Write};

use serde_json::json;
use zip::write::SimpleFileOptions;

use crate::support::{Reply, Run, World, headless_browser};

/// Serves a catalogue whose one archive has these files. One whose content is `-> TARGET` is a link.
fn publish(world: &World, version: &str, files: &[(&str, &str)]) {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in files {
        if let Some(target) = content.strip_prefix("-> ") {
            zip.add_symlink(*name, target, SimpleFileOptions::default())
                .unwrap();
            continue;
        }
        zip.start_file(*name, SimpleFileOptions::default().unix_permissions(0o755))
            .unwrap();
        zip.write_all(content.as_bytes()).unwrap();
    }
    world.site.route(
        "/shell.zip",
        Reply::of("application/zip", zip.finish().unwrap().into_inner()),
    );
    let archives = ["linux64", "linux-arm64", "mac-x64", "mac-arm64"]
        .map(|platform| json!({"platform": platform, "url": world.site.url("/shell.zip")}));
    let catalogue = json!({"channels": {"Stable": {"version": version, "downloads": {"chrome-headless-shell": archives}}}});
    world.site.route(
        "/last-known-good-versions-with-downloads.json",
        Reply::of("application/json", catalogue.to_string()),
    );
}

#[test]
fn install_fetches_a_browser_that_is_then_used() {
    let world = World::new("<h1>Hello</h1>");
    let real = world
        .call(&["doctor"])
        .ok()
        .text("/checks/0/detail")
        .split_once(" at ")
        .unwrap()
        .1
        .to_owned();
    let install = || {
        world.finish(
            world
                .command(&["install", "--from", &world.url()])
                .env("NO_PROXY", "127.0.0.1"),
        )
    };
    let installed = || {
        fs::read_dir(world.path("../home/browsers"))
            .unwrap()
            .count()
    };

    publish(
        &world,
        "9.0.0.1",
        &[("x/chrome-headless-shell", ""), ("../../../escaped", "")],
    );
    install().fails("IO_ERROR").has("/error", "outside");
    world
        .site
        .route("/shell.zip", Reply::text("half an archive"));
    install().fails("IO_ERROR");
    publish(&world, "../1", &[]);
    install().fails("IO_ERROR").has("/error", "version");
    assert_eq!(installed(), 0);

    for version in ["10.0.0.1", "9.0.0.1"] {
        publish(
            &world,
            version,
            &[
                (
                    "x/chrome-headless-shell",
                    &format!("#!/bin/sh\necho {version} > used\nexec '{real}' \"$@\"\n"),
                ),
                ("x/a/b", ""),
            ],
        );
        install().ok().has("/path", version);
    }
    install().ok().has("/summary", "already");
    assert_eq!(installed(), 2);
    world
        .finish(
            world
                .command(&["scrape", &world.url()])
                .env_remove("BROWSE_BROWSER_PATH"),
        )
        .ok()
        .has("/snapshot", "Hello");
    assert_eq!(world.read("used"), "10.0.0.1\n");
}

/// Runs a call that has to search for its browser.
fn searching(world: &World, args: &[&str]) -> Run {
    let mut command = world.command(args);
    world.finish(
        command
            .env_remove("BROWSE_BROWSER_PATH")
            .env("NO_PROXY", "127.0.0.1"),
    )
}

#[test]
fn links_are_unpacked_only_if_they_stay_in_the_shells_folder() {
    let world = World::new("");
    let shell = format!("#!/bin/sh\nexec '{}' \"$@\"\n", headless_browser());
    let install = |entries: &[(&str, &str)]| {
        publish(
            &world,
            "1.0",
            &[&[("x/chrome-headless-shell", shell.as_str())], entries].concat(),
        );
        searching(&world, &["install", "--from", &world.url()])
    };
    let outside = format!("-> {}", world.path("").display());
    for entries in [
        &[("x/out", outside.as_str())][..],
        &[("x/out", "-> ../..")],
        &[("x/a/b", "-> .."), ("x/out", "-> a/b/..")],
        &[("x/out", &outside), ("x/out/escaped", "text")],
        &[("x/out", &outside), ("x/out/escaped", "-> .")],
    ] {
        install(entries).fails("IO_ERROR").has("/error", "x/out");
    }
    assert!(world.path("escaped").symlink_metadata().is_err());

    install(&[
        ("x/F.framework/F", "-> Versions/Current/F"),
        ("x/F.framework/Versions/Current", "-> A"),
        ("x/F.framework/Versions/A/F", "library"),
    ])
    .ok()
    .has("/summary", "it starts");
    assert_eq!(world.read("../home/browsers/1.0/F.framework/F"), "library");
}

#[test]
fn a_shell_that_cannot_start_gives_way_to_the_systems_browser() {
    let world = World::new("<h1>Hello</h1>");
    let refused = "#!/bin/sh\necho 'FATAL: No usable sandbox!' >&2\nexit 1\n";
    publish(&world, "1.0", &[("x/chrome-headless-shell", refused)]);
    let url = world.url();
    searching(&world, &["install", "--from", &url])
        .ok()
        .has("/summary", "does not start. Calls use /")
        .has("/warnings/0", "No usable sandbox")
        .has("/warnings/1", "--no-sandbox");
    searching(&world, &["profile", "create", "me"]).ok();
    for flags in [&[][..], &["--profile", "me"]] {
        searching(&world, &[&["snapshot", &url], flags].concat())
            .ok()
            .has("/snapshot", "Hello")
            .has("/warnings/0", "browse doctor");
    }
    searching(&world, &["doctor"])
        .ok()
        .has("/checks/0/detail", "No usable sandbox");

    // A browser that the caller named is never replaced, so then nothing can run.
    let shell = world.path("../home/browsers/1.0/chrome-headless-shell");
    searching(
        &world,
        &[
            "install",
            "--from",
            &url,
            "--browser-path",
            shell.to_str().unwrap(),
        ],
    )
    .fails("LAUNCH_FAILED")
    .has("/error", "installed already, but does not start");
}
