//! `browse profile`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Args, Subcommand};
use serde_json::json;

use super::request::StepSource;
use super::{Engine, Response, running_browser};
use crate::browser::{Browser, Launch};
use crate::deadline::Deadline;
use crate::error::{Code, Error, Result};
use crate::page::Address;
use crate::platform::unix::Access;
use crate::profile;
use crate::profile::{Name, Profile, StorageState};

#[derive(Debug, Subcommand)]
pub enum ProfileAction {
    /// Make a profile. With --url a person logs in in a window, with --commands steps do, and with neither it is empty
    Create(Login),
    /// Log in again to a profile that exists, in a window or with --commands
    Login(Login),
    /// Every profile, in `profiles`
    List,
    /// A profile's sites, and its cookies' names and expiry, in `profile`
    Show(Named),
    /// Remove a profile that is not in use
    Delete(Named),
    /// Write a profile's cookies and localStorage to a private file, as Playwright's storageState
    Export(Transfer),
    /// Add a storageState file or a Netscape cookies.txt to a profile, which is made if need be
    Import(Transfer),
}

#[derive(Debug, Args)]
pub struct Named {
    /// The profile's name
    #[arg(value_name = "NAME")]
    positional: Option<String>,
    /// The same, as a flag
    #[arg(long)]
    name: Option<String>,
}

#[derive(Debug, Args)]
pub struct Login {
    #[command(flatten)]
    named: Named,
    /// The page to start at
    #[arg(long)]
    url: Option<Address>,
    #[command(flatten)]
    pub source: StepSource,
}

#[derive(Debug, Args)]
pub struct Transfer {
    #[command(flatten)]
    named: Named,
    /// The file
    #[arg(value_name = "FILE")]
    path: Option<PathBuf>,
    /// The same, as a flag
    #[arg(long, conflicts_with = "path")]
    file: Option<PathBuf>,
}

impl Named {
    fn get(&self) -> Result<Name> {
        let name = self
            .name
            .as_ref()
            .or(self.positional.as_ref())
            .ok_or_else(|| Error::invalid("the profile's name is needed"))?;
        name.parse()
            .map_err(|why| Error::invalid(format!("{name:?} cannot name a profile: {why}")))
    }
}

impl Transfer {
    /// After `--name`, the first argument is the file.
    fn file(&self) -> Result<&Path> {
        let shifted = self
            .named
            .positional
            .as_ref()
            .filter(|_| self.named.name.is_some())
            .map(Path::new);
        self.file
            .as_deref()
            .or(self.path.as_deref())
            .or(shifted)
            .ok_or_else(|| Error::invalid("a file is needed, after the profile's name"))
    }
}

impl Engine {
    pub(super) fn profile(
        &mut self,
        action: &ProfileAction,
        deadline: &Deadline,
        response: &mut Response,
    ) -> Result<()> {
        let (verb, profile) = match action {
            ProfileAction::List => {
                let describe = |profile: &Profile| {
                    profile.describe(false).unwrap_or_else(
                        |error| json!({"name": profile.name.to_string(), "error": error.message}),
                    )
                };
                let profiles: Vec<_> = Profile::all()?.iter().map(describe).collect();
                response.summary = format!("Profiles: {}", profiles.len());
                response.set("profiles", profiles.into());
                return Ok(());
            }
            ProfileAction::Delete(named) => {
                // `list` holds the lock for an instant, and a browser that is exiting for a little longer.
                Profile::find(&named.get()?)?.delete(&deadline.step(Duration::from_millis(500)))?;
                response.summary = format!("Deleted the profile {}", named.get()?);
                return Ok(());
            }
            ProfileAction::Show(named) => ("Showing", Profile::find(&named.get()?)?),
            ProfileAction::Create(login) => {
                let profile = Profile::create(
                    &login.named.get()?,
                    login.url.as_ref().map(|url| url.0.to_string()),
                )?;
                if login.url.is_some() || login.source.is_given() {
                    self.fill_new(&profile, response, |engine, response| {
                        engine.log_in(&profile, login, deadline, response)
                    })?;
                }
                ("Created", profile)
            }
            ProfileAction::Login(login) => {
                let profile = Profile::find(&login.named.get()?)?;
                self.log_in(&profile, login, deadline, response)?;
                ("Saved", profile)
            }
            ProfileAction::Export(transfer) => {
                ("Exported", self.export(transfer, deadline, response)?)
            }
            ProfileAction::Import(transfer) => {
                ("Imported into", self.import(transfer, deadline, response)?)
            }
        };
        self.end_browser(response)?;
        if !response.has_failed() {
            response.summary = format!("{verb} the profile {}", profile.name);
            response.set(
                "profile",
                profile.describe(matches!(action, ProfileAction::Show(_)))?,
            );
        }
        Ok(())
    }

