//! What the browser reports about the input that we send.

use serde::Deserialize;
use serde_json::Value;

use crate::cdp::FrameId;

/// A file picker that the page tried to open: the parameters of `Page.fileChooserOpened`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FileChooser {
    pub frame_id: FrameId,
    /// The `<input>` that it belongs to, unless a script opened it without one.
    pub backend_node_id: Option<u32>,
    mode: String,
}

impl FileChooser {
    pub fn takes_several_files(&self) -> bool {
        self.mode == "selectMultiple"
    }
}

#[derive(Default)]
pub struct InputSignals {
    landed: bool,
    file_chooser: Option<FileChooser>,
    drag_data: Option<Value>,
}

impl InputSignals {
    /// Returns true if the click guard saw the current gesture reach its target.
    pub fn has_landed(&self) -> bool {
        self.landed
    }

    pub fn set_landed(&mut self, landed: bool) {
        self.landed = landed;
    }

    pub fn on_file_chooser(&mut self, chooser: FileChooser) {
        self.file_chooser = Some(chooser);
    }

    pub fn has_file_chooser(&self) -> bool {
        self.file_chooser.is_some()
    }

    pub fn take_file_chooser(&mut self) -> Option<FileChooser> {
        self.file_chooser.take()
    }

    /// Returns the data of the browser's own drag and drop, while one is under way.
    pub fn drag_data(&self) -> Option<&Value> {
        self.drag_data.as_ref()
    }

    pub fn set_drag_data(&mut self, data: Option<Value>) {
        self.drag_data = data;
    }
}
