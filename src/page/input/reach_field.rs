//! Gets from a target to the field that it stands for, with a click where a person would need one.

use serde::Deserialize;

use super::forms::Forms;
use super::mouse::Click;
use super::verdict::Attempts;
use crate::error::Result;
use crate::page::runtime::document::ElementId;
use crate::page::target::element::Element;
use crate::page::target::parse::Target;

/// What a script answers that was to get a field ready for text.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Reach<T> {
    Ready(T),
    /// The field is read-only even with the focus, and a click may unlock it.
    Unlock(ElementId),
    /// The target is no field, but a click on it may focus one.
    Enter(ElementId),
}

impl<'a> Forms<'a> {
    /// Runs `prepare` on a target until it is ready. It is told whether the one click that it may ask
    /// for has been made. Returns its answer, with the element that it was last given.
    pub(super) fn reach_field<T>(
        &self,
        target: &Target,
        prepare: impl Fn(&Element<'a>, bool) -> Result<Reach<T>>,
    ) -> Result<(Element<'a>, T)> {
        let mut attempts = Attempts::default();
        let mut clicked = false;
        self.targets.act(target, |found| {
            let mut element = editor_in_frame(found)?.unwrap_or_else(|| found.clone());
            loop {
                let (id, follows_focus) = match prepare(&element, clicked)? {
                    Reach::Ready(ready) => return Ok((element, ready)),
                    Reach::Unlock(id) => (id, false),
                    Reach::Enter(id) => (id, true),
                };
                self.mouse
                    .click_element(&element.sibling(id), Click::default(), &mut attempts)?;
                clicked = true;
                if follows_focus && let Some(field) = self.keyboard.await_focus()?.field {
                    element = field;
                }
            }
        })
    }
}

/// Returns the body of an iframe that is a rich text editor.
fn editor_in_frame<'a>(element: &Element<'a>) -> Result<Option<Element<'a>>> {
    if element.child_frame().is_none() {
        return Ok(None);
    }
    let (document, _) = element.inside()?;
    let body: Option<ElementId> = document.call("editableBody", ())?;
    Ok(body.map(|id| Element::new(&document, id)))
}
