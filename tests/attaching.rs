//! `--cdp` and `--attach`: browsers that someone else started.

use std::io::{BufRead, BufReader, Lines};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};

use serde_json::{Value, json};

use crate::support::{World, full_browser};

/// A program that the test started. Dropping it kills its whole process group.
pub struct ProcessGroup(Child);

impl ProcessGroup {
    fn new(command: &mut Command) -> Self {
        Self(command.process_group(0).spawn().unwrap())
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        let _ = rustix::process::kill_process_group(
            rustix::process::Pid::from_child(&self.0),
            rustix::process::Signal::KILL,
        );
        let _ = self.0.wait();
    }
}

/// Returns what follows `marker` in the first line that contains it. Later lines are read and discarded, so that the
/// writer never blocks.
fn after(mut lines: Lines<impl BufRead + Send + 'static>, marker: &str) -> String {
    let found = lines
        .by_ref()
        .map_while(Result::ok)
        .find_map(|line| Some(line.split_once(marker)?.1.to_owned()));
    std::thread::spawn(move || lines.count());
    found.unwrap_or_else(|| panic!("no line has {marker:?}"))
}

/// Starts a browser with `/` open, and returns it with its DevTools WebSocket URL.
pub fn foreign_browser(world: &World, user_data: &str) -> (ProcessGroup, url::Url) {
    let quiet = "--headless --no-sandbox --disable-gpu --disable-background-networking --disable-component-update --no-first-run";
    let mut command = world.program(&full_browser());
    command.env("HOME", world.path(""));
    command.args(quiet.split(' ')).args([
        "--remote-debugging-port=0",
        &format!("--user-data-dir={user_data}"),
        "--window-size=700,900",
    ]);
    let mut browser =
        ProcessGroup::new(command.arg(crate::support::LOOPBACK_ONLY).arg(world.url()));
    let url = after(
        BufReader::new(browser.0.stderr.take().unwrap()).lines(),
        "DevTools listening on ",
    );
    world.site.await_hit("ready");
    (browser, url.parse().unwrap())
}

pub fn tabs(port: &str) -> Vec<Value> {
    let text = ureq::get(format!("http://127.0.0.1:{port}/json/list"))
        .config()
        .proxy(None)
        .build()
        .call()
        .unwrap()
        .body_mut()
        .read_to_string();
    let targets: Vec<Value> = serde_json::from_str(&text.unwrap()).unwrap();
    targets
        .iter()
        .filter(|target| target["type"] == "page")
        .map(|target| target["url"].clone())
        .collect()
}

const THEIRS: &str = "<title>Theirs</title><script>const plain = setTimeout; document.cookie = 'sid=ann'</script>
    <button onclick=hit(innerWidth)>Measure</button><iframe src=$CROSS/frame></iframe><iframe srcdoc='<button>Near</button>'></iframe>
    <script>(async () => { await fetch('/held'); hit(setTimeout === plain && !('browse:hooks' in window)) })()</script>";

#[test]
fn a_foreign_browser_is_used_and_left_as_it_was() {
    let world = World::new(THEIRS);
    let (release, held) = std::sync::mpsc::channel::<()>();
    let held = std::sync::Mutex::new(held);
    world.site.answer("/held", move |_| {
        let _ = held.lock().unwrap().recv();
        crate::support::Reply::text("")
    });
    world.site.page(
        "/frame",
        "<button onclick=hit('framed')>Far</button><script>hit('ready')</script>",
    );
    world.site.page("/other", "<h1>Other</h1>");
    let (_browser, socket) = foreign_browser(&world, "theirs");
    let port = socket.port().unwrap().to_string();
    for endpoint in [port.as_str(), socket.as_str()] {
        let run = world
            .linger(&[
                "execute",
                "--cdp",
                endpoint,
                "--commands",
                "snapshot -i\nclick @e1\nclick @e2",
            ])
            .ok();
        assert_eq!(
            run.text("/results/0/value")
                .lines()
                .map(str::trim)
                .collect::<Vec<_>>(),
            [
                "[@e1] [button] Measure",
                "[@e2] [button] Far",
                "[@e3] [button] Near"
            ]
        );
    }
    world
        .linger(&["scrape", &world.site.url("/other"), "--cdp", &port])
        .ok()
        .has("/snapshot", "Other");
    assert!(world.site.request("GET /other").contains("sid=ann"));
    world
        .in_session(&format!("open {} --cdp {port}", world.site.url("/other")))
        .ok();
    assert_eq!(
        world.in_session("tab list").ok().json["value"][0],
        json!({"index": 0, "url": world.url(), "title": "Theirs", "current": false})
    );
    world
        .in_session("tab select 0")
        .ok()
        .has("/title", "Theirs");
    world.in_session("close").ok();
    assert_eq!(tabs(&port), [world.url()]);
    drop(release);
    world.site.await_hit("true");
    assert_eq!(
        world.site.hits(),
        ["ready", "700", "framed", "700", "framed", "true"]
    );
}

