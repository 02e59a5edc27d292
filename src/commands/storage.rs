//! Commands for cookies, web storage and state files.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use serde_json::{Value, json};
use url::Url;

use super::arguments::{Credential, finite};
use super::command::{Command, family};
use super::outcome::Outcome;
use super::playwright::{Code, Codegen, NoCode};
use super::traits::{Effect, Input, OutputKind, Traits, WaitFor};
use crate::error::{self, Error, Result};
use crate::page::{Area, Page};
use crate::platform::unix::Access;
use crate::profile::{Cookie, SameSite, StorageState};

family!(Cookies, Storage, State);

/// Read and change the browser's cookies
#[derive(Debug, Args)]
pub struct Cookies {
    #[command(subcommand)]
    action: CookieAction,
}

#[derive(Debug, Subcommand)]
enum CookieAction {
    /// Every site's cookies, values included
    List(Site),
    /// The value of the current site's cookie, or null
    Get(CookieName),
    /// Set a cookie for the current site
    Set(NewCookie),
    /// Delete the current site's cookies with this name. Gives how many there were
    Delete(CookieName),
    /// Delete every site's cookies
    Clear,
}

#[derive(Debug, Args)]
struct Site {
    /// The cookie's host. A leading dot includes its subdomains
    #[arg(long, value_name = "HOST")]
    domain: Option<String>,
}

#[derive(Debug, Args)]
struct CookieName {
    name: String,
    #[command(flatten)]
    site: Site,
}

#[derive(Debug, Args)]
struct NewCookie {
    #[command(flatten)]
    named: CookieName,
    value: Credential,
    /// The paths that it is sent to [default: /]
    #[arg(long)]
    path: Option<String>,
    /// When it expires, in seconds since 1970
    #[arg(long, value_name = "SECONDS", value_parser = finite)]
    expires: Option<f64>,
    /// Hide it from the page's scripts
    #[arg(long, alias = "httpOnly")]
    http_only: bool,
    /// Send it over https only
    #[arg(long)]
    secure: bool,
    /// Whether other sites' requests carry it
    #[arg(long, alias = "sameSite")]
    same_site: Option<SameSite>,
}

impl Site {
    /// Returns the host that `--domain` names, or else the current page's.
    fn host(&self, page: Page<'_>) -> Result<String> {
        let current = || {
            Url::parse(&page.navigation().last_url())
                .ok()?
                .host_str()
                .map(str::to_owned)
        };
        self.domain.clone().or_else(current).ok_or_else(|| {
            Error::new(error::Code::ActionFailed, "no site is open")
                .hint("Open one first, or pass --domain.")
        })
    }

    /// Returns true if the cookie is sent to `host`. A leading dot includes the hosts below it.
    fn has_cookie(host: &str, cookie: &Cookie) -> bool {
        cookie.is_for(host.trim_start_matches('.'))
            || (host.starts_with('.') && cookie.domain.ends_with(host))
    }
}

impl CookieName {
    fn find(&self, page: Page<'_>) -> Result<Vec<Cookie>> {
        let host = self.site.host(page)?;
        Ok(page
            .storage()
            .jar()
            .all(page.deadline)?
            .into_iter()
            .filter(|cookie| cookie.name == self.name && Site::has_cookie(&host, cookie))
            .collect())
    }
}

impl NewCookie {
    fn has_options(&self) -> bool {
        self.named.site.domain.is_some()
            || self.path.is_some()
            || self.expires.is_some()
            || self.http_only
            || self.secure
            || self.same_site.is_some()
    }

