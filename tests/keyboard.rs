//! The steps that edit at the focus: `keyboard`, `selecttext` and `clipboard`.

use serde_json::json;

use crate::fields::outcomes;
use crate::support::World;

#[test]
fn text_goes_to_the_focus_in_any_frame() {
    let world = World::new(
        "<input id=short maxlength=2><iframe src=$CROSS/inner></iframe>
        <script>onkeydown = (e) => { e.target == document.body && hit('page ' + e.key) }</script>",
    );
    world.site.page(
        "/inner",
        "<input aria-label=Inner onkeydown=hit(event.key) oninput=hit(value)>",
    );
    outcomes(
        &world,
        &[
            ("keyboard inserttext x", "NOT_ACTIONABLE"),
            ("keyboard type g", ""),
            ("focus #short", ""),
            ("keyboard type abc", "ACTION_FAILED"),
            ("click label=Inner", ""),
            ("keyboard type a", ""),
            ("keyboard inserttext çé", ""),
        ],
    )
    .has("/warnings", "the keys went to the page");
    let mut hits = world.site.hits();
    hits.sort();
    assert_eq!(hits, ["a", "a", "açé", "page g"]);
}

#[test]
fn a_password_typed_at_the_focus_is_masked_and_not_recorded() {
    let world = World::new("<input id=field type=password>");
    let steps = json!([
        "focus input",
        "keyboard type dummy-turnip",
        "eval [field.value.length,field.value]",
    ]);
    let run = world.execute(steps, &["--record", "steps.json"]).ok();
    assert_eq!(run.value(2)[0], 12);
    assert!(!run.stdout.contains("dummy-turnip"), "{}", run.stdout);
    assert!(!world.read("output/steps.json").contains("dummy-turnip"));
}

#[test]
fn selected_words_are_replaced_or_copied() {
    let world = World::new(
        "<div id=rich contenteditable>We left at <b>dawn</b>.</div><input id=plain value='cart art'>
        <input id=mail type=email value=ann@a.example><p id=text>Code <i>A-17</i> ends soon</p>
        <p id=locked style=user-select:none>Mine</p>",
    );
    let run = outcomes(
        &world,
        &[
            ("selecttext #rich 'at dawn'", ""),
            ("keyboard type early", ""),
            ("selecttext #plain art", ""),
            ("keyboard inserttext load", ""),
            ("selecttext #mail ann", ""),
            ("keyboard type bo", ""),
            ("eval [rich.textContent,plain.value,mail.value]", ""),
            ("selecttext #text", ""),
            ("clipboard copy", ""),
            ("selecttext #locked", "ACTION_FAILED"),
        ],
    );
    let held = run.value(6).to_string().replace('\u{a0}', " ");
    assert_eq!(held, r#"["We left early.","cart load","bo@a.example"]"#);
    assert_eq!(run.value(8), "Code A-17 ends soon");
    world
        .steps_until_timeout(&["selecttext #text absent"])
        .fails("TARGET_NOT_FOUND");
}

#[test]
fn the_clipboard_works_both_ways_but_no_page_reads_it() {
    let world = World::new(
        "<button id=copy onclick=\"navigator.clipboard.writeText('key-42')\">Copy</button>
        <button id=peek onclick='navigator.clipboard.readText().then(hit, (e) => hit(e.name))'>Peek</button>
        <input id=field><input id=refuses onpaste='return false'>
        <script>document.onpaste = (e) => { e.target == field && hit(e.isTrusted + ' paste') }</script>",
    );
    let run = outcomes(
        &world,
        &[
            ("clipboard copy", "ACTION_FAILED"),
            ("click #copy", ""),
            ("clipboard read", ""),
            ("click #peek", ""),
            ("clipboard paste", "ACTION_FAILED"),
            ("focus #field", ""),
            ("clipboard write 'a \"b\"'", ""),
            ("clipboard read", ""),
            ("clipboard paste", ""),
            ("eval field.value", ""),
            ("focus #refuses", ""),
            ("clipboard paste", "ACTION_FAILED"),
        ],
    );
    assert_eq!(run.value(2), "key-42");
    assert_eq!(run.value(7), "a \"b\"");
    assert_eq!(run.value(9), "a \"b\"");
    assert_eq!(world.site.hits(), ["NotAllowedError", "true paste"]);
}
