//! `run-code`: Playwright itself, on our browser.

use serde_json::json;

use crate::support::World;

const APP: &str = "<title>Shop</title><input aria-label=Name><button onclick=\"hit(confirm('Sure?') + document.querySelector('input').value)\">Buy</button>
    <iframe src=$CROSS/frame></iframe>";

#[test]
fn playwright_drives_the_current_tab_and_our_steps_go_on() {
    let world = World::new(APP);
    world.link_packages();
    world
        .site
        .page("/frame", "<button onclick=hit('framed')>Inner</button>");
    let function = "async (page) => { page.once('dialog', (it) => it.accept()); await page.getByLabel('Name').fill('Ann');
        await page.getByText('Buy').click(); await page.frameLocator('iframe').getByText('Inner').click(); return { width: await page.evaluate('innerWidth') } }";
    let steps = json!([
        "tab new about:blank",
        "tab select 0",
        "snapshot",
        ["run-code", function],
        [
            "run-code",
            "console.log('seen'); return context.pages().length"
        ],
        ["run-code", "page.title();"],
        "click @e2",
    ]);
    let run = world
        .execute(steps, &["--viewport", "900x500"])
        .ok()
        .has("/warnings", "seen");
    assert_eq!(
        [run.value(3), run.value(4), run.value(5)],
        [&json!({"width": 900}), &json!(2), &json!("Shop")]
    );
    assert_eq!(world.site.hits(), ["trueAnn", "framed", "falseAnn"]);
}

#[test]
fn code_that_fails_or_never_ends_leaves_the_session_whole() {
    let world = World::new(APP);
    world.link_packages();
    world.in_session("open $URL").ok();
    world
        .in_session("run-code 'throw new Error(`no stock`)'")
        .fails("SCRIPT_ERROR")
        .has("/error", "no stock");
    world
        .in_session("run-code 'await page.('")
        .fails("SCRIPT_ERROR")
        .has("/error", "SyntaxError");
    world
        .in_session("run-code 'process.exit(3)'")
        .fails("SCRIPT_ERROR")
        .has("/error", "exited");
    world
        .in_session("run-code 'for (;;);' --timeout 3000")
        .fails("TIMEOUT");
    assert!(world.in_session("run-code 'await page.reload()'").ok().json["warnings"].is_null());
    world
        .in_session("run-code 'void await page.route(`**`, (it) => it.abort())'")
        .ok()
        .has("/warnings", "ended with the step");
    world
        .in_session("click text=Buy")
        .ok()
        .has("/effects/dialogs", "Sure?");
    world.call(&["session", "close", "s"]).ok();
}

#[test]
fn our_emulation_holds_after_the_code() {
    let world = World::new("");
    world.link_packages();
    let look = "eval '[navigator.onLine, matchMedia(`(prefers-color-scheme: dark)`).matches, innerWidth, devicePixelRatio]'";
    let own = "run-code 'await page.setViewportSize({width: 300, height: 300}); await page.emulateMedia({colorScheme: `light`})'";
    let run = world
        .execute(
            json!([
                "set offline on",
                "set media dark",
                "run-code 1",
                look,
                own,
                look
            ]),
            &["--scale", "2"],
        )
        .ok();
    assert_eq!(
        [run.value(3), run.value(5)],
        [&json!([false, true, 1280, 2]); 2]
    );
}

#[test]
fn what_is_missing_is_named_and_guardrails_deny_it() {
    let world = World::new("");
    world.write(
        "node_modules/playwright-core/index.js",
        "exports.chromium = { connectOverCDP: async () => { throw new Error('expected a string') } }",
    );
    world
        .steps(&["run-code 1"])
        .fails("SCRIPT_ERROR")
        .has("/error", "too old")
        .has("/hint", "npm install playwright-core");
    for guardrail in [
        ["--allow-origin", "127.0.0.1"],
        ["--confirm", "pay"],
        ["--deny-command", "eval"],
    ] {
        world
            .execute(json!(["run-code 1"]), &guardrail)
            .fails("POLICY_DENIED");
    }
}
