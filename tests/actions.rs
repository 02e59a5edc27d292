//! The mouse: an action that reports success reached its target, and no other element.

use serde_json::json;

use crate::support::World;

#[test]
fn a_click_finds_the_part_of_its_target_that_can_be_hit() {
    let world = World::new(
        r#"<style>html{scroll-behavior:smooth} .bar{position:fixed;left:0;right:0;height:90px;background:#ccc;z-index:9}</style>
        <div class=bar style=top:0 onclick="hit('header')"></div><div class=bar style=bottom:0 onclick="hit('footer')"></div>
        <p style="margin-top:120px;width:20ch;font:16px/3 monospace">aaaaaaaaaaaaaa <a id=wrapped href=# onclick="hit(id);return false">read more</a> bbbbbbbbbbbbb</p>
        <div id=card onclick="hit(id)" style="width:300px;height:90px;display:grid;place-items:center"><button onclick="event.stopPropagation();hit('delete')">Delete</button></div>
        <a id=floats onclick="hit(id)"><span style="float:left">Floating</span></a>
        <button id=under style="position:absolute;top:660px" onclick="hit(id)">Under the footer</button>
        <div style="clear:both;height:100px;width:200px;overflow:auto"><div style="position:sticky;top:0;height:60px;background:#eee">Head</div>
          <button id=pane style="margin:900px" onclick="hit(id)">In a pane</button></div>
        <button id=turned style="rotate:45deg;margin:60px;width:150px" onclick="hit(id)">Turned</button>
        <svg width=100 height=100><circle id=ring cx=50 cy=50 r=40 fill=none stroke=red stroke-width=6 onclick="hit(id)" /></svg>
        <div id=tall style="height:3000px" onclick="hit(id)"></div><button id=far onclick="hit(id)">Far</button><div style=height:200px></div>"#,
    );
    let ids = [
        "wrapped", "card", "floats", "under", "pane", "turned", "ring", "far", "tall", "wrapped",
    ];
    world
        .execute(json!(ids.map(|id| format!("click #{id}"))), &[])
        .ok();
    assert_eq!(world.site.hits(), ids);
}

#[test]
fn a_click_waits_for_a_target_that_is_covered_disabled_moving_or_redrawn() {
    let world = World::new(
        r#"<style>@keyframes slide{from{translate:600px}} @keyframes pulse{to{scale:1.1}} button{display:block}</style>
        <body onclick="hit(event.target.id || 'miss')">
        <button id=cover onclick="veil.hidden=false;setTimeout(()=>veil.hidden=true,700)">Cover</button>
        <div id=veil hidden style="position:fixed;inset:0"></div>
        <button id=covered onclick="setTimeout(()=>late.disabled=false,700)">Covered</button>
        <button id=late disabled onclick="css.style.animation='slide .6s'">Late</button>
        <button id=css onclick="let x=600;(function go(){script.style.marginLeft=(x-=20)+'px';if(x)requestAnimationFrame(go)})()">CSS</button>
        <button id=script onclick="setInterval(()=>list.innerHTML='<button id=redrawn>Redrawn</button>',100)">Script</button>
        <div id=list></div><button id=pulsing style="animation:pulse .3s infinite alternate">Pulsing</button>"#,
    );
    let ids = [
        "cover", "covered", "late", "css", "script", "redrawn", "pulsing",
    ];
    world
        .execute(json!(ids.map(|id| format!("click #{id}"))), &[])
        .ok();
    assert_eq!(world.site.hits(), ids);
}

#[test]
fn a_target_that_cannot_take_a_click_says_why_and_nothing_is_clicked() {
    let world = World::new(
        r#"<body onclick="hit(event.target.id)"><button id=off disabled>Off</button><button id=aria aria-disabled=true>Aria</button>
        <button id=unseen hidden>Unseen</button><button id=away style="position:fixed;left:-300px">Away</button>
        <p style=position:relative><button id=buy>Buy</button><span id=consent style="position:absolute;inset:-5px"></span>"#,
    );
    let reasons = [
        ("off", "disabled"),
        ("aria", "disabled"),
        ("unseen", "hidden"),
        ("away", "outside"),
        ("buy", "consent"),
    ];
    let steps = reasons
        .map(|(id, _)| json!({"cmd": format!("click #{id}"), "timeout": 2000, "optional": true}));
    let mut run = world
        .execute(
            json!([&steps[..], &[json!("click #buy --force")]].concat()),
            &[],
        )
        .ok();
    for (step, (_, why)) in reasons.iter().enumerate() {
        run = run
            .has(&format!("/results/{step}/code"), "NOT_ACTIONABLE")
            .has(&format!("/results/{step}/error"), why);
    }
    assert_eq!(world.site.hits(), ["consent"]);
}

