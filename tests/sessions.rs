//! Sessions, which keep a browser running between calls.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;

use serde_json::{Value, json};

use crate::support::{Reply, Run, World, signal};

const NOTE: &str = "<title>Notes</title><input aria-label=Note><button onclick=\"hit(document.querySelector('input').value); this.after('Sent')\">Send</button>";

fn opened(html: &str, flags: &str) -> World {
    let world = World::new(html);
    world.in_session(&format!("open $URL {flags}")).ok();
    world
}

fn daemon(world: &World) -> u32 {
    world.linger(&["session", "list"]).json["sessions"][0]["pid"]
        .as_u64()
        .unwrap() as u32
}

#[test]
fn a_step_gives_its_result_its_code_and_a_snapshot_file() {
    let world = World::new(NOTE);
    let first = world.in_session("open $URL").ok();
    assert_eq!(
        world.read(first.text("/snapshot_file")),
        "[@e1] [textbox] Note\n[@e2] [button] Send\n"
    );
    assert_eq!(
        world.in_session("snapshot -i").ok().text("/value"),
        "[@e1] [textbox] Note\n[@e2] [button] Send"
    );
    world.in_session("fill @e1 --pretty").ok();
    let click = world.in_session("click @e2").ok();
    let code = r#"await page.getByRole("button", { name: "Send", exact: true }).click();"#;
    let file = click.text("/snapshot_file");
    let expected = json!({"success": true, "operation": "click", "cmd": "click", "url": world.url(), "title": "Notes", "playwright": code, "snapshot_file": file});
    assert_eq!(click.json, expected);
    assert!(world.read(file).ends_with("[text] Sent\n"));
    assert_eq!(world.site.hits(), ["--pretty"]);
    world
        .in_session("snapshot --diff")
        .ok()
        .has("/value", "+ [text] Sent");
    assert_eq!(world.in_session("get title").text("/snapshot_file"), file);
    assert_eq!(
        world.in_session("get title --no-save").ok().json["snapshot_file"],
        Value::Null
    );
    world
        .in_session("click @e9")
        .fails("UNKNOWN_REF")
        .has("/snapshot", "[@e2]");
    world.in_session("clcik @e1").fails("INVALID_REQUEST");
    world.call(&["-s=s", "close"]).ok();
    world
        .call(&["-s", "s", "get", "title"])
        .fails("SESSION_NOT_FOUND");
}

#[test]
fn operations_run_on_the_page_that_is_open() {
    let world = opened(NOTE, "");
    world
        .linger(&[
            "execute",
            "--session",
            "s",
            "--commands",
            "fill @e1 a\nclick @e2",
        ])
        .ok();
    world
        .linger(&["scrape", "--session", "s", "--format", "text"])
        .ok()
        .has("/content", "Sent");
    world
        .linger(&["snapshot", "-i", "--session", "s"])
        .ok()
        .has("/snapshot", "[@e2]");
    let picture = world
        .linger(&["screenshot", "--session", "s", "-o", "page.png"])
        .ok();
    assert_eq!(picture.text("/output_file"), "output/page.png");
    assert_eq!(
        world
            .site
            .requests()
            .iter()
            .filter(|request| request.starts_with("GET / "))
            .count(),
        1
    );
    Run::of(
        world
            .command(&["snapshot", &world.url()])
            .env("BROWSE_SESSION", "s")
            .spawn()
            .unwrap(),
    )
    .ok()
    .has("/snapshot", "[@e4]");
    world.in_session("click @e2").fails("STALE_REF");
    world
        .linger(&["scrape", "--session", "other"])
        .fails("SESSION_NOT_FOUND");
    assert_eq!(
        world.call(&["session", "close-all"]).ok().json["closed"],
        json!(["s"])
    );
}

#[test]
fn paths_are_the_callers() {
    let world = opened("<input type=file onchange=hit(files[0].name)>", "");
    world.write("inner/mine.txt", "x");
    let inside = |args: &[&str]| {
        Run::of(
            world
                .command(&["-s", "s"])
                .args(args)
                .current_dir(world.path("inner"))
                .spawn()
                .unwrap(),
        )
        .ok()
    };
    let upload = inside(&["upload", "input", "mine.txt"]);
    assert!(
        world
            .path("inner")
            .join(upload.text("/snapshot_file"))
            .is_file()
    );
    assert_eq!(
        inside(&["screenshot", "a.png", "--output-dir", "pictures"]).text("/file"),
        "pictures/a.png"
    );
    assert!(world.path("inner/pictures/a.png").is_file());
    assert_eq!(world.site.hits(), ["mine.txt"]);
}

