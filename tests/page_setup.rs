//! What a caller sets up for every page: init scripts, the clock, permissions and media.

use serde_json::json;

use crate::support::{Reply, World};

/// Reports `probe` from the page, a frame of another site and a popup, as each one starts.
fn everywhere(probe: &str) -> World {
    let report = format!("<script>hit(`${{location.pathname}} ${{{probe}}}`)</script>");
    let world = World::new(&format!(
        "{report}<iframe src=$CROSS/frame></iframe><button onclick=\"window.open('/popup')\">Open</button>"
    ));
    world.site.page("/frame", &report);
    world.site.page("/popup", &report);
    world
}

#[test]
fn init_scripts_run_first_and_in_order_in_every_document() {
    let world = everywhere("order");
    world.write("first.js", "\u{feff}window.order = 'a' // first\r\n");
    world.write("second.js", "order += 'b'; null.x");
    let flags = ["--init-script", "first.js", "--init-script", "second.js"];
    let steps = json!(["console error", "click button", "tab select 1", "get url"]);
    world
        .execute(steps, &[&flags[..], &["--codegen", "a.spec.js"]].concat())
        .ok()
        .has("/results/0/value/0/source", "second.js:1:");
    assert_eq!(world.site.hits(), ["/ ab", "/frame ab", "/popup ab"]);
    let test = world.read("output/a.spec.js");
    assert!(test.contains(r#"addInitScript({ path: "first.js" })"#));

    let snapshot = |flags: &[&str]| world.call(&[&["snapshot", &world.url()], flags].concat());
    snapshot(&["--init-script", "absent.js"])
        .fails("INVALID_REQUEST")
        .has("/error", "absent.js");
    for guardrail in ["--deny-command=eval", "--confirm=Pay"] {
        snapshot(&["--init-script", "first.js", guardrail]).fails("POLICY_DENIED");
    }
    assert_eq!(world.site.hits().len(), 3);
}

#[test]
fn the_clock_holds_in_frames_tabs_and_workers_and_keeps_running() {
    let world = everywhere("new Date().getFullYear()");
    let worker =
        "const year = () => postMessage(new Date().getFullYear()); year(); onmessage = year";
    world
        .site
        .route("/worker.js", Reply::of("text/javascript", worker));
    let forms = "[Date(), new Date(Date.now()), new (class extends Date {})(), new Intl.DateTimeFormat().format(), \
        new Date(performance.timeOrigin), globalThis.Temporal?.Now.plainDateISO() ?? 2031].every((it) => `${it}`.includes(2031)) \
        && new Date(0).getTime() === 0 && new Date().constructor === Date";
    let steps = json!([
        "set clock 2031-04-09T10:00:00Z",
        ["eval", forms],
        [
            "eval",
            "window.worker = new Worker('/worker.js'); new Promise((done) => worker.onmessage = ({data}) => done(data))"
        ],
        "set clock '1999-06-01 08:00'",
        [
            "eval",
            "worker.postMessage(0); new Promise((done) => worker.onmessage = ({data}) => done(data))"
        ],
        "reload",
        [
            "eval",
            "const then = Date.now(); setTimeout(() => document.title = Date.now() > then, 100); new Date().toISOString()"
        ],
        "get title",
        "click button",
        "tab select 1",
        "set clock now",
        "eval Date.now()",
    ]);
    let run = world
        .execute(steps, &["--timezone", "Asia/Tokyo"])
        .ok()
        .has("/results/6/value", "1999-05-31T23:0");
    assert_eq!(
        json!([1, 2, 4, 7].map(|step| run.value(step))),
        json!([true, 2031, 1999, "true"])
    );
    assert_eq!(
        world.site.hits()[2..],
        ["/ 1999", "/frame 1999", "/popup 1999"]
    );
    let behind = chrono::Utc::now().timestamp_millis() - run.value(11).as_i64().unwrap();
    assert!((0..86_400_000).contains(&behind), "{behind}");
}

#[test]
fn permissions_replace_earlier_ones_and_media_settings_add_up() {
    let granted = "(await Promise.all(['camera', 'microphone', 'geolocation', 'notifications', 'clipboard-write'] \
        .map(async (name) => (await navigator.permissions.query({name})).state == 'granted' ? name : []))).flat().join()";
    let media = "['(prefers-color-scheme: dark)', '(prefers-reduced-motion)', '(forced-colors)', 'print'] \
        .map((query) => +matchMedia(query).matches).join('')";
    let all = "camera microphone geolocation notifications clipboard-read clipboard-write midi midi-sysex \
        accelerometer gyroscope magnetometer background-sync local-fonts payment-handler screen-wake-lock storage-access";
    let world = World::new("");
    let steps = json!([
        format!("set permissions {all}"),
        "set geo 1 2",
        "set permissions camera,notifications",
        "set media reduced-motion forced-colors",
        "set media print",
        ["tab", "new", world.url()],
        ["eval", granted],
        ["eval", media],
        "set permissions",
        "set media screen no-forced-colors",
        ["eval", granted],
        ["eval", media],
    ]);
    let run = world.execute(steps, &["--color-scheme", "dark"]).ok();
    assert_eq!(
        [6, 7, 10, 11].map(|step| run.value(step)),
        [
            "camera,geolocation,notifications,clipboard-write",
            "1111",
            "geolocation,clipboard-write",
            "1100"
        ]
    );
}
