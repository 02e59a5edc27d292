//! What pages are told about the device, the place and the network, in every frame and tab.

use serde_json::json;

use crate::support::{Reply, World};

const FRAMED: &str = "<meta name=viewport content='width=device-width'><iframe src=$CROSS/frame></iframe><a href=/popup target=_blank>More</a>";

/// `ann:s3cret pw`
const BASIC: &str = "Basic YW5uOnMzY3JldCBwdw==";

#[test]
fn flags_hold_in_frames_popups_and_new_tabs() {
    let world = World::new(FRAMED);
    let probe = "[navigator.userAgent, navigator.language, (1234.5).toLocaleString(), new Date(0).getHours(),
        matchMedia('(prefers-color-scheme: dark)').matches, devicePixelRatio]";
    let worker = "new Promise(done => new Worker(URL.createObjectURL(new Blob([
        'postMessage([navigator.userAgent, navigator.language, (1234.5).toLocaleString(), new Date(0).getHours()])']))).onmessage = e => done(e.data))";
    let steps = json!([
        ["eval", probe],
        ["eval", probe, "iframe >> body"],
        ["eval", worker],
        "click a",
        "tab select 1",
        ["eval", probe],
        ["tab", "new", world.site.cross_url("/tab")],
        ["eval", probe],
        "eval [innerWidth,innerHeight]"
    ]);
    let flags = "--user-agent Probe/1 --locale de-DE --timezone Asia/Tokyo --color-scheme dark --scale 2 --viewport 500x400 --header X-Team:blue";
    let run = world
        .execute(steps, &flags.split(' ').collect::<Vec<_>>())
        .ok();
    for step in [0, 1, 5, 7] {
        assert_eq!(
            run.value(step),
            &json!(["Probe/1", "de-DE", "1.234,5", 9, true, 2]),
            "step {step}"
        );
    }
    assert_eq!(run.value(2), &json!(["Probe/1", "de-DE", "1.234,5", 9]));
    assert_eq!(run.value(8), &json!([500, 400]));
    for path in ["/", "/frame", "/tab", "/popup"] {
        let request = world.site.request(&format!("GET {path} "));
        assert!(
            [
                "user-agent: Probe/1",
                "accept-language: de-DE",
                "x-team: blue"
            ]
            .iter()
            .all(|it| request.contains(it)),
            "{request}"
        );
    }
}

#[test]
fn a_device_has_its_screen_touch_and_agent_until_another_is_set() {
    let world = World::new(FRAMED);
    let probe = "[screen.width, devicePixelRatio, navigator.maxTouchPoints > 0, matchMedia('(pointer: coarse)').matches, /Android/.test(navigator.userAgent)]";
    let steps = json!([
        ["eval", probe],
        ["eval", probe, "iframe >> body"],
        "eval [innerWidth,navigator.userAgentData.mobile,navigator.userAgentData.platform]",
        "set device 'desktop chrome'",
        "reload",
        ["eval", probe],
        "set device 'iPhone 15 landscape'",
        "eval [innerWidth,screen.orientation.type,navigator.platform]"
    ]);
    let run = world.execute(steps, &["--device", "Pixel 7"]).ok();
    assert_eq!(
        [run.value(0), run.value(1)],
        [&json!([412, 2.625, true, true, true]); 2]
    );
    assert_eq!(run.value(2), &json!([412, true, "Android"]));
    assert_eq!(run.value(5), &json!([1280, 1, false, false, false]));
    assert_eq!(run.value(7), &json!([852, "landscape-primary", "iPhone"]));
}

