//! An issuer's public keys, fetched when they are needed and kept as long as it says.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{Algorithm, AlgorithmFamily, DecodingKey};
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::Mutex;
use url::Url;

use crate::error::{Error, Result};
use crate::files::{parse_json, read_text};
use crate::serve::jobs::log;

/// The least time between two fetches, so that made-up tokens cannot make us flood the issuer.
const REST: Duration = Duration::from_secs(5);
const PATIENCE: Duration = Duration::from_secs(10);
const USUAL_AGE: u64 = 300;
const MOST_AGE: u64 = 86_400;

#[derive(Clone)]
pub struct Key {
    id: Option<String>,
    algorithm: Option<String>,
    pub key: DecodingKey,
}

impl Key {
    pub fn suits(&self, algorithm: Algorithm) -> bool {
        self.key.family() == algorithm.family()
            && self
                .algorithm
                .as_ref()
                .is_none_or(|own| own.parse().ok() == Some(algorithm))
    }
}

type Reader = fn(&Value) -> Vec<Key>;

/// Keys of kinds that cannot check a signature here are passed over.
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

/// Firebase publishes a map from key id to PEM certificate.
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

pub enum Keys {
    Fixed(Vec<Key>),
    Fetched(Arc<Source>),
}

pub struct Source {
    url: Url,
    read: Reader,
    cache: std::sync::Mutex<Option<(Vec<Key>, Instant)>>,
    /// Held during a fetch, which tokens with a known key do not wait for.
    last_try: Mutex<Option<Instant>>,
}

fn is_loopback(url: &Url) -> bool {
    url.host()
        .is_some_and(|host| crate::http::is_loopback(&host))
}

fn matching(keys: &[Key], id: Option<&str>) -> Vec<Key> {
    keys.iter()
        .filter(|key| id.is_none() || key.id.is_none() || key.id.as_deref() == id)
        .cloned()
        .collect()
}

impl Keys {
    pub fn at(url: &str, read: Reader) -> Result<Self> {
        let url = Url::parse(url)
            .ok()
            .filter(|url| url.scheme() == "https" || (url.scheme() == "http" && is_loopback(url)));
        let url = url.ok_or_else(|| {
            Error::invalid("the URL of the keys must be https, or http on loopback")
        })?;
        Ok(Self::Fetched(Arc::new(Source {
            url,
            read,
            cache: Default::default(),
            last_try: Mutex::default(),
        })))
    }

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

    /// The keys that a token with this key id may be signed with. `None`: the issuer did not answer.
    pub async fn named(&self, id: Option<&str>) -> Option<Vec<Key>> {
        match self {
            Self::Fixed(keys) => Some(matching(keys, id)),
            Self::Fetched(source) => {
                if source.cached(id).is_none_or(|keys| keys.is_empty()) {
                    // A caller who hangs up must not abandon a fetch that others wait for.
                    let _ = tokio::spawn(source.clone().refresh()).await;
                }
                source.cached(id)
            }
        }
    }
}

impl Source {
    fn cached(&self, id: Option<&str>) -> Option<Vec<Key>> {
        let cache = crate::deadline::lock(&self.cache);
        cache
            .as_ref()
            .filter(|(_, expiry)| Instant::now() < *expiry)
            .map(|(keys, _)| matching(keys, id))
    }

    async fn refresh(self: Arc<Self>) {
        let mut last_try = self.last_try.lock().await;
        if last_try.is_some_and(|last| last.elapsed() < REST) {
            return;
        }
        let source = self.clone();
        match tokio::task::spawn_blocking(move || source.fetch())
            .await
            .unwrap_or_else(|cause| Err(cause.into()))
        {
            Ok((keys, age)) => {
                *crate::deadline::lock(&self.cache) =
                    Some((keys, Instant::now() + age.max(2 * REST)))
            }
            Err(cause) => log(format_args!(
                "cannot fetch the keys from {}: {cause}",
                self.url.origin().ascii_serialization()
            )),
        }
        *last_try = Some(Instant::now());
    }

    fn fetch(&self) -> Result<(Vec<Key>, Duration), Box<dyn std::error::Error + Send + Sync>> {
        let client = crate::http::client()
            .timeout_global(Some(PATIENCE))
            .https_only(self.url.scheme() == "https");
        let client = if is_loopback(&self.url) {
            client.proxy(None)
        } else {
            client
        };
        let mut reply = client.build().new_agent().get(self.url.as_str()).call()?;
        let rules = reply
            .headers()
            .get_all("cache-control")
            .iter()
            .filter_map(|value| value.to_str().ok());
        let age = rules
            .flat_map(|value| value.split(','))
            .find_map(|rule| rule.trim().strip_prefix("max-age=")?.parse().ok());
        let keys = (self.read)(&serde_json::from_slice(&reply.body_mut().read_to_vec()?)?);
        if keys.is_empty() {
            return Err("the reply has no public key for signatures".into());
        }
        Ok((
            keys,
            Duration::from_secs(age.unwrap_or(USUAL_AGE).min(MOST_AGE)),
        ))
    }
}
