//! Screenshots and PDFs show what a person would see.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use crate::support::{Reply, Run, World};

const RED: &str = "ff0000";
const GREEN: &str = "00ff00";
const BLUE: &str = "0000ff";
const WHITE: &str = "ffffff";
const MARK: &str = "e0115f";

/// Checks the colour at each point of some images in the output folder. A second browser decodes them.
#[track_caller]
fn assert_pixels(world: &World, wanted: &[(&str, u32, u32, &str)]) {
    for (file, ..) in wanted {
        let bytes = std::fs::read(world.path(&format!("output/{file}"))).unwrap();
        world.site.route(
            &format!("/{file}"),
            Reply::of("application/octet-stream", bytes),
        );
    }
    let script = format!(
        "const images = {{}}, found = [];
        for (const [file, x, y] of {}) {{
            images[file] ??= await createImageBitmap(await (await fetch(file)).blob());
            const pen = new OffscreenCanvas(1, 1).getContext('2d');
            pen.drawImage(images[file], x, y, 1, 1, 0, 0, 1, 1);
            const channels = [...pen.getImageData(0, 0, 1, 1).data.slice(0, 3)];
            const exact = channels.map(n => file.endsWith('png') ? n : n < 12 ? 0 : n > 243 ? 255 : n);
            found.push([file, x, y, exact.map(n => n.toString(16).padStart(2, 0)).join('')]);
        }}
        return found",
        json!(wanted)
    );
    let run = world
        .execute(
            json!([["open", world.site.url("/blank")], ["eval", script]]),
            &[],
        )
        .ok();
    let wrong: Vec<_> = wanted
        .iter()
        .zip(run.value(1).as_array().unwrap())
        .filter(|(due, found)| json!(due) != **found)
        .collect();
    assert!(wrong.is_empty(), "wanted and found: {wrong:?}");
}

fn sizes<const N: usize>(run: &Run, steps: [usize; N]) -> [(u64, u64); N] {
    steps.map(|step| {
        (
            run.value(step)["width"].as_u64().unwrap(),
            run.value(step)["height"].as_u64().unwrap(),
        )
    })
}

fn small(world: &World, steps: Value) -> Run {
    world.execute(steps, &["--viewport", "400x300"]).ok()
}

fn green_image() -> Reply {
    Reply::of(
        "image/svg+xml",
        "<svg xmlns='http://www.w3.org/2000/svg' width='99' height='99'><path d='M0 0h99v99H0' fill='#0f0'/></svg>",
    )
}

#[test]
fn a_tall_scrolled_page_is_captured_whole_or_as_the_viewport() {
    let world = World::new(
        "<style>html{scroll-behavior:smooth}body{margin:0}</style><nav style='position:sticky;top:0;height:50px;background:#f00'></nav>
        <div style='height:950px'></div><div style='height:300px;background:#00f'></div><div style='height:18600px'></div>
        <div style='height:100px;background:#0f0'></div>",
    );
    let run = small(
        &world,
        json!([
            "eval \"scrollTo({top:1000,behavior:'instant'})\"",
            "screenshot view.png",
            "screenshot half.png --max-size 200",
            "screenshot all.png --full-page",
            "screenshot all.webp --full-page",
            "eval [scrollY,innerWidth,innerHeight]"
        ]),
    );
    assert_eq!(
        sizes(&run, [1, 2, 3]),
        [(400, 300), (200, 150), (400, 20000)]
    );
    assert_eq!(run.value(5), &json!([1000, 400, 300]));
    run.has("/warnings", "too large for a webp");
    assert_pixels(
        &world,
        &[
            ("view.png", 5, 5, RED),
            ("view.png", 5, 295, BLUE),
            ("half.png", 5, 145, BLUE),
            ("all.png", 5, 5, RED),
            ("all.png", 5, 1005, BLUE),
            ("all.png", 5, 17400, WHITE),
            ("all.png", 395, 19999, GREEN),
            ("all.webp", 5, 16360, GREEN),
        ],
    );
}

