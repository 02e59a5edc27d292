//! `--urls`: many pages in one browser.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::{Reply, Run, World};

/// The results in the order of the list.
fn lines(run: &Run) -> Vec<Value> {
    let mut lines = run.lines();
    lines.sort_by_key(|line| line["index"].as_u64());
    lines
}

fn codes(run: &Run) -> Vec<String> {
    lines(run)
        .iter()
        .map(|line| line["code"].as_str().unwrap_or("ok").into())
        .collect()
}

#[test]
fn each_page_has_its_own_context_and_line() {
    let world = World::new(
        "<script>hit(document.cookie+localStorage.length);document.cookie='a=1';localStorage.a=1</script>",
    );
    let list = format!(
        "\u{feff}# pages\r\n{0}\r\n\r\n{0}  # again\r\n{1}\r\n",
        world.url(),
        world.site.cross_url("/last")
    );
    let run = world.call(&[
        "screenshot",
        "--urls",
        &world.write("urls.txt", list),
        "--jobs",
        "1",
        "--pretty",
    ]);
    let results = lines(&run);
    assert_eq!(
        (
            run.status,
            results
                .iter()
                .map(|line| &line["index"])
                .collect::<Vec<_>>()
        ),
        (Some(0), vec![&json!(0), &json!(1), &json!(2)])
    );
    assert_eq!(results[2]["stats"]["title"], "/last");
    assert_eq!(std::fs::read_dir(world.path("output")).unwrap().count(), 3);
    assert_eq!(world.site.hits(), ["0", "0"]);
    world
        .pipe(&["scrape", "--urls", "-"], "# nothing\n")
        .fails("INVALID_REQUEST")
        .has("/error", "no URLs");
}

#[test]
fn a_spreadsheet_gives_its_column_of_urls() {
    let world = World::new("");
    let url = world.site.url("/item?at=1,2");
    let list = format!("Name;URL;Price\r\n\"Mug; red\";{url};1,5\r\n;;\r\nCup;none;2\r\n");
    let run = world.pipe(&["scrape", "--urls", "-"], list);
    assert_eq!(codes(&run), ["ok", "INVALID_REQUEST"]);
    world.site.request("GET /item?at=1,2 ");
    world
        .pipe(&["scrape", "--urls", "-"], format!("{url},Red mug"))
        .fails("INVALID_REQUEST")
        .has("/hint", "header row");
}

#[test]
fn a_hung_page_a_busy_page_and_a_bad_url_each_fail_alone() {
    let world = World::new("<h1>Fine</h1>");
    world.site.route("/hang", Reply::never());
    world.site.page("/spin", "<script>for(;;);</script>");
    let list = [
        world.site.url("/hang"),
        world.site.url("/spin"),
        "not a url".into(),
        "chrome://crash".into(),
        world.url(),
    ]
    .join("\n");
    let run = world.pipe(&["snapshot", "--urls", "-", "--timeout", "8000"], list);
    assert_eq!(run.status, Some(1));
    assert_eq!(codes(&run)[..3], ["TIMEOUT", "TIMEOUT", "INVALID_REQUEST"]);
    assert_eq!(
        (&lines(&run)[3]["success"], &lines(&run)[4]["snapshot"]),
        (&json!(false), &json!("[heading] Fine {level=1}"))
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_dead_browser_is_replaced() {
    let world = World::new("<script>hit('ready')</script>");
    let list = world.write(
        "urls.txt",
        [world.url(), world.site.url("/next")].join("\n"),
    );
    let child = world
        .command(&[
            "scrape",
            "--urls",
            &list,
            "--jobs",
            "1",
            "--wait-for",
            "#ok",
        ])
        .spawn()
        .unwrap();
    world.site.await_hit("ready");
    let browser: Vec<_> = world
        .processes()
        .into_iter()
        .filter(|process| *process != child.id())
        .map(|process| process.to_string())
        .collect();
    world
        .program("kill")
        .args(["-s", "KILL"])
        .args(browser)
        .output()
        .unwrap();
    assert_eq!(codes(&Run::of(child)), ["BROWSER_CRASHED", "ok"]);
    world.assert_clean();
}

#[test]
fn a_host_gets_no_more_pages_at_once_than_its_limit() {
    let world = World::new("");
    let (open, most) = (AtomicUsize::new(0), Arc::new(AtomicUsize::new(0)));
    let seen = Arc::clone(&most);
    world.site.answer("/slow", move |_| {
        seen.fetch_max(open.fetch_add(1, Ordering::SeqCst) + 1, Ordering::SeqCst);
        std::thread::sleep(Duration::from_millis(300));
        open.fetch_sub(1, Ordering::SeqCst);
        Reply::html("")
    });
    let list: Vec<_> = (0..4)
        .map(|number| world.site.url(&format!("/slow?{number}")))
        .collect();
    assert_eq!(
        codes(&world.pipe(
            &["scrape", "--urls", "-", "--per-host", "1"],
            list.join("\n")
        )),
        ["ok"; 4]
    );
    assert_eq!(most.load(Ordering::SeqCst), 1);
}

#[test]
fn every_page_is_logged_in_by_a_profile_or_a_state_file() {
    let world = World::new(
        "<script>hit(document.cookie+' '+localStorage.token);document.cookie='sid=gone';localStorage.clear()</script>",
    );
    world.site.page(
        "/in",
        "<script>document.cookie='sid=ann';localStorage.token='t'</script>",
    );
    world
        .call(&[
            "profile",
            "create",
            "work",
            "--url",
            &world.site.url("/in"),
            "--commands",
            "state save auth.json",
        ])
        .ok();
    for login in [["--profile", "work"], ["--state", "auth.json"]] {
        let run = world.pipe(
            &[&["scrape", "--urls", "-"], &login[..]].concat(),
            [world.url(), world.url()].join("\n"),
        );
        assert_eq!(codes(&run), ["ok"; 2]);
    }
    assert_eq!(world.site.hits(), ["sid=ann t"; 4]);
}

#[test]
fn blocked_kinds_are_not_fetched_and_not_reported() {
    let world = World::new(
        "<style>@font-face{font-family:f;src:url(/font)}p{font-family:f}</style><p>Text<img src=/image><video src=/media></video><script src=/script></script>",
    );
    world
        .site
        .route("/script", Reply::of("text/javascript", "hit('ran')"));
    let run = world
        .pipe(
            &["scrape", "--urls", "-", "--block", "image,font,media"],
            world.url(),
        )
        .ok();
    assert_eq!(
        (world.site.hits(), run.json.get("effects")),
        (vec!["ran".into()], None)
    );
    assert!(!world.site.requests().iter().any(|request| {
        ["GET /font", "GET /image", "GET /media"]
            .iter()
            .any(|start| request.starts_with(start))
    }));
}
