//! The settings that a replay has to repeat.

use std::path::PathBuf;

use crate::page::{Emulation, Target};

pub struct Setup {
    pub emulation: Emulation,
    /// The files of `--init-script`.
    pub init_scripts: Vec<PathBuf>,
    /// Whether a confirm or prompt is accepted when no step has set its answer.
    pub accepts_dialogs: bool,
    /// The targets that the call waited for after it opened its URL.
    pub wait_for: Vec<Target>,
}
