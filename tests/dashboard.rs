//! `browse show`. The session `s` is the agent's. A second `browse`, with its own home folder, drives the dashboard as
//! a person would.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::process::Child;

use serde_json::{Value, json};

use crate::support::{Run, World, signal};

/// Each control is a row 50 pixels high, so that the picture can be clicked without seeing it.
const FORM: &str = r#"<title>Form</title><style>body{margin:0}body>*{display:block;box-sizing:border-box;margin:0;height:50px;width:400px}</style>
    <input aria-label=Name onchange=hit(value)><input aria-label=Password type=password onchange=hit(value)>
    <select aria-label=Size onchange=hit(value)><option>S<option>L</select><label><input type=checkbox onchange=hit(checked)> Gift</label>
    <button onclick="hit(prompt('Note?'))"><b>Order</b></button><button ondblclick=hit('twice')>Twice</button>
    <div draggable=true>Parcel</div><div ondragover=event.preventDefault() ondrop=hit('dropped')>Van</div>
    <iframe src=$CROSS/frame></iframe><p style=height:3000px onwheel=hit('wheel')>"#;

pub struct Dashboard {
    pub agent: World,
    person: World,
    server: Child,
    url: String,
}

impl Drop for Dashboard {
    fn drop(&mut self) {
        let _ = self.server.kill().and_then(|()| self.server.wait());
    }
}

impl Dashboard {
    pub fn start(html: &str) -> Self {
        let agent = World::new(html);
        agent
            .site
            .page("/frame", "<body style=margin:0><button style=width:390px;height:44px onclick=hit('framed')>Pay</button>");
        let mut server = agent.command(&["show"]).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(server.stdout.as_mut().unwrap())
            .read_line(&mut line)
            .unwrap();
        let url = serde_json::from_str::<Value>(&line).unwrap()["url"]
            .as_str()
            .unwrap()
            .into();
        Self {
            agent,
            person: World::new(""),
            server,
            url,
        }
    }

    fn taken_over(flags: &str) -> Self {
        let dashboard = Self::showing(FORM, flags);
        dashboard.take_over();
        dashboard
    }

    /// Opens a page in the agent's session, and the dashboard in the person's.
    pub fn showing(html: &str, flags: &str) -> Self {
        let dashboard = Self::start(html);
        dashboard
            .agent
            .in_session(&format!("open $URL {flags}"))
            .ok();
        dashboard.does(&[&format!("open {}", dashboard.url)]);
        dashboard
    }

    pub fn take_over(&self) {
        self.does(&[
            "click '[button] Take over s'",
            "wait --text 'You have control'",
            "wait #picture[src]",
        ]);
    }

    #[track_caller]
    pub fn does(&self, steps: &[&str]) -> Run {
        let steps = json!(steps).to_string();
        self.person
            .linger(&[
                "execute",
                "--session",
                "p",
                "--timeout",
                "60000",
                // The dashboard never stops asking for updates.
                "--settle-timeout",
                "300",
                "--commands",
                &steps,
            ])
            .ok()
    }

    /// Returns the coordinates of a row of `FORM` on the person's screen, as `X Y`.
    pub fn row(&self, index: u32) -> String {
        let script = format!(
            "eval '(() => {{ const box = picture.getBoundingClientRect(), scale = box.width / 1280; \
             return Math.round(box.x + 200 * scale) + \" \" + Math.round(box.y + {} * scale) }})()'",
            index * 50 + 25
        );
        self.does(&[&script]).text("/results/0/value").into()
    }

    pub fn click(&self, row: u32) {
        self.does(&[&format!("mouse click {}", self.row(row))]);
    }

    pub fn open(&self, url: &str) {
        self.does(&[&format!("fill #address '{url}'"), "press Enter"]);
    }
}

