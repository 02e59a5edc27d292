//! Every way to name an element, and every form of `eval`.

use serde_json::{Value, json};

use crate::support::World;

const REPORT: &str =
    "<script>addEventListener('click', e => hit(e.composedPath().find(el => el.id).id))</script>";

fn shop() -> World {
    let world = World::new(&format!(
        "{REPORT}<button id=save>Save</button><button id=draft>Save draft</button><button hidden>Save</button>
        <button id=brace>Use {{x}} >> y</button><input type=button id=quote value=\"Don't go\">
        <label>E-mail <input id=mail placeholder='you@example.com'></label><span id=l>Age</span><input id=age aria-labelledby=l>
        <button id=tid data-testid=cart><b>My</b> cart</button><input type=checkbox id=on checked><input type=checkbox id=off>
        <ul><li>Ann <button id=ann>Edit</button><li>Bob <button id=bob>Edit</button></ul>
        <x-card><template shadowrootmode=open><p><button id=shade class=buy>Buy</button></p><label>Code <input id=code></label></template></x-card>
        <iframe id=pay src=$CROSS/frame></iframe>"
    ));
    world.site.page(
        "/frame",
        &format!("{REPORT}<button id=now data-testid=pay>Pay now</button><label>Card <input id=card placeholder=4242></label>"),
    );
    world
}

fn clicks<'a>(targets: impl IntoIterator<Item = &'a str>) -> Vec<Value> {
    targets
        .into_iter()
        .map(|target| json!(["click", target]))
        .collect()
}

#[test]
fn every_form_reaches_its_element() {
    let forms = [
        ("@e1", "save"),
        ("e2", "draft"),
        ("[button] save", "save"),
        ("[@e2] [button] Save draft {disabled}", "draft"),
        ("[@e1] [button] Save draft", "draft"),
        ("[button] Edit {in=\"Bob\"}", "bob"),
        ("[button] \"Use {x} >> y\"", "brace"),
        ("[button] Buy", "shade"),
        ("[button] Pay now", "now"),
        ("css=#draft", "draft"),
        ("[data-testid=cart]", "tid"),
        ("x-card p > .buy", "shade"),
        ("//li[2]/button", "bob"),
        ("(//button)[2]", "draft"),
        ("xpath=//*[@id='save']", "save"),
        ("text=save", "save"),
        ("text=DRAFT", "draft"),
        ("text=\"My cart\"", "tid"),
        ("text=Don't go", "quote"),
        ("text=pay now", "now"),
        ("text=/^save d/i", "draft"),
        ("\"Save draft\"", "draft"),
        ("label=e-mail", "mail"),
        ("label=Age", "age"),
        ("label=Code", "code"),
        ("label=Card", "card"),
        ("placeholder=you@", "mail"),
        ("placeholder=4242", "card"),
        ("testid=cart", "tid"),
        ("testid=pay", "now"),
        ("role=button[name=\"Save\"]", "save"),
        ("role=button[name=pay]", "now"),
        ("role=button[name=/dra[f]t$/]", "draft"),
        ("role=checkbox[checked=false]", "off"),
        ("li >> nth=1 >> button", "bob"),
        ("text=Edit >> nth=0", "ann"),
        ("li >> //button >> nth=-1", "bob"),
        ("li:has-text(\"bob\") button", "bob"),
        ("button:text-is('Save'):visible", "save"),
        ("x-card >> text=Buy", "shade"),
        ("#pay >> button", "now"),
    ];
    let world = shop();
    world
        .execute(
            [vec![json!("snapshot -i")], clicks(forms.map(|form| form.0))]
                .concat()
                .into(),
            &[],
        )
        .ok();
    assert_eq!(world.site.hits(), forms.map(|form| form.1));
}

#[test]
fn reads_take_the_first_match_and_bad_targets_fail_at_once() {
    let bad = ["p[", "//a[", "text=/(/", "@e99"]
        .map(|target| json!({"cmd": "click", "args": [target], "optional": true}));
    let reads = [
        "get attr text=Edit id",
        "get text li --all",
        "get count 'text=\"save\"'",
        "is visible #none",
    ]
    .map(Value::from);
    let run = shop().execute([reads, bad].concat().into(), &[]).ok();
    assert_eq!(
        json!([0, 1, 2, 3].map(|step| run.value(step))),
        json!(["ann", ["Ann Edit", "Bob Edit"], 0, false])
    );
    let codes = [4, 5, 6, 7].map(|step| run.text(&format!("/results/{step}/code")));
    assert_eq!(
        codes,
        [
            "INVALID_SELECTOR",
            "INVALID_SELECTOR",
            "INVALID_SELECTOR",
            "UNKNOWN_REF"
        ]
    );
}

