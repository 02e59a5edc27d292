//! Starting, stopping and cleaning up. Every call of every test is also checked for leftovers.

use std::process::{Child, Stdio};

use serde_json::json;

use crate::support::{Display, Run, World, signal};

/// Starts a call that waits for a minute, and returns once its page has loaded.
fn start_waiting_call(world: &World) -> Child {
    let child = world
        .command(&["execute", "--url", &world.url(), "--commands", "wait 60000"])
        .spawn()
        .unwrap();
    world.site.await_hit("ready");
    child
}

const READY: &str = "<script>hit('ready')</script>";

#[test]
fn a_signal_gives_its_result_and_leaves_nothing() {
    for (name, status) in [("INT", 130), ("TERM", 143)] {
        let world = World::new(READY);
        let child = start_waiting_call(&world);
        signal(child.id(), name);
        let run = Run::of(child);
        assert_eq!(
            (run.status, &run.json["code"]),
            (Some(status), &json!("INTERRUPTED"))
        );
        world.assert_clean();
    }
}

#[test]
fn the_browser_dies_with_a_killed_call_and_the_next_call_removes_its_folders() {
    let world = World::new(READY);
    let mut child = start_waiting_call(&world);
    child.kill().and_then(|()| child.wait()).unwrap();
    world.assert_no_process();
    assert_eq!(world.temporary_files().len(), 1);
    world.call(&["scrape", &world.url()]).ok();
}

#[test]
fn a_call_keeps_the_folders_of_a_running_call() {
    let world = World::new(READY);
    let child = start_waiting_call(&world);
    let folders = world.temporary_files();
    Run::of(world.command(&["scrape", &world.url()]).spawn().unwrap()).ok();
    assert_eq!(world.temporary_files(), folders);
    signal(child.id(), "TERM");
    assert_eq!(Run::of(child).status, Some(143));
}

#[cfg(target_os = "linux")]
#[test]
fn no_port_listens_and_a_killed_browser_is_reported() {
    use std::fs;
    let world = World::new(READY);
    let child = start_waiting_call(&world);
    let tables = ["tcp", "tcp6"]
        .map(|table| fs::read_to_string(format!("/proc/net/{table}")).unwrap_or_default())
        .join("");
    let rows = tables
        .lines()
        .map(|row| row.split_whitespace().collect::<Vec<_>>());
    let listening: Vec<_> = rows
        .filter(|row| row[3] == "0A")
        .map(|row| format!("socket:[{}]", row[9]))
        .collect();
    let processes = world.processes();
    assert!(processes.len() > 2 && !listening.is_empty());
    for descriptor in processes
        .iter()
        .flat_map(|process| fs::read_dir(format!("/proc/{process}/fd")))
        .flatten()
        .flatten()
    {
        assert!(!fs::read_link(descriptor.path()).is_ok_and(|link| {
            listening
                .iter()
                .any(|socket| link.as_os_str() == socket.as_str())
        }));
    }
    for process in processes {
        if process != child.id() {
            signal(process, "KILL");
        }
    }
    Run::of(child).fails("BROWSER_CRASHED");
    world.assert_clean();
}

#[test]
fn a_crashed_page_is_reported_and_open_replaces_it() {
    let world = World::new("<h1>Fine</h1>");
    let crash = json!({"cmd": "open", "args": ["chrome://crash"], "optional": true});
    let run =
        world.execute(json!([crash, {"cmd": "wait 30000", "optional": true}, ["open", world.url()], "get text h1"]), &[]).ok();
    assert_eq!(
        (&run.json["results"][1]["code"], run.value(3)),
        (&json!("BROWSER_CRASHED"), &json!("Fine"))
    );
}

#[test]
fn a_spinning_page_times_out() {
    let world = World::new("<h1>Stuck</h1><script>for(;;);</script>");
    world
        .call(&["scrape", &world.url(), "--timeout", "2000"])
        .fails("TIMEOUT");
}

#[test]
fn the_deadline_ends_a_chain_of_long_waits() {
    let world = World::new("");
    let run = world.execute(
        json!(["wait #never", "wait #never", "eval hit(1)"]),
        &["--deadline", "3000"],
    );
    run.fails("TIMEOUT").has("/error", "Deadline 3000ms");
    assert_eq!(world.site.hits(), [""; 0]);
}

#[test]
fn a_failed_launch_quotes_the_browser_and_is_not_retried() {
    let world = World::new("");
    let failures = [
        (
            "error while loading shared libraries: libnss3.so",
            "missing library",
        ),
        ("FATAL: No usable sandbox!", "--no-sandbox"),
        (
            "Command chromium-browser requires the chromium snap to be installed",
            "not a snap",
        ),
    ];
    for (said, remedy) in failures {
        let program = world.write(
            "browser",
            format!("#!/bin/sh\necho start >> starts\necho '{said}' >&2\nexit 1\n"),
        );
        world
            .call(&["scrape", &world.url(), "--browser-path", &program])
            .fails("LAUNCH_FAILED")
            .has("/error", said)
            .has("/hint", remedy);
    }
    assert_eq!(world.read("starts").lines().count(), failures.len());
    let mute = world.write("mute", "#!/bin/sh\nsleep 60\n");
    world
        .call(&[
            "scrape",
            &world.url(),
            "--browser-path",
            &mute,
            "--deadline",
            "500",
        ])
        .fails("TIMEOUT")
        .has("/error", "never answered");
    world
        .call(&["scrape", &world.url(), "--browser-path", "./absent"])
        .fails("BROWSER_NOT_FOUND")
        .has("/error", "absent");
}

#[test]
fn a_closed_stdout_is_no_panic() {
    let world = World::new("<h1>Unread</h1>");
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let run = world.finish(
        world
            .command(&["scrape", &world.url()])
            .stdout(Stdio::from(writer)),
    );
    assert_eq!((run.status, run.stderr.as_str()), (Some(0), ""));
}

#[test]
fn a_full_browser_works_with_a_window() {
    let world = World::new("<button onclick='hit(innerWidth)'>Go</button>");
    let display = Display::start();
    let mut command = world.command(&[
        "execute",
        "--url",
        &world.url(),
        "--commands",
        "click button\nscreenshot",
        "--headed",
    ]);
    world
        .finish(
            command
                .env_remove("BROWSE_BROWSER_PATH")
                .env("DISPLAY", &display.name),
        )
        .ok()
        .has("/results/1/value/height", "720");
    assert_eq!(world.site.hits(), ["1280"]);
    if cfg!(target_os = "linux") {
        world
            .finish(command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY"))
            .fails("LAUNCH_FAILED")
            .has("/hint", "no display");
    }
}
