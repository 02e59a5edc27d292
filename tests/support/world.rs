//! One test's temporary folders and local site, and the methods that run `browse` in them.
//!
//! `finish`, and every method built on it, also checks that the call left no process and no temporary file behind.
//! `linger` and the session methods skip that check, because a session is meant to outlive its call.

use std::fs;
use std::io::{Seek, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Site, browsers::headless_browser};

/// Keeps the browser from looking up any host but this machine.
pub const LOOPBACK_ONLY: &str =
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1";

pub struct World {
    pub site: Site,
    /// The working folder, with symbolic links resolved.
    cwd: PathBuf,
    _root: TempDir,
}

impl World {
    /// Creates a world whose site serves `html` at `/`. `$CROSS` in it is replaced by the site's cross-site origin.
    pub fn new(html: &str) -> Self {
        let root = tempfile::Builder::new().prefix("t").tempdir().unwrap();
        for folder in ["cwd", "tmp"] {
            fs::create_dir(root.path().join(folder)).unwrap();
        }
        let world = Self {
            site: Site::start(),
            cwd: root.path().join("cwd").canonicalize().unwrap(),
            _root: root,
        };
        world
            .site
            .page("/", &html.replace("$CROSS", &world.site.cross_url("")));
        world
    }

    pub fn url(&self) -> String {
        self.site.url("/")
    }

