//! Markdown, text, HTML, links, tables and schemas.

use serde_json::json;

use crate::support::{Reply, Run, World, full_browser};

#[track_caller]
fn scrape(world: &World, path: &str, flags: &[&str]) -> Run {
    world.call(&[&["scrape", &world.site.url(path)], flags].concat())
}

#[track_caller]
fn content(world: &World, path: &str, flags: &[&str]) -> String {
    scrape(world, path, flags)
        .ok()
        .text("/content")
        .replace(&world.site.url(""), "")
}

#[test]
fn markdown_keeps_structure() {
    let world = World::new(
        "<h1>Bread</h1><p>Rest <b>all <i>night</i> </b>then<br>see <a href='o(1)'>the <code>oven</code></a>.\
         <ol start=3><li>Mix<ul><li>Flour<li>Salt</ul><li>Bake</ol><blockquote><p>One<p>Two</blockquote>\
         <pre><code class=language-sh>a  ```\n  b</code></pre><a href=/card><h2>Card</h2></a><img src=p.png alt=Loaf>\
         <table><tr><th>A<th>B<tr><td colspan=2>x|y<tr><td><a href=/z>z</a><td></table>",
    );
    let wanted = "# Bread\n\nRest **all *night*** then  \nsee [the `oven`](/o%281%29).\n\n3. Mix\n   - Flour\n   - Salt\n4. Bake\n\n\
        > One\n>\n> Two\n\n````sh\na  ```\n  b\n````\n\n## [Card](/card)\n\n![Loaf](/p.png)\n\n\
        | A | B |\n| --- | --- |\n| x\\|y | x\\|y |\n| [z](/z) |  |";
    assert_eq!(content(&world, "/", &["--format", "markdown"]), wanted);
}

#[test]
fn markdown_lists_keep_their_numbers_and_ticks() {
    let world = World::new(
        "<ol reversed><li>c<li hidden>x<li>b<li>a</ol><ol reversed start=9><li>i<li>h</ol><ol><li>a<li value=7>g<li>h</ol>\
         <ul><li value=3><input type=checkbox checked disabled> done<li><p><label><input type=checkbox>to do</label>\
         <li>late <input type=checkbox checked><li>[x] text<li><input type=checkbox checked><h2>Big</h2></ul>",
    );
    let wanted = "3. c\n2. b\n1. a\n\n9. i\n8. h\n\n1. a\n7. g\n8. h\n\n- [x] done\n- [ ] to do\n- late\n- \\[x\\] text\n- [x]\n  ## Big";
    assert_eq!(content(&world, "/", &["--format", "markdown"]), wanted);
}

#[test]
fn page_text_cannot_become_markdown() {
    let world = World::new(
        "<p># a<p><span>1</span>. b<p>- c<p>[d](e) *f* &lt;img&gt; &amp;lt; snake_case<p>g<br>===<p>Go!<a href=/h>h</a>",
    );
    let wanted = "\\# a\n\n1\\. b\n\n\\- c\n\n\\[d\\](e) \\*f\\* \\<img> \\&lt; snake_case\n\ng  \n\\===\n\nGo\\![h](/h)";
    assert_eq!(content(&world, "/", &["--format", "markdown"]), wanted);
}

#[test]
fn numbers_that_are_drawn_apart_stay_apart() {
    let cases = [
        ("$19<sup>99</sup>", "$19^99"),
        (
            "$19<span style='position:relative;top:-.5em;font-size:70%'>99</span>",
            "$19^99",
        ),
        ("$19<small>99</small>", "$19 99"),
        ("10<sup>-6</sup>", "10^-6"),
        ("4,200<sup><a>1</a></sup>", "4,200^1"),
        ("101<sub>2</sub>", "101 2"),
        (
            "<span style=margin-right:12px>12</span><span>34</span>",
            "12 34",
        ),
        ("<span>12</span><span>3</span><!-- -->4", "1234"),
        ("1<span style=margin-left:.25em>234</span>", "1234"),
        ("<div style=width:1px>12<wbr><span>34</span></div>", "1234"),
        (
            "1<sup>st</sup> m<sup>2</sup> $19.<sup>99</sup>",
            "1st m2 $19.99",
        ),
    ];
    let rows = cases.map(|(html, _)| format!("<tr><td>{html}")).concat();
    let world = World::new(&format!(
        "<table><tr><th>N{rows}</table><p><b>7<sup><a href=/n>1</a></sup></b>"
    ));
    let wanted = cases.map(|(_, text)| text);
    let run = world
        .steps(&[
            "get table",
            r#"extract '{"n":["td"]}'"#,
            "expect text td $1999",
            "get count text=4,2001",
        ])
        .ok();
    assert_eq!(*run.value(0), json!(wanted.map(|text| json!({"N": text}))));
    assert_eq!(*run.value(1), json!({"n": wanted}));
    assert_eq!(*run.value(3), 1);
    assert_eq!(
        content(&world, "/", &["--format", "text"]),
        format!("N\n{}\n\n7^1", wanted.join("\n"))
    );
    let markdown = format!(
        "| N |\n| --- |\n| {} |\n\n**7^**[**1**](/n)",
        wanted.join(" |\n| ")
    );
    assert_eq!(content(&world, "/", &["--format", "markdown"]), markdown);
}

