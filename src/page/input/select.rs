//! Choosing options, in native selects and in widgets that are made to look like them.

use serde::Deserialize;
use serde_json::json;

use super::keys::Key;
use super::mouse::Tries;
use crate::error::{Code, Error, Result};
use crate::page::{Click, Element, Page, Target};

#[derive(Deserialize)]
struct List {
    id: u32,
    /// "native", "suggestions" (an input with a datalist) or "widget".
    kind: String,
    editable: bool,
}

#[derive(Deserialize)]
struct Choice {
    id: u32,
    label: String,
    /// Its list takes several options, so a click on a chosen one would undo it.
    toggles: bool,
    chosen: bool,
}

impl<'a> Page<'a> {
    /// Chooses options by value or label, and gives what was chosen.
    pub fn select(&self, target: &Target, wanted: &[String]) -> Result<Vec<String>> {
        let (element, list, values) = self.act(target, |element| {
            let list: List = element.call("listFor", &[])?;
            let element = element.sibling(list.id);
            if list.kind == "native" {
                self.approve_choice(&element, wanted)?;
            }
            self.mark_cause();
            let values: Vec<String> = if list.kind == "native" {
                element.call("chooseNative", &[json!(wanted)])?
            } else {
                Vec::new()
            };
            Ok((element, list, values))
        })?;
        match list.kind.as_str() {
            "native" => self.confirm_native(&element, values),
            "suggestions" => self
                .fill(target, &wanted.join(", "))
                .map(|()| wanted.to_vec()),
            _ => {
                let was_open: bool = element.call("isListOpen", &[])?;
                let close = |index: usize| !was_open && index + 1 == wanted.len();
                wanted
                    .iter()
                    .enumerate()
                    .map(|(index, one)| self.choose(&element, &list, one, close(index)))
                    .collect()
            }
        }
    }

    fn confirm_native(&self, select: &Element<'a>, values: Vec<String>) -> Result<Vec<String>> {
        let differing = || {
            self.flush(&select.document)?;
            let now = (!self.is_leaving(&select.document))
                .then(|| select.call::<Vec<String>>("selectedValues", &[]).ok());
            Ok(now.flatten().filter(|now| *now != values))
        };
        // The page may undo the choice once its server has answered.
        self.settle()?;
        let Some(now) = differing()? else {
            return Ok(values);
        };
        Err(Error::new(Code::ActionFailed, format!("the page set it back to {now:?}"))
            .hint("The page did see the choice. A menu of actions resets itself, so look before choosing again.")
            .with_observed(now))
    }

    fn choose(
        &self,
        widget: &Element<'a>,
        list: &List,
        wanted: &str,
        close: bool,
    ) -> Result<String> {
        let find = || widget.call::<Choice>("findOption", &[wanted.into()]);
        let mut tries = Tries::default();
        if !widget.call::<bool>("isListOpen", &[])? {
            self.retry(|| widget.click(Click::default(), &mut tries))?;
        }
        if list.editable && find().is_err() {
            self.settle()?;
            // Typing narrows or fetches the list. If that finds nothing, the error names what was on offer before.
            if let Err(before) = find() {
                self.retry(|| self.fill_element(widget, wanted))?;
                self.retry(|| {
                    find().map_err(|after| {
                        if after.cause == Some(crate::error::Cause::EmptyList) {
                            before.clone()
                        } else {
                            after
                        }
                    })
                })?;
            }
        }
        let choice = self.retry(|| {
            let choice = find()?;
            if !choice.chosen {
                widget
                    .sibling(choice.id)
                    .click(Click::default(), &mut tries)?;
            }
            Ok(choice)
        })?;
        // A widget that has gone has done its job, as one that opens the chosen page does.
        let took = || {
            self.is_leaving(&widget.document)
                || widget
                    .call(
                        "tookOption",
                        &[choice.id.into(), choice.label.as_str().into()],
                    )
                    .unwrap_or(true)
        };
        if !took() {
            self.settle()?;
            if !took() {
                return Err(Error::new(
                    Code::ActionFailed,
                    format!(
                        "{:?} was clicked, but the list does not show it as chosen",
                        choice.label
                    ),
                ));
            }
        }
        if close
            && widget
                .call("isStillOpen", &[choice.toggles.into()])
                .unwrap_or(false)
        {
            self.press_chord(&[Key::named("Escape", 27)])?;
        }
        self.deadline.check().map(|()| choice.label)
    }
}
