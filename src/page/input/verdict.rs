//! What the click guard saw of a gesture, and whether the gesture is worth another attempt.

use serde::Deserialize;

use crate::error::{Code, Error, Result};
use crate::page::runtime::document::ElementId;

/// How often a gesture is repeated after its target got away between press and release.
const MAX_REPEATS_AFTER_SLIP: u32 = 3;

/// How often a gesture is sent to a page that does not receive it.
const MAX_UNSEEN_ATTEMPTS: u32 = 3;

/// What `verdict` in `js/isolated/input/guard.js` returns.
#[derive(Deserialize, PartialEq)]
#[serde(tag = "state", rename_all = "lowercase")]
pub enum Verdict {
    /// The whole gesture reached the target.
    Landed,
    /// The press reached the target, and the page did not get the release.
    Pressed,
    /// The press hit another element, which `by` describes. The guard kept it from the page.
    Missed { by: Option<String> },
    /// The press reached the target, which then moved or was redrawn before the release.
    Slipped {
        /// The page's handlers of the press were not what moved it.
        undisturbed: bool,
    },
    /// The document received no event.
    Unseen,
}

/// Counts the failed attempts of one action.
#[derive(Default)]
pub struct Attempts {
    missed: u32,
    unseen: u32,
    slipped: u32,
    /// The elements that were hovered over to make the target show.
    hovered: Vec<ElementId>,
}

impl Attempts {
    pub fn any_failed(&self) -> bool {
        self.missed + self.unseen + self.slipped > 0
    }

    /// Notes that an element is hovered over to show the target. Returns false if it already was.
    pub fn note_hover(&mut self, element: ElementId) -> bool {
        let is_new = !self.hovered.contains(&element);
        if is_new {
            self.hovered.push(element);
        }
        is_new
    }

    /// Returns true if the target got away more than once.
    pub fn keeps_slipping(&self) -> bool {
        self.slipped > 1
    }

    /// Turns a verdict into success or an error. The error is transient if it is safe and
    /// worthwhile to send the gesture again.
    pub fn judge(&mut self, verdict: Verdict) -> Result<()> {
        let failed = |message: &str| Error::new(Code::ActionFailed, message);
        match verdict {
            Verdict::Landed | Verdict::Pressed => Ok(()),
            Verdict::Missed { by } => {
                self.missed += 1;
                let obstacle = by.as_deref().unwrap_or("something else");
                let message = format!("it keeps moving, or {obstacle} gets in its way");
                Err(Error::new(Code::NotActionable, message).transient())
            }
            // A second press is safe only if the page did not react to the first.
            Verdict::Slipped { undisturbed: true } if self.slipped < MAX_REPEATS_AFTER_SLIP => {
                self.slipped += 1;
                Err(failed("it moved or was redrawn between the press and the release").transient())
            }
            Verdict::Slipped { .. } => {
                let message = "the press reached it, but it moved or was redrawn before the \
                    release, so it was not clicked";
                let hint = "The press alone may have had an effect. Look at the page before \
                            trying again.";
                Err(failed(message).hint(hint))
            }
            Verdict::Unseen => {
                self.unseen += 1;
                let mut error = failed("the page never received the mouse event");
                error.transient = self.unseen < MAX_UNSEEN_ATTEMPTS;
                Err(error)
            }
        }
    }
}
