//! A call's side of the spare: what it has to match, taking it, and starting the next one.

use std::ffi::OsStr;
use std::io::Read;
use std::net::Shutdown;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use ring::digest::{SHA256, digest};
use tracing::debug;

use super::keeper::{KEEPER_FLAG, SCRATCH};
use super::registry::Registry;
use crate::browser::launch::Launch;
use crate::browser::process::Pipes;
use crate::browser::switches;
use crate::deadline::{self, Deadline};
use crate::http::hex;
use crate::platform::unix::Socket;
use crate::platform::{confinement, descriptors};

/// The variables that a shell changes by itself. A spare is started without them.
const SHELL_VARIABLES: [&str; 4] = ["_", "OLDPWD", "PWD", "SHLVL"];

/// How long a spare that is still starting is waited for.
const HANDOVER_TIMEOUT: Duration = Duration::from_secs(5);

/// How long its keeper may take to end it.
const END_TIMEOUT: Duration = Duration::from_secs(5);

/// Everything that a browser is started with.
pub struct Recipe {
    pub program: PathBuf,
    switches: Vec<String>,
    /// The working folder, if a path may depend on it.
    folder: PathBuf,
    idle_timeout: Duration,
    /// A hash of those, the executables' files, the environment and the process's restrictions.
    key: String,
}

/// A spare that a call is using. Dropping it has the keeper end the browser.
pub struct TakenSpare {
    keeper: Socket,
    /// A folder on disk that goes with the browser.
    pub temporary: PathBuf,
}

impl Recipe {
    /// Returns `None` unless `--prewarm` applies. A profile's folder has to be locked before its
    /// browser starts, a window would be seen, an egress proxy ends with its call, and `--ca-cert`
    /// needs files that a spare was not given.
    pub fn of(launch: &Launch, program: &Path) -> Option<Self> {
        let idle_timeout = launch.prewarm?;
        if launch.user_data.is_some()
            || launch.headed
            || launch.egress_proxy.is_some()
            || !launch.roots.is_empty()
        {
            return None;
        }
        // A spare's blank tab has a renderer running, which saves more than `no_tab` does.
        let with_tab = Launch {
            no_tab: false,
            ..launch.clone()
        };
        let switches = switches::for_launch(&with_tab, program, Path::new(SCRATCH));
        let has_relative_path =
            !launch.args.is_empty() || program.is_relative() || env::temp_dir().is_relative();
        let folder = if has_relative_path {
            env::current_dir().ok()?
        } else {
            "/".into()
        };

        let mut variables: Vec<_> = env::vars_os().filter(|(name, _)| is_kept(name)).collect();
        variables.sort();
        let files = [program, &env::current_exe().ok()?].map(|path| {
            let file = fs::metadata(path).ok()?;
            Some((path.to_owned(), file.len(), file.modified().ok()))
        });
        let all = format!(
            "{:?}",
            (
                &switches,
                &folder,
                variables,
                files,
                confinement::restrictions()
            )
        );
        Some(Self {
            program: program.into(),
            switches,
            folder,
            idle_timeout,
            key: hex(digest(&SHA256, all.as_bytes()).as_ref()),
        })
    }

    /// Takes the spare, if one is waiting that was started from this recipe.
    pub fn take_spare(&self) -> Option<(TakenSpare, Pipes)> {
        let registry = Registry::open()?;
        if registry.waiting()?.key != self.key {
            debug!(
                "the spare browser has another executable, other switches or another environment"
            );
            return None;
        }
        let keeper = registry.claim()?;
        let timeout = HANDOVER_TIMEOUT.min(Deadline::of_process().remaining());
        keeper.set_read_timeout(Some(timeout)).ok()?;
        let (temporary, [from_browser, to_browser]) = descriptors::receive(&keeper).ok()?;
        debug!("took the spare browser");
        let pipes = Pipes {
            from_browser: from_browser.into(),
            to_browser: to_browser.into(),
        };
        Some((TakenSpare { keeper, temporary }, pipes))
    }

    /// Leaves a spare waiting, unless one like it is already. Failing to is no failure of the call.
    pub fn start_spare(&self) {
        if deadline::interruption().is_some() {
            return;
        }
        let (Some(registry), Ok(browse)) = (Registry::create(), env::current_exe()) else {
            return debug!("there is no private folder for a spare browser");
        };
        if registry
            .waiting()
            .is_some_and(|spare| spare.key == self.key)
        {
            return;
        }
        let mut keeper = Command::new(browse);
        keeper
            .arg(KEEPER_FLAG)
            .arg(self.idle_timeout.as_millis().to_string())
            .arg(&self.program)
            .args(&self.switches)
            .current_dir(&self.folder);
        for name in SHELL_VARIABLES {
            keeper.env_remove(name);
        }
        // The keeper has another working folder, and has to find the same files.
        if let Some(home) = env::var_os("BROWSE_HOME").and_then(|it| std::path::absolute(it).ok()) {
            keeper.env("BROWSE_HOME", home);
        }
        let browser = self.program.display().to_string();
        if let Err(cause) = registry.start(keeper, browser, self.key.clone()) {
            debug!("no spare browser was started: {cause}");
        }
    }
}

fn is_kept(variable: &OsStr) -> bool {
    !SHELL_VARIABLES.iter().any(|name| variable == *name)
}

impl Drop for TakenSpare {
    /// The keeper closes its end of the socket once the browser and its folders have gone.
    fn drop(&mut self) {
        let _ = self.keeper.shutdown(Shutdown::Write);
        let _ = self.keeper.set_read_timeout(Some(END_TIMEOUT));
        let _ = self.keeper.read(&mut [0]);
    }
}
