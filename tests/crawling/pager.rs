//! `--next`: the pages of a pager, and where it ends.

use super::*;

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