#[test]
fn every_reader_sees_the_rendered_page() {
    let world = World::new(
        "<p class=n hidden>Unseen <a href=/no>no</a></p><div id=host><span>Slotted</span></div><iframe src=$CROSS/in/></iframe>\
         <p class=n>Last</p><script>host.attachShadow({mode:'closed'}).innerHTML='<p class=n>Shadow <slot></slot></p>'</script>",
    );
    world.site.page(
        "/in/",
        "<p class=n><a href=deep>Framed</a><table><tr><th>K<tr><td>v</table>",
    );
    let deep = world.site.cross_url("/in/deep");
    for format in ["markdown", "text", "html"] {
        let text = content(&world, "/", &["--format", format]);
        let places = ["Shadow", "Slotted", "Framed", "Last"].map(|word| text.find(word));
        assert!(
            places[0].is_some() && places.is_sorted() && !text.contains("Unseen"),
            "{text}"
        );
        assert_eq!(text.contains(&deep), format != "text", "{text}");
    }
    let schema = r#"extract '{"all":[".n"],"first":".n","url":"iframe >> a@href"}'"#;
    let run = world.steps(&["get links", "get table", schema]).ok();
    assert_eq!(*run.value(0), json!([{"text": "Framed", "url": deep}]));
    assert_eq!(*run.value(1), json!([{"K": "v"}]));
    assert_eq!(
        *run.value(2),
        json!({"all": ["Shadow Slotted", "Framed", "Last"], "first": "Shadow Slotted", "url": deep})
    );
}

#[test]
fn a_frame_that_waits_to_be_scrolled_to_is_read() {
    let world = World::new(
        "<p style=height:30000px><b>Note:</b>this<button>Yes</button></p><iframe loading=lazy src=$CROSS/late></iframe>",
    );
    assert_eq!(
        content(&world, "/", &["--format", "markdown"]),
        "Note:this Yes\n\n# Reached /late"
    );
}

#[test]
fn a_full_browser_adds_no_viewer() {
    let (world, browser) = (World::new(""), full_browser());
    // A full browser is slow to start, so the cases share a session.
    let scrape = |path: &str, reply: Reply| {
        world.site.route(path, reply);
        let flags = [
            "--format",
            "text",
            "--browser-path",
            &browser,
            "--session",
            "s",
        ];
        world
            .linger(&[&["scrape", &world.site.url(path)], &flags[..]].concat())
            .ok()
    };
    let pdf = scrape("/a.pdf", Reply::of("application/pdf", "%PDF-1.4"));
    assert_eq!(world.read(pdf.text("/file")), "%PDF-1.4");
    for (kind, body) in [
        ("application/json", "{\"a\":1}"),
        ("text/xml", "<a><b>é</b></a>"),
    ] {
        assert_eq!(scrape("/raw", Reply::of(kind, body)).text("/content"), body);
    }
    world.close_session();
}

#[test]
fn main_finds_the_content_with_or_without_landmarks() {
    let world = World::new(
        "<nav>Menu</nav><main><header><h1>Tea</h1></header><aside>Advert</aside><p>Steep it.</main>Small print",
    );
    assert_eq!(content(&world, "/", &["--main"]), "# Tea\n\nSteep it.");
    let story = "A long story about leaves and water. ".repeat(9);
    let page = format!(
        "<div><a href=/>Home</a> <a href=/a>About</a></div><div><h1>Tea</h1><div><p>{story}</div></div><div class=sidebar>More</div><div>(c) Us</div>"
    );
    world.site.page("/plain", &page);
    assert_eq!(
        content(&world, "/plain", &["--main", "--format", "text"]),
        format!("Tea\n\n{}", story.trim())
    );
}

