//! Whole jobs: `--next`, `--follow`, `--retries`, `--delay` and `--shared-context`.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::{Reply, Run, World};

/// Returns one field of every line, in the order of printing.
fn column(run: &Run, pointer: &str) -> Value {
    let field = |line: &Value| line.pointer(pointer).cloned().unwrap_or_default();
    run.lines().iter().map(field).collect()
}

/// Returns the paths of the documents that the server was asked for, sorted.
fn asked(world: &World) -> Vec<String> {
    let requests = world.site.requests();
    let mut paths: Vec<String> = requests
        .iter()
        .filter_map(|request| request.strip_prefix("GET ")?.split(' ').next())
        .filter(|path| *path != "/favicon.ico")
        .map(Into::into)
        .collect();
    paths.sort();
    paths
}

fn list_of(world: &World, paths: &[&str]) -> String {
    let urls: Vec<_> = paths.iter().map(|path| world.site.url(path)).collect();
    world.write("urls.txt", urls.join("\n"))
}

/// Serves these replies at `path` in turn, and then the last one for good.
fn in_turn(world: &World, path: &str, replies: Vec<Reply>) {
    let count = AtomicUsize::new(0);
    world.site.answer(path, move |_| {
        replies[count.fetch_add(1, Ordering::SeqCst).min(replies.len() - 1)].clone()
    });
}

#[test]
fn a_pager_ends_when_its_control_is_gone_disabled_or_leads_back() {
    let world = World::new("");
    let pager = |link: &str| {
        format!(
            "<nav>{link}</nav><p><script>document.write(Math.random())</script><nav>{link}</nav>"
        )
    };
    let pages = [
        ("/gone/1", pager("<a href=2>Next</a>")),
        ("/gone/2", pager("<a href=1>Back</a>")),
        (
            "/class/1",
            pager("<a href=2 class='disabled:grey'>Next</a>"),
        ),
        (
            "/class/2",
            pager("<li class=is-disabled><a href=3><b>Next</b></a>"),
        ),
        ("/round/1", pager("<a href=2>Next</a>")),
        ("/round/2", pager("<a href=1>Next</a>")),
        ("/self/1", pager("<a href=1>Next</a>")),
        ("/past/1", "<a href=2>Next</a> The end".into()),
        ("/past/2", "<a href=3>Next</a> The end".into()),
    ];
    for (path, html) in &pages {
        world.site.page(path, html);
    }
    let list = list_of(
        &world,
        &["/gone/1", "/class/1", "/round/1", "/self/1", "/past/1"],
    );
    let run = world.call(&[
        "scrape",
        "--urls",
        &list,
        "--next",
        "[link] Next",
        "--jobs",
        "1",
    ]);
    assert_eq!(run.status, Some(0), "{run:?}");
    assert_eq!(column(&run, "/index"), json!([0, 0, 1, 1, 2, 2, 3, 4]));
    assert_eq!(column(&run, "/page"), json!([1, 2, 1, 2, 1, 2, 1, 1]));
    assert!(!run.stdout.contains("warnings"), "{run:?}");
    assert!(!asked(&world).contains(&"/class/3".into()));
}

#[test]
fn a_pager_without_urls_runs_the_steps_on_each_page_and_says_why_it_stopped() {
    let world = World::new(
        "<h1 id=h>1</h1><button onclick='if(h.textContent<3)fetch(`/rows`).then(()=>h.textContent++)'>Next</button>",
    );
    let steps = r#"["get text h1","screenshot page.png"]"#;
    let call = |more: &[&str]| {
        let words = ["execute", &world.url(), "--commands", steps];
        world.call(&[&words[..], more].concat())
    };
    let run = call(&["--next", "button"]);
    assert_eq!(column(&run, "/results/0/value"), json!(["1", "2", "3"]));
    assert!(
        run.lines()[2]["warnings"]
            .to_string()
            .contains("changed nothing")
    );
    assert!(world.path("output/page-1.png").exists() && world.path("output/page-3.png").exists());

    let run = call(&["--next", "button", "--max-pages", "2"]);
    assert_eq!(column(&run, "/page"), json!([1, 2]));
    assert!(
        run.lines()[1]["warnings"]
            .to_string()
            .contains("--max-pages 2")
    );
    call(&["--next", "#typo"]).ok().has("/warnings", "#typo");
    call(&["--next", "button", "--deny-command", "click"]).fails("POLICY_DENIED");
    call(&["--next", "button", "--session", "s"]).fails("INVALID_REQUEST");
}

#[test]
fn a_placeholder_between_two_pages_does_not_end_a_pager() {
    let world = World::new(
        "<div id=rows><h1>1</h1></div><button onclick=turn(this)>Next</button><script>let page=1;\
         function turn(button){rows.innerHTML='<p>Soon';\
         setTimeout(()=>{rows.innerHTML=`<h1>${++page}</h1>`;button.disabled=page==3},1800)}</script>",
    );
    let schema = r#"{"page":"h1"}"#;
    let run = world.call(&[
        "scrape",
        &world.url(),
        "--next",
        "button",
        "--wait-for",
        "h1",
        "--schema",
        schema,
    ]);
    assert_eq!(column(&run, "/data/page"), json!(["1", "2", "3"]));
}