#[test]
fn a_full_page_screenshot_loads_lazy_content() {
    let world = World::new(
        "<style>body{margin:0}img,p{display:block;margin:0 0 2900px;width:100px;height:100px}</style><p></p>
        <img loading=lazy src=/a.svg><img id=late><p id=fade style='background:#00f;opacity:0;transition:opacity 1.5s'></p><p id=end style=margin:0></p>
        <script>const onSight = (el, then) => new IntersectionObserver(([it], watch) => it.isIntersecting && (watch.disconnect(), then())).observe(el);
        onSight(late, () => late.src = '/b.svg'); onSight(fade, () => fade.style.opacity = 1);
        onSight(end, async () => { await fetch('/more'); document.body.insertAdjacentHTML('beforeend', '<p></p><img id=last style=margin:0>');
            onSight(last, () => last.src = '/c.svg') })</script>",
    );
    for path in ["/a.svg", "/b.svg", "/c.svg"] {
        world.site.route(path, green_image().delay(200));
    }
    let run = small(
        &world,
        json!([
            "screenshot a.png --full-page",
            "eval [scrollY,document.images[0].loading]"
        ]),
    );
    assert_eq!(run.value(1), &json!([0, "lazy"]));
    assert_pixels(
        &world,
        &[
            ("a.png", 9, 3050, GREEN),
            ("a.png", 9, 6050, GREEN),
            ("a.png", 9, 9050, BLUE),
            ("a.png", 9, 15150, GREEN),
        ],
    );
}

#[test]
fn an_endless_feed_is_cut_short() {
    let world = World::new(
        "<div style=height:900px></div><p id=end>More</p><script>new IntersectionObserver(([it]) => it.isIntersecting &&
        end.insertAdjacentHTML('beforebegin', '<div style=height:900px></div>')).observe(end)</script>",
    );
    let run = small(&world, json!(["screenshot --full-page"]));
    assert!(
        (1800..20000).contains(&sizes(&run, [0])[0].1),
        "{}",
        run.stdout
    );
    run.has("/warnings", "keeps growing");
}

#[test]
fn an_element_is_captured_in_a_pane_or_a_frame_or_off_screen() {
    let world = World::new(
        "<body style=margin:0><nav style='position:fixed;top:0;width:100%;height:40px;background:#f00'></nav><div style=height:1000px></div>
        <div id=tall style='width:200px;height:900px;background:linear-gradient(#00f 50%,#0f0 50%)'></div>
        <div id=pane style='height:150px;overflow:auto'><div style=height:700px></div><div id=deep style='width:80px;height:60px;background:#0f0'></div>
        <div id=long style='height:500px;background:#00f'></div></div>
        <div style=height:1000px></div><iframe src=$CROSS/frame style='border:7px solid red;margin-left:30px'></iframe><div style=height:1000px></div><p id=gone hidden>",
    );
    world.site.page("/frame", "<div style=height:600px></div><div id=in style='width:70px;height:50px;background:#00f'></div><div style=height:600px></div>");
    let run = small(
        &world,
        json!([
            "screenshot tall.png --selector #tall",
            "screenshot deep.png --selector #deep",
            "screenshot in.png --selector 'iframe >> #in'",
            "screenshot long.png --selector #long",
            "eval [scrollY,pane.scrollTop]",
            "eval scrollY 'iframe >> #in'"
        ]),
    );
    assert_eq!(
        sizes(&run, [0, 1, 2, 3]),
        [(200, 900), (80, 60), (70, 50), (400, 150)]
    );
    assert_eq!([run.value(4), run.value(5)], [&json!([0, 0]), &json!(0)]);
    run.has("/warnings", "is cut");
    assert_pixels(
        &world,
        &[
            ("tall.png", 0, 0, BLUE),
            ("tall.png", 9, 320, BLUE),
            ("tall.png", 199, 899, GREEN),
            ("deep.png", 0, 0, GREEN),
            ("deep.png", 79, 59, GREEN),
            ("in.png", 0, 0, BLUE),
            ("in.png", 69, 49, BLUE),
            ("long.png", 0, 0, BLUE),
            ("long.png", 9, 149, BLUE),
        ],
    );
    world
        .steps_until_timeout(&["screenshot --selector #gone"])
        .fails("NOT_ACTIONABLE");
}

