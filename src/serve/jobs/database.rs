//! Finds and opens the job database, which is a stored format with a version.

use std::fmt::{self, Display};
use std::fs::OpenOptions;
use std::path::{Path, PathBuf};
use std::time::Duration;

use apalis_postgres::PostgresStorage;
use apalis_sqlite::SqliteStorage;
use ring::digest::{SHA256, digest};
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous};
use sqlx::{Connection, PgConnection, PgPool, SqlitePool};

use super::new_id;
use crate::error::{Code, Error, Result};
use crate::files::data_folder;
use crate::http::hex;
use crate::platform::unix;
use crate::platform::unix::Access;

/// Raise it with any change to `schema.sql`, to the JSON in its columns or to apalis's tables, and convert the older ones.
const VERSION: i64 = 1;

const PATIENCE: Duration = Duration::from_secs(20);

pub enum Location {
    File(PathBuf),
    Server(Box<PgConnectOptions>),
}

impl Location {
    /// No error quotes the text, which may hold a password.
    pub fn parse(text: &str) -> Result<Self> {
        let expected = "expected a SQLite file, or postgres://USER:PASSWORD@HOST:PORT/DATABASE";
        let refusal = || {
            Error::invalid(format!("--database: {expected}"))
                .hint("Percent-encode any of @ / ? # in the password.")
        };
        if text.starts_with("postgres://") || text.starts_with("postgresql://") {
            // After a stray / or ?, a part of the password would pass for the database's name, which is printed.
            let url = url::Url::parse(text)
                .ok()
                .filter(|url| url.password().is_some() || !url.path().contains('@'));
            let options = url
                .filter(|url| url.fragment().is_none())
                .and_then(|_| text.parse().ok());
            return options
                .map(|options| Self::Server(Box::new(options)))
                .ok_or_else(refusal);
        }
        let file = text
            .strip_prefix("sqlite://")
            .or(text.strip_prefix("sqlite:"))
            .unwrap_or(text);
        if file.contains(':') || file.contains("password=") {
            return Err(refusal());
        }
        std::path::absolute(file)
            .map(Self::File)
            .map_err(|_| refusal())
    }

    /// Each config has its own, or one server would run another's jobs under its own rules.
    pub fn of_config(config: &Path) -> Result<Self> {
        let whole = config
            .canonicalize()
            .map_err(|cause| Error::io("find", config, cause))?;
        let mark = hex(&digest(&SHA256, whole.as_os_str().as_encoded_bytes()).as_ref()[..6]);
        let name = format!(
            "{:.40}-{mark}.sqlite",
            whole.file_stem().unwrap_or_default().to_string_lossy()
        );
        Ok(Self::File(data_folder()?.join("jobs").join(name)))
    }

    pub fn file(&self) -> Option<&Path> {
        if let Self::File(file) = self {
            Some(file)
        } else {
            None
        }
    }
}

impl Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(file) => file.display().fmt(f),
            Self::Server(it) => write!(
                f,
                "postgres://{}:{}/{}",
                it.get_host(),
                it.get_port(),
                it.get_database().unwrap_or("")
            ),
        }
    }
}

#[derive(Clone)]
pub enum Pool {
    Sqlite(SqlitePool),
    Postgres(PgPool),
}

/// Runs the same code on either kind of pool.
macro_rules! either {
    ($pool:expr, |$name:ident| $body:expr) => {
        match $pool {
            $crate::serve::jobs::database::Pool::Sqlite($name) => $body,
            $crate::serve::jobs::database::Pool::Postgres($name) => $body,
        }
    };
}
pub(super) use either;

type Cause = Box<dyn std::error::Error + Send + Sync>;

impl Pool {
    /// Also gives a name that no other database has.
    pub async fn open(location: &Location) -> Result<(Self, String)> {
        let failed = |cause: Cause| {
            Error::new(
                Code::IoError,
                format!("cannot open the job database {location}: {cause}"),
            )
        };
        let pool = Self::connect(location).await.map_err(failed)?;
        let (version, name) = pool.format().await.map_err(failed)?;
        if version != VERSION {
            pool.close().await;
            let message = format!(
                "the job database {location} has format version {version}, and this browse reads {VERSION}"
            );
            return Err(Error::new(Code::IoError, message)
                .hint("A newer browse wrote it. Upgrade, or name another --database."));
        }
        pool.create_tables().await.map_err(failed)?;
        Ok((pool, name))
    }

