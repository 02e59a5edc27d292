//! Assembles the commands' code into a test for `@playwright/test`.

use serde_json::{Map, Value, json};

use super::setup::Setup;
use crate::commands::{CommandPath, NoCode, StepFacts, goto, string_expression};
use crate::page::{Emulation, Target};

/// The names that a command's code may use in a test, each with its declaration. A test declares
/// only those that it uses.
const HELPERS: [(&str, &str); 4] = [
    ("downloads", DOWNLOADS),
    ("responses", RESPONSES),
    ("runScript", RUN_SCRIPT),
    ("shownText", SHOWN_TEXT),
];

const DOWNLOADS: &str = r#"const downloads = [];
context.on("page", (tab) => tab.on("download", (file) => downloads.push(file)));
page.on("download", (file) => downloads.push(file));"#;

const RESPONSES: &str = r#"const responses = [];
context.on("response", (response) => responses.push(response.url()));"#;

const RUN_SCRIPT: &str = r#"const runScript = (...given) => {
  const result = (0, eval)(given.at(-1));
  return typeof result === "function" ? result(given.at(-2)) : result;
};"#;

const SHOWN_TEXT: &str = r#"const shownText = async (scope) => {
  const own = await scope.innerText();
  const frames = await scope.locator(":scope:is(iframe, frame), iframe, frame").filter({ visible: true }).all();
  const framed = await Promise.all(frames.map((frame) => shownText(frame.contentFrame().locator("html"))));
  return [own, ...framed].join(" ").replace(/\s+/g, " ");
};"#;

pub struct TestWriter<'a> {
    setup: &'a Setup,
    /// The code of each step, not indented.
    statements: Vec<String>,
    /// The commands that have no counterpart in Playwright, each listed once.
    left_out: Vec<String>,
}

impl<'a> TestWriter<'a> {
    pub fn new(setup: &'a Setup) -> Self {
        Self {
            setup,
            statements: Vec::new(),
            left_out: Vec::new(),
        }
    }

    /// Adds the code that opens the call's own URL, and waits for what the call waited for.
    pub fn open(&mut self, url: &str, wait_for: &[Target], is_download: bool) {
        let facts = StepFacts {
            has_file: is_download,
            ..StepFacts::default()
        };
        self.statements.push(goto(&string_expression(url), &facts));
        for locator in wait_for.iter().filter_map(Target::to_playwright) {
            self.statements
                .push(format!("await page{locator}.first().waitFor();"));
        }
    }

    pub fn add(&mut self, command: &CommandPath, code: Result<String, NoCode>) {
        match code {
            Ok(code) => self.statements.push(code),
            Err(NoCode::NotNeeded) => {}
            Err(NoCode::Unsupported) => {
                self.statements.push(no_counterpart(command));
                if !self.left_out.contains(&command.to_string()) {
                    self.left_out.push(command.to_string());
                }
            }
        }
    }

    /// Returns the warning that names the commands without a counterpart, if there were any.
    pub fn warning(&self) -> Option<String> {
        if self.left_out.is_empty() {
            return None;
        }
        Some(format!(
            "The test leaves out these steps: {}",
            self.left_out.join(", ")
        ))
    }

    /// Returns the content of the test's file.
    pub fn text(&self) -> String {
        let mut text = String::from("import { test, expect } from \"@playwright/test\";\n\n");
        let mut options = changed_options(&self.setup.emulation);
        // Playwright taps only on a device with a touch screen.
        if self.statements.iter().any(|code| code.contains(".tap()")) {
            options.insert("hasTouch".into(), true.into());
        }
        if !options.is_empty() {
            text += &format!("test.use({});\n\n", Value::from(options));
        }
        text += "test(\"recorded steps\", async ({ page, context }) => {\n";
        for code in self.declarations().iter().chain(&self.statements) {
            for line in code.lines() {
                text += &format!("  {line}\n");
            }
        }
        text + "});\n"
    }

    fn declarations(&self) -> Vec<String> {
        let uses = |name: &str| self.statements.iter().any(|code| code.contains(name));
        let mut declarations = Vec::new();
        for file in &self.setup.init_scripts {
            let path = json!(file.to_string_lossy());
            declarations.push(format!("await context.addInitScript({{ path: {path} }});"));
        }
        for (name, declaration) in HELPERS {
            if uses(name) {
                declarations.push(declaration.into());
            }
        }
        if uses("answer =") || self.setup.accepts_dialogs {
            declarations.push(dialog_handler(self.setup.accepts_dialogs));
        }
        declarations
    }
}

/// Returns the comment that stands in for a command that Playwright cannot express.
pub fn no_counterpart(command: &CommandPath) -> String {
    format!("// `{command}` has no counterpart here.")
}

/// Returns the code that answers each dialog with `answer` if a step has set that variable.
fn dialog_handler(accepts_by_default: bool) -> String {
    format!(
        r#"let answer;
context.on("dialog", (dialog) => {{
  if (!["confirm", "prompt"].includes(dialog.type())) return dialog.accept();
  const {{ accept, text }} = answer ?? {{ accept: {accepts_by_default} }};
  answer = undefined;
  return accept ? dialog.accept(text ?? dialog.defaultValue()) : dialog.dismiss();
}});"#
    )
}

/// Returns the options for `test.use` that differ from the default emulation.
fn changed_options(emulation: &Emulation) -> Map<String, Value> {
    let mut changed = Map::new();
    let defaults = Emulation::default().playwright_options();
    for ((name, value), (_, default)) in emulation.playwright_options().into_iter().zip(defaults) {
        if value != default {
            changed.insert(name.into(), value);
        }
    }
    changed
}
