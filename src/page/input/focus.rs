//! Finds out where keys would go, and gives the page time to move the focus.

use serde::Deserialize;

use super::keyboard::Keyboard;
use crate::cdp::FrameId;
use crate::error::Result;
use crate::page::runtime::document::{Document, ElementId};
use crate::page::target::element::Element;

/// How often the page's timers are checked. A check lasts up to 100 ms, so together they cover the
/// timers that count as short.
const TIMER_CHECKS: usize = 6;

/// What `focusedField` says about one document.
#[derive(Deserialize)]
struct DocumentFocus {
    frame: Option<FrameId>,
    field: Option<ElementId>,
}

/// Where the focus of a tab is.
pub(super) struct Focus<'a> {
    pub document: Document<'a>,
    /// The text field that has the focus. It is `None` if anything else has it.
    pub field: Option<Element<'a>>,
}

impl<'a> Keyboard<'a> {
    /// Returns the document that keys go to, and the text field in it that takes them.
    pub(super) fn current_focus(&self) -> Result<Focus<'a>> {
        self.tab.retry(|| {
            let mut document = self.tab.main_document()?;
            loop {
                document.adopt_frames()?;
                let DocumentFocus { frame, field } = document.call("focusedField", ())?;
                let Some(frame) = frame else {
                    let field = field.map(|id| Element::new(&document, id));
                    return Ok(Focus { document, field });
                };
                document = self.tab.document(&frame)?;
            }
        })
    }

    /// Like [`Self::current_focus`], but unless a field has the focus, lets short timers run and looks
    /// again. Pages often pass the focus on from one.
    pub(super) fn await_focus(&self) -> Result<Focus<'a>> {
        let focus = self.current_focus()?;
        if focus.field.is_some() {
            return Ok(focus);
        }
        self.await_short_timers(&focus.document)?;
        self.current_focus()
    }

    /// Waits for the short timers and redraws that input set off, since they may undo it. It does
    /// not wait for requests.
    pub(super) fn await_short_timers(&self, document: &Document<'a>) -> Result<()> {
        for _ in 0..TIMER_CHECKS {
            let Ok(reply) = document.send_hook("quiet") else {
                break;
            };
            let is_busy = self.tab.deadline.wait(|| match reply.poll() {
                Some(answer) => {
                    Some(answer.is_ok_and(|answer| answer.result["value"]["busy"] == true))
                }
                None => document.is_leaving().then_some(false),
            })?;
            if !is_busy {
                break;
            }
        }
        Ok(())
    }
}
