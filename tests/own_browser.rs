//! `--cdp auto`, importing a login from the user's browser, and hosted browsers.

use std::fs;
use std::net::TcpListener;

use serde_json::{Value, json};

use crate::attaching::{foreign_browser, tabs};
use crate::support::company::Gateways;
use crate::support::{Run, World};

/// Where Chromium and Chrome keep their user data, within a home folder.
const USER_DATA: [&str; 2] = if cfg!(target_os = "macos") {
    [
        "Library/Application Support/Chromium",
        "Library/Application Support/Google/Chrome",
    ]
} else {
    [".config/chromium", ".config/google-chrome"]
};

/// Runs a call whose home is the working folder, so that it cannot find the developer's browser.
fn at_home(world: &World, line: &str) -> Run {
    let mut command = world.command(&[]);
    command
        .args(shlex::split(line).unwrap())
        .env("HOME", world.path(""));
    for name in [
        "XDG_CONFIG_HOME",
        "CHROME_CONFIG_HOME",
        "CHROME_USER_DATA_DIR",
    ] {
        command.env_remove(name);
    }
    Run::of(command.spawn().unwrap())
}

#[test]
fn the_users_browser_is_found_and_gives_up_only_the_named_login() {
    let world = World::new(
        "<title>Theirs</title><script>document.cookie = 'sid=ann'; localStorage.token = 'hers'; hit('ready')</script>",
    );
    let [chromium, chrome] = USER_DATA.map(|folder| format!("{folder}/DevToolsActivePort"));
    let find = || at_home(&world, "scrape --cdp auto");
    find()
        .fails("BROWSER_NOT_FOUND")
        .has("/hint", "chrome://inspect");
    let other = TcpListener::bind("127.0.0.1:0").unwrap();
    let other_port = other.local_addr().unwrap().port();
    world.write(
        &chrome,
        format!("\u{feff}{other_port}\r\n/devtools/browser/gone\r\n"),
    );

    let (_browser, url) = foreign_browser(&world, USER_DATA[0]);
    assert!(world.path(&chromium).exists());
    find()
        .fails("INVALID_REQUEST")
        .has("/error", "several browsers");
    at_home(&world, "scrape --cdp auto --browser chromium")
        .ok()
        .has("/stats/title", "Theirs");
    drop(other);
    let set = "document.cookie = 'bank=secret'; localStorage.bank = 'secret'";
    let (bank, steps) = (
        world.site.cross_url("/bank"),
        json!([["eval", set]]).to_string(),
    );
    let steps = shlex::try_quote(&steps).unwrap();
    at_home(
        &world,
        &format!("execute --cdp auto --url {bank} --commands {steps}"),
    )
    .ok();

    let import = |flags: &str| at_home(&world, &format!("profile import work {flags}"));
    for wrong in [
        "--cdp auto",
        "--domain a.test",
        "f.json --cdp auto --domain a.test",
    ] {
        import(wrong).fails("INVALID_REQUEST");
    }
    import("--cdp auto --domain a.test").fails("ACTION_FAILED");
    at_home(&world, "profile show work").fails("PROFILE_NOT_FOUND");
    let requests = world.site.requests().len();
    let run = import("--cdp auto --domain 127.0.0.1 --domain a.test").ok();
    run.has("/warnings", "no cookies or localStorage of a.test");
    assert_eq!(world.site.requests().len(), requests);
    assert_eq!(tabs(&url.port().unwrap().to_string()), [json!(world.url())]);

    at_home(&world, "profile export work state.json --cdp auto").fails("INVALID_REQUEST");
    at_home(&world, "profile export work state.json").ok();
    let state = world.read("output/state.json");
    assert!(!state.contains("secret"), "{state}");
    let state: Value = serde_json::from_str(&state).unwrap();
    assert_eq!(
        state["origins"][0]["localStorage"],
        json!([{"name": "token", "value": "hers"}])
    );
    at_home(
        &world,
        &format!("scrape {} --profile work", world.site.url("/account")),
    )
    .ok();
    assert!(world.site.request("GET /account").contains("sid=ann"));
}

#[test]
fn a_hosted_browser_is_reached_over_tls_with_a_header_that_stays_secret() {
    const KEY: &str = "hosted-key-0123";
    let world = World::new(&format!("<p>Key {KEY}</p><script>hit('ready')</script>"));
    let (_browser, url) = foreign_browser(&world, "theirs");
    let gateways = Gateways::start(url.port().unwrap());
    fs::write(gateways.certificates.path("websocket-path"), url.path()).unwrap();
    let call = |line: &str| {
        let mut command = world.command(&[]);
        command.args(shlex::split(&gateways.fill(line)).unwrap());
        command.env("https_proxy", gateways.fill("127.0.0.1:$first"));
        command.env("no_proxy", "a.test").env("BROWSE_LOG", "debug");
        let run = Run::of(command.spawn().unwrap());
        assert!(
            !run.stdout.contains(KEY) && !run.stderr.contains(KEY),
            "{run:?}"
        );
        run
    };
    let wss = "scrape --cdp wss://localhost:$hosted/devtools/browser";
    let header = format!("--cdp-header 'Authorization: Bearer {KEY}'");
    call(&format!("{wss} {header}")).has("/hint", "--ca-cert");
    call(&format!("{wss} --ca-cert $CA"))
        .has("/error", "401")
        .has("/hint", "--cdp-header");
    call(&format!("{wss} --cdp-header {KEY}")).fails("INVALID_REQUEST");
    call(&format!("{wss} --ca-cert $CA {header}"))
        .ok()
        .has("/snapshot", "Key ***");
    assert_eq!(gateways.take_log(), "");

    // This one goes through the proxy, and finds the WebSocket after a 404 from /json/version.
    let page = world.site.url("/page");
    let https = "--cdp https://cloud.corp.test:$hosted --ca-cert $CA";
    call(&format!("-s s open {page} {https} {header}")).ok();
    call("-s s get title").ok();
    call("session close s").ok();
    assert!(
        gateways
            .take_log()
            .starts_with("first CONNECT cloud.corp.test")
    );
    assert!(!world.site.request("GET /page").contains(KEY));
}
