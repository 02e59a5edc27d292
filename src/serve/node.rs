//! One process of the service, from its checks at the start to its orderly end.

use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::mpsc;
use tokio::time::timeout;

use super::Serve;
use super::api::Api;
use super::config::Config;
use super::jobs;
use super::jobs::{Location, Phase, Runner, Stage, Store, log};
use crate::commands::Secrets;
use crate::config::Settings;
use crate::deadline;
use crate::error::{Code, Error, Result};

/// How long cancelled jobs get to end their browsers and be handed back.
const CLEANUP: Duration = Duration::from_secs(30);

/// How long the last replies and events get to leave.
const FAREWELL: Duration = Duration::from_secs(3);

/// A terminal's Ctrl-C may arrive twice, through a wrapper and directly.
const ECHO: Duration = Duration::from_millis(500);

pub fn run(
    flags: &Serve,
    settings: Settings,
    secrets: &Secrets,
    take_signals: fn() -> Receiver<i32>,
    announce: impl FnOnce(Value) -> bool,
) -> Result<()> {
    let config = match (&flags.file, flags.worker) {
        (Some(file), worker) => Config::read(file, worker)?,
        (None, true) => Config::default(),
        (None, false) => {
            return Err(Error::invalid("browse serve needs a config file")
                .hint("Use: browse serve CONFIG.json"));
        }
    };
    if flags.worker && flags.concurrency == 0 {
        return Err(Error::invalid(
            "a worker with --concurrency 0 would do nothing",
        ));
    }
    if let Some(open) = config
        .routes
        .iter()
        .find(|route| route.provider.is_none() && !flags.host.is_loopback())
    {
        return Err(Error::invalid(format!(
            "--host {} is not loopback, and the route {} has no auth",
            flags.host, open.path
        ))
        .hint("Configure \"auth\" and require it on every route, or leave --host out."));
    }
    let location = match (
        flags.database.as_deref().filter(|text| !text.is_empty()),
        &flags.file,
    ) {
        (Some(text), _) => Location::parse(text)?,
        (None, Some(file)) => Location::of_config(file)?,
        (None, None) => {
            return Err(Error::invalid(
                "a worker needs the server's --database, or its config file",
            ));
        }
    };
    let runner = Runner::new(settings, secrets.clone(), config.allow_private.clone())?;
    location
        .file()
        .into_iter()
        .chain(flags.file.as_deref())
        .try_for_each(|file| runner.check_hidden(file))?;

    let runtime = tokio::runtime::Builder::new_multi_thread()
        .enable_all()
        .build();
    let runtime = runtime.map_err(|cause| {
        Error::new(
            Code::Internal,
            format!("cannot start the server's threads: {cause}"),
        )
    })?;
    let outcome = runtime.block_on(serve(
        flags,
        config,
        &location,
        runner,
        distinct(take_signals()),
        announce,
    ));
    runtime.shutdown_background();
    outcome
}

fn distinct(signals: Receiver<i32>) -> mpsc::UnboundedReceiver<i32> {
    let (sender, receiver) = mpsc::unbounded_channel();
    std::thread::spawn(move || {
        let mut last: Option<Instant> = None;
        for signal in signals {
            if last.is_none_or(|last| last.elapsed() > ECHO) {
                last = Some(Instant::now());
                let _ = sender.send(signal);
            }
        }
    });
    receiver
}

async fn listen(address: SocketAddr) -> Result<(TcpListener, SocketAddr)> {
    let bound = TcpListener::bind(address)
        .await
        .and_then(|listener| listener.local_addr().map(|address| (listener, address)));
    bound.map_err(|cause| {
        Error::new(
            Code::IoError,
            format!("cannot listen on {address}: {cause}"),
        )
        .hint("Choose another --port, or 0 for any.")
    })
}

async fn serve(
    flags: &Serve,
    config: Config,
    location: &Location,
    runner: Runner,
    mut signals: mpsc::UnboundedReceiver<i32>,
    announce: impl FnOnce(Value) -> bool,
) -> Result<()> {
    let listener = if flags.worker {
        None
    } else {
        Some(listen(SocketAddr::new(flags.host, flags.port)).await?)
    };
    let store = tokio::select! {
        store = Store::open(location) => store?,
        Some(signal) = signals.recv() => {
            deadline::interrupt(signal);
            return Err(Error::new(Code::Interrupted, format!("interrupted by signal {signal}")));
        }
    };
    let runner = Arc::new(runner.for_store(&store)?);
    let mut fields = json!({"summary": "Jobs are run until this process is stopped"});
    if let Some((_, address)) = &listener {
        fields = json!({"summary": "The routes are served until this process is stopped", "url": format!("http://{address}")});
    }
    fields["database"] = location.to_string().into();
    if !announce(fields) {
        return Err(Error::new(
            Code::IoError,
            "the server's address could not be printed",
        ));
    }

    let (stage, limits) = (Stage::default(), config.limits);
    let server = listener.map(|(listener, _)| {
        tokio::spawn(Api::new(config, store.clone(), stage.clone()).serve(listener))
    });
    let sweeper = tokio::spawn(jobs::sweep(
        store.clone(),
        runner.folder().into(),
        limits.retention_ms,
    ));
    let mut worker = pin!(jobs::work(
        store.clone(),
        runner,
        stage.clone(),
        flags.concurrency.into(),
        limits.worker_timeout_ms
    ));

    tokio::select! {
        _ = signals.recv() => {}
        () = &mut worker => unreachable!("it works until the process drains"),
    }
    log(format_args!(
        "stopping; running jobs have {} ms, or until the next signal",
        limits.shutdown_ms
    ));
    stage.enter(Phase::Draining);
    let drained = tokio::select! {
        ended = timeout(Duration::from_millis(limits.shutdown_ms), &mut worker) => ended.is_ok(),
        _ = signals.recv() => false,
    };
    stage.enter(Phase::Cancelling);
    if !drained && timeout(CLEANUP, worker).await.is_err() {
        log("some jobs could not be handed back; they are treated as those of a worker that died");
    }
    stage.enter(Phase::Closed);
    sweeper.abort();
    if let Some(server) = server {
        let _ = timeout(FAREWELL, server).await;
    }
    let _ = timeout(FAREWELL, store.close()).await;
    Ok(())
}
