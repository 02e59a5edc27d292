//! The output folder. Every write is atomic, and a generated name never replaces a file.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::error::{Error, Result};
use crate::platform::unix::Access;
use crate::security::{Mask, PathAllowlist};

/// The longest name of a saved download. File systems allow 255 bytes, and a number may be added.
const MAX_NAME_BYTES: usize = 200;

/// The folder that a call writes its files to, with the rules for what may be written.
#[derive(Clone, Debug)]
pub struct Output {
    folder: PathBuf,
    mask: Mask,
    allowlist: PathAllowlist,
    /// What is added to the names that the caller gives, before their extension.
    suffix: String,
}

impl Output {
    pub fn new(folder: PathBuf, mask: Mask) -> Self {
        Self {
            folder,
            mask,
            allowlist: PathAllowlist::default(),
            suffix: String::new(),
        }
    }

    /// Returns the same folder, but refusing to read or write any path outside `allowlist`.
    pub fn restricted_to(&self, allowlist: PathAllowlist) -> Self {
        Self {
            allowlist,
            ..self.clone()
        }
    }

    /// Returns the same folder, but writing `a.png` as `a-SUFFIX.png`. The pages of a list would
    /// otherwise overwrite each other's files.
    pub fn with_suffix(&self, suffix: &str) -> Self {
        Self {
            suffix: format!("-{suffix}"),
            ..self.clone()
        }
    }

    pub fn allowlist(&self) -> &PathAllowlist {
        &self.allowlist
    }

    /// Returns the path at which a file with the caller's name would be written.
    pub fn place(&self, name: &Path) -> Result<PathBuf> {
        let mut path = self.folder.join(name);
        if !self.suffix.is_empty() {
            let file = path.file_name().unwrap_or_default().to_string_lossy();
            let (stem, extension) = split_extension(&file);
            path = path.with_file_name(format!("{stem}{}{extension}", self.suffix));
        }
        let path = self.allowlist.admit(&path)?;
        self.mask.keep(&path.to_string_lossy());
        Ok(path)
    }

    /// Returns the secrets to hide in text that goes to a file or to the caller.
    pub fn mask(&self) -> &Mask {
        &self.mask
    }

    /// Like [`Self::save`], with secrets masked.
    pub fn save_text(
        &self,
        name: Option<&Path>,
        kind: &str,
        extension: &str,
        text: &str,
    ) -> Result<PathBuf> {
        self.save(name, kind, extension, self.mask.text(text).as_bytes())
    }

    /// Creates the folder and checks that it can be written, so that a call fails before its work.
    pub fn prepare(&self) -> Result<()> {
        write_temporary(&self.folder, Access::Shared, io::empty()).map_err(with_output_hint)?;
        Ok(())
    }

    /// Writes a file and returns its path. Without a `name` it gets a generated one, such as
    /// `browser_scrape_20250123T143005.json` for the `kind` "scrape".
    pub fn save(
        &self,
        name: Option<&Path>,
        kind: &str,
        extension: &str,
        content: &[u8],
    ) -> Result<PathBuf> {
        if let Some(name) = name {
            return self.save_as(name, content, Access::Shared);
        }
        let time = chrono::Local::now().format("%Y%m%dT%H%M%S");
        self.save_new(&format!("browser_{kind}_{time}.{extension}"), content)
    }

    /// Writes a file under the caller's name. A relative name is taken from the output folder.
    pub fn save_as(&self, name: &Path, content: &[u8], access: Access) -> Result<PathBuf> {
        let path = self.place(name)?;
        write_atomic(&path, content, access).map_err(with_output_hint)?;
        Ok(path)
    }

    /// Moves a download into the folder, under a safe form of the name that the page suggested.
    /// A secret is left out of the name, since results show the path as it is.
    pub fn adopt(&self, source: &Path, suggested: &str) -> Result<PathBuf> {
        let content =
            File::open(source).map_err(|cause| Error::io("read the download", source, cause))?;
        let name = self.mask.replace(suggested, |_| Some("_".into()));
        let path = self.save_new(&safe_file_name(&name), content)?;
        let _ = fs::remove_file(source);
        Ok(path)
    }

    /// Returns the absolute path of a file to read. A relative name is looked up in the working
    /// folder first, then in the output folder.
    pub fn locate(&self, name: &Path) -> Result<PathBuf> {
        let in_working_folder = self.allowlist.admit_tree(name);
        let in_output_folder = self.allowlist.admit_tree(&self.folder.join(name));
        for path in [&in_working_folder, &in_output_folder]
            .into_iter()
            .flatten()
        {
            if path.exists() {
                return std::path::absolute(path).map_err(|cause| Error::io("read", path, cause));
            }
        }
        // A path that is not allowed is reported as that, and not as missing.
        in_working_folder?;
        Err(Error::io(
            "read",
            name,
            "no such file in the working folder or the output folder",
        ))
    }

    /// Writes a new file. If the name is taken, a number is added to it, as in `a-2.txt`.
    fn save_new(&self, name: &str, content: impl Read) -> Result<PathBuf> {
        let mut file =
            write_temporary(&self.folder, Access::Shared, content).map_err(with_output_hint)?;
        let (stem, extension) = split_extension(name);
        let mut path = self.folder.join(name);
        for number in 2.. {
            match file.persist_noclobber(&path) {
                Ok(_) => break,
                Err(taken) if taken.error.kind() == ErrorKind::AlreadyExists => file = taken.file,
                Err(failed) => {
                    return Err(with_output_hint(Error::io("write", &path, failed.error)));
                }
            }
            path = self.folder.join(format!("{stem}-{number}{extension}"));
        }
        self.mask.keep(&path.to_string_lossy());
        Ok(path)
    }
}

/// Splits a file's name before the dot of its extension.
fn split_extension(name: &str) -> (&str, &str) {
    name.split_at(name.rfind('.').filter(|dot| *dot > 0).unwrap_or(name.len()))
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
    write_temporary(folder, access, content)?
        .persist(path)
        .map_err(|failed| Error::io("write", path, failed.error))?;
    Ok(())
}

/// Writes the content to a hidden file in `folder`, ready to be renamed into place.
fn write_temporary(folder: &Path, access: Access, mut content: impl Read) -> Result<NamedTempFile> {
    let mut write = || {
        fs::create_dir_all(folder)?;
        let mut file = tempfile::Builder::new()
            .prefix(".browse-")
            .permissions(access.permissions())
            .tempfile_in(folder)?;
        io::copy(&mut content, file.as_file_mut())?;
        // Private files hold logins, which must survive a power cut.
        if access == Access::Private {
            file.as_file().sync_all()?;
        }
        io::Result::Ok(file)
    };
    write().map_err(|cause| Error::io("write in", folder, cause))
}

fn with_output_hint(error: Error) -> Error {
    error.hint("Choose another folder with --output-dir, or make room in this one.")
}

/// Returns a page's suggested name as a single file name that is not hidden, does not look like an
/// option, and is not too long. A long name loses its start, so that the extension stays.
fn safe_file_name(suggested: &str) -> String {
    let name = suggested
        .rsplit(['/', '\\'])
        .next()
        .unwrap_or_default()
        .replace(char::is_control, "_");
    let mut name = name.trim().trim_start_matches(['.', '-']);
    while name.len() > MAX_NAME_BYTES {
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
            assert_eq!(safe_file_name(suggested), name);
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
