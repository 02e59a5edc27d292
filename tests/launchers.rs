//! The origin rules hold whatever a launcher or the caller adds to the browser's command line.

use serde_json::json;

use crate::support::{LOOPBACK_ONLY, Run, Site, World, full_browser, headless_browser};

/// Opens a page that loads a picture from `elsewhere.test`, through a script that starts the browser.
fn run_through(world: &World, name: &str, script: &str, flags: &[&str]) -> Run {
    let launcher = world.write(name, format!("#!/bin/sh\nexec {script}\n"));
    let flags = [&["--browser-path", &launcher], flags].concat();
    world.execute(json!(["get title"]), &flags)
}

fn reached(proxy: &Site) -> bool {
    proxy
        .requests()
        .iter()
        .any(|request| request.contains("elsewhere.test"))
}

const PAGE: &str = "<img src=http://elsewhere.test/picture>";

#[test]
fn a_wrappers_proxy_and_the_callers_switches_do_not_lift_the_rules() {
    let (world, proxy) = (World::new(PAGE), Site::start());
    let url = world.url();
    let (allow, block) = (
        ["--allow-origin", &url],
        ["--block-origin", "elsewhere.test"],
    );
    let wrap = |browser: String| format!("{browser} --proxy-server={} \"$@\"", proxy.url(""));
    let (full, shell) = (wrap(full_browser()), wrap(headless_browser()));
    let map_all = format!(
        "--browser-arg=--host-resolver-rules=MAP *:0 127.0.0.1:{0}, MAP *.test 127.0.0.1:{0}",
        proxy.port
    );
    let resolver = format!("--browser-arg={LOOPBACK_ONLY}");
    let lifting = [
        "--browser-arg=-no-proxy-server",
        "--browser-arg=--",
        &resolver,
    ];
    for (name, script, flags) in [
        ("chromium", &full, [&allow[..], &lifting[..]].concat()),
        ("chromium", &full, block.to_vec()),
        ("headless-shell", &shell, block.to_vec()),
        (
            "headless-shell",
            &shell,
            [&allow[..], &[map_all.as_str()]].concat(),
        ),
    ] {
        run_through(&world, name, script, &flags)
            .ok()
            .has("/effects/blocked", "/picture");
        assert!(!reached(&proxy), "{name} {flags:?}");
    }
    run_through(&world, "headless-shell", &shell, &[]).ok();
    assert!(reached(&proxy));
}

#[test]
fn a_launcher_whose_switches_win_is_refused_before_any_page_opens() {
    let (world, proxy) = (World::new(PAGE), Site::start());
    let (url, browser) = (world.url(), headless_browser());
    let proxy_url = proxy.url("").replace("//", "//ann:medlar@");
    for (switches, rule, named) in [
        (
            format!("\"$@\" --proxy-server={proxy_url}"),
            ["--allow-origin", &url],
            "--proxy-server",
        ),
        (
            "--no-proxy-server \"$@\"".into(),
            ["--allow-origin", &url],
            "--no-proxy-server",
        ),
        (
            format!("\"$@\" '{LOOPBACK_ONLY}'"),
            ["--block-origin", "elsewhere.test"],
            "--host-resolver-rules",
        ),
    ] {
        let run = run_through(
            &world,
            "headless-shell",
            &format!("{browser} {switches}"),
            &rule,
        )
        .fails("LAUNCH_FAILED")
        .has("/error", named);
        assert!(!run.stdout.contains("medlar"));
    }
    assert!(world.site.requests().is_empty() && !reached(&proxy));
}
