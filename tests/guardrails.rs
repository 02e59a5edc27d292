//! Limits that no page and no step can loosen.

use std::io::ErrorKind;
use std::net::{TcpListener, UdpSocket};

use serde_json::json;

use crate::support::{Reply, World};

/// A second loopback server, which only records whether anything reached it by TCP or UDP.
struct OutsideServer(TcpListener, UdpSocket);

impl OutsideServer {
    fn start() -> Self {
        loop {
            let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
            if let Ok(udp) = UdpSocket::bind(tcp.local_addr().unwrap()) {
                tcp.set_nonblocking(true)
                    .and_then(|()| udp.set_nonblocking(true))
                    .unwrap();
                return Self(tcp, udp);
            }
        }
    }

    fn address(&self) -> String {
        self.0.local_addr().unwrap().to_string()
    }

    fn was_reached(&self) -> (bool, bool) {
        let came = |outcome: std::io::Result<()>| {
            !outcome.is_err_and(|cause| cause.kind() == ErrorKind::WouldBlock)
        };
        (
            came(self.0.accept().map(drop)),
            came(self.1.recv(&mut [0; 64]).map(drop)),
        )
    }
}

/// A page that tries every channel to `address`, and calls `hit` as each of its workers runs.
fn leaky(address: &str) -> World {
    let world = World::new(&format!(
        "<img src=http://{address}/img><iframe src=http://{address}/frame></iframe><img src=/bounce>
        <link rel=preconnect href=http://{address}><a id=away href=http://{address}/link>Away</a>
        <button id=pop onclick=\"window.open('http://{address}/popup')\">Pop</button><script>
        const ran = new Set; const note = name => {{ ran.add(name); if (ran.size == 3) document.title = 'all ran' }};
        new BroadcastChannel('ran').onmessage = e => note(e.data);
        fetch('http://{address}/fetch').catch(() => {{}}); navigator.sendBeacon('http://{address}/beacon'); new WebSocket('ws://{address}/socket');
        new WebTransport('https://{address}/').closed.catch(() => {{}});
        new Worker('/work.js?worker'); new SharedWorker('/work.js?shared'); navigator.serviceWorker.register('/work.js?service');
        const peer = new RTCPeerConnection({{iceServers: [{{urls: 'stun:{address}'}}]}}); peer.createDataChannel('x'); peer.setLocalDescription()</script>"
    ));
    let work = format!(
        "fetch('http://{address}/work').catch(() => {{}}); new BroadcastChannel('ran').postMessage(location.search)"
    );
    world
        .site
        .route("/work.js", Reply::of("text/javascript", work));
    world.site.route(
        "/bounce",
        Reply::redirect(&format!("http://{address}/bounced")),
    );
    world
}

#[test]
fn without_rules_the_leaky_page_gets_through() {
    let outside = OutsideServer::start();
    leaky(&outside.address())
        .execute(
            json!(["expect title 'all ran'", "wait 1000"]),
            &["--wait-until", "commit", "--settle-timeout", "500"],
        )
        .ok();
    assert_eq!(outside.was_reached(), (true, true));
}

#[test]
fn no_channel_reaches_a_server_outside_the_rules() {
    for (allow, full_browser) in [(true, false), (false, false), (true, true)] {
        let outside = OutsideServer::start();
        let world = leaky(&outside.address());
        let mut rule = if allow {
            vec!["--allow-origin".into(), world.url()]
        } else {
            vec!["--block-origin".into(), outside.address()]
        };
        if full_browser {
            rule.extend(["--browser-path".into(), crate::support::full_browser()]);
        }
        let rule: Vec<_> = rule.iter().map(String::as_str).collect();
        let run = world
            .execute(
                json!([
                    "expect title 'all ran'",
                    "click #away",
                    "get url",
                    "click #pop",
                    "wait 1000"
                ]),
                &rule,
            )
            .ok();
        assert_eq!(run.value(2), &world.url());
        run.has("/effects/blocked", "/fetch")
            .has("/results/1/effects/blocked", "/link");
        world
            .call(&[&["scrape", &world.site.url("/bounce")], &rule[..]].concat())
            .fails("POLICY_DENIED")
            .has("/error", "/bounced");
        assert_eq!(outside.was_reached(), (false, false), "{rule:?}");
    }
}

#[test]
fn rules_deny_local_files_and_stop_an_optional_step() {
    let world = World::new("<button onclick=hit('after')>Go</button>");
    let file = world.write("private.txt", "local-marker");
    for url in [
        file.clone(),
        format!("view-source:file://{file}"),
        "chrome://version".into(),
    ] {
        let steps = json!([{"cmd": "tab new", "args": [url], "optional": true}, "click button"]);
        world
            .execute(steps, &["--block-origin", "ads.test"])
            .fails("POLICY_DENIED");
    }
    assert_eq!(world.site.hits(), [""; 0]);
}

#[test]
fn steps_are_counted_and_denied_under_any_name() {
    let world = World::new("<button onclick=hit('x')>Go</button>");
    let steps = json!(["click button", "close", ["open", world.url()], {"cmd": "click button", "optional": true}]);
    world
        .execute(steps, &["--max-steps", "3"])
        .fails("BUDGET_EXHAUSTED")
        .has("/step", "3");
    for step in [
        "evaluate hit(1)",
        "wait --fn hit(1)",
        "open javascript:hit(1)",
        "html",
    ] {
        world
            .execute(json!([step]), &["--deny-command", "evaluate,get html"])
            .fails("POLICY_DENIED");
    }
    world
        .call(&["screenshot", &world.url(), "--deny-command", "screenshot"])
        .fails("POLICY_DENIED");
    world
        .execute(json!([]), &["--deny-command", "evl"])
        .fails("INVALID_REQUEST")
        .has("/error", "\"eval\"");
    assert_eq!(world.site.hits(), ["x"]);
}