#[test]
fn a_full_page_shows_distant_frames_and_skipped_sections() {
    let world = World::new(
        "<body style=margin:0><div style=height:3000px></div><iframe src=$CROSS/frame style=border:0;display:block></iframe>
        <section style='content-visibility:auto;contain-intrinsic-size:auto 100px'><div style='height:100px;background:#0f0'></div></section><div style=height:2000px></div>",
    );
    world.site.page("/frame", "<body style=background:#00f>");
    world.site.page("/rtl", "<html dir=rtl><body style=margin:0><div style='width:900px;height:500px;background:linear-gradient(90deg,#00f 50%,#0f0 50%)'>");
    let run = small(
        &world,
        json!([
            "screenshot a.png --full-page",
            ["open", world.site.url("/rtl")],
            "screenshot rtl.png --full-page"
        ]),
    );
    assert_eq!(sizes(&run, [2]), [(900, 500)]);
    assert_pixels(
        &world,
        &[
            ("a.png", 9, 3075, BLUE),
            ("a.png", 9, 3200, GREEN),
            ("rtl.png", 2, 9, BLUE),
            ("rtl.png", 897, 9, GREEN),
        ],
    );
}

#[test]
fn an_element_is_clear_of_fixed_bars_and_a_scrolling_body_is_a_pane() {
    let world = World::new(
        "<body style=margin:0><nav style='position:fixed;top:0;width:100%;height:40px;background:#f00'></nav><div style=height:1000px></div>
        <div id=hero style='height:100vh;background:#0f0'></div><iframe src=$CROSS/frame style='border:0;height:700px'></iframe><div style=height:500px></div>",
    );
    world.site.page("/frame", "<body style=background:#00f>");
    world.site.page("/app", "<html style='height:100%;overflow:hidden'><body style='height:100%;margin:0;overflow:auto'><div style=height:3000px></div>");
    let run = small(
        &world,
        json!([
            "screenshot hero.png --selector #hero",
            "screenshot frame.png --selector iframe",
            "screenshot after.png",
            ["open", world.site.url("/app")],
            "screenshot --full-page"
        ]),
    );
    assert_eq!(sizes(&run, [0, 1, 4]), [(400, 300), (300, 700), (400, 300)]);
    run.has("/warnings", "scrolls 3000 px");
    assert_pixels(
        &world,
        &[
            ("hero.png", 9, 9, GREEN),
            ("frame.png", 0, 0, BLUE),
            ("frame.png", 299, 699, BLUE),
            ("after.png", 9, 9, RED),
        ],
    );
}

#[test]
fn scale_device_and_format_decide_the_file() {
    let boxes =
        "<body style=margin:0><div id=a style='width:100px;height:50px;background:#00f'></div><div style=height:1900px></div>
        <div id=b style='height:50px;background:#0f0'></div>";
    let world = World::new(&format!(
        "<meta name=viewport content='width=device-width'>{boxes}"
    ));
    world.site.page("/desktop", boxes);
    let steps = json!([
        "screenshot a.jpg --quality 95",
        "screenshot a.webp --selector #a --inline",
        "screenshot cap.png --full-page --max-size 1000",
        "set device 'iPhone SE'",
        "screenshot phone.png",
        "screenshot phone-all.png --full-page",
        ["open", world.site.url("/desktop")],
        "screenshot zoomed.png",
        "screenshot zoomed-all.png --full-page",
        "screenshot zoomed-b.png --selector #b",
        "pdf page"
    ]);
    let run = world
        .execute(steps, &["--viewport", "400x300", "--scale", "2"])
        .ok();
    assert_eq!(
        sizes(&run, [0, 1, 2, 4, 5, 7]),
        [
            (800, 600),
            (200, 100),
            (200, 1000),
            (750, 1334),
            (750, 4000),
            (750, 1334)
        ]
    );
    assert_eq!(sizes(&run, [8, 9]).map(|size| size.0), [750, 750]);
    let bytes = |name: &str| std::fs::read(world.path(name)).unwrap();
    assert!(
        bytes("output/a.jpg").starts_with(b"\xff\xd8")
            && bytes("output/a.webp")[8..].starts_with(b"WEBP")
    );
    assert!(bytes("output/page.pdf").starts_with(b"%PDF-"));
    assert_eq!(
        run.value(1)["image"],
        format!(
            "data:image/webp;base64,{}",
            BASE64_STANDARD.encode(bytes("output/a.webp"))
        )
    );
    assert_pixels(
        &world,
        &[
            ("a.jpg", 180, 80, BLUE),
            ("a.webp", 180, 80, BLUE),
            ("cap.png", 190, 990, GREEN),
            ("phone.png", 198, 98, BLUE),
            ("phone-all.png", 745, 3995, GREEN),
            ("zoomed-all.png", 745, 1520, GREEN),
            ("zoomed-b.png", 3, 3, GREEN),
            ("zoomed-b.png", 745, 34, GREEN),
        ],
    );
    for step in [
        "screenshot a.gif",
        "screenshot a.png --quality 50",
        "screenshot --max-size 0",
        "screenshot --full-page --selector p",
    ] {
        world.steps(&[step]).fails("INVALID_REQUEST");
    }
}

