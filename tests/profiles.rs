//! Named profiles: what they keep, who may use them at once, and their form on disk.

use std::fs;
use std::path::PathBuf;
use std::process::{Child, Command};
use std::time::Instant;

use serde_json::{Value, json};

use crate::support::{Reply, Run, World, signal};

/// A script that returns the record `key` of the store `keys` in the IndexedDB database `app`.
pub const READ_RECORD: &str = "new Promise((done) => { indexedDB.open('app').onsuccess = ({target}) => {
    target.result.transaction('keys').objectStore('keys').get('key').onsuccess = ({target}) => done(target.result) } })";

const ME: &[&str] = &["--profile", "me"];

/// A world with the profile `me`, logged in by a cookie without an expiry and a localStorage key.
fn logged_in() -> World {
    let world = World::new("<h1>Home</h1>");
    let login = Reply::html("<script>localStorage.token = 'local-value'</script>");
    world.site.route(
        "/login",
        login.header("Set-Cookie", "sid=cookie-value; HttpOnly"),
    );
    world
        .call(&[
            "profile",
            "create",
            "me",
            "--url",
            &world.site.url("/login"),
            "--commands",
            r#"["get url"]"#,
        ])
        .ok();
    world
}

#[track_caller]
fn assert_logged_in(world: &World, name: &str) {
    let run = world
        .execute(json!(["storage local get token"]), &["--profile", name])
        .ok();
    assert_eq!(run.value(0), "local-value");
    assert!(world.site.request("GET / ").contains("sid=cookie-value"));
}

fn stored(world: &World, path: &str) -> PathBuf {
    world.path("../home/profiles").join(path)
}

fn start(world: &World, steps: Value, flags: &[&str]) -> Child {
    world
        .command(
            &[
                &[
                    "execute",
                    "--url",
                    &world.url(),
                    "--commands",
                    &steps.to_string(),
                ],
                flags,
            ]
            .concat(),
        )
        .spawn()
        .unwrap()
}

/// Starts a call that holds the profile. It sets a cookie and a localStorage key in a step that never ends.
fn hold(world: &World) -> Child {
    let script =
        "document.cookie = 'late=1'; localStorage.late = 2; hit('holding'); new Promise(() => {})";
    let child = start(
        world,
        json!([{"cmd": format!("eval {script:?}"), "timeout": 300_000}]),
        ME,
    );
    world.site.await_hit("holding");
    child
}

fn names(world: &World) -> Vec<String> {
    let listed = world.call(&["profile", "list"]).ok();
    listed.json["profiles"]
        .as_array()
        .unwrap()
        .iter()
        .map(|profile| profile["name"].as_str().unwrap().into())
        .collect()
}

#[test]
fn a_login_survives_a_few_kills() {
    assert_login_survives_kills(3);
}

#[test]
#[ignore = "soak test: run it with scripts/test --soak"]
fn a_login_survives_fifty_kills() {
    assert_login_survives_kills(50);
}

fn assert_login_survives_kills(kills: usize) {
    let world = logged_in();
    let steps = json!([
        "cookies set a 1",
        "storage local set a 1",
        "reload",
        "cookies delete a",
        "storage local delete a"
    ]);
    // The kills are spread over a whole run, however fast this machine is.
    let began = Instant::now();
    Run::of(start(&world, steps.clone(), ME)).ok();
    let (span, mut seed) = (began.elapsed(), 7_u32);
    for round in 0..kills {
        seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        let mut victim = start(&world, steps.clone(), ME);
        std::thread::sleep(span.mul_f64(f64::from(seed) / f64::from(u32::MAX)));
        victim.kill().unwrap();
        let next = Run::of(start(
            &world,
            json!(["storage local get token", "cookies get sid"]),
            ME,
        ))
        .ok();
        assert_eq!(
            [next.value(0), next.value(1)],
            ["local-value", "cookie-value"],
            "after kill {round}"
        );
        victim.wait().unwrap();
    }
    world.assert_no_process();
}

#[test]
fn two_read_only_runs_see_the_login_and_change_nothing() {
    assert_read_only_runs_change_nothing(2);
}

