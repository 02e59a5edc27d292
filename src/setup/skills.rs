//! `browse install --skills`.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use ring::digest::{SHA256, digest};
use serde_json::{Value, json};

use crate::error::{Code, Error, Result};
use crate::files::write_atomic;
use crate::platform::unix::Access;

/// Beside a skill: the digest of each file as we wrote it. A file that differs has been edited, and is not ours to replace.
const FAILURE_SNAPSHOT_CHARS: &str = ".browse-installed.json";

macro_rules! skill {
    ($name:literal: $($file:literal)*) => {
        ($name, &[$(($file, include_str!(concat!("../../skills/", $name, "/", $file)))),*])
    };
}

const SKILLS: [(&str, &[(&str, &str)]); 2] = [
    skill!("agent-browser": "SKILL.md" "references/steps.md" "references/flags.md"),
    skill!("browser-profile": "SKILL.md"),
];

fn fingerprint(content: &[u8]) -> String {
    digest(&SHA256, content)
        .as_ref()
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

pub fn install(base: &Path) -> Result<Value> {
    let (mut installed, mut skipped) = (Vec::new(), Vec::new());
    for client in [".agents/skills", ".claude/skills"] {
        for (name, files) in SKILLS {
            let folder = base.join(client).join(name);
            let list = if install_one(&folder, files)? {
                &mut installed
            } else {
                &mut skipped
            };
            list.push(folder.display().to_string());
        }
    }
    if !skipped.is_empty() {
        let message = format!(
            "left alone, since a file there is another tool's or has been edited: {}",
            skipped.join(", ")
        );
        let error = Error::new(Code::IoError, message)
            .hint("Move or delete what is there, and run this again.");
        return Err(error.with_installed(installed).with_skipped(skipped));
    }
    Ok(json!({"summary": format!("Installed {} skills", SKILLS.len()), "installed": installed}))
}

/// All of a skill or none of it. False: something there is not ours.
fn install_one(folder: &Path, files: &[(&str, &str)]) -> Result<bool> {
    let receipt = fs::read(folder.join(FAILURE_SNAPSHOT_CHARS))
        .ok()
        .and_then(|bytes| serde_json::from_slice::<Value>(&bytes).ok())
        .unwrap_or_default();
    let replaceable = |(name, content): &(&str, &str)| match fs::read(folder.join(name)) {
        Ok(found) => found == content.as_bytes() || receipt["files"][name] == fingerprint(&found),
        Err(_) => fs::symlink_metadata(folder.join(name)).is_err(),
    };
    if !files.iter().all(replaceable) {
        return Ok(false);
    }
    for (name, content) in files {
        write_atomic(&folder.join(name), content.as_bytes(), Access::Shared)?;
    }
    let digests: BTreeMap<_, _> = files
        .iter()
        .map(|(name, content)| (name, fingerprint(content.as_bytes())))
        .collect();
    write_atomic(
        &folder.join(FAILURE_SNAPSHOT_CHARS),
        format!("{:#}\n", json!({"version": 1, "files": digests})).as_bytes(),
        Access::Shared,
    )
    .map(|()| true)
}
