//! Authenticates the callers of a route, with the `token`, `jwt` and `firebase` providers.

mod keys;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::{Algorithm, AlgorithmFamily, Validation};
use keys::Keys;
use ring::digest::{SHA256, digest};
use serde::Deserialize;
use serde_json::{Value, json};

use super::section::parse_section;
use crate::error::{Error, Result, unknown};

/// The keys of the config's `auth` section.
const PROVIDER_NAMES: [&str; 3] = ["token", "jwt", "firebase"];

/// Where Google publishes the certificates for Firebase ID tokens.
const FIREBASE_CERTIFICATES: &str =
    "https://www.googleapis.com/robot/v1/metadata/x509/securetoken@system.gserviceaccount.com";

/// The minimum length of a static token. A shorter one could be guessed.
const MIN_TOKEN_LENGTH: usize = 16;

/// How far the issuer's clock may differ from ours.
const LEEWAY_SECONDS: u64 = 5;

/// The `auth.token` section.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TokenConfig {
    /// The name of the environment variable that holds the tokens.
    env: String,
}

/// The `auth.jwt` section.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct JwtConfig {
    jwks_url: Option<String>,
    jwks_file: Option<PathBuf>,
    issuer: String,
    audience: String,
}

/// The `auth.firebase` section.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct FirebaseConfig {
    project_id: String,
    certificates_url: Option<String>,
}

/// A way to verify bearer tokens.
pub enum Provider {
    /// A fixed list of tokens. Their SHA-256 digests are compared, so that the time a comparison
    /// takes reveals nothing about a token.
    Static(Vec<Vec<u8>>),
    /// JWTs signed by an issuer.
    Signed(Issuer),
}

/// An issuer of JWTs, and the `iss` (`name`) and `aud` claims that its tokens must have.
pub struct Issuer {
    keys: Keys,
    name: String,
    audience: String,
    is_firebase: bool,
}

/// Why a request was not authenticated.
pub enum Denial {
    /// The token is missing or invalid. The message never quotes it.
    BadToken(String),
    /// The issuer's keys could not be fetched, so the token may well be valid.
    KeysUnavailable,
}

/// The configured providers, each with its name.
#[derive(Default)]
pub struct Providers(Vec<(String, Arc<Provider>)>);

impl Providers {
    /// Reads the config's `auth` section. Paths in it are relative to `folder`.
    pub fn read(json: &Value, folder: &Path) -> Result<Self> {
        let sections = json
            .as_object()
            .ok_or_else(|| Error::invalid("expected a JSON object"))?;
        let mut providers = Vec::new();
        for (name, section) in sections {
            let provider = match name.as_str() {
                "token" => Provider::token(section),
                "jwt" => Provider::jwt(section, folder),
                "firebase" => Provider::firebase(section),
                _ => return Err(unknown("provider", name, PROVIDER_NAMES)),
            };
            let provider = provider.map_err(|error| error.context(name))?;
            providers.push((name.clone(), Arc::new(provider)));
        }
        Ok(Self(providers))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns the provider with this name or, without a name, the only provider.
    pub fn choose(&self, name: Option<&str>) -> Result<Arc<Provider>> {
        let Some(name) = name else {
            return match &self.0[..] {
                [(_, only)] => Ok(only.clone()),
                [] => Err(Error::invalid(
                    "it requires auth, and \"auth\" configures no provider",
                )),
                _ => Err(Error::invalid(
                    "several providers are configured, so it needs an \"authProvider\"",
                )),
            };
        };
        if !PROVIDER_NAMES.contains(&name) {
            return Err(unknown("authProvider", name, PROVIDER_NAMES));
        }
        match self.0.iter().find(|(configured, _)| configured == name) {
            Some((_, provider)) => Ok(provider.clone()),
            None => Err(Error::invalid(format!(
                "it needs the provider {name:?}, which \"auth\" does not configure"
            ))),
        }
    }
}

fn fingerprint(token: &str) -> Vec<u8> {
    digest(&SHA256, token.as_bytes()).as_ref().into()
}

impl Provider {
    fn token(section: &Value) -> Result<Self> {
        let TokenConfig { env } = &parse_section(section)?;
        // Errors quote `env` only if it looks like a variable's name: it may be the token itself,
        // written in the wrong place.
        let is_name = env
            .bytes()
            .all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_');
        let name = if is_name { env } else { "that \"env\" names" };
        let text = std::env::var(env).unwrap_or_default();
        let tokens: Vec<_> = text
            .split([',', ' ', '\n', '\r'])
            .filter(|token| !token.is_empty())
            .collect();
        let problem = match tokens.iter().map(|token| token.len()).min() {
            None => "is not set".into(),
            Some(..MIN_TOKEN_LENGTH) => {
                format!("has a token of fewer than {MIN_TOKEN_LENGTH} characters")
            }
            Some(_) => return Ok(Self::Static(tokens.into_iter().map(fingerprint).collect())),
        };
        Err(
            Error::invalid(format!("the environment variable {name} {problem}"))
                .hint("`openssl rand -hex 24` makes a token."),
        )
    }

