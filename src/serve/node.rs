//! One process of the service, from the checks at start-up to an orderly shutdown.
//!
//! Start-up uses `anyhow` to say which stage failed. A failure of the system becomes `IO_ERROR`,
//! and an [`Error`] of ours keeps its own code and hint.

use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use anyhow::{Context, bail, ensure};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::mpsc::{self, UnboundedReceiver};
use tokio::time::timeout;

use super::api;
use super::config::Config;
use super::flags::Serve;
use super::jobs::{self, Location, Runner, Store};
use super::log::log;
use super::shutdown::{Phase, Shutdown};
use crate::commands::Secrets;
use crate::config::Settings;
use crate::deadline;
use crate::error::{Code, Error, Result};
use crate::platform::unix;

/// How long cancelled jobs get to close their browsers and be handed back to the queue.
const CANCEL_TIMEOUT: Duration = Duration::from_secs(30);

/// How long the HTTP server gets to send its last replies and events, and the database to close.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(3);

/// Signals within this time of each other count as one. A terminal's Ctrl-C may arrive twice:
/// directly, and through a wrapper.
const SIGNAL_DEBOUNCE: Duration = Duration::from_millis(500);

impl Serve {
    /// Serves until a signal arrives. `announce` is called with the result's fields once the node
    /// is ready, and returns whether it could print them.
    pub fn run(
        &self,
        settings: Settings,
        secrets: &Secrets,
        take_signals: fn() -> Receiver<i32>,
        announce: impl FnOnce(Value) -> bool,
    ) -> Result<()> {
        let config = self.read_config()?;
        self.check_flags(&config)?;
        let location = self.database_location()?;
        let runner = Runner::new(settings, secrets.clone(), config.allow_private.clone())?;
        for file in [location.file(), self.file.as_deref()]
            .into_iter()
            .flatten()
        {
            runner.check_hidden(file)?;
        }

        unix::release_large_blocks();
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .enable_all()
            .build()
            .context("cannot start the server's threads")
            .map_err(|error| Error::from_anyhow(Code::Internal, error))?;
        let mut signals = debounce(take_signals());
        let outcome = runtime.block_on(async {
            let node = Node::start(self, config, &location, runner, &mut signals).await?;
            ensure!(
                announce(node.announcement(&location)),
                "the server's address could not be printed"
            );
            node.run(self.concurrency.into(), signals).await;
            Ok(())
        });
        runtime.shutdown_background();
        outcome.map_err(|error| Error::from_anyhow(Code::IoError, error))
    }

    fn read_config(&self) -> Result<Config> {
        match &self.file {
            Some(file) => Config::read(file, self.worker),
            None if self.worker => Ok(Config::default()),
            None => Err(Error::invalid("browse serve needs a config file")
                .hint("Use: browse serve CONFIG.json")),
        }
    }

    /// Refuses a worker that would run nothing, and a route without auth on a public address.
    fn check_flags(&self, config: &Config) -> Result<()> {
        if self.worker && self.concurrency == 0 {
            return Err(Error::invalid(
                "a worker with --concurrency 0 would do nothing",
            ));
        }
        if !self.host.is_loopback()
            && let Some(route) = config.routes.iter().find(|route| route.provider.is_none())
        {
            let message = format!(
                "--host {} is not loopback, and the route {} has no auth",
                self.host, route.path
            );
            return Err(Error::invalid(message)
                .hint("Configure \"auth\" and require it on every route, or leave --host out."));
        }
        Ok(())
    }

    /// Returns the database that `--database` names, or else the config file's default one.
    fn database_location(&self) -> Result<Location> {
        match (&self.database, &self.file) {
            (Some(text), _) if !text.is_empty() => Location::parse(text),
            (_, Some(file)) => Location::of_config(file),
            (_, None) => Err(Error::invalid(
                "a worker needs the server's --database, or its config file",
            )),
        }
    }
}

/// A process that has its port, its database and its output folder, and is ready to run.
struct Node {
    config: Config,
    /// `None` for a process that is only a worker.
    listener: Option<(TcpListener, SocketAddr)>,
    store: Store,
    runner: Arc<Runner>,
}