    fn set(&self, page: Page<'_>) -> Result<()> {
        let name = &self.named.name;
        let plain = Cookie::new(name, &self.value, &self.named.site.host(page)?);
        let secure = self.secure
            || self.same_site == Some(SameSite::None)
            || name.starts_with("__Secure-")
            || name.starts_with("__Host-");
        let cookie = [Cookie {
            path: self.path.clone().unwrap_or(plain.path.clone()),
            expires: self.expires.unwrap_or(plain.expires),
            secure,
            http_only: self.http_only,
            same_site: self.same_site,
            ..plain
        }];
        if page.storage().jar().add(&cookie, page.deadline)?.is_empty() {
            return Ok(());
        }
        Err(Error::new(
            error::Code::ActionFailed,
            format!("the browser refused the cookie {name}"),
        )
        .hint(
            "The name cannot contain `=` or `;`. The value cannot contain `;`, and must be under \
             4 KB. The path must start with `/`.",
        ))
    }
}

impl Command for Cookies {
    fn traits(&self) -> Traits<'_> {
        let effect = match self.action {
            CookieAction::List(_) | CookieAction::Get(_) => Effect::None,
            CookieAction::Set(_) | CookieAction::Delete(_) | CookieAction::Clear => {
                Effect::OutsidePage
            }
        };
        Traits {
            wait: WaitFor::SettledIfAnyTab,
            effect,
            input: Input::None,
            output: OutputKind::Value,
            needs_request_log: false,
        }
    }

    fn check(&self) -> Result<()> {
        Ok(())
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        match &self.action {
            CookieAction::List(Site { domain }) => {
                let mut cookies = page.storage().jar().all(page.deadline)?;
                cookies.retain(|cookie| {
                    domain
                        .as_ref()
                        .is_none_or(|host| Site::has_cookie(host, cookie))
                });
                Ok(Outcome::data(json!(cookies)))
            }
            CookieAction::Get(named) => Ok(Outcome::data(
                named
                    .find(page)?
                    .into_iter()
                    .next()
                    .map(|cookie| cookie.value),
            )),
            CookieAction::Set(cookie) => cookie.set(page).map(Into::into),
            CookieAction::Delete(named) => {
                let expired: Vec<_> = named
                    .find(page)?
                    .into_iter()
                    .map(|cookie| Cookie {
                        expires: 1.0,
                        ..cookie
                    })
                    .collect();
                page.storage().jar().add(&expired, page.deadline)?;
                if !named.find(page)?.is_empty() {
                    return Err(Error::new(
                        error::Code::ActionFailed,
                        format!("the cookie {} is still there", named.name),
                    ));
                }
                Ok(Outcome::data(expired.len()))
            }
            CookieAction::Clear => page.storage().jar().clear(page.deadline).map(Into::into),
        }
    }

    fn playwright(&self, cx: &Codegen<'_>) -> Code {
        match &self.action {
            CookieAction::List(_) | CookieAction::Get(_) => Err(NoCode::Unsupported),
            CookieAction::Set(cookie) if cookie.has_options() => Err(NoCode::Unsupported),
            CookieAction::Set(cookie) => Ok(format!(
                "await context.addCookies([{{ name: {}, value: {}, url: new URL(page.url()).origin }}]);",
                cx.text(&cookie.named.name),
                cx.text(&cookie.value)
            )),
            CookieAction::Delete(named) => Ok(format!(
                "await context.clearCookies({{ name: {} }});",
                cx.text(&named.name)
            )),
            CookieAction::Clear => Ok("await context.clearCookies();".into()),
        }
    }
}

/// Read and change the current page's web storage
#[derive(Debug, Args)]
pub struct Storage {
    #[command(subcommand)]
    area: StorageArea,
}

#[derive(Debug, Subcommand)]
enum StorageArea {
    /// localStorage
    #[command(subcommand)]
    Local(StorageAction),
    /// sessionStorage
    #[command(subcommand)]
    Session(StorageAction),
}

#[derive(Debug, Subcommand)]
enum StorageAction {
    /// Every key and value of the current page's origin, as an object
    List,
    /// A key's value, or null
    Get { key: String },
    /// Store a value
    Set { key: String, value: Credential },
    /// Remove a key
    Delete { key: String },
    /// Remove every key
    Clear,
}

