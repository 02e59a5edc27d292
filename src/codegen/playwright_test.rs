//! Writes steps as a test for `@playwright/test`.

use clap::ValueEnum;
use serde_json::{Map, Value, json};

use super::Transcript;
use super::playwright::{code_in_test, goto, text};
use crate::config::DialogPolicy;
use crate::config::Settings;
use crate::page::{Emulation, Target};
use crate::security::Mask;

/// Each is declared only in a test that uses its name.
const HELPERS: [(&str, &str); 4] = [
    (
        "downloads",
        "const downloads = [];\n  context.on(\"page\", (tab) => tab.on(\"download\", (file) => downloads.push(file)));\n  page.on(\"download\", (file) => downloads.push(file));",
    ),
    (
        "responses",
        "const responses = [];\n  context.on(\"response\", (response) => responses.push(response.url()));",
    ),
    (
        "runScript",
        "const runScript = (...given) => {\n    const result = (0, eval)(given.at(-1));\n    return typeof result === \"function\" ? result(given.at(-2)) : result;\n  };",
    ),
    (
        "shownText",
        r#"const shownText = async (scope) => {
    const own = await scope.innerText();
    const frames = await scope.locator(":scope:is(iframe, frame), iframe, frame").filter({ visible: true }).all();
    const framed = await Promise.all(frames.map((frame) => shownText(frame.contentFrame().locator("html"))));
    return [own, ...framed].join(" ").replace(/\s+/g, " ");
  };"#,
    ),
];

/// The test, and the commands that it has no code for.
pub fn test(transcript: &Transcript, settings: &Settings, mask: &Mask) -> (String, Vec<String>) {
    let (mut lines, mut left_out) = (Vec::new(), Vec::new());
    if let Some(address) = &transcript.start {
        lines.push(format!(
            "await {};",
            goto(
                &text(&mask.text(address.0.as_str())),
                transcript.starts_with_download
            )
        ));
        lines.extend(
            settings
                .wait_for
                .iter()
                .filter_map(Target::to_playwright)
                .map(|target| format!("await page{target}.first().waitFor();")),
        );
    }
    for entry in transcript
        .entries
        .iter()
        .filter(|entry| !entry.facts.failed)
    {
        let command = entry.step.command();
        match code_in_test(entry) {
            Some(code) => lines.extend(Some(code).filter(|code| !code.is_empty())),
            None => {
                lines.push(format!("// `{command}` has no counterpart here."));
                left_out.extend(Some(command).filter(|command| !left_out.contains(command)));
            }
        }
    }
    let uses = |name: &str| lines.iter().any(|line| line.contains(name));
    let mut head: Vec<String> = HELPERS
        .iter()
        .filter(|(name, _)| uses(name))
        .map(|(_, code)| (*code).into())
        .collect();
    if uses("answer =") || settings.dialog == DialogPolicy::Accept {
        head.push(dialog_handler(settings.dialog == DialogPolicy::Accept));
    }
    let body: String = head
        .iter()
        .chain(&lines)
        .map(|line| format!("  {line}\n"))
        .collect();
    let options = options(&settings.emulation());
    let test = format!(
        "import {{ test, expect }} from \"@playwright/test\";\n\n{options}test(\"recorded steps\", async ({{ page, context }}) => {{\n{body}}});\n"
    );
    (test, left_out)
}

fn dialog_handler(accept: bool) -> String {
    format!(
        "let answer;\n  context.on(\"dialog\", (dialog) => {{\n    if (![\"confirm\", \"prompt\"].includes(dialog.type())) return dialog.accept();\n    \
         const {{ accept, text }} = answer ?? {{ accept: {accept} }};\n    answer = undefined;\n    \
         return accept ? dialog.accept(text ?? dialog.defaultValue()) : dialog.dismiss();\n  }});"
    )
}

/// Headers are left out: they are often credentials.
fn options(emulation: &Emulation) -> String {
    let list = |it: &Emulation| {
        let scheme = it
            .color_scheme
            .and_then(|scheme| scheme.to_possible_value())
            .map(|scheme| scheme.get_name().to_owned());
        json!({
            "viewport": {"width": it.viewport.width, "height": it.viewport.height}, "deviceScaleFactor": it.scale, "isMobile": it.mobile,
            "hasTouch": it.mobile, "userAgent": it.user_agent, "locale": it.locale, "timezoneId": it.timezone, "colorScheme": scheme,
        })
    };
    let (own, usual) = (list(emulation), list(&Emulation::default()));
    let changed: Map<_, _> = own
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(key, value)| usual[*key] != **value)
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect();
    if changed.is_empty() {
        String::new()
    } else {
        format!("test.use({});\n\n", Value::from(changed))
    }
}