    fn jwt(section: &Value, folder: &Path) -> Result<Self> {
        let jwt: JwtConfig = parse_section(section)?;
        let keys = match (jwt.jwks_url, jwt.jwks_file) {
            (Some(url), None) => Keys::at_url(&url, keys::from_jwks)?,
            (None, Some(file)) => Keys::in_file(&folder.join(file))?,
            _ => return Err(Error::invalid("give either \"jwksUrl\" or \"jwksFile\"")),
        };
        if jwt.issuer.is_empty() || jwt.audience.is_empty() {
            return Err(Error::invalid(
                "\"issuer\" and \"audience\" cannot be empty",
            ));
        }
        Ok(Self::Signed(Issuer {
            keys,
            name: jwt.issuer,
            audience: jwt.audience,
            is_firebase: false,
        }))
    }

    fn firebase(section: &Value) -> Result<Self> {
        let FirebaseConfig {
            project_id,
            certificates_url,
        } = parse_section(section)?;
        if project_id.is_empty() {
            return Err(Error::invalid("\"projectId\" cannot be empty"));
        }
        let keys = Keys::at_url(
            certificates_url.as_deref().unwrap_or(FIREBASE_CERTIFICATES),
            keys::from_certificates,
        )?;
        let name = format!("https://securetoken.google.com/{project_id}");
        Ok(Self::Signed(Issuer {
            keys,
            name,
            audience: project_id,
            is_firebase: true,
        }))
    }

    /// Verifies a token and returns its claims. A static token has none.
    pub async fn verify(&self, token: &str) -> Result<Value, Denial> {
        match self {
            Self::Static(known) if known.contains(&fingerprint(token)) => Ok(json!({})),
            Self::Static(_) => Err(denied("is not known")),
            Self::Signed(issuer) => issuer.verify(token).await,
        }
    }
}

fn denied(problem: &str) -> Denial {
    Denial::BadToken(format!("the token {problem}"))
}

impl Issuer {
    async fn verify(&self, token: &str) -> Result<Value, Denial> {
        let header =
            jsonwebtoken::decode_header(token).map_err(|_| denied("is not a signed JWT"))?;
        // With a shared-secret algorithm, anyone could sign with the public key.
        if header.alg.family() == AlgorithmFamily::Hmac
            || (self.is_firebase && header.alg != Algorithm::RS256)
        {
            return Err(denied("is signed with an algorithm that is not accepted"));
        }
        let mut validation = Validation::new(header.alg);
        validation.set_issuer(&[&self.name]);
        validation.set_audience(&[&self.audience]);
        validation.set_required_spec_claims(&["exp", "iss", "aud"]);
        validation.leeway = LEEWAY_SECONDS;
        validation.validate_nbf = true;

        let keys = self
            .keys
            .for_key_id(header.kid.as_deref())
            .await
            .ok_or(Denial::KeysUnavailable)?;
        let mut denial = denied("is not signed with a key of the issuer");
        for key in keys.iter().filter(|key| key.supports(header.alg)) {
            match jsonwebtoken::decode::<Value>(token, &key.key, &validation)
                .map_err(|error| error.into_kind())
            {
                Ok(decoded) if self.is_firebase => {
                    check_firebase(&decoded.claims)?;
                    return Ok(decoded.claims);
                }
                Ok(decoded) => return Ok(decoded.claims),
                Err(ErrorKind::ExpiredSignature) => return Err(denied("has expired")),
                Err(ErrorKind::ImmatureSignature) => return Err(denied("is not valid yet")),
                Err(ErrorKind::InvalidAudience) => return Err(denied("is for another audience")),
                Err(ErrorKind::InvalidIssuer) => return Err(denied("is from another issuer")),
                Err(ErrorKind::MissingRequiredClaim(claim)) => {
                    return Err(denied(&format!("has no {claim} claim")));
                }
                Err(ErrorKind::InvalidSignature) => denial = denied("has a wrong signature"),
                Err(_) => denial = denied("is malformed"),
            }
        }
        Err(denial)
    }
}

/// Checks the claims that Firebase requires of an ID token, beyond those of any JWT.
fn check_firebase(claims: &Value) -> Result<(), Denial> {
    if !claims["sub"]
        .as_str()
        .is_some_and(|user| (1..=128).contains(&user.chars().count()))
    {
        return Err(denied("names no user"));
    }
    let latest = jsonwebtoken::get_current_timestamp() + LEEWAY_SECONDS;
    for claim in ["iat", "auth_time"] {
        if claims[claim].as_u64().is_none_or(|time| time > latest) {
            return Err(denied(&format!("has no {claim} in the past")));
        }
    }
    Ok(())
}
