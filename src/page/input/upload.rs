//! Attaches files to a file input, either directly or through the picker that a control opens.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::json;

use super::forms::Forms;
use super::mouse::Click;
use super::verdict::Attempts;
use crate::cdp::protocol::DOM::SetFileInputFiles;
use crate::error::{Code, Error, Result};
use crate::page::runtime::document::{Document, ElementId, NodeHandle};
use crate::page::target::parse::Target;

/// How long a picker may take to open once the page has settled after the click.
const PICKER_TIMEOUT: Duration = Duration::from_secs(1);

/// An `<input type=file>`, which need not be attached to its document.
struct FileInput<'a> {
    document: Document<'a>,
    node: NodeHandle,
}

impl<'a> Forms<'a> {
    /// Attaches files, given by absolute paths. Returns the names that the page received.
    pub fn upload(&self, target: &Target, files: &[PathBuf]) -> Result<Vec<String>> {
        let FileInput { document, node } = self.find_file_input(target, files.len())?;
        self.tab.mark_cause();
        let input: ElementId = document.wait(&document.send_node("watchFiles", &node, ()))?;
        let attach = SetFileInputFiles {
            files: files
                .iter()
                .map(|file| file.to_string_lossy().into())
                .collect(),
            node_id: None,
            backend_node_id: None,
            object_id: Some(node.object_id.to_string()),
        };
        document.world.session.call(attach, self.tab.deadline)?;
        // The browser lists the files of a folder in the background, so they may come late.
        self.tab.retry(|| {
            if document.is_leaving() {
                return Ok(files.iter().map(|file| file_name(file)).collect());
            }
            let attached: Vec<String> = document.call("attachedFiles", (input,))?;
            if attached.len() < files.len() {
                let message = "the input did not take the files";
                return Err(Error::new(Code::ActionFailed, message).transient());
            }
            Ok(attached)
        })
    }

    /// Returns the input that the target stands for, or else the one that a click on it opens.
    fn find_file_input(&self, target: &Target, file_count: usize) -> Result<FileInput<'a>> {
        // A picker that an earlier step opened is not this target's.
        self.tab.state().input.take_file_chooser();
        let found = self.click_for_input(target, file_count);
        for document in self.tab.documents() {
            drop(document.send_hook("endUpload"));
        }
        found
    }

    fn click_for_input(&self, target: &Target, file_count: usize) -> Result<FileInput<'a>> {
        let mut attempts = Attempts::default();
        let input = self.targets.act(target, |element| {
            let Some(id) = element.call("fileInput", &[json!(file_count)])? else {
                drop(element.document.send_hook("beginUpload"));
                self.mouse
                    .click_element(element, Click::default(), &mut attempts)?;
                return Ok(None);
            };
            let document = element.document.clone();
            Ok(Some(FileInput {
                node: document.node_handle(id)?,
                document,
            }))
        })?;
        match input {
            Some(input) => Ok(input),
            None => self.await_picker(target, file_count),
        }
    }

    /// Waits for the picker that a click on the target opens, and returns its input.
    fn await_picker(&self, target: &Target, file_count: usize) -> Result<FileInput<'a>> {
        let refusal = |reason: &str| {
            Error::new(Code::NotActionable, format!("{target} {reason}"))
                .with_expected(target.to_string())
        };
        if !self.tab.state().input.has_file_chooser() {
            self.navigation.settle()?;
        }
        let timeout = PICKER_TIMEOUT.min(self.tab.deadline.remaining() / 2);
        let take_picker = || self.tab.state().input.take_file_chooser();
        let Some(picker) = self.tab.deadline.wait_at_most(timeout, take_picker)? else {
            return Err(
                refusal("is not a file input, and a click on it opened no file picker").hint(
                    "Try the target input[type=file], which works even if the input is hidden.",
                ),
            );
        };
        if file_count > 1 && !picker.takes_several_files() {
            return Err(refusal(&format!("takes one file, not {file_count}")));
        }
        let document = self.tab.document(&picker.frame_id)?;
        let Some(node_id) = picker.backend_node_id else {
            return Err(refusal(
                "opens a picker for a folder or for saving, which cannot be answered",
            ));
        };
        Ok(FileInput {
            node: document.resolve_node(node_id, &document.world)?,
            document,
        })
    }
}

fn file_name(path: &Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into()
}
