//! `select` on lists that the page draws itself.

use serde_json::json;

use crate::support::{Reply, Run, World};

/// Serves the drop-downs that a script makes with the functions of `pages/lists.html`.
fn dropdowns(script: &str) -> World {
    let page = include_str!("pages/lists.html");
    let world = World::new(&format!("{page}<script>{script}</script>"));
    world.site.route("/slow", Reply::text("").delay(100));
    world
}

/// Runs steps that are meant to fail, and checks that no popup is left open.
#[track_caller]
fn failures(world: &World, steps: &[(&str, &str)]) -> Run {
    let mut list: Vec<_> = steps
        .iter()
        .map(|(step, _)| json!({"cmd": step, "optional": true, "timeout": 8000}))
        .collect();
    list.push(json!("get count .popup"));
    let run = world.execute(list.into(), &[]).ok();
    for (index, (step, code)) in steps.iter().enumerate() {
        let result = &run.json["results"][index];
        assert_eq!(result["code"], *code, "{step}: {result}");
    }
    assert_eq!(run.value(steps.len()), 0);
    run
}

#[test]
fn rows_need_no_role_and_a_list_may_open_only_by_a_key() {
    let world = dropdowns(
        "dropdown('plain', {roles: false});
        dropdown('arrow', {key: 'ArrowDown'});
        dropdown('space', {key: ' '})",
    );
    let run = world
        .steps(&[
            "select #plain pear",
            "select #arrow Plum",
            "select #space Apple",
        ])
        .ok();
    assert_eq!(run.value(0), &json!(["Pear"]));
    assert_eq!(
        world.site.hits(),
        ["plain:Pear", "arrow:Plum", "space:Apple"]
    );
}

#[test]
fn a_wrapper_stands_for_the_list_in_it_but_not_for_a_button() {
    let world = dropdowns(
        "document.write('<div id=wrapper><i style=position:absolute;width:9px;height:9px></i></div>');
        dropdown('plain', {roles: false, parent: wrapper});
        document.write('<div id=bar><button onclick=hit(`deleted`)>Delete</button></div>')",
    );
    world.steps(&["select #wrapper Pear"]).ok();
    failures(&world, &[("select #bar Pear", "NOT_ACTIONABLE")]);
    assert_eq!(world.site.hits(), ["plain:Pear"]);
}

#[test]
fn options_may_be_slotted_into_a_component() {
    let world = World::new(
        "<x-list id=list><x-row role=option>Tea</x-row><x-row role=option>Milk</x-row></x-list>
        <script>const root = list.attachShadow({mode: 'closed'});
        root.innerHTML = `<button role=combobox aria-expanded=false aria-controls=rows>Pick</button>
            <div id=rows role=listbox hidden><slot style='display: grid'></slot></div>`;
        const [button, rows] = root.children;
        const toggle = () => button.ariaExpanded = !(rows.hidden = !rows.hidden);
        button.onclick = toggle;
        rows.onclick = ({target}) => { hit(button.textContent = target.textContent); toggle() }</script>",
    );
    world.steps(&["select #list Milk"]).ok();
    assert_eq!(world.site.hits(), ["Milk"]);
}

#[test]
fn an_option_out_of_sight_is_searched_for_or_scrolled_to() {
    let world = dropdowns(
        "dropdown('search', {draw: searched});
        dropdown('virtual', {draw: virtual});
        dropdown('bare', {draw: virtual, roles: false});
        dropdown('paged', {draw: paged})",
    );
    world
        .steps(&[
            "select #search 'Room 43'",
            "select #virtual 'Room 120'",
            "select #bare 'Room 31'",
            "select #paged 'Room 55'",
        ])
        .ok();
    assert_eq!(
        world.site.hits(),
        [
            "search:Room 43",
            "virtual:Room 120",
            "bare:Room 31",
            "paged:Room 55"
        ]
    );
}

