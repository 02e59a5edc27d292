//! HAR files, traces and videos, each validated by a third-party program.

use std::fs::File;
use std::io::Read;

use serde_json::{Value, json};

use crate::support::{Reply, Run, World, signal};

const MODULES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/node_modules");

const FORM: &str = "<h1>Order</h1><form method=post action=/save><input name=city id=city><input name=pin id=pin type=password>
    <button onclick=\"console.warn('saving', city.value); setTimeout(() => null.x); return ready\">Save</button></form>
    <script>ready = false</script>";

#[track_caller]
fn run_tool(world: &World, program: &str, args: &[&str]) -> Run {
    let started = world
        .program(program)
        .args(args)
        .env("NODE_PATH", MODULES)
        .spawn();
    let run = Run::of(
        started.unwrap_or_else(|cause| panic!("{program}, which scripts/test installs: {cause}")),
    );
    assert_eq!(run.status, Some(0), "{}\n{}", run.stdout, run.stderr);
    run
}

/// Checks a file against `har-schema`, and returns its entries.
#[track_caller]
fn valid_har(world: &World, file: &str) -> Vec<Value> {
    let script = "const ajv = new (require('ajv'))({allErrors: true, format: 'full'});
        ajv.addMetaSchema(require('ajv/lib/refs/json-schema-draft-06.json')).addSchema(Object.values(require('har-schema')));
        ajv.validate('har.json', JSON.parse(require('fs').readFileSync(process.argv[1])));
        console.log(JSON.stringify(ajv.errors ?? []))";
    assert_eq!(
        run_tool(world, "node", &["-e", script, file]).json,
        json!([])
    );
    let har: Value = serde_json::from_str(&world.read(file)).unwrap();
    har["log"]["entries"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|entry| entry["_resourceType"] != "other")
        .cloned()
        .collect()
}

#[track_caller]
fn playwright_trace(world: &World, args: &[&str]) -> String {
    run_tool(
        world,
        "node",
        &[
            &[&format!("{MODULES}/playwright-core/cli.js"), "trace"],
            args,
        ]
        .concat(),
    )
    .stdout
}

/// Returns all the text in a trace, without its pictures.
pub fn trace_text(world: &World, file: &str) -> String {
    let mut zip = zip::ZipArchive::new(File::open(world.path(file)).unwrap()).unwrap();
    let mut all = String::new();
    for index in 0..zip.len() {
        let mut content = Vec::new();
        zip.by_index(index)
            .unwrap()
            .read_to_end(&mut content)
            .unwrap();
        all.extend(String::from_utf8(content));
    }
    all
}

/// Checks that `ffprobe` decodes at least one frame of a video, and returns its size.
#[track_caller]
pub fn video_size(world: &World, file: &str) -> Value {
    let probed = run_tool(
        world,
        "ffprobe",
        &[
            "-v",
            "error",
            "-count_frames",
            "-show_streams",
            "-of",
            "json",
            file,
        ],
    );
    assert!(
        probed
            .text("/streams/0/nb_read_frames")
            .parse::<u32>()
            .unwrap()
            > 0
    );
    json!([
        probed.json["streams"][0]["width"],
        probed.json["streams"][0]["height"]
    ])
}

