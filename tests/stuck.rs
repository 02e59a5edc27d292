//! What could leave a call or a session stuck, or let it pass for a success.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use serde_json::json;

use crate::support::{Reply, Run, World, full_browser, headless_browser, signal};

/// Serves a download of unknown size that lasts until the flag is set. Returns its URL.
fn open_ended_download(name: &'static str, trickles: bool) -> (String, Arc<AtomicBool>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    let ends = Arc::new(AtomicBool::new(false));
    let has_ended = Arc::clone(&ends);
    thread::spawn(move || {
        let mut stream = listener.accept()?.0;
        let _ = stream.read(&mut [0; 8192])?;
        let head = format!(
            "HTTP/1.1 200 OK\r\nContent-Type: application/zip\r\nConnection: close\r\n\
             Content-Disposition: attachment; filename={name}\r\n\r\n"
        );
        stream.write_all((head + &"x".repeat(100_000)).as_bytes())?;
        while !has_ended.load(Ordering::SeqCst) {
            thread::sleep(Duration::from_millis(50));
            if trickles {
                stream.write_all(&[b'x'; 1000])?;
            }
        }
        stream.write_all(b"end")
    });
    (url, ends)
}

#[test]
fn a_download_that_does_not_end_fails_one_call_and_arrives_late() {
    let (stalled, ends) = open_ended_download("stalled.zip", false);
    let (endless, _never) = open_ended_download("endless.zip", true);
    let world = World::new(&format!(
        "<title>Home</title><a id=stalled href={stalled}>A</a><a id=endless href={endless}>B</a>\
         <a id=small href=/small download=small.txt>C</a>"
    ));
    world.site.route("/small", Reply::text("small"));
    world.in_session("open $URL").ok();
    world
        .in_session("click '#stalled' --timeout 3000")
        .fails("TIMEOUT")
        .has("/error", "stalled.zip has not finished")
        .has("/warnings", "late_effects");
    world
        .in_session("click '#endless' --timeout 3000")
        .fails("TIMEOUT")
        .has("/error", "endless.zip has not finished")
        .has("/hint", "no size");
    let later = world.in_session("get title").ok();
    assert!(later.json["warnings"].is_null(), "{}", later.stdout);
    world.in_session("click '#small'").ok();
    world
        .in_session("wait --download")
        .ok()
        .has("/file", "small.txt");

    ends.store(true, Ordering::SeqCst);
    world
        .in_session("wait --download")
        .ok()
        .has("/late_effects/downloads", "stalled.zip");
    assert!(world.read("output/stalled.zip").ends_with("xend"));
    world
        .in_session("close")
        .ok()
        .has("/warnings", "endless.zip had not finished");
    world.assert_clean();
}

#[test]
fn a_script_that_loops_is_stopped_in_a_page_and_in_a_frame() {
    let world = World::new("<title>Home</title><iframe src=$CROSS/frame></iframe>");
    world.site.page("/frame", "<p>Inner</p>");
    world.in_session("open $URL").ok();
    for (name, target) in [("page", None), ("frame", Some("iframe >> p"))] {
        let script = format!("() => {{ hit('{name}'); for (;;); }}");
        let mut command = world.command(&["-s", "s", "eval", &script]);
        let call = command.args(target).spawn().unwrap();
        world.site.await_hit(name);
        signal(call.id(), "INT");
        Run::of(call)
            .has("/code", "INTERRUPTED")
            .has("/warnings", "was stopped");
        world
            .in_session("get text 'iframe >> p'")
            .ok()
            .has("/value", "Inner");
    }
    world
        .in_session("eval 'new Promise(() => {})' --timeout 3000")
        .fails("TIMEOUT")
        .has("/warnings", "may go on");
    world.close_session();

    let optional = json!({"cmd": "eval for(;;);", "timeout": 3000, "optional": true});
    let run = world.execute(json!([optional, "get title"]), &[]).ok();
    assert_eq!(run.value(1), "Home");
}

#[test]
fn a_fragment_of_the_blank_page_opens_as_the_first_page() {
    World::new("")
        .call(&["execute", "--commands", "open about:blank#top\nget url"])
        .ok()
        .has("/results/1/value", "about:blank#top");
}