    /// A new profile that could not be filled is removed, so that no later call takes it for a login.
    fn fill_new(
        &mut self,
        profile: &Profile,
        response: &mut Response,
        fill: impl FnOnce(&mut Self, &mut Response) -> Result<()>,
    ) -> Result<()> {
        if let Err(error) = fill(self, response) {
            self.fail(response, error);
        }
        // What a person had done when they pressed Ctrl-C is theirs to keep.
        let kept = response.code() == Some(Code::Interrupted)
            && !response.has_successful_step()
            && profile.describe(false)?["cookie_count"] != 0;
        if response.has_failed() && !kept {
            let _ = self.end_browser(response);
            profile.delete(&Deadline::cleanup(Duration::from_secs(5)))?;
        }
        Ok(())
    }

    fn use_profile(&mut self, profile: &Profile, read_only: bool) {
        (self.settings.profile, self.settings.read_only) = (Some(profile.name.clone()), read_only);
    }

    fn log_in(
        &mut self,
        profile: &Profile,
        login: &Login,
        deadline: &Deadline,
        response: &mut Response,
    ) -> Result<()> {
        self.use_profile(profile, false);
        if login.source.is_given() {
            return self.execute(login.url.as_ref(), &login.source, deadline, response);
        }
        profile::check_display()?;
        let (launch, Some(mut lease)) = running_browser::prepare(&self.settings, deadline)? else {
            return Ok(());
        };
        let url = login
            .url
            .as_ref()
            .map(|url| url.0.as_str())
            .or(lease.url())
            .unwrap_or("about:blank")
            .to_owned();
        launch.origins.check(&url)?;
        profile::prepare_window(&lease)?;
        let browser = Browser::spawn(
            &Launch {
                headed: true,
                for_person: true,
                ..launch
            },
            lease.lock(),
        )?;
        let _ = writeln!(
            std::io::stderr(),
            "Log in in the browser window, then close it to save the profile {}.",
            profile.name
        );
        let waited = profile::wait_for_person(
            &browser,
            &mut lease,
            &url,
            &deadline.step(self.settings.launch_timeout()),
            deadline,
        );
        waited.and(browser.close(Duration::from_secs(20)))
    }

    fn export(
        &mut self,
        transfer: &Transfer,
        deadline: &Deadline,
        response: &mut Response,
    ) -> Result<Profile> {
        let (file, profile) = (transfer.file()?, Profile::find(&transfer.named.get()?)?);
        self.use_profile(&profile, true);
        let step = deadline.step(
            self.settings
                .timeout()
                .saturating_add(self.settings.launch_timeout()),
        );
        let state = self.tabs(deadline)?.page(&step).storage().save_state()?;
        response.output_file = Some(self.output.save_as(
            file,
            format!("{:#}\n", json!(state)).as_bytes(),
            Access::Private,
        )?);
        Ok(profile)
    }

    fn import(
        &mut self,
        transfer: &Transfer,
        deadline: &Deadline,
        response: &mut Response,
    ) -> Result<Profile> {
        let name = transfer.named.get()?;
        self.state = Some(self.read_state(transfer.file()?)?.into());
        let load = |engine: &mut Self, profile: &Profile| {
            engine.use_profile(profile, false);
            engine.tabs(deadline).map(drop)
        };
        if let Ok(profile) = Profile::find(&name) {
            return load(self, &profile).map(|()| profile);
        }
        let profile = Profile::create(&name, None)?;
        self.fill_new(&profile, response, |engine, _| load(engine, &profile))
            .map(|()| profile)
    }

    /// A file that the request names is read before any browser starts, so a bad one is a wrong request.
    pub(super) fn read_state(&self, name: &Path) -> Result<StorageState> {
        StorageState::read(
            &self
                .output
                .restricted_to(Default::default())
                .locate(name)
                .map_err(|error| Error::invalid(error.message))?,
        )
    }
}
