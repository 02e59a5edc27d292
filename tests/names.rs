//! The names and labels in a snapshot's lines, and those lines as targets.

use serde_json::{Value, json};

use crate::support::World;

const REPORT: &str = "<meta charset=utf-8><script>addEventListener('click', e => {
    e.preventDefault();
    hit(e.composedPath().find(el => el.id).id);
})</script>";

const ICON: &str = "width=16 height=16 \
    src=data:image/gif;base64,R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw==";

/// Returns the lines of a page's controls, without their refs.
fn controls(world: &World) -> Vec<String> {
    world
        .snapshot(&[])
        .lines()
        .filter(|line| line.trim_start().starts_with("[@e"))
        .map(|line| line.split_once("] ").unwrap().1)
        .map(String::from)
        .collect()
}

/// Clicks each target, and checks that the page saw a click on the element with that id.
#[track_caller]
fn assert_clicks(world: &World, cases: &[(&str, &str)]) {
    let steps: Value = cases
        .iter()
        .map(|(target, _)| json!(["click", target]))
        .collect();
    world.execute(steps, &[]).ok();
    let ids: Vec<_> = cases.iter().map(|(_, id)| *id).collect();
    assert_eq!(world.site.hits(), ids);
}

/// Checks that a page's controls have exactly these lines, and that each line reaches its element.
#[track_caller]
fn assert_lines(html: &str, cases: &[(&str, &str)]) {
    let world = World::new(&format!("{REPORT}{html}"));
    let lines: Vec<_> = cases.iter().map(|(line, _)| *line).collect();
    assert_eq!(controls(&world), lines);
    assert_clicks(&world, cases);
}

#[test]
fn a_label_reads_a_list_as_its_choice_and_a_slot_as_its_content() {
    let world = World::new(
        "<label><input type=checkbox> Flash <ul role=listbox aria-label=Count>
            <li role=option aria-selected=false>1<li role=option aria-selected=true>3</ul> times</label>
        <label><input type=checkbox> Wait <span role=combobox aria-label=Delay>5</span> seconds</label>
        <x-go><template shadowrootmode=open><button><slot aria-label=Unused></slot></button></template>Go</x-go>",
    );
    let lines = controls(&world);
    for wanted in [
        "[checkbox] Flash 3 times",
        "[checkbox] Wait 5 seconds",
        "[button] Go",
    ] {
        assert!(lines.iter().any(|line| line == wanted), "{lines:#?}");
    }
}

#[test]
fn a_name_says_nothing_twice() {
    assert_lines(
        &format!(
            "<a id=sql href=/sql><img alt=SQL {ICON}> SQL</a>
            <a id=pdf href=/pdf><img alt=PDF {ICON}> Report</a>
            <label id=caption for=rows>Rows</label>
            <div id=group role=group aria-label=Rows>
                <button id=rows aria-label=Rows aria-labelledby='rows group'>+</button>
                <button id=end aria-label='Rows, end' aria-labelledby='end group'>+</button></div>"
        ),
        &[
            ("[link] SQL", "sql"),
            ("[link] PDF Report", "pdf"),
            ("[button] Rows", "rows"),
            ("[button] Rows, end", "end"),
        ],
    );
}

#[test]
fn a_nameless_control_takes_the_label_that_is_drawn_for_it() {
    assert_lines(
        "<div><label>City</label><div><input id=city></div></div>
        <div><div>Street</div><div><input id=street></div></div>
        <div><input id=extra></div>
        <p><input id=news type=checkbox> Send me news</p>
        <table><tr><th>Item<th>Amount<tr><td>Bolts<td><input id=amount></table>
        <button id=tip data-tooltip=Archive style='width:20px;height:20px'></button>",
        &[
            ("[textbox] City", "city"),
            ("[textbox] Street", "street"),
            ("[textbox]", "extra"),
            ("[checkbox] Send me news", "news"),
            ("[textbox] Amount", "amount"),
            ("[button] Archive", "tip"),
        ],
    );
}

