//! Runs `browse profile`.

use std::io::{self, Write};
use std::time::Duration;

use serde_json::json;

use super::call::Call;
use super::profile_browser::{close_profile, spawn_for_profile};
use super::profile_request::{Import, Login, ProfileAction, Transfer};
use super::result_builder::path_text;
use super::run_steps::execute;
use super::running_browser::lease_profile;
use crate::browser::{Remote, RemoteOptions};
use crate::deadline::Deadline;
use crate::error::{Code, Error, Result};
use crate::page::read_site_logins;
use crate::platform::unix::Access;
use crate::profile::{self, Name, Profile, StorageState};

/// How long `delete` waits for the profile's lock. `list` holds it for an instant, and a browser
/// that is exiting for a little longer.
const DELETE_TIMEOUT: Duration = Duration::from_millis(500);

/// How long the removal of a new profile that could not be filled waits for its lock.
const DISCARD_TIMEOUT: Duration = Duration::from_secs(5);

/// How long the browser of a manual login gets to write its files and exit.
const WINDOW_CLOSE_TIMEOUT: Duration = Duration::from_secs(20);

const IMPORT_USAGE: &str = "Import a login with `profile import NAME FILE`, or `profile import NAME --cdp auto --domain HOST`.";

pub fn run(call: &mut Call<'_>, action: &ProfileAction) -> Result<()> {
    let opens_profile = match action {
        ProfileAction::Create(login) => login.url.is_some() || login.source.is_given(),
        ProfileAction::Login(_) | ProfileAction::Export(_) => true,
        _ => false,
    };
    // The running browser would stand in for the profile's, and `export` would copy all its logins.
    if opens_profile && call.settings().endpoint().is_some() {
        let message =
            "a profile needs a browser that browse starts, so this takes no --cdp or --attach";
        return Err(Error::invalid(message).hint(IMPORT_USAGE));
    }
    let (verb, profile) = match action {
        ProfileAction::List => return list(call),
        ProfileAction::Delete(named) => return delete(call, &named.name()?),
        ProfileAction::Show(named) => ("Showing", Profile::find(&named.name()?)?),
        ProfileAction::Create(login) => ("Created", create(call, login)?),
        ProfileAction::Login(login) => {
            let profile = Profile::find(&login.named.name()?)?;
            log_in(call, &profile, login)?;
            ("Saved", profile)
        }
        ProfileAction::Export(transfer) => ("Exported", export(call, transfer)?),
        ProfileAction::Import(request) => ("Imported into", import(call, request)?),
    };
    call.end_browser()?;
    if !call.result.has_failed() {
        let in_full = matches!(action, ProfileAction::Show(_));
        call.result.fields.summary = Some(format!("{verb} the profile {}", profile.name));
        call.result.fields.profile = Some(profile.describe(in_full)?);
    }
    Ok(())
}

fn list(call: &mut Call<'_>) -> Result<()> {
    let mut profiles = Vec::new();
    for profile in Profile::all()? {
        profiles.push(match profile.describe(false) {
            Ok(description) => description,
            Err(error) => json!({"name": profile.name.to_string(), "error": error.message}),
        });
    }
    call.result.fields.summary = Some(format!("Profiles: {}", profiles.len()));
    call.result.fields.profiles = Some(profiles);
    Ok(())
}

fn delete(call: &mut Call<'_>, name: &Name) -> Result<()> {
    Profile::find(name)?.delete(&call.deadline.step(DELETE_TIMEOUT))?;
    call.result.fields.summary = Some(format!("Deleted the profile {name}"));
    Ok(())
}

fn create(call: &mut Call<'_>, login: &Login) -> Result<Profile> {
    let url = login.url.as_ref().map(|url| url.0.to_string());
    let profile = Profile::create(&login.named.name()?, url)?;
    if login.url.is_some() || login.source.is_given() {
        let filled = log_in(call, &profile, login);
        discard_unless_filled(call, &profile, filled)?;
    }
    Ok(profile)
}

