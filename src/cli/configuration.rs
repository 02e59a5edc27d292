//! The settings and secrets that a call runs with.

use clap::ArgMatches;

use crate::commands::Secrets;
use crate::config::layers::{Layers, SettingSource};
use crate::config::{Flags, Settings};
use crate::error::{Error, Result};
use crate::security::Mask;

/// Everything that the command line, the environment and the config files give a call.
pub struct Configuration {
    pub settings: Settings,
    /// Where each setting came from.
    pub layers: Layers,
    /// The settings as words, for a session's daemon.
    pub flags: Flags,
    pub secrets: Secrets,
    pub mask: Mask,
}

impl Configuration {
    /// Combines the parsed command line with the other layers, and adds the secrets to `mask`.
    pub fn read(matches: &ArgMatches, mask: &Mask) -> Result<Self> {
        let layers = Layers::read(matches)?;
        let secrets = layers.secrets()?;
        secrets.hide_in(mask);
        let (settings, flags) = layers.settings(&secrets)?;
        settings.hide_secrets_in(mask);
        Ok(Self {
            settings,
            layers,
            flags,
            secrets,
            mask: mask.clone(),
        })
    }

    /// Returns the settings for a front end that has its own browser. A session is refused if a
    /// flag names it, and ignored if `BROWSE_SESSION` or a config file does.
    pub fn for_own_browser(&self) -> Result<Settings> {
        let is_flag = |key| *self.layers.source(key) == SettingSource::Flag;
        if is_flag("session") || is_flag("persistent") {
            return Err(Error::invalid(
                "this command runs its own browser, so it takes no --session or --persistent",
            )
            .hint(
                "To keep a login, use --profile. To use a browser that is already running, use \
                 --cdp.",
            ));
        }
        let settings = Settings {
            session: None,
            persistent: false,
            ..self.settings.clone()
        };
        settings.check()?;
        settings.trust_certificates()?;
        Ok(settings)
    }

    /// Returns true if no flag, variable or config file names the output folder.
    pub fn has_default_output_folder(&self) -> bool {
        *self.layers.source("output_dir") == SettingSource::Default
    }

    /// Like `for_own_browser`, for a front end whose caller has no shell. That caller may use every
    /// file in the output folder, so only the user may move the folder: a repository may not, by
    /// its `browse.json` or by a symbolic link.
    pub fn for_confined_caller(&self) -> Result<Settings> {
        let folder = &self.settings.output_dir;
        let cause = match self.layers.source("output_dir") {
            SettingSource::FoundFile if folder.as_os_str() != "output" => {
                "was named by a browse.json in the working folder"
            }
            SettingSource::Default if folder.is_symlink() => "is a link",
            _ => return self.for_own_browser(),
        };
        let message = format!(
            "the output folder {} {cause}, and the model or remote caller could use every file \
             in it",
            folder.display()
        );
        Err(Error::invalid(message).hint("If that is what you want, name it with --output-dir."))
    }
}