#[test]
fn a_foreign_browsers_service_worker_goes_offline_and_obeys_routes() {
    use crate::service_workers::{STEPS, assert_obeyed, world_with_worker};
    let world = world_with_worker();
    let (_browser, socket) = foreign_browser(&world, "theirs");
    let steps = json!(STEPS).to_string();
    let run = world.linger(&["execute", "--cdp", socket.as_str(), "--commands", &steps]);
    assert_obeyed(&world, &run.ok());
}

#[test]
fn an_attached_session_ends_with_its_browser() {
    let world = World::new("<script>hit('ready')</script>");
    let (browser, socket) = foreign_browser(&world, "theirs");
    world.in_session(&format!("get url --cdp {socket}")).ok();
    drop(browser);
    world.assert_no_process();
    world
        .in_session("get url")
        .fails("SESSION_NOT_FOUND")
        .has("/error", "has exited");
}

#[test]
fn a_wrong_endpoint_or_an_unenforceable_rule_is_refused() {
    let world = World::new("");
    world.site.page("/json/version", "<h1>A shop</h1>");
    world
        .call(&["snapshot", "--cdp", &world.url()])
        .fails("BROWSER_NOT_FOUND")
        .has("/hint", "--remote-debugging-port");
    let socket = world.site.url("/?key=medlar").replace("http", "ws");
    assert!(
        !world
            .call(&["snapshot", "--cdp", &socket])
            .fails("BROWSER_NOT_FOUND")
            .stdout
            .contains("medlar")
    );
    world
        .call(&[
            "snapshot",
            "--cdp",
            &world.url(),
            "--allow-origin",
            "a.test",
        ])
        .fails("INVALID_REQUEST");
    world
        .call(&["-s", "s", "open", "--attach", "soon"])
        .fails("INVALID_REQUEST");
}

#[test]
fn a_failing_playwright_test_is_paused_inspected_and_resumed() {
    let world = World::new("");
    world.link_packages();
    for file in ["order.html", "pause/fixture.mjs", "pause/order.spec.mjs"] {
        world.write(
            file,
            std::fs::read(format!("{}/examples/{file}", env!("CARGO_MANIFEST_DIR"))).unwrap(),
        );
    }
    world.configure_playwright("pause");
    let mut test = ProcessGroup::new(
        world
            .program("node_modules/.bin/playwright")
            .arg("test")
            .env("PWPAUSE", "cli"),
    );
    let line = after(
        BufReader::new(test.0.stdout.take().unwrap()).lines(),
        "Look at it:   browse ",
    );
    let words: Vec<_> = line.split(' ').collect();
    let step = |step: &[&str]| world.linger(&[&words[..2], step].concat()).ok();
    assert!(
        world
            .read(step(&words[2..]).text("/snapshot_file"))
            .contains("[checkbox] Olives {checked}")
    );
    step(&["set", "geo", "59.9", "10.7"]);
    let ask = "navigator.permissions.query({name: 'geolocation'}).then(it => it.state)";
    step(&["eval", ask]).has("/value", "granted");
    step(&["fill", "[textbox] Name", "Ann"]);
    step(&["click", "[button] Submit order"]).has("/effects/announced", "Thanks, Ann");
    assert!(test.0.try_wait().unwrap().is_none());
    step(&["close"]);
    assert_eq!(test.0.wait().unwrap().code(), Some(1));
}