    async fn connect(location: &Location) -> Result<Self, Cause> {
        match location {
            Location::File(file) => {
                if !file.exists() {
                    file.parent()
                        .filter(|folder| !folder.exists())
                        .map(unix::create_private_folder)
                        .transpose()?;
                    OpenOptions::new()
                        .create(true)
                        .append(true)
                        .open(file)?
                        .set_permissions(Access::Private.permissions())?;
                }
                // That a job has written must outlast a power cut.
                let options = SqliteConnectOptions::new()
                    .filename(file)
                    .synchronous(SqliteSynchronous::Full);
                let options = options
                    .journal_mode(SqliteJournalMode::Wal)
                    .busy_timeout(PATIENCE);
                // SQLite has one writer at a time, and the pool's line is fairer than its retries.
                Ok(Self::Sqlite(
                    SqlitePoolOptions::new()
                        .max_connections(1)
                        .connect_with(options)
                        .await?,
                ))
            }
            Location::Server(options) => {
                // A pool would try again until its time is up, and then not say why.
                let first =
                    tokio::time::timeout(PATIENCE, PgConnection::connect_with(options)).await;
                first
                    .map_err(|_| "the server does not answer")??
                    .close()
                    .await?;
                let pool = PgPoolOptions::new()
                    .max_connections(8)
                    .acquire_timeout(PATIENCE / 4);
                Ok(Self::Postgres(pool.connect_lazy_with((**options).clone())))
            }
        }
    }

    /// The statement that makes a transaction wait for the others that set the database up.
    fn alone(&self) -> &'static str {
        match self {
            Self::Sqlite(_) => "BEGIN IMMEDIATE",
            Self::Postgres(_) => "BEGIN; SELECT pg_advisory_xact_lock(hashtext('browse_format'))",
        }
    }

    async fn format(&self) -> Result<(i64, String), Cause> {
        either!(self, |pool| {
            let mut all = pool.begin_with(self.alone()).await?;
            let create = "CREATE TABLE IF NOT EXISTS browse_format (version BIGINT NOT NULL, name TEXT NOT NULL)";
            sqlx::query(create).execute(&mut *all).await?;
            let mark = "INSERT INTO browse_format SELECT $1, $2 WHERE NOT EXISTS (SELECT 1 FROM browse_format)";
            sqlx::query(mark)
                .bind(VERSION)
                .bind(new_id())
                .execute(&mut *all)
                .await?;
            let format = sqlx::query_as("SELECT version, name FROM browse_format")
                .fetch_one(&mut *all)
                .await?;
            all.commit().await?;
            Ok(format)
        })
    }

    async fn create_tables(&self) -> Result<(), Cause> {
        match self {
            // Its `setup` would also turn off syncing.
            Self::Sqlite(pool) => SqliteStorage::migrations().run(pool).await?,
            Self::Postgres(pool) => PostgresStorage::setup(pool).await?,
        }
        either!(self, |pool| {
            let mut all = pool.begin_with(self.alone()).await?;
            // Even an index that exists would lock its table against the nodes that are at work.
            let find = match self {
                Self::Sqlite(_) => {
                    "SELECT count(*) FROM sqlite_schema WHERE name = 'browse_events'"
                }
                Self::Postgres(_) => "SELECT count(to_regclass('browse_events'))",
            };
            if sqlx::query_scalar::<_, i64>(find)
                .fetch_one(&mut *all)
                .await?
                == 0
            {
                sqlx::raw_sql(include_str!("schema.sql"))
                    .execute(&mut *all)
                    .await?;
            }
            Ok(all.commit().await?)
        })
    }

    /// Puts in the names of apalis's tables for `TASKS` and `WORKERS`.
    pub fn sql(&self, statement: &'static str) -> sqlx::AssertSqlSafe<String> {
        let (tasks, workers) = if let Self::Sqlite(_) = self {
            ("Jobs", "Workers")
        } else {
            ("apalis.jobs", "apalis.workers")
        };
        sqlx::AssertSqlSafe(
            statement
                .replace("TASKS", tasks)
                .replace("WORKERS", workers),
        )
    }

    pub async fn close(&self) {
        either!(self, |pool| pool.close().await);
    }
}