impl Node {
    /// Binds the port and opens the database. A signal interrupts the wait for the database.
    async fn start(
        flags: &Serve,
        config: Config,
        location: &Location,
        runner: Runner,
        signals: &mut UnboundedReceiver<i32>,
    ) -> anyhow::Result<Self> {
        let mut listener = None;
        if !flags.worker {
            let bound = listen(SocketAddr::new(flags.host, flags.port))
                .await
                .map_err(|error| {
                    Error::from_anyhow(Code::IoError, error)
                        .hint("Choose another --port, or 0 for any free one.")
                })?;
            listener = Some(bound);
        }
        let store = tokio::select! {
            store = Store::open(location) => store?,
            Some(signal) = signals.recv() => {
                deadline::interrupt(signal);
                bail!(Error::new(Code::Interrupted, format!("interrupted by signal {signal}")));
            }
        };
        let runner = Arc::new(runner.for_store(&store)?);
        Ok(Self {
            config,
            listener,
            store,
            runner,
        })
    }

    /// Returns the fields of the result that says that the node is ready.
    fn announcement(&self, location: &Location) -> Value {
        let mut fields = match &self.listener {
            Some((_, address)) => json!({
                "summary": "The routes are served until this process is stopped",
                "url": format!("http://{address}"),
            }),
            None => json!({"summary": "Jobs are run until this process is stopped"}),
        };
        fields["database"] = location.to_string().into();
        fields
    }

    /// Serves and works until the first signal, and then goes through the phases of a shutdown. A
    /// second signal cancels the running jobs at once.
    async fn run(self, concurrency: usize, mut signals: UnboundedReceiver<i32>) {
        let Self {
            config,
            listener,
            store,
            runner,
        } = self;
        let shutdown = Shutdown::default();
        let limits = config.limits;
        let server = listener.map(|(listener, _)| {
            tokio::spawn(api::serve(
                listener,
                config,
                store.clone(),
                shutdown.clone(),
            ))
        });
        let folder = runner.folder().to_owned();
        let sweeper = tokio::spawn(jobs::sweep(store.clone(), folder, limits.retention_ms));
        let mut worker = pin!(jobs::work(
            store.clone(),
            runner,
            shutdown.clone(),
            concurrency,
            limits.worker_timeout_ms
        ));

        tokio::select! {
            _ = signals.recv() => {}
            () = &mut worker => unreachable!("the worker runs until the process drains"),
        }
        log(format_args!(
            "stopping; running jobs have {} ms, or until the next signal",
            limits.shutdown_ms
        ));
        shutdown.enter(Phase::Draining);
        let drained = tokio::select! {
            ended = timeout(Duration::from_millis(limits.shutdown_ms), &mut worker) => ended.is_ok(),
            _ = signals.recv() => false,
        };
        shutdown.enter(Phase::Cancelling);
        if !drained && timeout(CANCEL_TIMEOUT, worker).await.is_err() {
            log(
                "some jobs could not be handed back; they are treated as those of a worker that died",
            );
        }
        shutdown.enter(Phase::Closed);
        sweeper.abort();
        if let Some(server) = server {
            let _ = timeout(CLOSE_TIMEOUT, server).await;
        }
        let _ = timeout(CLOSE_TIMEOUT, store.close()).await;
    }
}

/// Listens on an address. Also returns the actual one, which differs if the port is 0.
async fn listen(address: SocketAddr) -> anyhow::Result<(TcpListener, SocketAddr)> {
    let listener = TcpListener::bind(address)
        .await
        .with_context(|| format!("cannot listen on {address}"))?;
    let bound = listener
        .local_addr()
        .context("cannot read the server's port")?;
    Ok((listener, bound))
}

/// Forwards signals to an async channel, without the repeats within [`SIGNAL_DEBOUNCE`].
fn debounce(signals: Receiver<i32>) -> UnboundedReceiver<i32> {
    let (sender, receiver) = mpsc::unbounded_channel();
    std::thread::spawn(move || {
        let mut last: Option<Instant> = None;
        for signal in signals {
            if last.is_none_or(|last| last.elapsed() > SIGNAL_DEBOUNCE) {
                last = Some(Instant::now());
                let _ = sender.send(signal);
            }
        }
    });
    receiver
}
