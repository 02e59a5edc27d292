//! Our hooks among the page's scripts must not change what a page does, whatever it redefines.

use serde_json::json;

use crate::support::World;

/// Replaces globals and prototype methods with functions that note their call in `called`.
const REDEFINE: &str = r#"
    const called = [], push = called.push.bind(called), { defineProperty } = Object;
    const trap = (name) => function () { push(name) };
    Error.prepareStackTrace = trap('prepareStackTrace');
    const methods = [[Map, 'get set delete forEach has'], [Set, 'add forEach'], [WeakMap, 'get set'],
        [Array, 'push slice some splice flatMap'], [Element, 'matches append remove querySelectorAll'],
        [Document, 'createElement querySelectorAll'], [EventTarget, 'dispatchEvent'], [Function, 'bind']];
    const globals = 'Error Set Map WeakMap WeakRef Event CustomEvent FocusEvent Node Window Promise Symbol Number Math \
        Object Array Reflect JSON String Boolean RegExp Proxy HTMLDialogElement dispatchEvent history'.split(' ').filter(Boolean);
    for (const [type, names] of methods) for (const name of names.split(' ')) type.prototype[name] = trap(name);
    for (const name of globals) defineProperty(window, name, { value: trap(name) });"#;

#[test]
fn a_page_with_its_own_built_ins_keeps_its_timers_refs_and_settling() {
    let world = World::new(&format!(
        r#"<div id=tile>Open the ledger</div><div id=host></div><p id=out>Idle</p><script>{REDEFINE}
        host.attachShadow({{mode: 'closed'}}).innerHTML = '<button>Inner</button>';
        tile.addEventListener('click', () => {{
            clearTimeout(setTimeout(() => {{}}, 400));
            setTimeout(async () => {{ out.textContent = await (await fetch('/rows')).text() }}, 200);
        }})</script>"#
    ));
    world
        .site
        .route("/rows", crate::support::Reply::text("Loaded"));
    let steps = [
        "snapshot -i",
        "click @e1",
        "get text #out",
        "eval ({a:[1]})",
        "eval called",
    ];
    let run = world.steps(&steps).ok();
    assert_eq!(
        run.value(0),
        "[@e1] [clickable] Open the ledger\n[@e2] [button] Inner"
    );
    assert_eq!(run.value(2), "Loaded");
    assert_eq!(run.value(3), &json!({"a": [1]}));
    assert_eq!(run.value(4), &json!([]));
}
