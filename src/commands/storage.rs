//! Cookies, web storage and state files.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use serde_json::{Value, json};
use url::Url;

use super::{Handler, Kind, Outcome, family, finite};
use crate::error::{Code, Error, Result};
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
    Get(Named),
    /// Set a cookie for the current site
    Set(NewCookie),
    /// Delete the current site's cookies of a name. Gives how many there were
    Delete(Named),
    /// Delete every site's cookies
    Clear,
}

#[derive(Debug, Args)]
struct Site {
    /// For this host, or with a leading dot for the hosts below it too
    #[arg(long, value_name = "HOST")]
    domain: Option<String>,
}

#[derive(Debug, Args)]
struct Named {
    name: String,
    #[command(flatten)]
    site: Site,
}

#[derive(Debug, Args)]
struct NewCookie {
    #[command(flatten)]
    named: Named,
    value: String,
    /// The paths that it is sent to [default: /]
    #[arg(long)]
    path: Option<String>,
    /// When it expires, in seconds since 1970
    #[arg(long, value_name = "SECONDS", value_parser = finite)]
    expires: Option<f64>,
    /// Keep it from the page's scripts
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
    fn host(&self, page: Page<'_>) -> Result<String> {
        let current = || {
            Url::parse(&page.navigation().last_url())
                .ok()?
                .host_str()
                .map(str::to_owned)
        };
        self.domain.clone().or_else(current).ok_or_else(|| {
            Error::new(Code::ActionFailed, "no site is open")
                .hint("Open one first, or pass --domain.")
        })
    }

    fn owns(host: &str, cookie: &Cookie) -> bool {
        cookie.is_for(host.trim_start_matches('.'))
            || (host.starts_with('.') && cookie.domain.ends_with(host))
    }
}

impl Named {
    fn find(&self, page: Page<'_>) -> Result<Vec<Cookie>> {
        let host = self.site.host(page)?;
        Ok(page
            .storage()
            .jar()
            .all(page.deadline)?
            .into_iter()
            .filter(|cookie| cookie.name == self.name && Site::owns(&host, cookie))
            .collect())
    }
}

impl NewCookie {
    fn set(&self, page: Page<'_>) -> Result<()> {
        let name = &self.named.name;
        let plain = Cookie::new(name, &self.value, &self.named.site.host(page)?);
        let secure = self.secure
            || self.same_site == Some(SameSite::None)
            || name.starts_with("__Secure-")
            || name.starts_with("__Host-");
        let (path, expires) = (
            self.path.clone().unwrap_or(plain.path.clone()),
            self.expires.unwrap_or(plain.expires),
        );
        let cookie = [Cookie {
            path,
            expires,
            secure,
            http_only: self.http_only,
            same_site: self.same_site,
            ..plain
        }];
        if page.storage().jar().add(&cookie, page.deadline)?.is_empty() {
            return Ok(());
        }
        Err(Error::new(
            Code::ActionFailed,
            format!("the browser refused the cookie {name}"),
        )
        .hint(
            "A name has no = or ;, a value has no ; and is under 4 KB, and a path starts with /.",
        ))
    }
}

impl Handler for Cookies {
    fn kind(&self) -> Kind {
        Kind::Inspect
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        match &self.action {
            CookieAction::List(Site { domain }) => {
                let mut cookies = page.storage().jar().all(page.deadline)?;
                cookies
                    .retain(|cookie| domain.as_ref().is_none_or(|host| Site::owns(host, cookie)));
                Ok(Outcome::value(json!(cookies)))
            }
            CookieAction::Get(named) => Ok(Outcome::value(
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
                        Code::ActionFailed,
                        format!("the cookie {} is still there", named.name),
                    ));
                }
                Ok(Outcome::value(expired.len()))
            }
            CookieAction::Clear => page.storage().jar().clear(page.deadline).map(Into::into),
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
    Set { key: String, value: String },
    /// Remove a key
    Delete { key: String },
    /// Remove every key
    Clear,
}

impl Handler for Storage {
    fn kind(&self) -> Kind {
        Kind::Read
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        let (area, action) = match &self.area {
            StorageArea::Local(action) => (Area::Local, action),
            StorageArea::Session(action) => (Area::Session, action),
        };
        match action {
            StorageAction::List => page.storage().items(area).map(Outcome::value),
            StorageAction::Get { key } => Ok(Outcome::value(
                page.storage()
                    .items(area)?
                    .remove(key)
                    .unwrap_or(Value::Null),
            )),
            StorageAction::Set { key, value } => page
                .storage()
                .store(area, Some(key), Some(value))
                .map(Into::into),
            StorageAction::Delete { key } => {
                page.storage().store(area, Some(key), None).map(Into::into)
            }
            StorageAction::Clear => page.storage().store(area, None, None).map(Into::into),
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
    /// Add the cookies and localStorage of such a file, or the cookies of a cookies.txt
    Load { file: PathBuf },
}

impl Handler for State {
    fn kind(&self) -> Kind {
        Kind::Inspect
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
                    ..Outcome::value(counts(&state))
                })
            }
            StateAction::Load { file } => {
                // The browser has started, so a bad file is a failure of the work and not of the request.
                let state =
                    StorageState::read(&page.output().locate(file)?).map_err(|error| Error {
                        code: Code::IoError,
                        ..error
                    })?;
                page.storage()
                    .load_state(&state)
                    .map(|()| Outcome::value(counts(&state)))
            }
        }
    }
}
