//! A stored login survives an older browser, a full disk and a thousand origins.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::profiles::READ_RECORD;
use crate::support::{Reply, World};

const ME: &[&str] = &["--profile", "me"];

const WRITE_RECORD: &str = "new Promise((done) => { const opening = indexedDB.open('app');
    opening.onupgradeneeded = () => opening.result.createObjectStore('keys').put('kept', 'key');
    opening.onsuccess = () => done() })";

/// A stand-in for a browser of version 100. It answers the first command, and waits to be killed.
const OLD_BROWSER: &str = r#"#!/usr/bin/env python3
import json, os, time
command = json.loads(os.read(3, 4096).split(b"\0")[0])
version = {"product": "HeadlessChrome/100.0.1.2", "userAgent": "", "protocolVersion": "1.3"}
os.write(4, json.dumps({"id": command["id"], "result": version}).encode() + b"\0")
time.sleep(60)
"#;

fn set_browser_version(world: &World, version: u32) {
    let path = "../home/profiles/me/profile.json";
    let mut record: Value = serde_json::from_str(&world.read(path)).unwrap();
    assert!(record["browser_version"].as_u64().unwrap() > 100);
    record["browser_version"] = json!(version);
    world.write(path, record.to_string());
}

#[test]
fn an_older_browser_is_kept_away_from_a_profiles_databases() {
    let world = World::new("<h1>Home</h1>");
    world.call(&["profile", "create", "me"]).ok();
    world.execute(json!(["get title"]), ME).ok();

    // Without a database there is nothing to lose.
    set_browser_version(&world, 9999);
    world.execute(json!([["eval", WRITE_RECORD]]), ME).ok();

    // The shell that `browse install` left is passed over for the system's newer browser.
    let old = "../home/browsers/100.0.1.2/chrome-headless-shell";
    world.write(old, OLD_BROWSER);
    fs::set_permissions(world.path(old), fs::Permissions::from_mode(0o755)).unwrap();
    let run = world.execute(json!([["eval", READ_RECORD]]), ME).ok();
    assert_eq!(run.value(0), "kept");
    fs::remove_file(world.path(old)).unwrap();

    set_browser_version(&world, 9999);
    let requests = world.site.requests().len();
    world
        .execute(json!(["get title"]), ME)
        .fails("LAUNCH_FAILED")
        .has("/error", "used by browser version 9999")
        .has("/hint", "browse install");
    assert_eq!(world.site.requests().len(), requests);
    world
        .execute(json!(["get title"]), &["--profile", "me", "--read-only"])
        .ok()
        .has("/warnings/0", "IndexedDB");
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_fails_the_run_that_lost_storage_and_keeps_the_next_from_starting() {
    // The profile is on a small disk of its own, and the page stores more than is left on it.
    let world = World::new("<h1>Home</h1>");
    let script = r#"
        mkdir -p "$BROWSE_HOME" && mount -t tmpfs -o size=6m none "$BROWSE_HOME" || exit
        run() { "$0" execute --no-save --profile me --url "$1" --commands "$2"; }
        "$0" profile create me > /dev/null
        run "$1" '["storage local set token kept"]' > /dev/null
        free=$(df -k --output=avail "$BROWSE_HOME" | tail -1)
        head -c $(((free - 1500) * 1024)) /dev/zero > "$BROWSE_HOME/filler"
        run "$1" '[["eval", "localStorage.big = Array.from({length: 200000}, Math.random).join(); 1"]]' > lost.json
        run "$1" '["get title"]' > refused.json
        rm "$BROWSE_HOME/filler"
        run "$1" '["storage local get token"]'"#;
    let browse = env!("CARGO_BIN_EXE_browse");
    let mut command = world.program("unshare");
    command.args(["-rm", "sh", "-c", script, browse, &world.url()]);
    assert_eq!(world.finish(&mut command).ok().value(0), "kept");
    for (file, cause) in [("lost.json", "may be lost"), ("refused.json", "not opened")] {
        let result: Value = serde_json::from_str(&world.read(file)).unwrap();
        assert_eq!(result["code"], "IO_ERROR", "{result}");
        let error = result["error"].as_str().unwrap();
        assert!(
            error.contains(cause) && error.contains("No space"),
            "{error}"
        );
    }
}

/// Returns a world whose page reports its token as it loads, and a state file with a token for each
/// of the site's two origins and for a thousand others.
fn many_origins() -> (World, Value) {
    let world = World::new("<script>hit('token=' + localStorage.token)</script>");
    let mut origins = vec![world.site.url(""), world.site.cross_url("")];
    origins.extend((0..1000).map(|index| format!("https://site{index}.test")));
    origins.sort();
    let entry = |origin: &String| {
        let items = [("__proto__", "é"), ("token", origin), ("名", "😀")];
        let items = items.map(|(name, value)| json!({"name": name, "value": value}));
        json!({"origin": origin, "localStorage": items})
    };
    let origins = Value::from_iter(origins.iter().map(entry));
    world.write("many.json", json!({"origins": origins}).to_string());
    (world, origins)
}

fn origins_in(world: &World, file: &str) -> Value {
    serde_json::from_str::<Value>(&world.read(file)).unwrap()["origins"].take()
}

#[test]
fn an_origin_has_its_storage_before_its_first_script_however_it_is_reached() {
    let (world, origins) = many_origins();
    let (own, other) = (world.site.url(""), world.site.cross_url(""));
    world.site.route("/away", Reply::redirect(&other));
    let steps = json!([
        "storage local set token changed",
        ["open", world.site.url("/away")],
        ["open", own],
        ["storage", "local", "set", "token", own],
        "tab list",
        "state save again.json"
    ]);
    let run = world.execute(steps, &["--state", "many.json"]).ok();
    assert_eq!(
        world.site.hits(),
        [&own, &other, "changed"].map(|token| format!("token={token}"))
    );
    assert_eq!(run.value(4).as_array().unwrap().len(), 1);
    assert_eq!(origins_in(&world, "output/again.json"), origins);
}

#[test]
fn a_profile_takes_and_gives_back_a_thousand_origins() {
    let (world, origins) = many_origins();
    let (own, other) = (world.site.url(""), world.site.cross_url(""));
    world.call(&["profile", "import", "me", "many.json"]).ok();
    world.execute(json!(["get title"]), ME).ok();

    // The site's own origin is now read from the browser's files, and no tab visits it.
    let mut export = world.command(&["profile", "export", "me", "out.json"]);
    let run = world.finish(export.env("BROWSE_LOG", "cdp")).ok();
    assert!(run.stderr.contains("Browser.getVersion") && !run.stderr.contains("Page.navigate"));
    assert_eq!(origins_in(&world, "output/out.json"), origins);

    // What a page removes does not come back from the import.
    world.execute(json!(["storage local clear"]), ME).ok();
    world.write("urls.txt", format!("{own}\n{other}\n"));
    let list = [
        "scrape",
        "--urls",
        "urls.txt",
        "--profile",
        "me",
        "--jobs",
        "1",
    ];
    assert!(world.command(&list).output().unwrap().status.success());
    assert_eq!(
        world.site.hits(),
        [&own, &own, "undefined", &other].map(|token| format!("token={token}"))
    );
}
