//! The spellings of a request, and the shape of its result.

use serde_json::json;

use crate::support::{Reply, World};

const GARDEN: &str = "<title>Garden</title><h1>Seeds</h1><p>Sow in <b>spring</b>.<p hidden>Unseen</p><a href=/all>All seeds</a>";

#[test]
fn three_spellings_give_one_result() {
    let world = World::new(GARDEN);
    let request = json!({"operation": "scrape", "url": world.url(), "no_save": true, "viewport": {"width": 500, "height": 400}});
    let first = world.call(&["scrape", &world.url(), "--no-save"]).ok();
    assert_eq!(
        first.json["snapshot"],
        "[heading] Seeds {level=1}\n[text] Sow in spring.\n[@e1] [link] All seeds"
    );
    assert_eq!(
        first.json["stats"],
        json!({"url": world.url(), "title": "Garden", "status": 200, "element_count": 3, "interactive_count": 1})
    );
    assert_eq!(
        world
            .call(&["--no-save", "--url", &world.url(), "--operation", "scrape"])
            .json,
        first.json
    );
    assert_eq!(world.pipe(&[], request.to_string()).json, first.json);
    assert!(!world.path("output").exists());
}

#[test]
fn steps_come_from_a_json_request_and_from_files_as_saved() {
    let world = World::new("<input id=t><button onclick=hit(t.value)>Send</button>");
    let request = json!({"operation": "execute", "url": world.url(), "commands": [["fill", "#t", 7], {"cmd": "click", "args": ["button"], "id": "go"}]});
    assert_eq!(
        world.pipe(&[], request.to_string()).ok().json["results"][1]["id"],
        "go"
    );
    let utf16: Vec<u8> = "\u{feff}# note\r\n\r\nfill #t 'é -i'\r\nclick button\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    world
        .call(&[
            "execute",
            &world.url(),
            "--commands-file",
            &world.write("steps.txt", utf16),
        ])
        .ok();
    assert_eq!(world.site.hits(), ["7", "é -i"]);
}

#[test]
fn a_flag_beats_its_variable() {
    let world = World::new("<script>hit(innerWidth)</script>");
    for flags in [&[][..], &["--viewport", "700x400"]] {
        let mut command = world.command(&[&["scrape", &world.url()], flags].concat());
        world
            .finish(
                command
                    .env("BROWSE_VIEWPORT", "600x400")
                    .env("BROWSE_NO_SAVE", "1")
                    .env("BROWSE_FAIL", "false"),
            )
            .ok();
    }
    assert_eq!(world.site.hits(), ["600", "700"]);
    assert!(!world.path("output").exists());
    world
        .finish(
            world
                .command(&["scrape", &world.url()])
                .env("BROWSE_TIMEOUT", "soon"),
        )
        .fails("INVALID_REQUEST")
        .has("/error", "BROWSE_TIMEOUT");
}

