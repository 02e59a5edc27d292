//! Unpacks the headless shell's archive, and lets nothing in it reach outside its folder.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, bail, ensure};
use zip::ZipArchive;

use crate::browser::INSTALLED_SHELL;
use crate::platform::unix::{self, Access};

/// The limit on an archive, packed or unpacked. It is far more than any browser needs.
pub const MAX_ARCHIVE_BYTES: u64 = 2 << 30;

const MAX_LINK_BYTES: u64 = 1024;

/// A symbolic link, as the frameworks of a macOS program have.
struct Link {
    path: PathBuf,
    target: PathBuf,
}

/// Unpacks an archive under `destination`, and returns the folder that holds the shell.
pub fn unpack(archive: &Path, destination: &Path) -> anyhow::Result<PathBuf> {
    let mut zip = ZipArchive::new(File::open(archive)?)?;
    let mut bytes_left = MAX_ARCHIVE_BYTES;
    let mut shell_folder = None;
    let mut links = Vec::new();
    for index in 0..zip.len() {
        let mut entry = zip.by_index(index)?;
        let path = match entry.enclosed_name() {
            Some(name) if is_plain_path(&name) => destination.join(name),
            _ => bail!("entry {index} would land outside the folder"),
        };
        let cannot_extract = || format!("cannot extract {}", path.display());
        if entry.is_dir() {
            fs::create_dir_all(&path).with_context(cannot_extract)?;
            continue;
        }
        let folder = path.parent().unwrap_or(destination);
        fs::create_dir_all(folder).with_context(cannot_extract)?;
        if entry.is_symlink() {
            let target = io::read_to_string(entry.by_ref().take(MAX_LINK_BYTES));
            let target = target.with_context(cannot_extract)?.into();
            links.push(Link { path, target });
            continue;
        }
        let is_shell = path.ends_with(INSTALLED_SHELL);
        let is_executable = is_shell || entry.unix_mode().is_some_and(|mode| mode & 0o100 != 0);
        let access = if is_executable {
            Access::Executable
        } else {
            Access::WorldReadable
        };
        bytes_left -= unix::create_file(&path, access)
            .and_then(|mut file| io::copy(&mut entry.by_ref().take(bytes_left), &mut file))
            .with_context(cannot_extract)?;
        ensure!(bytes_left > 0, "it unpacks to more than 2 GiB");
        if is_shell && shell_folder.is_none() {
            shell_folder = Some(folder.to_owned());
        }
    }
    let shell_folder = shell_folder.with_context(|| format!("it holds no {INSTALLED_SHELL}"))?;
    create_links(&links, &shell_folder)?;
    Ok(shell_folder)
}

/// Creates the links, and fails unless each leads to something in `folder`. They come after every
/// file and folder, so nothing is ever written through one.
fn create_links(links: &[Link], folder: &Path) -> anyhow::Result<()> {
    for Link { path, target } in links {
        unix::create_link(path, target)
            .with_context(|| format!("cannot extract {}", path.display()))?;
    }
    let folder = fs::canonicalize(folder)?;
    for Link { path, target } in links {
        let stays_inside = fs::canonicalize(path).is_ok_and(|real| real.starts_with(&folder));
        ensure!(
            target.is_relative() && stays_inside,
            "the link {} leads outside the folder, or to nothing",
            path.display()
        );
    }
    Ok(())
}

/// Returns true if the path is relative and has no `.` or `..` in it.
fn is_plain_path(path: &Path) -> bool {
    path.components()
        .all(|part| matches!(part, Component::Normal(_)))
}