#[test]
fn racing_first_calls_make_one_private_session_that_holds_no_stream() {
    let world = World::new(NOTE);
    // The pipe is on descriptor 7 as well, and `output` returns only when no process holds it.
    let script = r#"for n in 1 2 3 4 5 6; do "$0" -s s open "$1" 7>&1 & done; wait"#;
    let printed = world
        .program("sh")
        .args(["-c", script, env!("CARGO_BIN_EXE_browse"), &world.url()])
        .output()
        .unwrap();
    assert_eq!(
        String::from_utf8_lossy(&printed.stdout)
            .matches("\"success\":true")
            .count(),
        6
    );
    assert_eq!(
        world.linger(&["session", "list"]).ok().json["sessions"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
    let mode = |name: &str| fs::metadata(world.path(name)).unwrap().permissions().mode() & 0o777;
    assert_eq!(
        (mode("../home/sessions"), mode("../home/sessions/s.sock")),
        (0o700, 0o600)
    );
    world.call(&["session", "close", "s"]).ok();
    assert_eq!(
        fs::read_dir(world.path("../home/sessions"))
            .unwrap()
            .count(),
        0
    );
}

#[test]
fn a_deep_home_folder_has_sessions_too() {
    let world = World::new(NOTE);
    let call = |args: &[&str]| {
        Run::of(
            world
                .command(args)
                .env("BROWSE_HOME", world.path(&"deep".repeat(40)))
                .spawn()
                .unwrap(),
        )
    };
    let opened = call(&["-s", "s", "open", &world.url()]);
    call(&["session", "close-all"]).ok();
    if cfg!(target_os = "linux") {
        opened.ok()
    } else {
        opened.fails("IO_ERROR")
    };
}

#[test]
fn a_killed_daemon_is_reported_and_cleaned_up() {
    let world = opened(NOTE, "");
    signal(daemon(&world), "KILL");
    world.assert_no_process();
    assert_eq!(
        world.linger(&["session", "list"]).json["sessions"],
        json!([])
    );
    world
        .call(&["-s", "s", "get", "title"])
        .fails("SESSION_NOT_FOUND")
        .has("/error", "was killed");
    world.in_session("open $URL").ok();
    let waiting = world
        .command(&[
            "-s",
            "s",
            "eval",
            "hit('begun'); await new Promise(() => {})",
        ])
        .spawn()
        .unwrap();
    world.site.await_hit("begun");
    signal(daemon(&world), "KILL");
    Run::of(waiting)
        .fails("BROWSER_CRASHED")
        .has("/hint", "in part");
    world
        .in_session("open $URL")
        .ok()
        .has("/warnings", "new session");
    assert_eq!(world.site.hits(), ["begun"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_crashed_browser_is_explained_until_open_starts_another() {
    let world = opened(NOTE, "--deny-command eval");
    let daemon = daemon(&world);
    for process in world.processes() {
        if process != daemon {
            signal(process, "KILL");
        }
    }
    world.in_session("get title").fails("BROWSER_CRASHED");
    world
        .in_session("get title")
        .fails("BROWSER_CRASHED")
        .has("/hint", "`open`");
    world
        .in_session("open $URL")
        .ok()
        .has("/warnings", "had exited");
    world.in_session("eval 1").fails("POLICY_DENIED");
}

#[test]
fn a_client_of_another_version_is_told_how_to_go_on() {
    let world = opened(NOTE, "");
    let mut socket = UnixStream::connect(world.path("../home/sessions/s.sock")).unwrap();
    writeln!(
        socket,
        "{}",
        json!({"request": "call", "version": "0.0.1", "call": {}})
    )
    .unwrap();
    let answer = BufReader::new(socket).lines().next().unwrap().unwrap();
    assert!(
        answer.contains("not 0.0.1") && answer.contains("browse session close s"),
        "{answer}"
    );
    world.in_session("get title").ok();
}

#[test]
fn an_interrupted_client_cancels_its_step_and_the_session_stays() {
    let world = opened(NOTE, "");
    let steps = "eval hit(1)\nwait 60000\nclick button";
    let waiting = world
        .command(&["execute", "--session", "s", "--commands", steps])
        .spawn()
        .unwrap();
    world.site.await_hit("1");
    world
        .in_session("click button --deadline 300")
        .fails("TIMEOUT")
        .has("/error", "nothing was run");
    signal(waiting.id(), "INT");
    let run = Run::of(waiting);
    assert_eq!((run.status, run.text("/code")), (Some(130), "INTERRUPTED"));
    world.in_session("get title").ok();
    assert_eq!(world.site.hits(), ["1"]);
}

#[test]
fn an_idle_session_ends_and_says_why() {
    let world = opened(NOTE, "--idle-timeout 300");
    world.assert_clean();
    world
        .in_session("get title")
        .fails("SESSION_NOT_FOUND")
        .has("/error", "--idle-timeout");
}

#[test]
fn kill_all_ends_a_stopped_session_and_no_one_elses_process() {
    let world = opened(NOTE, "");
    let mut bystander = std::process::Command::new("sleep")
        .arg("60")
        .spawn()
        .unwrap();
    world.write("../home/sessions/old.log", format!("{}\n", bystander.id()));
    signal(daemon(&world), "STOP");
    assert_eq!(
        world.linger(&["session", "list"]).json["sessions"][0]["answering"],
        false
    );
    assert_eq!(
        world.call(&["session", "kill-all"]).ok().json["closed"],
        json!(["s"])
    );
    assert!(bystander.try_wait().unwrap().is_none());
    bystander.kill().and_then(|()| bystander.wait()).unwrap();
}

#[test]
fn a_persistent_session_keeps_its_login() {
    let world =
        World::new("<script>hit(localStorage.seen ?? 'new'); localStorage.seen = 'back'</script>");
    world
        .site
        .route("/in", Reply::html("").header("Set-Cookie", "sid=ann"));
    world.in_session("open $URL --persistent").ok();
    world
        .in_session(&format!("open {}", world.site.url("/in")))
        .ok();
    world.call(&["session", "close", "s"]).ok();
    world.in_session("open $URL --persistent").ok();
    world
        .in_session("cookies get sid")
        .ok()
        .has("/value", "ann");
    assert_eq!(world.site.hits(), ["new", "back"]);
}

#[test]
fn a_default_may_be_spelt_out_later() {
    let world = opened(NOTE, "");
    assert_eq!(
        world
            .in_session("eval innerWidth --viewport 1280x720 --scale 1 --color-scheme light")
            .ok()
            .json["value"],
        1280
    );
    world
        .in_session("get title --viewport 1280x721")
        .fails("INVALID_REQUEST")
        .has("/error", "--viewport is fixed");
}

#[test]
fn guardrails_hold_for_the_life_of_the_session() {
    let world = opened(NOTE, "--max-steps 5 --confirm send");
    world.in_session("click @e2").fails("APPROVAL_REQUIRED");
    world
        .in_session("get title --allow-origin example.com")
        .fails("INVALID_REQUEST")
        .has("/error", "--allow-origin is fixed");
    let mut secret = world.command(&[
        "-s",
        "s",
        "fill",
        "@e1",
        "{{secret.WORD}}",
        "--secret",
        "WORD",
    ]);
    Run::of(secret.env("WORD", "medlar-jelly").spawn().unwrap())
        .ok()
        .has("/playwright", "process.env[\"WORD\"]");
    let approved = world.in_session("click @e2 --approve Send").ok();
    assert!(
        world
            .read(approved.text("/snapshot_file"))
            .contains("{{secret.WORD}}")
    );
    world.in_session("click @e2").fails("APPROVAL_REQUIRED");
    world
        .in_session("get title --max-steps 99")
        .fails("BUDGET_EXHAUSTED");
    assert_eq!(world.site.hits(), ["medlar-jelly"]);
}

#[test]
fn what_happens_between_calls_is_reported_with_the_next() {
    let world = opened(
        "<button onclick=\"setTimeout(() => { alert('Late'); hit('shown') }, 1500)\">Go</button>",
        "",
    );
    let click = world.in_session("click button").ok();
    world.site.await_hit("shown");
    let read = world.in_session("get title").ok();
    // On a very slow machine the click itself is still running.
    let effects = click
        .json
        .get("effects")
        .unwrap_or(&read.json["late_effects"]);
    assert_eq!(
        (&effects["dialogs"][0]["message"], &read.json["effects"]),
        (&json!("Late"), &Value::Null)
    );
    world.in_session("requests").ok().has("/value", "/hit");
}

#[test]
fn a_session_whose_browser_does_not_start_does_not_stay() {
    World::new("")
        .call(&[
            "-s",
            "s",
            "open",
            "about:blank",
            "--browser-path",
            "/no/browser",
        ])
        .fails("BROWSER_NOT_FOUND");
}

#[test]
fn a_session_survives_a_script_that_never_ends() {
    let world = opened(NOTE, "");
    world
        .in_session("eval 'for (;;);' --timeout 1500")
        .fails("TIMEOUT")
        .has("/warnings", "was stopped");
    world.in_session("click @e2").ok();
    world.in_session("eval 'void setInterval(() => { for (;;); })' --timeout 1500");
    world
        .in_session("get title --timeout 1500")
        .fails("TIMEOUT");
    world.in_session("open $URL").ok().has("/title", "Notes");
    assert_eq!(world.site.hits().len(), 1);
}

#[test]
fn a_screenshots_argument_is_a_file_name() {
    let world = opened(NOTE, "");
    assert_eq!(
        world
            .linger(&["--session", "s", "screenshot", "shot.png"])
            .ok()
            .text("/file"),
        "output/shot.png"
    );
    world
        .in_session("screenshot @e1")
        .fails("INVALID_REQUEST")
        .has("/error", "--selector");
    world
        .in_session("screenshot --filename=a.png")
        .fails("INVALID_REQUEST")
        .has("/error", "as an argument");
    world
        .linger(&["close-all"])
        .fails("INVALID_REQUEST")
        .has("/hint", "session close-all");
}

#[test]
fn recordings_and_emulation_last_from_call_to_call() {
    let world = opened(NOTE, "");
    for step in [
        "har start",
        "video start",
        "set viewport 500 400",
        "route **/api --body mocked",
        "reload",
    ] {
        world.in_session(step).ok();
    }
    world
        .in_session("eval \"[innerWidth, await (await fetch('/api')).text()]\"")
        .ok()
        .has("/value", "[500,\"mocked\"]");
    assert!(
        world
            .read(world.in_session("har stop").ok().text("/file"))
            .contains("/api")
    );
    let closed = world.call(&["session", "close", "s"]).ok();
    assert!(
        world
            .path(closed.text("/recordings/0"))
            .metadata()
            .unwrap()
            .len()
            > 0
    );
}

#[test]
fn a_call_without_a_step_looks_at_the_page_afresh() {
    let world = opened(
        "<title>Working</title><script>setTimeout(() => { document.title = 'Done'; hit('done') }, 1500)</script>",
        "",
    );
    world.in_session("snapshot --no-save").ok();
    world.site.await_hit("done");
    assert_eq!(world.in_session("open").ok().text("/title"), "Done");
}

#[test]
fn a_daemon_writes_its_diagnostics_to_a_log_that_outlives_it() {
    let world = World::new(NOTE);
    let url = format!("{}?q={{{{secret.NOTE}}}}", world.url());
    let mut open = world.command(&["-s", "s", "--secret", "NOTE", "open", &url]);
    open.env("BROWSE_LOG", "cdp").env("NOTE", "kumquat-rind");
    Run::of(open.spawn().unwrap()).ok();
    let listed = world.linger(&["session", "list"]).ok();
    assert_eq!(listed.json["sessions"][0]["title"], "Notes");
    assert!(
        world
            .read("../home/sessions/s.log")
            .contains("Page.frameNavigated")
    );

    world.close_session();
    let log = world.read("../home/sessions/s.log.old");
    assert!(
        log.contains("secret.NOTE") && !log.contains("kumquat"),
        "{log}"
    );
}
