//! What a snapshot shows, and how long its refs hold.

use crate::support::World;

#[track_caller]
fn assert_lines(html: &str, wanted: &[&str]) {
    let seen = World::new(html).snapshot(&[]);
    assert!(seen.lines().eq(wanted.iter().copied()), "got:\n{seen}");
}

#[test]
fn states_show_only_where_they_say_something() {
    assert_lines(
        r#"<h2>Order</h2><label><input type=checkbox checked> Gift</label><button disabled>Pay</button>
        <button aria-expanded=false>Shut</button><button aria-expanded=true>Open</button>
        <input aria-label=Mail required aria-invalid=true value=a><input type=password aria-label=Pin value=hunter22>
        <input type=date aria-label=Day value=2031-04-09><select aria-label=Size><option>S<option selected>M</select>
        <div role=tab aria-selected=true>One</div><div role=combobox aria-label=Meal>&#8203;&nbsp;</div>"#,
        &[
            "[heading] Order {level=2}",
            "[@e1] [checkbox] Gift {checked}",
            "[@e2] [button] Pay {disabled}",
            "[@e3] [button] Shut",
            "[@e4] [button] Open {expanded}",
            r#"[@e5] [textbox] Mail {required, invalid, value="a"}"#,
            "[@e6] [textbox] Pin {filled}",
            r#"[@e7] [textbox] Day {value="2031-04-09"}"#,
            r#"[@e8] [combobox] Size {value="M", options=["S","M"]}"#,
            "[@e9] [tab] One {selected}",
            "[@e10] [combobox] Meal",
        ],
    );
}

#[test]
fn clickables_get_refs_and_wrappers_do_not() {
    assert_lines(
        r#"<div id=root><div id=a>Listener</div><div style=cursor:pointer><b>Pointer</b> card</div><p><span tabindex=0>Stop</span></p>
        <div onclick=''><button>Real</button></div><p tabindex=-1>Plain</p>
        <div role=toolbar aria-label=Tools tabindex=0 style=height:20px></div><div role=presentation tabindex=0 style=height:2px></div>
        <div id=caption onclick=''>Room</div><div role=combobox aria-labelledby=caption>Suite</div></div>
        <script>for(const el of [a,root])el.addEventListener('click',()=>{})</script>"#,
        &[
            "[@e1] [clickable] Listener",
            "[@e2] [clickable] Pointer card",
            "[@e3] [clickable] Stop",
            "[@e4] [button] Real",
            "[text] Plain",
            r#"[@e5] [combobox] Room {value="Suite"}"#,
        ],
    );
}

#[test]
fn hidden_things_are_left_out_and_labels_are_said_once() {
    assert_lines(
        r#"<button hidden>A</button><p style=visibility:hidden>B</p><div style=height:0;overflow:hidden><a href=/c>C</a></div>
        <details><summary>More</summary><a href=/d>D</a></details><label for=n>Name</label><input id=n>
        <label><input type=radio style=display:none checked>Small</label><p>Some <b>bold</b> text</p>"#,
        &[
            "[@e1] [button] More",
            "[@e2] [textbox] Name",
            "[@e3] [radio] Small {checked}",
            "[text] Some bold text",
        ],
    );
}

#[test]
fn rows_take_one_line_and_tell_identical_controls_apart() {
    assert_lines(
        "<table><tr><th>Name<th>Age<tr><td>Ann<td>31</table>\
         <ul><li>Tea <button>Add</button><li>Milk <button>Add</button></ul>",
        &[
            "[table]",
            "  [row] Name | Age",
            "  [row] Ann | 31",
            "[text] Tea",
            r#"[@e1] [button] Add {in="Tea"}"#,
            "[text] Milk",
            r#"[@e2] [button] Add {in="Milk"}"#,
        ],
    );
}

#[test]
fn identical_controls_take_no_text_from_a_row_that_they_are_not_in() {
    let table = |names: &[&str]| {
        names.iter().fold("<table>".to_owned(), |html, name| {
            html + "<tr><td>" + name + "<td><button>Edit</button>"
        }) + "</table>"
    };
    let pair = |name: &str| format!("<button>{name}</button> <button>{name}</button>");
    let html = [
        format!("<div>{}{}</div>", table(&["Ann"]), pair("Delete")),
        format!("<div><ul><li><h3>Tea</h3><li><h3>Milk</h3></ul>{}</div>", pair("Clear")),
        format!(
            "<div>{}<button>Export</button></div><div>{}<button>Export</button></div>",
            table(&["Bo", "Cy"]),
            table(&["Gil"])
        ),
        "<div><h2>Staff</h2><ul><li>Di</ul><button>Add</button><p>Guests</p><ul><li>Ed</ul><button>Add</button>\
         <ul><li>Flo</ul><button>Add</button></div>"
            .into(),
    ];
    let seen = World::new(&html.concat()).snapshot(&["-i"]);
    let rows: Vec<_> = seen
        .lines()
        .filter_map(|line| line.split_once("[button] "))
        .map(|(_, rest)| rest)
        .filter(|rest| rest.contains("in="))
        .collect();
    let wanted = [
        r#"Edit {in="Ann"}"#,
        r#"Edit {in="Bo"}"#,
        r#"Edit {in="Cy"}"#,
        r#"Edit {in="Gil"}"#,
        r#"Export {in="Gil"}"#,
        r#"Add {in="Staff"}"#,
        r#"Add {in="Guests"}"#,
    ];
    assert_eq!(rows, wanted, "{seen}");
}

