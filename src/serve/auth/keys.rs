//! A token issuer's public keys. They are fetched on first use, and cached for as long as the
//! issuer's `Cache-Control` says.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::ensure;
use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{Algorithm, AlgorithmFamily, DecodingKey};
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::Mutex;
use ureq::http::HeaderMap;
use url::Url;

use crate::deadline::lock;
use crate::error::{Error, Result};
use crate::files::{parse_json, read_text};
use crate::http;
use crate::serve::log::log;

/// The least time between two fetches, so that forged tokens cannot make us flood the issuer.
const MIN_FETCH_INTERVAL: Duration = Duration::from_secs(5);

/// The time limit on one fetch.
const FETCH_TIMEOUT: Duration = Duration::from_secs(10);

/// How long keys are cached if the issuer does not say.
const DEFAULT_CACHE_TIME: Duration = Duration::from_secs(300);

/// The longest that keys are cached, whatever the issuer says.
const MAX_CACHE_TIME: Duration = Duration::from_secs(86_400);

/// A public key, with the id and the algorithm that its issuer gives it.
#[derive(Clone)]
pub struct Key {
    id: Option<String>,
    algorithm: Option<String>,
    pub key: DecodingKey,
}

impl Key {
    /// Returns true if the key can verify a signature made with this algorithm.
    pub fn supports(&self, algorithm: Algorithm) -> bool {
        self.key.family() == algorithm.family()
            && self
                .algorithm
                .as_ref()
                .is_none_or(|own| own.parse().ok() == Some(algorithm))
    }
}

/// A function that reads the keys in the JSON that an issuer publishes.
type KeyParser = fn(&Value) -> Vec<Key>;

