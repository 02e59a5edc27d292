//! `--retries` and `--delay`: when a page is asked for, and asked for again.

use std::net::{SocketAddr, TcpListener};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::*;

/// Returns an address on this machine at which nothing listens.
fn closed_address() -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.local_addr().unwrap()
}

#[test]
fn only_a_failure_that_may_pass_is_tried_again_and_never_after_a_write() {
    let world = World::new("");
    let busy = |wait: &str| {
        Reply::html("<script>hit('error')</script>")
            .status(429)
            .header("retry-after", wait)
    };
    in_turn(
        &world,
        "/later",
        vec![busy("0"), Reply::text("").status(500), Reply::html("Here")],
    );
    world.site.route("/long", busy("86400"));
    world.site.route("/missing", Reply::html("No").status(404));
    world.site.page(
        "/order",
        "<form method=post action=/pay></form><script>document.forms[0].submit()</script>",
    );
    world.site.route("/pay", busy("0"));
    let closed = closed_address();
    let list = list_of(&world, &["/later", "/long", "/missing", "/order"]);
    world.write(&list, format!("{}\nhttp://{closed}/", world.read(&list)));
    let run = world.call(&[
        "scrape",
        "--urls",
        &list,
        "--retries",
        "2",
        "--jobs",
        "1",
        "--fail",
    ]);
    assert_eq!(column(&run, "/attempts"), json!([3, 1, 1, 1, 3]));
    assert_eq!(
        column(&run, "/code"),
        json!([
            null,
            "HTTP_ERROR",
            "HTTP_ERROR",
            "HTTP_ERROR",
            "NAVIGATION_FAILED"
        ])
    );
    assert!(!run.lines()[0].to_string().contains("429"));
    assert!(run.lines()[1]["warnings"].to_string().contains("86400 s"));
    let payments = world
        .site
        .requests()
        .into_iter()
        .filter(|it| it.starts_with("POST /pay"));
    assert_eq!(payments.count(), 1);
    assert_eq!(std::fs::read_dir(world.path("output")).unwrap().count(), 5);

    // One page is tried again too, without --fail, and its steps do not run on the error page.
    in_turn(
        &world,
        "/",
        vec![
            busy("0"),
            Reply::html("<button onclick=hit('clicked')>Go</button>"),
        ],
    );
    let run = world
        .execute(json!(["click button"]), &["--retries", "1"])
        .ok();
    assert_eq!(
        (
            &run.json["attempts"],
            world.site.hits().last().unwrap().as_str()
        ),
        (&json!(2), "clicked")
    );
}

#[test]
fn the_steps_of_every_attempt_count_towards_the_limit() {
    let world = World::new("<title>Here</title>");
    let closed = closed_address();
    let steps = json!(["get title", ["open", format!("http://{closed}/")]]);
    let run = world
        .execute(steps, &["--retries", "5", "--max-steps", "3"])
        .fails("BUDGET_EXHAUSTED");
    assert_eq!(run.json["attempts"], 2);
}

/// These are lower bounds that the site has asked for, so a slow machine cannot fail them.
#[test]
fn a_host_gets_the_pauses_that_were_asked_for() {
    let world = World::new("");
    let times = Arc::new(Mutex::new(Vec::new()));
    let noted = Arc::clone(&times);
    world.site.answer("/p", move |_| {
        let mut times = noted.lock().unwrap();
        times.push(Instant::now());
        let status = if times.len() == 2 { 429 } else { 200 };
        Reply::html("P").status(status).header("Retry-After", "1")
    });
    let list = list_of(&world, &["/p?1", "/p?2", "/p?3"]);
    let run = world.call(&[
        "scrape",
        "--urls",
        &list,
        "--delay",
        "600",
        "--retries",
        "1",
        "--shared-context",
    ]);
    assert_eq!(column(&run, "/attempts"), json!([1, 2, 1]));
    let times = times.lock().unwrap();
    for (pair, least) in times.windows(2).zip([600, 1000, 600]) {
        assert!(
            pair[1] - pair[0] >= Duration::from_millis(least),
            "{times:?}"
        );
    }
}