#[test]
fn a_har_is_valid_and_has_no_credentials() {
    let world = World::new(FORM);
    world.site.route(
        "/save",
        Reply::redirect("/done?tags[]=a|b").header("Set-Cookie", "sid=rhubarb; Path=/"),
    );
    world.site.page(
        "/done",
        "<p>dummy-turnip, dummy-parsnip</p><script>fetch('/bytes').then(r => r.blob()).then(() => fetch('/cut'))</script>",
    );
    world
        .site
        .route("/bytes", Reply::of("application/octet-stream", [0, 255, 1]));
    let steps = json!([
        "route **/cut --abort",
        "har start first.har",
        "fill #city {{secret.CITY}}",
        "fill #pin dummy-parsnip",
        "eval ready=true",
        "click button",
        "har stop second.har",
    ]);
    let flags = [
        "--secret",
        "CITY",
        "--header",
        "Authorization: Basic rhubarb",
    ];
    let mut call = world.command(&[
        "execute",
        "--url",
        &world.url(),
        "--commands",
        &steps.to_string(),
    ]);
    let run = world
        .finish(call.args(flags).env("CITY", "dummy-turnip"))
        .ok();
    assert_eq!(run.text("/results/6/file"), "output/second.har");
    assert!(!world.path("output/first.har").exists() && run.json["recordings"].is_null());

    let entries = valid_har(&world, "output/second.har");
    assert_eq!(
        entries
            .iter()
            .map(|entry| &entry["response"]["status"])
            .collect::<Vec<_>>(),
        [302, 200, 200, 0]
    );
    assert_eq!(
        entries[0]["request"]["postData"]["text"],
        "city={{secret.CITY}}&pin=***"
    );
    assert_eq!(entries[0]["response"]["redirectURL"], "/done?tags[]=a|b");
    assert_eq!(
        entries[1]["request"]["cookies"],
        json!([{"name": "sid", "value": "***"}])
    );
    assert_eq!(
        entries[1]["request"]["queryString"],
        json!([{"name": "tags[]", "value": "a|b"}])
    );
    assert!(
        entries[1]["response"]["content"]["text"]
            .as_str()
            .unwrap()
            .contains("<p>{{secret.CITY}}, ***</p>")
    );
    assert_eq!(
        [
            &entries[2]["response"]["content"]["text"],
            &entries[2]["response"]["content"]["encoding"]
        ],
        ["AP8B", "base64"]
    );
    let text = world.read("output/second.har");
    assert!(
        !["rhubarb", "turnip", "parsnip"]
            .iter()
            .any(|secret| text.contains(secret)),
        "{text}"
    );
}

#[test]
fn playwright_reads_a_traces_steps_frames_console_and_network() {
    let world = World::new(FORM);
    let steps = [
        "trace start t.zip",
        "reload",
        "click button",
        "wait --fn 'new Promise(done => setTimeout(done, 0, true))'",
        "click #gone",
    ];
    let run = world.steps_until_timeout(&steps).fails("TARGET_NOT_FOUND");
    assert_eq!(run.json["recordings"], json!(["output/t.zip"]));
    playwright_trace(&world, &["open", "output/t.zip"]);
    let shows = |command: &str, wanted: &[&str]| {
        let shown = playwright_trace(&world, &[command]);
        for text in wanted {
            assert!(shown.contains(text), "no {text:?} in {shown}");
        }
    };
    shows("actions", &["click button"]);
    shows("errors", &["#gone"]);
    shows("console", &["saving", "Cannot read properties of null"]);
    shows("requests", &["200"]);
    playwright_trace(&world, &["screenshot", "4", "-o", "frame.jpeg"]);
    assert_eq!(
        imagesize::size(world.path("frame.jpeg")).unwrap().width,
        1280
    );
}

#[test]
fn a_trace_omits_form_values_unless_asked() {
    let world = World::new(FORM);
    world.site.answer("/save", |request| {
        Reply::text(request.lines().next().unwrap())
    });
    for (start, kept) in [("trace start", false), ("trace start --values", true)] {
        let fills = [
            "fill #city Timbuktu",
            "fill #pin dummy-parsnip",
            "cookies set sid rhubarb",
        ];
        world
            .steps(&[
                start,
                fills[0],
                fills[1],
                fills[2],
                "eval ready=true",
                "click button",
                "trace stop t.zip",
            ])
            .ok();
        let text = trace_text(&world, "output/t.zip");
        assert!(
            text.contains("POST /save") && !text.contains("parsnip") && !text.contains("rhubarb"),
            "{text}"
        );
        for place in [
            "#city Timbuktu",
            "saving Timbuktu",
            "\"city=Timbuktu",
            "/save city=Timbuktu",
            "Timbuktu",
        ] {
            assert_eq!(text.contains(place), kept, "{place} in {text}");
        }
    }
}

