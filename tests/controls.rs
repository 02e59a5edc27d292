//! Widgets that are made of several elements: their one line, their state, and where a click goes.

use serde_json::json;

use crate::support::{Run, World};

/// Returns the lines of a snapshot without their refs and their indentation.
fn lines(snapshot: &str) -> Vec<&str> {
    snapshot
        .lines()
        .map(str::trim_start)
        .map(|line| match line.strip_prefix("[@e") {
            Some(rest) => rest.split_once("] ").unwrap().1,
            None => line,
        })
        .collect()
}

/// Returns the lines of the snapshot that a step took.
fn lines_of(run: &Run, step: usize) -> Vec<&str> {
    lines(run.value(step).as_str().unwrap())
}

/// Runs steps that must all be refused, and returns what they said.
#[track_caller]
fn refused(world: &World, steps: &[&str]) -> Run {
    let list: Vec<_> = steps
        .iter()
        .map(|step| json!({"cmd": step, "optional": true, "timeout": 1500}))
        .collect();
    let run = world.execute(list.into(), &[]);
    for index in 0..steps.len() {
        let result = &run.json["results"][index];
        assert_eq!(result["code"], "NOT_ACTIONABLE", "{result}");
    }
    run
}

#[test]
fn a_widget_has_one_line_and_is_clicked_where_it_is_drawn() {
    let world = World::new(
        r#"<style>.off{position:absolute;width:1px;height:1px;clip:rect(0,0,0,0)}
          .box{display:inline-block;width:18px;height:18px;border:1px solid;cursor:pointer}
          #drawn+label::before{content:"";position:absolute;width:18px;height:18px;border:1px solid}</style>
        <div style="border:1px solid;width:200px" onmousedown="hit('opened')"><span>Oak</span>
          <input role=combobox aria-label=Wood style="width:2px;border:0;padding:0"></div>
        <label><span class=box></span><input class=off type=checkbox aria-label=Gift onchange="hit('gift')">
          <div><p>Gift</p></div></label>
        <div><input class=off id=fast type=checkbox aria-label=Fast onchange="hit('fast')">
          <span class=box onclick=fast.click()></span></div>
        <div role=switch aria-checked=false aria-label=Dark onclick="hit('dark');ariaChecked=true">
          <input type=checkbox tabindex=-1></div>
        <div style="height:30px"><input id=drawn type=checkbox hidden aria-label=Agree onchange="hit('agree')"><label for=drawn></label></div>
        <div role=menuitem style="width:600px"><a href=# onclick="hit('link')">Export</a></div>"#,
    );
    let run = world
        .steps(&[
            "snapshot",
            "click '[combobox] Wood'",
            "check '[checkbox] Gift'",
            "check '[checkbox] Fast'",
            "check '[switch] Dark'",
            "check '[checkbox] Agree'",
            "click '[menuitem] Export'",
            "get value '[combobox] Wood'",
        ])
        .ok();
    assert_eq!(run.value(7), "Oak");
    assert_eq!(
        lines_of(&run, 0),
        [
            r#"[combobox] Wood {value="Oak"}"#,
            "[checkbox] Gift",
            "[checkbox] Fast",
            "[switch] Dark",
            "[checkbox] Agree",
            "[menuitem] Export",
            "[link] Export",
        ]
    );
    assert_eq!(
        world.site.hits(),
        ["opened", "gift", "fast", "dark", "agree", "link"]
    );
}

#[test]
fn decoys_and_panes_get_no_ref() {
    let world = World::new(
        r#"<div style="position:relative">
          <select aria-label=Stale style="position:absolute;opacity:0;pointer-events:none"><option>Oak</select>
          <div role=combobox aria-label=Wood tabindex=0>Elm</div></div>
        <input aria-label=Trap tabindex=-1 style="position:absolute;left:-9999px">
        <div style="position:relative;height:30px">
          <select aria-label=Size style="position:absolute;inset:0;opacity:0"><option>Small</select></div>
        <section tabindex=0 style="height:90vh;overflow:auto"><p>Nothing is due.</p></section>"#,
    );
    assert_eq!(
        lines(&world.snapshot(&["-i"])),
        [
            r#"[combobox] Wood {value="Elm"}"#,
            r#"[combobox] Size {value="Small", options=["Small"]}"#
        ]
    );
}

