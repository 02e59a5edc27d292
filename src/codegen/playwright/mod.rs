//! One step as Playwright code. Every text goes in as a string literal.

mod assertions;

use serde_json::{Map, Value, json};

use super::Entry;
use crate::commands::PLACEHOLDER;
use crate::formats::Glob;
use crate::page::Target;
use crate::page::{TYPED_RESOURCES, guess_type};

/// It may use the helpers that `spec.rs` declares. `None`: there is no counterpart. Empty: none is needed.
pub fn code_in_test(entry: &Entry) -> Option<String> {
    Line {
        entry,
        alone: false,
    }
    .code(&entry.step.command())
}

/// One step's code, which needs nothing that a test declares.
pub fn statement(entry: &Entry) -> String {
    let (line, command) = (Line { entry, alone: true }, entry.step.command());
    let code = line
        .code_alone(&command)
        .or_else(|| line.code(&command))
        .filter(|code| !code.is_empty());
    code.map_or_else(
        || format!("// `{command}` has no counterpart here."),
        |code| code.replace("\n  ", "\n"),
    )
}

/// A caller's argument as an expression, in which a secret is read from the environment.
pub fn text(argument: &str) -> String {
    let mut pieces = argument.split(PLACEHOLDER);
    let mut terms = vec![json!(pieces.next()).to_string()];
    for (name, rest) in pieces.map(|piece| piece.split_once("}}").unwrap_or((piece, ""))) {
        terms.extend([
            format!("process.env[{}]", json!(name)),
            json!(rest).to_string(),
        ]);
    }
    if terms.len() > 1 {
        terms.retain(|term| term != "\"\"");
    }
    terms.join(" + ")
}

fn pattern(glob: &str) -> Option<String> {
    Some(format!(
        "new RegExp({})",
        json!(glob.parse::<Glob>().ok()?.to_javascript())
    ))
}

/// The type that a route would guess for its body, as an expression that has `route`.
fn content_type(body: &str) -> String {
    let usual = guess_type(body, None);
    if usual == "application/json" {
        return json!(usual).to_string();
    }
    let others = TYPED_RESOURCES
        .iter()
        .map(|kind| (kind.to_lowercase(), json!(guess_type(body, Some(kind)))));
    let others: Map<_, _> = others.filter(|(_, other)| other != usual).collect();
    format!(
        "{}[route.request().resourceType()] ?? {}",
        Value::from(others),
        json!(usual)
    )
}

/// Playwright's `goto` throws at a download.
pub fn goto(address: &str, is_download: bool) -> String {
    let call = format!("page.goto({address})");
    if is_download {
        format!("Promise.all([page.waitForEvent(\"download\"), {call}.catch(() => {{}})])")
    } else {
        call
    }
}

struct Line<'a> {
    entry: &'a Entry,
    /// It stands outside a test, without the helpers.
    alone: bool,
}