#[test]
fn main_keeps_the_asides_that_belong_to_the_text() {
    let world = World::new(
        "<main><article><p>Steep it.</p><aside>Mind the steam.</aside><aside>See <a href=/a>all our other teas</a></aside>\
         <aside class=post-sidebar>About us</aside><div style=display:flex><p style=flex:1>Pour it.</p><aside>Our shop</aside></div>\
         </article><div><p>Drink it.</p><aside>Slowly.</aside></div><aside role=doc-footnote><a href=/b>Lu Yu</a></aside>\
         <aside>Opening hours</aside></main><aside class=note>Elsewhere</aside>",
    );
    assert_eq!(
        content(&world, "/", &["--main"]),
        "Steep it.\n\nMind the steam.\n\nPour it.\n\nDrink it.\n\nSlowly.\n\n[Lu Yu](/b)"
    );
}

#[test]
fn any_encoding_is_read() {
    let world = World::new("");
    let words = "Voilà café 東京 🙂";
    let cases = [
        (
            Reply::of("text/html", format!("<p>{words} &eacute;")),
            format!("{words} é"),
        ),
        (Reply::of("text/plain", words), words.into()),
        (
            Reply::of("text/html; charset=shift_jis", *b"<p>\x93\x8c\x8b\x9e"),
            "東京".into(),
        ),
        (
            Reply::of(
                "text/html; charset=windows-1252",
                *b"<p>\x84Fu\xdf\x93 caf\xe9",
            ),
            "„Fuß“ café".into(),
        ),
    ];
    let mut steps = Vec::new();
    for (n, (reply, _)) in cases.iter().enumerate() {
        let path = format!("/{n}");
        world.site.route(&path, reply.clone());
        steps.extend([
            format!("open {}", world.site.url(&path)),
            "get text".into(),
            "get markdown".into(),
        ]);
    }
    let run = world.execute(json!(steps), &[]).ok();
    for (n, (_, wanted)) in cases.iter().enumerate() {
        assert_eq!(
            [run.value(3 * n + 1), run.value(3 * n + 2)],
            [&json!(wanted); 2]
        );
    }
}