#[test]
fn labels_tracks_and_line_numbers_get_no_line() {
    let world = World::new(
        r#"<div id=caption onclick=0>Delivery</div>
        <div role=radiogroup aria-labelledby=caption><div role=radio aria-checked=true>Post</div></div>
        <div style="position:relative;height:20px"><div onclick=0 style="height:8px"></div>
          <div role=slider aria-label=Volume aria-valuenow=3 style="position:absolute;top:0;width:20px;height:20px"></div></div>
        <div role=tabpanel tabindex=0>Signed in</div>
        <input aria-labelledby=words type=checkbox><div onclick=0><label id=words>Terms</label></div>
        <canvas tabindex=0 height=20><p>Costs fell</p></canvas>
        <div style="position:relative;height:60px"><div style="height:0;overflow:hidden"><textarea aria-label=Query></textarea></div>
          <div onclick=0 style="float:left;width:20px">1</div>
          <pre style="cursor:text;margin:0 0 0 20px;height:60px">select</pre></div>"#,
    );
    assert_eq!(
        lines(&world.snapshot(&["-i"])),
        [
            "[radio] Post {checked}",
            r#"[slider] Volume {value="3"}"#,
            "[checkbox] Terms",
            "[clickable]",
            r#"[textbox] Query {value="select"}"#
        ]
    );
}

#[test]
fn slotted_text_and_merged_parts_are_targets() {
    let world = World::new(
        r#"<ui-button><template shadowrootmode=open><button onclick="hit('saved')" style="padding:0;border:0"><slot></slot></button></template>Save draft</ui-button>
        <div role=combobox aria-label=City><input aria-label=City oninput=hit(value)></div>"#,
    );
    world
        .steps(&[
            "click '[button] Save draft'",
            "click ui-button",
            "fill '[textbox] City' Oslo",
        ])
        .ok();
    assert_eq!(world.site.hits(), ["saved", "saved", "Oslo"]);
}

#[test]
fn states_that_disagree_are_resolved_or_said_to_be_in_doubt() {
    let world = World::new(
        r#"<style>.clear{opacity:0} #styled:checked+span{color:green}</style>
        <input type=checkbox aria-label=Seen checked aria-checked=false onchange="hit('seen')">
        <div><input id=styled class=clear type=checkbox aria-label=Styled checked aria-checked=false><span></span></div>
        <div><input class=clear type=checkbox aria-label=Unknown checked aria-checked=false
          onchange="hit('unknown '+checked)"></div>"#,
    );
    let run = world
        .steps(&[
            "snapshot -i",
            "check '[checkbox] Seen'",
            "check '[checkbox] Unknown'",
            "snapshot -i",
        ])
        .ok()
        .has("", "was clicked to find out its state");
    assert_eq!(
        lines_of(&run, 0),
        [
            "[checkbox] Seen {checked}",
            "[checkbox] Styled {checked}",
            "[checkbox] Unknown {maybe-checked}"
        ]
    );
    assert_eq!(lines_of(&run, 3)[2], "[checkbox] Unknown {checked}");
    assert_eq!(world.site.hits(), ["unknown false", "unknown true"]);
}

#[test]
fn check_works_toggle_buttons_and_the_boxes_of_tree_items() {
    let world = World::new(
        r#"<button aria-pressed=false onclick="hit('bold');ariaPressed=true">Bold</button>
        <div role=tree><div role=treeitem aria-label=Fruit aria-expanded=true>
          <input type=checkbox aria-label=All onchange="hit('fruit')"> Fruit
          <div role=group><div role=treeitem><input type=checkbox onchange="hit('pear')"> Pear</div></div>
        </div></div>"#,
    );
    world
        .steps(&[
            "check '[button] Bold'",
            "check '[button] Bold'",
            "check '[treeitem] Fruit'",
        ])
        .ok();
    assert_eq!(world.site.hits(), ["bold", "fruit"]);
}

