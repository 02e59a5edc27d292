//! `browse install --skills`: copies the agent skills to where agents look for them.
//!
//! Each installed skill has a manifest with the digest of every file as we wrote it. A file with
//! another digest has been edited or belongs to another tool, so it is never replaced.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use ring::digest::{SHA256, digest};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::error::{Code, Error, Result};
use crate::files::write_atomic;
use crate::http::hex;
use crate::platform::unix::Access;

const MANIFEST_FILE: &str = ".browse-installed.json";
const MANIFEST_VERSION: u32 = 1;

/// The folders in which agents look for skills.
const SKILL_FOLDERS: [&str; 2] = [".agents/skills", ".claude/skills"];

/// A skill that is built into the executable.
struct Skill {
    name: &'static str,
    /// The path and the content of each file.
    files: &'static [(&'static str, &'static str)],
}

/// Embeds the named files of a folder in `skills/`.
macro_rules! skill {
    ($name:literal: $($file:literal)*) => {
        Skill {
            name: $name,
            files: &[$(($file, include_str!(concat!("../../skills/", $name, "/", $file)))),*],
        }
    };
}

const SKILLS: [Skill; 2] = [
    skill!("agent-browser": "SKILL.md" "references/steps.md" "references/flags.md" "references/checking.md"),
    skill!("browser-profile": "SKILL.md"),
];

/// The content of [`MANIFEST_FILE`].
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Manifest {
    version: u32,
    /// The SHA-256 digest of each file, by its path.
    files: BTreeMap<String, String>,
}

/// Installs every skill under `base`, and returns the fields of the result. If a skill has to be
/// left alone, the others are still installed and the call fails.
pub fn install(base: &Path) -> Result<Value> {
    let mut installed = Vec::new();
    let mut skipped = Vec::new();
    for skills_folder in SKILL_FOLDERS {
        for skill in &SKILLS {
            let folder = base.join(skills_folder).join(skill.name);
            if skill.may_replace(&folder) {
                skill.write(&folder)?;
                installed.push(folder.display().to_string());
            } else {
                skipped.push(folder.display().to_string());
            }
        }
    }
    if !skipped.is_empty() {
        let message = format!(
            "left alone, since a file there is another tool's or has been edited: {}",
            skipped.join(", ")
        );
        return Err(Error::new(Code::IoError, message)
            .hint("Move or delete what is there, and run this again.")
            .with_installed(installed)
            .with_skipped(skipped));
    }
    Ok(json!({"summary": format!("Installed {} skills", SKILLS.len()), "installed": installed}))
}

impl Skill {
    /// Returns true if each of the skill's files in `folder` is missing, or is one that we wrote.
    fn may_replace(&self, folder: &Path) -> bool {
        let manifest: Manifest = fs::read(folder.join(MANIFEST_FILE))
            .ok()
            .and_then(|bytes| serde_json::from_slice(&bytes).ok())
            .unwrap_or_default();
        self.files.iter().all(|(name, content)| {
            let path = folder.join(name);
            match fs::read(&path) {
                Ok(found) => {
                    found == content.as_bytes()
                        || manifest.files.get(*name) == Some(&sha256(&found))
                }
                // An unreadable file, a folder or a dangling link is not ours.
                Err(_) => fs::symlink_metadata(&path).is_err(),
            }
        })
    }

    /// Writes the skill's files and its manifest into `folder`.
    fn write(&self, folder: &Path) -> Result<()> {
        let mut manifest = Manifest {
            version: MANIFEST_VERSION,
            files: BTreeMap::new(),
        };
        for (name, content) in self.files {
            write_atomic(&folder.join(name), content.as_bytes(), Access::Shared)?;
            manifest
                .files
                .insert(name.to_string(), sha256(content.as_bytes()));
        }
        let text = format!("{:#}\n", json!(manifest));
        write_atomic(&folder.join(MANIFEST_FILE), text.as_bytes(), Access::Shared)
    }
}

fn sha256(content: &[u8]) -> String {
    hex(digest(&SHA256, content).as_ref())
}
