//! What a person meets while they control a session from the dashboard, and whether their recording replays.

use std::sync::{Mutex, mpsc};

use serde_json::{Value, json};

use crate::dashboard::Dashboard;
use crate::support::{Reply, Run, signal};

/// Makes each child of the body a row that `Dashboard::click` can find.
const ROWS: &str = "<style>body,form{margin:0}:is(body,form)>:not(script,style,form,[hidden]){display:block;box-sizing:border-box;\
    margin:0;height:50px;width:400px}</style><body>";

/// Keeps new pictures from counting as shown, as on a slow connection.
const LAG: &str = "eval 'document.addEventListener(\"load\", window.lag = (event) => event.stopPropagation(), true)'";

const CATCH_UP: &str = "eval 'void picture.dispatchEvent((document.removeEventListener(\"load\", lag, true), new Event(\"load\")))'";

fn showing(rows: &str) -> Dashboard {
    Dashboard::showing(&format!("{ROWS}{rows}"), "")
}

fn taken_over(rows: &str) -> Dashboard {
    let dashboard = showing(rows);
    dashboard.take_over();
    dashboard
}

/// Saves the recording, and returns its file, its steps and its warnings.
fn save(dashboard: &Dashboard) -> (String, Value, String) {
    let saved = dashboard.does(&[
        "click #record",
        "wait #saved",
        "get text #commands-file",
        "eval 'document.getElementById(\"saved-warnings\").textContent'",
        "click #done",
    ]);
    let file = saved.text("/results/2/value");
    let steps = serde_json::from_str(&dashboard.agent.read(file)).unwrap();
    (file.into(), steps, saved.text("/results/3/value").into())
}

#[test]
fn the_keyboard_reaches_the_toolbar_and_the_newest_steps_show() {
    let dashboard = showing("<title>First</title><input onkeyup=hit(event.key)>");
    let agent = &dashboard.agent;
    agent
        .execute_in_session(json!(vec!["get title"; 30]), &[])
        .ok();
    agent.in_session("focus input").ok();
    dashboard.does(&["wait --text 'focus input'"]);
    dashboard.take_over();
    dashboard.does(&[
        "wait --fn 'list.scrollTop > 0 && list.lastChild.getBoundingClientRect().bottom <= innerHeight'",
        "expect text #shortcut F6",
        "press F6",
        "wait #address:focus",
        "press Escape",
        "press x",
    ]);
    agent.site.await_hit("x");
    dashboard.does(&[
        "press F6",
        &format!("keyboard type {}", agent.site.url("/second")),
        "press Enter",
        "expect text .tab.current /second",
        "press F6",
    ]);
    dashboard.does(&["press Shift+Tab"; 4]);
    dashboard.does(&["press Enter", "expect text .tab.current First", "press F6"]);
    dashboard.does(&["press Shift+Tab"; 9]);
    dashboard.does(&["press Enter", "expect text #record 'Stop and save'"]);
    assert_eq!(agent.site.hits(), ["x"]);
}

#[test]
fn input_reaches_only_the_document_that_the_person_saw() {
    let dashboard = showing(
        "<script>onmousedown = () => hit('first')</script><a href=/never>Never</a><a href=/next>Next</a>",
    );
    let site = &dashboard.agent.site;
    site.route("/never", Reply::never());
    site.page(
        "/next",
        "<title>Next</title><script>onmousedown = onkeydown = event => hit(event.key ?? 'unseen')</script>",
    );
    // The second half of a double click on the card comes after the page has taken its place.
    dashboard.does(&[
        "wait .card>img[src]",
        "mouse move 200 200",
        "mouse down",
        "mouse up",
    ]);
    dashboard.does(&[
        "wait --text 'You have control'",
        "eval 'for (const type of [\"mousedown\", \"mouseup\"]) \
         picture.dispatchEvent(new MouseEvent(type, { bubbles: true, detail: 2, clientX: 200, clientY: 200 }))'",
    ]);

    dashboard.click(0);
    dashboard.does(&["wait #address.loading"]);
    dashboard.click(3);
    dashboard.does(&[
        "expect text #notice 'is loading'",
        "click #stop",
        "wait #address:not(.loading)",
        LAG,
    ]);
    dashboard.click(1);
    dashboard.does(&["expect text .tab.current Next", "press a"]);
    dashboard.click(3);
    dashboard.does(&["expect text #notice 'had changed'", CATCH_UP, "press b"]);
    site.await_hit("b");
    assert_eq!(site.hits(), ["first", "first", "b"]);
}