#[test]
fn declared_roots_and_element_internals_are_read() {
    let world = World::new(
        r#"<post-box><template shadowrootmode=closed><p>Ready</p>
          <div><template shadowrootmode=closed><button onclick="hit('sent')">Send</button></template></div>
        </template></post-box>
        <ui-switch style="display:block;width:40px;height:20px"></ui-switch>
        <script>customElements.define('ui-switch', class extends HTMLElement {
          constructor() {
            super();
            const internals = this.attachInternals();
            Object.assign(internals, {role: 'switch', ariaLabel: 'Night', ariaChecked: 'false'});
            this.onclick = () => hit(internals.ariaChecked = 'true');
          }
        })</script>"#,
    );
    let run = world
        .steps(&[
            "click '[button] Send'",
            "check '[switch] Night'",
            "snapshot",
        ])
        .ok();
    assert_eq!(
        lines_of(&run, 2),
        ["[text] Ready", "[button] Send", "[switch] Night {checked}"]
    );
    assert_eq!(world.site.hits(), ["sent", "true"]);
}

#[test]
fn inert_disabled_and_modal_reach_across_roots() {
    let world = World::new(
        r#"<div inert><template shadowrootmode=open><input aria-label=Name oninput=hit(value)></template></div>
        <div aria-disabled=true><template shadowrootmode=closed><button onclick="hit('paid')">Pay</button></template></div>"#,
    );
    refused(
        &world,
        &["fill '[textbox] Name' Ann", "click '[button] Pay'"],
    )
    .has("/results/1", "is disabled");

    world.site.page(
        "/",
        r#"<select onchange=hit(value)><option>Oak<option>Elm</select>
        <div id=host><template shadowrootmode=open><dialog>Signed out</dialog></template></div>
        <script>host.shadowRoot.firstChild.showModal()</script>"#,
    );
    refused(&world, &["select select Elm"]).has("/results/0", "is covered by <dialog>");
    assert!(world.site.hits().is_empty());
}

#[test]
fn the_page_stays_behind_a_menu_and_a_dialog_keeps_its_line() {
    let world = World::new(
        r#"<div id=app><p>Three are overdue.</p>
          <button onclick="app.ariaHidden=true;menu.hidden=false">Actions</button></div>
        <div id=menu role=menu hidden style="position:fixed;top:120px">
          <div role=menuitem onclick="menu.hidden=true;ask.showModal()">Export</div></div>
        <dialog id=ask><h2>Export all?</h2><button>Yes</button></dialog>"#,
    );
    let run = world
        .steps(&[
            "click '[button] Actions'",
            "snapshot",
            "click '[menuitem] Export'",
            "snapshot -i",
        ])
        .ok();
    assert_eq!(
        lines_of(&run, 1),
        [
            "[text] Three are overdue.",
            "[button] Actions",
            "[menu]",
            "[menuitem] Export"
        ]
    );
    assert_eq!(
        lines_of(&run, 3),
        [
            "[button] Actions {covered}",
            "[dialog] Export all?",
            "[button] Yes"
        ]
    );
}

