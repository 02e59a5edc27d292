//! `--confirm`: every press, activating key and choice of an option passes through here first.

use regex::Regex;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::error::{Code, Error, Result};
use crate::page::{Element, Page, Point, SecretEntryPolicy, Target};

/// The controls that may be activated only with the caller's approval.
#[derive(Clone, Debug, Default)]
pub struct Confirm {
    pub names: Vec<Regex>,
    pub targets: Vec<Target>,
    pub approved: Vec<String>,
    /// Where text may go, when it is a model's.
    pub typing: Option<SecretEntryPolicy>,
}

impl Confirm {
    pub fn is_empty(&self) -> bool {
        self.names.is_empty() && self.targets.is_empty()
    }

    fn approves(&self, name: &str) -> bool {
        self.approved
            .iter()
            .any(|approved| approved.trim().to_lowercase() == name.to_lowercase())
    }
}

/// What `approval.js` gives.
#[derive(Deserialize)]
#[serde(untagged)]
enum Reach {
    Controls(Vec<Activated>),
    Frame { frame: String, point: Option<Value> },
}

#[derive(Deserialize)]
struct Activated {
    names: Vec<String>,
    within: Vec<u32>,
}

impl Page<'_> {
    pub(in crate::page) fn approve_press(&self, at: Point) -> Result<()> {
        self.approve("pressActivates", json!(at), None)
    }

    pub(in crate::page) fn approve_key(&self, key: &str) -> Result<()> {
        self.approve("keyActivates", key.into(), None)
    }

    pub(in crate::page) fn approve_choice(
        &self,
        select: &Element<'_>,
        wanted: &[String],
    ) -> Result<()> {
        self.approve(
            "choiceActivates",
            json!([select.id, wanted]),
            Some(&select.document.frame),
        )
    }

    /// Input whose reach cannot be worked out is not sent either.
    fn approve(&self, question: &str, input: Value, frame: Option<&str>) -> Result<()> {
        if self.tabs.config.confirm.is_empty() {
            return Ok(());
        }
        self.retry(|| self.check_reach(question, input.clone(), frame))
    }

    fn check_reach(&self, question: &str, mut input: Value, frame: Option<&str>) -> Result<()> {
        let confirm = &self.tabs.config.confirm;
        let mut guarded = Vec::new();
        for target in &confirm.targets {
            match self.all(target) {
                Err(error) if matches!(error.code, Code::UnknownRef | Code::StaleRef) => {}
                found => guarded.extend(
                    found
                        .map_err(|error| error.context("--confirm-target"))?
                        .into_iter()
                        .map(|element| (target, element)),
                ),
            }
        }
        let (mut document, mut around) = (
            frame.map_or_else(|| self.main_document(), |frame| self.document(frame))?,
            Vec::new(),
        );
        let controls = loop {
            document.adopt_frames()?;
            let ids: Vec<_> = guarded
                .iter()
                .filter(|(_, element)| element.document.frame == document.frame)
                .map(|(_, element)| element.id)
                .collect();
            match document.call(question, (&input, ids))? {
                Reach::Controls(controls) => break controls,
                Reach::Frame { frame, point } => {
                    around.extend(
                        guarded
                            .iter()
                            .filter(|(_, element)| element.holds.as_ref() == Some(&frame))
                            .map(|(target, _)| *target),
                    );
                    (document, input) = (self.document(&frame)?, point.unwrap_or(input));
                }
            }
        };
        let approved =
            |control: &Activated| control.names.iter().any(|name| confirm.approves(name));
        // A guarded element is approved along with the control in it that is named.
        let any_approved = controls.iter().any(approved);
        for control in controls.iter().filter(|control| !approved(control)) {
            let here = guarded.iter().filter(|(_, element)| {
                element.document.frame == document.frame && control.within.contains(&element.id)
            });
            let target = here
                .map(|(target, _)| *target)
                .chain(around.iter().copied())
                .find(|target| !any_approved && !confirm.approves(target.as_str()));
            let matching = control.names.iter().find(|name| {
                !name.is_empty() && confirm.names.iter().any(|pattern| pattern.is_match(name))
            });
            let own_name = || {
                control
                    .names
                    .iter()
                    .find(|name| !name.is_empty())
                    .map(String::as_str)
            };
            if let Some(name) = matching
                .map(String::as_str)
                .or_else(|| target.map(|target| own_name().unwrap_or(target.as_str())))
            {
                return Err(Error::new(Code::ApprovalRequired, format!("{name:?} needs approval, and was not activated"))
                    .hint("Ask the person you work for. If they agree, run it again with --approve and the name in `control`.")
                    .with_control(name).caused_by(crate::error::Cause::NeedsApproval(name.into())));
            }
        }
        Ok(())
    }
}
