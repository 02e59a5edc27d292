//! `browse install`: installs the headless shell, or the agent skills.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Context;
use serde_json::{Value, json};

use super::doctor::try_browser;
use super::shell_download::{self, Release};
use super::skills;
use crate::browser::{INSTALLED_SHELL, Launch, browsers_folder};
use crate::config::Settings;
use crate::deadline::Deadline;
use crate::error::{Code, Error, Result};
use crate::files::TempFolder;
use crate::platform::unix;

#[derive(Debug, clap::Args)]
pub struct Install {
    /// Install the agent skills into .agents/skills and .claude/skills, and no browser
    #[arg(long)]
    skills: bool,
    /// With --skills: into the home folder, not the working folder
    #[arg(long, requires = "skills")]
    global: bool,
    /// Where the list of versions is
    #[arg(
        long,
        value_name = "URL",
        env = "BROWSE_INSTALL_URL",
        hide_env_values = true,
        default_value = "https://googlechromelabs.github.io/chrome-for-testing"
    )]
    from: String,
}

impl Install {
    /// Installs what the arguments ask for, and returns the fields of the result.
    pub fn run(&self, settings: &Settings, deadline: &Deadline) -> Result<Value> {
        let outcome = if self.skills {
            self.install_skills()
        } else {
            self.install_shell(settings, deadline)
        };
        outcome.map_err(|error| Error::from_anyhow(Code::IoError, error))
    }

    fn install_skills(&self) -> anyhow::Result<Value> {
        let base = if self.global {
            etcetera::home_dir().context("cannot find the home folder")?
        } else {
            PathBuf::new()
        };
        Ok(skills::install(&base)?)
    }

    fn install_shell(&self, settings: &Settings, deadline: &Deadline) -> anyhow::Result<Value> {
        let release = shell_download::latest_release(&self.from, deadline)?;
        let version = &release.version;
        let browsers = browsers_folder()?;
        let program = browsers.join(version).join(INSTALLED_SHELL);
        let status = if unix::is_executable(&program) {
            "was installed already"
        } else {
            install_release(&release, &browsers, deadline)?;
            "is now installed"
        };
        let installed = format!("The headless shell {version} {status}");
        let mut fields = json!({"version": version, "path": program});
        let launch = Launch {
            headed: false,
            ..settings.launch()
        };
        let only_the_shell = Launch {
            path: Some(program),
            ..launch.clone()
        };
        let Err(failure) = try_browser(&only_the_shell, settings, deadline) else {
            fields["summary"] = format!("{installed}, and it starts.").into();
            return Ok(fields);
        };
        // The shell is kept either way, because it will start once the hint has been followed.
        deadline.check()?;
        let Ok((other, _)) = try_browser(&launch, settings, deadline) else {
            let context = format!("the headless shell {version} {status}, but does not start");
            return Err(failure.context(context).into());
        };
        let other = other.program().display();
        fields["summary"] = format!("{installed}, but does not start. Calls use {other}.").into();
        fields["warnings"] =
            Vec::from_iter([Some(failure.message), failure.hint].into_iter().flatten()).into();
        Ok(fields)
    }
}

/// Downloads a release into a folder in `browsers` that is named after its version. It is unpacked
/// in a temporary folder and then renamed, so the folder appears whole or not at all.
fn install_release(release: &Release, browsers: &Path, deadline: &Deadline) -> anyhow::Result<()> {
    unix::create_private_folder(browsers)
        .with_context(|| format!("cannot create {}", browsers.display()))?;
    let staging = TempFolder::aside(browsers)?;
    let unpacked = shell_download::fetch(release, staging.path(), deadline)?;

    let folder = browsers.join(&release.version);
    // Another install may finish the same version at any moment.
    let is_installed = || unix::is_executable(&folder.join(INSTALLED_SHELL));
    if is_installed() {
        return Ok(());
    }
    // If the folder exists it has no browser in it, so it is removed along with `staging`.
    let _ = fs::rename(&folder, staging.path().join("broken"));
    match fs::rename(unpacked, &folder) {
        Err(_) if is_installed() => Ok(()),
        outcome => outcome.with_context(|| format!("cannot create {}", folder.display())),
    }
}