    /// Returns a path in the working folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.cwd.join(name)
    }

    /// Writes a file in the working folder and returns its path. A file that starts with `#!` is made executable.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, &content).unwrap();
        if content.as_ref().starts_with(b"#!") {
            fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        }
        path.to_str().unwrap().into()
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|cause| panic!("{name}: {cause}"))
    }

    /// Returns a command that runs `program` in this world's folders. The developer's own settings and API keys are
    /// removed from its environment, except for `BROWSE_BROWSER_PATH`.
    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        let is_setting = |name: &str| {
            ["BROWSE_", "ANTHROPIC_", "OPENAI_"]
                .iter()
                .any(|start| name.starts_with(start))
        };
        for (name, _) in
            std::env::vars().filter(|(name, _)| is_setting(name) && name != "BROWSE_BROWSER_PATH")
        {
            command.env_remove(name);
        }
        command
            .env("TMPDIR", self.path("../tmp"))
            .env("BROWSE_HOME", self.path("../home"))
            .env("BROWSE_BROWSER_ARG", LOOPBACK_ONLY);
        command
            .current_dir(self.path(""))
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    /// Returns a `browse` command that has not been started, for tests that change its environment or signal it.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_browse"));
        command.args(args);
        command
    }

    /// Runs a call to its end, and checks that it left nothing behind.
    #[track_caller]
    pub fn finish(&self, command: &mut Command) -> Run {
        let run = Run::of(command.spawn().unwrap());
        self.assert_clean();
        run
    }

    #[track_caller]
    pub fn call(&self, args: &[&str]) -> Run {
        self.finish(&mut self.command(args))
    }

    /// Runs a call without checking for leftovers, for when a session or another call is still running.
    pub fn linger(&self, args: &[&str]) -> Run {
        Run::of(self.command(args).spawn().unwrap())
    }

    /// Runs one step, with any flags, in the session `s`. `$URL` in it is replaced by the site's URL.
    pub fn in_session(&self, step: &str) -> Run {
        let words = shlex::split(&step.replace("$URL", &self.url())).unwrap();
        Run::of(self.command(&["-s", "s"]).args(words).spawn().unwrap())
    }

    /// Like `execute`, but in the session `s`, so that the rows of a table share one browser.
    pub fn execute_in_session(&self, steps: Value, flags: &[&str]) -> Run {
        let (url, steps) = (self.url(), steps.to_string());
        let args = [
            "execute",
            "--session",
            "s",
            "--url",
            &url,
            "--commands",
            &steps,
        ];
        self.linger(&[&args, flags].concat())
    }

    /// Closes the session `s`, and checks that it left nothing behind.
    #[track_caller]
    pub fn close_session(&self) {
        self.call(&["session", "close", "s"]).ok();
    }

    /// Writes a Playwright Test config that runs the tests in `folder` with the headless browser.
    pub fn configure_playwright(&self, folder: &str) {
        let launch = json!({"executablePath": headless_browser(), "args": [LOOPBACK_ONLY]});
        let config = json!({
            "testDir": folder,
            "timeout": 120_000,
            "reporter": "list",
            "expect": {"timeout": 10_000},
            "use": {"launchOptions": launch},
        });
        self.write("playwright.config.mjs", format!("export default {config}"));
    }

    /// Links the project's `node_modules` into the working folder.
    pub fn link_packages(&self) {
        std::os::unix::fs::symlink(
            Path::new(env!("CARGO_MANIFEST_DIR")).join("node_modules"),
            self.path("node_modules"),
        )
        .unwrap();
    }

    #[track_caller]
    pub fn pipe(&self, args: &[&str], stdin: impl AsRef<[u8]>) -> Run {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(stdin.as_ref())
            .and_then(|()| file.rewind())
            .unwrap();
        self.finish(self.command(args).stdin(file))
    }

    /// Opens `/` and runs steps that are each written as one line.
    #[track_caller]
    pub fn steps(&self, steps: &[&str]) -> Run {
        self.execute(json!(steps), &[])
    }

    /// Like `steps`, but gives the last step a short timeout, because it is meant to time out.
    #[track_caller]
    pub fn steps_until_timeout(&self, steps: &[&str]) -> Run {
        let (last, earlier) = steps.split_last().unwrap();
        let steps: Vec<_> = earlier
            .iter()
            .map(|step| json!(step))
            .chain([json!({"cmd": last, "timeout": 1500})])
            .collect();
        self.execute(steps.into(), &[])
    }

    /// Opens `/` and runs a JSON array of steps, with extra flags.
    #[track_caller]
    pub fn execute(&self, steps: Value, flags: &[&str]) -> Run {
        self.call(
            &[
                &[
                    "execute",
                    "--url",
                    &self.url(),
                    "--commands",
                    &steps.to_string(),
                ],
                flags,
            ]
            .concat(),
        )
    }

    /// Returns a snapshot of `/`.
    #[track_caller]
    pub fn snapshot(&self, flags: &[&str]) -> String {
        self.call(&[&["snapshot", &self.url()], flags].concat())
            .ok()
            .text("/snapshot")
            .into()
    }

    pub fn temporary_files(&self) -> Vec<PathBuf> {
        fs::read_dir(self.path("../tmp"))
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .collect()
    }

    /// Returns the processes whose current directory is the working folder, as `lsof` finds them.
    pub fn processes_by_lsof(&self) -> Vec<u32> {
        let listed = Command::new("lsof")
            .args(["-t", "-a", "-d", "cwd", "--"])
            .arg(&self.cwd)
            .output()
            .expect("lsof, which scripts/test installs");
        let ids = String::from_utf8_lossy(&listed.stdout);
        ids.lines().map(|id| id.parse().unwrap()).collect()
    }

    /// Returns the processes whose current directory is the working folder. `/proc` is quicker, but only Linux has it.
    pub fn processes(&self) -> Vec<u32> {
        if !cfg!(target_os = "linux") {
            return self.processes_by_lsof();
        }
        let ours = |entry: &fs::DirEntry| {
            fs::read_link(entry.path().join("cwd")).is_ok_and(|cwd| cwd == self.cwd)
        };
        fs::read_dir("/proc")
            .into_iter()
            .flatten()
            .flatten()
            .filter(ours)
            .filter_map(|it| it.file_name().to_str()?.parse().ok())
            .collect()
    }

    #[track_caller]
    pub fn assert_no_process(&self) {
        let end = Instant::now() + Duration::from_secs(20);
        while !self.processes().is_empty() {
            assert!(
                Instant::now() < end,
                "processes left running: {:?}",
                self.processes()
            );
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    #[track_caller]
    pub fn assert_clean(&self) {
        self.assert_no_process();
        assert_eq!(
            self.temporary_files(),
            [] as [PathBuf; 0],
            "temporary files left"
        );
    }
}

/// Ends any session that is still running, as one is after a failed test.
impl Drop for World {
    fn drop(&mut self) {
        if ["../home/sessions", "../home/spare"]
            .iter()
            .any(|folder| self.path(folder).exists())
        {
            self.linger(&["session", "kill-all"]);
        }
    }
}

/// A finished call. `json` is null if stdout was not one JSON document.
#[derive(Debug)]
pub struct Run {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    pub json: Value,
}

impl Run {
    pub fn of(child: Child) -> Self {
        let output = child.wait_with_output().unwrap();
        let stdout = String::from_utf8(output.stdout).unwrap();
        let json = serde_json::from_str(&stdout).unwrap_or_default();
        Self {
            status: output.status.code(),
            stdout,
            stderr: String::from_utf8_lossy(&output.stderr).into(),
            json,
        }
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        assert!(
            self.status == Some(0) && self.json["success"] == true,
            "{}\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn fails(self, code: &str) -> Self {
        let status = if code == "INVALID_REQUEST" { 2 } else { 1 };
        let is_expected = self.status == Some(status)
            && self.json["success"] == false
            && self.json["code"] == code;
        assert!(
            is_expected,
            "wanted {code}, got exit {:?}: {}\n{}",
            self.status, self.stdout, self.stderr
        );
        self
    }

    /// Returns the string at a JSON pointer, such as `/results/0/value`.
    #[track_caller]
    pub fn text(&self, pointer: &str) -> &str {
        self.json
            .pointer(pointer)
            .and_then(Value::as_str)
            .unwrap_or_else(|| panic!("no text at {pointer} in {}", self.stdout))
    }

    /// Returns the results of a call that prints one a line, in the order of printing.
    pub fn lines(&self) -> Vec<Value> {
        let parse = |line| serde_json::from_str(line).unwrap_or_else(|_| panic!("{self:?}"));
        self.stdout.lines().map(parse).collect()
    }

    pub fn value(&self, step: usize) -> &Value {
        &self.json["results"][step]["value"]
    }

    pub fn effects(&self, step: usize) -> &Value {
        &self.json["results"][step]["effects"]
    }

    /// Checks that the JSON at a pointer contains `wanted`.
    #[track_caller]
    pub fn has(self, pointer: &str, wanted: &str) -> Self {
        let found = self
            .json
            .pointer(pointer)
            .map(|found| found.as_str().map_or_else(|| found.to_string(), Into::into));
        assert!(
            found.is_some_and(|found| found.contains(wanted)),
            "no {wanted:?} at {pointer} in {}",
            self.stdout
        );
        self
    }
}
