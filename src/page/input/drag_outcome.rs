//! Watches a page during a drag, and decides whether the page took it.

use serde::{Deserialize, Serialize};

use crate::cdp::RequestId;
use crate::error::{Code, Error, Result};
use crate::page::geometry::Point;
use crate::page::runtime::current_tab::CurrentTab;
use crate::page::runtime::document::Document;
use crate::page::state::journal::Effect;
use crate::page::target::element::Element;
use crate::page::target::parse::Target;

/// What came of a drag. `dragOutcome` in `js/isolated/input/drag-outcome.js` gives the first six.
#[derive(Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(tag = "state", rename_all = "lowercase")]
pub enum DragOutcome {
    // Of the outcomes in two documents, the earlier in this list stands.
    /// The source was moved, but to `place` and not to the destination.
    Misplaced {
        place: String,
    },
    Taken,
    /// The page changed, but not where the drag began or ended.
    Elsewhere,
    /// The page may have taken it, but shows nothing.
    Unknown,
    /// The page followed the drag, and then all was as before.
    Undone,
    /// The page listens to the pointer, but did not react.
    Ignored,
    /// The browser's own drag and drop began, and the destination did not accept it.
    Refused,
    /// Nothing in the page listens to the pointer.
    NotDraggable,
}

impl DragOutcome {
    pub fn report(self, tab: CurrentTab<'_>, destination: &Target) -> Result<()> {
        let elsewhere = "Drop it on another element, such as an item of the list, or use --to X,Y.";
        let handle = "Drag it by its handle, or use --from X,Y.";
        let (message, hint) = match self {
            Self::Taken => return Ok(()),
            Self::Elsewhere => {
                tab.warn(
                    "The page changed, but not where the drag began or ended: it may not have \
                     taken the drag",
                );
                return Ok(());
            }
            Self::Unknown => {
                tab.warn("The page got the drag, but no change in it could be detected");
                return Ok(());
            }
            Self::Misplaced { place } => (
                format!("it was moved, but ended up {place} and not at {destination}"),
                "Look at the page: the move has not been undone.",
            ),
            Self::Undone => (
                "the page followed the drag, but nothing had changed after the drop".into(),
                elsewhere,
            ),
            Self::Ignored => (
                "the page did not take the drag, even after a long press: nothing changed".into(),
                handle,
            ),
            Self::Refused => (format!("{destination} did not accept the drop"), elsewhere),
            Self::NotDraggable => (
                "it is not draggable: nothing in the page followed the pointer".into(),
                handle,
            ),
        };
        Err(Error::new(Code::ActionFailed, message).hint(hint))
    }
}

/// What the documents cannot know about a drag.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct DragFacts {
    /// The caller gave points in one element, perhaps to select its text.
    pub may_select_text: bool,
    /// Reaching the destination took scrolling.
    pub has_scrolled: bool,
    /// It became the browser's own drag and drop.
    pub is_native: bool,
    /// The page has listeners that may act on it.
    pub has_listeners: bool,
}

/// The recording of one drag, in the documents of its source and its destination.
pub struct DragWatch<'a> {
    tab: CurrentTab<'a>,
    documents: Vec<Document<'a>>,
    /// The last write that the page had sent before the release.
    last_write: Option<RequestId>,
}

impl<'a> DragWatch<'a> {
    /// Starts to record. `grip` is where the source is about to be pressed, in its document.
    pub fn start(source: &Element<'a>, destination: &Element<'a>, grip: Point) -> Result<Self> {
        let mut documents = vec![source.document.clone()];
        if destination.document.frame != source.document.frame {
            documents.push(destination.document.clone());
        }
        let tab = source.document.tab;
        let watch = Self {
            tab,
            documents,
            last_write: None,
        };
        for document in &watch.documents {
            let [source, destination] = [source, destination]
                .map(|element| (element.document.frame == document.frame).then_some(element.id));
            document.call::<()>("recordDrag", (source, destination, grip))?;
        }
        Ok(watch)
    }

    pub fn begin_moves(&self) -> Result<()> {
        self.set_phase("move")
    }

    pub fn begin_release(&mut self) -> Result<()> {
        self.set_phase("release")?;
        self.last_write = self.tab.state().requests.last_write().cloned();
        Ok(())
    }

    fn set_phase(&self, phase: &str) -> Result<()> {
        for document in &self.documents {
            document.call::<()>("setDragPhase", (phase,))?;
        }
        Ok(())
    }

    /// Waits until the page has stopped moving things. Returns true if it has added, moved or
    /// removed an element since the last wait.
    pub fn await_rest(&self) -> Result<bool> {
        let mut has_rearranged = false;
        for document in &self.documents {
            has_rearranged |= document.call::<bool>("awaitDragRest", ())?;
        }
        Ok(has_rearranged)
    }

    /// Judges the drag, once the button is up and the page has settled.
    pub fn outcome(&self, facts: DragFacts) -> Result<DragOutcome> {
        let reaction = self.reaction_outside_documents();
        let mut outcome = DragOutcome::Ignored;
        for document in &self.documents {
            if document.is_leaving() {
                return Ok(DragOutcome::Taken);
            }
            let may_wait = facts.has_listeners && reaction.is_none();
            outcome = match document.call("dragOutcome", (facts, may_wait)) {
                Ok(seen) => outcome.min(seen),
                // The drop has replaced the document.
                Err(error) if error.transient => return Ok(DragOutcome::Taken),
                Err(error) => return Err(error),
            };
        }
        if let Some(reaction) = self.reaction_outside_documents() {
            outcome = outcome.min(reaction);
        }
        Ok(match outcome {
            DragOutcome::Ignored if facts.is_native => DragOutcome::Refused,
            DragOutcome::Ignored if !facts.has_listeners => DragOutcome::NotDraggable,
            outcome => outcome,
        })
    }

    /// Returns what the page's requests and dialogs say about the drag, if it caused any.
    fn reaction_outside_documents(&self) -> Option<DragOutcome> {
        let state = self.tab.state();
        let mut reactions = Vec::new();
        for write in state.requests.writes_after(self.last_write.as_ref()) {
            // A write may save the drop, or only count it for the site's statistics.
            reactions.push(match write.status {
                Some(400..) => DragOutcome::Undone,
                _ => DragOutcome::Unknown,
            });
        }
        for effect in state.journal.running_effects() {
            match effect {
                Effect::Dialog(dialog) if !dialog.accepted => return Some(DragOutcome::Undone),
                Effect::Dialog(_) => reactions.push(DragOutcome::Unknown),
                Effect::Navigated(_) | Effect::OpenedTab(_) | Effect::Download(_) => {
                    return Some(DragOutcome::Taken);
                }
                _ => {}
            }
        }
        reactions.into_iter().max()
    }
}

impl Drop for DragWatch<'_> {
    fn drop(&mut self) {
        for document in &self.documents {
            document.post("endDragRecord", ());
        }
    }
}
