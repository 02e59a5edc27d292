//! The output folder. Every write is atomic, and a generated name never replaces a file.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::error::{Error, Result};
use crate::platform::unix::Access;
use crate::security::{Mask, PathAllowlist};

#[derive(Clone, Debug)]
pub struct Output {
    folder: PathBuf,
    mask: Mask,
    allowlist: PathAllowlist,
}

impl Output {
    pub fn new(folder: PathBuf, mask: Mask) -> Self {
        Self {
            folder,
            mask,
            allowlist: PathAllowlist::default(),
        }
    }

    /// The same folder, with every name that is read or written held to a fence.
    pub fn restricted_to(&self, allowlist: PathAllowlist) -> Self {
        Self {
            allowlist,
            ..self.clone()
        }
    }

    pub fn allowlist(&self) -> &PathAllowlist {
        &self.allowlist
    }

    /// Where a file of the caller's name would be written.
    pub fn place(&self, name: &Path) -> Result<PathBuf> {
        self.allowlist.admit(&self.folder.join(name))
    }

    /// What is kept out of text, on its way to a file or to the caller.
    pub fn mask(&self) -> &Mask {
        &self.mask
    }

    /// Like `save`, with secrets masked.
    pub fn save_text(
        &self,
        name: Option<&Path>,
        kind: &str,
        extension: &str,
        text: &str,
    ) -> Result<PathBuf> {
        self.save(name, kind, extension, self.mask.text(text).as_bytes())
    }

    /// Fails now, before any work is done, if the folder cannot take files.
    pub fn prepare(&self) -> Result<()> {
        draft(&self.folder, Access::Shared, io::empty())
            .map(drop)
            .map_err(unwritable)
    }

    /// Writes under the caller's name, or under a generated one such as `browser_scrape_20250123T143005.json`.
    pub fn save(
        &self,
        name: Option<&Path>,
        kind: &str,
        extension: &str,
        content: &[u8],
    ) -> Result<PathBuf> {
        match name {
            Some(name) => self.save_as(name, content, Access::Shared),
            None => self.save_new(
                &format!(
                    "browser_{kind}_{}.{extension}",
                    chrono::Local::now().format("%Y%m%dT%H%M%S")
                ),
                content,
            ),
        }
    }

    /// Writes under the caller's name. A relative one lands in the folder.
    pub fn save_as(&self, name: &Path, content: &[u8], access: Access) -> Result<PathBuf> {
        let path = self.place(name)?;
        write_atomic(&path, content, access).map_err(unwritable)?;
        Ok(path)
    }

    /// Takes in a download under the name that a page suggested, which cannot leave the folder.
    pub fn adopt(&self, source: &Path, suggested: &str) -> Result<PathBuf> {
        let content =
            File::open(source).map_err(|cause| Error::io("read the download", source, cause))?;
        let path = self.save_new(&plain_name(suggested), content)?;
        let _ = fs::remove_file(source);
        Ok(path)
    }

    /// A file to read: a relative name is sought in the working folder, then in this one.
    pub fn locate(&self, name: &Path) -> Result<PathBuf> {
        let places =
            [name.to_owned(), self.folder.join(name)].map(|path| self.allowlist.admit_tree(&path));
        let found = places.iter().flatten().find(|path| path.exists()).cloned();
        if let (None, [Err(refusal), _]) = (&found, places) {
            return Err(refusal);
        }
        let path = found.ok_or_else(|| {
            Error::io(
                "read",
                name,
                "no such file in the working folder or the output folder",
            )
        })?;
        std::path::absolute(&path).map_err(|cause| Error::io("read", &path, cause))
    }

    fn save_new(&self, name: &str, content: impl Read) -> Result<PathBuf> {
        let mut file = draft(&self.folder, Access::Shared, content).map_err(unwritable)?;
        let (stem, extension) =
            name.split_at(name.rfind('.').filter(|dot| *dot > 0).unwrap_or(name.len()));
        let mut path = self.folder.join(name);
        for number in 2.. {
            match file.persist_noclobber(&path) {
                Ok(_) => break,
                Err(taken) if taken.error.kind() == ErrorKind::AlreadyExists => file = taken.file,
                Err(failed) => return Err(unwritable(Error::io("write", &path, failed.error))),
            }
            path = self.folder.join(format!("{stem}-{number}{extension}"));
        }
        Ok(path)
    }
}

/// Replaces a file so that a reader sees the old content or the new, never a part.
pub fn write_atomic(path: &Path, content: &[u8], access: Access) -> Result<()> {
    // A device or a pipe, such as /dev/null, is written to and not replaced.
    if fs::metadata(path).is_ok_and(|found| !found.is_file()) {
        return fs::write(path, content).map_err(|cause| Error::io("write", path, cause));
    }
    let folder = path
        .parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."));
    draft(folder, access, content)?
        .persist(path)
        .map(drop)
        .map_err(|failed| Error::io("write", path, failed.error))
}

fn draft(folder: &Path, access: Access, mut content: impl Read) -> Result<NamedTempFile> {
    let mut write = || {
        fs::create_dir_all(folder)?;
        let mut file = tempfile::Builder::new()
            .prefix(".browse-")
            .permissions(access.permissions())
            .tempfile_in(folder)?;
        io::copy(&mut content, file.as_file_mut())?;
        // What is private is a login, which has to outlast a power cut.
        if access == Access::Private {
            file.as_file().sync_all()?;
        }
        io::Result::Ok(file)
    };
    write().map_err(|cause| Error::io("write in", folder, cause))
}

fn unwritable(error: Error) -> Error {
    error.hint("Choose another folder with --output-dir, or make room in this one.")
}

/// One visible file name, whatever the page suggested.
fn plain_name(suggested: &str) -> String {
    let name = suggested
        .rsplit(['/', '\\'])
        .next()
        .unwrap_or_default()
        .replace(char::is_control, "_");
    let mut name = name.trim().trim_start_matches(['.', '-']);
    while name.len() > 200 {
        name = &name[name.chars().next().map_or(0, char::len_utf8)..];
    }
    if name.is_empty() {
        "download".into()
    } else {
        name.into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_suggested_name_is_one_visible_file() {
        for (suggested, name) in [
            ("../../x.csv", "x.csv"),
            ("..", "download"),
            ("a\\b\n.txt", "b_.txt"),
            (".bashrc", "bashrc"),
        ] {
            assert_eq!(plain_name(suggested), name);
        }
    }

    #[test]
    fn a_generated_name_never_replaces_a_file() {
        let folder = tempfile::tempdir().unwrap();
        let output = Output::new(folder.path().into(), Mask::default());
        let paths = ["one", "two"].map(|text| output.save_new("a.txt", text.as_bytes()).unwrap());
        assert_eq!(
            paths
                .each_ref()
                .map(|path| fs::read_to_string(path).unwrap()),
            ["one", "two"]
        );
        assert!(paths[1].ends_with("a-2.txt"));
    }
}