#[test]
fn annotations_mark_what_can_be_seen_and_leave_no_trace() {
    let style = "<style>body{margin:0}button{position:absolute;left:50px;top:50px;width:80px;height:30px}</style>";
    let world = World::new(&format!(
        "{style}<button onclick=ask.showModal()>Open</button><iframe src=$CROSS/frame style='position:absolute;left:200px;top:0;border:0;width:200px'></iframe>
        <button style=top:900px>Far</button><div style=height:1200px></div>
        <div style='position:relative;height:20px;overflow:auto'><button>Scrolled away</button></div>
        <dialog id=ask style='margin:0;border:0;padding:0;top:150px;width:300px;height:120px'><button>Agree</button></dialog>"
    ));
    world
        .site
        .page("/frame", &format!("{style}<button>Inner</button>"));
    let run = small(
        &world,
        json!([
            "get html",
            "screenshot view.png --annotate",
            "screenshot all.png --annotate --full-page",
            "screenshot clean.png",
            "get html",
            "click @e1",
            "screenshot modal.png --annotate"
        ]),
    );
    assert_eq!(run.value(0), run.value(4));
    let legend = |step: usize| {
        run.value(step)["snapshot"]
            .as_str()
            .unwrap()
            .lines()
            .map(str::trim)
            .collect::<Vec<_>>()
    };
    assert_eq!(legend(1), ["[@e1] [button] Open", "[@e2] [button] Inner"]);
    assert_eq!(legend(2)[2..], ["[@e3] [button] Far"]);
    assert_eq!(legend(6), ["[@e5] [button] Agree"]);
    assert_pixels(
        &world,
        &[
            ("view.png", 100, 81, MARK),
            ("view.png", 300, 81, MARK),
            ("all.png", 100, 931, MARK),
            ("clean.png", 100, 81, WHITE),
            ("clean.png", 300, 81, WHITE),
            ("modal.png", 100, 231, MARK),
        ],
    );
}

#[test]
fn pictures_neither_resize_the_page_nor_scroll_to_what_is_in_view() {
    let world = World::new(
        r#"<style>#card{background:#00f} #card:hover{background:#f00}</style><body style="margin:0;height:2500px">
        <div id=card style="position:absolute;top:200px;width:90px;height:90px"></div>
        <script>const seen = [], note = what => () => { seen.push(what) };
        onresize = note('resize'); visualViewport.onresize = note('viewport'); onscroll = note('scroll');
        matchMedia('(max-width: 200px)').onchange = note('query');
        new ResizeObserver(note('observer')).observe(document.body)</script>"#,
    );
    let run = small(
        &world,
        json!([
            "hover #card",
            ["eval", "seen.length = 0"],
            "screenshot card.png --selector #card",
            "eval seen",
            "screenshot page.png --full-page",
            ["eval", "seen.filter(what => what != 'scroll')"],
            "set viewport 500 300",
            "wait --fn \"seen.includes('resize') && seen.includes('observer')\"",
        ]),
    );
    assert_eq!([run.value(3), run.value(5)], [&json!([]); 2]);
    assert_pixels(&world, &[("card.png", 45, 45, RED)]);
}

#[test]
fn pictures_of_a_wide_right_to_left_page_show_the_right_part() {
    let world = World::new(
        r#"<html dir=rtl><body style="margin:0;background:#fff"><div id=first style="width:100px;height:100px;background:#00f"></div>
        <div style="width:1000px;height:900px"><div id=last style="float:left;width:100px;height:100px;background:#0f0"></div></div>"#,
    );
    small(
        &world,
        json!([
            "screenshot view.png",
            "screenshot first.png --selector #first",
            "screenshot last.png --selector #last",
            "screenshot page.png --full-page",
        ]),
    );
    assert_pixels(
        &world,
        &[
            ("view.png", 350, 50, BLUE),
            ("first.png", 5, 50, BLUE),
            ("last.png", 95, 50, GREEN),
            ("page.png", 950, 50, BLUE),
            ("page.png", 50, 150, GREEN),
        ],
    );
}
