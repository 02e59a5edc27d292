//! Code editors, terminals, sliders and other fields that do not simply keep what is inserted.

use serde_json::json;

use crate::fields::outcomes;
use crate::support::World;

const EDITORS: &str = include_str!("pages/editors.html");
const OLD_TEXT: &str = "one\n  two\n\nfour\nfive";
const CODE: &str = "if (a) {\n\tb();\n\n  }\nc();\n";

const FAILED: &str = "ACTION_FAILED";
const REFUSED: &str = "NOT_ACTIONABLE";

#[test]
fn code_goes_into_an_editor_exactly_and_comes_out_whole() {
    let world = World::new(EDITORS);
    for id in ["hidden", "context"] {
        let (target, model) = (format!("#{id}"), format!("models.{id}()"));
        let steps = json!([
            ["get", "value", target],
            ["fill", format!("{target} pre"), CODE],
            ["eval", model],
            ["fill", target, ""],
            ["eval", model],
        ]);
        let run = world.execute(steps, &[]).ok();
        assert_eq!(run.value(0), OLD_TEXT);
        assert_eq!(run.value(2), CODE);
        assert_eq!(run.value(4), "");
        assert!(run.json["warnings"].is_null(), "{}", run.stdout);
    }
}

#[test]
fn an_editor_that_changes_or_withholds_its_text_is_reported() {
    let world = World::new(EDITORS);
    let run = outcomes(
        &world,
        &[
            ("fill #unpasted plain", ""),
            ("eval models.unpasted()", ""),
            ("fill #unpasted 'a {'", FAILED),
            ("get value #mute", ""),
            ("type #hidden ' {'", ""),
            ("eval models.hidden()", ""),
        ],
    )
    .has("/warnings", "may not be whole")
    .has("/warnings", "closed its brackets");
    assert_eq!(run.value(1), "plain");
    assert_eq!(run.value(3), "one\n  two");
    assert_eq!(run.value(5), &json!(format!("{OLD_TEXT} {{}}")));
}

#[test]
fn words_are_selected_in_an_editor_that_does_not_draw_them() {
    let steps = [
        "selecttext #context four",
        "keyboard type 4",
        "eval models.context()",
    ];
    let run = World::new(EDITORS).steps(&steps).ok();
    assert_eq!(run.value(2), "one\n  two\n\n4\nfive");
}

#[test]
fn a_hidden_textarea_stands_for_the_editor_in_its_place() {
    let steps = [
        "fill #replaced new",
        "get value #replaced",
        "eval models.hidden()",
    ];
    let run = World::new(EDITORS).steps(&steps).ok();
    assert_eq!([run.value(1), run.value(2)], ["new", "new"]);
}

#[test]
fn an_iframe_stands_for_its_editable_body() {
    let world = World::new("<input><iframe srcdoc='<body contenteditable>old'></iframe>");
    let steps = [
        "fill iframe 'We left'",
        "selecttext iframe We",
        "focus input",
        "type iframe !",
        "eval frames[0].document.body.textContent",
    ];
    assert_eq!(world.steps(&steps).ok().value(4), "We left!");
}

#[test]
fn keys_for_a_field_never_reach_the_page() {
    let world = World::new(
        "<div id=shell tabindex=-1 style=cursor:text>No field here</div>
        <input id=quits oninput=blur()>
        <div id=cell style=cursor:text onclick='edit.hidden = false; edit.focus()'>Cell</div>
        <input id=edit hidden>
        <script>onkeydown = (e) => e.target.localName == 'input' || hit('shortcut ' + e.key)</script>",
    );
    let run = outcomes(
        &world,
        &[
            ("type #shell drop", REFUSED),
            ("type #quits drop", FAILED),
            ("type #cell drop", ""),
            ("eval [quits.value,edit.value]", ""),
        ],
    );
    assert_eq!(run.value(3), &json!(["d", "drop"]));
    assert!(world.site.hits().is_empty());
}