const SHOP: &str = "<body style=margin:0><iframe src=$CROSS/frame style='display:block;border:10px solid'></iframe>
    <form onsubmit=\"hit('paid');return false\"><input id=card><textarea></textarea><button id=pay accesskey=p><b>Pay</b> now</button></form>
    <label for=wipe id=label>Tidy up</label><input id=wipe type=button aria-label='Delete all' onclick=hit('wiped')>
    <div id=fake onclick=hit('faked')><span>Delete</span> draft</div><p id=zone><button id=icon onmousedown=hit('icon')>x</button></p>
    <select onchange=hit('chosen')><option>Keep<option value=d>Delete these</select><button id=look onclick=hit('looked')>Look</button>";

#[test]
fn a_guarded_control_is_not_activated_by_any_route() {
    let world = World::new(SHOP);
    world.site.page(
        "/frame",
        "<button style='position:fixed;inset:0;width:100%;height:100%' onclick=hit('framed')>Delete card</button>",
    );
    let routes = [
        json!(["click '#pay b' --force"]),
        json!(["fill #card 4242", "press Enter"]),
        json!([["type", "#card", "4242\n"]]),
        json!(["press Alt+p"]),
        json!(["focus #pay", "keydown Space"]),
        json!(["click #label"]),
        json!(["select select d"]),
        json!(["dblclick '#fake span'"]),
        json!(["drag #icon #icon"]),
        json!(["mouse move 50 50", "mouse down"]),
        json!(["focus '[button] Delete card'", "press Enter"]),
    ];
    let flags = ["--confirm", "^(pay|delete)", "--confirm-target", "#zone"];
    for steps in routes {
        world
            .execute_in_session(steps, &flags)
            .fails("APPROVAL_REQUIRED");
    }
    world.close_session();
    world
        .execute(json!(["wait --fn pay.click()"]), &flags)
        .fails("POLICY_DENIED");
    assert_eq!(world.site.hits(), [""; 0]);

    let steps = json!([
        "click #look",
        ["type", "textarea", "a b\n"],
        "type #card 'a b'",
        "press Enter",
        "click #icon",
        "click #wipe"
    ]);
    let approved = [
        &flags[..],
        &[
            "--approve",
            "pay NOW",
            "--approve",
            "#zone",
            "--approve",
            "Delete",
        ],
    ]
    .concat();
    world
        .execute(steps, &approved)
        .fails("APPROVAL_REQUIRED")
        .has("/control", "Delete all");
    assert_eq!(world.site.hits(), ["looked", "paid", "icon"]);
}

#[test]
fn a_secret_reaches_the_page_and_nothing_else() {
    const VALUE: &str = "dummy 'loquat' & \"rind\"";
    let world = World::new(
        "<input><button onclick=\"const v=this.previousSibling.value;hit(v);document.title=v;console.log({v});history.pushState(0,'','?k='+encodeURIComponent(v));document.body.append(v)\">Use</button>",
    );
    let steps = "fill input {{secret.KEY}}\nclick button\nconsole\nget html\nsnapshot --filename page.txt\nclick 'css={{secret.KEY}}['";
    let mut command = world.command(&[
        "execute",
        &world.site.url("/?t={{secret.PIN}}"),
        "--commands",
        steps,
        "--header",
        "X-Pin: {{secret.PIN}}",
    ]);
    let run = world
        .finish(
            command
                .args(["--secret", "KEY", "--secret=PIN"])
                .env("KEY", VALUE)
                .env("PIN", "zq4821"),
        )
        .fails("INVALID_SELECTOR");
    assert_eq!(world.site.hits(), [VALUE]);
    assert!(
        world
            .site
            .request("GET /?t=zq4821 ")
            .contains("x-pin: zq4821")
    );
    let everything = [
        run.stdout.clone(),
        run.stderr.clone(),
        world.read(run.text("/output_file")),
        world.read("output/page.txt"),
    ]
    .concat();
    assert!(
        !everything.contains("loquat")
            && !everything.contains("zq4821")
            && everything.contains("{{secret.KEY}}"),
        "{everything}"
    );

    let mut wrong = world.command(&[
        "execute",
        "--commands",
        "press {{secret.KEY}}",
        "--secret",
        "KEY",
    ]);
    assert!(
        !world
            .finish(wrong.env("KEY", VALUE))
            .fails("INVALID_REQUEST")
            .stdout
            .contains("loquat")
    );
    world
        .call(&["execute", "--commands", "fill a {{secret.HOME}}"])
        .fails("INVALID_REQUEST")
        .has("/error", "--secret HOME");
}

#[test]
fn a_piped_request_cannot_loosen_its_wrapper() {
    let world = World::new(SHOP);
    let request = |key: &str, value: &str| {
        json!({"operation": "execute", "url": world.url(), "commands": ["click #pay"], key: value})
            .to_string()
    };
    world
        .pipe(&["--confirm", "pay"], request("approve", "Pay now"))
        .fails("INVALID_REQUEST");
    world
        .pipe(
            &["--allow-origin", "shop.test"],
            request("allow_origin", "127.0.0.1"),
        )
        .fails("POLICY_DENIED");
    assert_eq!(world.site.requests(), [""; 0]);
}