#[test]
fn a_pager_that_breaks_off_fails_unless_a_retry_gets_the_page() {
    let world = World::new("<a href=/2>Next</a>");
    let busy = Reply::html("Busy").status(503).header("Retry-After", "0");
    in_turn(&world, "/2", vec![busy.clone(), busy, Reply::html("Two")]);
    let words = ["scrape", &world.url(), "--next", "a", "--format", "text"];
    let run = world.call(&words);
    assert_eq!(
        (run.status, column(&run, "/code")),
        (Some(1), json!([null, "HTTP_ERROR"]))
    );
    let run = world.call(&[&words[..], &["--retries", "1"]].concat());
    assert_eq!(column(&run, "/content"), json!(["Next", "Two"]));
    assert_eq!(
        (run.status, column(&run, "/attempts")),
        (Some(0), json!([1, 2]))
    );
}

#[test]
fn following_reads_each_allowed_page_once() {
    let world = World::new("");
    let rules = "\u{feff}User-agent: other\r\nDisallow: /\r\n\r\nUser-agent: *\r\nDisallow: /d/*.bak$\r\nDisallow: /d/private\r\nAllow: /d/private/open\r\n";
    world
        .site
        .route("/robots.txt", Reply::of("application/octet-stream", rules));
    world.site.route("/start", Reply::redirect("/d/"));
    world.site.route("/d/old", Reply::redirect("/d/a"));
    let links = [
        "a",
        "a#part",
        "index.html",
        "old",
        "private",
        "private/open",
        "x.bak",
        "logout",
        "/shop",
    ];
    let links = links.map(|href| format!("<a href='{href}'>x</a>")).concat();
    let elsewhere = world.site.cross_url("/d/elsewhere");
    world.site.page(
        "/d/",
        &format!("{links}<a href={elsewhere}>y</a><ul hidden><a href=folded>z</a></ul>"),
    );
    world.site.page(
        "/d/a",
        "<a href=./>Up</a><iframe srcdoc='<a href=/d/framed>f</a>'></iframe>",
    );
    let start = world.site.url("/start");
    let run = world.call(&[
        "scrape",
        &start,
        "--follow",
        "/d/**",
        "--exclude",
        "logout",
        "--no-save",
    ]);
    assert_eq!(run.status, Some(0), "{run:?}");
    let mut read: Vec<_> = run
        .lines()
        .iter()
        .map(|line| {
            format!(
                "{} {}",
                line["depth"],
                line["stats"]["url"].as_str().unwrap()
            )
        })
        .collect();
    read.sort();
    let expected = [
        (0, "/d/"),
        (1, "/d/a"),
        (1, "/d/folded"),
        (1, "/d/private/open"),
        (2, "/d/framed"),
    ];
    assert_eq!(
        read,
        expected.map(|(depth, path)| format!("{depth} {}", world.site.url(path)))
    );
    let mut asked = asked(&world);
    asked.dedup();
    assert_eq!(
        asked,
        [
            "/d/",
            "/d/a",
            "/d/folded",
            "/d/framed",
            "/d/old",
            "/d/private/open",
            "/robots.txt",
            "/start"
        ]
    );
    assert!(
        run.lines()[0]["warnings"]
            .to_string()
            .contains("robots.txt forbids")
    );
    assert!(format!("{}{}", run.stdout, run.stderr).contains("has no result of its own"));
    assert!(!world.path("output/robots.txt").exists());
}

#[test]
fn the_sections_of_an_apps_view_are_no_pages_of_their_own() {
    let world = World::new(
        r##"<nav><a href="#/guide">Guide</a> <a href="#/guide#usage">Usage</a> <a href="#/faq?id=usage">FAQ</a>
        <a href="#/item?id=1">One</a> <a href="#/item?id=2">Two</a></nav><main id=view></main>
        <script>(onhashchange = () => {
          const [route, query] = location.hash.slice(1).split('?');
          view.innerHTML = route == '/item' ? `<p id=2>Item ${query}`
            : `<h2 id=usage><a href="#${route || '/'}?id=usage">At ${route || '/'}</a></h2>` })()</script>"##,
    );
    let url = world.url() + "#/";
    let run = world.call(&[
        "scrape",
        &url,
        "--follow",
        "/**",
        "--selector",
        "main",
        "--format",
        "text",
    ]);
    let mut texts: Vec<String> = serde_json::from_value(column(&run, "/content")).unwrap();
    texts.sort();
    assert_eq!(
        texts,
        ["At /", "At /faq", "At /guide", "Item id=1", "Item id=2"]
    );
}

