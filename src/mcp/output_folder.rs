//! The output folder of a server that was given none. A client chooses the working folder, and
//! often it is `/` or cannot be written.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::files::data_folder;

/// A folder that takes the place of `./output`.
pub struct Substitute {
    pub path: PathBuf,
    is_temporary: bool,
}

impl Substitute {
    /// Returns `None` if `folder` is fine, or if no other place is any better.
    pub fn for_default(folder: &Path) -> Option<Self> {
        let has_parent = std::env::current_dir().is_ok_and(|working| working.parent().is_some());
        if has_parent && can_write(folder) {
            return None;
        }
        if let Ok(path) = data_folder().map(|data| data.join("output"))
            && can_write(&path)
        {
            return Some(Self {
                path,
                is_temporary: false,
            });
        }
        let temporary = tempfile::Builder::new()
            .prefix("output-of-browse-")
            .permissions(fs::Permissions::from_mode(0o700))
            .tempdir();
        Some(Self {
            path: temporary.ok()?.keep(),
            is_temporary: true,
        })
    }
}

/// Removes a temporary folder that nothing was saved in. Files stay, because results name them.
impl Drop for Substitute {
    fn drop(&mut self) {
        if self.is_temporary {
            let _ = fs::remove_dir(&self.path);
        }
    }
}

/// Returns true if a file can be made in the folder, or else where the folder would be made. It
/// tries, because permissions say nothing of root or of `/proc`.
fn can_write(folder: &Path) -> bool {
    let Ok(folder) = std::path::absolute(folder) else {
        return false;
    };
    let existing = folder.ancestors().find(|place| place.exists());
    existing.is_some_and(|place| tempfile::tempfile_in(place).is_ok())
}
