//! Sets checkboxes, radio buttons and switches by clicking them.

use serde::Deserialize;

use super::forms::Forms;
use super::mouse::Click;
use super::verdict::Attempts;
use crate::error::{Code, Error, Result};
use crate::page::runtime::document::ElementId;
use crate::page::target::element::Element;
use crate::page::target::parse::Target;

const DISAGREEMENT: &str = "its input and its aria-checked disagree";

/// The control that a target stands for, as `checkable` returns it.
#[derive(Deserialize)]
struct Checkable {
    id: ElementId,
    /// Its name and row, which tell it from another control that has taken its place.
    about: String,
    checked: CheckedState,
    /// False if its input and its `aria-checked` differ, and nothing says which is true.
    certain: bool,
    radio: bool,
    visible: bool,
}

/// The state of a control. The script gives it as `true`, `false` or `"mixed"`.
#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum CheckedState {
    Mixed,
    #[serde(untagged)]
    Definite(bool),
}

impl<'a> Forms<'a> {
    /// Clicks a checkbox, radio button or switch, unless it is in the wanted state already.
    pub fn set_checked(&self, target: &Target, wanted: bool) -> Result<()> {
        let mut attempts = Attempts::default();
        let mut is_certain = true;
        // A box that is half checked may need two clicks. So may one whose state is in doubt,
        // since only a click shows which of its two states is kept up to date.
        for _ in 0..2 {
            let click =
                |element: &Element<'a>| self.click_unless_set(element, wanted, &mut attempts);
            let Some((control, before)) = self.targets.act(target, click)? else {
                return Ok(());
            };
            if !before.certain {
                self.tab.warn(format!(
                    "{target} was clicked to find out its state, because {DISAGREEMENT}"
                ));
            }
            let Some(after) = self.read_after_click(&control, &before, target)? else {
                return Ok(());
            };
            is_certain = after.certain;
            if after.checked == CheckedState::Definite(wanted) {
                if !is_certain {
                    self.tab
                        .warn(format!("{target} was clicked, but {DISAGREEMENT}"));
                }
                return Ok(());
            }
            let was_known = before.certain && before.checked != CheckedState::Mixed;
            if was_known || !is_certain {
                break;
            }
        }
        let state = if wanted { "unchecked" } else { "checked" };
        let message = if is_certain {
            format!("it was clicked and is still {state}")
        } else {
            format!("it was clicked, but {DISAGREEMENT}")
        };
        Err(Error::new(Code::ActionFailed, message)
            .with_observed(state)
            .with_expected(target.to_string()))
    }

    /// Returns the control that was clicked and its earlier state, or `None` if it needed no click.
    fn click_unless_set(
        &self,
        element: &Element<'a>,
        wanted: bool,
        attempts: &mut Attempts,
    ) -> Result<Option<(Element<'a>, Checkable)>> {
        let before: Checkable = element.call("checkable", &[])?;
        if before.checked == CheckedState::Definite(wanted) && before.certain {
            return Ok(None);
        }
        if before.radio && !wanted {
            return Err(
                Error::new(Code::NotActionable, "a radio cannot be unchecked")
                    .hint("Use `check` on another radio button in its group."),
            );
        }
        let control = element.sibling(before.id);
        element.document.post("watchChecked", (before.id,));
        // If the input is hidden, a person clicks the styled wrapper around it.
        let clicked = if before.visible { &control } else { element };
        self.mouse
            .click_element(clicked, Click::default(), attempts)?;
        Ok(Some((control, before)))
    }

    /// Returns the control's state once the page has settled. Returns `None` if the click took the
    /// control away, as ticking off a to-do may.
    fn read_after_click(
        &self,
        control: &Element<'a>,
        before: &Checkable,
        target: &Target,
    ) -> Result<Option<Checkable>> {
        self.navigation.settle_before_read()?;
        let read = |element: &Element<'a>| element.call::<Checkable>("checkable", &[]).ok();
        let after = if control.document.is_leaving() {
            None
        } else {
            // The page may have drawn a new control in its place.
            read(control).or_else(|| read(&self.targets.first(target).ok()??))
        };
        self.tab.deadline.check()?;
        Ok(after.filter(|after| after.about == before.about))
    }
}
