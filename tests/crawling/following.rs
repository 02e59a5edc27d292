//! `--follow`: the pages of a site, its robots.txt and the limits.

use super::*;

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