#[test]
fn candidates_work_as_targets_in_the_next_call() {
    let world = World::new(&format!(
        "<div><button id=a>Remove</button><button id=b>Remove</button></div><ul><li>Ann <button id=c>Remove</button><li>Bob \"B\" <button id=d>Remove</button></ul>
        <p id=e>Remove</p><iframe src=$CROSS/frame></iframe>{REPORT}"
    ));
    world
        .site
        .page("/frame", &format!("{REPORT}<button id=f>Remove</button>"));
    let run = world
        .steps(&["click text=Remove"])
        .fails("TARGET_AMBIGUOUS");
    assert_eq!(
        (&run.json["matches"], world.site.hits().len()),
        (&json!(6), 0)
    );
    let candidates = run.json["candidates"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it.as_str().unwrap());
    world.execute(clicks(candidates).into(), &[]).ok();
    assert_eq!(
        world.site.hits(),
        ["a", "b", "c", "d", "e", "f"],
        "{}",
        run.stdout
    );
}

#[test]
fn a_misspelt_target_gets_the_nearest_as_a_candidate() {
    let world = shop();
    let run = world
        .steps_until_timeout(&["click 'role=button[name=\"Pya now\"]'"])
        .fails("TARGET_NOT_FOUND");
    world
        .execute(clicks([run.text("/candidates/0")]).into(), &[])
        .ok();
    assert_eq!(world.site.hits(), ["now"]);
}

#[test]
fn a_match_behind_a_modal_loses_to_one_inside() {
    let world = World::new(&format!(
        "{REPORT}<button id=page>Delete</button><iframe src=$CROSS/frame></iframe><dialog id=ask><button id=sure>Delete</button></dialog><script>ask.showModal()</script>"
    ));
    world.site.page("/frame", "<button>Delete</button>");
    world
        .execute(
            clicks([
                "[button] Delete",
                "text=Delete",
                "button",
                "[dialog] >> [button] Delete",
            ])
            .into(),
            &[],
        )
        .ok();
    assert_eq!(world.site.hits(), ["sure"; 4]);
}

#[test]
fn eval_takes_expressions_statements_and_functions() {
    let forms = [
        ("1 + 1 // sum", json!(2)),
        ("{a: 1, b: [null]}", json!({"a": 1, "b": [null]})),
        ("const n = 2; n * 3", json!(6)),
        ("const n = 4; return n", json!(4)),
        ("const n = await Promise.resolve(5); n", json!(5)),
        (
            "const r = await Promise.resolve([1]); r.map(n => { return n + 1 })",
            json!([2]),
        ),
        ("await Promise.resolve('returned');", json!("returned")),
        ("() => own", json!("page's")),
        ("() => own;", json!("page's")),
        ("function () { return 7 };", json!(7)),
        ("async () => (await fetch('/x')).status", json!(200)),
        ("Promise.resolve(8)", json!(8)),
        ("window.runs = (window.runs ?? 0) + 1; runs", json!(1)),
        ("const own = 9; own", json!(9)),
        ("undefined", json!(null)),
        (
            "[NaN, 10n, new Set([1]), new Map([['k', 2]]), new Date(0)]",
            json!([null, "10", [1], {"k": 2}, "1970-01-01T00:00:00.000Z"]),
        ),
        ("const o = {}; o.o = o; o", json!({"o": "[circular]"})),
    ];
    let world = World::new(
        "<meta http-equiv=Content-Security-Policy content=\"script-src 'unsafe-inline'\"><script>let own = \"page's\"</script><iframe src=$CROSS/frame></iframe>",
    );
    let mut steps: Vec<_> = forms.iter().map(|form| json!(["eval", form.0])).collect();
    steps.push(json!([
        "eval",
        "el => [el.id, location.pathname]",
        "text=Reached"
    ]));
    let faults = [
        "missing()",
        "Promise.reject(new Error('no luck'))",
        "throw 'plain'",
        "1 +",
    ];
    steps.extend(faults.map(|source| json!({"cmd": "eval", "args": [source], "optional": true})));
    let run = world.execute(steps.into(), &[]).ok();
    for (step, (source, value)) in forms.iter().enumerate() {
        assert_eq!(run.value(step), value, "{source}");
    }
    assert_eq!(run.value(forms.len()), &json!(["ok", "/frame"]));
    for (index, words) in ["missing is not defined", "no luck", "plain", "SyntaxError"]
        .iter()
        .enumerate()
    {
        let result = &run.json["results"][forms.len() + 1 + index];
        assert!(
            result["code"] == "SCRIPT_ERROR" && result["error"].as_str().unwrap().contains(words),
            "{result}"
        );
    }
}
