//! Chooses options, in a native `<select>` or in a widget that works like one.

use serde::Deserialize;
use serde_json::json;

use super::approval::Activation;
use super::forms::Forms;
use super::keys::Key;
use super::mouse::Click;
use super::verdict::Attempts;
use crate::error::{Cause, Code, Error, Result};
use crate::page::runtime::document::ElementId;
use crate::page::target::element::Element;
use crate::page::target::parse::Target;

/// The control that a target stands for, as `listFor` returns it.
#[derive(Deserialize)]
struct List {
    id: ElementId,
    kind: ListKind,
    /// The control is a text field, so typing narrows its options.
    editable: bool,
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

/// An option of a widget, as `findOption` returns it.
#[derive(Deserialize)]
struct WidgetOption {
    id: ElementId,
    label: String,
    /// Its list takes several options, so a click on a chosen one would undo the choice.
    toggles: bool,
    chosen: bool,
}

impl<'a> Forms<'a> {
    /// Chooses options by value or label, and returns what was chosen.
    pub fn select(&self, target: &Target, wanted: &[String]) -> Result<Vec<String>> {
        let (control, list, values) = self.targets.act(target, |element| {
            let list: List = element.call("listFor", &[])?;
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
            ListKind::Widget => self.choose_in_widget(&control, &list, wanted),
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
                let hint = "The page did see the choice. A menu of actions resets itself, so look \
                            before choosing again.";
                let message = format!("the page set it back to {now:?}");
                Err(Error::new(Code::ActionFailed, message)
                    .hint(hint)
                    .with_observed(now))
            }
            _ => Ok(()),
        }
    }

    /// Clicks each wanted option of a widget, and returns their labels. A list that was closed
    /// before is closed again.
    fn choose_in_widget(
        &self,
        widget: &Element<'a>,
        list: &List,
        wanted: &[String],
    ) -> Result<Vec<String>> {
        let was_open: bool = widget.call("isListOpen", &[])?;
        let mut labels = Vec::new();
        for (index, name) in wanted.iter().enumerate() {
            let mut attempts = Attempts::default();
            self.open_list(widget, &mut attempts)?;
            if list.editable {
                self.search_list(widget, name)?;
            }
            let option = self.click_option(widget, name, &mut attempts)?;
            self.verify_option(widget, &option)?;
            if !was_open && index + 1 == wanted.len() {
                self.close_list(widget, &option)?;
            }
            self.tab.deadline.check()?;
            labels.push(option.label);
        }
        Ok(labels)
    }

    fn open_list(&self, widget: &Element<'a>, attempts: &mut Attempts) -> Result<()> {
        if widget.call("isListOpen", &[])? {
            return Ok(());
        }
        self.tab
            .retry(|| self.mouse.click_element(widget, Click::default(), attempts))
    }

    /// Enters the name of an option that the list does not offer, to narrow the list or fetch it.
    fn search_list(&self, widget: &Element<'a>, name: &str) -> Result<()> {
        if find_option(widget, name).is_ok() {
            return Ok(());
        }
        self.navigation.settle()?;
        let Err(before_search) = find_option(widget, name) else {
            return Ok(());
        };
        self.tab.retry(|| self.fill_unverified(widget, name))?;
        self.tab.retry(|| match find_option(widget, name) {
            // The earlier error is the more useful one, since it lists the options on offer.
            Err(error) if error.cause == Some(Cause::EmptyList) => Err(before_search.clone()),
            outcome => outcome.map(drop),
        })
    }

    /// Waits for an option, and clicks it unless it is chosen already.
    fn click_option(
        &self,
        widget: &Element<'a>,
        name: &str,
        attempts: &mut Attempts,
    ) -> Result<WidgetOption> {
        self.tab.retry(|| {
            let option = find_option(widget, name)?;
            if !option.chosen {
                self.mouse
                    .click_element(&widget.sibling(option.id), Click::default(), attempts)?;
            }
            Ok(option)
        })
    }

    /// Fails unless the widget shows the option as chosen, at once or when the page has settled.
    fn verify_option(&self, widget: &Element<'a>, option: &WidgetOption) -> Result<()> {
        // A widget that has gone counts as having taken it, such as one that opens the chosen page.
        let took_option = || {
            widget.document.is_leaving()
                || widget
                    .call("tookOption", &[json!(option.id), json!(option.label)])
                    .unwrap_or(true)
        };
        if took_option() {
            return Ok(());
        }
        self.navigation.settle()?;
        if took_option() {
            return Ok(());
        }
        let label = &option.label;
        let message = format!("{label:?} was clicked, but the list does not show it as chosen");
        Err(Error::new(Code::ActionFailed, message))
    }

    fn close_list(&self, widget: &Element<'a>, last_choice: &WidgetOption) -> Result<()> {
        if widget
            .call("isStillOpen", &[json!(last_choice.toggles)])
            .unwrap_or(false)
        {
            self.keyboard.press_keys(&[Key::named("Escape", 27)])?;
        }
        Ok(())
    }
}

/// Finds an option of a widget's open list by its value or label.
fn find_option(widget: &Element<'_>, name: &str) -> Result<WidgetOption> {
    widget.call("findOption", &[json!(name)])
}
