//! Dragging: the page gets the moves of a hand, and a drag that it did not take is a failure.
//!
//! A write that follows a drop may mean that the page took it, so most pages here do not call `hit`.

use serde_json::json;

use crate::support::World;

#[test]
fn drags_work_natively_and_by_pointer() {
    let world = World::new(
        r#"<style>div{width:200px;height:50px;border:1px solid}</style>
        <div id=card draggable=true ondragstart="event.dataTransfer.setData('text',id)">Card</div>
        <div id=near class=zone></div><div id=knob style=user-select:none>Knob</div><div id=slot></div>
        <input id=range type=range value=0 onchange="hit('range')"><b id=end>End</b>
        <div id=far class=zone style=margin-top:2000px></div>
        <script>
        for (const zone of document.querySelectorAll('.zone')) {
          zone.ondragover = e => e.preventDefault();
          zone.ondrop = e => hit(e.dataTransfer.getData('text') + ' in ' + zone.id);
        }
        knob.onpointerdown = down => {
          onpointermove = e => Object.assign(knob.style, {translate: `0 ${e.clientY - down.clientY}px`, pointerEvents: 'none'});
          onpointerup = e => { hit('knob in ' + e.target.id); knob.style = ''; onpointermove = onpointerup = null };
        };
        </script>"#,
    );
    world
        .steps(&[
            "drag #card #near",
            "drag #knob #slot",
            "drag #card #far",
            "drag #knob #far",
            "drag #card #near",
        ])
        .ok();
    assert_eq!(
        world.site.hits(),
        [
            "card in near",
            "knob in slot",
            "card in far",
            "knob in far",
            "card in near"
        ]
    );
}

#[test]
fn a_drag_that_cannot_work_fails() {
    let world = World::new(
        r#"<p id=plain>Plain</p><p id=card draggable=true>Card</p><p id=wall>Wall</p><p id=clock></p>
        <script>setInterval(() => clock.textContent = Date.now(), 20)</script>"#,
    );
    world
        .steps(&["drag #card #wall"])
        .fails("ACTION_FAILED")
        .has("/error", "did not accept");
    world
        .steps(&["drag #plain #wall"])
        .fails("ACTION_FAILED")
        .has("/error", "not draggable");
}

#[test]
fn a_sortable_list_is_reordered_by_dragging() {
    let world = World::new(
        r#"<style>li{height:40px}</style><ul id=native><li>A<li>B<li>C</ul><ul id=pointer style=user-select:none><li>X<li>Y<li>Z</ul>
        <script>let held;
        const pass = ({target}) => held && target != held && target.parentNode == held.parentNode && target.after(held);
        for (const li of native.children) Object.assign(li, {draggable: true, ondragstart() { held = li }, ondragover: pass});
        pointer.onmousedown = ({target}) => { held = target; onmousemove = pass };
        onmouseup = ondragend = () => held = onmousemove = null</script>"#,
    );
    let run = world
        .steps(&[
            "drag 'text=\"A\"' 'text=\"C\"'",
            "drag 'text=\"X\"' 'text=\"Z\"'",
            "get text",
        ])
        .ok();
    assert_eq!(
        run.text("/results/2/value")
            .split_whitespace()
            .collect::<String>(),
        "BCAYZX"
    );
}

#[test]
fn a_drag_holds_for_as_long_as_the_page_asks() {
    let world = World::new(
        r#"<style>p{padding:20px;user-select:none}</style>
        <p id=brief data-hold=250>Brief</p><p id=long data-hold=700>Long</p><p id=eager data-hold=0>Eager</p>
        <div id=done style="padding:40px"></div>
        <script>let timer, held, pressed;
        onpointerdown = e => { pressed = e; timer = setTimeout(() => held = e.target, e.target.dataset.hold) };
        onpointermove = e => { if (pressed && !held && Math.hypot(e.x - pressed.x, e.y - pressed.y) > 5) clearTimeout(timer) };
        onpointerup = e => { clearTimeout(timer); if (held && done.contains(e.target)) done.append(held); held = pressed = null };
        </script>"#,
    );
    let run = world
        .steps(&[
            "drag #brief #done",
            "drag #long #done",
            "drag #eager #done",
            "eval done.textContent",
        ])
        .ok();
    assert_eq!(run.value(3), "BriefLongEager");
}

#[test]
fn a_drag_that_leaves_only_highlights_fails() {
    let world = World::new(
        r#"<style>p{padding:20px;user-select:none}</style>
        <p id=card>Card</p><p id=plain>Plain</p><p id=wall>Wall</p><p id=clock></p><p id=live aria-live=polite style="width:1px;height:1px;padding:0"></p>
        <script>setInterval(() => clock.textContent = Date.now(), 200);
        onpointerover = e => e.target.classList.add('hovered');
        card.onpointerdown = down => {
          card.classList.add('selected');
          const ghost = document.body.appendChild(document.createElement('b'));
          onpointermove = e => ghost.style = `position:fixed;left:${e.x + 9}px;top:${e.y}px`;
          onpointerup = () => { ghost.remove(); live.textContent = 'Cancelled'; onpointermove = onpointerup = null };
        }</script>"#,
    );
    world
        .steps(&["drag #card #wall"])
        .fails("ACTION_FAILED")
        .has("/error", "nothing had changed after the drop");
    world
        .steps(&["drag #plain #wall"])
        .fails("ACTION_FAILED")
        .has("/error", "did not take the drag");
}

