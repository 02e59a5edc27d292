//! For speed, the first tab is created directly at its URL. It must behave exactly like a blank tab that navigates there.

use serde_json::{Value, json};

use crate::support::{Reply, Run, World};

const FLAGS: [&str; 4] = ["--header", "X-Trial: 1", "--viewport", "500x400"];

/// `browse` waits for this page's timer only if its hooks were installed before the page's script ran.
const PAGE: &str = "<title>Page</title><p id=seen></p><script>console.log('first');
    const seen = [innerWidth, innerHeight, document.hasFocus(), document.referrer, document.visibilityState];
    setTimeout(() => document.querySelector('#seen').textContent = seen, 300)</script>";

/// Opens a URL as the first step of one call and as the second step of another. Checks that the results and the
/// requests are the same, and returns the first call.
#[track_caller]
fn both_ways(world: &World, url: &str, later: &[&str]) -> Run {
    let run = |before: &[&str]| {
        let open = json!({"cmd": "open", "args": [url], "optional": true});
        let steps: Vec<_> = before
            .iter()
            .map(|it| json!(it))
            .chain([open])
            .chain(later.iter().map(|it| json!(it)))
            .collect();
        let known = world.site.requests().len();
        let _ = std::fs::remove_dir_all(world.path("output"));
        let run = world.call(
            &[
                &["execute", "--commands", &json!(steps).to_string()],
                &FLAGS[..],
            ]
            .concat(),
        );
        let results: Vec<Value> = run.json["results"].as_array().unwrap()[before.len()..].into();
        (results, world.site.requests().split_off(known), run)
    };
    let (first, second) = (run(&[]), run(&["get url"]));
    assert_eq!((&first.0, &first.1), (&second.0, &second.1), "{url}");
    first.2
}

#[test]
fn the_server_and_the_page_see_the_same_in_any_process() {
    let world = World::new(PAGE);
    world.site.route(
        "/apart",
        Reply::html(PAGE).header("Cross-Origin-Opener-Policy", "same-origin"),
    );
    world
        .site
        .route("/away", Reply::redirect(&world.site.cross_url("/")));
    for path in ["/#part", "/apart", "/away"] {
        let run = both_ways(
            &world,
            &world.site.url(path),
            &["get text #seen", "console", "get url"],
        )
        .ok();
        assert_eq!(run.value(1), "500,400,true,,visible", "{path}");
        run.has("/results/2/value", "first");
    }
    assert!(
        world
            .site
            .requests()
            .iter()
            .all(|request| request.contains("\nx-trial: 1"))
    );
}

#[test]
fn a_download_or_an_error_gives_the_same_result_and_leaves_a_working_tab() {
    let world = World::new("<h1>Home</h1>");
    let file = Reply::text("a,b").header("Content-Disposition", "attachment; filename=a.csv");
    world.site.route("/file", file.clone());
    world.site.route("/made", file.clone().status(201));
    world.site.route("/no-file", file.status(404));
    world.site.route("/to-file", Reply::redirect("/file"));
    world.site.route("/nothing", Reply::text("").status(204));
    world
        .site
        .route("/missing", Reply::html("Gone").status(404));
    world
        .site
        .route("/to-mail", Reply::redirect("mailto:a@localhost"));
    let later = [
        "eval location.href",
        "screenshot blank.png",
        &format!("open {}", world.url()),
        "get text h1",
    ];
    let cases = [
        ("/file", "file", "a.csv"),
        ("/made", "file", "a.csv"),
        ("/to-file", "file", "a.csv"),
        ("/nothing", "error", "it sent no page"),
        ("/to-mail", "error", "ERR_"),
        ("/missing", "value", "404"),
        ("/no-file", "value", "404"),
    ];
    for (path, field, wanted) in cases {
        let run = both_ways(&world, &world.site.url(path), &later)
            .ok()
            .has(&format!("/results/0/{field}"), wanted);
        assert_eq!(run.value(4), "Home");
    }
}

#[test]
fn the_page_cannot_close_the_first_tab_or_leave_it_backwards() {
    let world = World::new("<button onclick='window.close(); hit(window.closed)'>Close</button>");
    let run = world
        .steps(&["click button", "get text button", "back"])
        .fails("NAVIGATION_FAILED")
        .has("/error", "no earlier page");
    assert_eq!(
        (run.value(1), world.site.hits()),
        (&json!("Close"), vec!["false".into()])
    );
}

#[test]
fn a_first_open_that_runs_out_of_time_leaves_one_tab() {
    let world = World::new("<h1>Home</h1>");
    world.site.route("/never", Reply::never());
    for timeout in [1, 500] {
        let open = json!({"cmd": "open", "args": [world.site.url("/never")], "timeout": timeout, "optional": true});
        let steps = json!([
            open,
            "screenshot",
            format!("open {}", world.url()),
            "tab list"
        ]);
        let run = world
            .call(&["execute", "--commands", &steps.to_string()])
            .ok()
            .has("/results/0/error", "has not answered");
        assert_eq!(run.value(3).as_array().unwrap().len(), 1);
    }
}

#[test]
fn a_popup_that_closes_the_first_tab_takes_its_place_with_a_warning() {
    let world = World::new("");
    world.site.page(
        "/",
        &format!(
            "<button onclick=\"window.open('{}')\">Go</button>",
            world.site.cross_url("/popup")
        ),
    );
    world.site.page(
        "/popup",
        "<script>opener.close(); setInterval(() => opener?.closed === false || (document.title = 'Alone'), 50)</script>",
    );
    world
        .steps(&["click button", "expect title Alone"])
        .ok()
        .has("/warnings/0", "The current tab was closed");
}
