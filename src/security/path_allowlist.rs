//! Limits the local files that a caller without a shell may use, such as an MCP client or a model.

use std::cell::RefCell;
use std::fs;
use std::path::{Component, Path, PathBuf};

use url::Url;

use crate::error::{Code, Error, Result, shorten};

thread_local! {
    /// The allowlist that applies to the arguments that this thread is parsing.
    static PARSER_ALLOWLIST: RefCell<PathAllowlist> = RefCell::default();
}

/// The files and folders that may be read and written. The default allows every path.
///
/// A refusal is the same whether or not the file exists, so it reveals nothing about other files.
#[derive(Clone, Debug, Default)]
pub struct PathAllowlist {
    roots: Option<Vec<PathBuf>>,
}

impl PathAllowlist {
    /// Returns an allowlist of these files and folders, and everything under them.
    pub fn around<'a>(roots: impl IntoIterator<Item = &'a PathBuf>) -> Self {
        Self {
            roots: Some(roots.into_iter().filter_map(|root| resolve(root)).collect()),
        }
    }

    /// Returns false if every path is allowed.
    pub fn is_restricted(&self) -> bool {
        self.roots.is_some()
    }

    /// Returns the real path if it is allowed. Open the returned path and not the given one, which
    /// may pass through folders that are not allowed.
    pub fn admit(&self, path: &Path) -> Result<PathBuf> {
        let Some(roots) = &self.roots else {
            return Ok(path.into());
        };
        resolve(path)
            .filter(|real| roots.iter().any(|root| real.starts_with(root)))
            .ok_or_else(|| not_allowed(path))
    }

    /// Like [`Self::admit`], but also checks everything in a folder. The browser follows symbolic
    /// links when it uploads one.
    pub fn admit_tree(&self, path: &Path) -> Result<PathBuf> {
        let real = self.admit(path)?;
        if self.is_restricted()
            && let Ok(entries) = fs::read_dir(&real)
        {
            for entry in entries.flatten() {
                let inner = entry.path();
                if inner.is_symlink() && inner.is_dir() {
                    let message = format!("{} is a link to a folder", inner.display());
                    return Err(Error::new(Code::PolicyDenied, message));
                }
                self.admit_tree(&inner)?;
            }
        }
        Ok(real)
    }

    /// Fails if opening the URL could show a file that is not allowed. `view-source:` and the
    /// browser's own pages can show any file, so only schemes that are known to be safe pass.
    pub fn check_url(&self, url: &Url) -> Result<()> {
        if !self.is_restricted() {
            return Ok(());
        }
        let refused = |reason: &str| {
            let url = shorten(url.as_str(), 200);
            Error::new(Code::PolicyDenied, format!("{url} {reason}"))
        };
        match url.scheme() {
            "http" | "https" | "data" | "blob" | "javascript" => Ok(()),
            "about" if url.path() == "blank" => Ok(()),
            "file" => {
                let path = url
                    .to_file_path()
                    .map_err(|()| refused("is not under an --allow-path"))?;
                self.admit(&path)?;
                Ok(())
            }
            _ => Err(refused(
                "is neither a web page nor a file under an --allow-path",
            )),
        }
    }

    /// Runs `parse` with this allowlist in force for [`Self::admit_parsed`]. It is passed through a
    /// thread-local because clap gives a value parser no context.
    pub fn while_parsing<T>(&self, parse: impl FnOnce() -> T) -> T {
        let outer = PARSER_ALLOWLIST.replace(self.clone());
        let parsed = parse();
        PARSER_ALLOWLIST.set(outer);
        parsed
    }

    /// Like [`Self::admit`], for a value parser that runs inside [`Self::while_parsing`].
    pub fn admit_parsed(path: &Path) -> Option<PathBuf> {
        PARSER_ALLOWLIST.with_borrow(|allowlist| allowlist.admit(path).ok())
    }
}

fn not_allowed(path: &Path) -> Error {
    let name = shorten(&path.to_string_lossy(), 200);
    Error::new(
        Code::PolicyDenied,
        format!("{name} is outside the output folder and every --allow-path"),
    )
}

/// Returns the absolute path without links or `..`, or `None` if it has a dangling link. Unlike
/// `canonicalize`, it accepts a path that does not exist yet.
fn resolve(path: &Path) -> Option<PathBuf> {
    let mut real = PathBuf::new();
    for part in std::path::absolute(path).ok()?.components() {
        if part == Component::ParentDir {
            real.pop();
        } else {
            real.push(part);
        }
        if real.is_symlink() {
            real = real.canonicalize().ok()?;
        }
    }
    Some(real)
}