#[test]
fn only_the_right_token_host_and_origin_are_let_in() {
    let mut dashboard = Dashboard::start("");
    let (host, token) = dashboard.url["http://".len()..]
        .trim_end_matches('/')
        .split_once('/')
        .unwrap();
    let status = |path: &str, headers: &str| {
        let mut stream = TcpStream::connect(host).unwrap();
        stream
            .write_all(format!("GET {path} HTTP/1.1\r\n{headers}\r\n\r\n").as_bytes())
            .unwrap();
        BufReader::new(stream).lines().next().unwrap().unwrap()[9..12].to_owned()
    };
    let (page, socket, own) = (
        format!("/{token}/"),
        format!("/{token}/sessions"),
        format!("Host: {host}"),
    );
    let upgrade =
        format!("{own}\r\nUpgrade: websocket\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==");
    assert_eq!(status(&page, &own), "200");
    assert_eq!(
        status(&socket, &format!("{upgrade}\r\nOrigin: http://{host}")),
        "101"
    );
    for path in [
        "/",
        "//",
        "/main.js",
        &format!("/{}/", &token[1..]),
        &format!("/{}/", "0".repeat(token.len())),
    ] {
        assert_eq!(status(path, &own), "403", "{path}");
    }
    assert_eq!(
        status(
            "/wrong/sessions",
            &format!("{upgrade}\r\nOrigin: http://{host}")
        ),
        "403"
    );
    assert_eq!(status(&page, "Host: other.test"), "403");
    assert_eq!(
        status(
            &socket,
            &format!("{upgrade}\r\nOrigin: {}", dashboard.agent.site.url(""))
        ),
        "403"
    );
    assert_eq!(status(&socket, &upgrade), "403");
    assert_eq!(status(&page, "no header"), "400");
    dashboard
        .agent
        .linger(&["show", "--port", host.split_once(':').unwrap().1])
        .fails("IO_ERROR")
        .has("/error", host);

    signal(dashboard.server.id(), "INT");
    assert_eq!(dashboard.server.wait().unwrap().code(), Some(0));
    dashboard.agent.assert_clean();
}

#[test]
fn sessions_come_and_go_with_live_pictures_and_titles_as_text() {
    let title = "<img src=x onerror=alert(1)><b>Bold</b> & co";
    let dashboard = Dashboard::start(&format!(
        "<title>{title}</title><input><script>setInterval(() => document.querySelector('input').style.width = Math.random() * 900 + 'px', 200)</script>"
    ));
    let agent = &dashboard.agent;
    dashboard.does(&[
        &format!("open {}", dashboard.url),
        "wait --text 'No session is running'",
    ]);
    let mut open = agent.command(&[
        "-s",
        "s",
        "open",
        &format!("{}?key={{{{secret.KEY}}}}", agent.url()),
        "--secret",
        "KEY",
    ]);
    Run::of(open.env("KEY", "unlisted-key").spawn().unwrap()).ok();
    agent.in_session("fill input unlisted").ok();
    let mut waiting = agent
        .command(&["-s", "s", "wait", "#never", "--timeout", "0"])
        .spawn()
        .unwrap();
    let seen = dashboard.does(&[
        "wait --text 'wait #never'",
        "wait .card>img[src]",
        "eval 'void (window.first = document.querySelector(\".card img\").src)'",
        "wait --fn 'document.querySelector(\".card img\").src !== first'",
        "get text .title",
        "get text .card",
        "expect count '.card b, .title *' 0",
    ]);
    assert_eq!(seen.value(4), title);
    let card = seen.text("/results/5/value");
    assert!(
        card.contains(&agent.url()) && card.contains("fill input") && !card.contains("unlisted"),
        "{card}"
    );
    agent.linger(&["session", "close", "s"]).ok();
    waiting.wait().unwrap();
    dashboard.does(&["wait --text 'No session is running'"]);
}