#[test]
fn a_field_takes_no_label_from_a_section_or_from_the_widget_before_it() {
    let world = World::new(
        "<section><h2>New request</h2><div><input> <input></div></section>
        <section><div><button>Projects</button><div>No project</div></div>
            <div><select><option>Ann</select></div></section>
        <section><h3>Note</h3><input></section>",
    );
    assert_eq!(
        controls(&world),
        [
            "[textbox] {nth=0}",
            "[textbox] {nth=1}",
            "[button] Projects",
            "[combobox] {value=\"Ann\", options=[\"Ann\"]}",
            "[textbox] Note",
        ]
    );
}

#[test]
fn in_names_what_a_control_belongs_to_and_never_its_neighbour() {
    assert_lines(
        "<nav aria-label=Site><div><a id=a href=/issues>Issues</a> <a id=b href=/pulls>Pulls</a></div></nav>
        <main aria-label=ann/demo><div><a id=c href=/r>Code</a> <a id=d href=/r/issues>Issues</a></div>
            <h4>README.md</h4></main>
        <div><div class=card><a id=e href=/tea>Tea</a><p>Green</p><button id=f>Buy</button></div>
            <div class=card><a id=g href=/jam>Jam</a><p>Red</p><button id=h>Buy</button></div></div>",
        &[
            ("[link] Issues {in=\"Site\"}", "a"),
            ("[link] Pulls", "b"),
            ("[link] Code", "c"),
            ("[link] Issues {in=\"ann/demo\"}", "d"),
            ("[link] Tea", "e"),
            ("[button] Buy {in=\"Tea\"}", "f"),
            ("[link] Jam", "g"),
            ("[button] Buy {in=\"Jam\"}", "h"),
        ],
    );
}

#[test]
fn a_button_on_a_field_is_told_apart_by_that_field() {
    assert_lines(
        "<div class=item><input id=a type=range aria-label=Volume><p>Loud</p></div>
        <div class=item><div><button id=b>Clear</button></div></div>
        <div class=item><div><input id=c aria-label=Guests><span><button id=d>Clear</button></span></div></div>
        <div class=item><div><input id=e aria-label=Kids><span><button id=f>Clear</button></span></div></div>",
        &[
            ("[slider] Volume {value=\"50\"}", "a"),
            ("[button] Clear {nth=0}", "b"),
            ("[textbox] Guests", "c"),
            ("[button] Clear {in=\"Guests\"}", "d"),
            ("[textbox] Kids", "e"),
            ("[button] Clear {in=\"Kids\"}", "f"),
        ],
    );
}

#[test]
fn twins_that_nothing_separates_get_distinct_lines() {
    assert_lines(
        "<style>i { display: inline-block; width: 16px; height: 16px }</style>
        <div><button id=a>Add</button><button id=b>Add</button></div>
        <div><button id=c><i class=fa-trash></i></button><button id=d><i class=fa-pen></i></button></div>
        <div><a id=help href=/help>Help</a></div>",
        &[
            ("[button] Add {nth=0}", "a"),
            ("[button] Add {nth=1}", "b"),
            ("[button] {hint=\"trash\"}", "c"),
            ("[button] {hint=\"pen\"}", "d"),
            ("[link] Help", "help"),
        ],
    );
}

#[test]
fn links_to_one_place_share_a_line_that_works() {
    let world = World::new(&format!(
        "{REPORT}<p><a id=top href=/help>Help</a><p><a id=end href=/help>Help</a>"
    ));
    assert_eq!(controls(&world), ["[link] Help", "[link] Help"]);
    assert_clicks(&world, &[("[link] Help", "top")]);
}

#[test]
fn twins_in_different_frames_get_distinct_lines() {
    let world = World::new(&format!(
        "{REPORT}<button id=outer>Pay</button><iframe src=$CROSS/frame></iframe>"
    ));
    world
        .site
        .page("/frame", &format!("{REPORT}<button id=inner>Pay</button>"));
    let cases = [
        ("[button] Pay {nth=0}", "outer"),
        ("[button] Pay {nth=1}", "inner"),
    ];
    assert_eq!(controls(&world), cases.map(|(line, _)| line));
    assert_clicks(&world, &cases);
}

#[test]
fn the_line_of_a_twin_that_has_gone_does_not_reach_the_next() {
    let world = World::new(&format!(
        "{REPORT}<div onclick=event.target.remove()>
        <button id=a>Drop</button><button id=b>Drop</button><button id=c>Drop</button></div>"
    ));
    let click = "click '[@e1] [button] Drop {nth=0}'";
    world.steps(&["snapshot", click, click]).fails("STALE_REF");
    assert_eq!(world.site.hits(), ["a"]);
}