#[test]
fn a_json_text_or_xml_url_gives_its_content() {
    let world = World::new("");
    let cases = [
        ("application/json", "{\"a_b\": [1,  \"<é>\"]}", "markdown"),
        ("text/plain", "# one\n  *two*", "html"),
        (
            "application/xml",
            "<feed><item id=\"1\">Tea</item></feed>",
            "snapshot",
        ),
    ];
    for (kind, body, format) in cases {
        world.site.route("/raw", Reply::of(kind, body));
        assert_eq!(content(&world, "/raw", &["--format", format]), body);
    }
    world
        .site
        .route("/broken", Reply::of("text/xml", "<a><b>Tea</b><c></a>"));
    let broken = scrape(&world, "/broken", &["--format", "text"])
        .ok()
        .has("/warnings", "not well formed");
    assert_eq!(broken.text("/content"), "<a><b>Tea</b><c/></a>");
    let run = scrape(
        &world,
        "/raw",
        &["--schema", r#"{"name":"item","id":"item@id"}"#],
    )
    .ok();
    assert_eq!(run.json["data"], json!({"name": "Tea", "id": "1"}));
}

#[test]
fn a_url_that_is_a_file_gives_the_file() {
    let world = World::new("");
    for (path, kind) in [("/a.zip", "application/zip"), ("/a.gif", "image/gif")] {
        world.site.route(path, Reply::of(kind, "GIF89a"));
        assert_eq!(
            world.read(
                scrape(&world, path, &["--format", "text"])
                    .ok()
                    .text("/file")
            ),
            "GIF89a"
        );
    }
    scrape(&world, "/a.zip", &["--schema", r#"{"a":"h1"}"#])
        .fails("NAVIGATION_FAILED")
        .has("/file", ".zip");
}

#[test]
fn tables_of_every_shape() {
    let world = World::new(
        "<table id=a><tr><th rowspan=2>Shop<th colspan=2>Price<tr><th>Low<th>High<tr><td rowspan=0>N<td>1<td>2<tr><td colspan=99>shut</table>\
         <table id=b><tr><td><th>N<th>N<th>N_2<tr hidden><td>no<tr><th>r<td><table><tr><td>x<td>y</table><td><img alt=yes>\
         <tr><td><th>N<th>N<th>N_2</table>\
         <table id=c><tr><th>Size<td>4<tr><th>Hue<td><input value=red></table>\
         <div id=d><div role=grid><div role=row><b role=columnheader>P</b><b role=columnheader>Q</b></div>\
         <div role=row><b role=gridcell aria-colindex=2>q</b></div></div></div>",
    );
    let run = world
        .steps(&[
            "get table",
            "get table #b",
            "get table #c",
            "get table #d",
            "get table #c --max-rows 1",
        ])
        .ok();
    let shops = json!([{"Shop": "N", "Price Low": "1", "Price High": "2"}, {"Shop": "N", "Price Low": "shut", "Price High": "shut"}]);
    assert_eq!(*run.value(0), shops);
    assert_eq!(
        *run.value(1),
        json!([{"col1": "r", "N": "x y", "N_3": "yes", "N_2": ""}])
    );
    assert_eq!(
        *run.value(2),
        json!([{"col1": "Size", "col2": "4"}, {"col1": "Hue", "col2": "red"}])
    );
    assert_eq!(*run.value(3), json!([{"P": "", "Q": "q"}]));
    assert_eq!(*run.value(4), json!([{"col1": "Size", "col2": "4"}]));
}

#[test]
fn a_header_in_a_separate_table_names_the_next_tables_columns() {
    let head = "<div><table><thead><tr><th>Name<th>Qty</table></div>";
    let body = |first: &str| {
        format!("<div style=overflow:auto><table>{first}<tbody><tr><td>Ann<td>3</table></div>")
    };
    let folded = "<td style=padding:0><div style=height:0;overflow:hidden>x</div>".repeat(2);
    let joined = json!([{"Name": "Ann", "Qty": "3"}]);
    let cases = [
        (format!("{head} {}", body("")), &joined),
        (
            format!("{head}{}", body(&format!("<thead><tr>{folded}"))),
            &joined,
        ),
        (
            head.replace("Qty", "Qty<th>") + &body(&format!("<tr aria-hidden=true>{folded}")),
            &joined,
        ),
        (format!("{head}<h2>Staff</h2>{}", body("")), &json!([])),
        (format!("{head}{}", body("<tr><th>Who<th>Age")), &json!([])),
        (head.replace("Qty", "Qty<th>Price") + &body(""), &json!([])),
    ];
    let world = World::new(
        &cases
            .iter()
            .map(|(html, _)| format!("<section>{html}</section>"))
            .collect::<String>(),
    );
    let steps =
        (0..cases.len()).map(|index| json!(["get", "table", format!("section >> nth={index}")]));
    let run = world.execute(steps.collect(), &[]).ok();
    for (index, (html, wanted)) in cases.iter().enumerate() {
        assert_eq!(run.value(index), *wanted, "{html}");
    }
}

#[test]
fn hidden_rows_and_filters_leave_the_columns_alone() {
    let world = World::new(
        "<table id=a><tr><th>G<th>V<tr hidden><td rowspan=2>g<td>1<tr><td>2</table>\
         <table id=b><tr><th>G<th>V<tr><td rowspan=2>g<td>1<tr hidden><td>2<tr><td>h<td>3</table>\
         <table id=c><tr><th>G<th>V<tr hidden><td rowspan=2>g<td>1<tr><td>g<td>2<tr><td>h</table>\
         <table id=d><thead><tr><th>Name<th>Qty<th><select><option>Mail</select>\
         <tr><td><input value=a><td><select><option>All</select><td></thead><tr><td>a<td>1<td>m</table>",
    );
    let run = world
        .steps(&[
            "get table #a",
            "get table #b",
            "get table #c",
            "get table #d",
        ])
        .ok();
    assert_eq!(*run.value(0), json!([{"G": "", "V": "2"}]));
    assert_eq!(
        *run.value(1),
        json!([{"G": "g", "V": "1"}, {"G": "h", "V": "3"}])
    );
    assert_eq!(
        *run.value(2),
        json!([{"G": "g", "V": "2"}, {"G": "h", "V": ""}])
    );
    assert_eq!(
        *run.value(3),
        json!([{"Name": "a", "Qty": "1", "Mail": "m"}])
    );
}

#[test]
fn csv_cells_stay_text_and_escaping_hides_no_secret_from_the_mask() {
    let world =
        World::new("<table><tr><th>=A1<th>B<tr><td>-2+3<td>-4.5<tr><td>a, b<td>se\"cr*et</table>");
    let steps = json!(["get table --save t.csv", "get markdown"]).to_string();
    let mut command = world.command(&[
        "execute",
        "--url",
        &world.url(),
        "--secret",
        "KEY",
        "--commands",
        &steps,
    ]);
    let run = world.finish(command.env("KEY", "se\"cr*et")).ok();
    let csv = world.read(run.text("/results/0/file"));
    assert!(
        csv.starts_with("'=A1,B\n'-2+3,-4.5\n\"a, b\",") && !csv.contains("cr*et"),
        "{csv}"
    );
    assert!(!run.stdout.contains("*et"), "{}", run.stdout);
}

#[test]
fn missing_content_is_an_error_or_a_warning() {
    let world = World::new("<p>Words</p><div hidden>Unseen</div>");
    world
        .steps_until_timeout(&["get table"])
        .fails("TARGET_NOT_FOUND");
    world
        .steps_until_timeout(&["get markdown div"])
        .fails("NOT_ACTIONABLE");
    let run = scrape(
        &world,
        "/",
        &["--schema", r#"{"a":"p","b":"h1","c":["li"]}"#],
    )
    .ok()
    .has("/warnings", "schema.b, schema.c");
    assert_eq!(run.json["data"], json!({"a": "Words", "b": null, "c": []}));
    let unused = r#"{"a":{"each":"li","fields":{"b":"p:nope"}}}"#;
    scrape(&world, "/", &["--schema", unused])
        .fails("INVALID_SELECTOR")
        .has("/error", "schema.a.fields.b");
}

#[test]
fn a_schema_nests_and_may_be_an_object_in_a_request() {
    let world = World::new(
        "<title>Teas</title><meta name=by content=Ann><input type=password value=hunter2>\
         <div class=card data-id=1><h2>Green</h2><a href=g>See</a><i>hot</i><i>mild</i></div><div class=card><h2>Black</h2></div>",
    );
    let fields = json!({"id": "@data-id", "name": "> h2", "url": "a@href", "tags": ["i"]});
    let schema = json!({"about": {"title": "title", "by": "meta[name=by]@content", "key": "input@value"},
        "last": "h2 >> nth=-1", "items": {"each": ".card", "fields": fields}});
    let run = world
        .pipe(
            &[],
            json!({"operation": "scrape", "url": world.url(), "schema": schema}).to_string(),
        )
        .ok();
    let items = json!([{"id": "1", "name": "Green", "url": world.site.url("/g"), "tags": ["hot", "mild"]},
        {"id": null, "name": "Black", "url": null, "tags": []}]);
    assert_eq!(
        run.json["data"],
        json!({"about": {"title": "Teas", "by": "Ann", "key": "***"}, "last": "Black", "items": items})
    );
}

#[test]
fn a_wrong_request_is_refused_before_the_browser_starts() {
    let world = World::new("");
    let cases: [(&[&str], &str); 8] = [
        (
            &["--schema", r#"{"a":{"each":"li","feilds":{}}}"#],
            "schema.a: unknown key \"feilds\"",
        ),
        (
            &["--schema", r#"{"a":{"each":"li","fields":{"b":3}}}"#],
            "schema.a.fields.b",
        ),
        (&["--schema", r#"{"a":"p[x"}"#], "schema.a"),
        (&["--schema", r#"{"a":"#], "line 1"),
        (&["--schema", "absent.json"], "cannot read absent.json"),
        (
            &["--schema", r#"{"a":"p"}"#, "--format", "text"],
            "--format",
        ),
        (&["--format", "snapshot", "--main"], "--main"),
        (&["--format", "text", "-i"], "--interactive"),
    ];
    for (flags, named) in cases {
        scrape(&world, "/", flags)
            .fails("INVALID_REQUEST")
            .has("/error", named);
    }
    assert!(world.site.requests().is_empty());
}

#[test]
fn a_table_in_a_menu_is_not_the_pages_table() {
    let table = |name: &str| format!("<table><tr><th>{name}<tr><td>1</table>");
    let world = World::new(&format!(
        "<nav>{}</nav><main>{}</main>",
        table("Menu"),
        table("Users")
    ));
    let run = world
        .steps(&[
            "get table",
            "get table nav",
            "eval 'document.querySelector(`main`).remove()'",
            "get table",
        ])
        .ok();
    assert_eq!(
        [run.value(0), run.value(1), run.value(3)],
        [
            &json!([{"Users": "1"}]),
            &json!([{"Menu": "1"}]),
            &json!([{"Menu": "1"}])
        ]
    );
}
