//! `scrape --scroll`: endless lists and virtual lists.

use serde_json::{Value, json};

use crate::support::{Reply, Run, World};

const ROWS: &str = r#"[".row"]"#;

/// A list of 40 rows that reuses six elements, in a pane. Rows 10 and 11 have the same text.
const VIRTUAL_LIST: &str = "<h1>Top</h1><div id=pane style=height:250px;overflow:auto>\
    <div id=list style=height:2000px;position:relative></div></div><p>End</p><script>\
    const pool = Array.from({length: 6}, () => list.appendChild(document.createElement('div')));\
    (pane.onscroll = () => {\
      const first = Math.min(Math.floor(pane.scrollTop / 50), 34);\
      for (let n = first; n < first + 6; n++) {\
        pool[n % 6].style.cssText = `position:absolute;height:50px;top:${n * 50}px`;\
        pool[n % 6].innerHTML = `<a class=row href=/${n}>Row ${n == 11 ? 10 : n}</a>`;\
      }\
    })()</script>";

fn virtual_rows() -> Vec<String> {
    (0..40)
        .map(|n| format!("Row {}", if n == 11 { 10 } else { n }))
        .collect()
}

fn numbered_rows(count: usize) -> Value {
    (0..count).map(|n| format!("Row {n}")).collect()
}

fn scroll(world: &World, flags: &[&str]) -> Run {
    world.call(&[&["scrape", &world.url(), "--scroll"], flags].concat())
}

#[test]
fn each_page_of_a_list_is_scrolled_to_its_end() {
    let world = World::new("");
    let feed = |style: &str, after_batch: &str| {
        format!(
            "<div style='{style}'><div id=list></div><hr id=end></div><script>let n = 0;\
             const add = () => {{\
               for (let i = 0; i < 10; i++) list.insertAdjacentHTML('beforeend', `<div class=row style=height:150px>Row ${{n++}}</div>`);\
               {after_batch}\
             }};\
             add(); new IntersectionObserver(([e]) => e.isIntersecting && n < 70 && fetch('/more').then(add)).observe(end)</script>"
        )
    };
    world.site.route("/more", Reply::text("").delay(100));
    world.site.page("/page", &feed("", ""));
    world
        .site
        .page("/pane", &feed("height:300px;overflow:auto", ""));
    world.site.page("/frame", "<iframe src=/page></iframe>");
    let drop_old_rows = "while (list.children.length > 20) list.firstChild.remove()";
    world.site.page("/drops", &feed("", drop_old_rows));
    let urls = ["/page", "/pane", "/frame", "/drops"].map(|path| world.site.url(path));
    let args = ["scrape", "--urls", "-", "--scroll", "--schema", ROWS];
    let run = world.pipe(&args, urls.join("\n"));
    assert_eq!(run.lines().len(), 4);
    for result in run.lines() {
        assert_eq!(result["data"], numbered_rows(70), "{result}");
        assert!(result["warnings"].is_null(), "{result}");
    }
}

#[test]
fn a_virtual_list_gives_each_row_once_and_is_left_as_it_was() {
    let world = World::new(VIRTUAL_LIST);
    world.in_session(&format!("open {}", world.url())).ok();
    let run = world.in_session("scrape --scroll --format markdown").ok();
    let mut blocks = vec!["# Top".to_owned()];
    for (n, row) in virtual_rows().iter().enumerate() {
        blocks.push(format!("[{row}]({})", world.site.url(&format!("/{n}"))));
    }
    assert_eq!(run.text("/content"), blocks.join("\n\n") + "\n\nEnd");
    assert!(run.json["warnings"].is_null(), "{}", run.stdout);
    let run = world.in_session("get text div#pane").ok();
    assert_eq!(run.text("/value"), virtual_rows()[..6].join("\n"));
    world.close_session();
}

#[test]
fn the_links_of_collected_rows_are_followed() {
    let world = World::new(VIRTUAL_LIST);
    world.site.page("/20", "Twenty");
    let run = scroll(&world, &["--follow", "/20"]);
    assert_eq!(run.lines().len(), 2, "{}", run.stdout);
    world.site.request("GET /20 ");
}

#[test]
fn a_table_that_is_drawn_anew_keeps_its_header_and_its_shadow_content() {
    let world = World::new(
        "<div id=pane style=height:200px;overflow:auto><div id=list style=height:1500px;position:relative></div></div><script>\
         customElements.define('x-name', class extends HTMLElement { set n(n) { this.attachShadow({mode: 'open'}).innerHTML = 'Row ' + n } });\
         (pane.onscroll = () => {\
           const first = Math.min(Math.floor(pane.scrollTop / 50), 25);\
           list.innerHTML = `<table style=position:absolute;border-spacing:0;top:${first * 50}px><thead><tr><th>Name<th>N<tbody></table>`;\
           for (let n = first; n < first + 5; n++) {\
             list.querySelector('tbody').insertAdjacentHTML('beforeend', `<tr style=height:50px><td><x-name></x-name><td>${n}`);\
             list.querySelector('tbody tr:last-child x-name').n = n;\
           }\
         })()</script>",
    );
    let run = scroll(&world, &["--format", "markdown", "--selector", "#pane"]).ok();
    let mut lines = vec!["| Name | N |\n| --- | --- |".to_owned()];
    lines.extend((0..30).map(|n| format!("| Row {n} | {n} |")));
    assert_eq!(run.text("/content"), lines.join("\n"));
}

#[test]
fn the_result_says_which_limit_stopped_the_scrolling() {
    let world = World::new(
        "<body><script>let n = 0;\
         const add = () => document.body.insertAdjacentHTML('beforeend', `<p class=row style=height:900px>Row ${n++}`);\
         add(); onscroll = () => scrollY + innerHeight > document.documentElement.scrollHeight - 5 && add()</script>",
    );
    let run = scroll(&world, &["--max-scrolls", "3", "--schema", ROWS])
        .ok()
        .has(
            "/warnings/0",
            "after 3 scrolls, and there may be more: raise --max-scrolls",
        );
    assert_eq!(run.json["data"], numbered_rows(4));
    scroll(&world, &["--max-scrolls", "9999", "--timeout", "4000"])
        .ok()
        .has("/warnings/0", "raise --timeout");

    world.site.page("/", VIRTUAL_LIST);
    let run = scroll(&world, &["--max-scrolls", "2", "--schema", ROWS])
        .ok()
        .has("/warnings/0", "raise --max-scrolls");
    assert_eq!(run.json["data"], json!(virtual_rows()[..16]));

    scroll(&world, &["--max-scrolls", "0"]).fails("INVALID_REQUEST");
    world
        .call(&["scrape", &world.url(), "--max-scrolls", "2"])
        .fails("INVALID_REQUEST")
        .has("/error", "--scroll");
}
