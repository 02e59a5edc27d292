//! Pictures and snapshots against a baseline, masks, and the options of `pdf`.

use std::fs;
use std::io::Cursor;
use std::path::Path;

use regex::bytes::Regex;
use serde_json::{Value, json};

use crate::support::{Run, World};

const MAGENTA: [u8; 3] = [255, 0, 255];

/// Returns the colours of a PNG file at some points.
fn colours<const N: usize>(path: &Path, points: [(usize, usize); N]) -> [[u8; 3]; N] {
    let decoder = png::Decoder::new(Cursor::new(fs::read(path).unwrap()));
    let mut reader = decoder.read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    let frame = reader.next_frame(&mut bytes).unwrap();
    points.map(|(x, y)| {
        let at = y * frame.line_size + x * frame.color_type.samples();
        [bytes[at], bytes[at + 1], bytes[at + 2]]
    })
}

/// Runs a comparison that is meant to fail, in the session.
fn mismatch(world: &World, options: &str) -> Run {
    let step = format!("expect screenshot {options} --timeout 2000");
    world.in_session(&step).fails("EXPECTATION_FAILED")
}

#[test]
fn it_counts_the_pixels_that_pixelmatch_counts() {
    let world = World::new(
        "<body style='margin:0'><div id=box style='width:90px;height:40px;margin:9px;background:#36c'></div>
        <p id=words>The quick brown fox</p>
        <svg width=200 height=60><path id=slope d='M10 10 L190 37 L190 55 L10 55 Z'/></svg>",
    );
    let changes = [
        ("shift", "box.style.marginLeft = '10px'"),
        ("text-shift", "words.style.marginLeft = '1px'"),
        ("colour", "box.style.background = '#c63'"),
        ("faint-colour", "box.style.background = '#3a6ad0'"),
        ("anti-aliasing", "slope.style.shapeRendering = 'crispEdges'"),
    ];
    let mut steps = vec![json!("screenshot base.png")];
    for (name, change) in changes {
        steps.extend([
            json!(["eval", change]),
            json!(format!("screenshot {name}.png")),
            json!("expect screenshot base.png --max-diff 99%"),
            json!("eval 'box.style.marginLeft = `9px`; box.style.background = `#36c`; words.style = slope.style = ``'"),
        ]);
    }
    let run = world.execute(steps.into(), &["--viewport", "300x200"]).ok();
    let run = run.has("/warnings", "changed colour by too little");

    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/support/pixelmatch.mjs");
    let pictures = changes.map(|(name, _)| format!("output/{name}.png"));
    let judge = world.finish(
        world
            .program("node")
            .args([script, "output/base.png"])
            .args(pictures),
    );
    let counts: Vec<[u64; 2]> = serde_json::from_value(judge.json).expect(&judge.stderr);
    for (index, (name, _)) in changes.iter().enumerate() {
        let ours = run.value(3 + 4 * index)["diff_pixels"].as_u64();
        assert_eq!(ours.unwrap_or(0), counts[index][0], "{name}");
    }
    let differs: Vec<_> = counts.iter().map(|count| count[0] > 0).collect();
    assert_eq!(differs, [true, true, true, false, false], "{counts:?}");
    assert!(counts[4][1] > 0, "the edge was drawn the same way twice");
}

#[test]
fn a_failure_says_where_the_page_changed() {
    let world = World::new(
        "<body style='margin:0;height:900px'><main><h1>Prices</h1><p id=price>9.50</p></main>
        <iframe src=$CROSS/frame style='position:absolute;left:50px;top:600px;border:0'></iframe>",
    );
    world.site.page(
        "/frame",
        "<body style='margin:0'><button style='width:100px;height:40px;border:0;background:#00f'
            onclick=\"this.style.background = '#ff0'; this.blur()\">Pay</button>",
    );
    let steps = json!([
        "screenshot base.png --full-page",
        "eval 'price.textContent = `12.00`'",
        "click '[button] Pay'",
    ]);
    world
        .execute_in_session(steps, &["--viewport", "400x300"])
        .ok();
    let run = mismatch(&world, "base.png --full-page");
    assert_eq!(
        run.json["regions"][0],
        json!({"x": 50, "y": 600, "width": 100, "height": 40, "lines": ["[@e1] [button] Pay"]})
    );
    assert_eq!(run.json["regions"][1]["lines"], json!(["[text] 12.00"]));
    assert!((0.009..0.013).contains(&run.json["diff_share"].as_f64().unwrap()));
    let points = [(52, 602), (300, 500)];
    assert_eq!(
        colours(&world.path(run.text("/diff_file")), points),
        [[255, 0, 0], [255; 3]]
    );
    assert_eq!(
        colours(&world.path(run.text("/actual_file")), points)[0],
        [255, 255, 0]
    );

    let masked = "expect screenshot base.png --full-page --mask text=Pay --mask main";
    assert_eq!(world.in_session(masked).ok().json["warnings"], Value::Null);
    mismatch(&world, "base.png --max-diff 0.9").has("/error", "400x300 and the baseline 400x9");
    world
        .in_session("expect screenshot base.png --full-page --mask html")
        .fails("ACTION_FAILED");
    let missing = world
        .in_session("expect screenshot absent.png")
        .fails("IO_ERROR");
    missing.has("/hint", "`screenshot absent.png`");
    world.write("text.png", "not a picture");
    world
        .in_session("expect screenshot text.png")
        .fails("IO_ERROR")
        .has("/error", "not a usable PNG");
    world
        .in_session("expect screenshot base.jpg")
        .fails("INVALID_REQUEST");
    world
        .in_session("expect screenshot base.png --max-diff 5")
        .fails("INVALID_REQUEST");
    world.close_session();
}

