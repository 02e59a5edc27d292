//! Other machines and browsers: a full browser, an old one, a snap, macOS, and an agent's sandbox.

use std::fs;

use serde_json::json;

use crate::support::{Reply, Site, World, full_browser, headless_browser, signal};

#[test]
fn a_full_browser_sends_nothing_of_its_own_and_leaves_the_home_folder_alone() {
    let (world, proxy) = (World::new("<textarea></textarea>"), Site::start());
    let home = world.path("user");
    fs::create_dir(&home).unwrap();
    // Loopback bypasses the proxy, so it sees only the picture and what the browser adds.
    let steps = "type textarea 'helo wrold '\nwait 3000\neval \"new Promise((done) => \
        Object.assign(new Image(), {src: 'http://a.test/picture', onerror: () => done(1)}))\"";
    let mut command = world.command(&["execute", "--url", &world.url(), "--commands", steps]);
    command.args(["--browser-path", &full_browser()]);
    command.arg(format!("--browser-arg=--proxy-server={}", proxy.url("")));
    for name in ["XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_RUNTIME_DIR"] {
        command.env_remove(name);
    }
    world.finish(command.env("HOME", &home)).ok();
    let requests = proxy.requests();
    assert!(
        requests.len() == 1 && requests[0].contains("/picture"),
        "{requests:?}"
    );
    assert!(!home.join(".config").exists() && !home.join("Library/Application Support").exists());
}

/// Runs the real browser, but has it give another version and not say when a URL is a download.
const OLDER_BROWSER: &str = r#"#!/usr/bin/env python3
import os, re, sys
replies, browser_writes = os.pipe()
if os.fork() == 0:
    os.dup2(browser_writes, 4)
    os.execv("$BROWSER", ["$BROWSER", *sys.argv[1:]])
os.close(browser_writes)
pending = b""
with open(4, "wb") as to_browse:
    while chunk := os.read(replies, 1 << 16):
        whole, end, pending = (pending + chunk).rpartition(b"\0")
        whole = re.sub(rb'"product":"\w+/\d+', b'"product":"Chrome/$VERSION', whole)
        to_browse.write(whole.replace(b'"isDownload"', b'"unknown"') + end)
        to_browse.flush()
"#;

#[test]
fn an_old_browser_is_named_as_the_cause() {
    let world = World::new("<h1>Home</h1>");
    let file = Reply::text("a,b").header("Content-Disposition", "attachment");
    world.site.route("/file", file);
    let browser = |version| {
        let script = OLDER_BROWSER.replace("$BROWSER", &headless_browser());
        world.write("old-headless-shell", script.replace("$VERSION", version))
    };
    let flags = ["--browser-path", &browser("139")];
    world
        .execute(json!([["open", world.site.url("/file")]]), &flags)
        .fails("NAVIGATION_FAILED")
        .has("/hint", "Chromium 139 is too old")
        .has("/warnings/0", "140 or later");
    for (version, detail) in [
        ("139", "needs 140 or later"),
        ("150", "Chromium 150 works, but recording video needs 153."),
        ("153", "has all"),
    ] {
        world
            .call(&["doctor", "--browser-path", &browser(version)])
            .ok()
            .has("/checks/7/detail", detail);
    }
}

#[test]
fn a_snap_is_passed_over() {
    let world = World::new("<h1>Hello</h1>");
    let snap = "#!/bin/sh\necho started > snap-ran\n# exec /snap/bin/chromium\n";
    world.write("bin/chromium-browser", snap);
    let path = std::env::var("PATH").unwrap();
    let edge = format!(
        "#!/bin/sh\nPATH='{path}' exec '{}' \"$@\"\n",
        headless_browser()
    );
    world.write("bin/microsoft-edge", edge);
    let mut command = world.command(&["snapshot", &world.url()]);
    command.env("PATH", world.path("bin"));
    world
        .finish(command.env_remove("BROWSE_BROWSER_PATH"))
        .ok()
        .has("/snapshot", "Hello");
    assert!(!world.path("snap-ran").exists());
}

#[test]
fn an_agents_sandbox_is_told_apart_from_the_browsers_own() {
    let world = World::new("");
    let hint = |said: &str, variable: &str| {
        let program = world.write("browser", format!("#!/bin/sh\necho '{said}' >&2\nexit 1\n"));
        let mut command = world.command(&["scrape", &world.url(), "--browser-path", &program]);
        let run = world.finish(command.env(variable, "1"));
        run.fails("LAUNCH_FAILED").text("/hint").to_owned()
    };
    for said in [
        "FATAL:sandbox_host_linux.cc:41] Check failed: . shutdown: Operation not permitted (1)",
        "ERROR:crashpad/util/linux/socket.cc:45] setsockopt: Operation not permitted (1)",
        "FATAL:process_singleton_posix.cc:297] socket() failed: Operation not permitted (1)",
        "FATAL:mach_port_rendezvous_mac.cc:159] bootstrap_check_in org.chromium: Permission denied",
    ] {
        assert!(hint(said, "UNUSED").contains("browse mcp"), "{said}");
    }
    assert!(hint("", "CODEX_SANDBOX").contains("browse mcp"));
    let own = "Failed to move to new namespace: errno = Operation not permitted";
    assert!(hint(own, "UNUSED").contains("pass --no-sandbox"));
}

/// A browser on any system makes the edits that a key event names, so this runs everywhere.
#[test]
fn a_browser_on_macos_is_told_which_edit_a_shortcut_makes() {
    let world = World::new("<textarea></textarea>");
    let (mut steps, mut wanted) = (Vec::new(), Vec::new());
    for (chords, result) in [
        ("Meta+ArrowLeft", "one\nXtwo three"),
        ("Meta+ArrowUp Meta+ArrowRight", "oneX\ntwo three"),
        ("Control+Home Shift+Meta+ArrowDown", "X"),
        ("Meta+ArrowUp Control+End", "one\ntwo threeX"),
        ("Shift+Alt+ArrowLeft", "one\ntwo X"),
        ("Control+ArrowLeft", "one\ntwo Xthree"),
        ("Meta+Backspace", "one\nX"),
        ("Control+Backspace", "one\ntwo X"),
        ("Alt+Backspace Meta+z Control+y", "one\ntwo X"),
        ("Meta+a", "X"),
    ] {
        steps.push(json!(["fill", "textarea", "one\ntwo three"]));
        steps.extend(
            chords
                .split(' ')
                .chain(["X"])
                .map(|chord| json!(["press", chord])),
        );
        wanted.push((steps.len(), result));
        steps.push(json!("get value textarea"));
    }
    let run = world
        .execute(steps.into(), &["--user-agent", "Macintosh"])
        .ok();
    for (step, result) in wanted {
        assert_eq!(run.value(step), result, "step {step}");
    }
}

#[test]
fn the_leak_check_for_macos_finds_a_process() {
    let world = World::new("");
    let mut child = world.program("sleep").arg("60").spawn().unwrap();
    let found = world.processes_by_lsof();
    signal(child.id(), "KILL");
    child.wait().unwrap();
    assert_eq!(
        (found, world.processes_by_lsof()),
        (vec![child.id()], vec![])
    );
}