#[test]
fn a_click_does_not_wait_for_a_slow_page_or_reach_a_frame_that_was_replaced() {
    let dashboard = taken_over(
        "<button onclick=\"frames[0].location = '/new'\">Swap</button><iframe src=/frame></iframe><a href=/slow>Slow</a>",
    );
    let site = &dashboard.agent.site;
    let trap = "<title>Trap</title><script>onmousedown = () => hit('unseen'); onkeydown = () => hit('key'); hit('loaded')</script>";
    site.page("/new", trap);
    let (release, released) = mpsc::channel();
    let released = Mutex::new(released);
    site.answer("/slow", move |_| {
        let _: Result<(), _> = released.lock().unwrap().recv();
        Reply::html(trap)
    });
    dashboard.does(&[LAG]);
    dashboard.click(0);
    site.await_hit("loaded");
    dashboard.click(1);
    dashboard.does(&["expect text #notice 'had changed'", CATCH_UP]);
    dashboard.click(2);
    dashboard.does(&["wait #address.loading"]);
    dashboard.click(4);
    dashboard.does(&["expect text #notice 'is loading'"]);
    release.send(()).unwrap();
    dashboard.does(&["expect text .tab.current Trap", "press a"]);
    site.await_hit("key");
    assert_eq!(site.hits(), ["loaded", "loaded", "key"]);
}

#[test]
fn a_list_has_the_keyboard_its_groups_and_its_late_options() {
    let dashboard = taken_over(
        "<form onsubmit=\"hit('sent'); return false\"><input oninput=hit(value)>\
         <select onchange=hit(value)><option>None<option hidden>Secret<optgroup label=Fruit><option>Apple<option disabled>Fig\
         <option>Pear</optgroup></select>\
         <select aria-label=City onchange=hit(value) onfocus=\"length > 1 || setTimeout(() => add(new Option('Oslo')), 400)\"><option>Any</select>\
         <button type=button onclick=\"hit(prompt('Note?'))\">Note</button><button>Send</button></form>",
    );
    let agent = &dashboard.agent;
    dashboard.does(&["click #record"]);
    dashboard.click(0);
    dashboard.click(1);
    dashboard.does(&[
        "expect count '#options [aria-label=Fruit] button' 3",
        "expect count '#options button' 4",
        "press Escape",
        "wait #options[hidden] --state attached",
        "press Space",
        "wait #options",
        "press ArrowDown",
        "press ArrowDown",
        "press Enter",
    ]);
    agent.site.await_hit("Pear");
    dashboard.click(2);
    dashboard.does(&["wait '[menuitem] Oslo'", "press o", "press Enter"]);
    dashboard.click(3);
    dashboard.does(&["wait #reply", "press Escape"]);
    agent.site.await_hit("null");
    let (file, ..) = save(&dashboard);
    agent.linger(&["execute", "--commands-file", &file]).ok();
    assert_eq!(agent.site.hits(), ["Pear", "Oslo", "null"].repeat(2));
}

#[test]
fn a_paste_takes_what_was_copied_last() {
    let dashboard = taken_over(
        "<input value=cut oninput=hit('a:'+value)><input oninput=hit('b:'+value)>\
         <button onclick=\"navigator.clipboard.writeText('-code').then(() => hit('copied'))\">Copy</button>",
    );
    let site = &dashboard.agent.site;
    let copy_own = |text: &str| {
        dashboard.does(&[
            &format!("fill #address {text}"),
            "press Control+a",
            "press Control+c",
            "press F6",
        ]);
    };
    copy_own("old");
    dashboard.click(0);
    dashboard.does(&[
        "press Control+a",
        "press Control+x",
        "press Tab",
        "press Control+v",
    ]);
    site.await_hit("b:cut");
    dashboard.does(&["press F6", "press Control+v", "expect value #address cut"]);
    dashboard.click(2);
    site.await_hit("copied");
    dashboard.click(1);
    dashboard.does(&["press Control+v"]);
    site.await_hit("b:cut-code");
    copy_own("new");
    dashboard.does(&["press Control+v"]);
    site.await_hit("b:cut-codenew");
}

#[test]
fn a_hung_page_leaves_the_toolbar_usable_and_a_dead_browser_ends_the_takeover() {
    let dashboard = taken_over(
        "<button onclick=\"hit('looping'); for (;;);\">Loop</button><button onclick=hit('alive')>Ping</button>",
    );
    let agent = &dashboard.agent;
    dashboard.click(0);
    agent.site.await_hit("looping");
    dashboard.does(&[
        "press a",
        "click #stop",
        "expect text #notice 'not responding'",
    ]);
    dashboard.click(1);
    agent.site.await_hit("alive");
    dashboard.click(0);
    dashboard.open(&agent.site.url("/second"));
    dashboard.does(&["expect text .tab.current /second"]);

    let is_browser = |pid: &u32| {
        let mut ps = std::process::Command::new("ps");
        let listed = ps.args(["-ww", "-o", "args=", "-p", &pid.to_string()]);
        let line = String::from_utf8(listed.output().unwrap().stdout).unwrap();
        line.contains("--remote-debugging-pipe") && !line.contains("--type=")
    };
    for process in agent.processes().into_iter().filter(is_browser) {
        signal(process, "KILL");
    }
    dashboard.does(&[
        "expect text '.card .badge' 'The browser has exited'",
        "expect hidden #stage",
    ]);
}