#[test]
#[ignore = "soak test: run it with scripts/test --soak"]
fn eight_read_only_runs_see_the_login_and_change_nothing() {
    assert_read_only_runs_change_nothing(8);
}

fn assert_read_only_runs_change_nothing(at_once: usize) {
    let world = logged_in();
    let record = fs::read(stored(&world, "me/profile.json")).unwrap();
    let steps = json!([
        "storage local get token",
        "cookies get sid",
        "cookies clear",
        "storage local clear"
    ]);
    let flags = ["--profile", "me", "--read-only", "--timeout", "120000"];
    let runs: Vec<_> = (0..at_once)
        .map(|_| start(&world, steps.clone(), &flags))
        .collect();
    for run in runs.into_iter().map(Run::of).map(Run::ok) {
        assert_eq!(
            [run.value(0), run.value(1)],
            ["local-value", "cookie-value"]
        );
    }
    assert_eq!(fs::read(stored(&world, "me/profile.json")).unwrap(), record);
    assert_logged_in(&world, "me");
}

#[test]
fn a_profile_in_use_is_not_deleted_and_an_interrupt_saves_it() {
    let world = logged_in();
    let holder = hold(&world);
    let beside = |args: &[&str]| Run::of(world.command(args).spawn().unwrap());
    beside(&["profile", "delete", "me"]).fails("PROFILE_BUSY");
    beside(&[
        "snapshot",
        &world.url(),
        "--profile",
        "me",
        "--timeout",
        "200",
    ])
    .fails("PROFILE_BUSY");
    assert_eq!(
        beside(&["profile", "show", "me"]).ok().json["profile"]["in_use"],
        true
    );
    let copy = Run::of(start(
        &world,
        json!(["cookies get sid"]),
        &["--profile", "me", "--read-only"],
    ))
    .ok();
    assert_eq!(copy.value(0), "cookie-value");

    let queued = start(
        &world,
        json!(["cookies get late", "storage local get late"]),
        ME,
    );
    signal(holder.id(), "INT");
    assert_eq!(Run::of(holder).json["code"], "INTERRUPTED");
    let queued = Run::of(queued).ok();
    assert_eq!([queued.value(0), queued.value(1)], ["1", "2"]);

    world.call(&["profile", "delete", "me"]).ok();
    assert_eq!(fs::read_dir(stored(&world, "")).unwrap().count(), 0);
    world
        .execute(json!(["get url"]), ME)
        .fails("PROFILE_NOT_FOUND");
}

#[test]
fn another_hosts_lock_does_not_block() {
    let world = logged_in();
    std::os::unix::fs::symlink("elsewhere-4242", stored(&world, "me/browser/SingletonLock"))
        .unwrap();
    // The headless shell ignores that lock, so this needs a full browser.
    let mut command = world.command(&["snapshot", &world.url(), "--profile", "me"]);
    world
        .finish(command.env("BROWSE_BROWSER_PATH", crate::support::full_browser()))
        .ok();
    assert!(world.site.request("GET / ").contains("sid=cookie-value"));
}