#[test]
fn following_says_when_a_limit_or_robots_txt_stopped_it() {
    let world = World::new(
        "<script>document.write(`<a href=?${+location.search.slice(1)+1}>On</a>`)</script>",
    );
    let call =
        |more: &[&str]| world.call(&[&["scrape", &world.url(), "--follow", "**"], more].concat());
    world.site.route("/robots.txt", Reply::text("").status(404));
    for (flag, count) in [("--max-pages", 2), ("--max-depth", 3)] {
        let lines = call(&[flag, "2", "--fail"]).lines();
        assert_eq!(lines.len(), count);
        assert!(
            lines[count - 1]["warnings"].to_string().contains(flag),
            "{lines:?}"
        );
    }
    world
        .site
        .route("/robots.txt", Reply::text("Down").status(503));
    call(&[])
        .fails("HTTP_ERROR")
        .has("/hint", "--ignore-robots");
    assert_eq!(
        call(&["--ignore-robots", "--max-pages", "2"]).lines().len(),
        2
    );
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
    let closed = std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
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
    let closed = std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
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

#[test]
fn a_reused_tab_never_answers_with_its_earlier_page() {
    let world = World::new("");
    let noisy = "<h1>Earlier</h1><script>let n=0;setInterval(()=>{if(++n>40){history.replaceState(0,'','?'+n);throw Error('earlier')}},25)</script>";
    world.site.page("/noisy", noisy);
    world
        .site
        .route("/slow", Reply::html("<h1>Slow</h1>").delay(1500));
    world.site.page("/plain", "<h1>Earlier</h1>");
    world.site.route("/empty", Reply::text("").status(204));
    world.site.route(
        "/file",
        Reply::text("x").header("Content-Disposition", "attachment; filename=a.txt"),
    );
    world.site.page(
        "/hash",
        "<script>document.write(`<h1>${location.hash}</h1>`)</script>",
    );
    world.site.page(
        "/clings",
        "<h1>Earlier</h1><script>onpagehide=()=>{for(;;);}</script>",
    );
    world.site.page(
        "/tab",
        "<script>document.write(`<h1>${sessionStorage.n=+(sessionStorage.n??0)+1}</h1>`)</script>",
    );
    let paths = [
        "/noisy", "/slow", "/plain", "/empty", "/plain", "/file", "/hash#a", "/hash#b", "/clings",
        "/tab", "/tab",
    ];
    let list = list_of(&world, &paths);
    let run = world.call(&[
        "scrape",
        "--urls",
        &list,
        "--shared-context",
        "--jobs",
        "1",
        "--format",
        "text",
        "--navigation-timeout",
        "8000",
    ]);
    assert_eq!(
        column(&run, "/content"),
        json!([
            "Earlier", "Slow", "Earlier", null, "Earlier", null, "#a", "#b", "Earlier", "1", "2"
        ])
    );
    let lines = run.lines();
    assert_eq!(lines[3]["code"], "NAVIGATION_FAILED");
    assert_eq!(world.read(lines[5]["file"].as_str().unwrap()), "x");
    for index in [1, 3, 5] {
        let line = lines[index].to_string().to_lowercase();
        assert!(
            !line.contains("earlier") && !line.contains("/plain"),
            "{line}"
        );
    }
}

#[test]
fn pages_of_a_shared_context_share_the_login_and_keep_their_own_tabs() {
    let world = World::new(
        "<script>hit(document.cookie+' '+localStorage.token)</script><a href=# onclick=\"window.open('/popup'+location.search)\">Open</a>",
    );
    let origin = world.site.url("");
    let cookie = json!({"name": "id", "value": "7", "domain": "127.0.0.1", "path": "/"});
    let storage = json!({"origin": origin, "localStorage": [{"name": "token", "value": "t"}]});
    let state = world.write(
        "state.json",
        json!({"cookies": [cookie], "origins": [storage]}).to_string(),
    );
    world.site.page("/spin", "<script>for(;;);</script>");
    let list = list_of(&world, &["/spin", "/?1", "/?2", "/?3", "/?4"]);
    let steps = r#"["click a","tab select 1","get url"]"#;
    let run = world.call(&[
        "execute",
        "--urls",
        &list,
        "--shared-context",
        "--state",
        &state,
        "--commands",
        steps,
        "--navigation-timeout",
        "12000",
    ]);
    assert_eq!(world.site.hits(), ["id=7 t"; 4]);
    for line in run.lines() {
        match line["index"].as_u64().unwrap() {
            0 => assert_eq!(line["code"], "TIMEOUT"),
            index => assert_eq!(
                line["results"][2]["value"],
                world.site.url(&format!("/popup?{index}")),
                "{line}"
            ),
        }
    }
    world
        .pipe(&["execute", "--urls", "-"], "")
        .fails("INVALID_REQUEST")
        .has("/error", "both");
}
