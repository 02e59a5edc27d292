//! Taps an element with a finger.

use serde_json::json;

use super::aim::{Aim, AimOptions, Gesture};
use super::mouse::Mouse;
use super::verdict::{Attempts, Verdict};
use crate::error::{Code, Error, Result};
use crate::page::runtime::document::Document;
use crate::page::target::parse::Target;

impl<'a> Mouse<'a> {
    pub fn tap(&self, target: &Target) -> Result<()> {
        let mut attempts = Attempts::default();
        self.targets.act(target, |element| {
            let options = AimOptions {
                require_enabled: true,
                wait_until_stable: attempts.any_failed(),
                ..AimOptions::default()
            };
            let aim = Aim::at(element, options)?;
            // An iframe's events go to its content, so a guard on the element would see none.
            if element.child_frame().is_some() {
                self.tab.mark_cause();
                return self.pointer.touch(aim.point).map_err(Error::permanent);
            }
            element.call::<()>("watchTap", &[json!(aim.point_in_document)])?;
            let mut strayed_to = None;
            let verdict = aim.send_guarded(Gesture::Press, || {
                self.pointer.touch(aim.point)?;
                strayed_to = self.finish_tap(&element.document)?;
                Ok(())
            })?;
            match strayed_to {
                Some(other) if verdict == Verdict::Landed => {
                    let message = format!(
                        "the touch reached it, but the click would have gone to {other}, and was \
                         cancelled"
                    );
                    Err(Error::new(Code::ActionFailed, message).hint(
                        "The touch alone may have had an effect. Look at the page, or click.",
                    ))
                }
                _ => attempts.judge(verdict),
            }
        })?;
        self.warn_of_file_picker(target);
        Ok(())
    }

    /// Waits for the click that follows a touch. Describes the element that it was kept from, if it
    /// missed the target. A document that the tap has made leave may never answer.
    fn finish_tap(&self, document: &Document<'a>) -> Result<Option<String>> {
        let reply = document.send::<Option<String>>("finishTap", ());
        self.tab.deadline.wait(|| match reply.poll() {
            Some(answer) => Some(answer.unwrap_or_default()),
            None => document.is_leaving().then_some(None),
        })
    }
}