#[test]
fn the_deadline_ends_the_wait_for_input() {
    let world = World::new("");
    let made = world.program("mkfifo").arg("pipe").status().unwrap();
    assert!(made.success());
    for (args, source) in [
        ("execute", "stdin"),
        ("--no-save", "stdin"),
        ("scrape --urls -", "stdin"),
        ("execute --commands-file pipe", "pipe"),
        ("run pipe", "pipe"),
    ] {
        let mut command = world.command(&["--deadline", "300"]);
        command.args(args.split(' ')).stdin(Stdio::piped());
        let mut call = command.spawn().unwrap();
        let _open = call.stdin.take();
        Run::of(call)
            .fails("TIMEOUT")
            .has("/error", &format!("Deadline 300ms exceeded: {source}"));
    }
}

#[test]
fn a_helper_that_outlives_the_browser_is_no_crash_and_does_not_keep_the_profile() {
    let world = World::new("");
    // The helper leaves the browser's process group, and ends when the test's folder is removed.
    let helper = "perl -MPOSIX -e 'setsid; chdir q(/); sleep 1 while -e $ARGV[0]'";
    let (folder, browser) = (world.path(""), headless_browser());
    let script = format!(
        "#!/bin/sh\n{helper} '{}' &\nexec '{browser}' \"$@\"\n",
        folder.display()
    );
    let launcher = world.write("chromium-headless-shell", script);
    world.call(&["profile", "create", "p"]).ok();
    let flags = ["--profile", "p", "--browser-path", &launcher];
    world
        .execute(json!(["eval localStorage.kept=1"]), &flags)
        .ok();
    let run = world
        .execute(json!(["eval localStorage.kept"]), &flags)
        .ok();
    assert_eq!(run.value(0), "1");
}

#[test]
fn a_full_browser_starts_with_a_long_temporary_folder() {
    let world = World::new("<h1>Started</h1>");
    let folder = world.path(&"long-".repeat(20));
    std::fs::create_dir(&folder).unwrap();
    let mut command = world.command(&["snapshot", &world.url(), "--browser-path", &full_browser()]);
    let run = world.finish(command.env("TMPDIR", &folder));
    run.ok().has("/snapshot", "Started");
    assert_eq!(folder.read_dir().unwrap().count(), 0);
}

#[test]
fn a_value_or_a_pattern_that_comes_to_nothing_is_explained() {
    let world = World::new("<script>fetch('/board/3/move')</script>");
    let steps = [
        "eval 0/0",
        "eval '({total: 1/0, rest: [-1/0, new Date(NaN), null]})'",
        "eval 'Promise.resolve(-1/0)'",
        "requests *move*",
        "requests **/board/*",
        "route *.png --abort",
    ];
    let run = world.steps(&steps).ok();
    assert_eq!(
        run.value(1),
        &json!({"total": null, "rest": [null, null, null]})
    );
    run.has("/warnings/0", "The result is NaN")
        .has("/warnings/1", "Infinity at the key \"total\"")
        .has("/warnings/1", "2 more")
        .has("/warnings/2", "The result is -Infinity")
        .has("/warnings/3", "Use **move**")
        .has("/warnings/4", "**/board/** does")
        .has("/warnings/5", "*.png can match no URL");
    for step in ["wait --url *a*", "expect url *a*", "wait --response *a*"] {
        world.steps_until_timeout(&[step]).has("/hint", "Use **a**");
    }
    let plain = world.steps(&["eval '[0, null, new Date]'", "requests **/none"]);
    assert!(plain.ok().json["warnings"].is_null());
}

#[test]
fn a_recording_is_found_under_the_name_that_it_was_given() {
    let world = World::new("<button onclick=hit('go')>Go</button>");
    world
        .execute(json!(["click button"]), &["--record", "flow.json"])
        .ok();
    world
        .call(&["execute", "--commands-file", "flow.json"])
        .ok();
    assert_eq!(world.site.hits(), ["go", "go"]);
}

#[test]
fn optional_steps_do_not_hide_that_a_workflow_had_no_browser() {
    let world = World::new("");
    let params = json!({"action": "navigate", "url": world.url()});
    let step = json!({"id": "go", "action": "browser", "optional": true, "params": params});
    let tools = json!([{"name": "browser", "type": "browser"}]);
    let workflow = json!({"id": "w", "tools": tools, "workflows": [{"steps": [step]}]});
    world.write("w.json", workflow.to_string());
    for (flag, code) in [
        ("--browser-path", "BROWSER_NOT_FOUND"),
        ("--profile", "PROFILE_NOT_FOUND"),
        ("--state", "INVALID_REQUEST"),
    ] {
        world.call(&["run", "w.json", flag, "missing"]).fails(code);
    }
}