#[test]
fn what_is_chosen_already_is_not_clicked() {
    let world = dropdowns(
        "dropdown('one', {chosen: ['Pear']});
        dropdown('many', {chosen: ['Pear'], multiple: true});
        dropdown('count', {chosen: ['Plum'], multiple: true, display: (all) => `${all.size} chosen`})",
    );
    let run = world
        .steps(&[
            "select #one Pear",
            "select #many Pear Plum",
            "select #count Plum Pear",
            "get text #many",
            "get text #count",
            "get count .popup",
        ])
        .ok();
    assert_eq!(world.site.hits(), ["many:Plum", "count:Pear"]);
    assert_eq!(run.value(3), "Pear, Plum");
    assert_eq!(run.value(4), "2 chosen");
    assert_eq!(run.value(5), 0);
}

#[test]
fn a_placeholder_that_names_an_option_is_no_choice() {
    let world = dropdowns(
        "dropdown('list', {display: () => 'Pear'});
        list.dataset.placeholder = ''",
    );
    world.steps(&["select #list Pear"]).ok();
    assert_eq!(world.site.hits(), ["list:Pear"]);
}

#[test]
fn a_choice_may_show_as_a_code_or_only_once_it_is_applied() {
    let world = dropdowns(
        "dropdown('code', {display: (all) => [...all][0]?.slice(0, 2).toUpperCase()});
        dropdown('icon', {display: () => 'Fruit'});
        dropdown('apply', {multiple: true, confirms: true})",
    );
    let steps = [
        "select #code Plum",
        "select #icon Pear",
        "select #apply Pear",
    ];
    world.steps(&steps).ok();
    assert_eq!(
        world.site.hits(),
        ["code:Plum", "icon:Pear", "apply:Pear", "apply:applied"]
    );
}

#[test]
fn hidden_and_disabled_options_are_never_picked() {
    let world = dropdowns(
        "dropdown('list', {decorate(row, name) {
            if (name == 'Pear') row.style.opacity = 0;
            if (name == 'Plum') row.ariaDisabled = true;
        }})",
    );
    let steps = [
        ("select #list Pear", "TARGET_NOT_FOUND"),
        ("select #list Plum", "NOT_ACTIONABLE"),
    ];
    failures(&world, &steps).has("/results/0/error", r#"its options are "Apple""#);
    assert!(world.site.hits().is_empty());
}

#[test]
fn a_choice_that_does_not_last_is_a_failure() {
    let world = dropdowns(
        "dropdown('deaf', {refuses: true});
        dropdown('plain', {refuses: true, roles: false, chosen: ['Apple']});
        dropdown('server', {reverts: true});
        dropdown('single')",
    );
    let steps = [
        ("select #deaf Pear", "ACTION_FAILED"),
        ("select #plain Pear", "ACTION_FAILED"),
        ("select #server Pear", "ACTION_FAILED"),
        ("select #single Pear Plum", "ACTION_FAILED"),
    ];
    failures(&world, &steps);
}

#[test]
fn a_plain_button_is_not_pressed_to_see_if_it_opens_a_list() {
    let world = World::new("<button onclick=hit('deleted')>Delete</button>");
    failures(&world, &[("select button Pear", "NOT_ACTIONABLE")]);
    assert!(world.site.hits().is_empty());
}

#[test]
fn closing_a_list_leaves_its_dialog_open() {
    let world = dropdowns(
        "const parent = document.body.appendChild(make('dialog', {style: 'inset: 0; margin: 0; height: 300px'}));
        dropdown('many', {parent, multiple: true});
        parent.showModal()",
    );
    let run = world
        .steps(&["select #many Pear", "get count .popup", "is visible dialog"])
        .ok();
    assert_eq!(world.site.hits(), ["many:Pear"]);
    assert_eq!((run.value(1), run.value(2)), (&json!(0), &json!(true)));
}

#[test]
fn a_hidden_select_stands_for_the_widget_that_replaces_it() {
    let world = dropdowns(
        "document.write('<select hidden onchange=hit(value)><option value=1>Apple<option value=2>Pear</select>');
        dropdown('widget');
        document.write('<p><select hidden><option value=Plum></option></select>');
        dropdown('unlabelled', {parent: document.querySelector('p')})",
    );
    world
        .steps(&["select 'body > select' 2", "select #unlabelled Plum"])
        .ok();
    assert_eq!(world.site.hits(), ["widget:Pear", "unlabelled:Plum"]);
}