#[test]
fn an_agent_waits_while_a_person_has_control_and_is_told() {
    let dashboard = Dashboard::taken_over("");
    let agent = &dashboard.agent;
    dashboard.click(0);
    dashboard.does(&[
        "press x",
        "press Control+a",
        "press A",
        "press n",
        "press Tab",
    ]);
    agent.site.await_hit("An");
    agent
        .in_session("check input[type=checkbox] --timeout 1000")
        .fails("TIMEOUT")
        .has("/error", "a person has control");
    let waiting = agent
        .command(&["-s", "s", "get", "value", "[aria-label=Name]"])
        .spawn()
        .unwrap();
    dashboard.does(&["press Escape"]);
    Run::of(waiting)
        .ok()
        .has("/value", "An")
        .has("/warnings", "A person has used");
    assert_eq!(
        agent.in_session("get title").ok().json["warnings"],
        Value::Null
    );

    dashboard.take_over();
    dashboard.click(4);
    dashboard.does(&["wait --text Note?", "close"]);
    agent
        .in_session("get title")
        .ok()
        .has("/warnings", "dismissed");
    assert_eq!(agent.site.hits(), ["An", "null"]);

    dashboard.does(&[&format!("open {}", dashboard.url)]);
    dashboard.take_over();
    agent.linger(&["session", "close", "s"]).ok();
    dashboard.does(&["wait --text 'No session is running'"]);
}

#[test]
fn a_dialog_that_a_press_opens_leaves_no_button_down() {
    let dashboard = Dashboard::start(
        "<body style=height:700px onmousedown=\"hit(confirm('Sure?'))\" onmouseup=hit('up') onmousemove=\"event.buttons && hit('held')\">",
    );
    dashboard.agent.in_session("open $URL").ok();
    dashboard.does(&[&format!("open {}", dashboard.url)]);
    dashboard.take_over();
    dashboard.click(1);
    dashboard.does(&[
        "click #accept",
        &format!("mouse move {}", dashboard.row(3)),
        "click #leave",
    ]);
    dashboard.agent.in_session("get title").ok();
    let hits = dashboard.agent.site.hits();
    assert!(
        hits[0] == "true" && !hits.contains(&"held".into()),
        "{hits:?}"
    );
}

#[test]
fn the_toolbar_moves_between_pages_and_tabs_within_the_origin_rules() {
    let dashboard = Dashboard::taken_over("--allow-origin 127.0.0.1");
    let site = &dashboard.agent.site;
    dashboard.does(&[
        &format!("mouse move {}", dashboard.row(10)),
        "mouse wheel 0 200",
    ]);
    site.await_hit("wheel");
    dashboard.open("javascript:hit(1)");
    dashboard.does(&["wait --text 'cannot open a javascript'"]);
    dashboard.open(&site.cross_url("/forbidden"));
    dashboard.does(&["expect text #notice localhost"]);
    dashboard.open(&site.url("/second"));
    dashboard.does(&[
        "expect text .tab.current /second",
        "click #back",
        "expect text .tab.current Form",
        "click #forward",
    ]);
    dashboard.does(&[
        "expect text .tab.current /second",
        "click #new-tab",
        "expect count .tab 2",
    ]);
    site.page("/third", "<title>Third</title><script>hit(performance.getEntriesByType('navigation')[0].type)</script>");
    dashboard.open(&site.url("/third"));
    site.await_hit("navigate");
    dashboard.does(&["expect text .tab.current Third", "click #reload"]);
    site.await_hit("reload");
    dashboard.does(&[
        "click '[button] /second'",
        "expect text .tab.current /second",
        "click '[button] Close Third'",
    ]);
    dashboard.does(&["expect count .tab 1", "click #leave"]);
    assert_eq!(
        dashboard.agent.in_session("get url").ok().text("/value"),
        site.url("/second")
    );
    assert!(!site.hits().contains(&"1".into()) && !site.requests().concat().contains("/forbidden"));
}