#[test]
fn names_cannot_escape() {
    let world = World::new("");
    world.call(&["profile", "create", "me"]).ok();
    let (outside, state) = (
        world.write("outside/file", "mine"),
        world.write("s.json", r#"{"cookies":[]}"#),
    );
    for name in [
        "../../cwd/outside",
        outside.strip_suffix("/file").unwrap(),
        "..",
        ".",
        "",
        "me/browser",
        "a\\b",
    ] {
        for action in ["create", "show", "delete"] {
            world
                .call(&["profile", action, name])
                .fails("INVALID_REQUEST");
        }
        world
            .call(&["profile", "import", name, &state])
            .fails("INVALID_REQUEST");
        world
            .call(&["snapshot", &world.url(), "--profile", name])
            .fails("INVALID_REQUEST");
    }
    assert_eq!(fs::read_dir(world.path("outside")).unwrap().count(), 1);
    assert_eq!(names(&world), ["me"]);
}

#[test]
fn show_and_list_print_no_values() {
    let world = logged_in();
    let shown = world
        .call(&["profile", "show", "me"])
        .ok()
        .has("/profile/cookies", "sid");
    for run in [
        shown,
        world
            .call(&["profile", "list"])
            .ok()
            .has("/profiles", "127.0.0.1"),
    ] {
        assert!(!format!("{run:?}").contains("-value"), "{run:?}");
    }
}

#[test]
fn a_failed_create_leaves_no_profile_and_keeps_an_existing_one() {
    let world = logged_in();
    let create = |name| {
        world.call(&[
            "profile",
            "create",
            name,
            "--url",
            &world.url(),
            "--commands",
            r#"["eval missing()"]"#,
        ])
    };
    assert_eq!(create("new").status, Some(1));
    create("me").fails("INVALID_REQUEST");
    world
        .call(&["profile", "import", "new", &world.write("bad.json", "{")])
        .fails("INVALID_REQUEST");
    assert_eq!(fs::read_dir(stored(&world, "")).unwrap().count(), 1);
    assert_logged_in(&world, "me");
}

#[test]
fn a_damaged_or_newer_record_is_refused_and_left_alone() {
    let world = World::new("");
    world.call(&["profile", "create", "me"]).ok();
    let (path, state) = (
        stored(&world, "me/profile.json"),
        world.write("s.json", r#"{"cookies":[]}"#),
    );
    let whole = fs::read_to_string(&path).unwrap();
    for (content, why) in [
        (&whole[..20], "damaged"),
        (
            &whole.replace("\"version\": 1", "\"version\": 2"),
            "version 2",
        ),
    ] {
        fs::write(&path, content).unwrap();
        world
            .execute(json!(["get url"]), ME)
            .fails("IO_ERROR")
            .has("/error", why);
        world
            .call(&["profile", "import", "me", &state])
            .fails("IO_ERROR");
        world
            .call(&["profile", "list"])
            .ok()
            .has("/profiles/0/error", why);
        assert_eq!(fs::read_to_string(&path).unwrap(), content);
    }
}

#[test]
fn all_three_spellings_work() {
    let world = World::new("");
    world.call(&["profile", "create", "a"]).ok();
    world
        .call(&["profile", "--operation", "create", "--name", "b"])
        .ok();
    world
        .pipe(
            &[],
            r#"{"operation":"profile","action":"create","name":"c"}"#,
        )
        .ok();
    assert_eq!(names(&world), ["a", "b", "c"]);
    world
        .call(&["profile", "--operation", "delete", "--name", "c"])
        .ok();
    world
        .pipe(
            &[],
            r#"{"operation":"profile","action":"delete","name":"a"}"#,
        )
        .ok();
    assert_eq!(names(&world), ["b"]);
}

#[test]
fn an_export_imports_as_the_same_login() {
    let world = logged_in();
    let requests = world.site.requests().len();
    let exported = world.call(&["profile", "export", "me", "./me.json"]).ok();
    world
        .call(&["profile", "import", "twin", exported.text("/output_file")])
        .ok();
    assert_eq!(world.site.requests().len(), requests);
    assert_logged_in(&world, "twin");
}

#[test]
fn a_profile_of_format_version_1_opens_whole() {
    let world = World::new("");
    fs::create_dir_all(stored(&world, "")).unwrap();
    let fixture = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/profile-v1");
    assert!(
        Command::new("cp")
            .args(["-R", fixture])
            .arg(stored(&world, "me"))
            .status()
            .unwrap()
            .success()
    );
    let steps = json!(["storage local get token", ["eval", READ_RECORD]]).to_string();
    // The site stands in for the fixture's origin as its proxy, so no fixed port is needed.
    let call = [
        "execute",
        "--url",
        "http://app.test/",
        "--proxy",
        &world.site.url(""),
        "--commands",
        &steps,
        "--profile",
        "me",
    ];
    for flags in [&["--read-only"][..], &[], &[]] {
        let run = world.call(&[&call, flags].concat()).ok();
        assert_eq!([run.value(0), run.value(1)], ["kept", "stored"]);
        assert!(
            world
                .site
                .request("GET http://app.test/ ")
                .contains("cookie: sid=ann")
        );
    }
}