impl Command for Storage {
    fn traits(&self) -> Traits<'_> {
        let (StorageArea::Local(action) | StorageArea::Session(action)) = &self.area;
        let effect = match action {
            StorageAction::List | StorageAction::Get { .. } => Effect::None,
            StorageAction::Set { .. } | StorageAction::Delete { .. } | StorageAction::Clear => {
                Effect::OutsidePage
            }
        };
        Traits {
            wait: WaitFor::SettledPage,
            effect,
            input: Input::None,
            output: OutputKind::Value,
            needs_request_log: false,
        }
    }

    fn check(&self) -> Result<()> {
        Ok(())
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        let (area, action) = match &self.area {
            StorageArea::Local(action) => (Area::Local, action),
            StorageArea::Session(action) => (Area::Session, action),
        };
        match action {
            StorageAction::List => page.storage().items(area).map(Outcome::data),
            StorageAction::Get { key } => Ok(Outcome::data(
                page.storage()
                    .items(area)?
                    .remove(key)
                    .unwrap_or(Value::Null),
            )),
            StorageAction::Set { key, value } => page
                .storage()
                .store(area, Some(key), Some(value.as_str()))
                .map(Into::into),
            StorageAction::Delete { key } => {
                page.storage().store(area, Some(key), None).map(Into::into)
            }
            StorageAction::Clear => page.storage().store(area, None, None).map(Into::into),
        }
    }

    fn playwright(&self, cx: &Codegen<'_>) -> Code {
        let (object, action) = match &self.area {
            StorageArea::Local(action) => ("localStorage", action),
            StorageArea::Session(action) => ("sessionStorage", action),
        };
        match action {
            StorageAction::Set { key, value } => Ok(format!(
                "await page.evaluate((item) => {object}.setItem(...item), [{}, {}]);",
                cx.text(key),
                cx.text(value)
            )),
            StorageAction::List
            | StorageAction::Get { .. }
            | StorageAction::Delete { .. }
            | StorageAction::Clear => Err(NoCode::Unsupported),
        }
    }
}

/// Save or load a login as a file
#[derive(Debug, Args)]
pub struct State {
    #[command(subcommand)]
    action: StateAction,
}

#[derive(Debug, Subcommand)]
enum StateAction {
    /// Write every cookie and all localStorage to a private file, as Playwright's storageState
    Save { file: Option<PathBuf> },
    /// Add the cookies and localStorage of a storageState file, or the cookies of a cookies.txt
    Load { file: PathBuf },
}

impl Command for State {
    fn traits(&self) -> Traits<'_> {
        Traits {
            wait: WaitFor::SettledIfAnyTab,
            effect: Effect::OutsidePage,
            input: Input::None,
            output: OutputKind::Value,
            needs_request_log: false,
        }
    }

    fn check(&self) -> Result<()> {
        Ok(())
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        let counts = |state: &StorageState| json!({"cookies": state.cookies.len(), "origins": state.origins.len()});
        match &self.action {
            StateAction::Save { file } => {
                let state = page.storage().save_state()?;
                let name = file.clone().unwrap_or_else(|| "state.json".into());
                let file = page.output().save_as(
                    &name,
                    format!("{:#}\n", json!(state)).as_bytes(),
                    Access::Private,
                )?;
                Ok(Outcome {
                    file: Some(file),
                    ..Outcome::data(counts(&state))
                })
            }
            StateAction::Load { file } => {
                // INVALID_INPUT would promise that nothing ran, but by now the browser has started.
                let state =
                    StorageState::read(&page.output().locate(file)?).map_err(|error| Error {
                        code: error::Code::IoError,
                        ..error
                    })?;
                page.storage()
                    .load_state(&state)
                    .map(|()| Outcome::data(counts(&state)))
            }
        }
    }

    fn playwright(&self, _: &Codegen<'_>) -> Code {
        Err(NoCode::Unsupported)
    }
}