/// Reads a JSON Web Key Set. Shared secrets, encryption keys and keys of unknown types are skipped.
pub fn from_jwks(json: &Value) -> Vec<Key> {
    let read = |json: &Value| {
        let key = DecodingKey::from_jwk(&Jwk::deserialize(json).ok()?).ok()?;
        let text = |name: &str| json[name].as_str().map(str::to_owned);
        (key.family() != AlgorithmFamily::Hmac && json["use"] != "enc").then(|| Key {
            id: text("kid"),
            algorithm: text("alg"),
            key,
        })
    };
    json["keys"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(read)
        .collect()
}

/// Reads a map from key id to PEM certificate, which is what Firebase publishes.
pub fn from_certificates(json: &Value) -> Vec<Key> {
    let read = |(id, pem): (&String, &Value)| {
        Some(Key {
            id: Some(id.clone()),
            algorithm: None,
            key: DecodingKey::from_rsa_pem(pem.as_str()?.as_bytes()).ok()?,
        })
    };
    json.as_object()
        .into_iter()
        .flatten()
        .filter_map(read)
        .collect()
}

/// An issuer's keys: read from a file at start-up, or fetched from a URL.
pub enum Keys {
    Fixed(Vec<Key>),
    Fetched(Arc<KeyEndpoint>),
}

/// The URL at which an issuer publishes its keys, and the keys last fetched from it.
pub struct KeyEndpoint {
    url: Url,
    parse: KeyParser,
    cache: std::sync::Mutex<Option<CachedKeys>>,
    /// When the last fetch ended. It is locked during a fetch. `cache` has its own lock, so that
    /// tokens with a cached key do not wait.
    last_try: Mutex<Option<Instant>>,
}

struct CachedKeys {
    keys: Vec<Key>,
    expires: Instant,
}

fn is_on_loopback(url: &Url) -> bool {
    url.host().is_some_and(|host| http::is_loopback(&host))
}

/// Returns the keys that have this id. A missing id, on either side, matches any.
fn matching(keys: &[Key], id: Option<&str>) -> Vec<Key> {
    keys.iter()
        .filter(|key| id.is_none() || key.id.is_none() || key.id.as_deref() == id)
        .cloned()
        .collect()
}

impl Keys {
    /// Returns keys that will be fetched from a URL when they are first needed.
    pub fn at_url(url: &str, parse: KeyParser) -> Result<Self> {
        let url = Url::parse(url).ok().filter(|url| {
            url.scheme() == "https" || (url.scheme() == "http" && is_on_loopback(url))
        });
        let url = url.ok_or_else(|| {
            Error::invalid("the URL of the keys must be https, or http on loopback")
        })?;
        Ok(Self::Fetched(Arc::new(KeyEndpoint {
            url,
            parse,
            cache: Default::default(),
            last_try: Mutex::default(),
        })))
    }

    /// Reads a JSON Web Key Set from a file.
    pub fn in_file(file: &Path) -> Result<Self> {
        let name = file.display().to_string();
        let keys = from_jwks(&parse_json(&read_text(file)?, &name)?);
        if keys.is_empty() {
            Err(Error::invalid(format!(
                "{name} has no public key for signatures"
            )))
        } else {
            Ok(Self::Fixed(keys))
        }
    }

    /// Returns the keys that may have signed a token with this key id, or `None` if the keys could
    /// not be fetched.
    pub async fn for_key_id(&self, id: Option<&str>) -> Option<Vec<Key>> {
        match self {
            Self::Fixed(keys) => Some(matching(keys, id)),
            Self::Fetched(source) => {
                if source.cached(id).is_none_or(|keys| keys.is_empty()) {
                    // A separate task, so that a client that disconnects does not cancel a fetch
                    // that others are waiting for.
                    let _ = tokio::spawn(source.clone().refresh()).await;
                }
                source.cached(id)
            }
        }
    }
}

impl KeyEndpoint {
    /// Returns the cached keys that match a key id, or `None` if the cache is empty or has expired.
    fn cached(&self, id: Option<&str>) -> Option<Vec<Key>> {
        match &*lock(&self.cache) {
            Some(cache) if Instant::now() < cache.expires => Some(matching(&cache.keys, id)),
            _ => None,
        }
    }

    /// Fetches the keys into the cache, unless that was tried a moment ago.
    async fn refresh(self: Arc<Self>) {
        let mut last_try = self.last_try.lock().await;
        if last_try.is_some_and(|last| last.elapsed() < MIN_FETCH_INTERVAL) {
            return;
        }
        let source = self.clone();
        let fetched = tokio::task::spawn_blocking(move || source.fetch()).await;
        match fetched.unwrap_or_else(|panic| Err(panic.into())) {
            Ok(keys) => *lock(&self.cache) = Some(keys),
            Err(cause) => {
                let issuer = self.url.origin().ascii_serialization();
                log(format_args!("cannot fetch the keys from {issuer}: {cause}"));
            }
        }
        *last_try = Some(Instant::now());
    }

    fn fetch(&self) -> anyhow::Result<CachedKeys> {
        let config = http::config()
            .timeout_global(Some(FETCH_TIMEOUT))
            .https_only(self.url.scheme() == "https");
        let client = http::client(config, http::LocalServers::Direct);
        let mut response = client.get(self.url.as_str()).call()?;
        let json = serde_json::from_slice(&response.body_mut().read_to_vec()?)?;
        let keys = (self.parse)(&json);
        ensure!(
            !keys.is_empty(),
            "the reply has no public key for signatures"
        );
        // The keys must not expire before they may be fetched again.
        let cache_time = max_age(response.headers())
            .unwrap_or(DEFAULT_CACHE_TIME)
            .clamp(2 * MIN_FETCH_INTERVAL, MAX_CACHE_TIME);
        Ok(CachedKeys {
            keys,
            expires: Instant::now() + cache_time,
        })
    }
}

/// Returns the `max-age` in a response's `Cache-Control` headers.
fn max_age(headers: &HeaderMap) -> Option<Duration> {
    headers
        .get_all("cache-control")
        .iter()
        .filter_map(|value| value.to_str().ok())
        .flat_map(|value| value.split(','))
        .find_map(|directive| directive.trim().strip_prefix("max-age=")?.parse().ok())
        .map(Duration::from_secs)
}
