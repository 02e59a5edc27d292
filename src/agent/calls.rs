//! One tool call of the model. Its steps run one at a time, so that each is guarded, and approved, by itself.

use serde_json::{Map, Value, json};

use super::guard::runs_script;
use super::terminal;
use super::turns::Run;
use crate::commands::{Kind, Step};
use crate::engine::Response;
use crate::error::{Code, Error, Result};
use crate::toolbox::{Answer, LIST};

impl Run<'_> {
    /// An error ends the run. Any other failure is in the answer, for the model to mend.
    pub fn call(&mut self, name: &str, arguments: &Map<String, Value>) -> Result<Answer> {
        // Until a step is admitted it has no secret in it, so no error can quote one.
        let parse = || {
            let steps = self
                .toolbox
                .steps(name, arguments, &self.guard.secrets.withheld())?;
            steps
                .iter()
                .map(|step| Ok((self.guard.admit(step)?, step.optional)))
                .collect::<Result<Vec<_>>>()
        };
        let steps = match self.browser.allowlist().while_parsing(parse) {
            Ok(steps) => steps,
            Err(error) => {
                self.show(&format!("  {name} was not run: {error}"));
                return if self.is_final(&error) {
                    Err(error)
                } else {
                    Ok(Answer::of(self.refusal(name, error)))
                };
            }
        };
        let (mut answers, mut success) = (Vec::new(), true);
        for (step, optional) in &steps {
            let answer = Answer::of(self.run_step(step)?);
            let failed = answer.failed() && !optional;
            answers.push(answer);
            success &= !failed;
            if failed && step.handler.kind() != Kind::Wait {
                break;
            }
        }
        Ok(if name == LIST {
            joined(answers, success)
        } else {
            answers.remove(0)
        })
    }

    fn run_step(&mut self, step: &Step) -> Result<Response> {
        self.acted |= matches!(step.handler.kind(), Kind::Navigate | Kind::Act)
            || matches!(step.name(), "scroll" | "mouse" | "tab");
        let mut approved = Vec::new();
        loop {
            let response = match self.check(step, &approved) {
                Ok(()) => self.browser.run(step, self.guard.typing(step), &approved),
                Err(error) => self.refusal(step.name(), error),
            };
            self.show_step(step, response.error());
            let Some(error) = response
                .error()
                .filter(|error| self.is_final(error))
                .cloned()
            else {
                return Ok(response);
            };
            let control = match &error.cause {
                Some(crate::error::Cause::NeedsApproval(control)) => Some(control.as_str()),
                _ => None,
            };
            let Some(control) = control.map(str::to_owned) else {
                return Err(error);
            };
            let (mask, place) = (
                self.browser.mask(),
                response.json()["url"]
                    .as_str()
                    .map(|url| format!(" at {url}")),
            );
            let doing = step.outline() + &place.unwrap_or_default();
            if approved.contains(&control)
                || !terminal::approves(&control, &doing, mask, &self.browser.deadline)?
            {
                let name = shlex::try_quote(&control)
                    .map_or_else(|_| "NAME".into(), |name| name.into_owned());
                return Err(error.hint(format!(
                    "If the person you work for agrees, run it again with --approve {name}"
                )));
            }
            approved.push(control);
        }
    }

    /// What depends on the moment at which a step runs.
    fn check(&self, step: &Step, approved: &[String]) -> Result<()> {
        if runs_script(step) && self.browser.login_origin().is_some() {
            return Err(Error::new(
                Code::PolicyDenied,
                "no script runs on a page with a login form",
            )
            .hint("Use the other steps."));
        }
        self.guard.check_dialog(step, approved)
    }

    fn refusal(&self, name: &str, error: Error) -> Response {
        Response::plain(name, json!({}), Some(error), self.browser.mask())
    }

    /// Whether the model can do nothing about it, or must not get another try.
    pub fn is_final(&self, error: &Error) -> bool {
        use Code::*;
        let by_code = matches!(
            error.code,
            ApprovalRequired
                | BudgetExhausted
                | Interrupted
                | BrowserNotFound
                | LaunchFailed
                | ProfileNotFound
                | ProfileBusy
        );
        by_code
            || (error.cause == Some(crate::error::Cause::AgentStopped))
            || self.browser.is_over()
    }

    /// Text that a step enters is not shown.
    pub fn show_step(&self, step: &Step, error: Option<&Error>) {
        self.show(&format!(
            "  {}: {}",
            step.outline(),
            error.map_or("ok", |error| &error.message)
        ));
    }
}

/// The answer to a list. Only its last step says where the tab is.
fn joined(answers: Vec<Answer>, success: bool) -> Answer {
    let (mut results, mut images, count) = (Vec::new(), Vec::new(), answers.len());
    for mut answer in answers {
        if let Some(fields) = answer
            .json
            .as_object_mut()
            .filter(|_| results.len() + 1 < count)
        {
            fields.retain(|key, _| key != "url" && key != "title");
        }
        results.push(answer.json);
        images.extend(answer.images);
    }
    Answer {
        json: json!({"success": success, "results": results}),
        images,
    }
}
