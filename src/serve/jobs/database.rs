//! Locates and opens the job database, in SQLite or PostgreSQL.

use std::fmt::{self, Display};
use std::fs::OpenOptions;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, anyhow, bail};
use apalis_postgres::PostgresStorage;
use apalis_sqlite::SqliteStorage;
use base64::prelude::{BASE64_STANDARD, Engine};
use ring::digest::{SHA256, digest};
use sqlx::postgres::{PgConnectOptions, PgPoolOptions, PgSslMode};
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous};
use sqlx::{Connection, PgConnection, PgPool, SqlitePool};
use url::Url;

use super::id::new_id;
use crate::error::{Code, Error, Result};
use crate::files::data_folder;
use crate::http::{added_roots, hex};
use crate::platform::unix::{self, Access};

/// The version of the database's format. Raise it with any change to `schema.sql`, to the JSON in
/// its columns or to apalis's tables, and convert databases of older versions.
const FORMAT_VERSION: i64 = 1;

/// How long to wait for a connection to PostgreSQL, or for a lock on a SQLite file.
const DATABASE_TIMEOUT: Duration = Duration::from_secs(20);

/// Where the job database is. It displays without credentials.
pub enum Location {
    File(PathBuf),
    Server(Box<PgConnectOptions>),
}

impl Location {
    /// Parses the value of `--database`. No error quotes the text, which may hold a password.
    pub fn parse(text: &str) -> Result<Self> {
        let expected = "expected a SQLite file, or postgres://USER:PASSWORD@HOST:PORT/DATABASE";
        let invalid = || {
            Error::invalid(format!("--database: {expected}"))
                .hint("Percent-encode any of @ / ? # in the password.")
        };
        if text.starts_with("postgres://") || text.starts_with("postgresql://") {
            // After an unescaped / or ?, part of the password would be taken for the database's
            // name, which is printed.
            let url = Url::parse(text).map_err(|_| invalid())?;
            let password_in_path = url.password().is_none() && url.path().contains('@');
            if password_in_path || url.fragment().is_some() {
                return Err(invalid());
            }
            let options = text.parse().map_err(|_| invalid())?;
            return Ok(Self::Server(Box::new(with_our_roots(options, &url))));
        }
        let file = text
            .strip_prefix("sqlite://")
            .or(text.strip_prefix("sqlite:"))
            .unwrap_or(text);
        if file.contains(':') || file.contains("password=") {
            return Err(invalid());
        }
        std::path::absolute(file)
            .map(Self::File)
            .map_err(|_| invalid())
    }

    /// Returns the default database for a config file. Each config has its own, or else one server
    /// would run another's jobs under its own rules.
    pub fn of_config(config: &Path) -> Result<Self> {
        let path = config
            .canonicalize()
            .map_err(|cause| Error::io("find", config, cause))?;
        let hash = hex(&digest(&SHA256, path.as_os_str().as_encoded_bytes()).as_ref()[..6]);
        let name = format!(
            "{:.40}-{hash}.sqlite",
            path.file_stem().unwrap_or_default().to_string_lossy()
        );
        Ok(Self::File(data_folder()?.join("jobs").join(name)))
    }

    /// Returns the path of a SQLite database.
    pub fn file(&self) -> Option<&Path> {
        if let Self::File(file) = self {
            Some(file)
        } else {
            None
        }
    }
}

/// Adds the system's certificate authorities and those of `--ca-cert`, if the server's certificate
/// is to be checked and the caller has named no authority for it.
fn with_our_roots(options: PgConnectOptions, url: &Url) -> PgConnectOptions {
    let is_checked = matches!(
        options.get_ssl_mode(),
        PgSslMode::VerifyCa | PgSslMode::VerifyFull
    );
    let names_root = |key: &str| ["sslrootcert", "ssl-root-cert", "ssl-ca"].contains(&key);
    let has_own_root = url.query_pairs().any(|(key, _)| names_root(&key))
        || std::env::var_os("PGSSLROOTCERT").is_some();
    if !is_checked || has_own_root {
        return options;
    }
    let mut pem = String::new();
    for root in added_roots() {
        let base64 = BASE64_STANDARD.encode(root);
        pem += &format!("-----BEGIN CERTIFICATE-----\n{base64}\n-----END CERTIFICATE-----\n");
    }
    options.ssl_root_cert_from_pem(pem.into())
}

impl Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(file) => file.display().fmt(f),
            Self::Server(options) => write!(
                f,
                "postgres://{}:{}/{}",
                options.get_host(),
                options.get_port(),
                options.get_database().unwrap_or("")
            ),
        }
    }
}

/// The connections to the database.
#[derive(Clone)]
pub enum Pool {
    Sqlite(SqlitePool),
    Postgres(PgPool),
}

/// Runs the same code on either kind of pool. It is a macro because the two pools have different
/// types.
macro_rules! with_pool {
    ($pool:expr, |$name:ident| $body:expr) => {
        match $pool {
            $crate::serve::jobs::database::Pool::Sqlite($name) => $body,
            $crate::serve::jobs::database::Pool::Postgres($name) => $body,
        }
    };
}
pub(super) use with_pool;

/// Converts an error of sqlx. Its message already includes its source, which `anyhow` would
/// otherwise print a second time.
fn without_source(error: impl Display) -> anyhow::Error {
    anyhow!("{error}")
}

/// Creates an empty file that only this user can read, and its folder if that is missing.
fn create_private_file(file: &Path) -> anyhow::Result<()> {
    if let Some(folder) = file.parent()
        && !folder.exists()
    {
        unix::create_private_folder(folder).context("cannot create its folder")?;
    }
    let created = OpenOptions::new()
        .create(true)
        .append(true)
        .open(file)
        .context("cannot create the file")?;
    created
        .set_permissions(Access::Private.permissions())
        .context("cannot make the file private")
}