#[test]
fn a_click_survives_what_a_blur_does_to_the_layout() {
    let world = World::new(
        r#"<input id=a onblur="note.style.height='80px'"><div id=note></div><button id=shifted onclick="hit(id)">Save</button>
        <p><input id=b onblur="form.innerHTML=form.innerHTML"></p><div id=form><button id=redrawn onclick="hit(id)">Send</button></div>
        <p><input id=c onblur="rest.innerHTML='<p style=height:80px>Required</p>'+rest.innerHTML"></p>
        <div id=rest><button id=both onclick="hit(id)">Next</button></div>"#,
    );
    world
        .steps(&[
            "click #a",
            "click #shifted",
            "click #b",
            "click #redrawn",
            "click #c",
            "click #both",
        ])
        .ok();
    assert_eq!(world.site.hits(), ["shifted", "redrawn", "both"]);
}

#[test]
fn a_press_that_does_the_job_is_not_repeated() {
    let world = World::new(
        r#"<button id=opener onmousedown="hit(id);menu.hidden=false">Menu</button>
        <div id=menu hidden style="position:fixed;inset:0"><p id=item style=margin:200px onmousedown="hit(id);menu.hidden=true">Item</div>
        <button id=tab onmousedown="hit(id);this.innerHTML='<b>Tab</b>'"><b>Tab</b></button>
        <button id=once onmousedown="hit(id);disabled=true">Once</button>
        <button id=ripple onpointerdown="this.append(document.createElement('span'))" onclick="hit(id)">Ripple</button>
        <div onpointerdown="this.setPointerCapture(event.pointerId)" onpointerup="hit('captured')"><b id=captured>Slide</b></div>
        <div><button id=row onmousedown="hit(id);this.remove()">Remove</button><button>Remove</button></div>"#,
    );
    let ids = ["opener", "item", "once", "ripple", "captured", "row", "tab"];
    world
        .execute(json!(ids.map(|id| format!("click #{id}"))), &[])
        .ok();
    assert_eq!(world.site.hits(), ids);
}

#[test]
fn a_target_that_dodges_the_click_is_a_failure() {
    let world = World::new(
        r#"<button onmousedown="style.marginTop='200px'" onclick="hit('click')">Dodge</button>"#,
    );
    world.steps(&["click button"]).fails("ACTION_FAILED");
    assert!(world.site.hits().is_empty());
}

#[test]
fn buttons_modifiers_double_clicks_and_hovers_are_real_events() {
    let world = World::new(
        r#"<style>#sub{display:none} nav:hover #sub{display:block} li button{visibility:hidden} li:hover button{visibility:visible}</style>
        <button id=b onclick="hit([event.isTrusted,event.shiftKey,event.altKey])" oncontextmenu="hit('menu');return false"
          onauxclick="event.button==1&&hit('middle')">B</button>
        <p id=cell ondblclick="hit('edit')">Cell</p><div id=grid onclick="if(event.detail==1)innerHTML=innerHTML" ondblclick="hit('grid')"><p>Row</p></div>
        <nav><span id=top>Products</span><a id=sub onclick="hit(id)">Shoes</a></nav>
        <li>Milk <button onclick="hit('remove')">x</button></li><button id=tip disabled onpointerenter="hit(id)">Why</button>"#,
    );
    let clicks = [
        "click #b --modifiers Shift+Alt",
        "click #b",
        "click #b --button right",
        "click #b --button middle",
    ];
    let others = [
        "dblclick #cell",
        "dblclick #grid",
        "hover #top",
        "click #sub",
        "hover li",
        "click 'li button'",
        "hover #tip",
    ];
    world.steps(&[&clicks[..], &others].concat()).ok();
    assert_eq!(
        world.site.hits(),
        [
            "true,true,true",
            "true,false,false",
            "menu",
            "middle",
            "edit",
            "grid",
            "sub",
            "remove",
            "tip"
        ]
    );
}

#[test]
fn the_mouse_works_by_coordinates() {
    let world = World::new(
        r#"<body style=margin:0><canvas width=600 height=400 onmousedown="hit(['down',event.x,event.y])"
        onmouseup="hit(['up',event.x,event.y])" onwheel="hit(['wheel',event.deltaY])"></canvas>"#,
    );
    let steps = [
        "mouse click 5 6",
        "mouse move 10 20",
        "mouse down",
        "mouse move 90 80",
        "mouse up",
        "mouse wheel 0 -120",
    ];
    world
        .steps(&[&steps[..], &["mouse click 5000 5"]].concat())
        .fails("NOT_ACTIONABLE");
    assert_eq!(
        world.site.hits(),
        ["down,5,6", "up,5,6", "down,10,20", "up,90,80", "wheel,-120"]
    );
}

