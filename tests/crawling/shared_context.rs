//! `--shared-context`: what pages share, and what a reused tab must not keep.

use super::*;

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
