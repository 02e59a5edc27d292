//! Entering text, choosing options, ticking boxes and attaching files.

use serde_json::{Value, json};

use crate::support::{Run, World};

/// Runs every step, whether or not an earlier one failed, and checks each one's code ("" for success).
#[track_caller]
pub fn outcomes(world: &World, steps: &[(&str, &str)]) -> Run {
    let list: Vec<_> = steps
        .iter()
        .map(|(step, _)| json!({"cmd": step, "optional": true}))
        .collect();
    let run = world.execute(list.into(), &[]);
    let code = |index: usize| {
        run.json["results"][index]["code"]
            .as_str()
            .unwrap_or_default()
    };
    let wrong: Vec<_> = (0..steps.len())
        .filter(|index| code(*index) != steps[*index].1)
        .collect();
    let report: Vec<_> = wrong
        .iter()
        .map(|index| format!("{:?}: {}", steps[*index], run.json["results"][index]))
        .collect();
    assert!(wrong.is_empty(), "{}", report.join("\n"));
    run.ok()
}

const FAILED: &str = "ACTION_FAILED";
const REFUSED: &str = "NOT_ACTIONABLE";

#[test]
fn fill_reaches_every_input_type() {
    let values = [
        ("text", "Zoë 日本 🎉"),
        ("search", "a b"),
        ("email", "a@b.example"),
        ("url", "https://a.example/?q=1"),
        ("tel", "+44 20"),
        ("password", "pw"),
        ("number", "-12.5"),
        ("date", "2031-04-09"),
        ("time", "17:45"),
        ("datetime-local", "2031-04-09T17:45"),
        ("month", "2031-04"),
        ("week", "2031-W15"),
        ("color", "#336699"),
        ("range", "70"),
    ];
    let inputs: String = values
        .iter()
        .map(|(kind, _)| format!("<input type={kind} id={kind} oninput=hit(value)>"))
        .collect();
    let world = World::new(&format!(
        "{inputs}<textarea oninput=hit(value)>old</textarea>"
    ));
    let mut steps: Vec<Value> = values
        .iter()
        .map(|(kind, text)| json!(["fill", format!("#{kind}"), text]))
        .collect();
    steps.extend([
        json!(["fill", "textarea", "a\n\tb"]),
        json!(["fill", "#text", ""]),
        json!(["fill", "#date", ""]),
        json!(["expect", "value", "#date", ""]),
    ]);
    world.execute(steps.into(), &[]).ok();
    let wanted: Vec<_> = values
        .iter()
        .map(|(_, text)| *text)
        .chain(["a\n\tb", ""])
        .collect();
    let mut hits = world.site.hits();
    // The browser fires an event for each line.
    hits.dedup();
    assert_eq!(hits, wanted);
}

#[test]
fn a_value_of_the_wrong_form_leaves_the_field_alone() {
    let world = World::new(
        "<input id=d type=date value=2030-01-01><input id=n type=number value=4><input id=r type=range max=10><input id=c type=checkbox>",
    );
    outcomes(
        &world,
        &[
            ("fill #d 2031-02-30", FAILED),
            ("fill #n four", FAILED),
            ("fill #r 11", FAILED),
            ("fill #c yes", REFUSED),
            ("expect value #d 2030-01-01", ""),
            ("expect value #n 4", ""),
            ("expect value #r 5", ""),
        ],
    );
}

#[test]
fn what_the_page_drops_or_undoes_is_a_failure() {
    let world = World::new(
        r#"<input id=short maxlength=3><input id=digits oninput="value=value.replace(/\D/g,'')">
        <input id=frozen value=old oninput="value='old'"><input id=blocked onbeforeinput="return false">
        <input id=frame value=old oninput="requestAnimationFrame(()=>value='old')">
        <input id=later value=old oninput="setTimeout(()=>value='old',200)">
        <input id=clamp type=number oninput="value=Math.min(value,10)"><input id=tens oninput="value=value.replace(/^5$/,'50')">
        <input id=day type=date value=2030-01-01 onchange="value='2030-12-31'"><input id=step type=range onchange="value=60">
        <div id=rich contenteditable onbeforeinput="return false">old</div>"#,
    );
    let steps = [
        "fill #short abcdef",
        "type #short xyz",
        "fill #digits a1",
        "fill #frozen new",
        "fill #blocked new",
        "type #blocked new",
        "fill #frame new",
        "fill #later new",
        "fill #clamp 25",
        "fill #tens 5",
        "fill #day 2031-04-09",
        "fill #step 90",
        "fill #rich new",
    ];
    outcomes(&world, &steps.map(|step| (step, FAILED)));
}

#[test]
fn masks_that_only_reformat_give_a_warning() {
    let world = World::new(
        r#"<input id=card oninput="value=value.replace(/\D/g,'').replace(/(\d{4})(?=\d)/g,'$1 ')">
        <input id=upper oninput="value=value.toUpperCase()">
        <input id=keys onbeforeinput="return !(event.data?.length>1)" oninput="value=value.replace(/^(\d\d)(\d)/,'$1/$2')">"#,
    );
    outcomes(
        &world,
        &[
            ("fill #card 4242424242424242", ""),
            ("fill #upper ab1", ""),
            ("fill #keys 0431", ""),
            ("expect value #keys 04/31", ""),
        ],
    )
    .has("/warnings", "4242 4242 4242 4242")
    .has("/warnings", "AB1");
}