#[test]
fn a_video_has_the_viewports_size_even_of_a_still_page() {
    let world = World::new(FORM);
    let run = world
        .execute(
            json!(["video start", "video stop", "tab list"]),
            &["--viewport", "1000x640"],
        )
        .ok();
    assert_eq!(
        video_size(&world, run.text("/results/1/file")),
        json!([1000, 640])
    );
    assert_eq!(run.value(2).as_array().unwrap().len(), 1);
}

#[test]
fn a_video_outlives_its_tab() {
    let world = World::new(FORM);
    world
        .execute(
            json!([
                "video start v.mp4",
                "fill #city Oslo",
                "tab close",
                "video stop"
            ]),
            &["--viewport", "640x480"],
        )
        .ok();
    assert_eq!(video_size(&world, "output/v.mp4"), json!([640, 480]));
}

#[test]
fn every_running_recording_is_saved_when_a_chain_fails() {
    let world = World::new(FORM);
    let open = format!("open {}", world.site.cross_url("/next"));
    let steps = json!([
        "har start",
        "trace start",
        "video start",
        open,
        "eval null.x"
    ]);
    let run = world
        .execute(steps, &["--viewport", "640x480"])
        .fails("SCRIPT_ERROR");
    assert_eq!(
        valid_har(&world, run.text("/recordings/0"))[0]["request"]["url"],
        world.site.cross_url("/next")
    );
    assert!(trace_text(&world, run.text("/recordings/1")).contains("screencast-frame"));
    assert_eq!(
        video_size(&world, run.text("/recordings/2")),
        json!([640, 480])
    );
}

#[test]
fn an_interrupted_call_saves_its_recording() {
    let world = World::new(FORM);
    let steps = json!([
        "har start i.har",
        "reload",
        "eval hit(`waiting`)",
        "wait 600000"
    ])
    .to_string();
    let call = world
        .command(&["execute", "--url", &world.url(), "--commands", &steps])
        .spawn()
        .unwrap();
    world.site.await_hit("waiting");
    signal(call.id(), "INT");
    assert_eq!(Run::of(call).json["code"], "INTERRUPTED");
    assert_eq!(
        valid_har(&world, "output/i.har")[0]["request"]["url"],
        world.url()
    );
    world.assert_clean();
}

#[test]
fn starts_and_stops_must_pair() {
    let world = World::new(FORM);
    for medium in ["har", "trace", "video"] {
        world
            .steps(&[&format!("{medium} stop")])
            .fails("ACTION_FAILED")
            .has("/hint", &format!("{medium} start"));
    }
    let run = world
        .steps(&[
            "har start a.har",
            "har stop",
            "har start b.har",
            "har start",
        ])
        .fails("ACTION_FAILED");
    assert_eq!(
        [run.text("/results/1/file"), run.text("/recordings/0")],
        ["output/a.har", "output/b.har"]
    );
    run.has("/error", "already");
}

#[test]
fn a_recording_that_cannot_be_written_fails_the_call_and_spares_the_others() {
    let world = World::new(FORM);
    world.write("output/taken", "");
    world
        .steps(&["trace start taken/t.zip", "har start a.har", "reload"])
        .fails("IO_ERROR")
        .has("/warnings", "output/a.har");
    assert_eq!(valid_har(&world, "output/a.har").len(), 1);
}

#[test]
fn a_credential_in_an_encoded_url_is_masked() {
    let world = World::new(
        "<script>go = () => fetch('/redir?to=' + encodeURIComponent('/y?access_token=rhubarb&n=1'))</script>",
    );
    let run = world
        .steps(&[
            "har start a.har",
            "trace start t.zip",
            "eval go().then(()=>0)",
            "requests **/redir*",
        ])
        .ok();
    assert!(world.site.request("GET /redir").contains("rhubarb"));
    assert_eq!(
        valid_har(&world, "output/a.har")[0]["request"]["queryString"][0]["value"],
        "/y?access_token=***&n=1"
    );
    for text in [
        run.stdout,
        world.read("output/a.har"),
        trace_text(&world, "output/t.zip"),
    ] {
        assert!(
            text.contains("access_token%3D***%26n%3D1") && !text.contains("rhubarb"),
            "{text}"
        );
    }
}