impl Pool {
    /// Opens the database, and creates its tables if it is new. Also returns the database's random
    /// id.
    pub async fn open(location: &Location) -> anyhow::Result<(Self, String)> {
        let context = || format!("cannot open the job database {location}");
        let connected = match location {
            Location::File(file) => Self::connect_sqlite(file).await,
            Location::Server(options) => Self::connect_postgres(options).await,
        };
        let pool = connected.with_context(context)?;
        let (version, name) = pool
            .read_format()
            .await
            .map_err(without_source)
            .with_context(context)?;
        if version != FORMAT_VERSION {
            pool.close().await;
            let message = format!(
                "the job database {location} has format version {version}, and this browse reads \
                 {FORMAT_VERSION}"
            );
            let hint = "A newer browse wrote it. Upgrade, or name another --database.";
            bail!(Error::new(Code::IoError, message).hint(hint));
        }
        pool.create_queue_tables().await.with_context(context)?;
        pool.create_job_tables()
            .await
            .map_err(without_source)
            .with_context(context)?;
        Ok((pool, name))
    }

    async fn connect_sqlite(file: &Path) -> anyhow::Result<Self> {
        if !file.exists() {
            create_private_file(file)?;
        }
        let options = SqliteConnectOptions::new()
            .filename(file)
            // The record that a job has sent a write must survive a power cut.
            .synchronous(SqliteSynchronous::Full)
            .journal_mode(SqliteJournalMode::Wal)
            .busy_timeout(DATABASE_TIMEOUT);
        // SQLite has one writer at a time, and waiting in the pool is fairer than its busy retries.
        let pool = SqlitePoolOptions::new()
            .max_connections(1)
            .connect_with(options)
            .await
            .map_err(without_source)?;
        Ok(Self::Sqlite(pool))
    }

    async fn connect_postgres(options: &PgConnectOptions) -> anyhow::Result<Self> {
        // One connection is tried by itself first. A pool would retry until its time was up, and
        // then not report the cause.
        let probe = tokio::time::timeout(DATABASE_TIMEOUT, PgConnection::connect_with(options));
        let Ok(connected) = probe.await else {
            bail!("the server does not answer");
        };
        let connection = connected.map_err(without_source)?;
        connection.close().await.map_err(without_source)?;
        let pool = PgPoolOptions::new()
            .max_connections(8)
            .acquire_timeout(DATABASE_TIMEOUT / 4)
            .connect_lazy_with(options.clone());
        Ok(Self::Postgres(pool))
    }

    /// Returns the statement that begins a transaction that excludes other nodes that are setting
    /// up the database.
    fn begin_exclusive(&self) -> &'static str {
        match self {
            Self::Sqlite(_) => "BEGIN IMMEDIATE",
            Self::Postgres(_) => "BEGIN; SELECT pg_advisory_xact_lock(hashtext('browse_format'))",
        }
    }

    /// Returns the database's format version and its random id. A new database gets both here.
    async fn read_format(&self) -> sqlx::Result<(i64, String)> {
        with_pool!(self, |pool| {
            let mut transaction = pool.begin_with(self.begin_exclusive()).await?;
            let create = "CREATE TABLE IF NOT EXISTS browse_format \
                (version BIGINT NOT NULL, name TEXT NOT NULL)";
            sqlx::query(create).execute(&mut *transaction).await?;
            let insert = "INSERT INTO browse_format SELECT $1, $2
                WHERE NOT EXISTS (SELECT 1 FROM browse_format)";
            sqlx::query(insert)
                .bind(FORMAT_VERSION)
                .bind(new_id())
                .execute(&mut *transaction)
                .await?;
            let format = sqlx::query_as("SELECT version, name FROM browse_format")
                .fetch_one(&mut *transaction)
                .await?;
            transaction.commit().await?;
            Ok(format)
        })
    }

    /// Creates or migrates the tables of apalis.
    async fn create_queue_tables(&self) -> anyhow::Result<()> {
        match self {
            // `SqliteStorage::setup` is avoided, because it would also turn off syncing to disk.
            Self::Sqlite(pool) => SqliteStorage::migrations()
                .run(pool)
                .await
                .map_err(without_source),
            Self::Postgres(pool) => PostgresStorage::setup(pool).await.map_err(without_source),
        }
    }

    /// Runs `schema.sql`, unless its tables exist.
    async fn create_job_tables(&self) -> sqlx::Result<()> {
        with_pool!(self, |pool| {
            let mut transaction = pool.begin_with(self.begin_exclusive()).await?;
            // `CREATE INDEX IF NOT EXISTS` would lock the table against running nodes even when
            // the index exists, so the check is a query of its own.
            let find = match self {
                Self::Sqlite(_) => {
                    "SELECT count(*) FROM sqlite_schema WHERE name = 'browse_events'"
                }
                Self::Postgres(_) => "SELECT count(to_regclass('browse_events'))",
            };
            let found: i64 = sqlx::query_scalar(find)
                .fetch_one(&mut *transaction)
                .await?;
            if found == 0 {
                sqlx::raw_sql(include_str!("schema.sql"))
                    .execute(&mut *transaction)
                    .await?;
            }
            transaction.commit().await
        })
    }

    /// Replaces `TASKS` and `WORKERS` in a statement with the names of apalis's tables.
    pub fn with_table_names(&self, statement: &'static str) -> sqlx::AssertSqlSafe<String> {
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
        with_pool!(self, |pool| pool.close().await);
    }
}
