//! Attaching files, to an input or through the picker that a control opens.

use std::path::PathBuf;
use std::time::Duration;

use super::mouse::Tries;
use crate::cdp::protocol::DOM::SetFileInputFiles;
use crate::error::{Code, Error, Result};
use crate::page::runtime::document::{Document, Handle};
use crate::page::{Click, Page, Target};

/// How long after a settled click a picker may still open.
const PICKER_DELAY: Duration = Duration::from_secs(1);

impl<'a> Page<'a> {
    /// `files` are absolute paths. Gives the names that the page received.
    pub fn upload(&self, target: &Target, files: &[PathBuf]) -> Result<Vec<String>> {
        let mut tries = Tries::default();
        self.state().chooser = None;
        let direct = self.act(target, |element| {
            match element.call::<Option<u32>>("fileInput", &[files.len().into()])? {
                Some(id) => Ok(Some((
                    element.document.clone(),
                    element.document.handle(id)?,
                ))),
                None => element.click(Click::default(), &mut tries).map(|()| None),
            }
        })?;
        let (document, input) =
            direct.map_or_else(|| self.await_picker(target, files.len()), Ok)?;
        self.mark_cause();
        let id: u32 = document.wait(&document.send_node("watchFiles", &input, ()))?;
        let paths = files
            .iter()
            .map(|file| file.to_string_lossy().into())
            .collect();
        let attach = SetFileInputFiles {
            files: paths,
            node_id: None,
            backend_node_id: None,
            object_id: Some(input.object_id.clone()),
        };
        document.world.session.call(attach, self.deadline)?;
        let names = || {
            files
                .iter()
                .map(|file| {
                    file.file_name()
                        .unwrap_or_default()
                        .to_string_lossy()
                        .into()
                })
                .collect()
        };
        // The browser lists a folder's files in its own time.
        self.retry(|| {
            if self.is_leaving(&document) {
                return Ok(names());
            }
            let attached: Vec<String> = document.call("attachedFiles", (id,))?;
            let refused =
                || Error::new(Code::ActionFailed, "the input did not take the files").transient();
            Some(attached)
                .filter(|attached| attached.len() >= files.len())
                .ok_or_else(refused)
        })
    }

    fn await_picker(&self, target: &Target, count: usize) -> Result<(Document<'a>, Handle)> {
        if self.state().chooser.is_none() {
            self.settle()?;
        }
        let chooser = self
            .deadline
            .wait_at_most(PICKER_DELAY.min(self.deadline.remaining() / 2), || {
                self.state().chooser.take()
            })?;
        let refuse = |why: &str| {
            Error::new(Code::NotActionable, format!("{target} {why}"))
                .with_expected(target.to_string())
        };
        let chooser = chooser.ok_or_else(|| {
            refuse("is no file input, and a click on it opened no file picker")
                .hint("Try input[type=file], hidden or not.")
        })?;
        if count > 1 && !chooser.multiple {
            return Err(refuse(&format!("takes one file, not {count}")));
        }
        let document = self.document(&chooser.frame)?;
        let node = chooser.node.ok_or_else(|| {
            refuse("opens a picker that belongs to no input, which cannot be answered")
        })?;
        let input = document.resolve(node, &document.world)?;
        Ok((document, input))
    }
}
