//! Which local files a caller without a shell may use.

use std::cell::RefCell;
use std::fs;
use std::path::{Component, Path, PathBuf};

use url::Url;

use crate::error::{Code, Error, Result, shorten};

thread_local! {
    static PARSING: RefCell<PathAllowlist> = RefCell::default();
}

/// The default is no fence at all. A refusal is the same whether or not the file exists.
#[derive(Clone, Debug, Default)]
pub struct PathAllowlist {
    roots: Option<Vec<PathBuf>>,
}

impl PathAllowlist {
    /// Admits these files and folders, and what lies under them.
    pub fn around<'a>(roots: impl IntoIterator<Item = &'a PathBuf>) -> Self {
        Self {
            roots: Some(roots.into_iter().filter_map(|root| resolve(root)).collect()),
        }
    }

    pub fn is_restricted(&self) -> bool {
        self.roots.is_some()
    }

    /// Where a path leads, if that is inside. Use the answer: the path as given may pass through folders that are not.
    pub fn admit(&self, path: &Path) -> Result<PathBuf> {
        let Some(roots) = &self.roots else {
            return Ok(path.into());
        };
        resolve(path)
            .filter(|real| roots.iter().any(|root| real.starts_with(root)))
            .ok_or_else(|| outside(path))
    }

    /// Like `admit`, and for a folder also checks the links in it, which the browser would follow.
    pub fn admit_tree(&self, path: &Path) -> Result<PathBuf> {
        let real = self.admit(path)?;
        for entry in self
            .is_restricted()
            .then(|| fs::read_dir(&real))
            .into_iter()
            .flatten()
            .flatten()
            .flatten()
        {
            let inner = entry.path();
            if inner.is_symlink() && inner.is_dir() {
                return Err(Error::new(
                    Code::PolicyDenied,
                    format!("{} is a link to a folder", inner.display()),
                ));
            }
            self.admit_tree(&inner)?;
        }
        Ok(real)
    }

    /// `view-source:` and the browser's own pages can show any file, so only the schemes that cannot are let through.
    pub fn check_url(&self, url: &Url) -> Result<()> {
        let refused = |why: &str| {
            Error::new(
                Code::PolicyDenied,
                format!("{} {why}", shorten(url.as_str(), 200)),
            )
        };
        match url.scheme() {
            _ if !self.is_restricted() => Ok(()),
            "http" | "https" | "data" | "blob" | "javascript" => Ok(()),
            "about" if url.path() == "blank" => Ok(()),
            "file" => self
                .admit(
                    &url.to_file_path()
                        .map_err(|()| refused("is not under an --allow-path"))?,
                )
                .map(drop),
            _ => Err(refused(
                "is neither a web page nor a file under an --allow-path",
            )),
        }
    }

    /// Keeps the parsers that `parse` calls from looking outside. clap gives a value's parser no context, so it is the thread's.
    pub fn while_parsing<T>(&self, parse: impl FnOnce() -> T) -> T {
        let outer = PARSING.replace(self.clone());
        let parsed = parse();
        PARSING.set(outer);
        parsed
    }

    /// `admit`, for a value's parser.
    pub fn admit_parsed(path: &Path) -> Option<PathBuf> {
        PARSING.with_borrow(|allowlist| allowlist.admit(path).ok())
    }
}

fn outside(path: &Path) -> Error {
    let name = shorten(&path.to_string_lossy(), 200);
    Error::new(
        Code::PolicyDenied,
        format!("{name} is outside the output folder and every --allow-path"),
    )
}

/// The path without links or `..`, even if its end does not exist yet. `None` for a link that leads nowhere.
fn resolve(path: &Path) -> Option<PathBuf> {
    let mut real = PathBuf::new();
    for part in std::path::absolute(path).ok()?.components() {
        match part {
            Component::ParentDir => drop(real.pop()),
            part => real.push(part),
        }
        if real.is_symlink() {
            real = real.canonicalize().ok()?;
        }
    }
    Some(real)
}
