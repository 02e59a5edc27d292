//! Logging in: to a real Django admin, and as a person in a window.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::support::World;

#[test]
fn one_login_to_a_django_admin_serves_later_calls() {
    let (world, folder) = (World::new(""), tempfile::tempdir().unwrap());
    let python = || {
        let mut command = Command::new("python3");
        command.current_dir(folder.path()).stdout(Stdio::piped());
        command
    };
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/support/django_site.py");
    let mut django = python()
        .arg(script)
        .stdin(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let port = BufReader::new(django.stdout.take().unwrap())
        .lines()
        .next()
        .expect("Django, which scripts/test installs");
    let admin = format!("http://127.0.0.1:{}/admin/", port.unwrap());
    let users = || {
        let query = "import sqlite3; print(*sqlite3.connect('db.sqlite3').execute('select username, is_staff from auth_user order by 1'))";
        String::from_utf8(python().args(["-c", query]).output().unwrap().stdout)
            .unwrap()
            .trim()
            .to_owned()
    };
    let run = |path: &str, steps: Value| {
        world
            .call(&[
                "execute",
                "--profile",
                "admin",
                "--url",
                &format!("{admin}{path}"),
                "--commands",
                &steps.to_string(),
            ])
            .ok()
    };

    let login = json!([
        "fill '[textbox] Username:' ann",
        "fill '[textbox] Password:' correct-horse",
        "click '[button] Log in'",
        "expect text '#content h1' 'Site administration'"
    ]);
    world
        .call(&[
            "profile",
            "create",
            "admin",
            "--url",
            &admin,
            "--commands",
            &login.to_string(),
        ])
        .ok();

    for (name, staff) in [("bob", "check"), ("cy", "uncheck")] {
        let steps = json!([
            ["click", "[link] Add user"],
            ["fill", "[textbox] Username:", name],
            ["fill", "[textbox] Password:", "battery-staple"],
            ["fill", "[textbox] Password confirmation:", "battery-staple"],
            ["click", "[button] Save and continue editing"],
            [staff, "[checkbox] Staff status"],
            ["click", "[button] Save"],
        ]);
        run("auth/user/", steps);
    }
    assert_eq!(users(), "('ann', 1) ('bob', 1) ('cy', 0)");

    let filtered = run(
        "auth/user/",
        json!([["click", "[link] No >> nth=0"], ["snapshot"]]),
    );
    let seen = filtered.value(1).as_str().unwrap();
    assert!(
        seen.contains("[link] cy") && !seen.contains("[link] bob"),
        "{seen}"
    );

    let line = seen
        .lines()
        .find(|line| line.contains("[checkbox]") && line.contains("- cy"))
        .expect(seen);
    let steps = json!([
        ["check", line.split_once("] ").unwrap().1],
        ["select", "[combobox] Action:", "Delete selected users"],
        ["click", "[button] Go"],
        ["click", "[button] Yes, I’m sure"],
    ]);
    run("auth/user/", steps);
    assert_eq!(users(), "('ann', 1) ('bob', 1)");

    run("", json!([["click", "[button] Log out"]]));
    run("", json!(["get url"])).has("/results/0/value", "/admin/login/");
    drop(django.stdin.take());
    django.wait().unwrap();
}

/// Logins in a browser window. xdotool acts as the person, so these tests need X.
#[cfg(target_os = "linux")]
mod window {
    use std::process::Child;
    use std::time::{Duration, Instant};

    use super::*;
    use crate::support::{Display, Reply, Run, full_browser, signal};

    /// Tells the server what `navigator.webdriver` is, and when its field gets a Shift. Enter sends the form.
    const FORM: &str =
        "<title>Log in</title><form action=/in><label>Name <input name=user></label></form><script>
        onclick = () => document.forms[0].user.focus();
        document.forms[0].onkeydown = (event) => { if (event.key == 'Shift') hit('has keys') };
        hit('webdriver ' + navigator.webdriver)</script>";

    const STORE: &str = "<script>localStorage.token = 'kept';
        onkeydown = (event) => { if (event.key == 'l') { document.cookie = 'last=moment'; hit('last') } };
        const opening = indexedDB.open('app');
        opening.onupgradeneeded = () => opening.result.createObjectStore('keys').put('stored', 'key');
        opening.onsuccess = () => hit('in')</script>";

    const WINDOWS: &str = "search --onlyvisible --class chrom";

    struct Person<'w> {
        world: &'w World,
        display: Display,
        call: Option<Child>,
    }

    impl<'w> Person<'w> {
        /// Returns once the page's field takes keys. A new window may get clicks before it gets those.
        fn open(world: &'w World, args: &[&str]) -> Self {
            let display = Display::start();
            let mut command = world.command(args);
            command
                .env("DISPLAY", &display.name)
                .env_remove("WAYLAND_DISPLAY")
                .env("BROWSE_BROWSER_PATH", full_browser());
            let before = world.site.hits().len();
            let person = Self {
                world,
                display,
                call: Some(command.spawn().unwrap()),
            };
            person.repeats(
                "mousemove 600 500 click 1 sleep 0.1 key shift sleep 0.2",
                || world.site.hits()[before..].contains(&"has keys".into()),
            );
            assert_eq!(world.site.hits()[before], "webdriver false");
            person
        }

        fn xdotool(&self, what: &str) -> bool {
            let output = Command::new("xdotool")
                .args(what.split(' '))
                .env("DISPLAY", &self.display.name)
                .output();
            output
                .expect("xdotool, which scripts/test installs")
                .status
                .success()
        }

        fn does(&self, what: &str) {
            assert!(self.xdotool(what), "xdotool {what}");
        }

        /// Repeats an action until `until` holds, because the browser drops input that comes before a page is drawn.
        fn repeats(&self, what: &str, until: impl Fn() -> bool) {
            let end = Instant::now() + Duration::from_secs(60);
            while !until() {
                assert!(Instant::now() < end, "nothing came of: {what}");
                self.does(what);
            }
        }

        fn sends_the_form(&self) {
            self.does("key a n n Return");
            self.world.site.await_hit("in");
        }

        fn leaves(mut self) -> Run {
            let run = Run::of(self.call.take().unwrap());
            self.world.assert_clean();
            run
        }

        fn signals(&self, name: &str) {
            signal(self.call.as_ref().unwrap().id(), name);
        }

        /// Runs `last`, then closes the window. `browse` is suspended meanwhile, so it cannot save the profile in between.
        fn closes_the_window_after(self, last: impl FnOnce(&Self)) -> Run {
            self.signals("STOP");
            last(&self);
            assert!(self.xdotool(WINDOWS));
            self.does("key ctrl+shift+w");
            self.repeats("sleep 0.1", || !self.xdotool(WINDOWS));
            self.signals("CONT");
            self.leaves()
        }
    }

    impl Drop for Person<'_> {
        fn drop(&mut self) {
            if let Some(call) = &mut self.call {
                let _ = (call.kill(), call.wait());
            }
        }
    }

    /// A login that passes through a second host, with cookies that have no expiry.
    fn world() -> World {
        let world = World::new(FORM);
        world.site.route(
            "/in",
            Reply::redirect(&world.site.cross_url("/sso"))
                .header("Set-Cookie", "sid=ann; HttpOnly"),
        );
        world.site.route(
            "/sso",
            Reply::redirect(&world.site.url("/home")).header("Set-Cookie", "sso=ann; HttpOnly"),
        );
        world.site.page("/home", STORE);
        world
    }

    fn cookies_sent(world: &World, url: &str) -> Vec<String> {
        world.call(&["snapshot", url, "--profile", "me"]).ok();
        let request = world.site.request("GET /check ");
        let header = request
            .lines()
            .find_map(|line| line.strip_prefix("cookie: "));
        let mut cookies: Vec<_> = header
            .into_iter()
            .flat_map(|header| header.split("; "))
            .map(str::to_owned)
            .collect();
        cookies.sort();
        cookies
    }

    #[test]
    fn closing_it_saves_everything_for_the_headless_browser() {
        let world = world();
        let person = Person::open(&world, &["profile", "create", "me", "--url", &world.url()]);
        person.sends_the_form();
        let set = || world.site.hits().contains(&"last".into());
        person
            .closes_the_window_after(|person| person.repeats("key l sleep 0.1", set))
            .ok();

        assert!(
            world
                .site
                .request("GET /in?")
                .starts_with("GET /in?user=ann ")
        );
        assert_eq!(
            cookies_sent(&world, &world.site.url("/check")),
            ["last=moment", "sid=ann"]
        );
        assert_eq!(
            cookies_sent(&world, &world.site.cross_url("/check")),
            ["sso=ann"]
        );
        let steps = json!([
            "storage local get token",
            ["eval", crate::profiles::READ_RECORD]
        ]);
        let run = world.execute(steps, &["--profile", "me"]).ok();
        assert_eq!([run.value(0), run.value(1)], ["kept", "stored"]);
    }

    #[test]
    fn a_logout_at_the_last_moment_stays_a_logout() {
        let world = world();
        let steps = json!(["cookies set sid ann"]).to_string();
        world
            .call(&[
                "profile",
                "create",
                "me",
                "--url",
                &world.site.url("/check"),
                "--commands",
                &steps,
            ])
            .ok();
        world.site.route(
            "/in",
            Reply::html("<script>hit('in')</script>").header("Set-Cookie", "sid=; Max-Age=0"),
        );
        let person = Person::open(&world, &["profile", "login", "me", "--url", &world.url()]);
        person.closes_the_window_after(Person::sends_the_form).ok();
        assert!(world.site.request("GET /in?").contains("cookie: sid=ann"));
        assert_eq!(cookies_sent(&world, &world.site.url("/check")), [""; 0]);
    }

    #[test]
    fn later_calls_do_not_reopen_its_tabs() {
        let world = world();
        let first = Person::open(&world, &["profile", "create", "me", "--url", &world.url()]);
        first.closes_the_window_after(Person::sends_the_form).ok();
        let second = Person::open(&world, &["profile", "login", "me"]);
        second.closes_the_window_after(|_| ()).ok();
        let mut driven = world.command(&[
            "execute",
            "--profile",
            "me",
            "--commands",
            r#"["tab list"]"#,
        ]);
        let driven = world
            .finish(driven.env("BROWSE_BROWSER_PATH", full_browser()))
            .ok();
        assert_eq!(
            driven.value(0).as_array().unwrap().len(),
            1,
            "{}",
            driven.stdout
        );
        assert_eq!(
            world
                .site
                .requests()
                .iter()
                .filter(|request| request.starts_with("GET /home "))
                .count(),
            1
        );
        assert_eq!(cookies_sent(&world, &world.site.url("/check")), ["sid=ann"]);
    }

    #[test]
    fn an_interrupt_keeps_what_the_person_had_done() {
        let world = world();
        let person = Person::open(&world, &["profile", "create", "me", "--url", &world.url()]);
        person.sends_the_form();
        person.signals("INT");
        assert_eq!(person.leaves().json["code"], "INTERRUPTED");
        assert_eq!(cookies_sent(&world, &world.site.url("/check")), ["sid=ann"]);
        assert_eq!(
            world
                .execute(json!(["storage local get token"]), &["--profile", "me"])
                .ok()
                .value(0),
            "kept"
        );
    }

    #[test]
    fn with_no_display_the_error_names_the_other_ways() {
        let world = world();
        let mut command = world.command(&["profile", "create", "me", "--url", &world.url()]);
        let run = world
            .finish(command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY"))
            .fails("LAUNCH_FAILED");
        run.has("/error", "no display")
            .has("/hint", "--commands")
            .has("/hint", "profile import");
        assert_eq!(
            world.call(&["profile", "list"]).ok().json["profiles"],
            json!([])
        );
    }
}