#[test]
fn scroll_moves_the_pane_that_a_wheel_would() {
    let world = World::new(
        r#"<body style="margin:0;height:100vh;display:flex;overflow:hidden">
        <nav style="width:200px;overflow:auto"><div style="height:2000px;width:900px"></div></nav>
        <main style="flex:1;overflow:auto;scroll-behavior:smooth"><div style=height:3000px></div><p id=last>Last</p></main>
        <script>new IntersectionObserver(async ([seen], watch) => {
          if (!seen.isIntersecting) return;
          watch.disconnect();
          last.textContent = await (await fetch('/more')).text();
        }).observe(last)</script>"#,
    );
    world
        .site
        .route("/more", crate::support::Reply::text("More").delay(200));
    let tops = "eval [...document.querySelectorAll('nav,main')].map(pane=>pane.scrollTop)"
        .replace('\'', "`");
    let steps = [
        "scroll down 300",
        "scroll down 100 --in nav",
        &tops,
        "scroll right 50 --in nav",
        "scroll bottom",
        "get text #last",
    ];
    let run = world
        .steps(
            &[
                &steps[..],
                &["scroll top", "scrollintoview #last", "scroll up 0"],
            ]
            .concat(),
        )
        .ok();
    assert_eq!(
        (run.value(2), &run.value(3)["x"], &run.value(4)["at_end"]),
        (&json!([100, 300]), &json!(50), &json!(true))
    );
    assert_eq!(
        (run.value(5), &run.value(6)["y"]),
        (&json!("More"), &json!(0))
    );
    assert!(run.value(8)["y"].as_i64() > Some(2000), "{}", run.stdout);
}

#[test]
fn a_click_is_not_given_to_what_appears_under_the_pointer() {
    let world = World::new(
        r#"<body onclick="hit(event.target.id || 'miss')"><style>#card:hover #quick{display:block}</style>
        <div id=card style="position:relative;width:300px;height:120px">
          <button id=quick hidden style="position:absolute;inset:40px 100px">Quick view</button></div>
        <button id=buy onmouseenter="if(!window.shown){shown=1;ad.hidden=false;setTimeout(()=>ad.hidden=true,600)}">Buy</button>
        <div id=ad hidden style="position:fixed;inset:0"></div>"#,
    );
    world.steps(&["click #card", "click #buy"]).ok();
    assert_eq!(world.site.hits(), ["card", "buy"]);
}

#[test]
fn a_click_that_a_blur_takes_away_is_not_a_success() {
    let world = World::new(
        r#"<input onblur="veil.hidden=false;setTimeout(()=>veil.hidden=true,600)"><button id=save onclick="hit(id)">Save</button>
        <div id=veil hidden style="position:fixed;inset:0"></div>
        <textarea onblur="send.disabled=true;setTimeout(()=>send.disabled=false,600)"></textarea><button id=send onclick="hit(id)">Send</button>"#,
    );
    world
        .steps(&[
            "click input",
            "click #save",
            "click textarea",
            "click #send",
        ])
        .ok();
    assert_eq!(world.site.hits(), ["save", "send"]);
}

#[test]
fn a_field_whose_focus_opens_an_overlay_is_clicked_once() {
    let world = World::new(
        r#"<input id=first><input id=search onfocus="hit(id);veil.hidden=false"><div id=veil hidden style="position:fixed;inset:0"></div>"#,
    );
    world.steps(&["click #first", "click #search"]).ok();
    assert_eq!(world.site.hits(), ["search"]);
}

#[test]
fn a_validity_check_that_no_person_sees_is_not_announced() {
    let world = World::new(
        "<input id=q><button onclick='q.required = true; hit(q.checkValidity()); q.required = false'>Go</button>",
    );
    assert!(world.steps(&["click button"]).ok().effects(0).is_null());
    assert_eq!(world.site.hits(), ["false"]);
}

/// Guards the button named Delete with `--confirm`.
const CONFIRM_DELETE: [&str; 2] = ["--confirm", "Delete"];

#[test]
fn a_failed_step_leaves_no_key_or_button_down() {
    let world = World::new(
        r#"<button id=delete>Delete</button> <button id=slow onmousedown="for(const end=Date.now()+1500;Date.now()<end;);">Slow</button>
        <p id=card onmousedown="bin.remove()">Card</p> <p id=bin>Bin</p>
        <p id=probe onmousemove="hit([...down,event.buttons,event.ctrlKey,event.shiftKey])">Probe</p>
        <script>const down=new Set; onkeydown=e=>{down.add(e.code)}; onkeyup=e=>{down.delete(e.code)}</script>"#,
    );
    let short_timeout = ["--timeout", "1000"];
    let failures = [
        (
            json!(["click #delete --modifiers Control+Shift"]),
            CONFIRM_DELETE,
            "APPROVAL_REQUIRED",
        ),
        (
            json!(["focus #delete", "press Control+a+Enter"]),
            CONFIRM_DELETE,
            "APPROVAL_REQUIRED",
        ),
        (
            json!(["click #slow --modifiers Control"]),
            short_timeout,
            "TIMEOUT",
        ),
        (json!(["drag #slow #bin"]), short_timeout, "TIMEOUT"),
        (
            json!(["drag #card #bin"]),
            short_timeout,
            "TARGET_NOT_FOUND",
        ),
    ];
    for (index, (steps, flags, code)) in failures.into_iter().enumerate() {
        world.execute_in_session(steps.clone(), &flags).fails(code);
        world.in_session("hover '#probe'").ok();
        assert_eq!(
            world.site.hits()[index..],
            ["0,false,false"],
            "after {steps}"
        );
    }
    world.close_session();
}
