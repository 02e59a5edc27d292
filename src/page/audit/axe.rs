//! Finds axe-core, and loads it into our isolated world, where the page can neither see nor block it.

use std::env;
use std::path::{Path, PathBuf};

use crate::cdp::commands::Evaluate;
use crate::error::{Code, Error, Result};
use crate::files::read_text;
use crate::page::runtime::document::Document;

const INSTALL_HINT: &str = "audit needs axe-core 4.3 or later: run `npm install --save-dev \
    axe-core` in this folder, or `npm install --global axe-core`.";

/// The places in a `node_modules` folder where the script may be. The last two are for a project
/// that has axe-core only as a dependency of another package.
const PLACES: [&str; 3] = [
    "axe-core/axe.min.js",
    "@axe-core/playwright/node_modules/axe-core/axe.min.js",
    ".pnpm/node_modules/axe-core/axe.min.js",
];

pub struct Axe {
    path: PathBuf,
    source: String,
}

impl Axe {
    /// Reads the axe-core of the working folder's project, or else one that is installed globally.
    pub fn find() -> Result<Self> {
        let path = package_folders()
            .iter()
            .flat_map(|folder| PLACES.map(|place| folder.join(place)))
            .find(|path| path.is_file())
            .ok_or_else(|| {
                Error::new(Code::ScriptError, "axe-core is not installed").hint(INSTALL_HINT)
            })?;
        let source = read_text(&path)?;
        Ok(Self { path, source })
    }

    /// Gives a document the script, unless it has it from an earlier audit.
    pub fn load_into(&self, document: &Document<'_>) -> Result<()> {
        if document.call("hasAxe", ())? {
            return Ok(());
        }
        document.world.session.post(Evaluate {
            silent: Some(true),
            ..document.world.evaluate(self.source.as_str())
        });
        if document.call("hasAxe", ())? {
            return Ok(());
        }
        let message = format!("{} is damaged or too old", self.path.display());
        Err(Error::new(Code::ScriptError, message).hint(INSTALL_HINT))
    }
}

/// Returns the folders in which Node.js would look for a package, and then npm's global ones.
fn package_folders() -> Vec<PathBuf> {
    let mut folders = Vec::new();
    if let Ok(working_folder) = env::current_dir() {
        let projects = working_folder.ancestors();
        folders.extend(projects.map(|project| project.join("node_modules")));
    }
    folders.extend(paths_in("NODE_PATH"));
    let mut prefixes = paths_in("NPM_CONFIG_PREFIX");
    prefixes.extend(node_prefix());
    // Debian's and Homebrew's npm install here, and not beside Node.js.
    prefixes.extend(["/usr/local".into(), "/opt/homebrew".into()]);
    folders.extend(prefixes.iter().map(|it| it.join("lib/node_modules")));
    folders
}

/// Returns the folder that holds `bin/node`.
fn node_prefix() -> Option<PathBuf> {
    let node = paths_in("PATH")
        .iter()
        .find_map(|folder| folder.join("node").canonicalize().ok())?;
    node.ancestors().nth(2).map(Path::to_owned)
}

fn paths_in(variable: &str) -> Vec<PathBuf> {
    env::var_os(variable).map_or_else(Vec::new, |paths| env::split_paths(&paths).collect())
}
