//! Frames, tabs, dialogs and downloads.

use serde_json::json;

use crate::support::{Reply, World};

const BUTTON: &str = r#"<body style=margin:0><button style="margin:30px 90px" onclick="hit(textContent)"></button>
    <script>document.querySelector('button').textContent = location.search.slice(1)</script>"#;

#[test]
fn clicks_land_in_frames_of_every_kind() {
    let world = World::new(
        r#"<iframe src=/button?same style="border:25px solid;padding:20px"></iframe><iframe src=$CROSS/button?cross></iframe>
        <iframe src=$CROSS/button?scaled style="transform:scale(.5)"></iframe>
        <iframe src=$CROSS/button?zoomed style="zoom:.6"></iframe>
        <iframe srcdoc="<button onclick=parent.hit(textContent)>srcdoc</button>"></iframe>
        <iframe sandbox="allow-scripts" srcdoc="<button onclick=parent.postMessage(textContent,'*')>sandboxed</button>"></iframe>
        <iframe id=blank></iframe><div style=height:2000px></div><iframe src=$CROSS/middle></iframe>
        <script>onmessage = event => hit(event.data);
        blank.contentDocument.write('<button onclick=parent.hit(textContent)>written</button>'); blank.contentDocument.close()</script>"#,
    );
    world.site.page("/button", BUTTON);
    world.site.page(
        "/middle",
        &format!(
            "<div style=height:600px></div><iframe src={}></iframe>",
            world.site.url("/button?nested")
        ),
    );
    let names = [
        "same",
        "cross",
        "scaled",
        "zoomed",
        "srcdoc",
        "written",
        "nested",
        "cross",
        "sandboxed",
    ];
    world
        .execute(
            json!(names.map(|name| format!("click '[button] {name}'"))),
            &[],
        )
        .ok();
    assert_eq!(world.site.hits(), names);
}

#[test]
fn a_frame_that_may_run_no_script_can_be_used() {
    let world = World::new(
        "<div style=height:2000px></div><iframe sandbox=allow-forms src=/form></iframe>",
    );
    world.site.page(
        "/form",
        "<form action=/sent><input name=q aria-label=Query><p style=height:500px></p><button>Send</button></form>",
    );
    let run = world
        .steps(&[
            "fill label=Query cats",
            "click '[button] Send'",
            "get text 'iframe >> h1'",
        ])
        .ok();
    assert_eq!(
        (run.value(2), &run.json["warnings"]),
        (&json!("Reached /sent"), &json!(null))
    );
    world.site.request("GET /sent?q=cats ");
}

#[test]
fn a_lazy_frame_is_not_waited_for_until_it_is_wanted() {
    let world = World::new(
        "<div style=height:20000px></div><iframe loading=lazy src=$CROSS/button?lazy></iframe>",
    );
    world.site.page("/button", BUTTON);
    let run = world.steps(&["click '[button] lazy'"]).ok();
    assert_eq!(
        (world.site.hits(), &run.json["warnings"]),
        (vec!["lazy".into()], &json!(null))
    );
}

#[test]
fn a_covered_frame_takes_no_click() {
    let world = World::new(
        r#"<iframe src=$CROSS/button?pay></iframe><div id=veil style="position:fixed;inset:0" onclick="hit(id)"></div>"#,
    );
    world.site.page("/button", BUTTON);
    world
        .steps_until_timeout(&["wait '[button] pay'", "click '[button] pay'"])
        .fails("NOT_ACTIONABLE")
        .has("/error", "veil");
    assert!(world.site.hits().is_empty());
}

