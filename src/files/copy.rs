//! Copies folders that another process may be writing to.

use std::path::Path;
use std::{fs, io};

/// Copies a file or a folder, without links. Whatever is missing is skipped, because a running
/// browser may remove a file at any moment.
pub fn copy_if_present(from: &Path, to: &Path) -> io::Result<()> {
    match copy_entry(from, to) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(()),
        outcome => outcome,
    }
}

fn copy_entry(from: &Path, to: &Path) -> io::Result<()> {
    let metadata = fs::symlink_metadata(from)?;
    if metadata.is_dir() {
        fs::create_dir_all(to)?;
        for entry in fs::read_dir(from)?.flatten() {
            copy_if_present(&entry.path(), &to.join(entry.file_name()))?;
        }
    } else if metadata.is_file() {
        fs::copy(from, to)?;
    }
    Ok(())
}