#[test]
fn a_field_that_is_rerendered_on_input_is_still_verified() {
    let world = World::new(
        r#"<div id=app></div><script>let text='';function draw(){app.innerHTML=`<input aria-label=Name value="${text}">`;
        const i=app.firstChild;i.focus();i.setSelectionRange(99,99);i.oninput=()=>{text=i.value.slice(0,5);draw()}}draw()</script>"#,
    );
    outcomes(
        &world,
        &[
            ("fill label=Name Ann", ""),
            ("type label=Name ie", ""),
            ("expect value label=Name Annie", ""),
            ("fill label=Name Annabel", FAILED),
        ],
    );
}

#[test]
fn a_code_spreads_over_its_boxes() {
    let boxes = "<input maxlength=1>".repeat(4);
    let world = World::new(&format!(
        r#"<div id=code oninput="event.target.value&&event.target.nextElementSibling?.focus()">{boxes}</div>
        <button onclick="hit([...code.children].map(i=>i.value).join(''));for(const i of code.children)i.value=''">Go</button>"#
    ));
    outcomes(
        &world,
        &[
            ("type '#code input >> nth=0' 4821", ""),
            ("click button", ""),
            ("fill '#code input >> nth=0' 7305", ""),
            ("click button", ""),
            ("fill #code 1196", ""),
            ("click button", ""),
            ("fill '#code input >> nth=0' 123456", FAILED),
        ],
    );
    assert_eq!(world.site.hits(), ["4821", "7305", "1196"]);
}

#[test]
fn editors_are_replaced_added_to_and_emptied() {
    let world = World::new(
        "<div id=e contenteditable><p>One <b>two</b></p><ul><li>three</ul></div><input id=other>\
         <iframe srcdoc='<body contenteditable>old</body>'></iframe>",
    );
    let steps = json!([
        ["fill", "#e", "a\nb"],
        "focus #other",
        "type #e c",
        "get value #e",
        ["fill", "#e", ""],
        "get text #e",
        ["fill", "iframe >> body", "new"],
        ["get", "text", "iframe >> body"],
    ]);
    let run = world.execute(steps, &[]).ok();
    assert_eq!(
        run.text("/results/3/value")
            .split_whitespace()
            .collect::<Vec<_>>(),
        ["a", "bc"]
    );
    assert_eq!([run.value(5), run.value(7)], ["", "new"]);
}

#[test]
fn keys_and_chords_have_their_effect() {
    let world = World::new(
        r#"<form onsubmit="hit(a.value+'|'+b.value);return false"><input id=a type=email value=x@y><input id=b><button>Go</button></form>
        <script>onkeydown=e=>{e.ctrlKey&&e.shiftKey&&e.code=='KeyK'&&hit('palette')}</script>"#,
    );
    world
        .steps(&[
            "type #a .z",
            "press Tab",
            "type #b junk",
            "press ControlOrMeta+a",
            "press Backspace",
            "keydown Shift",
            "press a",
            "keyup Shift",
            "press b",
            "press +",
            "press Control+Shift+K",
            "press Enter",
        ])
        .ok();
    assert_eq!(world.site.hits(), ["palette", "x@y.z|Ab+"]);
}

#[test]
fn fields_that_cannot_take_text_say_why() {
    let world = World::new(
        "<input id=r readonly><fieldset disabled><input id=d></fieldset><input id=h hidden>",
    );
    let step = |cmd| json!({"cmd": cmd, "optional": true, "timeout": 2000});
    world
        .execute(
            json!([step("fill #r x"), step("fill #d x"), step("type #h x")]),
            &[],
        )
        .has("/results/0/error", "read-only")
        .has("/results/1/error", "disabled")
        .has("/results/2/error", "hidden");
}