#[test]
fn animations_are_stilled_without_the_page_hearing_of_it() {
    const MOVING: &str = "<style>@keyframes spin { to { rotate: 360deg } }
        .spin { width: 60px; height: 20px; background: #000; animation: spin .7s linear infinite }</style>
        <div class=spin></div>";
    let world = World::new(&format!(
        "<body style='margin:0'><style>@keyframes appear {{ from {{ opacity: 0 }} }} @keyframes leave {{ to {{ opacity: 0 }} }}
        @keyframes grow {{ to {{ width: 200px }} }} i {{ display: block; width: 20px; height: 20px; background: #00f }}
        p::after {{ content: 'Wait'; display: inline-block; animation: spin 1s infinite }}</style>
        <i style='animation: appear 600s'></i><i style='animation: grow 600s forwards'></i>
        <i style='animation: leave 6000s steps(1) forwards'></i><i id=slow style='transition: width 600s'></i>
        {MOVING}<p></p><div id=host></div><iframe src=$CROSS/frame></iframe>
        <svg width=90 height=20><rect width=20 height=20><animate attributeName=x to=70 dur=1s repeatCount=indefinite /></rect></svg>
        <script>host.attachShadow({{mode: 'closed'}}).innerHTML = `{MOVING}`; slow.offsetWidth; slow.style.width = '200px';
        for (const type of ['animationend', 'animationcancel', 'transitionend', 'transitioncancel']) addEventListener(type, () => hit(type))</script>"
    ));
    world.site.page("/frame", &format!("{MOVING}<input>"));
    let steps = json!([
        "click [textbox]",
        "screenshot base.png",
        "wait 150",
        "screenshot again.png",
        "expect screenshot base.png --threshold 0",
        "eval '[document.getAnimations().filter((it) => it.playState == `running`).length, slow.offsetWidth < 100]'",
    ]);
    let run = world.execute(steps, &["--viewport", "500x400"]).ok();
    let [first, second] = [1, 3].map(|step| world.path(run.text(&format!("/results/{step}/file"))));
    assert!(fs::read(&first).unwrap() == fs::read(second).unwrap());
    let points = [(5, 5), (190, 25), (5, 45), (190, 65)];
    assert_eq!(colours(&first, points), [[0, 0, 255]; 4]);
    assert_eq!(run.value(5), &json!([6, true]));
    assert_eq!(world.site.hits(), [""; 0]);
}

#[test]
fn a_mask_covers_what_is_shown_of_each_match() {
    let world = World::new(
        "<body style='margin:0;height:2000px'><style>div, iframe { position: absolute; border: 0; width: 100px; height: 50px }</style>
        <div id=clock class=varies style='top:1000px;background:#000'></div>
        <div style='top:1060px;overflow:hidden'><div class=varies style='height:500px'></div></div>
        <iframe src=$CROSS/frame style='top:1000px;left:150px'></iframe><script>scrollTo(0, 1000)</script>",
    );
    world.site.page(
        "/frame",
        "<body style='margin:0;overflow:hidden'><p style='margin:20px 0;height:300px'>",
    );
    let steps = json!([
        "screenshot base.png --mask .varies --mask 'iframe >> p' --mask #typo",
        "eval 'clock.style.width = `60px`'",
        "expect screenshot base.png --mask .varies --mask 'iframe >> p'",
        "screenshot plain.png",
        "eval 'document.documentElement.style.zoom = 2; scrollTo(0, 2000)'",
        "screenshot zoomed.png --mask #clock",
    ]);
    let flags = ["--viewport", "300x200", "--codegen", "test.spec.mjs"];
    let run = world
        .execute(steps, &flags)
        .ok()
        .has("/warnings", "--mask #typo");
    let base = world.path(run.text("/results/0/file"));
    assert_eq!(
        colours(&base, [(99, 49), (5, 109), (160, 30)]),
        [MAGENTA; 3]
    );
    assert_eq!(
        colours(&base, [(100, 49), (5, 110), (160, 19), (160, 50)]),
        [[255; 3]; 4]
    );
    assert_eq!(
        colours(&world.path(run.text("/results/3/file")), [(5, 5)]),
        [[0; 3]]
    );
    let zoomed = world.path(run.text("/results/5/file"));
    assert_eq!(
        colours(&zoomed, [(119, 99), (121, 99)]),
        [MAGENTA, [255; 3]]
    );
    let code = world.read(run.text("/codegen_file"));
    assert!(
        code.contains(r#"toHaveScreenshot("base.png", { mask: [page.locator(".varies"), "#),
        "{code}"
    );
}

#[test]
fn a_snapshot_is_compared_with_a_saved_one_whatever_its_refs() {
    let world = World::new(
        "<h1>Team</h1><p id=note>Key pa55-w0rd-here {ok}</p><p>For pa55-w0rd-here</p><a id=link href=/a>Docs</a>
        <p><button>Add</button><button id=add>Add</button></p><select><option>a, b</select>",
    );
    let url = world.url();
    let call = |args: &[&str]| {
        let mut command = world.command(&[args, &["--secret", "KEY"]].concat());
        world.finish(command.env("KEY", "pa55-w0rd-here"))
    };
    let saved = call(&["snapshot", &url, "--link-urls"]).ok();
    world.write("result.json", &saved.stdout);
    let text = saved.text("/snapshot").replace('\n', "\r\n\r\n");
    world.write("windows.txt", format!("\u{feff}{text}"));
    world.write("notes.txt", "[heading] Team\nSee the wiki");
    let steps = json!([
        "snapshot --baseline result.json",
        ["eval", "link.href = '/b'; add.before(add.cloneNode(true)); note.remove()"],
        "snapshot --diff --baseline windows.txt",
        "snapshot --diff --baseline result.json --find docs --urls",
        "snapshot --filename now.txt",
        "reload",
        "snapshot -i --diff --baseline now.txt",
        {"cmd": "snapshot --baseline absent.txt", "optional": true},
        "snapshot --baseline notes.txt",
    ]);
    let run = call(&["execute", "--url", &url, "--commands", &steps.to_string()])
        .fails("IO_ERROR")
        .has("/error", "line 2 is not from a snapshot")
        .has("/results/7/error", "no such file");
    assert_eq!(run.value(0), "");
    let changes: Vec<_> = run.text("/results/2/value").lines().collect();
    assert_eq!(changes.len(), 2, "{changes:?}");
    assert_eq!(changes[0], r#"- [text] "Key {{secret.KEY}} {ok}""#);
    assert!(changes[1].starts_with("+ [@e") && changes[1].contains("[button] Add"));
    assert_eq!(
        run.text("/results/3/value"),
        format!("- [link] Docs {{url=\"{url}a\"}}\n+ [@e1] [link] Docs {{url=\"{url}b\"}}")
    );
    assert!(run.text("/results/6/value").starts_with("- [button] Add"));
    assert_eq!(run.text("/results/6/value").lines().count(), 1);
}

#[test]
fn the_options_of_pdf_win_over_the_page() {
    let world = World::new(
        "<style>@page { size: 4in 6in; margin: 0 } body { margin: 0 }</style>
        <div style='height:5.9in;background:linear-gradient(red, blue)'></div>",
    );
    let run = world
        .steps(&[
            "pdf a4 --paper A4 --landscape --background",
            "pdf wide --landscape",
            "pdf margins --margin 1in,0",
            "pdf label --paper 50x160mm --no-background",
            "pdf own",
        ])
        .ok();
    let media_box = Regex::new(r"MediaBox \[0 0 (\d+)[.\d]* (\d+)").unwrap();
    let describe = |step: usize| {
        let pdf = fs::read(world.path(run.text(&format!("/results/{step}/file")))).unwrap();
        let pages: Vec<_> = media_box.captures_iter(&pdf).collect();
        let side = |index| {
            String::from_utf8_lossy(&pages[0][index])
                .parse::<u32>()
                .unwrap()
        };
        let has_gradient = pdf.windows(8).any(|it| it == b"/Shading");
        (side(1), side(2), pages.len(), has_gradient)
    };
    assert!(
        matches!(describe(0), (841..=842, 594..=595, 1, true)),
        "{:?}",
        describe(0)
    );
    assert_eq!(describe(1), (792, 612, 1, true));
    assert_eq!(describe(2), (288, 432, 2, true));
    assert!(
        matches!(describe(3), (141..=142, 453..=454, 1, false)),
        "{:?}",
        describe(3)
    );
    assert_eq!(describe(4), (288, 432, 1, true));
    for step in ["pdf --paper A9", "pdf --paper A6 --margin 6cm"] {
        world.steps(&[step]).fails("INVALID_REQUEST");
    }
}