#[test]
fn a_terminal_takes_keys_but_cannot_be_filled() {
    let world = World::new(
        "<textarea aria-label='Terminal input'></textarea><textarea aria-label=Console></textarea>
        <script>let line = '';
        onkeydown = (e) => {
          if (e.key == 'Enter') hit(line), line = '';
          if (e.key.length == 1) line += e.key;
          return e.key == ' ';
        }</script>",
    );
    outcomes(
        &world,
        &[
            ("fill 'label=Terminal input' ls", REFUSED),
            ("type 'label=Terminal input' 'echo Hi\n'", ""),
            ("type label=Console 'ls -l\n'", ""),
        ],
    )
    .has("/warnings", "could not be read back");
    assert_eq!(world.site.hits(), ["echo Hi", "ls -l"]);
}

#[test]
fn locked_fields_open_and_limits_are_named() {
    let world = World::new(
        "<input id=a readonly onfocus='readOnly = false'><input id=b readonly onclick='readOnly = false'>
        <input id=c readonly><input id=n type=number min=1 max=10><input id=short maxlength=3>
        <p id=card><input maxlength=4><input maxlength=4></p>
        <p id=code><input maxlength=4><input maxlength=1><input maxlength=1><input maxlength=1></p>",
    );
    let run = outcomes(
        &world,
        &[
            ("fill #a one", ""),
            ("fill #b two", ""),
            ("fill #n 12", ""),
            ("fill #short abcd", FAILED),
            ("fill #card 1234-56789", FAILED),
            ("fill #card 12345678", ""),
            ("fill #code 9876", ""),
            (
                "eval \"[...document.querySelectorAll('input')].map((i) => i.value).join()\"",
                "",
            ),
        ],
    )
    .has("/warnings", "above its maximum of 10")
    .has("/results/3", "at most 3 characters");
    assert_eq!(run.value(7), "one,two,,12,abc,1234,5678,9,8,7,6");
    world.steps_until_timeout(&["fill #c three"]).fails(REFUSED);
}

/// Sliders from 0 to 100 in steps of 5. `keys` and `pointer` say what each one answers to.
const SLIDERS: &str = "<input id=native type=range value=10 onkeyup='committed = value'>
    <div id=both keys pointer></div><div id=keys keys></div><div id=pointer pointer></div>
    <div id=words keys></div><div id=stuck></div>
    <script>
    for (const track of document.querySelectorAll('div')) {
      track.style = 'position: relative; width: 300px; height: 20px; margin: 20px';
      track.innerHTML = `<span role=slider tabindex=0 aria-valuemin=0 aria-valuemax=100
        style='position: absolute; width: 20px; height: 20px; margin-left: -10px; background: red'>`;
      const thumb = track.firstChild;
      const set = (to) => {
        const value = Math.max(0, Math.min(100, Math.round(to / 5) * 5));
        thumb.ariaValueNow = track.now = value;
        if (track.id == 'words') thumb.ariaValueText = value > 30 ? 'High' : 'Low';
        thumb.style.left = value + '%';
      };
      set(20);
      if (track.hasAttribute('keys')) {
        thumb.onkeydown = (e) => set(track.now + ({ArrowLeft: -5, ArrowRight: 5}[e.key] ?? 0));
      }
      if (track.hasAttribute('pointer')) {
        thumb.onpointerdown = (e) => thumb.setPointerCapture(e.pointerId);
        thumb.onpointermove = (e) => e.buttons && set((e.x - track.offsetLeft) / 3);
      }
    }
    </script>";

#[test]
fn sliders_are_moved_to_a_value_or_left_where_they_were() {
    let run = outcomes(
        &World::new(SLIDERS),
        &[
            ("fill #native 42", ""),
            ("fill #both 95", ""),
            ("fill #keys 5", ""),
            ("fill #pointer 70", ""),
            ("fill #words high", ""),
            ("fill #keys 12", FAILED),
            ("fill #keys 105", FAILED),
            ("fill #stuck 50", FAILED),
            (
                "eval [committed,both.now,keys.now,pointer.now,words.now]",
                "",
            ),
        ],
    )
    .has("/results/5", "from 10 to 15")
    .has("/results/6", "from 0 up to 100");
    assert_eq!(run.value(8), &json!(["42", 95, 5, 70, 35]));
}