#[test]
fn every_line_of_a_snapshot_finds_an_element() {
    let world = World::new(&format!(
        "<meta charset=utf-8><h1>Shop {{beta}}</h1><p>Now <span>€19</span><sup>99</sup>, <b>today</b> only</p>
        <nav aria-label=Main><ul><li><a href=/a>{long}</a></ul></nav><img alt=Logo {ICON}>
        <table><tr><th>Name<th>Total<tr><td>Ann<td>12 <button>Edit</button></table>
        <div role=status>Saved</div><progress value=1 max=2></progress>
        <fieldset><legend>Size</legend><select><option>S</select></fieldset>
        <div onclick=void(0)>Card of {long}</div><details><summary>More…</summary></details>",
        long = "many words ".repeat(30)
    ));
    let snapshot = world.snapshot(&[]);
    let lines: Vec<_> = snapshot.lines().map(str::trim).collect();
    let steps: Value = lines
        .iter()
        .map(|line| json!(["get", "count", line]))
        .collect();
    let run = world.execute(steps, &[]).ok();
    assert!(lines.len() > 10, "{snapshot}");
    for (step, line) in lines.iter().enumerate() {
        assert_eq!(run.value(step), 1, "{line}");
    }
}

#[test]
fn names_match_across_typography_and_the_marks_of_a_label() {
    let world = World::new(&format!(
        "{REPORT}<button id=as>Save as…</button><button id=open>Open...</button>
        <button id=keep>Don’t “save”</button><a id=sql href=/sql><img alt=SQL {ICON}> SQL</a>
        <p><label for=mail>Email *</label><input id=mail><p><label for=age>Age:</label><input id=age>
        <p><button id=plain>Next</button><button id=marked>Next:</button>"
    ));
    assert_clicks(
        &world,
        &[
            ("[button] Save as...", "as"),
            ("text=as...", "as"),
            ("[button] Open…", "open"),
            ("[button] Don't \"save\"", "keep"),
            ("role=button[name=\"Don't \\\"save\\\"\"]", "keep"),
            ("[link] SQL SQL", "sql"),
            ("[textbox] Email", "mail"),
            ("[textbox] Age", "age"),
            ("[button] Next", "plain"),
            ("[button] Next:", "marked"),
        ],
    );
}

#[test]
fn words_that_are_drawn_apart_stay_apart() {
    let world = World::new(
        "<meta charset=utf-8><p id=price>Now <span>€19</span><sup>99</sup></p>
        <p id=who><span style=margin-right:12px>Ann Lee</span><span>Editor</span></p>
        <p><b>Un</b>done</p><button>Inbox<span style=margin-left:8px>3</span></button>",
    );
    assert_eq!(
        world.snapshot(&[]),
        "[text] Now €19^99\n[text] Ann Lee Editor\n[text] Undone\n[@e1] [button] Inbox 3"
    );
    let run = world
        .steps(&[
            "get text #price",
            "get text 'text=Lee Editor'",
            "expect text #who 'Lee Editor'",
            "wait --text 'Lee Editor'",
        ])
        .ok();
    assert_eq!(run.value(0), "Now €19^99");
    assert_eq!(run.value(1), "Ann Lee Editor");
}

#[test]
fn a_read_of_one_match_among_several_says_how_many() {
    let world = World::new("<form><p>One</p></form><form><p>Two</p><p id=last>Three</p></form>");
    for (step, warning) in [
        ("get text p", "3 elements match p"),
        ("is visible p", "3 elements match p"),
        ("snapshot --selector form", "2 elements match form"),
    ] {
        world.steps(&[step]).ok().has("/warnings/0", warning);
    }
    let run = world.steps(&["get text #last", "get text p --all"]).ok();
    assert_eq!(run.json["warnings"], Value::Null);
}

#[test]
fn a_diff_does_not_list_twins_that_were_only_renumbered() {
    let world = World::new(
        "<button onclick=this.remove()>Drop</button><button>Drop</button><button>Drop</button>",
    );
    let run = world
        .steps(&["snapshot", "click @e1", "snapshot --diff"])
        .ok();
    assert_eq!(run.value(2), "- [@e1] [button] Drop {nth=0}");
}