#[test]
fn the_picture_catches_up_with_a_large_scroll() {
    let dashboard = taken_over(
        "<div style=height:30000px></div><div style=height:30000px;width:100%;background:#00f></div>",
    );
    dashboard.does(&[
        &format!("mouse move {}", dashboard.row(3)),
        "mouse wheel 0 40000",
        "wait --fn '(() => { const pen = new OffscreenCanvas(1, 1).getContext(\"2d\"); pen.drawImage(picture, 0, 0, 1, 1); \
         const [red, , blue] = pen.getImageData(0, 0, 1, 1).data; return red < 30 && blue > 220 })()'",
    ]);
}

#[test]
fn basic_authentication_asks_the_person() {
    let dashboard = taken_over("");
    let agent = &dashboard.agent;
    agent.site.answer("/private", |request| {
        if request.contains("authorization: Basic YW5uOm9wZW4tc2VzYW1l") {
            return Reply::html("<title>Inside</title><script>hit('inside')</script>");
        }
        Reply::html("<title>Refused</title>")
            .status(401)
            .header("WWW-Authenticate", "Basic realm=\"Staff\"")
    });
    dashboard.does(&["click #record"]);
    dashboard.open(&agent.site.url("/private"));
    dashboard.does(&[
        "expect text #message Staff",
        "press Escape",
        "expect text .tab.current Refused",
        "click #reload",
    ]);
    for password in ["wrong", "open-sesame"] {
        dashboard.does(&[
            "fill #user ann",
            &format!("fill #password {password}"),
            "press Enter",
        ]);
    }
    dashboard.does(&["expect text .tab.current Inside"]);
    let (file, steps, _) = save(&dashboard);
    assert!(!steps.to_string().contains("sesame"), "{steps}");
    let mut replay = agent.command(&["execute", "--commands-file", &file, "--secret", "PASSWORD"]);
    Run::of(replay.env("PASSWORD", "open-sesame").spawn().unwrap()).ok();
    assert_eq!(agent.site.hits(), ["inside"; 3]);

    // Once the person has left, nothing waits for them.
    dashboard.does(&["click #leave"]);
    let other_site = agent.site.cross_url("/private");
    agent
        .in_session(&format!("open {other_site}"))
        .ok()
        .has("/title", "Refused");
}

#[test]
fn a_recording_has_what_its_replay_needs_or_warns() {
    let dashboard = showing(
        "<input aria-label=Name id=who><input type=checkbox aria-label=Gift id=gift>\
         <input aria-label=Search onkeyup='window.query = value'>\
         <div onmouseenter='lastChild.hidden = false' onmouseleave='lastChild.hidden = true'>\
         <button style=width:400px;height:50px>More</button><button hidden style=width:400px;height:50px;position:relative \
         onclick='hit([who.value, gift.checked, window.query])'>Send</button></div><p></p>\
         <button onclick=\"hit(confirm('One?') && confirm('Two?'))\">Twice</button>",
    );
    let agent = &dashboard.agent;
    let earlier = agent.site.url("/earlier");
    agent.in_session(&format!("open {earlier}")).ok();
    for step in ["open $URL", "fill '#who' Ann", "check '#gift'"] {
        agent.in_session(step).ok();
    }
    dashboard.take_over();
    dashboard.does(&["click #record"]);
    dashboard.click(2);
    dashboard.does(&[
        "press t",
        "press e",
        "press a",
        &format!("mouse move {}", dashboard.row(3)),
    ]);
    dashboard.click(4);
    agent.site.await_hit("Ann,true,tea");
    dashboard.click(5);
    dashboard.does(&[
        "wait --text One?",
        "click #accept",
        "wait --text Two?",
        "click #accept",
    ]);
    agent.site.await_hit("true");
    dashboard.does(&["click #back", "expect text .tab.current /earlier"]);
    let (file, steps, warnings) = save(&dashboard);
    let expected = json!([
        ["open", agent.url()],
        ["fill", "[textbox] Name", "Ann"],
        ["check", "[checkbox] Gift"],
        ["fill", "[textbox] Search", ""],
        ["type", "[textbox] Search", "tea"],
        ["hover", "[button] More"],
        ["click", "[button] Send"],
        ["dialog", "accept"],
        ["click", "[button] Twice"],
        ["open", earlier],
    ]);
    assert_eq!(steps, expected);
    assert!(
        warnings.contains("had been used")
            && warnings.contains("Twice` opened more than one dialog"),
        "{warnings}"
    );
    agent
        .linger(&["execute", "--commands-file", &file, "--dialog", "accept"])
        .ok();
    assert_eq!(agent.site.hits(), ["Ann,true,tea", "true"].repeat(2));
}