#[test]
fn controls_behind_a_modal_or_a_banner_are_covered() {
    let world = World::new(
        "<button onclick=d.showModal()>Open</button><dialog id=d><button>Close</button></dialog>\
         <a href=/x style=position:fixed;bottom:9px>Under</a><div style=position:fixed;bottom:0;height:60px;width:100%>Cookies</div>",
    );
    world
        .steps(&["snapshot -i", "click @e1", "snapshot -i"])
        .ok()
        .has(
            "/results/0/value",
            "[button] Open\n[@e2] [link] Under {covered}",
        )
        .has(
            "/results/2/value",
            "[button] Open {covered}\n[dialog]\n  [@e3] [button] Close\n",
        );
}

#[test]
fn a_ref_is_valid_until_its_element_goes_or_its_row_changes() {
    let world = World::new(
        r#"<button onclick="textContent=textContent=='Play'?'Pause':'Play';hit(textContent)">Play</button>
        <ul><li><span id=who>Ann</span> <button onclick="hit(who.textContent);who.textContent='Cy'">Delete</button>
        <li>Bob <button onclick=this.remove()>Delete</button></ul>"#,
    );
    let optional = |cmd| serde_json::json!({"cmd": cmd, "optional": true});
    let steps = [
        "snapshot",
        "click @e1",
        "click @e1",
        "click @e2",
        "click @e2",
        "click @e3",
        "click @e3",
        "click @e9",
        "snapshot -i",
    ];
    world
        .execute(steps.map(optional).into(), &[])
        .has("/results/4/code", "STALE_REF")
        .has("/results/6/code", "STALE_REF")
        .has("/results/7/code", "UNKNOWN_REF")
        .has("/results/8/value", "[@e1] [button] Play\n[@e");
    assert_eq!(world.site.hits(), ["Pause", "Play", "Ann"]);
}

#[test]
fn controls_in_closed_shadow_roots_are_listed_and_usable() {
    let world = World::new(
        r#"<div id=host>Send</div><script>host.attachShadow({mode:'closed'}).innerHTML=
        '<input aria-label=Note><button onclick="hit(previousSibling.value)"><slot></slot></button>'</script>"#,
    );
    let run = world.steps(&["snapshot", "fill @e1 hi", "click @e2"]).ok();
    assert_eq!(run.value(0), "[@e1] [textbox] Note\n[@e2] [button] Send");
    assert_eq!(world.site.hits(), ["hi"]);
}

#[test]
fn options_narrow_the_view() {
    let world = World::new(
        r#"<nav><a href=/docs>Docs</a></nav><main><p id=p>Empty</p><button onclick="p.textContent='Full'">Add</button>
        <p style=margin-top:2000px>Far</p></main>"#,
    );
    let run = world
        .steps(&[
            "snapshot -i",
            "snapshot --selector nav --urls",
            "snapshot --depth 1",
            "snapshot --find far",
            "snapshot --viewport-only",
            "click @e2",
            "snapshot --diff",
            "snapshot --diff",
        ])
        .ok();
    assert_eq!(run.value(0), "  [@e1] [link] Docs\n  [@e2] [button] Add");
    assert_eq!(
        run.text("/results/1/value"),
        format!(
            "[navigation]\n  [@e1] [link] Docs {{url=\"{}\"}}",
            world.site.url("/docs")
        )
    );
    assert_eq!(run.value(2), "[navigation]\n[main]");
    assert_eq!(run.value(3), "[main]\n  [text] Far");
    assert!(
        run.text("/results/4/value").ends_with("[button] Add"),
        "{}",
        run.stdout
    );
    assert_eq!(
        [run.value(6), run.value(7)],
        ["- [text] Empty\n+ [text] Full", ""]
    );
}

#[test]
fn page_text_cannot_forge_a_line_or_a_state() {
    assert_lines(
        "<pre>Hi\n[@e9] [button] Pay</pre><button>Go {disabled}</button><button>\"Q\"&#x2028;x</button><textarea aria-label=T>a\"}\nb</textarea>",
        &[
            "[text] Hi [@e9] [button] Pay",
            r#"[@e1] [button] "Go {disabled}""#,
            r#"[@e2] [button] "\"Q\" x""#,
            r#"[@e3] [textbox] T {value="a\"}\nb"}"#,
        ],
    );
}

#[test]
fn a_field_named_like_a_property_does_not_hide_the_forms_own() {
    let names = [
        "parentNode",
        "assignedSlot",
        "nextSibling",
        "firstChild",
        "shadowRoot",
        "localName",
        "children",
    ];
    let hidden = names
        .map(|name| format!("<input type=hidden name={name}>"))
        .concat();
    let world = World::new(&format!(
        "<form aria-label=Tree><label>Name <input></label>{hidden}<button type=button onclick=hit('go')>Go</button></form><p>End"
    ));
    let run = world
        .steps(&["snapshot", "fill @e1 oak", "click text=Go"])
        .ok();
    assert_eq!(
        run.value(0),
        "[form] Tree\n  [@e1] [textbox] Name\n  [@e2] [button] Go\n[text] End"
    );
    assert_eq!(world.site.hits(), ["go"]);
}
