//! Enforces `--confirm`. Before a button is pressed, an activating key is sent or an option is
//! chosen, the page is asked which controls that would activate (`js/isolated/input/approval.js`).

use regex::Regex;
use serde::Deserialize;

use super::secret_policy::SecretEntryPolicy;
use crate::cdp::FrameId;
use crate::error::{Cause, Code, Error, Result};
use crate::page::geometry::Point;
use crate::page::runtime::document::{Document, ElementId};
use crate::page::target::element::Element;
use crate::page::target::parse::Target;
use crate::page::target::resolve::Targets;

/// The controls that may be activated only with the caller's approval.
#[derive(Clone, Debug, Default)]
pub struct Confirm {
    /// A control needs approval if its name matches one of these.
    pub names: Vec<Regex>,
    /// A control needs approval if it is, or is inside, a match of one of these.
    pub targets: Vec<Target>,
    /// The names and targets that the caller has approved.
    pub approved: Vec<String>,
    /// Where text may go, when a model chose it.
    pub typing: Option<SecretEntryPolicy>,
}

impl Confirm {
    /// Returns true if no control needs approval.
    pub fn is_empty(&self) -> bool {
        self.names.is_empty() && self.targets.is_empty()
    }

    fn is_approved(&self, name: &str) -> bool {
        let name = name.to_lowercase();
        self.approved
            .iter()
            .any(|approved| approved.trim().to_lowercase() == name)
    }

    /// Returns the name under which one of these controls still has to be approved.
    fn missing_approval<'n>(&self, controls: &'n [Activated<'_>]) -> Option<&'n str> {
        let is_approved =
            |control: &Activated<'_>| control.names.iter().any(|name| self.is_approved(name));
        // Approving a control also approves the `--confirm-target` that it is in.
        let any_approved = controls.iter().any(is_approved);
        for control in controls.iter().filter(|control| !is_approved(control)) {
            let mut names = control.names.iter().filter(|name| !name.is_empty());
            let is_listed =
                |name: &&String| self.names.iter().any(|pattern| pattern.is_match(name));
            if let Some(name) = names.clone().find(is_listed) {
                return Some(name);
            }
            let target = control
                .within
                .iter()
                .find(|target| !self.is_approved(target.as_str()));
            if !any_approved && let Some(target) = target {
                return Some(names.next().map_or(target.as_str(), String::as_str));
            }
        }
        None
    }
}

/// Input that may activate a control.
#[derive(Clone, Copy)]
pub enum Activation<'i> {
    /// A mouse button goes down at this point.
    Press(Point),
    /// The key with this name is sent to the focused element.
    Key(&'i str),
    /// The key with this name is pressed with Alt, which makes it an access key.
    AccessKey(&'i str),
    /// These values or labels are chosen in a native `<select>`.
    Choice(&'i Element<'i>, &'i [String]),
}

impl Activation<'_> {
    /// Asks a document what the input would reach. `guarded` are its elements that need approval.
    fn reach_in(self, document: &Document<'_>, guarded: &[ElementId]) -> Result<Reach> {
        match self {
            Self::Press(point) => document.call("pressActivates", (point, guarded)),
            Self::Key(key) => document.call("keyActivates", (key, guarded)),
            Self::AccessKey(key) => document.call("accessKeyActivates", (key, guarded)),
            Self::Choice(select, wanted) => {
                document.call("choiceActivates", ((select.id, wanted), guarded))
            }
        }
    }
}

/// What input would reach in one document.
#[derive(Deserialize)]
#[serde(untagged)]
enum Reach {
    Controls(Vec<ReachedControl>),
    /// The input goes on into a child frame. For a press, `point` is its place in that frame.
    Frame {
        frame: FrameId,
        point: Option<Point>,
    },
}

/// A control as its document describes it.
#[derive(Deserialize)]
struct ReachedControl {
    names: Vec<String>,
    /// The guarded elements that are the control or contain it.
    within: Vec<ElementId>,
}

/// A control that input would activate.
struct Activated<'a> {
    /// What a person might call it.
    names: Vec<String>,
    /// The `--confirm-target`s that match the control, or an element or a frame around it.
    within: Vec<&'a Target>,
}

/// Checks input against the controls that need approval.
#[derive(Clone, Copy)]
pub struct Approval<'a> {
    targets: Targets<'a>,
    confirm: &'a Confirm,
}

impl<'a> Approval<'a> {
    pub fn new(targets: Targets<'a>, confirm: &'a Confirm) -> Self {
        Self { targets, confirm }
    }

    /// Fails if the input would activate a control that needs approval and does not have it. It
    /// also fails if the page cannot say what the input would activate.
    pub fn check(&self, input: Activation<'_>) -> Result<()> {
        if self.confirm.is_empty() {
            return Ok(());
        }
        let controls = self.targets.tab.retry(|| self.activated_by(input))?;
        let Some(name) = self.confirm.missing_approval(&controls) else {
            return Ok(());
        };
        let message = format!("{name:?} needs approval, and was not activated");
        Err(Error::new(Code::ApprovalRequired, message)
            .hint(
                "Ask the person you work for. If they agree, run it again with --approve and the \
                 name in `control`.",
            )
            .with_control(name)
            .caused_by(Cause::NeedsApproval(name.into())))
    }

    /// Follows the input down through the frames, and returns the controls that it ends at.
    fn activated_by(&self, mut input: Activation<'_>) -> Result<Vec<Activated<'a>>> {
        let tab = self.targets.tab;
        let guarded = self.guarded_elements()?;
        let mut document = match input {
            Activation::Choice(select, _) => tab.document(&select.document.frame)?,
            _ => tab.main_document()?,
        };
        let mut guarded_frames = Vec::new();
        let reached = loop {
            document.adopt_frames()?;
            let here = guarded
                .iter()
                .filter(|(_, element)| element.document.frame == document.frame);
            let ids: Vec<_> = here.map(|(_, element)| element.id).collect();
            let (frame, point) = match input.reach_in(&document, &ids)? {
                Reach::Controls(controls) => break controls,
                Reach::Frame { frame, point } => (frame, point),
            };
            for (target, element) in &guarded {
                if element.child_frame() == Some(&frame) {
                    guarded_frames.push(*target);
                }
            }
            document = tab.document(&frame)?;
            input = point.map_or(input, Activation::Press);
        };

        let mut controls = Vec::new();
        for control in reached {
            let mut within = Vec::new();
            for (target, element) in &guarded {
                if element.document.frame == document.frame && control.within.contains(&element.id)
                {
                    within.push(*target);
                }
            }
            within.extend(&guarded_frames);
            controls.push(Activated {
                names: control.names,
                within,
            });
        }
        Ok(controls)
    }

    /// Returns each element that a `--confirm-target` matches, with that target.
    fn guarded_elements(&self) -> Result<Vec<(&'a Target, Element<'a>)>> {
        let mut guarded = Vec::new();
        for target in &self.confirm.targets {
            match self.targets.all(target) {
                Ok(elements) => {
                    guarded.extend(elements.into_iter().map(|element| (target, element)))
                }
                Err(error) if matches!(error.code, Code::UnknownRef | Code::StaleRef) => {}
                Err(error) => return Err(error.context("--confirm-target")),
            }
        }
        Ok(guarded)
    }
}