#[test]
fn set_changes_open_pages_and_later_ones() {
    let world = World::new(FRAMED);
    let probe = "[matchMedia('(prefers-color-scheme: dark)').matches,
        await new Promise((done, fail) => navigator.geolocation.getCurrentPosition(at => done([at.coords.latitude, at.coords.longitude]), fail))]";
    let online = "[navigator.onLine, await fetch('/ping').then(() => true, () => false)]";
    let steps = json!([
        "set viewport 640 480",
        "set media dark",
        "set geo -33.5 -70.25",
        ["set", "headers", r#"{"X-Old":"1"}"#],
        ["set", "headers", r#"{"X-Run":7}"#],
        ["eval", probe],
        "set offline on",
        ["eval", online],
        ["eval", online, "iframe >> body"],
        "set offline off",
        ["eval", online, "iframe >> body"],
        ["tab", "new", world.site.cross_url("/tab")],
        ["eval", probe],
        "set media light",
        "tab select 0",
        "eval \"[innerWidth, innerHeight, matchMedia('(prefers-color-scheme: dark)').matches]\""
    ]);
    let run = world.execute(steps, &[]).ok();
    assert_eq!(
        [run.value(5), run.value(12)],
        [&json!([true, [-33.5, -70.25]]); 2]
    );
    assert_eq!(
        [run.value(7), run.value(8), run.value(10)],
        [
            &json!([false, false]),
            &json!([false, false]),
            &json!([true, true])
        ]
    );
    assert_eq!(run.value(15), &json!([640, 480, false]));
    for request in ["GET /ping ", "GET /tab "].map(|start| world.site.request(start)) {
        assert!(
            request.contains("x-run: 7") && !request.contains("x-old"),
            "{request}"
        );
    }
}

#[test]
fn wrong_settings_are_refused_before_a_page_opens() {
    let world = World::new("");
    for flag in [
        ["--timezone", "Mars/Olympus"],
        ["--locale", "german!"],
        ["--device", "iPhone 99"],
        ["--header", "X"],
    ] {
        world
            .execute(json!(["get title"]), &flag)
            .fails("INVALID_REQUEST");
    }
    for step in [
        "set viewport 0 5",
        "set geo 91 0",
        "set headers [1]",
        "set media blue",
        "set offline maybe",
        "set device toaster",
    ] {
        world.steps(&[step]).fails("INVALID_REQUEST");
    }
    // Only the browser knows every city.
    world
        .execute(json!(["get title"]), &["--timezone", "Europe/Atlantis"])
        .has("/success", "false")
        .has("/error", "timezone");
    assert_eq!(world.site.requests(), [""; 0]);
}

#[test]
fn credentials_answer_a_site_that_asks() {
    let world = World::new("");
    world.site.answer("/private", |request| {
        match request.contains(&format!("\nauthorization: {BASIC}")) {
            true => Reply::html("Welcome"),
            false => Reply::html("Who?")
                .status(401)
                .header("WWW-Authenticate", "Basic realm=staff"),
        }
    });
    let open = json!(["open", world.site.url("/private")]);
    let run = world
        .execute(
            json!([
                open,
                "set credentials ann wrong",
                open,
                "set credentials ann 's3cret pw'",
                open
            ]),
            &[],
        )
        .ok();
    assert_eq!(
        [0, 2, 4].map(|step| run.value(step)["status"].as_u64().unwrap()),
        [401, 401, 200]
    );
    assert!(!run.stdout.contains("s3cret"));
}

#[test]
fn a_proxy_carries_every_request_and_gets_its_password() {
    let world = World::new("");
    for (url, html) in [
        (
            "http://shop.test/",
            "<iframe src=http://pay.test/></iframe>",
        ),
        ("http://pay.test/", "Pay"),
        (&world.url(), "Local"),
    ] {
        world.site.answer(url, move |request| {
            match request.contains(&format!("proxy-authorization: {BASIC}")) {
                true => Reply::html(html),
                false => Reply::text("Who?")
                    .status(407)
                    .header("Proxy-Authenticate", "Basic realm=proxy"),
            }
        });
    }
    let through = |user: &str| {
        let steps = json!([
            "open http://shop.test/",
            "get text",
            ["tab", "new", world.url()],
            "get text"
        ])
        .to_string();
        world.call(&[
            "execute",
            "--fail",
            "--commands",
            &steps,
            "--proxy",
            &format!("http://{user}127.0.0.1:{}", world.site.port),
        ])
    };
    let run = through("ann:s3cret%20pw@").ok();
    assert_eq!([run.value(1), run.value(3)], ["Pay", "Local"]);
    for user in ["ann:mistaken@", ""] {
        let run = through(user).has("/success", "false");
        assert!(
            run.text("/error").contains("407") || run.text("/error").contains("AUTH"),
            "{}",
            run.stdout
        );
        assert!(!run.stdout.contains("mistaken"));
    }
}