impl Line<'_> {
    fn raw(&self, index: usize) -> Option<&str> {
        self.entry
            .step
            .arguments
            .iter()
            .filter(|argument| argument.option.is_none())
            .nth(index)
            .map(|argument| argument.value.as_str())
    }

    fn option(&self, name: &str) -> Option<&str> {
        self.entry
            .step
            .arguments
            .iter()
            .rfind(|argument| argument.option.as_deref() == Some(name))
            .map(|argument| argument.value.as_str())
    }

    fn text(&self, index: usize) -> Option<String> {
        self.raw(index).map(text)
    }

    fn number(&self, index: usize) -> Option<f64> {
        self.raw(index)?.parse().ok()
    }

    /// The arguments from `first` on, as an array.
    fn list(&self, first: usize) -> String {
        format!(
            "[{}]",
            (first..)
                .map_while(|index| self.text(index))
                .collect::<Vec<_>>()
                .join(", ")
        )
    }

    /// The options of a `select` as the page spells them, unless one is a secret.
    fn choices(&self) -> Vec<String> {
        let (given, chosen): (Vec<_>, _) = (
            (1..).map_while(|index| self.raw(index)).collect(),
            &self.entry.facts.chosen,
        );
        match chosen.is_empty() || given.iter().any(|one| one.contains(PLACEHOLDER)) {
            true => given.into_iter().map(text).collect(),
            false => chosen.iter().map(|one| json!(one).to_string()).collect(),
        }
    }

    /// The one element that a target stood for.
    fn one(&self, target: &str) -> Option<String> {
        self.entry
            .locators
            .get(target.trim())
            .map(|found| format!("page{}", found.playwright))
            .or_else(|| Some(self.every(target)? + ".first()"))
    }

    /// Whatever matches a target.
    fn every(&self, target: &str) -> Option<String> {
        let target = Target::from(target);
        let Some(head) = target.leading_ref() else {
            return Some(format!("page{}", target.to_playwright()?));
        };
        let rest = target.as_str()[head.as_str().len()..]
            .trim()
            .trim_start_matches(">>");
        let inner = if rest.is_empty() {
            String::new()
        } else {
            Target::from(rest).to_playwright()?
        };
        Some(format!(
            "page{}{inner}",
            self.entry.locators.get(head.as_str())?.playwright
        ))
    }

    fn target(&self, index: usize) -> Option<String> {
        self.one(self.raw(index)?)
    }

    fn field(&self) -> &str {
        self.raw(0)
            .and_then(|target| self.entry.locators.get(target.trim()))
            .map_or("", |found| &found.field)
    }

    /// The arguments that have Playwright run a caller's script.
    fn script(&self, source: &str) -> String {
        match self.alone {
            true => format!(
                "(...given) => {{ const r = (0, eval)(given.at(-1)); return r?.call ? r(given.at(-2)) : r }}, {}",
                text(source)
            ),
            false => format!("runScript, {}", text(source)),
        }
    }

    /// For the steps that a test leaves out, or prepares for at its start.
    fn code_alone(&self, command: &str) -> Option<String> {
        Some(match command {
            "snapshot" => "await page.locator(\"body\").ariaSnapshot();".into(),
            // It may hold a password that we know nothing of.
            "run-code" => "// The code as it was given.".into(),
            "close" => "await context.close();".into(),
            "console" => "await page.consoleMessages();".into(),
            "requests" => "await page.requests();".into(),
            "dialog accept" => format!(
                "page.once(\"dialog\", (dialog) => dialog.accept({}));",
                self.text(0).unwrap_or_default()
            ),
            "dialog dismiss" => "page.once(\"dialog\", (dialog) => dialog.dismiss());".into(),
            "wait" if self.option("download").is_some() => {
                "await page.waitForEvent(\"download\");".into()
            }
            "wait" => format!(
                "await page.waitForResponse({});",
                pattern(self.option("response")?)?
            ),
            _ => return None,
        })
    }

    fn code(&self, command: &str) -> Option<String> {
        let awaited = |code: Option<String>| code.map(|code| format!("await {code};"));
        match command.split_once(' ').unwrap_or((command, "")) {
            ("snapshot" | "close" | "console" | "requests" | "request", _) | ("tab", "list") => {
                Some(String::new())
            }
            ("expect", claim) => awaited(self.expectation(claim)),
            ("get" | "is", what) => self
                .read(what)
                .map(|value| format!("console.log(await {value});")),
            ("wait", _) => awaited(self.wait()),
            ("tab", action) => self.tab(action),
            ("dialog", answer) => Some(format!(
                "answer = {{ accept: {}, text: {} }};",
                answer == "accept",
                self.text(0).unwrap_or("undefined".into())
            )),
            ("select", _) if self.field() != "select" => {
                // A click on a list that is open already would choose something, or close it.
                let choose = |option: String| {
                    let (list, option) = (
                        self.target(0)?,
                        format!("page.getByRole(\"option\", {{ name: {option}, exact: true }})"),
                    );
                    Some(format!(
                        "if (await {option}.isHidden()) await {list}.click();\n  await {option}.click();"
                    ))
                };
                self.choices()
                    .into_iter()
                    .map(choose)
                    .collect::<Option<Vec<_>>>()
                    .map(|lines| lines.join("\n  "))
            }
            _ => awaited(self.on_element(command).or_else(|| self.on_page(command))),
        }
    }

    fn on_element(&self, command: &str) -> Option<String> {
        let call = match command {
            "click" => {
                let mut options = Map::new();
                options.extend(
                    self.option("button")
                        .map(|button| ("button".into(), button.into())),
                );
                options.extend(self.option("force").map(|_| ("force".into(), true.into())));
                options.extend(
                    self.option("modifiers")
                        .and_then(|keys| keys.parse::<crate::page::Modifiers>().ok())
                        .map(|keys| ("modifiers".into(), keys.names().into())),
                );
                format!(
                    "click({})",
                    if options.is_empty() {
                        String::new()
                    } else {
                        Value::from(options).to_string()
                    }
                )
            }
            "dblclick" | "hover" | "focus" | "check" | "uncheck" => format!("{command}()"),
            "scrollintoview" => "scrollIntoViewIfNeeded()".into(),
            "fill" => format!("fill({})", self.text(1)?),
            // Playwright types at the start of a field that did not have the focus.
            "type" => format!(
                "press(\"End\");\n  await {}.pressSequentially({})",
                self.target(0)?,
                self.text(1)?
            ),
            "select" => format!("selectOption([{}])", self.choices().join(", ")),
            "upload" if self.field() == "file" => format!("setInputFiles({})", self.list(1)),
            "upload" => {
                return Some(format!(
                    "Promise.all([page.waitForEvent(\"filechooser\").then((picker) => picker.setFiles({})), {}.click()])",
                    self.list(1),
                    self.target(0)?
                ));
            }
            "drag" => format!("dragTo({})", self.target(1)?),
            "press" => return Some(format!("{}.press({})", self.target(1)?, self.keys()?)),
            "eval" => {
                return Some(format!(
                    "{}.evaluate({})",
                    self.target(1)?,
                    self.script(self.raw(0)?)
                ));
            }
            _ => return None,
        };
        Some(format!("{}.{call}", self.target(0)?))
    }

    fn keys(&self) -> Option<Value> {
        Some(
            self.raw(0)?
                .parse::<crate::page::Chord>()
                .ok()?
                .to_string()
                .into(),
        )
    }

    fn on_page(&self, command: &str) -> Option<String> {
        let point = || Some(format!("{}, {}", self.number(0)?, self.number(1)?));
        let button = |index| {
            self.text(index)
                .map(|button| format!("{{ button: {button} }}"))
        };
        Some(match command {
            "open" => goto(&self.address()?, self.entry.facts.gave_file),
            "back" => "page.goBack()".into(),
            "forward" => "page.goForward()".into(),
            "reload" => "page.reload()".into(),
            "press" if self.raw(1).is_none() => format!("page.keyboard.press({})", self.keys()?),
            "keydown" | "keyup" => format!("page.keyboard.{}({})", &command[3..], self.keys()?),
            "mouse move" | "mouse wheel" => format!("page.mouse.{}({})", &command[6..], point()?),
            "mouse click" => {
                format!(
                    "page.mouse.click({})",
                    [point(), button(2)]
                        .into_iter()
                        .flatten()
                        .collect::<Vec<_>>()
                        .join(", ")
                )
            }
            "mouse down" | "mouse up" => format!(
                "page.mouse.{}({})",
                &command[6..],
                button(0).unwrap_or_default()
            ),
            "scroll" => {
                let distance = if matches!(self.raw(0)?, "top" | "bottom") {
                    1e7
                } else {
                    self.number(1).unwrap_or(630.0)
                };
                let distance = if matches!(self.raw(0)?, "up" | "left" | "top") {
                    -distance
                } else {
                    distance
                };
                let by = if matches!(self.raw(0)?, "left" | "right") {
                    format!("{distance}, 0")
                } else {
                    format!("0, {distance}")
                };
                match self.option("in") {
                    Some(pane) => format!(
                        "{}.evaluate((pane) => pane.scrollBy({by}))",
                        self.one(pane)?
                    ),
                    None => format!("page.mouse.wheel({by})"),
                }
            }
            "eval" if self.raw(1).is_none() => {
                format!("page.evaluate({})", self.script(self.raw(0)?))
            }
            "screenshot" => {
                let subject = self
                    .option("selector")
                    .map_or(Some("page".into()), |target| self.one(target))?;
                let whole = if self.option("full-page").is_some() {
                    ", fullPage: true"
                } else {
                    ""
                };
                let name = std::path::Path::new(self.raw(0).unwrap_or("page"))
                    .file_stem()?
                    .to_string_lossy();
                format!(
                    "{subject}.screenshot({{ path: test.info().outputPath({}){whole} }})",
                    json!(format!("{name}.png"))
                )
            }
            "set viewport" => format!(
                "page.setViewportSize({{ width: {}, height: {} }})",
                self.number(0)?,
                self.number(1)?
            ),
            "set media" => format!("page.emulateMedia({{ colorScheme: {} }})", self.text(0)?),
            "set offline" => format!(
                "context.setOffline({})",
                matches!(self.raw(0)?, "on" | "true" | "offline")
            ),
            "set geo" => format!(
                "context.grantPermissions([\"geolocation\"]);\n  await context.setGeolocation({{ latitude: {}, longitude: {} }})",
                self.number(0)?,
                self.number(1)?
            ),
            "cookies clear" => "context.clearCookies()".into(),
            "cookies delete" => format!("context.clearCookies({{ name: {} }})", self.text(0)?),
            "cookies set" if self.entry.step.arguments.len() == 2 => format!(
                "context.addCookies([{{ name: {}, value: {}, url: new URL(page.url()).origin }}])",
                self.text(0)?,
                self.text(1)?
            ),
            "storage local set" | "storage session set" => {
                format!(
                    "page.evaluate((item) => {}Storage.setItem(...item), {})",
                    command.split(' ').nth(1)?,
                    self.list(0)
                )
            }
            "route" if self.raw(0) != Some("list") => {
                format!(
                    "context.route({}, (route) => route.{})",
                    pattern(self.raw(0)?)?,
                    self.answer()?
                )
            }
            "unroute" => self
                .raw(0)
                .map_or(Some("context.unrouteAll()".into()), |glob| {
                    Some(format!("context.unroute({})", pattern(glob)?))
                })?,
            _ => return None,
        })
    }

    /// How a route answers. One that only delays, or that sets headers, has no short counterpart.
    fn answer(&self) -> Option<String> {
        if self.option("abort").is_some() {
            return Some("abort()".into());
        }
        let status = self
            .option("status")
            .and_then(|status| status.parse::<u16>().ok())
            .map(|status| format!("status: {status}"));
        let body = self
            .option("body")
            .map(|body| format!("body: {}", text(body)));
        let kind = self
            .option("content-type")
            .map(text)
            .or_else(|| self.option("body").map(content_type));
        let fields: Vec<_> = status
            .into_iter()
            .chain(body)
            .chain(kind.map(|kind| format!("contentType: {kind}")))
            .collect();
        (!fields.is_empty() && self.option("header").is_none())
            .then(|| format!("fulfill({{ {} }})", fields.join(", ")))
    }

    /// The URL in full, unless a secret is in it.
    fn address(&self) -> Option<String> {
        let written = self.raw(0)?;
        Some(text(if written.contains(PLACEHOLDER) {
            written
        } else {
            self.entry.step.handler.address()?.0.as_str()
        }))
    }

    fn tab(&self, action: &str) -> Option<String> {
        let open = |index: f64| {
            format!("await expect.poll(() => context.pages().length).toBeGreaterThan({index});")
        };
        Some(match (action, self.number(0)) {
            ("new", _) => {
                "page = await context.newPage();".to_owned()
                    + &self.address().map(|url| format!("\n  await page.goto({url});")).unwrap_or_default()
            }
            ("select", Some(index)) => format!("{}\n  page = context.pages()[{index}];", open(index)),
            (_, Some(index)) => format!(
                "{}\n  await context.pages()[{index}].close();\n  if (page.isClosed()) page = context.pages().at(-1);",
                open(index)
            ),
            (_, None) => {
                "page = await page.opener().then((opener) => page.close().then(() => opener ?? context.pages().at(-1)));".into()
            }
        })
    }
}