#[test]
fn native_selects_take_values_and_labels() {
    let world = World::new(
        r#"<label>Size <select id=s onchange=hit(value)><option value=s>Small<optgroup label=Big><option value=l>Very  large</select></label>
        <select id=m multiple onchange="hit([...selectedOptions].map(o=>o.text))"><option selected>A<option>B<option>C</select>
        <select id=back onchange="setTimeout(()=>value='A',100)"><option>A<option>B</select>
        <select id=menu onchange="hit(value);selectedIndex=0"><option value=''>Actions<option>Archive</select>"#,
    );
    outcomes(
        &world,
        &[
            ("select #s 'very large'", ""),
            ("select label=Size s", ""),
            ("select #m B C", ""),
            ("select #s s l", REFUSED),
            ("select #back B", FAILED),
            ("select #menu Archive", FAILED),
        ],
    );
    assert_eq!(world.site.hits(), ["l", "s", "B,C", "Archive"]);
    world
        .steps_until_timeout(&["select #s Huge"])
        .fails("TARGET_NOT_FOUND")
        .has("/error", r#""Small", "Very large""#);
}

#[test]
fn aria_lists_are_opened_searched_and_read_back() {
    let world = World::new(
        r#"<script>function offer(box,names,take){const list=document.getElementById(box.getAttribute('aria-controls'));
        box.ariaExpanded=true;list.replaceChildren(...names.map(name=>Object.assign(document.createElement('li'),
        {role:'option',textContent:name,onclick(){take(name);box.ariaExpanded=false;list.replaceChildren()}})))}</script>
        <button id=a role=combobox aria-controls=la onclick="offer(this,['Red','Blue'],n=>hit(textContent=n))">Pick</button><ul id=la role=listbox></ul>
        <input id=b role=combobox aria-controls=lb oninput="setTimeout(()=>offer(this,['Oslo','Osaka'],n=>hit(value=n)),200)"><ul id=lb role=listbox></ul>
        <button id=dead role=combobox aria-controls=ld onclick="offer(this,['Red','Dark red'],n=>{})">Dark red</button><ul id=ld role=listbox></ul>
        <ul id=c role=listbox onclick="event.target.ariaSelected=true;hit(event.target.textContent)"><li role=option>One<li role=option>Two</ul>"#,
    );
    outcomes(
        &world,
        &[
            ("select #a Blue", ""),
            ("select #b Osaka", ""),
            ("select #dead Red", FAILED),
            ("select #c Two", ""),
        ],
    );
    assert_eq!(world.site.hits(), ["Blue", "Osaka", "Two"]);
}

#[test]
fn boxes_are_clicked_only_if_need_be_and_read_back() {
    let world = World::new(
        r#"<input id=a type=checkbox onchange="hit('a'+checked)"><label><input id=b type=checkbox hidden onchange="hit('b')">Styled</label>
        <input id=r type=radio checked><div id=s role=switch aria-checked=false onclick="setTimeout(()=>ariaChecked=true,100)">Wifi</div>
        <input id=no type=checkbox onclick="return false"><input id=undo type=checkbox onchange="fetch('/save').then(()=>checked=false)">
        <label><input id=t type=checkbox hidden><a href=/terms>The terms and conditions</a> apply</label>"#,
    );
    world.site.route(
        "/save",
        crate::support::Reply::text("no").status(409).delay(200),
    );
    outcomes(
        &world,
        &[
            ("check #a", ""),
            ("check #a", ""),
            ("uncheck #a", ""),
            ("check '[checkbox] Styled'", ""),
            ("uncheck #r", REFUSED),
            ("check #s", ""),
            ("check #no", FAILED),
            ("check #undo", FAILED),
            ("check #t", ""),
            ("expect checked #t", ""),
        ],
    );
    assert_eq!(world.site.hits(), ["atrue", "afalse", "b"]);
}

#[test]
fn checking_a_box_that_is_then_removed_succeeds() {
    let world = World::new(
        "<ul onchange=\"hit(event.target.parentNode.textContent);event.target.parentNode.remove()\">\
         <li><input type=checkbox>Milk<li><input type=checkbox>Tea</ul>",
    );
    world.steps(&["check 'input >> nth=0'"]).ok();
    assert_eq!(world.site.hits(), ["Milk"]);
}

#[test]
fn a_page_may_spread_a_code_over_fields_or_submit_and_clear_it() {
    let world = World::new(
        r#"<p><input id=a oninput="[...value].forEach((c,i)=>parentNode.children[i].value=c)"><input><input id=c></p>
        <input id=scan oninput="setTimeout(()=>{hit(value);value=''},300)">"#,
    );
    world
        .steps(&["fill #a 482", "expect value #c 2", "fill #scan 4006381"])
        .ok();
    assert_eq!(world.site.hits(), ["4006381"]);
}

#[test]
fn files_reach_inputs_and_pickers() {
    let world = World::new(
        r#"<script>const tell=e=>{hit([...e.target.files].map(f=>f.name+':'+f.size));e.target.value=''}</script>
        <input id=one type=file hidden onchange=tell(event)><input id=many type=file multiple onchange=tell(event)>
        <button id=pick onclick="Object.assign(document.createElement('input'),{type:'file',onchange:tell}).click()">Attach</button>
        <button id=dud>Nothing</button>"#,
    );
    world.write("a.txt", "abc");
    world.write("b é.txt", "z");
    outcomes(
        &world,
        &[
            ("upload #one a.txt", ""),
            ("upload #many a.txt 'b é.txt'", ""),
            ("upload #pick a.txt", ""),
            ("upload #one a.txt a.txt", REFUSED),
            ("upload #dud a.txt", REFUSED),
        ],
    );
    assert_eq!(
        world.site.hits(),
        ["a.txt:3", "a.txt:3,b é.txt:1", "a.txt:3"]
    );
}

#[test]
fn a_text_of_many_lines_arrives_whole_in_an_input_event() {
    let world = World::new("<textarea oninput='hit(event.isTrusted+value)'>old</textarea>");
    let text = "line 🙂\n".repeat(2000) + "🙂";
    world.execute(json!([["fill", "textarea", text]]), &[]).ok();
    assert_eq!(world.site.hits(), [format!("true{text}")]);
}
