//! Chooses options, in a native `<select>` or in a widget that works like one
//! (`dropdown.rs`).

use serde::Deserialize;
use serde_json::json;

use super::approval::Activation;
use super::dropdown::Dropdown;
use super::forms::Forms;
use crate::error::{Code, Error, Result};
use crate::page::runtime::document::ElementId;
use crate::page::target::element::Element;
use crate::page::target::parse::Target;

/// The control that a target stands for, as `listFor` returns it.
#[derive(Deserialize)]
struct List {
    id: ElementId,
    kind: ListKind,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum ListKind {
    /// A `<select>`.
    Native,
    /// An `<input>` with a `<datalist>`.
    Suggestions,
    /// A combobox, listbox or menu that the page draws itself.
    Widget,
}

impl<'a> Forms<'a> {
    /// Chooses options by value or label, and returns what was chosen.
    pub fn select(&self, target: &Target, wanted: &[String]) -> Result<Vec<String>> {
        let (control, list, values) = self.targets.act(target, |element| {
            let list: List = element.call("listFor", &[json!(wanted)])?;
            let control = element.sibling(list.id);
            // A native choice is a part of the attempt, so an option that is missing is waited for.
            let values = if list.kind == ListKind::Native {
                self.choose_native(&control, wanted)?
            } else {
                self.tab.mark_cause();
                Vec::new()
            };
            Ok((control, list, values))
        })?;
        match list.kind {
            ListKind::Native => self.verify_native(&control, &values).map(|()| values),
            ListKind::Suggestions => self
                .fill(target, &wanted.join(", ").into())
                .map(|()| wanted.to_vec()),
            ListKind::Widget => Dropdown::choose(*self, &control, wanted),
        }
    }

    /// Sets a `<select>`, and returns the values of the chosen options.
    fn choose_native(&self, select: &Element<'a>, wanted: &[String]) -> Result<Vec<String>> {
        self.keyboard
            .approval
            .check(Activation::Choice(select, wanted))?;
        self.tab.mark_cause();
        select.call("chooseNative", &[json!(wanted)])
    }

    /// Fails if the page undoes the choice, which it may do only once its server has answered.
    fn verify_native(&self, select: &Element<'a>, values: &[String]) -> Result<()> {
        self.navigation.settle()?;
        select.document.flush()?;
        if select.document.is_leaving() {
            return Ok(());
        }
        match select.call::<Vec<String>>("selectedValues", &[]) {
            Ok(now) if now != values => {
                let hint = "The page did get the choice. A list that runs an action often resets \
                     itself, so check the page before you choose again.";
                let message = format!("the page set it back to {now:?}");
                Err(Error::new(Code::ActionFailed, message)
                    .hint(hint)
                    .with_observed(now))
            }
            _ => Ok(()),
        }
    }
}