#[test]
fn text_in_another_encoding_is_read_and_masked() {
    let world = World::new("<link rel=icon href=data:,><input type=password>");
    let wide: Vec<_> = "\u{feff}{\"token\":\"rhubarb\"}"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    world.site.route(
        "/1",
        Reply::of("text/html", *b"<meta charset=shift_jis>\x93\xfa\x96\x7b"),
    );
    world.site.route(
        "/2",
        Reply::of(
            "text/plain; charset=windows-1252",
            *b"caf\xe9 \x805 cr\xe8me-fra\xeeche",
        ),
    );
    world.site.route("/3", Reply::of("application/json", wide));
    world.site.route("/4", Reply::of("text/plain", *b"caf\xe9"));
    let fetch = "eval 'for (const n of `1234`) await (await fetch(n)).blob()'";
    let steps = [
        "fill input crème-fraîche",
        "har start a.har",
        fetch,
        "request 2",
        "request 3",
        "request 4",
        "request 5",
    ];
    let (run, entries) = (world.steps(&steps).ok(), valid_har(&world, "output/a.har"));
    for (index, text) in [
        "<meta charset=shift_jis>日本",
        "café €5 ***",
        r#"{"token":"***"}"#,
        "caf\u{fffd}",
    ]
    .into_iter()
    .enumerate()
    {
        let (shown, content) = (
            &run.value(3 + index)["response"],
            &entries[index]["response"]["content"],
        );
        assert_eq!([&shown["body"], &content["text"]], [text; 2]);
        assert_eq!(
            [
                shown["body_omitted"].is_string(),
                content["comment"].is_string()
            ],
            [index == 3; 2]
        );
    }
}

#[test]
fn a_file_name_is_relative_to_the_call_that_gave_it() {
    let world = World::new(FORM);
    world.write("sub/here", "");
    world.in_session("open $URL").ok();
    Run::of(
        world
            .command(&["-s", "s", "har", "start", "a.har"])
            .current_dir(world.path("sub"))
            .spawn()
            .unwrap(),
    )
    .ok();
    world.in_session("reload").ok();
    assert_eq!(
        world.in_session("har stop").ok().json["file"],
        json!(world.path("sub/output/a.har"))
    );
    assert_eq!(valid_har(&world, "sub/output/a.har").len(), 1);
    world
        .in_session("video start w.webm")
        .ok()
        .has("/warnings", "always MP4");
}

#[test]
fn a_recording_outlasts_a_file_that_cannot_be_written() {
    let world = World::new(FORM);
    world.write("output/taken", "");
    let failing = json!({"cmd": "trace stop taken/t.zip", "optional": true});
    let steps = json!([
        "trace start",
        "har start taken/a.har",
        "reload",
        failing,
        "trace stop t.zip",
        "har stop"
    ]);
    let run = world
        .execute(steps, &[])
        .fails("IO_ERROR")
        .has("/results/3/code", "IO_ERROR");
    assert!(trace_text(&world, "output/t.zip").contains("reload"));
    assert_eq!(valid_har(&world, run.text("/recordings/0")).len(), 1);
    world
        .steps(&["har start taken/a.har"])
        .fails("IO_ERROR")
        .has("/warnings", "output/browser_har_");
}

#[test]
fn a_page_stays_offline_after_its_video() {
    let run = World::new(FORM)
        .steps(&[
            "set offline on",
            "video start",
            "video stop",
            "eval navigator.onLine",
        ])
        .ok();
    assert_eq!(run.value(3), false);
}