#[test]
fn frames_are_followed_as_they_navigate_and_leave() {
    let world = World::new(
        "<iframe src=/one></iframe><script>onmessage = () => document.querySelector('iframe').remove()</script>",
    );
    world.site.page(
        "/one",
        &format!("<a href={}>Two</a>", world.site.cross_url("/two")),
    );
    world.site.route(
        "/two",
        Reply::html(&format!("<a href={}>Three</a>", world.site.url("/three"))).delay(300),
    );
    world.site.page("/three", r#"<button onclick="parent.postMessage('','*')">Done</button><a href=/out target=_top>Out</a>"#);
    let there = [
        "click text=Two",
        "get text 'iframe >> a'",
        "click text=Three",
    ];
    let run = world
        .steps(
            &[
                &there[..],
                &["click text=Done", "expect count iframe 0", "reload"],
                &there,
                &["click text=Out", "get title"],
            ]
            .concat(),
        )
        .ok();
    assert_eq!(
        (run.value(1), run.effects(0), run.value(10)),
        (&json!("Three"), &json!(null), &json!("/out"))
    );
}

#[test]
fn new_tabs_are_reported_and_do_not_become_current() {
    let world = World::new(
        r#"<title>Home</title><a id=link href=/link target=_blank>Link</a><a id=plain href=/plain>Plain</a>
        <button id=popup onclick="window.open('/popup','','width=400,height=400')">Popup</button>
        <button id=apart onclick="window.open('$CROSS/apart','','noopener')">Apart</button>
        <button id=written onclick="const w=window.open();w.document.write('<h1>Receipt</h1>');w.document.close()">Written</button>"#,
    );
    let opening = [
        "click #link",
        "click #popup",
        "click #apart",
        "click #plain --button middle",
        "click #written",
        "get title",
    ];
    let visits = (1..=5).flat_map(|tab| [format!("tab select {tab}"), "get text h1".into()]);
    let steps: Vec<_> = opening
        .map(String::from)
        .into_iter()
        .chain(visits)
        .chain(["tab close".into(), "tab list".into()])
        .collect();
    let run = world.execute(json!(steps), &[]).ok();
    assert_eq!(run.value(5), "Home");
    for (step, path) in ["/link", "/popup", "/apart", "/plain"].iter().enumerate() {
        assert!(
            run.text(&format!("/results/{step}/effects/opened_tabs/0/url"))
                .ends_with(path),
            "{}",
            run.stdout
        );
        assert_eq!(run.value(7 + 2 * step), &format!("Reached {path}"));
    }
    assert_eq!(
        (
            run.value(15),
            &run.value(17)[0]["current"],
            &run.json["warnings"]
        ),
        (&json!("Receipt"), &json!(true), &json!(null))
    );
}

#[test]
fn a_popup_that_closes_itself_makes_its_opener_current() {
    let world = World::new(
        r#"<button onclick="window.open('$CROSS/login')">Sign in</button><p id=who></p>
        <script>onmessage = async event => who.textContent = event.data + await (await fetch('/me')).text()</script>"#,
    );
    world.site.route("/me", Reply::text("Ann").delay(200));
    world.site.page(
        "/login",
        r#"<button onclick="opener.postMessage('Hello ','*');window.close()">Allow</button>"#,
    );
    let run = world
        .steps(&[
            "click button",
            "tab select 1",
            "click text=Allow",
            "get text #who",
            "tab list",
        ])
        .ok();
    assert_eq!(
        (run.value(3), run.value(4).as_array().map(Vec::len)),
        (&json!("Hello Ann"), Some(1))
    );
}

#[test]
fn dialogs_are_answered_and_reported() {
    let world = World::new(
        r#"<button id=ask onclick="hit(confirm('Sure?'))">Ask</button><button id=who onclick="hit(prompt('Name?','x'))">Name</button>
        <button id=press onmousedown="alert('Pressed');hit(id)">Press</button><iframe src=$CROSS/frame></iframe><a href=/away>Away</a>
        <script>alert('Welcome'); onbeforeunload = event => event.preventDefault()</script>"#,
    );
    world.site.page(
        "/frame",
        r#"<button onclick="hit(confirm('Inner?'))">Inner</button>"#,
    );
    let steps = [
        "click #ask",
        "dialog accept",
        "click #ask",
        "click #ask",
        "dialog accept Ann",
        "click #who",
        "click #press",
    ];
    let run = world
        .steps(
            &[
                &steps[..],
                &["click text=Inner", "click text=Away", "get title"],
            ]
            .concat(),
        )
        .ok();
    assert_eq!(
        world.site.hits(),
        ["false", "true", "false", "Ann", "press", "false"]
    );
    assert_eq!(
        run.effects(0)["dialogs"],
        json!([{"type": "confirm", "message": "Sure?", "accepted": false}])
    );
    assert_eq!(
        (&run.effects(8)["dialogs"][0]["type"], run.value(9)),
        (&json!("beforeunload"), &json!("/away"))
    );
}

fn attachment(name: &str) -> Reply {
    Reply::text(name).header(
        "Content-Disposition",
        &format!("attachment; filename={name}.txt"),
    )
}

#[test]
fn downloads_are_finished_before_the_call_ends() {
    let world = World::new(
        r#"<a id=link href=/link>Link</a><a id=named href=/named download=named.txt>Named</a><a id=tab href=/tab target=_blank>Tab</a>
        <button id=popup onclick="window.open('/popup')">Popup</button><form method=post action=/form><button id=form>Form</button></form>
        <button id=blob onclick="Object.assign(document.createElement('a'),{href:window.URL.createObjectURL(new Blob([id])),download:'blob.txt'}).click()">Blob</button>
        <a id=data href="data:text/plain,data" download=data.txt>Data</a>"#,
    );
    world.site.route("/named", Reply::text("named").delay(300));
    for name in ["link", "tab", "popup", "form"] {
        world
            .site
            .route(&format!("/{name}"), attachment(name).delay(200).stall(300));
    }
    for name in ["link", "named", "tab", "popup", "form", "blob", "data"] {
        let run = world
            .steps(&[&format!("click #{name}")])
            .ok()
            .has("/results/0/effects/downloads/0", name);
        assert_eq!(
            (
                world.read(&format!("output/{name}.txt")),
                &run.json["warnings"]
            ),
            (name.into(), &json!(null))
        );
    }
}

#[test]
fn downloads_in_a_row_are_all_kept_and_a_broken_one_fails() {
    let world = World::new(
        "<a id=a href=/a>A</a> <a id=b href=/b download>B</a> <a id=c href=/c download>C</a> <a id=gone href=/gone download>Gone</a>",
    );
    world.site.route("/a", attachment("a"));
    world.site.route("/b", attachment("b"));
    world.site.route("/c", attachment("c").delay(900));
    world.site.route("/gone", Reply::text("no").status(404));
    let run = world
        .steps(&["click #a", "wait --download", "click #c", "click #b"])
        .ok();
    assert_eq!(
        [run.text("/results/1/file"), "output/b.txt", "output/c.txt"].map(|file| world.read(file)),
        ["a", "b", "c"]
    );
    world
        .steps(&["click #gone"])
        .fails("ACTION_FAILED")
        .has("/error", "broke off");
}

#[test]
fn popups_that_alert_close_or_load_late_do_not_block_their_opener() {
    let world = World::new(
        r#"<button id=warn onclick="window.open('/warns')">Warn</button><button id=gone onclick="window.open('/gone')">Gone</button>
        <button id=blank onclick="const w=window.open();fetch('/slow').then(()=>w.location='/report')">Report</button>
        <button id=last onclick="hit(id)">Last</button>"#,
    );
    world.site.page("/warns", "<script>alert('Hello')</script>");
    world.site.page("/gone", "<script>window.close()</script>");
    world.site.route("/slow", Reply::text("").delay(300));
    let run = world
        .steps(&[
            "click #blank",
            "tab select 1",
            "get title",
            "tab close",
            "click #warn",
            "click #gone",
            "click #last",
        ])
        .ok();
    assert_eq!(
        (run.value(2), world.site.hits(), &run.json["warnings"]),
        (&json!("/report"), vec!["last".into()], &json!(null))
    );
}

#[test]
fn drags_and_scrolls_work_inside_a_cross_site_frame() {
    let world = World::new(
        "<div style=height:1500px></div><iframe src=$CROSS/board width=500 height=300></iframe>",
    );
    world.site.page(
        "/board",
        r#"<p draggable=true>Card</p><p style=height:80px ondragover="return false" ondrop="hit('drop')">Done</p>
        <p onmouseenter="hit('hover')" ondblclick="hit('double')">Note</p><div style=height:2000px></div>"#,
    );
    let run = world
        .steps(&[
            "drag text=Card text=Done",
            "hover text=Note",
            "dblclick text=Note",
            "scroll down 200 --in iframe",
        ])
        .ok();
    assert_eq!(
        (world.site.hits(), &run.value(3)["y"]),
        (
            ["drop", "hover", "double"].map(String::from).into(),
            &json!(200)
        )
    );
}