#[test]
fn embedded_and_drawn_controls_are_listed_and_clicked() {
    let world = World::new(
        r#"<style>.card a::after{content:"";position:absolute;inset:0}</style>
        <object data=/object type=text/html height=50>No plug-in</object><embed src=/embed type=text/html height=50>
        <canvas height=30><p>Sales rose</p></canvas>
        <img usemap=#plan width=100 height=100 alt=Plan
          src="data:image/gif;base64,R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw==">
        <svg height=40><line x1=0 x2=200 y1=20 y2=20 stroke=red stroke-width=3 aria-label=Wire onclick="hit('wire')"/></svg>
        <div class=card style="position:relative;height:40px"><a href=# aria-label=Kettle onclick="hit('kettle')"></a></div>
        <div draggable=true>Write the report</div>
        <map name=plan><area coords="0,0,30,30" href=# alt=Hall onclick="hit('hall')"></map>"#,
    );
    for name in ["object", "embed"] {
        let html = format!("<button onclick=hit('{name}')>In {name}</button>");
        world.site.page(&format!("/{name}"), &html);
    }
    let run = world
        .steps(&[
            "click '[button] In object'",
            "click '[button] In embed'",
            "click '[link] Hall'",
            "click '[clickable] Wire'",
            "click '[link] Kettle'",
            "snapshot",
        ])
        .ok();
    assert_eq!(
        lines_of(&run, 5),
        [
            "[iframe]",
            "[button] In object",
            "[iframe]",
            "[button] In embed",
            "[text] Sales rose",
            "[img] Plan",
            "[link] Hall",
            "[clickable] Wire",
            "[link] Kettle",
            "[clickable] Write the report {draggable}",
        ]
    );
    assert_eq!(
        world.site.hits(),
        ["object", "embed", "hall", "wire", "kettle"]
    );
}

#[test]
fn row_actions_that_show_on_hover_are_listed() {
    let world = World::new(
        r#"<style>li .tools,li .never{display:none} li:hover .tools{display:inline}</style>
        <ul><li>Ann <span class=tools><button onclick="hit('Ann')">Edit</button></span><button class=never>Ban</button>
          <li>Bob <span class=tools><button onclick="hit('Bob')">Edit</button></span></ul>"#,
    );
    let run = world.steps(&["snapshot -i", "click @e2"]).ok();
    assert_eq!(
        lines_of(&run, 0),
        [
            r#"[button] Edit {on-hover, in="Ann"}"#,
            r#"[button] Edit {on-hover, in="Bob"}"#
        ]
    );
    assert_eq!(world.site.hits(), ["Bob"]);
}

#[test]
fn upload_answers_the_file_system_picker() {
    let world = World::new(
        r#"<button onclick="showOpenFilePicker().then(async ([handle]) =>
          this.after(handle.name + ' ' + await (await handle.getFile()).text()))">Open</button>"#,
    );
    world.write("note.txt", "hello");
    world
        .steps(&["upload button note.txt", "wait 'text=note.txt hello'"])
        .ok();
}

#[test]
fn a_file_saved_through_the_file_system_picker_is_downloaded() {
    let world = World::new(
        r#"<button id=parts>Save</button><button id=piped>Export</button><script>
        const open = async (suggestedName) => (await showSaveFilePicker({suggestedName})).createWritable();
        parts.onclick = async () => {
          const file = await open('parts.csv');
          await file.write('a,b\n');
          await file.write(new TextEncoder().encode('1,2 and more'));
          await file.write({type: 'write', position: 2, data: 'c'});
          await file.truncate(7);
          await file.seek(7);
          await file.write(new Blob(['\n']));
          await file.close();
        };
        piped.onclick = async () => new Response('café').body.pipeTo(await open('piped.txt'));
        </script>"#,
    );
    world
        .steps(&["click #piped", "wait --download", "click #parts"])
        .ok()
        .has("/results/2/effects/downloads", "parts.csv");
    assert_eq!(world.read("output/parts.csv"), "a,c\n1,2\n");
    assert_eq!(world.read("output/piped.txt"), "café");
}

#[test]
fn a_floating_label_is_no_choice_and_a_choice_that_fades_in_is_one() {
    let world = World::new(
        r#"<style>[role=combobox]{position:relative;height:40px} b{position:absolute}
          @keyframes appear{from{opacity:0}} i{animation:appear 1s 60s backwards}</style>
        <div role=combobox tabindex=0 aria-label=Wood><b>Wood</b></div>
        <div role=combobox tabindex=0 aria-label=Size><b>Size</b><p><i>Large</i></p></div>"#,
    );
    let run = world
        .steps(&["get value '[combobox] Wood'", "get value '[combobox] Size'"])
        .ok();
    assert_eq!([run.value(0), run.value(1)], ["", "Large"]);
}
