//! `--confirm` for choices made by key and for icons, and what a refusal leaves behind.

use serde_json::json;

use crate::support::World;

const FLAGS: [&str; 2] = ["--confirm", "delete"];

const CHOICES: &str = "<body onchange=hit(event.target.value)>
    <select id=s><option>None<option disabled>Old<option>Delete rows<option>Add<option>Adder<option>Zip</select>
    <select id=last size=3><option selected>Keep<option>Copy<option>Delete</select>
    <select id=many multiple><option>Keep<option>Delete</select>
    <label><input type=radio name=r id=keep value=keep checked>Keep</label>
    <label><input type=radio name=r value=move>Move</label><input type=radio name=r disabled>
    <label><input type=radio name=r value=delete>Delete</label>
    <div role=radiogroup onkeydown=hit('key')><p role=radio id=drawn tabindex=0>Keep<p role=radio>Delete</div>
    <iframe src=$CROSS/frame></iframe>";

#[test]
fn a_guarded_option_or_radio_is_not_chosen_by_key() {
    let world = World::new(CHOICES);
    world.site.page(
        "/frame",
        "<select id=in onchange=hit(value)><option>None<option>Delete</select>",
    );
    for steps in [
        json!(["press ArrowDown #s"]),
        json!(["press d #s"]),
        json!(["focus #s", "keyboard type D"]),
        json!(["press Space #s", "press ArrowDown", "press Enter"]),
        json!(["press End #last"]),
        json!(["press PageDown #last"]),
        json!(["press Control+a #many"]),
        json!(["press ArrowUp #keep"]),
        json!(["press ArrowRight #drawn"]),
        json!(["press ArrowDown 'iframe >> #in'"]),
    ] {
        world
            .execute_in_session(steps, &FLAGS)
            .fails("APPROVAL_REQUIRED");
    }
    assert_eq!(world.site.hits(), [""; 0]);

    let steps = json!([
        "press End #s",
        "press ArrowUp",
        "press Home",
        "press a",
        "press ArrowDown #keep",
        "press ArrowDown"
    ]);
    world
        .execute_in_session(steps, &FLAGS)
        .fails("APPROVAL_REQUIRED")
        .has("/step", "5");
    world
        .execute_in_session(json!(["press ArrowDown #s"]), &["--approve", "Delete rows"])
        .ok();
    assert_eq!(
        world.site.hits(),
        ["Zip", "Adder", "None", "Add", "move", "Delete rows"]
    );
    world.close_session();
}

#[test]
fn an_icon_is_guarded_by_its_tooltip() {
    let world = World::new(
        "<body onclick=hit(event.target.id)><button id=a title=Delete>🗑</button>
        <button id=b><span title='Delete row'>×</span></button><a id=c href=# data-tooltip=Delete>close</a>
        <span title=Delete style=display:inline-block><input id=d type=button value=x></span>
        <span id=e title=Delete onclick=0>✕</span><button id=f><i class=icon-delete></i></button>
        <div id=card role=button>Open this card, which is wide <button title=Delete>x</button></div>",
    );
    for id in ["#a", "#b", "#c", "#d", "#e", "#f"] {
        world
            .execute_in_session(json!([["click", id]]), &FLAGS)
            .fails("APPROVAL_REQUIRED");
    }
    world
        .execute_in_session(
            json!(["click #card --position 5,5", "press Enter #a"]),
            &FLAGS,
        )
        .fails("APPROVAL_REQUIRED")
        .has("/control", "Delete");
    world.in_session("click '#a' --approve delete").ok();
    assert_eq!(world.site.hits(), ["card", "a"]);
    world.close_session();
}

#[test]
fn a_failure_leaves_no_key_or_button_down() {
    let world = World::new(
        "<button id=no onclick=hit('deleted') onkeyup=\"event.key == ' ' && hit('deleted')\">Delete</button><p id=text>Text</p>
        <input id=jump onkeydown=no.focus()><button id=yes onclick=\"hit([...down] + event.ctrlKey + event.shiftKey)\">Next</button>
        <script>const down = new Set; onkeydown = e => down.add(e.code); onkeyup = e => down.delete(e.code);
        onmousedown = e => down.add(e.button); onmouseup = e => down.delete(e.button)</script>",
    );
    for steps in [
        json!(["click #no --modifiers Control,Shift"]),
        json!(["press Space #jump"]),
        json!(["keydown Control", "keydown b", "click #no", "keyup Control"]),
        json!([
            "hover #text",
            "mouse down right",
            "press Shift+Enter #no",
            "mouse up right"
        ]),
    ] {
        world
            .execute_in_session(steps, &FLAGS)
            .fails("APPROVAL_REQUIRED");
        world.in_session("click '#yes'").ok();
    }
    assert_eq!(world.site.hits(), ["falsefalse"; 4]);

    // A key that an earlier call left down is the caller's to release.
    world.in_session("keydown Shift").ok();
    world.in_session("click '#no'").fails("APPROVAL_REQUIRED");
    world.in_session("click '#yes'").ok();
    assert_eq!(world.site.hits()[4], "ShiftLeftfalsetrue");
    world.close_session();
}