#[test]
fn what_a_person_did_replays_as_commands_and_as_a_playwright_test() {
    const SEEN: [&str; 8] = [
        "aé🙂", "pw", "L", "true", "soon", "twice", "dropped", "framed",
    ];
    let dashboard = Dashboard::taken_over("");
    let agent = &dashboard.agent;
    dashboard.does(&["click #record"]);
    dashboard.click(0);
    dashboard.does(&[
        "press a",
        "press b",
        "press Backspace",
        "eval 'document.execCommand(\"insertText\", false, \"é🙂\")'",
    ]);
    dashboard.does(&["press Tab", "press p", "press w", "press Tab"]);
    dashboard.click(2);
    dashboard.does(&["click '[menuitem] L'"]);
    dashboard.click(3);
    dashboard.click(4);
    dashboard.does(&["fill #reply soon", "click #accept"]);
    let at = dashboard.row(5).replace(' ', ", clientY: ");
    dashboard.does(&[&format!(
        "eval 'for (const detail of [1, 2]) for (const type of [\"mousedown\", \"mouseup\"]) \
         picture.dispatchEvent(new MouseEvent(type, {{ bubbles: true, detail, clientX: {at} }}))'"
    )]);
    let [from, over, to] = [6, 5, 7].map(|row| format!("mouse move {}", dashboard.row(row)));
    dashboard.does(&[&from, "mouse down", &over, &to, "mouse up"]);
    dashboard.click(8);
    agent.site.await_hit("framed");
    let saved = dashboard.does(&[
        "click #record",
        "wait #saved",
        "get text #commands-file",
        "get text #test-file",
    ]);
    assert_eq!(agent.site.hits(), SEEN);
    let [commands, test] =
        ["/results/2/value", "/results/3/value"].map(|pointer| saved.text(pointer));
    dashboard.does(&["close"]);
    agent.in_session("close").ok();

    let steps: Vec<Value> = serde_json::from_str(&agent.read(commands)).unwrap();
    let start = json!([
        ["open", agent.url()],
        ["fill", "[textbox] Name", "aé🙂"],
        ["press", "Tab"],
        ["fill", "[textbox] Password", "{{secret.PASSWORD}}"],
        ["press", "Tab"],
        ["select", "[combobox] Size", "L"],
        ["check", "[checkbox] Gift"],
        ["dialog", "accept", "--", "soon"],
        ["click", "[button] Order"],
        ["dblclick", "[button] Twice"],
    ]);
    assert_eq!(json!(steps[..10]), start);
    let mut replay = agent.command(&[
        "execute",
        "--commands-file",
        commands,
        "--secret",
        "PASSWORD",
    ]);
    Run::of(replay.env("PASSWORD", "pw").spawn().unwrap()).ok();
    assert_eq!(agent.site.hits()[SEEN.len()..], SEEN);

    agent.link_packages();
    agent.configure_playwright("output");
    let run = agent
        .program("node_modules/.bin/playwright")
        .arg("test")
        .env("PASSWORD", "pw")
        .output()
        .unwrap();
    assert!(
        run.status.success(),
        "{}\n{}",
        String::from_utf8_lossy(&run.stdout),
        agent.read(test)
    );
    assert_eq!(agent.site.hits()[2 * SEEN.len()..], SEEN);
}

#[test]
fn a_recording_counts_tabs_from_its_start_and_is_saved_when_the_viewer_goes() {
    let dashboard =
        Dashboard::start("<a href=/popup target=_blank style=display:block;height:600px>Help</a>");
    let agent = &dashboard.agent;
    agent.site.page("/popup", "<title>Popup</title><button style=width:600px;height:600px onclick=hit('read')>Read</button>");
    agent.in_session("open $URL/older").ok();
    agent.in_session("tab new $URL").ok();
    dashboard.does(&[&format!("open {}", dashboard.url)]);
    dashboard.take_over();
    dashboard.does(&["click #record"]);
    dashboard.click(1);
    dashboard.does(&["click '[button] Popup'", "expect text .tab.current Popup"]);
    dashboard.click(1);
    agent.site.await_hit("read");
    dashboard.does(&["close"]);
    let told = agent.in_session("close").ok();
    let file = told.text("/warnings/1").split('"').nth(1).unwrap();
    let steps = json!([
        ["open", agent.url()],
        ["click", "[link] Help"],
        ["tab", "select", "1"],
        ["click", "[button] Read"]
    ]);
    assert_eq!(
        serde_json::from_str::<Value>(&agent.read(file)).unwrap(),
        steps
    );
    agent.linger(&["execute", "--commands-file", file]).ok();
    assert_eq!(agent.site.hits(), ["read", "read"]);
}