/// Removes a new profile that could not be filled, so that no later call takes it for a login.
fn discard_unless_filled(call: &mut Call<'_>, profile: &Profile, filled: Result<()>) -> Result<()> {
    if let Err(error) = filled {
        call.fail(error);
    }
    // A person who logged in and then pressed Ctrl-C keeps the login.
    let has_manual_login = call.result.code() == Some(Code::Interrupted)
        && !call.result.has_successful_step()
        && profile.describe(false)?["cookie_count"] != 0;
    if call.result.has_failed() && !has_manual_login {
        let _ = call.end_browser();
        profile.delete(&Deadline::cleanup(DISCARD_TIMEOUT))?;
    }
    Ok(())
}

fn log_in(call: &mut Call<'_>, profile: &Profile, login: &Login) -> Result<()> {
    call.session.use_profile(&profile.name);
    if login.source.is_given() {
        execute(call, login.url.as_ref(), &login.source)
    } else {
        log_in_manually(call, profile, login)
    }
}

/// Opens a window, and waits until the person has logged in and closed it.
fn log_in_manually(call: &Call<'_>, profile: &Profile, login: &Login) -> Result<()> {
    profile::check_display()?;
    let (mut launch, Some(mut lease)) = lease_profile(call.settings(), call.deadline)? else {
        return Ok(());
    };
    let url = match &login.url {
        Some(url) => url.0.to_string(),
        None => lease.url().unwrap_or("about:blank").to_owned(),
    };
    launch.origins.check(&url)?;
    launch.headed = true;
    launch.for_person = true;
    profile::prepare_window(&lease)?;
    let launching = call.deadline.step(call.settings().launch_timeout());
    let (browser, _) = spawn_for_profile(&launch, &mut lease, &launching)?;
    let _ = writeln!(
        io::stderr(),
        "Use the browser window to log in, then close it to save the profile {}.",
        profile.name
    );
    let waited = profile::wait_for_person(&browser, &mut lease, &url, &launching, call.deadline);
    waited.and(close_profile(&browser, &lease, WINDOW_CLOSE_TIMEOUT))
}

fn export(call: &mut Call<'_>, transfer: &Transfer) -> Result<Profile> {
    let file = transfer.file()?;
    let profile = Profile::find(&transfer.named.name()?)?;
    call.session.use_profile_copy(&profile.name);
    let deadline = call.session.launch_and_step_deadline(call.deadline);
    let state = call
        .start_browser()?
        .page(&deadline)
        .storage()
        .save_state()?;
    let text = format!("{:#}\n", json!(state));
    let saved = call
        .session
        .output()
        .save_as(file, text.as_bytes(), Access::Private)?;
    call.result.fields.output_file = Some(path_text(&saved));
    Ok(profile)
}

fn import(call: &mut Call<'_>, request: &Import) -> Result<Profile> {
    let name = request.transfer.named.name()?;
    // Starting the browser loads the state, and ending it saves the profile.
    if request.domain.is_empty() && call.settings().endpoint().is_none() {
        call.session.use_state_file(request.transfer.file()?)?;
    } else {
        let state = copy_from_browser(call, request)?;
        call.session.use_copied_state(state);
    }
    call.session.use_profile(&name);
    if let Ok(profile) = Profile::find(&name) {
        call.start_browser()?;
        return Ok(profile);
    }
    let profile = Profile::create(&name, None)?;
    let filled = call.start_browser().map(drop);
    discard_unless_filled(call, &profile, filled)?;
    Ok(profile)
}

/// Reads the login of the sites of `--domain` from the browser of `--cdp`.
fn copy_from_browser(call: &Call<'_>, request: &Import) -> Result<StorageState> {
    let settings = call.settings();
    let wrong = |message: &str| Err(Error::invalid(message).hint(IMPORT_USAGE));
    let Some(endpoint) = settings.endpoint() else {
        return wrong("--domain needs --cdp, which names the browser to copy from");
    };
    if request.transfer.file().is_ok() {
        return wrong("a login comes from a file or from --cdp, not from both");
    }
    if request.domain.is_empty() {
        return wrong("--cdp needs --domain, because only the sites that you name are copied");
    }
    // No tab of the browser's is picked to work in.
    let options = RemoteOptions {
        wants_new_tab: true,
        ..settings.remote_options()
    };
    let connecting = call.deadline.step(settings.launch_timeout());
    let remote = Remote::connect(endpoint, options, &connecting)?;
    read_site_logins(&remote, &request.domain, &call.step_deadline()).map_err(Error::permanent)
}