#[test]
fn offsets_place_a_piece_move_a_handle_and_draw() {
    let world = World::new(
        r#"<body style="margin:0;user-select:none"><button id=piece style="position:absolute;z-index:1">P</button>
        <div id=board style="position:absolute;top:50px;left:50px;width:300px;height:200px"></div>
        <div id=handle style="position:absolute;top:300px;left:100px;width:10px;height:40px"></div>
        <canvas id=sheet style="position:absolute;top:400px;border:5px solid"></canvas>
        <script>let held; const pen = sheet.getContext('2d');
        onpointerdown = e => { held = e.target; if (held == sheet) pen.moveTo(e.offsetX, e.offsetY) };
        onpointerup = e => {
          if (held == sheet) { pen.lineTo(e.offsetX, e.offsetY); pen.stroke() }
          else Object.assign(held.style, {left: e.x + 'px', top: e.y + 'px'});
        }</script>"#,
    );
    let run = world
        .steps(&[
            "drag #piece #board --to 200,100",
            "drag #handle #handle --to -60,20",
            "drag #sheet #sheet --from 10,20 --to 110,20",
            "eval '[piece.offsetLeft, piece.offsetTop, handle.offsetLeft]'",
            "eval '[8, 12, 108, 112].map(x => pen.getImageData(x, 20, 1, 1).data[3] > 0)'",
        ])
        .ok();
    assert_eq!(*run.value(3), json!([250, 150, 40]));
    assert_eq!(*run.value(4), json!([false, true, true, false]));
    assert!(run.json["warnings"].is_null(), "{}", run.stdout);
}

#[test]
fn the_pointer_moves_in_steps_while_a_button_is_down() {
    let world = World::new(
        r#"<body style=user-select:none><p id=end style="position:absolute;top:400px">End</p>
        <script>let moves = []; onmousemove = e => moves.push([e.x, e.y])</script>"#,
    );
    let run = world
        .steps(&[
            "mouse move 100 70",
            "eval moves.splice(0).length",
            "mouse down",
            "mouse move 400 300",
            "eval '[moves.length > 5, moves.splice(0).at(-1)]'",
            "hover #end",
            "eval 'moves.length > 5'",
            "mouse up",
        ])
        .ok();
    assert_eq!(run.value(1), 1);
    assert_eq!(*run.value(4), json!([true, [400, 300]]));
    assert_eq!(run.value(6), true);
}

#[test]
fn a_press_looks_like_a_hand_and_not_like_a_screen_reader() {
    let world = World::new(
        r#"<p id=card draggable=true style="width:100px;height:40px">Card</p><p id=bin ondragover="return false" ondrop=card.remove()>Bin</p>
        <script>card.onpointerdown = e => hit([e.pressure, e.offsetX == 50 && e.offsetY == 20])</script>"#,
    );
    world.steps(&["drag #card #bin"]).ok();
    assert_eq!(world.site.hits(), ["0.5,false"]);
}

#[test]
fn a_selected_range_is_a_result_and_a_diagram_that_only_pans_is_not() {
    let world = World::new(
        r#"<body style="margin:0;user-select:none"><div id=days style=display:flex><p id=first>Monday</p><p id=last>Tuesday</p></div>
        <div id=board style="height:300px;overflow:hidden"><div id=layer><p id=port style="width:50px;margin-left:200px">Port</p></div></div>
        <script>let shift = 0;
        first.onpointerdown = () => last.onpointerenter = () => days.insertAdjacentHTML('beforeend',
          '<b style="position:absolute;width:300px;height:50px;pointer-events:none"></b>');
        port.onpointerdown = () => onpointermove = () => layer.style.translate = --shift + 'px';
        onpointerup = () => onpointermove = last.onpointerenter = null</script>"#,
    );
    let run = world.steps(&["drag #first #last", "get count b"]).ok();
    assert_eq!(run.value(1), 1);
    world
        .steps(&["drag #port #board --to 900,50"])
        .fails("ACTION_FAILED");
}

#[test]
fn a_wire_is_a_result_and_a_side_panel_alone_is_a_warning() {
    let world = World::new(
        r#"<body style="margin:0;user-select:none"><svg id=flow width=400 height=200><rect id=from x=10 y=10 width=10 height=10 />
        <rect id=to x=300 y=10 width=10 height=10 /><rect id=wrong x=300 y=150 width=10 height=10 /></svg><p id=panel>Nothing</p>
        <script>onpointerup = ({target}) => {
          panel.textContent = 'Selected ' + target.id;
          if (target == to) flow.insertAdjacentHTML('beforeend', '<path d="M20 15 L300 16" stroke=navy />');
        }</script>"#,
    );
    let run = world.steps(&["drag #from #to", "get count path"]).ok();
    assert_eq!(run.value(1), 1);
    assert!(run.json["warnings"].is_null(), "{}", run.stdout);
    world
        .steps(&["drag #from #wrong"])
        .ok()
        .has("/warnings", "may not have taken");
}
