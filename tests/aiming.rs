//! Where the pointer goes: offsets, thin shapes, controls that show on hover, and taps.

use serde_json::json;

use crate::support::World;

#[test]
fn a_position_is_an_offset_in_the_target() {
    let world = World::new(
        r#"<div style=height:2000px></div><canvas id=map width=400 height=3000 style="border:4px solid;display:block"></canvas>
        <div style=position:relative><p id=note style=height:60px>Note</p><b style="position:absolute;top:0;width:50px;height:50px"></b></div>
        <script>const at = e => hit(`${e.type} ${e.offsetX},${e.offsetY}`);
        map.onclick = e => e.offsetX == 30 && at(e); map.ondblclick = at; map.onmousemove = e => e.offsetX == 7 && at(e)</script>"#,
    );
    world
        .steps(&[
            "click #map --position 30,2900",
            "dblclick #map --position 390,10",
            "hover #map --position 7,1500",
        ])
        .ok();
    world
        .steps(&["click #map --position 500,10"])
        .fails("NOT_ACTIONABLE")
        .has("/error", "outside its box");
    world
        .steps_until_timeout(&["click #note --position 10,10"])
        .fails("NOT_ACTIONABLE")
        .has("/error", "covered");
    world
        .steps(&["click #map --position 30"])
        .fails("INVALID_REQUEST");
    assert_eq!(
        world.site.hits(),
        ["click 30,2900", "dblclick 390,10", "mousemove 7,1500"]
    );
}

#[test]
fn a_thin_shape_is_clicked_on_its_stroke() {
    let world = World::new(
        r#"<svg width=600 height=400 fill=none stroke=navy onclick="hit(event.target.id)">
        <path id=curve d="M20 20 C300 20 380 20 380 200" /><circle id=ring cx=480 cy=100 r=60 />
        <g id=group><path id=elbow d="M20 220 V380 H300" stroke-width=2 /></g></svg>"#,
    );
    world
        .steps(&["click #curve", "click #ring", "click #group"])
        .ok();
    assert_eq!(world.site.hits(), ["curve", "ring", "elbow"]);
}

#[test]
fn a_control_that_shows_on_hover_is_revealed_by_its_row() {
    let world = World::new(
        r#"<style>li{height:50px} #parked{position:relative;left:-9999em} #hidden{visibility:hidden} #absent{display:none}
        li:hover #parked{left:0} li:hover #hidden{visibility:visible} li:hover #absent{display:inline}</style>
        <ul onclick="hit(event.target.id)"><li>One <button id=parked>Edit</button><li>Two <button id=hidden>Edit</button>
        <li>Three <button id=absent>Edit</button><li>Four <button id=never hidden>Edit</button></ul>"#,
    );
    world
        .steps_until_timeout(&[
            "click #parked",
            "click #hidden",
            "click #absent",
            "click #never",
        ])
        .fails("NOT_ACTIONABLE");
    assert_eq!(world.site.hits(), ["parked", "hidden", "absent"]);
}

#[test]
fn a_tap_sends_a_touch_and_then_its_click() {
    let world = World::new(
        r#"<meta name=viewport content="width=device-width"><style>p{padding:30px}</style>
        <p id=swipe ontouchend="hit('touchend');event.preventDefault()" onclick="hit('stray')">Swipe</p>
        <button id=far style=margin-top:2000px onpointerdown="hit(event.pointerType)" onclick="hit('click')">Far</button>
        <button id=off disabled>Off</button>"#,
    );
    let steps = json!(["tap #swipe", "tap #far", {"cmd": "tap #off", "timeout": 1000}]);
    world
        .execute(steps, &["--device", "Pixel 8"])
        .fails("NOT_ACTIONABLE");
    assert_eq!(world.site.hits(), ["touchend", "touch", "click"]);
    world.steps(&["tap #far"]).ok();
    assert_eq!(world.site.hits()[3..], ["touch", "click"]);
}

#[test]
fn a_click_waits_for_the_component_that_is_unfolding_around_its_target() {
    let world = World::new(
        r#"<button id=unfold>Unfold</button><div id=folder><p id=item onclick="hit(sliding.playState)">Letters</div>
        <script>const root = folder.attachShadow({mode: 'open'});
        root.innerHTML = '<div style="overflow:hidden"><slot></slot></div>';
        const sliding = root.firstChild.animate({height: ['60px', '200px']}, 700); sliding.pause();
        unfold.onclick = () => sliding.play()</script>"#,
    );
    world.steps(&["click #unfold", "click #item"]).ok();
    assert_eq!(world.site.hits(), ["finished"]);
}

#[test]
fn a_release_that_just_misses_a_moving_target_is_not_taken_for_a_click() {
    // Each target gets away once. The first moves until the pointer is a pixel above it, and the
    // second stays in place while its pane closes over it.
    let world = World::new(
        r#"<body style=margin:0><div id=slides tabindex=0 style="position:relative;height:40px" onclick=hit(id)>Slides</div>
        <div id=pane style="overflow:hidden;margin-top:60px"><div id=clipped tabindex=0 style=height:40px onclick=hit(id)>Clipped</div></div>
        <script>slides.addEventListener('focus', () => slides.style.top = '21px', {once: true});
        clipped.addEventListener('focus', () => pane.style.height = '12px', {once: true})</script>"#,
    );
    world.steps(&["click #slides", "click #clipped"]).ok();
    assert_eq!(world.site.hits(), ["slides", "clipped"]);
}

#[test]
fn the_pointer_stays_on_a_menu_until_its_submenu_has_opened() {
    // The submenu is measured while it is transparent, and then zooms in.
    let world = World::new(
        r#"<div id=menu style=width:100px>Export<p id=pdf hidden style=opacity:0 onclick="hit(zoom.playState)">As PDF</div>
        <script>let zoom = {playState: 'not begun'};
        menu.onmouseenter = () => {
          pdf.hidden = false;
          setTimeout(() => { pdf.style.opacity = 1; zoom = pdf.animate({scale: [0, 1]}, 200) }, 300) };
        menu.onmouseleave = () => pdf.remove()</script>"#,
    );
    world.steps(&["hover #menu", "click #pdf"]).ok();
    assert_eq!(world.site.hits(), ["finished"]);
}