#[test]
fn a_wrong_request_is_named_and_starts_no_browser() {
    let world = World::new("");
    let spy = world.write("spy", "#!/bin/sh\ntouch started\n");
    let refused = |args: &[&str], stdin: &str| {
        world
            .pipe(&[args, &["--browser-path", &spy]].concat(), stdin)
            .fails("INVALID_REQUEST")
    };
    refused(&[], "").has("/error", "no operation");
    refused(&["scrape"], "").has("/error", "URL");
    refused(&["scrap", "a.test"], "").has("/error", "did you mean \"scrape\"");
    refused(&["scrape", "a.test", "--viewport", "big"], "").has("/error", "WIDTHxHEIGHT");
    refused(&["scrape", "./missing.html"], "").has("/error", "no file");
    refused(&["screenshot", "a.test", "--output", "a.gif"], "").has("/error", ".png");
    refused(&[], r#"{"operation":"scrape","url":"a.test","time_out":1}"#)
        .has("/error", "did you mean \"timeout\"");
    refused(
        &[],
        r#"{"operation":"scrape","url":"a.test","headed":"yes"}"#,
    )
    .has("/error", "true or false");
    refused(&["execute"], "get url\nclcik #a")
        .has("/error", "line 2")
        .has("/step", "1");
    refused(&["execute"], &"get url\n".repeat(10_001)).has("/error", "limit");
    refused(&["execute"], &"x".repeat(17 << 20)).has("/error", "16 MiB");
    refused(
        &["execute"],
        &format!("{}{}", "[".repeat(65), "]".repeat(65)),
    )
    .has("/error", "nested");
    refused(&["execute", "--commands-file", "missing.txt"], "").has("/error", "missing.txt");
    assert!(
        !refused(
            &[
                "scrape",
                "a.test",
                "--proxy",
                "ftp://ann:dummy-quince@a.test"
            ],
            ""
        )
        .stdout
        .contains("quince")
    );
    assert!(!world.path("started").exists());
}

#[test]
fn a_chain_stops_except_after_a_wait_or_an_optional_step() {
    let world = World::new("<button onclick=hit('go')>Go</button>");
    let never = |cmd: &str, optional| json!({"cmd": cmd, "args": ["#never"], "timeout": 1000, "optional": optional, "default": 5});
    let run = world.execute(
        json!([
            never("click", true),
            never("wait", false),
            "click button",
            never("click", false),
            "click button"
        ]),
        &[],
    );
    let run = run.fails("TIMEOUT");
    assert_eq!(
        (&run.json["step"], &run.json["operation"], run.value(0)),
        (&json!(1), &json!("wait"), &json!(5))
    );
    assert_eq!(run.json["results"].as_array().unwrap().len(), 4);
    assert_eq!(world.site.hits(), ["go"]);
}

#[test]
fn open_after_close_starts_afresh() {
    let world = World::new(
        "<script>hit(document.cookie);document.cookie='seen=1'</script><button>Go</button>",
    );
    let open = format!("open {}", world.url());
    let run = world
        .steps(&["snapshot", "reload", "close", &open, "snapshot"])
        .ok();
    assert_eq!(world.site.hits(), ["", "seen=1", ""]);
    assert_eq!(run.value(4), "[@e1] [button] Go");
}

#[test]
fn max_chars_is_shared_by_all_steps_and_the_file_keeps_the_full_text() {
    let world = World::new(
        "<h1>Short</h1><script>for(let i=0;i<500;i++)document.write(`<p>Line ${i} end`)</script>",
    );
    let run = world
        .execute(
            json!(["get text h1", "snapshot", "get text p --all"]),
            &["--max-chars", "300"],
        )
        .ok();
    assert_eq!(run.value(0), "Short");
    assert!(run.text("/results/1/value").ends_with(" end"));
    assert_eq!(
        run.json["truncated"]["shown"],
        5 + run.text("/results/1/value").len()
    );
    assert!(run.json["truncated"]["shown"].as_u64() <= Some(300));
    assert_eq!(run.value(2).as_array().unwrap().len(), 500);
    assert!(
        world
            .read(run.text("/truncated/file"))
            .contains("[text] Line 499 end")
    );
}

#[test]
fn text_and_html_formats_take_a_selector() {
    let world = World::new(GARDEN);
    assert_eq!(
        world
            .call(&["scrape", &world.url(), "--format", "text"])
            .ok()
            .json["content"],
        "Seeds\n\nSow in spring.\n\nAll seeds"
    );
    assert_eq!(
        world
            .call(&[
                "scrape",
                &world.url(),
                "--format",
                "html",
                "--selector",
                "b"
            ])
            .ok()
            .json["content"],
        "<b>spring</b>"
    );
}

#[test]
fn an_error_status_warns_unless_asked_to_fail() {
    let world = World::new("");
    world
        .site
        .route("/gone", Reply::html("<h1>No such shelf</h1>").status(404));
    world.site.route("/empty", Reply::text("").status(503));
    let [gone, empty] = ["/gone", "/empty"].map(|path| world.site.url(path));
    world
        .call(&["scrape", &gone])
        .ok()
        .has("/warnings", "404")
        .has("/snapshot", "No such shelf");
    world
        .call(&["scrape", &empty])
        .ok()
        .has("/stats/status", "503");
    world
        .call(&["scrape", &gone, "--fail"])
        .fails("HTTP_ERROR")
        .has("/status", "404");
}

#[test]
fn wait_for_and_wait_until_decide_when_the_page_is_read() {
    let world = World::new(
        "<p>Shell<script>setTimeout(()=>document.body.innerHTML='<h1>Late</h1>',900)</script><img src=/never>",
    );
    world.site.route("/never", Reply::never());
    let run = world
        .call(&[
            "scrape",
            &world.url(),
            "--wait-until",
            "domcontentloaded",
            "--wait-for",
            "h1",
        ])
        .ok()
        .has("/snapshot", "Late");
    assert_eq!(run.json.get("warnings"), None);
    world.site.page("/stuck", "<img src=/never>");
    world
        .call(&[
            "scrape",
            &world.site.url("/stuck"),
            "--wait-until",
            "load",
            "--navigation-timeout",
            "1500",
        ])
        .fails("TIMEOUT");
}

#[test]
fn a_typed_password_is_in_nothing_printed_or_saved() {
    let world = World::new("<form action=/in><input name=p type=password></form>");
    let run = world
        .steps(&[
            "fill input 'dummy sloe&berry'",
            "get value input",
            "press Enter",
            "get url",
            "snapshot --urls --filename page.txt",
        ])
        .ok();
    world.site.request("GET /in?p=dummy+sloe%26berry ");
    assert_eq!(
        (run.value(1), run.value(3)),
        (&json!("***"), &json!(world.site.url("/in?p=***")))
    );
    assert!(!run.stdout.contains("sloe") && !world.read(run.text("/output_file")).contains("sloe"));
}

#[test]
fn an_output_folder_that_cannot_be_written_fails_before_any_step() {
    let world = World::new("");
    world.write("taken", "a file");
    world
        .execute(json!(["get url"]), &["--output-dir", "taken/sub"])
        .fails("IO_ERROR")
        .has("/error", "taken/sub");
    assert_eq!(world.site.requests(), [""; 0]);
}

#[test]
fn a_step_after_close_does_not_pass_on_a_blank_page() {
    World::new("<title>Open</title>")
        .steps(&["close", "get title"])
        .fails("ACTION_FAILED")
        .has("/hint", "open");
}

#[test]
fn the_fail_flag_also_applies_to_the_page_that_a_click_opens() {
    let world = World::new("<a href=/bad>Go</a>");
    world.site.route(
        "/bad",
        Reply::html("<button onclick=hit(1)>Retry</button>").status(500),
    );
    for steps in [json!(["click a"]), json!(["click a", "click button"])] {
        world
            .execute(steps, &["--fail"])
            .fails("HTTP_ERROR")
            .has("/status", "500");
    }
    assert_eq!(world.site.hits(), [""; 0]);
}

#[test]
fn a_password_stays_hidden_when_typed_in_parts_or_shown() {
    let world = World::new(
        "<form action=/in><input id=a name=a type=password><input id=b type=password><input name=matches hidden></form>
        <button onclick=\"b.type='text'\">Show</button>",
    );
    let run = world
        .steps(&[
            "fill #b zq7",
            "click button",
            "snapshot",
            "type #a dummy",
            "type #a -tamarind",
            "eval a.form.submit()",
            "get url",
        ])
        .ok();
    world.site.request("GET /in?a=dummy-tamarind");
    assert!(
        !run.stdout.contains("zq7") && !run.stdout.contains("dummy"),
        "{}",
        run.stdout
    );
}
